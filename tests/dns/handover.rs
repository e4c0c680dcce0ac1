//! A link and DNS records share an address, whichever comes or goes first.

use maas_harness::{
    Action::*, Lifecycle, Need, Setup, Signal, Step, Workspace, allow_warnings, json,
};

use crate::*;

const LINK: &str = r#"
    resource "maas_interface_link" "a" {
      machine           = local.machines[0]
      network_interface = "eth1"
      subnet            = "10.20.0.0/16"
      mode              = "STATIC"
      ip_address        = "10.20.9.1"
    }"#;

const INSTANCE: &str = r#"
    resource "maas_instance" "a" {
      allocate_params { system_id = local.machines[1] }
      network_interfaces {
        subnet_cidr = "10.20.0.0/16"
        ip_address  = "10.20.9.2"
      }
    }"#;

const RECORDS: &str = r#"
    resource "maas_dns_record" "a" {
      for_each = { one = "10.20.9.1", two = "10.20.9.2", both = "10.20.9.1 10.20.9.2" }
      type     = "A"
      fqdn     = "${each.key}.maas"
      data     = each.value
    }
    resource "maas_dns_record" "text" {
      type = "TXT"
      fqdn = "one.maas"
      data = "kept"
    }"#;

fn either_order(version: &str) {
    let Some(maas) = Setup::new().needs(Need::Seed).machines(2).version(version).start() else {
        return;
    };
    let (all, holders) = ([LINK, INSTANCE, RECORDS].concat(), [LINK, INSTANCE].concat());
    let only_holders = |action| [("maas_interface_link.a", action), ("maas_instance.a", action)];
    // After each step the harness checks that every record is intact under its id.
    Lifecycle::new(&maas).run([
        Step::apply(&all, &[("*", Create)]),
        Step::apply(RECORDS, &only_holders(Delete)),
        Step::apply(&all, &only_holders(Create)),
        Step::apply(&holders, &[("maas_dns_record.*", Delete)]),
        Step::apply(&all, &[("maas_dns_record.*", Create)]),
    ]);
    assert_eq!((reserved(&maas), maas.api.get("dnsresources/")), (Vec::new(), json!([])));
}

#[test]
fn either_order_on_3_7() {
    either_order("3.7");
}

#[test]
fn either_order_on_3_4() {
    either_order("3.4");
}

#[test]
fn a_record_does_not_follow_an_automatic_address_to_the_next_user() {
    let Some(maas) = Setup::new().needs(Need::Seed).machines(1).start() else { return };
    let workspace = Workspace::new(&maas);
    workspace.config(r#"resource "maas_instance" "a" {}"#).apply().assert_ok();
    let address = workspace.state()["maas_instance.a"].text("ip_address");
    maas.api.post("dnsresources/", &[("fqdn", "web.maas"), ("ip_addresses", &address)]);
    workspace.destroy().assert_ok();
    assert_eq!(addresses_of(&maas, "web.maas"), Some(vec![address]));
}

/// Links and unlinks an address of a hand-made name, and lets `disturb` at each write in turn.
fn at_each_write(disturb: fn(&Maas, &Workspace, usize)) {
    let Some(maas) = Setup::new().needs(Need::Sandbox).machines(1).start() else { return };
    maas.api.post("dnsresources/", &[("fqdn", "web.maas"), ("ip_addresses", "10.20.9.1")]);
    let text = [("fqdn", "web.maas"), ("rrtype", "TXT"), ("rrdata", "kept")];
    let text = format!("dnsresourcerecords/{}/", maas.api.post("dnsresourcerecords/", &text)["id"]);
    let workspace = Workspace::new(&maas);
    workspace.provider("adopt_existing = true");
    // Linking: the refusal, the lease, the record, out, release, link, in.
    // Unlinking: the lease, the record, out, unlink, in.
    for (linking, unlinking) in [(3, 2), (4, 3), (5, 4), (6, 3)] {
        for (config, skip) in [(LINK, linking), ("", unlinking)] {
            disturb(&maas, workspace.config(config), skip);
            maas.sandbox().clear_faults();
            assert_eq!(addresses_of(&maas, "web.maas"), Some(vec!["10.20.9.1".into()]), "{skip}");
            assert_eq!(reserved(&maas).is_empty(), config == LINK, "{skip}");
            assert_eq!(maas.api.get(&text)["rrdata"], "kept");
            assert_eq!(maas.api.files().len(), 0, "{skip}");
        }
    }
}

fn signal_at(maas: &Maas, workspace: &Workspace, skip: usize, signal: Signal) {
    maas.sandbox().inject(json!({"fault": "hold", "when": "after", "writes": true, "skip": skip}));
    let mut applying = workspace.spawn_apply();
    maas.sandbox().wait_until_held();
    applying.signal(signal);
    maas.sandbox().clear_faults();
    applying.wait();
}

#[test]
fn a_lost_reply_loses_no_record() {
    at_each_write(|maas, workspace, skip| {
        maas.sandbox()
            .inject(json!({"fault": "drop", "when": "after", "writes": true, "skip": skip}));
        workspace.apply().assert_ok();
    });
}

#[test]
fn ctrl_c_loses_no_record() {
    at_each_write(|maas, workspace, skip| {
        signal_at(maas, workspace, skip, Signal::INT);
        assert_eq!(addresses_of(maas, "web.maas"), Some(vec!["10.20.9.1".into()]), "{skip}");
        workspace.apply().assert_ok();
    });
}

#[test]
fn a_kill_loses_no_record() {
    allow_warnings(&["A DNS name may lack an address"]);
    at_each_write(|maas, workspace, skip| {
        signal_at(maas, workspace, skip, Signal::KILL);
        workspace.apply().assert_ok().assert_warning("web.maas (10.20.9.1)");
    });
}
