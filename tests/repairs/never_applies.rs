//! What no MAAS, or not this one, would ever carry out fails before the apply.

use crate::*;

fn assert_refused(maas: &Maas, cases: &[(&str, &str, &str, &str)]) {
    let blocks = cases.iter().enumerate().map(|(n, it)| block(it.0, &format!("case{n}"), it.1));
    let errors = Vec::from_iter(cases.iter().map(|it| (it.2, it.3)));
    Workspace::new(maas).config(&blocks.collect::<String>()).plan().assert_errors(&errors);
}

#[test]
fn the_configuration_alone_shows_it() {
    let range = |from: u8, to: u8| {
        format!(
            "ip_ranges {{;type = 'reserved'; start_ip = '192.0.2.{from}'; end_ip = '192.0.2.{to}';}}"
        )
    };
    let overlapping = format!("cidr = '192.0.2.0/24'; {}; {}", range(10, 20), range(20, 30));
    let outside = "subnet = '192.0.2.0/24'; ip_address = '10.0.0.1'";
    let link = format!("machine = 'a'; network_interface = 'eth0'; mode = 'STATIC'; {outside}");
    let route = |to: &str, via: &str| {
        format!("source = '192.0.2.0/24'; destination = '{to}'; gateway_ip = '{via}'")
    };
    let racks =
        "fabric = 0; vlan = 0; primary_rack_controller = 'r'; secondary_rack_controller = 'R'";
    let domain = "name = 'a.example'; authoritative = true; forward_dns_servers = ['192.0.2.53']";
    let ends = "subnet = '192.0.2.0/24'; start_ip = '192.0.2.9'; end_ip = '192.0.3.9'";
    assert_refused(
        &seeded(0),
        &[
            ("subnet", &overlapping, "", "overlaps"),
            ("ip_address", outside, "ip_address", "is not in 192.0.2.0/24"),
            ("interface_link", &link, "ip_address", "is not in 192.0.2.0/24"),
            ("iprange", ends, "end_ip", "is not in 192.0.2.0/24"),
            ("static_route", &route("10.0.0.0/8", "10.0.0.1"), "gateway_ip", "is not in"),
            ("static_route", &route("2001:db8::/64", "192.0.2.1"), "destination", "IP version"),
            ("vlan_dhcp", racks, "secondary_rack_controller", "must be different"),
            ("dns_domain", domain, "forward_dns_servers", "Remove `authoritative`"),
            ("dns_domain", "name = 'b.example'; forward_dns_servers = ['ns1']", "", "not an IP"),
            (
                "interface_physical",
                "mac_address = '52:54:00:77:00:01'",
                "",
                "`machine` or `device`",
            ),
        ],
    );
}

#[test]
fn a_create_that_maas_refuses_or_ignores() {
    let maas = Setup::new().version("3.4").machines(1).start_sandbox();
    let mut version = maas.api.get("version/");
    version["version"] = "3.6.5".into();
    let body = version.to_string();
    let reply =
        json!({"fault": "status", "status": 200, "path": "version/", "body": body, "count": 0});
    maas.sandbox().inject(reply);
    assert_refused(
        &maas,
        &[
            ("vlan", "fabric = 0; vid = 40; dhcp_on = true", "dhcp_on", "maas_vlan_dhcp"),
            ("machine", "hostname = 'bare'", "", "needs `pxe_mac_address`"),
            ("machine", "pxe_mac_address = '52:54:00:77:00:01'; is_dpu = true", "is_dpu", "3.7"),
            ("interface_bridge", "machine = 'node-0001'; name = 'br0'", "", "needs a parent"),
        ],
    );
}
