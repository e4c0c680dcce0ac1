//! However a table is saved, it reads as the same table or as an error that names the cause.

mod delimited;
mod workbook;

use maas_sheet::Table;
use proptest::prelude::*;

type Rows = Vec<Vec<String>>;

fn read(file: impl AsRef<[u8]>) -> Result<Table, String> {
    maas_sheet::read(file.as_ref(), "hostname").map_err(|error| error.to_string())
}

fn texts(table: &Table) -> Rows {
    table.rows.iter().map(|row| row.values.iter().map(|it| it.text.clone()).collect()).collect()
}

#[track_caller]
fn assert_refused(file: impl AsRef<[u8]>, cause: &str) {
    let error = read(file).map(|table| table.rows.len()).unwrap_err();
    assert!(error.contains(cause) && !error.contains("secret"), "{error}");
}

/// Rows of three cells, of which the first is filled.
fn rows() -> impl Strategy<Value = Rows> {
    let cell = || "([a-z0-9\"]([a-z0-9 ,;|\t\n\"'<&]{0,8}[a-z0-9\"])?|00[0-9]{5})?";
    let row = ("[a-z][a-z0-9]{0,5}", cell(), cell()).prop_map(|(a, b, c)| vec![a, b, c]);
    prop::collection::vec(row, 0..6)
}

proptest! {
    #![proptest_config(maas_harness::seeded())]

    #[test]
    fn any_text_gives_a_table_or_an_error(body in "[a,;\" \t\r\né=]{0,30}") {
        if let Ok(table) = read(format!("hostname,b\n{body}")) {
            prop_assert!(table.rows.iter().all(|row| row.values.len() == 2));
            prop_assert!(table.rows.is_sorted_by(|a, b| a.number < b.number));
        }
    }
}
