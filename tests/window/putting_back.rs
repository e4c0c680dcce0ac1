//! What a window must give back although MAAS would refuse it in one update.

use maas_harness::{EDIT_WINDOW, allow_warnings, json};

use crate::site::{Site, bond};

crate::on_both_versions!(an_os_whose_image_is_gone_comes_back_even_after_a_kill);

/// A host with hardware sync, and an OS and a kernel that no image has.
fn outdated(version: &str) -> Site {
    let mut site = Site::start(version, 1);
    let (api, id) = (&site.maas.api, &site.hosts[0]);
    site.act(0, "release");
    api.post(&format!("machines/{id}/?op=deploy"), &[("enable_hw_sync", "true")]);
    site.maas.hardware(&[id, "deployed"]);
    let os = [("distro_series", "focal"), ("hwe_kernel", "ga-20.04")];
    api.put(&format!("machines/{id}/"), &os);
    site.mark();
    site
}

fn an_os_whose_image_is_gone_comes_back_even_after_a_kill(version: &str) {
    allow_warnings(&[EDIT_WINDOW]);
    let site = outdated(version);
    let workspace = site.workspace(&bond(0, 1500));
    workspace.apply().assert_ok();
    site.assert_unharmed(&workspace);

    // The second update with the kernel is the one that leaves the release out.
    site.kill_after(workspace.config(&bond(0, 9000)), json!({"field": "hwe_kernel", "skip": 1}));
    assert_eq!(site.machine(0)["distro_series"], "");
    workspace.apply().assert_ok();
    site.assert_unharmed(&workspace);
}

#[test]
fn no_window_detaches_a_driver_that_maas_3_8_would_not_take_back() {
    let site = Site::start("3.8", 1);
    let nova = json!({"extra": {"power_type": "nova"}});
    site.maas.sandbox().control("POST", &format!("machines/{}", site.hosts[0]), nova);
    let run = site.maas.without_writes(|| site.workspace(&bond(0, 1500)).apply());
    run.assert_errors(&[("", "dropped its power driver")])
        .allow_warning("dropped its power driver");
}
