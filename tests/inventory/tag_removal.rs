//! A tag goes with its resource even if other resources take it off their machines only later.

use maas_harness::{Setup, Workspace, items, json, text};

#[test]
fn a_renamed_tag_leaves_no_old_one() {
    let users = [
        "resource \"maas_machine\" \"a\" {\nhostname = \"host\"\npxe_mac_address = local.mac[0]\ntags",
        "resource \"maas_instance\" \"a\" {\ntags_to_add",
    ];
    for user in users {
        let maas = Setup::new().machines(1).start_sandbox();
        let (workspace, before) = (Workspace::new(&maas), maas.api.get("tags/"));
        for name in ["old", "new"] {
            let tag = format!("resource \"maas_tag\" \"a\" {{ name = \"{name}\" }}");
            workspace.config(&format!("{tag}\n{user} = [maas_tag.a.name]\n}}")).apply().assert_ok();
        }
        assert_eq!(maas.api.find("tags/old/"), None, "{user}");
        workspace.destroy().assert_ok();
        assert_eq!((maas.api.get("tags/"), maas.api.get("files/")), (before, json!([])));
    }
}

#[test]
fn a_tag_goes_whichever_of_its_resources_is_destroyed_last() {
    let tag = |label: &str, host: &str, more: &str| {
        format!(
            "resource \"maas_tag\" \"{label}\" {{\nname = \"gpu\"\nmachines = [\"{host}\"]\n{more}\n}}\n"
        )
    };
    for has_stranger in [false, true] {
        let maas = Setup::new().machines(3).start_sandbox();
        let workspace = Workspace::new(&maas);
        workspace.config(&tag("maker", "node-0001", "")).apply().assert_ok();
        let maker = tag("maker", "node-0001", "depends_on = [maas_tag.finder]");
        workspace.config(&(maker + &tag("finder", "node-0002", ""))).apply().assert_ok();
        if has_stranger {
            let stranger = text(&maas.api.machine("node-0003")["system_id"]);
            maas.api.post("tags/gpu/?op=update_nodes", &[("add", &stranger)]);
        }
        workspace.destroy().assert_ok();
        let carriers = maas.api.find("tags/gpu/?op=nodes").map(|nodes| items(&nodes).len());
        assert_eq!(carriers, has_stranger.then_some(1));
    }
}
