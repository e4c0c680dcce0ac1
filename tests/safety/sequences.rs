//! Seeded random sequences of configurations. Each must apply, and leave nothing to plan.

use fastrand::Rng;
use maas_harness::{EDIT_WINDOW, Setup, Workspace, allow_warnings, oracle};

use crate::{MAY_EDIT, VERSIONS, deploy, recovery_files};

const STEPS: usize = 5;

/// Blocks, in which `<a|b>` is a choice. The first three are always there.
/// The fixed addresses lie apart, since MAAS gives an AUTO link the first of its smallest gap.
const BLOCKS: [&str; 13] = [
    r#"resource "maas_fabric" "a" { name = "<back|rear>" }"#,
    r#"resource "maas_vlan" "a" {
         fabric = maas_fabric.a.id
         vid    = 200
         name   = "<storage|backup>"
         <mtu = 9000|mtu = 1500|>
       }"#,
    r#"resource "maas_subnet" "a" {
         cidr = "<192.0.2.0/24|192.0.2.7/24>"
         vlan = maas_vlan.a.id
         <gateway_ip = "192.0.2.1"|gateway_ip = ""|>
         <dns_servers = ["192.0.2.2", "192.0.2.3"]|dns_servers = []|>
       }"#,
    r#"resource "maas_iprange" "a" {
         subnet   = maas_subnet.a.<id|cidr>
         type     = "<dynamic|reserved>"
         start_ip = "192.0.2.<100|110>"
         end_ip   = "192.0.2.<120|130>"
       }"#,
    r#"resource "maas_ip_address" "a" {
         subnet     = maas_subnet.a.id
         ip_address = "192.0.2.<50|51>"
         <hostname = "vip"|hostname = "vip2.maas"|hostname = ""|>
       }"#,
    r#"resource "maas_interface_bond" "a" {
         machine = <local.machines[0]|"node-0001"|"52-54-01-00-01-00">
         name    = "<bond0|bond1>"
         parents = <["eth1", "eth2"]|["eth2", "eth1"]|["eth1"]>
         <mtu = 9000|mtu = 4000|>
         <bond_mode = "802.3ad"|bond_mode = "active-backup"|>
       }"#,
    r#"resource "maas_interface_link" "running" {
         machine           = <local.machines[0]|"node-0001.maas">
         network_interface = "eth0"
         subnet            = "10.20.0.0/16"
         mode              = "STATIC"
         ip_address        = "10.20.9.<1|11>"
       }"#,
    r#"resource "maas_interface_link" "ready" {
         machine           = local.machines[1]
         network_interface = "<eth1|eth2>"
         subnet            = "10.20.0.0/16"
         mode              = <"AUTO"|"DHCP"|"STATIC"|"STATIC"
         ip_address        = "10.20.9.21">
       }"#,
    r#"resource "maas_dns_record" "a" {
         type = "A"
         fqdn = "<web|www>.maas"
         data = "<10.20.9.1|10.20.9.11|10.20.9.1 10.20.9.21>"
         <ttl = 60|>
       }"#,
    r#"resource "maas_dns_record" "text" {
         type = "TXT"
         fqdn = "web.maas"
         data = "<one|two>"
       }"#,
    r#"resource "maas_tag" "a" {
         name     = "<red|blue>"
         machines = <["node-0001"]|["node-0002", local.machines[0]]|[]>
       }"#,
    r#"resource "maas_power" "a" {
         machine    = local.machines[0]
         power_type = "ipmi"
         <password = "one"|password = "two"|>
         <username = "operator"|>
       }"#,
    r#"resource "maas_instance" "a" {
         <hostname = "app"|hostname = "db"|>
         <tags_to_add = ["held"]|tags_to_add = []|>
         allocate_params { system_id = local.machines[2] }
         deploy_params { user_data = "<#one|#one|#two>" }
       }"#,
];

fn choose(block: &str, random: &mut Rng) -> String {
    let part = |(index, part): (usize, &str)| match index % 2 {
        0 => part.to_owned(),
        _ => random.choice(part.split('|').collect::<Vec<_>>()).unwrap().to_owned(),
    };
    block.split(['<', '>']).enumerate().map(part).collect()
}

fn converges(seed: u64) {
    let maas = Setup::new().version(VERSIONS[seed as usize % 2]).machines(3).start_sandbox();
    let running = &maas.machines[0];
    deploy(&maas, running);
    maas.sandbox().clear_logs();
    let (workspace, mut random) = (Workspace::new(&maas), Rng::with_seed(seed));
    workspace.provider(MAY_EDIT);
    for step in 0..STEPS {
        let mut config = format!("# seed {seed}, step {step}\n");
        for (index, block) in BLOCKS.iter().enumerate() {
            if index < 3 || random.u8(..4) > 0 {
                config += &(choose(block, &mut random) + "\n");
            }
        }
        workspace.config(&config).apply().assert_ok();
        let differences = oracle::differences(&maas, &workspace.state());
        let plan = maas.without_writes(|| workspace.plan());
        plan.assert_empty().check(differences.is_empty(), differences.join("\n"));
    }
    workspace.destroy().assert_ok();

    let (power, statuses) = (maas.sandbox().power_log(), maas.sandbox().status_log());
    assert!(power.iter().all(|action| action.system_id != *running), "seed {seed}");
    assert!(
        statuses.iter().all(|it| it.system_id != *running || it.status != "Ready"),
        "seed {seed}"
    );
    let left = ["ipaddresses/", "ipranges/", "dnsresources/"].map(|list| maas.api.get(list));
    assert_eq!(left.map(|list| list.to_string()), ["[]"; 3], "seed {seed}");
    assert_eq!(recovery_files(&workspace).len(), 0, "seed {seed}");
}

/// `MAAS_SEQUENCES` says how many.
#[test]
fn random_changes_converge() {
    allow_warnings(&[
        EDIT_WINDOW,
        "This takes over the power",
        "The interface has another link to this subnet",
        "A deployed machine will be released",
    ]);
    let count = std::env::var("MAAS_SEQUENCES").map_or(1, |count| count.parse().unwrap());
    let fails = |seed: &u64| std::panic::catch_unwind(|| converges(*seed)).is_err();
    let kept = crate::kept::cases("sequence").into_iter().map(|seed| seed.parse().unwrap());
    let failed: Vec<u64> = (maas_harness::seed()..).take(count).chain(kept).filter(fails).collect();
    failed.iter().for_each(|seed| crate::kept::keep("sequence", &seed.to_string()));
    assert_eq!(failed, [0; 0], "these seeds failed");
}
