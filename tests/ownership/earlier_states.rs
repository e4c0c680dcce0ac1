//! A state without a ledger gets one from what it does say. A ledger that cannot be read is an error.

use base64::prelude::{BASE64_STANDARD, Engine as _};
use maas_harness::{Value, Workspace, json};

use crate::{applied, is_reserved, seeded, tagged};

fn edit_state(workspace: &Workspace, edit: impl Fn(&str, &mut Value)) {
    let mut state: Value = serde_json::from_str(&workspace.state().raw).unwrap();
    for resource in state["resources"].as_array_mut().unwrap() {
        let kind = maas_harness::text(&resource["type"]);
        edit(&kind, &mut resource["instances"][0]);
    }
    workspace.set_state(&state.to_string());
}

/// Rewrites the state as release 0.1.0 stored it, with this private data for each type.
fn as_released(workspace: &Workspace, data: &Value) {
    edit_state(workspace, |kind, instance| {
        let attributes = instance["attributes"].as_object_mut().unwrap();
        attributes.retain(|name, _| !["ownership", "planned_for"].contains(&name.as_str()));
        let stored = BASE64_STANDARD.decode(instance["private"].as_str().unwrap()).unwrap();
        let mut private: Value = serde_json::from_slice(&stored).unwrap();
        private["data"] = data.get(kind).cloned().unwrap_or(json!({}));
        instance["private"] = BASE64_STANDARD.encode(private.to_string()).into();
    });
}

const CONFIG: &str = r#"
resource "maas_dns_record" "a" {
  type = "A"
  fqdn = "vip.maas"
  data = "10.20.9.8 10.20.9.9"
}
resource "maas_tag" "t" {
  name     = "gpu"
  machines = ["node-0001", "node-0002"]
}
resource "maas_interface_physical" "n" {
  machine     = "node-0001"
  mac_address = local.mac[1]
}"#;

#[test]
fn destroy_takes_only_what_a_released_state_says_that_it_made() {
    for says in [false, true] {
        let maas = seeded(2);
        let workspace = applied(&maas, CONFIG);
        let mut data = json!({"maas_tag": {"found": [maas.machines[1]]}});
        if says {
            data["maas_dns_record"] = json!({"reserved_apart": ["10.20.9.8"]});
            data["maas_interface_physical"] = json!({"made": true});
        }
        as_released(&workspace, &data);
        maas.without_writes(|| workspace.plan()).assert_empty();
        workspace.destroy().assert_ok();

        assert_eq!(["10.20.9.8", "10.20.9.9"].map(|ip| is_reserved(&maas, ip)), [true, !says]);
        assert_eq!(maas.api.find_machine(&maas.mac(1)).is_some(), !says);
        assert_eq!(tagged(&maas, "gpu"), ["node-0002"]);
    }
}

#[test]
fn what_cannot_be_read_is_an_error_and_destroys_nothing() {
    let maas = seeded(2);
    let workspace = applied(&maas, CONFIG);
    let whole = workspace.state().raw;
    edit_state(&workspace, |kind, instance| {
        if kind == "maas_tag" {
            instance["attributes"]["ownership"]["object"] = "mine".into();
        }
    });
    maas.without_writes(|| workspace.destroy()).assert_errors(&[("", "who owns tag gpu")]);

    as_released(workspace.set_state(&whole), &json!({"maas_tag": {"found": 7}}));
    maas.without_writes(|| workspace.destroy()).assert_errors(&[("", "who owns this tag")]);
}

#[test]
fn a_released_state_plans_nothing_without_a_refresh() {
    let maas = seeded(1);
    let config = r#"
        resource "maas_machine" "m" { pxe_mac_address = "52:54:00:aa:00:01" }
        resource "maas_power" "p" {
          machine    = "node-0001"
          power_type = "ipmi"
        }"#;
    let workspace = applied(&maas, config);
    as_released(&workspace, &json!({}));
    edit_state(&workspace, |kind, instance| {
        let marked = match kind {
            "maas_machine" => &["power_parameters", "power_password_wo"][..],
            _ => &["parameters", "password", "password_wo"],
        };
        let path = |name| json!([{"type": "get_attr", "value": name}]);
        instance["sensitive_attributes"] = marked.iter().map(path).collect();
    });
    workspace.run(&["plan", "-json", "-refresh=false"]).assert_empty();
}
