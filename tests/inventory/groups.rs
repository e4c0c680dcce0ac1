//! Zones and resource pools.

use maas_harness::{Action::*, Lifecycle, Need, Setup, Step, Workspace};

fn groups(suffix: &str, description: &str) -> String {
    format!(
        r#"
        resource "maas_zone" "a" {{
          name        = "${{local.prefix}} {suffix}"
          description = "{description}"
        }}
        resource "maas_resource_pool" "a" {{
          name        = "${{local.prefix}}-{suffix}"
          description = "{description}"
        }}"#
    )
}

#[test]
fn zones_and_pools_are_renamed_and_cleared_in_place() {
    let Some(maas) = Setup::new().start() else { return };
    Lifecycle::new(&maas).run([
        Step::apply(groups("a", "Row A & B: 100%"), &[("*", Create)]),
        Step::apply(groups("b", ""), &[("*", Update)]),
    ]);
}

#[test]
fn a_zone_or_pool_with_machines_is_not_destroyed() {
    let Some(maas) = Setup::new().needs(Need::Disposable).machines(1).start() else { return };
    let defaults = r#"
        resource "maas_zone" "default" { name = "default" }
        resource "maas_resource_pool" "default" { name = "default" }"#;
    let workspace = Workspace::new(&maas);
    workspace.provider("adopt_existing = true").config(&(groups("a", "") + defaults));
    workspace.apply().assert_ok();
    let (zone, pool) = (format!("{} a", maas.prefix()), maas.name("a"));
    let path = format!("machines/{}/", maas.machines[0]);
    let machine = maas.api.put(&path, &[("zone", &zone), ("pool", &pool)]);

    let in_use = format!("in use by machine {}", machine["hostname"].as_str().unwrap());
    maas.without_writes(|| workspace.destroy()).assert_errors(&[("", &in_use), ("", &in_use)]);
    assert_eq!(workspace.state().managed().count(), 2, "the default ones are only forgotten");

    maas.api.put(&path, &[("zone", "default"), ("pool", "default")]);
    workspace.destroy().assert_ok();
}

#[test]
fn a_refresh_reads_each_kind_of_group_in_one_request() {
    let maas = Setup::new().start_sandbox();
    let workspace = Workspace::new(&maas);
    let three =
        |kind| format!("resource {kind:?} \"a\" {{\ncount = 3\nname = \"g${{count.index}}\"\n}}\n");
    workspace.config(&["maas_zone", "maas_resource_pool"].map(three).concat()).apply().assert_ok();
    let (plan, requests) = maas.sandbox().record(|| workspace.plan());
    plan.assert_empty();
    let reads = |prefix| requests.iter().filter(|it| it.path.starts_with(prefix)).count();
    assert_eq!((reads("zones/"), reads("resourcepool")), (1, 1));
}
