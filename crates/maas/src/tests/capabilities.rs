//! Questions about MAAS's version and the key's rights.

use serde_json::json;

use super::mock::{Mock, Reply};
use crate::{Error, Feature};

async fn serving(version: &'static str) -> Mock {
    Mock::start(move |seen| match seen.line.as_str() {
        "GET version/" => Reply::json(json!({"version": version})),
        "GET users/?op=whoami" => Reply::json(json!({"username": "u", "is_superuser": false})),
        _ => Reply::text(403, ""),
    })
    .await
}

#[tokio::test]
async fn a_feature_is_there_from_its_version_on() {
    for (version, expected) in [
        ("3.4.9", [false, false]),
        ("3.5.0~rc1", [true, false]),
        ("3.6.5", [true, false]),
        ("3.10.0", [true, true]),
        ("4.0.0", [true, true]),
    ] {
        let client = serving(version).await.client();
        let has = async |feature| client.capabilities().has(feature).await.unwrap();
        assert_eq!(
            [has(Feature::ReleaseScripts).await, has(Feature::Dpus).await],
            expected,
            "{version}"
        );
    }
}

#[tokio::test]
async fn a_connection_asks_only_when_needed_and_only_once() {
    let mock = serving("3.7.3").await;
    let client = mock.client();
    assert_eq!(client.capabilities().known_username(), None);
    for client in [client.urgent(), client] {
        assert_eq!(client.capabilities().is_admin().await, Ok(false));
        assert!(matches!(client.zones().list().await, Err(Error::NotAdmin { .. })));
        assert_eq!(client.capabilities().has(Feature::Dpus).await, Ok(true));
    }
    assert_eq!(mock.lines(), ["GET users/?op=whoami", "GET version/", "GET zones/", "GET zones/"]);
}
