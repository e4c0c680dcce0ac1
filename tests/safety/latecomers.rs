//! What somebody else makes during an apply never passes for the object of a create that was lost,
//! and what they delete is not in a create's way.

use std::time::Duration;

use maas_harness::{Maas, Run, Setup, Value, Workspace, json};

const KEY: &str =
    "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIK4L7J6dM8VjVL1hLIpgEIQDJPxbl4bOChi2lrME000#";

/// A type, its collection, its arguments, and the field and value that make the same object. `#`
/// stands for a number.
type Kind = (&'static str, &'static str, &'static str, &'static str, &'static str);

const KINDS: [Kind; 8] = [
    ("subnet", "subnets/", "cidr = \"VALUE\"", "cidr", "10.64.#.0/24"),
    ("ssh_keys", "account/prefs/sshkeys/", "keys = [\"VALUE\"]", "key", KEY),
    ("zone", "zones/", "name = \"VALUE\"", "name", "z#"),
    ("fabric", "fabrics/", "name = \"VALUE\"", "name", "f#"),
    ("space", "spaces/", "name = \"VALUE\"", "name", "s#"),
    ("resource_pool", "resourcepools/", "name = \"VALUE\"", "name", "p#"),
    ("dns_domain", "domains/", "name = \"VALUE\"", "name", "d#.example"),
    ("vlan", "fabrics/0/vlans/", "fabric = 0\nvid = VALUE", "vid", "10#"),
];

fn two_in_turn(kind: &str, [a, b]: [String; 2]) -> String {
    format!(
        "resource \"maas_{kind}\" \"a\" {{\n{a}\n}}
        resource \"maas_{kind}\" \"b\" {{\n{b}\ndepends_on = [maas_{kind}.a]\n}}"
    )
}

/// Applies, and runs `between` before the provider has the reply to its first create.
fn apply_around(workspace: &Workspace, path: &str, between: impl FnOnce(&Maas)) -> Run {
    let sandbox = workspace.maas.sandbox();
    sandbox.inject(json!({"fault": "hold", "when": "after", "method": "POST", "path": path}));
    let apply = workspace.spawn_apply();
    sandbox.wait_until_held();
    between(workspace.maas);
    sandbox.control("POST", "faults/release", Value::Null);
    let run = apply.wait();
    sandbox.clear_faults();
    run
}

/// Makes an object as somebody else would, and gives its path.
fn make(maas: &Maas, path: &str, field: &str, value: &str) -> String {
    let made = maas.api.post(path, &[(field, value)]);
    match made["resource_uri"].as_str().and_then(|uri| uri.split_once("/2.0/")) {
        Some((_, own)) => own.to_owned(),
        None => format!("{path}{}/", made["id"]),
    }
}

/// With `gap`, the id before theirs belongs to an object that is gone again.
fn theirs_outlives_the_destroy(kinds: &[Kind], gap: bool) {
    maas_harness::allow_warnings(&[""]);
    let mut deleted = Vec::new();
    for &(kind, path, arguments, field, value) in kinds {
        let value = |number: u8| value.replace('#', &number.to_string());
        let maas = Setup::new().start_simulator();
        let workspace = Workspace::new(&maas);
        workspace.config(&two_in_turn(kind, [1, 2].map(|n| arguments.replace("VALUE", &value(n)))));
        let mut theirs = String::new();
        apply_around(&workspace, path, |maas| {
            if gap {
                maas.api.send("DELETE", &make(maas, path, field, &value(3)), &[]);
            }
            theirs = make(maas, path, field, &value(2));
            maas.sandbox().inject(json!({"fault": "drop", "method": "POST", "path": path}));
        });
        workspace.destroy().assert_ok();
        deleted.extend(maas.api.find(&theirs).is_none().then_some(kind));
    }
    assert_eq!(deleted, [""; 0]);
}

#[test]
fn what_came_after_the_first_list_outlives_the_destroy() {
    theirs_outlives_the_destroy(&KINDS, false);
}

#[test]
fn so_does_a_subnet_a_key_or_a_zone_after_a_gap_in_the_ids() {
    theirs_outlives_the_destroy(&KINDS[..3], true);
}

#[test]
fn a_later_create_whose_reply_is_lost_is_recognised_after_a_gap_and_a_latecomer() {
    for (kind, path, arguments, field, value) in KINDS {
        let value = |number: u8| value.replace('#', &number.to_string());
        let maas = Setup::new().start_simulator();
        let workspace = Workspace::new(&maas);
        workspace.config(&two_in_turn(kind, [1, 2].map(|n| arguments.replace("VALUE", &value(n)))));
        let count = || maas.api.get(path).as_array().unwrap().len();
        let before = count();
        let run = apply_around(&workspace, path, |maas| {
            maas.api.send("DELETE", &make(maas, path, field, &value(4)), &[]);
            make(maas, path, field, &value(3));
            let lost = json!({"fault": "drop", "when": "after", "method": "POST", "path": path});
            maas.sandbox().inject(lost);
        });
        run.assert_ok();
        workspace.destroy().assert_ok();
        assert_eq!(count(), before + 1, "{kind}");
    }
}

#[test]
fn a_host_that_came_while_a_create_was_queued_outlives_the_destroy() {
    maas_harness::allow_warnings(&[""]);
    let maas = Setup::new().machines(0).start_simulator();
    let workspace = Workspace::new(&maas);
    workspace.provider("max_concurrent_requests = 1").config(
        r#"resource "maas_machine" "it" {
          count           = 4
          hostname        = "h${count.index}"
          pxe_mac_address = "52:54:00:aa:00:0${count.index}"
          power_type      = "manual"
          deployed        = true
        }"#,
    );
    let run = apply_around(&workspace, "machines/", |maas| {
        let first = maas.api.get("machines/")[0]["hostname"].clone();
        for number in (0..4).filter(|number| first != format!("h{number}")) {
            let (name, mac) = (format!("h{number}"), format!("52:54:00:aa:00:0{number}"));
            let form = [("hostname", &*name), ("mac_addresses", &mac), ("deployed", "true")];
            maas.api.post("machines/", &[&form[..], &[("architecture", "amd64/generic")]].concat());
        }
        let lost = json!({"fault": "drop", "method": "POST", "path": "machines/", "count": 3});
        maas.sandbox().inject(lost);
        // A create looks again only after a second in the queue.
        std::thread::sleep(Duration::from_millis(1200));
    });
    run.check(workspace.state().managed().count() == 1, "only the first host is ours");
    workspace.destroy().assert_ok();
    assert_eq!(maas.api.get("machines/").as_array().unwrap().len(), 3);
}

/// Deletes `theirs` while the first of two resources is made. The second has its key.
fn the_second_is_made_anew(config: &str, path: &str, theirs: impl Fn(&Maas) -> String) {
    for adopts in [true, false] {
        let maas = Setup::new().start_simulator();
        let (theirs, workspace) = (theirs(&maas), Workspace::new(&maas));
        workspace.provider(&format!("adopt_existing = {adopts}")).config(config);
        apply_around(&workspace, path, |maas| drop(maas.api.send("DELETE", &theirs, &[])))
            .assert_ok();
        workspace.plan().assert_empty();
    }
}

#[test]
fn what_went_after_the_first_list_is_neither_adopted_nor_in_the_way() {
    for (kind, path, arguments, field, value) in KINDS {
        let value = |number: u8| value.replace('#', &number.to_string());
        let config = two_in_turn(kind, [1, 2].map(|n| arguments.replace("VALUE", &value(n))));
        the_second_is_made_anew(&config, path, |maas| make(maas, path, field, &value(2)));
    }
}

fn with_form(kind: &str, path: &str, arguments: &str, form: &[(&str, &str)]) {
    let config = two_in_turn(kind, ["1", "2"].map(|number| arguments.replace('#', number)));
    the_second_is_made_anew(&config, path, |maas| {
        format!("{path}{}/", maas.api.post(path, form)["id"])
    });
}

#[test]
fn a_range_that_went_is_made_anew() {
    let arguments =
        "subnet = \"10.20.0.0/16\"\nstart_ip = \"10.20.20#.1\"\nend_ip = \"10.20.20#.9\"";
    let config = two_in_turn("iprange", ["1", "2"].map(|number| arguments.replace('#', number)));
    the_second_is_made_anew(&config, "ipranges/", |maas| {
        let subnet = maas.api.post("subnets/", &[("cidr", "10.20.0.0/16")])["id"].to_string();
        let (start, end) = (("start_ip", "10.20.202.1"), ("end_ip", "10.20.202.9"));
        let form = [("subnet", &*subnet), ("type", "reserved"), start, end];
        format!("ipranges/{}/", maas.api.post("ipranges/", &form)["id"])
    });
}

#[test]
fn a_snippet_that_went_is_made_anew() {
    let arguments = "name = \"s#\"\nvalue = \"default-lease-time 600;\"";
    let form = [("name", "s2"), ("value", "default-lease-time 600;")];
    with_form("dhcp_snippet", "dhcp-snippets/", arguments, &form);
}

#[test]
fn a_boot_source_that_went_is_made_anew() {
    let keyring = "/usr/share/keyrings/ubuntu-cloudimage-keyring.gpg";
    let arguments =
        format!("url = \"http://m#.example/\"\nkeyring_filename = {keyring:?}\nadditional = true");
    let form = [("url", "http://m2.example/"), ("keyring_filename", keyring)];
    with_form("boot_source", "boot-sources/", &arguments, &form);
}

#[test]
fn an_email_address_that_a_latecomer_took_is_named_as_the_cause() {
    let maas = Setup::new().start_simulator();
    let workspace = Workspace::new(&maas);
    let user = |it| format!("name = \"{it}\"\nemail = \"{it}@example.com\"\npassword_wo = \"p\"");
    workspace.config(&two_in_turn("user", ["a", "b"].map(user)));
    let run = apply_around(&workspace, "users/", |maas| {
        let email = ("email", "b@example.com");
        let form = [("username", "c"), email, ("password", "p"), ("is_superuser", "0")];
        maas.api.post("users/", &form);
    });
    run.assert_errors(&[("email", "The email address is taken")]);
}
