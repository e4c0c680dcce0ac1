//! Runs each module's own `.tftest.hcl` files, each module against a MAAS of its own.

mod install_config_input;
mod leading_zeros;
mod public_keys;

use std::fs;
use std::thread;

use maas_harness::{EDIT_WINDOW, Need, Setup, Workspace, paths};

/// Enough for the modules that deploy.
const READY_MACHINES: usize = 6;

#[test]
fn every_module_passes_its_tests() {
    let folders = fs::read_dir(paths::repository().join("modules")).expect("list modules/");
    let folders =
        folders.map(|entry| entry.expect("list modules/")).filter(|entry| entry.path().is_dir());
    let only = std::env::var("MAAS_TEST_MODULE").ok();
    let modules: Vec<String> = folders
        .map(|entry| entry.file_name().to_string_lossy().into_owned())
        .filter(|name| only.as_ref().is_none_or(|only| only == name))
        .collect();
    assert!(!modules.is_empty(), "there is no module to test");

    let failed: Vec<&String> = thread::scope(|scope| {
        let start = |module| {
            thread::Builder::new()
                .name(format!("modules/{module}"))
                .spawn_scoped(scope, move || test(module))
        };
        let threads: Vec<_> = modules
            .iter()
            .map(|module| (module, start(module.as_str()).expect("start a thread")))
            .collect();
        threads
            .into_iter()
            .filter_map(|(module, thread)| thread.join().is_err().then_some(module))
            .collect()
    });
    assert!(failed.is_empty(), "these modules failed: {failed:?}");
}

fn test(module: &str) {
    let setup = Setup::new().needs(Need::Sandbox).needs(Need::Rack).machines(READY_MACHINES);
    let Some(maas) = setup.start() else { return };
    let run = Workspace::copy_of(&maas, &format!("modules/{module}")).run(&["test", "-json"]);
    if module == "hosts" {
        // Its hosts are running, and one has a dead BMC.
        run.assert_warning(EDIT_WINDOW).assert_warning("has manual power instead of its BMC");
    }
    let passed = run
        .events_of("test_summary")
        .any(|event| event["test_summary"]["passed"].as_u64() > Some(0));
    run.assert_ok().check(passed, "the module needs a .tftest.hcl with at least one run");
    run.check(run.errors().is_empty(), "the test could not destroy what it made");
}
