//! A machine as its resource shows it: of what is additive or secret, only what is configured.

use std::sync::Arc;

use super::spellings::AsParameters as _;
use super::{Machine, nics};
use crate::prelude::*;
use crate::shared::machines::bmc::{self, Bmc};
use crate::shared::machines::plan_closing;
use layout::storage::sizes;
use maas::Status;
use plugin::model::Attr as _;

/// In private state, the settings that commissioning put in place of the configured ones.
const REWRITTEN: &str = "rewritten_bmc";
/// The BMC account that commissioning makes, unless MAAS is configured otherwise.
const MAAS_ACCOUNT: &str = "maas";

/// Dereferences to the machine. Its own fields hide the machine's fields of the same name.
pub struct ObservedMachine {
    machine: Arc<api::Machine>,
    pub(super) hostname: String,
    pub(super) status: String,
    pub(super) pxe_mac_address: Option<String>,
    pub(super) mac_addresses: Option<Vec<String>>,
    pub(super) tags: Option<Vec<String>>,
    pub(super) power_type: Option<String>,
    pub(super) power_parameters: Option<String>,
    pub(super) commission: Option<bool>,
}

// State from canonical/maas has no `id` or `serial` until the first refresh.
#[derive(Model)]
pub struct Disk {
    /// Assigned by MAAS.
    id: Option<NumericId<BlockDeviceId>>,
    /// Such as `sda`.
    name: String,
    /// A path that stays the same across boots.
    id_path: String,
    /// The maker's name for it.
    model: String,
    /// The serial number.
    serial: Option<String>,
    /// Rounded, in units of 10^9 bytes.
    size_gigabytes: i64,
}

impl std::ops::Deref for ObservedMachine {
    type Target = api::Machine;

    fn deref(&self) -> &api::Machine {
        &self.machine
    }
}

impl ObservedMachine {
    /// The machine as an import or a list shows it. An edit window changes the status and the power
    /// type for a while, so during one MAAS's values are not used.
    pub fn bare(machine: Arc<api::Machine>, is_in_window: bool) -> Self {
        let boot_mac = machine.boot_interface.as_ref().map(|nic| nic.mac_address.clone());
        Self {
            hostname: machine.hostname.clone(),
            status: if is_in_window { Status::Deployed } else { machine.status }.to_string(),
            pxe_mac_address: boot_mac.filter(|mac| !mac.is_empty()),
            mac_addresses: None,
            tags: None,
            power_type: Some(machine.power_type.clone())
                .filter(|it| !it.is_empty() && !is_in_window),
            power_parameters: None,
            commission: None,
            machine,
        }
    }

    /// Limits tags and MACs to those in `ours`, and assumes that its power settings are in place.
    pub(super) fn against(ours: &Machine, machine: Arc<api::Machine>, is_in_window: bool) -> Self {
        let macs = nics::addresses(&machine);
        let present = |ours: Vec<String>, held: &[String]| -> Vec<String> {
            ours.into_iter().filter(|item| held.contains(item)).collect()
        };
        let pxe_mac = ours.pxe_mac_address.as_ref().map(ToString::to_string);
        let is_qualified = ours.hostname.as_ref().is_some_and(|name| name.contains('.'));
        let bare = Self::bare(machine.clone(), is_in_window);
        Self {
            hostname: if is_qualified { machine.fqdn.clone() } else { bare.hostname },
            pxe_mac_address: pxe_mac.filter(|mac| macs.contains(mac)).or(bare.pxe_mac_address),
            mac_addresses: ours.mac_addresses.as_ref().map(|ours| present(ours.plain(), &macs)),
            tags: ours.tags.as_ref().map(|ours| present(ours.plain(), &machine.tag_names)),
            power_type: ours.power_type.clone().or(bare.power_type),
            power_parameters: ours.power_parameters.as_ref().map(ToString::to_string),
            commission: ours.commission,
            ..bare
        }
    }

    pub(super) async fn refreshed(
        cx: &Context,
        prior: &Machine,
        machine: Arc<api::Machine>,
    ) -> Result<Self> {
        let is_in_window = plan_closing(cx, &machine);
        let mut observed = Self::against(prior, machine.clone(), is_in_window);
        if is_in_window {
            return Ok(observed);
        }
        if prior.power_parameters.is_some() || cx.recall::<String>(REWRITTEN).is_some() {
            let held = Bmc::cached(cx, &machine).await.at(Machine::POWER_PARAMETERS)?;
            if is_rewritten(cx, prior, &held) {
                return Ok(observed);
            }
            observed.power_parameters = prior.power_parameters.as_ref().map(|stored| {
                let stored = stored.parameters().0.into_iter();
                let now = stored.map(|(key, value)| (key.clone(), held.refreshed(&key, &value)));
                serde_json::Value::Object(now.collect()).to_string()
            });
        }
        observed.power_type = Self::bare(machine, false).power_type;
        Ok(observed)
    }

    pub(super) fn disks(&self) -> Vec<Disk> {
        let disk = |device: &api::BlockDevice| Disk {
            id: Some(NumericId(device.id)),
            name: device.name.clone(),
            id_path: device.id_path.clone(),
            model: device.model.clone(),
            serial: Some(device.serial.clone()),
            size_gigabytes: sizes::gigabytes(device.size),
        };
        let mut disks: Vec<Disk> = self.blockdevice_set.iter().map(disk).collect();
        disks.sort_by_key(|disk| disk.id.map(|id| id.0));
        disks
    }
}

/// Notes that MAAS holds settings of its own making.
pub(super) fn remember_rewritten(cx: &Context, held: &Bmc) {
    cx.remember(REWRITTEN, fingerprint(held));
}

/// Notes that MAAS holds the settings of `ours`.
pub(super) fn remember_configured(cx: &Context, ours: &Machine, held: &Bmc) {
    // The configuration has set the password of MAAS's own account, so finding that account no
    // longer shows that commissioning replaced the settings.
    let is_maas_account =
        ours.power_password_wo.is_some() && held.parameters.text(bmc::USER) == Some(MAAS_ACCOUNT);
    cx.remember(REWRITTEN, is_maas_account.then_some(""));
}

fn fingerprint(held: &Bmc) -> String {
    [held.power_type.clone(), held.shown(bmc::ADDRESS), held.shown(bmc::USER)].join(" ")
}

/// Whether the settings are still those that commissioning made, which the configuration allowed.
pub(super) fn is_rewritten(cx: &Context, prior: &Machine, held: &Bmc) -> bool {
    if let Some(remembered) = cx.recall::<String>(REWRITTEN) {
        return remembered == fingerprint(held);
    }
    // Commissioned by another provider, or by hand.
    let ours = prior.bmc().unwrap_or_default();
    let is_maas_account = prior.skip_bmc_config != Some(true)
        && held.parameters.text(bmc::USER) == Some(MAAS_ACCOUNT)
        && ours.parameters.text(bmc::USER) != Some(MAAS_ACCOUNT);
    if is_maas_account {
        remember_rewritten(cx, held);
    }
    is_maas_account
}
