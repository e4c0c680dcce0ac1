//! The routes under `/sandbox`, by which a test plays the hardware.

use std::collections::BTreeMap;
use std::sync::Arc;

use axum::body::Bytes;
use axum::extract::{Path, Query, State};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use super::{Hardware, Latency, Sandbox};
use crate::api::Reply;
use crate::model::{Model, Node, StatusEntry, World};
use crate::rules::node::{hardware, models, power, vms};
use crate::rules::{Error, Result};

pub(super) type Shared = State<Arc<Sandbox>>;

pub fn routes() -> Router<Arc<Sandbox>> {
    Router::new()
        .route("/reset", post(async |s: Shared| s.reset()))
        .route("/snapshot", post(async |s: Shared| s.snapshot()))
        .route("/settings", post(change_settings))
        .route("/hardware/{system_id}/{event}", post(report))
        .route("/hardware/{rack}/sees-vlan/{vlan}", post(sees_vlan))
        .route(
            "/models",
            get(async |s: Shared| Json(s.state().maas.world.models.clone())).post(choose_models),
        )
        .route("/machines/{system_id}", get(show_host).post(change_host))
        .route(
            "/power-log",
            get(async |s: Shared| Json(s.state().maas.world.power_log.clone()))
                .delete(async |s: Shared| s.state().maas.world.power_log.clear()),
        )
        .route(
            "/status-log",
            get(status_log).delete(async |s: Shared| s.state().maas.world.status_log.clear()),
        )
        .merge(super::outside::routes())
}

impl IntoResponse for Error {
    fn into_response(self) -> Response {
        let Reply { status, body, .. } = self.into();
        (StatusCode::from_u16(status).unwrap_or(StatusCode::BAD_REQUEST), body).into_response()
    }
}

/// Reads JSON whatever the content type, so that a plain `curl -d` works.
pub(super) fn parse<T: DeserializeOwned>(body: &[u8]) -> Result<T> {
    serde_json::from_slice(body).map_err(|error| Error::bad_request(error.to_string()))
}

pub(super) fn transaction(
    sandbox: &Sandbox,
    change: impl FnOnce(&mut World) -> Result<()>,
) -> Result<()> {
    let world = &mut sandbox.state().maas.world;
    change(world).inspect(|()| world.commit()).inspect_err(|_| world.roll_back())
}

async fn report(sandbox: Shared, Path((system_id, event)): Path<(String, String)>) -> Result<()> {
    transaction(&sandbox, |world| hardware::report(world, &system_id, &event))
}

async fn sees_vlan(sandbox: Shared, Path((rack, vlan)): Path<(String, String)>) -> Result<()> {
    transaction(&sandbox, |world| hardware::rack_sees_vlan(world, &rack, &vlan))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct SettingsChange {
    hardware: Option<Hardware>,
    hardware_millis: Option<u32>,
    latency: Option<Latency>,
    clock_offset: Option<i32>,
}

async fn change_settings(sandbox: Shared, body: Bytes) -> Result<()> {
    let change: SettingsChange = parse(&body)?;
    let super::State { settings, maas, .. } = &mut *sandbox.state();
    settings.hardware = change.hardware.unwrap_or(settings.hardware);
    settings.hardware_millis = change.hardware_millis.unwrap_or(settings.hardware_millis);
    settings.latency = change.latency.unwrap_or(settings.latency);
    maas.clock_offset = change.clock_offset.unwrap_or(maas.clock_offset);
    Ok(())
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct ModelsChange {
    default: Option<Model>,
    hosts: BTreeMap<String, Model>,
}

async fn choose_models(sandbox: Shared, body: Bytes) -> Result<()> {
    let change: ModelsChange = parse(&body)?;
    let hosts = change.hosts.iter().map(|(host, model)| Ok((models::host_key(host)?, *model)));
    let hosts: Vec<_> = hosts.collect::<Result<_, String>>().map_err(Error::bad_request)?;
    let choices = &mut sandbox.state().maas.world.models;
    choices.default = change.default.unwrap_or(choices.default);
    choices.hosts.extend(hosts);
    Ok(())
}

#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
enum Switch {
    On,
    Off,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct HostChange {
    model: Option<Model>,
    bmc_reachable: Option<bool>,
    bmc_password: Option<String>,
    busy_requests: Option<u32>,
    stopped: Option<bool>,
    power: Option<Switch>,
    composed: Option<bool>,
    vm_host: Option<bool>,
    installation_log: Option<String>,
    extra: Option<Map<String, Value>>,
}

fn find(world: &World, system_id: &str) -> Result<Node> {
    world.node(system_id).cloned().ok_or_else(|| Error::not_found("Machine"))
}

async fn show_host(sandbox: Shared, Path(system_id): Path<String>) -> Result<Json<Value>> {
    let world = &sandbox.state().maas.world;
    let node = find(world, &system_id)?;
    Ok(Json(json!({
        "model": node.host.model,
        "bmc_reachable": power::bmc_answers(&node),
        "bmc_password": node.host.bmc_password,
        "refused_logins": node.host.refused_logins,
        "busy_requests": node.host.busy_requests,
        "stopped": node.host.stopped,
        "power": if node.host.on { "on" } else { "off" },
        "composed": vms::origin(world, &node).is_some(),
        "vm_host": world.vm_hosts.iter().any(|host| host.machine == Some(node.id)),
        "erase": node.host.erase,
        "extra": node.host.extra,
        "user_data": node.user_data,
    })))
}

async fn change_host(sandbox: Shared, Path(system_id): Path<String>, body: Bytes) -> Result<()> {
    let change: HostChange = parse(&body)?;
    transaction(&sandbox, |world| {
        let mut node = find(world, &system_id)?;
        if let Some(model) = change.model {
            hardware::refit(world, &mut node, model)?;
        }
        let host = &mut node.host;
        host.bmc_reachable = change.bmc_reachable.or(host.bmc_reachable);
        host.bmc_password = change.bmc_password.or(host.bmc_password.take());
        host.busy_requests = change.busy_requests.unwrap_or(host.busy_requests);
        host.stopped = change.stopped.unwrap_or(host.stopped);
        host.on = change.power.map_or(host.on, |power| power == Switch::On);
        host.installation_log = change.installation_log.or(host.installation_log.take());
        host.composed = change.composed.unwrap_or(host.composed);

        host.extra = change.extra.unwrap_or_else(|| host.extra.clone());
        let node = world.nodes.put(node);
        if let Some(is_vm_host) = change.vm_host {
            vms::hosts::evict(world, &node, true)?;
            vms::hosts::register(world, &node, if is_vm_host { &["lxd"] } else { &[] })?;
        }
        Ok(())
    })
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Options {
    system_id: Option<String>,
}

async fn status_log(sandbox: Shared, options: Query<Options>) -> Json<Vec<StatusEntry>> {
    let mut log = sandbox.state().maas.world.status_log.clone();
    log.retain(|entry| options.system_id.as_ref().is_none_or(|id| *id == entry.system_id));
    Json(log)
}
