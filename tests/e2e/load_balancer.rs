//! HAProxy and cloud-init on what the `lb` module writes.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use maas_harness::{Need, Setup, Value, Workspace, cluster, items, text};

use crate::programs::{check_user_data, debian, outcome, tool};

/// Runs the `update-haproxy` in `user_data` with real HAProxy, and a `systemctl` that only logs.
fn update_haproxy(folder: &Path, user_data: &str, config: &str) -> Result<String, String> {
    let user_data: Value = serde_norway::from_str(user_data).unwrap();
    let is_script = |file: &&Value| text(&file["path"]).ends_with("/update-haproxy");
    let script = &items(&user_data["write_files"]).iter().find(is_script).unwrap()["content"];
    let systemctl = folder.join("systemctl");
    fs::write(&systemctl, "#!/bin/sh\necho \"systemctl $*\"\n").unwrap();
    fs::set_permissions(&systemctl, Permissions::from_mode(0o755)).unwrap();
    fs::write(folder.join("input"), config).unwrap();

    let path = format!("{}:{}:/usr/bin:/bin", folder.display(), tool("debian/usr/sbin").display());
    let mut command = debian("/bin/sh");
    command.args(["-c", &text(script), "update-haproxy"]).arg(folder.join("haproxy.cfg"));
    outcome(command.env("PATH", path).stdin(File::open(folder.join("input")).unwrap()))
}

#[track_caller]
fn assert_installs(folder: &Path, user_data: &str, config: &str) {
    let printed = update_haproxy(folder, user_data, config).unwrap();
    assert!(printed.contains("reload-or-restart") && !printed.contains("WARNING"), "{printed}");
    assert_eq!(fs::read_to_string(folder.join("haproxy.cfg")).unwrap(), config);
}

#[test]
fn the_clusters_load_balancer_is_accepted() {
    let Some(maas) = cluster::setup().start() else { return };
    let (workspace, folder) = (cluster::workspace(&maas), tempfile::tempdir().unwrap());
    workspace.apply().assert_ok();
    let user_data = cluster::user_data(&maas, "lb-0");
    check_user_data(&user_data).unwrap();
    check_user_data(&user_data.replace("\"permissions\"", "\"mode\"")).unwrap_err();

    let config = text(workspace.state().output("haproxy_config"));
    assert_installs(folder.path(), &user_data, &config);
    // The empty one is what a failed `terraform output` sends.
    for bad in [config.replace("balance", "balanse"), String::new()] {
        let printed = update_haproxy(folder.path(), &user_data, &bad).unwrap_err();
        assert!(!printed.contains("systemctl"), "{printed}");
        assert_eq!(fs::read_to_string(folder.path().join("haproxy.cfg")).unwrap(), config);
    }
}

#[test]
fn an_ipv6_load_balancer_with_keys_is_accepted() {
    let Some(maas) = Setup::new().needs(Need::Sandbox).start() else { return };
    let (workspace, folder) = (Workspace::new(&maas), tempfile::tempdir().unwrap());
    workspace.write("keys.pub", "ssh-ed25519 AAAA one\nssh-ed25519 BBBB two\n").config(
        r#"module "lb" {
          source = "../../modules/lb"

          lb_ip_address             = "2001:db8::10"
          api_backend_addresses     = ["2001:db8::11", "2001:db8::11:6443", "192.0.2.12"]
          ingress_backend_addresses = []
          ssh_public_key_path       = "keys.pub"
        }
        output "lb" { value = module.lb }"#,
    );
    workspace.apply().assert_ok();
    let state = workspace.state();
    let [user_data, config] =
        ["user_data", "haproxy_config"].map(|name| text(&state.output("lb")[name]));
    check_user_data(&user_data).unwrap();
    assert_installs(folder.path(), &user_data, &config);
}
