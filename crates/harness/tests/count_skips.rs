//! scripts/count-skips, which keeps a skip from passing for a success in CI.

use std::process::Command;

use maas_harness::paths;

#[test]
fn only_a_listed_skip_passes() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("list"), "# Why\nskipped a: reason\n").unwrap();
    let passes = |list: &str, tests: &str| {
        let mut command = Command::new(paths::repository().join("scripts/count-skips"));
        command.args(["sh", "-c", tests]).current_dir(&folder).env("MAAS_TEST_ALLOWED_SKIPS", list);
        command.output().unwrap().status.success()
    };
    let skip = |test: &str| format!(r#"echo "skipped {test}: reason" >>"$MAAS_TEST_SKIP_LOG""#);
    assert!(passes("list", "true") && passes("list", &skip("a")) && passes("", &skip("b")));
    assert!(!passes("list", &skip("b")) && !passes("list", "false"));
    assert!(!passes("no-such-list", &skip("a")));
}
