//! What the state shows of a VM host. A secret is in it only if the configuration put it there.

use super::VmHost;
use super::connection::{ADDRESS, CERTIFICATE, KEY, POWER_PASS, PROJECT};
use super::deployment::{self, Deployment};
use crate::prelude::*;
use crate::shared::secret_urls;

pub struct View {
    pub host: api::VmHost,
    pub connection: api::PowerParameters,
    pub system_id: Option<SystemId>,
    pub machine: Option<Ref<to::Machine>>,
    /// The installation of its machine, if that is the resource's.
    pub deployment: Option<Deployment>,
}

impl View {
    /// Takes no request, and so lacks the address.
    pub fn bare(host: api::VmHost) -> Self {
        let (system_id, connection) = (host.host.system_id.clone(), Default::default());
        Self { host, connection, system_id, machine: None, deployment: None }
    }

    /// `None` until MAAS has learnt it.
    pub fn size(&self) -> Option<&api::VmHostSize> {
        self.host.can_compose().then_some(&self.host.total)
    }

    pub async fn imported(cx: &Context, host: api::VmHost) -> Result<Self> {
        let mut view = Self::bare(host);
        view.connect(cx, &[CERTIFICATE], None).await?;
        // The machine that MAAS makes for a server that it does not know has no power.
        let machine = view.runs_on(cx).await?.filter(|it| !it.power_type.is_empty());
        view.machine = machine.as_deref().map(to::Machine::of);
        Ok(view)
    }

    pub async fn as_wanted(cx: &Context, host: api::VmHost, want: &VmHost) -> Result<Self> {
        Self::like(cx, host, want, want.certificate_wo.is_none()).await
    }

    pub async fn as_stored(cx: &Context, host: api::VmHost, prior: &VmHost) -> Result<Self> {
        let mut view = Self::like(cx, host, prior, prior.certificate.is_some()).await?;
        view.deployment = prior.deployment();
        match prior.system_id.get() {
            // The release must find the machine that was installed, wherever the host points now.
            Ok(installed) if view.deployment.is_some() => view.system_id = Some(installed),
            Err(_) if prior.machine.is_some() => {
                let machine = view.runs_on(cx).await?;
                view.deployment = deployment::of_official_state(cx, machine.as_deref()).await?;
            }
            _ => {}
        }
        Ok(view)
    }

    async fn like(
        cx: &Context,
        host: api::VmHost,
        model: &VmHost,
        shows_certificate: bool,
    ) -> Result<Self> {
        let mut view = Self::bare(host);
        let shown = [
            shows_certificate.then_some(CERTIFICATE),
            model.key.as_ref().map(|_| KEY),
            model.power_pass.as_ref().map(|_| POWER_PASS),
        ];
        let shown = Vec::from_iter(shown.into_iter().flatten());
        if !view.connect(cx, &shown, model.power_address.as_deref()).await? {
            view.connection = model.stored_connection();
        }
        if model.machine.is_some() {
            let machine = view.runs_on(cx).await?;
            view.machine = machine.as_deref().map(to::Machine::of).or(model.machine.clone());
        }
        Ok(view)
    }

    /// Reads the address, the project and the `others`. Gives false if the key may not.
    async fn connect(
        &mut self,
        cx: &Context,
        others: &[&str],
        known_address: Option<&str>,
    ) -> Result<bool> {
        let held = cx.vms().with_connection(self.host.clone()).await?;
        let keys = [PROJECT].into_iter().chain(others.iter().copied());
        self.connection = keys.filter_map(|key| Some((key, held.setting(key)?))).collect();
        if let Some(address) = held.setting(ADDRESS) {
            self.connection
                .0
                .insert(ADDRESS.into(), secret_urls::shown(address, known_address).into());
        }
        Ok(held.connection.is_some())
    }

    /// `None` also if the key does not see it.
    async fn runs_on(&self, cx: &Context) -> Result<Option<std::sync::Arc<api::Machine>>> {
        let Some(system_id) = &self.host.host.system_id else { return Ok(None) };
        match cx.machines().get(system_id).await {
            Err(error) if error.maas().is_some_and(api::Error::is_forbidden) => Ok(None),
            found => Ok(found?),
        }
    }
}
