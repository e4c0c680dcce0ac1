//! No request, however odd, may break the sandbox.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use crate::support::{Sandbox, text};

const ODD_VALUES: [&str; 20] = [
    "",
    " ",
    "0",
    "1",
    "2",
    "3",
    "4",
    "-1",
    "5001",
    "99999999999999999999999999999999999999999",
    "1e300",
    "NaN",
    "é\0\n",
    "::/0",
    "0.0.0.0/0",
    "ffff:ffff:ffff:ffff:ffff:ffff:ffff:ffff",
    "10.20.0.9",
    "true",
    "{\"a\":[]}",
    "a.b:c/(,",
];

/// The recorded requests, as a source of plausible ones.
fn recorded_requests(name: &str) -> Vec<Value> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("recordings").join(name);
    let mut files: Vec<_> =
        fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    files.sort();
    let all: String = files.iter().map(|file| fs::read_to_string(file).unwrap()).collect();
    // Replies are large and not needed, and each comes last in its line.
    let requests =
        all.lines().filter_map(|line| Some(format!("{}}}", line.split_once(",\"reply\":")?.0)));
    requests.map(|request| serde_json::from_str(&request).unwrap()).collect()
}

/// Puts a machine or a small id in place of each `${variable}`.
fn fill(template: &str, machines: &[String], random: &mut fastrand::Rng) -> String {
    let Some((before, (name, after))) =
        template.split_once("${").and_then(|(b, rest)| Some((b, rest.split_once('}')?)))
    else {
        return template.into();
    };
    let is_machine = name.strip_prefix('m').is_some_and(|rest| rest.chars().all(char::is_numeric));
    let value = match is_machine {
        true => random.choice(machines).unwrap().clone(),
        false => (random.u32(1..9) + if name.starts_with('v') && random.bool() { 5000 } else { 0 })
            .to_string(),
    };
    format!("{before}{value}{}", fill(after, machines, random))
}

#[test]
fn survives_recorded_requests_shuffled_and_spoiled() {
    let seeds = std::env::var("MAAS_SANDBOX_FUZZ_SEEDS").map_or(1, |seeds| seeds.parse().unwrap());
    for folder in ["3.7", "3.4", "3.7-day0"] {
        let version = folder.trim_end_matches("-day0");
        let sandbox =
            Sandbox::start(&format!("--maas-version {version} --machines 2 --hardware-millis 0"));
        let requests = recorded_requests(folder);
        for seed in 0..seeds {
            let mut random = fastrand::Rng::with_seed(seed);
            for _ in 0..5 {
                sandbox.control("POST reset");
                let machines = [1, 2].map(|number| sandbox.machine(number));
                for _ in 0..150 {
                    let step = random.choice(&requests).unwrap();
                    send_spoiled(&sandbox, step, &machines, &mut random);
                }
                assert_eq!(sandbox.call("GET nodes/").status, 200);
            }
        }
    }
}

fn send_spoiled(sandbox: &Sandbox, step: &Value, machines: &[String], random: &mut fastrand::Rng) {
    let path = fill(&text(&step["path"]), machines, random);
    let mut form = Vec::new();
    for pair in step["form"].as_array().into_iter().flatten() {
        match random.u8(0..10) {
            0 => {}
            1 | 2 => form.push((text(&pair[0]), random.choice(ODD_VALUES).unwrap().into())),
            _ => form.push((text(&pair[0]), fill(&text(&pair[1]), machines, random))),
        }
    }
    let request =
        sandbox.unsigned(&text(&step["method"]), &path, form.iter().map(|(k, v)| (&**k, &**v)));
    let reply =
        sandbox.send(request.header("authorization", sandbox.authorization("admin", &json!({}))));
    let is_sound = reply.as_ref().is_ok_and(|reply| !reply.text.contains("maas-sandbox failed"));
    assert!(is_sound, "{} {path} {form:?}: {reply:?}", step["method"]);
}
