//! `maas_package_repository`.

use maas_harness::Action::{Create, Replace, Update};
use maas_harness::{Lifecycle, Need, Setup, Step, Workspace, json};

const IT: &str = "maas_package_repository.it";

fn repository(name: &str, url: &str, arguments: &str) -> String {
    format!(
        "resource \"maas_package_repository\" \"it\" {{\nname = \"{name}\"\nurl = \"{url}\"\n{arguments}\n}}\n"
    )
}

#[test]
fn arguments_are_set_changed_and_cleared() {
    let Some(maas) = Setup::new().needs(Need::Disposable).start() else { return };
    let set = r#"distributions = ["a", "b"]
        components = ["main", "extra"]
        disabled_pockets = ["updates", "security"]
        arches = ["arm64"]
        key = "a key\n"
        disable_sources = true
        enabled = false"#;
    let cleared = r#"disabled_pockets = []
        disabled_components = []
        arches = []
        key = ""
        disable_sources = false
        enabled = true"#;
    let emptied = format!("{cleared}\ncomponents = []\ndistributions = []");
    Lifecycle::new(&maas).run([
        Step::apply(repository("one", "http://apt.example/a", set), &[(IT, Create)]),
        Step::apply(repository("one", "apt.example/a", set), &[]),
        Step::fail(
            repository("one", "apt.example/a", "disabled_components = [\"universe\"]"),
            &[("disabled_components", "Only main_archive")],
        ),
        Step::apply(repository("two words", "ppa:lab/b", cleared), &[(IT, Update)]),
        Step::apply(repository("two words", "http://apt.example/b", &emptied), &[(IT, Replace)]),
    ]);
}

#[test]
fn ubuntus_archives_are_borrowed() {
    let Some(maas) = Setup::new().needs(Need::Disposable).usually("3.4").start() else { return };
    maas.api.put("package-repositories/2/", &[("key", "earlier")]);
    let (workspace, before) = (Workspace::new(&maas), maas.api.get("package-repositories/2/"));
    let ports = |arguments| repository("ports_archive", "http://mirror.example/ports", arguments);
    for (arguments, attribute, reason) in [
        ("arches = [\"amd64\"]", "arches", "MAAS finds it by one of arm64"),
        ("components = [\"main\"]", "components", "`disabled_components`"),
        ("enabled = false", "enabled", "cannot be disabled"),
    ] {
        workspace.config(&ports(arguments)).plan().assert_errors(&[(attribute, reason)]);
    }
    let config =
        ports("key = \"canary\"\narches = [\"arm64\"]\ndisabled_components = [\"universe\"]")
            + r#"data "maas_package_repository" "it" { name = maas_package_repository.it.url }"#;
    workspace.config(&config).apply().assert_ok().assert_warning("This takes over");
    workspace.plan().assert_empty();
    let state = workspace.state();
    let found = &state["data.maas_package_repository.it"];
    assert_eq!((found.id(), found.text("key")), ("2".to_owned(), "canary".to_owned()));
    assert_eq!(found["disabled_components"], json!(["universe"]));
    assert!(!state[IT]["ownership"].to_string().contains("canary"));

    workspace.destroy().assert_ok();
    let mut after = maas.api.get("package-repositories/2/");
    // The architectures come back in alphabetical order.
    assert_eq!(after["arches"], json!(["arm64", "armhf", "ppc64el", "s390x"]));
    after["arches"] = before["arches"].clone();
    assert_eq!(after, before);
}
