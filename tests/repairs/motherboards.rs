//! A machine's own MAC addresses change: one NIC, or all of them with the BMC.

use maas_harness::Action::*;

use crate::*;

fn numbered(number: u8) -> String {
    format!("52:54:00:77:00:{number:02}")
}

/// A running host with two links. The first of `nics` boots.
fn host(nics: &[u8], bmc: u8, more: &str) -> String {
    let macs = Vec::from_iter(nics.iter().copied().map(numbered));
    let arguments = format!(
        "hostname = 'h'; deployed = true; pxe_mac_address = '{}'; mac_addresses = {:?}; \
         power_type = 'ipmi'; power_parameters = jsonencode({{ power_address = '192.0.2.{bmc}' }}); {more}",
        macs[0],
        &macs[1..]
    );
    let link = |name: &str, address: u8| {
        let arguments = format!(
            "machine = maas_machine.m.id; network_interface = '{name}'; subnet = '10.20.0.0/16'; \
             mode = 'STATIC'; ip_address = '10.20.3.{address}'"
        );
        block("interface_link", name, &arguments)
    };
    block("machine", "m", &arguments) + &link("eth0", 1) + &link("eth1", 2)
}

fn replaced(pairs: &[(u8, u8)]) -> String {
    let pairs =
        pairs.iter().map(|(old, new)| format!("'{}' = '{}'", numbered(*old), numbered(*new)));
    format!("replaced_mac_addresses = {{ {} }}", Vec::from_iter(pairs).join(", "))
}

#[test]
fn a_running_host_gets_new_nics_and_then_a_new_board() {
    let maas = seeded(1);
    let workspace = Workspace::new(&maas);
    workspace.provider("edit_deployed_machines = true").config(&host(&[1, 2, 3], 1, ""));
    workspace.apply().assert_ok().assert_warning(maas_harness::EDIT_WINDOW);
    let before = wiring(&maas, "h");
    maas.sandbox().clear_logs();
    let repair = |config: String, nics: [u8; 3]| {
        workspace.config(&config);
        apply_quietly(&workspace).assert_actions(&[("maas_machine.m", Update)]);
        assert_eq!(["eth0", "eth1", "eth2"].map(|it| mac(&maas, "h", it)), nics.map(numbered));
        assert_eq!(wiring(&maas, "h"), before);
    };
    repair(host(&[11, 12, 3], 1, ""), [11, 12, 3]);

    let plan = |config: String| workspace.config(&config).plan();
    plan(host(&[11, 22, 23], 1, "")).assert_errors(&[("mac_addresses", "replaced_mac_addresses")]);
    let advice = replaced(&[(11, 21)]).replace('\'', "\"");
    plan(host(&[21, 22, 23], 2, "keep_on_destroy = true")).assert_errors(&[("", &advice)]);

    let board = replaced(&[(11, 21), (12, 23), (3, 22)]);
    repair(host(&[21, 22, 23], 2, &board), [21, 23, 22]);
    let id = text(&maas.api.machine("h")["system_id"]);
    let power = maas.api.get(&format!("machines/{id}/?op=power_parameters"));
    assert_eq!(power["power_address"], "192.0.2.2");
    assert_undisturbed(&maas);

    // Left in place, the argument vouches for no later server.
    let run = plan(host(&[31, 32, 33], 3, &board));
    run.assert_ok().assert_warning("taken for another server");
    assert_eq!(run.action("maas_machine.m"), Replace);
    plan(host(&[11, 22, 23], 2, &board))
        .assert_errors(&[("replaced_mac_addresses", "also configured")]);
}

#[test]
fn a_deleted_nic_is_added_again_and_takes_no_others_record() {
    let maas = seeded(0);
    let arguments = format!(
        "hostname = 'h'; pxe_mac_address = '{}'; power_type = 'ipmi'; commission = false; \
         power_parameters = jsonencode({{ power_address = '192.0.2.1' }})",
        numbered(1)
    );
    let workspace = applied(&maas, &block("machine", "m", &arguments));
    let path = format!("nodes/{}/interfaces/", text(&maas.api.machine("h")["system_id"]));
    let other = [("name", "other"), ("mac_address", &numbered(2))];
    maas.api.post(&format!("{path}?op=create_physical"), &other);
    maas.api.delete(&format!("{path}{}/", interface(&maas, "h", "eth0")["id"]));
    apply_quietly(&workspace);
    assert_eq!(["eth0", "other"].map(|it| mac(&maas, "h", it)), [1, 2].map(numbered));
}
