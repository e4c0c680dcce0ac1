//! Any layout goes to any other in one apply.

use maas_harness::{EDIT_WINDOW, allow_warnings};

use std::collections::BTreeMap;

use fleet::{Observed, add_subnet, add_vlan};
use layout::network::testing::Generator;
use layout::network::{Handle, Layout, Wanted, WantedInterface};
use maas::{InterfaceKind, LinkMode};

use crate::*;

const MACHINES: usize = 8;
const LAYOUTS: usize = 4;

/// A machine with a fabric of its own, so that the generators' addresses do not meet.
struct Host {
    system_id: String,
    fabric: String,
    generator: Generator,
}

impl Host {
    fn new(maas: &Maas, index: usize) -> Self {
        let fabric = maas.api.post("fabrics/", &[]);
        let path = format!("fabrics/{}/vlans/", fabric["id"]);
        let [tagged, _] = ["41", "42"].map(|vid| maas.api.post(&path, &[("vid", vid)]));
        for (vlan, prefix, length) in [
            (&fabric["vlans"][0], format!("10.1{index}.0."), 24),
            (&fabric["vlans"][0], format!("2001:db8:{index}::"), 64),
            (&tagged, format!("10.1{index}.41."), 24),
        ] {
            let (cidr, gateway) = (format!("{prefix}0/{length}"), format!("{prefix}1"));
            let form = [("cidr", &*cidr), ("gateway_ip", &gateway), ("vlan", &text(&vlan["id"]))];
            maas.api.post("subnets/", &form);
        }
        let system_id = maas.machines[index].clone();
        let mac = format!("52:54:00:bb:00:0{index}");
        maas.api.post(
            &format!("nodes/{system_id}/interfaces/?op=create_physical"),
            &[("mac_address", &mac)],
        );
        let generator = Generator::new(maas_harness::seed() * 100 + index as u64);
        Self { system_id, fabric: text(&fabric["id"]), generator }
    }

    /// The machine, on a site of its own fabric and of the first fabric's untagged VLAN.
    fn layout(&self, maas: &Maas) -> Layout {
        let machine = serde_json::from_value(maas.api.machine(&self.system_id)).unwrap();
        let mut layout = Observed::of_machine(&machine).layout;
        layout.site = Default::default();
        let vlans = maas.api.get(&format!("fabrics/{}/vlans/", self.fabric));
        for vlan in items(&vlans).iter().chain([&maas.api.get("fabrics/0/vlans/0/")]) {
            add_vlan(&mut layout.site, &serde_json::from_value(vlan.clone()).unwrap());
        }
        let subnets = maas.api.get("subnets/");
        for subnet in
            items(&subnets).iter().filter(|it| text(&it["vlan"]["fabric_id"]) == self.fabric)
        {
            add_subnet(&mut layout.site, &serde_json::from_value(subnet.clone()).unwrap());
        }
        layout
    }

    /// The resource for its next layout. JSON is HCL too.
    fn next(&mut self, maas: &Maas) -> String {
        let now = self.layout(maas);
        let wanted = self.generator.whole(&now);
        let mut maps = BTreeMap::<&str, Value>::new();
        for one in &wanted.interfaces {
            let (map, entry) = entry(one, &wanted, &now);
            maps.entry(map).or_default()[one.fields.name.as_ref().unwrap()] = entry;
        }
        let maps = String::from_iter(maps.iter().map(|(map, value)| format!("{map} = {value}\n")));
        let id = &self.system_id;
        format!("resource \"maas_machine_network\" \"m{id}\" {{\nmachine = \"{id}\"\n{maps}}}\n")
    }
}

fn entry(one: &WantedInterface, wanted: &Wanted, now: &Layout) -> (&'static str, Value) {
    let (fields, site) = (&one.fields, &wanted.site);
    let name = |handle: &Handle| {
        wanted.interfaces.iter().find(|it| it.handle == *handle).unwrap().fields.name.clone()
    };
    let parents = Vec::from_iter(fields.parents.iter().flatten().map(name));
    let links = |mode| one.links.iter().filter(move |link| link.mode == mode);
    let is_gateway = |it: &&WantedInterface| it.links.iter().any(|it| it.is_gateway == Some(true));
    let vlan = fields.vlan.flatten().map(|id| &site.vlans[&id]);
    let mut entry = json!({
        "addresses": Vec::from_iter(links(LinkMode::Static).map(|link| link.address)),
        "auto": Vec::from_iter(links(LinkMode::Auto).map(|link| link.subnet)),
        "dhcp": links(LinkMode::Dhcp).count() > 0,
        "default_gateway": wanted.interfaces.iter().find(is_gateway) == Some(one),
        "fabric": vlan.filter(|_| one.links.iter().all(|it| it.subnet.is_none())).map(|it| &it.fabric_name),
        "mtu": fields.mtu,
        "tags": fields.tags,
        "accept_ra": fields.options.accept_ra,
    });
    let (map, own) = match one.kind {
        InterfaceKind::Bond => {
            let miimon = fields.options.bond_miimon;
            (
                "bonds",
                json!({"interfaces": parents, "bond_miimon": miimon, "mac_address": fields.mac}),
            )
        }
        InterfaceKind::Vlan => ("vlans", json!({"link": parents[0], "id": vlan.unwrap().vid})),
        InterfaceKind::Bridge => ("bridges", json!({"interfaces": parents})),
        _ => {
            let mac = &now.get(one.handle).unwrap().mac;
            ("ethernets", json!({"match": {"mac_address": mac}, "link_speed": fields.link_speed}))
        }
    };
    entry.as_object_mut().unwrap().extend(own.as_object().unwrap().clone());
    (map, entry)
}

#[test]
fn random_layouts_follow_each_other_on_ready_machines_and_running_hosts() {
    allow_warnings(&[EDIT_WINDOW]);
    let maas = Setup::new().machines(MACHINES).start_sandbox();
    let mut hosts = Vec::from_iter((0..MACHINES).map(|index| Host::new(&maas, index)));
    let (ready, running) = maas.machines.split_at(MACHINES / 2);
    running.iter().for_each(|id| deploy(&maas, id));
    let found = Vec::from_iter(ready.iter().map(|id| wiring(&maas, id)));
    maas.sandbox().clear_logs();
    let workspace = workspace(&maas, "");
    for _ in 0..LAYOUTS {
        let config = String::from_iter(hosts.iter_mut().map(|host| host.next(&maas)));
        println!("{config}");
        let (_, requests) = converge(workspace.config(&config));
        for id in running {
            let needs_window = |it: &Request| {
                let op = it.op.as_deref().unwrap_or_default();
                it.path.contains(id) && (op.starts_with("create_") || op.ends_with("link_subnet"))
            };
            let least = usize::from(requests.iter().any(needs_window));
            assert!((least..=1).contains(&windows(&requests, id)), "{id}: {requests:#?}");
            assert_eq!(maas.api.machine(id)["status_name"], "Deployed");
        }
    }
    assert!(maas.sandbox().power_log().is_empty());
    workspace.destroy().assert_ok();
    assert_eq!(Vec::from_iter(ready.iter().map(|id| wiring(&maas, id))), found);
}
