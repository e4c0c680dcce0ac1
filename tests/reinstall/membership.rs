//! Members that join or leave a group in the apply that reinstalls it.

use crate::*;

const GROUP: &str = "reinstall { group = \"workers\" }";

fn members(count: usize, image: &str, more: &str) -> String {
    instance(image, more).replace("hostname = \"web\"", &format!("count = {count}"))
}

#[test]
fn a_member_counts_before_it_has_joined() {
    let Some(maas) = sandbox(2).start() else { return };
    let workspace = Workspace::new(&maas);
    // The second is called only after the first.
    let config = |image, block| {
        let second = members(1, image, &format!("depends_on = [{A}]\n{block}"));
        instance(image, block) + &second.replace("\"a\"", "\"b\"")
    };
    workspace.config(&config("jammy", "")).apply().assert_ok();
    let off = workspace.state()["maas_instance.b[0]"].id();
    operate(&maas, &off, "power_off");
    let run = workspace.config(&config("noble", GROUP)).apply();
    run.assert_errors(&[("group", &format!("({off}) is off"))]).assert_warning(WIPED);
    assert_eq!(fields(&maas, "web", "distro_series"), json!(["jammy"]));
}

#[test]
fn the_first_roll_of_a_plan_from_elsewhere_only_joins() {
    let Some(maas) = sandbox(1).start() else { return };
    let workspace = Workspace::new(&maas);
    workspace.config(&instance("jammy", "")).apply().assert_ok();
    maas.sandbox().clear_logs();
    let elsewhere = |image| {
        workspace.config(&instance(image, GROUP)).save_plan().assert_warning(WIPED);
        std::fs::remove_dir_all(workspace.home().join(".cache")).unwrap();
        workspace.apply_saved()
    };
    elsewhere("noble").assert_errors(&[("group", "who else joins")]).allow_warning(WIPED);
    assert_eq!(wipes(&maas), [0; 0]);
    elsewhere("noble").assert_ok().allow_warning(WIPED);
    assert_eq!(wipes(&maas), [1]);
}

#[test]
fn the_others_wait_for_a_member_that_is_replaced() {
    let Some(maas) = sandbox(2).start() else { return };
    let workspace = Workspace::new(&maas);
    let more = format!("{GROUP}\nrelease_params {{ quick_erase = true }}");
    workspace.config(&members(2, "jammy", &more)).apply().assert_ok();
    let replaced = workspace.state()["maas_instance.a[0]"].id();
    maas.sandbox().clear_logs();
    maas.sandbox().control("POST", "settings", json!({"hardware": "manual"}));
    // The other member gets to the queue only once the destroy is under way.
    maas.sandbox().inject(json!({"fault": "hold", "op": "query_power_state"}));
    workspace.config(&members(2, "noble", &more));
    let applying =
        workspace.spawn(&["apply", "-json", "-auto-approve", "-replace=maas_instance.a[0]"]);
    maas.api.wait_for_status(&replaced, "Disk erasing");
    maas.sandbox().clear_faults();
    // A member that nobody works on is given five seconds.
    std::thread::sleep(std::time::Duration::from_secs(7));
    maas.hardware(&[&replaced, "released"]);
    maas.automatic_hardware();
    applying.wait().assert_ok().assert_warning(WIPED);
    assert_eq!((maas.sandbox().most_down(), wipes(&maas)), (1, vec![1, 1]));
}
