//! Ties a saved plan to the NICs that its names stood for.

use super::references::Interface;
use crate::prelude::*;
use crate::shared::pins::{listed, pin};
use fleet::Hardware;
use plugin::model::Key;

/// `named` is `None` while it is not known.
pub async fn interfaces<R>(
    cx: &Context,
    plan: &Plan<R>,
    machine: Key<R, Ref<to::Machine>>,
    named: Option<Vec<Ref<Interface>>>,
) -> Result<()> {
    let fact = |hardware: &Hardware| {
        let names: Vec<String> = named?.iter().map(Ref::spelling).collect();
        let meant = hardware.interfaces.iter().filter(|(name, _)| names.contains(name));
        Some(listed(meant.map(|(name, mark)| format!("{name} = {mark}"))))
    };
    pin(cx, plan, ("interfaces", machine), fact).await
}
