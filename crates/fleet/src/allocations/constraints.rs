//! Whether a machine satisfies the constraints of an allocation.

use std::sync::Arc;

use maas::{AllocateParams, Machine, MachineFilter, SystemId};

use super::{AllocationError, Allocations, Originals};
use crate::Result;

impl Allocations<'_> {
    /// Describes each constraint in `want` that `machine` fails, unless `before` had it too.
    pub async fn unmet(
        self,
        want: AllocateParams,
        before: AllocateParams,
        machine: &Machine,
        originals: &Originals,
    ) -> Result<Vec<String>> {
        // The name and tags that the instance gave it do not count.
        let found = originals.as_found(machine);
        let mut unmet = failures(&want, &found);
        let (excused, renamed) = (failures(&before, &found), failures(&want, machine));
        unmet.retain(|it| !excused.contains(it) && (it.0 != "hostname" || renamed.contains(it)));
        let mut unmet: Vec<String> = unmet
            .iter()
            .map(|(key, it)| format!("{key} {it}, but {}", held(key, &found)))
            .collect();

        let mut subnets = want.subnets.unwrap_or_default();
        subnets.retain(|subnet| !before.subnets.iter().flatten().any(|old| old == subnet));
        let storage = want.storage.filter(|storage| Some(storage) != before.storage.as_ref());
        let vlans = want.vlans.filter(|it| Some(it) != before.vlans.as_ref()).unwrap_or_default();
        let asked = [subnets.clone(), vlans.clone(), Vec::from_iter(storage.clone())].concat();
        let id = vec![machine.system_id.clone()];
        let filter = MachineFilter { id, subnets, vlans, storage, ..Default::default() };
        if !asked.is_empty() && self.fleet.machines().list_each(&filter).await?.is_empty() {
            let (asked, held) = (asked.join(", "), held("", machine));
            unmet.push(format!("subnets or storage {asked}, but {held}"));
        }
        Ok(unmet)
    }

    /// Has MAAS check the names in the constraints, which it otherwise does only after the release.
    pub async fn check_names(
        self,
        want: &AllocateParams,
        system_id: &SystemId,
    ) -> Result<(), AllocationError> {
        let filter = MachineFilter { id: vec![system_id.to_owned()], ..by_place(want) };
        self.fleet.machines().list_each(&filter).await?;
        self.named_machine(want).await.map(drop)
    }

    /// The one machine that the constraints name, if they do.
    pub async fn named_machine(
        self,
        want: &AllocateParams,
    ) -> Result<Option<Arc<Machine>>, AllocationError> {
        let Some(name) = want.system_id.as_deref().or(want.hostname.as_deref()) else {
            return Ok(None);
        };
        let found = match &want.system_id {
            Some(id) => self.fleet.machines().fresh(id).await?,
            None => self.fleet.lookup().machine(name).await?,
        };
        found.map(Some).ok_or_else(|| AllocationError::NoSuchMachine { name: name.to_owned() })
    }
}

/// Each constraint that `machine` fails, as far as its reply shows.
pub(super) fn failures(want: &AllocateParams, machine: &Machine) -> Vec<(&'static str, String)> {
    let mut failed = Vec::new();
    let mut check = |key, values: &[String], is_met: &dyn Fn(&String) -> bool| {
        failed.extend(values.iter().filter(|it| !is_met(it)).map(|it| (key, it.clone())));
    };
    let all = |values: &Option<Vec<String>>| values.clone().unwrap_or_default();
    let names = [&machine.hostname, &machine.fqdn];
    let family = maas::arch_family(&machine.architecture);
    let system_id = want.system_id.as_ref().map(SystemId::to_string);
    check("system_id", system_id.as_slice(), &|id| id == machine.system_id.as_str());
    check("hostname", want.hostname.as_slice(), &|name| {
        names.iter().any(|own| own.eq_ignore_ascii_case(name))
    });
    check("zone", want.zone.as_slice(), &|zone| *zone == machine.zone.name);
    check("not_in_zone", &all(&want.not_in_zone), &|zone| *zone != machine.zone.name);
    check("pool", want.pool.as_slice(), &|pool| *pool == machine.pool.name);
    check("architecture", want.architecture.as_slice(), &|name| {
        *name == machine.architecture || name == family
    });
    check("tags", &all(&want.tags), &|tag| machine.tag_names.contains(tag));
    check("not_tags", &all(&want.not_tags), &|tag| !machine.tag_names.contains(tag));
    for (key, least, has) in [
        ("min_cpu_count", want.min_cpu_count, machine.cpu_count),
        ("min_memory", want.min_memory, machine.memory),
    ] {
        failed.extend(least.filter(|least| *least > has).map(|least| (key, least.to_string())));
    }
    failed
}

/// What `machine` has where the constraint `key` asks for something else.
fn held(key: &str, machine: &Machine) -> String {
    match key {
        "system_id" => format!("it is {}", machine.system_id),
        "hostname" => format!("it is {}", machine.fqdn),
        "zone" | "not_in_zone" => format!("it is in {}", machine.zone.name),
        "pool" => format!("it is in {}", machine.pool.name),
        "architecture" => format!("it is {}", machine.architecture),
        "tags" | "not_tags" => format!("it has the tags {:?}", machine.tag_names),
        "min_cpu_count" => format!("it has {} cores", machine.cpu_count),
        "min_memory" => format!("it has {} MiB", machine.memory),
        _ => {
            let links = machine.interface_set.iter().flat_map(|nic| &nic.links);
            let subnets =
                Vec::from_iter(links.filter_map(|link| Some(&link.subnet.as_ref()?.cidr)));
            let disks = machine.blockdevice_set.iter().map(|disk| disk.size / 1_000_000_000);
            format!("it is on {subnets:?}, with disks of {:?} GB", Vec::from_iter(disks))
        }
    }
}

pub(super) fn by_place(want: &AllocateParams) -> MachineFilter {
    MachineFilter {
        zone: Vec::from_iter(want.zone.clone()),
        pool: Vec::from_iter(want.pool.clone()),
        tags: want.tags.clone().unwrap_or_default(),
        ..MachineFilter::default()
    }
}

/// Whether `machine` meets the constraints, as far as its reply shows.
pub fn satisfies(want: &AllocateParams, machine: &Machine) -> bool {
    failures(want, machine).is_empty()
}

/// Whether `machine` is not the one that `want` asks for by name.
pub fn is_another(want: &AllocateParams, machine: &Machine) -> bool {
    failures(want, machine).iter().any(|(key, _)| ["system_id", "hostname"].contains(key))
}
