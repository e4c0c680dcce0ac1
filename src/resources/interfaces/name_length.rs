//! Keeps new interface names to what Linux takes.
//!
//! MAAS 3.4 accepts a longer one, and the host then comes up without that interface. A name that is
//! there already is let be, so that its resource can still be refreshed, renamed and destroyed.

use super::node::{Host, blame};
use crate::prelude::*;
use plugin::model::{Key, Model};

const MOST_BYTES: usize = 15;

pub fn check(name: &str) -> Result<()> {
    if name.len() <= MOST_BYTES {
        return Ok(());
    }
    let detail = format!(
        "The interface would be named {name:?}, which has {} bytes. Linux takes {MOST_BYTES}, so \
         the host could not set it up. Set a shorter `name`.",
        name.len()
    );
    Err(blame(Diagnostic::error("The interface name is too long", detail), "name"))
}

/// Refuses a plan that gives an interface such a name. `default` is MAAS's for a new one.
pub async fn plan<R: Model>(
    cx: &Context,
    plan: &mut Plan<R>,
    (machine, name): (Key<R, Ref<to::Machine>>, Key<R, InterfaceName>),
    default: Option<String>,
) -> Result<()> {
    let is_named_anew = plan.prior.is_none() || plan.replaces() || plan.has(name);
    let name = plan.config.get(name).map(|name| name.to_string()).or(default);
    let Some(name) = name.filter(|_| is_named_anew) else { return Ok(()) };
    let Err(refusal) = check(&name) else { return Ok(()) };
    // A takeover keeps the name that it finds.
    let may_take_over = plan.prior.is_none() && cx.settings().adopt_existing;
    if let Some(machine) = plan.config.get(machine).filter(|_| may_take_over)
        && let Some(host) = Host::of_machine(cx, &machine).await?
        && host.all.iter().any(|one| one.name == name)
    {
        return Ok(());
    }
    Err(refusal)
}
