//! Fabrics.

use crate::rules::prelude::*;
use crate::rules::store::fabrics;

pub fn list(call: &mut Call) -> Result<Vec<Fabric>> {
    Ok(call.world.fabrics.select(|_| true))
}

pub fn read(call: &mut Call) -> Result<Fabric> {
    found(call.world.fabrics.by_specifier(call.arg(0)))
}

pub fn create(call: &mut Call) -> Result<Fabric> {
    call.require_admin_for_endpoint()?;
    let id = call.world.fabrics.next_id();
    let (name, class_type) = read_names(call, id)?;
    Ok(fabrics::add(call.world, id, name.unwrap_or_else(|| format!("fabric-{id}")), class_type))
}

pub fn update(call: &mut Call) -> Result<Fabric> {
    let mut fabric = read(call)?;
    call.require_admin_for_object()?;
    let (name, class_type) = read_names(call, fabric.id)?;
    fabric.name = name.unwrap_or(fabric.name);
    fabric.class_type = class_type.or(fabric.class_type);
    Ok(call.world.fabrics.put(fabric))
}

/// The name and the class type.
fn read_names(call: &Call, id: Id) -> Result<(Option<String>, Option<String>)> {
    let mut form = Form::new(call.form);
    let name = form.parse("name", |name| {
        if !is_word(name, "-") {
            Err(format!("Invalid fabric name: {name}."))
        } else if is_numbered_for_another(name, "fabric-", id) {
            Err("Reserved fabric name.".into())
        } else {
            Ok(name.to_owned())
        }
    });
    if let Some(name) = &name {
        require_unique(&mut form, &call.world.fabrics, id, name, "Fabric");
    }
    let class_type = form.matching("class_type", is_label).map(Into::into);
    form.check().map(|()| (name, class_type))
}

/// Whether the name is the one that MAAS would make up for an object with another id.
pub fn is_numbered_for_another(name: &str, prefix: &str, id: Id) -> bool {
    name.strip_prefix(prefix)
        .and_then(|n| n.parse::<u64>().ok())
        .is_some_and(|n| n != u64::from(id))
}

pub fn delete(call: &mut Call) -> Result<()> {
    let fabric = read(call)?;
    call.require_admin_for_object()?;
    if fabric.id == DEFAULT_FABRIC {
        return Err(Error::bad_request("This fabric is the default fabric, it cannot be deleted."));
    }
    let mut subnets: Vec<_> =
        fabrics::subnets(call.world, fabric.id).map(|s| s.cidr.to_string()).collect();
    subnets.sort();
    let interfaces: Vec<_> = fabrics::interfaces(call.world, fabric.id).collect();
    for (users, what) in
        [(subnets, "subnets are still present"), (interfaces, "interfaces are still connected")]
    {
        if !users.is_empty() {
            let message =
                format!("Can't delete fabric; the following {what}: {}", users.join(", "));
            return Err(Error::bad_request(message));
        }
    }
    fabrics::remove(call.world, fabric.id);
    Ok(())
}
