//! Finds the node that a request names, if the caller has the permission.

use super::prelude::*;

#[derive(Clone, Copy)]
pub enum Permission {
    View,
    /// The owner or an admin, or anyone if it has no owner. Not while locked.
    Edit,
    /// Only an admin, and not while the node is locked.
    Admin,
    /// Only an admin, even while the node is locked.
    AdminRead,
}

impl Permission {
    pub fn allows(self, user: User, node: &Node) -> bool {
        let is_admin = user.is_admin;
        let has_access = is_admin || node.owner.is_none_or(|owner| owner == user);
        match self {
            Self::View => has_access,
            Self::Edit => has_access && !node.locked,
            Self::Admin => is_admin && !node.locked,
            Self::AdminRead => is_admin,
        }
    }
}

/// The node that the path names. `None` accepts any kind.
pub fn find<'a>(
    call: &'a Call,
    kind: Option<NodeKind>,
    permission: Permission,
) -> Result<&'a Node> {
    let node =
        call.world.node(call.arg(0)).filter(|node| kind.is_none_or(|kind| node.kind == kind));
    let node = node.ok_or_else(|| {
        Error::not_found(match kind {
            None => "Node",
            Some(NodeKind::Machine) => "Machine",
            Some(NodeKind::Device) => "Device",
            Some(NodeKind::Rack) => "RackController",
        })
    })?;
    if permission.allows(call.user, node) { Ok(node) } else { Err(Error::forbidden("")) }
}

/// A copy of the machine that the path names, for the rule to edit and then save.
pub fn machine(call: &Call, permission: Permission) -> Result<Node> {
    find(call, Some(NodeKind::Machine), permission).cloned()
}
