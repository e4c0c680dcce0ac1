use maas_harness::Action::{Create, Replace, Update};
use maas_harness::{Lifecycle, Request, Signal, Step, Value, Workspace, json, oracle};

use super::*;

const GOLD: &str = "maas_boot_resource.gold";

fn gold(file: &str, arguments: &str) -> String {
    format!(
        r#"resource "maas_boot_resource" "gold" {{
          name         = "custom/gold"
          architecture = "amd64"
          file         = "{file}"
          sha256       = filesha256("{file}")
          {arguments}
        }}
        "#
    )
}

/// A workspace with the files `one` and `two`, and `big`, which takes three pieces.
fn with_files(maas: &Maas) -> Workspace<'_> {
    let workspace = Workspace::new(maas);
    let big = Vec::from_iter((0..9_000_000u32).map(|index| (index % 251) as u8));
    workspace.write("one", "image one").write("two", "the second image").write("big", big);
    workspace
}

fn pieces(requests: &[Request]) -> usize {
    requests.iter().filter(|it| it.path.contains("/upload/")).count()
}

fn at_second_piece(fault: &str, when: &str) -> Value {
    json!({"fault": fault, "when": when, "path": "/upload/", "skip": 1})
}

fn lifecycle(version: &str) {
    let Some(maas) = sandbox(0).version(version).start() else { return };
    let full = "title = \"Gold\"\nbase_image = \"ubuntu/focal\"";
    let id = || maas.api.get("boot-resources/?type=uploaded")[0]["id"].clone();
    Lifecycle::of(with_files(&maas)).run([
        Step::fail(
            gold("one", "").replace("filesha256(\"one", "filesha256(\"two"),
            &[("sha256", "Nothing was uploaded")],
        ),
        Step::fail(gold("one", "").replace("= \"one", "= \"none"), &[("file", "Cannot read none")]),
        Step::check(|_| assert_eq!(id(), Value::Null)),
        Step::apply(gold("one", full), &[(GOLD, Create)]),
        Step::apply(
            gold("one", full).replace("custom/gold", "gold").replace("amd64", "amd64/generic"),
            &[],
        ),
        // The title is unmanaged now, and must outlive the upload.
        Step::apply(gold("two", "filetype = \"ddraw\""), &[(GOLD, Update)]),
        Step::check(|outcome| assert_eq!(outcome.state[GOLD]["title"], "Gold")),
        Step::apply(gold("two", "title = \"\""), &[(GOLD, Update)]),
        Step::check(|outcome| assert_eq!(outcome.state[GOLD]["filetype"], "ddraw")),
        Step::apply(gold("two", "base_image = \"ubuntu/jammy\""), &[(GOLD, Replace)]),
    ]);
}

#[test]
fn an_image_is_uploaded_and_changed() {
    lifecycle("3.7");
}

#[test]
fn an_image_is_uploaded_and_changed_on_3_4() {
    lifecycle("3.4");
}

#[test]
fn of_two_resources_with_one_name_only_one_has_the_image() {
    let Some(maas) = sandbox(0).start() else { return };
    let workspace = with_files(&maas);
    maas.sandbox().inject(
        json!({"fault": "delay", "millis": 300, "method": "POST", "path": "boot-resources"}),
    );
    workspace.config(&(gold("one", "") + &gold("two", "").replace("\"gold", "\"twin")));
    workspace.apply().assert_errors(&[("name", "already exists")]);
    assert_eq!(workspace.state().managed().count(), 1);
    let id = &maas.api.get("boot-resources/?type=uploaded")[0]["id"];
    assert_eq!(
        maas.api.get(&format!("boot-resources/{id}/"))["sets"].as_object().unwrap().len(),
        1
    );
}

#[test]
fn an_image_that_another_run_makes_first_is_not_taken_over() {
    let Some(maas) = sandbox(0).start() else { return };
    let (slow, quick, sandbox) = (with_files(&maas), with_files(&maas), maas.sandbox());
    sandbox.inject(json!({"fault": "hold", "method": "POST", "path": "boot-resources"}));
    let running = slow.config(&gold("one", "")).spawn_apply();
    sandbox.wait_until_held();
    quick.config(&gold("two", "")).apply().assert_ok();
    sandbox.control("POST", "faults/release", Value::Null);
    running.wait().assert_errors(&[("name", "already exists")]);
    slow.destroy().assert_ok();
    quick.plan().assert_empty();
}

#[test]
fn no_piece_is_sent_twice_after_a_lost_reply_or_a_kill() {
    for version in ["3.7", "3.4"] {
        let Some(maas) = sandbox(0).version(version).start() else { continue };
        let (workspace, sandbox) = (with_files(&maas), maas.sandbox());
        sandbox.inject(
            json!({"fault": "drop", "when": "after", "method": "POST", "path": "boot-resources"}),
        );
        sandbox.inject(json!({"fault": "drop", "when": "after", "path": "/upload/"}));
        sandbox.inject(json!({"fault": "hold", "when": "after", "path": "/upload/"}));
        let mut running = workspace.config(&gold("big", "")).spawn_apply();
        sandbox.wait_until_held();
        running.signal(Signal::KILL);
        running.wait();
        sandbox.clear_faults();

        workspace
            .set_state("")
            .run(&["apply", "-json", "-auto-approve", "-lock=false"])
            .assert_ok();
        assert_eq!(pieces(&sandbox.requests()), 3);
        oracle::assert_matches(&maas, &workspace.state());
        assert_eq!(workspace.state()[GOLD]["ownership"]["object"], "made");
    }
}

#[test]
fn the_old_image_deploys_until_the_new_one_is_whole() {
    let Some(maas) = sandbox(1).start() else { return };
    let (workspace, sandbox) = (with_files(&maas), maas.sandbox());
    workspace.config(&gold("one", "")).apply().assert_ok();
    let mut refusal = at_second_piece("status", "before");
    (refusal["status"], refusal["body"]) = (400.into(), "No space left".into());
    sandbox.inject(refusal);
    workspace.config(&gold("big", "")).apply().assert_errors(&[("", "No space left")]);
    assert_eq!(workspace.state()[GOLD]["size"], 9);
    deploy(&maas, 0, "custom/gold");

    let (run, requests) = sandbox.record(|| workspace.apply());
    run.assert_ok().check(pieces(&requests) == 2, "the upload should have gone on");
    oracle::assert_matches(&maas, &workspace.state());

    let run = maas.without_writes(|| workspace.destroy());
    run.assert_errors(&[("", "custom/gold is in use by machine node-0001")]);
    maas.without_writes(|| workspace.config(&gold("big", "remove_in_use = true")).apply())
        .assert_ok();
    sandbox.inject(
        json!({"fault": "drop", "when": "after", "method": "DELETE", "path": "boot-resources"}),
    );
    workspace.destroy().assert_ok().assert_warning("in use by machine node-0001");
    assert_eq!(arches(&maas, "gold"), [""; 0]);
}

#[test]
fn an_interrupted_upload_that_was_spoiled_begins_again() {
    let Some(maas) = sandbox(0).version("3.7").start() else { return };
    let (workspace, sandbox) = (with_files(&maas), maas.sandbox());
    let mut slow = at_second_piece("status", "before");
    (slow["status"], slow["retry_after"]) = (429.into(), 30.into());
    sandbox.inject(slow);
    let mut running = workspace.config(&gold("big", "")).spawn_apply();
    wait_until(|| pieces(&sandbox.requests()) == 2);
    running.signal(Signal::INT);
    running.wait().allow_warning("Left unfinished");
    assert!(!workspace.state()[GOLD].tainted);

    let piece = sandbox.requests().into_iter().find(|it| it.path.contains("/upload/")).unwrap();
    assert!(maas.api.send("PUT", &piece.path, &[("stray", "bytes")]).is_ok());
    workspace.apply().assert_ok().assert_actions(&[(GOLD, Update)]);
    oracle::assert_matches(&maas, &workspace.state());

    let importing = workspace.fork();
    let block = |id| format!("import {{\nto = {GOLD}\nid = \"{id}\"\n}}\n");
    for id in ["gold", "custom/gold:amd64"] {
        importing.write("import.tf", block(id)).set_state("");
        maas.without_writes(|| importing.apply()).assert_ok();
        assert_eq!(importing.state()[GOLD].id(), workspace.state()[GOLD].id());
    }
}

#[test]
fn an_upload_outlives_a_replacement_that_would_fail_and_keeps_its_base() {
    let Some(maas) = super::simulator(1).version("3.7").start() else { return };
    let workspace = with_files(&maas);
    let focal = selection("focal", "arches = [\"amd64\"]");
    let built_on = |base: &str| gold("one", &format!("base_image = \"ubuntu/{base}\""));
    workspace.config(&(built_on("focal") + &focal)).apply().assert_ok();
    let refused = |config: String, error| {
        maas.without_writes(|| workspace.config(&config).apply()).assert_errors(&[("", error)]);
    };
    refused(built_on("nobel") + &focal, "MAAS has no image ubuntu/nobel");
    refused(built_on("focal").replace("amd64", "s390x") + &focal, "no Ubuntu image for s390x");
    refused(built_on("focal").replace("ubuntu/", "ubunut/") + &focal, "no image ubunut/focal");
    refused(built_on("jammy").replace("= \"one", "= \"gone") + &focal, "Cannot read gone");
    deploy(&maas, 0, "custom/gold");
    refused(built_on("focal"), "ubuntu/focal is in use by machine node-0001");
}
