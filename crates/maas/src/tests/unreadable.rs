//! Replies with a field missing, or of another type.

use std::fmt::Debug;

use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::mock::{Mock, Reply, abc123};
use super::recordings::whole;
use crate::decode::{Unreadable, from_value};
use crate::*;

/// The names of a struct's fields, read from its `Debug` output.
fn field_names(object: &impl Debug) -> Vec<String> {
    let text = format!("{object:#?}");
    let names = text.lines().filter_map(|line| Some(line.strip_prefix("    ")?.split_once(':')?.0));
    names.filter(|name| !name.starts_with(' ')).map(str::to_owned).collect()
}

/// Every field of `T` must spoil `object` when it is misshapen, null or missing. The exceptions are
/// listed, so that a new field is checked without a change here.
fn assert_strict<T: DeserializeOwned + Debug>(
    object: Value,
    [nullable, optional, lenient]: [&str; 3],
) {
    let with = |field: &str, value: Option<Value>| {
        let mut fields = object.as_object().unwrap().clone();
        fields.remove(field);
        fields.extend(value.map(|value| (field.to_owned(), value)));
        from_value::<T>(&fields.into())
    };
    let fields = field_names(&with("unheard_of", Some(json!([{}]))).unwrap());
    assert!(!fields.is_empty());
    for field in fields {
        let is_in = |list: &str| list.split_whitespace().any(|it| it == field);
        for (value, is_accepted) in [
            // Any list or object shows that a machine has a VM host.
            (Some(json!([[], []])), is_in(lenient) || field == "pod"),
            (Some(json!({})), is_in(lenient) || field == "pod"),
            (Some(Value::Null), is_in(lenient) || is_in(optional) || is_in(nullable)),
            (None, is_in(lenient) || is_in(optional)),
        ] {
            let outcome = with(&field, value.clone()).map(drop);
            let is_named =
                matches!(&outcome, Err(Unreadable::Field(path)) if path.starts_with(&field));
            let case = format!("{}.{field} = {value:?}: {outcome:?}", std::any::type_name::<T>());
            assert!(if is_accepted { outcome.is_ok() } else { is_named }, "{case}");
        }
    }
}

fn recorded(segment: &str) -> Value {
    whole(segment, json!({}))
}

/// The exceptions of a type whose only ones may be null.
fn nullable(fields: &str) -> [&str; 3] {
    [fields, "", ""]
}

#[test]
fn no_field_of_a_node_reads_as_empty_unless_maas_may_leave_it_so() {
    assert_strict::<Machine>(
        recorded("machines"),
        [
            "architecture owner power_type hwe_kernel min_hwe_kernel pod boot_interface boot_disk \
         current_commissioning_result_id current_installation_result_id bios_boot_method",
            "error_description enable_hw_sync is_dpu",
            "status_message cpu_count memory commissioning_status",
        ],
    );
    assert_strict::<Gateway>(
        json!({"gateway_ip": "192.0.2.1", "link_id": 1}),
        nullable("gateway_ip link_id"),
    );
    assert_strict::<Interface>(
        recorded("interfaces"),
        ["mac_address vlan tags link_speed", "interface_speed vendor product", "enabled params"],
    );
    assert_strict::<Link>(json!({"id": 1, "mode": "auto"}), ["", "ip_address subnet", ""]);
    assert_strict::<Device>(recorded("devices"), nullable("owner"));
    assert_strict::<VmHostMachine>(json!({"system_id": "abc123"}), nullable("system_id"));
    assert_strict::<Tag>(recorded("tags"), nullable("kernel_opts"));
    assert_strict::<User>(json!({"username": "u", "is_superuser": true}), nullable(""));
}

#[test]
fn no_field_of_a_network_reads_as_empty_unless_maas_may_leave_it_so() {
    assert_strict::<Fabric>(recorded("fabrics"), nullable("class_type"));
    assert_strict::<Vlan>(
        recorded("vlans"),
        nullable("name primary_rack secondary_rack relay_vlan"),
    );
    assert_strict::<Subnet>(
        recorded("subnets"),
        nullable("description gateway_ip dns_servers disabled_boot_architectures"),
    );
    assert_strict::<IpRange>(recorded("ipranges"), nullable("comment"));
    assert_strict::<IpAddress>(recorded("ipaddresses"), nullable("ip subnet owner"));
    assert_strict::<Domain>(recorded("domains"), ["ttl", "", "resource_record_count"]);
    assert_strict::<DnsResource>(recorded("dnsresources"), nullable("address_ttl"));
}

#[test]
fn no_field_of_a_disk_reads_as_empty_unless_maas_may_leave_it_so() {
    assert_strict::<BlockDevice>(
        recorded("blockdevices"),
        nullable("model serial id_path uuid filesystem"),
    );
    assert_strict::<Partition>(recorded("partition"), nullable("filesystem"));
    let filesystem =
        json!({"fstype": "ext4", "label": "", "mount_point": "/", "mount_options": ""});
    assert_strict::<Filesystem>(filesystem, nullable("label mount_point mount_options"));
    assert_strict::<Raid>(recorded("raid"), nullable("virtual_device"));
    assert_strict::<VolumeGroup>(recorded("volume-group"), nullable(""));
}

#[test]
fn values_that_a_later_maas_adds_pass_for_no_known_one() {
    fn read<T: DeserializeOwned>(value: Value) -> T {
        from_value(&value).unwrap()
    }
    for number in [-1, 23, 99] {
        assert_eq!(read::<Status>(json!(number)), Status::Other(number));
    }
    assert_eq!(read::<InterfaceKind>(json!("tunnel")), InterfaceKind::Unknown);
    assert_eq!(read::<LinkMode>(json!("slaac")), LinkMode::Unknown);
    assert_eq!(read::<PowerState>(json!("asleep")), PowerState::Other);
    assert_eq!(read::<BlockDeviceKind>(json!("iscsi")), BlockDeviceKind::Unknown);
    assert_eq!(read::<RaidLevel>(json!("raid-50")), RaidLevel::Unknown);
    assert_eq!(read::<AllocType>(json!(9)), AllocType::Other);
    let kind: IpRangeKind = read(json!("delegated"));
    assert_eq!((kind.to_string(), json!(kind)), ("delegated".into(), json!("delegated")));
}

#[tokio::test]
async fn an_error_names_the_field_and_never_its_value() {
    let spoiled = whole("machines", json!({"zone": {"id": "canary"}}));
    let mock = Mock::replying([Reply::json(spoiled)]).await;
    let error = mock.client().machines().find(&abc123()).await.unwrap_err().to_string();
    assert!(error.contains("no usable `zone.id`") && !error.contains("canary"), "{error}");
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
