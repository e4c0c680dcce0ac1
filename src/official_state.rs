//! Everything that depends on how canonical/maas, the official provider, writes its state.
//!
//! The engine recognises another provider's state when it upgrades or moves it, and has it converted
//! here. What only MAAS can fill in stays missing until the first refresh, and the functions that
//! take a resource's values decide what to do until then. They go by the missing value and not by a
//! mark in the private state, because an upgrade cannot write that, Terraform withholds it for a
//! tainted object, and release 0.1.0 stored such states without any mark.

use fleet::may_be_id;
use layout::storage::sizes::is_gibibytes;
use plugin::model::Referent;
use plugin::schema::{Attribute, Mode};
use plugin::{Object, Value};

use crate::prelude::*;

/// The name, in the private state, of the sizes in bytes that the state counts in GiB. It is absent
/// until the first refresh of such a state.
const GIBIBYTES: &str = "gibibytes";

/// Rewrites the attributes that have another type there.
pub fn reshape(kind: &str, state: &mut serde_json::Value) {
    // Schema version 0 of `maas_machine` held the parameters as a map.
    if kind == "machine"
        && let Some(parameters) = state.get_mut("power_parameters").filter(|it| it.is_object())
    {
        *parameters = parameters.to_string().into();
    }
}

/// Its SDK stores `""`, `0`, `false` and `[]` for what is not configured. A refresh corrects the
/// arguments that are read back, and this corrects the others.
pub fn without_zeros(attributes: &[Attribute], object: &Object) -> Object {
    let value = |attribute: &Attribute| match (object.get(attribute.name), &attribute.block) {
        (blocks, Some(block)) => blocks.map_items(|item| match item.object() {
            Some(inner) => Value::Map(without_zeros(&block.attributes, inner)),
            None => item.clone(),
        }),
        (value, None) => {
            let is_zero = value.is_empty() || *value == Value::Bool(false);
            let is_kept = !attribute.is_read() || attribute.target.is_some();
            let is_unset = is_zero && is_kept && attribute.mode == Mode::Optional;
            if is_unset { Value::Null } else { value.clone() }
        }
    };
    attributes.iter().map(|attribute| (attribute.name, value(attribute))).collect()
}

/// The user who is taken to have deployed an instance whose state has no `status`. Such a state
/// records no owner either, and only a machine of the key's own user may count as the instance's.
pub async fn assumed_owner(cx: &Context, status: &Computed<String>) -> Result<Option<String>> {
    match status.known() {
        Some(_) => Ok(None),
        None => Ok(Some(cx.capabilities().username().await?.to_owned())),
    }
}

/// Call it before dropping a resource whose machine or device was not found. Its state has only the
/// node's name and no id, and the node may merely have been renamed.
pub fn confirm_gone<K: Referent>(node: &Ref<K>) -> Result<()> {
    if node.id().is_some() || node.is_empty() || may_be_id(&node.spelling()) {
        return Ok(());
    }
    Err(node.missing().note("If it was deleted, remove this resource with `terraform state rm`."))
}

/// Its older releases count a disk and its partitions in GiB, and those numbers stay so that they
/// plan no change. After the first refresh only the sizes that were found then do, so that one which
/// has changed since is seen as drift.
///
/// Each of `sizes` is the number to show and the bytes in MAAS, with the number in the state.
pub fn keep_gibibytes<'a>(cx: &Context, sizes: impl Iterator<Item = ((&'a mut i64, i64), i64)>) {
    let known: Option<Vec<i64>> = cx.recall(GIBIBYTES);
    let mut kept = Vec::new();
    for ((shown, bytes), recorded) in sizes {
        let is_known = known.as_ref().is_none_or(|known| known.contains(&bytes));
        if *shown != recorded && is_known && is_gibibytes(recorded, bytes) {
            *shown = recorded;
            kept.push(bytes);
        }
    }
    cx.remember(GIBIBYTES, kept);
}
