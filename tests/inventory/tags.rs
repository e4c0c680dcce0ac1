//! Tags on machines and on interfaces.

use maas_harness::{
    Action::*, Lifecycle, Maas, Need, Setup, Step, Workspace, cost, items, json, text,
};

/// For each of the test's machines, whether it carries the tag.
fn carriers(maas: &Maas, tag: &str) -> Vec<bool> {
    let carries = |id: &String| items(&maas.api.machine(id)["tag_names"]).contains(&json!(tag));
    maas.machines.iter().map(carries).collect()
}

fn attach(maas: &Maas, tag: &str, machine: &str) {
    maas.api.post(&format!("tags/{tag}/?op=update_nodes"), &[("add", machine)]);
}

fn tag(name: &str, arguments: &str) -> String {
    format!(
        "resource \"maas_tag\" \"{name}\" {{\nname = \"${{local.prefix}}-{name}\"\n{arguments}\n}}\n"
    )
}

#[test]
fn tags_are_set_changed_and_cleared() {
    let Some(maas) = Setup::new().machines(3).start() else { return };
    let [first, second] = [0, 1].map(|index| maas.api.machine(&maas.machines[index]));
    let nic = &first["interface_set"][0];
    let nic_path = format!("nodes/{}/interfaces/{}/", maas.machines[0], nic["id"]);
    let config = |words: &str, machines: String, nic_tags: &str| {
        let arguments =
            format!("comment = {words:?}\nkernel_opts = {words:?}\nmachines = {machines}");
        tag("a", &arguments)
            + &tag("auto", &format!(r#"definition = "//node[@id='${{local.prefix}}{words}']""#))
            + &format!(
                r#"resource "maas_network_interface_tag" "a" {{
                  machine      = {}
                  interface_id = {}
                  tags         = formatlist("${{local.prefix}}-%s", {nic_tags})
                }}"#,
                first["hostname"], nic["id"]
            )
    };
    let by_name = json!([first["hostname"], second["fqdn"]]).to_string();
    let by_address = json!([text(&nic["mac_address"]).to_uppercase(), second["system_id"]]);
    let name = maas.name("a");
    Lifecycle::new(&maas).run([
        Step::fail(
            r#"resource "maas_tag" "a" { name = "é" }
                resource "maas_tag" "b" { name = "tf-edit-abc123" }
                resource "maas_network_interface_tag" "a" {
                  machine      = "any"
                  interface_id = 1
                  tags         = ["a,b"]
                }"#,
            &[("name", "ASCII"), ("name", "edit windows"), ("tags", "comma")],
        ),
        Step::apply(config("a=1 b&c", by_name, r#"["x", "y"]"#), &[("*", Create)]),
        Step::meddle(|_| attach(&maas, &name, &maas.machines[2])),
        Step::apply(
            config("", by_address.to_string(), r#"["y", "z"]"#),
            &[("maas_tag.*", Update), ("maas_network_interface_tag.a", Update)],
        ),
        Step::check(|_| {
            assert_eq!(carriers(&maas, &name), [true, true, true]);
            assert!(!items(&maas.api.get(&nic_path)["tags"]).contains(&json!(maas.name("x"))));
        }),
        Step::apply(
            config("", json!([second["hostname"]]).to_string(), r#"["y", "z"]"#),
            &[("maas_tag.a", Update)],
        ),
        Step::check(|_| assert_eq!(carriers(&maas, &name), [false, true, true])),
    ]);
    assert_eq!(carriers(&maas, &name), [false, false, true], "somebody else's member stays");
    assert!(maas.api.find(&format!("tags/{}/", maas.name("auto"))).is_none());
    assert_eq!(maas.api.get(&nic_path)["tags"], nic["tags"]);
}

#[test]
fn destroy_leaves_what_was_found() {
    let Some(maas) = Setup::new().needs(Need::Seed).machines(2).start() else { return };
    let (found, boots) = (maas.name("found"), maas.name("boots"));
    maas.api.post("tags/", &[("name", &found)]);
    maas.api.post("tags/", &[("name", &boots), ("kernel_opts", "quiet")]);
    attach(&maas, &found, &maas.machines[0]);
    let running = maas.api.post(&format!("machines/{}/?op=deploy", maas.machines[0]), &[]);
    maas.api.wait_for_status(&maas.machines[0], "Deployed");
    let device = maas.api.post("devices/", &[("hostname", "pdu"), ("mac_addresses", &maas.mac(0))]);
    let nics = [("machine", &running), ("device", &device)].map(|(kind, node)| {
        let (owner, id) = (text(&node["system_id"]), &node["interface_set"][0]["id"]);
        let path = format!("nodes/{owner}/interfaces/{id}/");
        for tag in ["sriov", "old"] {
            maas.api.post(&format!("{path}?op=add_tag"), &[("tag", tag)]);
        }
        let config = format!(
            r#"resource "maas_network_interface_tag" "{kind}" {{
              {kind}       = "{owner}"
              interface_id = {id}
              tags         = ["old", "new"]
            }}
            "#
        );
        (path, config)
    });
    let nic_tags = || {
        nics.each_ref().map(|(path, _)| {
            let mut tags: Vec<String> =
                items(&maas.api.get(path)["tags"]).iter().map(text).collect();
            tags.sort();
            tags.join(" ")
        })
    };

    let workspace = Workspace::new(&maas);
    let tags = tag("found", "machines = local.machines") + &tag("boots", r#"kernel_opts = "loud""#);
    workspace.config(&(tags + &nics[0].1 + &nics[1].1));
    workspace.apply().assert_errors(&[("name", "adopt_existing")]);
    assert_eq!(carriers(&maas, &found), [true, true]);
    assert_eq!(nic_tags(), ["new old sriov", "new old sriov"]);

    workspace.destroy().assert_ok();
    assert_eq!(carriers(&maas, &found), [true, false]);
    assert_eq!(nic_tags(), ["old sriov", "old sriov"]);
    assert_eq!(maas.api.get(&format!("tags/{boots}/"))["kernel_opts"], "quiet");
}

#[test]
fn many_resources_create_one_tag_at_once() {
    let Some(maas) = Setup::new().needs(Need::Sandbox).machines(8).start() else { return };
    let (workspace, name) = (Workspace::new(&maas), maas.name("shared"));
    // Long enough for all of them to find no tag.
    maas.sandbox()
        .inject(json!({"fault": "delay", "millis": 300, "method": "POST", "path": "tags/"}));
    // What real MAAS answers when the update collides with that of another run.
    let body = "could not serialize access due to concurrent update\n";
    maas.sandbox().inject(json!({"fault": "status", "status": 400, "body": body, "method": "PUT"}));
    let shared = "count = 8\ncomment = \"shared\"\nmachines = [local.machines[count.index]]";
    workspace.config(&tag("shared", shared));
    workspace.apply().assert_ok();
    assert_eq!(carriers(&maas, &name), [true; 8]);
    workspace.plan().assert_empty();

    workspace.destroy().assert_ok();
    assert!(maas.api.find(&format!("tags/{name}/")).is_none(), "the last one deletes the tag");
}

#[test]
fn adding_a_member_costs_the_same_whatever_the_tag_has() {
    let Some(maas) = Setup::new().needs(Need::Sandbox).machines(231).start() else { return };
    let workspace = Workspace::new(&maas);
    let members = |count| tag("big", &format!("machines = slice(local.machines, 0, {count})"));
    workspace.config(&members(230)).apply().assert_ok();
    let one_machine = maas.machine_bytes(&maas.machines[0]);

    let (run, requests) = maas.sandbox().record(|| workspace.config(&members(231)).apply());
    run.assert_ok().assert_actions(&[("maas_tag.big", Update)]);
    let writes: Vec<_> = requests.iter().filter(|it| it.is_write()).map(|it| &it.fields).collect();
    assert_eq!(writes, [&["add"]]);
    // The plan and the apply each list the recovery records, and the apply the bequests.
    assert!(requests.len() <= 15, "{requests:#?}");
    let bytes = cost::total_bytes(&requests);
    assert!(bytes < 4 * one_machine, "{bytes} bytes, where a machine has {one_machine}");
}

#[test]
fn a_machine_registered_anew_under_its_name_is_tagged_again() {
    let Some(maas) = Setup::new().needs(Need::Seed).machines(2).start() else { return };
    let workspace = Workspace::new(&maas);
    workspace.config(&tag("a", r#"machines = ["node-0001"]"#)).apply().assert_ok();
    maas.api.delete(&format!("machines/{}/", maas.machines[0]));
    maas.api.put(&format!("machines/{}/", maas.machines[1]), &[("hostname", "node-0001")]);

    workspace.apply().assert_ok().assert_actions(&[("maas_tag.a", Update)]);
    assert_eq!(maas.api.machine("node-0001")["tag_names"], json!([maas.name("a")]));
}

/// The instance holds the machine's guard until the deployment ends.
#[test]
fn a_tag_does_not_wait_for_a_deployment_of_the_same_run() {
    let maas = Setup::new().machines(1).manual_hardware().start_sandbox();
    let (id, workspace) = (&maas.machines[0], Workspace::new(&maas));
    let others = r#"
        resource "maas_instance" "a" {}
        resource "terraform_data" "gate" {
          provisioner "local-exec" { command = "until [ -e deploying ]; do sleep 0.05; done" }
        }
    "#;
    let tag = tag("a", "machines = local.machines\ndepends_on = [terraform_data.gate]");
    let applying = workspace.config(&(tag + others)).spawn_apply();
    maas.api.wait_for_status(id, "Deploying");
    maas.sandbox().inject(json!({"fault": "hold", "when": "after", "op": "update_nodes"}));
    workspace.write("deploying", "");
    maas.sandbox().wait_until_held();
    assert_eq!(carriers(&maas, &maas.name("a")), [true]);
    assert_eq!(maas.api.machine(id)["status_name"], "Deploying");

    maas.sandbox().clear_faults();
    maas.hardware(&[id, "deployed"]);
    applying.wait().assert_ok();
    workspace.plan().assert_empty();
}

#[test]
fn more_machines_than_a_form_may_have_fields_get_a_tag() {
    let Some(maas) = Setup::new().needs(Need::Sandbox).machines(1001).start() else { return };
    let workspace = Workspace::new(&maas);
    workspace.config(&tag("a", "machines = local.machines")).apply().assert_ok();
    assert_eq!(items(&maas.api.get(&format!("tags/{}/?op=nodes", maas.name("a")))).len(), 1001);
}
