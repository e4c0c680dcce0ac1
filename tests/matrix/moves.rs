//! Moves between two types that can manage one thing.

use maas_harness::Sample;

fn both_ways(one: Sample, other: Sample) {
    one.run_move_to(&other);
    other.run_move_to(&one);
}

#[test]
fn a_type_and_its_other_name() {
    let arguments = "subnet = \"10.1.0.0/24\"\nstart_ip = \"10.1.0.2\"\nend_ip = \"10.1.0.9\"";
    both_ways(
        Sample::new("maas_iprange", arguments),
        Sample::new("maas_subnet_ip_range", arguments),
    );
}

#[test]
fn a_disks_tags() {
    let on = |rest: &str| format!("machine = \"node-0001\"\ntags = [\"ours\"]\n{rest}").leak();
    both_ways(
        Sample::new("maas_block_device", on("name = \"sdc\"")),
        Sample::new("maas_block_device_tag", on("block_device_id = local.disk")),
    );
}

#[test]
fn an_interfaces_tags() {
    let on = |rest: &str| {
        format!("machine = \"node-0001\"\ntags = [\"ours\", \"theirs\"]\n{rest}").leak()
    };
    both_ways(
        Sample::new("maas_interface_physical", on("mac_address = local.nic_mac")),
        Sample::new("maas_network_interface_tag", on("interface_id = local.nic")),
    );
}

#[test]
fn the_name_of_an_address() {
    let address = "ip_address = \"10.1.0.40\"\nhostname = \"vip.theirs.example\"";
    let record = "type = \"A\"\nfqdn = \"vip.theirs.example\"\ndata = \"10.1.0.40\"";
    both_ways(Sample::new("maas_ip_address", address), Sample::new("maas_dns_record", record));
}

#[test]
fn the_families_of_a_record() {
    let of = |kind: &str| {
        let arguments =
            format!("type = \"{kind}\"\nfqdn = \"vip.theirs.example\"\ndata = \"10.1.0.40\"");
        Sample::new("maas_dns_record", arguments.leak())
    };
    both_ways(of("A"), of("A/AAAA"));
}
