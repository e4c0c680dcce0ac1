//! What the next apply cannot take over by itself after a kill, it names.

use maas_harness::{Setup, Signal, Workspace, json};

use crate::recovery_files;

#[test]
fn an_object_that_missed_the_state_comes_with_its_import_block() {
    let maas = Setup::new().machines(1).start_sandbox();
    let workspace = Workspace::new(&maas);
    workspace.config(
        r#"resource "maas_fabric" "a" { name = "back" }
           resource "maas_iprange" "a" {
             subnet = "10.20.0.0/16"
             size   = 4
           }"#,
    );
    maas.sandbox().inject(json!({"fault": "hold", "when": "after", "writes": true, "count": 2}));
    let mut running = workspace.spawn_apply();
    crate::wait_until_two_are_held(&maas, std::slice::from_mut(&mut running));
    running.signal(Signal::KILL);
    running.wait();
    maas.sandbox().clear_faults();

    let range = maas.api.get("ipranges/")[0]["id"].clone();
    let run = workspace.apply();
    run.assert_errors(&[("name", "to = maas_fabric.NAME")]);
    run.assert_warning(&format!("to = maas_iprange.NAME\n    id = \"{range}\""));
    assert_eq!(recovery_files(&workspace).len(), 0);
}
