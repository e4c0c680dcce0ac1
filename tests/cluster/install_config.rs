//! The `install-config` module, and `examples/openshift-baremetal`.

use maas_harness::{Need, Setup, Value, Workspace, cluster, items, json, text};

use crate::yaml;

/// Each would be something else if it were pasted into YAML as it is.
const HOSTILE: [&str; 4] = ["a: b #c\n- 'd' \"e\" {f} [g] &h *i !j |\\ ${k}\n", "0123", "no", "~"];
const CERTIFICATE: &str = "-----BEGIN CERTIFICATE-----\nMIIB\n-----END CERTIFICATE-----";

const THREE_STACKS: &str = r#"
    variable "passwords" { type = list(string) }
    variable "certificate" { type = string }
    locals {
      v4 = { cidr = "192.0.2.7/24", api = "192.0.2.5", ingress = "192.0.2.6" }
      v6 = { cidr = "2001:db8::/64", api = "2001:db8::5", ingress = "2001:db8::6" }
      stacks = { ipv4 = [local.v4], ipv6 = [local.v6], dual = [local.v6, local.v4] }
    }
    module "config" {
      source = "../../modules/install-config"
      for_each = local.stacks

      cluster_name  = "prod"
      base_domain   = "example.test"
      machine_cidrs = each.value[*].cidr
      api_vips      = each.value[*].api
      ingress_vips  = each.value[*].ingress
      hosts = {
        m0 = { role = "master", machine = "node-0001", bmc_scheme = each.key == "ipv6" ? "redfish-virtualmedia" : null, root_device = "sdb" }
        m1 = { role = "master", machine = "node-0002", boot_mode = "legacy" }
        m2 = { role = "master", machine = "node-0003", bmc_scheme = "idrac-virtualmedia" }
        a-vm = { role = "worker", boot_mac = "52-54-00-AA-00-01", bmc_address = "redfish-virtualmedia://192.0.2.2:8000/redfish/v1/Systems/vm" }
      }
      bmc_credentials = { for index, name in ["m0", "m1", "m2", "default"] : name => { username = "true", password = var.passwords[index] } }

      provisioning_network    = each.key == "ipv6" ? null : { cidr = "172.22.0.0/24", interface = "eno1" }
      verify_bmc_certificates = each.key != "dual"
      fips                    = each.key == "dual"
      proxy                   = each.key == "dual" ? { http = "proxy.example.test:3128" } : null
      trusted_certificates    = each.key == "dual" ? [var.certificate, var.certificate] : []
      image_mirrors           = each.key == "dual" ? { "registry.example.test/ocp" = ["mirror.example.test/ocp"] } : {}
      libvirt_uri             = each.key == "dual" ? "qemu+ssh://root@192.0.2.2/system" : null
      bootstrap               = each.key == "dual" ? { external_mac = "525400BB0001", provisioning_ip = "172.22.0.2" } : null
      pull_secret             = jsonencode({ auths = { a = { auth = "b" } } })
    }
    output "configs" {
      value     = { for stack, config in module.config : stack => config.install_config }
      sensitive = true
    }"#;

fn hosts(config: &Value, pointer: &str) -> Value {
    let hosts = items(&config["platform"]["baremetal"]["hosts"]).iter();
    hosts.map(|host| host.pointer(pointer).cloned()).collect()
}

#[test]
fn the_config_is_right_for_ipv4_ipv6_and_dual_stack() {
    let Some(maas) = Setup::new().needs(Need::Seed).machines(3).start() else { return };
    let set_bmc = |index: usize, form: &[(&str, &str)]| {
        maas.api.put(&format!("machines/{}/", maas.machines[index]), form);
    };
    let address = "power_parameters_power_address";
    set_bmc(0, &[(address, "203.0.113.1")]);
    set_bmc(
        1,
        &[
            ("power_type", "redfish"),
            (address, "[2001:db8:1::2]"),
            ("power_parameters_node_id", "437XR"),
        ],
    );
    set_bmc(2, &[(address, "203.0.113.3")]);
    let workspace = Workspace::new(&maas);
    workspace.variables(json!({"passwords": HOSTILE, "certificate": CERTIFICATE}));
    maas.without_writes(|| workspace.config(THREE_STACKS).apply()).assert_ok();
    let state = workspace.state();
    let [ipv4, ipv6, dual] =
        ["ipv4", "ipv6", "dual"].map(|stack| yaml(&text(&state.output("configs")[stack])));

    let bmc = |index: usize, address: &str| json!({"address": address, "username": "true", "password": HOSTILE[index]});
    let (pods_v4, pods_v6) = (
        json!({"cidr": "10.132.0.0/14", "hostPrefix": 23}),
        json!({"cidr": "fd01::/48", "hostPrefix": 64}),
    );
    assert_eq!(
        ipv4,
        json!({
            "apiVersion": "v1",
            "baseDomain": "example.test",
            "metadata": {"name": "prod"},
            "controlPlane": {"name": "master", "replicas": 3},
            "compute": [{"name": "worker", "replicas": 1}],
            "pullSecret": r#"{"auths":{"a":{"auth":"b"}}}"#,
            "networking": {
                "networkType": "OVNKubernetes",
                "machineNetwork": [{"cidr": "192.0.2.0/24"}],
                "clusterNetwork": [pods_v4],
                "serviceNetwork": ["172.30.0.0/16"],
            },
            "platform": {"baremetal": {
                "apiVIPs": ["192.0.2.5"],
                "ingressVIPs": ["192.0.2.6"],
                "externalBridge": "baremetal",
                "provisioningNetwork": "Managed",
                "provisioningBridge": "provisioning",
                "provisioningNetworkCIDR": "172.22.0.0/24",
                "provisioningNetworkInterface": "eno1",
                "hosts": [
                    {"name": "m0", "role": "master", "bootMACAddress": "52:54:01:00:01:00",
                        "bmc": bmc(0, "ipmi://203.0.113.1"), "rootDeviceHints": {"deviceName": "/dev/sdb"}},
                    {"name": "m1", "role": "master", "bootMACAddress": "52:54:01:00:02:00", "bootMode": "legacy",
                        "bmc": bmc(1, "redfish-virtualmedia://[2001:db8:1::2]/redfish/v1/Systems/437XR")},
                    {"name": "m2", "role": "master", "bootMACAddress": "52:54:01:00:03:00",
                        "bmc": bmc(2, "idrac-virtualmedia://203.0.113.3/redfish/v1/Systems/System.Embedded.1")},
                    {"name": "a-vm", "role": "worker", "bootMACAddress": "52:54:00:aa:00:01",
                        "bmc": bmc(3, "redfish-virtualmedia://192.0.2.2:8000/redfish/v1/Systems/vm")},
                ],
            }},
        })
    );

    let networks = |config: &Value| {
        let (networking, metal) = (&config["networking"], &config["platform"]["baremetal"]);
        json!([
            networking["machineNetwork"],
            networking["clusterNetwork"],
            networking["serviceNetwork"],
            metal["apiVIPs"],
            metal["ingressVIPs"]
        ])
    };
    assert_eq!(
        networks(&ipv6),
        json!([[{"cidr": "2001:db8::/64"}], [pods_v6], ["fd02::/112"], ["2001:db8::5"], ["2001:db8::6"]])
    );
    let metal = &ipv6["platform"]["baremetal"];
    assert_eq!(
        (&metal["provisioningNetwork"], metal.get("provisioningBridge")),
        (&json!("Disabled"), None)
    );
    assert_eq!(
        hosts(&ipv6, "/bmc/address")[0],
        "redfish-virtualmedia://203.0.113.1/redfish/v1/Systems/1"
    );

    assert_eq!(
        networks(&dual),
        json!([
            [{"cidr": "2001:db8::/64"}, {"cidr": "192.0.2.0/24"}],
            [pods_v6, pods_v4],
            ["fd02::/112", "172.30.0.0/16"],
            ["2001:db8::5", "192.0.2.5"],
            ["2001:db8::6", "192.0.2.6"],
        ])
    );
    assert_eq!(
        hosts(&dual, "/bmc/disableCertificateVerification"),
        json!([null, true, true, true])
    );
    let (proxy, metal) = ("http://proxy.example.test:3128", &dual["platform"]["baremetal"]);
    assert_eq!(
        json!([
            dual["fips"],
            dual["proxy"],
            dual["additionalTrustBundle"],
            dual["imageDigestSources"]
        ]),
        json!([
            true,
            {"httpProxy": proxy, "httpsProxy": proxy, "noProxy": "2001:db8::/64,192.0.2.0/24"},
            format!("{CERTIFICATE}\n{CERTIFICATE}\n"),
            [{"source": "registry.example.test/ocp", "mirrors": ["mirror.example.test/ocp"]}],
        ])
    );
    assert_eq!(
        json!([metal["libvirtURI"], metal["externalMACAddress"], metal["bootstrapProvisioningIP"]]),
        json!(["qemu+ssh://root@192.0.2.2/system", "52:54:00:bb:00:01", "172.22.0.2"])
    );
}

#[test]
fn the_example_leaves_power_and_pxe_to_the_installer() {
    let Some(maas) = Setup::new().needs(Need::Disposable).needs(Need::Hardware).start() else {
        return;
    };
    let workspace = Workspace::copy_of(&maas, "examples/openshift-baremetal");
    workspace.variables(json!({"bmc_username": "admin", "bmc_password": "p: #1"}));
    workspace.save_plan().assert_ok();
    assert!(!workspace.show_plan().to_string().contains("p: #1"), "the plan has the password");
    workspace.apply_saved().assert_ok();
    maas.without_writes(|| workspace.plan()).assert_empty();
    assert!(!workspace.state().raw.contains("p: #1"), "the state has the password");

    let config = yaml(&text(workspace.state().output("install_config")));
    assert_eq!(config["platform"]["baremetal"]["hosts"][0]["bmc"].get("password"), None);
    assert_eq!(
        hosts(&config, "/bmc/address"),
        json!([
            "ipmi://203.0.113.101",
            "ipmi://203.0.113.102",
            "ipmi://203.0.113.103",
            "redfish-virtualmedia://203.0.113.104/redfish/v1/Systems/1",
            "idrac-virtualmedia://203.0.113.105/redfish/v1/Systems/System.Embedded.1",
        ])
    );
    let macs: Vec<String> = (1..=5).map(|number| format!("52:54:00:c0:00:0{number}")).collect();
    assert_eq!(hosts(&config, "/bootMACAddress"), json!(macs));
    let (dns, metal) = (cluster::dns(&maas.api), &config["platform"]["baremetal"]);
    assert_eq!(metal["apiVIPs"], json!([dns["api.metal.example.test"]]));
    assert_eq!(metal["ingressVIPs"], json!([dns["*.apps.metal.example.test"]]));
    for host in items(&maas.api.get("machines/")) {
        let vlan = &host["boot_interface"]["vlan"];
        assert_eq!(
            json!([host["status_name"], vlan["vid"], vlan["dhcp_on"]]),
            json!(["New", 300, false])
        );
    }

    workspace.destroy().assert_ok();
    assert_eq!(maas.api.get("machines/"), json!([]));
    if let Some(sandbox) = maas.try_sandbox() {
        assert_eq!(sandbox.power_log(), []);
    }
}
