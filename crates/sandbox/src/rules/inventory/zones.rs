//! Zones.

use super::read_name;
use crate::rules::prelude::*;

pub fn list(call: &mut Call) -> Result<Vec<Zone>> {
    Ok(call.world.zones.select(|_| true))
}

pub fn read(call: &mut Call) -> Result<Zone> {
    found(call.world.zones.named(call.arg(0)))
}

pub fn create(call: &mut Call) -> Result<Zone> {
    call.require_admin_for_endpoint()?;
    let id = call.world.zones.next_id();
    save(call, Zone { id, ..Zone::default() })
}

pub fn update(call: &mut Call) -> Result<Zone> {
    call.require_admin_for_endpoint()?;
    let zone = read(call)?;
    save(call, zone)
}

fn save(call: &mut Call, mut zone: Zone) -> Result<Zone> {
    let mut form = Form::new(call.form);
    read_name(&mut form, &call.world.zones, (zone.id, &mut zone.name), "Physical zone", is_label);
    call.form.assign("description", &mut zone.description);
    form.check()?;
    Ok(call.world.zones.put(zone))
}

pub fn delete(call: &mut Call) -> Result<()> {
    call.require_admin_for_endpoint()?;
    let Ok(zone) = read(call) else { return Ok(()) };
    if zone.id == DEFAULT_ZONE {
        return Err(Error::bad_request("This zone is the default zone, it cannot be deleted."));
    }
    call.world.nodes.update_where(|node| node.zone == zone.id, |node| node.zone = DEFAULT_ZONE);
    call.world.vm_hosts.update_where(|host| host.zone == zone.id, |host| host.zone = DEFAULT_ZONE);
    call.world.zones.remove(zone.id);
    Ok(())
}
