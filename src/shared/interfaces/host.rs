//! A node with its interfaces, as the resources for interfaces and links read and change it.

use super::messages::{blame, explain, window_warning};
use super::references::{self, Interface};
use crate::official_state::confirm_gone;
use crate::prelude::*;
use crate::shared::foresight;
use fleet::{Ask, EditKind, Error, Node, Observed, Outcome, Watch};
use layout::network::{Scope, is_placeholder};
use plugin::model::Referent;

/// A machine or a device, with all its interfaces.
#[derive(Clone)]
pub struct Host {
    pub node: Node,
    pub all: Vec<api::Interface>,
}

/// One interface, among the others of its node.
#[derive(Clone)]
pub struct Nic {
    pub host: Host,
    pub interface: api::Interface,
}

impl From<&api::Machine> for Host {
    fn from(machine: &api::Machine) -> Self {
        Self { node: machine.into(), all: machine.interface_set.clone() }
    }
}

impl Host {
    /// `None` only if MAAS says that the machine is gone.
    pub async fn of_machine(cx: &Context, machine: &Ref<to::Machine>) -> Result<Option<Self>> {
        let system_id = match machine.id() {
            Some(system_id) => Some(SystemId::new(system_id)),
            None => cx
                .lookup()
                .machine_id(&machine.spelling())
                .await
                .map_err(|e| blame(e, "machine"))?,
        };
        let Some(system_id) = system_id else { return Ok(None) };
        let Some(node) = cx.machines().node(&system_id).await? else { return Ok(None) };
        Ok(Some(Self { all: cx.machines().interfaces(&node).await?, node }))
    }

    /// Like [`of_machine`](Self::of_machine), for a machine that must exist.
    pub async fn named(cx: &Context, machine: &Ref<to::Machine>) -> Result<Self> {
        Self::of_machine(cx, machine).await?.ok_or_else(|| blame(machine.missing(), "machine"))
    }

    /// The device if one is named, and otherwise the machine. `None` if that is gone.
    pub async fn of_either(
        cx: &Context,
        machine: Option<&Ref<to::Machine>>,
        device: Option<&Ref<to::Device>>,
    ) -> Result<Option<Self>> {
        let device = match (machine.filter(|it| !it.is_empty()), device.filter(|it| !it.is_empty()))
        {
            (_, Some(device)) => match device.id() {
                Some(system_id) => cx.maas().devices().find(&SystemId::new(system_id)).await?,
                None => {
                    cx.lookup().device(&device.spelling()).await.map_err(|e| blame(e, "device"))?
                }
            },
            (Some(machine), None) => return Self::of_machine(cx, machine).await,
            (None, None) => None,
        };
        Ok(device.map(Self::of_device))
    }

    pub fn of_device(device: api::Device) -> Self {
        Self { all: device.interface_set.clone(), node: device.into() }
    }

    /// Splits an import id into the node and `PARTS` more parts, at slashes or else at colons.
    pub async fn imported<'a, const PARTS: usize>(
        cx: &Context,
        id: &'a str,
        forms: &str,
    ) -> Result<(Self, [&'a str; PARTS])> {
        let (name, parts) = split(id).ok_or_else(|| bad_import_id(id, forms))?;
        let host = match to::Machine::to_import(cx, name).await? {
            Some(machine) => Self::from(&*machine),
            None => {
                let missing = || missing::<to::Machine>(name);
                Self::of_device(cx.lookup().device(name).await?.ok_or_else(missing)?)
            }
        };
        Ok((host, parts))
    }

    /// A reference to the node, which knows each of its names.
    pub fn reference<K: Referent>(&self) -> Ref<K> {
        let macs = self.all.iter().map(|interface| &interface.mac_address);
        Ref::to(
            &self.node.system_id,
            [&self.node.hostname, &self.node.fqdn].into_iter().chain(macs),
        )
    }

    /// Like [`reference`](Self::reference), if the node is of this kind.
    pub fn reference_if<K: Referent>(&self, is_device: bool) -> Option<Ref<K>> {
        (self.node.is_device == is_device).then(|| self.reference())
    }

    pub fn nic(&self, is_it: impl Fn(&api::Interface) -> bool) -> Option<Nic> {
        let interface = self.all.iter().find(|one| is_it(one))?.clone();
        Some(Nic { host: self.clone(), interface })
    }

    /// Whether no system runs from its records, so that they can change without an edit window.
    pub async fn is_idle(&self, cx: &Context) -> Result<bool> {
        use api::Status::{New, Ready};
        let machine = cx.machines().get(&self.node.system_id).await?;
        Ok(machine.is_some_and(|machine| matches!(machine.status, New | Ready)))
    }

    /// Plans an update if an interrupted run has left work on the node. That keeps even a deleted
    /// object in the state, since something must be left to finish the work.
    pub async fn note_pending(&self, cx: &Context) -> Result<()> {
        let hostname = &self.node.hostname;
        if cx.windows().is_left_open_on_node(&self.node).await? {
            cx.set_pending(format!("Another run has left the edit window of {hostname} open."));
        } else if self
            .all
            .iter()
            .any(|it| is_placeholder(&it.name, &it.mac_address) && it.children.is_empty())
        {
            cx.set_pending(format!("An interrupted run left a placeholder NIC on {hostname}."));
        }
        Ok(())
    }

    /// The interfaces as they were read, for the planner.
    pub fn observed(&self) -> Observed {
        self.all.clone().into()
    }

    /// Makes the interfaces as `ask` wants them. It also finishes what a killed run left: it closes that
    /// run's edit window, and deletes its placeholder NICs.
    pub async fn reconcile(
        &self,
        cx: &Context,
        ask: Ask<'_, Diagnostic>,
        watch: Watch<'_>,
    ) -> Result<Outcome> {
        let with_placeholders = |now: &Observed| {
            let mut request = ask(now)?;
            if let Scope::Parts(owned) = &mut request.scope {
                owned
                    .interfaces
                    .extend(now.layout.idle_placeholders().filter_map(|it| it.handle.id()));
            }
            Ok(request)
        };
        let outcome = cx.interfaces().reconcile(&self.node, &with_placeholders, watch).await;
        self.warn_of_notices(cx);
        outcome.map_err(explain)
    }

    /// Shows what closing an edit window could not put back.
    pub fn warn_of_notices(&self, cx: &Context) {
        for notice in cx.windows().take_notices(&self.node.system_id) {
            cx.warn(Diagnostic::warning("The edit window changed MAAS's record", notice));
        }
    }

    /// The same node with the interfaces that an edit has left.
    pub fn after(&self, outcome: &Outcome) -> Self {
        Self { node: self.node.clone(), all: outcome.interfaces.clone() }
    }

    /// Warns at plan time of the window, or of the refusal, that an edit would meet as things are.
    pub async fn warn_of_window(&self, cx: &Context, kind: EditKind) -> Result<()> {
        let system_id = &self.node.system_id;
        let is_going = || foresight::is_going(cx, system_id);
        if self.node.is_device || is_going() {
            return Ok(());
        }
        match cx.windows().is_needed(system_id, kind).await {
            Ok(false) => {}
            Ok(true) if cx.plans_destroy() => {
                // One resource speaks for the host. Were all to wait, Terraform could plan no other.
                if cx.is_first_about(format!("window on {system_id}"))
                    && !cx.turns_out(is_going).await
                {
                    cx.warn(window_warning(&self.node.hostname));
                }
            }
            Ok(true) => cx.warn(window_warning(&self.node.hostname)),
            Err(refusal @ Error::Refused { .. }) if cx.plans_destroy() => {
                // Our own user's host may yet turn out to be released first.
                if let Some(machine) = cx.machines().get(system_id).await?
                    && foresight::is_anothers(cx, &machine).await?
                {
                    warn_always_if_refused::<()>(cx, Err(refusal.into()));
                }
            }
            Err(refusal @ Error::Refused { .. }) => {
                if let Some(machine) = cx.machines().get(system_id).await?
                    && !foresight::may_be_released(cx, &machine).await?
                {
                    warn_if_refused::<()>(cx, Err(refusal.into()));
                }
            }
            Err(error) => return Err(error.into()),
        }
        Ok(())
    }
}

impl Nic {
    /// `None` if the interface or its machine is gone.
    pub async fn read(
        cx: &Context,
        machine: &Ref<to::Machine>,
        id: InterfaceId,
    ) -> Result<Option<Self>> {
        let Some(host) = Host::of_machine(cx, machine).await? else {
            return confirm_gone(machine).map(|()| None);
        };
        host.note_pending(cx).await?;
        Ok(host.nic(|one| one.id == id))
    }

    pub async fn import(cx: &Context, id: &str, kind: InterfaceKind) -> Result<Self> {
        let forms = "MACHINE/INTERFACE (each by id, name or MAC) or MACHINE:INTERFACE_ID";
        let (host, [name]) = Host::imported(cx, id, forms).await?;
        let of_kind: Vec<_> = host.all.iter().filter(|one| one.r#type == kind).cloned().collect();
        match references::to_import(cx, &of_kind, name)? {
            Some(interface) => Ok(Self { interface: interface.clone(), host }),
            None => {
                let names: Vec<_> = of_kind.iter().map(|one| one.name.as_str()).collect();
                let detail = format!(
                    "There is no machine or device {} with a {kind} interface {name:?}. It has: [{}].",
                    host.node.hostname,
                    names.join(", ")
                );
                Err(Diagnostic::error("Nothing to import", detail))
            }
        }
    }

    pub fn parents(&self) -> Vec<Ref<Interface>> {
        let all = &self.host.all;
        let parents = all.iter().filter(|one| self.interface.parents.contains(&one.name));
        parents.map(|parent| Interface::of(parent, all)).collect()
    }

    /// The MTU that is set on the interface itself, or 0.
    pub fn mtu(&self) -> i64 {
        self.interface.params.mtu.unwrap_or(0)
    }
}

fn split<const PARTS: usize>(id: &str) -> Option<(&str, [&str; PARTS])> {
    let mut parts: Vec<&str> = id.splitn(PARTS + 1, '/').collect();
    if parts.len() == 1 {
        // From the right, since the machine may be given by its MAC.
        parts = id.rsplitn(PARTS + 1, ':').collect();
        parts.reverse();
    }
    let (node, rest) = parts.split_first().filter(|_| !parts.contains(&""))?;
    Some((node, rest.try_into().ok()?))
}

/// The bond or bridge that the interface is part of.
pub fn master<'a>(all: &'a [api::Interface], of: &api::Interface) -> Option<&'a api::Interface> {
    all.iter().find(|one| one.r#type != InterfaceKind::Vlan && one.parents.contains(&of.name))
}

#[cfg(test)]
mod tests {
    use super::split;

    #[test]
    fn import_ids_split_around_macs_and_cidrs() {
        let mac = "52:54:00:00:00:01";
        assert_eq!(split(&format!("{mac}:7")), Some((mac, ["7"])));
        assert_eq!(split(&format!("host/{mac}")), Some(("host", [mac])));
        assert_eq!(split("abc123:7:9"), Some(("abc123", ["7", "9"])));
        assert_eq!(split("host/eth0/2001:db8::/64"), Some(("host", ["eth0", "2001:db8::/64"])));
        for id in ["", "host", "host/", "/eth0", ":7"] {
            assert_eq!(split::<1>(id), None, "{id}");
        }
    }
}
