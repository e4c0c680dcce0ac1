//! Why there is no plan. Interfaces are given by name.

use std::net::IpAddr;

use ipnet::IpNet;
use types::InterfaceKind;

use super::{Loss, Vlan};

#[derive(Clone, Debug, PartialEq)]
pub enum Refusal {
    // The layout breaks a rule of MAAS.
    /// A handle or a link id names nothing.
    Gone,
    /// A new interface lacks its name, its MAC or its VLAN, or has the wrong number of parents.
    Incomplete {
        kind: InterfaceKind,
    },
    NameTaken {
        name: String,
    },
    NameTooLong {
        name: String,
    },
    MacTaken {
        mac: String,
        by: String,
    },
    BuiltOnItself {
        name: String,
    },
    BadParent {
        kind: InterfaceKind,
        parent: String,
        fault: ParentFault,
    },
    /// A VLAN interface needs a tagged VLAN of its parent's fabric.
    VlanNotCarried {
        vlan: Vlan,
        parents_fabric: String,
    },
    /// A VLAN is asked of an interface that is on the VLAN of its bond or bridge.
    VlanOfMaster {
        name: String,
        master: String,
    },
    /// A bridge would take the VLAN interface under it onto another VLAN.
    BridgeMovesParent {
        parent: String,
    },
    /// An MTU is above that of an interface under it, or a disconnected link has a speed.
    Contradictory {
        name: String,
    },
    LinkOnMember {
        name: String,
        master: String,
    },
    SubnetElsewhere {
        name: String,
        vlan: Vlan,
        cidr: IpNet,
        subnets_vlan: Box<Vlan>,
    },
    AddressOutside {
        address: IpAddr,
        cidr: IpNet,
    },
    AddressTaken {
        address: IpAddr,
        by: String,
    },
    /// An interface has one DHCP link at most, and LINK_UP only by itself.
    ModeInTheWay {
        name: String,
        link: String,
    },
    NoGatewayIp {
        cidr: IpNet,
    },
    /// A default gateway needs the mode STATIC or AUTO, and each address family has one.
    BadGateway {
        name: String,
    },

    // The plan would take along something that is out of its scope.
    /// Other interfaces are built on one that is to be deleted.
    InUse {
        name: String,
        children: Vec<String>,
    },
    AddressesLost(Loss),
    /// The links are those of other resources.
    ClaimedLinksLost(Loss),
    /// The links are on an interface that is to be deleted.
    LinksLost(Loss),
}

#[derive(Clone, Debug, PartialEq)]
pub enum ParentFault {
    PartOf(String),
    /// Only NICs can be bonded. No bridge stands on a bridge, and no VLAN interface on another.
    WrongKind(InterfaceKind),
    /// A bond's member can have no other children.
    Carries(Vec<String>),
    Disconnected,
    /// The members of a new bond must be on its VLAN already.
    OnAnotherVlan,
}
