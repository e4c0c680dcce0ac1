use maas_harness::Action::{Create, Update};
use maas_harness::{Lifecycle, Step, Workspace, json};

use super::*;

const STABLE: &str = "http://images.maas.io/ephemeral-v3/stable/";
const KEYRING: &str = "keyring_filename = \"/usr/share/keyrings/ubuntu-cloudimage-keyring.gpg\"";

fn source(name: &str, url: &str, arguments: &str) -> String {
    format!("resource \"maas_boot_source\" \"{name}\" {{\nurl = \"{url}\"\n{arguments}\n}}\n")
}

#[test]
fn the_own_source_is_borrowed_and_another_is_made() {
    let Some(maas) = simulator(0).start() else { return };
    let before = maas.api.get("boot-sources/1/");
    let own = source("own", "http://mirror.example/", KEYRING);
    let extra = |url, keyring: &str| source("extra", url, &format!("additional = true\n{keyring}"));
    maas_harness::allow_warnings(&["This takes over"]);
    let data = "keyring_data = base64encode(\"keys\")";
    Lifecycle::new(&maas).run([
        Step::fail(
            own.clone() + &source("extra", "http://extra.example/", KEYRING),
            &[("url", "Set `additional = true`")],
        ),
        Step::fail(extra("http://extra.example/", ""), &[("", "has one keyring")]),
        Step::apply(own.clone() + &extra("http://extra.example/", KEYRING), &[("*", Create)]),
        Step::apply(
            own.clone() + &extra("http://extra.example", data),
            &[("maas_boot_source.extra", Update)],
        ),
        // MAAS crashes unless the data is sent again.
        Step::apply(
            own.clone() + &extra("http://moved.example/", data),
            &[("maas_boot_source.extra", Update)],
        ),
        Step::fail(
            own.clone() + &extra("http://moved.example/", KEYRING),
            &[("keyring_filename", "can replace but not remove")],
        ),
    ]);
    let after = maas.api.get("boot-sources/");
    assert_eq!(items(&after).len(), 1);
    assert_eq!(
        (&after[0]["url"], &after[0]["keyring_filename"]),
        (&json!(STABLE), &before["keyring_filename"])
    );
}

#[test]
fn a_source_takes_no_image_and_no_selection_along() {
    let Some(maas) = simulator(1).start() else { return };
    let workspace = Workspace::new(&maas);
    let focal = selection("focal", "arches = [\"amd64\"]");
    workspace.config(&focal).apply().assert_ok();
    deploy(&maas, 0, "focal");

    // The mirror has no focal.
    let mirror = source("own", "http://mirror.example/", "");
    let extra = source("extra", "http://extra.example/", &format!("additional = true\n{KEYRING}"));
    let run = workspace.config(&format!("{focal}{mirror}{extra}")).apply();
    run.assert_ok().assert_warning("This takes over");
    maas.hardware(&["region", "imports-hourly"]);
    assert_eq!(arches(&maas, "ubuntu/focal"), ["amd64"]);

    let id = workspace.state()["maas_boot_source.extra"].id();
    let theirs = [("os", "ubuntu"), ("release", "jammy"), ("arches", "amd64")];
    maas.api.post(&format!("boot-sources/{id}/selections/"), &theirs);
    let run = maas.without_writes(|| workspace.config(&format!("{focal}{mirror}")).apply());
    run.assert_errors(&[("", "in use by the selection of ubuntu/jammy")]);
}

#[test]
fn a_selection_waits_until_maas_has_read_its_new_source() {
    let Some(maas) = simulator(0).manual_hardware().start() else { return };
    let workspace = Workspace::new(&maas);
    let extra = source("extra", "http://extra.example/", &format!("additional = true\n{KEYRING}"));
    let jammy =
        selection("jammy", "arches = [\"amd64\"]").replace("= 1", "= maas_boot_source.extra.id");
    let running = workspace.config(&(extra + &jammy)).spawn_apply();
    wait_until(|| maas.sandbox().requests().iter().any(|it| it.status == 400));
    maas.automatic_hardware();
    running.wait().assert_ok();
    workspace.destroy().assert_ok();
    assert_eq!(arches(&maas, "ubuntu/jammy"), ["amd64", "arm64"]);
}

#[test]
fn a_key_that_is_not_an_administrators_is_told_so() {
    let Some(maas) = simulator(0).start() else { return };
    let mut workspace = Workspace::new(&maas);
    workspace.env("MAAS_API_KEY", &maas.user().key);
    let run = workspace.config(&source("own", STABLE, "")).apply();
    run.assert_errors(&[("", "needs an administrator's key")]);
}

#[test]
fn an_additional_source_can_become_the_own_one() {
    let Some(maas) = simulator(0).start() else { return };
    let (workspace, url) = (Workspace::new(&maas), "http://mirror.example/");
    let additional = source("it", url, &format!("additional = true\n{KEYRING}"));
    workspace.config(&additional).apply().assert_ok();
    workspace.config(&source("it", url, KEYRING)).apply().assert_ok().allow_warning("takes over");
    let all = maas.api.get("boot-sources/");
    assert_eq!(json!([items(&all).len(), all[0]["id"], all[0]["url"]]), json!([1, 1, url]));
}
