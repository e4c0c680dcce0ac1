//! A destroy never takes with it what it does not own.

use maas_harness::{Action, Maas, Need, Setup, Workspace, allow_warnings, text};

#[test]
fn objects_in_use_warn_at_plan_and_are_refused_at_apply() {
    let maas = Maas::start();
    let workspace = Workspace::new(&maas);
    let config = |keep: bool| {
        format!(
            r#"
            resource "maas_fabric" "a" {{
              name            = "${{local.prefix}}-a"
              keep_on_destroy = true
            }}
            resource "maas_fabric" "b" {{
              name            = "${{local.prefix}}-b"
              keep_on_destroy = {keep}
            }}
            resource "maas_space" "a" {{
              name            = "${{local.prefix}}-a"
              keep_on_destroy = {keep}
            }}
            resource "maas_dns_domain" "a" {{
              name            = "${{local.prefix}}.example"
              keep_on_destroy = {keep}
            }}
            resource "maas_vlan" "a" {{
              fabric          = maas_fabric.a.id
              vid             = local.vid[0]
              keep_on_destroy = {keep}
            }}
            resource "maas_subnet" "a" {{
              cidr            = local.cidr[0]
              fabric          = maas_fabric.a.id
              keep_on_destroy = {keep}
            }}"#
        )
    };
    workspace.config(&config(false)).apply().assert_ok();
    let state = workspace.state();
    let id = |address: &str| state[address].id();
    let (host, vid) = (maas.name("host"), maas.vid(1).to_string());
    maas.api.post(
        &format!("fabrics/{}/vlans/", id("maas_fabric.b")),
        &[("vid", &vid), ("space", &id("maas_space.a"))],
    );
    let (start, end) = (maas.ip(0, 10), maas.ip(0, 11));
    maas.api.post("ipranges/", &[("type", "reserved"), ("start_ip", &start), ("end_ip", &end)]);
    let machine = maas.api.post(
        "machines/",
        &[
            ("hostname", &host),
            ("domain", &id("maas_dns_domain.a")),
            ("architecture", "amd64/generic"),
            ("mac_addresses", &maas.mac(0)),
            ("commission", "false"),
        ],
    );
    let (system_id, nic) = (text(&machine["system_id"]), &machine["interface_set"][0]["id"]);
    maas.api.put(&format!("nodes/{system_id}/interfaces/{nic}/"), &[("vlan", &id("maas_vlan.a"))]);

    let run = maas.without_writes(|| workspace.destroy());
    run.assert_errors(&[
        ("", &format!("Fabric {} is in use by VLAN {vid}", maas.name("b"))),
        ("", &format!("Space {} is in use by VLAN {vid}", maas.name("a"))),
        ("", &format!(".example is in use by machine {host}")),
        ("", &format!("of fabric {} is in use by machine {host}", maas.name("a"))),
        ("", &format!("is in use by reserved range {start}-{end}")),
    ]);

    maas.without_writes(|| {
        workspace.config(&config(true)).apply().assert_ok();
        workspace.destroy().assert_ok();
    });
    assert_eq!(workspace.state().managed().count(), 0);
}

#[test]
fn a_successor_that_adopted_the_object_keeps_it() {
    let maas = Maas::start();
    let workspace = Workspace::new(&maas);
    workspace.provider("adopt_existing = true").config(
        r#"
        resource "maas_space" "a" {
          name = "${local.prefix}-a"
          lifecycle { create_before_destroy = true }
        }"#,
    );
    workspace.apply().assert_ok();
    let run = maas.without_writes(|| {
        workspace.run(&["apply", "-json", "-auto-approve", "-replace=maas_space.a"])
    });
    run.assert_ok();
    maas.api.get(&format!("spaces/{}/", workspace.state()["maas_space.a"].id()));
}

#[test]
fn maas_keeps_its_own_defaults() {
    allow_warnings(&["The default domain changes"]);
    let Some(maas) = Setup::new().needs(Need::Disposable).start() else { return };
    let workspace = Workspace::new(&maas);
    workspace.provider("adopt_existing = true").config(
        r#"
        resource "maas_fabric" "first" { name = "fabric-0" }
        resource "maas_dns_domain" "first" {
          name          = "maas"
          authoritative = true
        }
        resource "maas_dns_domain" "ours" {
          name       = "${local.prefix}.example"
          is_default = true
        }"#,
    );
    workspace.apply().assert_ok().assert_actions(&[("*", Action::Create)]);
    assert_eq!(maas.api.get("domains/0/")["is_default"], false);
    workspace.destroy().assert_ok();
    assert_eq!(maas.api.get("domains/0/")["is_default"], true);
    assert_eq!(maas.api.get("fabrics/0/")["name"], "fabric-0");
}
