//! Stores what a plan saw of a machine's links, for the apply in the same working directory.

use std::time::SystemTime;

use crate::prelude::*;
use fleet::{LinkMemo, Observed, PlannedLinks, Request};
use layout::network::Refusal;
use plugin::{Backend as _, Memo};

/// The memo of one machine on one server, so that provider aliases share none unless they edit the
/// same machine.
pub struct MachineMemo<'a>(pub &'a Context, pub &'a SystemId);

/// When the last plan began that had an edit and could not tell its machine, or its `server`. It
/// replaced no memo, so all older ones are void.
fn last_blind_plan(server: Option<String>) -> Memo {
    Memo::about::<Maas>(&format!("edit of an unknown machine on {server:?}"))
}

impl MachineMemo<'_> {
    fn file(&self) -> Memo {
        Memo::about::<Maas>(&format!("links of {} on {}", self.1, self.0.origin()))
    }
}

impl LinkMemo for MachineMemo<'_> {
    fn system_id(&self) -> &SystemId {
        self.1
    }

    fn load(&self) -> Option<PlannedLinks> {
        let (began, links): (SystemTime, _) = self.file().read()?;
        let is_older = |server| last_blind_plan(server).read::<SystemTime>() > Some(began);
        (!is_older(None) && !is_older(Some(self.0.origin()))).then_some(links)
    }

    fn save(&self, links: &PlannedLinks) {
        if links.kept.is_empty() && links.owned.is_empty() {
            self.file().discard();
        } else {
            self.file().write(&(self.0.interfaces().run_began(), links));
        }
    }
}

/// Says that the run edits the network of this machine, or of one that the plan cannot tell.
pub fn note_edit(cx: &Context, host: Option<&super::Host>) {
    match host {
        Some(host) => cx.interfaces().note_edited(&MachineMemo(cx, &host.node.system_id)),
        None => last_blind_plan(Some(cx.origin())).write(&cx.interfaces().run_began()),
    }
}

/// Like [`note_edit`], while the provider block is unknown.
pub fn note_offline_edit<R>(plan: &Plan<R>) {
    if plan.acts() {
        last_blind_plan(None).write(&SystemTime::now());
    }
}

/// Says that the plan replaces the link that ledgers call `object`, and so does not keep it after all.
pub fn note_replaced(cx: &Context, object: &str) {
    let is_it = |id: &LinkId| things::link(*id) == object;
    if let Some(system_id) = cx.interfaces().machine_keeping(is_it) {
        let memo = MachineMemo(cx, &system_id);
        cx.interfaces().note_planned(&memo, |links| links.kept.retain(|id| !is_it(id)));
    }
}

/// If a kept link is in the way of the request, lets the run's destroys go first. One of them may be
/// that link's, if the memo is of another plan. The verdict that counts is the one under the lock.
pub async fn wait_for_destroys(cx: &Context, now: &Observed, request: Result<Request>) {
    let Ok(request) = request else { return };
    let is_free = || async {
        match cx.interfaces().plan(&now.layout, &request) {
            Err(why @ Refusal::ClaimedLinksLost(_)) => Err(super::refusal(why)),
            _ => Ok(()),
        }
    };
    cx.once_free(is_free).await.ok();
}
