//! Boot sources, selections, uploads and `maas_sync_images`.

mod selections;
mod sources;
mod sync;
mod uploads;

use std::collections::BTreeSet;

use maas_harness::{Maas, Need, Setup, items, text};

fn sandbox(machines: usize) -> Setup {
    Setup::new().needs(Need::Sandbox).machines(machines)
}

/// For a test in which MAAS reads a boot source.
fn simulator(machines: usize) -> Setup {
    sandbox(machines).needs(Need::Simulator)
}

/// A selection on MAAS's own source.
fn selection(release: &str, arguments: &str) -> String {
    format!(
        r#"resource "maas_boot_source_selection" "{release}" {{
          boot_source = 1
          os          = "ubuntu"
          release     = "{release}"
          {arguments}
        }}
        "#
    )
}

/// The architectures for which MAAS lists an image of this name.
fn arches(maas: &Maas, name: &str) -> Vec<String> {
    let images = maas.api.get("boot-resources/");
    let own = items(&images).iter().filter(|it| it["name"] == name);
    let arches = own.map(|it| text(&it["architecture"]).split('/').next().unwrap().to_owned());
    Vec::from_iter(BTreeSet::from_iter(arches))
}

fn deploy(maas: &Maas, index: usize, image: &str) {
    let id = &maas.machines[index];
    maas.api.post(&format!("machines/{id}/?op=deploy"), &[("distro_series", image)]);
    maas.api.wait_for_status(id, "Deployed");
}

fn wait_until(holds: impl Fn() -> bool) {
    let is_met = (0..6000).any(|_| {
        std::thread::sleep(std::time::Duration::from_millis(20));
        holds()
    });
    assert!(is_met, "it never happened");
}

fn imports_asked(maas: &Maas) -> usize {
    maas.sandbox().requests().iter().filter(|it| it.op.as_deref() == Some("import")).count()
}
