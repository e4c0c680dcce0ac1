//! Choosing an operating system and starting a deployment.

use super::{allocation, power};
use crate::rules::access::{Permission, machine};
use crate::rules::network::free_space;
use crate::rules::prelude::*;
use crate::rules::settings::DEFAULT_SERIES;

/// The Ubuntu releases that the sandbox has images for.
const RELEASES: [(&str, &str); 2] = [("jammy", "22.04"), ("noble", "24.04")];

fn find_release(name: &str) -> Option<(&'static str, &'static str)> {
    let name = name.strip_prefix("ubuntu/").unwrap_or(name);
    RELEASES.into_iter().find(|(series, version)| name == *series || name == *version)
}

/// Lists the images as `boot-resources/` does, with one entry for each architecture and kernel.
pub fn images(_: &mut Call) -> Result<serde_json::Value> {
    let mut all = Vec::new();
    for (series, version) in RELEASES {
        for family in ["amd64", "arm64"] {
            for kernel in [format!("ga-{version}"), "generic".into(), format!("hwe-{version}")] {
                all.push(serde_json::json!({
                    "id": all.len() + 1,
                    "type": "Synced",
                    "name": format!("ubuntu/{series}"),
                    "architecture": format!("{family}/{kernel}"),
                }));
            }
        }
    }
    Ok(all.into())
}

/// Whether an image has this kernel, for the given Ubuntu version or for any.
pub fn is_kernel(kernel: &str, version: Option<&str>) -> bool {
    let base = kernel.trim_end_matches("-edge").trim_end_matches("-lowlatency");
    let number = base.strip_prefix("ga-").or(base.strip_prefix("hwe-"));
    RELEASES.iter().any(|(_, own)| number == Some(own) && version.is_none_or(|v| v == *own))
}

fn choose_kernel(node: &Node, wanted: Option<&str>) -> Result<String, String> {
    let (series, minimum) = (&node.os.distro_series, &node.min_hwe_kernel);
    let (_, version) = find_release(series)
        .ok_or(format!("{series} not found amongst the known Ubuntu releases."))?;
    let fallback =
        if is_kernel(minimum, Some(version)) { minimum } else { &format!("ga-{version}") };
    let kernel = wanted.unwrap_or(fallback);
    if !is_kernel(kernel, Some(version)) {
        return Err(format!(
            "{kernel} is not available for ubuntu/{series} on {}.",
            node.architecture
        ));
    }
    if RELEASES.iter().any(|(_, newer)| *newer > version && is_kernel(minimum, Some(newer))) {
        return Err(format!(
            "{series} has no kernels available which meet min_hwe_kernel({minimum})."
        ));
    }
    Ok(kernel.into())
}

/// Reads the OS fields of a PUT. MAAS checks them only while it has no kernel stored.
pub fn read_os(form: &mut Form, node: &mut Node) {
    let params = form.params;
    params.assign("osystem", &mut node.os.osystem);
    params.assign("distro_series", &mut node.os.distro_series);
    if let Some((osystem, series)) = params.text("distro_series").and_then(|s| s.split_once('/')) {
        (node.os.osystem, node.os.distro_series) = (osystem.into(), series.into());
    }
    let wanted = params.filled("hwe_kernel");
    if node.os.hwe_kernel.is_none()
        && node.os.osystem == "ubuntu"
        && !node.os.distro_series.is_empty()
    {
        match choose_kernel(node, wanted) {
            Ok(kernel) => node.os.hwe_kernel = Some(kernel),
            Err(fault) => form.reject("hwe_kernel", fault),
        }
    } else if let Some(kernel) = wanted {
        node.os.hwe_kernel = Some(kernel.into());
    }
}

/// Deploys a machine. One that is Ready is allocated first, and a refusal undoes that allocation.
pub fn deploy(call: &mut Call) -> Result<Node> {
    let mut node = machine(call, Permission::Edit)?;
    let params = call.form;
    if params.flag("install_kvm", false)? || params.flag("register_vmhost", false)? {
        return Err(Error::not_simulated("VM hosts"));
    }
    if node.status == Status::Ready {
        allocation::acquire(call, &mut node);
    }
    if node.status != Status::Allocated {
        let message =
            format!("Can't deploy a machine that is in the '{}' state", node.status.name());
        return Err(Error::wrong_state(message));
    }
    let default = call.world.settings.get(DEFAULT_SERIES).and_then(|series| series.as_str());
    let wanted = params.filled("distro_series").or(default).unwrap_or_default();
    // Only 3.7 knows a release by its number.
    let release =
        find_release(wanted).filter(|(series, _)| !call.world.is_3_4() || wanted.ends_with(series));
    let Some((series, _)) = release else {
        let releases = RELEASES.map(|(series, _)| format!("ubuntu/{series}"));
        let choices = [&[String::new()], &releases[..]].concat();
        return Err(Error::field("distro_series", not_listed("distro_series", wanted, &choices)));
    };
    (node.os.osystem, node.os.distro_series) = ("ubuntu".into(), series.into());
    let kernel = choose_kernel(&node, params.filled("hwe_kernel"));
    node.os.hwe_kernel = Some(kernel.map_err(|fault| Error::field("hwe_kernel", fault))?);
    node.ephemeral = params.flag("ephemeral_deploy", false)? || node.storage.disks.is_empty();
    node.hardware_sync = params.flag("enable_hw_sync", false)?;
    start(call, node)
}

/// Starts the deployment of an Allocated machine.
pub fn start(call: &mut Call, mut node: Node) -> Result<Node> {
    check_network(&node)?;
    check_storage(&node)?;
    node.user_data = call.form.raw("user_data").map(Into::into);
    node.log_request("User starting deployment", call.user, call.form.filled("comment"));
    node.set_status(Status::Deploying);
    node.log(Level::Info, "Deploying", "");
    if !node.ephemeral {
        node.installation = ScriptSet::pending(call.world.ids.script_sets.next());
    }
    // MAAS claims the AUTO addresses after it has taken its copy for the reply.
    let reply = node.clone();
    if claim_addresses(call.world, &mut node).is_err() {
        let id = &node.system_id;
        let message = format!("{id}: Unable to allocate static IP due to address exhaustion.");
        return Err(Error::unavailable(message));
    }
    let action = power::boot_action(&node);
    power::commit_and_send(call.world, node, action, Status::Allocated).map(|_| reply)
}

/// A machine that runs from memory is checked again at each power-on. On 3.4 every machine without
/// disks counts as one.
pub fn check_restart(world: &World, node: &Node) -> Result<()> {
    if !(node.ephemeral || world.is_3_4() && node.storage.disks.is_empty()) {
        return Ok(());
    }
    if world.is_3_4() && node.os.distro_series.is_empty() {
        return Err(Error::bad_request(
            "Ephemeral deployments only supported on Ubuntu Bionic 18.04+",
        ));
    }
    check_network(node)
}

fn check_network(node: &Node) -> Result<()> {
    if node.links().any(|link| link.mode != LinkMode::LinkUp && link.subnet.is_some()) {
        return Ok(());
    }
    Err(Error::field("network", "Node must be configured to use a network"))
}

fn check_storage(node: &Node) -> Result<()> {
    let storage = &node.storage;
    let is_cached = |path: &str| {
        let is_there = |it: &Filesystem| it.mount_point.as_deref() == Some(path);
        let (volume, ..) = storage.volumes().find(|(.., it)| it.is_some_and(is_there))?;
        Some(storage.is_on_bcache(volume))
    };
    let complaint = match is_cached("/") {
        _ if node.ephemeral => return Ok(()),
        None => "Mount the root '/' filesystem to be able to deploy this node.",
        Some(true) if is_cached("/boot") != Some(false) => {
            "This node cannot be deployed because it cannot boot from a bcache volume. Mount /boot \
             on a non-bcache device to be able to deploy this node."
        }
        Some(_) => return Ok(()),
    };
    Err(Error::field("storage", complaint))
}

fn claim_addresses(world: &World, node: &mut Node) -> Result<()> {
    let mut claimed = Vec::new();
    for Interface { mac, links, .. } in &mut node.interfaces {
        for link in links.iter_mut().filter(|link| link.mode == LinkMode::Auto && link.ip.is_none())
        {
            let Some(subnet) = link.subnet.and_then(|id| world.subnets.get(id)) else { continue };
            let reserved =
                world.reserved_ips.iter().find(|r| r.mac == *mac && r.subnet == subnet.id);
            let ip = match reserved.filter(|reserved| !claimed.contains(&reserved.ip)) {
                Some(reserved) => reserved.ip,
                None => free_space::next_address(world, subnet, &claimed)?,
            };
            link.ip = Some(ip);
            claimed.push(ip);
        }
    }
    Ok(())
}
