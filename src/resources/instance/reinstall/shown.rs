//! Keeps an apply from wiping a host if its plan showed no wipe.
//!
//! The apply plans again, from the machine as it is by then. Only the private state, which a saved
//! plan has as its refresh left it, tells what the first plan saw.

use fleet::allocations::AllocatedMachine;
use fleet::reinstalls::{Arguments, Reinstall, action_obstacle};
use serde::{Deserialize, Serialize};

use crate::prelude::*;
use crate::shared::machines::label;

const KEY: &str = "reinstall_spared";

/// Why a plan that follows the refresh shows no wipe.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Spared {
    ByAction,
    /// The deployment of the reinstall with this id was running, or had succeeded.
    Installing(String),
}

impl Spared {
    pub fn note(cx: &Context, held: &AllocatedMachine, work: Option<&Reinstall>) {
        let installing = work.filter(|it| it.is_installing(held));
        let spared = match action_obstacle(held, work.is_some_and(|it| !it.is_done())) {
            Some(_) => Some(Self::ByAction),
            None => installing.map(|it| Self::Installing(it.id.clone())),
        };
        cx.remember(KEY, spared);
    }

    /// It holds for one apply, since a later plan may have no refresh.
    pub fn take(cx: &Context) -> Option<Self> {
        let spared = cx.recall(KEY);
        cx.remember(KEY, ());
        spared
    }

    pub fn covers(&self, cx: &Context, work: Option<&Reinstall>, want: &Arguments) -> bool {
        match self {
            Self::ByAction => true,
            Self::Installing(id) => work.is_some_and(|it| it.id == *id && it.is_for(cx, want)),
        }
    }
}

pub fn unplanned_wipe(held: &AllocatedMachine) -> Diagnostic {
    let detail = format!(
        "{} is {} by now, and would have to be wiped and deployed again, which the plan did not \
         show. It was not released. Plan again.",
        label(&held.machine),
        held.status
    );
    Diagnostic::error("The reinstall was not planned", detail)
}
