//! Reads a table of text from CSV, TSV or xlsx, as spreadsheets save them.
//!
//! `delimited` and `workbook` turn a file into a `grid` of cells, and `table` finds the header and
//! the rows in that. A cell may be a password, so no error quotes one below the header.

#![cfg_attr(
    not(test),
    warn(
        clippy::expect_used,
        clippy::indexing_slicing,
        clippy::panic,
        clippy::string_slice,
        clippy::unreachable,
        clippy::unwrap_used
    )
)]

mod delimited;
mod error;
mod grid;
mod numbers;
mod stand_ins;
mod table;
mod workbook;

pub use error::{Error, Place};
pub use table::{Column, Row, Table, Value};

const MIB: usize = 1 << 20;
/// The largest file, in bytes.
pub const MAX_FILE: usize = 16 * MIB;
/// The most bytes that an xlsx file may unpack to, and the most text in its cells or in the table.
pub const MAX_TEXT: usize = 48 * MIB;
/// The most filled cells in a file, and the most cells in the table.
pub const MAX_CELLS: usize = 1_000_000;
pub const MAX_SHEETS: usize = 100;

/// The table whose header is the first row with a cell called `key`, which is in lower case.
pub fn read(file: &[u8], key: &'static str) -> Result<Table, Error> {
    if file.len() > MAX_FILE {
        return Err(Error::FileTooLarge);
    }
    let grid = match file {
        [b'P', b'K', 3, 4, ..] => {
            // calamine trusts some of the numbers in a workbook, and a damaged one can make it panic.
            std::panic::catch_unwind(|| workbook::read(file, key)).map_err(|_| Error::NotXlsx)??
        }
        [0xd0, 0xcf, 0x11, 0xe0, ..] => return Err(Error::OldOrEncrypted),
        _ => delimited::read(file, key)?,
    };
    Table::from_grid(grid, key)
}
