//! Canaries go in as secrets, and must come out in MAAS alone.

use base64::prelude::{BASE64_STANDARD, Engine};
use maas_harness::{EDIT_WINDOW, Run, Setup, Value, Workspace, allow_warnings, json};

use crate::{MAY_EDIT, deploy};

const PASSWORD: &str = "canary-password";
/// Its length is a multiple of three, so that its base64 has no padding to be escaped.
const USER_DATA: &str = "#cloud-config canary-data!!";

fn config(version: u32) -> String {
    format!(
        r#"
        variable "secret" {{
          type      = map(string)
          sensitive = true
          ephemeral = true
        }}
        resource "maas_power" "a" {{
          machine             = local.machines[0]
          power_type          = "ipmi"
          password_wo         = "${{var.secret.password}}-{version}"
          password_wo_version = {version}
        }}
        resource "maas_interface_bond" "a" {{
          machine    = local.machines[0]
          name       = "bond0"
          parents    = ["eth1", "eth2"]
          depends_on = [maas_power.a]
        }}
        resource "maas_machine" "a" {{
          hostname                  = "registered"
          pxe_mac_address           = local.mac[0]
          deployed                  = true
          power_type                = "ipmi"
          power_parameters          = jsonencode({{ power_address = local.bmc[1] }})
          power_password_wo         = var.secret.password
          power_password_wo_version = 1
        }}
        resource "maas_instance" "a" {{
          deploy_params {{ user_data_wo = var.secret.data }}
        }}
        data "maas_machine" "a" {{
          hostname   = "node-0001"
          depends_on = [maas_interface_bond.a]
        }}"#
    )
}

#[test]
fn no_log_error_or_state_holds_a_secret() {
    allow_warnings(&[EDIT_WINDOW, "This takes over the power"]);
    let maas = Setup::new().machines(2).start_sandbox();
    deploy(&maas, &maas.machines[0]);
    let mut workspace = Workspace::new(&maas);
    let secret = json!({"password": PASSWORD, "data": USER_DATA}).to_string();
    workspace.env("TF_LOG", "trace").env("TF_VAR_secret", &secret).provider(MAY_EDIT);
    let (key_start, key_secret) = maas.api.key.rsplit_once(':').unwrap();
    let encoded = BASE64_STANDARD.encode(USER_DATA);
    let assert_clean = |workspace: &Workspace, run: &Run| {
        assert!(run.stderr.contains("MAAS GET"), "the provider's log is missing");
        let tags = maas.api.get("tags/").to_string();
        let all = [&run.stdout, &run.stderr, &workspace.state().raw, &tags];
        for line in all.iter().flat_map(|text| text.lines()) {
            let canaries = ["canary", key_secret, &encoded];
            assert!(!canaries.iter().any(|canary| line.contains(canary)), "{line}");
        }
    };

    let run = workspace.config(&config(1)).apply();
    assert_clean(&workspace, run.assert_ok());
    let bmc = maas.api.get(&format!("machines/{}/?op=power_parameters", maas.machines[0]));
    assert_eq!(bmc["power_pass"], format!("{PASSWORD}-1"));
    let host =
        maas.sandbox().control("GET", &format!("machines/{}", maas.machines[1]), Value::Null);
    assert!([USER_DATA, &encoded].contains(&host["user_data"].as_str().unwrap()), "{host}");

    let echo = format!("Cannot use {PASSWORD}-2 with {}", maas.api.key);
    let refusal = json!({"fault": "status", "status": 400, "body": echo, "field": "power_type"});
    maas.sandbox().inject(refusal);
    let run = workspace.config(&config(2)).apply();
    assert_clean(&workspace, run.assert_errors(&[("", "Cannot use")]));

    // MAAS answers a wrong secret by quoting the right one.
    let run = workspace.env("MAAS_API_KEY", &format!("{key_start}:canary-key")).plan();
    assert_clean(&workspace, run.assert_errors(&[("", "rejected the API key")]));
}
