//! Composing a VM, on request or for an allocation that no machine meets.

use serde_json::{Value, json};

use super::{STORAGE_POOL, hosts, hypervisors, networks, records, used};
use crate::rules::node::{filters, identity, links};
use crate::rules::prelude::*;
use crate::rules::storage::layouts;
use crate::rules::store::nodes::save;

const DEFAULT_DISK_BYTES: u64 = 8_000_000_000;

pub fn compose(call: &mut Call) -> Result<Value> {
    call.require_admin_for_endpoint()?;
    let host = hosts::read(call)?;
    let node = build(call.world, &host, call.form)?;
    let node = match call.form.is_checked("skip_commissioning") {
        true => make_ready(call.world, node),
        false => records::commission(
            call.world,
            call.user,
            node,
            call.form.filled("interfaces").is_some(),
        )?,
    };
    let uri = format!("/MAAS/api/2.0/machines/{}/", node.system_id);
    Ok(json!({"system_id": node.system_id, "resource_uri": uri}))
}

/// Composes on the first host that can. Of the constraints, only those on size, architecture, zone,
/// tags and the host count: a pool, a name or a subnet is ignored.
pub fn for_allocation(call: &mut Call) -> Option<Node> {
    let (world, params) = (&mut *call.world, call.form);
    let zone = params.filled("zone").and_then(|name| world.zones.named(name)).map(|zone| zone.id);
    let hosts = world.vm_hosts.select(|host| {
        let has_tags =
            |key| params.words(key).iter().all(|tag| host.tags.iter().any(|own| own == tag));
        let allows = |key: &str, own: &str| {
            (params.all(key).is_empty() || params.all(key).contains(&own))
                && !params.all(&format!("not_{key}")).contains(&own)
        };
        zone.is_none_or(|zone| zone == host.zone)
            && has_tags("tags")
            && (params.all("not_tags").is_empty() || !has_tags("not_tags"))
            && allows("pod", &host.name)
            && allows("pod_type", host.power.type_name())
    });
    let whole = |key| {
        Some((params.filled(key)?.parse::<f64>().ok()? as u64).to_string()).filter(|it| it != "0")
    };
    let arch = params
        .filled("arch")
        .map(|it| if it.contains('/') { it.into() } else { format!("{it}/generic") });
    let storage = params.filled("storage").map(Into::into);
    let form = [
        ("cores", whole("cpu_count")),
        ("memory", whole("mem")),
        ("architecture", arch),
        ("storage", storage),
    ];
    let form =
        Params(form.into_iter().filter_map(|(key, value)| Some((key.into(), value?))).collect());
    let mut node = hosts.iter().find_map(|host| build(world, host, &form).ok())?;
    node.vm.iter_mut().for_each(|vm| vm.is_dynamic = true);
    Some(make_ready(world, node))
}

fn make_ready(world: &mut World, mut node: Node) -> Node {
    node.status = Status::Ready;
    layouts::apply_default(world, &mut node);
    links::set_initial(world, &mut node);
    save(world, node)
}

/// Makes the VM, and gives its machine, not yet stored. A refusal leaves no VM.
fn build(world: &mut World, host: &VmHost, params: &Params) -> Result<Node> {
    let total =
        host.total.ok_or_else(|| Error::bad_request("VM host does not support composability."))?;
    let mut form = Form::new(params);
    let cores = form.number("cores", 1..=total.cores).unwrap_or(1);
    let memory = form.number("memory", 1024..=total.memory).unwrap_or(2048);
    form.number("cpu_speed", 300..=INT_MAX);
    form.choice("architecture", &["amd64/generic"]);
    let pinned = params.all("pinned_cores");
    if let Some(core) =
        pinned.iter().find(|core| !core.parse().is_ok_and(|it: u32| it < total.cores))
    {
        form.reject("pinned_cores", not_a_choice(core));
    }
    let name = form.parse("hostname", |name| match name.split('.').find_map(label_error) {
        _ if world.nodes.named(name).is_some() => {
            Err(format!("Node with hostname \"{name}\" already exists"))
        }
        fault => fault.map_or(Ok(name), Err),
    });
    // Unlike a machine's own form, this one takes ids and no names.
    let domain = form.reference("domain", |id| Some(world.domains.by_id(id)?.id));
    let zone = form.reference("zone", |id| Some(world.zones.by_id(id)?.id));
    let pool = form.reference("pool", |id| Some(world.pools.by_id(id)?.id));
    let disks = form.parse("storage", |text| {
        filters::parse_storage(text).ok_or("Malformed storage constraint.".into())
    });
    let disks = disks.map_or(vec![DEFAULT_DISK_BYTES], |needs| {
        needs.iter().map(|it| (it.gigabytes * 1e9) as u64).collect()
    });
    let wanted = form.parse("interfaces", networks::parse);
    form.check()?;

    check_over_commit(host, total, used(world, host), cores, memory)?;
    let nics = wanted.map(|wanted| networks::attach(world, host, &wanted)).transpose()?;
    let hypervisor = hypervisors::connect(world, host)?;
    let guest = Guest {
        id: world.guests.next_id(),
        hypervisor: hypervisor.id,
        project: host.parameter("project").into(),
        name: name.map_or_else(|| identity::random_hostname(world), Into::into),
        cores: if pinned.is_empty() { cores } else { pinned.len() as u32 },
        memory,
        disks,
    };
    check_room(world, &hypervisor, &guest)?;
    let mut node = records::new(world, host, &guest);
    world.guests.put(guest);
    node.domain = domain.unwrap_or(node.domain);
    node.zone = zone.unwrap_or(DEFAULT_ZONE);
    node.pool = pool.unwrap_or(node.pool);
    node.interfaces = nics.unwrap_or(node.interfaces);
    Ok(node)
}

fn check_over_commit(
    host: &VmHost,
    total: Capacity,
    used: Capacity,
    cores: u32,
    memory: u32,
) -> Result<()> {
    let mut faults = String::new();
    for (what, ratio, total, used, wanted) in [
        ("CPU", host.cpu_over_commit, total.cores, used.cores, cores),
        ("Memory", host.memory_over_commit, total.memory, used.memory, memory),
    ] {
        if f64::from(total) * ratio < f64::from(used) + f64::from(wanted) {
            let free = i64::from(total) - i64::from(used);
            faults += &format!(
                "{what} overcommit ratio is {ratio:?} and there are {free} available resources; {wanted} requested."
            );
        }
    }
    if faults.is_empty() {
        return Ok(());
    }
    Err(Error::unavailable(format!("Unable to compose KVM instance in '{}'. {faults}", host.name)))
}

/// The hypervisor's own refusals, which count the VMs that MAAS does not know too.
fn check_room(world: &World, hypervisor: &Hypervisor, new: &Guest) -> Result<()> {
    let guests: Vec<_> = world.guests.with(Key::Parent(hypervisor.id)).collect();
    let bytes: u128 =
        guests.iter().chain([&new]).flat_map(|it| &it.disks).map(|it| u128::from(*it)).sum();
    let fault = if guests.iter().any(|it| it.project == new.project && it.name == new.name) {
        format!("Instance \"{}\" already exists", new.name)
    } else if bytes > hypervisor.capacity.local_storage.into() {
        format!("Not enough space in default storage pool: {STORAGE_POOL}")
    } else {
        return Ok(());
    };
    Err(Error::unavailable(format!(
        "Unable to compose machine because: Failed talking to pod: {fault}"
    )))
}
