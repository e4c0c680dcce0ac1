//! Tags, and which nodes have them.

use serde_json::{Value, json};

use super::read_name;
use crate::rules::node::{self, filters};
use crate::rules::prelude::*;

pub fn list(call: &mut Call) -> Result<Vec<Tag>> {
    Ok(call.world.tags.select(|_| true))
}

pub fn read(call: &mut Call) -> Result<Tag> {
    found(call.world.tags.named(call.arg(0)))
}

pub fn create(call: &mut Call) -> Result<Tag> {
    let id = call.world.tags.next_id();
    save(call, Tag { id, ..Tag::default() })
}

pub fn update(call: &mut Call) -> Result<Tag> {
    let old = read(call)?;
    let tag = save(call, old.clone())?;
    if tag.name != old.name {
        replace_on_nodes(call.world, &old.name, Some(&tag.name));
    }
    Ok(tag)
}

fn save(call: &mut Call, mut tag: Tag) -> Result<Tag> {
    call.require_admin_for_object()?;
    let mut form = Form::new(call.form);
    let is_valid = |text: &str| text.is_ascii() && is_word(text, "-");
    read_name(&mut form, &call.world.tags, (tag.id, &mut tag.name), "Tag", is_valid);
    call.form.assign("comment", &mut tag.comment);
    call.form.assign("kernel_opts", &mut tag.kernel_opts);
    call.form.assign("definition", &mut tag.definition);
    // Definitions are stored but never evaluated, so only their brackets are checked.
    let count = |bracket| tag.definition.matches(bracket).count();
    if count('[') != count(']') || count('(') != count(')') {
        form.reject("definition", "Invalid xpath expression: Invalid expression");
    }
    form.check()?;
    Ok(call.world.tags.put(tag))
}

pub fn delete(call: &mut Call) -> Result<()> {
    let tag = read(call)?;
    call.require_admin_for_object()?;
    replace_on_nodes(call.world, &tag.name, None);
    call.world.tags.remove(tag.id);
    Ok(())
}

fn replace_on_nodes(world: &mut World, old: &str, new: Option<&str>) {
    for mut node in world.nodes.with(Key::Tag(old.into())).cloned().collect::<Vec<_>>() {
        set_tag(&mut node.tags, old, false);
        node.tags.extend(new.map(Into::into));
        world.nodes.put(node);
    }
}

/// Skips unknown system ids. Works in any status, and on locked machines.
pub fn update_nodes(call: &mut Call) -> Result<Value> {
    call.require_admin_for_object()?;
    let tag = read(call)?;
    if let Some(sent) = call.form.raw("definition").filter(|sent| *sent != tag.definition) {
        return Err(Error::wrong_state(format!(
            "Definition supplied '{sent}' doesn't match current definition '{}'",
            tag.definition
        )));
    }
    let [added, removed] = [("add", true), ("remove", false)].map(|(key, present)| {
        let ids: std::collections::BTreeSet<_> = call.form.all(key).into_iter().collect();
        let nodes: Vec<Node> = ids.iter().filter_map(|id| call.world.node(id)).cloned().collect();
        let count = nodes.len();
        for mut node in nodes {
            set_tag(&mut node.tags, &tag.name, present);
            call.world.nodes.put(node);
        }
        count
    });
    Ok(json!({"added": added, "removed": removed}))
}

pub fn rebuild(call: &mut Call) -> Result<Value> {
    call.require_admin_for_object()?;
    Ok(json!({"rebuilding": read(call)?.name}))
}

pub fn members(call: &mut Call, kind: Option<NodeKind>) -> Result<node::Stored> {
    let name = read(call)?.name;
    let tagged = call.world.nodes.with(Key::Tag(name));
    Ok(node::Stored::List(filters::visible(call, kind, tagged).map(|node| node.id).collect()))
}
