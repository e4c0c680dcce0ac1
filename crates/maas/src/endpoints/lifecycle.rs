//! The operations that change a machine's status. If a reply is lost, the machine's status tells
//! whether the operation took effect. So the caller first checks that the machine is in a status
//! that the operation starts from.

use std::collections::BTreeMap;
use std::fmt;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use types::Status::*;

use super::prelude::*;
use super::{Machine, MachineWriter, VmHostKind};
use crate::Error;
use crate::transport::{Kind, Request};

/// The largest request body that the nginx in front of MAAS lets through.
pub const MAX_BODY_BYTES: usize = 10 << 20;

#[derive(Clone, Default, PartialEq)]
pub struct CommissionParams {
    pub skip_bmc_config: Option<bool>,
    pub skip_networking: Option<bool>,
    pub skip_storage: Option<bool>,
    pub enable_ssh: Option<bool>,
    pub commissioning_scripts: Option<Vec<String>>,
    /// Empty runs MAAS's default tests; `["none"]` runs none.
    pub testing_scripts: Option<Vec<String>>,
    pub script_parameters: Option<BTreeMap<String, String>>,
}

impl CommissionParams {
    fn form(&self) -> Form {
        // Parameters come first because MAAS takes the last of a repeated key.
        let parameters = self.script_parameters.iter().flatten();
        parameters
            .fold(Form::new(), |form, (name, value)| form.put(name, value).hide(value))
            .set("skip_bmc_config", &self.skip_bmc_config)
            .set("skip_networking", &self.skip_networking)
            .set("skip_storage", &self.skip_storage)
            .set("enable_ssh", &self.enable_ssh)
            .joined("commissioning_scripts", &non_empty(&self.commissioning_scripts), ",")
            .joined("testing_scripts", &non_empty(&self.testing_scripts), ",")
    }
}

/// Script parameters can hold passwords.
impl fmt::Debug for CommissionParams {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("CommissionParams").finish_non_exhaustive()
    }
}

#[derive(Clone, Default, PartialEq)]
pub struct TestParams {
    /// Names or tags. Empty runs MAAS's default tests.
    pub scripts: Vec<String>,
    pub parameters: BTreeMap<String, String>,
    pub enable_ssh: bool,
}

impl TestParams {
    fn form(&self) -> Form {
        let as_in_commissioning = CommissionParams {
            enable_ssh: self.enable_ssh.then_some(true),
            testing_scripts: Some(self.scripts.clone()),
            script_parameters: Some(self.parameters.clone()),
            ..CommissionParams::default()
        };
        as_in_commissioning.form()
    }
}

fn non_empty(scripts: &Option<Vec<String>>) -> Option<Vec<String>> {
    scripts.clone().filter(|scripts| !scripts.is_empty())
}

#[derive(Clone, Default, PartialEq)]
pub struct DeployParams {
    pub distro_series: Option<String>,
    pub hwe_kernel: Option<String>,
    /// The bytes that the machine is to get: they are always encoded for the wire.
    pub user_data: Option<Vec<u8>>,
    pub enable_hw_sync: Option<bool>,
    pub ephemeral: Option<bool>,
}

impl DeployParams {
    /// The size of the request's body, in which user data is in base64 and then URL-encoded.
    pub fn body_bytes(&self) -> usize {
        self.form().encode().len()
    }

    fn form(&self) -> Form {
        let form = Form::new()
            .set("distro_series", &self.distro_series)
            .set("hwe_kernel", &self.hwe_kernel)
            .set("enable_hw_sync", &self.enable_hw_sync)
            .set("ephemeral_deploy", &self.ephemeral);
        let Some(data) = &self.user_data else { return form };
        let encoded = BASE64_STANDARD.encode(data);
        form.hide(&String::from_utf8_lossy(data)).hide(&encoded).put("user_data", encoded)
    }
}

impl fmt::Debug for DeployParams {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("DeployParams")
            .field("distro_series", &self.distro_series)
            .finish_non_exhaustive()
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct ReleaseParams {
    pub comment: Option<String>,
    pub erase: Option<bool>,
    pub quick_erase: Option<bool>,
    pub secure_erase: Option<bool>,
    pub force: Option<bool>,
    pub scripts: Option<Vec<String>>,
    /// Not sent. After an unclear reply the release is repeated only while the machine is still
    /// held under this name; without it, never, since the machine may have a new owner by then.
    pub agent_name: Option<String>,
}

impl ReleaseParams {
    fn form(&self) -> Form {
        Form::new()
            .set("comment", &self.comment)
            .set("erase", &self.erase)
            .set("quick_erase", &self.quick_erase)
            .set("secure_erase", &self.secure_erase)
            .set("force", &self.force)
            .joined("scripts", &non_empty(&self.scripts), ",")
    }
}

impl MachineWriter {
    /// Power-cycles the host. `before` is the machine as read after the last write.
    pub async fn commission(&self, before: &Machine, params: &CommissionParams) -> Result<Machine> {
        let started = |now: &Machine| match now.status {
            Commissioning | Testing => !matches!(before.status, Commissioning | Testing),
            Ready | FailedCommissioning | FailedTesting => {
                now.status != before.status
                    || now.current_commissioning_result_id != before.current_commissioning_result_id
            }
            _ => false,
        };
        let request = self.operation("commission", params.form()).kind(Kind::Bmc);
        self.transition(request, Resend::Safe, "commissioning", started).await
    }

    /// Installs an OS on an Allocated machine.
    pub async fn deploy(&self, params: &DeployParams) -> Result<Machine> {
        self.deploy_as(None, params).await
    }

    /// Like [`deploy`](Self::deploy). With a `vm_host`, MAAS also installs that hypervisor, and
    /// registers it before the machine is Deployed.
    pub async fn deploy_as(
        &self,
        vm_host: Option<VmHostKind>,
        params: &DeployParams,
    ) -> Result<Machine> {
        let size = params.body_bytes();
        if size > MAX_BODY_BYTES {
            let reason =
                format!("A request of {size} bytes is over the limit of {MAX_BODY_BYTES}.");
            return Err(Error::invalid(Some("user_data"), reason));
        }
        let form = match vm_host {
            Some(VmHostKind::Virsh) => params.form().put("install_kvm", true),
            Some(_) => params.form().put("register_vmhost", true),
            None => params.form(),
        };
        let request = self.operation("deploy", form).kind(Kind::Bmc);
        let effect = |client: Client| async move {
            let now: Machine = client.read(self.path().get()).await?;
            match now.status {
                Deploying | Deployed | FailedDeployment => Ok(Some(now)),
                Allocated => Ok(None),
                // Somebody released it meanwhile, and a second copy would take it again.
                other => Err(Error::Conflict { reason: format!("the machine is now {other}") }),
            }
        };
        self.client.write(self.write_leading_to(request, Resend::Safe, "deploying"), effect).await
    }

    /// Powers the host off and gives it up.
    pub async fn release(&self, params: &ReleaseParams) -> Result<Machine> {
        let request = self.operation("release", params.form()).kind(Kind::Bmc);
        let agent_name = params.agent_name.as_deref().filter(|name| !name.is_empty());
        let write =
            self.write_leading_to(request, Resend::if_unique(agent_name.is_some()), "released");
        let effect = |client: Client| async move {
            let still_ours = match agent_name {
                Some(name) => {
                    !client.machines().held_by(name, Some(&self.system_id)).await?.is_empty()
                }
                None => true,
            };
            let now: Machine = client.read(self.path().get()).await?;
            let released = matches!(
                now.status,
                Releasing | DiskErasing | Ready | New | FailedReleasing | FailedDiskErasing
            );
            Ok((released || !still_ours).then_some(now))
        };
        self.client.write(write, effect).await
    }

    /// Like [`release`](Self::release), for a Broken machine, which nobody can allocate and which
    /// has no agent name.
    pub async fn release_broken(&self, params: &ReleaseParams) -> Result<Machine> {
        let request = self.operation("release", params.form()).kind(Kind::Bmc);
        self.transition(request, Resend::AfterWatching, "released", |now| now.status != Broken)
            .await
    }

    /// Ends the deployment and powers the host off as a release does, but leaves the machine Broken
    /// and its disks alone. Only for its owner, and for a machine that is then released.
    pub async fn take_out_of_service(&self, comment: &str) -> Result<Machine> {
        let request = self.operation("mark_broken", Form::new().put("comment", comment));
        let broken = |now: &Machine| now.status == Broken;
        self.transition(request.kind(Kind::Bmc), Resend::AfterWatching, "Broken", broken).await
    }

    /// With a BMC in place this power-cycles the host. Never sent twice.
    pub async fn test(&self, params: &TestParams) -> Result<Machine> {
        let request = self.operation("test", params.form());
        self.transition(request, Resend::Never, "Testing", |now| now.status == Testing).await
    }

    /// Power-cycles the host, and makes the caller its owner.
    pub async fn enter_rescue(&self) -> Result<Machine> {
        let request = self.operation("rescue_mode", Form::new()).kind(Kind::Bmc);
        let started = |now: &Machine| matches!(now.status, EnteringRescueMode | RescueMode);
        self.transition(request, Resend::AfterWatching, "entering rescue mode", started).await
    }

    /// Power-cycles a host that was Deployed, and powers any other off. `from` is its status now.
    pub async fn exit_rescue(&self, from: Status) -> Result<Machine> {
        let request = self.operation("exit_rescue_mode", Form::new()).kind(Kind::Bmc);
        let left = |now: &Machine| now.status != from && now.status != RescueMode;
        self.transition(request, Resend::AfterWatching, "leaving rescue mode", left).await
    }

    /// MAAS releases a Deployed machine that is marked broken. Never sent twice: a second one leads to Ready.
    pub async fn mark_broken(&self, comment: &str) -> Result<Machine> {
        let request = self.operation("mark_broken", Form::new().put("comment", comment));
        self.transition(request, Resend::Never, "Broken", |now| now.status == Broken).await
    }

    pub async fn mark_fixed(&self, comment: Option<&str>) -> Result<Machine> {
        let request = self.operation("mark_fixed", Form::new().set("comment", &comment));
        self.transition(request, Resend::AfterWatching, "fixed", |now| now.status != Broken).await
    }

    /// With a BMC in place this powers the host off. The reply may show the old status.
    pub async fn abort(&self, comment: Option<&str>) -> Result<Machine> {
        let request = self.operation("abort", Form::new().set("comment", &comment)).kind(Kind::Bmc);
        let ended = |now: &Machine| {
            !matches!(now.status, Commissioning | Testing | Deploying | DiskErasing)
        };
        self.transition(request, Resend::AfterWatching, "aborting", ended).await
    }

    pub async fn override_failed_testing(&self, comment: Option<&str>) -> Result<Machine> {
        let request =
            self.operation("override_failed_testing", Form::new().set("comment", &comment));
        let left = |now: &Machine| now.status != FailedTesting;
        self.transition(request, Resend::Safe, "out of Failed testing", left).await
    }

    pub async fn lock(&self) -> Result<Machine> {
        let request = self.operation("lock", Form::new());
        self.transition(request, Resend::Safe, "locked", |now| now.locked).await
    }

    pub async fn unlock(&self) -> Result<Machine> {
        let request = self.operation("unlock", Form::new());
        self.transition(request, Resend::Safe, "unlocked", |now| !now.locked).await
    }

    pub(super) fn operation(&self, op: &'static str, form: Form) -> Request {
        self.path().post(form).op(op)
    }

    /// `outcome` completes "machine ... may be", which is the message if the reply is lost.
    pub(super) fn write_leading_to(
        &self,
        request: Request,
        resend: Resend,
        outcome: &str,
    ) -> Write {
        let doubt = format!("machine {} may be {outcome}", self.system_id);
        Write { doubt, ..Write::new(request, resend) }
    }

    async fn transition(
        &self,
        request: Request,
        resend: Resend,
        outcome: &str,
        reached: impl Fn(&Machine) -> bool,
    ) -> Result<Machine> {
        let reached = &reached;
        let effect = |client: Client| async move {
            Ok(Some(client.read(self.path().get()).await?).filter(reached))
        };
        self.client.write(self.write_leading_to(request, resend, outcome), effect).await
    }
}
