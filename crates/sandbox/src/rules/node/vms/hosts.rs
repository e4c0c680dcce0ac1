//! Registering, changing and deleting VM hosts.

use serde_json::Value;

use super::{STORAGE_POOL, hypervisors, machines_of, records};
use crate::rules::account::ssl_keys::is_certificate;
use crate::rules::node::{drivers, identity};
use crate::rules::prelude::*;
use crate::rules::store::nodes;

const CONSOLE_TAG: &str = "pod-console-logging";

fn blank(world: &mut World) -> VmHost {
    VmHost {
        id: world.vm_hosts.next_id(),
        zone: DEFAULT_ZONE,
        pool: DEFAULT_POOL,
        cpu_over_commit: 1.0,
        memory_over_commit: 1.0,
        ..VmHost::default()
    }
}

pub fn list(call: &mut Call) -> Result<Vec<VmHost>> {
    Ok(call.world.vm_hosts.select(|_| true))
}

/// No hypervisor here is part of an LXD cluster.
pub fn clusters(_: &mut Call) -> Result<Vec<Value>> {
    Ok(Vec::new())
}

pub fn read(call: &mut Call) -> Result<VmHost> {
    found(call.world.vm_hosts.by_id(call.arg(0)))
}

fn for_change(call: &mut Call) -> Result<VmHost> {
    call.require_admin_for_endpoint()?;
    read(call)
}

pub fn create(call: &mut Call) -> Result<VmHost> {
    call.require_admin_for_endpoint()?;
    let host = blank(call.world);
    save_and_try(call, host)
}

pub fn update(call: &mut Call) -> Result<VmHost> {
    let host = for_change(call)?;
    save_and_try(call, host)
}

/// A host that cannot be reached is saved all the same, and the reply does not say so.
fn save_and_try(call: &mut Call, host: VmHost) -> Result<VmHost> {
    let host = save(call.world, call.form, host)?;
    match hypervisors::connect(call.world, &host) {
        Ok(_) => hypervisors::discover(call.world, call.user, host),
        Err(_) => Ok(host),
    }
}

pub fn refresh(call: &mut Call) -> Result<VmHost> {
    let host = for_change(call)?;
    hypervisors::discover(call.world, call.user, host)
}

pub fn parameters(call: &mut Call) -> Result<Value> {
    Ok(for_change(call)?.power.parameters.into())
}

pub fn tag(call: &mut Call, present: bool) -> Result<VmHost> {
    let mut host = for_change(call)?;
    set_tag(&mut host.tags, sent_tag(call.form, present)?, present);
    Ok(call.world.vm_hosts.put(host))
}

fn save(world: &mut World, params: &Params, mut host: VmHost) -> Result<VmHost> {
    let (mut form, is_new) = (Form::new(params), host.power.driver.is_none());
    read_fields(&mut form, world, &mut host);
    form.require_or_keep(&["type"], is_new);
    let kind = form.choice("type", &["lxd", "virsh"]).unwrap_or(host.power.type_name());
    if !is_new && kind != host.power.type_name() {
        let message =
            "Cannot change the type of a pod. Delete and re-create the pod with a different type.";
        form.reject("type", message);
    }
    let driver = form.check_with(drivers::ALL.iter().find(|driver| driver.name == kind))?;
    host.power.driver = Some(driver);
    for setting in driver.settings.iter().filter(|setting| !setting.per_node) {
        let value = params.text(setting.name).unwrap_or(host.parameter(setting.name));
        let value = String::from(if value.is_empty() { setting.default } else { value });
        if value.is_empty() && setting.required {
            form.reject(setting.name, REQUIRED);
        }
        host.power.parameters.insert(setting.name.into(), value.into());
    }
    form.check()?;
    if kind == "lxd" {
        ensure_certificate(world, &mut host, is_new)?;
    }
    let identity = host.power.bmc_identity();
    if let Some(twin) =
        world.vm_hosts.iter().find(|it| it.id != host.id && it.power.bmc_identity() == identity)
    {
        let message = format!("Pod {} with type and parameters already exist.", twin.name);
        return Err(if is_new { Error::bad_request(message) } else { Error::Conflict });
    }
    host.machine = host.machine.or(hypervisors::node_at(world, host.address()).map(|node| node.id));
    records::add_tag(world, CONSOLE_TAG, "console=tty1 console=ttyS0");
    set_tag(&mut host.tags, CONSOLE_TAG, true);
    if is_new {
        adopt_machines(world, &host);
    }
    for mut node in machines_of(world, host.id).cloned().collect::<Vec<_>>() {
        node.power.parameters.extend(host.power.parameters.clone());
        world.nodes.put(node);
    }
    Ok(world.vm_hosts.put(host))
}

fn read_fields(form: &mut Form, world: &mut World, host: &mut VmHost) {
    let params = form.params;
    params.assign("name", &mut host.name);
    if host.name.is_empty() {
        host.name = identity::random_hostname(world);
    }
    params.assign_list("tags", &mut host.tags);
    host.zone =
        form.reference("zone", |name| world.zones.named(name)).map_or(host.zone, |it| it.id);
    host.pool =
        form.reference("pool", |name| world.pools.named(name)).map_or(host.pool, |it| it.id);
    for (key, ratio) in [
        ("cpu_over_commit_ratio", &mut host.cpu_over_commit),
        ("memory_over_commit_ratio", &mut host.memory_over_commit),
    ] {
        let sent = form.parse(key, |text| match text.parse::<f64>() {
            Ok(number @ 0.0..=10.0) => Ok(number),
            Ok(..0.0) => Err("Ensure this value is greater than or equal to 0.".into()),
            Ok(10.0..) => Err("Ensure this value is less than or equal to 10.".into()),
            _ => Err("Enter a number.".into()),
        });
        *ratio = sent.unwrap_or(*ratio);
    }
    form.reference("default_storage_pool", |id| host.total.filter(|_| id == STORAGE_POOL));
    if params.has("default_macvlan_mode") {
        let mode = form.choice("default_macvlan_mode", &["bridge", "passthru", "private", "vepa"]);
        host.macvlan_mode = Some(mode.unwrap_or_default().into());
    }
}

/// LXD knows MAAS by a certificate, which MAAS makes if it is given none.
fn ensure_certificate(world: &mut World, host: &mut VmHost, is_new: bool) -> Result<()> {
    let (certificate, key) = (host.parameter("certificate"), host.parameter("key"));
    if certificate.is_empty() && key.is_empty() {
        let (certificate, key) = new_certificate(world)?;
        host.power.parameters.insert("certificate".into(), certificate.into());
        host.power.parameters.insert("key".into(), key.into());
    } else if is_new && !(is_certificate(certificate) && key.contains("PRIVATE KEY-----")) {
        return Err(Error::crash("Invalid PEM material"));
    }
    Ok(())
}

/// A certificate and its key in PEM. Ed25519 signs without chance, so one `--seed` repeats both.
fn new_certificate(world: &mut World) -> Result<(String, String)> {
    const PKCS8_HEAD: &[u8] = b"\x30\x2e\x02\x01\x00\x30\x05\x06\x03\x2b\x65\x70\x04\x22\x04\x20";
    let pkcs8 = [PKCS8_HEAD, &[(); 32].map(|()| world.random.u8(..))].concat();
    let made = rcgen::KeyPair::try_from(pkcs8).and_then(|key| {
        let certificate = rcgen::CertificateParams::new(["maas".into()])?.self_signed(&key)?;
        Ok((certificate.pem(), key.serialize_pem()))
    });
    made.map_err(|error| Error::crash(error.to_string()))
}

/// A plain BMC with the same settings becomes the VM host, and so its machines become its VMs.
fn adopt_machines(world: &mut World, host: &VmHost) {
    let sharing =
        host.power.bmc_identity().into_iter().flat_map(|bmc| world.nodes.with(Key::Bmc(bmc)));
    for mut node in sharing.cloned().collect::<Vec<_>>() {
        let name = node.power.parameters.get(records::name_setting(host)).and_then(Value::as_str);
        let guest = Guest {
            id: world.guests.next_id(),
            hypervisor: hypervisors::at(world, host.address()).id,
            project: host.parameter("project").into(),
            name: name.unwrap_or_default().into(),
            cores: node.cpu_count,
            memory: node.memory,
            disks: node.storage.physical_disks().map(|disk| disk.size).collect(),
        };
        node.vm =
            Some(Vm { host: host.id, guest: guest.id, is_dynamic: false, is_released: false });
        world.guests.put(guest);
        world.nodes.put(node);
    }
}

pub fn delete(call: &mut Call) -> Result<()> {
    let host = for_change(call)?;
    remove(call.world, host.id, call.query.is_checked("decompose"));
    Ok(())
}

/// Deletes the machine of each VM, whatever its status. Only `decompose` destroys the VMs.
fn remove(world: &mut World, host: Id, decompose: bool) {
    for mut node in machines_of(world, host).cloned().collect::<Vec<_>>() {
        node.vm = node.vm.filter(|_| decompose);
        nodes::remove(world, &node);
    }
    world.vm_hosts.remove(host);
}

/// A machine that runs VM hosts is released or deleted only by force, which deletes them.
pub fn evict(world: &mut World, machine: &Node, force: bool) -> Result<()> {
    let hosts = world.vm_hosts.select(|host| host.machine == Some(machine.id));
    if !hosts.is_empty() && !force {
        let names = Vec::from_iter(hosts.iter().map(|host| &*host.name)).join(", ");
        return Err(Error::bad_request(format!(
            "The following VM hosts must be removed first: {names}"
        )));
    }
    hosts.iter().for_each(|host| remove(world, host.id, false));
    Ok(())
}

/// The types of VM host that a deployment asks for.
pub fn asked_for(call: &Call, node: &Node) -> Result<Vec<&'static str>> {
    let mut kinds = Vec::new();
    for (key, kind) in [("register_vmhost", "lxd"), ("install_kvm", "virsh")] {
        kinds.extend(call.form.flag(key, false)?.then_some(kind));
    }
    if !kinds.is_empty() {
        call.require_admin_for_object()?;
        if call.form.flag("ephemeral_deploy", false)? || node.storage.disks.is_empty() {
            return Err(Error::bad_request(
                "A machine can not be a VM host if it is deployed to memory.",
            ));
        }
    }
    Ok(kinds)
}

/// Registers a stored machine as a VM host of each of these types, at its first address.
pub fn register(world: &mut World, node: &Node, kinds: &[&str]) -> Result<()> {
    let ip = node.addresses().next().map_or_else(|| world.fqdn(node), |ip| ip.to_string());
    if !kinds.is_empty() {
        hypervisors::wipe(world, &ip);
    }
    let ip = if ip.contains(':') { format!("[{ip}]") } else { ip };
    for kind in kinds {
        let name = if kinds.len() > 1 {
            format!("{}-{kind}", node.hostname)
        } else {
            node.hostname.clone()
        };
        let address =
            if *kind == "lxd" { ip.clone() } else { format!("qemu+ssh://virsh@{ip}/system") };
        let password = String::from_iter((0..32).map(|_| world.random.alphanumeric()));
        let (certificate, key) = new_certificate(world)?;
        let form = [
            ("type", *kind),
            ("certificate", certificate.trim()),
            ("key", key.trim()),
            ("name", &name),
            ("power_address", &address),
            ("project", "maas"),
            ("power_pass", &password),
        ];
        let form = Params(form.map(|(key, value)| (key.into(), value.into())).into());
        let host =
            VmHost { zone: node.zone, pool: node.pool, machine: Some(node.id), ..blank(world) };
        let host = save(world, &form, host)?;
        hypervisors::discover(world, node.owner.unwrap_or(User::ADMIN), host)?;
    }
    Ok(())
}
