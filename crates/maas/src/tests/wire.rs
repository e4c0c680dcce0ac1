//! MAAS's traps in requests and replies, which callers never see.

use crate::*;
use serde_json::{Value, json};

use super::mock::{Mock, Reply};
use super::recordings::whole;

async fn holding(object: Value) -> Mock {
    Mock::replying([Reply::json(object)]).await
}

fn sent(mock: &Mock) -> Vec<String> {
    mock.writes().iter().map(|seen| seen.fields()).collect()
}

#[tokio::test]
async fn requests_are_signed_as_maas_expects() {
    let mock = holding(json!({"version": "3.7.3"})).await;
    let client = super::mock::client(Config::new(&mock.url, " a :b: c\r\n"));
    assert_eq!(client.capabilities().has(Feature::Dpus).await, Ok(true));
    let header = &mock.seen()[0].authorization;
    for part in [
        r#"consumer_key="a""#,
        r#"token="b""#,
        r#"signature="%26c""#,
        r#"signature_method="PLAINTEXT""#,
        "timestamp=",
    ] {
        assert!(header.contains(&format!("oauth_{part}")), "{header}");
    }
}

#[tokio::test]
async fn a_put_resends_the_lists_that_maas_would_cut() {
    let address = |ip: Value| whole("ipaddresses", json!({"ip": ip}));
    let addresses = [json!("192.0.2.1"), json!(null), json!("192.0.2.2")].map(address);
    let mock = Mock::start(move |seen| {
        Reply::json(match &seen.line {
            line if line.contains("interfaces") => whole("interfaces", json!({"tags": ["a", "b"]})),
            line if line.contains("subnets") => {
                whole("subnets", json!({"disabled_boot_architectures": ["pxe", "ipxe"]}))
            }
            _ => whole("dnsresources", json!({"ip_addresses": addresses})),
        })
    })
    .await;
    let (client, writer) = (mock.client(), mock.writer());
    let clear = InterfaceParams { mtu: Some(0), vlan: Some(None), ..Default::default() };
    writer.interfaces(&super::mock::key()).update(1.into(), &clear).await.unwrap();
    let untag =
        InterfaceParams { tags: Some(vec![]), accept_ra: Some(false), ..Default::default() };
    writer.interfaces(&super::mock::key()).update(1.into(), &untag).await.unwrap();
    let subnet = SubnetParams { dns_servers: Some(vec![]), ..Default::default() };
    client.subnets().update(1.into(), &subnet).await.unwrap();
    let name = DnsResourceParams { ttl: Some(0), ..Default::default() };
    client.dns_resources().update(1.into(), &name).await.unwrap();
    let expected = [
        "vlan=&mtu=&tags=a,b",
        "accept_ra=false&tags=",
        "dns_servers=&disabled_boot_architectures=pxe,ipxe",
        "ip_addresses=192.0.2.1 192.0.2.2&address_ttl=",
    ];
    assert_eq!(sent(&mock), expected);
}

#[tokio::test]
async fn a_new_machine_is_never_commissioned() {
    let mock = Mock::replying([Reply::machine(0)]).await;
    let params = MachineParams {
        architecture: Some("amd64".into()),
        power_parameters: Some([("workaround_flags", json!(["a", "b"]))].into_iter().collect()),
        ..Default::default()
    };
    mock.client().machines().create(&params).await.unwrap();
    let flags = "power_parameters_workaround_flags";
    assert_eq!(
        sent(&mock),
        [format!("architecture=amd64/generic&{flags}=a&{flags}=b&commission=false")]
    );
}

#[tokio::test]
async fn user_data_is_always_encoded_and_has_a_limit() {
    let mock = Mock::replying([Reply::machine(9)]).await;
    let with = |data: Vec<u8>| DeployParams { user_data: Some(data), ..Default::default() };
    mock.writer().deploy(&with("aGk=".into())).await.unwrap();
    let error = mock.writer().deploy(&with(vec![0; MAX_BODY_BYTES / 4 * 3])).await.unwrap_err();
    assert_eq!(error.fields(), ["user_data"]);
    assert_eq!(sent(&mock), ["user_data=YUdrPQ=="]);
}

#[tokio::test]
async fn a_name_never_leaves_its_path_segment() {
    let mock = holding(whole("zones", json!({}))).await;
    let client = mock.client();
    for name in ["", ".", "..", "../machines/abc123", ".\n."] {
        assert!(matches!(client.zones().delete(name).await, Err(Error::Invalid { .. })), "{name}");
    }
    for name in ["a b?op=x#é", "%2e%2e", "..\\x"] {
        client.zones().find(name).await.unwrap();
    }
    let expected =
        ["GET zones/a%20b%3Fop=x%23%C3%A9/", "GET zones/%252e%252e/", "GET zones/..%5Cx/"];
    assert_eq!(mock.lines(), expected);
}

#[tokio::test]
async fn lookups_are_batched_and_never_list_the_fleet() {
    let mock = holding(json!([whole("machines", json!({}))])).await;
    let client = mock.client();
    assert!(client.machines().power_parameters_many(&[]).await.unwrap().is_empty());
    let filter = MachineFilter {
        mac_address: vec!["52-54-00-AA-BB-0C".into()],
        not_status: vec![Status::FailedDiskErasing],
        ..Default::default()
    };
    client.machines().list(&filter).await.unwrap();
    let query = "mac_address=52%3A54%3A00%3Aaa%3Abb%3A0c&not_status=failed_disk_erasing";
    assert_eq!(mock.lines(), [format!("GET machines/?{query}")]);

    let id = (0..250).map(|number| SystemId::new(format!("m{number}"))).collect();
    let many = MachineFilter { id, ..Default::default() };
    assert_eq!(client.machines().list(&many).await.unwrap().len(), 1);
    let mut sizes: Vec<_> =
        mock.lines()[1..].iter().map(|line| line.matches("id=").count()).collect();
    sizes.sort();
    assert_eq!(sizes, [50, 100, 100]);
}

#[test]
fn a_status_is_read_in_either_spelling() {
    for status in Status::known() {
        assert_eq!(Status::from_name(&status.to_string()), Some(status));
        assert_eq!(Status::from_name(status.filter_name()), Some(status));
    }
    assert_eq!(Status::from_name("asleep"), None);
}
