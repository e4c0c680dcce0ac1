//! HTTPS, and an error of its own for each way of being turned away.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use maas_harness::{Setup, Value, Workspace, allow_warnings, json, paths};
use rcgen::{BasicConstraints, CertificateParams, DnType, IsCa, Issuer, KeyPair};

use crate::{MAY_EDIT, deploy};

const FABRIC: &str = r#"resource "maas_fabric" "a" { name = "a" }"#;

/// Writes `NAME.pem`, the certificate of a new CA.
fn authority(workspace: &Workspace, name: &str) -> Issuer<'static, KeyPair> {
    let (mut ca, key) = (CertificateParams::default(), KeyPair::generate().unwrap());
    ca.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    ca.distinguished_name.push(DnType::CommonName, name);
    workspace.write(&format!("{name}.pem"), ca.self_signed(&key).unwrap().pem());
    Issuer::new(ca, key)
}

#[test]
fn https_works_with_the_private_ca_and_with_no_other() {
    let plain = Setup::new().start_sandbox();
    let workspace = Workspace::new(&plain);
    let ([ours, _], key) =
        (["ours", "other"].map(|it| authority(&workspace, it)), KeyPair::generate());
    let (leaf, key) = (CertificateParams::new(["127.0.0.1".to_owned()]).unwrap(), key.unwrap());
    workspace.write("server.pem", leaf.signed_by(&key, &ours).unwrap().pem());
    workspace.write("server.key", key.serialize_pem()).config(FABRIC);

    let mut server = Command::new(paths::sandbox())
        .args(["serve", "--exit-with-stdin", "--tls-cert=server.pem", "--tls-key=server.key"])
        .current_dir(workspace.dir())
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let hello = BufReader::new(server.stdout.as_mut().unwrap()).lines().next().unwrap().unwrap();
    let hello: Value = serde_json::from_str(&hello).unwrap();
    assert!(hello["url"].as_str().unwrap().starts_with("https://"));
    let trusting = |name: &str| {
        let (url, key) = (&hello["url"], &hello["admin_key"]);
        workspace.provider(&format!(
            "api_url = {url}\napi_key = {key}\ntls_ca_cert_path = \"{name}.pem\""
        ))
    };
    trusting("other").apply().assert_errors(&[("tls_ca_cert_path", "is not trusted")]);
    trusting("ours").apply().assert_ok();
    assert_eq!(workspace.state()["maas_fabric.a"]["name"], "a");
    // Waiting closes its input, which ends it.
    server.wait().unwrap();
}

#[test]
fn a_redirect_a_skewed_clock_a_users_key_and_a_lock_each_explain_themselves() {
    allow_warnings(&[
        "Interfaces cannot be changed",
        "This takes over the power",
        "The machine is locked",
    ]);
    let maas = Setup::new().machines(1).start_sandbox();
    let (sandbox, id) = (maas.sandbox(), &maas.machines[0]);
    let workspace = Workspace::new(&maas);
    workspace.config(FABRIC);

    let secure = maas.api.url.replace("http:", "https:");
    let location = format!("{secure}/api/2.0/users/");
    sandbox.inject(json!({"fault": "redirect", "location": location, "count": 0}));
    workspace.apply().assert_errors(&[("", &format!("use the URL {secure}"))]);
    sandbox.clear_faults();

    sandbox.control("POST", "settings", json!({"clock_offset": 3600}));
    workspace.apply().assert_errors(&[("", "seconds behind MAAS's")]);
    sandbox.control("POST", "settings", json!({"clock_offset": 0}));

    workspace.provider(&format!("api_key = {}", json!(maas.user().key)));
    workspace.apply().assert_errors(&[("", "needs an administrator's key")]);

    deploy(&maas, id);
    maas.api.post(&format!("machines/{id}/?op=lock"), &[]);
    workspace.provider(MAY_EDIT).config(
        r#"resource "maas_interface_bond" "a" {
             machine = local.machines[0]
             name    = "bond0"
             parents = ["eth1", "eth2"]
           }
           resource "maas_power" "a" {
             machine    = local.machines[0]
             power_type = "manual"
           }"#,
    );
    maas.without_writes(|| workspace.apply()).assert_errors(&[("", "locked"); 2]);
}
