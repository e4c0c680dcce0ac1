//! Replays the recordings of real MAAS against the sandbox.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use reqwest::multipart::{Form, Part};
use serde_json::{Value, json};

use crate::matcher::{Matcher, select};
use crate::support::{Reply, Sandbox, text};

#[test]
fn matches_every_reply_of_maas_3_7() {
    replay_all("3.7", &recordings("3.7"));
}

#[test]
fn matches_every_day_0_reply_of_maas_3_7() {
    replay_all("3.7", &recordings("3.7-day0"));
}

#[test]
fn matches_every_reply_of_maas_3_4() {
    replay_all("3.4", &recordings("3.4"));
}

/// MAAS 3.8 gave the replies of 3.7 in each scenario that it has no recording of.
#[test]
fn matches_every_reply_of_maas_3_8() {
    let mut files = recordings("3.8");
    let own = Vec::from_iter(files.iter().map(|it| it.file_name().unwrap().to_owned()));
    files.extend(
        recordings("3.7").into_iter().filter(|it| !own.iter().any(|name| it.ends_with(name))),
    );
    replay_all("3.8", &files);
}

/// The endpoint's source is the same in both releases, and it was recorded on 3.7 only.
#[test]
fn stores_files_on_3_4_as_on_3_7() {
    let file = Path::new(env!("CARGO_MANIFEST_DIR")).join("recordings/3.7/files.jsonl");
    let differences = replay(&Sandbox::start("--maas-version 3.4"), &file);
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}

fn recordings(name: &str) -> Vec<PathBuf> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("recordings").join(name);
    let mut files: Vec<PathBuf> =
        fs::read_dir(folder).unwrap().map(|e| e.unwrap().path()).collect();
    files.retain(|file| file.extension().is_some_and(|extension| extension == "jsonl"));
    assert!(!files.is_empty(), "no recordings of {name}");
    files
}

fn replay_all(version: &str, files: &[PathBuf]) {
    let sandbox = Sandbox::start(&format!("--maas-version {version} --hardware manual"));
    let differences: Vec<String> = files.iter().flat_map(|file| replay(&sandbox, file)).collect();
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}

fn replay(sandbox: &Sandbox, file: &Path) -> Vec<String> {
    sandbox.control("POST reset");
    let (mut matcher, mut variables) = (Matcher::default(), HashMap::new());
    let (mut nonce, mut differences) = (0, Vec::new());
    for (number, line) in (1..).zip(fs::read_to_string(file).unwrap().lines()) {
        let step: Value = serde_json::from_str(line).unwrap();
        let filled = fill(&step, &variables);
        let found = if let Some(words) = filled["hardware"].as_array() {
            let words: Vec<String> = words.iter().map(text).collect();
            sandbox.control(&format!("POST hardware/{}", words.join("/")));
            matcher.inventoried.insert(words[0].clone());
            continue;
        } else if let Some(until) = filled["until"].as_object() {
            // Under manual hardware the sandbox changes only when asked to, so there is no need to
            // poll.
            let machine = sandbox.ok(&format!("GET machines/{}/", text(&filled["wait"])));
            let unmet = until.iter().filter(|(key, want)| machine[key] != **want);
            unmet
                .map(|(key, want)| format!("{key}: waited for {want}, got {}", machine[key]))
                .collect()
        } else {
            if step["oauth"]["reuse_nonce"] != true {
                nonce = fastrand::u64(..);
            }
            let mut live = send(sandbox, &filled, nonce);
            for part in ["admin", "user"].into_iter().flat_map(|user| sandbox.key(user)) {
                live.text = live.text.replace(part, "REDACTED");
            }
            for (name, path) in step["save"].as_object().into_iter().flatten() {
                variables.insert(name.clone(), text(&select(&live.body(), &text(path)).0));
            }
            matcher.reply(&step, &live)
        };
        let place = format!("{}:{number} ({})", file.display(), text(&step["note"]));
        differences.extend(found.into_iter().map(|difference| format!("{place}: {difference}")));
    }
    differences
}

/// The step without its reply, and with each `${variable}` filled in.
fn fill(step: &Value, variables: &HashMap<String, String>) -> Value {
    let mut step = step.clone();
    step["reply"].take();
    let fill = |json: String, (name, value): (&String, &String)| {
        json.replace(&format!("${{{name}}}"), value)
    };
    serde_json::from_str(&variables.iter().fold(step.to_string(), fill)).unwrap()
}

fn send(sandbox: &Sandbox, step: &Value, nonce: u64) -> Reply {
    let form = step["form"].as_array().into_iter().flatten();
    let form = form.map(|pair| (pair[0].as_str().unwrap(), pair[1].as_str().unwrap()));
    let path = text(&step["path"]);
    let path = path.trim_start_matches("/MAAS/api/2.0/");
    let method = text(&step["method"]);
    let mut request = match step["files"].as_array() {
        None => match step["raw"].as_str() {
            None => sandbox.unsigned(&method, path, form),
            Some(raw) => sandbox.raw(path, raw.into()),
        },
        Some(files) => {
            let fields = form.map(|(key, value)| (key.to_owned(), Part::text(value.to_owned())));
            let files = files
                .iter()
                .map(|file| (text(&file[0]), Part::text(text(&file[2])).file_name(text(&file[1]))));
            let body = fields.chain(files).fold(Form::new(), |all, (key, it)| all.part(key, it));
            sandbox
                .client
                .request(method.parse().unwrap(), format!("{}/api/2.0/{path}", sandbox.url))
                .multipart(body)
        }
    };
    if step["user"] != "none" {
        let mut changes = step["oauth"].clone();
        changes["nonce"] = json!(nonce.to_string());
        request =
            request.header("authorization", sandbox.authorization(&text(&step["user"]), &changes));
    }
    sandbox.send(request).unwrap()
}
