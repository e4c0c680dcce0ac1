//! Machines, their power and their locks, and the functions that go with them.

mod bad_input;
mod bmc_address;
mod bmc_probe;
mod commissioning;
mod locked_instance;
mod machine;
mod power;
mod power_secrets;
mod power_state;
mod shared_bmc;
mod takeover;
mod window;
mod write_only_account;

use maas_harness::{Maas, Request, Run, Value, items, text};

const PASSWORD: &str = "c4nary &+%/\"é";

/// A `maas_machine` named after the test and `name`, with MAC number `mac`.
fn machine(name: &str, mac: u8, arguments: &str) -> String {
    format!(
        r#"resource "maas_machine" "{name}" {{
          hostname        = "${{local.prefix}}-{name}"
          pxe_mac_address = local.mac[{mac}]
          {arguments}
        }}
        "#
    )
}

/// The arguments that give a `maas_machine` the IPMI BMC number `bmc`.
fn ipmi(bmc: u8) -> String {
    format!(
        r#"power_type        = "ipmi"
        power_parameters  = jsonencode({{ power_address = local.bmc[{bmc}], power_user = "admin" }})
        power_password_wo = {PASSWORD:?}
        "#
    )
}

/// A `maas_power` for `machine`, an expression, with the IPMI BMC number `bmc`.
fn power(name: &str, machine: &str, bmc: u8, arguments: &str) -> String {
    format!(
        r#"resource "maas_power" "{name}" {{
          machine     = {machine}
          power_type  = "ipmi"
          address     = local.bmc[{bmc}]
          username    = "admin"
          password_wo = {PASSWORD:?}
          {arguments}
        }}
        "#
    )
}

/// Registers a machine without Terraform, and gives its system id.
fn register(maas: &Maas, name: &str, mac: u8, more: &[(&str, &str)]) -> String {
    let (hostname, mac) = (maas.name(name), maas.mac(mac));
    let mut form = vec![
        ("hostname", hostname.as_str()),
        ("mac_addresses", &mac),
        ("architecture", "amd64/generic"),
        ("commission", "false"),
    ];
    form.extend(more);
    text(&maas.api.post("machines/", &form)["system_id"])
}

fn deploy(maas: &Maas, system_id: &str) {
    maas.api.post(&format!("machines/{system_id}/?op=deploy"), &[]);
    maas.api.wait_for_status(system_id, "Deployed");
}

fn parameters(maas: &Maas, machine: &str) -> Value {
    let system_id = text(&maas.api.machine(machine)["system_id"]);
    maas.api.get(&format!("machines/{system_id}/?op=power_parameters"))
}

/// One field of each item of a list, or with `""` the items themselves, sorted.
fn sorted(list: &Value, field: &str) -> Vec<String> {
    let mut all: Vec<_> =
        items(list).iter().map(|item| text(item.get(field).unwrap_or(item))).collect();
    all.sort();
    all
}

/// The creates and updates of machines, which cost MAAS five reads each.
fn costly(requests: &[Request]) -> usize {
    let is_costly = |it: &&Request| it.is_write() && it.op.is_none() && it.method != "DELETE";
    requests.iter().filter(|it| it.path.starts_with("machines/")).filter(is_costly).count()
}

/// Changes the hardware behind a machine.
fn rig(maas: &Maas, system_id: &str, change: Value) {
    maas.sandbox().control("POST", &format!("machines/{system_id}"), change);
}

fn host(maas: &Maas, system_id: &str) -> Value {
    maas.sandbox().control("GET", &format!("machines/{system_id}"), Value::Null)
}

fn power_actions(maas: &Maas) -> Vec<String> {
    maas.sandbox().power_log().into_iter().map(|entry| entry.action).collect()
}

#[track_caller]
fn assert_no_password(run: &Run, state: &str) {
    run.check(
        !format!("{}{}{state}", run.stdout, run.stderr).contains("c4nary"),
        "a password leaked",
    );
}
