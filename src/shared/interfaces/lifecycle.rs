//! The hooks that physical, bond, VLAN and bridge interfaces have in common.

use super::references::{Interface, Tag};
use super::{Edit, Host, blame, displaced, link_memo, refusal};
use crate::prelude::*;
use crate::shared::managers::manage;
use fleet::{Aspect, EditKind, Manager, Observed, Request};
use layout::network::{Parts, Wanted};
use plugin::model::{Key, Model};

/// The keys of the attributes `machine` and `id`.
type Keys<R> = (Key<R, Ref<to::Machine>>, Key<R, Id<InterfaceId>>);

/// The plan hook. `edit` describes a configuration whose values are all known, and `known_part` is
/// previewed in its place if some are not.
pub async fn plan<R: Model>(
    cx: &Context,
    plan: &mut Plan<R>,
    (machine, id): Keys<R>,
    edit: fn(&R) -> Edit,
    known_part: Option<Edit>,
) -> Result<()> {
    let is_found = manage(cx, plan.planned.get(machine), Aspect::Network, Manager::Part).await?;
    if !plan.acts() {
        return Ok(());
    }
    let host = match plan.planned.get(machine).filter(|_| is_found) {
        Some(machine) => Host::of_machine(cx, &machine).await?,
        None => None,
    };
    link_memo::note_edit(cx, host.as_ref());
    let Some(mut host) = host else { return Ok(()) };
    cx.coming().show_macs(&mut host.all);
    let is_new = plan.prior.is_none();
    let edit = plan.config.whole().as_ref().map(|config| edit(config).for_takeover(is_new));
    let known_id = plan.planned.get(id).filter(|_| !plan.replaces());
    let current = host.all.iter().find(|one| match (known_id, &edit) {
        (Some(id), _) => one.id == id.0,
        (None, Some(Edit { kind: InterfaceKind::Physical, params, .. })) => {
            one.r#type == InterfaceKind::Physical
                && params.mac_address.as_ref() == Some(&one.mac_address)
        }
        _ => false,
    });
    let current = current.map(|one| one.id);
    if known_id.is_some() && current.is_none() && plan.is_resumed() {
        plan.recompute(id);
        plan.replace(id);
    }
    let kind = match edit {
        Some(edit) => edit.preview(cx, &host, current),
        None => {
            if let Some(edit) = known_part {
                edit.preview(cx, &host, current);
            }
            Some(EditKind::NeedsWindow)
        }
    };
    match kind {
        Some(kind) => host.warn_of_window(cx, kind).await,
        None => Ok(()),
    }
}

pub async fn plan_delete(cx: &Context, machine: &Ref<to::Machine>) -> Result<()> {
    let Some(host) = Host::of_machine(cx, machine).await? else { return Ok(()) };
    link_memo::note_edit(cx, Some(&host));
    host.warn_of_window(cx, EditKind::NeedsWindow).await
}

/// Deletes the interface if it is `ours`. In any case finishes what a killed run left, and puts back
/// the VLANs, links and MTUs that the resource displaced.
pub async fn delete(cx: &Context, host: Option<Host>, id: InterfaceId, ours: bool) -> Result<()> {
    let Some(host) = host else { return Ok(()) };
    let owned = Parts { interfaces: ours.then_some(id).into_iter().collect(), ..Parts::default() };
    let request = Request::parts(Wanted::default(), owned);
    if ours {
        link_memo::note_edit(cx, Some(&host));
        let is_free = || async {
            let now = Observed::from(cx.machines().interfaces(&host.node).await?);
            cx.interfaces().plan(&now.layout, &request).map(drop).map_err(refusal)
        };
        // This only waits for other destroys. The verdict that counts is the one under the lock.
        cx.once_free(is_free).await.ok();
    }
    host.reconcile(cx, &|_| Ok(request.clone()), &mut |_| ()).await?;
    displaced::put_back(cx, &host).await
}

/// Only an imported bridge can do without a configured parent. `parents` is `None` while unknown.
pub fn require_parent(kind: InterfaceKind, parents: Option<&[Ref<Interface>]>) -> Result<()> {
    match parents {
        Some([]) if kind == InterfaceKind::Bridge => Err(super::edit::no_parent()),
        _ => Ok(()),
    }
}

/// What an interface has borrowed from its parents, which passes to one that takes it over.
pub fn parents_needed(edit: &Edit) -> Vec<String> {
    let ids = edit.parents.iter().filter_map(Ref::<Interface>::id);
    let raised = ids.clone().filter(|_| edit.params.mtu.is_some()).map(things::raised_mtu);
    ids.map(|id| things::displaced(id, edit.kind.into())).chain(raised).collect()
}

/// The tags that an interface's own resource lists, which no other resource may take off.
pub fn tags_needed(id: &Computed<Id<InterfaceId>>, tags: &Option<Set<Tag>>) -> Vec<String> {
    let (Some(Id(id)), Some(tags)) = (id.known(), tags) else { return Vec::new() };
    tags.iter().map(|tag| things::interface_tag(*id, tag)).collect()
}

/// Refuses a speed on a disconnected link, which MAAS would silently drop.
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

/// The lifecycle of a bond, VLAN interface or bridge. The type supplies `edit`, and `parents_in` for
/// a plan. The VLAN interface also gives the functions that predict the name that MAAS makes up,
/// complete the `Edit` of a create, see what a refresh has read, adjust a plan, and check an update.
macro_rules! virtual_interface {
    ($kind:expr $(, $default_name:path, $new_on:path, $on_read:path, $on_plan:path, $on_update:path)?) => {
        async fn plan(cx: &Context, plan: &mut Plan<Self>) -> Result<()> {
            use crate::shared::interfaces::{name_length, pins};
            $($on_plan(cx, plan).await?;)?
            let default = None$(.or($default_name(cx, plan).await?))?;
            name_length::plan(cx, plan, (Self::MACHINE, Self::NAME), default).await?;
            let (parents, has_new_parents) = Self::parents_in(plan);
            if plan.prior.is_none() {
                lifecycle::require_parent($kind, parents.as_deref())?;
            }
            if has_new_parents || plan.has(Self::VLAN) || plan.has(Self::MTU) {
                plan.expect_parts();
            }
            let known_part = parents.clone().map(|parents| {
                let name = plan.config.get(Self::NAME).map(|name| name.to_string());
                let params = api::InterfaceParams { name, ..Default::default() };
                Edit { kind: $kind, params, parents, ..Edit::default() }
            });
            pins::interfaces(cx, plan, Self::MACHINE, parents).await?;
            lifecycle::plan(cx, plan, (Self::MACHINE, Self::ID), Self::edit, known_part).await
        }

        fn plan_offline(plan: &mut Plan<Self>) {
            crate::shared::interfaces::link_memo::note_offline_edit(plan);
        }

        async fn plan_delete(cx: &Context, prior: &Self) -> Result<()> {
            lifecycle::plan_delete(cx, &prior.machine).await
        }

        async fn find(cx: &Context, want: &Self) -> Result<Option<Existing<Nic>>> {
            let host = crate::shared::interfaces::Host::named(cx, &want.machine).await?;
            let edit = None$(.or(Some($new_on(want, cx, &host).await?)))?;
            edit.unwrap_or_else(|| want.edit()).existing(cx, &host).await
        }

        async fn create(cx: &Context, want: &Self) -> Result<Nic> {
            let host = crate::shared::interfaces::Host::named(cx, &want.machine).await?;
            let edit = None$(.or(Some($new_on(want, cx, &host).await?)))?;
            edit.unwrap_or_else(|| want.edit()).create(cx, &host).await
        }

        async fn read(cx: &Context, prior: &Self) -> Result<Option<Nic>> {
            let nic = Nic::read(cx, &prior.machine, prior.id.get()?).await?;
            Ok(nic$(.inspect(|nic| $on_read(cx, nic)))?)
        }

        async fn update(cx: &Context, change: &Change<Self>) -> Result<Nic> {
            $($on_update(cx, change).await?;)?
            let host = crate::shared::interfaces::Host::named(cx, &change.prior.machine).await?;
            let edit = change.want.edit().for_takeover(change.is_takeover());
            edit.update(cx, &host, change.prior.id.get()?).await
        }

        async fn delete(cx: &Context, prior: &Self) -> Result<()> {
            let host = crate::shared::interfaces::Host::of_machine(cx, &prior.machine).await?;
            lifecycle::delete(cx, host, prior.id.get()?, true).await
        }

        fn needs(&self) -> Vec<String> {
            let tags = lifecycle::tags_needed(&self.id, &self.tags);
            [tags, lifecycle::parents_needed(&self.edit())].concat()
        }

        async fn import(cx: &Context, id: &str) -> Result<Nic> {
            Nic::import(cx, id, $kind).await
        }
    };
}
pub(crate) use virtual_interface;
