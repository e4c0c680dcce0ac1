use std::collections::{BTreeMap, HashMap};

use base64::prelude::{BASE64_STANDARD, Engine as _};

use crate::prelude::*;
use crate::shared::names::{HOSTNAME, is_hostname};
use plugin::Function;
use sheet::{Place, Row, Table, Value};

/// Reads a spreadsheet of hosts, and gives a list with one map of strings for each row.
///
/// The file is xlsx, or text in UTF-8, UTF-16 or Windows-1252 with commas, semicolons, tabs or `|`
/// between its cells. Of a workbook, the one visible sheet that has a header is read, hidden rows
/// included.
///
/// Text that is not Unicode does not say what it is. It is read as Windows-1252 unless its letters
/// are more likely those of another encoding, as a lone `ø` or `£` can be. That is an error. To name
/// the encoding, pass `base64encode(textdecodebase64(filebase64("hosts.csv"), "windows-1252"))`.
///
/// - The header is the first row that has a `hostname` cell. Rows above it and empty rows are skipped.
/// - Column names are trimmed and put in lower case, with `_` for spaces and dashes: `PXE MAC`
///   becomes `pxe_mac`. Each map has every column, with `""` for an empty cell.
/// - Cells are trimmed, and non-breaking spaces become plain ones. They stay text: `0041927` keeps
///   its zeros, also as a number with the format `0000000`. A formula gives its saved result.
/// - Hostnames are put in lower case. Columns named `mac`, `*_mac`, `mac_address` or
///   `*_mac_address` are spelled as by `normalize_mac`, and may be empty.
///
/// These are errors, which name the row and the column. They quote no cell but a repeated hostname
/// or MAC address, so the sheet may hold passwords; wrap the argument in `sensitive()` if it does.
///
/// - A hostname that is missing, invalid or repeated, and a MAC address that is invalid or repeated.
/// - A row of totals: one without a MAC address whose hostname is `Total`, `Sum` or the like.
/// - A section's heading: a row with nothing but a hostname, among rows that have more. In a sheet
///   without a MAC column where most rows are like that, they are hosts.
/// - Two columns with one name, and a filled cell in a column without a name.
/// - A cell that the spreadsheet may have changed: `5.254E+11`, a number of more than 15 digits, a
///   number in another format than General or zeros, and a date in another format than `yyyy-mm-dd`.
/// - A formula's error in any language, such as `#N/A`, `#NV` or `Err:502`, and `########`.
/// - A formula without a saved result, and a cell merged over several rows. In a workbook that asks to
///   be calculated when it is opened, a result of 0 counts as none.
///
/// The file may have 16 MiB, and a workbook 100 sheets and 48 MiB unpacked. The result may have
/// 1,000,000 cells and 48 MiB of text.
#[derive(Model)]
#[tf(name = "parse_hosts")]
pub struct ParseHosts {
    /// The file in base64, as `filebase64()` gives it.
    content: String,
}

type Host = BTreeMap<String, String>;

const KEY: &str = "hostname";
/// Labels of a last row that are valid hostnames too.
const TOTALS: [&str; 4] = ["total", "totals", "subtotal", "sum"];

impl Function for ParseHosts {
    type Output = Vec<Host>;

    fn call(self) -> Result<Vec<Host>> {
        let hosts = table(&self.content).and_then(hosts);
        hosts.map_err(|why| Diagnostic::error("Invalid sheet", why).at(Self::CONTENT))
    }
}

fn table(content: &str) -> Result<Table, String> {
    if content.len() > sheet::MAX_FILE.div_ceil(3) * 4 {
        return Err(sheet::Error::FileTooLarge.to_string());
    }
    let file = BASE64_STANDARD.decode(content);
    let file = file.map_err(|_| "This is not base64. Pass the result of filebase64().")?;
    sheet::read(&file, KEY).map_err(|error| error.to_string())
}

fn hosts(table: Table) -> Result<Vec<Host>, String> {
    // A hostname has no colon, so it cannot be taken for a MAC address.
    let mut seen: HashMap<String, Place> = HashMap::new();
    let mut hosts = Vec::with_capacity(table.rows.len());
    let may_have_headings = may_have_headings(&table);
    for row in table.rows {
        let is_heading = may_have_headings && is_bare(&row);
        let (mut host, known) = (Host::new(), seen.len());
        for (column, value) in table.columns.iter().zip(row.values) {
            let (name, place) = (&column.name, || column.place(row.number));
            let is_mac = holds_macs(name) && !value.text.is_empty();
            if name != KEY && !is_mac {
                host.insert(name.clone(), value.text);
                continue;
            }
            let text = if is_mac { mac(&value) } else { hostname(&value) };
            let text = text.map_err(|why| format!("{}: {why}.", place()))?;
            if let Some(Place { row, name, .. }) = seen.insert(text.clone(), place()) {
                return Err(format!("{}: {text} is also the `{name}` of row {row}.", place()));
            }
            host.insert(name.clone(), text);
        }
        let has_mac = seen.len() > known + 1;
        if !has_mac && host.get(KEY).is_some_and(|name| TOTALS.contains(&name.as_str())) {
            return Err(format!(
                "Row {} looks like a row of totals, not a host. Delete it.",
                row.number
            ));
        }
        if is_heading {
            return Err(format!(
                "Row {} has nothing but a hostname, so it looks like a section's heading, not a \
                 host. Delete it, or fill in another of its cells.",
                row.number
            ));
        }
        hosts.push(host);
    }
    Ok(hosts)
}

fn holds_macs(column: &str) -> bool {
    let column = column.strip_suffix("_address").unwrap_or(column);
    column == "mac" || column.ends_with("_mac")
}

fn is_bare(row: &Row) -> bool {
    row.values.iter().filter(|value| !value.text.is_empty()).count() == 1
}

/// A list of names with a remark here and there has bare rows that are hosts.
fn may_have_headings(table: &Table) -> bool {
    let bare = table.rows.iter().filter(|row| is_bare(row)).count();
    let others = table.rows.len() - bare;
    others >= bare || others > 0 && table.columns.iter().any(|column| holds_macs(&column.name))
}

// A bad value is not quoted: in a row that has slipped by a column, it may be a password.
fn hostname(value: &Value) -> Result<String, String> {
    match value.text.to_ascii_lowercase() {
        name if name.is_empty() => Err("it is empty, but the row has other cells".into()),
        name if name == KEY => Err("the header is repeated here".into()),
        name if is_hostname(&name) => Ok(name),
        _ => Err(format!("it is not {HOSTNAME}")),
    }
}

fn mac(value: &Value) -> Result<String, String> {
    // As a number, 001122334455 loses its zeros, and 525400120E03 becomes 525400120000.
    let is_doubtful = value.is_number && value.text.ends_with("00");
    let is_numeric = value.text.bytes().all(|byte| byte.is_ascii_digit());
    maas::parse_mac(&value.text).filter(|_| !is_doubtful).ok_or_else(|| {
        String::from(if is_numeric {
            "the spreadsheet may have changed this MAC address, by reading it as a number. Enter \
             it again with colons"
        } else {
            "it is not a MAC address, such as 52:54:00:a0:00:01"
        })
    })
}
