//! Terraform plans a tainted instance as a create, and the plan still says what is lost.

use maas_harness::{Setup, Workspace};

use crate::assert_warns;

#[test]
fn only_a_tainted_instance_warns_of_its_release_and_its_erase() {
    let maas = Setup::new().machines(2).start_sandbox();
    let config = |count: u8| format!("resource \"maas_instance\" \"a\" {{ count = {count} }}");
    let workspace = Workspace::new(&maas);
    workspace.provider("erase_on_release = true").config(&config(2)).apply().assert_ok();
    assert_warns(&workspace.config(&config(4)).plan(), "", 0);

    let id = workspace.state()["maas_instance.a[1]"].id();
    workspace.run(&["taint", "maas_instance.a[1]"]).assert_ok();
    let run = workspace.plan();
    assert_warns(&run, &id, 2);
    assert_warns(&run, "A deployed machine will be released", 1);
    assert_warns(&run, "disks will be erased", 1);
}
