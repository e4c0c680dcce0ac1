//! A VLAN gets a new VID in place.

use maas_harness::Action::*;

use crate::*;

fn vlan(name: &str, vid: u16) -> String {
    block("vlan", name, &format!("fabric = 'fabric-0'; vid = {vid}"))
}

/// Each way to name a VLAN by its VID.
fn site(vid: u16) -> String {
    let range = "type = 'dynamic'; start_ip = '198.51.100.200'; end_ip = '198.51.100.250'";
    let network = |address: u8| {
        format!(
            "ethernets = {{ eth0 = {{ auto = ['10.20.0.0/16'] }} }}; vlans = {{ back = {{ link = 'eth0', \
             id = maas_subnet.s.vid, addresses = ['198.51.100.{address}'] }} }}"
        )
    };
    [
        vlan("v", vid),
        block(
            "subnet",
            "s",
            &format!(
                "cidr = '198.51.100.0/24'; fabric = 0; vid = maas_vlan.v.vid; ip_ranges {{;{range};}}"
            ),
        ),
        block(
            "vlan_dhcp",
            "d",
            "fabric = 0; vlan = maas_vlan.v.vid; primary_rack_controller = 'rack-1'; \
             ip_ranges = maas_subnet.s.ip_ranges[*].id",
        ),
        on_host("interface_vlan", "by_vid", "parent = 'eth0'; vid = maas_vlan.v.vid"),
        on_host(
            "interface_link",
            "l",
            "network_interface = maas_interface_vlan.by_vid.id; subnet = maas_subnet.s.id; \
             mode = 'STATIC'; ip_address = '198.51.100.11'",
        ),
        block(
            "interface_vlan",
            "by_number",
            "machine = 'node-0002'; parent = 'eth0'; fabric = 0; vlan = maas_vlan.v.vid",
        ),
        block(
            "interface_vlan",
            "by_id",
            "machine = 'node-0003'; parent = 'eth0'; vlan = maas_subnet.s.vlan",
        ),
        block("machine_network", "n", &format!("machine = 'node-0004'; {}", network(14))),
        block(
            "instance",
            "i",
            &format!("allocate_params {{ hostname = 'node-0005' }}; network = {{;{};}}", network(15)),
        ),
    ]
    .concat()
}

#[test]
fn a_renumbered_vlan_keeps_all_that_is_on_it() {
    let maas = Setup::new().machines(5).sandbox_arguments(&["--rack-vids", "120"]).start_sandbox();
    let workspace = applied(&maas, &site(120));
    deploy(&maas, HOST);
    deploy(&maas, "node-0004");
    let hosts = || [1, 2, 3, 4, 5].map(|n| wiring(&maas, &format!("node-000{n}")));
    let before = hosts();

    workspace.config(&site(121));
    let (run, requests) = maas.sandbox().record(|| apply_quietly(&workspace));
    run.check(run.changes().iter().all(|it| it.action == Update), "all should change in place");
    let writes = requests.iter().filter(|it| it.is_write() && !it.is_file());
    let writes = Vec::from_iter(writes.filter_map(|it| it.path.split('/').next()));
    assert_eq!(writes, ["vlans", "subnets"]);
    assert_eq!(hosts(), before);
    assert_eq!(maas.api.get("fabrics/0/vlans/121/")["dhcp_on"], true);
    assert_eq!(workspace.state()["maas_vlan_dhcp.d"].id(), "0/121");
    assert_undisturbed(&maas);

    // A VID that was changed by hand is put back, also in place.
    maas.api.put("fabrics/0/vlans/121/", &[("vid", "300")]);
    apply_quietly(&workspace);
    assert_eq!(hosts(), before);
    assert_eq!(maas.api.get("fabrics/0/vlans/121/")["dhcp_on"], true);
}

#[test]
fn a_taken_vid_fails_the_plan_and_a_spare_one_lets_two_swap() {
    let maas = seeded(0);
    let both = |a, b| vlan("a", a) + &vlan("b", b);
    let workspace = applied(&maas, &both(10, 20));
    let id = workspace.state()["maas_vlan.a"].id();
    let taken = ("vid", "first apply a spare one");
    workspace.config(&both(20, 10)).plan().assert_errors(&[taken, taken]);
    workspace.config(&both(30, 30)).plan().assert_errors(&[taken]);
    workspace.config(&vlan("a", 20)).plan().assert_errors(&[taken]);
    for (a, b) in [(99, 20), (99, 10), (20, 10)] {
        workspace.config(&both(a, b)).apply().assert_ok();
    }
    assert_eq!(text(&maas.api.get("fabrics/0/vlans/20/")["id"]), id);
}

#[test]
fn the_untagged_vlan_never_gets_a_vid() {
    let maas = seeded(0);
    let untagged = maas.api.get("fabrics/0/vlans/0/")["id"].clone();
    let workspace = applied(&maas, &vlan("a", 0));
    for vid in [5, 0] {
        workspace.config(&vlan("a", vid)).apply().assert_ok().assert_actions(&[("*", Replace)]);
        assert_eq!(maas.api.get("fabrics/0/vlans/0/")["id"], untagged);
    }
    maas.api.put("fabrics/0/vlans/0/", &[("vid", "7")]);
    apply_quietly(&workspace).assert_actions(&[("*", Update)]);
    assert_eq!(maas.api.get("fabrics/0/vlans/0/")["id"], untagged);
}

#[test]
fn another_vlans_vid_replaces_an_interface_and_a_typo_destroys_nothing() {
    let maas = seeded(1);
    let on = |vid: &str| on_host("interface_vlan", "i", &format!("parent = 'eth0'; vid = {vid}"));
    let workspace = applied(&maas, &(vlan("a", 10) + &on("maas_vlan.a.vid")));
    let run = maas.without_writes(|| workspace.config(&(vlan("a", 10) + &on("11"))).apply());
    run.assert_warning("does not have the VID 11").assert_errors(&[("vid", "Nothing was changed")]);
    workspace.config(&(vlan("a", 10) + &vlan("b", 20) + &on("maas_vlan.b.vid")));
    apply_quietly(&workspace).assert_actions(&[("maas_vlan.b", Create), ("*", Replace)]);
    assert_eq!(interface(&maas, HOST, "eth0.20")["vlan"]["vid"], 20);
}
