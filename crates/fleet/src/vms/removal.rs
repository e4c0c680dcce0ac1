//! Deletes a VM host. MAAS drops the records of its VMs with it, in any status, so this looks first.

use std::sync::Arc;

use maas::{Machine, MachineFilter, Named as _, Status, VmHost, VmHostId, VmHostKind};

use super::Vms;
use crate::{Result, Users, commissioning};

/// What goes with a VM host.
#[derive(Clone, Copy, Default)]
pub struct Removal {
    /// The records of the VMs that nobody uses.
    pub forgets_idle_vms: bool,
    /// The deployment of its machine, and so any other VM host on that.
    pub releases_machine: bool,
}

/// Whether nobody uses the machine.
pub fn is_idle(machine: &Machine) -> bool {
    machine.status == Status::Ready
        || commissioning::is_unfinished(machine)
        || (machine.status == Status::Broken && machine.owner.is_none())
}

impl Vms<'_> {
    /// The VMs of these hosts, from a new read.
    pub async fn of(self, hosts: &[VmHost]) -> Result<Vec<Arc<Machine>>> {
        let pod = hosts.iter().map(|it| it.name.clone()).collect();
        let filter = MachineFilter { pod, ..MachineFilter::default() };
        let mut vms = self.fleet.machines().list(&filter).await?;
        // The filter goes by name, which another host may have too.
        let is_there = |id| hosts.iter().any(|host| host.id == id);
        vms.retain(|vm| vm.pod.is_some() && vm.vm_host().is_none_or(is_there));
        Ok(vms)
    }

    /// The VMs whose records MAAS would delete with the host.
    pub async fn lost_with(self, host: &VmHost) -> Result<Vec<Arc<Machine>>> {
        // Only a cluster or a machine ties a host to others.
        if host.r#type != VmHostKind::Lxd && host.host.system_id.is_none() {
            return self.of(std::slice::from_ref(host)).await;
        }
        let mut others = self.fleet.lists().fresh().all::<VmHost>().await?.to_vec();
        others.retain(|it| it.id != host.id);
        let mut hosts = vec![host.clone()];
        hosts.extend(self.cluster_peers(host, &others).await?);
        // For a server that it does not know, MAAS makes a machine without power. It deletes that
        // with any of the hosts on it, and every VM there is its child.
        others.retain(|it| it.host.system_id.is_some() && it.host == host.host);
        if let Some(system_id) = host.host.system_id.as_ref().filter(|_| !others.is_empty())
            && self
                .fleet
                .machines()
                .get(system_id)
                .await?
                .is_some_and(|it| it.power_type.is_empty())
        {
            hosts.extend(others);
        }
        self.of(&hosts).await
    }

    /// MAAS deletes a whole LXD cluster with any member. Members share a certificate and a project.
    async fn cluster_peers(self, host: &VmHost, others: &[VmHost]) -> Result<Vec<VmHost>> {
        let (hosts, mut peers) = (self.fleet.client.vm_hosts(), Vec::new());
        let others = Vec::from_iter(others.iter().filter(|it| it.r#type == VmHostKind::Lxd));
        if host.r#type != VmHostKind::Lxd || others.is_empty() {
            return Ok(peers);
        }
        let own = hosts.connection(host.id).await?;
        if hosts.clusters().await?.iter().any(|it| own.text("project") == Some(it.project.as_str()))
        {
            for other in others {
                let theirs = hosts.connection(other.id).await?;
                let is_shared =
                    |key| theirs.text(key).map(str::trim) == own.text(key).map(str::trim);
                if is_shared("certificate") && is_shared("project") {
                    peers.push(other.clone());
                }
            }
        }
        Ok(peers)
    }

    /// Deletes the host, unless more would go with it than `removal` allows.
    pub async fn remove(self, id: VmHostId, removal: Removal) -> Result<()> {
        let (_turn, hosts) = (self.turn(id).await?, self.fleet.client.vm_hosts());
        let Some(host) = hosts.find(id).await? else { return Ok(()) };
        let vms = self.lost_with(&host).await?;
        let kept = vms.iter().filter(|vm| !(removal.forgets_idle_vms && is_idle(vm)));
        let mut users =
            Vec::from_iter(kept.map(|vm| format!("VM {} ({})", vm.hostname, vm.status)));
        if let Some(system_id) = host.host.system_id.as_ref().filter(|_| removal.releases_machine) {
            let others = hosts.on(system_id).await?.into_iter().filter(|it| it.id != id);
            users.extend(others.map(|it| format!("VM host {} on its machine", it.describe())));
        }
        Users::new(format!("VM host {}", host.name), users).require_none()?;
        hosts.delete(id).await?;
        for system_id in vms.iter().map(|vm| &vm.system_id).chain(&host.host.system_id) {
            self.fleet.machines().forget(system_id);
        }
        Ok(())
    }
}
