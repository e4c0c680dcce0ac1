//! Why a change to a subnet, a range or a DNS name was refused.

use explain::Explain;
use ipnet::IpNet;

use super::Span;
use super::picks::ATTEMPTS;
use crate::Error;
use crate::usage::{STILL_IN_USE, Users};

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum NetworkError {
    #[error("{network} would overlap with subnet {}", others.join(" and "))]
    SubnetsOverlap { network: IpNet, others: Vec<String> },
    #[error(
        "{} That would be left outside {network}. Remove or move it first, in an apply of its own. \
         If an item of a `count` has shifted, key the subnets with `for_each` and add `moved` blocks",
        users.sentence()
    )]
    LeftOutside { users: Users, network: IpNet },
    #[error("{span} overlaps the {}. {cause}", others.join(" and the "))]
    RangesOverlap { span: Span, others: Vec<String>, cause: String },
    #[error("{span} would cover {}. {advice}", addresses.join(", "))]
    CoversAddresses { span: Span, addresses: Vec<String>, advice: &'static str },
    #[error(
        "the {range} is the last that DHCP serves on VLAN {vlan}. Turn DHCP off or add another \
         dynamic range first. Naming the range in `ip_ranges` of `maas_vlan_dhcp` gives a destroy \
         that order"
    )]
    LastDynamicRange { range: String, vlan: String },
    #[error("MAAS cannot tell what is free in {cidr}. Give the ends")]
    Unmanaged { cidr: String },
    #[error("{cidr} has no block of {size} free addresses")]
    Full { cidr: String, size: u64 },
    #[error("each of {ATTEMPTS} blocks in {cidr} was taken first. Apply again")]
    Outrun { cidr: String },
    #[error(
        "{fqdn} is the `hostname` of a `maas_ip_address` ({address}), and has a `maas_dns_record` \
         whose `data` lacks that address. Each would undo the other. Remove `hostname`, and put the \
         address in the record's `data`"
    )]
    ContestedName { fqdn: String, address: String },
    /// A change failed, and so did taking it back.
    #[error("{}.\n\n{advice}", cause.to_string().trim_end_matches('.'))]
    NotUndone { cause: Box<Error>, advice: String },
}

impl NetworkError {
    pub(super) fn not_undone(cause: Error, advice: String) -> Error {
        Self::NotUndone { cause: Box::new(cause), advice }.into()
    }
}

impl Explain for NetworkError {
    fn summary(&self) -> String {
        let summary = match self {
            Self::SubnetsOverlap { .. } => "The subnet overlaps another",
            Self::LeftOutside { .. } => STILL_IN_USE,
            Self::RangesOverlap { .. } => "The range overlaps another",
            Self::CoversAddresses { .. } => "The range covers addresses in use",
            Self::LastDynamicRange { .. } => "DHCP needs this range",
            Self::Unmanaged { .. } => "The subnet is not managed",
            Self::Full { .. } => "The subnet is full",
            Self::Outrun { .. } => "Another run keeps taking the free addresses",
            Self::ContestedName { .. } => "Two resources set the addresses of one name",
            Self::NotUndone { cause, .. } => return cause.summary(),
        };
        summary.into()
    }

    fn suspects(&self) -> Vec<String> {
        match self {
            Self::SubnetsOverlap { .. } | Self::LeftOutside { .. } => vec!["cidr".into()],
            Self::RangesOverlap { .. } => vec!["start_ip".into(), "ip_ranges".into()],
            Self::NotUndone { cause, .. } => cause.suspects(),
            _ => Vec::new(),
        }
    }

    fn is_passing(&self) -> bool {
        matches!(self, Self::NotUndone { cause, .. } if cause.is_passing())
    }
}
