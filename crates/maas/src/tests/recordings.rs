//! Every recorded reply of real MAAS, through the client's types and its classification.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::LazyLock;

use crate::*;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::mock::{Mock, Reply};

fn steps() -> Vec<Value> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../sandbox/recordings");
    let files = ["3.4", "3.7", "3.8"]
        .into_iter()
        .flat_map(|version| root.join(version).read_dir().unwrap());
    let text: String =
        files.map(|file| std::fs::read_to_string(file.unwrap().path()).unwrap() + "\n").collect();
    let steps = serde_json::Deserializer::from_str(&text).into_iter::<Value>().map(Result::unwrap);
    steps.filter(|step| step.get("reply").is_some()).collect()
}

/// A recorded object whose URI has this segment, with `changes` laid over it.
pub fn whole(segment: &str, changes: Value) -> Value {
    static REPLIES: LazyLock<Vec<Value>> = LazyLock::new(|| {
        steps().into_iter().map(|mut step| step["reply"]["body"].take()).collect()
    });
    let is_it = |body: &&Value| {
        let uri = body["resource_uri"].as_str().unwrap_or_default();
        // The reply that makes a logical volume lacks most fields.
        let is_whole = segment != "blockdevices" || body.get("partitions").is_some();
        is_whole && uri.trim_end_matches('/').rsplit('/').take(2).any(|part| part == segment)
    };
    let mut object = REPLIES.iter().find(is_it).unwrap().as_object().unwrap().clone();
    object.extend(changes.as_object().unwrap().clone());
    object.into()
}

/// Checks decoded fields against the reply, where null, `""` and a missing field are all "unset".
fn compare<T: DeserializeOwned>(reply: &Value, fields: impl Fn(T) -> Value) {
    let decoded = fields(serde_json::from_value(reply.clone()).unwrap());
    let plain = |value: &Value| match value.as_f64() {
        // MAAS gives the size of some RAIDs with a `.0`.
        Some(number) => json!(number),
        None if *value == "" => Value::Null,
        None => value.clone(),
    };
    for (pointer, value) in decoded.as_object().unwrap() {
        let recorded = match pointer.strip_suffix('#') {
            Some(list) => json!(reply[list].as_array().map_or(0, Vec::len)),
            None => reply.pointer(&format!("/{pointer}")).cloned().unwrap_or_default(),
        };
        assert_eq!(plain(value), plain(&recorded), "{pointer} of {}", reply["resource_uri"]);
    }
}

/// Compares the named fields as they are, and after `;` a path in the reply with an expression.
/// A path that ends in `#` stands for the length of a list.
macro_rules! check {
    ($reply:expr, $it:ident: $type:ty, $($field:ident)* $(; $($path:literal => $value:expr),*)?) => {
        compare($reply, |$it: $type| Value::from_iter([
            $((stringify!($field), json!($it.$field)),)*
            $($(($path, json!($value)),)*)?
        ]))
    };
}

/// Checks an object, and names its kind if the client has a type for it.
fn check_object(o: &Value) -> Option<&str> {
    let uri = o["resource_uri"].as_str()?.strip_prefix("/MAAS/api/2.0/")?;
    let kind = match uri.split('/').collect::<Vec<_>>()[..] {
        // Stand-ins, summaries, and the short reply that makes a logical volume.
        [_, _, "blockdevices", _, ""] if o.get("type").is_none() => return None,
        _ if o["id"] == -1 || o.get("__incomplete__").is_some() => return None,
        [_, _, _, _, "partition", ..] => "partition",
        ["nodes", _, kind, ..] | [kind, ..] => kind,
        [] => return None,
    };
    match kind {
        "machines" => check!(o, m: Machine,
            system_id hostname fqdn description architecture status_name status_message owner locked
            power_type osystem distro_series hwe_kernel min_hwe_kernel ephemeral_deploy
            cpu_count memory tag_names ip_addresses error_description current_commissioning_result_id;
            "power_state" => m.power_state.to_string(), "status_name" => m.status.to_string(), "zone/name" => m.zone.name, "pool/id" => m.pool.id,
            "domain/name" => m.domain.name, "interface_set#" => m.interface_set.len(),
            "blockdevice_set#" => m.blockdevice_set.len(), "volume_groups#" => m.volume_groups.len(),
            "boot_interface/id" => m.boot_interface.as_ref().map(|nic| nic.id),
            "default_gateways/ipv6/link_id" => m.default_gateways.ipv6.link_id),
        "interfaces" => check!(o, i: Interface,
            id name mac_address parents children tags effective_mtu link_connected link_speed;
            "type" => i.r#type, "vlan/id" => i.vlan.as_ref().map(|vlan| vlan.id),
            "params/mtu" => i.params.mtu, "params/bond_mode" => i.params.bond_mode,
            "params/bond_updelay" => i.params.bond_updelay, "params/bridge_stp" => i.params.bridge_stp,
            "links#" => i.links.len(), "links/0/ip_address" => i.links.first().map(|l| &l.ip_address)),
        "fabrics" => check!(o, f: Fabric, id name class_type; "vlans#" => f.vlans.len()),
        "vlans" => check!(o, v: Vlan,
            id vid name mtu fabric fabric_id space dhcp_on primary_rack secondary_rack;
            "relay_vlan/id" => v.relay_vlan.as_ref().map(|relay| relay.id)),
        "subnets" => check!(o, s: Subnet,
            id cidr name description gateway_ip dns_servers rdns_mode allow_dns allow_proxy managed
            disabled_boot_architectures; "vlan/id" => s.vlan.id),
        "ipranges" => check!(o, r: IpRange, id start_ip end_ip comment;
            "type" => r.r#type, "subnet/id" => r.subnet.id),
        "spaces" => check!(o, s: Space, id name description),
        "zones" => check!(o, z: Zone, id name description),
        "resourcepool" => check!(o, p: Pool, id name description),
        "domains" => check!(o, d: Domain, id name ttl authoritative is_default),
        "tags" => check!(o, t: Tag, name comment definition kernel_opts),
        "users" => check!(o, u: User, username is_superuser),
        "dnsresources" => check!(o, r: DnsResource, id fqdn address_ttl;
            "ip_addresses#" => r.addresses().len(), "resource_records#" => r.resource_records.len()),
        "dnsresourcerecords" => check!(o, r: DnsRecord, id fqdn rrtype rrdata ttl),
        "ipaddresses" if o["ip"].is_string() => {
            check!(o, a: IpAddress, ip created);
            let decoded: IpAddress = serde_json::from_value(o.clone()).unwrap();
            assert_eq!(decoded.is_user_reserved(), o["alloc_type_name"] == "User reserved");
        }
        "reservedips" => check!(o, r: ReservedIp, id ip mac_address comment),
        "static-routes" => {
            check!(o, r: StaticRoute, id gateway_ip metric; "source/id" => r.source.id)
        }
        "devices" => check!(o, d: Device, system_id hostname fqdn description owner ip_addresses),
        "rackcontrollers" => check!(o, r: RackController, system_id hostname version;
            "service_set#" => r.service_set.len()),
        "blockdevices" => check!(o, b: BlockDevice, id name size model serial id_path path uuid;
            "partitions#" => b.partitions.len(),
            "filesystem/mount_point" => b.filesystem.as_ref().map(|fs| &fs.mount_point)),
        "partition" => check!(o, p: Partition, id device_id size bootable path tags),
        "raid" => {
            check!(o, r: Raid, id name size; "level" => format!("raid-{}", r.level),  "devices#" => r.devices.len())
        }
        "volume-group" => check!(o, g: VolumeGroup, id name size; "devices#" => g.devices.len()),
        _ => return None,
    }
    Some(kind)
}

fn check_all<'a>(value: &'a Value, kinds: &mut BTreeSet<&'a str>) {
    kinds.extend(check_object(value));
    let items = value.as_array().into_iter().flatten();
    for child in items.chain(value.as_object().into_iter().flat_map(|fields| fields.values())) {
        check_all(child, kinds);
    }
}

#[test]
fn every_recorded_success_decodes_to_its_values() {
    let steps = steps();
    let mut kinds = BTreeSet::new();
    for step in steps.iter().filter(|step| step["reply"]["status"] == 200) {
        let body = &step["reply"]["body"];
        check_all(body, &mut kinds);
        let op = step["path"].as_str().unwrap().split(['=', '&']).nth(1).unwrap_or_default();
        match op {
            "query" => check!(body, p: EventPage,; "events/0/type" => p.events[0].r#type),
            "query_power_state" => check!(body, p: PowerReply,; "state" => p.state.to_string()),
            "update_nodes" => check!(body, c: TagChange, added removed),
            "unreserved_ip_ranges" => check!(&body[0], r: FreeRange, start end),
            "create_logical_volume" => check!(body, v: Mention<BlockDeviceId>, id),
            "power_parameters" => compare(body, |all: PowerParameters| json!(all)),
            _ => continue,
        }
        kinds.insert(op);
    }
    assert_eq!(kinds.len(), 29, "{kinds:?}");
}

#[tokio::test]
async fn every_recorded_refusal_is_classified() {
    let mut steps = steps();
    // Those that are retried take time, and have their own tests.
    steps.retain(|step| {
        let reply = &step["reply"];
        (400..500).contains(&reply["status"].as_u64().unwrap())
            && reply["retry_after"].is_null()
            && !reply["body"].to_string().contains("Nonce")
    });
    assert!(steps.len() > 300);
    for step in steps {
        let (status, body) = (step["reply"]["status"].as_u64().unwrap(), &step["reply"]["body"]);
        let text = body.as_str().map_or_else(|| body.to_string(), String::from);
        let mock = Mock::replying([Reply::text(status as u16, &text)]).await;
        let error = mock.client().reserved_ips().list().await.unwrap_err();
        let fits = match (status, &error) {
            (400, Error::Invalid { .. }) => {
                let keys = body.as_object().into_iter().flat_map(|fields| fields.keys());
                keys.filter(|key| *key != "__all__").eq(error.fields())
            }
            (401, Error::BadKey) => !text.contains("timestamp"),
            (401, Error::ClockSkew { seconds }) => seconds.is_some_and(|s| s.abs_diff(400) < 3),
            (403 | 404, Error::Invalid { .. }) => step["method"] == "POST" && !text.contains("No "),
            (403, _) => error.is_forbidden(),
            (404, Error::Gone { .. }) => !text.contains("address") && !text.contains("endpoint"),
            (404, Error::Unsupported { .. }) => text.contains("endpoint"),
            // Only a header, which was not recorded, tells these from a wrong URL.
            (404, Error::NotMaas { .. }) => step["path"].as_str().unwrap().starts_with("files/"),
            (405, Error::NotMaas { .. }) | (409, Error::Conflict { .. }) => true,
            _ => false,
        };
        let duplicate = step["note"].as_str().unwrap().to_lowercase().contains("duplicate");
        assert!(
            fits && (!duplicate || status != 400 || error.is_taken()),
            "{}: {error:?}",
            step["note"]
        );
    }
}
