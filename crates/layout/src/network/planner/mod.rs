//! The planner. It keeps a simulated layout, and adds steps until that is as wanted.

mod interfaces;
mod links;
mod target;
mod whole;

use types::{LinkMode, VlanId};

use super::observed::PLACEHOLDER_PREFIX;
use super::{Cause, EditKind, Effect, Handle, Interface, Layout, Link, Loss, Parts, Plan};
use super::{Refusal, Scope, Step, Wanted, Write, check_name_length};
pub(super) use interfaces::SWAP_PREFIX;
use target::Target;

/// The steps from `observed` to `wanted`.
///
/// With [`Scope::Whole`], only a layout that breaks a rule of MAAS is refused. That includes a name
/// or an address that a NIC outside `wanted` has. With [`Scope::Parts`] the rules apply to all that
/// stays, and a plan is also refused if it would:
///
/// - delete an interface that has other children, or links that are neither owned nor abandoned;
/// - take along a link that is not owned, if that holds an address or is claimed.
pub fn plan(observed: &Layout, wanted: &Wanted, scope: &Scope) -> Result<Plan, Refusal> {
    let mut now = observed.clone();
    now.site.extend(&wanted.site);
    let (wanted, owned) = match scope {
        Scope::Whole => whole::as_parts(&now, wanted),
        Scope::Parts(parts) => (wanted.clone(), parts.clone()),
    };
    let target = Target::new(&now, wanted, &owned, *scope == Scope::Whole)?;
    let mut planner =
        Planner { now, target: &target, owned, steps: Vec::new(), holds_fabric: false };

    let links = planner.match_links()?;
    let lacks_gateways = !observed.knows_gateways && links.depends_on_gateways();
    planner.unlink_early(&links)?;
    planner.build_interfaces()?;
    planner.finish_links(&links)?;
    planner.delete_nics()?;
    let Planner { now: result, steps, holds_fabric, .. } = planner;
    Ok(Plan { steps, result, lacks_gateways, holds_fabric })
}

struct Planner<'a> {
    /// The layout after the steps so far.
    now: Layout,
    target: &'a Target,
    owned: Parts,
    steps: Vec<Step>,
    holds_fabric: bool,
}

impl Planner<'_> {
    /// Adds a step, unless MAAS would refuse it or it takes along what is not the caller's.
    fn write(&mut self, write: Write) -> Result<(), Refusal> {
        if let Write::Link { interface, .. } = write
            && !self.owned.links_under_bridges
            && let Some((on, master)) = self.now.get(interface).zip(self.now.master(interface))
        {
            let (name, master) = (on.name.clone(), master.name.clone());
            return Err(Refusal::LinkOnMember { name, master });
        }
        let mut after = self.now.clone();
        let deleted_fabrics = after.apply(&write)?;
        if !deleted_fabrics.is_empty() {
            self.holds_fabric = true;
            for vlan in deleted_fabrics {
                self.add_placeholder(Some(vlan))?;
            }
            after = self.now.clone();
            after.apply(&write)?;
        }
        if let Some(written) = write.interface().and_then(|handle| after.get(handle))
            && self.now.get(written.handle).is_none_or(|before| before.name != written.name)
        {
            check_name_length(&written.name)?;
        }
        let effects = self.effects(&write, &after)?;
        self.now = after;
        self.steps.push(Step { write, effects });
        Ok(())
    }

    /// Adds a NIC that keeps a fabric alive, or that an interface stands on between two parents.
    fn add_placeholder(&mut self, vlan: Option<VlanId>) -> Result<Handle, Refusal> {
        let fabric = self.now.site.fabric(vlan).map_or(0, |fabric| fabric.0);
        let mut names = (fabric..).map(|number| format!("{PLACEHOLDER_PREFIX}{number}"));
        let name = names.find(|name| self.now.named(name).is_none()).unwrap_or_default();
        let is_free = |it: &Handle| self.now.get(*it).or(self.target.layout.get(*it)).is_none();
        let interface = (0..).map(Handle::New).find(is_free).ok_or(Refusal::Gone)?;
        self.write(Write::AddPlaceholder { interface, name, vlan })?;
        Ok(interface)
    }

    /// NICs go last, so that a failure never leaves a node without one. Placeholders that a killed
    /// run left go too, if that costs no edit window.
    fn delete_nics(&mut self) -> Result<(), Refusal> {
        let has_window = self.steps.iter().any(|it| it.write.edit_kind() == EditKind::NeedsWindow);
        let placeholders = self.now.idle_placeholders().filter(|_| has_window);
        let placeholders = placeholders.filter(|one| self.target.wanted.get(one.handle).is_none());
        let mut going = self.target.unwanted.clone();
        going.extend(placeholders.map(|one| one.handle));
        going.retain(|handle| self.now.get(*handle).is_some());
        going.into_iter().try_for_each(|interface| self.write(Write::Delete { interface }))
    }

    fn effects(&self, write: &Write, after: &Layout) -> Result<Vec<Effect>, Refusal> {
        let mut effects = Vec::new();
        for old in &self.now.interfaces {
            let (interface, new) = (old.handle, after.get(old.handle));
            if !matches!(write, Write::Unlink { .. }) {
                effects.extend(self.loss(write, old, new)?.map(Effect::LinksLost));
            }
            match new {
                _ if write.interface() == Some(interface) => {}
                None => effects.push(Effect::Deleted { interface }),
                Some(new) => {
                    effects.extend((new.vlan != old.vlan).then_some(Effect::Moved { interface }));
                    let (before, after) = (old.mtu, new.mtu);
                    effects.extend((before != after).then_some(Effect::MtuChanged {
                        interface,
                        before,
                        after,
                    }));
                }
            }
        }
        Ok(effects)
    }

    /// The links of others that the interface loses to the write, or why it may not lose them.
    fn loss(
        &self,
        write: &Write,
        old: &Interface,
        new: Option<&Interface>,
    ) -> Result<Option<Loss>, Refusal> {
        let is_in = |ids: &std::collections::BTreeSet<_>, link: &Link| {
            link.id.is_some_and(|id| ids.contains(&id))
        };
        let is_kept =
            |link: &Link| new.is_some_and(|new| new.links.iter().any(|it| it.id == link.id));
        let is_lost =
            |link: &&Link| link.id.is_some() && !is_kept(link) && !is_in(&self.owned.links, link);
        let cause = match (write, self.target.layout.master(old.handle)) {
            (Write::Delete { .. }, _) => Cause::Deleting,
            (Write::Link { .. }, _) => Cause::Linking,
            (_, Some(master)) => Cause::Joining(master.kind),
            (_, None) => Cause::ChangingVlan,
        };
        let loss_of = |counts: &dyn Fn(&Link) -> bool| {
            let lost = Vec::from_iter(old.links.iter().filter(is_lost).filter(|link| counts(link)));
            (!lost.is_empty()).then(|| Loss {
                name: old.name.clone(),
                cause,
                links: lost.iter().map(|link| self.now.site.describe(link)).collect(),
                addresses: lost.iter().filter_map(|link| link.address).collect(),
            })
        };
        if let Some(loss) = loss_of(&|link| link.address.is_some()) {
            return Err(Refusal::AddressesLost(loss));
        }
        let is_real = |link: &Link| link.mode != LinkMode::LinkUp;
        if cause == Cause::Deleting
            && let Some(loss) =
                loss_of(&|link| is_real(link) && !is_in(&self.owned.abandoned, link))
        {
            return Err(Refusal::LinksLost(loss));
        }
        match loss_of(&|link| is_in(&self.owned.claimed, link)) {
            Some(loss) => Err(Refusal::ClaimedLinksLost(loss)),
            None => Ok(loss_of(&is_real)),
        }
    }
}
