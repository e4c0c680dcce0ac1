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

/// A change that sets one key of the host `a`.
fn host(key: &str, value: &str) -> Value {
    let mut hosts = hosts("192.0.2.2");
    hosts["a"][key] = json!(value);
    json!({"hosts": hosts})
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
        (json!({"bootstrap": {"external_dns": "192.0.2.53"}}), "needs `external_ip`"),
        (json!({"cluster_provisioning_ip": "192.0.2.256"}), "is an IPv4 or IPv6 address"),
        (json!({"bootstrap": external("192.0.2.10/24", "192.0.2.1")}), "without a prefix length"),
    ];
    let expected = Vec::from_iter(cases.iter().map(|(_, message)| ("", *message)));
    let workspace = workspace(&maas, cases.map(|(change, _)| change));
    let run = workspace.write("password.tf", format!("locals {{ password = {CANARY:?} }}")).plan();
    run.assert_errors(&expected).check(!run.stdout.contains(CANARY), "the password is shown");
}

#[test]
fn a_wrong_cluster_name_is_refused() {
    let Some(maas) = Setup::new().needs(Need::Sandbox).start() else { return };
    let changes = ["a.b".to_owned(), "a".repeat(55)].map(|name| json!({"cluster_name": name}));
    workspace(&maas, changes).plan().assert_errors(&[("", "is a DNS label"); 2]);
}

#[test]
fn what_the_installer_refuses_fails_the_plan() {
    let Some(maas) = Setup::new().needs(Need::Sandbox).start() else { return };
    let a = &hosts("192.0.2.2")["a"];
    let mut secure = host("bmc_address", "ipmi://192.0.2.2");
    secure["hosts"]["a"]["boot_mode"] = json!("UEFISecureBoot");
    secure["provisioning_network"] = json!({});
    let ipv4 = |networks: Value| json!({"cluster_networks": {"ipv4": networks}});
    let ipv6 = |ingress: &str, networks: Value| json!({"machine_cidrs": ["2001:db8::/64"], "api_vips": ["2001:db8::5"], "ingress_vips": [ingress], "cluster_networks": {"ipv6": networks}});
    let provisioning = |cidr: &str| json!({"provisioning_network": {"cidr": cidr}});
    let mac = "52:54:00:00:00:09";
    let pem = "-----BEGIN CERTIFICATE-----\nMIIB\n-----END CERTIFICATE-----\n";
    let cases = [
        (json!({"base_domain": "Example.test"}), "`base_domain` is a DNS name"),
        (json!({"hosts": {"Node_1": a}}), "Host Node_1: its key"),
        (json!({"hosts": {"a": a, "b": a}}), "Hosts a and b have the same `boot_mac`"),
        (host("root_device", "/dev/disk/by-id/wwn-1"), "Host a: `root_device`"),
        (host("root_device", ""), "Host a: `root_device`"),
        (host("root_device", "/dev/disk/by-path/"), "Host a: `root_device`"),
        (host("network_config", "- eno1"), "Host a: `network_config`"),
        (host("network_config", "a: ["), "Host a: `network_config`"),
        (host("network_config", "interfaces: [{name: a}, {mtu: '9000'}]"), "Host a: an `mtu`"),
        (host("bmc_address", "amt://192.0.2.2"), "Host a: the installer has no driver"),
        (host("bmc_address", "redfish://192.0.2.2/a-virtualmedia"), "Host a: without a"),
        (json!({"hosts": hosts("bmc_1")}), "Host a: its `bmc_address` needs"),
        (json!({"hosts": hosts("2001:db8::10:20")}), "Host a: its `bmc_address` needs"),
        (json!({"hosts": hosts("bad:abc")}), "Host a: its `bmc_address` needs"),
        (json!({"hosts": hosts(&"a".repeat(64))}), "Host a: its `bmc_address` needs"),
        (secure, "Host a: IPMI cannot"),
        (json!({"bmc_credentials": {"a": {"username": ""}}}), "Host a: its `username`"),
        (ipv4(json!({"services": "192.0.0.0/16"})), "(192.0.2.0/24) overlaps"),
        (ipv4(json!({"services": "10.133.0.0/16"})), "(10.132.0.0/14) overlaps"),
        (ipv4(json!({"pods": "10.133.0.0/14"})), "Write 10.132.0.0/14"),
        (ipv4(json!({"services": "172.0.0.0/11"})), "is a /12 or smaller"),
        (ipv4(json!({"host_prefix": 13})), "no less than the prefix length"),
        (ipv6("2001:db8::6", json!({"host_prefix": 80})), "must be 64"),
        (ipv6("2001:db8::6", json!({"services": "fd02::/64"})), "is a /108 or smaller"),
        (ipv6("2001:db8:0::5", json!({})), "need different addresses"),
        (provisioning("192.0.2.128/25"), "overlaps `provisioning_network.cidr`"),
        (provisioning("172.22.0.1/24"), "Write 172.22.0.0/24"),
        (provisioning("172.22.0.0/29"), "too small"),
        (provisioning("fd00::/48"), "is a /64 or smaller"),
        (json!({"cluster_provisioning_ip": "172.22.0.3"}), "must be in 192.0.2.0/24"),
        (
            json!({"provisioning_network": {}, "bootstrap": {"provisioning_ip": "192.0.2.9"}}),
            "must be in 172.22.0.0/24",
        ),
        (
            json!({"provisioning_network": {}, "cluster_provisioning_ip": "172.22.0.10"}),
            "is in the installer's DHCP range",
        ),
        (json!({"bootstrap": {"external_mac": "53:54:00:00:00:09"}}), "multicast"),
        (json!({"bootstrap": {"external_mac": mac, "provisioning_mac": mac}}), "must differ"),
        (json!({"libvirt_uri": "host/system"}), "starts with a scheme"),
        (json!({"fips": true, "ssh_key": format!("ssh-ed25519 {BLOB}")}), "RSA or ECDSA"),
        (json!({"trusted_certificates": [format!("{pem}# End")]}), "text after the last"),
        (json!({"image_mirrors": {"a.test/b": ["c.test/d:1"]}}), "c.test/d:1"),
        (json!({"image_mirrors": {"https://a.test": ["c.test"]}}), "https://a.test"),
        (json!({"pull_secret": "${local.password}"}), "`pull_secret` is JSON"),
        (json!({"pull_secret": r#"{"auths": {}}"#}), "`pull_secret` is JSON"),
        (json!({"proxy": {"http": "https://me:${local.password}@proxy"}}), "`proxy.http` is a URL"),
        (json!({"proxy": {"http": "proxy", "https": "me:100%@proxy"}}), "`proxy.https` is a URL"),
        (json!({"proxy": {"http": "proxy", "https": "me:a^b@proxy"}}), "`proxy.https` is a URL"),
        (
            json!({"proxy": {"http": "proxy", "https": "172.30.0.9:3128"}}),
            "`proxy.https` is inside",
        ),
        (json!({"proxy": {"http": "proxy", "no_proxy": ["*.a.test"]}}), "`proxy.no_proxy` is"),
    ];
    let expected = Vec::from_iter(cases.iter().map(|(_, message)| ("", *message)));
    let workspace = workspace(&maas, cases.map(|(change, _)| change));
    let run = workspace.write("password.tf", format!("locals {{ password = {CANARY:?} }}")).plan();
    run.allow_warning("two masters");
    run.assert_errors(&expected).check(!run.stdout.contains(CANARY), "the password is shown");
}

#[test]
fn what_the_installer_accepts_passes() {
    let Some(maas) = Setup::new().needs(Need::Sandbox).start() else { return };
    let mut operator = host("bmc_address", "libvirt://[2001:db8::2]:6230?privilegelevel=OPERATOR");
    operator["provisioning_network"] = json!({"cidr": "172.30.0.0/28"});
    let changes = [
        operator,
        json!({"cluster_name": "1".repeat(54), "base_domain": "example.test."}),
        host("bmc_address", "redfish-uefihttp+http://BMC.test/redfish/v1/Systems/1"),
        host("root_device", "/dev/disk/by-path/pci-0000:00:1f.2-ata-1"),
        host("boot_mode", "UEFISecureBoot"),
        json!({"cluster_provisioning_ip": "192.0.2.200"}),
        json!({"provisioning_network": {}, "cluster_provisioning_ip": "172.22.0.9"}),
        json!({"provisioning_network": {"cidr": "fd00::/48", "managed": false}, "cluster_provisioning_ip": "fd00::99"}),
        json!({"network_type": "Calico", "cluster_networks": {"ipv4": {"pods": "100.64.0.0/16", "host_prefix": 0}}}),
        json!({"fips": true, "ssh_key": format!("ssh-rsa AAAA\nssh-ed25519 {BLOB}")}),
        json!({"image_mirrors": {"a.test": ["mirror:5000", "localhost/b__c", "192.0.2.9:5000/d/e"]}}),
        json!({"proxy": {"http": "proxy", "https": "https://[2001:db8::9]:3128", "no_proxy": ["*"]}}),
        json!({"proxy": {"http": "proxy", "no_proxy": ["a.test.", "2001:db8::1", "10.0.0.0/8"]}}),
        json!({"proxy": {"http": "http://me:a%5E!$&'()*+,;=:~@b@proxy:3128"}}),
    ];
    workspace(&maas, changes).plan().assert_ok();
}

#[test]
fn what_only_some_installers_refuse_is_a_warning() {
    let Some(maas) = Setup::new().needs(Need::Sandbox).start() else { return };
    let mut pair = hosts("192.0.2.2");
    pair["b"] = hosts("192.0.2.3")["a"].clone();
    pair["b"]["boot_mac"] = json!("52:54:00:00:00:02");
    let cases = [
        (json!({"hosts": pair}), "two masters"),
        (json!({"network_type": "OpenShiftSDN"}), "Use OVNKubernetes"),
        (json!({"cluster_networks": {"ipv4": {"pods": "100.64.0.0/14"}}}), "uses itself"),
        (
            json!({"bootstrap": {"external_ip": "192.0.2.9", "external_gateway": "192.0.2.1"}}),
            "without `bootstrap.external_dns`",
        ),
    ];
    for (change, warning) in cases {
        workspace(&maas, [change]).plan().assert_ok().assert_warning(warning);
    }
}

#[test]
fn zeros_outside_an_ipv4_address_are_fine() {
    let Some(maas) = Setup::new().needs(Need::Sandbox).start() else { return };
    let change = json!({
        "hosts": hosts("bmc.01.example.test"),
        "libvirt_uri": "qemu+ssh://root@[2001:0db8::0021]/system",
        "proxy": {"http": "http://007:01.02@192.0.2.100:3128", "no_proxy": [".01.example.test"]},
        "provisioning_network": {"interface": "eno1.0300", "cidr": "2001:0db8::0020/124"},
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
