//! How many of a group are down, whatever happens to the run.

use crate::*;

fn group(count: usize, limit: usize, trigger: usize, more: &str) -> String {
    format!(
        r#"
        resource "maas_instance" "a" {{
          count = {count}
          reinstall {{
            group           = "workers"
            max_unavailable = {limit}
            trigger         = {trigger}
            {more}
          }}
        }}"#
    )
}

fn homes(maas: &Maas) -> Vec<Value> {
    maas.machines.iter().map(|id| fields(maas, id, "status_name ip_addresses")).collect()
}

fn deploying(maas: &Maas) -> Vec<String> {
    let machines = maas.api.get("machines/?status=deploying");
    items(&machines).iter().map(|it| text(&it["system_id"])).collect()
}

#[test]
fn twenty_never_have_more_than_three_down() {
    let Some(maas) = sandbox(20).start() else { return };
    let workspace = Workspace::new(&maas);
    workspace.config(&group(20, 3, 0, "")).apply().assert_ok();
    let before = homes(&maas);
    let finish = |most_wipes| {
        let run = workspace.apply();
        run.assert_ok().assert_warning(WIPED);
        assert_eq!(
            (maas.sandbox().most_down(), wipes(&maas).len(), &homes(&maas)),
            (3, 20, &before)
        );
        assert_eq!(wipes(&maas).iter().sum::<usize>(), most_wipes);
        assert_eq!(maas.api.records(), [""; 0]);
    };

    // Ctrl-C, then a runner that is killed with all three released and takes its state along.
    maas.sandbox().clear_logs();
    disturb(
        workspace.config(&group(20, 3, 1, "")),
        json!({"op": "deploy", "skip": 3}),
        Signal::INT,
    );
    let (runner, rule) =
        (runner(&workspace), json!({"fault": "hold", "op": "allocate", "skip": 4, "count": 0}));
    maas.sandbox().inject(rule);
    let mut running = runner.spawn_apply();
    while maas.sandbox().held().len() < 3 && !running.has_ended() {
        std::thread::sleep(std::time::Duration::from_millis(50));
    }
    running.signal(Signal::KILL);
    running.wait();
    maas.sandbox().control("POST", "faults/release?drop=true", Value::Null);
    maas.sandbox().clear_faults();
    finish(20);

    // The first failure: the two that are under way end, and no other begins.
    maas.sandbox().clear_logs();
    maas.sandbox().control("POST", "settings", json!({"hardware": "manual"}));
    let mut applying = workspace.config(&group(20, 3, 2, "")).spawn_apply();
    while deploying(&maas).len() < 3 && !applying.has_ended() {
        std::thread::sleep(std::time::Duration::from_millis(100));
    }
    maas.hardware(&[&deploying(&maas)[0], "failed-deployment"]);
    while !applying.has_ended() && !applying.so_far().stdout.contains("apply_errored") {
        std::thread::sleep(std::time::Duration::from_millis(50));
    }
    deploying(&maas).iter().for_each(|id| maas.hardware(&[id, "deployed"]));
    maas.automatic_hardware();
    let mut errors = vec![("group", "stops the group"); 17];
    errors.push(("", "The deployment failed"));
    applying.wait().assert_errors(&errors).assert_warning(WIPED);
    assert_eq!(wipes(&maas), [1; 3]);
    finish(21);
    workspace.plan().assert_empty();
}

#[test]
fn two_workspaces_take_turns_and_the_queue_has_no_time_limit() {
    let Some(maas) = sandbox(4).start() else { return };
    // Whichever comes last waits for three pauses.
    let config = |trigger| {
        let limited = "count = 2\ntimeouts { update = \"10s\" }";
        group(2, 1, trigger, "pause = \"4s\"").replace("count = 2", limited)
    };
    let both = [Workspace::new(&maas), Workspace::new(&maas)];
    for workspace in &both {
        workspace.config(&config(0)).apply().assert_ok();
    }
    maas.sandbox().clear_logs();
    for running in both.each_ref().map(|it| it.config(&config(1)).spawn_apply()) {
        running.wait().assert_ok().assert_warning(WIPED);
    }
    assert_eq!((maas.sandbox().most_down(), wipes(&maas)), (1, vec![1; 4]));
}

#[test]
fn a_member_that_is_down_goes_first_or_is_named() {
    let Some(maas) = sandbox(2).start() else { return };
    let workspace = Workspace::new(&maas);
    workspace.config(&group(2, 1, 0, "")).apply().assert_ok();
    let off = workspace.state()["maas_instance.a[1]"].id();
    operate(&maas, &off, "power_off");
    maas.sandbox().clear_logs();
    workspace.config(&group(2, 1, 1, ""));
    let run = workspace.run(&["apply", "-json", "-auto-approve", "-target=maas_instance.a[0]"]);
    run.assert_errors(&[("group", &format!("({off}) is off"))]).assert_warning(WIPED);
    run.assert_warning("targeting");
    assert!(maas.sandbox().status_log().is_empty());

    reinstall(&workspace);
    assert_eq!((maas.sandbox().most_down(), &maas.sandbox().status_log()[0].system_id), (1, &off));
    workspace.destroy().assert_ok();
    assert_nothing_left(&maas);
}

#[test]
fn a_member_finishes_what_a_killed_run_left_of_another() {
    let Some(maas) = sandbox(2).start() else { return };
    let workspace = Workspace::new(&maas);
    workspace.config(&group(2, 1, 0, "")).apply().assert_ok();
    let before = homes(&maas);
    maas.sandbox().clear_logs();
    disturb(workspace.config(&group(2, 1, 1, "")), json!({"op": "release"}), Signal::KILL);
    let down = maas.sandbox().status_log().remove(0).system_id;
    let up = workspace.state().managed().find(|it| it.id() != down).unwrap().address.clone();
    // As if the other members had taken up all of Terraform's parallel calls.
    let run = workspace.run(&["apply", "-json", "-auto-approve", "-target", &up]);
    run.assert_ok().assert_warning(WIPED).assert_warning("targeting").assert_warning("incomplete");
    workspace.apply().assert_ok();
    assert_eq!((maas.sandbox().most_down(), wipes(&maas), homes(&maas)), (1, vec![1, 1], before));
    workspace.plan().assert_empty();
}
