//! The endpoints of machines, devices and rack controllers.

pub mod allocation;
pub mod deployment;
pub mod devices;
pub mod drivers;
pub mod events;
pub mod filters;
pub mod gateways;
pub mod hardware;
mod identity;
pub mod installation;
pub mod interface_form;
pub mod interfaces;
pub mod links;
pub mod machines;
pub mod models;
pub mod os;
pub mod power;
pub mod power_settings;
pub mod release;
pub mod rescue;
pub mod scripts;
pub mod vms;

use super::access::{self, Permission};
use super::prelude::*;

/// Nodes to render as they are stored now. A rule that returns a [`Node`] has that copy rendered
/// instead. Many do, because MAAS often replies with the node as it was before the action.
pub enum Stored {
    One(Id),
    List(Vec<Id>),
}

pub fn read(call: &Call, kind: Option<NodeKind>) -> Result<Stored> {
    Ok(Stored::One(access::find(call, kind, Permission::View)?.id))
}
