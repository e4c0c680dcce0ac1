//! The inventory as people really write it, tried on a lab that is already applied.

use maas_harness::{Workspace, lab};

pub fn other_spellings_change_nothing(workspace: &Workspace) {
    let respelled = lab::edited(&[
        ("\"52:54:00:A0:00:01\"", "52-54-00-a0-00-01"),
        ("\"52:54:00:b1:00:02\"", "52:54:00:B1:00:02"),
        ("\"52:54:00:B2:00:03\"", "' 5254.00b2.0003 '"),
        ("vid: 100", "vid: \"100\""),
        ("mtu: 9000", "mtu: '9000'"),
        ("dhcp_on: true", "dhcp_on: yes"),
        ("managed: false", "managed: \"false\""),
        ("native_vid: 200", "native_vid: \"200\""),
        ("tagged_vids: [210, 220]", "tagged_vids: [\"220\", 210]"),
        ("{prefix: fast1}", "{prefix: fast1, tagged_vids: null}"),
        ("{prefix: fast2}", "{prefix: fast2, tagged_vids: []}"),
        ("[fast1_mac, fast2_mac]", "[fast2_mac, fast1_mac]"),
        ("maas_bonds: []", "maas_bonds:"),
        ("name: backup", "name: backup\n        subnets:"),
        ("space: back", "space: back\n            ip_ranges: []"),
        ("space: front", "space: front\n            dns_servers: []"),
        ("cidr: 2001:db8:210::/64", "cidr: 2001:DB8:210:0::/64\n            dns_servers: ~"),
        ("cidr: 192.0.2.0/24", "cidr: 192.0.2.1/24"),
        ("front_ip: 192.0.2.22", "front_ip: 192.0.2.22/24"),
        ("front_ip: 192.0.2.23", "front_ip: [192.0.2.23]\n    fast1_ip:"),
        ("osd001.front.lab.example:", "osd001:"),
        ("osd002.front.lab.example:", "OSD002.Front.Lab.Example.:"),
    ]);
    let from_windows = format!("\u{feff}{}", respelled.replace('\n', "\r\n"));
    workspace.write("lab.yaml", from_windows);
    workspace.maas.without_writes(|| workspace.plan()).assert_empty();
}

pub fn mistakes_are_named(workspace: &Workspace) {
    // A mistake in the site stops the plan before it reaches the hosts.
    assert_refused(
        workspace,
        &[
            ("name: back\n", "name: Back\n"),
            ("{type: dynamic,", "{type: reserved,"),
            ("maas_global_primary_rack_controller: rack-1", ""),
            ("{start_ip: 203.0.113.2,", "{type: dynamic, start_ip: 203.0.113.2,"),
            ("vid: 220", "vid: 210"),
        ],
        &[
            "VLAN lab/200: its `name` \"Back\"",
            "VLAN lab/100: `dhcp_on` needs a dynamic range",
            "VLAN lab/100: `dhcp_on` needs `primary_rack_controller`",
            "Range 203.0.113.2-203.0.113.9 of 203.0.113.0/24: an unmanaged subnet",
            "VLAN lab/210: its `vid` is listed twice",
        ],
    );
    // One at a time, because OpenTofu reports only a variable's first failed validation.
    assert_refused(workspace, &[("0/24", "0/33")], &["These do not: [\"192.0.2.0/33\"]"]);
    assert_refused(workspace, &[("vid: 300", "vid: 4095")], &["from 0 to 4094"]);
    assert_refused(
        workspace,
        &[
            ("\"52:54:00:A0:00:01\"", "\"52:54:00:A0:00\""),
            ("    fast2_mac: \"52:54:00:b2:00:02\"\n", ""),
            ("front_ip: 192.0.2.23", "front_ip: 198.51.100.23"),
            ("osd004.front.lab.example:", "osd004.back.lab.example:"),
            ("\"52:54:00:b1:00:06\"", "52-54-00-b1-00-05"),
            ("front_ip: 192.0.2.41", "front_ip: 192.0.3.41"),
            (
                "hosts:\n",
                "hosts:\n  mon001: {front_mac: \"52:54:00:a0:02:02\", maas_bonds: [], maas_interfaces: [{prefix: front, native_vid: 101}]}\n",
            ),
        ],
        &[
            "Host osd001.front.lab.example: `front_mac` is \"52:54:00:A0:00\", which is not a MAC",
            "Host osd002.front.lab.example: `fast2_mac` is missing",
            "Host osd003.front.lab.example: `front_ip` 198.51.100.23 is on VID 200",
            "Host osd004.back.lab.example: its name is in back.lab.example, but `maas_domain`",
            "Host osd005.front.lab.example: `fast1_mac` is shared by osd005 and osd006",
            "Host arm001.front.lab.example: `front_ip` 192.0.3.41 is in no known subnet",
            "Host mon001: the short name mon001 is shared by mon001 and mon001.front.lab.example",
            "Host mon001: no one fabric has the `native_vid`",
        ],
    );
}

pub fn a_wrong_key_or_address_loses_nothing(workspace: &Workspace) {
    let state = workspace.state();
    // Nothing can listen on port 0.
    let settings = [
        ("MAAS_API_KEY", "wrong:wrong:wrong", "key"),
        ("MAAS_API_URL", "http://127.0.0.1:0/MAAS", "127.0.0.1:0"),
    ];
    for (setting, value, message) in settings {
        let mut copy = workspace.fork();
        copy.env(setting, value).write("lab.yaml", lab::INVENTORY).set_state(&state.raw);
        copy.apply().assert_errors(&[("", message)]);
        assert_eq!(copy.state().resources, state.resources);
    }
}

/// The apply must fail with these messages and no others, before it writes or forgets anything.
#[track_caller]
fn assert_refused(workspace: &Workspace, edits: &[(&str, &str)], messages: &[&str]) {
    let before = workspace.state();
    let run =
        workspace.maas.without_writes(|| workspace.write("lab.yaml", lab::edited(edits)).apply());
    let errors = run.errors();
    for message in messages {
        run.check(
            errors.iter().any(|error| error.says(message)),
            format!("no error says {message:?}"),
        );
    }
    let is_ours = |summary: &str| {
        summary.contains("precondition") || summary.contains("Invalid value for variable")
    };
    run.check(
        errors.iter().all(|error| is_ours(&error.summary)),
        "an error is not in the inventory's terms",
    );
    assert_eq!(workspace.state().resources, before.resources);
}
