//! Dynamic attributes and computed maps, through a real CLI.
//!
//! When the CLI starts this program, it is the provider. That needs a `main` of its own.

// The derives name the crate as its users do.
extern crate maas_plugin as plugin;

mod provider;
mod workspace;

use std::process::ExitCode;

use libtest_mimic::{Arguments, Trial};
use serde_json::{Value as Json, json};

use workspace::Workspace;

macro_rules! trials {
    ($($test:ident),+ $(,)?) => {
        vec![$(Trial::test(stringify!($test), || {
            $test(&Workspace::new());
            Ok(())
        })),+]
    };
}

fn main() -> ExitCode {
    if std::env::var_os("TF_PLUGIN_MAGIC_COOKIE").is_some() {
        provider::serve();
        return ExitCode::SUCCESS;
    }
    let trials = trials![
        every_error_names_its_place,
        a_type_checks_the_known_parts,
        another_way_to_write_it_is_no_change,
        unset_is_unmanaged_or_empty_as_declared,
        unknowns_become_known_at_apply,
        an_unknown_may_turn_out_to_be_no_change,
        drift_shows_only_where_it_is,
        a_write_that_did_not_stick_is_named,
        a_computed_map_keeps_what_does_not_change,
        an_import_plans_no_change,
        a_move_keeps_the_type,
        a_takeover_shows_what_it_empties_and_destroy_puts_it_back,
    ];
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

const BONDS: &str = r#"bonds = {
  bond0 = { interfaces = ["a", "b"], mtu = 9000, mac = "AA:BB:CC:00:00:01", fabric = "blue" }
  bond1 = { interfaces = ["c"], mode = "lacp", addresses = ["192.0.2.1"] }
}"#;

/// Declares `var.bonds` with the types and nulls that a module's variable gives it.
const TYPED_VARIABLE: &str = r#"variable "bonds" {
  type = map(object({
    interfaces = set(string), mtu = optional(string), mac = optional(string), mode = optional(string)
    fabric = optional(number), addresses = optional(list(string))
  }))
  default = {
    bond0 = { interfaces = ["b", "a"], mtu = 9000, mac = "aa-bb-cc-00-00-01", fabric = 7 }
    bond1 = { interfaces = ["c"], mode = "lacp", addresses = ["192.0.2.1"] }
  }
}"#;

#[track_caller]
fn assert_errors(errors: &[Json], expected: &[(&str, &str)]) {
    let details = Vec::from_iter(errors.iter().map(|error| error["detail"].as_str().unwrap()));
    for (place, why) in expected {
        let place = format!("This is about `{place}`.");
        let is_it = |detail: &&str| detail.ends_with(&place) && detail.contains(why);
        assert!(details.iter().any(is_it), "no {why:?} with {place:?} in {details:#?}");
    }
    assert_eq!(details.len(), expected.len(), "{details:#?}");
}

fn every_error_names_its_place(workspace: &Workspace) {
    // A key that is a number crashes Terraform, if it is sent a path that leads past that key.
    workspace.host(
        r#"bonds = {
          41 = { interfaces = ["a", {}, null], adresses = [], mtu = 1, mode = "x", mac = "x" }
          b  = { addresses = ["192.0.2.1"], dhcp = "maybe", match = { zzz = null, index = "i" } }
          c  = "text"
          d  = { interfaces = "a" }
        }
        storage = { disks = [] }"#,
    );
    let errors = workspace.errors("plan");
    assert_errors(
        &errors,
        &[
            (r#"bonds["41"]["adresses"]"#, "Did you mean `addresses`?"),
            (r#"bonds["41"].interfaces[1]"#, "Expected a string, not a map."),
            (r#"bonds["41"].interfaces[2]"#, "Expected a string, not null."),
            (r#"bonds["41"].mtu"#, "from 552 to 65535, not 1."),
            (r#"bonds["41"].mode"#, "one of backup, lacp"),
            (r#"bonds["41"].mac"#, "Expected a MAC."),
            (r#"bonds["b"].interfaces"#, "`interfaces` is required."),
            (r#"bonds["b"].addresses"#, "either `addresses` or `dhcp`"),
            (r#"bonds["b"].dhcp"#, "Expected true or false."),
            (r#"bonds["b"].match["zzz"]"#, "no key \"zzz\". The keys here are `index`."),
            (r#"bonds["b"].match.index"#, "Expected a whole number."),
            (r#"bonds["c"]"#, "Expected an object, not a string."),
            (r#"bonds["d"].interfaces"#, "Expected a list, not a string."),
            ("storage.disks", "Expected a map, not a list."),
        ],
    );
    for error in errors {
        let line = if error["summary"] == "Invalid bonds" { 2 } else { 8 };
        assert_eq!(error["range"]["start"]["line"], line, "{error}");
    }
}

fn a_type_checks_the_known_parts(workspace: &Workspace) {
    workspace.write("later.tf", r#"resource "terraform_data" "later" {}"#).host(
        r#"bonds = {
          a = { interfaces = ["a"], addresses = ["192.0.2.1"], mtu = terraform_data.later.output }
          b = terraform_data.later.output
          c = { interfaces = ["c"], addresses = [terraform_data.later.id, "192.0.2.1"] }
        }"#,
    );
    assert_errors(&workspace.errors("plan"), &[(r#"bonds["c"].addresses[1]"#, "Use it once.")]);
}

fn another_way_to_write_it_is_no_change(workspace: &Workspace) {
    workspace.host(BONDS).apply();
    let bond = &workspace.remote().bonds["bond0"];
    assert_eq!((&*bond.mode, &*bond.mac, bond.mtu), ("backup", "aa:bb:cc:00:00:01", 9000));
    let yaml = r#"
bond0: {interfaces: [b, a, a], mtu: "9e3", mac: "aa:bb:cc:00:00:01", mode: backup, dhcp: "false"}
bond1: {interfaces: [c], mode: lacp, addresses: [192.0.2.1], mtu: ~}
bond2:
"#;
    workspace.write("variables.tf", TYPED_VARIABLE).write("bonds.yaml", yaml);
    workspace.write("any.tf", "variable \"none\" {\ntype = map(any)\ndefault = null\n}");
    workspace.host("bonds = var.bonds\nstorage = var.none").assert_no_change();
    workspace.host(r#"bonds = yamldecode(file("bonds.yaml"))"#).assert_no_change();
    // Terraform plans an update for the mark alone.
    workspace.host("bonds = sensitive(var.bonds)").apply();
    assert_eq!(workspace.remote().writes, 1);
}

fn unset_is_unmanaged_or_empty_as_declared(workspace: &Workspace) {
    let host = |bond: &str, storage: &str| {
        workspace.host(&format!("bonds = {{ b = {{ interfaces = [1], {bond} }} }}\n{storage}"))
    };
    let storage = "storage = { disks = { sda = { size = 5 } } }";
    host(r#"mtu = 9000, mode = "lacp", addresses = ["192.0.2.1"], match = {}"#, storage).apply();
    host("match = { index = 0 }", "").apply();
    let remote = workspace.remote();
    let bond = &remote.bonds["b"];
    assert_eq!((bond.mtu, &*bond.mode, bond.addresses.len()), (9000, "backup", 0));
    assert_eq!(remote.sizes["sda"], 5);
    // `match` is not read back, so nothing in it is unmanaged.
    assert_eq!(host("match = {}", "").plan()["actions"], json!(["update"]));
    workspace.host("storage = {}").apply();
    assert!(workspace.remote().bonds.is_empty() && workspace.remote().sizes.is_empty());
}

fn unknowns_become_known_at_apply(workspace: &Workspace) {
    let later = |mtu: i64| {
        let resource = format!(
            r#"resource "terraform_data" "later" {{
              input = {{ mtu = {mtu}, bond = {{ interfaces = ["b"] }}, disks = {{ sda = {{ size = {mtu} }} }} }}
            }}
            locals {{
              typed   = terraform_data.later.output
              untyped = jsondecode(jsonencode(terraform_data.later.output))
            }}"#
        );
        workspace.write("later.tf", &resource)
    };
    workspace.host(
        r#"bonds = {
          a = { interfaces = toset(["a", "x${local.typed.mtu}"]), mtu = local.untyped.mtu }
          b = local.typed.bond
          c = local.typed.mtu == 2000 ? null : { interfaces = [local.untyped.mtu] }
        }
        storage = local.typed.mtu == 2000 ? null : { disks = local.typed.disks }"#,
    );
    for (mtu, keys) in [(2000, "ab"), (3000, "abc"), (2000, "ab")] {
        later(mtu).apply();
        let remote = workspace.remote();
        assert_eq!(
            (remote.bonds["a"].mtu, &*String::from_iter(remote.bonds.into_keys())),
            (mtu, keys)
        );
    }
    assert_eq!(workspace.remote().sizes["sda"], 3000);
}

fn an_unknown_may_turn_out_to_be_no_change(workspace: &Workspace) {
    workspace.host(BONDS).apply();
    workspace.write("variables.tf", TYPED_VARIABLE);
    workspace.write("later.tf", r#"resource "terraform_data" "later" { input = var.bonds.bond1 }"#);
    workspace.host("bonds = { bond0 = var.bonds.bond0, bond1 = terraform_data.later.output }");
    assert_eq!(workspace.plan()["after_unknown"]["bonds"]["bond1"], true);
    workspace.run("apply saved");
    workspace.host(BONDS).run("plan -refresh=false -detailed-exitcode");
    assert_eq!(workspace.remote().writes, 1);
}

fn drift_shows_only_where_it_is(workspace: &Workspace) {
    workspace.write("variables.tf", TYPED_VARIABLE).host("bonds = var.bonds").apply();
    let (file, stored) = (workspace.read("terraform.tfstate"), workspace.state()["bonds"].clone());
    workspace.edit_remote(|remote| remote.bonds.get_mut("bond1").unwrap().mac = "unmanaged".into());
    workspace.run("apply -refresh-only -auto-approve");
    assert_eq!(workspace.read("terraform.tfstate"), file);

    workspace.edit_remote(|remote| remote.bonds.get_mut("bond0").unwrap().mode = "lacp".into());
    workspace.run("apply -refresh-only -auto-approve");
    let mut expected = stored.clone();
    expected["value"]["bond0"]["mode"] = json!("lacp");
    assert_eq!(workspace.state()["bonds"]["value"], expected["value"]);
    assert_eq!(workspace.state()["bonds"]["type"], expected["type"]);

    workspace.edit_remote(|remote| {
        let renamed = remote.bonds.remove("bond1").unwrap();
        remote.bonds.insert("stray".into(), renamed);
    });
    let before = &workspace.plan()["before"]["bonds"];
    assert_eq!(before["bond0"], expected["value"]["bond0"]);
    assert_eq!((before.get("bond1"), &before["stray"]["mode"]), (None, &json!("lacp")));
    workspace.apply();
    assert_eq!(workspace.state()["bonds"], stored);
}

fn a_write_that_did_not_stick_is_named(workspace: &Workspace) {
    workspace.host(BONDS).apply();
    let errors = workspace.host(&BONDS.replace("9000", "9216")).errors("apply -auto-approve");
    assert_errors(&errors, &[(r#"bonds["bond0"].mtu"#, "request for 9216, but holds 9000.")]);
    assert_eq!(workspace.state()["bonds"]["value"]["bond0"]["mtu"], 9000);
}

fn a_computed_map_keeps_what_does_not_change(workspace: &Workspace) {
    workspace.host(BONDS).apply();
    workspace.host(&BONDS.replace("9000", "4000").replace("bond1", "bond2"));
    let change = workspace.plan();
    assert_eq!(change["after"]["interfaces"], json!({"bond0": {"id": 10}}));
    let unknown = json!({"bond0": {"mtu": true}, "bond2": true});
    assert_eq!(change["after_unknown"]["interfaces"], unknown);
    workspace.apply();
    let made = json!({"bond0": {"id": 10, "mtu": 4000}, "bond2": {"id": 21, "mtu": 1500}});
    assert_eq!(workspace.state()["interfaces"], made);
}

fn an_import_plans_no_change(workspace: &Workspace) {
    workspace.host(BONDS).apply();
    std::fs::remove_file(workspace.path("terraform.tfstate")).unwrap();
    workspace.write("import.tf", "import {\nto = demo_host.it\nid = \"1\"\nprovider = demo\n}");
    workspace.write("main.tf", "").run("plan -generate-config-out=generated.tf");
    let generated = workspace.read("generated.tf");
    assert!(generated.contains("192.0.2.1") && !generated.contains("dhcp"), "{generated}");
    workspace.write("import.tf", "import {\nto = demo_host.it\nid = \"1\"\n}");
    assert_eq!(workspace.plan()["actions"], json!(["no-op"]));
    workspace.write("generated.tf", "").host(BONDS);
    assert_eq!(workspace.plan()["actions"], json!(["no-op"]));
    workspace.apply();
    assert_eq!(workspace.remote().writes, 1);
}

fn a_move_keeps_the_type(workspace: &Workspace) {
    workspace.write("variables.tf", TYPED_VARIABLE).host("bonds = var.bonds").apply();
    let stored = workspace.state();
    workspace.write("main.tf", &workspace.read("main.tf").replace("demo_host", "demo_server"));
    workspace.write("moved.tf", "moved {\nfrom = demo_host.it\nto = demo_server.it\n}").apply();
    assert_eq!((workspace.state(), workspace.remote().writes), (stored, 1));
}

fn a_takeover_shows_what_it_empties_and_destroy_puts_it_back(workspace: &Workspace) {
    let storage = "storage = { disks = { sda = { size = 5 } } }";
    workspace.host(&format!("{BONDS}\n{storage}")).apply();
    for (arguments, loss) in
        [(storage.to_owned(), "192.0.2.1"), (format!("{BONDS}\nstorage = {{}}"), "sda")]
    {
        std::fs::remove_file(workspace.path("terraform.tfstate")).unwrap();
        let plan = workspace.host(&arguments).run("plan -no-color");
        assert!(plan.split_once("This takes over").unwrap().1.contains(loss), "{plan}");
        workspace.apply();
        assert!(!workspace.read(provider::REMOTE_FILE).contains(loss));
        workspace.run("destroy -auto-approve");
        let remote = workspace.remote();
        assert_eq!((&*remote.bonds["bond1"].addresses[0], remote.sizes["sda"]), ("192.0.2.1", 5));
    }
}
