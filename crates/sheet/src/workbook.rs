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
    sheets.retain(|it| it.typ == SheetType::WorkSheet);
    let (sheets, hidden): (Vec<_>, Vec<_>) =
        sheets.into_iter().partition(|it| it.visible == SheetVisible::Visible);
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
    let Some((name, header, grid)) = found else {
        for sheet in hidden {
            if cells(&mut workbook, &sheet.name, &mut budget)?.iter().any(|it| it.is_called(key)) {
                return Err(Error::HiddenSheet { name: sheet.name, key });
            }
        }
        return Err(Error::NoHeader(key));
    };
    check_formulas(&mut workbook, &name, header, asks_for_calculation(file)?)?;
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
        DataRef::DateTimeIso(text) if is_iso_date(format) && day(text).is_some() => {
            Content::Text(day(text)?.to_owned())
        }
        DataRef::DateTime(date) if is_iso_date(format) => {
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

/// Excel may put a locale before the format, quote its dashes, and add a section for text.
fn is_iso_date(format: &str) -> bool {
    let localized = format.strip_prefix("[$-").and_then(|rest| rest.split_once(']'));
    let format = localized.map_or(format, |(_, rest)| rest);
    format.trim_end_matches(";@").replace(['\\', '"'], "").eq_ignore_ascii_case("yyyy-mm-dd")
}

/// The date of an ISO 8601 value, which may have a time too, or only that.
fn day(text: &str) -> Option<&str> {
    let is_date = |it: &&str| {
        it.split('-').map(str::len).eq([4, 2, 2])
            && it.bytes().all(|byte| byte == b'-' || byte.is_ascii_digit())
    };
    text.split('T').next().filter(is_date)
}

/// Whether the workbook's writer has left its formulas for the next spreadsheet to calculate.
fn asks_for_calculation(file: &[u8]) -> Result<bool, Error> {
    let mut archive = zip::ZipArchive::new(Cursor::new(file)).map_err(|_| Error::NotXlsx)?;
    let Ok(part) = archive.by_name("xl/workbook.xml") else { return Ok(false) };
    let xml = io::read_to_string(part).map_err(|_| Error::NotXlsx)?;
    Ok(["fullCalcOnLoad=\"1\"", "fullCalcOnLoad=\"true\""].iter().any(|it| xml.contains(it)))
}

/// A program that writes formulas without calculating them leaves their cells empty, or puts in a
/// zero and marks the workbook as one that `is_uncalculated`.
fn check_formulas(
    workbook: &mut Workbook,
    sheet: &str,
    header: usize,
    is_uncalculated: bool,
) -> Result<(), Error> {
    let mut reader = workbook.worksheet_cells_reader(sheet).map_err(damaged)?;
    while let Some(cell) = reader.next_cell_with_formula_metadata().map_err(damaged)? {
        let (row, column) = position(cell.pos);
        let lacks_result = match &cell.value {
            DataRef::Empty => true,
            DataRef::Int(number) => is_uncalculated && *number == 0,
            DataRef::Float(number) => is_uncalculated && *number == 0.0,
            DataRef::DateTime(date) => is_uncalculated && date.as_f64() == 0.0,
            _ => false,
        };
        if row >= header && cell.formula.is_some() && lacks_result {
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
