//! Lists what is in the storage of machines for `terraform query`.

use std::sync::Arc;

use fleet::storage::{Detail, Observed};
use fleet::{Aspect, Manager};
use futures_util::future::try_join_all;
use layout::storage::Layout;

use super::lifecycle::{ObservedStorage, Stored};
use super::refusals::require_shown_filesystems;
use crate::prelude::*;
use crate::shared::machines::listing as machines;
pub use crate::shared::machines::listing::Selection;

/// The storage of each machine that `has` something of interest. Only its RAIDs, volume groups and
/// bcaches cost requests, which all lists share.
pub async fn observe(
    cx: &Context,
    selection: &Selection,
    detail: Detail,
    has: fn(&api::Machine) -> bool,
) -> Result<Vec<Observed>> {
    let mut machines = selection.machines(cx).await?;
    machines.retain(|machine| has(machine));
    let reads = Vec::from_iter(machines.into_iter().map(|it| cx.storage().of(it, detail)));
    Ok(try_join_all(reads).await?)
}

/// The objects whose ids and names `pick` gives, each labelled with its import id.
pub async fn objects<R: Stored>(
    cx: &Context,
    selection: &Selection,
    has: fn(&api::Machine) -> bool,
    pick: impl Fn(&Layout) -> Vec<(R::Id, String)>,
) -> Result<Vec<(String, R::Remote)>> {
    let mut listed = Vec::new();
    for observed in observe(cx, selection, R::DETAIL, has).await? {
        if R::HAS_FILESYSTEMS
            && let Err(error) = require_shown_filesystems(&observed)
        {
            cx.warn(error.note("It is left out."));
            continue;
        }
        let Observed { machine, layout } = observed;
        for (id, name) in pick(&layout) {
            let Some(own) = R::view(&layout, id, None) else { continue };
            let object = ObservedStorage { machine: machine.clone(), id: id.into(), own };
            listed.push((format!("{}/{name}", machine.hostname), object));
        }
    }
    claim(cx, listed.iter().map(|(_, it)| &it.machine), Manager::Part);
    Ok(listed)
}

/// See [`machines::claim`].
pub fn claim<'a>(cx: &Context, all: impl Iterator<Item = &'a Arc<api::Machine>>, how: Manager) {
    machines::claim(cx, all.map(|it| (&it.system_id, &it.hostname)), Aspect::Storage, how);
}
