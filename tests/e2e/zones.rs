//! Zone files, written from MAAS's records the way MAAS writes them, as BIND reads them.

use std::fs;

use maas_harness::{Maas, Need, Setup, Workspace, cluster, items, json, paths, text};

use crate::programs::{debian, outcome, tool};

/// The seeded 10.20.0.0/16, and 192.0.2.0/24.
const REVERSE: [&str; 2] = ["20.10.in-addr.arpa", "2.0.192.in-addr.arpa"];

/// What BIND would serve from these lines, each as "NAME TYPE DATA", or why it rejects the zone.
fn load(zone: &str, lines: &str) -> Result<Vec<String>, String> {
    let file = tempfile::NamedTempFile::new().unwrap();
    let head =
        "$TTL 30\n@ IN SOA ns.invalid. nobody.invalid. 1 600 1800 604800 30\n@ IN NS ns.invalid.";
    fs::write(&file, format!("{head}\n{lines}")).unwrap();
    let mut command = debian(tool("debian/usr/bin/named-checkzone"));
    // As strict about names as the server is, and without looking up any outside the zone.
    let dump = outcome(command.args(["-k", "fail", "-i", "local", "-D", zone]).arg(file.path()))?;
    let record = |line: &str| {
        let (owner, rest) = line.split_once(" IN ")?;
        let (kind, data) = rest.split_once(char::is_whitespace)?;
        Some(format!("{} {kind} {}", owner.split_whitespace().next()?, data.trim()))
    };
    Ok(dump.lines().filter_map(record).collect())
}

/// Everything that is served. MAAS copies data unchanged, and gives each address a PTR record.
fn served(maas: &Maas) -> Result<Vec<String>, String> {
    let (mut records, mut pointers) = (Vec::new(), Vec::new());
    for domain in items(&maas.api.get("domains/")) {
        let mut lines = String::new();
        for name in items(&maas.api.get(&format!("dnsresources/?domain={}", domain["id"]))) {
            let fqdn = text(&name["fqdn"]);
            for ip in items(&name["ip_addresses"]).iter().map(|held| text(&held["ip"])) {
                lines +=
                    &format!("{fqdn}. IN {} {ip}\n", if ip.contains(':') { "AAAA" } else { "A" });
                let reversed = Vec::from_iter(ip.rsplit('.')).join(".");
                pointers.push(format!("{reversed}.in-addr.arpa. IN PTR {fqdn}.\n"));
            }
            for record in items(&name["resource_records"]) {
                let [kind, data] = ["rrtype", "rrdata"].map(|field| text(&record[field]));
                lines += &format!("{fqdn}. IN {kind} {data}\n");
            }
        }
        records.extend(load(&text(&domain["name"]), &lines)?);
    }
    for zone in REVERSE {
        let own = pointers.iter().filter(|line| line.contains(&format!(".{zone}. IN PTR")));
        records.extend(load(zone, &String::from_iter(own.cloned()))?);
    }
    Ok(records)
}

#[track_caller]
fn assert_serves(maas: &Maas, expected: &[&str]) {
    let records = served(maas).unwrap();
    for record in expected {
        assert!(records.iter().any(|it| it == record), "no {record} in {records:#?}");
    }
}

#[test]
fn every_type_is_served_as_it_was_meant() {
    let Some(maas) = Setup::new().needs(Need::Seed).machines(1).start() else { return };
    let example = paths::repository().join("examples/resources/maas_dns_record/resource.tf");
    let workspace = Workspace::new(&maas);
    workspace.write("example.tf", fs::read(example).unwrap()).config(
        r#"variable "records" { type = map(list(string)) }
           resource "maas_dns_record" "each" {
             for_each = var.records
             fqdn     = "${each.key}.maas"
             type     = each.value[0]
             data     = each.value[1]
           }
           resource "maas_ip_address" "vip" {
             ip_address = "10.20.9.1"
             hostname   = "vip"
           }"#,
    );
    let records = json!({
        "_sip._tcp": ["SRV", "0 5 5060 sip.example.test"],
        "sub": ["NS", "ns.example.test"],
        "short": ["CNAME", "vip"],
        "key": ["SSHFP", format!("4 1 {}", "ab".repeat(20))],
        "odd": ["TXT", "a;b (\"c\") d\\é\nf"],
        "long": ["TXT", "k".repeat(256)],
        "pasted": ["TXT", "( \"v=DKIM1; \"\n\t\"p=AB\" ) ; key"],
    });
    workspace.variables(json!({"records": records})).apply().assert_ok();
    assert_serves(
        &maas,
        &[
            "*.apps.lab.example. CNAME api.lab.example.",
            "lab.example. MX 10 mail.example.org.",
            "_dmarc.lab.example. TXT \"v=DMARC1; p=none\"",
            "10.2.0.192.in-addr.arpa. PTR api.lab.example.",
            "1.9.20.10.in-addr.arpa. PTR vip.maas.",
            "_sip._tcp.maas. SRV 0 5 5060 sip.example.test.",
            "sub.maas. NS ns.example.test.",
            "short.maas. CNAME vip.maas.",
            &format!("key.maas. SSHFP 4 1 {}", "AB".repeat(20)),
            r#"odd.maas. TXT "a;b (\"c\") d\\\195\169\010f""#,
            &format!("long.maas. TXT \"{}\" \"k\"", "k".repeat(255)),
            r#"pasted.maas. TXT "v=DKIM1; " "p=AB""#,
        ],
    );

    maas.api
        .post("dnsresources/", &[("name", "*"), ("domain", "maas"), ("ip_addresses", "10.20.9.1")]);
    assert!(served(&maas).unwrap_err().contains("bad name (check-names)"));
}

#[test]
fn the_cluster_example_has_its_wildcard_and_reverse_dns() {
    let Some(maas) = cluster::setup().start() else { return };
    cluster::workspace(&maas).apply().assert_ok();
    let (domain, lb) = (cluster::DOMAIN, text(&maas.api.machine("lb-0")["ip_addresses"][0]));
    assert_serves(
        &maas,
        &[
            &format!("*.apps.{domain}. CNAME wildcard-target.apps.{domain}."),
            &format!("wildcard-target.apps.{domain}. A {lb}"),
            &format!("2.0.20.10.in-addr.arpa. PTR vm-0.{domain}."),
        ],
    );
}

/// The provider refuses these, because of this.
#[test]
fn bind_rejects_a_zone_for_one_record_that_maas_accepts() {
    assert!(load("maas", "mail IN MX 10 a.invalid.\n").is_ok());
    for line in [
        "@ IN CNAME www",
        "* IN NS a.invalid.",
        "_mail IN MX 10 a.invalid.",
        "a_b IN A 192.0.2.1",
        "key IN SSHFP 4 2 0123abcd",
        "text IN TXT 5\" disk",
    ] {
        assert!(load("maas", &format!("{line}\n")).is_err(), "{line}");
    }
}
