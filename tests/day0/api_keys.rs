//! `maas_api_key`, as a resource and as an ephemeral resource.

use std::fs;
use std::time::{Duration, Instant};

use maas_harness::Action::{Create, Update};
use maas_harness::{Api, Lifecycle, Maas, Need, Setup, Signal, Step, Workspace, items, json, text};

/// The names of the administrator's keys, but for the one that the test uses.
fn names(maas: &Maas) -> Vec<String> {
    let all = maas.api.get("account/?op=list_authorisation_tokens");
    let others = items(&all).iter().filter(|it| it["token"] != maas.api.key.as_str());
    others.map(|it| text(&it["name"])).collect()
}

fn works(maas: &Maas, key: &str) -> bool {
    Api::new(&maas.api.url, key).send("GET", "users/?op=whoami", &[]).is_ok()
}

fn resource(name: &str) -> String {
    format!(
        "resource \"maas_api_key\" \"a\" {{\n name = \"{name}\"\n \
         lifecycle {{ create_before_destroy = true }}\n}}\n"
    )
}

#[test]
fn a_key_works_and_is_renamed_in_place() {
    let Some(maas) = Setup::new().needs(Need::Disposable).start() else { return };
    Lifecycle::new(&maas).run([
        Step::apply(resource("ci"), &[("*", Create)]),
        Step::apply(resource("CI & CD"), &[("*", Update)]),
        Step::check(|at| assert!(works(&maas, &at.state["maas_api_key.a"].text("key")))),
    ]);
}

#[test]
fn a_key_rotates_and_the_one_in_use_is_never_revoked() {
    let maas = Setup::new().start_sandbox();
    let mut workspace = Workspace::new(&maas);
    let lost = json!({"fault": "drop", "when": "after", "op": "create_authorisation_token"});
    maas.sandbox().inject(lost);
    workspace.config(&resource("ci")).apply().assert_ok();
    let first = workspace.state()["maas_api_key.a"].text("key");
    let replace = ["apply", "-json", "-auto-approve", "-replace=maas_api_key.a"];
    workspace.run(&replace).assert_ok();
    let second = workspace.state()["maas_api_key.a"].text("key");
    assert!(!works(&maas, &first) && works(&maas, &second));
    assert_eq!(names(&maas), ["ci"]);

    workspace.env("MAAS_API_KEY", &second);
    maas.without_writes(|| {
        workspace.run(&replace).assert_errors(&[("", "The API key is in use")]);
        workspace.destroy().assert_errors(&[("", "The API key is in use")]);
    });
    workspace.env("MAAS_API_KEY", &maas.user().key);
    workspace.plan().assert_errors(&[("", "belongs to admin")]);
}

/// Makes a zone with the ephemeral key, after a provisioner has saved that key in a file.
const EPHEMERAL: &str = r#"
variable "url" {}
ephemeral "maas_api_key" "a" { name = "for a while" }
provider "maas" {
  alias   = "brief"
  api_url = var.url
  api_key = ephemeral.maas_api_key.a.key
}
resource "terraform_data" "a" {
  provisioner "local-exec" {
    command     = "echo $KEY > key.txt"
    environment = { KEY = ephemeral.maas_api_key.a.key }
  }
}
resource "maas_zone" "a" {
  provider   = maas.brief
  name       = "brief"
  depends_on = [terraform_data.a]
}"#;

#[test]
fn an_ephemeral_key_serves_one_run_and_is_stored_nowhere() {
    let maas = Setup::new().start_sandbox();
    let mut workspace = Workspace::new(&maas);
    workspace.env("TF_LOG", "trace").config(EPHEMERAL).variables(json!({"url": maas.api.url}));
    // The provider block is unknown during this plan.
    let late = "resource \"terraform_data\" \"late\" { input = false }";
    workspace.write("late.tf", late).provider("adopt_existing = terraform_data.late.output");
    let run = workspace.apply();
    run.assert_ok();
    let key = fs::read_to_string(workspace.dir().join("key.txt")).unwrap();
    let secret = key.trim().rsplit(':').next().unwrap();
    assert!(secret.len() > 20 && maas.api.find("zones/brief/").is_some());
    assert!(
        ![&run.stdout, &run.stderr, &workspace.state().raw].iter().any(|it| it.contains(secret))
    );
    assert!(!works(&maas, &key));
    workspace.env("TF_LOG", "").plan().assert_empty();
    assert_eq!(names(&maas), [""; 0]);

    maas.sandbox().inject(json!({"fault": "status", "status": 400, "op": "update_token_name"}));
    workspace.plan().assert_errors(&[("name", "MAAS refused")]);
    assert_eq!(names(&maas), [""; 0]);
}

#[test]
fn an_ephemeral_key_is_revoked_after_ctrl_c_and_after_a_kill_of_the_cli() {
    let maas = Setup::new().start_sandbox();
    let workspace = Workspace::new(&maas);
    let config = r#"
        ephemeral "maas_api_key" "a" { name = "for a while" }
        resource "maas_configuration" "a" {
          key      = "vcenter_password"
          value_wo = ephemeral.maas_api_key.a.key
        }"#;
    for signal in [Signal::INT, Signal::KILL] {
        maas.sandbox().inject(json!({"fault": "hold", "op": "get_config"}));
        let mut running = workspace.config(config).spawn(&["plan", "-json", "-lock=false"]);
        maas.sandbox().wait_until_held();
        assert_eq!(names(&maas), ["for a while"]);
        running.signal_cli(signal);
        let started = Instant::now();
        while !names(&maas).is_empty() {
            assert!(
                started.elapsed() < Duration::from_secs(120),
                "the key is left after {signal:?}"
            );
            std::thread::sleep(Duration::from_millis(50));
        }
        maas.sandbox().clear_faults();
        assert!(!running.wait().succeeded());
    }
}
