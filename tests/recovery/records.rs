//! Records that cannot be read, and what is left of them in the end.

use maas_harness::{allow_warnings, json};

use crate::{INSTANCE, assert_no_files, at_deploy, in_use, kill_at, runner, seeded};

#[test]
fn a_damaged_or_newer_record_is_named_and_never_acted_on() {
    allow_warnings(&["Unreadable recovery record"]);
    let maas = seeded(2);
    let workspace = runner(&maas, INSTANCE);
    kill_at(&workspace, at_deploy());
    let name = maas.api.records().remove(0);
    let (whole, left) = (maas.api.files().remove(&name).unwrap(), in_use(&maas));
    let newer = whole.replace("\"version\":1", "\"version\":2");
    for content in [&whole[..whole.len() / 2], &newer, "{\"version\":1,\"content\":{}}"] {
        maas.api.put_file(&name, content);
        maas.without_writes(|| workspace.apply()).assert_errors(&[("", &name)]);
    }
    maas.api.put_file(&name, &whole);
    let later = "terraform-recovery-later-1-2-3";
    maas.api.put_file(later, &whole);
    maas.without_writes(|| workspace.apply()).assert_errors(&[("", later)]);

    maas.api.delete(&format!("files/?filename={later}"));
    workspace.apply().assert_ok();
    assert_eq!(in_use(&maas), left);
    assert_no_files(&maas);
}

#[test]
fn nothing_is_begun_that_cannot_be_recorded() {
    let maas = seeded(1);
    let refusal =
        json!({"fault": "status", "status": 400, "method": "POST", "path": "files/", "count": 0});
    maas.sandbox().inject(refusal);
    runner(&maas, INSTANCE).apply().assert_errors(&[("", "MAAS refused")]);
    assert_eq!(in_use(&maas), [""; 0]);
}

#[test]
fn a_change_of_one_request_writes_no_record() {
    let maas = seeded(0);
    let workspace = runner(&maas, "resource \"maas_zone\" \"z\" { name = \"z\" }");
    let (run, requests) = maas.sandbox().record(|| workspace.apply());
    run.assert_ok();
    assert_eq!(requests.iter().filter(|request| request.is_write()).count(), 1);
}

#[test]
fn an_old_record_that_holds_no_machine_is_removed_by_any_apply() {
    let maas = seeded(1);
    let workspace = runner(&maas, INSTANCE);
    kill_at(&workspace, json!({"method": "POST", "path": "files/", "skip": 1}));
    for (name, content) in maas.api.files() {
        // Nine digits are long ago.
        maas.api
            .put_file(&name, &content.replace("\"secs_since_epoch\":1", "\"secs_since_epoch\":"));
    }
    runner(&maas, "resource \"maas_zone\" \"z\" { name = \"z\" }").apply().assert_ok();
    assert_no_files(&maas);
}
