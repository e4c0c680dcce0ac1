//! The scripts that machines run when they are commissioned, tested or released.

use serde_json::json;

use super::{revisions, script_form};
use crate::rules::prelude::*;

/// A script as a read shows it, which may be with the text of each revision.
pub struct ShownScript {
    pub script: Script,
    pub with_text: bool,
}

fn blank(world: &mut World) -> Script {
    Script {
        id: world.scripts.next_id(),
        name: String::new(),
        title: String::new(),
        description: String::new(),
        tags: Vec::new(),
        kind: &TESTING,
        hardware_type: &HARDWARE_TYPES[0],
        parallel: &PARALLEL_MODES[0],
        results: json!({}),
        parameters: json!({}),
        packages: json!({}),
        for_hardware: Vec::new(),
        timeout_seconds: 0,
        destructive: false,
        may_reboot: false,
        recommission: false,
        apply_configured_networking: false,
        is_built_in: false,
        history: Vec::new(),
    }
}

/// Adds some of MAAS's own scripts, by name only.
pub fn seed(world: &mut World) {
    let [node, cpu, memory, storage, network, _] = HARDWARE_TYPES;
    // Each row has the kind, the hardware type, a further tag, and the names.
    let built_in: [(&'static Choice, _, &str, &str); 10] = [
        (&COMMISSIONING, node, "", "20-maas-01-install-lldpd"),
        (&COMMISSIONING, node, "bmc-config", "30-maas-01-bmc-config"),
        (&COMMISSIONING, node, "deploy-info", "50-maas-01-commissioning maas-lshw"),
        (&TESTING, storage, "commissioning", "smartctl-validate"),
        (&TESTING, storage, "", "smartctl-short smartctl-long badblocks"),
        (&TESTING, storage, "destructive", "badblocks-destructive fio"),
        (&TESTING, memory, "", "memtester stress-ng-memory-long stress-ng-memory-short"),
        (&TESTING, cpu, "", "stress-ng-cpu-long stress-ng-cpu-short 7z"),
        (&TESTING, network, "ntp", "ntp"),
        (&RELEASE, node, "", if world.is_3_4() { "" } else { "wipe-disks" }),
    ];
    for (kind, hardware_type, tag, names) in built_in {
        for name in names.split_whitespace() {
            let mut script = Script {
                name: name.into(),
                tags: tag.split_whitespace().map(Into::into).collect(),
                kind,
                hardware_type,
                destructive: tag == "destructive",
                is_built_in: true,
                ..blank(world)
            };
            revisions::add(&mut world.ids, &mut script.history, "#!/bin/sh\n", None);
            store(world, script);
        }
    }
}

/// A request may call a script by its name or by one of its tags.
pub fn is_called(script: &Script, word: &str) -> bool {
    script.name == word || script.tags.iter().any(|tag| tag == word)
}

/// Some tags follow from other fields, whatever the request said.
fn store(world: &mut World, mut script: Script) -> Script {
    set_tag(&mut script.tags, "destructive", script.destructive);
    for hardware in HARDWARE_TYPES {
        set_tag(&mut script.tags, &hardware.title.to_lowercase(), hardware == script.hardware_type);
    }
    world.scripts.put(script)
}

fn find(call: &Call) -> Result<Script> {
    let scripts = &call.world.scripts;
    found(scripts.by_id(call.arg(0)).or(scripts.named(call.arg(0))))
}

/// Any text turns `include_script` on, even `false`.
fn show(call: &Call, script: Script) -> ShownScript {
    ShownScript { script, with_text: call.query.filled("include_script").is_some() }
}

pub fn list(call: &mut Call) -> Result<Vec<ShownScript>> {
    let (world, query) = (&*call.world, call.query);
    let kind = query.raw("type").map(|text| script_form::kind(world.version, text));
    let kind = kind.transpose().map_err(Error::bad_request)?;
    let hardware = query.raw("hardware_type").map(script_form::hardware_type);
    let hardware = hardware.transpose().map_err(Error::bad_request)?;
    let scripts = world.scripts.select(|script| {
        let is_called = |word| is_called(script, word);
        kind.is_none_or(|kind| kind == script.kind)
            && hardware.is_none_or(|hardware| hardware == script.hardware_type)
            && query.raw("filters").is_none_or(|words| words.split(',').any(is_called))
    });
    Ok(scripts.into_iter().map(|script| show(call, script)).collect())
}

pub fn read(call: &mut Call) -> Result<ShownScript> {
    Ok(show(call, find(call)?))
}

pub fn create(call: &mut Call) -> Result<Script> {
    call.require_admin_for_endpoint()?;
    let script = blank(call.world);
    let script = script_form::read(call, script)?;
    Ok(store(call.world, script))
}

pub fn update(call: &mut Call) -> Result<Script> {
    call.require_admin_for_endpoint()?;
    let script = find(call)?;
    let script = script_form::read(call, script)?;
    Ok(store(call.world, script))
}

pub fn delete(call: &mut Call) -> Result<()> {
    call.require_admin_for_endpoint()?;
    let script = find(call)?;
    if script.is_built_in {
        return Err(Error::bad_request("Unable to delete default script"));
    }
    call.world.scripts.remove(script.id);
    Ok(())
}

fn integer(key: &str, text: &str) -> Result<i64> {
    text.parse()
        .map_err(|_| Error::bad_request(format!("Invalid {key}: Please enter an integer value")))
}

pub fn download(call: &mut Call) -> Result<Download> {
    let mut script = find(call)?;
    if let Some(id) = call.query.filled("revision").or(call.query.filled("rev")) {
        let id = integer("revision", id)?;
        script.history.retain(|revision| i64::from(revision.id) == id);
        if script.history.is_empty() {
            return Err(Error::bad_request(format!("{id} not found in history")));
        }
    }
    Ok(Download(script.history.pop().map(|revision| revision.text).unwrap_or_default()))
}

pub fn revert(call: &mut Call) -> Result<Script> {
    call.require_admin_for_endpoint()?;
    let to = integer("to", call.form.mandatory("to")?)?;
    let mut script = find(call)?;
    if script.is_built_in {
        return Err(Error::bad_request("Unable to revert default script"));
    }
    revisions::revert(&mut script.history, to)?;
    Ok(store(call.world, script))
}

pub fn tag(call: &mut Call, present: bool) -> Result<Script> {
    call.require_admin_for_endpoint()?;
    let tag = sent_tag(call.form, present)?;
    let mut script = find(call)?;
    set_tag(&mut script.tags, tag, present);
    Ok(store(call.world, script))
}
