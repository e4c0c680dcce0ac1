mod change;
mod linked;
mod listing;
mod supersedes;

use crate::official_state::confirm_gone;
use crate::prelude::*;
use crate::shared::interfaces::link_memo::{self, MachineMemo};
use crate::shared::interfaces::references::{Interface, SpelledMode};
use crate::shared::interfaces::{Host, displaced, pins};
use crate::shared::managers::manage;
use change::{Held, LinkChange};
use fleet::{Aspect, EditKind, Manager};
use linked::Linked;

/// The link of an interface to a subnet: how it gets its address there.
///
/// It owns only its own link, so an interface can have several, as for IPv4 and IPv6. An AUTO,
/// DHCP or LINK_UP link that is there already, such as the one that commissioning adds, is used as
/// it is, and destroy leaves it. If a change of `mode` has replaced it, destroy puts it back on a New
/// or Ready machine. A link that an update finds in place is left too.
#[derive(Resource)]
#[tf(name = "interface_link", alias = "network_interface_link", subcategory = "Interfaces")]
#[tf(reads = Linked, waits, resumable, finds)]
pub struct Link {
    /// Assigned by MAAS, anew when the mode or the address changes.
    #[tf(identity, follows(mode, ip_address), from = Id(it.link.id))]
    id: Computed<Id<LinkId>>,
    /// System id of the machine or the device.
    #[tf(identity, from = Id(&it.nic.host.node.system_id))]
    system_id: Computed<Id<SystemId>>,
    /// The machine, by system id, hostname, FQDN or MAC.
    #[tf(replace, pins, conflicts(device), from = it.nic.host.reference_if::<to::Machine>(false))]
    machine: Option<Ref<to::Machine>>,
    /// The device, by system id, hostname, FQDN or MAC. Its links are always STATIC.
    #[tf(replace, from = it.nic.host.reference_if::<to::Device>(true))]
    device: Option<Ref<to::Device>>,
    /// The interface, by name, MAC or id.
    #[tf(replace, identity, key, from = Interface::of(&it.nic.interface, &it.nic.host.all))]
    network_interface: Ref<Interface>,
    /// The subnet, by id or CIDR. It must be on the interface's VLAN, if that has one.
    #[tf(replace, key, required, from = it.link.subnet.as_ref().map(to::Subnet::of))]
    subnet: Option<Ref<to::Subnet>>,
    /// `AUTO` (MAAS picks an address at deployment), `DHCP`, `STATIC` or `LINK_UP` (no address).
    #[tf(update, key, default = "AUTO", from = it.link.mode.upper_case())]
    mode: SpelledMode,
    /// The address of a STATIC link. If unset, MAAS picks one, or the link keeps the one it has.
    #[tf(update, follows(mode), from = it.link.ip_address)]
    ip_address: Option<Ip>,
    /// Whether the subnet's gateway is the machine's default one for this address family.
    #[tf(update, default = false, from = it.is_gateway)]
    default_gateway: bool,
    /// Addresses that the machine may be moving from. If the interface, with its VLANs or its
    /// parent, has one of them as its only STATIC address of this family, creating this link removes
    /// that one. If it has others too, the create fails. This counts only on create, and not for a
    /// machine that the same apply takes over, whose addresses the plan could not show.
    #[tf(local)]
    supersedes: Option<Set<Ip>>,
}

impl Link {
    async fn host(&self, cx: &Context) -> Result<Option<Host>> {
        Host::of_either(cx, self.machine.as_ref(), self.device.as_ref()).await
    }

    /// Whether the plan keeps the very link that is in the state.
    fn stays(plan: &Plan<Self>) -> bool {
        let changes = plan.replaces()
            || plan.has(Self::MACHINE)
            || plan.has(Self::NETWORK_INTERFACE)
            || plan.has(Self::SUBNET)
            || plan.has(Self::MODE)
            || plan.has(Self::IP_ADDRESS);
        !changes
    }

    /// Tells the edits of this plan's apply about the link in the state.
    fn note_planned(&self, cx: &Context, stays: bool) {
        let (Some(Id(id)), Some(Id(system_id))) = (self.id.known(), self.system_id.known()) else {
            return;
        };
        let is_owned = cx.own_relation().is_owned();
        cx.interfaces().note_planned(&MachineMemo(cx, system_id), |links| {
            links.kept.extend(stays.then_some(*id));
            links.owned.extend(is_owned.then_some(*id));
        });
    }

    async fn change(&self, cx: &Context) -> Result<LinkChange> {
        let host = self.host(cx).await?.ok_or_else(|| match (&self.machine, &self.device) {
            (_, Some(device)) => device.missing().at(Self::DEVICE),
            (Some(machine), _) => machine.missing().at(Self::MACHINE),
            _ => no_node(),
        })?;
        let subnet = self.subnet.as_ref().map(Ref::key).unwrap_or_default();
        let was_planned = !cx.interfaces().is_taken_over(&host.node.system_id);
        let supersedes = self.supersedes.iter().flat_map(|all| all.iter()).filter(|_| was_planned);
        Ok(LinkChange {
            supersedes: supersedes.filter_map(Ip::address).collect(),
            host,
            interface: self.network_interface.clone(),
            subnet: to::Subnet::get(cx, &subnet).await.at(Self::SUBNET)?,
            mode: self.mode.parse().unwrap_or_default(),
            address: self.ip_address.as_ref().and_then(Ip::address),
            is_gateway: self.default_gateway,
        })
    }
}

fn no_node() -> Diagnostic {
    Diagnostic::error("The machine is missing", "Set either `machine` or `device`.")
        .at(Link::MACHINE)
}

impl Lifecycle<Maas> for Link {
    fn validate(config: &Draft<Self>) -> Result<()> {
        if !config.is_set(Self::MACHINE) && !config.is_set(Self::DEVICE) {
            return Err(no_node());
        }
        to::Subnet::require_inside(config.get(Self::SUBNET), config.get(Self::IP_ADDRESS))
            .at(Self::IP_ADDRESS)?;
        let Some(mode) = config.get(Self::MODE).filter(|mode| **mode != *"STATIC") else {
            return Ok(());
        };
        let needs =
            |modes| Diagnostic::error("Wrong mode", format!("This needs {modes}, not {mode}."));
        if config.get(Self::IP_ADDRESS).is_some() {
            Err(needs("`mode = \"STATIC\"`").at(Self::IP_ADDRESS))
        } else if config.get(Self::DEVICE).is_some() {
            Err(needs("`mode = \"STATIC\"`").at(Self::DEVICE))
        } else if config.get(Self::DEFAULT_GATEWAY) == Some(true) && *mode != *"AUTO" {
            Err(needs("the mode STATIC or AUTO").at(Self::DEFAULT_GATEWAY))
        } else {
            Ok(())
        }
    }

    async fn plan(cx: &Context, plan: &mut Plan<Self>) -> Result<()> {
        let is_found =
            manage(cx, plan.planned.get(Self::MACHINE), Aspect::Network, Manager::Part).await?;
        if plan.prior.is_none() && plan.config.get(Self::MODE).is_none_or(|mode| *mode == *"AUTO") {
            // An AUTO link that is there already stays the default gateway, if it is that.
            plan.recompute(Self::DEFAULT_GATEWAY);
        }
        if plan.prior.is_none() {
            let named = plan.config.get(Self::NETWORK_INTERFACE).map(|one| vec![one]);
            pins::interfaces(cx, plan, Self::MACHINE, named).await?;
        }
        if let Some(prior) = &plan.prior {
            prior.note_planned(cx, Self::stays(plan));
        }
        if let Some(replaced) = cx.replaced_object() {
            link_memo::note_replaced(cx, &replaced);
        }
        if !plan.acts() || plan.config.get(Self::DEVICE).is_some() {
            return Ok(());
        }
        let machine = plan.planned.get(Self::MACHINE).filter(|_| is_found);
        let host = Host::of_either(cx, machine.as_ref(), None).await?;
        link_memo::note_edit(cx, host.as_ref());
        let Some(host) = host else { return Ok(()) };
        let id = plan.prior.as_ref().and_then(|prior| prior.id.known());
        if plan.is_resumed() && id.is_some_and(|id| Linked::find(&host, id.0).is_none()) {
            plan.recompute(Self::ID);
            plan.replace(Self::ID);
        }
        host.warn_of_window(cx, EditKind::NeedsWindow).await
    }

    fn plan_offline(plan: &mut Plan<Self>) {
        link_memo::note_offline_edit(plan);
    }

    async fn plan_delete(cx: &Context, prior: &Self) -> Result<()> {
        prior.note_planned(cx, false);
        match Host::of_either(cx, prior.machine.as_ref(), None).await? {
            Some(host) => host.warn_of_window(cx, EditKind::NeedsWindow).await,
            None => Ok(()),
        }
    }

    async fn find(cx: &Context, want: &Self) -> Result<Option<Existing<Linked>>> {
        want.change(cx).await?.existing(cx).await
    }

    async fn create(cx: &Context, want: &Self) -> Result<Linked> {
        want.change(cx).await?.apply(cx, None).await
    }

    async fn read(cx: &Context, prior: &Self) -> Result<Option<Linked>> {
        let Some(host) = prior.host(cx).await? else {
            prior.machine.iter().try_for_each(confirm_gone)?;
            return prior.device.iter().try_for_each(confirm_gone).map(|()| None);
        };
        host.note_pending(cx).await?;
        if let Some(address) = &prior.ip_address
            && cx.dns().is_detached(address).await?
        {
            cx.set_pending(format!("A killed run left {address} out of its DNS names."));
        }
        let Some(linked) = Linked::find(&host, prior.id.get()?) else { return Ok(None) };
        linked.with_gateway(cx, prior.default_gateway).await.map(Some)
    }

    async fn update(cx: &Context, change: &Change<Self>) -> Result<Linked> {
        let (id, was_gateway) = (change.prior.id.get()?, change.prior.default_gateway);
        let may_be_gone = change.has(Self::MODE) && *change.prior.mode != *"STATIC";
        if may_be_gone {
            cx.interfaces().release_link(id);
        }
        let held = Held { id, was_gateway, may_be_gone };
        change.want.change(cx).await?.apply(cx, Some(held)).await
    }

    async fn delete(cx: &Context, prior: &Self) -> Result<()> {
        cx.interfaces().release_link(prior.id.get()?);
        let Some(host) = prior.host(cx).await? else { return Ok(()) };
        Linked::remove(cx, &host, prior.id.get()?).await?;
        displaced::put_back(cx, &host).await
    }

    async fn leave(cx: &Context, prior: &Self) -> Result<()> {
        cx.interfaces().abandon_link(prior.id.get()?);
        match prior.host(cx).await? {
            Some(host) => displaced::put_back(cx, &host).await,
            None => Ok(()),
        }
    }

    async fn can_put_back(cx: &Context, now: &Self, _: &str) -> Result<bool> {
        match now.host(cx).await? {
            Some(host) => host.is_idle(cx).await,
            None => Ok(false),
        }
    }

    fn object(&self) -> Option<String> {
        match self.ip_address.as_ref().filter(|_| *self.mode == *"STATIC") {
            Some(address) => Some(things::static_link(&self.system_id.known()?.0, address)),
            None => Some(things::link(self.id.known()?.0)),
        }
    }

    fn needs(&self) -> Vec<String> {
        let ids = self.network_interface.id().zip(self.subnet.as_ref().and_then(Ref::id));
        Vec::from_iter(ids.map(|(interface, subnet)| displaced::link_thing(interface, subnet)))
    }

    async fn import(cx: &Context, id: &str) -> Result<Linked> {
        Linked::import(cx, id).await?.with_gateway(cx, false).await
    }
}
