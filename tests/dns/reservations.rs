//! A reservation goes with the last resource that uses its address, and a name has one master.

use maas_harness::{Setup, Workspace, json};

use crate::*;

fn record(name: &str, data: &str) -> String {
    format!(
        "resource \"maas_dns_record\" \"{name}\" {{\ntype = \"A\"\nfqdn = \"{name}.maas\"\ndata = \"{data}\"\n}}\n"
    )
}

fn address(arguments: &str) -> String {
    format!("resource \"maas_ip_address\" \"a\" {{\n{arguments}\n}}\n")
}

#[track_caller]
fn assert_destroy_leaves_nothing(workspace: &Workspace) {
    workspace.destroy().assert_ok();
    for list in ["ipaddresses/", "dnsresources/", "files/"] {
        assert_eq!(workspace.maas.api.get(list), json!([]), "{list}");
    }
}

#[test]
fn an_address_is_replaced_under_its_record() {
    let fixed = "ip_address = \"10.20.9.1\"\nhostname = \"vip.maas\"";
    let picked = "subnet = \"10.20.0.0/16\"";
    for (before, after) in [
        (fixed, fixed),
        (fixed, "ip_address = \"10.20.9.2\""),
        (fixed, &format!("{fixed}\nmac_address = \"52:54:00:aa:00:01\"")),
        (picked, picked),
    ] {
        let maas = Setup::new().machines(1).start_sandbox();
        let (workspace, www) =
            (Workspace::new(&maas), record("www", "${maas_ip_address.a.ip_address}"));
        workspace.config(&(address(before) + &www)).apply().assert_ok();
        workspace.config(&(address(after) + &www));
        workspace
            .run(&["apply", "-json", "-auto-approve", "-replace=maas_ip_address.a"])
            .assert_ok();
        let held = vec![workspace.state()["maas_ip_address.a"].text("ip_address")];
        assert_eq!(reserved(&maas), held, "{after}");
        assert_eq!(addresses_of(&maas, "www.maas"), Some(held));
        workspace.plan().assert_empty();
        assert_destroy_leaves_nothing(&workspace);
    }
}

#[test]
fn records_that_swap_addresses_free_both() {
    for parallelism in ["-parallelism=1", "-parallelism=10"] {
        let maas = Setup::new().machines(1).start_sandbox();
        let workspace = Workspace::new(&maas);
        for (a, b) in [("10.20.9.1", "10.20.9.2"), ("10.20.9.2", "10.20.9.1")] {
            workspace.config(&(record("a", a) + &record("b", b)));
            workspace.run(&["apply", "-json", "-auto-approve", parallelism]).assert_ok();
        }
        assert_destroy_leaves_nothing(&workspace);
    }
}

/// Leaves a record `b` whose address was reserved by a record that never saw it.
fn outliving(maas: &Maas) -> Workspace<'_> {
    let (first, second) = (Workspace::new(maas), Workspace::new(maas));
    first.config(&record("a", "10.20.9.1")).apply().assert_ok();
    second.config(&record("b", "10.20.9.1")).apply().assert_ok();
    first.destroy().assert_ok();
    assert_eq!(reserved(maas), ["10.20.9.1"]);
    second
}

#[test]
fn the_last_record_frees_what_another_run_reserved() {
    let maas = Setup::new().machines(1).start_sandbox();
    assert_destroy_leaves_nothing(&outliving(&maas));
}

#[test]
fn the_last_record_leaves_a_reservation_that_was_imported_since() {
    let maas = Setup::new().machines(1).start_sandbox();
    let (last, importer) = (outliving(&maas), Workspace::new(&maas));
    let import = "import {\nto = maas_ip_address.a\nid = \"10.20.9.1\"\n}";
    importer.config(&(address("ip_address = \"10.20.9.1\"") + import)).apply().assert_ok();
    last.destroy().assert_ok();
    importer.plan().assert_empty();
    assert_destroy_leaves_nothing(&importer);
}

#[test]
fn a_hostname_and_a_record_share_a_name_only_if_they_agree() {
    let maas = Setup::new().machines(1).start_sandbox();
    let (workspace, www) = (Workspace::new(&maas), record("www", "10.20.9.2"));
    workspace.config(&www).apply().assert_ok();
    for which in ["ip_address = \"10.20.9.1\"", "subnet = \"10.20.0.0/16\""] {
        workspace.config(&(address(&format!("{which}\nhostname = \"www\"")) + &www));
        let run = maas.without_writes(|| workspace.apply());
        run.assert_errors(&[("", "Each would undo the other")]);
    }
    let named = address("ip_address = \"10.20.9.1\"\nhostname = \"www\"");
    let both = record("www", "10.20.9.2 ${maas_ip_address.a.ip_address}");
    workspace.config(&(named + &both)).apply().assert_ok();
    workspace.plan().assert_empty();
    assert_destroy_leaves_nothing(&workspace);
}
