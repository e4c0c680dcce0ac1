//! What `parameters_wo` gives is not read back into `address` or `username`.

use maas_harness::Workspace;

use crate::*;

#[test]
fn a_write_only_user_and_address_leave_the_state() {
    let maas = Maas::start();
    let config = |arguments: &str| {
        machine("a", 0, "")
            + &format!(
                "resource \"maas_power\" \"a\" {{\nmachine = maas_machine.a.id\n\
                 power_type = \"ipmi\"\n{arguments}\n}}"
            )
    };
    let workspace = Workspace::new(&maas);
    workspace.config(&config("address = local.bmc[1]\nusername = \"c4nary\"")).apply().assert_ok();
    for user in ["c4nary", "c4nary2"] {
        let given = format!("{{ power_address = local.bmc[1], power_user = {user:?} }}");
        workspace.config(&config(&format!("parameters_wo = {given}"))).apply().assert_ok();
        assert_eq!(parameters(&maas, &maas.name("a"))["power_user"], user);
        let (run, state) = (workspace.apply(), workspace.state());
        assert_no_password(run.assert_empty(), &state.raw);
        assert_eq!(state["maas_power.a"]["address"], Value::Null);
    }
}
