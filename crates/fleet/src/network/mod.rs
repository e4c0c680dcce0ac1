//! Writes to subnets, IP ranges and DHCP, with the checks that MAAS leaves out.

mod coming;
mod coming_site;
mod dhcp;
mod error;
mod growth;
mod picks;
mod ranges;
mod span;
mod subnets;

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use maas::{IpRange, Vlan, VlanId};

pub use coming::Coming;
pub use coming_site::{ComingSite, ComingSubnet};
pub use dhcp::Dhcp;
pub use error::NetworkError;
pub use growth::Growth;
pub use picks::AbandonedRange;
pub use ranges::Ranges;
pub use span::Span;
pub use subnets::Subnets;

use crate::usage;

#[derive(Default)]
pub(crate) struct State {
    /// Held from the check for overlapping subnets until the write.
    subnet_turn: tokio::sync::Mutex<()>,
    /// Held by the one `RangeWriter`.
    range_turn: tokio::sync::Mutex<()>,
    last_pick: Mutex<Option<maas::IpRangeId>>,
    ranges_before: tokio::sync::OnceCell<Arc<[IpRange]>>,
    /// The VLANs on which this run has turned DHCP off, as they were before.
    dhcp_before: Mutex<HashMap<VlanId, Vlan>>,
    coming: Mutex<coming::Planned>,
    pub(crate) ignored_vlans: usage::IgnoredVlans,
}
