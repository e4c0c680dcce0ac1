//! On MAAS 3.8 a group can make an administrator of a user who is not flagged as one.

use maas_harness::{Need, Setup, Workspace, items, json, text};

#[test]
fn a_name_does_not_follow_a_machine_that_an_administrator_by_group_releases() {
    let setup = Setup::new().needs(Need::UserKey).needs(Need::Seed).version("3.8").machines(1);
    let Some(maas) = setup.start() else { return };
    maas.api.post("groups/1/?op=add_member", &[("username", "user")]);
    let mut workspace = Workspace::new(&maas);
    workspace.env("MAAS_API_KEY", &maas.user().key);
    workspace.config("resource \"maas_instance\" \"a\" { hostname = \"web\" }").apply().assert_ok();
    let address = text(&maas.api.machine("web")["ip_addresses"][0]);
    maas.api.post("dnsresources/", &[("fqdn", "www.maas"), ("ip_addresses", &address)]);
    workspace.destroy().assert_ok();

    maas.api.post(&format!("machines/{}/?op=deploy", maas.machines[0]), &[]);
    maas.api.wait_for_status(&maas.machines[0], "Deployed");
    let names = maas.api.get("dnsresources/");
    let held = items(&names).iter().flat_map(|name| items(&name["ip_addresses"]));
    for ip in held {
        assert_eq!(ip["interface_set"], json!([]), "{names}");
    }
    assert_eq!(items(&names).len(), 1);
}
