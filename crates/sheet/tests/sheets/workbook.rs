use std::io::{Cursor, Write};

use maas_sheet::MAX_TEXT;
use proptest::prelude::*;
use zip::write::SimpleFileOptions;

use crate::{assert_refused, read, rows, texts};

/// A cell's `s` attribute is a position in this.
const FORMATS: [&str; 9] = [
    "General",
    "0000000",
    "0.00",
    "0.00E+00",
    "#,##0",
    "d-mmm",
    "yyyy\\-mm\\-dd",
    "yyyy\\-mm\\-dd;@",
    "[$-409]yyyy-mm-dd;@",
];

fn archive(parts: &[(String, String)]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in parts {
        zip.start_file(name, SimpleFileOptions::default().compression_level(Some(1))).unwrap();
        zip.write_all(content.as_bytes()).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

fn workbook(sheets: &[(&str, String)]) -> Vec<u8> {
    workbook_with(sheets, "")
}

/// Each sheet is its state and its XML. The one shared string is 100,000 letters long.
fn workbook_with(sheets: &[(&str, String)], settings: &str) -> Vec<u8> {
    const TYPES: &str = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
    let (mut parts, [mut list, mut links, mut codes, mut styles]) =
        (Vec::new(), [const { String::new() }; 4]);
    for (n, (state, xml)) in sheets.iter().enumerate() {
        list += &format!(r#"<sheet name="S{n}" sheetId="{n}" state="{state}" r:id="r{n}"/>"#);
        links += &format!(
            r#"<Relationship Id="r{n}" Type="{TYPES}/worksheet" Target="worksheets/{n}.xml"/>"#
        );
        parts.push((format!("xl/worksheets/{n}.xml"), format!("<worksheet>{xml}</worksheet>")));
    }
    for (id, code) in (164..).zip(FORMATS) {
        codes += &format!(r#"<numFmt numFmtId="{id}" formatCode="{code}"/>"#);
        styles += &format!(r#"<xf numFmtId="{id}"/>"#);
    }
    let root =
        format!(r#"<Relationship Id="r" Type="{TYPES}/officeDocument" Target="xl/workbook.xml"/>"#);
    let fixed = [
        ("_rels/.rels", format!("<Relationships>{root}</Relationships>")),
        (
            "xl/workbook.xml",
            format!(r#"<workbook xmlns:r="{TYPES}"><sheets>{list}</sheets>{settings}</workbook>"#),
        ),
        ("xl/_rels/workbook.xml.rels", format!("<Relationships>{links}</Relationships>")),
        (
            "xl/styles.xml",
            format!(
                "<styleSheet><numFmts>{codes}</numFmts><cellXfs>{styles}</cellXfs></styleSheet>"
            ),
        ),
        ("xl/sharedStrings.xml", format!("<sst><si><t>{}</t></si></sst>", "x".repeat(100_000))),
    ];
    parts.extend(fixed.map(|(name, xml)| (name.to_owned(), xml)));
    archive(&parts)
}

fn row<T: AsRef<str>>(cells: &[T]) -> String {
    let cells = cells.iter().map(|text| {
        let text = text.as_ref().replace('&', "&amp;").replace('<', "&lt;");
        format!(r#"<c t="inlineStr"><is><t>{text}</t></is></c>"#)
    });
    format!("<row>{}</row>", cells.collect::<String>())
}

fn sheet(rows: &str) -> String {
    format!("<sheetData>{}{rows}</sheetData>", row(&["Hostname", "Serial", "Note"]))
}

/// A workbook with this cell in B2.
fn with_cell(cell: &str) -> Vec<u8> {
    workbook(&[("visible", sheet(&row(&["a"]).replace("</row>", &format!("{cell}</row>"))))])
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 48, ..maas_harness::seeded() })]

    #[test]
    fn a_workbook_gives_its_rows(rows in rows()) {
        let xml: String = rows.iter().map(|cells| row(cells)).collect();
        prop_assert_eq!(texts(&read(workbook(&[("visible", sheet(&xml))])).unwrap()), rows);
    }

    #[test]
    fn a_damaged_workbook_never_gives_other_rows(at: prop::sample::Index, byte: u8, is_cut: bool) {
        let mut file = with_cell("<c><v>7</v></c>");
        let at = at.index(file.len());
        if is_cut { file.truncate(at) } else { file[at] = byte }
        if let Ok(table) = read(file) {
            prop_assert_eq!(texts(&table), [["a", "7", ""]]);
        }
    }
}

#[test]
fn a_cell_gives_what_the_sheet_shows_or_an_error() {
    for (cell, shown) in [
        (r#"<c s="1"><v>41927</v></c>"#, "0041927"),
        ("<c><v>525400120003</v></c>", "525400120003"),
        ("<c><v>0.30000000000000004</v></c>", "0.3"),
        (r#"<c s="2"><v>22.1</v></c>"#, "22.10"),
        (r#"<c s="6"><v>45292</v></c>"#, "2024-01-01"),
        (r#"<c s="7"><v>45292</v></c>"#, "2024-01-01"),
        (r#"<c s="8"><v>45292</v></c>"#, "2024-01-01"),
        (r#"<c s="6" t="d"><v>2024-01-01T00:00:00</v></c>"#, "2024-01-01"),
        ("<c><f>1-1</f><v>0</v></c>", "0"),
        (r#"<c t="b"><v>1</v></c>"#, "TRUE"),
        (r#"<c t="str"><f>A2</f><v>a</v></c>"#, "a"),
        (r#"<c t="str"><f>""</f><v></v></c>"#, ""),
    ] {
        assert_eq!(texts(&read(with_cell(cell)).unwrap()), [["a", shown, ""]], "{cell}");
    }
    for (cell, cause) in [
        (r#"<c s="1"><v>1.5</v></c>"#, "Row 2, column B (`serial`): it is a number whose format"),
        (r#"<c s="3"><v>525400120000</v></c>"#, "whose format"),
        (r#"<c s="4"><v>192168100101</v></c>"#, "whose format"),
        ("<c><v>1234567890123450000</v></c>", "more than 15 digits"),
        (r#"<c s="5"><v>45292</v></c>"#, "a date"),
        (r#"<c s="5" t="d"><v>2024-01-01</v></c>"#, "a date"),
        (r#"<c s="6" t="d"><v>05:06:00</v></c>"#, "a date"),
        (r#"<c t="e"><v>#N/A</v></c>"#, "formula's error"),
        ("<c><f>A2</f><v/></c>", "Row 2, column B: its formula was never calculated"),
        (r#"<c t="secret"><v>1</v></c>"#, "damaged"),
    ] {
        assert_refused(with_cell(cell), cause);
    }
    let merge = r#"<mergeCells><mergeCell ref="B2:B3"/></mergeCells>"#;
    let merged = sheet(&(row(&["a", "x"]) + &row(&["b"]))) + merge;
    assert_refused(workbook(&[("visible", merged)]), "Row 2, column B: it is merged");
}

#[test]
fn the_one_visible_sheet_with_a_header_is_read() {
    let cover = ("visible", format!("<sheetData>{}</sheetData>", row(&["Delivery"])));
    let hosts = |state, name| (state, sheet(&row(&[name])));
    let file = workbook(&[cover.clone(), hosts("hidden", "old"), hosts("visible", "new")]);
    assert_eq!(texts(&read(file).unwrap()), [["new", "", ""]]);
    assert_refused(workbook(&[hosts("visible", "a"), hosts("visible", "b")]), r#""S0" and "S1""#);
    assert_refused(workbook(&vec![cover.clone(); 101]), "100 sheets");
    assert_refused(workbook(&[cover.clone(), hosts("hidden", "a")]), r#"hidden sheet "S1""#);
    assert_refused(workbook(&[cover]), "no header");
    assert_refused(archive(&[("content.xml".into(), String::new())]), "such as ods");
}

#[test]
fn a_small_file_cannot_grow_past_the_limits() {
    let far = r#"<row r="1048576"><c r="XFD1048576"><v>1</v></c></row>"#;
    let sparse = format!(r#"<dimension ref="A1:XFD1048576"/>{}"#, sheet(far));
    assert_refused(workbook(&[("visible", sparse)]), "Row 1048576, column XFD");

    let repeats = r#"<row><c t="s"><v>0</v></c></row>"#.repeat(600);
    assert_refused(workbook(&[("visible", sheet(&repeats))]), "MiB of text");

    let mut bomb = archive(&[("xl/sharedStrings.xml".into(), " ".repeat(MAX_TEXT + 1))]);
    assert_refused(&bomb, "unpacks to more");
    // The same, with a directory that claims one byte.
    let entry = bomb.windows(4).rposition(|it| it == b"PK\x01\x02").unwrap();
    bomb[entry + 24..entry + 28].copy_from_slice(&1u32.to_le_bytes());
    let error = read(bomb).unwrap_err();
    assert!(error.contains("unpacks to more") || error.contains("damaged"), "{error}");
}

#[test]
fn a_zero_in_place_of_a_result_is_refused() {
    let file = |cell: &str| {
        let xml = sheet(&row(&["a"]).replace("</row>", &format!("{cell}</row>")));
        workbook_with(&[("visible", xml)], r#"<calcPr calcId="124519" fullCalcOnLoad="1"/>"#)
    };
    assert_refused(file("<c><f>A2</f><v>0</v></c>"), "never calculated");
    assert_refused(file(r#"<c s="6"><f>A2</f><v>0</v></c>"#), "never calculated");
    for (cell, shown) in [("<c><v>0</v></c>", "0"), ("<c><f>3+4</f><v>7</v></c>", "7")] {
        assert_eq!(texts(&read(file(cell)).unwrap()), [["a", shown, ""]]);
    }
}
