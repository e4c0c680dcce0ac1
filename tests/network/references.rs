//! How a reference is spelled never costs a write, and a wrong one never costs the object.

use maas_harness::Action::*;
use maas_harness::{Maas, Need, Setup, Workspace, allow_warnings, text};

fn vlan(fabric: &str) -> String {
    format!("resource \"maas_vlan\" \"a\" {{\n fabric = {fabric}\n vid = local.vid[0]\n}}\n")
}

#[test]
fn a_reference_replaces_only_when_it_means_another_object() {
    allow_warnings(&["Unknown fabric"]);
    let maas = Maas::start();
    let fabric = maas.api.post("fabrics/", &[("name", &maas.name("a"))]);
    let workspace = Workspace::new(&maas);
    workspace.config(&vlan("\"${local.prefix}-a\"")).apply().assert_ok();
    workspace.config(&vlan(&text(&fabric["id"]))).plan().assert_empty();

    let typo = maas.without_writes(|| workspace.config(&vlan("\"no-such-fabric\"")).apply());
    typo.assert_errors(&[("fabric", "There is no fabric \"no-such-fabric\"")]);
    assert_eq!(workspace.state()["maas_vlan.a"]["fabric"], maas.name("a"));

    let other = "resource \"maas_fabric\" \"b\" { name = \"${local.prefix}-b\" }\n";
    let run = workspace.config(&(vlan("maas_fabric.b.name") + other)).apply();
    run.assert_ok().assert_actions(&[("maas_fabric.b", Create), ("maas_vlan.a", Replace)]);
}

#[test]
fn a_number_that_is_one_objects_id_and_anothers_name_is_refused() {
    let Some(maas) = Setup::new().needs(Need::Disposable).start() else { return };
    let fabric = text(&maas.api.post("fabrics/", &[("name", &maas.name("a"))])["id"]);
    maas.api.post("fabrics/", &[("name", &fabric)]);
    let workspace = Workspace::new(&maas);
    workspace.config(&vlan(&fabric)).apply().assert_errors(&[("fabric", "could mean")]);
}

#[test]
fn imports_by_natural_key_plan_no_change() {
    let maas = Maas::start();
    let fabric = text(&maas.api.post("fabrics/", &[("name", &maas.name("a"))])["id"]);
    maas.api.post("spaces/", &[("name", &maas.name("a"))]);
    maas.api.post("domains/", &[("name", &maas.name("a.example")), ("authoritative", "false")]);
    maas.api.post(
        "subnets/",
        &[("cidr", &maas.cidr(0)), ("fabric", &fabric), ("name", &maas.name("a"))],
    );
    let (start, end) = (maas.ip(0, 5), maas.ip(0, 6));
    maas.api.post("ipranges/", &[("type", "reserved"), ("start_ip", &start), ("end_ip", &end)]);
    let name = "name = \"${local.prefix}-a\"";
    let range = format!("subnet = local.cidr[0]\nstart_ip = \"{start}\"\nend_ip = \"{end}\"");
    let config = |mtu: &str| -> String {
        let untagged = format!("fabric = \"${{local.prefix}}-a\"\nvid = 0\n{mtu}");
        [
            ("fabric", maas.name("a"), name),
            ("space", maas.name("a"), name),
            ("dns_domain", maas.name("a.example"), "name = \"${local.prefix}-a.example\""),
            ("vlan", maas.name("a:0"), &untagged),
            ("subnet", maas.cidr(0), "cidr = local.cidr[0]"),
            ("iprange", format!("{start}-{end}"), &range),
            ("subnet_ip_range", format!("{start}:{end}"), &range),
        ]
        .map(|(kind, id, body)| {
            format!("import {{\nto = maas_{kind}.a\nid = \"{id}\"\n}}\nresource \"maas_{kind}\" \"a\" {{\n{body}\n}}\n")
        })
        .concat()
    };
    let workspace = Workspace::new(&maas);
    maas.without_writes(|| workspace.config(&config("")).apply()).assert_actions(&[("*", Import)]);
    workspace.config(&config("mtu = 9000")).apply().assert_actions(&[("maas_vlan.a", Update)]);
    assert_eq!(maas.api.get(&format!("fabrics/{fabric}/vlans/0/"))["mtu"], 9000);
}

#[test]
fn imports_by_identity() {
    let Some(maas) = Setup::new().needs(Need::Identity).start() else { return };
    let id = text(&maas.api.post("fabrics/", &[("name", &maas.name("a"))])["id"]);
    let workspace = Workspace::new(&maas);
    workspace.config(&format!(
        r#"
        import {{
          to       = maas_fabric.a
          identity = {{ id = "{id}" }}
        }}
        resource "maas_fabric" "a" {{ name = "${{local.prefix}}-a" }}"#
    ));
    workspace.apply().assert_ok().assert_actions(&[("*", Import)]);
    assert_eq!(workspace.state()["maas_fabric.a"].identity["id"], id);
}
