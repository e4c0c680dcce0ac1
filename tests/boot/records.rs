//! Records other than addresses, as BIND serves them. MAAS's API may list what BIND never got.
//!
//! A new domain makes MAAS write all its zones anew, which would hide a lost change. So each apply
//! here has one change, and waits until the one before is served.

use maas_harness::Action::{Create, Delete, Update};
use maas_harness::{Maas, Value, json};

use crate::dig::Dig;
use crate::lab::{self, Site};

const RECORDS: &str = "maas_dns_record.*";

#[test]
fn an_edited_txt_record_is_served() {
    edit("TXT", "note", [("one; two", r#""one; two""#), ("three four", r#""three four""#)]);
}

#[test]
fn an_edited_srv_record_is_served() {
    let first = ("0 5 80 a.example.test", "0 5 80 a.example.test.");
    edit("SRV", "_web._tcp", [first, ("1 5 81 b.example.test", "1 5 81 b.example.test.")]);
}

#[test]
fn an_edited_cname_record_is_served() {
    let first = ("a.example.test", "a.example.test.");
    edit("CNAME", "alias", [first, ("b.example.test", "b.example.test.")]);
}

#[test]
fn records_come_and_go_in_a_domain_that_is_served_already() {
    let Some((lab, maas)) = lab::start() else { return };
    let dig = Dig(&lab.name_server);
    let fqdn = format!("note.{}.test", maas.prefix());
    let mut site = domain(&maas, &dig);
    let steps: [(&[&str], _); 4] =
        [(&["a"], Create), (&["a", "b"], Create), (&["b"], Delete), (&[], Delete)];
    for (texts, action) in steps {
        let records = texts.iter().map(|text| (*text, record("TXT", "note", text)));
        let run = site.set("records", Value::from_iter(records)).apply();
        assert_eq!(Vec::from_iter(run.assert_ok().changes().iter().map(|it| it.action)), [action]);
        let quoted = Vec::from_iter(texts.iter().map(|text| format!("\"{text}\"")));
        dig.expect("TXT", &fqdn, &Vec::from_iter(quoted.iter().map(String::as_str)));
    }
    site.destroy().assert_ok();
}

/// Each version is the configured data, and the answer for it.
fn edit(kind: &str, name: &str, versions: [(&str, &str); 2]) {
    let Some((lab, maas)) = lab::start() else { return };
    let dig = Dig(&lab.name_server);
    let fqdn = format!("{name}.{}.test", maas.prefix());
    let mut site = domain(&maas, &dig);
    for ((data, answer), action) in versions.into_iter().zip([Create, Update]) {
        let run = site.set("records", json!({"it": record(kind, name, data)})).apply();
        run.assert_ok().assert_actions(&[(RECORDS, action)]);
        dig.expect(kind, &fqdn, &[answer]);
        site.plan().assert_empty();
    }
    site.destroy().assert_ok();
}

/// A site with an empty domain that BIND serves.
fn domain<'a>(maas: &'a Maas, dig: &Dig) -> Site<'a> {
    let site = Site::new(maas, include_str!("records.tf"), json!({"records": {}}));
    site.apply().assert_ok();
    dig.expect_zone(&format!("{}.test", maas.prefix()));
    site
}

fn record(kind: &str, name: &str, data: &str) -> Value {
    json!({"type": kind, "name": name, "data": data})
}
