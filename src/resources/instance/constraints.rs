//! What a machine must satisfy, and whether the one that is held still does.

use std::sync::Arc;

use super::originals::Originals;
use crate::prelude::*;

/// What the machine must satisfy.
#[derive(Model)]
pub struct AllocateParams {
    /// This very machine, by hostname or FQDN.
    #[tf(unread)]
    hostname: Option<Text>,
    /// This very machine, by system id.
    #[tf(unread)]
    system_id: Option<Text>,
    /// Name of the zone that it is in.
    #[tf(unread)]
    zone: Option<Text>,
    /// Names of zones that it is not in.
    #[tf(unread)]
    not_in_zone: Option<Set<String>>,
    /// Name of the resource pool that it is in.
    #[tf(unread)]
    pool: Option<Text>,
    /// Its architecture, such as `amd64` or `arm64/generic`.
    #[tf(unread)]
    architecture: Option<Text>,
    /// Fewest CPU cores.
    #[tf(unread, default = 0, range = 0..=i64::MAX)]
    min_cpu_count: i64,
    /// Least memory, in MiB.
    #[tf(unread, default = 0, range = 0..=i64::MAX)]
    min_memory: i64,
    /// Tags that it has, all of them.
    #[tf(unread)]
    tags: Option<Set<String>>,
    /// Tags that it has none of.
    #[tf(unread)]
    not_tags: Option<Set<String>>,
    /// Subnets that it is linked to, as MAAS's specifiers: a CIDR, `name:web` or `vid:100`. It
    /// must be linked to every subnet that they match. One may be a space, such as `space:dmz`,
    /// which asks for an interface on any VLAN of that space.
    #[tf(unread)]
    subnets: Option<Set<String>>,
    /// Least sizes of its disks in GB, the root disk first, each with optional tags, such as
    /// `100(ssd),2000`.
    #[tf(unread)]
    storage: Option<Text>,
    /// Lets a VM host compose a new VM when no machine matches. MAAS deletes that VM on release.
    #[tf(unread, default = false)]
    pub allow_compose: bool,
}

/// As a subnet specifier, a space would ask for a link to every one of its subnets.
fn is_space(specifier: &str) -> bool {
    specifier.starts_with("space:")
}

impl AllocateParams {
    pub fn validate(block: &Draft<Self>) -> Result<()> {
        if block
            .get(Self::SUBNETS)
            .is_some_and(|all| all.iter().filter(|it| is_space(it)).count() > 1)
        {
            let detail = "MAAS would take a machine that is in any one of the spaces. Name one \
                          space, and a subnet of each other one.";
            return Err(Diagnostic::error("`subnets` names several spaces", detail));
        }
        Ok(())
    }

    pub fn request(&self) -> api::AllocateParams {
        let text = |it: &Option<Text>| it.as_ref().filter(|it| !it.is_empty()).map(Text::to_string);
        let set = |it: &Option<Set<String>>| it.as_ref().map(|it| it.to_vec());
        let specifiers = set(&self.subnets).unwrap_or_default().into_iter();
        let (spaces, subnets) = specifiers.partition(|it| is_space(it));
        api::AllocateParams {
            hostname: text(&self.hostname),
            system_id: text(&self.system_id).map(SystemId::new),
            zone: text(&self.zone),
            not_in_zone: set(&self.not_in_zone),
            pool: text(&self.pool),
            architecture: text(&self.architecture),
            min_cpu_count: Some(self.min_cpu_count),
            min_memory: Some(self.min_memory),
            tags: set(&self.tags),
            not_tags: set(&self.not_tags),
            subnets: Some(subnets),
            vlans: Some(spaces),
            storage: text(&self.storage),
            ..api::AllocateParams::default()
        }
    }

    /// The new constraints that `machine` fails. One in `before` is not held against it.
    pub async fn unmet_by(
        &self,
        cx: &Context,
        before: api::AllocateParams,
        machine: &api::Machine,
        originals: &Originals,
    ) -> Result<Vec<String>> {
        let want = self.request();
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
        let filter = api::MachineFilter { id, subnets, vlans, storage, ..Default::default() };
        if !asked.is_empty() && cx.machines().list_each(&filter).await?.is_empty() {
            let (asked, held) = (asked.join(", "), held("", machine));
            unmet.push(format!("subnets or storage {asked}, but {held}"));
        }
        Ok(unmet)
    }

    /// Has MAAS check the names in the constraints, which it otherwise does only after the release.
    pub async fn check_names(&self, cx: &Context, system_id: &SystemId) -> Result<()> {
        let want = self.request();
        let filter = api::MachineFilter { id: vec![system_id.to_owned()], ..by_place(&want) };
        cx.machines().list_each(&filter).await?;
        named_machine(cx, &want).await.map(drop)
    }
}

/// Each constraint that `machine` fails, as far as its reply shows.
pub fn failures(want: &api::AllocateParams, machine: &api::Machine) -> Vec<(&'static str, String)> {
    let mut failed = Vec::new();
    let mut check = |key, values: &[String], is_met: &dyn Fn(&String) -> bool| {
        failed.extend(values.iter().filter(|it| !is_met(it)).map(|it| (key, it.clone())));
    };
    let all = |values: &Option<Vec<String>>| values.clone().unwrap_or_default();
    let names = [&machine.hostname, &machine.fqdn];
    let family = machine.architecture.split('/').next().unwrap_or_default();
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
fn held(key: &str, machine: &api::Machine) -> String {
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

pub fn by_place(want: &api::AllocateParams) -> api::MachineFilter {
    api::MachineFilter {
        zone: Vec::from_iter(want.zone.clone()),
        pool: Vec::from_iter(want.pool.clone()),
        tags: want.tags.clone().unwrap_or_default(),
        ..api::MachineFilter::default()
    }
}

/// The one machine that the constraints name, if they do.
pub async fn named_machine(
    cx: &Context,
    want: &api::AllocateParams,
) -> Result<Option<Arc<api::Machine>>> {
    let Some(name) = want.system_id.as_deref().or(want.hostname.as_deref()) else {
        return Ok(None);
    };
    let found = match &want.system_id {
        Some(id) => cx.machines().fresh(id).await?,
        None => cx.lookup().machine(name).await?,
    };
    let advice = "A key that is not an administrator's does not see other users' machines.";
    let missing = || no_match(format!("There is no machine {name:?}. {advice}"));
    found.map(Some).ok_or_else(missing)
}

pub fn no_match(detail: String) -> Diagnostic {
    Diagnostic::error("No machine matches", detail).note("Nothing was allocated.")
}
