//! `parse_hosts`, through the CLI. `crates/sheet` tests the file formats in depth.

use maas_harness::{Maas, Workspace, items, json};

const RACK: &str = include_str!("sheets/rack.csv");
/// The same rack, with a cover sheet, and with numbers for the serials and for one MAC address.
const WORKBOOK: &[u8] = include_bytes!("sheets/rack.xlsx");

/// A workspace with one output for each file, named by its position.
fn parsing<'a>(maas: &'a Maas, files: &[Vec<u8>]) -> Workspace<'a> {
    let (workspace, mut outputs) = (Workspace::new(maas), String::new());
    for (n, file) in files.iter().enumerate() {
        workspace.write(&format!("{n}.sheet"), file);
        let call = format!("provider::maas::parse_hosts(filebase64(\"{n}.sheet\"))");
        outputs += &format!("output \"o{n}\" {{ value = {call} }}\n");
    }
    workspace.config(&outputs);
    workspace
}

#[test]
fn the_rack_gives_the_same_hosts_however_it_is_saved() {
    let tabs = format!("\u{feff}{}", RACK.replace(',', "\t"));
    let files = [
        RACK.into(),
        format!("sep=;\n{}", RACK.replace(',', ";")).into(),
        tabs.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        RACK.bytes().map(|byte| if byte == b' ' { 0xa0 } else { byte }).collect(),
        RACK.replace("Hostname", "HOSTNAME").replace("r12", "R12").into(),
        WORKBOOK.into(),
    ];
    let maas = Maas::start();
    let workspace = parsing(&maas, &files);
    workspace.apply().assert_ok();
    let state = workspace.state();
    let hosts = state.output("o0");
    let macs = Vec::from_iter(items(hosts).iter().map(|host| host["pxe_mac"].clone()));
    assert_eq!(macs, ["01", "02", "03", "0a", "0b"].map(|end| format!("52:54:00:12:00:{end}")));
    assert_eq!(
        hosts[0],
        json!({
            "hostname": "r12-osd01", "profile": "storage", "pxe_mac": "52:54:00:12:00:01",
            "bmc_address": "203.0.113.101", "front_ip": "192.0.2.101", "back_ip": "198.51.100.101",
            "serial": "0041927",
        })
    );
    assert_eq!(hosts[4]["back_ip"], "");
    for n in 1..files.len() {
        assert_eq!(state.output(&format!("o{n}")), hosts, "file {n}");
    }
}

#[test]
fn an_error_names_the_row_and_the_column_and_quotes_no_other_cell() {
    let cases = [
        ("A,,,canary", "Row 4, column A (`hostname`): a is also the `hostname` of row 2"),
        (
            "b,,5254.0012.0001,canary",
            "column C (`bmc_mac`): 52:54:00:12:00:01 is also the `mac` of row 2",
        ),
        (",,,canary", "Row 4, column A (`hostname`): it is empty"),
        ("canary!", "Row 4, column A (`hostname`): it is not a hostname"),
        ("Hostname", "the header is repeated"),
        ("Total,,,canary", "Row 4 looks like a row of totals"),
        ("Storage,,,", "Row 4 has nothing but a hostname"),
        ("b,canary", "Row 4, column B (`mac`): it is not a MAC address"),
        ("b,1122334455,,canary", "by reading it as a number"),
        ("b,5.254E+11,,canary", "Row 4, column B (`mac`): a spreadsheet has shortened it"),
    ];
    let sheet = |row| format!("Hostname,MAC,BMC MAC,Password\na,525400120001,,canary\n\n{row}\n");
    let mut files = Vec::from(cases.map(|(row, _)| sheet(row).into_bytes()));
    let mut errors = Vec::from(cases.map(|(_, error)| ("", error)));
    // Its B2 is the number 525400120000, which is also what a sheet makes of 525400120E03.
    files.push(include_bytes!("sheets/numeric-mac.xlsx").into());
    errors.push(("", "Row 2, column B (`mac`): the spreadsheet may have changed"));
    files.push(b"Hostname,MAC Address,BMC MAC Address\na,525400120001,52-54-00-12-00-01".into());
    errors.push(("", "52:54:00:12:00:01 is also the `mac_address` of row 2"));
    files.push(vec![b'a'; (16 << 20) + 1]);
    errors.push(("", "larger than the limit of 16 MiB"));
    let maas = Maas::start();
    let workspace = parsing(&maas, &files);
    workspace.write("text.tf", "output \"text\" { value = provider::maas::parse_hosts(\"a,b\") }");
    errors.push(("", "Pass the result of filebase64()"));
    let run = workspace.plan();
    run.assert_errors(&errors).check(!run.stdout.contains("canary"), "a cell was quoted");
}

#[test]
fn ten_thousand_rows_come_back_past_the_usual_message_size() {
    let note = "n".repeat(450);
    let rows: String = (0..10_000).map(|n| format!("h{n},5254.0000.{n:04x},{note}\n")).collect();
    let maas = Maas::start();
    let workspace = Workspace::new(&maas);
    workspace.write("hosts.csv", format!("hostname,mac,note\n{rows}"));
    workspace.config(r#"output "last" { value = provider::maas::parse_hosts(filebase64("hosts.csv"))[9999].mac }"#);
    workspace.apply().assert_ok();
    assert_eq!(workspace.state().output("last"), "52:54:00:00:27:0f");
}

#[test]
fn an_encoding_that_the_bytes_leave_open_can_be_named() {
    let maas = Maas::start();
    let workspace = parsing(&maas, &[b"hostname;note\na;Troms\xf8\nb;Xk9\xa3\n".into()]);
    let remedy = r#"base64encode(textdecodebase64(filebase64("hosts.csv"), "windows-1252"))"#;
    workspace.plan().assert_errors(&[("", remedy)]);
    let call = remedy.replace("hosts.csv", "0.sheet");
    workspace
        .config(&format!("output \"o\" {{ value = provider::maas::parse_hosts({call})[*].note }}"));
    workspace.apply().assert_ok();
    assert_eq!(*workspace.state().output("o"), json!(["Tromsø", "Xk9£"]));
}
