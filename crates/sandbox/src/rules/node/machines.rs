//! Creating, updating, locking and deleting machines.

use super::{identity, os, power_settings, scripts, vms};
use crate::rules::access::{Permission, machine};
use crate::rules::prelude::*;
use crate::rules::store::nodes::{self, save};
use crate::rules::{images, settings};

pub fn create(call: &mut Call) -> Result<Node> {
    let commission = call.form.flag("commission", true)?;
    let deployed = call.form.flag("deployed", false)?;
    let mut node = register(call)?;
    if call.is_admin() && deployed {
        (node.status, node.owner, node.host.on) = (Status::Deployed, Some(call.user), true);
        node.commissioning = ScriptSet::pending(call.world.ids.script_sets.next());
    } else if call.is_admin() && commission && scripts::check_commission(call, &node).is_ok() {
        return scripts::start_commissioning(call, node);
    }
    Ok(save(call.world, node))
}

/// A host that boots from the network announces itself without credentials.
pub fn enlist(call: &mut Call) -> Result<Node> {
    let macs = call.form.all("mac_addresses").into_iter().filter_map(|mac| parse_mac(mac).ok());
    let is_enlisting = |node: &&Node| {
        node.kind == NodeKind::Machine && matches!(node.status, Status::New | Status::Commissioning)
    };
    if let Some(known) =
        macs.flat_map(|mac| call.world.nodes.with(Key::Mac(mac))).find(is_enlisting)
    {
        return Ok(known.clone());
    }
    let node = register(call)?;
    Ok(save(call.world, node))
}

pub fn is_registered(call: &mut Call) -> Result<serde_json::Value> {
    let mac = parse_mac(call.query.mandatory("mac_address")?).map_err(Error::bad_request)?;
    Ok(call.world.nodes.with(Key::Mac(mac)).next().is_some().into())
}

fn register(call: &mut Call) -> Result<Node> {
    let mut node = nodes::new(call.world, NodeKind::Machine);
    node.min_hwe_kernel = settings::text(call.world, settings::DEFAULT_KERNEL).into();
    let mut form = Form::new(call.form);
    let mut macs = identity::read_macs(&mut form, call.world, needs_hardware_details(call.form));
    read_fields(call, form, &mut node, Some(&macs))?;
    if node.architecture.is_empty() {
        macs.clear();
    }
    identity::finish_new(call.world, &mut node, macs);
    Ok(node)
}

pub fn update(call: &mut Call) -> Result<Node> {
    let mut node = machine(call, Permission::Admin)?;
    read_fields(call, Form::new(call.form), &mut node, None)?;
    Ok(save(call.world, node))
}

/// Whether the request must come with an architecture and, on create, MAC addresses.
fn needs_hardware_details(params: &Params) -> bool {
    match params.filled("power_type") {
        Some(power_type) => power_type != "ipmi",
        None => !params.is_checked("deployed"),
    }
}

/// `new_macs` is `None` for an update.
fn read_fields(
    call: &mut Call,
    mut form: Form,
    node: &mut Node,
    new_macs: Option<&[String]>,
) -> Result<()> {
    let params = call.form;
    read_architecture(&mut form, call.world, node, new_macs.is_some());
    identity::read(&mut form, call.world, node);
    if call.is_admin() {
        let pool = form.reference("pool", |name| call.world.pools.named(name));
        node.pool = pool.map_or(node.pool, |pool| pool.id);
        node.cpu_count = form.number("cpu_count", 0..=INT_MAX).unwrap_or(node.cpu_count);
        node.memory = form.number("memory", 0..=INT_MAX).unwrap_or(node.memory);
    } else {
        (node.zone, node.description) = (DEFAULT_ZONE, String::new());
    }
    node.is_dpu = params.checkbox("is_dpu").unwrap_or(node.is_dpu) && !call.world.is_3_4();
    if node.is_dpu && node.architecture.starts_with("amd64") {
        let message = "Invalid DPU architecture provided. Only 'arm64' architecture is supported.";
        form.reject(WHOLE_FORM, message);
    }
    params.assign("min_hwe_kernel", &mut node.min_hwe_kernel);
    if !node.min_hwe_kernel.is_empty() && !os::is_kernel(call.world, &node.min_hwe_kernel, None) {
        form.reject("min_hwe_kernel", format!("{} is not a usable kernel.", node.min_hwe_kernel));
    }
    if node.is_dpu && node.min_hwe_kernel.is_empty() {
        node.min_hwe_kernel = "hwe-22.04".into();
    } else if node.is_dpu && node.min_hwe_kernel == "ga-22.04" {
        let message =
            "Invalid minimum ga-22.04 DPU kernel used. Only 'hwe-22.04' or newer are supported.";
        form.reject(WHOLE_FORM, message);
    }
    os::read(&mut form, call.world, node);

    let has_interfaces = new_macs.map_or(node.interfaces.len(), <[_]>::len) > 0;
    let power = power_settings::read(&mut form, call.world.version, &node.power, has_interfaces);
    form.check()?;
    power.map_or(Ok(()), |power| power_settings::apply(call.world, node, power))
}

fn read_architecture(form: &mut Form, world: &World, node: &mut Node, is_new: bool) {
    form.params.assign("architecture", &mut node.architecture);
    let architecture = &mut node.architecture;
    if architecture.is_empty() {
        if needs_hardware_details(form.params) {
            form.reject("architecture", REQUIRED);
        }
        return;
    }
    // Only on create does MAAS complete `amd64` to `amd64/generic`.
    if is_new && !architecture.contains('/') {
        *architecture += "/";
        *architecture += form.params.filled("subarchitecture").unwrap_or("generic");
    }
    let usable = images::architectures(world);
    if !usable.contains(architecture) {
        form.reject("architecture", not_listed("architecture", architecture, &usable));
    }
}

pub fn delete(call: &mut Call) -> Result<()> {
    let node = machine(call, Permission::Admin)?;
    vms::hosts::evict(call.world, &node, call.query.flag("force", false)?)?;
    nodes::remove(call.world, &node);
    Ok(())
}

pub fn set_locked(call: &mut Call, locked: bool) -> Result<Node> {
    let mut node = machine(call, Permission::View)?;
    if node.locked == locked {
        let state = if locked { "already" } else { "not" };
        return Err(Error::wrong_state(format!("Machine is {state} locked")));
    }
    if locked && !matches!(node.status, Status::Deployed | Status::Deploying) {
        return Err(Error::wrong_state("Can't lock, node is not deployed or deploying"));
    }
    node.locked = locked;
    let event = if locked { "User locking node" } else { "User unlocking node" };
    node.log_request(event, call.user, call.form.filled("comment"));
    Ok(save(call.world, node))
}

/// Merges every form key into the annotations. An empty value deletes one.
pub fn set_annotations(call: &mut Call) -> Result<Node> {
    let mut node = machine(call, Permission::Edit)?;
    if node.owner != Some(call.user) {
        return Err(Error::wrong_state("Cannot set workload annotation: it hasn't been acquired."));
    }
    for (key, value) in call.form.0.iter().filter(|(key, _)| key != "op") {
        if value.is_empty() {
            node.annotations.remove(key);
        } else if is_word(key, ".-") {
            node.annotations.insert(key.clone(), value.clone());
        } else {
            return Err(Error::crash("Invalid character in key name"));
        }
    }
    Ok(save(call.world, node))
}
