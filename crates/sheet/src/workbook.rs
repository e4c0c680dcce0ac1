//! xlsx. It is read cell by cell, because calamine's ranges allocate the whole rectangle.

use std::io::{self, Cursor, Read};

use calamine::{DataRef, Reader, SheetType, SheetVisible, Xlsx, XlsxError};

use crate::grid::{self, Budget, Cell, Content, Grid};
use crate::table::FORMULA_ERROR;
use crate::{Error, MAX_SHEETS, MAX_TEXT, Place, numbers};

type Workbook<'a> = Xlsx<Cursor<&'a [u8]>>;

// calamine's own messages may quote a cell.
fn damaged(_: XlsxError) -> Error {
    Error::NotXlsx
}

/// The one visible sheet that has a header.
pub fn read(file: &[u8], key: &'static str) -> Result<Grid, Error> {
    check_unpacked_size(file)?;
    let mut workbook = Xlsx::new(Cursor::new(file)).map_err(damaged)?;
    let mut sheets = workbook.sheets_metadata().to_vec();
    if sheets.len() > MAX_SHEETS {
        return Err(Error::TooManySheets);
    }
    sheets.retain(|it| it.typ == SheetType::WorkSheet && it.visible == SheetVisible::Visible);
    let (mut found, mut budget) = (None, Budget::default());
    for sheet in sheets {
        let grid = cells(&mut workbook, &sheet.name, &mut budget)?;
        let Some(header) = grid.iter().find(|cell| cell.is_called(key)).map(|cell| cell.row) else {
            continue;
        };
        if let Some((first, ..)) = found.replace((sheet.name.clone(), header, grid)) {
            return Err(Error::TwoSheets { first, second: sheet.name, key });
        }
    }
    let (name, header, grid) = found.ok_or(Error::NoHeader(key))?;
    check_formulas(&mut workbook, &name, header)?;
    check_merges(&mut workbook, &name, header, &grid)?;
    Ok(grid)
}

/// The sizes that an archive states may be false, so this unpacks it, up to the limit.
fn check_unpacked_size(file: &[u8]) -> Result<(), Error> {
    let mut archive = zip::ZipArchive::new(Cursor::new(file)).map_err(|_| Error::NotXlsx)?;
    let mut left = MAX_TEXT as u64;
    for index in 0..archive.len() {
        let part = archive.by_index(index).map_err(|_| Error::NotXlsx)?;
        if part.size() > left {
            return Err(Error::UnpacksTooLarge);
        }
        let size =
            io::copy(&mut part.take(left + 1), &mut io::sink()).map_err(|_| Error::NotXlsx)?;
        left = left.checked_sub(size).ok_or(Error::UnpacksTooLarge)?;
    }
    Ok(())
}

fn position((row, column): (u32, u32)) -> (usize, usize) {
    (row as usize + 1, column as usize)
}

fn cells(workbook: &mut Workbook, sheet: &str, budget: &mut Budget) -> Result<Grid, Error> {
    let mut reader = workbook.worksheet_cells_reader(sheet).map_err(damaged)?;
    let mut grid = Grid::new();
    while let Some((cell, style)) = reader.next_cell_with_style_id().map_err(damaged)? {
        let format = reader.styles().get(style).and_then(|style| style.number_format.as_ref());
        let format = format.map_or("General", |format| &format.format_code);
        // Many cells can share one long string, so the archive's size does not bound this.
        let size = match cell.get_value() {
            DataRef::Empty => continue,
            DataRef::SharedString(text) => text.len(),
            DataRef::String(text) => text.len(),
            _ => format.len(),
        };
        budget.spend(1, size)?;
        let (row, column) = position(cell.get_position());
        grid.extend(content(cell.get_value(), format).map(|content| Cell { row, column, content }));
    }
    grid.sort_by_key(|cell| (cell.row, cell.column));
    Ok(grid)
}

fn content(value: &DataRef, format: &str) -> Option<Content> {
    Some(match value {
        DataRef::Empty => return None,
        DataRef::String(text) => grid::text(text)?,
        DataRef::SharedString(text) => grid::text(text)?,
        DataRef::Int(number) => numbers::shown(*number as f64, format),
        DataRef::Float(number) => numbers::shown(*number, format),
        DataRef::Bool(value) => Content::Text(value.to_string().to_uppercase()),
        DataRef::DateTime(date) if format.replace('\\', "").eq_ignore_ascii_case("yyyy-mm-dd") => {
            let (year, month, day, ..) = date.to_ymd_hms_milli();
            Content::Text(format!("{year:04}-{month:02}-{day:02}"))
        }
        // A switch port typed as 1/2/3 is a date too, and nothing tells what was typed.
        DataRef::DateTime(_) | DataRef::DateTimeIso(_) | DataRef::DurationIso(_) => {
            Content::Unclear(
                "it is a date or a time, which may not be what was typed. Format the column as text \
             and enter it again, or give a real date the format yyyy-mm-dd",
            )
        }
        DataRef::Error(_) => Content::Unclear(FORMULA_ERROR),
    })
}

/// A program that writes formulas without calculating them leaves cells that would read as empty.
fn check_formulas(workbook: &mut Workbook, sheet: &str, header: usize) -> Result<(), Error> {
    let mut reader = workbook.worksheet_cells_reader(sheet).map_err(damaged)?;
    while let Some(cell) = reader.next_cell_with_formula_metadata().map_err(damaged)? {
        let (row, column) = position(cell.pos);
        if row >= header && cell.formula.is_some() && cell.value == DataRef::Empty {
            let why =
                "its formula was never calculated. Open the file in a spreadsheet and save it";
            return Err(Error::Cell(Place::unnamed(row, column), why));
        }
    }
    Ok(())
}

/// A value that is merged over several rows seems to be in each, but is stored only in the first.
fn check_merges(
    workbook: &mut Workbook,
    sheet: &str,
    header: usize,
    grid: &Grid,
) -> Result<(), Error> {
    for merge in workbook.merge_cells_by_sheet_name(sheet).map_err(damaged)? {
        let (row, column) = position(merge.start);
        let is_filled = grid.binary_search_by_key(&(row, column), |it| (it.row, it.column)).is_ok();
        if row > header && merge.end.0 > merge.start.0 && is_filled {
            let why = "it is merged with the cells below. Unmerge them, and fill in each";
            return Err(Error::Cell(Place::unnamed(row, column), why));
        }
    }
    Ok(())
}
