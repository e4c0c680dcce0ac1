//! `maas_dhcp_snippet`, and the subnet's DHCP settings.

use maas_harness::Action::{Create, Replace, Update};
use maas_harness::{Lifecycle, Maas, Need, Setup, Step, Workspace, items, json, report_skip, text};

const IT: &str = "maas_dhcp_snippet.it";

fn site(disabled: &str, name: &str, arguments: &str) -> String {
    format!(
        r#"resource "maas_subnet" "it" {{
          cidr                        = "192.0.2.0/24"
          disabled_boot_architectures = [{disabled}]
        }}
        resource "maas_iprange" "it" {{
          subnet   = maas_subnet.it.id
          type     = "dynamic"
          start_ip = "192.0.2.100"
          end_ip   = "192.0.2.150"
        }}
        resource "maas_device" "it" {{
          hostname = "printer"
          network_interfaces {{ mac_address = "52:54:00:dd:00:01" }}
        }}
        resource "maas_dhcp_snippet" "it" {{
          name  = "{name}"
          value = "  option domain-name \"a&b\";\n"
          {arguments}
        }}"#
    )
}

/// A MAAS that takes a snippet for a subnet that no rack controller is on.
fn start(need: Need) -> Option<Maas> {
    let maas = Setup::new().needs(need).start()?;
    if maas.version.as_str() < "3.6" {
        report_skip("it is for MAAS 3.6 and later");
        return None;
    }
    Some(maas)
}

#[test]
fn before_3_6_a_subnets_snippet_needs_a_rack_there() {
    let Some(maas) = Setup::new().needs(Need::Disposable).version("3.4").start() else { return };
    let refusal = [("", "no available rack controller")];
    Lifecycle::new(&maas).run([
        Step::apply(site("", "one", "subnet = \"10.250.0.0/24\""), &[("*", Create)]),
        Step::fail(site("", "one", "subnet = maas_subnet.it.id"), &refusal),
        Step::apply(site("", "two", "subnet = \"10.250.0.0/24\""), &[(IT, Update)]),
    ]);
}

#[test]
fn the_text_survives_every_update() {
    let Some(maas) = start(Need::Disposable) else { return };
    let two = r#""pxe", "uefi_amd64_http""#;
    let ranged = "subnet = maas_subnet.it.cidr\nip_range = maas_iprange.it.id";
    let update = [(IT, Update)];
    Lifecycle::new(&maas).run([
        Step::apply(site(two, "one", "description = \"Text\""), &[("*", Create)]),
        Step::apply(
            site("", "two", "description = \"\"\nenabled = false\nsubnet = maas_subnet.it.id"),
            &[(IT, Update), ("maas_subnet.it", Update)],
        ),
        Step::apply(site("", "two", "device = maas_device.it.id"), &update),
        Step::apply(site("", "two", "device = \"52:54:00:dd:00:01\""), &[]),
        Step::apply(site("", "two", ranged), &[(IT, Replace)]),
        Step::apply(site("", "two", "subnet = maas_subnet.it.cidr"), &[(IT, Replace)]),
        Step::apply(site("", "two", "subnet = \"\""), &update),
        Step::check(|_| {
            let snippet = maas.api.get("dhcp-snippets/two/");
            assert_eq!(snippet["global_snippet"], true);
            assert_eq!(items(&snippet["history"]).len(), 1);
        }),
    ]);
}

#[test]
fn a_lost_reply_makes_one_snippet_and_a_subnet_takes_none_along() {
    let Some(maas) = start(Need::Sandbox) else { return };
    let workspace = Workspace::new(&maas);
    // The same name in another place is another snippet.
    maas.api.post("dhcp-snippets/", &[("name", "one"), ("value", "# theirs")]);
    let lost =
        json!({"fault": "drop", "when": "after", "method": "POST", "path": "dhcp-snippets/"});
    maas.sandbox().inject(lost);
    workspace.config(&site("", "one", "subnet = maas_subnet.it.id")).apply().assert_ok();
    assert_eq!(items(&maas.api.get("dhcp-snippets/")).len(), 2);

    let theirs = [("name", "theirs"), ("value", "# theirs"), ("subnet", "192.0.2.0/24")];
    maas.api.post("dhcp-snippets/", &theirs);
    workspace.destroy().assert_errors(&[("", "in use by DHCP snippet theirs.")]);
    assert_eq!(items(&maas.api.get("dhcp-snippets/")).len(), 2);
}

#[test]
fn two_snippets_that_maas_cannot_tell_apart_are_refused() {
    let Some(maas) = Setup::new().needs(Need::Sandbox).start() else { return };
    let config = r##"resource "maas_dhcp_snippet" "it" {
      count  = 2
      name   = "one"
      value  = "# ${count.index}"
      subnet = "10.250.0.0/24"
    }"##;
    Workspace::new(&maas).config(config).plan().assert_errors(&[("name", "managed twice")]);
}

#[test]
fn a_machines_snippet_that_spoils_the_list_stops_no_plan_and_no_guard() {
    let Some(maas) = start(Need::Seed) else { return };
    let workspace = Workspace::new(&maas);
    let machine = [
        ("architecture", "amd64/generic"),
        ("power_type", "manual"),
        ("mac_addresses", "52:54:00:dd:00:02"),
        ("commission", "false"),
    ];
    let id = text(&maas.api.post("machines/", &machine)["system_id"]);
    maas.api.post("dhcp-snippets/", &[("name", "own"), ("value", "# own"), ("node", &id)]);
    maas.api.post(&format!("machines/{id}/?op=commission"), &[]);
    assert_eq!(maas.api.send("GET", "dhcp-snippets/", &[]).status, 500);

    workspace.config(&site("", "one", "subnet = maas_subnet.it.id")).apply().assert_ok();
    workspace.plan().assert_empty();
    let theirs = [("name", "theirs"), ("value", "# theirs"), ("subnet", "192.0.2.0/24")];
    maas.api.post("dhcp-snippets/", &theirs);
    workspace.destroy().assert_errors(&[("", "in use by DHCP snippet theirs.")]);
    maas.api.delete("dhcp-snippets/theirs/");
    workspace.destroy().assert_ok();
}
