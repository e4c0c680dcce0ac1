//! Past each limit the answer is an error that names it, without a wait or a write.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

use maas_harness::{Setup, Value, Workspace, json};

const FABRIC: &str = r#"data "maas_fabric" "a" { name = "fabric-0" }"#;

#[test]
fn a_reply_that_is_too_large_is_not_downloaded() {
    let maas = Setup::new().start_sandbox();
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/MAAS", listener.local_addr().unwrap());
    // It announces 2 GiB and sends none of it, so a provider that waited would never end.
    std::thread::spawn(move || {
        let mut open = Vec::new();
        for mut stream in listener.incoming().flatten() {
            BufReader::new(&stream).lines().map_while(Result::ok).find(String::is_empty);
            write!(stream, "HTTP/1.1 200 OK\r\nContent-Length: {}\r\n\r\n[", 2_u64 << 30).unwrap();
            open.push(stream);
        }
    });
    let workspace = Workspace::new(&maas);
    workspace.provider(&format!("api_url = \"{url}\"")).config(FABRIC);
    workspace.plan().assert_errors(&[("", "larger than the limit of")]);
}

#[test]
fn a_reply_that_is_nested_too_deeply_is_soon_given_up() {
    let maas = Setup::new().start_sandbox();
    let body = "[".repeat(100_000);
    let rule =
        json!({"fault": "status", "status": 200, "body": body, "path": "fabrics/", "count": 0});
    maas.sandbox().inject(rule);
    Workspace::new(&maas).config(FABRIC).plan().assert_errors(&[("", "nested")]);
    assert_eq!(maas.sandbox().control("GET", "faults", Value::Null)[0]["fired"], 4);
}

#[test]
fn large_user_data_arrives_and_too_large_fails_at_plan() {
    let maas = Setup::new().machines(1).start_sandbox();
    let workspace = Workspace::new(&maas);
    workspace.config(
        r#"resource "maas_instance" "a" {
             deploy_params { user_data_wo = file("user-data") }
           }"#,
    );
    workspace.write("user-data", "#".repeat(8 << 20));
    let refused = maas.without_writes(|| workspace.apply());
    refused.assert_errors(&[("", "limit is 10485760")]);

    workspace.write("user-data", "#".repeat(1 << 20)).apply().assert_ok();
    let host =
        maas.sandbox().control("GET", &format!("machines/{}", maas.machines[0]), Value::Null);
    assert!(host["user_data"].as_str().unwrap().len() >= 1 << 20);
}
