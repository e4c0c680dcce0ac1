//! The services that all resources of a run share. Knows nothing of Terraform.
//!
//! A call gets a [`Fleet`], which has its deadline, and reaches each service through that:
//! `fleet.machines().get(id)`, `fleet.locks().take(id)`.

// Nearly every value here comes from MAAS, the CLI or a user, so none may cause a panic.
#![cfg_attr(
    not(test),
    warn(
        clippy::expect_used,
        clippy::indexing_slicing,
        clippy::panic,
        clippy::string_slice,
        clippy::unreachable,
        clippy::unwrap_used
    )
)]

pub mod allocations;
pub mod bmc;
pub mod commissioning;
pub mod deployments;
mod dns;
mod edit;
mod error;
mod guard;
mod handle;
pub mod images;
mod interfaces;
mod managers;
mod network;
pub mod operations;
pub mod power;
mod reads;
mod recovery;
pub mod reinstalls;
pub mod releases;
mod services;
pub mod storage;
mod tags;
mod usage;
pub mod vms;
mod window;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use dns::{AddressFamily, Dns, Domains, WantedAddresses};
pub use edit::Windows;
pub use error::{Error, Refusal, Result, label, only, require_unlocked};
pub use guard::{Locks, MachineGuard};
pub use handle::{Fleet, Settings};
pub use interfaces::{
    Ask, Clash, Failure, Handover, Interfaces, LinkMemo, Observed, Outcome, PlannedLinks, Progress,
    Request, Unfinished, Watch, add_subnet, add_vlan, fields_of, nics, survey, survey_site,
};
pub use layout::network::EditKind;
pub use managers::{Aspect, Manager, Managers, Namer};
pub use network::{
    AbandonedRange, Coming, ComingSite, ComingSubnet, Dhcp, Growth, NetworkError, Ranges, Span,
    Subnets,
};

pub use reads::hardware::{Hardware, KnownDisk};
pub use reads::lists::Lists;
pub use reads::lookup::{Lookup, looks_like_id, may_be_id};
pub use reads::machines::Machines;
pub use reads::network::Network;
pub use reads::nodes::Node;
pub use reads::poller::Poller;
pub use reads::prefetch::Prefetch;
pub use reads::tenancy::Tenancies;
pub use reads::workers::Call;
pub use recovery::{
    DEFAULT_LEASE, Left, Life, Record, Recovery, SavedPower, Topic, Work,
    released_allocation_topic, workspace,
};
pub use tags::Tags;
pub use usage::{STILL_IN_USE, Usage, Users};
pub use window::tag_name as window_tag;

/// Is told of each step of a long piece of work, in words for the user.
pub type OnStep<'a> = &'a (dyn Fn(String) + Sync);

/// No code here leaves shared state half changed when it panics, so poison means nothing.
fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
