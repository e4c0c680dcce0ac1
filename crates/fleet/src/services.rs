//! The way from a [`Fleet`] to each of its services.

use maas::Capabilities;

use crate::{
    Allocations, Dns, Fleet, Interfaces, Locks, Lookup, Machines, Network, Poller, Power, Prefetch,
    Recovery, Tenancies, Windows,
};

impl Fleet {
    pub fn allocations(&self) -> Allocations<'_> {
        Allocations { fleet: self }
    }

    pub fn capabilities(&self) -> Capabilities<'_> {
        self.client.capabilities()
    }

    pub fn dns(&self) -> Dns<'_> {
        Dns { fleet: self }
    }

    pub fn interfaces(&self) -> Interfaces<'_> {
        Interfaces { fleet: self }
    }

    pub fn locks(&self) -> Locks<'_> {
        Locks { fleet: self }
    }

    pub fn lookup(&self) -> Lookup<'_> {
        Lookup { fleet: self }
    }

    pub fn machines(&self) -> Machines<'_> {
        Machines { fleet: self }
    }

    pub fn poller(&self) -> Poller<'_> {
        Poller { fleet: self }
    }

    pub fn power(&self) -> Power<'_> {
        Power { fleet: self }
    }

    pub fn prefetch(&self) -> Prefetch<'_> {
        Prefetch { fleet: self }
    }

    pub fn recovery(&self) -> Recovery<'_> {
        Recovery { fleet: self }
    }

    pub fn tenancies(&self) -> Tenancies<'_> {
        Tenancies { fleet: self }
    }

    pub fn windows(&self) -> Windows<'_> {
        Windows { fleet: self }
    }

    pub fn network(&self) -> Network<'_> {
        Network::new(self)
    }
}
