//! Settings, keys, scripts and snippets, beyond their recordings.

use serde_json::json;

use crate::support::{Sandbox, VERSIONS, text};

#[test]
fn every_setting_takes_its_own_default() {
    for (version, count) in VERSIONS.into_iter().zip([66, 62]) {
        let sandbox = Sandbox::start(&format!("--maas-version {version}"));
        let refusal = text(&sandbox.call("GET maas/?op=get_config&name=x").body()["x"][0]);
        let names: Vec<_> =
            refusal.split_once("are: ").unwrap().1.trim_end_matches(").").split(", ").collect();
        assert_eq!(names.len(), count);
        for name in names {
            let read = || sandbox.ok(&format!("GET maas/?op=get_config&name={name}"));
            if !read().is_null() {
                let default = text(&read());
                sandbox.ok(&format!("POST maas/?op=set_config name={name} value={default}"));
                assert_eq!(text(&read()), default, "{name}");
            }
        }
    }
}

#[test]
fn settings_are_cleaned_and_audited() {
    let sandbox = Sandbox::start("");
    for (name, sent, stored) in [
        ("remote_syslog", "log.example", json!("log.example:514")),
        ("remote_syslog", "", json!(null)),
        ("dns_trusted_acl", "192.0.2.9/24,a.example", json!("192.0.2.0/24 a.example")),
        ("default_min_hwe_kernel", "hwe-24.04", json!("hwe-24.04")),
        ("vcenter_password", "example-only", json!("example-only")),
    ] {
        sandbox.ok(&format!("POST maas/?op=set_config name={name} value={sent}"));
        assert_eq!(sandbox.ok(&format!("GET maas/?op=get_config&name={name}")), stored);
    }
    let audit = sandbox.ok("GET events/?op=query&level=AUDIT");
    assert!(text(&audit["events"][0]["description"]).contains("example-only"));
    for (pair, reason) in [
        ("maas_proxy_port value=5247", "reserved for MAAS"),
        ("commissioning_distro_series value=focal", "'jammy', 'noble'"),
        ("maas_auto_ipmi_k_g_bmc_key value=short", "current length is 5"),
    ] {
        sandbox.refused(&format!("POST maas/?op=set_config name={pair}"), 400, reason);
    }
}

#[test]
fn an_import_of_ssh_keys_only_adds() {
    let sandbox = Sandbox::start("");
    let import = |source| format!("POST account/prefs/sshkeys/?op=import keysource={source}");
    assert_eq!(sandbox.each(&import("alice"), "keysource"), json!(["lp:alice"]));
    assert_eq!(sandbox.each(&import("gh:alice"), "id"), json!([2, 3]));
    let other = &sandbox.control("GET ssh-keys")["gh:bob"];
    sandbox.control(&format!("POST ssh-keys {}", json!({"gh:alice": other})));
    assert_eq!(sandbox.each(&import("gh:alice"), "id"), json!([4, 2, 3]));
    sandbox.refused(&import("gh:nobody"), 400, "Github user nobody doesn't exist");
    sandbox.refused(&import("gh:keyless"), 400, "There are no SSH keys");
}

#[test]
fn an_uploaded_script_can_be_chosen_for_its_own_kind_of_run() {
    let sandbox = Sandbox::start("--machines 1 --hardware manual");
    let commission = format!("POST machines/{}/?op=commission", sandbox.machine(1));
    sandbox.ok("POST scripts/ name=mine script=#!/bin/sh type=commissioning tags=site");
    sandbox.refused(&format!("{commission} testing_scripts=mine"), 400, "mine is not one");
    sandbox.ok(&format!("{commission} commissioning_scripts=mine,site"));
}

#[test]
fn maas_3_4_checks_snippets_and_has_no_release_scripts() {
    let sandbox = Sandbox::start("--maas-version 3.4");
    sandbox.refused("POST dhcp-snippets/ name=a value=authoritative", 400, "semicolon");
    sandbox.ok("POST dhcp-snippets/ name=a value=authoritative;");
    sandbox.refused(
        "POST scripts/ name=a script=#!/bin/sh type=release",
        400,
        "testing or commissioning",
    );
}

#[test]
fn a_subnet_names_the_boot_methods_that_it_disables() {
    let sandbox = Sandbox::start("");
    let disable = |words| format!("PUT subnets/1/ disabled_boot_architectures={words}");
    assert_eq!(
        sandbox.ok(&disable("0x07,ipxe"))["disabled_boot_architectures"],
        json!(["uefi_amd64_tftp", "ipxe"])
    );
    sandbox.refused(&disable("bios"), 400, "Unknown boot architecture bios");
}

#[test]
fn a_snippet_gives_the_system_id_of_its_node_only_in_a_uri() {
    let sandbox = Sandbox::start("");
    let device = sandbox.ok("POST devices/ hostname=printer mac_addresses=52:54:00:00:00:01");
    let node = &sandbox.ok("POST dhcp-snippets/ name=a value=#a node=printer")["node"];
    assert_eq!(node.get("system_id"), None);
    let uri = format!("/MAAS/api/2.0/nodes/{}/", device["system_id"].as_str().unwrap());
    assert_eq!(node["resource_uri"], uri);
}
