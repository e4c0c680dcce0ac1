//! A file of SSH public keys, as people save it, on its way into the load balancer's user data.

use maas_harness::{Maas, Need, Setup, Workspace, json, paths, text};

pub const BLOB: &str = "AAAAC3NzaC1lZDI1NTE5AAAAIAABAgMEBQYHCAkKCwwNDg8QERITFBUWFxgZGhscHR4f";
pub const CANARY: &str = "CanaryPrivateHalf";
const CONFIG: &str = r#"
    variable "paths" { type = list(string) }
    module "lb" {
      source = "../../modules/lb"
      count  = length(var.paths)

      lb_ip_address             = "192.0.2.10"
      api_backend_addresses     = ["192.0.2.21"]
      ingress_backend_addresses = []
      ssh_public_key_path       = var.paths[count.index]
    }
    output "keys" {
      value = [for lb in module.lb : join("\n", yamldecode(lb.user_data).ssh_authorized_keys)]
    }"#;

fn utf16(text: &str) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()
}

/// Saves the files as `0.pub` and so on, and gives each to a load balancer, as it does `more` paths.
fn workspace<'a>(maas: &'a Maas, files: Vec<&[u8]>, more: &[&str]) -> Workspace<'a> {
    let workspace = Workspace::new(maas);
    let mut paths = Vec::from_iter(more.iter().map(ToString::to_string));
    for (number, content) in files.into_iter().enumerate() {
        paths.push(format!("{number}.pub"));
        workspace.write(&format!("{number}.pub"), content);
    }
    workspace.config(CONFIG).variables(json!({"paths": paths}));
    workspace
}

#[test]
fn every_usual_form_gives_the_clean_key() {
    let Some(maas) = Setup::new().needs(Need::Sandbox).start() else { return };
    let key = format!("ssh-ed25519 {BLOB} zoë@lab");
    let restricted = format!("from=\"192.0.2.0/24\",command=\"echo a b\",no-pty {key}");
    let block = |headers: &str| {
        let (head, tail) = BLOB.split_at(64);
        format!(
            "---- BEGIN SSH2 PUBLIC KEY ----\r\n{headers}{head}\r\n{tail}\r\n\
             ---- END SSH2 PUBLIC KEY ----\r\n"
        )
    };
    let putty = block("Comment: \"zoë@lab\"\r\n");
    let cases: [(Vec<u8>, String); 9] = [
        (format!("\u{feff}{key}\r\n").into(), key.clone()),
        (format!("  # Operators\r\t {key} \r").into(), key.clone()),
        (utf16(&format!("{key}\r\n")), key.clone()),
        (putty.clone().into(), key.clone()),
        (utf16(&putty), key.clone()),
        (block("Subject: a\\\r\nb\r\nComment: zoë\\\r\n@lab\r\n").into(), key.clone()),
        (block("").into(), format!("ssh-ed25519 {BLOB}")),
        (restricted.clone().into(), restricted),
        (format!("{putty}\n\u{feff}{key}\n{putty}").into(), [&*key; 3].join("\n")),
    ];
    let workspace = workspace(&maas, cases.iter().map(|(file, _)| &file[..]).collect(), &[]);
    workspace.apply().assert_ok();
    let state = workspace.state();
    for (number, (_, expected)) in cases.iter().enumerate() {
        assert_eq!(text(&state.output("keys")[number]), *expected, "{number}.pub");
    }
}

#[test]
fn anything_else_is_refused_and_never_shown() {
    let Some(maas) = Setup::new().needs(Need::Sandbox).start() else { return };
    let armored = |kind| format!("-----BEGIN {kind}-----\n{CANARY}\n-----END {kind}-----\n");
    let (key, private) = (format!("ssh-ed25519 {BLOB} a"), armored("OPENSSH PRIVATE KEY"));
    let ppk = format!("PuTTY-User-Key-File-3: ssh-ed25519\r\nPrivate-Lines: 1\r\n{CANARY}\r\n");
    let cases: [(Vec<u8>, &str); 8] = [
        (ppk.into(), "0.pub holds a private key"),
        (utf16(&private), "1.pub holds a private key"),
        (format!("{key}\n{private}").into(), "2.pub holds a private key"),
        (format!("{key}\n\n{CANARY}\n").into(), "Line 3 of 3.pub is not one SSH public key"),
        (format!("{key}{key}").into(), "Line 1 of 4.pub"),
        (format!("ssh-ed25519 {}\n{}", &BLOB[..40], &BLOB[40..]).into(), "Line 2 of 5.pub"),
        (armored("PUBLIC KEY").into(), "Line 1 of 6.pub"),
        ("# None yet\n".into(), "7.pub holds no SSH public key"),
    ];
    let files = cases.iter().map(|(file, _)| &file[..]).collect();
    let run = workspace(&maas, files, &[&private]).apply();
    let messages = cases.iter().map(|(_, message)| *message).chain(["not its content"]);
    run.assert_errors(&Vec::from_iter(messages.map(|message| ("", message))));
    run.check(!run.stdout.contains(CANARY) && !run.stderr.contains(CANARY), "a key is shown");
}

#[test]
fn every_module_reads_keys_with_the_same_code() {
    for file in ["main.tf", "outputs.tf", "variables.tf", "versions.tf"] {
        let [ours, pool, install] = ["lb", "node-pool", "install-config"].map(|module| {
            let path = paths::repository().join(format!("modules/{module}/ssh-keys/{file}"));
            std::fs::read_to_string(path).unwrap()
        });
        assert_eq!([&pool, &install], [&ours; 2], "{file}");
    }
}
