//! What somebody else makes during an apply never passes for the object of a create that was lost.

use maas_harness::{Setup, Workspace, json};

const KEY: &str = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIK4L7J6dM8VjVL1hLIpgEIQDJPxbl4bOChi2lrME000";

#[test]
fn a_subnet_or_a_key_that_came_after_the_first_list_outlives_the_destroy() {
    maas_harness::allow_warnings(&[""]);
    let (first, second) = (format!("{KEY}1"), format!("{KEY}2"));
    for (kind, path, [a, b], theirs) in [
        (
            "subnet",
            "subnets/",
            [1, 2].map(|n| format!("cidr = \"10.64.{n}.0/24\"")),
            ("cidr", "10.64.2.0/24"),
        ),
        (
            "ssh_keys",
            "account/prefs/sshkeys/",
            [&first, &second].map(|it| format!("keys = [{it:?}]")),
            ("key", &second),
        ),
    ] {
        let maas = Setup::new().start_simulator();
        let (sandbox, workspace) = (maas.sandbox(), Workspace::new(&maas));
        workspace.config(&format!(
            "resource \"maas_{kind}\" \"a\" {{\n{a}\n}}
            resource \"maas_{kind}\" \"b\" {{\n{b}\ndepends_on = [maas_{kind}.a]\n}}"
        ));
        sandbox.inject(json!({"fault": "hold", "when": "after", "method": "POST", "path": path}));
        let apply = workspace.spawn_apply();
        sandbox.wait_until_held();
        let id = maas.api.post(path, &[theirs])["id"].clone();
        sandbox.inject(json!({"fault": "drop", "method": "POST", "path": path}));
        sandbox.control("POST", "faults/release", maas_harness::Value::Null);
        apply.wait();
        sandbox.clear_faults();
        workspace.destroy().assert_ok();
        assert!(maas.api.find(&format!("{path}{id}/")).is_some(), "their {kind} was deleted");
    }
}
