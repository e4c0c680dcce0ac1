//! Power actions. MAAS sends them after it has committed the request, so one that fails leaves
//! the other changes in place.

use serde_json::{Value, json};

use super::{deployment, release};
use crate::rules::access::{Permission, machine};
use crate::rules::prelude::*;
use crate::rules::store::nodes::save;

const DRIVER_FAILED: &str = "ExitError: exit status 1";

pub fn bmc_answers(node: &Node) -> bool {
    let is_dead = node.power.bmc_host().is_some_and(|host| host.ends_with(".66"));
    node.host.bmc_reachable.unwrap_or(!is_dead)
}

fn running_racks(world: &World) -> impl Iterator<Item = &Node> {
    world.nodes.iter().filter(|it| it.kind == NodeKind::Rack && !it.host.stopped)
}

/// Whether MAAS knows a rack controller for the BMC: one on its subnet, or one that has logged in.
fn has_route(world: &World, node: &Node) -> bool {
    let subnet = node.power.bmc_ip().and_then(|ip| world.subnet_of(ip)).map(|it| it.id);
    running_racks(world).any(|rack| {
        let mut links = rack.interfaces.iter().flat_map(|it| &it.links);
        node.host.was_reached || subnet.is_some() && links.any(|it| it.subnet == subnet)
    })
}

/// Whether some rack controller that is running gets an answer from the BMC. While MAAS looks for a
/// route, it counts a refused login as no answer.
fn is_reached(world: &World, node: &Node) -> bool {
    bmc_answers(node)
        && running_racks(world).next().is_some()
        && (logs_in(node) || has_route(world, node))
}

/// MAAS 3.4 replies before its rack controller gives up. Later releases wait for the driver.
fn fail_to_switch_off(world: &mut World, mut node: Node, earlier: Status) -> Result<()> {
    if !world.is_3_4() {
        node.set_status(earlier);
    } else if node.status == Status::Releasing {
        node.set_status(Status::FailedReleasing);
    }
    save(world, node);
    world.commit();
    if world.is_3_4() { Ok(()) } else { Err(Error::crash(DRIVER_FAILED)) }
}

fn logs_in(node: &Node) -> bool {
    let password = node.power.parameters.get("power_pass").and_then(Value::as_str);
    node.host.bmc_password.as_deref().is_none_or(|right| password == Some(right))
}

/// MAAS 3.4 puts the driver's words in an event, and answers as if nothing had failed. Later
/// releases run the driver as a command, and pass on only that it failed.
fn refuse_login(world: &mut World, mut node: Node) -> Result<()> {
    node.host.refused_logins += 1;
    if world.is_3_4() {
        let cause = match node.power.type_name() {
            "redfish" => "Redfish request failed with response status code: 401.",
            _ => "Incorrect password.  Check BMC configuration and try again.",
        };
        node.log(Level::Warning, "Failed to query node's BMC", cause);
        node.power.state = PowerState::Error;
    }
    save(world, node);
    world.commit();
    if world.is_3_4() { Ok(()) } else { Err(Error::crash(DRIVER_FAILED)) }
}

/// A rack controller turns a power action away while it is at work on another for the same host.
fn refuse_if_busy(node: &mut Node, action: PowerAction) -> Option<Error> {
    let (other, requests) = node.host.action_in_progress.as_mut()?;
    if *other == action || *requests == 0 {
        return None;
    }
    *requests -= 1;
    let action = json!(action);
    Some(Error::RackBusy(format!(
        "Unable to change power state to '{}' for node {}: another action is already in progress \
         for that node.",
        action.as_str()?,
        node.hostname
    )))
}

fn unreachable(node: &mut Node) -> Error {
    node.host.refused_logins += u32::from(bmc_answers(node) && !logs_in(node));
    let message = format!("No rack controllers can access the BMC of node {}", node.hostname);
    node.log(Level::Warning, "Failed to query node's BMC", &message);
    Error::unavailable(message)
}

/// How MAAS boots a host for commissioning, testing, erasing or deployment.
pub fn boot_action(node: &Node) -> PowerAction {
    if node.power.state == PowerState::On { PowerAction::Cycle } else { PowerAction::On }
}

pub fn require_power_type(node: &Node) -> Result<()> {
    let message = "Unconfigured power type. Please configure the power type and try again.";
    node.power.driver.map(drop).ok_or_else(|| Error::crash(message))
}

/// Moves to `status` and boots the host for it, which overwrites the stored user data.
pub fn boot_into(
    world: &mut World,
    mut node: Node,
    status: Status,
    fallback: Status,
) -> Result<Node> {
    node.user_data = None;
    node.set_status(status);
    node.host.busy_since.get_or_insert_with(std::time::Instant::now);
    let action = boot_action(&node);
    commit_and_send(world, node, action, fallback)
}

/// Commits the node, and then sends the action if the node has a BMC. If that fails, only the
/// status is put back, to `fallback`. Gives the node as committed, which is what MAAS replies with.
pub fn commit_and_send(
    world: &mut World,
    node: Node,
    action: PowerAction,
    fallback: Status,
) -> Result<Node> {
    let reply = save(world, node);
    world.commit();
    if !reply.power.has_bmc() || reply.is_dpu && action == PowerAction::Off {
        return Ok(reply);
    }
    let mut node = reply.clone();
    if action == PowerAction::Off && !bmc_answers(&node) && has_route(world, &node) {
        return fail_to_switch_off(world, node, fallback).map(|()| reply);
    }
    let refusal = match is_reached(world, &node) {
        true => refuse_if_busy(&mut node, action),
        false => Some(unreachable(&mut node)),
    };
    if let Some(error) = refusal {
        if node.status != fallback && action != PowerAction::Off {
            node.end_scripts(Outcome::Aborted);
            if node.status == Status::Deploying {
                node.release_interfaces();
            }
        }
        node.set_status(fallback);
        save(world, node);
        world.commit();
        return Err(error);
    }
    if !logs_in(&node) {
        return refuse_login(world, node).map(|()| reply);
    }
    world.power_log.push(PowerEntry { system_id: node.system_id.clone(), action, soft: false });
    node.host.action_in_progress = Some((action, node.host.busy_requests));
    node.host.on = action != PowerAction::Off;
    observe(&mut node);
    save(world, node);
    Ok(reply)
}

/// MAAS learns the host's real state from a BMC that answers, and acts on it.
pub fn observe(node: &mut Node) {
    use Status::*;
    if !node.power.has_bmc() || !bmc_answers(node) || !logs_in(node) {
        return;
    }
    node.host.was_reached = true;
    let state = if node.host.on { PowerState::On } else { PowerState::Off };
    let changed = std::mem::replace(&mut node.power.state, state) != state;
    if state == PowerState::On {
        return;
    }
    if node.status == Releasing {
        release::finish(node);
    } else if changed
        && !node.status.is_in_progress()
        && !matches!(node.status, Deployed | RescueMode)
    {
        node.release_interfaces();
    }
}

pub fn query(call: &mut Call) -> Result<Value> {
    let mut node = machine(call, Permission::View)?;
    if node.power.driver.is_none() {
        return Err(Error::unavailable("No BMC is defined.  Cannot power control node."));
    }
    if !node.power.has_bmc() {
        node.power.state = PowerState::Unknown;
    } else if is_reached(call.world, &node) {
        if !logs_in(&node) {
            return refuse_login(call.world, node).map(|()| json!({"state": "error"}));
        }
        observe(&mut node);
    } else if has_route(call.world, &node) && !call.world.is_3_4() {
        return Err(Error::crash(DRIVER_FAILED));
    } else {
        let error = unreachable(&mut node);
        node.power.state = PowerState::Error;
        let node = save(call.world, node);
        call.world.commit();
        let times_out = call.world.is_3_4() && (!bmc_answers(&node) || logs_in(&node));
        return Err(if times_out { Error::Text(504, String::new()) } else { error });
    }
    Ok(json!({"state": save(call.world, node).power.state.name()}))
}

/// On an Allocated machine this starts a deployment.
pub fn on(call: &mut Call) -> Result<Node> {
    let mut node = machine(call, Permission::Edit)?;
    if node.owner.is_none() {
        return Err(Error::wrong_state("Can't start node: it hasn't been allocated."));
    }
    if node.status == Status::Allocated {
        return deployment::start(call, node);
    }
    if node.status == Status::Deployed {
        deployment::check_restart(call.world, &node)?;
    }
    node.user_data = call.form.raw("user_data").map(Into::into);
    node.log_request("User powering up node", call.user, call.form.filled("comment"));
    let status = node.status;
    commit_and_send(call.world, node, PowerAction::On, status)
}

/// Works in any status. Without a BMC, or on a DPU, it does nothing, and the reply is `null`.
pub fn off(call: &mut Call) -> Result<Option<Node>> {
    let mut node = machine(call, Permission::Edit)?;
    node.log_request("User powering down node", call.user, call.form.filled("comment"));
    let status = node.status;
    let sent_before = call.world.power_log.len();
    let node = commit_and_send(call.world, node, PowerAction::Off, status)?;
    if let Some(sent) = call.world.power_log.get_mut(sent_before) {
        // No other driver looks at the mode.
        sent.soft =
            call.form.filled("stop_mode") == Some("soft") && node.power.type_name() == "ipmi";
    }
    Ok((node.power.has_bmc() && !node.is_dpu).then_some(node))
}
