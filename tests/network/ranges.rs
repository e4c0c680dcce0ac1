//! Sized, nested and overlapping ranges.

use maas_harness::Action::*;
use maas_harness::{Lifecycle, Maas, Step, Workspace, allow_warnings, items, json, text};

const FABRIC: &str = "resource \"maas_fabric\" \"a\" { name = \"${local.prefix}-a\" }\n";

/// The last number of both ends of each range in the test's first subnet.
fn spans(maas: &Maas) -> Vec<(u8, u8)> {
    let host = |ip: &maas_harness::Value| text(ip).rsplit('.').next().unwrap().parse().unwrap();
    let all = maas.api.get("ipranges/");
    let ours = items(&all).iter().filter(|range| range["subnet"]["cidr"] == maas.cidr(0));
    let mut spans: Vec<_> = ours.map(|it| (host(&it["start_ip"]), host(&it["end_ip"]))).collect();
    spans.sort_unstable();
    spans
}

fn reserve(maas: &Maas, start: u8, end: u8) -> maas_harness::Value {
    let (start, end) = (maas.ip(0, start), maas.ip(0, end));
    maas.api.post("ipranges/", &[("type", "reserved"), ("start_ip", &start), ("end_ip", &end)])
}

#[test]
fn sized_ranges_take_free_blocks_and_nested_ones_own_only_themselves() {
    let maas = Maas::start();
    let config = |nested: &str, size: u8| {
        format!(
            r#"{FABRIC}
            resource "maas_subnet" "a" {{
              cidr       = local.cidr[0]
              fabric     = maas_fabric.a.id
              gateway_ip = cidrhost(local.cidr[0], 1)
              dynamic "ip_ranges" {{
                for_each = {nested}
                content {{
                  type     = ip_ranges.value[0]
                  start_ip = cidrhost(local.cidr[0], ip_ranges.value[1])
                  end_ip   = cidrhost(local.cidr[0], ip_ranges.value[2])
                }}
              }}
            }}
            resource "maas_iprange" "one" {{
              count  = 4
              subnet = maas_subnet.a.id
              size   = 1
            }}
            resource "maas_iprange" "block" {{
              subnet     = maas_subnet.a.id
              size       = {size}
              depends_on = [maas_iprange.one]
            }}"#
        )
    };
    let singles = [(2, 2), (3, 3), (7, 7), (8, 8)];
    let with = |others: &[(u8, u8)]| {
        let mut all = [&singles[..], others].concat();
        all.sort_unstable();
        all
    };
    Lifecycle::new(&maas).leave_alone("maas_iprange").run([
        Step::apply(config(r#"[["reserved", 4, 6], ["dynamic", 100, 110]]"#, 3), &[("*", Create)]),
        Step::check(|_| assert_eq!(spans(&maas), with(&[(4, 6), (9, 11), (100, 110)]))),
        Step::apply(
            config(r#"[["dynamic", 105, 130]]"#, 5),
            &[("maas_subnet.a", Update), ("maas_iprange.block", Update)],
        ),
        Step::check(|at| {
            assert_eq!(spans(&maas), with(&[(9, 13), (105, 130)]));
            assert_eq!(items(&at.state["maas_iprange.block"]["addresses"]).len(), 5);
        }),
    ]);
}

#[test]
fn replace_overlapping_deletes_only_what_the_plan_showed() {
    allow_warnings(&["Ranges will be deleted"]);
    let maas = Maas::start();
    maas.api.post("subnets/", &[("cidr", &maas.cidr(0))]);
    let (old, _bystander) = (reserve(&maas, 10, 40), reserve(&maas, 60, 61));
    let config = |ends: &str| {
        format!(
            r#"
            resource "maas_iprange" "new" {{
              for_each            = {ends}
              subnet              = local.cidr[0]
              start_ip            = cidrhost(local.cidr[0], each.value[0])
              end_ip              = cidrhost(local.cidr[0], each.value[1])
              replace_overlapping = true
            }}"#
        )
    };
    let workspace = Workspace::new(&maas);
    workspace
        .config(&config("{ a = [5, 15], b = [30, 45] }"))
        .apply()
        .assert_ok()
        .assert_warning("deletes the reserved range");
    assert_eq!(spans(&maas), [(5, 15), (30, 45), (60, 61)]);
    let label = format!("reserved range {}-{} (id {})", maas.ip(0, 10), maas.ip(0, 40), old["id"]);
    assert_eq!(workspace.state()["maas_iprange.new[\"b\"]"]["replaced_ranges"], json!([label]));

    // A range that appears after the plan is not deleted.
    workspace.config(&config("{ a = [5, 15], b = [30, 55] }")).save_plan().assert_ok();
    reserve(&maas, 50, 51);
    assert!(!maas.without_writes(|| workspace.apply_saved()).succeeded());

    // If the new ends are refused, what made room for them is put back.
    workspace
        .config(&config("{ a = [5, 15], b = [30, 255] }"))
        .apply()
        .assert_errors(&[("end_ip", "Broadcast")]);
    assert_eq!(spans(&maas), [(5, 15), (30, 45), (50, 51), (60, 61)]);
}
