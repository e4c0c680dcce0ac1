//! What MAAS held before an apply, to check what each new resource says that it made or found.

use std::collections::HashSet;

use crate::api::normalize_mac;
use crate::{Api, Resource, State, items, text};

/// The machines, NICs, disks and tags, each as its kind and what names it.
pub struct Before(HashSet<(&'static str, String)>);

impl Before {
    pub fn of(api: &Api) -> Before {
        let mut all = HashSet::new();
        all.extend(items(&api.get("tags/")).iter().map(|tag| ("tag", text(&tag["name"]))));
        for machine in items(&api.get("machines/")) {
            let (nics, disks) = (&machine["interface_set"], &machine["blockdevice_set"]);
            all.insert(("machine", text(&machine["system_id"])));
            all.extend(items(nics).iter().map(|nic| ("NIC", text(&nic["mac_address"]))));
            all.extend(items(disks).iter().map(|disk| ("disk", text(&disk["id"]))));
        }
        Before(all)
    }

    /// Each resource of the `new` state that was not in the `old` one, and is wrong about whether
    /// it made its object. That decides whether a destroy deletes the object.
    pub fn wrong_ownerships(&self, api: &Api, old: &State, new: &State) -> Vec<String> {
        let complaint = |resource: &Resource| {
            let key = key(resource)?;
            // It may have been handed on, or deleted and made again.
            if old.managed().any(|other| self::key(other).as_ref() == Some(&key)) {
                return None;
            }
            let is_on_new_machine = || {
                let machine = api.find_machine(&resource.text("machine")).unwrap_or_default();
                key.0 != "tag" && !self.0.contains(&("machine", text(&machine["system_id"])))
            };
            let is_right = match (self.0.contains(&key), resource["ownership"]["object"] == "made")
            {
                (true, says_made) => !says_made,
                // The machine's own create or its commissioning may have added it.
                (false, says_made) => says_made || is_on_new_machine(),
            };
            let ownership = &resource["ownership"];
            (!is_right)
                .then(|| format!("{} wrongly has the ownership {ownership}", resource.address))
        };
        new.managed().filter_map(complaint).collect()
    }
}

/// For the types that use an object if it exists, and make it otherwise.
fn key(resource: &Resource) -> Option<(&'static str, String)> {
    match resource.type_name.as_str() {
        "maas_tag" => Some(("tag", resource.id())),
        "maas_block_device" => Some(("disk", resource.id())),
        name if name.ends_with("interface_physical") => {
            Some(("NIC", normalize_mac(&resource.text("mac_address"))?))
        }
        _ => None,
    }
}
