//! A new name for a host reinstalls nothing, and the name of another machine replaces the instance.

use maas_harness::{Action::*, Run, rack, recording};

use crate::*;

const MACHINE: &str = r#"
    resource "maas_machine" "m" {
      hostname        = "NAME"
      pxe_mac_address = "52:54:00:77:00:01"
      power_type      = "manual"
    }
"#;

fn asking(name: &str, more: &str) -> String {
    format!(
        "resource \"maas_instance\" \"a\" {{\n{more}\nallocate_params {{ hostname = {name} }}\n}}\n"
    )
}

/// Applies, and checks that nothing was replaced, warned of or switched.
fn rename(workspace: &Workspace, config: &str) -> Run {
    let sandbox = workspace.maas.sandbox();
    sandbox.clear_logs();
    let run = workspace.config(config).apply();
    run.assert_ok().check(run.warnings().is_empty(), "it warns");
    run.check(run.changes().iter().all(|it| it.action == Update), "it does more than update");
    assert_eq!((sandbox.status_log().len(), sandbox.power_log().len()), (0, 0));
    workspace.plan().assert_empty();
    run
}

#[test]
fn an_instance_follows_the_rename_of_its_machine() {
    let Some(maas) = sandbox(1).start() else { return };
    let config = |name: &str| {
        MACHINE.replace("NAME", name)
            + &asking("maas_machine.m.hostname", "")
            + "output \"fqdn\" { value = maas_instance.a.fqdn }"
    };
    let workspace = workspace(&maas, &config("old"));
    workspace.apply().assert_ok();
    rename(&workspace, &config("new"));
    assert_eq!(workspace.state().output("fqdn"), "new.maas");
}

#[test]
fn a_move_to_another_domain_replaces_nothing_that_has_the_fqdn() {
    let Some(maas) = sandbox(1).start() else { return };
    let config = |domain: &str| {
        let domain = format!("domain = {domain}");
        MACHINE.replace("\"NAME\"", &format!("\"metal\"\n{domain}"))
            + &asking("maas_machine.m.fqdn", "")
            + &asking("\"node-0001\"", &domain).replace("\"a\"", "\"b\"")
            + r#"
                resource "maas_dns_domain" "lab" { name = "lab.example" }
                resource "maas_interface_physical" "b" {
                  machine     = maas_instance.b.fqdn
                  mac_address = "52:54:01:00:01:02"
                }
            "#
    };
    let workspace = workspace(&maas, &config("\"maas\""));
    workspace.apply().assert_ok();
    rename(&workspace, &config("maas_dns_domain.lab.name"));
    let fqdns = ["metal", "node-0001"].map(|host| text(&maas.api.machine(host)["fqdn"]));
    assert_eq!(fqdns, ["metal.lab.example", "node-0001.lab.example"]);
}

#[test]
fn every_type_that_names_a_machine_follows_its_rename() {
    let maas = recording::setup().start_sandbox();
    let second =
        |name: &str| format!("resource \"maas_machine\" \"second\" {{ hostname = \"{name}\" }}\n");
    let all = include_str!("../compat/every-type.tf")
        .replace("maas_machine.commissioned.id", "maas_machine.commissioned.hostname")
        .replace("\"node-0002\"", "maas_machine.second.fqdn");
    let import = "import {\nto = maas_machine.second\nid = \"node-0002\"\n}";
    let workspace = workspace(&maas, &(all.clone() + &second("node-0002") + import));
    let run = workspace.apply();
    run.assert_ok().assert_warning("replaces part of the storage layout");
    run.assert_warning("takes over maas_package_repository");
    let renamed = all.replace("= \"commissioned\"", "= \"first\"");
    let run = rename(&workspace, &(renamed + &second("second")));
    for address in ["maas_interface_bond.main", "maas_raid.system", "maas_machine_network.whole"] {
        assert_eq!(run.action(address), Update);
    }
}

#[test]
fn a_row_of_a_rack_is_renamed_with_moved_blocks() {
    let Some(maas) = rack::setup().start() else { return };
    let workspace = rack::workspace(&maas);
    workspace.apply().assert_ok();
    let moved = ["maas_machine", "maas_instance"].map(|kind| {
        let at = |name: &str| format!("module.rack.{kind}.host[\"{name}\"]");
        format!("moved {{\nfrom = {}\nto = {}\n}}\n", at("r12-osd02"), at("r12-osd22"))
    });
    workspace.write("moved.tf", moved.concat());
    workspace.write("rack.csv", rack::SHEET.replace("r12-osd02", "r12-osd22"));
    maas.sandbox().clear_logs();
    workspace.apply().assert_ok();
    assert!(maas.sandbox().status_log().is_empty());
    assert!(rack::is_deployed(&maas, ("r12-osd22", "192.0.2.102")));
}

#[test]
fn a_name_that_is_written_out_twice_is_followed_too() {
    let Some(maas) = sandbox(1).start() else { return };
    let network = r#"
        resource "maas_machine_network" "n" {
          machine   = "NAME"
          ethernets = { eth0 = { auto = ["10.20.0.0/16"] } }
        }
    "#;
    let workspace = workspace(&maas, "");
    let mut config = String::new();
    // Nothing orders them, so they are created one at a time.
    for part in [MACHINE, network, &asking("\"NAME.maas\"", "")] {
        config += part;
        workspace.config(&config.replace("NAME", "old")).apply().assert_ok();
    }
    rename(&workspace, &config.replace("NAME", "new"));
}

#[test]
fn the_instance_renames_its_host_or_follows_maas_but_not_to_another_machine() {
    let Some(maas) = sandbox(2).start() else { return };
    let id = &maas.machines[0];
    let workspace = workspace(&maas, &asking("\"node-0001\"", ""));
    workspace.apply().assert_ok();
    maas.api.put(&format!("machines/{id}/"), &[("hostname", "web")]);
    workspace.plan().assert_empty();
    rename(&workspace, &asking("\"web\"", ""));

    let run = maas.without_writes(|| workspace.config(&asking("\"wbe\"", "")).apply());
    run.assert_actions(&[("*", Update)]).assert_warning("replaces nothing");
    run.assert_errors(&[("", "\"wbe\"")]);
    let run = workspace.config(&asking("\"node-0002\"", "")).plan();
    run.assert_actions(&[("*", Replace)]).assert_warning("will be released");

    let network = "resource \"maas_machine_network\" \"n\" {\nmachine = maas_instance.a.fqdn\n\
                   ethernets = { eth0 = { auto = [\"10.20.0.0/16\"] } }\n}";
    let own = |name: &str| asking(&format!("\"{name}\""), &format!("hostname = \"{name}\""));
    workspace.config(&(own("web") + network)).apply().assert_ok();
    rename(&workspace, &(own("db") + network));
    workspace.config(&own("db")).apply().assert_ok();
    workspace.run(&["apply", "-json", "-auto-approve", "-replace=maas_instance.a"]).assert_ok();
    assert_eq!(maas.api.machine(id)["hostname"], "db");
}

#[test]
fn the_new_name_of_another_machine_is_a_replacement() {
    let Some(maas) = sandbox(1).start() else { return };
    let workspace =
        workspace(&maas, &(MACHINE.replace("NAME", "old") + &asking("\"node-0001\"", "")));
    workspace.apply().assert_ok();
    let config = MACHINE.replace("NAME", "new") + &asking("maas_machine.m.hostname", "");
    let run = workspace.config(&config).apply();
    run.assert_ok().assert_actions(&[("maas_machine.m", Update), ("maas_instance.a", Replace)]);
    run.assert_warning("will be released").check(run.distinct_warnings().len() == 1, "it warns");
    assert_eq!(maas.api.machine("new")["status_name"], "Deployed");
}

#[test]
fn a_plan_warns_if_a_machine_takes_back_the_name_that_its_instance_gives_it() {
    let domain = "resource \"maas_dns_domain\" \"lab\" { name = \"lab.example\" }\n";
    for (own, given, fqdn) in [
        ("\"metal\"", "hostname = \"web\"", "web.maas"),
        ("\"metal\"\ndomain = \"maas\"", "domain = maas_dns_domain.lab.name", "metal.lab.example"),
    ] {
        let Some(maas) = sandbox(1).start() else { return };
        let config = |own: &str| {
            MACHINE.replace("\"NAME\"", own)
                + domain
                + &asking("null", given).replace("hostname = null", "system_id = maas_machine.m.id")
        };
        let workspace = workspace(&maas, &config(own));
        workspace.apply().assert_ok();
        workspace.plan().assert_ok().assert_warning("The machine is named twice");
        workspace.config(&config("null")).apply().assert_ok();
        workspace.plan().assert_empty();
        assert_eq!(workspace.state()["maas_instance.a"]["fqdn"], fqdn);
    }
}

#[test]
fn an_instance_that_ignores_changes_lets_its_machine_be_renamed() {
    let Some(maas) = sandbox(1).start() else { return };
    let instance = asking("maas_machine.m.hostname", "lifecycle { ignore_changes = [hostname] }");
    let workspace = workspace(&maas, &(MACHINE.replace("NAME", "old") + &instance));
    workspace.apply().assert_ok();
    rename(&workspace, &(MACHINE.replace("NAME", "new") + &instance));
    assert_eq!(maas.api.machine("new")["status_name"], "Deployed");
}
