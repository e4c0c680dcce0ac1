//! Every endpoint against the sandbox, with the reply to each write lost after its commit.

use crate::*;
use maas_harness::{Maas, Setup, json};

use super::mock::client;

/// A `...Params` with these fields set.
macro_rules! params {
    ($type:ident { $($field:ident: $value:expr),* }) => {{
        let mut params = $type::default();
        $(params.$field = Some($value.into());)*
        params
    }};
}

struct Site {
    maas: Maas,
    runtime: tokio::runtime::Runtime,
    client: Client,
    key: WriteKey,
    lossy: bool,
}

impl Site {
    /// Runs `scenario` with and without lost replies, on both versions of MAAS.
    fn each(scenario: impl Fn(&Site)) {
        for (version, lossy) in [("3.7", false), ("3.7", true), ("3.4", true)] {
            let maas = Setup::new().version(version).machines(1).manual_hardware().start_sandbox();
            let (client, key) = Client::new(Config::new(&maas.api.url, &*maas.api.key)).unwrap();
            let runtime = tokio::runtime::Runtime::new().unwrap();
            scenario(&Site { maas, runtime, client, key, lossy });
        }
    }

    #[track_caller]
    fn read<T>(&self, call: impl Future<Output = Result<T>>) -> T {
        self.runtime.block_on(call).unwrap()
    }

    #[track_caller]
    fn write<T>(&self, call: impl Future<Output = Result<T>>) -> T {
        if self.lossy {
            self.maas.sandbox().inject(json!({"fault": "drop", "when": "after", "writes": true}));
        }
        self.read(call)
    }

    fn seeded_id(&self) -> SystemId {
        SystemId::new(&self.maas.machines[0])
    }

    fn seeded_machine(&self) -> MachineWriter {
        self.client.machine_writer(&self.key, &self.seeded_id())
    }

    fn subnet(&self, cidr: &str, vlan: VlanId) -> SubnetId {
        self.write(self.client.subnets().create(&params!(SubnetParams { cidr: cidr, vlan: vlan })))
            .id
    }

    fn fabric(&self) -> (FabricId, VlanId) {
        let fabric =
            self.write(self.client.fabrics().create(&params!(FabricParams { name: "lab" })));
        (fabric.id, fabric.default_vlan().unwrap().id)
    }
}

fn texts(all: &[&str]) -> Vec<String> {
    all.iter().map(|text| text.to_string()).collect()
}

#[test]
fn networks() {
    Site::each(|s| {
        let c = &s.client;
        let (fabric, untagged) = s.fabric();
        let space = s.write(c.spaces().create(&params!(SpaceParams { name: "dmz" })));
        let vlan =
            s.write(c.vlans().create(fabric, &params!(VlanParams { vid: 10, space: "dmz" }))).id;
        let (one, two) = (s.subnet("192.0.2.5/24", vlan), s.subnet("2001:DB8:0::/64", vlan));
        let range = params!(IpRangeParams {
            subnet: one,
            r#type: IpRangeKind::Dynamic,
            start_ip: "192.0.2.200",
            end_ip: "192.0.2.220"
        });
        let range = s.write(c.ip_ranges().create(&range)).id;
        assert_eq!(s.read(c.subnets().unreserved_ranges(one))[0].end, "192.0.2.199");

        for rack in ["rack-1", "rack-2"] {
            s.maas.hardware(&[rack, "sees-vlan", &vlan.to_string()]);
        }
        let dhcp = |on: bool, first: &str, second: &str| {
            params!(VlanParams {
                dhcp_on: on,
                primary_rack_controller: first,
                secondary_rack_controller: second
            })
        };
        assert!(s.write(c.vlans().update(vlan, &dhcp(true, "rack-1", "rack-2"))).dhcp_on);
        let relay = VlanParams { relay_vlan: Some(Some(untagged)), ..dhcp(false, "", "") };
        let relayed = s.write(c.vlans().update(vlan, &relay));
        assert_eq!((relayed.primary_rack, relayed.relay_vlan.unwrap().id), (None, untagged));

        assert_eq!(s.read(c.spaces().list()).len(), 1);
        s.write(c.ip_ranges().delete(range));
        s.write(c.subnets().delete(one));
        s.write(c.subnets().delete(two));
        s.write(c.vlans().delete(vlan));
        s.write(c.spaces().delete(space.id));
        s.write(c.fabrics().delete(fabric));
        assert_eq!(s.read(c.vlans().find(untagged)), None);
    });
}

#[test]
fn names_and_addresses() {
    Site::each(|s| {
        let c = &s.client;
        s.write(c.zones().create(&params!(ZoneParams { name: "east side" })));
        assert_eq!(
            s.write(c.zones().update("east side", &params!(ZoneParams { name: "west" }))).name,
            "west"
        );
        let pool = s.write(c.pools().create(&params!(PoolParams { name: "gpu" })));
        assert_eq!(s.read(c.pools().find(pool.id)), Some(pool));
        let comment = "a \"b\" & c+d%20/é\ne";
        assert_eq!(
            s.write(c.tags().create(&params!(TagParams { name: "t", comment: comment }))).comment,
            comment
        );
        assert_eq!(s.write(c.tags().update_nodes(&s.key, "t", &[s.seeded_id()], &[])).added, 1);
        assert_eq!(s.read(c.tags().node_ids("t")).len(), 1);
        s.write(c.tags().delete("t"));

        let vlan = s.fabric().1;
        let (subnet, far) = (s.subnet("192.0.2.0/24", vlan), s.subnet("198.51.100.0/24", vlan));
        let route = params!(StaticRouteParams {
            source: subnet,
            destination: far,
            gateway_ip: "192.0.2.1"
        });
        s.write(c.static_routes().create(&route));
        let next_free = params!(IpAddressParams { subnet: subnet });
        let [first, second] = [(); 2].map(|()| s.write(c.ip_addresses().reserve(&next_free)).ip);
        s.write(c.ip_addresses().release(&first));
        assert_eq!(
            s.read(c.ip_addresses().list_own(None)).into_iter().map(|a| a.ip).collect::<Vec<_>>(),
            [second]
        );

        let domain =
            s.write(c.domains().create(&params!(DomainParams { name: "example.test" }))).id;
        let ips = texts(&["192.0.2.110", "192.0.2.111"]);
        let name = s.write(c.dns_resources().create(&params!(DnsResourceParams {
            name: "*",
            domain: domain,
            ip_addresses: ips
        })));
        let name =
            s.write(c.dns_resources().update(name.id, &params!(DnsResourceParams { ttl: 60 })));
        assert_eq!((name.addresses().len(), name.address_ttl), (2, Some(60)));
        let text = params!(DnsRecordParams {
            name: "_dmarc",
            domain: domain,
            r#type: "TXT",
            data: "a; b"
        });
        let record = s.write(c.dns_records().create(&text));
        assert_eq!(s.read(c.dns_records().find(record.id)), Some(record));

        let device = params!(DeviceParams {
            hostname: "switch",
            mac_addresses: texts(&["52:54:00:00:0A:01"])
        });
        let device = s.write(c.devices().create(&device)).system_id;
        s.write(c.devices().delete(&device));
        assert_eq!(s.read(c.devices().find(&device)), None);

        let lease =
            params!(ReservedIpParams { ip: "192.0.2.120", mac_address: "52:54:00:00:0b:01" });
        if !s.read(c.capabilities().has(Feature::ReservedIps)) {
            let error = s.runtime.block_on(c.reserved_ips().create(&lease)).unwrap_err();
            assert_eq!(error, Error::Unsupported { since: "3.6" });
        } else {
            assert_eq!(s.write(c.reserved_ips().create(&lease)).subnet.id, subnet);
        }
    });
}

#[test]
fn a_new_machine_and_its_interfaces() {
    Site::each(|s| {
        let c = &s.client;
        let (fabric, vlan) = s.fabric();
        let tagged = s.write(c.vlans().create(fabric, &params!(VlanParams { vid: 10 }))).id;
        let subnet = s.subnet("192.0.2.0/24", vlan);
        let bmc =
            PowerParameters::from_iter([("power_address", "203.0.113.66"), ("power_pass", "a&b")]);
        let machine = s.write(c.machines().create(&params!(MachineParams {
            hostname: "one",
            architecture: "amd64",
            mac_addresses: texts(&["52:54:00:00:01:0A"]),
            power_type: "ipmi",
            power_parameters: bmc
        })));
        let id = &machine.system_id;
        assert_eq!(
            s.read(c.machines().power_parameters_many(std::slice::from_ref(id)))[id]
                .text("power_pass"),
            Some("a&b")
        );
        let error = s.runtime.block_on(c.machines().query_power_state(id)).unwrap_err();
        assert!(matches!(error, crate::Error::BmcUnreachable { .. }), "{error}");

        let writer = c.machine_writer(&s.key, id);
        let nics = writer.interfaces(&s.key);
        let nic =
            params!(InterfaceParams { name: "eth1", mac_address: "52:54:00:00:01:0B", vlan: vlan });
        let nic = s.write(nics.create_physical(&nic)).id;
        let bond = params!(InterfaceParams {
            name: "bond0",
            parents: vec![nic],
            tags: texts(&["a", "b"])
        });
        let bond = s.write(nics.create_bond(&bond)).id;
        assert_eq!(
            s.write(nics.update(bond, &params!(InterfaceParams { mtu: 9000 }))).tags.len(),
            2
        );
        assert_eq!(s.write(nics.remove_tag(bond, "a")).tags, ["b"]);
        let child =
            s.write(nics.create_vlan(&params!(InterfaceParams { parent: bond, vlan: tagged }))).id;
        s.write(nics.create_bridge(&params!(InterfaceParams { name: "br0", parent: child })));
        let links =
            [LinkMode::Auto, LinkMode::Auto, LinkMode::Static, LinkMode::Dhcp].map(|mode| {
                s.write(nics.link_subnet(bond, &params!(LinkParams { mode: mode, subnet: subnet })))
                    .link
                    .id
            });
        let left = s.write(nics.unlink_subnet(bond, links[0])).links;
        assert_eq!(left.iter().map(|link| link.id).collect::<Vec<_>>(), links[1..]);
        s.write(nics.delete(bond));
        assert_eq!(s.read(c.interfaces(id).list()).len(), 2);
        s.write(writer.delete());
        assert_eq!(s.read(c.machines().find(id)), None);
    });
}

#[test]
fn the_life_of_a_machine() {
    Site::each(|s| {
        let (machines, writer) = (s.client.machines(), s.seeded_machine());
        let id = &s.seeded_id();
        let before = s.read(machines.find(id)).unwrap();
        s.write(writer.commission(&before, &params!(CommissionParams { skip_networking: true })));
        s.maas.hardware(&[id, "commissioned"]);
        let held =
            s.write(machines.allocate(&s.key, &params!(AllocateParams { agent_name: "run-1" })));
        assert_eq!(&held.system_id, id);
        s.write(writer.deploy(&params!(DeployParams { user_data: "#cloud-config" })));
        s.maas.hardware(&[id, "deployed"]);
        s.maas.sandbox().clear_logs();
        s.write(writer.power_off(None));
        s.write(writer.power_on());
        assert_eq!(s.maas.sandbox().power_log().len(), 2);

        s.write(writer.lock());
        let error = s.runtime.block_on(writer.delete()).unwrap_err();
        assert!(matches!(error, Error::Locked { .. }), "{error}");
        s.write(writer.unlock());
        let user = client(Config::new(&s.maas.api.url, s.maas.user().key));
        let error = s.runtime.block_on(user.machines().power_parameters(id)).unwrap_err();
        assert!(matches!(error, Error::NotAdmin { .. }), "{error}");

        s.write(writer.update(&params!(MachineParams { power_type: "manual" })));
        s.write(writer.test(&Default::default()));
        s.write(writer.mark_broken("edit"));
        assert_eq!(s.write(writer.mark_fixed(None)).status, Status::Deployed);
        s.write(writer.test(&Default::default()));
        s.write(writer.abort(None));
        s.maas.api.wait_for_status(id, "Deployed");
        s.write(writer.release(&params!(ReleaseParams { agent_name: "run-1" })));
        s.maas.api.wait_for_status(id, "Ready");
        assert!(!s.read(s.client.events().latest(id, 5)).is_empty());
    });
}

#[test]
fn storage() {
    Site::each(|s| {
        let writer = s.seeded_machine();
        let id = s.seeded_id();
        let (disks, held) = (writer.storage(&s.key), s.client.storage(&id));
        let disk = params!(BlockDeviceParams {
            name: "sdx",
            size: 50_i64 << 30,
            block_size: 512,
            id_path: "/dev/x"
        });
        let disk = s.write(disks.create_block_device(&disk)).id;
        let size = params!(PartitionParams { size: 5_i64 << 30 });
        let parts = [(); 4].map(|()| s.write(disks.create_partition(disk, &size)).id);
        let machine = s.read(s.client.machines().find(&id)).unwrap();
        let made = machine.blockdevice_set.iter().find(|device| device.id == disk).unwrap();
        assert_eq!(made.partitions.len(), 4);

        let volume = Volume::Partition { device_id: disk, id: parts[3] };
        s.write(disks.format(volume, "ext4", Some("data")));
        assert_eq!(
            s.write(disks.mount(volume, "/data", None)).filesystem.unwrap().mount_point,
            "/data"
        );
        s.write(disks.unmount(volume));
        assert_eq!(s.write(disks.unformat(volume)).filesystem, None);
        s.write(disks.delete_partition(disk, parts[3]));
        assert_eq!(s.write(disks.add_tag(Volume::Device(disk), "ssd")).tags, ["ssd"]);

        let raid = s.write(disks.create_raid(&params!(RaidParams {
            name: "md0",
            level: RaidLevel::Raid1,
            partitions: &parts[..2]
        })));
        let grown = s.write(
            disks.update_raid(raid.id, &params!(RaidParams { spare_partitions: [parts[2]] })),
        );
        assert_eq!((grown.devices.len(), grown.spare_devices.len()), (2, 1));
        let group = params!(VolumeGroupParams {
            name: "vg0",
            block_devices: [raid.virtual_device.unwrap().id]
        });
        let group = s.write(disks.create_volume_group(&group)).id;
        let volume = params!(LogicalVolumeParams { name: "lv0", size: 1_i64 << 30 });
        let volume = s.write(disks.create_logical_volume(group, &volume));
        assert_eq!(s.read(held.volume_groups())[0].logical_volumes[0].name, "vg0-lv0");
        s.write(disks.delete_logical_volume(group, volume.id));
        s.write(disks.delete_volume_group(group));
        s.write(disks.delete_raid(raid.id));
        s.write(disks.set_boot_disk(disk));
        assert_eq!((s.read(held.raids()), s.read(held.volume_groups())), (vec![], vec![]));
    });
}
