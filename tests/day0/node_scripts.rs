//! `maas_node_script`.

use maas_harness::Action::{Create, Update};
use maas_harness::{Lifecycle, Maas, Need, Setup, Step, Value, Workspace, json};

const IT: &str = "maas_node_script.it";

/// `header` is lines of YAML.
fn script(header: &str, arguments: &str) -> String {
    let header = String::from_iter(header.lines().map(|line| format!("# {line}\n")));
    let marker = |word| format!("# --- {word} MAAS 1.0 script metadata ---\n");
    let text = json!(format!("#!/bin/sh\n{}{header}{}true\n", marker("Start"), marker("End")));
    format!(
        "resource \"maas_node_script\" \"it\" {{\nscript = base64encode({text})\n{arguments}\n}}\n"
    )
}

fn held(maas: &Maas, name: &str, fields: &[&str]) -> Value {
    let script = maas.api.get(&format!("scripts/{name}"));
    fields.iter().map(|field| script[field].clone()).collect()
}

#[test]
fn arguments_are_set_changed_and_cleared() {
    let Some(maas) = Setup::new().needs(Need::Disposable).start() else { return };
    let set = r#"name = "one"
        title = "Title"
        description = "Text"
        script_type = "commissioning"
        hardware_type = "cpu"
        parallel = "any"
        destructive = true
        may_reboot = true
        recommission = true
        apply_configured_networking = true
        tags = ["b", "a"]
        timeout = "2 days, 0:05:00"
        packages = jsonencode({ apt = ["fio"] })
        for_hardware = ["pci:8086:1918"]"#;
    let cleared = r#"name = "two"
        title = ""
        description = ""
        script_type = "testing"
        hardware_type = "node"
        parallel = "disabled"
        destructive = false
        may_reboot = false
        recommission = false
        apply_configured_networking = false
        tags = []
        timeout = "0:00:00"
        packages = "{}"
        for_hardware = []"#;
    let respelled =
        set.replace(r#"["b", "a"]"#, r#"["a", "b"]"#).replace("2 days, 0:05:00", "48h 5m");
    Lifecycle::new(&maas).run([
        Step::fail(script("title: x", ""), &[("script", "Set `name`, or put a line")]),
        Step::fail(script("name: [", ""), &[("script", "cannot read the script's header")]),
        Step::fail(script("name: a", "name = \"b\""), &[("name", "header has \"a\"")]),
        Step::fail(script("name: a", "tags = [\"cpu\"]"), &[("tags", "`hardware_type`")]),
        Step::apply(script("", set), &[(IT, Create)]),
        Step::apply(script("", &respelled.replace(r#"["fio"]"#, r#""fio""#)), &[]),
        Step::fail(script("", "name = \"fio\""), &[("name", "Another script has this name")]),
        Step::apply(script("", cleared), &[(IT, Update)]),
        Step::check(|_| {
            assert_eq!(maas.api.find("scripts/one"), None);
            assert_eq!(held(&maas, "two", &["tags", "for_hardware"]), json!([["node"], []]));
        }),
    ]);
}

#[test]
fn maas_follows_the_header() {
    let Some(maas) = Setup::new().needs(Need::Disposable).usually("3.4").start() else { return };
    let fields = ["tags", "timeout", "destructive", "for_hardware", "title"];
    let first = "name: one\ntags: [a]\ntimeout: 60\ndestructive: true\nfor_hardware: pci:8086:1918\ntitle: T";
    let second = "name: two\ntags: b\ntimeout: 00:02:00\ntitle: T\nmay_reboot: 'no'";
    Lifecycle::new(&maas).run([
        Step::apply(script(first, "destructive = true"), &[(IT, Create)]),
        Step::meddle(|_| drop(maas.api.put("scripts/one", &[("title", "By hand")]))),
        Step::apply(script(first, "destructive = true"), &[(IT, Update)]),
        Step::check(|_| {
            let expected =
                json!([["a", "destructive", "node"], "0:01:00", true, ["pci:8086:1918"], "T"]);
            assert_eq!(held(&maas, "one", &fields), expected);
        }),
        Step::apply(script(second, ""), &[(IT, Update)]),
        Step::check(|at| {
            assert_eq!(at.state[IT].id(), "two");
            assert_eq!(
                held(&maas, "two", &fields),
                json!([["b", "node"], "0:02:00", false, [], "T"])
            );
        }),
    ]);
}

#[test]
fn a_late_text_a_lost_reply_and_a_built_in_script() {
    let Some(maas) = Setup::new().needs(Need::Sandbox).start() else { return };
    let config = |name: &str| {
        let late = script("name: ${terraform_data.name.output}", "");
        format!(
            r#"{late}resource "terraform_data" "name" {{ input = "{name}" }}
            resource "maas_node_script" "own" {{
              name = "memtester"
              tags = ["commissioning"]
            }}"#
        )
    };
    let workspace = Workspace::new(&maas);
    maas.sandbox()
        .inject(json!({"fault": "drop", "when": "after", "method": "POST", "path": "scripts/"}));
    workspace.config(&config("one")).apply().assert_ok().assert_warning("This takes over");
    assert_eq!(held(&maas, "memtester", &["tags"]), json!([["commissioning", "memory"]]));
    let id = held(&maas, "one", &["id"]);
    workspace.config(&config("two")).apply().assert_ok();
    assert_eq!(held(&maas, "two", &["id"]), id);
    workspace.destroy().assert_ok();
    assert_eq!(held(&maas, "memtester", &["tags"]), json!([["memory"]]));
    assert_eq!(maas.api.find("scripts/two"), None);
}
