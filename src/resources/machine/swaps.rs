//! Works out which new MAC addresses take the place of which old ones.

use std::collections::{BTreeMap, BTreeSet};

use super::identity::identifying_macs;
use super::{Machine, nics};
use crate::prelude::*;
use crate::shared::interfaces::explain;
use crate::shared::interfaces::swap::{Swap, nic_with};
use fleet::{Node, Observed, Request};
use layout::network::{Parts, Wanted};
use plugin::model::{Attr as _, Key};

const REPLACED: Key<Machine, BTreeMap<String, Mac>> = Machine::REPLACED_MAC_ADDRESSES;

/// In private state, the configured addresses whose NICs have gone from MAAS. Those are added again,
/// and never take the place of the NIC that a refresh shows instead.
const LOST: &str = "lost_macs";

#[derive(Default)]
pub struct Swaps {
    pub all: Vec<Swap>,
    /// Whether `replaced_mac_addresses` names a NIC of this record.
    pub is_named: bool,
    /// Whether it also accounts for the configured NICs, and so says that this is the same server.
    pub is_same_server: bool,
    /// Why it contradicts the other arguments.
    contradiction: Option<String>,
    /// A NIC in use that leaves `mac_addresses`, where nothing says which new one stands for it.
    unpaired: Option<String>,
}

pub fn validate(config: &Draft<Machine>) -> Result<()> {
    let mut configured = config.get(Machine::MAC_ADDRESSES).map_or(Vec::new(), |it| it.plain());
    configured.extend(config.get(Machine::PXE_MAC_ADDRESS).map(|mac| mac.plain()));
    configured.extend(config.get(Machine::KNOWN_MAC_ADDRESSES).iter().flatten().map(Mac::plain));
    let (mut olds, mut news) = (BTreeSet::new(), BTreeSet::new());
    for (key, new) in config.get(REPLACED).unwrap_or_default() {
        let reason = match api::parse_mac(&key) {
            None => format!("{key:?} is not a MAC address. Each key is that of an old NIC."),
            Some(old) if configured.contains(&old) => {
                format!("{old} is replaced here, and also configured. Take it out of one.")
            }
            Some(old) if !olds.insert(old.clone()) => format!("{old} is replaced twice."),
            Some(_) if !news.insert(new.plain()) => format!("{new} replaces two NICs."),
            Some(_) => continue,
        };
        return Err(Diagnostic::error("Invalid replaced_mac_addresses", reason).at(REPLACED));
    }
    Ok(())
}

pub fn remember_lost(cx: &Context, prior: &Machine, machine: &api::Machine) {
    let mut lost: BTreeSet<String> = cx.recall(LOST).unwrap_or_default();
    lost.extend(prior.macs());
    lost.retain(|mac| nic_with(&machine.interface_set, mac).is_none());
    cx.remember(LOST, Some(lost).filter(|lost| !lost.is_empty()));
}

/// Whether `replaced_mac_addresses` may name a NIC of the record.
pub fn may_name_a_nic(plan: &Plan<Machine>) -> bool {
    let held = plan.prior.as_ref().and_then(|prior| prior.network_interfaces.known());
    let is_held = |old: &String| api::parse_mac(old).zip(held).is_some_and(|(a, b)| b.contains(&a));
    !plan.config.is_known(REPLACED) || plan.config.keys(REPLACED).iter().flatten().any(is_held)
}

/// Has the update look for swaps.
pub fn ask_for(plan: &mut Plan<Machine>) {
    plan.resend(REPLACED);
    plan.expect_parts();
    plan.recompute(Machine::NETWORK_INTERFACES);
    plan.recompute(Machine::PXE_MAC_ADDRESS);
}

impl Swaps {
    fn has(&self, mac: &str) -> bool {
        self.all.iter().any(|swap| swap.old == mac || swap.new == mac)
    }

    pub fn retires(&self, mac: &str) -> bool {
        self.all.iter().any(|swap| swap.old == mac)
    }

    fn named(want: &Machine, all: &[api::Interface]) -> Self {
        let pairs = want.replaced_mac_addresses.iter().flatten();
        let swaps = Vec::from_iter(
            pairs.filter_map(|(old, new)| Swap::of(all, &api::parse_mac(old)?, new)),
        );
        let is_new = |mac: &String| swaps.iter().any(|swap| swap.new == *mac);
        let configured = identifying_macs(want);
        // Several machines may share one map, so an entry for this record proves nothing by itself.
        let leads_here = match want.pxe_mac_address.as_ref().map(Mac::plain) {
            Some(boot) => is_new(&boot) || nic_with(all, &boot).is_some(),
            None => configured.is_empty() || configured.iter().any(is_new),
        };
        let is_named = !swaps.is_empty();
        Self { is_named, is_same_server: is_named && leads_here, all: swaps, ..Self::default() }
    }

    /// Finds a configured NIC that is swapped for an unknown one, while a new one is left over.
    fn contradiction(
        &self,
        prior: &Machine,
        want: &Machine,
        all: &[api::Interface],
    ) -> Option<String> {
        let (before, wanted) = (prior.macs(), identifying_macs(want));
        let is_stray = |swap: &&Swap| {
            before.contains(&swap.old)
                && !wanted.contains(&swap.new)
                && !want.macs().contains(&swap.new)
        };
        let Swap { old, new, .. } = self.all.iter().find(is_stray)?;
        let other =
            want.macs().into_iter().find(|mac| nic_with(all, mac).is_none() && !self.has(mac))?;
        Some(format!(
            "It replaces {old} by {new}, but the other arguments have {other} and not {new}. Give the \
             same new MAC in both. Nothing was changed."
        ))
    }

    /// Those that are named, a new boot NIC, and one further NIC in place of one other.
    pub fn between(cx: &Context, prior: &Machine, want: &Machine, all: &[api::Interface]) -> Self {
        let mut swaps = Self::named(want, all);
        let lost: BTreeSet<String> = cx.recall(LOST).unwrap_or_default();
        let mut staying = want.macs();
        staying.extend(want.known_mac_addresses.iter().flatten().map(Mac::plain));
        let boot = |it: &Machine| Vec::from_iter(it.pxe_mac_address.as_ref().map(Mac::plain));
        let further = |it: &Machine| it.mac_addresses.as_ref().map_or(Vec::new(), Set::plain);
        for (mut old, mut new) in [(boot(prior), boot(want)), (further(prior), further(want))] {
            new.retain(|mac| {
                nic_with(all, mac).is_none() && !lost.contains(mac) && !swaps.has(mac)
            });
            old.retain(|mac| nic_with(all, mac).is_some() && !staying.contains(mac));
            old.retain(|mac| !swaps.has(mac));
            match (old.as_slice(), new.as_slice()) {
                (_, []) => {}
                ([old], [new]) => swaps.all.extend(Swap::of(all, old, new)),
                _ => {
                    let now = Observed::from(all.to_vec()).layout;
                    let is_in_use = |mac: &&String| {
                        let nic = nic_with(all, mac).and_then(|nic| now.get(nic.id));
                        nic.is_some_and(|nic| !nics::is_idle(&now, nic))
                    };
                    swaps.unpaired = old.iter().find(is_in_use).cloned();
                }
            }
        }
        swaps
    }

    /// The swaps of an update, as far as the plan can tell.
    pub async fn in_plan(cx: &Context, plan: &mut Plan<Machine>) -> Result<Self> {
        if !plan.config.is_known(REPLACED) {
            ask_for(plan);
        }
        let config = &plan.config;
        let is_known = config.is_known(REPLACED)
            && config.is_known(Machine::PXE_MAC_ADDRESS)
            && config.is_known(Machine::MAC_ADDRESSES)
            && config.is_known(Machine::KNOWN_MAC_ADDRESSES);
        let may_swap = plan.has(Machine::PXE_MAC_ADDRESS)
            || plan.has(Machine::MAC_ADDRESSES)
            || may_name_a_nic(plan);
        let (Some(prior), Some(want), true) = (&plan.prior, config.known_part(), may_swap) else {
            return Ok(Self::default());
        };
        let Some(machine) = cx.machines().get(&prior.id.get()?).await? else {
            return Ok(Self::default());
        };
        // After an import, the state has MAAS's boot NIC and no earlier configuration.
        let all = &machine.interface_set;
        let swaps = match is_known && !plan.is_importing() {
            true => Self::between(cx, prior, &want, all),
            false => Self::named(&want, all),
        };
        let contradiction = swaps.contradiction(prior, &want, all).filter(|_| is_known);
        Ok(Self { contradiction, ..swaps })
    }

    /// For a record that stays.
    pub async fn plan(&self, cx: &Context, plan: &mut Plan<Machine>) -> Result<()> {
        if let Some(reason) = self.contradiction.clone() {
            return Err(Diagnostic::error("Invalid replaced_mac_addresses", reason).at(REPLACED));
        }
        if let Some(mac) = &self.unpaired {
            let detail = format!(
                "The NIC {mac} has links or interfaces on it, and several addresses change. Say in \
                 `replaced_mac_addresses` which takes its place. If none does, remove the old and \
                 add the new in separate applies. Nothing was changed."
            );
            let error = Diagnostic::error("It is unclear which NIC replaces which", detail);
            return Err(error.at(Machine::MAC_ADDRESSES));
        }
        let Some(prior) = &plan.prior else { return Ok(()) };
        let (id, configured) = (prior.id.get()?, prior.macs());
        for swap in &self.all {
            swap.plan(cx, &id).await.map_err(|error| error.at_first_of([blamed(plan, swap)]))?;
            if !configured.contains(&swap.old) {
                // A `maas_interface_physical` that goes with the old MAC must leave the record.
                cx.plan_to_keep(vec![things::nic(&swap.old)], false).await?;
            }
            ask_for(plan);
        }
        Ok(())
    }

    pub async fn apply(&self, cx: &Context, node: &Node) -> Result<()> {
        if self.all.is_empty() {
            return Ok(());
        }
        cx.give_up(self.all.iter().map(|swap| things::nic(&swap.old))).await?;
        let ask = |now: &Observed| {
            let mut wanted = Wanted::default();
            self.all.iter().for_each(|swap| swap.add_to(&mut wanted, &now.layout));
            Ok(Request::parts(wanted, Parts::default()))
        };
        cx.interfaces().reconcile(node, &ask, &mut |_| ()).await.map_err(explain)?;
        for Swap { old, new, .. } in &self.all {
            if cx.owns(&things::nic(old)) {
                cx.enter(things::nic(new), Relation::Made);
            }
            cx.forget(&things::nic(old));
        }
        Ok(())
    }

    /// Whether the NICs change in no other way, which on a running host needs no edit window.
    pub fn cover(&self, changing: &[String]) -> bool {
        changing.iter().all(|mac| self.has(mac))
    }
}

/// The argument that has the new address.
fn blamed(plan: &Plan<Machine>, swap: &Swap) -> &'static str {
    let further = plan.config.get(Machine::MAC_ADDRESSES).map_or(Vec::new(), |it| it.plain());
    match plan.config.get(Machine::PXE_MAC_ADDRESS) {
        Some(mac) if *mac == *swap.new => Machine::PXE_MAC_ADDRESS.name(),
        _ if further.contains(&swap.new) => Machine::MAC_ADDRESSES.name(),
        _ => REPLACED.name(),
    }
}
