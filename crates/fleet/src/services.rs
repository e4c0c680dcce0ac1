//! The way from a [`Fleet`] to each of its services.

use maas::Capabilities;

use crate::allocations::Allocations;
use crate::bmc::Bmcs;
use crate::commissioning::Commissioner;
use crate::deployments::Deployments;
use crate::images::Images;
use crate::operations::Operations;
use crate::power::Power;
use crate::reinstalls::Reinstalls;
use crate::releases::Releases;
use crate::storage::Storage;
use crate::vms::Vms;
use crate::{
    Coming, Dhcp, Dns, Domains, Fleet, Interfaces, Lists, Locks, Lookup, Machines, Managers,
    Network, Poller, Prefetch, Ranges, Recovery, Subnets, Tags, Tenancies, Usage, Windows,
};

impl Fleet {
    pub fn allocations(&self) -> Allocations<'_> {
        Allocations { fleet: self }
    }

    pub fn bmcs(&self) -> Bmcs<'_> {
        Bmcs { fleet: self }
    }

    pub fn capabilities(&self) -> Capabilities<'_> {
        self.client.capabilities()
    }

    pub fn coming(&self) -> Coming<'_> {
        Coming { fleet: self }
    }

    pub fn commissioning(&self) -> Commissioner<'_> {
        Commissioner { fleet: self }
    }

    pub fn deployments(&self) -> Deployments<'_> {
        Deployments { fleet: self }
    }

    pub fn dhcp(&self) -> Dhcp<'_> {
        Dhcp { fleet: self }
    }

    pub fn dns(&self) -> Dns<'_> {
        Dns { fleet: self }
    }

    pub fn images(&self) -> Images<'_> {
        Images { fleet: self }
    }

    pub fn interfaces(&self) -> Interfaces<'_> {
        Interfaces { fleet: self }
    }

    pub fn domains(&self) -> Domains<'_> {
        Domains { fleet: self }
    }

    pub fn lists(&self) -> Lists<'_> {
        Lists { fleet: self, since: None }
    }

    pub fn locks(&self) -> Locks<'_> {
        Locks { fleet: self }
    }

    pub fn lookup(&self) -> Lookup<'_> {
        Lookup { fleet: self, since: tokio::time::Instant::now() }
    }

    pub fn machines(&self) -> Machines<'_> {
        Machines { fleet: self }
    }

    pub fn managers(&self) -> Managers<'_> {
        Managers { fleet: self }
    }

    pub fn operations(&self) -> Operations<'_> {
        Operations { fleet: self }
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

    pub fn ranges(&self) -> Ranges<'_> {
        Ranges { fleet: self }
    }

    pub fn recovery(&self) -> Recovery<'_> {
        Recovery { fleet: self }
    }

    pub fn reinstalls(&self) -> Reinstalls<'_> {
        Reinstalls { fleet: self }
    }

    pub fn releases(&self) -> Releases<'_> {
        Releases { fleet: self }
    }

    pub fn storage(&self) -> Storage<'_> {
        Storage { fleet: self }
    }

    pub fn subnets(&self) -> Subnets<'_> {
        Subnets { fleet: self }
    }

    pub fn tags(&self) -> Tags<'_> {
        Tags { fleet: self }
    }

    pub fn tenancies(&self) -> Tenancies<'_> {
        Tenancies { fleet: self }
    }

    pub fn usage(&self) -> Usage<'_> {
        Usage { fleet: self }
    }

    pub fn vms(&self) -> Vms<'_> {
        Vms { fleet: self }
    }

    pub fn windows(&self) -> Windows<'_> {
        Windows { fleet: self }
    }

    pub fn network(&self) -> Network<'_> {
        Network(self.lists())
    }
}
