//! Windows, BMC changes and hand-overs that another computer finishes.

use maas_harness::{Action, EDIT_WINDOW, Maas, allow_warnings, items, json};

use crate::{BRIDGE, PASSWORD, assert_no_files, bmc, kill_at, runner, seeded, with_a_running_host};

/// Makes the sealed parts of every record unreadable, as they are to another API key.
fn change_the_key(maas: &Maas) {
    for (name, content) in maas.api.files() {
        maas.api.put_file(&name, &content.replace("\"sealed\":\"", "\"sealed\":\"AAAA"));
    }
}

fn power(address: &str, password: &str) -> String {
    format!(
        r#"resource "maas_power" "p" {{
             machine     = local.machines[0]
             power_type  = "ipmi"
             address     = "{address}"
             password_wo = "{password}"
           }}"#
    )
}

#[test]
fn a_window_is_closed_with_its_bmc_which_no_file_gave_away() {
    let maas = with_a_running_host();
    let before = bmc(&maas);
    let next = kill_at(&runner(&maas, BRIDGE), json!({"op": "test"}));
    let files = format!("{:?}", maas.api.files());
    assert!(files.contains("ipmi") && !files.contains("canary"), "{files}");
    next.apply().assert_ok();
    assert_eq!((bmc(&maas), &before["power_pass"]), (before.clone(), &json!(PASSWORD)));
    assert_eq!(maas.sandbox().power_log(), []);
    assert_no_files(&maas);
}

#[test]
fn another_key_puts_back_all_but_the_secrets_and_says_so() {
    allow_warnings(&[EDIT_WINDOW]);
    let maas = with_a_running_host();
    let before = bmc(&maas);
    let next = kill_at(&runner(&maas, BRIDGE), json!({"op": "test"}));
    change_the_key(&maas);
    next.apply().assert_errors(&[("", "without the password")]);
    assert_eq!(bmc(&maas)["power_address"], before["power_address"]);
    assert_eq!(maas.api.machine(&maas.machines[0])["status_name"], "Deployed");
    next.apply().assert_ok();
    assert_no_files(&maas);
}

#[test]
fn settings_that_were_never_tried_are_taken_back() {
    allow_warnings(&["This takes over the power"]);
    let maas = seeded(1);
    let workspace = runner(&maas, &power("192.0.2.10", "canary-works"));
    workspace.apply().assert_ok();
    let before = bmc(&maas);
    workspace.config(&power("192.0.2.66", "canary-wrong"));
    let next = kill_at(&workspace, json!({"method": "PUT", "path": "machines/"}));
    assert!(!format!("{:?}", maas.api.files()).contains("canary"));
    maas.without_writes(|| next.plan()).assert_actions(&[("*", Action::Update)]);
    next.apply().assert_errors(&[("address", "were put back")]);
    assert_eq!(bmc(&maas), before);
    assert_no_files(&maas);
}

#[test]
fn untried_settings_that_work_end_up_in_place() {
    allow_warnings(&["This takes over the power"]);
    let maas = seeded(1);
    let workspace = runner(&maas, &power("192.0.2.10", "first"));
    workspace.apply().assert_ok();
    workspace.config(&power("192.0.2.11", "second"));
    let next = kill_at(&workspace, json!({"method": "PUT", "path": "machines/"}));
    next.apply().assert_ok();
    next.plan().assert_empty();
    assert_eq!(bmc(&maas)["power_pass"], "second");
}

#[test]
fn settings_that_somebody_has_made_since_are_left() {
    let maas = seeded(1);
    let workspace = runner(&maas, &power("192.0.2.66", "wrong"));
    kill_at(&workspace, json!({"method": "PUT", "path": "machines/"}));
    let path = format!("machines/{}/", maas.machines[0]);
    maas.api.put(&path, &[("power_parameters_power_address", "192.0.2.12")]);
    workspace.config("resource \"maas_zone\" \"z\" { name = \"z\" }").apply().assert_ok();
    assert_eq!(bmc(&maas)["power_address"], "192.0.2.12");
    assert_no_files(&maas);
}

#[test]
fn a_name_made_by_hand_gets_its_address_back() {
    allow_warnings(&["The interface has another link to this subnet"]);
    let maas = seeded(1);
    maas.api.post("dnsresources/", &[("fqdn", "web.maas"), ("ip_addresses", "10.20.9.1")]);
    let link = r#"
        resource "maas_interface_link" "a" {
          machine           = local.machines[0]
          network_interface = "eth0"
          subnet            = "10.20.0.0/16"
          mode              = "STATIC"
          ip_address        = "10.20.9.1"
        }"#;
    let next = kill_at(&runner(&maas, link), json!({"method": "PUT", "path": "dnsresources/"}));
    next.apply().assert_ok();
    let names = maas.api.get("dnsresources/");
    assert_eq!(items(&names)[0]["ip_addresses"][0]["ip"], "10.20.9.1");
    assert_no_files(&maas);
}

#[test]
fn a_window_that_no_resource_asks_for_again_is_closed_by_any_apply() {
    let maas = with_a_running_host();
    let before = bmc(&maas);
    let next = kill_at(&runner(&maas, BRIDGE), json!({"op": "test"}));
    next.config("resource \"maas_zone\" \"z\" { name = \"z\" }").apply().assert_ok();
    assert_eq!(maas.api.machine(&maas.machines[0])["status_name"], "Deployed");
    assert_eq!((bmc(&maas), maas.sandbox().power_log()), (before, Vec::new()));
    assert_no_files(&maas);
}
