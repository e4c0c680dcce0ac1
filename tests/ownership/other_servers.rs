//! A record keeps to its server wherever the BMC is configured, and no two records share a BMC.

use maas_harness::{Action::*, Maas, Workspace};

use crate::applied;

fn machine(name: u8, nic: u8, more: &str) -> String {
    format!(
        "resource \"maas_machine\" \"m{name}\" {{\nhostname = \"host-{name}\"\ncommission = false\n\
         pxe_mac_address = local.mac[{nic}]\n{more}\n}}\n"
    )
}

fn bmc(power_type: &str, address: &str) -> String {
    format!(
        "power_type = {power_type:?}\npower_parameters_wo = jsonencode({{\n\
         power_address = {address:?}, power_user = \"u\", power_pass = \"p\" }})"
    )
}

fn power(name: u8, power_type: &str, address: &str) -> String {
    format!(
        "resource \"maas_power\" \"p{name}\" {{\nmachine = maas_machine.m{name}.id\n\
         power_type = {power_type:?}\naddress = {address:?}\n\
         username = \"u{name}\"\npassword = \"p\"\n}}\n"
    )
}

#[test]
fn new_nics_are_a_repair_only_if_the_bmc_is_seen_to_stay() {
    let maas = Maas::start();
    let config = |nic, more: &str| machine(1, nic, more) + &power(1, "ipmi", "192.0.2.1");
    let workspace = applied(&maas, &config(1, ""));
    let run = maas.without_writes(|| workspace.config(&config(2, "")).apply());
    run.assert_errors(&[("pxe_mac_address", "If only a NIC was swapped")]);
    workspace.config(&config(2, "known_bmc_address = \"192.0.2.2\""));
    workspace.plan().assert_actions(&[("*", Replace)]);
    let run = workspace.config(&config(2, "known_bmc_address = \"192.0.2.1\"")).apply();
    run.assert_ok().assert_actions(&[("maas_machine.m1", Update)]);
}

#[test]
fn a_write_only_bmc_tells_a_repair_from_a_new_server() {
    let maas = Maas::start();
    let workspace = applied(&maas, &machine(1, 1, &bmc("ipmi", "192.0.2.1")));
    workspace.provider("adopt_existing = true");
    for (nic, address, action) in [(2, "192.0.2.1", Update), (3, "192.0.2.3", Replace)] {
        let run = workspace.config(&machine(1, nic, &bmc("ipmi", address))).apply();
        run.assert_ok().assert_actions(&[("*", action)]);
    }
}

#[test]
fn hosts_without_nics_do_not_shift_in_a_count() {
    let maas = crate::seeded(3);
    let hosts = |numbers: &str| {
        format!(
            "locals {{ hosts = {numbers} }}\nresource \"maas_machine\" \"m\" {{\n\
             count = length(local.hosts)\nhostname = \"node-000${{local.hosts[count.index]}}\"\n}}"
        )
    };
    let workspace = Workspace::new(&maas);
    workspace.provider("adopt_existing = true").config(&hosts("[1, 2, 3]")).apply().assert_ok();
    let run = maas.without_writes(|| workspace.config(&hosts("[1, 3]")).apply());
    run.assert_errors(&[("hostname", "which has this hostname")]);
}

#[test]
fn a_server_that_only_the_apply_knows_is_refused_in_our_own_words() {
    let maas = Maas::start();
    let config = |number: u8| {
        format!(
            "resource \"terraform_data\" \"d\" {{ input = {number} }}\n\
             resource \"maas_machine\" \"m\" {{\nhostname = \"host-${{terraform_data.d.output}}\"\n\
             pxe_mac_address = local.mac[terraform_data.d.output]\n}}"
        )
    };
    let workspace = applied(&maas, &config(1));
    let run = maas.without_writes(|| workspace.config(&config(2)).apply());
    run.assert_errors(&[("", "needs a new record")]);
    workspace.apply().assert_ok().assert_actions(&[("maas_machine.m", Replace)]);
}

#[test]
fn the_bmc_of_another_record_is_refused_under_any_driver_and_spelling() {
    let maas = Maas::start();
    let first = machine(1, 1, &bmc("ipmi", "192.0.2.1"));
    let workspace = applied(&maas, &(first.clone() + &machine(2, 2, "")));
    for (power_type, address) in [("ipmi", "192.0.2.1"), ("redfish", "https://192.0.2.1/")] {
        for rest in [
            machine(2, 2, &bmc(power_type, address)),
            machine(2, 2, "") + &power(2, power_type, address),
            machine(2, 2, "") + &machine(3, 3, &bmc(power_type, address)),
        ] {
            let run = maas.without_writes(|| workspace.config(&(first.clone() + &rest)).apply());
            run.assert_errors(&[("", "lead to the BMC of host-1")]);
        }
    }
}

#[test]
fn one_apply_lists_the_bmcs_once_and_gives_none_out_twice() {
    let maas = Maas::start();
    let host =
        |(n, address): (u8, u8)| machine(n, n, &bmc("redfish", &format!("192.0.2.{address}")));
    let workspace = Workspace::new(&maas);
    workspace.config(&[(1, 1), (2, 2), (3, 3), (4, 3)].map(host).concat());
    let (run, requests) = maas.sandbox().record(|| workspace.apply());
    run.assert_errors(&[("", "lead to the BMC of host-")]);
    let lists = requests.iter().filter(|it| {
        it.path == "machines/"
            && it.op.as_deref() == Some("power_parameters")
            && !it.query.contains("id=")
    });
    assert_eq!((lists.count(), workspace.state().managed().count()), (1, 3));
}
