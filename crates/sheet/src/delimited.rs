//! CSV and TSV.

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use csv::{Reader, ReaderBuilder, StringRecord};
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

use crate::grid::{self, Budget, Cell, Grid};
use crate::{Error, Place};

const DELIMITERS: [u8; 4] = *b",;\t|";

pub fn read(file: &[u8], key: &'static str) -> Result<Grid, Error> {
    let text = decode(file, key)?.replace("\r\n", "\n").replace('\r', "\n");
    let (delimiter, body) = match declared_delimiter(&text) {
        Some(declared) => declared,
        None => (delimiter_of_header(&text, key).ok_or(Error::NoHeader(key))?, &*text),
    };
    cells(body, delimiter)
}

fn decode(file: &[u8], key: &str) -> Result<String, Error> {
    let encoding = Encoding::for_bom(file).map(|(encoding, _)| encoding);
    let encoding = encoding.or_else(|| bare_utf16(file, key)).unwrap_or_else(|| {
        let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
        detector.feed(file, true);
        detector.guess(None, Utf8Detection::Allow)
    });
    let (text, is_malformed) = encoding.decode_with_bom_removal(file);
    if is_malformed {
        return Err(Error::Malformed(encoding.name()));
    }
    // The same byte is £ in Windows-1252 and Ł in Windows-1250, and a password gives no hint which.
    if ![UTF_8, UTF_16LE, UTF_16BE].contains(&encoding) {
        let western = WINDOWS_1252.decode_without_bom_handling(file).0;
        if let Some(index) = text.lines().zip(western.lines()).position(|(one, other)| one != other)
        {
            return Err(Error::AmbiguousEncoding { line: index + 1, other: encoding.name() });
        }
    }
    Ok(text.into_owned())
}

/// The detector leaves UTF-16 out. Only the right byte order spells the header's key.
fn bare_utf16(file: &[u8], key: &str) -> Option<&'static Encoding> {
    [UTF_16LE, UTF_16BE].into_iter().find(|encoding| {
        encoding.decode_without_bom_handling(file).0.to_ascii_lowercase().contains(key)
    })
}

/// Excel's `sep=;` line, and what follows it. Excel does not count that line as a row.
fn declared_delimiter(text: &str) -> Option<(u8, &str)> {
    let (first, rest) = text.split_once('\n')?;
    match first.trim_matches('"').to_ascii_lowercase().strip_prefix("sep=")?.as_bytes() {
        [delimiter] => Some((*delimiter, rest)),
        _ => None,
    }
}

fn reader(text: &str, delimiter: u8) -> Reader<&[u8]> {
    ReaderBuilder::new()
        .delimiter(delimiter)
        .has_headers(false)
        .flexible(true)
        .from_reader(text.as_bytes())
}

/// The delimiter that gives the earliest header, and then the widest.
fn delimiter_of_header(text: &str, key: &str) -> Option<u8> {
    let headers = DELIMITERS.into_iter().filter_map(|delimiter| {
        let mut records = reader(text, delimiter).into_records().map_while(Result::ok);
        let header = records.find(|record| record.iter().any(|cell| grid::is_called(cell, key)))?;
        Some((header.position()?.byte(), std::cmp::Reverse(header.len()), delimiter))
    });
    headers.min_by_key(|(start, width, _)| (*start, *width)).map(|(.., delimiter)| delimiter)
}

/// The `csv` crate skips blank lines and forgives any quoting, so that one stray quote would swallow
/// the rows after it. Following along in the text gives true row numbers, and catches that.
fn cells(text: &str, delimiter: u8) -> Result<Grid, Error> {
    let (mut grid, mut budget) = (Grid::new(), Budget::default());
    let text = text.trim_start_matches('\u{feff}');
    let (mut reader, mut record) = (reader(text, delimiter), StringRecord::new());
    let (mut rest, mut row) = (text, 0);
    while reader.read_record(&mut record).map_err(|_| Error::Malformed("CSV"))? {
        let start = rest.trim_start_matches('\n');
        row += 1 + rest.len() - start.len();
        rest = start;
        for (column, field) in record.iter().enumerate() {
            rest = after(rest, field).ok_or_else(|| {
                let why = "its quotes do not pair up around the cell. A quote inside a quoted cell \
                           is written twice, and no space may come before the first";
                Error::Cell(Place::unnamed(row, column), why)
            })?;
            // `="0041927"` is how exports keep Excel from reading a number.
            let literal = field.strip_prefix("=\"").and_then(|it| it.strip_suffix('"'));
            if let Some(content) = grid::text(literal.unwrap_or(field)) {
                budget.spend(1, field.len())?;
                grid.push(Cell { row, column, content });
            }
        }
    }
    Ok(grid)
}

/// The text after `field` and the delimiter or line end that follows it, if it is well quoted.
fn after<'a>(text: &'a str, field: &str) -> Option<&'a str> {
    let rest = match text.strip_prefix('"') {
        Some(inside) => {
            // Spaces after the closing quote end up in the field.
            let mut ends = [field, field.trim_end_matches(' ')].into_iter();
            ends.find_map(|quoted| {
                let rest = inside.strip_prefix(&quoted.replace('"', "\"\""))?.strip_prefix('"')?;
                rest.strip_prefix(field.get(quoted.len()..)?)
            })?
        }
        None if field.trim_start().starts_with('"') => return None,
        None => text.strip_prefix(field)?,
    };
    Some(rest.get(1..).unwrap_or_default())
}
