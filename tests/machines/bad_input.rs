//! Each mistake gives one error, at its attribute.

use maas_harness::{Need, Setup, Workspace, allow_warnings};

use crate::*;

#[test]
fn what_the_configuration_alone_shows_fails_before_any_request() {
    let maas = Maas::start();
    let cases = [
        ("maas_machine", "hostname = \"a_b\"", "hostname", "not a hostname"),
        ("maas_machine", "pxe_mac_address = \"52:54\"", "pxe_mac_address", "not a MAC"),
        ("maas_machine", "tags = [\"a b\"]", "tags", "not a tag name"),
        ("maas_machine", "power_type = \"ipmj\"", "power_type", "Expected one of"),
        ("maas_machine", "power_parameters = \"{}\"", "power_parameters", "needs `power_type`"),
        ("maas_machine", "commission = true", "commission", "needs `power_type`"),
        ("maas_machine", "commission = true\ndeployed = true", "commission", "running host"),
        ("maas_machine", "hostname = \"a.b\"\ndomain = \"c\"", "domain", "Two different domains"),
        (
            "maas_machine",
            "power_type = \"ipmi\"\npower_parameters = \"{c4nary\"",
            "power_parameters",
            "JSON object",
        ),
        (
            "maas_machine",
            "power_type = \"ipmi\"\npower_parameters = jsonencode({ power_pass = \"a\" })\npower_password_wo = \"b\"",
            "power_password_wo",
            "Two passwords",
        ),
        ("maas_power", "power_type = \"manual\"\naddress = \"a\"", "power_type", "has no BMC"),
        ("maas_power", "power_type = \"ipmi\"\nstate = \"cycle\"", "state", "Expected one of"),
        (
            "maas_power",
            "power_type = \"ipmi\"\npassword_wo = \"c4nary\\n\"",
            "password_wo",
            "white space",
        ),
        (
            "maas_power",
            "power_type = \"ipmi\"\naddress = \"a\"\nparameters = { power_address = \"b\" }",
            "parameters",
            "set twice",
        ),
    ];
    let block = |(number, (kind, arguments, ..)): (usize, &(&str, &str, &str, &str))| {
        let machine = if *kind == "maas_power" { "machine = \"a\"" } else { "" };
        format!("resource \"{kind}\" \"r{number}\" {{\n{machine}\n{arguments}\n}}\n")
    };
    let workspace = Workspace::new(&maas);
    workspace.config(&cases.iter().enumerate().map(block).collect::<String>());
    let run = workspace.plan();
    run.assert_errors(&cases.map(|(.., attribute, text)| (attribute, text)));
    run.check(run.errors().iter().all(|error| !error.says("c4nary")), "a password leaked");
    let requests = maas.try_sandbox().map(|sandbox| sandbox.requests()).unwrap_or_default();
    assert!(requests.is_empty(), "{requests:#?}");
}

#[test]
fn what_only_maas_can_tell_changes_nothing() {
    allow_warnings(&["The machine cannot be locked", "This takes over the power"]);
    let Some(maas) = Setup::new().needs(Need::Seed).version("3.4").machines(2).start() else {
        return;
    };
    let before = maas.api.get("machines/?op=power_parameters");
    let config = machine("zone", 0, "zone = \"nowhere\"")
        + &machine("arch", 1, "architecture = \"sparc\"")
        + &power("typo", "\"nobody\"", 1, "")
        + &power("key", "local.machines[0]", 2, "parameters = { bogus = 1 }")
        + "resource \"maas_machine_lock\" \"ready\" {\nmachine = local.machines[1]\n}\n";
    let workspace = Workspace::new(&maas);
    let run = workspace.config(&config).apply();
    run.assert_errors(&[
        ("zone", "Select a valid choice"),
        ("architecture", "not a valid architecture"),
        ("machine", "no machine \"nobody\""),
        ("parameters", "Unknown parameter(s): bogus"),
        ("machine", "locks only a Deployed one"),
    ]);
    assert_eq!(workspace.state().managed().count(), 0);
    assert_eq!(maas.api.get("machines/?op=power_parameters"), before);
}

#[test]
fn a_lost_refusal_does_not_give_two_resources_one_machine() {
    let maas = maas_harness::Setup::new().start_simulator();
    let workspace = maas_harness::Workspace::new(&maas);
    workspace.config(
        r#"resource "maas_machine" "twin" {
          count           = 2
          hostname        = "twin"
          pxe_mac_address = "52:54:00:aa:00:01"
        }"#,
    );
    let lost = maas_harness::json!({"fault": "drop", "when": "after", "method": "POST", "path": "machines", "skip": 1});
    maas.sandbox().inject(lost);
    assert!(!workspace.apply().succeeded());
    assert!(workspace.state().managed().count() < 2);
}
