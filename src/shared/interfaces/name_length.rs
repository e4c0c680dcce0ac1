//! Keeps new interface names to what Linux takes.
//!
//! MAAS 3.4 accepts a longer one, and the host then comes up without that interface. A name that is
//! there already is accepted, so that its resource can still be refreshed, renamed and destroyed.

use super::{Host, refusal};
use crate::prelude::*;
use layout::network::check_name_length;
use plugin::model::{Key, Model};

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
    let Err(too_long) = check_name_length(&name) else { return Ok(()) };
    // A takeover keeps the name that it finds.
    let may_take_over = plan.prior.is_none() && cx.settings().adopt_existing;
    if let Some(machine) = plan.config.get(machine).filter(|_| may_take_over)
        && let Some(host) = Host::of_machine(cx, &machine).await?
        && host.all.iter().any(|one| one.name == name)
    {
        return Ok(());
    }
    Err(refusal(too_long))
}
