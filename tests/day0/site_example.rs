//! `examples/site`, from a new installation to a deployed machine.

use maas_harness::{Setup, Workspace, items, json, oracle, text};

const KEY: &str =
    "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIKeTe2S4yqWPA3IbtrrPXHjLI1/r4OcLG4TNmVQUYaCO first";

#[test]
fn an_empty_maas_becomes_one_that_deploys() {
    for version in ["3.7", "3.4"] {
        let setup = Setup::new().version(version).sandbox_arguments(&["--empty"]);
        let Some(maas) = setup.start() else { continue };
        let machine = [
            ("architecture", "amd64/generic"),
            ("power_type", "manual"),
            ("mac_addresses", "52:54:00:00:00:01"),
        ];
        assert!(!maas.api.send("POST", "machines/", &machine).is_ok());

        let workspace = Workspace::copy_of(&maas, "examples/site");
        workspace.variables(json!({
            "rack_controller": "rack-1",
            "boot_cidr": "10.250.0.0/24",
            "settings": {"default_distro_series": "jammy", "upstream_dns": "192.0.2.53"},
            "ssh_keys": [KEY],
        }));
        workspace.apply().assert_ok();
        oracle::assert_matches(&maas, &workspace.state());
        assert_eq!(*workspace.state().output("releases"), json!(["jammy", "noble"]));
        maas.without_writes(|| workspace.plan()).assert_empty();
        let subnets = maas.api.get("subnets/");
        let boot = items(&subnets).iter().find(|it| it["cidr"] == "10.250.0.0/24").unwrap();
        assert_eq!(boot["vlan"]["dhcp_on"], true);

        let id = text(&maas.api.post("machines/", &machine)["system_id"]);
        maas.api.wait_for_status(&id, "Ready");
        maas.api.post(&format!("machines/{id}/?op=deploy"), &[]);
        assert_eq!(maas.api.wait_for_status(&id, "Deployed")["distro_series"], "jammy");
        assert_eq!(maas.api.get("account/prefs/sshkeys/")[0]["key"], KEY);
    }
}
