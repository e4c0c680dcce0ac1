//! Deploying, changing and releasing when nothing goes wrong.

use base64::prelude::*;
use maas_harness::{Action::*, Lifecycle, Step, Value, allow_warnings, json, text};

use crate::*;

fn user_data(maas: &Maas, system_id: &str) -> String {
    String::from_utf8(BASE64_STANDARD.decode(text(&host(maas, system_id)["user_data"])).unwrap())
        .unwrap()
}

#[test]
fn deploys_changes_and_puts_everything_back() {
    allow_warnings(&["A deployed machine will be released"]);
    let Some(maas) = sandbox(4).start() else { return };
    let before = all_looks(&maas);
    let (default_series, scripts) =
        if maas.version == "3.4" { ("jammy", "null") } else { ("noble", r#"["wipe-disks"]"#) };
    let config = |name: &str, tags: &str, constraints: &str, deploy: &str| {
        format!(
            r#"
            resource "maas_dns_domain" "a" {{ name = "lab.test" }}
            resource "maas_subnet" "six" {{
              cidr       = "2001:db8:1::/64"
              gateway_ip = "2001:db8:1::1"
            }}
            resource "maas_fabric" "other" {{ name = "other" }}
            resource "maas_subnet" "other" {{
              cidr   = "192.0.2.0/24"
              fabric = maas_fabric.other.id
            }}
            resource "maas_instance" "a" {{
              hostname    = "{name}"
              domain      = maas_dns_domain.a.name
              tags_to_add = {tags}
              allocate_params {{
                {constraints}
              }}
              deploy_params {{
                {deploy}
              }}
              network_interfaces {{
                subnet_cidr = "{SUBNET}"
                ip_address  = "10.20.9.1"
              }}
              network_interfaces {{
                subnet_cidr     = maas_subnet.six.cidr
                ip_address      = "2001:DB8:1::1:0:0:1"
                default_gateway = true
              }}
              network_interfaces {{
                name        = "eth1"
                subnet_cidr = maas_subnet.other.cidr
              }}
              network_interfaces {{ name = "eth2" }}
              release_params {{ quick_erase = true }}
            }}
            resource "maas_instance" "plain" {{
              allocate_params {{ hostname = "node-0003.maas" }}
              deploy_params {{
                distro_series  = "jammy"
                hwe_kernel     = "ga-22.04"
                enable_hw_sync = true
              }}
              release_params {{
                secure_erase = true
                force        = true
                scripts      = {scripts}
              }}
            }}"#
        )
    };
    maas.api.post("tags/", &[("name", "slow")]);
    let in_a = r#"zone = "zone-a"
        not_in_zone   = ["zone-c"]
        pool          = "default"
        architecture  = "amd64"
        min_cpu_count = 2
        min_memory    = 1024
        not_tags      = ["slow"]
        subnets       = ["10.20.0.0/16"]
        storage       = "root:10,10""#;
    let in_b = r#"zone = "zone-b""#;
    let still_met = "not_in_zone = [\"zone-b\"]\nmin_cpu_count = 1\narchitecture = \"amd64\"\n\
                     not_tags = [\"web\"]\nstorage = \"root:1\"\nsubnets = [\"10.20.0.0/16\"]";
    let plain = "user_data = \"#cloud-config\\n# a+b&c é\"";
    let write_only = |data: &str, version: u32| {
        format!(
            "distro_series = \"ubuntu/{default_series}\"\nuser_data_wo = base64encode(\"#cloud-config\\n{data}\")\n\
             user_data_wo_version = {version}"
        )
    };
    let a = "maas_instance.a";
    Lifecycle::new(&maas).leave_alone("maas_dns_domain").leave_alone("maas_subnet").run([
        Step::apply(config("web-1", r#"["web", "old"]"#, in_a, plain), &[("*", Create)]),
        Step::check(|at| {
            let a = &at.state[a];
            assert_eq!((&a["fqdn"], &a["zone"]), (&json!("web-1.lab.test"), &json!("zone-a")));
            assert_eq!(items(&a["ip_addresses"]).len(), 3);
            assert_eq!(a["ip_address"], "10.20.9.1");
            assert_eq!(user_data(&maas, &a.id()), "#cloud-config\n# a+b&c é");
            let machine = maas.api.machine(&a.id());
            assert!(machine["default_gateways"]["ipv6"]["link_id"].is_number());
            assert_eq!(machine["interface_set"][2]["vlan"], Value::Null);
            maas.sandbox().clear_logs();
        }),
        // Another name and tags, constraints that it meets, and the same deployment spelled anew.
        Step::apply(
            config("web-2", r#"["web", "new"]"#, still_met, &write_only("# a+b&c é", 1)),
            &[(a, Update)],
        ),
        Step::apply(config("web-2", r#"["web", "new"]"#, still_met, &write_only("# two", 1)), &[]),
        Step::check(|at| {
            assert_eq!(at.state[a]["tags"], json!(["new", "web"]));
            assert!(!at.state.raw.contains("cloud-config"));
            assert_eq!(maas.sandbox().status_log(), []);
        }),
        Step::apply(config("web-2", "[]", in_b, &write_only("# two", 1)), &[(a, Replace)]),
        Step::check(|at| {
            at.run().assert_warning("zone zone-b");
            assert_eq!(user_data(&maas, &at.state[a].id()), "#cloud-config\n# two");
            assert!(maas.sandbox().status_log().iter().any(|it| it.status == "Disk erasing"));
        }),
        Step::apply(config("web-2", "[]", in_b, &write_only("# three", 2)), &[(a, Replace)]),
    ]);
    assert_eq!(all_looks(&maas), before);
}

#[test]
fn a_user_who_is_no_administrator_deploys_and_releases() {
    let Some(maas) = seeded(2).needs(Need::UserKey).usually("3.4").start() else { return };
    let before = all_looks(&maas);
    let config = r#"
        resource "maas_instance" "a" {
          count = 2
          allocate_params { subnets = ["space:dmz"] }
          release_params { comment = "done" }
        }"#;
    maas.api.post("spaces/", &[("name", "dmz")]);
    // The machines are linked to only one of the space's subnets.
    maas.api.post("subnets/", &[("cidr", "192.0.2.0/24")]);
    maas.api.put("fabrics/0/vlans/0/", &[("space", "dmz")]);
    let mut workspace = workspace(&maas, &dressed("a", 0));
    workspace.env("MAAS_API_KEY", &maas.user().key);
    workspace.apply().assert_errors(&[("", "administrator")]);
    assert_eq!(all_looks(&maas), before);

    workspace.config(config).apply().assert_ok();
    let state = workspace.state();
    assert_eq!(state["maas_instance.a[0]"]["owner"], "user");

    // The administrator takes one, which the user can then not even see.
    let taken = state["maas_instance.a[1]"].id();
    operate(&maas, &taken, "release");
    maas.api.wait_for_status(&taken, "Ready");
    operate(&maas, &taken, "deploy");
    workspace.destroy().assert_ok();
    assert_eq!(status(&maas, &state["maas_instance.a[0]"].id()), "Ready");
    assert_eq!(maas.api.machine(&taken)["owner"], "admin");
}

#[test]
fn many_instances_share_their_reads() {
    const MANY: usize = 60;
    let Some(maas) = sandbox(MANY).needs(Need::Simulator).start() else { return };
    let config = format!(r#"resource "maas_instance" "a" {{ count = {MANY} }}"#);
    let workspace = workspace(&maas, &config);
    let run = |arguments: &[&str]| {
        let arguments = [arguments, &["-json", "-parallelism=60"]].concat();
        let (run, requests) = maas.sandbox().record(|| workspace.run(&arguments));
        run.assert_ok();
        let singles = requests.iter().filter(|it| !it.is_write() && it.path.len() > 9);
        let singles = singles.filter(|it| it.path.starts_with("machines/")).count();
        assert!(singles < MANY / 3, "{singles} reads of single machines");
        requests
    };
    let requests = run(&["apply", "-auto-approve"]);
    let (files, others): (Vec<_>, Vec<_>) =
        requests.iter().filter(|it| it.is_write()).partition(|it| it.is_file());
    assert_eq!(others.len(), 2 * MANY);
    // Each record is written, closed and removed, and the rest is the lease.
    assert!(files.len() < 3 * MANY + 20, "{} writes of files", files.len());
    let requests = run(&["plan"]);
    assert!(requests.len() < MANY / 2, "{} requests", requests.len());
    assert_eq!(count(&run(&["destroy", "-auto-approve"]), "release"), MANY);
    assert_no_notes(&workspace);
}

#[test]
fn an_existing_vm_is_allocated_without_composing() {
    let Some(maas) = sandbox(1).needs(Need::Simulator).start() else { return };
    let route = format!("machines/{}", maas.machines[0]);
    maas.sandbox().control("POST", &route, json!({"composed": true}));
    let workspace = workspace(&maas, r#"resource "maas_instance" "a" {}"#);
    let (run, requests) = maas.sandbox().record(|| workspace.apply());
    run.assert_ok();
    assert_eq!(text(&workspace.state()["maas_instance.a"]["id"]), maas.machines[0]);
    for request in requests.iter().filter(|it| it.op.as_deref() == Some("allocate")) {
        let forbids = |field: &String| ["not_pod_type", "system_id"].contains(&field.as_str());
        assert!(request.fields.iter().any(forbids), "{request:?}");
    }
    workspace.destroy().assert_ok();
}
