//! An update never turns one physical thing's record into another's.

use maas_harness::{Action::*, Maas};

use crate::{applied, seeded};

/// Hosts in a `count`. `marks` is made of each one's number, `local.n`.
fn hosts(numbers: &str, marks: &str) -> String {
    let marks = marks.replace("local.n", "local.hosts[count.index]");
    format!(
        "locals {{ hosts = {numbers} }}\nresource \"maas_machine\" \"m\" {{\n\
         count = length(local.hosts)\ncommission = false\n{marks}\n}}"
    )
}

const NAME: &str = "hostname = \"host-${local.n}\"\n";
const NIC: &str = "pxe_mac_address = \"52:54:00:aa:00:0${local.n}\"\n";
const BMC: &str = "power_type = \"ipmi\"\n\
    power_parameters = jsonencode({ power_address = \"192.0.2.${local.n}\" })\n";

#[test]
fn removing_the_middle_host_of_a_count_is_refused() {
    for marks in [[NAME, NIC, BMC].concat(), NIC.to_owned(), BMC.to_owned()] {
        let maas = Maas::start();
        let workspace = applied(&maas, &hosts("[1, 2, 3]", &marks));
        let run = maas.without_writes(|| workspace.config(&hosts("[1, 3]", &marks)).apply());
        run.assert_errors(&[("", "now describes machine")]);
    }
}

#[test]
fn a_new_server_replaces_the_record_and_a_repair_keeps_it() {
    let fixed = |mark: &str| mark.replace("${local.n}", "1");
    for (marks, action) in [
        ([fixed(NAME), NIC.into(), BMC.into()], Replace),
        ([NAME.into(), NIC.into(), String::new()], Replace),
        ([NAME.into(), String::new(), BMC.into()], Replace),
        ([NAME.into(), NIC.into(), fixed(BMC)], Update),
        ([NAME.into(), fixed(NIC), BMC.into()], Update),
    ] {
        let maas = Maas::start();
        let workspace = applied(&maas, &hosts("[1]", &marks.concat()));
        let run = workspace.config(&hosts("[2]", &marks.concat())).apply();
        run.assert_ok().assert_actions(&[("*", action)]);
        workspace.plan().assert_empty();
    }
}

#[test]
fn a_namesake_with_other_nics_is_not_adopted() {
    let maas = seeded(1);
    let workspace = applied(&maas, "");
    workspace.provider("adopt_existing = true");
    let config = hosts("[1]", &format!("hostname = \"node-0001\"\n{NIC}"));
    let run = maas.without_writes(|| workspace.config(&config).apply());
    run.assert_errors(&[("hostname", "other NICs or another BMC")]);
}

#[test]
fn a_measured_architecture_is_checked_and_a_typed_one_can_change() {
    let maas = seeded(1);
    let config =
        |architecture: &str| hosts("[1]", &format!("{NIC}architecture = \"{architecture}\""));
    let workspace = applied(&maas, &config("amd64"));
    workspace.config(&config("arm64")).apply().assert_ok().assert_actions(&[("*", Update)]);

    let import = "import {\n to = maas_machine.n\n id = \"node-0001\"\n}\n\
        resource \"maas_machine\" \"n\" { architecture = \"arm64\" }\n";
    let run = maas.without_writes(|| workspace.config(&(config("arm64") + "\n" + import)).apply());
    run.assert_errors(&[("architecture", "is amd64/generic, not arm64/generic")]);
}

#[test]
fn a_device_with_another_name_and_nic_is_another_device() {
    let device = |name: &str, mac: u8| {
        format!(
            "resource \"maas_device\" \"d\" {{\nhostname = \"{name}\"\n\
             network_interfaces {{ mac_address = local.mac[{mac}] }}\n}}"
        )
    };
    let maas = seeded(0);
    let workspace = applied(&maas, &device("one", 1));
    workspace.config(&device("one", 2)).apply().assert_ok().assert_actions(&[("*", Update)]);
    workspace.config(&device("two", 3)).apply().assert_ok().assert_actions(&[("*", Replace)]);
}
