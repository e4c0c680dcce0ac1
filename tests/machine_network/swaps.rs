//! Two NICs that have swapped names stay that way when the resource is replaced.

use crate::*;

const SWAPPED: &str = r#"
    ethernets = { eth1 = { match = { name = "eth2" } }, eth2 = { match = { name = "eth1" } } }
    lifecycle { create_before_destroy = true }"#;

#[test]
fn a_replacement_does_not_swap_them_again() {
    let maas = one_machine();
    let found = wiring(&maas, "node-0001");
    let workspace = workspace(&maas, &network(SWAPPED));
    workspace.apply().assert_ok();
    let (swapped, replace) = (wiring(&maas, "node-0001"), format!("-replace={ADDRESS}"));
    let replace_it = || {
        workspace.run(&["apply", "-json", "-auto-approve", &replace]).assert_ok();
        assert_eq!(wiring(&maas, "node-0001"), swapped);
    };
    replace_it();

    // Another computer knows nothing of the plan but what Terraform compares.
    workspace.run(&["plan", "-json", "-out=saved.tfplan", &replace]).assert_ok();
    let elsewhere = workspace.fork();
    elsewhere.write("saved.tfplan", std::fs::read(workspace.dir().join("saved.tfplan")).unwrap());
    let run = maas.without_writes(|| elsewhere.set_state(&workspace.state().raw).apply_saved());
    run.check(run.errors().iter().any(|it| it.says(r#".interfaces["eth1"]"#)), "it should stop");

    workspace.config(&network(&SWAPPED.replace("true", "false")));
    replace_it();
    workspace.destroy().assert_ok();
    assert_eq!(wiring(&maas, "node-0001"), found);
}
