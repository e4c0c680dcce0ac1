//! Replies with a field missing, or of another type.

use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::mock::{Mock, Reply};
use super::recordings::whole;
use crate::*;

/// Each of `fields` must spoil the object when it is missing or misshapen, and each of `never_null`
/// when it is null too.
fn assert_needs<T: DeserializeOwned>(segment: &str, never_null: &str, fields: &str) {
    let fault = |object: Value| decode::from_value::<T>(&object).err().map(|it| it.to_string());
    assert_eq!(fault(whole(segment, json!({"unheard_of": [{}]}))), None);
    for field in never_null.split_whitespace().chain(fields.split_whitespace()) {
        let mut without = whole(segment, json!({}));
        without.as_object_mut().unwrap().remove(field);
        let mut odd = vec![json!({}), json!([[]])];
        odd.extend(never_null.split_whitespace().any(|it| it == field).then_some(Value::Null));
        let spoiled = odd.into_iter().map(|value| whole(segment, json!({field: value})));
        for object in spoiled.chain([without]) {
            let message = fault(object).unwrap_or_default();
            assert!(message.contains(&format!("`{field}")), "{segment}.{field}: {message:?}");
        }
    }
}

#[test]
fn what_decides_existence_or_safety_never_reads_as_empty() {
    assert_needs::<Machine>(
        "machines",
        "status locked tag_names interface_set blockdevice_set raids volume_groups ip_addresses \
         hostname zone pool domain power_state ephemeral_deploy default_gateways",
        "owner power_type boot_interface boot_disk current_installation_result_id",
    );
    assert_needs::<Interface>("interfaces", "type name links parents children", "vlan tags");
    assert_needs::<Device>("devices", "interface_set", "owner");
    assert_needs::<Fabric>("fabrics", "vlans", "");
    assert_needs::<Vlan>("vlans", "vid dhcp_on", "relay_vlan");
    assert_needs::<Subnet>("subnets", "cidr managed vlan", "");
    assert_needs::<IpRange>("ipranges", "type start_ip end_ip subnet", "");
    assert_needs::<IpAddress>("ipaddresses", "alloc_type created interface_set", "ip owner");
    assert_needs::<DnsResource>("dnsresources", "ip_addresses resource_records", "");
    assert_needs::<BlockDevice>("blockdevices", "type size tags partitions", "serial filesystem");
    assert_needs::<Partition>("partition", "size tags", "filesystem");
    assert_needs::<Raid>("raid", "devices spare_devices", "virtual_device");
    assert_needs::<VolumeGroup>("volume-group", "devices logical_volumes", "");
}

#[tokio::test]
async fn a_list_keeps_what_is_merely_unusual_and_names_what_is_unreadable() {
    let nic = |params: Value| whole("interfaces", json!({"params": params, "tags": null}));
    let unusual = json!({
        "status": 99, "memory": "lots", "error_description": "",
        "interface_set": [nic(json!("")), nic(json!({"mtu": "9000", "accept-ra": false}))],
    });
    let nics = [whole("interfaces", json!({"links": [{"mode": "static"}]}))];
    let spoiled = json!({"system_id": "spoilt", "hostname": "odd", "interface_set": nics});
    let list = json!([whole("machines", unusual), whole("machines", spoiled)]);
    let client = Mock::replying([Reply::json(list)]).await;
    let (client, filter) = (client.client(), MachineFilter::default());

    let listed = client.machines().list_each(&filter).await.unwrap();
    let machine = listed[0].whole.as_ref().unwrap();
    assert_eq!(machine.status, Status::Other(99));
    assert_eq!(machine.error_description.as_deref(), Some(""));
    let settings = machine.interface_set.iter().map(|nic| (nic.params.mtu, nic.params.accept_ra));
    assert_eq!(Vec::from_iter(settings), [(None, None), (Some(9000), Some(false))]);

    assert_eq!(listed[1].summary.system_id.as_str(), "spoilt");
    let error = client.machines().list(&filter).await.unwrap_err().to_string();
    assert!(error.contains("`interface_set.links.id` for machine odd"), "{error}");
}
