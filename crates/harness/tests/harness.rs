//! The harness itself: its checks must be able to fail, and it must be safe on a shared MAAS.

use std::process::{Command, Stdio};
use std::{env, fs};

use maas_harness::{Maas, Need, Setup, Workspace, items, oracle, text};

const NETWORK: &str = r#"
    resource "maas_fabric" "a" { name = local.prefix }
    resource "maas_space" "a" { name = local.prefix }
    resource "maas_vlan" "a" {
      fabric = maas_fabric.a.id
      vid    = local.vid[0]
      mtu    = 9000
    }
    resource "maas_subnet" "a" {
      cidr = local.cidr[0]
      vlan = maas_vlan.a.id
    }
"#;

#[test]
fn the_oracle_sees_what_differs_what_is_gone_and_what_is_left() {
    let maas = Maas::start();
    let workspace = Workspace::new(&maas);
    workspace.config(NETWORK).apply().assert_ok();
    let state = workspace.state();
    oracle::assert_matches(&maas, &state);

    maas.api.put(&format!("vlans/{}/", state["maas_vlan.a"].id()), &[("mtu", "1400")]);
    maas.api.delete(&format!("spaces/{}/", state["maas_space.a"].id()));
    let differences = oracle::differences(&maas, &state);
    assert!(
        differences[0].starts_with("maas_space.a") && differences[0].ends_with("is not in MAAS"),
        "{differences:?}"
    );
    assert_eq!(differences[1], "maas_vlan.a.mtu is 9000, but MAAS differs");
    assert_eq!(
        oracle::leftovers(&maas, &state, &[&state["maas_space.a"], &state["maas_subnet.a"]]),
        ["maas_subnet.a is still in MAAS after its destroy"]
    );
}

/// Runs itself again with a sandbox named as the real MAAS, since the settings are per process.
#[test]
fn a_failed_test_on_a_shared_maas_removes_only_what_it_made() {
    if env::var_os("PLAY_THE_FAILING_TEST").is_some() {
        assert!(Setup::new().needs(Need::Hardware).start().is_none());
        assert!(Setup::new().machines(1).start().is_none());
        let maas = Maas::start();
        Workspace::new(&maas).config(NETWORK).apply().assert_ok();
        maas.api.post("machines/", &[("hostname", &maas.name("host")), ("deployed", "true")]);
        panic!("failing on purpose");
    }

    let shared = Setup::new().machines(1).start_sandbox();
    shared.api.post("fabrics/", &[("name", "production")]);
    shared.api.post("subnets/", &[("cidr", "198.18.0.0/16")]);
    let inventory = || {
        let lists =
            ["fabrics/", "spaces/", "subnets/", "machines/"].map(|list| shared.api.get(list));
        lists.iter().flat_map(items).map(|object| text(&object["resource_uri"])).collect::<Vec<_>>()
    };
    let before = inventory();

    let skips = tempfile::NamedTempFile::new().unwrap();
    let output = rerun("a_failed_test_on_a_shared_maas_removes_only_what_it_made", &shared)
        .env("PLAY_THE_FAILING_TEST", "1")
        .env("MAAS_TEST_SKIP_LOG", skips.path())
        .output()
        .unwrap();
    let printed = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(printed.contains("failing on purpose"), "{printed}");
    assert_eq!(inventory(), before, "{printed}");
    assert_eq!(fs::read_to_string(skips.path()).unwrap().lines().count(), 2);
}

/// Runs itself again in several processes at once, as nextest would run several tests.
#[test]
fn tests_in_separate_processes_take_turns_on_a_listed_machine() {
    if env::var_os("PLAY_A_TEST_WITH_A_MACHINE").is_some() {
        let maas = Setup::new().machines(1).start().unwrap();
        // MAAS refuses this while another test has the machine.
        maas.api.post("machines/?op=allocate", &[("system_id", &maas.machines[0])]);
        Workspace::new(&maas).plan().assert_ok();
        maas.api.post(&format!("machines/{}/?op=release", maas.machines[0]), &[]);
        return;
    }

    let shared = Setup::new().machines(1).start_sandbox();
    let lock_folder = tempfile::tempdir().unwrap();
    let start = |()| {
        rerun("tests_in_separate_processes_take_turns_on_a_listed_machine", &shared)
            .env("PLAY_A_TEST_WITH_A_MACHINE", "1")
            .env("MAAS_TEST_MACHINES", &shared.machines[0])
            .env("TMPDIR", lock_folder.path())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap()
    };
    for output in [(); 3].map(start).map(|test| test.wait_with_output().unwrap()) {
        let printed = String::from_utf8_lossy(&output.stdout);
        assert!(printed.contains("ok. 1 passed"), "{printed}");
    }
}

/// Runs itself again, with a sandbox as the real MAAS and as its stand-in hardware.
#[test]
fn a_real_maas_with_stand_in_hardware_is_seeded_and_gets_faults() {
    if env::var_os("PLAY_A_TEST_WITH_FAULTS").is_some() {
        let maas = Setup::new().machines(1).start_sandbox();
        maas.sandbox().inject(maas_harness::json!({"fault": "status", "status": 418}));
        assert_eq!(maas.api.send("GET", "zones/", &[]).status, 418);
        maas.api.post("zones/", &[("name", "relayed")]);
        assert_eq!(maas.sandbox().requests().len(), 2);
        return;
    }

    let real = Setup::new().start_simulator();
    let lock_folder = tempfile::tempdir().unwrap();
    let output = rerun("a_real_maas_with_stand_in_hardware_is_seeded_and_gets_faults", &real)
        .env("PLAY_A_TEST_WITH_FAULTS", "1")
        .env("MAAS_TEST_CONTROL_URL", real.api.url.replace("/MAAS", "/sandbox"))
        .env("MAAS_TEST_USER_KEY", real.user().key)
        .env("TMPDIR", lock_folder.path())
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stdout));
    assert_eq!(real.api.get("zones/relayed/")["name"], "relayed");
    assert_eq!(real.api.machine("node-0001")["status_name"], "Ready");
}

/// A command that runs one test of this file, with `shared` named as the real MAAS.
fn rerun(test: &str, shared: &Maas) -> Command {
    let mut command = Command::new(env::current_exe().unwrap());
    for setting in ["MACHINES", "CONTROL_URL"] {
        command.env_remove(format!("MAAS_TEST_{setting}"));
    }
    command.args(["--exact", test]);
    command.envs([("MAAS_TEST_URL", &shared.api.url), ("MAAS_TEST_KEY", &shared.api.key)]);
    command
}
