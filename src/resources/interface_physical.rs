use std::collections::BTreeSet;

use crate::official_state::confirm_gone;
use crate::prelude::*;
use crate::shared::interfaces::references::{Interface, Tag};
use crate::shared::interfaces::swap::{self, Swap};
use crate::shared::interfaces::{
    Edit, Host, Nic, lifecycle, link_memo, listing, master, name_length,
};
use fleet::{EditKind, Observed, Request};
use layout::network::{Parts, Wanted};
use plugin::model::Attr as _;
use plugin::ownership::field;

/// Private state: the configured VLAN and MTU.
const CONFIGURED: &str = "configured";

/// A physical NIC of a machine or a device.
///
/// It takes over the NIC that has this MAC, and creates one if there is none. Destroy deletes only
/// a NIC that it created. Another gets its earlier values back, if the machine is New or Ready and
/// no link or other interface would suffer.
///
/// A new `mac_address` is a swapped card. The NIC keeps its links, the interfaces on top of it and
/// its place as the boot interface, and the host is not switched. A bond or a bridge keeps its own MAC.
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
    /// The machine, by system id, hostname, FQDN or MAC. With `device`, it shows that one's system id.
    #[tf(replace, identity, key, pins, from = it.host.reference::<to::Machine>())]
    machine: Option<Ref<to::Machine>>,
    /// A device in place of a machine, named in the same ways. A `maas_device` must list the MAC too.
    #[tf(replace, from = it.host.reference_if::<to::Device>(true))]
    device: Option<Ref<to::Device>>,
    /// The MAC by which the NIC is found. A change replaces the resource only if another NIC of the
    /// machine has the new one.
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
    async fn find_host(&self, cx: &Context) -> Result<Option<Host>> {
        Host::of_either(cx, self.machine.as_ref(), self.device.as_ref()).await
    }

    async fn host(&self, cx: &Context) -> Result<Host> {
        self.find_host(cx).await?.ok_or_else(|| match (&self.machine, &self.device) {
            (_, Some(device)) => device.missing().at(Self::DEVICE),
            (Some(machine), _) => machine.missing().at(Self::MACHINE),
            _ => one_node(),
        })
    }

    /// Plans a new MAC in place, unless another NIC has it. Gives the host if this is the first
    /// resource of the plan to swap the NIC.
    async fn plan_swap(cx: &Context, plan: &mut Plan<Self>) -> Result<Option<Host>> {
        let mac = plan.config.get(Self::MAC_ADDRESS);
        let planned_id = mac.as_ref().and_then(|mac| cx.coming().swapped_to(mac));
        let Some(prior) = &plan.prior else {
            // An unknown id would replace the links of a NIC that its `maas_machine` swaps.
            planned_id.into_iter().for_each(|id| plan.set(Self::ID, Id(id)));
            return Ok(None);
        };
        if !plan.has(Self::MAC_ADDRESS) || plan.has(Self::MACHINE) || plan.has(Self::DEVICE) {
            return Ok(None);
        }
        let (id, Some(host)) = (prior.id.get()?, prior.find_host(cx).await?) else {
            return Ok(None);
        };
        let Some(own) = host.all.iter().find(|one| one.id == id) else { return Ok(None) };
        let holder = mac.as_ref().and_then(|mac| swap::nic_with(&host.all, mac)).map(|it| it.id);
        if holder.or(planned_id).is_some_and(|holder| holder != id) {
            return Ok(None);
        }
        plan.spare(Self::MAC_ADDRESS);
        match mac.filter(|_| holder.or(planned_id).is_none()) {
            Some(new) => {
                Swap { id, old: own.mac_address.clone(), new: new.plain() }
                    .plan(cx, &host.node.system_id)
                    .await?
            }
            None => return Ok(None),
        }
        Ok(Some(host))
    }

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
        let Some(host) = self.find_host(cx).await? else { return Ok(()) };
        let ask = |now: &Observed| {
            let mut wanted = Wanted::default();
            if let Some(nic) = now.layout.get(id) {
                let tags = &(&BTreeSet::from_iter(nic.tags.clone()) - &added) | &removed;
                wanted.entry(nic, |it| it.fields.tags = Some(Vec::from_iter(tags)));
            }
            Ok(Request::parts(wanted, Parts::default()))
        };
        if host.node.is_device || host.is_idle(cx).await? {
            host.reconcile(cx, &ask, &mut |_| ()).await?;
        }
        Ok(())
    }
}

fn one_node() -> Diagnostic {
    Diagnostic::error("The NIC needs one owner", "Set either `machine` or `device`.")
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
        // Where the CLI generates configuration from the state, a device's system id is in both.
        let both = config.get(Self::MACHINE).zip(config.get(Self::DEVICE));
        if !config.is_set(Self::MACHINE) && !config.is_set(Self::DEVICE)
            || both.is_some_and(|(machine, device)| machine.spelling() != device.spelling())
        {
            return Err(one_node().at(Self::MACHINE));
        }
        lifecycle::validate_speed(config.get(Self::LINK_SPEED), config.get(Self::LINK_CONNECTED))
    }

    async fn plan(cx: &Context, plan: &mut Plan<Self>) -> Result<()> {
        swap::plan_to_keep(cx, plan.config.get(Self::MAC_ADDRESS)).at(Self::MAC_ADDRESS)?;
        if let Some(host) = Self::plan_swap(cx, plan).await.at(Self::MAC_ADDRESS)? {
            host.warn_of_window(cx, EditKind::Direct).await?;
        }
        name_length::plan(cx, plan, (Self::MACHINE, Self::NAME), None).await?;
        if plan.has(Self::VLAN) && !cx.own_relation().is_owned() {
            plan.expect_parts();
        }
        if plan.planned.get(Self::DEVICE).is_some() || plan.config.is_set(Self::DEVICE) {
            return Ok(());
        }
        lifecycle::plan(cx, plan, (Self::MACHINE, Self::ID), Self::edit, None).await
    }

    fn plan_offline(plan: &mut Plan<Self>) {
        link_memo::note_offline_edit(plan);
    }

    async fn plan_delete(cx: &Context, prior: &Self) -> Result<()> {
        match prior.machine.as_ref().filter(|_| prior.device.is_none()) {
            Some(machine) if cx.own_relation().is_owned() => {
                lifecycle::plan_delete(cx, machine).await
            }
            _ => Ok(()),
        }
    }

    async fn find(cx: &Context, want: &Self) -> Result<Option<Existing<Nic>>> {
        let found = want.edit().existing(cx, &want.host(cx).await?).await?;
        want.remember(cx);
        Ok(found.map(|existing| match existing {
            Existing::Conflict(nic) => Existing::UseAndKeep(nic),
            made => made,
        }))
    }

    async fn create(cx: &Context, want: &Self) -> Result<Nic> {
        want.edit().create(cx, &want.host(cx).await?).await
    }

    async fn read(cx: &Context, prior: &Self) -> Result<Option<Nic>> {
        let (id, Some(host)) = (prior.id.get()?, prior.find_host(cx).await?) else {
            prior.machine.iter().try_for_each(confirm_gone)?;
            return Ok(None);
        };
        host.note_pending(cx).await?;
        Ok(host.nic(|one| one.id == id).map(|nic| as_configured(cx, nic)))
    }

    async fn update(cx: &Context, change: &Change<Self>) -> Result<Nic> {
        let (host, id) = (change.prior.host(cx).await?, change.prior.id.get()?);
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
            // The ledger names the NIC by the MAC that it had when this call began.
            change.prior.enter_tags(cx, id, &held, tags)?;
        }
        let nic = edit.update(cx, &host, id).await?;
        change.want.remember(cx);
        Ok(as_configured(cx, nic))
    }

    async fn delete(cx: &Context, prior: &Self) -> Result<()> {
        lifecycle::delete(cx, prior.find_host(cx).await?, prior.id.get()?, true).await
    }

    /// The NIC stays, but an edit window that a dead run left open must still be closed.
    async fn leave(cx: &Context, prior: &Self) -> Result<()> {
        lifecycle::delete(cx, prior.find_host(cx).await?, prior.id.get()?, false).await?;
        prior.put_tags_back(cx).await
    }

    async fn can_put_back(cx: &Context, now: &Self, attribute: &str) -> Result<bool> {
        let (host, id) = (now.host(cx).await?, now.id.get()?);
        let Some(Nic { interface, .. }) = host.nic(|one| one.id == id) else { return Ok(false) };
        let is_linked = interface.links.iter().any(|link| link.mode != LinkMode::LinkUp);
        // MAAS passes both on to what is built on the NIC, and drops its links with its VLAN.
        let spreads = match attribute {
            "vlan" => is_linked || !interface.children.is_empty(),
            "mtu" => !interface.children.is_empty(),
            _ => false,
        };
        Ok(!spreads && (host.node.is_device || host.is_idle(cx).await?))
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

listing::list_kind!(Physical, InterfaceKind::Physical);
