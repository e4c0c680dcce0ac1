use maas_harness::{Action::*, Lifecycle, Need, Setup, Signal, Step, Workspace, json};

use crate::*;

#[test]
fn reserves_addresses_that_outlive_their_records() {
    let maas = Maas::start();
    let config = |hostname: &str, more: &str| {
        format!(
            r#"
            resource "maas_subnet" "a" {{ cidr = local.cidr[0] }}
            resource "maas_ip_address" "next" {{
              count  = 3
              subnet = maas_subnet.a.id
              depends_on = [maas_ip_address.given]
            }}
            resource "maas_ip_address" "given" {{
              subnet      = maas_subnet.a.cidr
              ip_address  = cidrhost(local.cidr[0], 50)
              mac_address = upper(local.mac[0])
              hostname    = "{hostname}"
            }}
            {more}"#
        )
    };
    let records = r#"
        resource "maas_dns_record" "a" {
          count = 2
          type  = "A"
          fqdn  = "${local.prefix}-${count.index}.maas"
          data  = maas_ip_address.next[0].ip_address
        }"#;
    let refused = r#"
        resource "maas_ip_address" "again" { ip_address = cidrhost(local.cidr[0], 50) }
        resource "maas_ip_address" "outside" {
          subnet     = maas_subnet.a.id
          ip_address = cidrhost(local.cidr[1], 50)
        }"#;
    let (old, new) = (maas.name("old"), format!("{}.maas", maas.name("new")));
    let given = "maas_ip_address.given";
    Lifecycle::new(&maas).leave_alone("maas_subnet").run([
        Step::apply(config(&old, records), &[("*", Create)]),
        Step::apply(config(&new, ""), &[(given, Update), ("maas_dns_record.*", Delete)]),
        Step::check(|_| assert_eq!(addresses_of(&maas, &format!("{old}.maas")), None)),
        Step::fail(config(&new, refused), &[("", "already has"), ("ip_address", "is not in")]),
    ]);
    assert_eq!((own_reserved(&maas), addresses_of(&maas, &new)), (vec![], None));
}

#[test]
fn a_user_reserves_through_a_kill_and_a_lost_reply() {
    let Some(maas) = Setup::new().needs(Need::Sandbox).machines(1).start() else { return };
    let mut workspace = Workspace::new(&maas);
    workspace.env("MAAS_API_KEY", &maas.user().key).config(
        r#"
        resource "maas_ip_address" "a" {
          subnet   = "10.20.0.0/16"
          hostname = "vm"
        }"#,
    );
    maas.sandbox().inject(json!({"fault": "hold", "when": "after", "op": "reserve"}));
    let mut applying = workspace.spawn_apply();
    maas.sandbox().wait_until_held();
    applying.signal(Signal::KILL);
    applying.wait();
    maas.sandbox().clear_faults();
    let lost = sorted_ips(&maas.user().get("ipaddresses/"));

    workspace.apply().assert_ok();
    assert_eq!([workspace.state()["maas_ip_address.a"].id()], lost[..]);
    workspace.destroy().assert_ok();

    maas.sandbox().inject(json!({"fault": "drop", "when": "after", "op": "reserve"}));
    workspace.apply().assert_ok();
    workspace.destroy().assert_ok();
    assert_eq!(sorted_ips(&maas.user().get("ipaddresses/")), [""; 0]);
}
