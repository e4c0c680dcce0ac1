//! What a plan sees of the resources that stay counts for that plan's apply, and for no other.

use maas_harness::items;

use crate::{applied, apply_with, is_reserved, seeded, tagged};

const ZONE: &str = "resource \"maas_zone\" \"a\" { name = \"z\" }\n";
const RENAMED_ZONE: &str = r#"
    resource "maas_zone" "b" { name = "z" }
    import {
      to = maas_zone.b
      id = "z"
    }"#;

fn tag(name: &str, rest: &str) -> String {
    format!("resource \"maas_tag\" \"{name}\" {{\nname = \"gpu\"\n{rest}\n}}\n")
}

const ON_FIRST: &str = r#"machines = ["node-0001"]"#;

#[test]
fn a_plan_that_is_never_applied_gives_nothing_away() {
    let maas = seeded(1);
    let workspace = applied(&maas, ZONE);
    workspace.config(RENAMED_ZONE).plan().assert_ok();
    apply_with(workspace.config(ZONE), &["-replace=maas_zone.a"]).assert_ok();
    workspace.config(RENAMED_ZONE).plan().assert_ok();
    workspace.config(ZONE).destroy().assert_ok();
    assert_eq!(maas.api.find("zones/z/"), None);
    assert_eq!(items(&maas.api.get("files/")).len(), 0);
}

#[test]
fn a_plan_that_is_never_applied_makes_nobody_an_heir() {
    let maas = seeded(1);
    let address = "resource \"maas_ip_address\" \"a\" { ip_address = \"10.20.9.9\" }\n";
    let record = "resource \"maas_dns_record\" \"r\" {\ntype = \"A\"\nfqdn = \"r.maas\"\ndata = \"10.20.9.9\"\n}\n";
    let workspace = applied(&maas, address);
    workspace.config(&format!("{address}{record}")).apply().assert_ok();
    workspace.config(record).plan().assert_ok();
    workspace.config(&format!("{address}{record}"));
    apply_with(&workspace, &["-destroy", "-target=maas_dns_record.r"]).assert_ok();
    assert!(is_reserved(&maas, "10.20.9.9"));
}

#[test]
fn a_saved_plan_keeps_its_draft_through_later_plans() {
    let maas = seeded(1);
    let workspace = applied(&maas, ZONE);
    workspace.config(RENAMED_ZONE).save_plan().assert_ok();
    workspace.config("").plan().assert_ok();
    workspace.config(RENAMED_ZONE).apply_saved().assert_ok();
    workspace.plan().assert_empty();
}

#[test]
fn an_update_goes_by_the_last_plan() {
    let maas = seeded(2);
    let (both, second) =
        (r#"machines = ["node-0001", "node-0002"]"#, r#"machines = ["node-0002"]"#);
    let workspace = applied(&maas, &tag("a", both));
    workspace.config(&(tag("a", both) + &tag("b", ON_FIRST))).apply().assert_ok();
    workspace.config(&(tag("a", second) + &tag("b", ON_FIRST))).plan().assert_ok();
    workspace.run(&["state", "rm", "maas_tag.b"]).assert_ok();
    workspace.config(&tag("a", second)).apply().assert_ok();
    assert_eq!(tagged(&maas, "gpu"), ["node-0002"]);
}

#[test]
fn a_resource_that_is_kept_on_destroy_keeps_what_it_shares() {
    let maas = seeded(1);
    let kept = format!("{ON_FIRST}\nkeep_on_destroy = true\ndepends_on = [maas_tag.a]");
    let workspace = applied(&maas, &(tag("a", ON_FIRST) + &tag("b", &kept)));
    workspace.destroy().assert_ok();
    assert_eq!(tagged(&maas, "gpu"), ["node-0001"]);
    assert_eq!(items(&maas.api.get("files/")).len(), 0);
}

#[test]
fn a_resource_whose_machines_are_not_known_yet_keeps_what_it_shares() {
    let maas = seeded(1);
    let hosts = |round: u32| {
        format!(
            "resource \"terraform_data\" \"hosts\" {{\ninput = [\"node-0001\"]\ntriggers_replace = {round}\n}}\n"
        )
    };
    let (first, second) = (tag("a", ON_FIRST), tag("b", "machines = terraform_data.hosts.output"));
    let workspace = applied(&maas, &(hosts(1) + &first));
    for config in [hosts(1) + &first + &second, hosts(2) + &second] {
        workspace.config(&config).apply().assert_ok();
    }
    assert_eq!(tagged(&maas, "gpu"), ["node-0001"]);
}
