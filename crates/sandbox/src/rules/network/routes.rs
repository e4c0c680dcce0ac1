//! Static routes.

use super::subnets;
use crate::rules::prelude::*;

pub fn list(call: &mut Call) -> Result<Vec<StaticRoute>> {
    Ok(call.world.routes.select(|_| true))
}

pub fn read(call: &mut Call) -> Result<StaticRoute> {
    found(call.world.routes.by_id(call.arg(0)))
}

pub fn create(call: &mut Call) -> Result<StaticRoute> {
    call.require_admin_for_endpoint()?;
    save(call, None)
}

pub fn update(call: &mut Call) -> Result<StaticRoute> {
    let route = read(call)?;
    call.require_admin_for_object()?;
    save(call, Some(&route))
}

pub fn delete(call: &mut Call) -> Result<()> {
    let id = read(call)?.id;
    call.require_admin_for_object()?;
    call.world.routes.remove(id);
    Ok(())
}

fn save(call: &mut Call, old: Option<&StaticRoute>) -> Result<StaticRoute> {
    let id = old.map_or_else(|| call.world.routes.next_id(), |old| old.id);
    let world = &*call.world;
    let mut form = Form::new(call.form);
    form.require_or_keep(&["source", "destination", "gateway_ip"], old.is_none());
    let mut subnet = |key, stored: Option<Id>| {
        let sent = form.reference(key, |text| subnets::by_specifier(world, text));
        sent.or_else(|| world.subnets.get(stored?))
    };
    let source = subnet("source", old.map(|old| old.source));
    let destination = subnet("destination", old.map(|old| old.destination));
    let gateway = form.ip("gateway_ip").or(old.map(|old| old.gateway));
    let metric = form.number("metric", 0..=INT_MAX).or(old.map(|old| old.metric)).unwrap_or(0);
    let ((source, destination), gateway) = form.check_with(source.zip(destination).zip(gateway))?;

    let route = StaticRoute { id, source: source.id, destination: destination.id, gateway, metric };
    let key = |route: &StaticRoute| (route.source, route.destination, route.gateway);
    if source.id == destination.id {
        form.reject(WHOLE_FORM, "source and destination cannot be the same subnet.");
    } else if source.cidr.addr().is_ipv4() != destination.cidr.addr().is_ipv4() {
        form.reject(WHOLE_FORM, "source and destination must be the same IP version.");
    } else if !source.cidr.contains(&gateway) {
        form.reject("gateway_ip", format!("Enter an IP address in {}.", source.cidr));
        form.reject(WHOLE_FORM, "gateway_ip must be with in the source subnet.");
    } else if world.routes.iter().any(|other| other.id != id && key(other) == key(&route)) {
        let message = "Static route with this Source, Destination and Gateway IP already exists.";
        form.reject(WHOLE_FORM, message);
    }
    form.check()?;
    Ok(call.world.routes.put(route))
}
