//! Plans and applies the edits that physical, bond, VLAN and bridge interfaces have in common.

use super::node::{Host, Nic, blame};
use super::references::{Interface, Tag};
use super::steps::{Steps, Wanted};
use super::{cascades, displaced, name_length};
use crate::prelude::*;
use crate::shared::errors::still_there;
use fleet::{EditKind, InterfaceEdit, MachineGuard};
use plugin::model::Key;

impl Wanted {
    /// A takeover unlinks nothing, since its plan may not have seen the addresses.
    pub fn unless_taken(mut self, is_takeover: bool) -> Self {
        self.supersedes.retain(|_| !is_takeover);
        self
    }

    /// Names the interface in the window's record.
    fn key(&self) -> String {
        let api::InterfaceParams { name, mac_address, vlan, .. } = &self.params;
        let parents: Vec<_> = self.parents.iter().map(Ref::spelling).collect();
        serde_json::json!([self.kind, name, mac_address, vlan.map(VlanOrNone), parents]).to_string()
    }

    /// The interface in this one's place: of the same type, with its name or else on its parents.
    pub async fn existing(&self, cx: &Context, host: &Host) -> Result<Option<Existing<Nic>>> {
        let is_orphan =
            !cx.is_planning() && cx.windows().take_orphan(&host.node, &self.key()).await?;
        let host =
            Host { all: cx.machines().interfaces(&host.node).await?, node: host.node.clone() };
        let parents = self.parents_in(&host.all)?;
        let is_named = |one: &api::Interface| self.params.name.as_ref() == Some(&one.name);
        let is_in_place = |one: &api::Interface| {
            one.parents.len() == parents.len()
                && parents.iter().all(|parent| one.parents.contains(&parent.name))
        };
        let find = |is_it: &dyn Fn(&api::Interface) -> bool| {
            host.nic(|one| one.r#type == self.kind && is_it(one))
        };
        let found = match self.kind {
            InterfaceKind::Physical => {
                find(&|one| self.params.mac_address.as_ref() == Some(&one.mac_address))
            }
            InterfaceKind::Vlan => {
                find(&|one| is_in_place(one) && self.params.vlan == Some(one.vlan_id()))
            }
            _ => find(&is_named).or_else(|| find(&is_in_place)),
        };
        Ok(found.map(if is_orphan { Existing::Adopt } else { Existing::Conflict }))
    }

    pub async fn create(&self, cx: &Context, host: &Host) -> Result<Nic> {
        let work = async |edit: &mut InterfaceEdit| {
            // Whatever is refused is refused before a window opens.
            self.prepare(cx, edit, None).await?;
            edit.open_to_create(&self.key()).await?;
            self.write(cx, edit, host, None).await
        };
        host.edit(cx, work).await
    }

    pub async fn update(&self, cx: &Context, host: &Host, id: InterfaceId) -> Result<Nic> {
        let work = async |edit: &mut InterfaceEdit| {
            // MAAS picks a new MAC for a bond that loses a member, even over a configured one.
            for _ in 0..2 {
                let Some(reach) = self.prepare(cx, edit, Some(id)).await?.0.reach() else { break };
                edit.open(reach).await?;
                let has_new_parents =
                    self.prepare(cx, edit, Some(id)).await?.0.params.parents.is_some();
                let nic = self.write(cx, edit, host, Some(id)).await?;
                if !has_new_parents {
                    return Ok(nic);
                }
            }
            let host = Host { all: edit.interfaces().await?, node: host.node.clone() };
            still_there(host.nic(|one| one.id == id))
        };
        host.edit(cx, work).await
    }

    /// The steps as things are now, and the VLANs whose fabrics they would make MAAS delete.
    async fn prepare(
        &self,
        cx: &Context,
        edit: &InterfaceEdit,
        id: Option<InterfaceId>,
    ) -> Result<(Steps, Vec<api::Vlan>)> {
        let all = edit.interfaces().await?;
        let current = id.map(|id| still_there(all.iter().find(|one| one.id == id)));
        let steps = self.steps(&all, current.transpose()?)?;
        let mut name = steps.params.name.clone().filter(|name| !name.is_empty());
        if let Some(vlan) = steps.params.vlan.flatten() {
            let vlan = to::Vlan::get(cx, None, &vlan.to_string()).await;
            let vid = vlan.map_err(|error| blame(error, "vlan"))?.vid;
            if self.kind == InterfaceKind::Vlan && id.is_none() && name.is_none() {
                name = self.parents_in(&all)?.pop().map(|parent| format!("{}.{vid}", parent.name));
            }
        }
        name.map_or(Ok(()), |name| name_length::check(&name))?;
        let abandoned = cascades::abandoned(cx, &all, &steps.moved, steps.vlan).await?;
        Ok((steps, abandoned))
    }

    async fn write(
        &self,
        cx: &Context,
        edit: &mut InterfaceEdit,
        host: &Host,
        id: Option<InterfaceId>,
    ) -> Result<Nic> {
        let (steps, abandoned) = self.prepare(cx, edit, id).await?;
        let mut host = Host { all: edit.interfaces().await?, node: host.node.clone() };
        let current = host.all.iter().find(|one| Some(one.id) == id);
        let guard = edit.open(steps.reach().unwrap_or(EditKind::Direct)).await?;
        displaced::by_edit(cx, self.kind, &host.all, id, &steps);
        let written = async {
            cascades::hold_fabrics(guard, &abandoned).await?;
            for (interface, link) in steps.unlinked.iter().filter_map(|link| id.zip(Some(link))) {
                guard.remove_link(interface, link).await?;
            }
            match current {
                Some(current) => update(guard, current, &steps).await,
                None => self.make(guard, &steps).await,
            }
        };
        let written = written.await;
        if !abandoned.is_empty()
            && let Err(error) = cascades::remove_placeholders(edit).await
        {
            cx.warn(error.note("The next apply removes the placeholder NIC."));
        }
        let interface = written?;
        displaced::by_mtu(cx, &host.all, &interface);
        steps.warnings.into_iter().for_each(|warning| cx.warn(warning));
        host.all.retain(|one| one.id != interface.id);
        host.all.push(interface.clone());
        Ok(Nic { host, interface })
    }

    async fn make(&self, guard: &MachineGuard, steps: &Steps) -> Result<api::Interface> {
        let mut params = steps.params.clone();
        if self.kind == InterfaceKind::Bond {
            // MAAS wants the members on the bond's VLAN before it makes the bond.
            params.vlan = Some(steps.vlan);
            let onto = api::InterfaceParams { vlan: params.vlan, ..Default::default() };
            for member in &steps.moved {
                guard.interface_writer().interfaces().update(*member, &onto).await?;
            }
        }
        let (before, writer) = (guard.interfaces().await?, guard.interface_writer());
        let writer = writer.interfaces().beside(&before);
        Ok(match self.kind {
            InterfaceKind::Bond => writer.create_bond(&params).await,
            InterfaceKind::Vlan => writer.create_vlan(&params).await,
            InterfaceKind::Bridge => writer.create_bridge(&params).await,
            _ => writer.create_physical(&params).await,
        }?)
    }

    /// Warns of what applying this would meet as things are. Other resources may change that first.
    pub async fn warn_at_plan(
        &self,
        cx: &Context,
        host: &Host,
        current: Option<&api::Interface>,
    ) -> Result<()> {
        let reach = match self.steps(&host.all, current) {
            Ok(steps) => {
                steps.warnings.iter().for_each(|warning| cx.warn(warning.clone()));
                current.map_or(Some(EditKind::NeedsWindow), |_| steps.reach())
            }
            Err(error) => {
                // The other refusals are mostly about parents that this very plan makes or frees.
                if error.is(cascades::ADDRESSES_LOST) {
                    cx.warn(error.note("The apply fails unless this plan removes them first."));
                }
                Some(EditKind::NeedsWindow)
            }
        };
        match reach {
            Some(reach) => host.warn_of_window(cx, reach).await,
            None => Ok(()),
        }
    }
}

/// The plan hook. `wanted` describes a configuration whose values are all known.
pub async fn plan<R: plugin::model::Model>(
    cx: &Context,
    plan: &mut Plan<R>,
    (machine, id): (Key<R, Ref<to::Machine>>, Key<R, Id<InterfaceId>>),
    wanted: fn(&R) -> Wanted,
) -> Result<()> {
    let Some(machine) = plan.planned.get(machine).filter(|_| plan.acts()) else { return Ok(()) };
    let Some(host) = Host::of_machine(cx, &machine).await? else { return Ok(()) };
    let is_new = plan.prior.is_none();
    let wanted = plan.config.whole().as_ref().map(|config| wanted(config).unless_taken(is_new));
    let known_id = plan.planned.get(id).filter(|_| !plan.replaces());
    let current = host.all.iter().find(|one| match (known_id, &wanted) {
        (Some(id), _) => one.id == id.0,
        (None, Some(Wanted { kind: InterfaceKind::Physical, params, .. })) => {
            one.r#type == InterfaceKind::Physical
                && params.mac_address.as_ref() == Some(&one.mac_address)
        }
        _ => false,
    });
    if known_id.is_some() && current.is_none() && plan.is_resumed() {
        plan.recompute(id);
        plan.replace(id);
    }
    match wanted {
        Some(wanted) => wanted.warn_at_plan(cx, &host, current).await,
        None => host.warn_of_window(cx, EditKind::NeedsWindow).await,
    }
}

pub async fn plan_delete(cx: &Context, machine: &Ref<to::Machine>) -> Result<()> {
    match Host::of_machine(cx, machine).await? {
        Some(host) => host.warn_of_window(cx, EditKind::NeedsWindow).await,
        None => Ok(()),
    }
}

/// Deletes the interface if it is `ours`. In any case finishes what a dead run left, and puts back
/// the VLANs, links and MTUs that the resource displaced.
pub async fn delete(
    cx: &Context,
    machine: &Ref<to::Machine>,
    id: InterfaceId,
    ours: bool,
) -> Result<()> {
    let Some(host) = Host::of_machine(cx, machine).await? else { return Ok(()) };
    let is_free = || async {
        let all = if ours { cx.machines().interfaces(&host.node).await? } else { Vec::new() };
        all.iter().filter(|one| one.id == id).try_for_each(|one| cascades::deleting(cx, one))
    };
    // The verdict that counts is the one under the lock, once a dead run's work is finished.
    cx.once_free(is_free).await.ok();
    let work = async |edit: &mut InterfaceEdit| {
        // Checked before a window opens, and again after: opening may have waited for another run.
        for is_open in [false, true] {
            let all = edit.interfaces().await?;
            let Some(interface) = all.iter().find(|one| one.id == id && ours) else { break };
            cascades::deleting(cx, interface)?;
            let guard = edit.open(EditKind::NeedsWindow).await?;
            if is_open {
                guard.interface_writer().interfaces().delete(id).await?;
            }
        }
        Ok(())
    };
    host.edit(cx, work).await?;
    displaced::put_back(cx, &host).await
}

/// What an interface has borrowed from its parents, which passes to one that takes it over.
pub fn parents_needed(wanted: &Wanted) -> Vec<String> {
    let ids = wanted.parents.iter().filter_map(Ref::<Interface>::id);
    let raised = ids.clone().filter(|_| wanted.params.mtu.is_some()).map(things::raised_mtu);
    ids.map(|id| things::displaced(id, wanted.kind.into())).chain(raised).collect()
}

async fn update(
    guard: &MachineGuard,
    current: &api::Interface,
    steps: &Steps,
) -> Result<api::Interface> {
    let (writer, mut params) = (guard.interface_writer(), steps.params.clone());
    let (writer, mut now) = (writer.interfaces(), current.clone());
    // An update ignores the tags of a Deployed machine, where these operations need no window.
    if let Some(tags) = params.tags.take_if(|_| steps.reach() == Some(EditKind::Direct)) {
        for tag in tags.iter().filter(|tag| !current.tags.contains(tag)) {
            now = writer.add_tag(now.id, tag).await?;
        }
        for tag in current.tags.iter().filter(|tag| !tags.contains(tag)) {
            now = writer.remove_tag(now.id, tag).await?;
        }
    }
    if params == api::InterfaceParams::default() {
        return Ok(now);
    }
    params.tags.get_or_insert(now.tags);
    Ok(writer.update(now.id, &params).await?)
}

/// The tags that an interface's own resource lists, which no other resource may take off.
pub fn tags_needed(id: &Computed<Id<InterfaceId>>, tags: &Option<Set<Tag>>) -> Vec<String> {
    let (Some(Id(id)), Some(tags)) = (id.known(), tags) else { return Vec::new() };
    tags.iter().map(|tag| things::interface_tag(*id, tag)).collect()
}

/// MAAS would drop the speed without a word.
pub fn validate_speed(speed: Option<i64>, connected: Option<bool>) -> Result<()> {
    if speed.is_some_and(|speed| speed > 0) && connected == Some(false) {
        let detail = "MAAS keeps a speed only while `link_connected` is true.";
        return Err(blame(
            Diagnostic::error("A disconnected link has no speed", detail),
            "link_speed",
        ));
    }
    Ok(())
}

/// The lifecycle of a bond, VLAN interface or bridge. The type supplies `wanted`, `parents_in` for
/// a plan, and `new_on` for what only a create needs.
/// If MAAS makes up a name, `$default_name` foresees it.
macro_rules! virtual_interface {
    ($kind:expr $(, $default_name:path)?) => {
        async fn plan(cx: &Context, plan: &mut Plan<Self>) -> Result<()> {
            let default = None$(.or($default_name(cx, plan).await?))?;
            super::name_length::plan(cx, plan, (Self::MACHINE, Self::NAME), default).await?;
            let (parents, has_new_parents) = Self::parents_in(plan);
            if has_new_parents || plan.has(Self::VLAN) || plan.has(Self::MTU) {
                plan.expect_parts();
            }
            super::pins::interfaces(cx, plan, Self::MACHINE, parents).await?;
            edit::plan(cx, plan, (Self::MACHINE, Self::ID), Self::wanted).await
        }

        async fn plan_delete(cx: &Context, prior: &Self) -> Result<()> {
            edit::plan_delete(cx, &prior.machine).await
        }

        async fn find(cx: &Context, want: &Self) -> Result<Option<Existing<Nic>>> {
            let host = Host::named(cx, &want.machine).await?;
            want.new_on(cx, &host).await?.existing(cx, &host).await
        }

        async fn create(cx: &Context, want: &Self) -> Result<Nic> {
            let host = Host::named(cx, &want.machine).await?;
            want.new_on(cx, &host).await?.create(cx, &host).await
        }

        async fn read(cx: &Context, prior: &Self) -> Result<Option<Nic>> {
            Nic::read(cx, &prior.machine, prior.id.get()?).await
        }

        async fn update(cx: &Context, change: &Change<Self>) -> Result<Nic> {
            let host = Host::named(cx, &change.prior.machine).await?;
            change.want.wanted().unless_taken(change.is_takeover()).update(cx, &host, change.prior.id.get()?).await
        }

        async fn delete(cx: &Context, prior: &Self) -> Result<()> {
            edit::delete(cx, &prior.machine, prior.id.get()?, true).await
        }

        fn needs(&self) -> Vec<String> {
            [edit::tags_needed(&self.id, &self.tags), edit::parents_needed(&self.wanted())].concat()
        }

        async fn import(cx: &Context, id: &str) -> Result<Nic> {
            Nic::import(cx, id, $kind).await
        }
    };
}
pub(super) use virtual_interface;
