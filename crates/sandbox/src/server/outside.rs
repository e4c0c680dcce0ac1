//! The control routes for what lies outside MAAS: BIND, image servers, key servers and hypervisors.

use std::collections::BTreeMap;
use std::sync::Arc;

use axum::body::Bytes;
use axum::extract::Path;
use axum::routing::{get, post};
use axum::{Json, Router};
use serde::Deserialize;
use serde_json::{Value, json};

use super::Sandbox;
use super::control::{Shared, parse, transaction};
use crate::model::{Guest, Key};
use crate::rules::Result;
use crate::rules::images::import;
use crate::rules::node::vms::hypervisors;

pub fn routes() -> Router<Arc<Sandbox>> {
    Router::new()
        .route("/hardware/region/{event}", post(report))
        .route(
            "/bind",
            get(async |s: Shared| Json(json!({"stale": s.state().maas.world.bind.is_stale}))),
        )
        .route("/images", post(change_image_servers))
        .route(
            "/ssh-keys",
            get(async |s: Shared| Json(s.state().maas.world.published_keys.clone()))
                .post(publish_keys),
        )
        .route("/hypervisors/{address}", get(show_hypervisor).post(change_hypervisor))
}

async fn report(sandbox: Shared, Path(event): Path<String>) -> Result<()> {
    transaction(&sandbox, |world| import::report(world, &event))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ImageServersChange {
    downloads_fail: Option<bool>,
    unreachable_urls: Option<Vec<String>>,
}

async fn change_image_servers(sandbox: Shared, body: Bytes) -> Result<()> {
    let change: ImageServersChange = parse(&body)?;
    let work = &mut sandbox.state().maas.world.image_work;
    work.downloads_fail = change.downloads_fail.unwrap_or(work.downloads_fail);
    if let Some(urls) = change.unreachable_urls {
        work.unreachable_urls = urls;
    }
    Ok(())
}

async fn publish_keys(sandbox: Shared, body: Bytes) -> Result<()> {
    let keys: BTreeMap<String, Vec<String>> = parse(&body)?;
    sandbox.state().maas.world.published_keys.extend(keys);
    Ok(())
}

async fn show_hypervisor(sandbox: Shared, Path(address): Path<String>) -> Json<Value> {
    let world = &mut sandbox.state().maas.world;
    let hypervisor = hypervisors::at(world, &address);
    let vms: Vec<_> =
        world.guests.with(Key::Parent(hypervisor.id)).map(|it| it.name.clone()).collect();
    world.roll_back();
    let capacity = hypervisor.capacity;
    Json(json!({
        "reachable": hypervisor.reachable,
        "password": hypervisor.password,
        "cores": capacity.cores,
        "memory": capacity.memory,
        "local_storage": capacity.local_storage,
        "vms": vms,
    }))
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct HypervisorChange {
    reachable: Option<bool>,
    password: Option<String>,
    cores: Option<u32>,
    memory: Option<u32>,
    local_storage: Option<u64>,
    add_vms: Vec<NewGuest>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct NewGuest {
    name: String,
    #[serde(default)]
    project: String,
}

async fn change_hypervisor(
    sandbox: Shared,
    Path(address): Path<String>,
    body: Bytes,
) -> Result<()> {
    let change: HypervisorChange = parse(&body)?;
    transaction(&sandbox, |world| {
        let mut hypervisor = hypervisors::at(world, &address);
        if let Some(reachable) = change.reachable {
            hypervisors::set_reachable(world, &mut hypervisor, reachable);
        }
        hypervisor.password = change.password.or(hypervisor.password);
        let capacity = &mut hypervisor.capacity;
        capacity.cores = change.cores.unwrap_or(capacity.cores);
        capacity.memory = change.memory.unwrap_or(capacity.memory);
        capacity.local_storage = change.local_storage.unwrap_or(capacity.local_storage);
        for NewGuest { name, project } in change.add_vms {
            let (id, disks) = (world.guests.next_id(), vec![8_000_000_000]);
            world.guests.put(Guest {
                id,
                hypervisor: hypervisor.id,
                project,
                name,
                cores: 1,
                memory: 2048,
                disks,
            });
        }
        world.hypervisors.put(hypervisor);
        Ok(())
    })
}
