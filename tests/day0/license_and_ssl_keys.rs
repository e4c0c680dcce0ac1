//! `maas_license_key` and `maas_ssl_key`.

use maas_harness::Action::{Create, Update};
use maas_harness::{Lifecycle, Need, Setup, Step};

const FIRST: &str = "FIRST-BBBBB-CCCCC-DDDDD-EEEEE";
const OTHER: &str = "OTHER-BBBBB-CCCCC-DDDDD-EEEEE";

#[test]
fn a_write_only_license_key_is_compared_with_maas_and_never_stored() {
    let maas = Setup::new().sandbox_arguments(&["--windows"]).start_sandbox();
    let config = |argument: &str, key: &str| {
        format!(
            "resource \"maas_license_key\" \"a\" {{\n distro_series = \"win2019\"\n \
             {argument} = \"{key}\"\n}}"
        )
    };
    let holds_unseen = |key: &'static str| {
        Step::check(move |at| {
            let held = at.workspace.maas.api.get("license-key/windows/win2019");
            assert!(held["license_key"] == key && !at.state.raw.contains("BBBBB"));
        })
    };
    let no_image = config("license_key", FIRST).replace("2019", "2016");
    Lifecycle::new(&maas).run([
        Step::fail(no_image, &[("distro_series", "MAAS needs an image windows/win2016")]),
        Step::apply(config("license_key", FIRST), &[("*", Create)]),
        Step::apply(config("license_key_wo", FIRST), &[("*", Update)]),
        holds_unseen(FIRST),
        Step::fail(config("license_key_wo", "short"), &[("license_key_wo", "Invalid license key")]),
        Step::apply(config("license_key_wo", OTHER), &[("*", Update)]),
        holds_unseen(OTHER),
        Step::apply(config("license_key", FIRST), &[("*", Update)]),
    ]);
}

#[test]
fn a_certificate_is_the_same_with_other_line_ends() {
    let Some(maas) = Setup::new().needs(Need::Disposable).start() else { return };
    let pem = include_str!("winrm.pem");
    let config = |pem: &str| format!("resource \"maas_ssl_key\" \"a\" {{ key = {pem:?} }}");
    let with_key = format!("{pem}-----BEGIN PRIVATE KEY-----");
    Lifecycle::new(&maas).run([
        Step::fail(config(&with_key), &[("key", "holds a private key")]),
        Step::apply(config(pem), &[("*", Create)]),
        Step::apply(config(&pem.trim().replace('\n', "\r\n")), &[]),
    ]);
}
