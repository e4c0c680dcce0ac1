//! Hosts with three NICs, a bond, two VLAN interfaces, a link and a BMC each.

use std::ops::Range;

use super::{Provider, total_ms};
use crate::workspace::requirement;
use crate::{Maas, Value, Workspace, items, json, text};

const ROOT: &str = r#"
variable "numbers" { type = set(string) }
variable "site" { type = any }
variable "first_mtu" { type = number }

module "host" {
  source   = "./host"
  for_each = var.numbers

  number = each.key
  site   = var.site
  mtu    = each.key == "0" ? var.first_mtu : 1500
}
"#;
const SUBNET: &str = "10.30.0.0/16";

/// What a host's necessary writes cost MAAS: the machine, three NICs, a bond, two VLAN interfaces and
/// a link.
pub const WRITES_MS: f64 = 1740.0;

/// The types that declare a host.
#[derive(Clone, Copy, Debug, PartialEq, strum::IntoStaticStr)]
pub enum Form {
    /// Nine resources, as canonical/maas needs, with a BMC and commissioning.
    #[strum(serialize = "single interfaces")]
    Parts,
    /// `maas_machine` without a BMC, and `maas_machine_network`.
    #[strum(serialize = "whole")]
    Whole,
    #[strum(serialize = "whole, commissioned")]
    Commissioned,
    /// With `maas_machine_storage` and `maas_instance` too.
    #[strum(serialize = "whole, deployed")]
    Deployed,
}

/// A root module of hosts, and the values of its variables.
pub struct Hosts<'a> {
    pub workspace: Workspace<'a>,
    values: Value,
}

impl<'a> Hosts<'a> {
    /// Makes the hosts' network in MAAS, which must be new, and declares no host yet.
    pub fn new(maas: &'a Maas, provider: &Provider, form: Form) -> Hosts<'a> {
        let untagged = maas.api.get("fabrics/0/vlans/0/")["id"].clone();
        let tagged = ["110", "120"]
            .map(|vid| maas.api.post("fabrics/0/vlans/", &[("vid", vid)])["id"].clone());
        maas.api.post("subnets/", &[("cidr", SUBNET), ("vlan", &text(&untagged))]);
        let workspace = provider.workspace(maas);
        let host = match form {
            Form::Parts => include_str!("host_in_parts.tf"),
            _ => include_str!("whole_host.tf"),
        };
        workspace
            .write("host/main.tf", host)
            .write("host/versions.tf", requirement(provider.source()))
            .config(ROOT);
        let site = json!({
            "by_hostname": false,
            "fabric": "fabric-0",
            "untagged": untagged,
            "tagged": tagged,
            "subnet": SUBNET,
            "has_bmc": form != Form::Whole,
            "is_deployed": form == Form::Deployed,
        });
        Hosts { workspace, values: json!({ "numbers": [], "site": site, "first_mtu": 1500 }) }
    }

    /// Declares the hosts with these numbers.
    pub fn declare(&mut self, numbers: Range<usize>) -> &Workspace<'a> {
        self.values["numbers"] = numbers.collect();
        self.workspace.variables(self.values.clone())
    }

    /// Changes the MTU of one NIC of host 0.
    pub fn change_one_attribute(&mut self) -> &Workspace<'a> {
        self.values["first_mtu"] = 1400.into();
        self.workspace.variables(self.values.clone())
    }

    /// Names machines by hostname, in the state too, as if the hosts had been applied that way.
    pub fn refer_by_hostname(&mut self) -> &Workspace<'a> {
        self.values["site"]["by_hostname"] = true.into();
        let state = self.workspace.state();
        let mut raw = state.raw.clone();
        for resource in items(&parse(&state.raw)["resources"]) {
            let attributes = &resource["instances"][0]["attributes"];
            if resource["type"] == "maas_machine" {
                let reference = |name: &str| format!("\"machine\": {}", attributes[name]);
                raw = raw.replace(&reference("id"), &reference("hostname"));
            }
        }
        self.workspace.set_state(&raw).variables(self.values.clone())
    }

    /// Empties the state, and puts as many `terraform_data` resources in place of each host's, which
    /// give a state of about the same size. What an apply then takes is Terraform's own.
    pub fn replace_by_terraform_data(&self) -> &Workspace<'a> {
        /// What the state has for such a resource beside its input and output.
        const OVERHEAD: usize = 750;
        let state = self.workspace.state();
        let size = (state.raw.len() / state.managed().count()).saturating_sub(OVERHEAD) / 2;
        let host = format!(
            r#"variable "number" {{}}
            variable "site" {{}}
            variable "mtu" {{}}
            resource "terraform_data" "machine" {{ input = format("%{size}s", var.number) }}
            resource "terraform_data" "network" {{ input = format("%{size}s", terraform_data.machine.id) }}"#
        );
        self.workspace.write("host/main.tf", host).set_state("")
    }

    /// Has `apply` create `count` hosts, `most` at a time from an empty state, and joins the
    /// states. Terraform rewrites the state after each resource, so one large apply is quadratic.
    pub fn create_in_parts(
        &mut self,
        count: usize,
        most: usize,
        mut apply: impl FnMut(&Workspace),
    ) {
        let (mut state, mut resources) = (Value::Null, Vec::new());
        for first in (0..count).step_by(most) {
            apply(self.declare(first..count.min(first + most)).set_state(""));
            state = parse(&self.workspace.state().raw);
            resources.extend_from_slice(items(&state["resources"]));
        }
        state["resources"] = resources.into();
        self.declare(0..count).set_state(&format!("{state:#}"));
    }
}

fn parse(state: &str) -> Value {
    serde_json::from_str(state).unwrap_or_default()
}

/// The least that a refresh of the workspace's machines can cost MAAS: one list of them, and one of
/// their power settings.
pub fn floor_ms(workspace: &Workspace) -> f64 {
    let (maas, state) = (workspace.maas, parse(&workspace.state().raw));
    let machines = items(&state["resources"]).iter().filter(|one| one["type"] == "maas_machine");
    let id = |machine: &Value| format!("id={}", text(&machine["instances"][0]["attributes"]["id"]));
    let ids = Vec::from_iter(machines.map(id));
    // MAAS takes 1,000 fields at most, and that many hosts are the benchmark's whole fleet.
    let filter = if ids.len() < 1000 { ids.join("&") } else { String::new() };
    let ((), requests) = maas.sandbox().record(|| {
        maas.api.get(&format!("machines/?{filter}"));
        maas.api.get(&format!("machines/?op=power_parameters&{filter}"));
    });
    total_ms(&requests)
}
