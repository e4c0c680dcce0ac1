//! The filled cells of a sheet. Empty ones are not stored, so a far-away cell costs no more.

use crate::{Error, MAX_CELLS, MAX_TEXT};

pub enum Content {
    Text(String),
    /// A number, as the sheet shows it.
    Number(String),
    /// Why its text cannot be known. That is an error only if the cell is part of the table.
    Unclear(&'static str),
}

pub struct Cell {
    /// From 1.
    pub row: usize,
    /// From 0.
    pub column: usize,
    pub content: Content,
}

impl Cell {
    pub fn is_called(&self, key: &str) -> bool {
        matches!(&self.content, Content::Text(text) if is_called(text, key))
    }
}

/// In order of row and column.
pub type Grid = Vec<Cell>;

/// Counts cells and their text against the limits.
#[derive(Default)]
pub struct Budget {
    cells: usize,
    bytes: usize,
}

impl Budget {
    pub fn spend(&mut self, cells: usize, bytes: usize) -> Result<(), Error> {
        self.cells += cells;
        self.bytes += bytes;
        let is_over = self.cells > MAX_CELLS || self.bytes > MAX_TEXT;
        if is_over { Err(Error::TableTooLarge) } else { Ok(()) }
    }
}

/// Also removes what cannot be seen: a zero-width space, a stray BOM, and DOS's end-of-file mark.
fn trim(text: &str) -> &str {
    text.trim_matches(|c: char| {
        c.is_whitespace() || matches!(c, '\u{200b}' | '\u{feff}' | '\u{1a}')
    })
}

pub fn is_called(text: &str, key: &str) -> bool {
    trim(text).eq_ignore_ascii_case(key)
}

/// Trimmed, with plain spaces for non-breaking ones. `None` if that leaves nothing.
pub fn text(raw: &str) -> Option<Content> {
    let text = trim(raw).replace(['\u{a0}', '\u{202f}'], " ");
    (!text.is_empty()).then_some(Content::Text(text))
}
