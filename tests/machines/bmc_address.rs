//! The functions for a BMC's address.

use maas_harness::{Need, Setup, Workspace, json};

use crate::*;

#[test]
fn a_bmc_address_goes_into_maas_and_comes_back() {
    let Some(maas) = Setup::new().needs(Need::Seed).machines(1).start() else { return };
    let url = format!("idrac-virtualmedia://{}/redfish/v1/Systems/7", maas.bmc(1));
    let workspace = Workspace::new(&maas);
    workspace.config(&format!(
        r#"locals {{ parsed = provider::maas::parse_bmc_address("{url}") }}
        resource "maas_power" "a" {{
          machine    = local.machines[0]
          power_type = local.parsed.power_type
          parameters = local.parsed.parameters
          username   = "root"
          password   = "calvin"
        }}
        output "url" {{
          value = provider::maas::bmc_address(local.parsed.scheme, {{
            power_address = maas_power.a.address
            node_id       = 7
          }})
        }}"#
    ));
    workspace.apply().assert_ok().assert_warning("This takes over the power");
    assert_eq!(workspace.state().output("url"), &json!(url));
    assert_eq!(parameters(&maas, &maas.machines[0])["node_id"], "7");
    workspace.config(r#"output "a" { value = provider::maas::parse_bmc_address("ilo://a") }"#);
    workspace.plan().assert_errors(&[("", "must be one of ipmi, libvirt, redfish")]);
}

#[test]
fn a_redfish_url_is_sent_once_and_explained() {
    let maas = maas_harness::Setup::new().machines(1).start_sandbox();
    let workspace = maas_harness::Workspace::new(&maas);
    workspace.config(
        r#"resource "maas_power" "a" {
          machine     = local.machines[0]
          power_type  = "redfish"
          address     = "https://192.0.2.1"
          username    = "admin"
          password_wo = "secret"
        }"#,
    );
    let (run, requests) = maas.sandbox().record(|| workspace.apply());
    run.allow_warning("This takes over").assert_errors(&[("", "it adds https:// itself")]);
    assert_eq!(requests.iter().filter(|it| it.status == 500).count(), 1);
}
