//! Names that MAAS refuses or rewrites. `name-rules.jsonl` among the recordings has its side.

use maas_harness::{Action::*, Lifecycle, Maas, Need, Setup, Step, Workspace, oracle};

#[test]
fn a_name_that_maas_would_refuse_fails_validation() {
    let on = |arguments: &str| format!("machine = \"a\"\n{arguments}");
    let nic = "mac_address = \"52:54:00:00:00:01\"";
    let cases = [
        ("fabric", String::new(), "name", "a b"),
        ("fabric", "name = \"a\"".into(), "class_type", "10/25g"),
        ("vlan", "fabric = \"0\"\nvid = 5".into(), "name", "a & b"),
        ("subnet", "cidr = \"192.0.2.0/24\"".into(), "name", "a (b)"),
        ("zone", String::new(), "name", "a!b"),
        ("zone", String::new(), "name", ""),
        ("resource_pool", String::new(), "name", "-gpu"),
        ("dns_domain", String::new(), "name", "bad_name.test"),
        ("dns_domain", String::new(), "name", "a..test"),
        ("device", format!("network_interfaces {{ {nic} }}"), "hostname", "pdu_1"),
        ("interface_physical", on(nic), "name", "eth 0"),
        ("interface_bond", on("parents = [\"eth0\"]"), "name", "bond/0"),
        ("interface_bridge", on("parent = \"eth0\""), "name", "br#0"),
        ("interface_vlan", on("parent = \"eth0\"\nvid = 5"), "name", "eth0,5"),
    ];
    let blocks = cases.iter().enumerate().map(|(index, (kind, rest, attribute, name))| {
        format!("resource \"maas_{kind}\" \"case{index}\" {{\n{rest}\n{attribute} = {name:?}\n}}\n")
    });
    let complaints = cases.each_ref().map(|(.., name)| format!("{name:?} is not"));
    let errors: Vec<_> = cases.iter().zip(&complaints).map(|(it, text)| (it.2, &**text)).collect();
    let maas = Maas::start();
    Workspace::new(&maas).config(&blocks.collect::<String>()).plan().assert_errors(&errors);
}

#[test]
fn the_final_dot_of_a_domain_is_only_a_spelling() {
    let maas = Maas::start();
    let named = |ending: &str| {
        format!(
            r#"resource "maas_dns_domain" "a" {{ name = "${{local.prefix}}.test{ending}" }}
            resource "maas_dns_record" "a" {{
              type   = "TXT"
              name   = "hello"
              domain = maas_dns_domain.a.name
              data   = "world"
            }}"#
        )
    };
    Lifecycle::new(&maas)
        .leave_alone("maas_dns_domain")
        .run([Step::apply(named("."), &[("*", Create)]), Step::apply(named(""), &[])]);
}

#[test]
fn a_hostname_that_looks_like_an_address_is_kept() {
    let Some(maas) = Setup::new().needs(Need::Disposable).start() else { return };
    let config = r#"
        resource "maas_device" "a" {
          hostname = "192-0-2-1"
          network_interfaces { mac_address = local.mac[0] }
        }
        resource "maas_machine" "a" {
          hostname        = "192-0-2-2"
          pxe_mac_address = local.mac[1]
        }"#;
    let workspace = Workspace::new(&maas);
    workspace.config(config).apply().assert_ok();
    oracle::assert_matches(&maas, &workspace.state());
    workspace.plan().assert_empty();
    workspace.destroy().assert_ok();
}
