//! Plans and applies of the benchmark's hosts.

use maas_harness::cost::{Form, Hosts, Provider, floor_ms, total_ms};
use maas_harness::{Request, Setup, Workspace};

const HOSTS: usize = 30;

fn count(requests: &[Request], is_it: impl Fn(&Request) -> bool) -> usize {
    requests.iter().filter(|request| is_it(request)).count()
}

fn reads_machines(request: &Request) -> bool {
    !request.is_write() && request.path.starts_with("machines/") && request.op.is_none()
}

#[test]
fn hosts_are_made_with_no_needless_write_and_refreshed_in_bulk() {
    let maas = Setup::new().machines(20).start_sandbox();
    let (mut hosts, sandbox) = (Hosts::new(&maas, &Provider::Ours, Form::Parts), maas.sandbox());

    let (run, requests) = sandbox.record(|| hosts.declare(0..HOSTS).apply());
    run.assert_ok();
    // Create, commission, three NICs, a bond, two VLAN interfaces and a link.
    assert_eq!(count(&requests, |it| it.is_write() && !it.is_file()), 9 * HOSTS);
    // A machine's record is written and removed, and the rest is the lease.
    assert!(count(&requests, |it| it.is_write() && it.is_file()) < 3 * HOSTS);
    let interface_lists = count(&requests, |it| !it.is_write() && it.path.ends_with("interfaces/"));
    assert!(interface_lists <= 2 * 7 * HOSTS, "{interface_lists} lists of interfaces");

    // With one worker nothing arrives together, so only reading ahead can make a list.
    let floor = floor_ms(&hosts.workspace);
    let (run, requests) =
        sandbox.record(|| hosts.workspace.run(&["plan", "-json", "-parallelism=1"]));
    run.assert_empty();
    assert_eq!(count(&requests, Request::is_write), 0);
    assert_eq!(count(&requests, |it| it.path.starts_with("nodes/")), 0);
    assert!(count(&requests, reads_machines) <= HOSTS / 2, "{requests:#?}");
    assert!(total_ms(&requests) < 4.0 * floor, "{requests:#?}");
    let mut named: Vec<&str> = Vec::new();
    for request in requests.iter().filter(|it| reads_machines(it)) {
        named.extend(request.path.split('/').nth(1).filter(|id| !id.is_empty()));
        named.extend(request.query.split('&').filter_map(|pair| pair.strip_prefix("id=")));
    }
    assert_eq!(named.len(), HOSTS, "each machine is read once, and no other: {requests:#?}");

    let (run, requests) = sandbox.record(|| {
        let target = r#"-target=module.host["0"]"#;
        hosts.change_one_attribute().run(&["apply", "-json", "-auto-approve", target])
    });
    run.assert_ok();
    assert_eq!(count(&requests, Request::is_write), 1, "{requests:#?}");
    assert_eq!(count(&requests, |it| it.path == "machines/"), 0, "{requests:#?}");
}

#[test]
fn new_hosts_share_their_lookups_although_terraform_sends_them_one_by_one() {
    const MANY: usize = 100;
    let maas = Setup::new().start_simulator();
    let mut hosts = Hosts::new(&maas, &Provider::Ours, Form::Whole);
    // This makes each write of the state as slow as that of a large fleet.
    let ballast = "resource \"terraform_data\" \"ballast\" { input = format(\"%200000s\", \"\") }";
    hosts.declare(0..0).write("ballast.tf", ballast).apply().assert_ok();
    let (run, requests) = maas.sandbox().record(|| hosts.declare(0..MANY).apply());
    run.assert_ok();
    // Alone, a host makes five lists, and ten workers together as many. Load breaks some groups up.
    let reads = count(&requests, reads_machines);
    assert!(reads <= MANY * 3 / 2, "{reads} reads of machines");
}

#[test]
fn deployed_hosts_are_read_once_in_a_plan() {
    let maas = Setup::new().hardware_millis(0).start_simulator();
    let (mut hosts, sandbox) = (Hosts::new(&maas, &Provider::Ours, Form::Deployed), maas.sandbox());
    let (run, requests) = sandbox.record(|| hosts.declare(0..HOSTS).apply());
    run.assert_ok();
    assert_eq!(count(&requests, |it| it.op.as_deref() == Some("ip_addresses")), 0);

    let one = maas.machine_bytes("host-0000");
    let (run, requests) = sandbox.record(|| hosts.workspace.plan());
    run.assert_empty();
    let bytes = maas_harness::cost::total_bytes(requests.iter().filter(|it| reads_machines(it)));
    assert!(bytes < one * HOSTS as u64 * 3 / 2, "{bytes} bytes: {requests:#?}");

    // A release by hand must show, although the machine was read before its agent name was.
    let id = maas_harness::text(&maas.api.machine("host-0017")["system_id"]);
    maas.api.post(&format!("machines/{id}/?op=release"), &[]);
    maas.api.post(&format!("machines/{id}/?op=deploy"), &[]);
    maas.api.wait_for_status(&id, "Deployed");
    let run = hosts.workspace.plan();
    run.assert_warning("The machine was taken by somebody else");
    run.assert_actions(&[(
        "module.host[\"17\"].maas_instance.this[0]",
        maas_harness::Action::Create,
    )]);
}

#[test]
fn one_change_costs_its_plan_and_a_few_requests() {
    // A whole network also writes a recovery record, and reads what its netplan needs.
    for (form, most) in [(Form::Parts, 6), (Form::Whole, 16)] {
        let maas = Setup::new().start_simulator();
        let mut hosts = Hosts::new(&maas, &Provider::Ours, form);
        hosts.declare(0..3).apply().assert_ok();
        let workspace = hosts.change_one_attribute();
        workspace.save_plan().assert_ok();
        let (run, requests) = maas.sandbox().record(|| workspace.apply_saved());
        run.assert_ok();
        assert!(requests.len() <= most, "{requests:#?}");
    }
}

#[test]
fn four_hosts_named_by_hostname_cost_the_same_in_any_fleet() {
    let [small, large] = [10, 1000].map(|fleet| {
        let maas = Setup::new().machines(fleet).start_sandbox();
        let workspace = Workspace::new(&maas);
        workspace.config(
            r#"resource "maas_interface_bond" "a" {
              count   = 4
              machine = "node-000${count.index + 1}"
              name    = "bond0"
              parents = ["eth1", "eth2"]
            }"#,
        );
        // One worker, so that how lookups happen to be joined does not count.
        let (run, requests) = maas
            .sandbox()
            .record(|| workspace.run(&["apply", "-json", "-auto-approve", "-parallelism=1"]));
        run.assert_ok();
        let lists = requests.into_iter().filter(reads_machines).collect::<Vec<_>>();
        (lists.len(), total_ms(&lists))
    });
    assert_eq!(small, large);
}

#[test]
fn a_plan_asks_twice_for_a_missing_machine() {
    let maas = Setup::new().start_sandbox();
    let workspace = Workspace::new(&maas);
    let nic = "resource \"maas_interface_physical\" \"a\" {
        machine     = \"not-made-yet\"
        mac_address = \"52:54:00:00:99:01\"
    }";
    let (run, requests) = maas.sandbox().record(|| workspace.config(nic).plan());
    run.assert_ok();
    assert_eq!(count(&requests, reads_machines), 2);
}
