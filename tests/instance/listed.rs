//! The one deployment that asks nothing of a machine, and so runs on real hardware too.

use maas_harness::oracle;

use crate::*;

#[test]
fn any_ready_machine_is_deployed_and_given_back() {
    let Some(maas) = Setup::new().machines(2).start() else { return };
    let before = all_looks(&maas);
    let workspace = workspace(
        &maas,
        r#"
        resource "maas_tag" "held" {
          name     = "${local.prefix}-held"
          machines = local.machines
        }
        resource "maas_instance" "a" {
          count = 2
          allocate_params {
            system_id = local.machines[count.index]
            tags      = [maas_tag.held.name]
          }
          deploy_params { ephemeral = count.index == 1 }
        }"#,
    );
    workspace.apply().assert_ok();
    oracle::assert_matches(&maas, &workspace.state());
    assert_eq!(maas.api.machine(&maas.machines[1])["ephemeral_deploy"], true);
    workspace.destroy().assert_ok();
    assert_eq!(all_looks(&maas), before);
}
