//! What MAAS holds before a sample is applied: things to build on, and somebody else's objects of
//! every kind, which must come through untouched.

use crate::{Maas, Need, Setup, text};

/// A sandbox with the site, and a `locals` block with the ids that samples need.
pub(super) fn start() -> (Maas, String) {
    // Some types need 3.6, and the objects here have fixed names.
    let setup =
        Setup::new().version("3.7").needs(Need::Rack).machines(3).sandbox_arguments(&["--windows"]);
    let maas = setup.start_sandbox();
    let post = |path: &str, form: &str| {
        maas.api
            .post(path, &Vec::from_iter(form.split('&').filter_map(|pair| pair.split_once('='))))
    };
    let id = |path: &str, form: &str| text(&post(path, form)["id"]);
    let [free, other, running] = [0, 1, 2].map(|index| maas.machines[index].as_str());

    post("spaces/", "name=theirs");
    let fabric = id("fabrics/", "name=theirs");
    let vlan = id(&format!("fabrics/{fabric}/vlans/"), "vid=100&space=theirs");
    let subnet = id("subnets/", &format!("cidr=10.1.0.0/24&gateway_ip=10.1.0.1&vlan={vlan}"));
    post(
        "ipranges/",
        &format!("subnet={subnet}&type=dynamic&start_ip=10.1.0.200&end_ip=10.1.0.250"),
    );
    post("static-routes/", "source=10.1.0.0/24&destination=10.250.0.0/24&gateway_ip=10.1.0.1");
    post("reservedips/", "ip=10.1.0.31&mac_address=52:54:00:dd:00:09");
    post("ipaddresses/?op=reserve", "ip=10.1.0.41");
    post("domains/", "name=theirs.example");
    post("dnsresources/", "fqdn=www.theirs.example&ip_addresses=10.1.0.42");
    post("dnsresourcerecords/", "fqdn=www.theirs.example&rrtype=TXT&rrdata=theirs");
    post("fabrics/0/vlans/", "vid=200");
    post("account/prefs/sshkeys/?op=import", "keysource=lp:bob");
    post("zones/", "name=theirs");
    post("resourcepools/", "name=theirs");
    post("tags/", "name=theirs");
    post("tags/theirs/?op=update_nodes", &format!("add={other}"));
    post("vm-hosts/", "type=virsh&name=theirs&power_address=qemu+ssh://192.0.2.5/system");
    post("devices/", "hostname=theirs&mac_addresses=52:54:00:dd:00:08");

    let machine = maas.api.machine(free);
    let nic = text(&machine["interface_set"][1]["id"]);
    let mac = text(&machine["interface_set"][1]["mac_address"]);
    post(&format!("nodes/{free}/interfaces/{nic}/?op=add_tag"), "tag=theirs");
    let disks = ["sdc", "sdd", "sde"].map(|name| {
        let form = format!("name={name}&size=100000000000&block_size=4096&id_path=/dev/{name}");
        id(&format!("nodes/{free}/blockdevices/"), &form)
    });
    let [disk, _, member] = &disks;
    post(&format!("nodes/{free}/blockdevices/{disk}/?op=add_tag"), "tag=theirs");
    post(&format!("nodes/{free}/volume-groups/"), &format!("name=theirs&block_devices={member}"));

    maas.user().post(&format!("machines/{running}/?op=deploy"), &[]);
    maas.api.wait_for_status(running, "Deployed");
    maas.sandbox().clear_logs();
    let locals = format!(
        "locals {{\n fabric = {fabric}\n nic = {nic}\n nic_mac = \"{mac}\"\n disk = {disk}\n \
         free = \"{free}\"\n}}\n"
    );
    (maas, locals)
}
