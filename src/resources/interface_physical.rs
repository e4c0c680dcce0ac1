use std::collections::BTreeSet;

use crate::prelude::*;
use crate::shared::interfaces::references::{Interface, Tag};
use crate::shared::interfaces::{
    Edit, Host, Nic, lifecycle, link_memo, listing, master, name_length,
};
use fleet::{Observed, Request};
use layout::network::{Parts, Wanted};
use plugin::model::Attr as _;
use plugin::ownership::field;

/// Private state: the configured VLAN and MTU.
const CONFIGURED: &str = "configured";

/// A physical NIC of a machine.
///
/// It takes over the NIC that has this MAC, and creates one if there is none. Destroy deletes only
/// a NIC that it created. Another gets its earlier values back, if the machine is New or Ready and
/// no link or other interface would suffer.
///
/// While the NIC is part of a bond or a bridge, that decides its VLAN and may raise its MTU, and
/// neither shows as a change here.
#[derive(Resource)]
#[tf(name = "interface_physical", alias = "network_interface_physical", subcategory = "Interfaces")]
#[tf(reads = Nic, writes = api::InterfaceParams, waits, resumable, finds, parts(tags))]
pub struct Physical {
    /// Assigned by MAAS.
    #[tf(identity, from = Id(it.interface.id))]
    id: Computed<Id<InterfaceId>>,
    /// The machine, by system id, hostname, FQDN or MAC.
    #[tf(replace, identity, key, pins, from = it.host.reference::<to::Machine>())]
    machine: Ref<to::Machine>,
    /// The MAC by which the NIC is found.
    #[tf(replace, key, from = it.interface.mac_address)]
    mac_address: Mac,
    /// Name of the NIC in the next deployment, such as `eth0`.
    #[tf(update, names = Interface, from = it.interface.name)]
    name: Option<InterfaceName>,
    /// Database id of the untagged VLAN, or 0 for none. A change removes the NIC's links, and is
    /// refused while one of them has an address that is not in `supersedes`.
    #[tf(update, from = VlanOrNone(it.interface.vlan_id()))]
    vlan: Option<VlanOrNone>,
    /// Addresses that the machine may be moving from. A change of `vlan` unlinks those instead of
    /// being refused, if the interface has no other and at most one of each family. The plan warns
    /// of each. This does not count for a takeover.
    #[tf(write_only)]
    supersedes: Option<Vec<Ip>>,
    /// Largest packet in bytes. 0 leaves it to the VLAN. MAAS lowers the MTU of the interfaces on
    /// top of this one to match.
    #[tf(update, range = 552..=65535, clearable, from = it.mtu())]
    mtu: Option<i64>,
    /// All the tags of the interface. `[]` removes them.
    #[tf(update, from = it.interface.tags)]
    tags: Option<Set<Tag>>,
    /// Speed of the link in Mbit/s. Setting one marks the link as connected.
    #[tf(update, range = 0..=100_000_000, follows(link_connected), from = it.interface.link_speed)]
    link_speed: Option<i64>,
    /// Whether MAAS takes the link to be up.
    #[tf(update, follows(link_speed), from = it.interface.link_connected)]
    link_connected: Option<bool>,
}

impl Physical {
    fn edit(&self) -> Edit {
        Edit {
            kind: InterfaceKind::Physical,
            params: self.params(),
            parents: Vec::new(),
            supersedes: self.supersedes.iter().flatten().filter_map(Ip::address).collect(),
            ..Edit::default()
        }
    }

    fn remember(&self, cx: &Context) {
        cx.remember(CONFIGURED, (self.vlan, self.mtu));
    }

    fn tag_list(&self) -> String {
        field(&things::nic(&self.mac_address), Self::TAGS.name())
    }

    /// Enters the list of tags in the ledger, and also each new tag by itself, so that a
    /// `maas_network_interface_tag` can take one over.
    fn enter_tags(
        &self,
        cx: &Context,
        id: InterfaceId,
        held: &[String],
        wanted: &[String],
    ) -> Result<()> {
        if cx.own_relation().is_owned() {
            return Ok(());
        }
        cx.borrow(self.tag_list(), held, wanted);
        let found =
            cx.borrowed::<Vec<String>>(&self.tag_list())?.pop().map(|(_, before, _)| before);
        for tag in wanted
            .iter()
            .filter(|tag| !held.contains(tag) && !found.iter().flatten().any(|it| it == *tag))
        {
            cx.enter(things::interface_tag(id, tag), Relation::Made);
        }
        for tag in held.iter().filter(|tag| !wanted.contains(tag)) {
            cx.forget(&things::interface_tag(id, tag));
        }
        Ok(())
    }

    /// Takes off the tags that the resource added, and gives back those that it took off.
    async fn put_tags_back(&self, cx: &Context) -> Result<()> {
        let id = self.id.get()?;
        let added = cx.owned(&things::interface_tag(id, ""));
        let lists = cx.borrowed::<BTreeSet<String>>(&self.tag_list())?.pop();
        let removed = lists.map(|(_, before, after)| &before - &after).unwrap_or_default();
        if added.is_empty() && removed.is_empty() {
            return Ok(());
        }
        let Some(host) = Host::of_machine(cx, &self.machine).await? else { return Ok(()) };
        let ask = |now: &Observed| {
            let mut wanted = Wanted::default();
            if let Some(nic) = now.layout.get(id) {
                let tags = &(&BTreeSet::from_iter(nic.tags.clone()) - &added) | &removed;
                wanted.entry(nic, |it| it.fields.tags = Some(Vec::from_iter(tags)));
            }
            Ok(Request::parts(wanted, Parts::default()))
        };
        if host.is_idle(cx).await? {
            host.reconcile(cx, &ask, &mut |_| ()).await?;
        }
        Ok(())
    }
}

/// Shows the configured VLAN and MTU in place of those that the interfaces on top impose.
fn as_configured(cx: &Context, mut nic: Nic) -> Nic {
    let (vlan, mtu): (Option<VlanOrNone>, Option<i64>) = cx.recall(CONFIGURED).unwrap_or_default();
    let (all, own) = (&nic.host.all, nic.interface.clone());
    if let Some(VlanOrNone(id)) = vlan.filter(|_| master(all, &own).is_some()) {
        nic.interface.vlan = id.map(|id| api::Vlan { id, ..Default::default() });
    }
    let mut children = all.iter().filter(|one| one.parents.contains(&own.name));
    if mtu.is_some() && mtu < own.params.mtu && children.any(|one| one.params.mtu == own.params.mtu)
    {
        nic.interface.params.mtu = mtu;
    }
    nic
}

impl Lifecycle<Maas> for Physical {
    fn validate(config: &Draft<Self>) -> Result<()> {
        lifecycle::validate_speed(config.get(Self::LINK_SPEED), config.get(Self::LINK_CONNECTED))
    }

    async fn plan(cx: &Context, plan: &mut Plan<Self>) -> Result<()> {
        name_length::plan(cx, plan, (Self::MACHINE, Self::NAME), None).await?;
        if plan.has(Self::VLAN) && !cx.own_relation().is_owned() {
            plan.expect_parts();
        }
        lifecycle::plan(cx, plan, (Self::MACHINE, Self::ID), Self::edit, None).await
    }

    fn plan_offline(plan: &mut Plan<Self>) {
        link_memo::note_offline_edit(plan);
    }

    async fn plan_delete(cx: &Context, prior: &Self) -> Result<()> {
        if !cx.own_relation().is_owned() {
            return Ok(());
        }
        lifecycle::plan_delete(cx, &prior.machine).await
    }

    async fn find(cx: &Context, want: &Self) -> Result<Option<Existing<Nic>>> {
        let found = want.edit().existing(cx, &Host::named(cx, &want.machine).await?).await?;
        want.remember(cx);
        Ok(found.map(|existing| match existing {
            Existing::Conflict(nic) => Existing::UseAndKeep(nic),
            made => made,
        }))
    }

    async fn create(cx: &Context, want: &Self) -> Result<Nic> {
        want.edit().create(cx, &Host::named(cx, &want.machine).await?).await
    }

    async fn read(cx: &Context, prior: &Self) -> Result<Option<Nic>> {
        Ok(Nic::read(cx, &prior.machine, prior.id.get()?).await?.map(|nic| as_configured(cx, nic)))
    }

    async fn update(cx: &Context, change: &Change<Self>) -> Result<Nic> {
        let (host, id) = (Host::named(cx, &change.prior.machine).await?, change.prior.id.get()?);
        let mut edit = change.want.edit().for_takeover(change.is_takeover());
        // An MTU that is sent again would lower the one that a bond on top has raised.
        edit.params.mtu.take_if(|_| !change.has(Self::MTU));
        if let Some(nic) = host.nic(|one| one.id == id)
            && let Some(master) = master(&host.all, &nic.interface)
            && edit.params.vlan.take().is_some_and(|vlan| vlan != nic.interface.vlan_id())
            && change.has(Self::VLAN)
        {
            let detail = format!(
                "{} stays on the VLAN of {}. Set `vlan` there.",
                nic.interface.name, master.name
            );
            cx.warn(Diagnostic::warning("A member's VLAN has no effect", detail).at(Self::VLAN));
        }
        if let Some(tags) = edit.params.tags.as_ref().filter(|_| change.has(Self::TAGS)) {
            let held = change.prior.tags.as_ref().map(Set::plain).unwrap_or_default();
            change.want.enter_tags(cx, id, &held, tags)?;
        }
        let nic = edit.update(cx, &host, id).await?;
        change.want.remember(cx);
        Ok(as_configured(cx, nic))
    }

    async fn delete(cx: &Context, prior: &Self) -> Result<()> {
        lifecycle::delete(cx, &prior.machine, prior.id.get()?, true).await
    }

    /// The NIC stays, but an edit window that a dead run left open must still be closed.
    async fn leave(cx: &Context, prior: &Self) -> Result<()> {
        lifecycle::delete(cx, &prior.machine, prior.id.get()?, false).await?;
        prior.put_tags_back(cx).await
    }

    async fn can_put_back(cx: &Context, now: &Self, attribute: &str) -> Result<bool> {
        let (host, id) = (Host::named(cx, &now.machine).await?, now.id.get()?);
        let Some(Nic { interface, .. }) = host.nic(|one| one.id == id) else { return Ok(false) };
        let is_linked = interface.links.iter().any(|link| link.mode != LinkMode::LinkUp);
        // MAAS passes both on to what is built on the NIC, and drops its links with its VLAN.
        let spreads = match attribute {
            "vlan" => is_linked || !interface.children.is_empty(),
            "mtu" => !interface.children.is_empty(),
            _ => false,
        };
        Ok(!spreads && host.is_idle(cx).await?)
    }

    fn is_permanent(&self) -> bool {
        true
    }

    fn object(&self) -> Option<String> {
        Some(things::nic(&self.mac_address))
    }

    fn needs(&self) -> Vec<String> {
        let list = self.tags.as_ref().map(|_| self.tag_list());
        let moved = self.vlan.and(self.id.known()).map(|id| things::displaced(id.0, "physical"));
        let sized = self.mtu.and(self.id.known()).map(|id| things::raised_mtu(id.0));
        let tags = lifecycle::tags_needed(&self.id, &self.tags);
        tags.into_iter().chain(list).chain(moved).chain(sized).collect()
    }

    async fn import(cx: &Context, id: &str) -> Result<Nic> {
        Nic::import(cx, id, InterfaceKind::Physical).await
    }
}

impl Listed<Maas> for Physical {
    type Filter = listing::Selection;

    async fn list(cx: &Context, selection: &Self::Filter) -> Result<Vec<(String, Nic)>> {
        listing::nics(cx, selection, |one| one.r#type == InterfaceKind::Physical).await
    }
}
