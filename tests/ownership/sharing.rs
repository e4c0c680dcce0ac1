//! Several resources on one thing: the one that goes leaves what the others need, and the last
//! removes it.

use maas_harness::{Workspace, items};

use crate::{applied, apply_with, is_reserved, seeded, tagged};

fn tags(hosts: &str) -> String {
    format!(
        "resource \"maas_tag\" \"t\" {{\nfor_each = toset({hosts})\nname = \"gpu\"\nmachines = [each.key]\n}}\n"
    )
}

fn record(name: &str, data: &str) -> String {
    format!(
        "resource \"maas_dns_record\" \"{name}\" {{\ntype = \"A\"\nfqdn = \"{name}.maas\"\ndata = {data}\n}}\n"
    )
}

#[test]
fn a_tag_moves_to_other_machines_and_goes_with_the_last() {
    let maas = seeded(4);
    let workspace = applied(&maas, &tags(r#"["node-0001", "node-0002"]"#));
    for hosts in
        [["node-0003", "node-0004"], ["node-0001", "node-0004"], ["node-0002", "node-0003"]]
    {
        workspace.config(&tags(&format!("{hosts:?}")));
        apply_with(&workspace, &["-parallelism=1"]).assert_ok();
        assert_eq!(tagged(&maas, "gpu"), hosts);
    }
    workspace.destroy().assert_ok();
    assert_eq!(maas.api.find("tags/gpu/"), None);
    assert_eq!(items(&maas.api.get("files/")).len(), 0);
}

#[test]
fn a_plan_that_only_drops_one_of_a_tags_makers_writes_nothing() {
    let maas = seeded(2);
    let workspace = applied(&maas, &tags(r#"["node-0001", "node-0002"]"#));
    maas.without_writes(|| workspace.config(&tags(r#"["node-0001"]"#)).plan()).assert_ok();
}

#[test]
fn a_tainted_record_leaves_the_address_that_it_points_at() {
    let maas = seeded(1);
    let address = "resource \"maas_ip_address\" \"a\" { ip_address = \"10.20.9.9\" }\n";
    let workspace = applied(&maas, &(record("vip", "maas_ip_address.a.ip_address") + address));
    workspace.run(&["taint", "maas_dns_record.vip"]).assert_ok();
    workspace.apply().assert_ok();
    workspace.plan().assert_empty();
}

#[test]
fn the_last_name_frees_an_address_that_the_first_reserved() {
    let maas = seeded(1);
    let [first, second] = ["api", "api-int"].map(|name| record(name, "\"10.20.9.9\""));
    let workspace = applied(&maas, &first);
    for config in [first + &second, second] {
        workspace.config(&config).apply().assert_ok();
        assert!(is_reserved(&maas, "10.20.9.9"));
    }
    workspace.destroy().assert_ok();
    assert!(!is_reserved(&maas, "10.20.9.9"));
}

/// Applies `old`, then `new` in its place, directly and by way of both. Each begins with the same
/// resource, and an empty line parts that from any others.
fn after_each_move(old: &str, new: &str, holds: impl Fn(&Workspace) -> bool) {
    for has_both in [false, true] {
        let maas = seeded(1);
        let workspace = Workspace::new(&maas);
        let (old_host, old_rest) = old.split_once("\n\n").unwrap_or((old, ""));
        let (new_host, new_rest) = new.split_once("\n\n").unwrap_or((new, ""));
        workspace.provider("adopt_existing = true").config(old).apply().assert_ok();
        if has_both {
            let longer = if old_host.len() > new_host.len() { old_host } else { new_host };
            workspace.config(&[longer, old_rest, new_rest].join("\n")).apply().assert_ok();
        }
        let run = workspace.config(new).apply();
        run.assert_ok().check(holds(&workspace), "the move lost it");
        workspace.plan().assert_empty();
        workspace.destroy().assert_ok();
        assert_eq!(items(&maas.api.get("files/")).len(), 0);
    }
}

#[test]
fn a_range_moves_into_and_out_of_its_subnet() {
    let ends = "type = \"reserved\"\nstart_ip = \"10.2.0.2\"\nend_ip = \"10.2.0.9\"\n";
    let subnet =
        |more: &str| format!("resource \"maas_subnet\" \"s\" {{\ncidr = \"10.2.0.0/24\"\n{more}}}");
    let nested = subnet(&format!("ip_ranges {{\n{ends}}}\n"));
    let apart = subnet("")
        + &format!("\n\nresource \"maas_iprange\" \"r\" {{\nsubnet = maas_subnet.s.id\n{ends}}}");
    let is_there = |workspace: &Workspace| items(&workspace.maas.api.get("ipranges/")).len() == 1;
    after_each_move(&nested, &apart, is_there);
    after_each_move(&apart, &nested, is_there);
}

#[test]
fn a_machines_tag_and_nic_move_to_their_own_types_and_back() {
    let machine = |tags: &str, macs: &str| {
        format!(
            "resource \"maas_machine\" \"m\" {{\nhostname = \"host\"\npxe_mac_address = local.mac[0]\n\
             tags = [{tags}]\nmac_addresses = [{macs}]\n}}"
        )
    };
    let own = machine("\"gpu\"", "local.mac[1]");
    let apart = machine("", "")
        + "\n\nresource \"maas_tag\" \"t\" {\nname = \"gpu\"\nmachines = [maas_machine.m.id]\n}\n\
           resource \"maas_interface_physical\" \"n\" {\nmachine = maas_machine.m.id\nmac_address = local.mac[1]\n}";
    let is_there = |workspace: &Workspace| {
        let nics = items(&workspace.maas.api.machine("host")["interface_set"]).len();
        tagged(workspace.maas, "gpu") == ["host"] && nics == 2
    };
    after_each_move(&own, &apart, is_there);
    after_each_move(&apart, &own, is_there);
}
