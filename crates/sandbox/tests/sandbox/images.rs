//! Image import and upload, which follow MAAS's source where there is no recording.

use aws_lc_rs::digest::{SHA256, digest};
use serde_json::{Value, json};

use crate::support::{Sandbox, VERSIONS, text};

const SELECT: &str = "POST boot-sources/1/selections/ os=ubuntu arches=amd64 subarches=* labels=*";
const IMPORT: &str = "POST boot-resources/?op=import";
const IS_IMPORTING: &str = "GET boot-resources/?op=is_importing";

fn import(sandbox: &Sandbox) {
    sandbox.ok(IMPORT);
    sandbox.control("POST hardware/region/finishes-import");
}

fn has(sandbox: &Sandbox, name: &str) -> bool {
    sandbox.each("GET boot-resources/", "name").as_array().unwrap().contains(&json!(name))
}

#[test]
fn an_empty_install_takes_machines_only_after_an_import() {
    for version in VERSIONS {
        let sandbox =
            Sandbox::start(&format!("--empty --hardware-millis 0 --maas-version {version}"));
        let create =
            "POST machines/ architecture=amd64 power_type=manual mac_addresses=52:54:00:00:00:01";
        assert_eq!(sandbox.ok("GET boot-resources/"), json!([]));
        sandbox.refused(create, 400, "not a valid architecture");
        sandbox.refused("POST maas/?op=set_config name=default_osystem value=ubuntu", 400, "'---'");
        // The import brings the public source back.
        sandbox.ok("DELETE boot-sources/1/");
        sandbox.ok(IMPORT);
        assert_eq!(sandbox.each("GET boot-sources/", "id"), json!([2]));
        let id = sandbox.id(create);
        assert_eq!(
            sandbox.ok(&format!("POST machines/{id}/?op=deploy"))["status_name"],
            "Deploying"
        );
    }
}

#[test]
fn a_release_deploys_from_the_end_of_its_import_until_the_import_that_drops_it() {
    let sandbox = Sandbox::start("--machines 2 --hardware manual");
    let deploy = |number| {
        format!("POST machines/{}/?op=deploy distro_series=focal", sandbox.machine(number))
    };
    let focal = sandbox.id(&format!("{SELECT} release=focal"));
    sandbox.refused(&deploy(1), 400, "not a valid distro_series");
    sandbox.ok(IMPORT);
    assert_eq!(sandbox.ok(IS_IMPORTING), false);
    sandbox.control("POST hardware/region/starts-import");
    assert_eq!(sandbox.ok(IS_IMPORTING), true);
    sandbox.refused(&deploy(1), 400, "ubuntu/focal is unavailable for amd64/generic");
    // A second import is skipped while the first runs.
    sandbox.ok(&format!("{SELECT} release=oracular"));
    import(&sandbox);
    assert!(!has(&sandbox, "ubuntu/oracular"));
    assert_eq!(sandbox.ok(&deploy(1))["hwe_kernel"], "ga-20.04");

    sandbox.ok(&format!("DELETE boot-sources/1/selections/{focal}/"));
    assert!(has(&sandbox, "ubuntu/focal"));
    import(&sandbox);
    sandbox.refused(&deploy(2), 400, "not a valid distro_series");
}

#[test]
fn an_import_that_brings_nothing_reports_nothing() {
    let sandbox = Sandbox::start("--hardware manual");
    sandbox.ok(&format!("{SELECT} release=focal"));
    sandbox.ok("POST boot-sources/1/selections/ os=ubuntu release=plucky arches=amd64");
    sandbox.control(r#"POST images {"downloads_fail": true}"#);
    import(&sandbox);
    assert_eq!(sandbox.ok(IS_IMPORTING), false);
    assert!(!has(&sandbox, "ubuntu/focal") && has(&sandbox, "ubuntu/noble"));

    sandbox.control(r#"POST images {"downloads_fail": false}"#);
    let broken =
        sandbox.id("POST boot-sources/ url=http://mirror.example/ keyring_filename=/none.gpg");
    import(&sandbox);
    assert!(!has(&sandbox, "ubuntu/focal") && has(&sandbox, "ubuntu/noble"));

    sandbox.ok(&format!("DELETE boot-sources/{broken}/"));
    import(&sandbox);
    // Empty labels and subarchitectures select nothing.
    assert!(has(&sandbox, "ubuntu/focal") && !has(&sandbox, "ubuntu/plucky"));
}

#[test]
fn a_new_source_offers_nothing_until_it_is_read() {
    let sandbox = Sandbox::start("--hardware manual");
    let keyring = "/usr/share/keyrings/ubuntu-cloudimage-keyring.gpg";
    sandbox
        .ok(&format!("POST boot-sources/ url=http://mirror.example/ keyring_filename={keyring}"));
    let select = "POST boot-sources/2/selections/ os=ubuntu release=jammy";
    sandbox.refused(select, 400, "no available images");
    sandbox.control(r#"POST images {"unreachable_urls": ["http://mirror.example/"]}"#);
    sandbox.control("POST hardware/region/reads-boot-sources");
    sandbox.refused(select, 400, "no available images");
    sandbox.control(r#"POST images {"unreachable_urls": []}"#);
    sandbox.control("POST hardware/region/reads-boot-sources");
    sandbox.ok(select);
}

#[test]
fn an_upload_deploys_once_its_pieces_add_up_to_its_hash() {
    for version in VERSIONS {
        let sandbox =
            Sandbox::start(&format!("--machines 1 --hardware manual --maas-version {version}"));
        let announce = |name: &str, content: &str| {
            let hash = digest(&SHA256, content.as_bytes());
            let hash: String = hash.as_ref().iter().map(|byte| format!("{byte:02x}")).collect();
            let image = sandbox.ok(&format!(
                "POST boot-resources/ name={name} architecture=amd64/generic sha256={hash} size=4"
            ));
            assert_eq!(image["base_image"] == Value::Null, version == "3.4");
            let set = image["sets"].as_object().unwrap().values().next().unwrap();
            text(&set["files"]["root.tgz"]["upload_uri"])
        };
        let put = |uri: &str, piece: &str| {
            let request = sandbox.raw(uri, piece.into());
            sandbox
                .send(request.header("authorization", sandbox.authorization("admin", &json!({}))))
                .unwrap()
                .text
        };
        let deploy =
            format!("POST machines/{}/?op=deploy distro_series=custom/gold", sandbox.machine(1));
        let uri = announce("custom/gold", "abcd");
        assert_eq!(put(&uri, "ab"), "OK");
        sandbox.refused(&deploy, 400, "is unavailable");
        assert_eq!(put(&uri, "cde"), "Too much data received.");
        assert_eq!(put(&uri, "cd"), "OK");
        assert_eq!(sandbox.ok(&deploy)["osystem"], "custom");

        // A piece that was sent twice spoils the upload for good.
        let uri = announce("custom/spoiled", "wxyz");
        assert_eq!(put(&uri, "wx"), "OK");
        for piece in ["wx", "yz"] {
            assert_eq!(put(&uri, piece), "Saved content does not match given SHA256 value.");
        }
    }
}
