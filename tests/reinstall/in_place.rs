//! What a reinstall keeps, and which changes ask for one.

use crate::*;

fn links(maas: &Maas, machine: &str) -> Vec<String> {
    let machine = maas.api.machine(machine);
    let links = items(&machine["interface_set"]).iter().flat_map(|nic| items(&nic["links"]));
    let real = links.filter(|link| link["mode"] != "link_up");
    real.map(|link| format!("{} {}", text(&link["mode"]), text(&link["ip_address"]))).collect()
}

#[test]
fn a_new_image_keeps_the_machine_its_name_and_its_address() {
    for (version, mode) in [("3.7", "auto"), ("3.4", "static")] {
        let Some(maas) = sandbox(2).version(version).start() else { return };
        let (other, id) = (&maas.machines[0], &maas.machines[1]);
        let (workspace, found) = (Workspace::new(&maas), links(&maas, id));
        let config = |image| {
            let record = r#"
                resource "maas_dns_record" "www" {
                  type = "A"
                  fqdn = "www.maas"
                  data = maas_instance.a.ip_address
                }"#;
            instance(image, "tags_to_add = [\"held\"]\nreinstall {}") + record
        };
        // MAAS would pick the first machine, and its address, if it were asked for any.
        operate(&maas, other, "deploy");
        workspace.config(&config("jammy")).apply().assert_ok();
        operate(&maas, other, "release");
        let kept = "system_id fqdn ip_addresses tag_names";
        let (before, old) = (fields(&maas, "web", kept), workspace.state());

        let plan = maas.without_writes(|| workspace.config(&config("noble")).save_plan());
        plan.assert_actions(&[(A, Update)]).assert_warning(WIPED);
        let changes = workspace.show_plan()["resource_changes"].clone();
        let change = items(&changes).iter().find(|it| it["address"] == A).unwrap();
        assert_eq!(change["change"]["after_unknown"]["deployment_id"], true);
        workspace.apply_saved().assert_ok();

        let address = old[A].text("ip_address");
        assert_eq!(
            (fields(&maas, "web", kept), links(&maas, id)),
            (before, vec![format!("{mode} {address}")])
        );
        assert_eq!(fields(&maas, id, "status_name distro_series"), json!(["Deployed", "noble"]));
        assert_ne!(workspace.state()[A]["deployment_id"], old[A]["deployment_id"]);
        oracle::assert_matches(&maas, &workspace.state());
        workspace.plan().assert_empty();

        workspace.destroy().assert_ok();
        assert_eq!(links(&maas, id), found);
        assert_nothing_left(&maas);
    }
}

#[test]
fn only_a_change_of_the_installation_reinstalls() {
    let Some(maas) = sandbox(1).start() else { return };
    let (workspace, id) = (Workspace::new(&maas), &maas.machines[0]);
    let config = |token: &str, more: &str| {
        let data = format!("{{\nuser_data_wo = \"#{token}\"\ndistro_series = \"jammy\"\n}}");
        workspace.config(&instance("", more).replace(r#"{ distro_series = "" }"#, &data))
    };
    let block =
        |group, trigger| format!("reinstall {{\ngroup = {group}\ntrigger = {trigger}\n}}\n");
    let members = || maas.api.files().into_keys().filter(|it| it.contains("member")).count();
    config("canary-1", "").apply().assert_ok();
    maas.sandbox().clear_logs();
    for (more, count) in [
        (block("\"one\"", "1"), 1),
        (block("\"two\"", "1") + "allocate_params { min_memory = 1024 }", 1),
        (String::new(), 0),
        (block("\"one\"", "1"), 1),
        (block("null", "null"), 0),
    ] {
        config("canary-2", &more).apply().assert_ok().assert_actions(&[(A, Update)]);
        assert_eq!((wipes(&maas), members()), (vec![], count), "{more}");
    }

    reinstall(config("canary-3", &block("\"one\"", "2")));
    assert_eq!(maas_harness::cluster::user_data(&maas, id), "#canary-3");
    assert!(!format!("{:?}{}", maas.api.files(), workspace.state().raw).contains("canary"));
    workspace.run(&["plan", "-json", "-replace", A]).assert_actions(&[(A, Replace)]);
    let larger = block("\"one\"", "3") + "allocate_params { min_memory = 99999 }";
    config("canary-3", &larger).plan().assert_actions(&[(A, Replace)]).assert_warning("releases");

    // A member that somebody has struck off joins again.
    let file = maas.api.files().into_keys().find(|it| it.contains("member")).unwrap();
    maas.api.delete(&format!("files/?filename={file}"));
    config("canary-3", &block("\"one\"", "2")).apply().assert_ok().assert_actions(&[(A, Update)]);
    assert_eq!((wipes(&maas), members()), (vec![1], 1));
}

#[test]
fn links_and_a_network_are_built_anew_and_put_back_at_the_end() {
    let Some(maas) = sandbox(1).start() else { return };
    let (workspace, id) = (Workspace::new(&maas), &maas.machines[0]);
    let found = links(&maas, id);
    let linked = |address| {
        let link = format!("subnet_cidr = \"10.20.0.0/16\"\nip_address = \"{address}\"");
        instance("noble", &format!("reinstall {{}}\nnetwork_interfaces {{\n{link}\n}}"))
    };
    workspace.config(&linked("10.20.9.1")).apply().assert_ok();
    reinstall(workspace.config(&linked("10.20.9.2")));
    assert_eq!(links(&maas, id), ["static 10.20.9.2"]);
    assert_eq!(workspace.state()[A]["ip_address"], "10.20.9.2");
    workspace.destroy().assert_ok();
    assert_eq!(links(&maas, id), found);

    // A release deletes this bridge. Without a reinstall, its MTU would need an edit window.
    let bridged = |mtu| {
        let network = format!(
            r#"reinstall {{ trigger = {mtu} }}
            network = {{
              ethernets = {{ eth0 = {{ mtu = {mtu} }} }}
              bridges   = {{ br0 = {{ interfaces = ["eth0"], auto = ["10.20.0.0/16"] }} }}
            }}"#
        );
        instance("noble", &network)
    };
    workspace.config(&bridged(1500)).apply().assert_ok();
    let before = links(&maas, id);
    let address = workspace.state()[A].text("ip_address");
    let name = maas.api.post("dnsresources/", &[("fqdn", "www.maas"), ("ip_addresses", &address)]);
    reinstall(workspace.config(&bridged(9000)));
    assert_eq!(links(&maas, id), before);
    // Before 3.6 nothing can hold the address, so the name must not keep it.
    let kept = if maas.version.as_str() < "3.6" { Value::Null } else { address.into() };
    assert_eq!(
        maas.api.get(&format!("dnsresources/{}/", name["id"]))["ip_addresses"][0]["ip"],
        kept
    );
    workspace.plan().assert_empty();
    workspace.destroy().assert_ok();
    assert_eq!((links(&maas, id), items(&maas.api.machine(id)["interface_set"]).len()), (found, 3));
}

#[test]
fn an_imported_machine_is_reinstalled_once_although_the_state_is_lost() {
    let Some(maas) = sandbox(2).start() else { return };
    let (workspace, id) = (Workspace::new(&maas), &maas.machines[1]);
    maas.api.post(&format!("machines/{id}/?op=deploy"), &[("distro_series", "jammy")]);
    maas.api.wait_for_status(id, "Deployed");
    let config = |trigger| instance("jammy", &format!("reinstall {{ trigger = {trigger} }}"));
    workspace.write("import.tf", format!("import {{\nto = {A}\nid = {id:?}\n}}"));
    maas.sandbox().clear_logs();
    workspace.config(&config(1)).apply().assert_ok();
    assert_eq!(wipes(&maas), [0; 0]);

    let lost = workspace.state().raw;
    reinstall(workspace.config(&config(2)));
    workspace.set_state(&lost).apply().assert_ok().assert_actions(&[(A, Update)]);
    assert_eq!((wipes(&maas), &workspace.state()[A].id()), (vec![1], id));
    workspace.plan().assert_empty();
    workspace.destroy().assert_ok();
    assert_eq!(fields(&maas, id, "status_name hostname"), json!(["Ready", "node-0002"]));
    assert_nothing_left(&maas);
}

#[test]
fn a_tenant_is_told_that_an_assigned_address_may_change() {
    let Some(maas) = sandbox(1).start() else { return };
    let mut workspace = Workspace::new(&maas);
    workspace.env("MAAS_API_KEY", &maas.user().key);
    let config = |image| instance(image, "reinstall { group = \"a\" }").replace("hostname", "# ");
    workspace.config(&config("jammy")).apply().assert_ok();
    reinstall(workspace.config(&config("noble"))).assert_warning("may change");
    assert_eq!(fields(&maas, &maas.machines[0], "owner distro_series"), json!(["user", "noble"]));
}
