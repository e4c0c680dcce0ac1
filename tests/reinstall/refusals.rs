//! What is refused while the host still runs.

use crate::*;

#[test]
fn a_host_that_could_not_come_back_is_not_released() {
    let Some(maas) = sandbox(1).start() else { return };
    let (workspace, id) = (Workspace::new(&maas), &maas.machines[0]);
    let host = |change| maas.sandbox().control("POST", &format!("machines/{id}"), change);
    let refused = |image, attribute, reason| {
        let run = workspace.config(&instance(image, "reinstall {}")).apply();
        run.assert_errors(&[(attribute, reason)]).assert_warning(WIPED);
        run
    };
    workspace.config(&instance("jammy", "reinstall {}")).apply().assert_ok();
    maas.sandbox().clear_logs();

    let missing = "no image focal for amd64";
    refused("focal", "distro_series", missing).assert_warning(missing);
    operate(&maas, id, "lock");
    refused("noble", "", "is locked");
    operate(&maas, id, "unlock");
    host(json!({"bmc_reachable": false}));
    refused("noble", "", "BMC");
    if maas.lacks("VM hosts") {
        return;
    }
    host(json!({"bmc_reachable": true, "vm_host": true}));
    refused("noble", "", "runs the VM host");
    host(json!({"vm_host": false, "extra": {"commissioning_status": -1}}));
    refused("noble", "", "would leave it New").assert_warning("would leave it New");
    host(json!({"extra": {}, "composed": true}));
    refused("noble", "", "may delete it").assert_warning("may delete it");

    assert!(maas.sandbox().status_log().is_empty() && maas.sandbox().power_log().is_empty());
    assert_nothing_left(&maas);
    workspace.config(&instance("jammy", "reinstall {}")).plan().assert_empty();
    let lone = workspace.config(&instance("jammy", "reinstall { max_unavailable = 2 }")).plan();
    lone.assert_errors(&[("max_unavailable", "needs a group")]);
}
