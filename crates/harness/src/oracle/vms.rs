//! VM hosts and their VMs.

use super::Kind;
use super::kind::{equal, reworded};
use crate::{Value, items, text};

pub(super) fn kinds() -> Vec<Kind> {
    vec![host(), vm()]
}

fn own_tags(tags: &Value) -> Value {
    items(tags).iter().filter(|tag| **tag != "pod-console-logging").cloned().collect()
}

fn host() -> Kind {
    let kind = Kind::new(&["maas_vm_host"], |reader, it| {
        let mut host = reader.find(&format!("vm-hosts/{}/", it.id()))?;
        host["parameters"] = reader.find(&format!("vm-hosts/{}/?op=parameters", it.id()))?;
        let machine = host["host"]["system_id"].as_str().and_then(|id| reader.machine(id));
        host["machine"] = machine.unwrap_or_default();
        Some(host)
    });
    let settings = ["power_address", "project", "power_pass", "certificate", "key"];
    let kind = settings.into_iter().fold(kind, |kind, name| {
        kind.custom(name, move |host, object| {
            host.text(name).trim() == text(&object["parameters"][name]).trim()
        })
    });
    let ratios = ["cpu_over_commit_ratio", "memory_over_commit_ratio"];
    let kind =
        ratios.into_iter().fold(kind, |kind, name| {
            kind.custom(name, move |host, object| host[name].as_f64() == object[name].as_f64())
                .drift(name, name, |_| "7".to_owned())
        });
    kind.same(&["name", "type", "default_macvlan_mode"])
        .field("zone", &["/zone/name"])
        .field("pool", &["/pool/name"])
        .field("machine", &["/machine/system_id", "/machine/hostname", "/machine/fqdn"])
        .field("system_id", &["/machine/system_id"])
        .field("deployed_by", &["/machine/owner"])
        .field("resources_cores_total", &["/total/cores"])
        .field("resources_memory_total", &["/total/memory"])
        .field("resources_local_storage_total", &["/total/local_storage"])
        .custom("tags", |host, object| equal(&own_tags(&host["tags"]), &own_tags(&object["tags"])))
        .drift("name", "name", reworded)
        .drift("tags", "tags", |_| "drifted".to_owned())
        .drift("power_pass", "power_pass", reworded)
        .unreadable(&["deploy_params", "forget_vms", "key", "password", "power_pass", "power_user"])
}

fn vm() -> Kind {
    Kind::new(&["maas_vm_host_machine"], |reader, it| reader.machine(&it.id()))
        .same(&["memory"])
        // An instance may have borrowed these since.
        .custom("hostname", |vm, object| {
            vm["hostname"] == object["hostname"] || !object["owner"].is_null()
        })
        .custom("domain", |vm, object| {
            ["name", "id"].iter().any(|key| equal(&vm["domain"], &object["domain"][key]))
                || !object["owner"].is_null()
        })
        .field("vm_host", &["/pod/id", "/pod/name"])
        .field("zone", &["/zone/name"])
        .field("pool", &["/pool/name"])
        .custom("cores", |vm, object| {
            vm["cores"] == object["cpu_count"] || !vm["pinned_cores"].is_null()
        })
        .custom("storage_disks", |vm, object| {
            let (disks, held) = (items(&vm["storage_disks"]), &object["physicalblockdevice_set"]);
            let bytes = |disk: &Value| disk["size_gigabytes"].as_u64().map(|it| it * 1_000_000_000);
            disks.is_empty()
                || disks.iter().map(bytes).eq(items(held).iter().map(|it| it["size"].as_u64()))
        })
        .custom("network_interfaces", |vm, object| {
            items(&vm["network_interfaces"]).iter().all(|wanted| {
                items(&object["interface_set"]).iter().any(|nic| nic["name"] == wanted["name"])
            })
        })
        .drift("zone", "zone", |zone| {
            if zone == "default" { "zone-a" } else { "default" }.to_owned()
        })
        .unreadable(&["hugepages_backed", "network_interfaces", "pinned_core_ids", "pinned_cores"])
        .unreadable(&["storage_disks"])
}
