//! A YAML parser keeps only the last of a repeated key, which would drop a host or a setting.

use maas_harness::lab;

#[test]
fn a_repeated_key_fails_the_plan_with_its_name_and_line() {
    let Some(maas) = lab::setup().start() else { return };
    let inventory = lab::edited(&[
        ("  osd003.front.lab.example:", "  \"osd002.front.lab.example\" :"),
        ("{prefix: fast1}", "{prefix: fast1, prefix: fast3}"),
        ("front_ip: 192.0.2.41", "front_ip: 192.0.2.41\n    front_ip: 192.0.2.43"),
        ("maas_arch: amd64/generic", "maas_arch: amd64/generic\nhosts: {}"),
    ]);
    let from_windows = format!("\u{feff}{}", inventory.replace('\n', "\r\n"));
    let utf16 = Vec::from_iter(from_windows.encode_utf16().flat_map(u16::to_le_bytes));
    let workspace = lab::workspace(&maas);
    for saved in [inventory.as_bytes(), &utf16] {
        let run = maas.without_writes(|| workspace.write("lab.yaml", saved).apply());
        for (key, first) in [
            ("osd002.front.lab.example", "  osd002."),
            ("prefix", "prefix: fast3"),
            ("front_ip", "192.0.2.41"),
            ("hosts", "hosts: {}"),
        ] {
            let line = inventory.lines().position(|line| line.contains(first)).unwrap() + 1;
            run.assert_errors(&[("", &format!("`{key}` (line {line})"))]);
        }
    }
}
