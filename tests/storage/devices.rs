//! Devices, reserved IPs and static routes.

use maas_harness::Action::{Create, Replace, Update};
use maas_harness::{Lifecycle, Maas, Setup, Step, Workspace, items};

const SUBNETS: &str = r#"
    resource "maas_subnet" "s" {
      count = 3
      cidr  = local.cidr[count.index]
      name  = "${local.prefix}-${count.index}"
    }"#;

#[test]
fn devices_and_routes() {
    let maas = Maas::start();
    let zone = maas.name("zone");
    maas.api.post("zones/", &[("name", &zone)]);
    let config = |device: &str, macs: &str, route: &str| {
        format!(
            r#"{SUBNETS}
            resource "maas_dns_domain" "a" {{ name = "${{local.prefix}}.example" }}
            resource "maas_device" "a" {{
              {device}
              dynamic "network_interfaces" {{
                for_each = [{macs}]
                content {{ mac_address = network_interfaces.value }}
              }}
            }}
            resource "maas_interface_link" "a" {{
              device            = maas_device.a.id
              network_interface = local.mac[0]
              subnet            = maas_subnet.s[0].id
              mode              = "STATIC"
            }}
            resource "maas_static_route" "a" {{
              {route}
            }}"#
        )
    };
    let device = |name: &str, description: &str, domain: &str, zone: &str| {
        format!(
            "hostname = \"${{local.prefix}}-{name}\"\ndescription = \"{description}\"\n\
             domain = {domain}\nzone = \"{zone}\""
        )
    };
    let route = |from: u8, to: &str, metric: &str| {
        format!(
            "source = maas_subnet.s[{from}].name\ndestination = {to}
             gateway_ip = cidrhost(local.cidr[{from}], 1)\n{metric}"
        )
    };
    let first = device("a", "a & b", "maas_dns_domain.a.name", &zone);
    let second = device("b", "", "\"maas\"", "default");
    let (near, far) =
        (route(0, "maas_subnet.s[1].cidr", "metric = 5"), route(1, "maas_subnet.s[2].id", ""));
    let changed = [("maas_device.a", Update), ("maas_static_route.a", Update)];
    Lifecycle::new(&maas).leave_alone("maas_subnet").leave_alone("maas_dns_domain").run([
        Step::apply(config(&first, "local.mac[0], local.mac[1]", &near), &[("*", Create)]),
        Step::fail(config(&first, "local.mac[1]", &near), &[("", "Remove that first")]),
        Step::apply(config(&second, "upper(local.mac[0]), local.mac[2]", &far), &changed),
        Step::check(|at| {
            assert_eq!(items(&at.state["maas_device.a"]["ip_addresses"]).len(), 1);
            let import = format!("{},{}", maas.cidr(1), maas.name("2"));
            let fork = at.workspace.fork();
            fork.run(&["import", "maas_static_route.a", &import]).assert_ok();
            assert_eq!(
                fork.state()["maas_static_route.a"].id(),
                at.state["maas_static_route.a"].id()
            );
        }),
    ]);
}

fn reservation(mac: u8, comment: &str) -> String {
    format!(
        r#"{SUBNETS}
        resource "maas_reserved_ip" "a" {{
          ip          = cidrhost(maas_subnet.s[0].cidr, 9)
          mac_address = upper(local.mac[{mac}])
          subnet      = maas_subnet.s[0].id
          comment     = "{comment}"
        }}"#
    )
}

#[test]
fn reserved_ips() {
    let Some(maas) = Setup::new().version("3.7").start() else { return };
    Lifecycle::new(&maas).leave_alone("maas_subnet").run([
        Step::apply(reservation(0, "printer"), &[("*", Create)]),
        Step::apply(reservation(0, ""), &[("maas_reserved_ip.a", Update)]),
        Step::apply(reservation(1, "scanner"), &[("maas_reserved_ip.a", Replace)]),
    ]);
}

#[test]
fn reserved_ips_name_the_version_that_they_need() {
    let Some(maas) = Setup::new().version("3.4").start() else { return };
    Workspace::new(&maas).config(&reservation(0, "")).apply().assert_errors(&[("", "3.6")]);
}
