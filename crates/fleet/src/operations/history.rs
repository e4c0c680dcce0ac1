//! What users have asked of a machine, and the marks that our orders leave there.
//!
//! An action cannot write to the state, and MAAS forgets a machine's agent name, and sometimes its
//! owner and installation, when it is marked broken. The event log keeps all of it, for any computer.

use std::fmt;

use maas::Status::{self, *};
use maas::{Event, Machine, ResultSetId};

use crate::{Fleet, Result};

const ALLOCATION: &str = "User acquiring node";
const DEPLOYMENT: &str = "User starting deployment";
const MARKING_BROKEN: &str = "User marking node broken";
/// The requests after which the machine is nobody's.
const ENDINGS: [&str; 3] =
    ["User releasing node", "User erasing disk", "User starting node commissioning"];

const MARK_START: &str = "[tf-action ";

/// Ends the comment of an order's request. It is a stored format.
#[derive(Clone, Debug, PartialEq)]
pub struct Mark {
    /// One word, such as `erase-quick`.
    pub what: String,
    /// The machine's status before.
    pub was: Status,
    pub installation: Option<ResultSetId>,
}

impl Mark {
    pub fn new(what: &str, machine: &Machine) -> Self {
        // From 3.6 on, MAAS goes on showing an installation that is over.
        let is_current = !matches!(machine.status, Ready | Allocated) && !machine.is_ephemeral();
        let installation = machine.current_installation_result_id.filter(|_| is_current);
        Self { what: what.to_owned(), was: machine.status, installation }
    }

    fn of(event: &Event) -> Option<Self> {
        let (_, mark) = event.description.rsplit_once(MARK_START)?;
        let mut words = mark.strip_suffix(']')?.split(' ');
        let (what, was) = (words.next()?.to_owned(), Status::from_name(words.next()?)?);
        let installation = words.next().and_then(|id| id.parse().ok()).map(ResultSetId);
        Some(Self { what, was, installation })
    }
}

impl fmt::Display for Mark {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let installation = self.installation.map(|id| format!(" {id}")).unwrap_or_default();
        write!(out, "{MARK_START}{} {}{installation}]", self.what, self.was.filter_name())
    }
}

/// What the history says of an allocation that an order has ended or suspended.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Intervention {
    /// Whether it is the instance's allocation beyond doubt.
    pub is_proven: bool,
    /// Whether nobody has allocated the machine since.
    pub is_latest: bool,
    /// Whether the machine was given up, by an erase or a commissioning.
    pub has_ended: bool,
    /// Whether an erase was ordered, which also ends an unfinished reinstall.
    pub is_erased: bool,
}

/// A machine's requests, newest first.
pub struct History(Vec<Event>);

impl History {
    pub async fn of(fleet: &Fleet, machine: &Machine) -> Result<Self> {
        Ok(Self(fleet.maas().events().requests(&machine.system_id).await?))
    }

    /// The requests of each allocation, the latest first. Each ends with the allocation itself.
    fn allocations(&self) -> impl Iterator<Item = &[Event]> {
        self.0.split_inclusive(|event| event.r#type == ALLOCATION)
    }

    /// The requests of the latest allocation, unless that has ended.
    fn open(&self, machine: &Machine) -> &[Event] {
        let is_free = matches!(machine.status, Ready | New);
        self.allocations().next().filter(|it| !is_free && !has_ended(it)).unwrap_or_default()
    }

    /// Whose machine it is, even if MAAS has dropped its owner.
    pub fn holder<'a>(&'a self, machine: &'a Machine) -> Option<&'a str> {
        // It keeps the name of whoever commissioned it, who has no use of it.
        if machine.status == FailedCommissioning {
            return None;
        }
        machine.owner.as_deref().or_else(|| {
            // A host that was registered as running has no allocation.
            let is_claim = |it: &&Event| it.r#type == ALLOCATION || Mark::of(it).is_some();
            let claim = self.open(machine).iter().rfind(is_claim)?;
            Some(claim.description.strip_prefix('(')?.split_once(')')?.0)
        })
    }

    /// Whether an allocation is open, even if MAAS no longer shows it.
    pub fn is_allocated(&self, machine: &Machine) -> bool {
        !self.open(machine).is_empty()
    }

    /// Whether the open allocation is one that this provider made.
    pub fn has_agent(&self, machine: &Machine) -> bool {
        allocated_as(self.open(machine)).is_some()
    }

    /// Whether the disks may hold a deployment that nobody has released.
    pub fn holds_deployment(&self, machine: &Machine) -> bool {
        self.open(machine).iter().any(|event| {
            event.r#type == DEPLOYMENT || Mark::of(event).is_some_and(|mark| mark.was == Deployed)
        })
    }

    /// The last request that may have changed the status.
    fn last(&self) -> Option<&Event> {
        self.0.iter().find(|event| !event.r#type.starts_with("User powering"))
    }

    /// Whether the last request was this order's.
    pub fn ends_with(&self, what: &str) -> bool {
        self.last().and_then(Mark::of).is_some_and(|mark| mark.what == what)
    }

    /// Whether it has this order's request, and `earlier` did not.
    pub fn has_gained(&self, earlier: &Self, what: &str) -> bool {
        let newest = earlier.0.first().map(|event| event.id);
        let new = self.0.iter().take_while(|event| Some(event.id) > newest);
        new.filter_map(Mark::of).any(|mark| mark.what == what)
    }

    /// Whether marking the machine fixed is known to lead to Deployed. MAAS goes by the status before
    /// Broken, which it does not show, and which a rescue or a test overwrites.
    pub fn is_broken_from_deployed(&self) -> bool {
        let marking = self.last().filter(|event| event.r#type == MARKING_BROKEN);
        marking.and_then(Mark::of).is_some_and(|mark| mark.was == Deployed)
    }

    /// Whether an order was the last to interfere with the allocation that has this agent name or
    /// this installation. After a release by anybody else, it was not.
    pub fn intervention(
        &self,
        agent_name: Option<&str>,
        installation: Option<ResultSetId>,
    ) -> Option<Intervention> {
        let all = Vec::from_iter(self.allocations());
        let signature = agent_name.map(|name| format!("[{name}]"));
        let is_signed = |requests: &[Event]| {
            let last = last_interference(requests).zip(signature.as_ref());
            last.is_some_and(|(event, signature)| event.description.ends_with(signature))
        };
        // Each reinstall allocates the machine again under the same name, so the newest counts.
        let named = all.iter().position(|requests| {
            agent_name.is_some() && allocated_as(requests) == agent_name || is_signed(requests)
        });
        // An order allocates a machine that a reinstall has left Ready under a name of its own.
        let in_the_gap = named
            .filter(|index| all.get(*index).is_some_and(|it| is_signed(it)))
            .and_then(|index| index.checked_sub(1))
            .filter(|index| all.get(*index).is_some_and(|it| is_for_an_order(it)));
        let has_installation = |requests: &&[Event]| {
            let has_installed = requests.last().is_some_and(|first| first.r#type != ALLOCATION)
                || requests.iter().any(|event| event.r#type == DEPLOYMENT);
            let mut marks = requests.iter().filter_map(Mark::of);
            has_installed
                && installation.is_some()
                && marks.any(|mark| mark.installation == installation)
        };
        let proven = in_the_gap.or(named).or_else(|| all.iter().rposition(has_installation));
        let proven = proven.and_then(|index| Some((index, *all.get(index)?)));
        let (index, requests) = proven.or_else(|| {
            let latest = self.allocations().next()?;
            let is_anothers = (agent_name.is_some() && allocated_as(latest).is_some())
                || latest.iter().filter_map(Mark::of).any(|mark| mark.installation.is_some());
            (!is_anothers).then_some((0, latest))
        })?;
        Mark::of(last_interference(requests)?)?;
        Some(Intervention {
            is_proven: proven.is_some(),
            is_latest: index == 0,
            has_ended: in_the_gap.is_some() || has_ended(requests),
            is_erased: requests.iter().filter_map(Mark::of).any(|it| it.what.starts_with("erase")),
        })
    }
}

/// The latest order or release.
fn last_interference(requests: &[Event]) -> Option<&Event> {
    let is_release = |event: &Event| ENDINGS.iter().take(2).any(|it| event.r#type == *it);
    requests.iter().find(|it| Mark::of(it).is_some() || is_release(it))
}

/// Whether an order made this allocation, as it does for a machine that is Ready.
fn is_for_an_order(requests: &[Event]) -> bool {
    requests.iter().rev().find_map(Mark::of).is_some_and(|mark| mark.was == Ready)
}

fn has_ended(requests: &[Event]) -> bool {
    requests.iter().any(|event| ENDINGS.contains(&event.r#type.as_str()))
}

/// The agent name of the allocation that these requests began with, if its comment gives it.
fn allocated_as(requests: &[Event]) -> Option<&str> {
    Some(requests.last()?.description.split_once(maas::ALLOCATED_AS)?.1)
}

#[cfg(test)]
mod tests {
    use super::*;

    const OURS: (&str, &str) = (ALLOCATION, "(me) - Allocated as tf-a");
    const UNNAMED: (&str, &str) = (ALLOCATION, "(me)");
    const DEPLOYED: (&str, &str) = (DEPLOYMENT, "(me)");
    const BROKEN: (&str, &str) = (MARKING_BROKEN, "(me) - DIMM [2] [tf-action broken deployed 7]");
    const RELEASED: (&str, &str) = ("User releasing node", "(me)");

    /// Whether an order has intervened, and then whether that is proven and the latest.
    fn judge(oldest_first: &[(&str, &str)], installation: u64) -> Option<(bool, bool)> {
        let event = |(kind, description): &(&str, &str)| Event {
            r#type: (*kind).into(),
            description: (*description).into(),
            ..Event::default()
        };
        let history = History(oldest_first.iter().rev().map(event).collect());
        let found = history.intervention(Some("tf-a"), Some(ResultSetId(installation)));
        found.map(|it| (it.is_proven, it.is_latest))
    }

    #[test]
    fn a_mark_counts_after_a_reinstall_and_in_its_gap() {
        let released = ("User releasing node", "(me) - Reinstalling [tf-a]");
        let orders = (ALLOCATION, "(me) - Allocated as tf-c");
        let in_the_gap = (MARKING_BROKEN, "(me) - [tf-action broken ready]");
        assert_eq!(
            judge(&[OURS, DEPLOYED, released, OURS, DEPLOYED, BROKEN], 7),
            Some((true, true))
        );
        assert_eq!(judge(&[OURS, DEPLOYED, BROKEN, released, OURS, DEPLOYED], 7), None);
        assert_eq!(judge(&[OURS, DEPLOYED, released, orders, in_the_gap], 7), Some((true, true)));
        assert_eq!(judge(&[OURS, DEPLOYED, released, orders, DEPLOYED, BROKEN], 6), None);
        assert_eq!(judge(&[OURS, DEPLOYED, RELEASED, orders, in_the_gap], 7), None);
    }

    #[test]
    fn a_mark_counts_only_for_its_own_allocation() {
        let theirs = (ALLOCATION, "(me) - Allocated as tf-b");
        assert_eq!(judge(&[OURS, DEPLOYED, BROKEN], 1), Some((true, true)));
        assert_eq!(judge(&[UNNAMED, DEPLOYED, BROKEN], 7), Some((true, true)));
        assert_eq!(judge(&[OURS, DEPLOYED, BROKEN, theirs, DEPLOYED], 7), Some((true, false)));
        assert_eq!(judge(&[UNNAMED, DEPLOYED, BROKEN], 6), None);
        assert_eq!(judge(&[OURS, DEPLOYED, BROKEN, RELEASED], 7), None);
        assert_eq!(judge(&[OURS, DEPLOYED, RELEASED, theirs, DEPLOYED, BROKEN], 6), None);
    }
}
