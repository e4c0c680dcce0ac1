//! One guest from its registration to its release, seen from inside.

use maas_harness::Action::{Create, Update};
use maas_harness::{EDIT_WINDOW, Maas, Run, Value, items, json, text};

use crate::checks::Checks;
use crate::dig::Dig;
use crate::lab::{self, Guest, Lab, Site};
use crate::ssh::Ssh;
use crate::wait::stage;

const INSTANCE: &str = "maas_instance.it";
const NETWORK: &str = "maas_machine_network.it";
const MARKER: &str = "/var/tmp/marker";
const GIB: u64 = 1 << 30;

#[test]
fn is_installed_edited_cycled_reinstalled_and_released() {
    let Some((lab, maas)) = lab::start() else { return };
    let guest = &lab.guests[0];
    guest.assert_unknown_to(&maas);
    let (first, both) = ([maas.ip(0, 10)], [maas.ip(0, 10), maas.ip(0, 11)]);
    let variables = json!({
        "guest": guest, "subnet": lab.subnet, "address": lab.address, "image": lab.image,
        "greeting": "first", "vlan_addresses": first, "vlan_mtu": 1400,
    });
    let mut site = Site::new(&maas, include_str!("host.tf"), variables);
    site.provider("edit_deployed_machines = true");
    let ssh = Ssh::new(&site.home(), &lab.address);
    site.set("public_key", ssh.public_key());
    let fqdn = format!("{}.{}.test", maas.name("node"), maas.prefix());
    let assert_named = || {
        Dig(&lab.name_server).expect("A", &fqdn, &[&lab.address]);
        Dig(&lab.name_server).expect_reverse(&lab.address, &fqdn);
    };

    let mut checks = Checks::default();

    let installed = stage("register, commission and deploy", || {
        checks.run(site.apply(), |run| run.assert_actions(&[("*", Create)]));
        ssh.boot_id()
    });
    let system_id = site.state()[INSTANCE].id();
    checks.run(site.plan(), Run::assert_empty);
    checks.soft(|| assert_network(&ssh, &lab, &maas, &first, 1400));
    checks.soft(|| assert_storage(&ssh, guest));
    checks.soft(|| assert_eq!(ssh.run("cat /etc/greeting"), "first"));
    checks.soft(|| assert_eq!(ssh.run("hostname -s"), maas.name("node")));
    checks.soft(assert_named);
    ssh.run(&format!("touch {MARKER} && sync"));

    site.set("vlan_addresses", &both);
    let run = stage("edit while it runs", || site.set("vlan_mtu", 1450).apply());
    checks.run(run, |run| run.assert_warning(EDIT_WINDOW).assert_actions(&[(NETWORK, Update)]));
    checks.run(site.plan(), Run::assert_empty);
    checks.soft(|| assert_eq!(ssh.boot_id(), installed, "the edit restarted the host"));
    checks.soft(|| assert_eq!(maas.api.machine(&system_id)["status_name"], "Deployed"));
    // An edit changes MAAS's records, and reaches the host only with its next installation.
    checks.soft(|| assert_network(&ssh, &lab, &maas, &first, 1400));
    checks.soft(assert_named);

    let cycled = stage("power-cycle", || {
        let invoke = "-invoke=action.maas_power_cycle.it";
        checks.run(site.run(&["apply", "-json", "-auto-approve", invoke]), |run| run);
        ssh.boot_id()
    });
    checks.soft(|| assert_ne!(cycled, installed, "the host did not restart"));
    checks.soft(|| assert_eq!(ssh.run(&format!("ls {MARKER}")), MARKER));
    checks.run(site.plan(), Run::assert_empty);

    let reinstalled = stage("reinstall", || {
        let run = site.set("greeting", "second").apply();
        checks.run(run, |run| run.assert_warning("wipe").assert_actions(&[(INSTANCE, Update)]));
        ssh.boot_id()
    });
    checks.run(site.plan(), Run::assert_empty);
    checks.soft(|| {
        assert_ne!(reinstalled, cycled);
        assert_eq!(site.state()[INSTANCE].id(), system_id);
        assert_eq!(site.state()[INSTANCE]["ip_address"], lab.address);
        assert_eq!(ssh.run("cat /etc/greeting"), "second");
        ssh.run(&format!("test ! -e {MARKER}"));
    });
    checks.soft(|| assert_network(&ssh, &lab, &maas, &both, 1450));
    checks.soft(|| assert_storage(&ssh, guest));
    checks.soft(assert_named);

    let release = ["destroy", "-json", "-auto-approve", "-target", INSTANCE];
    checks.run(stage("release", || site.run(&release)), |run| run);
    checks.soft(|| {
        let machine = maas.api.machine(&system_id);
        assert_eq!(machine["status_name"], "Ready");
        assert_eq!(machine["hostname"], maas.name("guest"));
        let power = maas.api.get(&format!("machines/{system_id}/?op=query_power_state"));
        assert_eq!(power["state"], "off");
    });

    checks.run(stage("destroy", || site.destroy()), |run| run);
    guest.assert_unknown_to(&maas);
    Dig(&lab.name_server).expect("A", &fqdn, &[]);
    checks.finish();
}

fn assert_network(ssh: &Ssh, lab: &Lab, maas: &Maas, vlan_addresses: &[String], vlan_mtu: u16) {
    let links = ssh.json("PATH=$PATH:/sbin ip -j -d address");
    let link = |name: &str| find(&links, "ifname", name);
    let addresses = |link: &Value| -> Vec<String> {
        let all = items(&link["addr_info"]).iter().filter(|it| it["family"] == "inet");
        let mut all: Vec<_> =
            all.map(|it| format!("{}/{}", text(&it["local"]), it["prefixlen"])).collect();
        all.sort_unstable();
        all
    };
    let macs = &lab.guests[0].macs;

    for (name, mac) in ["left", "right"].into_iter().zip(macs) {
        let member = link(name);
        assert_eq!(member["master"], "bond0", "{member}");
        assert_eq!(member["linkinfo"]["info_slave_data"]["perm_hwaddr"], *mac, "{member}");
        assert!(addresses(member).is_empty(), "{member}");
    }
    let spare = link("spare");
    assert_eq!((&spare["address"], &spare["mtu"]), (&json!(macs[2]), &json!(1300)), "{spare}");

    let bond = link("bond0");
    let options = &bond["linkinfo"]["info_data"];
    assert_eq!((&options["mode"], &options["miimon"]), (&json!("active-backup"), &json!(200)));
    let (_, length) = lab.subnet.split_once('/').expect("`subnet` is a CIDR");
    assert_eq!(addresses(bond), [format!("{}/{length}", lab.address)]);

    let vlan = link(&format!("bond0.{}", maas.vid(0)));
    assert_eq!((&vlan["link"], &vlan["mtu"]), (&json!("bond0"), &json!(vlan_mtu)), "{vlan}");
    assert_eq!(vlan["linkinfo"]["info_data"]["id"], maas.vid(0));
    assert_eq!(addresses(vlan), Vec::from_iter(vlan_addresses.iter().map(|it| format!("{it}/24"))));
}

fn assert_storage(ssh: &Ssh, guest: &Guest) {
    let listing = ssh.json("lsblk -J -b -o NAME,TYPE,SERIAL,SIZE,FSTYPE,LABEL,MOUNTPOINT");
    let partitions = |serial: &str| &find(&listing["blockdevices"], "serial", serial)["children"];
    let mirrors = [0, 1].map(|disk| {
        let member = find(partitions(&guest.disks[disk]), "fstype", "linux_raid_member");
        assert_eq!(member["size"], 4 * GIB, "{member}");
        find(&member["children"], "type", "raid1")
    });
    assert_eq!(mirrors[0], mirrors[1]);
    assert_eq!((&mirrors[0]["mountpoint"], &mirrors[0]["fstype"]), (&json!("/"), &json!("ext4")));
    let missing = ssh.run(&format!("cat /sys/block/{}/md/degraded", text(&mirrors[0]["name"])));
    assert_eq!(missing, "0");

    let data = find(partitions(&guest.disks[1]), "mountpoint", "/srv");
    assert_eq!((&data["size"], &data["label"]), (&json!(GIB), &json!("data")), "{data}");
    assert!(ssh.run("findmnt -n -o OPTIONS /srv").contains("noatime"));
}

#[track_caller]
fn find<'a>(list: &'a Value, key: &str, value: &str) -> &'a Value {
    let found = items(list).iter().find(|item| item[key] == value);
    found.unwrap_or_else(|| panic!("none has the {key} {value}: {list:#}"))
}
