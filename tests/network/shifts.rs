//! A `count` that shifts must not turn one object into another.

use maas_harness::{Setup, Workspace};

#[test]
fn no_object_is_renamed_to_the_name_of_another() {
    let maas = Setup::new().machines(1).start_sandbox();
    for kind in ["resource_pool", "zone", "fabric", "space", "dns_domain"] {
        let workspace = Workspace::new(&maas);
        let apply = |names: &[&str]| {
            let arguments = format!("count = {}\nname = {names:?}[count.index]", names.len());
            workspace.config(&format!("resource \"maas_{kind}\" \"a\" {{\n{arguments}\n}}")).apply()
        };
        apply(&["a", "b"]).assert_ok();
        maas.without_writes(|| apply(&["b"])).assert_errors(&[("name", "for_each")]);
        apply(&["c"]).assert_ok();
    }
}

fn subnet(cidr: &str, more: &str) -> String {
    format!("resource \"maas_subnet\" \"a\" {{\ncidr = \"{cidr}\"\n{more}\n}}")
}

#[test]
fn a_new_cidr_leaves_no_address_or_range_outside() {
    let maas = Setup::new().machines(1).start_sandbox();
    let workspace = Workspace::new(&maas);
    let apply = |cidr| workspace.config(&subnet(cidr, "")).apply();
    apply("192.0.2.0/24").assert_ok();
    maas.api.post("ipaddresses/?op=reserve", &[("ip", "192.0.2.5")]);
    let range = [("type", "reserved"), ("start_ip", "192.0.2.100"), ("end_ip", "192.0.2.110")];
    maas.api.post("ipranges/", &range);
    for (cidr, outside) in
        [("198.51.100.0/24", "address 192.0.2.5"), ("192.0.2.0/26", "192.0.2.100")]
    {
        maas.without_writes(|| apply(cidr)).assert_errors(&[("cidr", outside)]);
    }
    apply("192.0.2.0/25").assert_ok();
    apply("192.0.2.0/23").assert_ok();
}

#[test]
fn a_subnets_own_ranges_move_with_it() {
    let maas = Setup::new().machines(1).start_sandbox();
    let workspace = Workspace::new(&maas);
    for net in ["192.0.2", "198.51.100"] {
        let ends = format!("start_ip = \"{net}.10\"\nend_ip = \"{net}.20\"");
        let block = format!("ip_ranges {{\ntype = \"reserved\"\n{ends}\n}}");
        workspace.config(&subnet(&format!("{net}.0/24"), &block)).apply().assert_ok();
    }
    assert_eq!(maas.api.get("ipranges/")[0]["start_ip"], "198.51.100.10");
}
