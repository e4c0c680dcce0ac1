//! At least one resource of each type, and one more for each other way in which it can own things.

use maas_harness::Sample;

/// Makes a test of each sample, and lists them all.
macro_rules! samples {
    ($($name:ident = $sample:expr;)*) => {
        pub const ALL: &[Sample] = &[$($sample),*];
        $(
            #[test]
            fn $name() {
                $sample.run();
            }
        )*
    };
}

/// MAAS does not forget a deployment.
const DEPLOYED: &[&str] = &["[node-0001].netboot", "[node-0001].installation"];

/// MAAS's default layout comes back with new partitions.
const RELAID: &[&str] = &["[node-0002].blockdevice_set[sda].partitions["];

/// Each VM gets new hardware.
const COMPOSED: &[&str] = &[
    "[ours].interface_set[",
    "[ours].blockdevice_set[",
    "[ours].virtualmachine_id",
    "[ours].hardware_uuid",
];

samples! {
    boot_resource = Sample::new("maas_boot_resource", r#"
        name = "custom/ours"
        architecture = "amd64"
        file = "site.tf"
        sha256 = filesha256("site.tf")"#);
    their_boot_source = Sample::new("maas_boot_source", r#"
        url = "http://images.maas.io/ephemeral-v3/stable/"
        keyring_filename = "/usr/share/keyrings/ubuntu-cloudimage-keyring.gpg""#).found();
    new_boot_source = Sample::new("maas_boot_source", r#"
        url = "http://mirror.example/"
        keyring_data = base64encode("ours")
        additional = true"#).found();
    boot_selection = Sample::new("maas_boot_source_selection", r#"
        boot_source = 1
        os = "ubuntu"
        release = "focal"
        arches = ["amd64"]"#);
    commissioning_selection = Sample::new("maas_boot_source_selection", r#"
        boot_source = 1
        os = "ubuntu"
        release = "noble"
        arches = ["amd64", "arm64", "s390x"]"#).found();
    api_key = Sample::new("maas_api_key", r#"name = "ours""#).finding();
    configuration = Sample::new("maas_configuration", r#"
        key = "ntp_servers"
        value = "a.example, b.example""#).found();
    secret_configuration = Sample::new("maas_configuration", r#"
        key = "vcenter_password"
        value_wo = "ours""#).found();
    license_key = Sample::new("maas_license_key", r#"
        distro_series = "win2019"
        license_key_wo = "AAAAA-BBBBB-CCCCC-DDDDD-EEEEE""#).without_id();
    ssh_keys = Sample::new("maas_ssh_keys", r#"
        keys = ["ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIK4L7J6dM8VjVL1hLIpgEIQDJPxbl4bOChi2lrMEsJOX ours"]"#).finding();
    ssh_keys_of_a_source = Sample::new("maas_ssh_keys", r#"keysource = "gh:alice""#).finding();
    ssl_key = Sample::new("maas_ssl_key", concat!("key = <<-PEM\n", include_str!("../day0/winrm.pem"), "PEM"));
    user = Sample::new("maas_user", r#"
        name = "ours"
        email = "ours@example.com"
        password_wo = "ours""#).without_id();
    fabric = Sample::new("maas_fabric", r#"name = "ours""#);
    untagged_vlan = Sample::new("maas_vlan", "fabric = local.fabric\nvid = 0\nmtu = 9000").found();
    space = Sample::new("maas_space", r#"name = "ours""#);
    vlan = Sample::new("maas_vlan", "fabric = \"theirs\"\nvid = 7\nspace = \"theirs\"");
    vlan_dhcp = Sample::new("maas_vlan_dhcp", r#"
        fabric = local.fabric
        vlan = 100
        primary_rack_controller = "rack-1""#).without_id();
    subnet = Sample::new("maas_subnet", r#"
        cidr = "10.2.0.0/24"
        ip_ranges {
          type = "reserved"
          start_ip = "10.2.0.2"
          end_ip = "10.2.0.9"
        }"#);
    iprange = Sample::new("maas_iprange", r#"
        subnet = "10.1.0.0/24"
        start_ip = "10.1.0.2"
        end_ip = "10.1.0.9""#);
    static_route = Sample::new("maas_static_route", r#"
        source = "10.1.0.0/24"
        destination = "10.20.0.0/16"
        gateway_ip = "10.1.0.1""#);
    reserved_ip = Sample::new("maas_reserved_ip", r#"
        ip = "10.1.0.30"
        mac_address = "52:54:00:dd:00:02""#);
    ip_address = Sample::new("maas_ip_address", r#"
        ip_address = "10.1.0.40"
        hostname = "www.theirs.example""#);
    dhcp_snippet = Sample::new("maas_dhcp_snippet", r#"
        name = "ours"
        subnet = "10.1.0.0/24"
        value = "default-lease-time 600;""#);
    dns_domain = Sample::new("maas_dns_domain", "name = \"ours.example\"\nis_default = true");
    record_for_their_address = Sample::new("maas_dns_record", r#"
        type = "A"
        fqdn = "vip.theirs.example"
        data = "10.1.0.41 10.1.0.42""#);
    record_beside_theirs = Sample::new("maas_dns_record", r#"
        type = "TXT"
        fqdn = "www.theirs.example"
        data = "ours""#);
    node_script = Sample::new("maas_node_script", r##"
        name = "ours"
        script = base64encode("#!/bin/sh\n")"##);
    built_in_script = Sample::new("maas_node_script", "name = \"memtester\"\ntimeout = \"1:00:00\"").found();
    package_repository = Sample::new("maas_package_repository", r#"
        name = "ours"
        url = "http://mirror.example/ours""#);
    main_archive = Sample::new("maas_package_repository", r#"
        name = "main_archive"
        url = "http://mirror.example/ubuntu"
        key = "a public key""#).found();
    zone = Sample::new("maas_zone", r#"name = "ours""#);
    resource_pool = Sample::new("maas_resource_pool", r#"name = "ours""#);
    new_tag = Sample::new("maas_tag", "name = \"ours\"\nmachines = [\"node-0001\"]").without_id().finding();
    their_tag = Sample::new("maas_tag", r#"
        name = "theirs"
        comment = "ours"
        machines = ["node-0001"]"#).found();
    device = Sample::new("maas_device", r#"
        hostname = "ours"
        network_interfaces { mac_address = "52:54:00:dd:00:01" }"#);
    machine = Sample::new("maas_machine", r#"
        hostname = "ours"
        pxe_mac_address = "52:54:00:aa:00:01"
        tags = ["theirs"]
        deployed = true"#);
    power = Sample::new("maas_power", r#"
        machine = "node-0001"
        power_type = "ipmi"
        address = "192.0.2.11""#).lasting();
    machine_lock = Sample::new("maas_machine_lock", r#"machine = "node-0003""#).without_id();
    instance = Sample::new("maas_instance", r#"
        allocate_params { system_id = local.free }"#).exclusive().ignoring(DEPLOYED);
    new_nic = Sample::new("maas_interface_physical", r#"
        machine = "node-0001"
        mac_address = "52:54:00:aa:00:04"
        name = "data0""#).found();
    their_nic = Sample::new("maas_interface_physical", r#"
        machine = "node-0001"
        mac_address = local.nic_mac
        name = "data0"
        mtu = 1400
        tags = ["ours"]"#).found();
    bond = Sample::new("maas_interface_bond", r#"
        machine = "node-0001"
        name = "bond0"
        parents = ["eth1", "eth2"]"#).ignoring(&["links[link_up"]);
    bridge = Sample::new("maas_interface_bridge", r#"
        machine = "node-0001"
        parent = "eth1""#).ignoring(&["links[link_up"]);
    vlan_interface = Sample::new("maas_interface_vlan", r#"
        machine = "node-0001"
        parent = "eth1"
        vid = 200"#);
    static_link = Sample::new("maas_interface_link", r#"
        machine = "node-0001"
        network_interface = "eth1"
        subnet = "10.20.0.0/16"
        mode = "STATIC"
        ip_address = "10.20.1.20""#);
    auto_link = Sample::new("maas_interface_link", r#"
        machine = "node-0001"
        network_interface = "eth1"
        subnet = "10.20.0.0/16""#).finding();
    machine_network = Sample::new("maas_machine_network", r#"
        machine = "node-0001"
        ethernets = { fast0 = { match = { name = "eth1" } }, fast1 = { match = { name = "eth2" } } }
        bonds = { bond0 = { interfaces = ["fast0", "fast1"], mtu = 9000, addresses = ["10.20.1.20"] } }
        vlans = { "bond0.200" = { link = "bond0", id = 200 } }"#)
        .found().exclusive().ignoring(&["links[link_up"]);
    interface_tag = Sample::new("maas_network_interface_tag", r#"
        machine = "node-0001"
        interface_id = local.nic
        tags = ["ours", "theirs"]"#).found();
    their_disk = Sample::new("maas_block_device", r#"
        machine = "node-0001"
        name = "sdc"
        tags = ["ours"]
        partitions {
          size_gigabytes = 50
          fs_type = "ext4"
        }"#).found().ignoring(&["[sdc].partition_table_type", "[sdc].used_for"]);
    new_disk = Sample::new("maas_block_device", r#"
        machine = "node-0001"
        name = "sdz"
        id_path = "/dev/sdz"
        size_gigabytes = 20"#).found();
    disk_tag = Sample::new("maas_block_device_tag", r#"
        machine = "node-0001"
        block_device_id = local.disk
        tags = ["ours"]"#).found();
    machine_storage = Sample::new("maas_machine_storage", r#"
        machine = "node-0002"
        disks = {
          system = {
            match = { name = "sdb" }
            partitions = [
              { size = "1GB", fs_type = "fat32", mount_point = "/boot/efi" },
              { fs_type = "xfs", mount_point = "/" },
            ]
          }
        }"#).found().exclusive().ignoring(RELAID);
    raid = Sample::new("maas_raid", r#"
        machine = "node-0001"
        name = "md0"
        level = "1"
        block_devices = ["sdc", "sdd"]"#);
    vm_host = Sample::new("maas_vm_host", r#"
        type = "virsh"
        name = "ours"
        power_address = "qemu+ssh://192.0.2.6/system""#);
    vm = Sample::new("maas_vm_host_machine", r#"
        vm_host = "theirs"
        hostname = "ours"
        cores = 2"#).ignoring(COMPOSED);
    volume_group = Sample::new("maas_volume_group", r#"
        machine = "node-0001"
        name = "ours"
        block_devices = ["sdc"]"#);
    logical_volume = Sample::new("maas_logical_volume", r#"
        machine = "node-0001"
        volume_group = "theirs"
        name = "ours"
        size_gigabytes = 10"#);
}
