//! Zones, resource pools and tags.

use super::node::{self, filters};
use super::prelude::*;

/// Reads the `name` of a zone, pool or tag into `name`.
fn read_name<T: Row>(
    form: &mut Form,
    table: &Table<T>,
    (id, name): (Id, &mut String),
    what: &str,
    is_valid: impl Fn(&str) -> bool,
) {
    form.require_or_keep(&["name"], name.is_empty());
    if let Some(new) = form.matching("name", is_valid) {
        require_unique(form, table, id, new, what);
        *name = new.into();
    }
}

pub mod zones {
    use super::*;

    pub fn list(call: &mut Call) -> Result<Vec<Zone>> {
        Ok(call.world.zones.select(|_| true))
    }

    pub fn read(call: &mut Call) -> Result<Zone> {
        found(call.world.zones.named(call.arg(0)))
    }

    pub fn create(call: &mut Call) -> Result<Zone> {
        call.admin_method()?;
        let id = call.world.zones.next_id();
        save(call, Zone { id, ..Zone::default() })
    }

    pub fn update(call: &mut Call) -> Result<Zone> {
        call.admin_method()?;
        let zone = read(call)?;

        save(call, zone)
    }

    fn save(call: &mut Call, mut zone: Zone) -> Result<Zone> {
        let mut form = Form::new(call.form);
        read_name(
            &mut form,
            &call.world.zones,
            (zone.id, &mut zone.name),
            "Physical zone",
            is_label,
        );
        call.form.assign("description", &mut zone.description);
        form.check()?;
        Ok(call.world.zones.put(zone))
    }

    pub fn delete(call: &mut Call) -> Result<()> {
        call.admin_method()?;
        let Ok(zone) = read(call) else { return Ok(()) };
        if zone.id == DEFAULT_ZONE {
            return Err(Error::bad_request("This zone is the default zone, it cannot be deleted."));
        }
        call.world.nodes.update_where(|node| node.zone == zone.id, |node| node.zone = DEFAULT_ZONE);
        call.world.zones.remove(zone.id);
        Ok(())
    }
}

pub mod pools {
    use super::*;

    pub fn list(call: &mut Call) -> Result<Vec<Pool>> {
        Ok(call.world.pools.select(|_| true))
    }

    pub fn read(call: &mut Call) -> Result<Pool> {
        found(call.world.pools.by_specifier(call.arg(0)))
    }

    pub fn create(call: &mut Call) -> Result<Pool> {
        let id = call.world.pools.next_id();
        save(call, Pool { id, ..Pool::default() })
    }

    pub fn update(call: &mut Call) -> Result<Pool> {
        let pool = read(call)?;
        save(call, pool)
    }

    fn save(call: &mut Call, mut pool: Pool) -> Result<Pool> {
        call.admin_permission()?;
        let mut form = Form::new(call.form);
        read_name(
            &mut form,
            &call.world.pools,
            (pool.id, &mut pool.name),
            "Resource pool",
            is_label,
        );
        call.form.assign("description", &mut pool.description);
        form.check()?;
        Ok(call.world.pools.put(pool))
    }

    pub fn delete(call: &mut Call) -> Result<()> {
        let pool = read(call)?;
        call.admin_permission()?;
        if pool.id == DEFAULT_POOL {
            return Err(Error::bad_request("This is the default pool, it cannot be deleted."));
        }
        if call.world.nodes.iter().any(|node| node.pool == pool.id) {
            return Err(Error::bad_request("Pool has machines in it, it cannot be deleted."));
        }
        call.world.pools.remove(pool.id);
        Ok(())
    }
}

pub mod tags {
    use serde_json::{Value, json};

    use super::*;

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
        call.admin_permission()?;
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
        call.admin_permission()?;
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

    /// Skips unknown ids, and minds neither status nor locks.
    pub fn update_nodes(call: &mut Call) -> Result<Value> {
        call.admin_permission()?;
        let tag = read(call)?;
        let [added, removed] = [("add", true), ("remove", false)].map(|(key, present)| {
            let ids: std::collections::BTreeSet<_> = call.form.all(key).into_iter().collect();
            let nodes: Vec<Node> =
                ids.iter().filter_map(|id| call.world.node(id)).cloned().collect();
            let count = nodes.len();
            for mut node in nodes {
                set_tag(&mut node.tags, &tag.name, present);
                call.world.nodes.put(node);
            }
            count
        });
        Ok(json!({"added": added, "removed": removed}))
    }

    pub fn members(call: &mut Call, kind: Option<NodeKind>) -> Result<node::Stored> {
        let name = read(call)?.name;
        let tagged = call.world.nodes.with(Key::Tag(name));
        Ok(node::Stored::List(filters::visible(call, kind, tagged).map(|node| node.id).collect()))
    }
}
