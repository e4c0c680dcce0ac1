//! What a run reads from MAAS. Each answer is shared by all resources until a write outdates it.

pub(crate) mod aliases;
pub(crate) mod batch;
mod events;
pub(crate) mod hardware;
pub(crate) mod lists;
pub(crate) mod lookup;
pub(crate) mod machines;
pub(crate) mod network;
pub(crate) mod nodes;
pub(crate) mod outdated;
pub(crate) mod poller;
pub(crate) mod prefetch;
pub(crate) mod queries;
pub(crate) mod slot;
pub(crate) mod tenancy;
pub(crate) mod workers;
