use maas_sheet::{MAX_CELLS, MAX_FILE};
use proptest::prelude::*;
use proptest::sample::select;

use crate::{assert_refused, read, rows, texts};

fn encode(text: &str, encoding: &str) -> Vec<u8> {
    let marked = if encoding.ends_with("bom") { format!("\u{feff}{text}") } else { text.into() };
    match encoding.trim_end_matches(" bom") {
        "16le" => marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        "16be" => marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        "1252" => encoding_rs::WINDOWS_1252.encode(text).0.into(),
        _ => marked.into(),
    }
}

const ENCODINGS: [&str; 7] = ["8", "8 bom", "16le", "16le bom", "16be", "16be bom", "1252"];

proptest! {
    #![proptest_config(maas_harness::seeded())]

    #[test]
    fn every_way_to_save_gives_the_same_rows(
        rows in rows(),
        delimiter in select(&[",", ";", "\t", "|"]),
        newline in select(&["\n", "\r\n", "\r"]),
        encoding in select(&ENCODINGS),
        pad in select(&["", " ", "\u{a0}"]),
        [quotes_all, declares, is_ragged, has_title, has_gaps, ends_line] in any::<[bool; 6]>(),
    ) {
        let line = |cells: &[String]| {
            let filled = cells.iter().rposition(|cell| !cell.is_empty()).unwrap() + 1;
            let cells = cells[..if is_ragged { filled } else { 3 }].iter().map(|cell| {
                let cell = format!("{pad}{cell}{pad}");
                let is_quoted = quotes_all || cell.contains(['"', '\n']) || cell.contains(delimiter);
                if is_quoted { format!("\"{}\"", cell.replace('"', "\"\"")) } else { cell }
            });
            cells.collect::<Vec<_>>().join(delimiter)
        };
        let mut lines = Vec::from_iter(has_title.then(|| "Rack 12, row 4; new".to_owned()));
        lines.push(line(&["HostName", "PXE MAC", "Front-IP"].map(String::from)));
        let mut numbers = Vec::new();
        for row in &rows {
            lines.extend([String::new(), delimiter.repeat(4)].into_iter().filter(|_| has_gaps));
            lines.push(line(row));
            numbers.push(lines.len());
        }
        let declared = if declares { format!("sep={delimiter}\n") } else { String::new() };
        let text = declared + &lines.join("\n") + if ends_line { "\n" } else { "" };

        let table = read(encode(&text.replace('\n', newline), encoding)).unwrap();
        let names = Vec::from_iter(table.columns.iter().map(|column| &*column.name));
        prop_assert_eq!(names, ["hostname", "pxe_mac", "front_ip"]);
        prop_assert_eq!(texts(&table), rows);
        prop_assert_eq!(Vec::from_iter(table.rows.iter().map(|row| row.number)), numbers);
    }
}

#[test]
fn accents_survive_each_encoding() {
    for note in ["Zürich", "Salle réseau – baie 2", "São Paulo", "5 €", "Malmö", "pä§ß"]
    {
        for encoding in ENCODINGS {
            let table = read(encode(&format!("hostname;note\na;{note}"), encoding));
            assert_eq!(
                table.map(|it| texts(&it)),
                Ok(vec![vec!["a".into(), note.into()]]),
                "{encoding}"
            );
        }
    }
    let russian = encoding_rs::WINDOWS_1251.encode("hostname;note\na;Серверная комната").0;
    assert_refused(russian, "Line 2 reads differently in windows-1252 and in windows-1251");
    // This is £9 in Windows-1252, and Ł9 in Windows-1250.
    assert_refused(b"hostname;note\na;\xa39", "encoding is not certain");
}

#[test]
fn text_that_was_kept_from_excel_is_unwrapped() {
    let table = read("hostname,serial\na,=\"0041927\"\n\"b\" ,\"=\"\"007\"\"\"\n\u{1a}").unwrap();
    assert_eq!(texts(&table), [["a", "0041927"], ["b", "007"]]);
}

#[test]
fn what_cannot_be_read_is_refused_at_its_cell() {
    for (body, cause) in [
        ("a,\"secret\nb,x\n", "Row 2, column B: its quotes"),
        ("a,\"secret\nb,\"x\n", "Row 2, column B: its quotes"),
        ("a, \"secret\"", "Row 2, column B: its quotes"),
        ("\n\na,x,secret", "Row 4, column C: it is filled in, but its column has no name"),
        ("a,5.254E+11", "Row 2, column B (`serial`): a spreadsheet has shortened"),
        ("a,\"5,254E+11\"", "shortened"),
        ("a,#REF!", "formula's error"),
        ("a,se\0cret", "NUL"),
    ] {
        assert_refused(format!("hostname,serial\n{body}"), cause);
    }
    for error in
        ["#NV", "#N/D", "#Н/Д", "#BEZUG!", "#¿NOMBRE?", "#¡DIV/0!", "Err:502", "Fehler:522"]
    {
        assert_refused(format!("hostname,serial\na,{error}"), "formula's error");
    }
    assert_refused("hostname,serial\na,########", "only `#` signs");
    for text in ["#", "#12", "#A1", "#FFAA00", "#Secret!", "vlan:502", "#1/2"] {
        assert_eq!(texts(&read(format!("hostname,note\na,{text}")).unwrap()), [["a", text]]);
    }
    assert_refused("hostname,PXE MAC,pxe-mac", "Row 1, column C (`pxe_mac`): an earlier column");
    assert_refused("host,password\na,secret", "no header");
    assert_refused("", "no header");
    assert_refused(b"\xef\xbb\xbfhostname\n\xff", "not valid UTF-8");
    assert_refused(b"\xd0\xcf\x11\xe0", "xls workbook");
}

#[test]
fn limits_hold_for_the_file_and_for_what_it_grows_into() {
    assert_refused(vec![b'a'; MAX_FILE + 1], "limit of 16 MiB");
    let names: String = (0..1000).map(|column| format!(",c{column}")).collect();
    assert_refused(format!("hostname{names}{}", "\na".repeat(MAX_CELLS / 1000)), "1000000 cells");
    assert_refused(format!("hostname,{}{}", "n".repeat(50_000), "\na".repeat(1100)), "MiB of text");
}
