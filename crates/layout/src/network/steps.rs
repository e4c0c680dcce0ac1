//! What a plan consists of.

use std::net::IpAddr;

use types::{InterfaceKind, LinkId, VlanId};

use super::{Fields, Handle, Layout, Link, WantedLink};

#[derive(Clone, Debug, PartialEq)]
pub struct Plan {
    pub steps: Vec<Step>,
    /// The layout once the steps have run.
    pub result: Layout,
    /// Whether the steps may be wrong because the layout did not know its default gateways.
    pub lacks_gateways: bool,
    /// Whether a step keeps a fabric alive that has no known subnet. If the site lacks subnets, that
    /// step may be needless.
    pub holds_fabric: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Step {
    pub write: Write,
    /// What MAAS does beside what the write asks for.
    pub effects: Vec<Effect>,
}

/// One request to MAAS.
#[derive(Clone, Debug, PartialEq)]
pub enum Write {
    Create {
        interface: Handle,
        kind: InterfaceKind,
        fields: Fields,
    },
    /// Creates a NIC that the same plan deletes again. Whoever runs it picks an unused MAC.
    AddPlaceholder {
        interface: Handle,
        name: String,
        vlan: Option<VlanId>,
    },
    Update {
        interface: Handle,
        fields: Fields,
    },
    Delete {
        interface: Handle,
    },
    AddTag {
        interface: Handle,
        tag: String,
    },
    RemoveTag {
        interface: Handle,
        tag: String,
    },
    Link {
        interface: Handle,
        link: WantedLink,
    },
    Unlink {
        interface: Handle,
        link: Link,
    },
    SetGateway {
        interface: Handle,
        link: LinkId,
    },
    /// MAAS clears only both address families at once.
    ClearGateways,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Effect {
    LinksLost(Loss),
    /// An interface that was built on the deleted one goes too.
    Deleted {
        interface: Handle,
    },
    /// A bond or a bridge takes an interface under it onto its VLAN.
    Moved {
        interface: Handle,
    },
    MtuChanged {
        interface: Handle,
        before: i64,
        after: i64,
    },
}

/// The links that one interface loses to one step.
#[derive(Clone, Debug, PartialEq)]
pub struct Loss {
    /// The interface's name before the step.
    pub name: String,
    pub cause: Cause,
    /// Each as in `AUTO on 192.0.2.0/24`.
    pub links: Vec<String>,
    pub addresses: Vec<IpAddr>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cause {
    /// The interface becomes part of a bond or a bridge.
    Joining(InterfaceKind),
    ChangingVlan,
    Deleting,
    /// A new link displaces LINK_UP, and DHCP of its address family.
    Linking,
}

/// What an edit asks of a Deployed machine.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum EditKind {
    /// Only names, MACs, tags, link state and speeds, which MAAS takes on a Deployed machine.
    Direct,
    NeedsWindow,
}

impl Plan {
    /// `None` if there is nothing to write.
    pub fn edit_kind(&self) -> Option<EditKind> {
        self.steps.iter().map(|step| step.write.edit_kind()).max()
    }
}

impl Write {
    pub fn edit_kind(&self) -> EditKind {
        match self {
            Self::AddTag { .. } | Self::RemoveTag { .. } => EditKind::Direct,
            Self::Update { fields, .. } => fields.edit_kind(),
            _ => EditKind::NeedsWindow,
        }
    }

    pub fn interface(&self) -> Option<Handle> {
        match self {
            Self::Create { interface, .. }
            | Self::AddPlaceholder { interface, .. }
            | Self::Update { interface, .. }
            | Self::Delete { interface }
            | Self::AddTag { interface, .. }
            | Self::RemoveTag { interface, .. }
            | Self::Link { interface, .. }
            | Self::Unlink { interface, .. }
            | Self::SetGateway { interface, .. } => Some(*interface),
            Self::ClearGateways => None,
        }
    }
}
