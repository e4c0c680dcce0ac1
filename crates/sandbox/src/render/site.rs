//! Scripts, package repositories, DHCP snippets and license keys.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;

use super::{API_ROOT, Render, merge, nested, uri};
use crate::model::*;
use crate::rules::site::scripts::ShownScript;

/// Newest first, each with the fields that `more` gives.
fn history(revisions: &[Revision], more: impl Fn(&Revision) -> Value) -> Value {
    let show = |revision: &Revision| {
        let created = httpdate::fmt_http_date(revision.created).replace("GMT", "+0000");
        merge(object! {"id": revision.id, "created": created}, more(revision))
    };
    revisions.iter().rev().map(show).collect()
}

/// As Python writes one: `0:01:30`, or `2 days, 0:00:00`.
fn duration(seconds: u64) -> String {
    let clock = format!("{}:{:02}:{:02}", seconds / 3600 % 24, seconds / 60 % 60, seconds % 60);
    match seconds / 86_400 {
        0 => clock,
        1 => format!("1 day, {clock}"),
        days => format!("{days} days, {clock}"),
    }
}

fn script(script: &Script, with_text: bool) -> Value {
    let revision = |it: &Revision| match with_text {
        true => {
            object! {"comment": it.comment.as_deref(), "data": BASE64_STANDARD.encode(&it.text)}
        }
        false => object! {"comment": it.comment.as_deref()},
    };
    object! {
        "id": script.id,
        "name": &*script.name,
        "title": &*script.title,
        "description": &*script.description,
        "tags": &*script.tags,
        "type": script.kind.number,
        "type_name": script.kind.title,
        "hardware_type": script.hardware_type.number,
        "hardware_type_name": script.hardware_type.title,
        "parallel": script.parallel.number,
        "parallel_name": script.parallel.title,
        "results": script.results.clone(),
        "parameters": script.parameters.clone(),
        "packages": script.packages.clone(),
        "for_hardware": &*script.for_hardware,
        "timeout": duration(script.timeout_seconds),
        "destructive": script.destructive,
        "may_reboot": script.may_reboot,
        "recommission": script.recommission,
        "apply_configured_networking": script.apply_configured_networking,
        "default": script.is_built_in,
        "history": history(&script.history, revision),
        "resource_uri": format!("{API_ROOT}scripts/{}", script.name),
    }
}

impl Render for Script {
    fn render(&self, _: &World) -> Value {
        script(self, false)
    }
}

impl Render for ShownScript {
    fn render(&self, _: &World) -> Value {
        script(&self.script, self.with_text)
    }
}

impl Render for Repository {
    fn render(&self, _: &World) -> Value {
        object! {
            "id": self.id,
            "name": &*self.name,
            "url": &*self.url,
            "distributions": &*self.distributions,
            "disabled_pockets": &*self.disabled_pockets,
            "disabled_components": &*self.disabled_components,
            "components": &*self.components,
            "arches": &*self.arches,
            "key": &*self.key,
            "disable_sources": self.disable_sources,
            "enabled": self.enabled,
            "resource_uri": uri("package-repositories", self.id),
        }
    }
}

/// Some of the database's columns. As in MAAS, the system id is only in the URI.
fn raw_node(world: &World, node: &Node) -> Value {
    object! {
        "hostname": &*node.hostname,
        "node_type": node.kind as u8,
        "status": node.status as u8,
        "architecture": &*node.architecture,
        "domain": nested(world, &world.domains, node.domain),
        "zone": nested(world, &world.zones, node.zone),
        "resource_uri": uri("nodes", &node.system_id),
    }
}

impl Render for Snippet {
    fn render(&self, world: &World) -> Value {
        object! {
            "id": self.id,
            "name": &*self.name,
            "description": &*self.description,
            "enabled": self.enabled,
            "value": self.history.last().map(|revision| &*revision.text),
            "history": history(&self.history, |revision| object! {"value": &*revision.text}),
            "node": self.node.and_then(|id| world.nodes.get(id)).map(|node| raw_node(world, node)),
            "subnet": nested(world, &world.subnets, self.subnet),
            "global_snippet": self.node.is_none() && self.subnet.is_none(),
            "resource_uri": uri("dhcp-snippets", self.id),
        }
    }
}

impl Render for LicenseKey {
    fn render(&self, _: &World) -> Value {
        object! {
            "osystem": &*self.osystem,
            "distro_series": &*self.series,
            "license_key": &*self.key,
            "resource_uri": format!("{API_ROOT}license-key/{}/{}", self.osystem, self.series),
        }
    }
}
