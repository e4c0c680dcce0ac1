use maas_harness::Action::{Create, Replace, Update};
use maas_harness::{Lifecycle, Signal, Step, Workspace, json};

use super::*;

const AMD64: &str = "arches = [\"amd64\"]";
const FOCAL: &str = "maas_boot_source_selection.focal";

const LOOKUPS: &str = r#"
data "maas_boot_source" "own" {}
data "maas_boot_source_selection" "focal" {
  boot_source = data.maas_boot_source.own.id
  os          = "ubuntu"
  release     = "focal"
  depends_on  = [maas_boot_source_selection.focal]
}
data "maas_boot_resources" "focal" {
  os         = "ubuntu"
  release    = "focal"
  depends_on = [maas_boot_source_selection.focal]
}
output "found" {
  value = {
    arches    = data.maas_boot_source_selection.focal.arches
    subarches = data.maas_boot_source_selection.focal.subarches
    images    = sort(data.maas_boot_resources.focal.boot_resources[*].architecture)
    keyring   = data.maas_boot_source.own.keyring_data
  }
}"#;

#[test]
fn a_selection_has_its_images_after_each_apply() {
    let Some(maas) = simulator(0).start() else { return };
    let wider = "arches = [\"arm64\", \"s390x\"]\nsubarches = [\"generic\", \"hwe-20.04\"]\nlabels = [\"stable\"]";
    let cleared = selection("focal", "arches = [\"arm64\"]\nsubarches = []\nlabels = []");
    Lifecycle::new(&maas).run([
        Step::fail(selection("focal", "arches = []"), &[("arches", "selects nothing")]),
        Step::fail(selection("warty", AMD64), &[("release", "no available images")]),
        Step::apply(selection("focal", AMD64) + LOOKUPS, &[(FOCAL, Create)]),
        Step::check(|outcome| {
            let images = ["amd64/ga-20.04", "amd64/generic"];
            let found =
                json!({"arches": ["amd64"], "subarches": ["*"], "images": images, "keyring": ""});
            assert_eq!(*outcome.state.output("found"), found);
        }),
        Step::apply(selection("focal", wider), &[(FOCAL, Update)]),
        Step::check(|_| assert_eq!(arches(&maas, "ubuntu/focal"), ["arm64", "s390x"])),
        Step::apply(cleared.clone(), &[(FOCAL, Update)]),
        Step::meddle(|_| {
            let images = maas.api.get("boot-resources/");
            for image in items(&images).iter().filter(|it| it["name"] == "ubuntu/focal") {
                maas.api.delete(&format!("boot-resources/{}/", image["id"]));
            }
        }),
        Step::apply(cleared.clone(), &[(FOCAL, Update)]),
        Step::apply(cleared.replace("= \"focal\"", "= \"plucky\""), &[(FOCAL, Replace)]),
        Step::check(|_| assert_eq!(arches(&maas, "ubuntu/focal"), [""; 0])),
    ]);
    assert_eq!(arches(&maas, "ubuntu/plucky"), [""; 0]);
}

#[test]
fn selections_wait_for_a_running_import_and_share_the_next() {
    let Some(maas) = simulator(0).manual_hardware().start() else { return };
    maas.api.post("boot-resources/?op=import", &[]);
    maas.hardware(&["region", "starts-import"]);
    maas.sandbox().clear_logs();
    let workspace = Workspace::new(&maas);
    let config = ["focal", "oracular", "plucky"].map(|release| selection(release, AMD64)).concat();
    let running = workspace.config(&config).spawn_apply();
    wait_until(|| items(&maas.api.get("boot-sources/1/selections/")).len() == 5);
    let looks = || {
        maas.sandbox()
            .requests()
            .iter()
            .filter(|it| it.op.as_deref() == Some("is_importing"))
            .count()
    };
    let before = looks();
    wait_until(|| looks() > before + 6);
    assert_eq!(imports_asked(&maas), 0);
    maas.automatic_hardware();
    running.wait().assert_ok();
    maas_harness::oracle::assert_matches(&maas, &workspace.state());
    assert_eq!(imports_asked(&maas), 1);
}

#[test]
fn an_image_that_a_host_runs_stays_unless_the_plan_says_so() {
    let Some(maas) = simulator(1).start() else { return };
    let workspace = Workspace::new(&maas);
    let instance = r#"resource "maas_instance" "host" {
      keep_on_destroy = true
      deploy_params { distro_series = maas_boot_source_selection.focal.release }
    }"#;
    workspace.config(&(selection("focal", AMD64) + instance)).apply().assert_ok();

    for config in [
        String::new(),
        selection("focal", "arches = [\"arm64\"]"),
        selection("focal", &format!("{AMD64}\nsubarches = [\"hwe-20.04\"]")),
    ] {
        let run = maas.without_writes(|| workspace.config(&config).apply());
        run.assert_errors(&[("", "ubuntu/focal is in use by machine node-0001")]);
    }
    let allowed = selection("focal", &format!("{AMD64}\nremove_in_use = true"));
    maas.without_writes(|| workspace.config(&allowed).apply()).assert_ok();
    workspace.destroy().assert_ok().assert_warning("in use by machine node-0001");
    assert_eq!(arches(&maas, "ubuntu/focal"), [""; 0]);
}

#[test]
fn no_import_is_started_that_would_take_an_image_which_somebody_else_unselected() {
    let Some(maas) = simulator(1).version("3.7").start() else { return };
    deploy(&maas, 0, "jammy");
    maas.api.delete("boot-sources/1/selections/1/");
    let workspace = Workspace::new(&maas);
    let run = workspace.config(&selection("focal", AMD64)).apply();
    run.assert_errors(&[("", "in use by machine node-0001 (ubuntu/jammy)")]);
    workspace.destroy().assert_ok();
    assert_eq!(imports_asked(&maas), 0);
}

#[test]
fn the_commissioning_selection_is_borrowed() {
    let Some(maas) = simulator(1).version("3.7").start() else { return };
    let workspace = Workspace::new(&maas);
    let before = maas.api.get("boot-sources/1/selections/");
    let run = maas
        .without_writes(|| workspace.config(&selection("noble", "arches = [\"arm64\"]")).apply());
    run.assert_errors(&[("arches", "the commissioning of machine node-0001")]);
    run.assert_warning("This takes over");

    let run = workspace.config(&selection("noble", "arches = [\"amd64\", \"s390x\"]")).apply();
    run.assert_ok().assert_warning("arm64");
    assert_eq!(arches(&maas, "ubuntu/noble"), ["amd64", "s390x"]);
    workspace.destroy().assert_ok();
    assert_eq!(maas.api.get("boot-sources/1/selections/"), before);
    assert_eq!(arches(&maas, "ubuntu/noble"), ["amd64", "arm64"]);

    // A release that becomes the commissioning one later is left too.
    workspace.config(&selection("focal", AMD64)).apply().assert_ok();
    maas.api.post(
        "maas/?op=set_config",
        &[("name", "commissioning_distro_series"), ("value", "focal")],
    );
    maas.without_writes(|| workspace.destroy()).assert_ok().assert_warning("The selection stays");
}

#[test]
fn an_import_that_brings_nothing_fails_and_the_next_apply_tries_again() {
    let Some(maas) = simulator(0).manual_hardware().start() else { return };
    let workspace = Workspace::new(&maas);
    maas.sandbox().control("POST", "images", json!({"downloads_fail": true}));
    let running = workspace.config(&selection("focal", AMD64)).spawn_apply();
    wait_until(|| imports_asked(&maas) == 1);
    maas.hardware(&["region", "starts-import"]);
    let seen = maas.sandbox().requests().len();
    wait_until(|| {
        maas.sandbox().requests()[seen..].iter().any(|it| it.op.as_deref() == Some("is_importing"))
    });
    maas.hardware(&["region", "finishes-import"]);
    running.wait().assert_errors(&[("release", "ended without ubuntu/focal for amd64")]);

    maas.sandbox().control("POST", "images", json!({"downloads_fail": false}));
    maas.automatic_hardware();
    workspace.apply().assert_ok();
    assert_eq!(arches(&maas, "ubuntu/focal"), ["amd64"]);
}

#[test]
fn a_killed_create_is_finished_and_on_3_4_waits_for_the_racks() {
    let Some(maas) = simulator(0).version("3.4").start() else { return };
    let workspace = Workspace::new(&maas);
    maas.sandbox().inject(json!({"fault": "hold", "op": "import"}));
    let mut running = workspace.config(&selection("focal", AMD64)).spawn_apply();
    maas.sandbox().wait_until_held();
    running.signal(Signal::KILL);
    running.wait();
    maas.sandbox().control("POST", "faults/release?drop=true", maas_harness::Value::Null);

    let body = r#"{"connected": true, "images": []}"#;
    maas.sandbox().inject(json!({"fault": "status", "status": 200, "body": body, "op": "list_boot_images", "count": 3}));
    let (run, requests) = maas.sandbox().record(|| {
        workspace.set_state("").run(&["apply", "-json", "-auto-approve", "-lock=false"])
    });
    run.assert_ok();
    assert_eq!(
        requests.iter().filter(|it| it.op.as_deref() == Some("list_boot_images")).count(),
        3 + 2
    );
    assert_eq!(workspace.state()[FOCAL]["ownership"]["object"], "made");
    assert_eq!(arches(&maas, "ubuntu/focal"), ["amd64"]);
}

#[test]
fn a_misspelt_release_or_a_destroy_takes_no_other_image() {
    let Some(maas) = simulator(0).version("3.7").start() else { return };
    let (workspace, config) = (Workspace::new(&maas), selection("focal", AMD64));
    workspace.config(&config).apply().assert_ok();
    let run = workspace.config(&config.replace("= \"focal", "= \"focl")).apply();
    run.assert_errors(&[("release", "no available images")]);
    assert_eq!(arches(&maas, "ubuntu/focal"), ["amd64"]);

    workspace.config(&config).apply().assert_ok();
    let late = config.replace("= \"focal\"", "= terraform_data.late.output")
        + "resource \"terraform_data\" \"late\" { input = \"focl\" }";
    workspace.config(&late).apply().assert_errors(&[("release", "no available images")]);
    assert_eq!(arches(&maas, "ubuntu/focal"), ["amd64"]);

    workspace.config(&config).apply().assert_ok();
    maas.api.delete("boot-sources/1/selections/1/");
    workspace.destroy().assert_ok();
    assert_eq!(arches(&maas, "ubuntu/focal"), [""; 0]);
    assert_eq!(arches(&maas, "ubuntu/jammy"), ["amd64", "arm64"]);
}
