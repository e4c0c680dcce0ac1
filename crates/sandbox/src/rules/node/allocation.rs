//! Picking a Ready machine for a user.

use super::filters::{Filter, Purpose};
use crate::rules::prelude::*;
use crate::rules::store::nodes::save;

/// A machine as `allocate` answers with it.
pub struct Allocated(pub Node);

pub fn allocate(call: &mut Call) -> Result<Allocated> {
    let dry_run = call.form.flag("dry_run", false)?;
    let filter = Filter::read(call.world, call.form, Purpose::Allocate)?;
    let is_free = |node: &&Node| node.kind == NodeKind::Machine && node.status == Status::Ready;
    let candidates = call.world.nodes.iter().filter(is_free).filter(|node| filter.accepts(node));
    let smallest =
        candidates.min_by_key(|node| u64::from(node.cpu_count) * 1024 + u64::from(node.memory));
    let smallest = smallest.cloned();
    drop(filter);
    // Even a dry run composes.
    let composed =
        || (!call.form.has("system_id")).then(|| super::vms::compose::for_allocation(call))?;
    let mut node = smallest.or_else(composed).ok_or_else(|| none_available(call.form))?;
    if !dry_run {
        acquire(call, &mut node);
    }
    Ok(Allocated(save(call.world, node)))
}

pub fn acquire(call: &Call, node: &mut Node) {
    node.log_request("User acquiring node", call.user, call.form.filled("comment"));
    node.set_status(Status::Allocated);
    node.owner = Some(call.user);
    node.storage.has_copies = true;
    node.agent_name = call.form.raw("agent_name").unwrap_or_default().into();
}

fn none_available(params: &Params) -> Error {
    let mut constraints = Purpose::Allocate.constraints(params);
    constraints.sort_unstable();
    let resolved = constraints.into_iter().map(|key| {
        let mut values = params.all(key);
        values.sort_unstable();
        match (key, values.join(",")) {
            ("cpu_count" | "mem", number) if !number.contains('.') => format!("{key}={number}.0"),
            ("arch", name) if !name.contains('/') => format!("arch={name}/generic"),
            (_, values) => format!("{key}={values}"),
        }
    });
    let resolved = resolved.collect::<Vec<_>>().join(" ");
    let sent = params.keys().into_iter().filter(|key| *key != "op");
    let sent: Vec<_> =
        sent.map(|key| format!("('{key}', [{}])", quoted(&params.all(key)))).collect();
    Error::wrong_state(match params.filled("system_id") {
        _ if resolved.is_empty() => "No machine available.".into(),
        Some(id) => format!("No machine with system ID {id} available."),
        None => format!(
            "No available machine matches constraints: [{}] (resolved to \"{resolved}\")",
            sent.join(", ")
        ),
    })
}
