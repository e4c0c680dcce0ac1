//! The URL, the key and the other settings.

use crate::{Client, Config, Setting, normalize_url};
use proptest::prelude::*;

use super::mock::KEY;

#[test]
fn urls_are_normalised() {
    for (typed, normal) in [
        ("http://maas.test:5240", "http://maas.test:5240/MAAS"),
        (" HTTP://MAAS.test:80/maas/\n", "http://maas.test/MAAS"),
        ("https://maas.test/api/2.0/", "https://maas.test/MAAS"),
        ("https://maas.test/MAAS/r/machines?x=1#y", "https://maas.test/MAAS"),
        ("https://maas.test/maas/MAAS/api/2.0", "https://maas.test/maas/MAAS"),
        ("https://user:pass@maas.test/site-a/", "https://maas.test/site-a/MAAS"),
        ("http://[2001:DB8:0::1]:5240//MAAS//", "http://[2001:db8::1]:5240/MAAS"),
    ] {
        assert_eq!(normalize_url(typed).as_deref(), Ok(normal), "{typed}");
    }
}

#[test]
fn a_bad_setting_is_named_and_never_quoted() {
    let good = || Config::new("https://maas.test", KEY);
    let empty_file = tempfile::NamedTempFile::new().unwrap();
    let urls = ["", "canary:5240", "ftp://canary", "http://", "http://u:canary@h:99999", KEY];
    let keys = ["", "canary", "canary:b", "canary:b:c:d", "canary::c", "a:can ary:c", "a:b:canarý"];
    let cases = (urls.map(|url| (Config::new(url, KEY), Setting::Url)).into_iter())
        .chain(keys.map(|key| (Config::new("http://maas.test", key), Setting::Key)))
        .chain([
            (Config { api_version: "../2.0".into(), ..good() }, Setting::ApiVersion),
            (Config { max_concurrent_requests: 0, ..good() }, Setting::MaxConcurrentRequests),
            (Config { ca_cert_path: Some("no/such/file".into()), ..good() }, Setting::CaCert),
            (Config { ca_cert_path: Some(empty_file.path().into()), ..good() }, Setting::CaCert),
        ]);
    for (config, setting) in cases {
        let error = Client::new(config.clone()).unwrap_err();
        assert_eq!(error.setting(), Some(setting), "{error}");
        assert!(!format!("{error} {error:?} {config:?}").contains("canar"), "{error}");
    }
}

proptest! {
    #![proptest_config(super::seeded())]

    #[test]
    fn every_spelling_gives_one_url(
        origin in "https?://[a-z]{1,8}\\.test:5[0-9]{3}",
        user in "([a-z]{1,5}(:[a-z]{1,5})?@)?",
        tail in "(/MAAS)?(/api/2\\.0)?/?[ \n]?",
    ) {
        let typed = origin.replace("://", &format!("://{user}")) + &tail;
        prop_assert_eq!(normalize_url(&typed), Ok(format!("{origin}/MAAS")));
    }

    #[test]
    fn normalising_twice_changes_nothing(text in "(https?://)?[a-zA-Z0-9:@/.%?#\\[\\] é]{0,24}") {
        if let Ok(url) = normalize_url(&text) {
            prop_assert_eq!(normalize_url(&url), Ok(url));
        }
    }

    #[test]
    fn a_key_needs_exactly_three_parts(
        parts in prop::collection::vec("[ \t\r\n]{0,2}[a-zA-Z0-9]{0,4}[ \r\n]{0,2}", 1..5),
    ) {
        let valid = parts.len() == 3 && parts.iter().all(|part| !part.trim().is_empty());
        prop_assert_eq!(Client::new(Config::new("http://maas.test", parts.join(":"))).is_ok(), valid);
    }
}
