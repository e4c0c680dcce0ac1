//! The modules that pass the block on.

use maas_harness::rack;

use crate::*;

#[test]
fn a_changed_profile_rolls_through_a_rack_one_host_at_a_time() {
    let Some(maas) = rack::setup().needs(Need::Sandbox).version("3.7").start() else { return };
    let workspace = rack::workspace(&maas);
    workspace.apply().assert_ok();
    let example = std::fs::read_to_string(workspace.dir().join("main.tf")).unwrap();
    let older = example.replace("image   = \"noble\"", "");
    workspace
        .write("main.tf", older.replace("network = { eth", "image = \"jammy\"\nnetwork = { eth"));
    maas.sandbox().clear_logs();
    reinstall(&workspace);
    assert_eq!((maas.sandbox().most_down(), wipes(&maas)), (1, vec![1; 5]));
    assert_eq!(rack::HOSTS.map(|host| rack::is_deployed(&maas, host)), [true; 5]);
    workspace.plan().assert_empty();
}

#[test]
fn a_pool_and_a_node_move_to_a_new_image() {
    let Some(maas) = sandbox(3).start() else { return };
    let workspace = Workspace::new(&maas);
    let config = |image, reinstall| {
        workspace.config(&format!(
            r#"
            module "pool" {{
              source              = "../../modules/node-pool"
              tenant_cluster_name = "shop"
              pool_size           = 2
              network_cidr        = "10.20.0.0/16"
              node_image          = "{image}"
              reinstall           = {reinstall}
              on_failure          = "keep"
            }}
            module "node" {{
              source     = "../../modules/node"
              name       = "web"
              image      = "{image}"
              reinstall  = {{ group = "shop-default" }}
              on_failure = "mark_broken"
            }}"#
        ))
    };
    config("jammy", "null").apply().assert_ok();
    maas.sandbox().clear_logs();
    config("jammy", "{}").apply().assert_ok();
    reinstall(config("noble", "{}"));
    assert_eq!((maas.sandbox().most_down(), wipes(&maas)), (1, vec![1; 3]));
    assert!(maas.machines.iter().all(|id| maas.api.machine(id)["distro_series"] == "noble"));
}
