//! A record that MAAS has made reaches the state, although Ctrl-C came before the reply.

use std::time::Duration;

use maas_harness::{Setup, Signal, Workspace, json};

#[test]
fn ctrl_c_during_a_create_loses_no_record() {
    for (version, r#type, data) in
        [("3.7", "A", "10.250.0.99"), ("3.7", "TXT", "x"), ("3.4", "TXT", "x")]
    {
        let maas = Setup::new().version(version).start_simulator();
        let workspace = Workspace::new(&maas);
        workspace.config(&format!(
            "resource \"maas_dns_record\" \"a\" {{\ntype = \"{type}\"\nfqdn = \"a.maas\"\ndata = \"{data}\"\n}}"
        ));
        let rule =
            json!({"fault": "hold", "when": "after", "method": "POST", "path": "dnsresource"});
        maas.sandbox().inject(rule);
        let mut running = workspace.spawn_apply();
        maas.sandbox().wait_until_held();
        running.signal(Signal::INT);
        while !running.has_ended() && !running.so_far().stdout.contains("Stopping operation") {
            std::thread::sleep(Duration::from_millis(20));
        }
        // Terraform tells the provider just after it has said so.
        std::thread::sleep(Duration::from_millis(500));
        maas.sandbox().clear_faults();
        running.wait();
        workspace.plan().assert_empty();
    }
}
