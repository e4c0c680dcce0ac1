use maas_harness::{Action::*, Lifecycle, Need, Setup, Step, Workspace};

use crate::*;

fn every_type(version: &str) {
    let Some(maas) = Setup::new().version(version).start() else { return };
    let config = |both: &str, ttl: u32, text: &str, alias: &str, more: &str| {
        format!(
            r#"
            resource "maas_dns_domain" "a" {{ name = "${{local.prefix}}.test" }}
            resource "maas_dns_domain" "apps" {{ name = "apps.${{maas_dns_domain.a.name}}" }}
            locals {{
              zone = maas_dns_domain.a.name
              ip   = [for n in range(9) : cidrhost(local.cidr[0], n)]
              ip6  = cidrhost(local.cidr6[0], 4096)
              records = {{
                four  = ["A", "www", local.ip[1]]
                six   = ["AAAA", "www", upper(local.ip6)]
                apex  = ["A", "@", local.ip[1]]
                mx    = ["MX", "www", "10 mail.example.test"]
                ns    = ["NS", "sub", "ns.example.test"]
                srv   = ["SRV", "_sip._tcp", "0 5 5060 sip.example.test"]
                sshfp = ["SSHFP", "www", "4 1 ${{sha1("key")}}"]
              }}
            }}
            resource "maas_dns_record" "each" {{
              for_each = local.records
              type     = each.value[0]
              name     = each.value[1]
              domain   = maas_dns_domain.a.id
              data     = each.value[2]
            }}
            resource "maas_dns_record" "both" {{
              type = "A/AAAA"
              fqdn = "Both.${{local.zone}}."
              data = join(" ", [for n in {both} : local.ip[n]])
              ttl  = {ttl}
            }}
            resource "maas_dns_record" "wildcard" {{
              type   = "CNAME"
              name   = "*"
              domain = maas_dns_domain.apps.name
              data   = "www.${{local.zone}}"
            }}
            resource "maas_dns_record" "text" {{
              type = "TXT"
              fqdn = "_dmarc.${{local.zone}}"
              data = {text:?}
              ttl  = {ttl}
            }}
            resource "maas_dns_record" "alias" {{
              type = "CNAME"
              data = "www"
              {alias}
            }}
            {more}"#
        )
    };
    let record = |label: &str, r#type: &str, name: &str, data: &str| {
        format!(
            "resource \"maas_dns_record\" \"{label}\" {{\n type = \"{type}\"\n \
             fqdn = \"{name}.${{local.zone}}\"\n data = \"{data}\"\n}}\n"
        )
    };
    let by_fqdn = r#"fqdn = "a.b.${local.zone}""#;
    let by_name = |name: &str| format!("name = \"{name}\"\ndomain = local.zone");
    let refused = [
        record("deep", "A", "*.web", "192.0.2.9"),
        record("again", "A", "www", "192.0.2.9"),
        record("alias2", "CNAME", "www", "elsewhere"),
    ];
    let (both, text) = ("maas_dns_record.both", "maas_dns_record.text");
    let odd = "v=DMARC1; a+b&c=\"é\" 100%";
    Lifecycle::new(&maas).leave_alone("maas_dns_domain").run([
        Step::apply(config("[3, 2]", 60, "one", by_fqdn, ""), &[("*", Create)]),
        Step::fail(
            config("[3, 2]", 60, "one", by_fqdn, &refused.concat()),
            &[("fqdn", "needs the domain web."), ("", "id = \"A:"), ("data", "cannot coexist")],
        ),
        // The same name in another form is no change.
        Step::apply(
            config("[2, 4]", 0, odd, &by_name("a.b"), ""),
            &[(both, Update), (text, Update)],
        ),
        Step::check(|_| assert!(!reserved(&maas).contains(&maas.ip(0, 3)))),
        Step::apply(
            config("[4, 2]", 30, odd, &by_name("c"), ""),
            &[(both, Update), (text, Update), ("maas_dns_record.alias", Replace)],
        ),
    ]);
    assert_eq!(own_reserved(&maas), [""; 0]);
}

#[test]
fn every_type_on_3_7() {
    every_type("3.7");
}

#[test]
fn every_type_on_3_4() {
    every_type("3.4");
}

#[test]
fn bad_records_fail_at_plan_time() {
    let maas = Maas::start();
    let config = r#"
        resource "maas_dns_record" "unnamed" {
          type = "TXT"
          data = "x"
        }
        resource "maas_dns_record" "family" {
          type = "AAAA"
          fqdn = "a.maas"
          data = "2001:db8::1 192.0.2.1"
        }
        resource "maas_dns_record" "name" {
          type = "TXT"
          fqdn = "a b.maas"
          data = "x"
        }"#;
    Workspace::new(&maas).config(config).plan().assert_errors(&[
        ("", "Set either `fqdn`"),
        ("data", "\"192.0.2.1\" is not an address for type AAAA"),
        ("fqdn", "not a DNS name"),
    ]);
}

#[test]
fn an_import_by_name_changes_nothing_and_a_destroy_spares_other_records() {
    let Some(maas) = Setup::new().needs(Need::Disposable).start() else { return };
    maas.api.post("domains/", &[("name", "apps.maas")]);
    let name = [("name", "*"), ("domain", "apps.maas")];
    maas.api.post("dnsresources/", &[name[0], name[1], ("ip_addresses", "192.0.2.1")]);
    let text = [name[0], name[1], ("rrtype", "TXT"), ("rrdata", "theirs")];
    let theirs = maas.api.post("dnsresourcerecords/", &text);
    let workspace = Workspace::new(&maas);
    workspace.config(
        r#"
        import {
          to = maas_dns_record.a
          id = "A/AAAA:*.apps.maas"
        }
        resource "maas_dns_record" "a" {
          type   = "A/AAAA"
          name   = "*.apps"
          domain = "maas"
          data   = "192.0.2.1"
        }"#,
    );
    maas.without_writes(|| workspace.apply()).assert_ok();
    workspace.plan().assert_empty();
    workspace.destroy().assert_ok();
    assert_eq!(maas.api.get(&format!("dnsresourcerecords/{}/", theirs["id"]))["rrdata"], "theirs");
    assert_eq!(addresses_of(&maas, "*.apps.maas"), Some(Vec::new()));
}
