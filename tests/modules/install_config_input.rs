//! Addresses, keys and inventories that would reach `install-config.yaml` without MAAS seeing them.

use std::fs;

use maas_harness::{Maas, Need, Setup, Value, Workspace, json};

use crate::public_keys::{BLOB, CANARY};

const ZEROS: &str = "leading zeros";
const KEY_SOURCES: &str = r#"
    resource "terraform_data" "later" {}
    variable "secret" {
      default   = ""
      sensitive = true
    }
"#;

fn hosts(bmc_host: &str) -> Value {
    let address = format!("redfish-virtualmedia://{bmc_host}/redfish/v1/Systems/01.02");
    json!({"a": {"role": "master", "boot_mac": "52:54:00:00:00:01", "bmc_address": address}})
}

/// Calls the module once for each of `changes` to a valid call. The output `keys` lists each `sshKey`.
fn workspace<'a>(maas: &'a Maas, changes: impl IntoIterator<Item = Value>) -> Workspace<'a> {
    let mut config = KEY_SOURCES.to_owned();
    let mut keys = Vec::new();
    for (number, change) in changes.into_iter().enumerate() {
        let mut call = json!({
            "source": "../../modules/install-config",
            "cluster_name": "prod",
            "base_domain": "example.test",
            "machine_cidrs": ["192.0.2.0/24"],
            "api_vips": ["192.0.2.5"],
            "ingress_vips": ["192.0.2.6"],
            "bmc_credentials": {"default": {"username": "admin"}},
            "hosts": hosts("192.0.2.2"),
        });
        call.as_object_mut().unwrap().extend(change.as_object().unwrap().clone());
        config += &format!("module \"call{number}\" {{\n");
        for (name, value) in call.as_object().unwrap() {
            config += &format!("{name} = {value}\n");
        }
        config += "}\n";
        keys.push(format!(
            "lookup(yamldecode(module.call{number}.install_config), \"sshKey\", \"none\")"
        ));
    }
    config += &format!("output \"keys\" {{\n value = [{}]\n sensitive = true\n}}", keys.join(", "));
    let workspace = Workspace::new(maas);
    workspace.config(&config);
    workspace
}

#[test]
fn a_wrong_address_is_refused() {
    let Some(maas) = Setup::new().needs(Need::Sandbox).start() else { return };
    let external = |ip, gateway| json!({"external_ip": ip, "external_gateway": gateway});
    let cases = [
        (json!({"machine_cidrs": ["192.0.02.0/24"]}), ZEROS),
        (json!({"api_vips": ["192.0.2.021"]}), ZEROS),
        (json!({"ingress_vips": ["192.0.2.05"]}), ZEROS),
        (json!({"cluster_networks": {"ipv4": {"pods": "010.132.0.0/14"}}}), ZEROS),
        (json!({"provisioning_network": {"cidr": "172.022.0.0/24"}}), ZEROS),
        (json!({"cluster_provisioning_ip": "192.0.2.010"}), ZEROS),
        (json!({"bootstrap": {"provisioning_ip": "192.0.2.010"}}), ZEROS),
        (json!({"bootstrap": external("192.0.2.010", "192.0.2.1")}), ZEROS),
        (json!({"bootstrap": external("192.0.2.10", "192.0.2.01")}), ZEROS),
        (json!({"hosts": hosts("192.0.2.021:8000")}), ZEROS),
        (json!({"libvirt_uri": "qemu+ssh://root@192.0.2.021/system"}), ZEROS),
        (json!({"proxy": {"http": "http://me:${local.password}@192.0.2.021:3128"}}), ZEROS),
        (json!({"proxy": {"http": "proxy", "https": "010.0.0.1:3128"}}), ZEROS),
        (json!({"proxy": {"http": "proxy", "no_proxy": ["10.020.0.0/16"]}}), ZEROS),
        (json!({"provisioning_network": {"cidr": "172.22.0.0"}}), "is a network"),
        (json!({"cluster_provisioning_ip": "192.0.2.256"}), "is an IPv4 or IPv6 address"),
        (json!({"bootstrap": external("192.0.2.10/24", "192.0.2.1")}), "without a prefix length"),
    ];
    let expected = Vec::from_iter(cases.iter().map(|(_, message)| ("", *message)));
    let workspace = workspace(&maas, cases.map(|(change, _)| change));
    let run = workspace.write("password.tf", format!("locals {{ password = {CANARY:?} }}")).plan();
    run.assert_errors(&expected).check(!run.stdout.contains(CANARY), "the password is shown");
}

#[test]
fn zeros_outside_an_ipv4_address_are_fine() {
    let Some(maas) = Setup::new().needs(Need::Sandbox).start() else { return };
    let change = json!({
        "hosts": hosts("bmc.01.example.test"),
        "libvirt_uri": "qemu+ssh://root@[2001:0db8::0021]/system",
        "proxy": {"http": "http://007:01.02@192.0.2.100:3128", "no_proxy": [".01.example.test"]},
        "provisioning_network": {"interface": "eno1.0300"},
        "cluster_provisioning_ip": "2001:0db8::0021",
        "bootstrap": {"external_mac": "5254.0001.0002"},
    });
    workspace(&maas, [change]).plan().assert_ok();
}

#[test]
fn every_usual_form_of_ssh_key_gives_the_clean_key() {
    let Some(maas) = Setup::new().needs(Need::Sandbox).start() else { return };
    let key = format!("ssh-ed25519 {BLOB} zoë@lab");
    let (head, tail) = BLOB.split_at(64);
    let putty = format!(
        "---- BEGIN SSH2 PUBLIC KEY ----\r\nComment: \"zoë@lab\"\r\n{head}\r\n{tail}\r\n\
         ---- END SSH2 PUBLIC KEY ----\r\n"
    );
    let two = format!("{key}\n{key}");
    let cases = [
        (json!(format!("\u{feff}{key}\r\n")), &*key),
        (json!(format!("  # Operators\n\t {key} \n")), &key),
        (json!(putty), &key),
        (json!(format!("{putty}\n{key}\n")), &two),
        (json!("${var.secret}"), &key),
        (json!(format!("${{substr(terraform_data.later.id, 0, 0)}} {key}")), &key),
        (json!(""), "none"),
        (json!(null), "none"),
    ];
    let workspace = workspace(&maas, cases.iter().map(|(given, _)| json!({"ssh_key": given})));
    workspace.variables(json!({"secret": putty})).apply().assert_ok();
    assert_eq!(*workspace.state().output("keys"), json!(cases.map(|(_, clean)| clean)));
}

#[test]
fn any_other_ssh_key_is_refused_and_never_shown() {
    let Some(maas) = Setup::new().needs(Need::Sandbox).start() else { return };
    let kind = "OPENSSH PRIVATE KEY";
    let private = format!("-----BEGIN {kind}-----\n{CANARY}\n-----END {kind}-----\n");
    let cases = [
        ("${var.secret}".into(), "`ssh_key` holds a private key"),
        (private.clone(), "`ssh_key` holds a private key"),
        (
            format!("PuTTY-User-Key-File-3: ssh-ed25519\r\n{CANARY}"),
            "`ssh_key` holds a private key",
        ),
        (format!("ssh-ed25519 {BLOB}\n{CANARY}"), "Line 2 of `ssh_key` is not one SSH public key"),
        ("~/.ssh/id_ed25519.pub".into(), "Line 1 of `ssh_key`"),
    ];
    let workspace = workspace(&maas, cases.iter().map(|(given, _)| json!({"ssh_key": given})));
    let run = workspace.variables(json!({"secret": private})).apply();
    run.assert_errors(&cases.map(|(_, message)| ("", message)));
    run.check(!run.stdout.contains(CANARY) && !run.stderr.contains(CANARY), "a key is shown");
}

#[test]
fn the_example_refuses_a_repeated_host() {
    let Some(maas) = Setup::new().needs(Need::Sandbox).start() else { return };
    let workspace = Workspace::copy_of(&maas, "examples/openshift-baremetal");
    let site = fs::read_to_string(workspace.dir().join("site.yaml")).unwrap();
    workspace.write("site.yaml", site.replace("worker-1:", "worker-0:"));
    workspace.variables(json!({"bmc_username": "admin", "bmc_password": "secret"}));
    maas.without_writes(|| workspace.plan()).assert_errors(&[("", "`worker-0` (line")]);
}
