//! The blocks that say how to deploy, link and release.

use crate::prelude::*;
use crate::shared::machines::user_data::{payload, require_fits};
use crate::shared::spellings::filled;
use fleet::deployments::evidence;

/// How to install the machine.
#[derive(Model)]
pub struct DeployParams {
    /// Image to install, such as `noble` or `custom/rhel9`. Unset, MAAS's default.
    #[tf(unread)]
    distro_series: Option<Text>,
    /// Like `distro_series`, but never stored, so changing it reinstalls nothing. It counts at the
    /// next installation.
    #[tf(write_only, conflicts(distro_series))]
    distro_series_wo: Option<Text>,
    /// Ubuntu kernel, such as `hwe-24.04`.
    #[tf(unread)]
    hwe_kernel: Option<Text>,
    /// User data for cloud-init. MAAS takes 10 MiB once it is encoded, which is about 7 MiB. Text
    /// that is valid base64 is decoded first. It is stored in the state.
    #[tf(unread, conflicts(user_data_wo))]
    user_data: Option<Secret>,
    /// Like `user_data`, but never stored, so changing it reinstalls nothing.
    #[tf(write_only)]
    user_data_wo: Option<Secret>,
    /// Change it to reinstall the machine with the present `user_data_wo`.
    #[tf(unread)]
    user_data_wo_version: Option<i64>,
    /// Has the installed system report its hardware to MAAS periodically.
    #[tf(unread, default = false)]
    enable_hw_sync: bool,
    /// Runs the system in memory, and leaves the disks alone.
    #[tf(unread, default = false)]
    ephemeral: bool,
}

impl DeployParams {
    pub fn validate(block: &Draft<Self>) -> Result<()> {
        let mut request = Self::known(block);
        // Neither is sent when it is off.
        request.enable_hw_sync.take_if(|on| !*on);
        request.ephemeral.take_if(|on| !*on);
        require_fits(&request)
    }

    /// What the block is known to say so far.
    pub fn known(block: &Draft<Self>) -> api::DeployParams {
        let data = block.get(Self::USER_DATA).or_else(|| block.get(Self::USER_DATA_WO));
        api::DeployParams {
            distro_series: filled(block.get(Self::DISTRO_SERIES).as_ref()),
            hwe_kernel: filled(block.get(Self::HWE_KERNEL).as_ref()),
            user_data: data.as_ref().map(payload).filter(|data| !data.is_empty()),
            enable_hw_sync: block.get(Self::ENABLE_HW_SYNC),
            ephemeral: block.get(Self::EPHEMERAL),
        }
    }

    /// A request with the image and the kernel of the next installation, once they are known.
    pub fn next_image(block: &Draft<Self>) -> Option<api::DeployParams> {
        let keys = [Self::DISTRO_SERIES, Self::DISTRO_SERIES_WO, Self::HWE_KERNEL];
        let mut request = Self::known(block);
        request.distro_series =
            request.distro_series.or(filled(block.get(Self::DISTRO_SERIES_WO).as_ref()));
        keys.into_iter().all(|key| block.is_known(key)).then_some(request)
    }

    pub fn knows_user_data(block: &Draft<Self>) -> bool {
        block.is_known(Self::USER_DATA) && block.is_known(Self::USER_DATA_WO)
    }

    pub fn request(&self) -> api::DeployParams {
        let mut request = self.demanded();
        request.distro_series = request.distro_series.or(filled(self.distro_series_wo.as_ref()));
        request
    }

    /// The request without the image that counts only for a new installation.
    pub fn demanded(&self) -> api::DeployParams {
        api::DeployParams {
            distro_series: filled(self.distro_series.as_ref()),
            hwe_kernel: filled(self.hwe_kernel.as_ref()),
            user_data: self.payload(),
            enable_hw_sync: self.enable_hw_sync.then_some(true),
            ephemeral: self.ephemeral.then_some(true),
        }
    }

    fn payload(&self) -> Option<Vec<u8>> {
        let data = self.user_data.as_ref().or(self.user_data_wo.as_ref());
        data.map(payload).filter(|data| !data.is_empty())
    }

    /// Whether `want` only spells differently, or spells out, what `machine` was deployed with.
    pub fn is_installed(want: &Draft<Self>, prior: Option<&Self>, machine: &api::Machine) -> bool {
        let is_known = want.is_known(Self::DISTRO_SERIES)
            && want.is_known(Self::HWE_KERNEL)
            && want.is_known(Self::USER_DATA)
            && want.is_known(Self::USER_DATA_WO_VERSION);
        let sent = prior.map(Self::request).unwrap_or_default();
        let fits =
            |key, sent: &Option<String>, is_held: fn(&api::Machine, &str) -> Option<bool>| {
                filled(want.get(key).as_ref()).is_none_or(|name| {
                    sent.as_ref() == Some(&name) || is_held(machine, &name) == Some(true)
                })
            };
        let is_set_to = |key, sent: Option<bool>, held: Option<bool>| {
            want.get(key).is_some_and(|on| on == sent.is_some() || Some(on) == held)
        };
        let is_sent = |data: Secret| payload(&data) == sent.user_data.clone().unwrap_or_default();
        let version = prior.and_then(|prior| prior.user_data_wo_version);
        let same_version = want.get(Self::USER_DATA_WO_VERSION).is_none_or(|wanted| {
            // A move from `user_data` to `user_data_wo` brings the first version with it.
            version.map_or_else(
                || want.get(Self::USER_DATA_WO).is_some_and(is_sent),
                |version| version == wanted,
            )
        });
        is_known
            && same_version
            && fits(Self::DISTRO_SERIES, &sent.distro_series, evidence::has_image)
            && fits(Self::HWE_KERNEL, &sent.hwe_kernel, evidence::has_kernel)
            && want.get(Self::USER_DATA).is_none_or(is_sent)
            && is_set_to(Self::ENABLE_HW_SYNC, sent.enable_hw_sync, evidence::syncs(machine))
            && is_set_to(Self::EPHEMERAL, sent.ephemeral, evidence::is_ephemeral(machine))
    }
}

/// One link of an interface. The blocks that name an interface together replace all its links.
#[derive(Model)]
pub struct NetworkInterface {
    /// Name, MAC address or id of the interface. Unset, the boot NIC, or its bond or bridge.
    #[tf(unread)]
    pub name: Option<Text>,
    /// The subnet to link to, by CIDR. The interface moves to its VLAN. Unset, the interface is
    /// disconnected.
    #[tf(unread)]
    pub subnet_cidr: Option<Subnet>,
    /// Static address. DNS records may have it already. Unset, MAAS assigns one.
    #[tf(unread, clearable)]
    pub ip_address: Option<Ip>,
    /// Makes the subnet's gateway the default route of its address family.
    #[tf(unread, default = false)]
    pub default_gateway: bool,
}

type Subnet = plugin::model::Spelled<SubnetReference>;

/// A CIDR, or, as existing configurations have it, a subnet's id.
pub struct SubnetReference;

impl plugin::model::Spelling for SubnetReference {
    fn canonical(text: &str) -> Result<String, String> {
        if text.bytes().all(|byte| byte.is_ascii_digit()) {
            return Ok(text.to_owned());
        }
        crate::shared::spellings::Network::canonical(text)
    }
}

impl NetworkInterface {
    pub fn validate(block: &Draft<Self>) -> Result<()> {
        let invalid = |why: String| Err(Diagnostic::error("Invalid network_interfaces", why));
        let address = block.get(Self::IP_ADDRESS).and_then(|ip| ip.address());
        let subnet = block.get(Self::SUBNET_CIDR).filter(|subnet| !subnet.is_empty());
        let needs_subnet = address.is_some() || block.get(Self::DEFAULT_GATEWAY) == Some(true);
        if needs_subnet && subnet.is_none() && block.is_known(Self::SUBNET_CIDR) {
            return invalid("`ip_address` and `default_gateway` need `subnet_cidr` too.".into());
        }
        match address.zip(subnet.and_then(|subnet| subnet.parse::<ipnet::IpNet>().ok())) {
            Some((address, subnet)) if !subnet.contains(&address) => {
                invalid(format!("{address} is not in {subnet}."))
            }
            _ => Ok(()),
        }
    }
}

/// How to release the machine.
#[derive(Model)]
pub struct ReleaseParams {
    /// Goes into the machine's event log, followed by a mark that shows which instance released it.
    #[tf(unread, remark)]
    comment: Option<String>,
    /// Erases the disks whole. A release is refused where MAAS's settings would put a weaker way to
    /// erase in place of the one that is asked for.
    #[tf(unread, default = false)]
    erase: bool,
    /// Erases only the start and the end of each disk.
    #[tf(unread, default = false)]
    quick_erase: bool,
    /// Uses the disks' own secure erase.
    #[tf(unread, default = false)]
    secure_erase: bool,
    /// Releases a machine that is a VM host, which deletes the VM host and its VMs from MAAS.
    #[tf(unread, default = false)]
    force: bool,
    /// Names of release scripts to run. Needs MAAS 3.5.
    #[tf(unread)]
    scripts: Option<Vec<String>>,
}

impl ReleaseParams {
    pub fn request(&self) -> api::ReleaseParams {
        api::ReleaseParams {
            comment: self.comment.clone().filter(|comment| !comment.is_empty()),
            erase: self.erase.then_some(true),
            quick_erase: self.quick_erase.then_some(true),
            secure_erase: self.secure_erase.then_some(true),
            force: self.force.then_some(true),
            scripts: self.scripts.clone(),
            agent_name: None,
        }
    }

    /// MAAS 3.4 would release the machine and skip the scripts without a word.
    pub async fn check_supported(cx: &Context, block: &Draft<Self>) -> Result<()> {
        if block.get(Self::SCRIPTS).is_some_and(|scripts| !scripts.is_empty())
            && !cx.capabilities().has(Feature::ReleaseScripts).await?
        {
            return Err(Diagnostic::error(
                "This MAAS is too old",
                format!("`scripts` needs MAAS {} or later.", Feature::ReleaseScripts.since()),
            ));
        }
        Ok(())
    }
}
