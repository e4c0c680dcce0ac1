//! A reply that cannot be read is an error for its own machine, and for no other.

use maas_harness::{Maas, Setup, Value, Workspace, items, json};

fn show_as(maas: &Maas, machine: usize, extra: Value) {
    let route = format!("machines/{}", maas.machines[machine]);
    maas.sandbox().control("POST", &route, json!({ "extra": extra }));
}

const BONDS: &str = r#"resource "maas_interface_bond" "a" {
  count   = 3
  machine = "node-000${count.index + 1}"
  name    = "bond0"
  parents = ["eth1", "eth2"]
}
"#;

#[test]
fn nothing_leaves_the_state_and_no_guard_is_passed() {
    let maas = Setup::new().machines(3).start_sandbox();
    let workspace = Workspace::new(&maas);
    workspace.config(BONDS).apply().assert_ok();
    for (field, value) in [
        ("interface_set", Value::Null),
        ("interface_set", json!([{"name": "bond0"}])),
        ("locked", Value::Null),
        ("owner", json!({"username": "user"})),
    ] {
        show_as(&maas, 1, json!({ field: value }));
        let run = workspace.run(&["apply", "-json", "-auto-approve", "-refresh-only"]);
        run.assert_errors(&[("", &format!("no usable `{field}"))]);
        assert_eq!(workspace.state().managed().count(), 3, "{field}");
    }
    let target = "-target=maas_interface_bond.a[1]";
    let destroy = ["destroy", "-json", "-auto-approve", "-refresh=false", target];
    assert!(!maas.without_writes(|| workspace.run(&destroy)).succeeded());
}

#[test]
fn an_unreadable_neighbour_is_listed_and_fails_nothing() {
    let maas = Setup::new().machines(4).start_sandbox();
    show_as(&maas, 3, json!({"interface_set": null, "tag_names": 7}));
    let workspace = Workspace::new(&maas);
    let all = r#"data "maas_machines" "all" {}"#;
    workspace.config(&format!("{BONDS}{all}")).apply().assert_ok();
    let state = workspace.state();
    let listed = items(&state["data.maas_machines.all"]["machines"]);
    let odd = listed.iter().find(|it| it["hostname"] == "node-0004").unwrap();
    assert_eq!((listed.len(), &odd["tags"]), (4, &Value::Null));
}
