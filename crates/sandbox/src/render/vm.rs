//! VM hosts.

use serde_json::{Value, json};

use super::{Render, nested, uri};
use crate::model::*;
use crate::rules::node::vms;

const CAPABILITIES: [&str; 4] =
    ["composable", "dynamic_local_storage", "over_commit", "storage_pools"];

impl Render for VmHost {
    fn render(&self, world: &World) -> Value {
        let (total, used) = (self.total.unwrap_or_default(), vms::used(world, self));
        let is_lxd = self.power.type_name() == "lxd";
        // An over-committed host has less than nothing left.
        let free_storage = total.local_storage as i64 - used.local_storage as i64;
        let available = object! {
            "cores": i64::from(total.cores) - i64::from(used.cores),
            "memory": i64::from(total.memory) - i64::from(used.memory),
            "local_storage": free_storage,
        };
        let storage_pool = object! {
            "id": vms::STORAGE_POOL,
            "name": vms::STORAGE_POOL,
            "type": "dir",
            "path": if is_lxd { "/var/snap/lxd/common/lxd/storage-pools/default" } else { "/var/lib/libvirt/images" },
            "total": total.local_storage,
            "used": used.local_storage,
            "available": free_storage,
            "default": true,
        };
        let once_reached = |list: Value| if self.total.is_some() { list } else { json!([]) };
        let machine = self.machine.and_then(|id| world.nodes.get(id));
        object! {
            "id": self.id,
            "name": &*self.name,
            "type": self.power.type_name(),
            "version": self.total.map_or("", |_| if is_lxd { "5.21.3" } else { "10.0.0" }),
            "tags": &*self.tags,
            "architectures": once_reached(json!(["amd64/generic"])),
            "capabilities": once_reached(json!(CAPABILITIES)),
            "storage_pools": once_reached(json!([storage_pool])),
            "total": json!(total),
            "used": json!(used),
            "available": available,
            "zone": nested(world, &world.zones, self.zone),
            "pool": nested(world, &world.pools, self.pool),
            "cpu_over_commit_ratio": self.cpu_over_commit,
            "memory_over_commit_ratio": self.memory_over_commit,
            "default_macvlan_mode": self.macvlan_mode.as_deref(),
            "host": object! {"system_id": machine.map(|node| &*node.system_id), "__incomplete__": true},
            "resource_uri": uri("vm-hosts", self.id),
        }
    }
}
