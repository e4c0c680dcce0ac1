//! URLs, bodies, TLS and the process itself.

use std::fs;
use std::process::Command;

use serde_json::json;

use crate::support::{Sandbox, client};

#[test]
fn takes_a_multipart_body_and_either_spelling_of_an_operation() {
    let sandbox = Sandbox::start("--machines 1");
    let part = |name, value| {
        format!("--x\r\nContent-Disposition: form-data; name=\"{name}\"\r\n\r\n{value}\r\n")
    };
    let comment = "a&b+c %41 \"é\"\nd";
    let request = sandbox
        .client
        .post(format!("{}/api/2.0/tags/", sandbox.url))
        .header("authorization", sandbox.authorization("admin", &json!({})))
        .header("content-type", "multipart/form-data; boundary=x")
        .body(part("name", "fast") + &part("comment", comment) + "--x--\r\n");
    assert_eq!(sandbox.send(request).unwrap().body()["comment"], comment);

    let id = sandbox.machine(1);
    assert_eq!(sandbox.ok(&format!("POST tags/fast/op-update_nodes add={id}"))["added"], 1);
    assert_eq!(sandbox.ok(&format!("POST tags/fast/ op=update_nodes remove={id}"))["removed"], 1);
}

#[test]
fn a_host_enlists_without_credentials_and_only_once() {
    let sandbox = Sandbox::start("");
    let enlist = || {
        let form = [("architecture", "amd64"), ("mac_addresses", "52-54-00-AA-00-01")];
        sandbox.send(sandbox.unsigned("POST", "machines/", form)).unwrap().body()["system_id"]
            .clone()
    };
    assert_eq!(enlist(), enlist());
    assert_eq!(
        sandbox.each("GET machines/?mac_address=52:54:00:aa:00:01", "status_name"),
        json!(["New"])
    );
}

#[test]
fn serves_https_with_the_given_certificate() {
    let made = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
    let folder = tempfile::tempdir().unwrap();
    let [certificate, key] = [("cert", made.cert.pem()), ("key", made.signing_key.serialize_pem())]
        .map(|(name, pem)| {
            fs::write(folder.path().join(name), pem).unwrap();
            folder.path().join(name).to_str().unwrap().to_owned()
        });
    let mut sandbox = Sandbox::start_with(&["--tls-cert", &certificate, "--tls-key", &key]);
    assert!(sandbox.url.starts_with("https://"));
    assert!(sandbox.try_as("admin", "GET version/").unwrap_err().is_connect());

    let trusted = reqwest::Certificate::from_der(made.cert.der()).unwrap();
    sandbox.client = client().tls_certs_only([trusted]).build().unwrap();
    assert_eq!(sandbox.ok("GET version/")["version"], "3.7.3");
}

#[test]
fn exits_when_its_input_closes() {
    let mut sandbox = Sandbox::start("");
    drop(sandbox.child.stdin.take());
    assert!(sandbox.child.wait().unwrap().success());
}

#[test]
fn says_what_is_wrong_with_its_options() {
    let sandbox = Sandbox::start("");
    let taken = sandbox.url.trim_start_matches("http://").trim_end_matches("/MAAS");
    for (options, reason) in [
        (["--listen", taken].as_slice(), "cannot listen on"),
        (&["--rack-vids", "100,5000"], "5000"),
        (&["--tls-cert", "no-such-file", "--tls-key", "no-such-file"], "cannot read no-such-file"),
    ] {
        let output = Command::new(env!("CARGO_BIN_EXE_maas-sandbox"))
            .arg("serve")
            .args(options)
            .output()
            .unwrap();
        let said = String::from_utf8_lossy(&output.stderr);
        assert!(!output.status.success() && said.contains(reason), "{options:?}: {said}");
    }
}
