//! Sends the steps of a plan to MAAS, and tidies up after one that fails.

use layout::network::{Effect, Fields, Handle, Scope, Step, WantedLink, Write};
use maas::{Interface, InterfaceId, InterfaceKind, InterfaceParams, LinkId, LinkParams};

use super::convert::params_of;
use super::{Failure, Outcome, Planned, Progress, Watch};
use crate::{Error, MachineGuard, Result};

pub async fn run<E>(
    guard: &MachineGuard,
    planned: Planned,
    watch: Watch<'_>,
) -> Result<Outcome, Failure<E>> {
    let Planned { now, request, plan, is_device } = planned;
    watch(Progress::Planned(&now, &plan));
    let outcome = Outcome { interfaces: now.interfaces, ..Outcome::default() };
    if plan.steps.is_empty() && now.layout.knows_gateways {
        let gateways = now.layout.links().filter(|(_, link)| link.is_gateway);
        return Ok(Outcome { gateways: gateways.filter_map(|(_, it)| it.id).collect(), ..outcome });
    }
    let mut runner = Runner { guard, outcome };
    for (index, step) in plan.steps.iter().enumerate() {
        if let Err(cause) = runner.send(step).await {
            let done = plan.steps.get(..index).unwrap_or_default();
            let relinks = request.relinks_on_failure && matches!(step.write, Write::Link { .. });
            let relinked = runner.relink(if relinks { done } else { &[] }).await;
            let placeholder_left =
                runner.remove_placeholders(&plan.steps).await.err().map(Box::new);
            return Err(Failure::Failed { cause, relinked, placeholder_left });
        }
        watch(Progress::Written(&step.write, &runner.outcome));
    }

    // Each reply has shown its own interface. Only a new read shows the gateways and the relatives.
    let mut outcome = runner.outcome;
    if request.scope == Scope::Whole || request.reads_gateways {
        if is_device {
            outcome.interfaces = guard.interfaces().await?;
        } else {
            let machine = guard.machine().await?;
            (outcome.interfaces, outcome.gateways) =
                (machine.interface_set.clone(), machine.gateway_links());
        }
    }
    Ok(outcome)
}

struct Runner<'a> {
    guard: &'a MachineGuard,
    outcome: Outcome,
}

impl Runner<'_> {
    async fn send(&mut self, step: &Step) -> Result<()> {
        let Some(handle) = step.write.interface() else {
            let writer = self.guard.interface_writer();
            return Ok(writer.interfaces().clear_default_gateways().await?);
        };
        match Box::pin(self.write(handle, &step.write)).await? {
            Some(reply) => self.keep(handle, reply),
            None => self.forget(handle),
        }
        for effect in &step.effects {
            if let Effect::Deleted { interface } = effect {
                self.forget(*interface);
            }
        }
        Ok(())
    }

    /// Gives the interface as the write left it, or `None` if it deleted it.
    async fn write(&mut self, handle: Handle, write: &Write) -> Result<Option<Interface>> {
        let (guard, held) =
            (self.guard, self.held(handle).map(|held| (held.id, held.tags.clone())));
        Ok(Some(match write {
            Write::Create { kind, fields, .. } => self.create(*kind, fields).await?,
            Write::AddPlaceholder { name, vlan, .. } => {
                let random = [(); 5].map(|()| format!("{:02x}", fastrand::u8(..)));
                let (name, mac) = (Some(name.clone()), Some(format!("02:{}", random.join(":"))));
                let fields = Fields { name, mac, vlan: Some(*vlan), ..Fields::default() };
                self.create(InterfaceKind::Physical, &fields).await?
            }
            Write::Update { fields, .. } => {
                let (id, tags) = held?;
                // An update of a bridge ignores `parent`, whatever MAAS's reference says.
                let mut params =
                    self.params(fields, self.held(handle)?.r#type != InterfaceKind::Vlan)?;
                // The client would otherwise read them, since MAAS keeps only one of the tags left out.
                params.tags.get_or_insert(tags);
                guard.interface_writer().interfaces().update(id, &params).await?
            }
            Write::Delete { .. } => {
                guard.interface_writer().interfaces().delete(held?.0).await?;
                return Ok(None);
            }
            Write::AddTag { tag, .. } => {
                guard.interface_writer().interfaces().add_tag(held?.0, tag).await?
            }
            Write::RemoveTag { tag, .. } => {
                guard.interface_writer().interfaces().remove_tag(held?.0, tag).await?
            }
            Write::Link { link, .. } => self.link(held?.0, link).await?,
            Write::Unlink { link, .. } => self.unlink(self.held(handle)?, link.id).await?,
            Write::SetGateway { link, .. } => {
                guard.interface_writer().interfaces().set_default_gateway(held?.0, *link).await?
            }
            Write::ClearGateways => return Ok(None),
        }))
    }

    fn held(&self, handle: Handle) -> Result<&Interface> {
        let reason = format!("an interface of {} no longer exists", self.guard.system_id());
        self.outcome.interface(handle).ok_or(Error::Maas(maas::Error::Gone { reason }))
    }

    fn keep(&mut self, handle: Handle, reply: Interface) {
        if handle.id().is_none() {
            self.outcome.new_interfaces.insert(handle, reply.id);
        }
        match self.outcome.interfaces.iter_mut().find(|one| one.id == reply.id) {
            Some(held) => *held = reply,
            None => self.outcome.interfaces.push(reply),
        }
    }

    fn forget(&mut self, handle: Handle) {
        let id = self.outcome.id(handle);
        self.outcome.interfaces.retain(|one| Some(one.id) != id);
    }

    /// MAAS takes the parents either as the list `parents` or as the single `parent`.
    fn params(&self, fields: &Fields, as_list: bool) -> Result<InterfaceParams> {
        let mut params = params_of(fields);
        if let Some(parents) = &fields.parents {
            let ids = parents.iter().map(|parent| Ok(self.held(*parent)?.id));
            let mut ids = ids.collect::<Result<Vec<_>>>()?;
            (params.parent, params.parents) =
                if as_list { (None, Some(ids)) } else { (ids.pop(), None) };
        }
        Ok(params)
    }

    async fn create(&self, kind: InterfaceKind, fields: &Fields) -> Result<Interface> {
        let params = self.params(fields, kind == InterfaceKind::Bond)?;
        let writer = self.guard.interface_writer();
        let writer = writer.interfaces().beside(&self.outcome.interfaces);
        Ok(match kind {
            InterfaceKind::Bond => writer.create_bond(&params).await,
            InterfaceKind::Vlan => writer.create_vlan(&params).await,
            InterfaceKind::Bridge => writer.create_bridge(&params).await,
            InterfaceKind::Physical | InterfaceKind::Unknown => {
                writer.create_physical(&params).await
            }
        }?)
    }

    /// DNS names that have reserved the address make room for the link, and keep the address.
    async fn link(&mut self, id: InterfaceId, link: &WantedLink) -> Result<Interface> {
        let params = LinkParams {
            mode: Some(link.mode),
            subnet: link.subnet,
            ip_address: link.address.map(|address| address.to_string()),
            default_gateway: link.is_gateway.filter(|is_gateway| *is_gateway),
        };
        let send = || async {
            let writer = self.guard.interface_writer();
            Ok(writer
                .interfaces()
                .beside(&self.outcome.interfaces)
                .link_subnet(id, &params)
                .await?)
        };
        let linked = match &params.ip_address {
            Some(address) => self.guard.access.fleet.dns().hand_over(address, send).await?,
            None => send().await?,
        };
        self.outcome.new_links.push(linked.link.id);
        Ok(linked.interface)
    }

    /// The DNS names of the link's address outlive it.
    async fn unlink(&self, from: &Interface, id: Option<LinkId>) -> Result<Interface> {
        let Some(link) = from.links.iter().find(|link| Some(link.id) == id) else {
            return Ok(from.clone());
        };
        let send = async {
            Ok(self.guard.interface_writer().interfaces().unlink_subnet(from.id, link.id).await?)
        };
        self.guard.access.fleet.dns().keeping_names(&[(from.id, link)], send).await
    }

    /// Makes the links again that these steps removed.
    async fn relink(&mut self, done: &[Step]) -> Vec<Result<LinkId>> {
        let mut relinked = Vec::new();
        for step in done {
            if let Write::Unlink { interface, link } = &step.write {
                let write = Write::Link { interface: *interface, link: WantedLink::like(link) };
                let sent = self.send(&Step { write, effects: Vec::new() }).await;
                relinked.extend(sent.map(|()| self.outcome.new_links.last().copied()).transpose());
            }
        }
        relinked
    }

    /// Deletes the placeholder NICs of a plan that failed. One that an interface stands on is left to
    /// the next apply, since MAAS would delete that interface too.
    async fn remove_placeholders(&mut self, steps: &[Step]) -> Result<()> {
        if !steps.iter().any(|step| matches!(step.write, Write::AddPlaceholder { .. })) {
            return Ok(());
        }
        let now = super::Observed::from(self.guard.interfaces().await?);
        for id in Vec::from_iter(now.layout.idle_placeholders().filter_map(|one| one.handle.id())) {
            self.guard.interface_writer().interfaces().delete(id).await?;
        }
        Ok(())
    }
}
