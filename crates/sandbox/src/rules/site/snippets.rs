//! DHCP snippets.

use super::revisions;
use crate::rules::network::subnets;
use crate::rules::prelude::*;

pub fn list(call: &mut Call) -> Result<Vec<Snippet>> {
    call.world.snippets.select(|_| true).into_iter().map(|it| shown(call.world, it)).collect()
}

pub fn read(call: &mut Call) -> Result<Snippet> {
    let snippet = find(call)?;
    shown(call.world, snippet)
}

/// MAAS crashes while it writes out a node that has script results.
fn shown(world: &World, snippet: Snippet) -> Result<Snippet> {
    match snippet.node.and_then(|id| world.nodes.get(id)) {
        Some(node) if node.commissioning.is_some() => {
            Err(Error::crash("'ScriptSet' object has no attribute 'filters'"))
        }
        _ => Ok(snippet),
    }
}

fn find(call: &Call) -> Result<Snippet> {
    let (snippets, text) = (&call.world.snippets, call.arg(0));
    let name = text.strip_prefix("name:").unwrap_or(text);
    if text.parse::<Id>().is_err() && snippets.with(Key::Name(name.into())).count() > 1 {
        return Err(Error::forbidden("Too many DHCPSnippet objects match the given query."));
    }
    found(snippets.by_specifier(text))
}

pub fn create(call: &mut Call) -> Result<Snippet> {
    call.require_admin_for_endpoint()?;
    let id = call.world.snippets.next_id();
    save(call, Snippet { id, enabled: true, ..Snippet::default() })
}

pub fn update(call: &mut Call) -> Result<Snippet> {
    call.require_admin_for_endpoint()?;
    let snippet = find(call)?;
    save(call, snippet)
}

fn save(call: &mut Call, mut snippet: Snippet) -> Result<Snippet> {
    let (params, mut form) = (call.form, Form::new(call.form));
    form.require_or_keep(&["name"], snippet.history.is_empty());
    snippet.name = form.parse("name", |name| at_most(255, name)).map_or(snippet.name, Into::into);
    params.assign("description", &mut snippet.description);
    snippet.enabled = params.checkbox("enabled").unwrap_or(snippet.enabled);
    let text = match (params.raw("value"), snippet.history.last()) {
        // MAAS fills an omitted field from the stored row, which has the id of the text.
        (None, Some(current)) => current.id.to_string(),
        (Some(""), Some(current)) => current.text.clone(),
        (text, _) => text.unwrap_or_default().into(),
    };
    if text.is_empty() {
        form.reject("value", "Must be given a value");
    }
    read_scope(&mut form, call.world, &mut snippet);
    form.check()?;
    if call.world.is_3_4() && snippet.enabled && !has_a_rack(call.world, &snippet) {
        let refusal = "Unable to validate DHCP config, no available rack controller connected.";
        return Err(Error::bad_request(refusal));
    }
    if call.world.is_3_4() && snippet.enabled && !is_well_formed(&text) {
        return Err(Error::field("value", "semicolon expected."));
    }
    revisions::add(&mut call.world.ids, &mut snippet.history, &text, None);
    let snippet = shown(call.world, snippet)?;
    Ok(call.world.snippets.put(snippet))
}

/// Whether a rack can try a subnet's snippet. One that serves DHCP is taken to have an address there.
fn has_a_rack(world: &World, snippet: &Snippet) -> bool {
    let Some(subnet) = snippet.subnet.and_then(|id| world.subnets.get(id)) else { return true };
    let racks = world.nodes.iter().filter(|node| node.kind == NodeKind::Rack);
    let mut links = racks.flat_map(|rack| &rack.interfaces).flat_map(|nic| &nic.links);
    links.any(|link| link.subnet == Some(subnet.id))
        || world.vlans.get(subnet.vlan).is_some_and(|vlan| vlan.dhcp_on || vlan.relay.is_some())
}

/// A node replaces the subnet, and a subnet the node. An empty value removes neither.
fn read_scope(form: &mut Form, world: &World, snippet: &mut Snippet) {
    let node = form.reference("node", |text| world.node(text).or(world.nodes.named(text)));
    let subnet = form.reference("subnet", |text| subnets::by_specifier(world, text));
    let range = form.reference("iprange", |text| {
        world.ranges.by_specifier(text).filter(|it| snippet.subnet.is_none_or(|id| id == it.subnet))
    });
    let node = node.map(|node| node.id).or(snippet.node);
    let subnet = subnet.map(|subnet| subnet.id).or(snippet.subnet);
    (snippet.node, snippet.subnet) = match (node, subnet) {
        _ if form.params.is_checked("global_snippet") => (None, None),
        (Some(_), _) if subnet == snippet.subnet => (node, None),
        (_, Some(_)) if node == snippet.node => (None, subnet),
        both => both,
    };
    snippet.range = range.map(|range| range.id).or(snippet.range);
    let fault =
        match (snippet.node, snippet.subnet, snippet.range.and_then(|id| world.ranges.get(id))) {
            (Some(_), Some(_), _) => {
                "A DHCP snippet cannot be enabled on a node and subnet at the same time."
            }
            (_, None, Some(_)) => {
                "A DHCP snippet cannot be enabled on an iprange withouta parent subnet"
            }
            (_, Some(subnet), Some(range)) if range.subnet != subnet => {
                "A DHCP snippet's IP Range must be within the parent subnet"
            }
            _ => return,
        };
    form.reject(WHOLE_FORM, fault);
}

/// Stands in for dhcpd, which 3.4 asks: braces must pair up, and the last statement must end.
fn is_well_formed(text: &str) -> bool {
    let mut code = String::new();
    for line in text.lines() {
        let mut is_quoted = false;
        let unquoted = line.chars().filter(|c| {
            is_quoted ^= *c == '"';
            !is_quoted
        });
        code.extend(unquoted.take_while(|c| *c != '#'));
    }
    let code = code.trim();
    code.matches('{').count() == code.matches('}').count()
        && (code.is_empty() || code.ends_with([';', '}']))
}

pub fn revert(call: &mut Call) -> Result<Snippet> {
    call.require_admin_for_endpoint()?;
    let to = call
        .form
        .raw("to")
        .ok_or_else(|| Error::bad_request("You must specify where to revert to"))?;
    let to =
        to.parse().map_err(|_| Error::bad_request(format!("{to} is an invalid 'to' value")))?;
    let mut snippet = read(call)?;
    revisions::revert(&mut snippet.history, to)?;
    Ok(call.world.snippets.put(snippet))
}

pub fn delete(call: &mut Call) -> Result<()> {
    call.require_admin_for_endpoint()?;
    let id = find(call)?.id;
    call.world.snippets.remove(id);
    Ok(())
}
