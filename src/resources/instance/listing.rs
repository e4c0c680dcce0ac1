//! Lists the machines that the API key's user has deployed.

use fleet::allocations::AllocatedMachine;
use fleet::deployments::evidence;
use plugin::{Object, ToValue as _};

use super::{AllocateParams, DeployParams, Instance};
use crate::prelude::*;
use crate::shared::machines::listing::Selection;

impl Listed<Maas> for Instance {
    type Filter = Selection;

    /// Not an Allocated machine, since its import would install it.
    async fn list(cx: &Context, selection: &Selection) -> Result<Vec<(String, AllocatedMachine)>> {
        let user = cx.capabilities().username().await?.to_string();
        let mut machines = selection.machines(cx).await?;
        machines
            .retain(|it| it.status == api::Status::Deployed && it.owner.as_ref() == Some(&user));
        let all = machines.into_iter();
        Ok(all.map(|it| (it.hostname.clone(), AllocatedMachine::new(it, None))).collect())
    }

    /// Names the machine and its image, or a replacement would put the default image on any machine.
    async fn generate(
        _: &Context,
        allocated: &AllocatedMachine,
        config: &mut Generated<Self>,
    ) -> Result<()> {
        let machine = &allocated.machine;
        // These are for `maas_machine`. An instance only borrows them.
        config.omit(Self::HOSTNAME);
        config.omit(Self::DOMAIN);
        let which = [(AllocateParams::HOSTNAME.name(), machine.hostname.to_value())];
        config.set(Self::ALLOCATE_PARAMS, vec![Object::from_iter(which)]);

        let (system, series) = (&machine.osystem, &machine.distro_series);
        if !series.is_empty() {
            let image =
                if system == "ubuntu" { series.clone() } else { format!("{system}/{series}") };
            let if_on = |flag: Option<bool>| flag.filter(|is_on| *is_on).to_value();
            let how = [
                (DeployParams::DISTRO_SERIES.name(), image.to_value()),
                (DeployParams::ENABLE_HW_SYNC.name(), if_on(evidence::syncs(machine))),
                (DeployParams::EPHEMERAL.name(), if_on(evidence::is_ephemeral(machine))),
            ];
            config.set(Self::DEPLOY_PARAMS, vec![Object::from_iter(how)]);
        }
        Ok(())
    }
}
