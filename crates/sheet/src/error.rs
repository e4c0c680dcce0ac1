//! Why a file cannot be read, and where.

use std::fmt;

use crate::{MAX_CELLS, MAX_FILE, MAX_SHEETS, MAX_TEXT, MIB};

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("The file is larger than the limit of {} MiB.", MAX_FILE / MIB)]
    FileTooLarge,
    #[error("The workbook unpacks to more than the limit of {} MiB.", MAX_TEXT / MIB)]
    UnpacksTooLarge,
    #[error("The sheet is past the limit of {MAX_CELLS} cells or {} MiB of text.", MAX_TEXT / MIB)]
    TableTooLarge,
    #[error("The workbook has more than the limit of {MAX_SHEETS} sheets.")]
    TooManySheets,
    #[error(
        "The file is an xls workbook, or is protected by a password. Save it as plain xlsx or CSV."
    )]
    OldOrEncrypted,
    #[error(
        "The file is a damaged xlsx workbook, or another kind of archive such as ods. Save it as \
         xlsx or CSV."
    )]
    NotXlsx,
    #[error("The file is not valid {0} text. Save it as CSV in UTF-8.")]
    Malformed(&'static str),
    #[error(
        "The file is not UTF-8, and does not say what it is. Line {line} reads differently in \
         windows-1252 and in {other}, so its encoding is not certain. Save it as xlsx or as CSV in \
         UTF-8, or name its encoding: \
         base64encode(textdecodebase64(filebase64(\"hosts.csv\"), \"windows-1252\"))."
    )]
    AmbiguousEncoding { line: usize, other: &'static str },
    #[error(
        "No row has a cell that says `{0}`, so there is no header. The file must be xlsx, or text \
         in UTF-8, UTF-16 or Windows-1252 with commas, semicolons or tabs between its cells."
    )]
    NoHeader(&'static str),
    #[error("Only the hidden sheet {name:?} has a `{key}` header. Unhide it, and save again.")]
    HiddenSheet { name: String, key: &'static str },
    #[error("The sheets {first:?} and {second:?} both have a `{key}` header. Hide or delete one.")]
    TwoSheets { first: String, second: String, key: &'static str },
    #[error("{0}: {1}.")]
    Cell(Place, &'static str),
    #[error("{0}: an earlier column has the same name.")]
    RepeatedColumn(Place),
}

/// A cell, as a spreadsheet numbers it.
#[derive(Debug, PartialEq, Eq)]
pub struct Place {
    /// From 1.
    pub row: usize,
    /// From 0.
    pub column: usize,
    /// The column's name, or empty.
    pub name: String,
}

impl Place {
    pub(crate) fn unnamed(row: usize, column: usize) -> Self {
        Self { row, column, name: String::new() }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Row {}, column {}", self.row, letters(self.column))?;
        if self.name.is_empty() { Ok(()) } else { write!(f, " (`{}`)", self.name) }
    }
}

/// `A` for 0, `Z` for 25 and `AA` for 26.
fn letters(column: usize) -> String {
    let mut text = (column / 26).checked_sub(1).map(letters).unwrap_or_default();
    text.extend(('A'..='Z').nth(column % 26));
    text
}
