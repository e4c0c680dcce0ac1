//! The fields of a script in a POST or PUT.

use serde_json::Value;

use super::{revisions, script_metadata};
use crate::rules::prelude::*;

pub const FIELDS: [&str; 15] = [
    "name",
    "title",
    "description",
    "tags",
    "script_type",
    "hardware_type",
    "parallel",
    "packages",
    "timeout",
    "destructive",
    "script",
    "for_hardware",
    "may_reboot",
    "recommission",
    "apply_configured_networking",
];

type Chosen = Result<&'static Choice, String>;

fn choose(choices: &'static [Choice], text: &str, what: &str, fault: &str) -> Chosen {
    match text.parse::<u64>() {
        Ok(number) => {
            let choice = choices.iter().find(|it| u64::from(it.number) == number);
            choice.ok_or_else(|| format!("Invalid {what} numeric value."))
        }
        Err(_) => choices.iter().find(|it| it.words.contains(&text)).ok_or_else(|| fault.into()),
    }
}

pub fn kind(version: Version, text: &str) -> Chosen {
    let (kinds, fault): (&'static [Choice], _) = match version {
        Version::V3_4 => {
            (&[COMMISSIONING, TESTING], "Script type must be testing or commissioning")
        }
        Version::V3_7 | Version::V3_8 => (
            &[COMMISSIONING, TESTING, RELEASE],
            "Script type must be commissioning, testing or release",
        ),
    };
    choose(kinds, text, "script type", fault)
}

pub fn hardware_type(text: &str) -> Chosen {
    let fault = "Hardware type must be node, cpu, memory, storage, or gpu";
    choose(HARDWARE_TYPES, &text.to_lowercase(), "hardware type", fault)
}

fn parallel(text: &str) -> Chosen {
    choose(
        PARALLEL_MODES,
        text,
        "script parallel",
        "Script parallel must be disabled, instance, or any.",
    )
}

/// The form with any uploaded script in it. A lone upload that is not called `script` names it.
fn gather(call: &Call) -> Result<Params> {
    let mut params = Params(call.form.0.clone());
    let upload = match (call.uploads.iter().find(|upload| upload.field == "script"), call.uploads) {
        (None, [upload]) => {
            params.0.push(("name".into(), upload.field.clone()));
            Some(upload)
        }
        (upload, _) => upload,
    };
    if let Some(upload) = upload {
        let text = String::from_utf8(upload.content.clone());
        params.0.push(("script".into(), text.map_err(|error| Error::crash(error.to_string()))?));
    }
    if let Some(kind) = call.form.raw("type").filter(|_| !params.has("script_type")) {
        params.0.push(("script_type".into(), kind.into()));
    }
    Ok(params)
}

pub fn read(call: &mut Call, mut script: Script) -> Result<Script> {
    let (version, is_new) = (call.world.version, script.history.is_empty());
    let mut params = gather(call)?;
    let faults = script_metadata::merge(version, &mut params, &mut script);
    let mut form = Form::new(&params);
    for (key, fault) in faults {
        form.reject(&key, fault);
    }
    form.require_or_keep(&["name"], is_new);
    if let Some(name) = form.parse("name", parse_name) {
        require_unique(&mut form, &call.world.scripts, script.id, name, "Script");
        script.name = name.into();
    }
    match params.raw("script").filter(|text| !text.is_empty()) {
        Some(text) if text.starts_with("#!/") => {
            revisions::add(&mut call.world.ids, &mut script.history, text, params.raw("comment"));
        }
        Some(_) => form.reject("script", "Must start with shebang."),
        None if is_new => form.reject("script", "Must be given a value"),
        None => {}
    }
    if params.has("comment") && !params.has("script") {
        form.reject(
            "comment",
            "\"comment\" may only be used when specifying a \"script\" as well.",
        );
    }
    read_options(&mut form, version, &mut script)?;
    form.check()?;
    let fixed =
        FIELDS.iter().filter(|key| script.is_built_in && !["tags", "timeout"].contains(key));
    for key in fixed.filter(|key| params.has(key)) {
        form.reject(key, "Not allowed to change on default scripts.");
    }
    form.check().map(|()| script)
}

fn read_options(form: &mut Form, version: Version, script: &mut Script) -> Result<()> {
    let params = form.params;
    params.assign("title", &mut script.title);
    params.assign("description", &mut script.description);
    params.assign_list("tags", &mut script.tags);
    script.kind = form.parse("script_type", |text| kind(version, text)).unwrap_or(script.kind);
    script.hardware_type =
        form.parse("hardware_type", hardware_type).unwrap_or(script.hardware_type);
    script.parallel = form.parse("parallel", parallel).unwrap_or(script.parallel);
    let timeout =
        form.parse("timeout", |text| parse_duration(text).ok_or("Enter a valid duration.".into()));
    script.timeout_seconds = timeout.unwrap_or(script.timeout_seconds);
    for (key, flag) in [
        ("destructive", &mut script.destructive),
        ("may_reboot", &mut script.may_reboot),
        ("recommission", &mut script.recommission),
        ("apply_configured_networking", &mut script.apply_configured_networking),
    ] {
        *flag = params.checkbox(key).unwrap_or(*flag);
    }
    if let Some(hardware) = form.parse("for_hardware", parse_hardware) {
        script.for_hardware = hardware;
    }
    if let Some(text) = params.filled("packages") {
        script.packages =
            serde_json::from_str(text).map_err(|error| Error::crash(error.to_string()))?;
        clean_packages(form, &mut script.packages);
    }
    Ok(())
}

fn parse_name(name: &str) -> Result<&str, String> {
    if name.eq_ignore_ascii_case("none") {
        Err("\"none\" is a reserved name.".into())
    } else if name.bytes().all(|byte| byte.is_ascii_digit()) {
        Err("Cannot be a number.".into())
    } else if !name.is_ascii() || !is_word(name, "@%+=:,./-") {
        Err(format!("Name '{name}' contains disallowed characters, e.g. space or quotes."))
    } else {
        at_most(255, name)
    }
}

/// Reads `[DAYS ][[HOURS:]MINUTES:]SECONDS`, where `day,` or `days,` may follow the days.
fn parse_duration(text: &str) -> Option<u64> {
    let (days, clock) = match text.split(' ').collect::<Vec<_>>()[..] {
        [clock] => ("0", clock),
        [days, clock] | [days, "day," | "days,", clock] => (days, clock),
        _ => return None,
    };
    let number = |text: &str| text.parse::<u32>().ok().map(u64::from);
    let mut parts = clock.rsplit(':');
    let seconds: Option<u64> =
        [1, 60, 3600].into_iter().zip(&mut parts).map(|(unit, it)| Some(unit * number(it)?)).sum();
    Some(number(days)? * 86_400 + seconds?).filter(|_| parts.next().is_none())
}

fn parse_hardware(text: &str) -> Result<Vec<String>, String> {
    let split = |text: &str| text.split(',').map(String::from).collect();
    let ids: Vec<String> = match serde_json::from_str(text) {
        Ok(Value::String(text)) => split(&text),
        Ok(list) => serde_json::from_value(list).map_err(|_| "Must be a list or string")?,
        Err(_) => split(text),
    };
    let is_hex = |part: &str| part.len() == 4 && part.bytes().all(|byte| byte.is_ascii_hexdigit());
    let is_valid = |id: &str| match id.to_lowercase().split_once(':') {
        Some(("modalias", alias)) => !alias.is_empty(),
        Some(("pci" | "usb", id)) => {
            id.split_once(':').is_some_and(|(a, b)| is_hex(a) && is_hex(b))
        }
        Some((
            "system_vendor" | "system_product" | "system_version" | "mainboard_vendor"
            | "mainboard_product",
            _,
        )) => true,
        _ => false,
    };
    match ids.iter().find(|id| !is_valid(id)) {
        None => Ok(ids),
        Some(id) => Err(format!(
            "Hardware identifier '{id}' must be a modalias, PCI ID, USB ID, system vendor, system \
             product, system version, mainboard vendor, or mainboard product."
        )),
    }
}

/// Makes a lone package a list of one.
fn clean_packages(form: &mut Form, packages: &mut Value) {
    for key in ["apt", "snap", "url"] {
        let Some(list) = packages.get_mut(key) else { continue };
        if !list.is_array() {
            *list = vec![list.take()].into();
        }
        for package in list.as_array().into_iter().flatten().filter(|it| !it.is_string()) {
            let is_among = |field, known: &[&str]| {
                package.get(field).is_none_or(|it| known.iter().any(|k| it == k))
            };
            let fault = match key {
                "apt" | "url" => &format!("Each {key} package must be a string."),
                _ if !package.is_object() => "Snap package must be a string.",
                _ if !package.get("name").is_some_and(Value::is_string) => {
                    "Snap package name must be defined."
                }
                _ if !is_among("channel", &["stable", "edge", "beta", "candidate"]) => {
                    "Snap channel must be stable, edge, beta, or candidate."
                }
                _ if !is_among("mode", &["classic", "dev", "jail"]) => {
                    "Snap mode must be classic, dev, or jail."
                }
                _ => continue,
            };
            form.reject("packages", fault);
        }
    }
}
