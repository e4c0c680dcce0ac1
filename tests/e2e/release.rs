//! The archives of `make dist`, unpacked and used as a user would, with no CLI configuration.

use std::fs;
use std::process::Command;

use maas_harness::paths;

use crate::packages::{ADDRESS, DIST, OTHER_PLATFORMS, VERSION, unzip};
use crate::programs::outcome;
use crate::user::User;

/// Unpacks this platform's archive of a program in `folder`.
fn unpack(program: &str, folder: &std::path::Path) {
    let mut names = fs::read_dir(&*DIST).unwrap().map(|it| it.unwrap().file_name());
    let is_ours = |name: &str| {
        name.starts_with(program)
            && name.ends_with(".zip")
            && !OTHER_PLATFORMS.iter().any(|other| name.contains(other))
    };
    unzip(&DIST.join(names.find(|name| is_ours(name.to_str().unwrap())).unwrap()), folder);
}

#[test]
fn the_archives_are_whole() {
    for list in ["terraform-provider-maas", "maas-extras"] {
        let mut check = Command::new("sha256sum");
        check.arg("--check").arg(format!("{list}_{VERSION}_SHA256SUMS"));
        outcome(check.current_dir(&*DIST)).unwrap();
    }
    let folder = tempfile::tempdir().unwrap();
    let unpacked = folder.path();
    for name in ["modules", "mirror"] {
        unzip(&DIST.join(format!("maas-{name}_{VERSION}.zip")), unpacked);
    }
    let mut compare = Command::new("diff");
    outcome(compare.arg("-r").args([DIST.join("mirror"), unpacked.join("mirror")])).unwrap();

    let mut git = Command::new("git");
    git.args(["ls-files", "modules", "examples"]).current_dir(paths::repository());
    let tracked = outcome(&mut git).unwrap();
    assert!(tracked.contains("modules/lb/update-haproxy.sh"));
    let differs = |file: &&str| {
        fs::read(unpacked.join(file)).ok() != fs::read(paths::repository().join(file)).ok()
    };
    let wrong: Vec<_> = tracked.lines().filter(differs).collect();
    assert_eq!(wrong, [""; 0], "scripts/dist changes these, or leaves them out");

    unpack("maas-sandbox", unpacked);
    let sandbox = outcome(Command::new(unpacked.join("maas-sandbox")).arg("--version")).unwrap();
    assert!(sandbox.contains(VERSION), "{sandbox}");
}

#[test]
fn the_archives_run_the_rack() {
    for user in User::of_each_cli(&DIST) {
        unpack("terraform-provider-maas", user.home());
        let provider = user.home().join(format!("terraform-provider-maas_v{VERSION}"));
        outcome(Command::new(provider).arg("install").env("HOME", user.home())).unwrap();
        // Without it, `init` would look for the provider on the network.
        assert!(user.home().join(".terraform.d/plugins").join(ADDRESS).is_dir());
        user.run("init").unwrap();
        user.deploy_the_rack();
    }
}
