//! What the instance that holds a machine does next. The actions run on another computer.

use maas_harness::Action::*;

use crate::*;

/// Instances that take any machine, so that a replacement would find a spare one.
fn instances(count: usize) -> String {
    format!(
        r#"resource "maas_instance" "a" {{
          count    = {count}
          hostname = "host-${{count.index}}"
        }}"#
    )
}

/// Applies [`instances`], and gives their machines.
fn deployed<const N: usize>(maas: &Maas) -> (Workspace<'_>, [String; N]) {
    let workspace = Workspace::new(maas);
    workspace.config(&instances(N)).apply().assert_ok();
    let ids = held(&workspace);
    (workspace, ids)
}

fn held<const N: usize>(workspace: &Workspace) -> [String; N] {
    let state = workspace.state();
    std::array::from_fn(|index| state[format!("maas_instance.a[{index}]").as_str()].id())
}

fn status(maas: &Maas, id: &str) -> String {
    text(&maas.api.machine(id)["status_name"])
}

/// Two applies, since the second starts from what the first has stored.
#[track_caller]
fn assert_kept(workspace: &Workspace, warnings: &[&str]) {
    for _ in 0..2 {
        let run = workspace.maas.without_writes(|| workspace.apply());
        run.assert_empty().check(run.warnings().is_empty() == warnings.is_empty(), "it warns");
        for warning in warnings {
            run.assert_warning(warning);
        }
    }
}

fn replace(workspace: &Workspace, count: usize) -> Run {
    let flags =
        Vec::from_iter((0..count).map(|index| format!("-replace=maas_instance.a[{index}]")));
    let mut arguments = vec!["apply", "-json", "-auto-approve"];
    arguments.extend(flags.iter().map(String::as_str));
    workspace.run(&arguments)
}

const NOT_RUNNING: &str = "The machine is not running";
const NO_MACHINE: &str = "The instance has no machine";

fn broken_fixed_and_erased(version: &str) {
    let Some(maas) = sandbox(6).version(version).start() else { return };
    let (workspace, ids) = deployed(&maas);
    let [broken, fixed, erased, both] = &ids;
    let config = at_once(&[("mark_broken", broken, RELEASE), ("erase", erased, WIPE)])
        + &in_turn("fixed", &[("mark_broken", fixed, RELEASE), ("mark_fixed", fixed, "")])
        + &in_turn("both", &[("mark_broken", both, RELEASE), ("erase", both, WIPE)]);
    apply(&maas, &config).assert_ok().assert_warning("has not started its system");
    assert_eq!(
        ids.each_ref().map(|id| status(&maas, id)),
        ["Broken", "Deployed", "Ready", "Ready"]
    );
    assert_kept(&workspace, &[NOT_RUNNING, NO_MACHINE]);
    assert_eq!(held(&workspace), ids);

    // Asked to, it goes on without the broken machine, and leaks none.
    replace(&workspace, 4).assert_ok().assert_warning(NOT_RUNNING).assert_warning(NO_MACHINE);
    let mut all = statuses(&maas);
    all.sort();
    assert_eq!(all, ["Broken", "Deployed", "Deployed", "Deployed", "Deployed", "Ready"]);
    assert_eq!(status(&maas, broken), "Broken");
    assert!(text(&maas.api.machine(broken)["hostname"]).starts_with("node-"));
}

#[test]
fn broken_fixed_and_erased_on_3_7() {
    broken_fixed_and_erased("3.7");
}

#[test]
fn broken_fixed_and_erased_on_3_4() {
    broken_fixed_and_erased("3.4");
}

#[test]
fn a_repaired_host_is_its_instances_as_before() {
    let Some(maas) = sandbox(2).usually("3.4").start() else { return };
    let (workspace, [id]) = deployed(&maas);
    apply(&maas, &at_once(&[("mark_broken", &id, RELEASE)])).assert_ok();
    assert_kept(&workspace, &[NOT_RUNNING]);
    workspace.provider("erase_on_release = true");
    let run = maas.without_writes(|| workspace.destroy());
    run.assert_errors(&[("", "an erase would make it Ready")]);
    run.assert_warning("will be erased");
    workspace.provider("");

    apply(&maas, &at_once(&[("mark_fixed", &id, "")])).assert_ok().assert_warning("not started");
    apply(&maas, &at_once(&[("power_cycle", &id, "")])).assert_ok();
    assert_eq!(host(&maas, &id)["power"], "on");
    assert_kept(&workspace, &[]);
    workspace.destroy().assert_ok();
    assert_eq!(statuses(&maas), ["Ready", "Ready"]);
}

#[test]
fn a_machine_that_an_action_gave_up_is_left_to_its_next_user() {
    let Some(maas) = sandbox(4).start() else { return };
    let (workspace, ids) = deployed(&maas);
    let [erased, tested] = &ids;
    apply(&maas, &at_once(&[("erase", erased, WIPE)])).assert_ok();
    deploy(&maas, erased);
    operate(&maas, tested, "mark_broken");
    let config = at_once(&[("test", tested, RELEASE)]);
    apply_while(&maas, &config, &[(tested, "Testing", "tested")]).assert_ok();
    assert_kept(&workspace, &[NO_MACHINE]);
    assert_eq!(workspace.state()["maas_instance.a[0]"]["ip_addresses"], json!([]));
    workspace.destroy().assert_ok().assert_warning(NO_MACHINE);
    assert_eq!(ids.each_ref().map(|id| status(&maas, id)), ["Deployed", "Ready"]);
}

#[test]
fn an_imported_instance_is_kept_too() {
    let Some(maas) = sandbox(3).usually("3.4").start() else { return };
    let [fixed, erased, _] = &maas.machines[..] else { unreachable!() };
    deploy(&maas, fixed);
    deploy(&maas, erased);
    let workspace = Workspace::new(&maas);
    let import = "import {\nfor_each = [0, 1]\nto = maas_instance.a[each.key]\nid = local.machines[each.key]\n}";
    workspace.config("resource \"maas_instance\" \"a\" { count = 2 }").write("import.tf", import);
    workspace.apply().assert_ok();
    workspace.write("import.tf", "");
    apply(&maas, &at_once(&[("mark_broken", fixed, RELEASE), ("erase", erased, WIPE)])).assert_ok();
    assert_kept(&workspace, &[NOT_RUNNING, NO_MACHINE]);
    apply(&maas, &at_once(&[("mark_fixed", fixed, "")])).assert_ok().assert_warning("not started");
    deploy(&maas, erased);
    assert_kept(&workspace, &[NO_MACHINE]);
    workspace.destroy().assert_ok().assert_warning(NO_MACHINE);
    assert_eq!(statuses(&maas), ["Ready", "Deployed", "Ready"]);
}

#[test]
fn a_machine_in_rescue_or_under_test_is_kept_until_it_is_back() {
    let Some(maas) = sandbox(5).start() else { return };
    let (workspace, ids) = deployed(&maas);
    let [rescued, failed, testing] = &ids;
    let config = at_once(&[("rescue", rescued, OFF), ("test", failed, OFF)]);
    let run = apply_while(&maas, &config, &[(failed, "Testing", "failed-testing")]);
    run.assert_errors(&[("", "smartctl-validate: Failed")]);
    stop_hardware(&maas);
    operate(&maas, testing, "test");
    assert_kept(&workspace, &[NOT_RUNNING]);
    let run = maas.without_writes(|| replace(&workspace, 3));
    run.assert_errors(&[("", "is Rescue mode"), ("", "is Failed testing"), ("", "is Testing")]);
    run.assert_warning(NOT_RUNNING);

    let back = [("rescue", &**rescued, EXIT), ("mark_fixed", failed, ""), ("abort", testing, OFF)];
    apply(&maas, &at_once(&back)).assert_ok().assert_warning("has not started its system");
    assert_kept(&workspace, &[]);
    workspace.destroy().assert_ok();
    assert_eq!(statuses(&maas), ["Ready"; 5]);
}

#[test]
fn a_failed_erase_is_finished_by_the_destroy() {
    let Some(maas) = sandbox(2).start() else { return };
    let (workspace, [id]) = deployed(&maas);
    stop_hardware(&maas);
    let run = apply_while(
        &maas,
        &at_once(&[("erase", &id, WIPE)]),
        &[(&id, "Disk erasing", "failed-erasing")],
    );
    run.assert_errors(&[("", "Failed to erase disks.")]);
    assert_kept(&workspace, &[NO_MACHINE]);
    workspace.destroy().assert_ok();
    assert_eq!(statuses(&maas), ["Ready", "Ready"]);
}

#[test]
fn an_aborted_deployment_starts_again_on_the_same_machine() {
    let Some(maas) = sandbox(2).manual_hardware().start() else { return };
    let workspace = Workspace::new(&maas);
    workspace.config("resource \"maas_instance\" \"a\" {\ntimeouts { create = \"5s\" }\n}");
    workspace.apply().assert_errors(&[("", "is not Deployed yet")]);
    workspace.run(&["untaint", "maas_instance.a"]).assert_ok();
    let id = workspace.state()["maas_instance.a"].id();
    apply(&maas, &at_once(&[("abort", &id, OFF)])).assert_ok();
    maas.automatic_hardware();
    workspace.apply().assert_ok().assert_actions(&[("maas_instance.a", Update)]);
    assert_eq!((status(&maas, &id), count(&maas, "allocate")), ("Deployed".into(), 1));
}

#[test]
fn an_instance_can_trigger_an_action_on_its_own_machine() {
    let Some(maas) = sandbox(2).start() else { return };
    let workspace = Workspace::new(&maas);
    workspace.config(
        r#"resource "maas_instance" "a" {
          allocate_params { hostname = "node-0001" }
          lifecycle {
            action_trigger {
              events  = [after_create]
              actions = [action.maas_rescue.a]
            }
          }
        }
        action "maas_rescue" "a" {
          config {
            machine         = "node-0001"
            allow_power_off = true
          }
        }"#,
    );
    workspace.apply().assert_ok();
    assert_eq!(statuses(&maas), ["Rescue mode", "Ready"]);
    assert_kept(&workspace, &[NOT_RUNNING]);
}
