//! `examples/cluster`, and the `ipam` module under it.

use std::collections::BTreeSet;

use maas_harness::Action::{Create, Delete, Replace, Update};
use maas_harness::cluster::{self, DOMAIN, JOIN_TOKEN, VMS};
use maas_harness::{Maas, Workspace, items, json, text};

use crate::yaml;

const METAL: [(&str, &str); 7] = [
    ("lb-0", "zone-c"),
    ("bootstrap-0", "zone-a"),
    ("control-plane-0", "zone-a"),
    ("control-plane-1", "zone-b"),
    ("control-plane-2", "zone-c"),
    ("compute-0", "zone-a"),
    ("compute-1", "zone-b"),
];

#[test]
fn a_cluster_comes_up_ends_its_bootstrap_and_goes() {
    let Some(maas) = cluster::setup().start() else { return };
    let workspace = cluster::workspace(&maas);
    workspace.apply().assert_ok();

    let mut dns = cluster::dns(&maas.api);
    let address = |name: &str| dns[&format!("{name}.{DOMAIN}")].clone();
    let addresses = |names: &[&str]| {
        Vec::from_iter(BTreeSet::from_iter(names.iter().map(|name| address(name))))
    };
    for (name, zone) in METAL {
        let machine = maas.api.machine(name);
        assert_eq!(
            json!([
                machine["fqdn"],
                machine["status_name"],
                machine["zone"]["name"],
                machine["ip_addresses"]
            ]),
            json!([format!("{name}.{DOMAIN}"), "Deployed", zone, [address(name)]]),
        );
    }
    assert_eq!(VMS.map(|(name, _)| address(name)), VMS.map(|(_, address)| address));
    assert_eq!(addresses(&["api", "api-int", "*.apps", "wildcard-target.apps"]), [address("lb-0")]);
    assert_eq!((dns.len(), BTreeSet::from_iter(dns.values()).len()), (13, 9), "{dns:#?}");

    let state = workspace.state();
    let config = text(state.output("haproxy_config"));
    let control_plane = ["control-plane-0", "control-plane-1", "control-plane-2"];
    let workers = ["compute-0", "compute-1", "vm-0", "vm-1"];
    let with_bootstrap = addresses(&[&control_plane[..], &["bootstrap-0"]].concat());
    assert_eq!(cluster::listed_backends(&maas.api, "api"), with_bootstrap);
    assert_eq!(cluster::listed_backends(&maas.api, "ingress"), addresses(&workers));
    for (ports, expected) in [([6443, 22623], with_bootstrap), ([80, 443], addresses(&workers))] {
        ports.iter().for_each(|port| assert_eq!(cluster::backends(&config, *port), expected));
    }
    let inventory = yaml(&text(state.output("inventory_yaml")));
    assert_eq!(
        [&inventory["control_planes"], &inventory["workers"]],
        [&json!(control_plane), &json!(workers)]
    );
    assert_eq!(inventory["ssh_node_hosts"]["vm-1"], address("vm-1"));
    if let Some(sandbox) = maas.try_sandbox() {
        let files = &yaml(&cluster::user_data(&maas, "lb-0"))["write_files"];
        assert!(items(files).iter().any(|file| file["content"] == config), "{files:#}");
        assert!(cluster::user_data(&maas, "compute-1").contains(JOIN_TOKEN));
        sandbox.clear_logs();
    }
    assert!(!state.raw.contains(JOIN_TOKEN));

    let (bootstrap, control_plane) = (maas.api.machine("bootstrap-0"), addresses(&control_plane));
    let bootstrap = text(&bootstrap["system_id"]);
    cluster::configure(&workspace, true);
    workspace.apply().assert_ok().assert_actions(&[
        (r#"module.node["bootstrap-0"].maas_instance.this"#, Delete),
        (r#"module.lb_records.terraform_data.list["_api-backends"]"#, Update),
        (r#"module.lb_records.maas_dns_record.this["_api-backends"]"#, Replace),
        (&format!(r#"module.a_records.maas_dns_record.this["bootstrap-0.{DOMAIN}"]"#), Delete),
        (&format!(r#"module.ipam.maas_iprange.picked["bootstrap-0.{DOMAIN}"]"#), Delete),
    ]);
    assert_eq!(maas.api.machine(&bootstrap)["status_name"], "Ready");
    if maas.try_sandbox().is_some() {
        assert_eq!(cluster::touched(&maas), [bootstrap]);
    }
    let config = text(workspace.state().output("haproxy_config"));
    assert_eq!(cluster::backends(&config, 6443), control_plane);
    assert_eq!(cluster::listed_backends(&maas.api, "api"), control_plane);
    dns.remove(&format!("bootstrap-0.{DOMAIN}"));
    assert_eq!(cluster::dns(&maas.api), dns);
    maas.without_writes(|| workspace.plan()).assert_empty();

    // The new node's address is unknown, and so is the load balancer's user data.
    let growth = workspace.run(&["plan", "-json", "-var", "compute_count=3"]);
    growth.assert_ok().assert_actions(&[
        (r#"module.node["compute-2"].maas_instance.this"#, Create),
        (r#"module.lb_records.terraform_data.list["_ingress-backends"]"#, Update),
        (r#"module.lb_records.maas_dns_record.this["_ingress-backends"]"#, Replace),
        (&format!(r#"module.a_records.maas_dns_record.this["compute-2.{DOMAIN}"]"#), Create),
        (&format!(r#"module.ipam.maas_iprange.picked["compute-2.{DOMAIN}"]"#), Create),
    ]);

    workspace.destroy().assert_ok();
    for machine in items(&maas.api.get("machines/")) {
        assert_eq!(machine["status_name"], "Ready");
        assert!(text(&machine["fqdn"]).starts_with("node-"), "{}", machine["fqdn"]);
    }
    for (list, seeded) in [("ipranges/", 0), ("dnsresources/", 0), ("domains/", 1)] {
        assert_eq!(items(&maas.api.get(list)).len(), seeded, "{list}");
    }
}

#[test]
fn workers_come_and_go_in_dns_and_the_load_balancer_is_left_alone() {
    let Some(maas) = cluster::setup().start() else { return };
    let workspace = Workspace::copy_of(&maas, "examples/cluster");
    let apply = |workers: usize| {
        let counts =
            json!({"control_plane_count": 1, "compute_count": workers, "bootstrap_complete": true});
        workspace.variables(counts).apply()
    };
    let address = |name: &str| text(&maas.api.machine(name)["ip_addresses"][0]);
    apply(0).assert_ok();
    for (workers, action, backend) in [(1, Create, "compute-0"), (0, Delete, "control-plane-0")] {
        apply(workers).assert_ok().assert_actions(&[
            (r#"module.lb_records.terraform_data.list["_ingress-backends"]"#, Update),
            (r#"module.lb_records.maas_dns_record.this["_ingress-backends"]"#, Replace),
            (r#"module.node["compute-0"].maas_instance.this"#, action),
            (&format!(r#"module.a_records.maas_dns_record.this["compute-0.{DOMAIN}"]"#), action),
            (&format!(r#"module.ipam.maas_iprange.picked["compute-0.{DOMAIN}"]"#), action),
        ]);
        assert_eq!(cluster::listed_backends(&maas.api, "ingress"), [address(backend)]);
    }
}

#[test]
fn two_configurations_never_get_the_same_address() {
    let maas = Maas::start();
    maas.api.post("subnets/", &[("cidr", &maas.cidr(0))]);
    maas.api.post("subnets/", &[("cidr", &maas.cidr(1)), ("managed", "false")]);
    let ipam = |subnet: usize, count: usize| {
        format!(
            r#"module "ipam" {{
              source       = "../../modules/ipam"
              machine_cidr = local.cidr[{subnet}]
              hostnames    = formatlist("host-%d", range({count}))
            }}
            output "addresses" {{ value = module.ipam.ip_addresses }}"#
        )
    };
    let both = [(); 2].map(|()| Workspace::new(&maas));
    both[0].config(&ipam(1, 1)).plan().assert_errors(&[("", "does not manage")]);

    let running = both.each_ref().map(|workspace| workspace.config(&ipam(0, 6)).spawn_apply());
    for run in running {
        run.wait().assert_ok();
    }
    let addresses = both.each_ref().map(|workspace| workspace.state().output("addresses").clone());
    let distinct = BTreeSet::from_iter(addresses.iter().flat_map(items).map(text));
    assert_eq!(distinct.len(), 12, "{addresses:?}");
}
