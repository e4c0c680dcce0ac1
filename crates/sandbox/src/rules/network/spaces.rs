//! Spaces.

use super::fabrics::is_numbered_for_another;
use crate::rules::prelude::*;

/// A space, or the made-up `undefined` that holds the VLANs without one.
pub struct AnySpace(pub Option<Space>);

pub fn list(call: &mut Call) -> Result<Vec<AnySpace>> {
    let world = &call.world;
    let undefined = world.vlans.iter().any(|vlan| vlan.space.is_none()).then_some(None);
    Ok(world.spaces.iter().cloned().map(Some).chain(undefined).map(AnySpace).collect())
}

pub fn read(call: &mut Call) -> Result<AnySpace> {
    match call.arg(0) {
        "-1" | "undefined" => Ok(AnySpace(None)),
        specifier => Ok(AnySpace(Some(found(call.world.spaces.by_specifier(specifier))?))),
    }
}

fn for_change(call: &mut Call, verb: &str) -> Result<Space> {
    let refusal = || Error::bad_request(format!("Space cannot be {verb}: undefined"));
    let space = read(call)?.0.ok_or_else(refusal)?;
    call.require_admin_for_object().map(|()| space)
}

pub fn create(call: &mut Call) -> Result<AnySpace> {
    call.require_admin_for_endpoint()?;
    let id = call.world.spaces.next_id();
    save(call, Space { id, name: format!("space-{id}"), ..Space::default() })
}

pub fn update(call: &mut Call) -> Result<AnySpace> {
    let space = for_change(call, "modified")?;
    save(call, space)
}

fn save(call: &mut Call, mut space: Space) -> Result<AnySpace> {
    let mut form = Form::new(call.form);
    if let Some(name) = call.form.filled("name") {
        if !is_word(name, "-") {
            form.reject("name", format!("Invalid space name: {name}."));
        } else if name == "undefined" || is_numbered_for_another(name, "space-", space.id) {
            form.reject("name", "Reserved space name.");
        }
        require_unique(&mut form, &call.world.spaces, space.id, name, "Space");
        space.name = name.into();
    }
    call.form.assign("description", &mut space.description);
    form.check()?;
    Ok(AnySpace(Some(call.world.spaces.put(space))))
}

pub fn delete(call: &mut Call) -> Result<()> {
    let id = for_change(call, "deleted")?.id;
    call.world.vlans.update_where(|vlan| vlan.space == Some(id), |vlan| vlan.space = None);
    call.world.spaces.remove(id);
    Ok(())
}
