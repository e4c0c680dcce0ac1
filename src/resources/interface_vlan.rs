use crate::prelude::*;
use crate::shared::interfaces::references::{Interface, Tag, VlanNumber, pick};
use crate::shared::interfaces::{Edit, Host, Nic, lifecycle, listing};
use crate::shared::vids;

/// Private state: the parent's fabric, if the last refresh found the interface on another.
const PARENTS_FABRIC: &str = "parents_fabric";

/// A tagged VLAN on an interface of a machine.
///
/// The VLAN must be on the parent's fabric. Name it by `vlan` or by `vid`.
#[derive(Resource)]
#[tf(name = "interface_vlan", alias = "network_interface_vlan", subcategory = "Interfaces")]
#[tf(reads = Nic, writes = api::InterfaceParams, waits, resumable)]
pub struct VlanInterface {
    /// Assigned by MAAS.
    #[tf(identity, from = Id(it.interface.id))]
    id: Computed<Id<InterfaceId>>,
    /// The machine, by system id, hostname, FQDN or MAC.
    #[tf(replace, identity, key, pins, from = it.host.reference::<to::Machine>())]
    machine: Ref<to::Machine>,
    /// The NIC, bond or bridge that carries it, by name, MAC or id.
    #[tf(update, key, from = it.parents().pop())]
    parent: Ref<Interface>,
    /// Fabric of the VLAN, by id or name. The parent's if unset.
    #[tf(replace, from = on(it).map(to::Fabric::of))]
    fabric: Option<Ref<to::Fabric>>,
    /// Database id of the VLAN. Beside `fabric` it may be a VID, unless that fits two VLANs.
    #[tf(replace, conflicts(vid), from = vlan_reference(it))]
    vlan: Option<Ref<VlanNumber>>,
    /// 802.1Q tag of the VLAN. The new VID of a renumbered VLAN replaces nothing, and the interface
    /// keeps its name unless `name` changes too.
    #[tf(replace, key, unsent, range = 1..=4094, from = on(it).map(|vlan| vlan.vid))]
    vid: Option<i64>,
    /// MAAS names a new one `PARENT.VID` if unset. Either way it may have up to 15 characters.
    #[tf(update, names = Interface, from = it.interface.name)]
    name: Option<InterfaceName>,
    /// Largest packet in bytes. 0 leaves it to the VLAN. MAAS raises the MTU of the interfaces
    /// under this one to match, and lowers that of those on top of it.
    #[tf(update, range = 552..=65535, clearable, from = it.mtu())]
    mtu: Option<i64>,
    /// All the tags of the interface. `[]` removes them.
    #[tf(update, from = it.interface.tags)]
    tags: Option<Set<Tag>>,
    /// Whether to accept IPv6 router advertisements.
    #[tf(update, from = it.interface.params.accept_ra)]
    accept_ra: Option<bool>,
}

fn on(nic: &Nic) -> Option<&api::Vlan> {
    nic.interface.vlan.as_ref()
}

fn vlan_reference(nic: &Nic) -> Ref<VlanNumber> {
    let number = u64::from(VlanOrNone(nic.interface.vlan_id()));
    Ref::to(number, [number])
}

/// MAAS leaves a VLAN interface behind when its parent moves to another fabric.
fn note_parents_fabric(cx: &Context, nic: &Nic) {
    let parent = nic.host.all.iter().find(|one| nic.interface.parents.contains(&one.name));
    let under = parent.and_then(|parent| parent.vlan.as_ref());
    let other = under.filter(|under| on(nic).is_some_and(|own| own.fabric_id != under.fabric_id));
    cx.remember(PARENTS_FABRIC, other.map(|vlan| &vlan.fabric));
}

impl VlanInterface {
    fn vlan_id(&self) -> Option<VlanId> {
        self.vlan.as_ref()?.id()?.parse().ok()
    }

    async fn adjust(cx: &Context, plan: &mut Plan<Self>) -> Result<()> {
        let own = plan.prior.as_ref().and_then(Self::vlan_id);
        vids::follow(cx, plan, Self::VID, own).await?;
        Self::follow_parent(cx, plan);
        Ok(())
    }

    async fn check_vid(cx: &Context, change: &Change<Self>) -> Result<()> {
        match change.prior.vlan_id().zip(change.want.vid).filter(|_| change.has(Self::VID)) {
            Some((own, vid)) => vids::require_renumbered(cx, own, vid).await.at(Self::VID),
            None => Ok(()),
        }
    }

    /// Replaces an interface that its parent has left behind, unless it is configured to be there.
    fn follow_parent(cx: &Context, plan: &mut Plan<Self>) {
        let Some(fabric) = cx.recall::<String>(PARENTS_FABRIC) else { return };
        if plan.replaces() || plan.has(Self::PARENT) {
            return;
        }
        let advice = if plan.config.is_set(Self::FABRIC) || plan.config.is_set(Self::VLAN) {
            "Name a VLAN of that fabric, or move the parent back."
        } else {
            plan.recompute(Self::ID);
            plan.replace(Self::ID);
            "The interface is replaced by one with the same `vid` there."
        };
        let detail = format!("The parent is on {fabric}, and this VLAN is not. {advice}");
        cx.warn(Diagnostic::warning("The parent is on another fabric", detail).at(Self::PARENT));
    }

    /// The configured parents, if they are known, and whether they change.
    fn parents_in(plan: &Plan<Self>) -> (Option<Vec<Ref<Interface>>>, bool) {
        let parent = Vec::from_iter(plan.config.get(Self::PARENT));
        (plan.config.is_known(Self::PARENT).then_some(parent), plan.has(Self::PARENT))
    }

    fn edit(&self) -> Edit {
        Edit {
            kind: InterfaceKind::Vlan,
            params: self.params(),
            parents: vec![self.parent.clone()],
            ..Edit::default()
        }
    }

    /// As [`edit`](Self::edit), with the VLAN that a new interface is to be on.
    async fn new_on(&self, cx: &Context, host: &Host) -> Result<Edit> {
        let mut edit = self.edit();
        let under = edit.parents_in(&host.all)?.pop().and_then(|parent| parent.vlan.clone());
        let under = under.ok_or_else(|| {
            let detail = "Set the parent's `vlan` to one of the same fabric first.";
            Diagnostic::error("The parent is on no VLAN", detail).at(Self::PARENT)
        })?;
        let vlan = self.look_up(cx, under.fabric_id).await?;
        fleet::add_vlan(&mut edit.site, &vlan);
        edit.params.vlan = Some(Some(vlan.id));
        Ok(edit)
    }

    /// What MAAS would call the interface that this plan makes without a name, if that is known.
    async fn default_name(cx: &Context, plan: &mut Plan<Self>) -> Result<Option<String>> {
        let (config, is_new) = (&plan.config, plan.prior.is_none() || plan.replaces());
        let parent = config.get(Self::PARENT).filter(|_| is_new && !config.is_set(Self::NAME));
        let Some(parent) = parent else { return Ok(None) };
        let vid = match (config.get(Self::VID), config.whole()) {
            // Beside `vlan`, the parent's fabric does not matter.
            (None, Some(whole)) => whole.look_up(cx, FabricId(0)).await.ok().map(|vlan| vlan.vid),
            (vid, _) => vid,
        };
        let mut name = Some(parent.spelling());
        if name
            .take_if(|it| it.parse::<InterfaceId>().is_ok() || api::parse_mac(it).is_some())
            .is_some()
            && let Some(machine) = config.get(Self::MACHINE)
            && let Some(host) = Host::of_machine(cx, &machine).await?
        {
            name = pick(&host.all, &parent).ok().map(|parent| parent.name.clone());
        }
        Ok(name.zip(vid).map(|(name, vid)| format!("{name}.{vid}")))
    }

    async fn look_up(&self, cx: &Context, parents_fabric: FabricId) -> Result<api::Vlan> {
        let name = self.fabric.as_ref().map_or_else(|| parents_fabric.to_string(), Ref::key);
        let fabric = to::Fabric::get(cx, &name).await.at(Self::FABRIC)?;
        match &self.vlan {
            Some(vlan) => {
                let fabric = self.fabric.as_ref().map(|_| &fabric);
                to::Vlan::get(cx, fabric, &vlan.key()).await.at(Self::VLAN)
            }
            None => to::Vlan::with_vid(&fabric, self.vid.unwrap_or_default()).at(Self::VID),
        }
    }
}

impl Lifecycle<Maas> for VlanInterface {
    fn validate(config: &Draft<Self>) -> Result<()> {
        if config.is_set(Self::VLAN) || config.is_set(Self::VID) {
            return Ok(());
        }
        Err(Diagnostic::error("The VLAN is missing", "Set either `vlan` or `vid`.").at(Self::VLAN))
    }

    lifecycle::virtual_interface!(
        InterfaceKind::Vlan,
        Self::default_name,
        Self::new_on,
        note_parents_fabric,
        Self::adjust,
        Self::check_vid
    );
}

listing::list_kind!(VlanInterface, InterfaceKind::Vlan);
