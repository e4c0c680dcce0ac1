//! A host that moves to another subnet leaves its old address, although the module keeps links.

use maas_harness::{EDIT_WINDOW, Maas, Value, Workspace, allow_warnings, items, json, lab, text};

const CONFIG: &str = r#"
    variable "addresses" { type = list(string) }

    module "site" {
      source = "../../modules/site"
      maas_networking = [{
        fabric = "core"
        vlans = [
          { vid = 10, subnets = [for cidr in ["192.0.2.0/25", "192.0.2.128/25", "2001:db8:a::/64"] : { cidr = cidr }] },
          { vid = 20, subnets = [{ cidr = "198.51.100.0/24" }] },
        ]
      }]
    }

    module "hosts" {
      source          = "../../modules/hosts"
      vlans           = module.site.vlans
      maas_interfaces = [{ prefix = "front", native_vid = 10, tagged_vids = [20] }]
      hosts           = { web1 = { front_mac = "52:54:00:00:00:01", front_ip = var.addresses } }
    }
"#;

fn addresses(maas: &Maas) -> Value {
    let mut held =
        Vec::from_iter(items(&maas.api.machine("web1")["ip_addresses"]).iter().map(text));
    held.sort();
    json!(held)
}

#[test]
fn a_moved_host_has_only_its_new_address() {
    allow_warnings(&[EDIT_WINDOW, "This takes over maas_subnet"]);
    let Some(maas) = lab::setup().start() else { return };
    let workspace = Workspace::new(&maas);
    workspace.provider("edit_deployed_machines = true\nadopt_existing = true").config(CONFIG);
    let apply = |wanted: &Value| workspace.variables(json!({"addresses": wanted})).apply();
    for v4 in ["192.0.2.10", "192.0.2.130", "198.51.100.10", "192.0.2.10"] {
        apply(&json!([v4, "2001:DB8:A::10"])).assert_ok();
        assert_eq!(addresses(&maas), json!([v4, "2001:db8:a::10"]));
    }
    workspace.plan().assert_empty();

    // A takeover leaves what its plan could not show.
    let second = workspace.fork();
    second.variables(json!({"addresses": ["198.51.100.10"]})).apply().assert_ok();
    assert_eq!(addresses(&maas), json!(["192.0.2.10", "198.51.100.10", "2001:db8:a::10"]));

    // Now either address could be the one that is left.
    let run = maas.without_writes(|| apply(&json!(["192.0.2.130", "2001:db8:a::10"])));
    run.assert_errors(&[("supersedes", "instead of 192.0.2.10 and 198.51.100.10")]);
    lab::assert_no_harm(&workspace);
}

#[test]
fn a_move_to_a_taken_address_keeps_the_old_one_until_it_works() {
    allow_warnings(&[EDIT_WINDOW]);
    let Some(maas) = lab::setup().start() else { return };
    let workspace = Workspace::new(&maas);
    workspace.provider("edit_deployed_machines = true").config(CONFIG);
    let apply = |address: &str| workspace.variables(json!({"addresses": [address]})).apply();
    apply("192.0.2.10").assert_ok();
    maas.api
        .post("ipaddresses/?op=reserve", &[("ip", "192.0.2.130"), ("mac", "52:54:00:00:00:09")]);
    apply("192.0.2.130").assert_errors(&[("", "The earlier link is back in place")]);
    assert_eq!(addresses(&maas), json!(["192.0.2.10"]));
    apply("192.0.2.131").assert_ok();
    assert_eq!(addresses(&maas), json!(["192.0.2.131"]));
}
