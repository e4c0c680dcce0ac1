//! A password in a URL that MAAS holds stays out of the plan and the state, and is put back.

use maas_harness::{Need, Setup, Workspace};

const SECRETS: [&str; 2] = ["https://me:canary@old.example/", "https://canary@old.example/"];

#[test]
fn a_borrowed_url_is_hidden_and_put_back() {
    let Some(maas) = Setup::new().needs(Need::Sandbox).start() else { return };
    let source = format!("boot-sources/{}/", maas.api.get("boot-sources/")[0]["id"]);
    let paths = ["package-repositories/1/", &source];
    for (path, url) in paths.into_iter().zip(SECRETS) {
        maas.api.put(path, &[("url", url)]);
    }
    // MAAS 3.8 drops a boot source's final slash.
    let urls = || paths.map(|path| maas.api.get(path)["url"].take());
    let before = urls();
    let workspace = Workspace::new(&maas);
    workspace.config(
        r#"data "maas_package_repository" "it" { name = "main_archive" }
        data "maas_boot_source" "it" {}
        resource "maas_boot_source" "it" { url = "http://mirror.example/" }
        resource "maas_package_repository" "it" {
          name = "main_archive"
          url  = "http://mirror.example/ubuntu"
        }"#,
    );
    workspace.apply().assert_ok().assert_warning("REDACTED@old.example");
    assert!(!workspace.state().raw.contains("canary"));
    let replace = ["-replace=maas_boot_source.it", "-replace=maas_package_repository.it"];
    let again = workspace.run(&[&["apply", "-json", "-auto-approve"][..], &replace].concat());
    again.assert_ok().allow_warning("REDACTED");
    workspace.destroy().assert_ok();
    assert_eq!(urls(), before);
}

#[test]
fn an_imported_vm_host_hides_it_and_an_update_keeps_it() {
    let Some(maas) = Setup::new().needs(Need::Simulator).start() else { return };
    let address = "qemu+ssh://me:canary@192.0.2.7/system";
    maas.api.post("vm-hosts/", &[("type", "virsh"), ("name", "kvm"), ("power_address", address)]);
    let workspace = Workspace::new(&maas);
    let config = r#"resource "maas_vm_host" "it" {
      type          = "virsh"
      name          = "renamed"
      power_address = "qemu+ssh://me:REDACTED@192.0.2.7/system"
    }
    import {
      to = maas_vm_host.it
      id = "1"
    }"#;
    workspace.config(config).apply().assert_ok();
    assert!(!workspace.state().raw.contains("canary"));
    assert_eq!(maas.api.get("vm-hosts/1/?op=parameters")["power_address"], address);
}
