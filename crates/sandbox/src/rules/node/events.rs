//! Reading the event log.

use crate::rules::access::Permission;
use crate::rules::prelude::*;

const MAX_LIMIT: usize = 1000;

/// Events, newest first, and the query that found them without its paging keys.
pub struct Page {
    pub events: Vec<Event>,
    pub query: String,
}

pub fn query(call: &mut Call) -> Result<Page> {
    let (world, params) = (&*call.world, call.query);
    let mut form = Form::new(params);
    let [limit, after, before] =
        ["limit", "after", "before"].map(|key| form.number(key, 0..=INT_MAX));
    form.check()?;
    let limit = limit.map_or(100, |limit| limit as usize);
    if limit > MAX_LIMIT {
        let message =
            format!("Requested number of events {limit} is greater than limit: {MAX_LIMIT}");
        return Err(Error::bad_request(message));
    }
    if after.is_some() && before.is_some() {
        return Err(Error::bad_request(
            "There is undetermined behaviour when both `after` and `before` are specified.",
        ));
    }
    let name = params.filled("level").unwrap_or("INFO");
    let level: Level =
        name.parse().map_err(|_| Error::bad_request(format!("Unrecognised log level: {name}")))?;

    let [ids, hostnames, macs] = ["id", "hostname", "mac_address"].map(|key| params.all(key));
    let is_among = |values: &[&str], own: &str| values.is_empty() || values.contains(&own);
    let nodes = world.nodes.iter().filter(|node| {
        is_among(&ids, &node.system_id)
            && is_among(&hostnames, &node.hostname)
            && (macs.is_empty() || node.interfaces.iter().any(|i| is_among(&macs, &i.mac)))
            && Permission::View.allows(call.user, node)
    });
    let mut events: Vec<&Event> =
        nodes.flat_map(|node| world.events.with(Key::Parent(node.id))).collect();
    if level == Level::Audit && ids.is_empty() && hostnames.is_empty() && macs.is_empty() {
        events.extend(world.events.with(Key::Parent(NO_NODE)));
    }
    events.retain(|event| {
        // The audit level is a log of its own.
        (if level == Level::Audit { event.level == level } else { event.level >= level })
            && after.is_none_or(|after| event.id > after)
            && before.is_none_or(|before| event.id < before)
    });
    events.sort_by_key(|event| std::cmp::Reverse(event.id));
    // `after` gives the events next to that id, not the newest.
    let skipped = if after.is_some() { events.len().saturating_sub(limit) } else { 0 };

    let kept = params.0.iter().filter(|(key, _)| key != "after" && key != "before");
    let query = form_urlencoded::Serializer::new(String::new()).extend_pairs(kept).finish();
    Ok(Page { events: events.into_iter().skip(skipped).take(limit).cloned().collect(), query })
}
