//! Wrong, changed and unknown connection settings.

use std::net::TcpListener;

use maas_harness::{Action, Maas, Setup, Workspace};

const FABRICS: &str = r#"
    resource "maas_fabric" "a" {
      count = 3
      name  = "${local.prefix}-${count.index}"
    }"#;

#[test]
fn a_wrong_setting_is_one_error_at_its_argument_and_loses_nothing() {
    let maas = Maas::start();
    let workspace = Workspace::new(&maas);
    workspace.config(FABRICS).apply().assert_ok();
    let before = workspace.state().resources;
    let closed = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let (half, secret) = maas.api.key.rsplit_once(':').unwrap();
    for (argument, value, text) in [
        ("api_key", format!("{half}:wrong"), "rejected the API key"),
        ("api_key", "not-a-key".to_owned(), "three parts"),
        ("api_url", format!("http://{closed}/MAAS"), "Cannot reach MAAS"),
        ("api_url", maas.api.url.replace("/MAAS", "/elsewhere"), "not look like a MAAS"),
    ] {
        let run = workspace.provider(&format!("{argument} = \"{value}\"")).apply();
        run.assert_errors(&[(argument, text)]);
        assert!(!run.stdout.contains(secret) && !run.stderr.contains(secret));
        assert!(workspace.state().resources == before);
    }
    let spelled =
        format!("api_url = \"{}/api/2.0/\"\napi_key = \" {}\\n\"", maas.api.url, maas.api.key);
    workspace.provider(&spelled).plan().assert_empty();
}

#[test]
fn another_maas_takes_nothing_from_the_state_and_a_new_url_for_the_same_one_is_recorded() {
    let (home, other) = (Setup::new().start_sandbox(), Setup::new().start_sandbox());
    // One id means another fabric there, and the other two mean nothing.
    other.api.post("fabrics/", &[("name", "strangers")]);
    let workspace = Workspace::new(&home);
    workspace.config(FABRICS).apply().assert_ok();

    workspace
        .provider(&format!("api_url = \"{}\"\napi_key = \"{}\"", other.api.url, other.api.key));
    let refused = [("", "another MAAS server"); 3];
    other.without_writes(|| {
        workspace.apply().assert_errors(&refused);
        workspace
            .run(&["destroy", "-json", "-auto-approve", "-refresh=false"])
            .assert_errors(&refused);
    });

    workspace
        .provider(&format!("api_url = \"{}\"", home.api.url.replace("127.0.0.1", "localhost")));
    workspace.apply().assert_empty();
    home.api.delete(&format!("fabrics/{}/", workspace.state()["maas_fabric.a[0]"].id()));
    workspace.plan().assert_actions(&[("maas_fabric.a[0]", Action::Create)]);
}

#[test]
fn an_unknown_setting_contacts_nothing_and_never_falls_back_to_the_environment() {
    let (ambient, meant) = (Setup::new().start_sandbox(), Setup::new().start_sandbox());
    let workspace = Workspace::new(&ambient);
    let (url, key) = (&meant.api.url, &meant.api.key);
    workspace
        .provider(&format!("api_url = terraform_data.url.output\napi_key = \"{key}\""))
        .config(&format!("resource \"terraform_data\" \"url\" {{ input = \"{url}\" }}\n{FABRICS}"));
    let (run, requests) = ambient.sandbox().record(|| workspace.apply());
    run.assert_ok();
    assert_eq!(requests.len(), 0);
    assert_eq!(meant.api.get("fabrics/").as_array().unwrap().len(), 4);
}
