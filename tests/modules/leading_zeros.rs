//! Terraform reads `192.0.2.021` as 21, while HAProxy, SSH and the C library read it as 17.

use maas_harness::{Need, Setup, Workspace, json, paths};

/// Each has one address with leading zeros.
const CALLS: [(&str, &str); 13] = [
    (
        "lb",
        r#"lb_ip_address = "192.0.2.010"; api_backend_addresses = []; ingress_backend_addresses = []"#,
    ),
    (
        "lb",
        r#"lb_ip_address = "::1"; api_backend_addresses = ["010.0.0.1"]; ingress_backend_addresses = []"#,
    ),
    (
        "lb",
        r#"lb_ip_address = "::1"; api_backend_addresses = []; ingress_backend_addresses = ["::ffff:010.0.0.1"]"#,
    ),
    ("inventory", r#"nodes = { a = { role = "worker", ip = "192.0.2.021" } }"#),
    ("node", r#"name = "a"; machine_cidr = "10.020.0.0/16""#),
    ("node", r#"name = "a"; machine_cidr = "10.20.0.0/16"; ip_address = "10.20.0.021""#),
    ("ipam", r#"hostnames = ["a"]; machine_cidr = "10.20.00.0/16""#),
    (
        "ipam",
        r#"hostnames = ["a"]; machine_cidr = "10.20.0.0/16"; static_ip_addresses = ["10.20.0.021"]"#,
    ),
    ("node-pool", r#"tenant_cluster_name = "a"; network_cidr = "10.020.0.0/16""#),
    ("host-a-record", r#"zone_id = "maas"; records = { "a.maas" = "192.0.2.021" }"#),
    ("site", r#"maas_global_dns_servers = ["192.0.2.053"]"#),
    (
        "site",
        r#"maas_networking = [{ fabric = "a", vlans = [{ vid = 0, subnets = [{ cidr = "192.0.02.0/24" }] }] }]"#,
    ),
    (
        "hosts",
        r#"maas_interfaces = [{ prefix = "a" }]; hosts = { a = { a_mac = "52:54:00:00:00:01", a_ip = "192.0.2.021" } }"#,
    ),
];

fn call(module: &str, arguments: &str) -> String {
    let arguments = arguments.replace("; ", "\n");
    format!("module \"it\" {{\n source = \"../../modules/{module}\"\n {arguments}\n}}\n")
}

#[test]
fn an_address_with_leading_zeros_is_refused() {
    let Some(maas) = Setup::new().needs(Need::Seed).start() else { return };
    let workspace = Workspace::new(&maas);
    for (module, arguments) in CALLS {
        let (run, is_named) = (workspace.config(&call(module, arguments)).plan(), "leading zeros");
        run.check(run.errors().iter().any(|error| error.says(is_named)), "it should be refused");
    }
}

#[test]
fn zeros_in_a_hostname_or_an_ipv6_address_are_fine() {
    let Some(maas) = Setup::new().needs(Need::Sandbox).start() else { return };
    let nodes = ["node.01.lab.example", "2001:0db8::0021", "10.0.100.0"]
        .map(|ip| format!("{:?} = {{ role = \"worker\", ip = {ip:?} }}", ip.replace(':', "-")));
    let config = call("inventory", &format!("nodes = {{ {} }}", nodes.join(", ")));
    Workspace::new(&maas).config(&config).plan().assert_ok();
}

/// Only the example's variables are planned, since the rest needs the vSphere provider.
#[test]
fn the_resolvers_of_vsphere_vms_are_checked() {
    let Some(maas) = Setup::new().needs(Need::Sandbox).start() else { return };
    let variables = paths::repository().join("examples/hybrid-vsphere/variables.tf");
    let workspace = Workspace::new(&maas);
    workspace.write("variables.tf", std::fs::read(variables).unwrap());
    for (address, cause) in [("192.0.2.053", "leading zeros"), ("192.0.2", "IPv4 or IPv6 address")]
    {
        let values = json!({
            "cluster_domain": "example.test",
            "machine_cidr": "192.0.2.0/24",
            "failure_domains": ["default"],
            "vsphere": null,
            "vm_dns_addresses": [address],
        });
        workspace.variables(values).plan().assert_errors(&[("", cause)]);
    }
}
