//! Ties a plan to the hardware that its names stood for. See [`Context::pin`].

use crate::prelude::*;
use fleet::Hardware;
use plugin::model::Key;

/// Pins under `key` what `fact` says of the machine's hardware, as it was before this run changed
/// it. `fact` gives `None` if the configuration is not known well enough.
pub async fn pin<R>(
    cx: &Context,
    plan: &Plan<R>,
    (key, machine): (&'static str, Key<R, Ref<to::Machine>>),
    fact: impl FnOnce(&Hardware) -> Option<String>,
) -> Result<()> {
    let tenancy = match plan.planned.get(machine).filter(|it| plan.acts() && !it.is_empty()) {
        Some(machine) => cx.tenancies().get(&machine.key()).await,
        None => Ok(None),
    };
    let tenancy = tenancy.map_err(|error| Diagnostic::from(error).at_first_of(["machine"]))?;
    cx.pin(key, tenancy.and_then(|it| it.hardware).as_ref().and_then(fact));
    Ok(())
}

/// What the names stand for, in an order of its own.
pub fn listed(facts: impl IntoIterator<Item = String>) -> String {
    let mut facts = Vec::from_iter(facts);
    facts.sort();
    if facts.is_empty() { "none yet".to_owned() } else { facts.join(", ") }
}
