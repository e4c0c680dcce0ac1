//! The network mirror of `make dist`, as both CLIs use it.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use maas_harness::recording::read;
use maas_harness::{Value, json};

use crate::packages::{ADDRESS, DIST, OTHER_PLATFORMS, VERSION, package, script};
use crate::programs::outcome;
use crate::user::User;
use crate::web::Web;

const LOCK_FILE: &str = ".terraform.lock.hcl";

fn hashes(file: &Path, scheme: &str) -> BTreeSet<String> {
    read(file).split('"').filter(|word| word.starts_with(scheme)).map(str::to_owned).collect()
}

fn json_in(file: &Path) -> Value {
    serde_json::from_str(&read(file)).unwrap()
}

#[test]
fn the_mirror_runs_the_rack_and_has_the_hashes_that_the_clis_compute() {
    let (web, folder) = (Web::serve(&DIST), DIST.join("mirror").join(ADDRESS));
    let [listing, lock] = ["json", "lock.hcl"].map(|it| folder.join(format!("{VERSION}.{it}")));
    let sums = read(&DIST.join(format!("terraform-provider-maas_{VERSION}_SHA256SUMS")));
    let zips = sums.lines().filter(|line| line.ends_with(".zip"));
    let zips: BTreeSet<_> = zips.map(|line| format!("zh:{}", &line[..64])).collect();
    assert_eq!(zips.len(), 3);
    assert_eq!([&hashes(&listing, "zh:"), &hashes(&lock, "zh:")], [&zips; 2]);

    for user in User::of_each_cli(&DIST) {
        user.use_mirror(&web, ADDRESS);
        user.run("init").unwrap();
        user.deploy_the_rack();

        let platforms = OTHER_PLATFORMS.map(|it| format!("-platform={it}")).join(" ");
        let mirror = format!("-net-mirror={}/mirror/", web.url);
        user.run(&format!("providers lock {mirror} {platforms} {ADDRESS}")).unwrap();
        let computed = hashes(&user.file(LOCK_FILE), "h1:");
        assert_eq!([&hashes(&listing, "h1:"), &hashes(&lock, "h1:")], [&computed; 2]);
    }
}

#[test]
fn another_address_reaches_the_mirror_the_modules_and_the_examples() {
    let (dist, address) = (tempfile::tempdir().unwrap(), "registry.example.test/infra/maas");
    package(dist.path(), address).unwrap();
    let web = Web::serve(dist.path());
    for user in User::of_each_cli(dist.path()) {
        let mut search = std::process::Command::new("grep");
        // The manual's prose names the usual address, and its snippets must not.
        let source = format!("source *= *\"{ADDRESS}");
        let left = outcome(search.args(["-rl", &source]).arg(user.home()));
        assert_eq!(left, Err(String::new()), "these have the usual address");

        user.use_mirror(&web, address);
        let served = format!("{}/maas-modules_{VERSION}.zip//modules", web.url);
        let main = read(&user.file("main.tf")).replace("../../modules", &served);
        fs::write(user.file("main.tf"), main).unwrap();
        let lock = web.file(&format!("mirror/{address}/{VERSION}.lock.hcl"));
        fs::copy(lock, user.file(LOCK_FILE)).unwrap();
        user.run("init -lockfile=readonly").unwrap();
        user.deploy_the_rack();
    }
}

#[test]
fn a_bad_address_is_refused_before_anything_is_written() {
    let folder = tempfile::tempdir().unwrap();
    let dist = folder.path().join("dist");
    for address in ["a/maas", "a.test/b/other", "A.test/b/maas", "a.test:8/b/maas", "../b/maas"] {
        let error = package(&dist, address).unwrap_err();
        assert!(error.contains("is no provider address") && !dist.exists(), "{address}: {error}");
    }
}

#[test]
fn a_mirror_gains_versions_and_never_changes_a_file() {
    let root = tempfile::tempdir().unwrap();
    let folder = root.path().join(ADDRESS);
    let name = |version, platform| format!("terraform-provider-maas_{version}_{platform}.zip");
    let add = |version, content| {
        let archive = root.path().join(name(version, "darwin_arm64"));
        fs::copy(DIST.join(name(VERSION, content)), &archive).unwrap();
        outcome(script("mirror").arg(&folder).arg(archive))
    };
    for version in ["1.0.0", "1.1.0-rc1", "1.0.0"] {
        add(version, "darwin_arm64").unwrap();
    }
    let versions = json!({"versions": {"1.0.0": {}, "1.1.0-rc1": {}}});
    assert_eq!(json_in(&folder.join("index.json")), versions);

    let before = json_in(&folder.join("1.0.0.json"));
    assert!(add("1.0.0", "windows_amd64").unwrap_err().contains("Raise the version"));
    assert_eq!(json_in(&folder.join("1.0.0.json")), before);
}
