//! The Terraform side of an allocation's recovery record: what it is filed under, and its end.

use fleet::allocations::{AllocationRequest, PendingAllocation};
use fleet::{Topic, released_allocation_topic};
use plugin::{ToValue, Value};

use super::{Instance, allocation};
use crate::prelude::*;

/// In the ledger if the create could not close its record. A second entry adds the record's holder.
const OPEN_RECORD: &str = "open record";

/// Either way to name the image gives a create the topic that it has always had.
fn with_one_image(blocks: &Value) -> Value {
    let merged = blocks.items().iter().filter_map(Value::object).cloned().map(|mut block| {
        if let Some(image) = block.0.remove("distro_series_wo").filter(|it| !it.is_null()) {
            block.set("distro_series", image);
        }
        Value::Map(block)
    });
    Value::List(merged.collect())
}

pub fn request(want: &Instance) -> AllocationRequest {
    let mut arguments = [
        want.hostname.to_value(),
        want.domain.to_value(),
        want.allocate_params.to_value(),
        with_one_image(&want.deploy_params.to_value()),
        want.network_interfaces.to_value(),
    ];
    let released_topic = released_allocation_topic(arguments.each_ref().map(Value::to_string));
    let mut block = arguments[3].items().first().and_then(Value::object).cloned();
    // The topic is in the record's name, where user data could be guessed from it.
    let user_data = ["user_data", "user_data_wo"].map(|name| {
        let text = block.as_ref()?.get(name).text();
        block.as_mut()?.set(name, Value::Null);
        Some(Topic::of(text?).to_string())
    });
    arguments[3] = block.map_or(Value::Null, Value::Map);
    let mut lines = Vec::from_iter(arguments.iter().map(Value::to_string));
    // Left out when unset, so that a create without them keeps the topic that it has always had.
    let layouts = [("network", want.network.to_value()), ("storage", want.storage.to_value())];
    let layouts = layouts.iter().filter(|(_, value)| !value.is_null());
    lines.extend(layouts.map(|(name, value)| format!("{name} {value}")));
    let topic = Topic::of(lines.join("\n"));
    let released_topic = Some(released_topic).filter(|_| lines.len() == arguments.len());
    AllocationRequest { topic, released_topic, user_data }
}

/// Closes the record of a machine that is going into the state, or notes in the ledger that it
/// could not.
pub async fn hand_to_state(cx: &Context, pending: PendingAllocation) -> fleet::Result<()> {
    if let Some(holder) = pending.hand_to_state(cx).await? {
        cx.enter(OPEN_RECORD.to_owned(), Relation::Found);
        cx.enter(format!("{OPEN_RECORD} {holder}"), Relation::Found);
    }
    Ok(())
}

/// Keeps other creates from the machine of an instance that is in the state. Gives false if one has
/// taken it already, which it can if this instance's create lost MAAS and left its record open.
pub async fn secure(cx: &Context, instance: &Instance) -> Result<bool> {
    if !cx.holds(OPEN_RECORD) {
        return remove(cx, instance).await.map(|()| true);
    }
    let is_own = |holder: &str| cx.holds(&format!("{OPEN_RECORD} {holder}"));
    cx.allocations().keep_record(is_own).await.map_err(|error| allocation::explain(error, None))
}

pub async fn remove(cx: &Context, instance: &Instance) -> Result<()> {
    Ok(cx.allocations().drop_record(&instance.id.get()?, instance.agent_name.known()).await?)
}
