//! Each argument is set, changed and cleared.

use maas_harness::Action::*;
use maas_harness::{Lifecycle, Maas, Need, Outcome, Setup, Step, json};

struct Values {
    suffix: &'static str,
    text: &'static str,
    mtu: u32,
    space: &'static str,
    gateway: &'static str,
    resolvers: &'static str,
    flag: bool,
    ttl: u32,
    end: u8,
}

fn site(values: &Values) -> String {
    let Values { suffix, text, mtu, space, gateway, resolvers, flag, ttl, end } = values;
    format!(
        r#"
        locals {{ label = replace("{text}", "/[&/%]/", "") }}
        resource "maas_fabric" "a" {{
          name        = "${{local.prefix}}-{suffix}"
          description = "{text}"
          class_type  = "class-{suffix}"
        }}
        resource "maas_space" "a" {{
          name        = "${{local.prefix}}-{suffix}"
          description = "{text}"
        }}
        resource "maas_dns_domain" "a" {{
          name          = "${{local.prefix}}-{suffix}.example"
          ttl           = {ttl}
          authoritative = {flag}
        }}
        resource "maas_vlan" "untagged" {{
          fabric = maas_fabric.a.id
          vid    = 0
          mtu    = {mtu}
          space  = maas_space.a.id
        }}
        resource "maas_vlan" "a" {{
          fabric      = maas_fabric.a.name
          vid         = local.vid[0]
          name        = local.label
          description = "{text}"
          mtu         = {mtu}
          space       = {space}
        }}
        resource "maas_subnet" "a" {{
          cidr        = local.cidr[0]
          vlan        = maas_vlan.a.id
          name        = local.label == "" ? "" : "${{local.prefix}} ${{local.label}}/24"
          description = "{text}"
          gateway_ip  = {gateway}
          dns_servers = [for host in {resolvers} : cidrhost(local.cidr[0], host)]
          allow_dns   = {flag}
          allow_proxy = {flag}
          rdns_mode   = {flag} ? 1 : 0
        }}
        resource "maas_subnet" "six" {{
          cidr       = upper(local.cidr6[{flag} ? 0 : 1])
          fabric     = maas_fabric.a.id
          vid        = {flag} ? maas_vlan.a.vid : 0
          gateway_ip = "FE80:0:0:0:0:0:0:1"
          managed    = {flag}
        }}
        resource "maas_iprange" "a" {{
          subnet   = maas_subnet.a.cidr
          type     = {flag} ? "dynamic" : "reserved"
          start_ip = cidrhost(local.cidr[0], 100)
          end_ip   = cidrhost(local.cidr[0], {end})
          comment  = "{suffix} & \"more\" + 100%"
        }}"#
    )
}

#[test]
fn every_argument_is_set_changed_and_cleared() {
    let maas = Maas::start();
    let set = Values {
        suffix: "a",
        text: "one",
        mtu: 9000,
        space: "maas_space.a.name",
        gateway: "cidrhost(local.cidr[0], 1)",
        resolvers: "[3, 2]",
        flag: true,
        ttl: 60,
        end: 102,
    };
    let changed = Values {
        suffix: "b",
        text: "zwei & ü/%",
        mtu: 1400,
        gateway: "cidrhost(local.cidr[0], 4)",
        resolvers: "[2, 3]",
        flag: false,
        ttl: 90,
        end: 120,
        ..set
    };
    let cleared = Values {
        text: "",
        mtu: 0,
        space: "\"\"",
        gateway: "\"\"",
        resolvers: "[]",
        ttl: 0,
        ..changed
    };
    const DISABLED: &str = "disabled_boot_architectures";
    let path = |at: &Outcome| format!("subnets/{}/", at.state["maas_subnet.a"].id());
    Lifecycle::new(&maas).run([
        Step::apply(site(&set), &[("*", Create)]),
        Step::check(|at| {
            let expected: Vec<String> = (100..=102).map(|host| maas.ip(0, host)).collect();
            assert_eq!(at.state["maas_iprange.a"]["addresses"], json!(expected));
        }),
        // MAAS forgets this in any update that leaves it out.
        Step::meddle(|at| drop(maas.api.put(&path(at), &[(DISABLED, "pxe")]))),
        // The fabric is renamed under the VLAN that refers to it by name, which is not replaced.
        Step::apply(site(&changed), &[("*", Update)]),
        Step::check(|at| assert_eq!(maas.api.get(&path(at))[DISABLED], json!(["pxe"]))),
        Step::apply(
            site(&cleared),
            &[("maas_subnet.six", NoOp), ("maas_iprange.a", NoOp), ("*", Update)],
        ),
        Step::apply(site(&Values { flag: true, ..changed }), &[("*", Update)]),
    ]);
}

fn dhcp(arguments: &str) -> String {
    format!(
        r#"
        resource "maas_fabric" "a" {{ name = "${{local.prefix}}-a" }}
        resource "maas_vlan" "a" {{
          fabric = maas_fabric.a.id
          vid    = local.rack_vid
        }}
        resource "maas_subnet" "a" {{
          cidr = local.cidr[0]
          vlan = maas_vlan.a.id
        }}
        resource "maas_iprange" "a" {{
          subnet   = maas_subnet.a.id
          type     = "dynamic"
          start_ip = cidrhost(local.cidr[0], 100)
          end_ip   = cidrhost(local.cidr[0], 120)
        }}
        resource "maas_vlan_dhcp" "a" {{
          fabric    = maas_fabric.a.id
          vlan      = maas_vlan.a.vid
          ip_ranges = [maas_iprange.a.id]
          subnets   = [maas_subnet.a.id]
          {arguments}
        }}"#
    )
}

#[test]
fn dhcp_comes_up_in_one_apply_switches_to_a_relay_and_back_and_goes_in_one_destroy() {
    let Some(maas) = Setup::new().needs(Need::Rack).start() else { return };
    let racks = dhcp(
        "primary_rack_controller = local.racks[0]\nsecondary_rack_controller = local.racks[1]",
    );
    let only_dhcp = [("maas_vlan_dhcp.a", Update)];
    let without_dhcp = racks[..racks.find("resource \"maas_vlan_dhcp\"").unwrap()].to_owned();
    Lifecycle::new(&maas).run([
        Step::apply(&racks, &[("*", Create)]),
        Step::fail(racks.replace("\"dynamic\"", "\"reserved\""), &[("", "last that DHCP serves")]),
        Step::fail(dhcp("relay_vlan = 999999"), &[("relay_vlan", "no VLAN \"999999\"")]),
        Step::apply(dhcp("relay_vlan = maas_fabric.a.default_vlan_id"), &only_dhcp),
        Step::apply(&racks, &only_dhcp),
        // MAAS would promote the secondary rack, and the next create would find it in the way.
        Step::apply(without_dhcp, &[("maas_vlan_dhcp.a", Delete)]),
        Step::check(|at| {
            let vlan = maas.api.get(&format!("vlans/{}/", at.state["maas_vlan.a"].id()));
            assert!(vlan["primary_rack"].is_null() && vlan["secondary_rack"].is_null(), "{vlan}");
        }),
        Step::apply(&racks, &[("maas_vlan_dhcp.a", Create)]),
    ]);
}
