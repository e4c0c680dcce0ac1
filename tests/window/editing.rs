//! Windows that open and close as planned, and those that are refused.

use maas_harness::{EDIT_WINDOW, allow_warnings, json, text};

use crate::site::{Site, bond};

crate::on_both_versions!(running_hosts_are_edited_again_and_again_unharmed);

fn every_type(mtu: u32, address: u8) -> String {
    format!(
        r#"
        resource "maas_vlan" "a" {{
          fabric = "fabric-0"
          vid    = 7
        }}
        resource "maas_interface_physical" "a" {{
          count       = length(local.hosts)
          machine     = local.hosts[count.index]
          mac_address = local.mac[count.index]
          name        = "extra"
          vlan        = maas_vlan.a.id
        }}
        resource "maas_interface_bond" "a" {{
          count   = length(local.hosts)
          machine = local.hosts[count.index]
          name    = "bond0"
          parents = [maas_interface_physical.a[count.index].id]
          mtu     = {mtu}
        }}
        resource "maas_interface_vlan" "a" {{
          count   = length(local.hosts)
          machine = local.hosts[count.index]
          parent  = "eth0"
          vlan    = maas_vlan.a.id
        }}
        resource "maas_interface_bridge" "a" {{
          count   = length(local.hosts)
          machine = local.hosts[count.index]
          parent  = maas_interface_vlan.a[count.index].id
        }}
        resource "maas_interface_link" "a" {{
          count             = length(local.hosts)
          machine           = local.hosts[count.index]
          network_interface = "eth0"
          subnet            = "10.20.0.0/16"
          mode              = "STATIC"
          ip_address        = "10.20.{address}.${{count.index + 1}}"
        }}"#
    )
}

/// One host is on, one is off, and one was registered as running, without an OS or a power type.
fn running_hosts_are_edited_again_and_again_unharmed(version: &str) {
    allow_warnings(&[EDIT_WINDOW, "The interface has another link to this subnet"]);
    let mut site = Site::start(version, 2);
    site.act(1, "power_off");
    let form = [
        ("architecture", "amd64/generic"),
        ("mac_addresses", "52:54:00:99:00:01"),
        ("deployed", "true"),
    ];
    let registered = site.maas.api.post("machines/", &form);
    site.hosts.push(text(&registered["system_id"]));
    let connect = r#"resource "maas_interface_physical" "a" {
        machine     = local.hosts[2]
        mac_address = "52:54:00:99:00:01"
        vlan        = VLAN
    }"#;
    site.mark();
    let connect = connect.replace("VLAN", &text(&site.nic(0, "eth0")["vlan"]["id"]));
    site.workspace(&connect).apply().assert_ok();

    let workspace = site.workspace(&every_type(9000, 8));
    workspace.apply().assert_ok().assert_warning("opens an edit window");
    site.assert_unharmed(&workspace);

    workspace.config(&every_type(4000, 9)).apply().assert_ok();
    site.assert_unharmed(&workspace);
    for index in 0..3 {
        assert_eq!(site.nic(index, "bond0")["params"]["mtu"], 4000);
        let addresses = site.machine(index)["ip_addresses"].to_string();
        assert!(addresses.contains("10.20.9.") && !addresses.contains("10.20.8."), "{addresses}");
    }
    let unchanged = site.maas.without_writes(|| workspace.apply());
    unchanged.assert_empty().check(!unchanged.stdout.contains("edit window"), "a needless warning");

    workspace
        .config(
            r#"resource "maas_vlan" "a" {
        fabric = "fabric-0"
        vid    = 7
    }"#,
        )
        .apply()
        .assert_ok();
    site.assert_unharmed(&workspace);
    assert_eq!([site.nic(0, "bond0"), site.nic(2, "extra")], [json!(null), json!(null)]);
}

fn nics(arguments: &str) -> String {
    format!(
        r#"resource "maas_interface_physical" "a" {{
             count       = 3
             machine     = local.hosts[0]
             mac_address = "52:54:01:00:01:0${{count.index}}"
             {arguments}
           }}"#
    )
}

#[test]
fn siblings_share_a_window_and_some_changes_need_none() {
    allow_warnings(&["This takes over maas_interface_physical", EDIT_WINDOW]);
    let site = Site::start("3.7", 1);
    let workspace =
        site.workspace(&nics("name = \"lan${count.index}\"\ntags = [\"a\"]\nlink_speed = 100"));
    let run = workspace.apply();
    run.assert_ok().check(!run.stdout.contains("edit window"), "a needless warning");
    assert_eq!((site.windows_opened(), &site.nic(0, "lan2")["tags"]), (0, &json!(["a"])));

    // The siblings have started by the time that this reply arrives.
    site.maas.sandbox().inject(json!({"fault": "delay", "millis": 500, "op": "mark_broken"}));
    let (run, requests) =
        site.maas.sandbox().record(|| workspace.config(&nics("mtu = 1400")).apply());
    run.assert_ok();
    assert_eq!(site.windows_opened(), 1);
    let updates =
        requests.iter().filter(|one| one.method == "PUT" && one.path.starts_with("machines/"));
    assert_eq!(updates.count(), 3, "detach the BMC, put it back, put the OS back");
    site.assert_unharmed(&workspace);
}

#[test]
fn machines_that_a_window_could_harm_are_refused_without_a_write() {
    let mut site = Site::start("3.7", 5);
    let (maas, hosts) = (&site.maas, &site.hosts);
    site.act(0, "lock");
    site.act(1, "release");
    maas.hardware(&[&hosts[1], "released"]);
    maas.user().post(&format!("machines/{}/?op=deploy", hosts[1]), &[]);
    maas.hardware(&[&hosts[1], "deployed"]);
    let pose = |index: usize, body| {
        maas.sandbox().control("POST", &format!("machines/{}", hosts[index]), body)
    };
    pose(2, json!({"extra": {"ephemeral_deploy": true}}));
    pose(3, json!({"composed": true}));
    site.act(4, "release");
    maas.hardware(&[&hosts[4], "released"]);
    site.act(4, "deploy");
    site.mark();

    let workspace = site.workspace(&(0..5).map(|index| bond(index, 9000)).collect::<String>());
    let run = site.maas.without_writes(|| workspace.apply());
    run.assert_warning("The apply fails unless").assert_errors(&[
        ("", "it is locked"),
        ("", "deployed by user"),
        ("", "ephemeral"),
        ("", "VM host"),
        ("", "its status is Deploying"),
    ]);
    site.act(0, "unlock");
    workspace.provider("").config(&bond(0, 9000));
    let run = site.maas.without_writes(|| workspace.apply());
    run.assert_warning("edit_deployed_machines").assert_errors(&[("", "edit_deployed_machines")]);
    site.assert_unharmed(&workspace);
}
