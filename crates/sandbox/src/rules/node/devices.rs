//! Devices: nodes that MAAS only gives addresses and names to.

use super::identity;
use crate::rules::access::{self, Permission};
use crate::rules::prelude::*;
use crate::rules::store::nodes;

pub fn create(call: &mut Call) -> Result<Node> {
    let mut device = nodes::new(call.world, NodeKind::Device);
    device.owner = Some(call.user);
    let mut form = Form::new(call.form);
    let macs = identity::read_macs(&mut form, call.world, true);
    read_fields(&mut form, call.world, &mut device)?;
    identity::finish_new(call.world, &mut device, macs);
    Ok(nodes::save(call.world, device))
}

pub fn update(call: &mut Call) -> Result<Node> {
    let mut device = access::find(call, Some(NodeKind::Device), Permission::Edit)?.clone();
    read_fields(&mut Form::new(call.form), call.world, &mut device)?;
    Ok(nodes::save(call.world, device))
}

fn read_fields(form: &mut Form, world: &mut World, device: &mut Node) -> Result<()> {
    if let Some(parent) = form.reference("parent", |system_id| world.node(system_id)) {
        (device.parent, device.domain) = (Some(parent.id), parent.domain);
    }
    identity::read(form, world, device);
    form.check()
}

pub fn delete(call: &mut Call) -> Result<()> {
    let device = access::find(call, Some(NodeKind::Device), Permission::Edit)?.clone();
    nodes::remove(call.world, &device);
    Ok(())
}
