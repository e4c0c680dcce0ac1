//! MAAS copies a record's data into the zone file, so what it holds must be in that syntax.

use maas_harness::{Action::*, Need, Setup, Workspace, json};

use crate::*;

const CONFIG: &str = r#"
    variable "records" { type = map(list(string)) }
    resource "maas_dns_record" "each" {
      for_each = var.records
      name     = each.key
      domain   = "maas"
      type     = each.value[0]
      data     = each.value[1]
    }"#;

fn configure<'a>(workspace: &'a Workspace, records: Value) -> &'a Workspace<'a> {
    workspace.config(CONFIG).variables(json!({"records": records}))
}

fn held(maas: &Maas, name: &str) -> Value {
    let records = maas.api.get("dnsresourcerecords/");
    let fqdn = format!("{name}.maas");
    items(&records).iter().find(|record| record["fqdn"] == *fqdn).unwrap().clone()
}

fn start() -> Option<Maas> {
    Setup::new().needs(Need::Disposable).machines(1).start()
}

#[test]
fn data_is_sent_as_a_zone_file_needs_it() {
    let Some(maas) = start() else { return };
    maas.api.post("domains/", &[("name", "apps.maas")]);
    let (long, split) = ("k".repeat(256), format!("\"{}\" \"k\"", "k".repeat(255)));
    let cases = [
        ("mx", "MX", "10 Mail.example.test", "10 mail.example.test."),
        ("_sip._tcp", "SRV", "0  5 5060 sip.maas", "0 5 5060 sip.maas."),
        ("_none._tcp", "SRV", "0 0 0 .", "0 0 0 ."),
        ("sub", "NS", "ns", "ns.maas."),
        ("short", "CNAME", "www", "www"),
        ("apex", "CNAME", "@", "maas."),
        ("below", "CNAME", "web.apps", "web.apps.maas."),
        ("*.apps", "CNAME", "www", "www.maas."),
        ("spf", "TXT", "v=spf1 mx -all", r#""v=spf1 mx -all""#),
        ("odd", "TXT", r#"a;b "c" d\é"#, r#""a;b \"c\" d\\\195\169""#),
        ("quoted", "TXT", r#""a b" "c""#, r#""a b" "c""#),
        ("long", "TXT", &long, &split),
    ];
    let workspace = Workspace::new(&maas);
    let records = cases.iter().map(|(name, kind, data, _)| (*name, json!([kind, data])));
    configure(&workspace, records.collect()).apply().assert_ok();
    for (name, _, _, rrdata) in cases {
        assert_eq!(held(&maas, name)["rrdata"], rrdata);
    }
    workspace.plan().assert_empty();

    let respelled = cases.iter().map(|(name, kind, _, rrdata)| (*name, json!([kind, rrdata])));
    configure(&workspace, respelled.collect()).plan().assert_empty();
}

#[test]
fn only_a_record_that_is_served_wrong_is_sent_again() {
    let Some(maas) = start() else { return };
    let cases = [
        ("mx", "MX", "10 mail.example.test", "10 mail.example.test."),
        ("dmarc", "TXT", "v=DMARC1; p=none", r#""v=DMARC1; p=none""#),
        ("broken", "TXT", r#"5" disk"#, r#""5\" disk""#),
        ("right-ns", "NS", "ns", "ns"),
        ("right-escaped", "TXT", r"a\;b", r"a\;b"),
        ("right-word", "TXT", "café:1", "café:1"),
        ("right-below", "CNAME", "a.b", "a.b"),
    ];
    let form = [("name", "a.b"), ("domain", "maas"), ("rrtype", "TXT"), ("rrdata", "x")];
    maas.api.post("dnsresourcerecords/", &form);
    let workspace = Workspace::new(&maas);
    let records = cases.iter().map(|(name, kind, data, _)| (*name, json!([kind, data])));
    configure(&workspace, records.collect()).apply().assert_ok();
    // As a tool leaves them that sends the data unchanged.
    for (name, _, data, _) in cases {
        let path = format!("dnsresourcerecords/{}/", held(&maas, name)["id"]);
        maas.api.put(&path, &[("rrdata", data)]);
    }

    let mended = [("maas_dns_record.each[\"right-*", NoOp), ("*", Update)];
    workspace.apply().assert_ok().assert_actions(&mended);
    for (name, _, _, rrdata) in cases {
        assert_eq!(held(&maas, name)["rrdata"], rrdata);
    }
    workspace.plan().assert_empty();
}

#[test]
fn an_import_is_compared_by_meaning_and_the_case_of_text_counts() {
    let Some(maas) = start() else { return };
    let (workspace, mut imports) = (Workspace::new(&maas), String::new());
    for (name, kind, rrdata) in [("mx", "MX", "10 Mail.example.test."), ("t", "TXT", "\"a.b c\"")] {
        let form = [("name", name), ("domain", "maas"), ("rrtype", kind), ("rrdata", rrdata)];
        maas.api.post("dnsresourcerecords/", &form);
        imports += &format!(
            "import {{\n to = maas_dns_record.each[{name:?}]\n id = \"{kind}:{name}.maas\"\n}}\n"
        );
    }
    let records = |text| json!({"mx": ["MX", "10 mail.example.test"], "t": ["TXT", text]});
    configure(&workspace, records("a.b c")).write("imports.tf", imports);
    maas.without_writes(|| workspace.apply()).assert_ok().assert_actions(&[("*", Import)]);
    let run = configure(&workspace, records("A.b c")).apply();
    run.assert_ok().assert_actions(&[("maas_dns_record.each[\"t\"]", Update)]);
    assert_eq!(held(&maas, "t")["rrdata"], "\"A.b c\"");
}

#[test]
fn what_would_not_be_served_is_refused() {
    let Some(maas) = start() else { return };
    let workspace = Workspace::new(&maas);
    let records = json!({
        "@": ["CNAME", "www"],
        "*": ["NS", "ns"],
        "_mail": ["MX", "10 mail"],
        "address": ["MX", "10 192.0.2.1"],
        "fields": ["SRV", "5060 sip"],
        "key": ["SSHFP", "4 2 0123abcd"],
        "huge": ["TXT", "x".repeat(70_000)],
        "zeros": ["A", "192.0.2.021"],
    });
    configure(&workspace, records).plan().assert_errors(&[
        ("name", "own name cannot be a CNAME"),
        ("name", "cannot have an NS record"),
        ("name", "only letters, digits and inner dashes"),
        ("data", "192.0.2.1 is an address"),
        ("data", "a priority, a weight, a port and a name"),
        ("data", "64 for type 2, not 8"),
        ("data", "holds up to 64000 bytes"),
        ("data", "leading zeros"),
    ]);

    let form = [("name", "alias"), ("domain", "maas"), ("rrtype", "CNAME"), ("rrdata", "www")];
    maas.api.post("dnsresourcerecords/", &form);
    let machine = text(&maas.api.get("machines/")[0]["hostname"]);
    configure(&workspace, json!({machine: ["CNAME", "www"]})).write(
        "more.tf",
        r#"resource "maas_dns_record" "apex" {
             type = "CNAME"
             fqdn = "maas"
             data = "www"
           }
           resource "maas_ip_address" "a" {
             ip_address = "10.20.9.1"
             hostname   = "alias"
           }"#,
    );
    maas.without_writes(|| workspace.apply()).assert_errors(&[
        ("name", "is the name of the machine"),
        ("fqdn", "own name cannot be a CNAME"),
        ("hostname", "is a CNAME for www"),
    ]);
}
