//! Tells an apply which instances its plan adds to a group, so that the first to begin counts the rest.

use std::collections::BTreeMap;
use std::sync::{LazyLock, Mutex, PoisonError};
use std::time::SystemTime;

use fleet::reinstalls::Newcomer;
use plugin::{Backend as _, Memo};

use super::super::Instance;
use super::params::{ReinstallParams, group};
use crate::prelude::*;

/// Each with the process that first noted it. The apply plans again, but one instance at a time.
type Noted = BTreeMap<SystemId, (Newcomer, SystemTime)>;

static THIS_PROCESS: LazyLock<SystemTime> = LazyLock::new(SystemTime::now);
/// All instances share one file.
static IN_USE: Mutex<()> = Mutex::new(());

fn with_memo<T>(cx: &Context, work: impl FnOnce(&mut Noted) -> T) -> T {
    let _alone = IN_USE.lock().unwrap_or_else(PoisonError::into_inner);
    let memo = Memo::about::<Maas>(&format!("newcomers to groups on {}", cx.origin()));
    let before: Noted = memo.read().unwrap_or_default();
    let mut all = before.clone();
    let outcome = work(&mut all);
    match (all == before, all.is_empty()) {
        (true, _) => {}
        (false, true) => memo.discard(),
        (false, false) => memo.write(&all),
    }
    outcome
}

pub fn plan_joining(cx: &Context, plan: &Plan<Instance>, prior: &Instance) -> Result<()> {
    let (id, blocks) = (prior.id.get()?, plan.config.blocks(Instance::REINSTALL));
    let named = blocks.first().and_then(|it| it.get(ReinstallParams::GROUP));
    let named = named.map(|name| name.to_string()).filter(|name| !name.is_empty());
    let is_unknown = plan.config.is_unknown(Instance::REINSTALL)
        || blocks.iter().any(|it| it.is_unknown(ReinstallParams::GROUP));
    // A member whose file has gone is resumed, and joins again.
    let is_new = plan.is_resumed() || named.as_deref() != group(prior);
    let joins = is_unknown || named.is_some() && is_new;
    let newcomer = Newcomer { group: named, deployment: prior.deployment_id.get().ok() };
    with_memo(cx, |all| {
        let noted_by = all.remove(&id).map_or(*THIS_PROCESS, |(_, process)| process);
        all.extend(joins.then_some((id, (newcomer, noted_by))));
    });
    Ok(())
}

/// Has the queue count the plan's newcomers, and says whether the plan has named this one.
pub fn expect(cx: &Context, id: &SystemId) -> bool {
    with_memo(cx, |all| {
        let newcomers = all.iter().map(|(id, (newcomer, _))| (id.clone(), newcomer.clone()));
        cx.reinstalls().expect_newcomers(newcomers.collect());
        all.get(id).is_some_and(|(_, process)| *process != *THIS_PROCESS)
    })
}

/// For an instance that has joined its group, or is gone.
pub fn forget(cx: &Context, id: &SystemId) {
    with_memo(cx, |all| all.remove(id));
}

pub fn unknown_members() -> Diagnostic {
    let detail = "This apply adds the instance to its group, and its plan was made on another \
                  computer or in another directory, so it cannot tell who else joins, and whether \
                  they are up. The instance has joined, and was left running. Plan and apply again.";
    Diagnostic::error("The group's members are not known yet", detail)
        .at(Instance::REINSTALL.block().field(ReinstallParams::GROUP))
}
