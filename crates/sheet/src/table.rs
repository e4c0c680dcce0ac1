//! The header, and the rows under it.

use std::collections::HashSet;

use crate::grid::{Budget, Cell, Content, Grid};
use crate::{Error, Place, numbers, stand_ins};

pub const FORMULA_ERROR: &str = "it holds a formula's error";

#[derive(Debug, PartialEq, Eq)]
pub struct Table {
    pub columns: Vec<Column>,
    /// Without the empty ones.
    pub rows: Vec<Row>,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Column {
    /// In lower case, with one `_` for each run of spaces and dashes.
    pub name: String,
    index: usize,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Row {
    /// As a spreadsheet numbers it.
    pub number: usize,
    /// One for each column.
    pub values: Vec<Value>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Value {
    pub text: String,
    /// Whether the workbook holds it as a number, and so may have changed what was typed.
    pub is_number: bool,
}

impl Column {
    pub fn place(&self, row: usize) -> Place {
        Place { row, column: self.index, name: self.name.clone() }
    }
}

impl Table {
    pub(crate) fn from_grid(grid: Grid, key: &'static str) -> Result<Self, Error> {
        let mut lines = grid.chunk_by(|left, right| left.row == right.row);
        let header = lines.find(|line| line.iter().any(|cell| cell.is_called(key)));
        let columns = columns(header.ok_or(Error::NoHeader(key))?)?;
        // Callers repeat the names in each row.
        let names: usize = columns.iter().map(|column| column.name.len()).sum();
        let (mut rows, mut budget) = (Vec::new(), Budget::default());
        for line in lines {
            budget.spend(columns.len(), names)?;
            let row = row(&columns, line)?;
            budget.spend(0, row.values.iter().map(|value| value.text.len()).sum())?;
            rows.push(row);
        }
        Ok(Self { columns, rows })
    }
}

fn columns(header: &[Cell]) -> Result<Vec<Column>, Error> {
    let (mut columns, mut names) = (Vec::new(), HashSet::new());
    for cell in header {
        let text = value(cell)
            .map_err(|why| Error::Cell(Place::unnamed(cell.row, cell.column), why))?
            .text;
        let is_gap = |c: char| c.is_whitespace() || matches!(c, '-' | '\u{2010}'..='\u{2015}');
        let words: Vec<&str> = text.split(is_gap).filter(|word| !word.is_empty()).collect();
        let column = Column { name: words.join("_").to_lowercase(), index: cell.column };
        if column.name.is_empty() {
            continue;
        }
        if !names.insert(column.name.clone()) {
            return Err(Error::RepeatedColumn(column.place(cell.row)));
        }
        columns.push(column);
    }
    Ok(columns)
}

fn row(columns: &[Column], line: &[Cell]) -> Result<Row, Error> {
    let mut values = vec![Value::default(); columns.len()];
    for cell in line {
        let found = columns.binary_search_by_key(&cell.column, |column| column.index).ok();
        let Some((column, slot)) = found.and_then(|at| columns.get(at).zip(values.get_mut(at)))
        else {
            let why = "it is filled in, but its column has no name in the header";
            return Err(Error::Cell(Place::unnamed(cell.row, cell.column), why));
        };
        *slot = value(cell).map_err(|why| Error::Cell(column.place(cell.row), why))?;
    }
    Ok(Row { number: line.first().map_or(0, |cell| cell.row), values })
}

fn value(cell: &Cell) -> Result<Value, &'static str> {
    match &cell.content {
        Content::Unclear(why) => Err(why),
        Content::Text(text) if stand_ins::is_error(text) => Err(FORMULA_ERROR),
        Content::Text(text) if stand_ins::is_overflow(text) => Err(
            "it holds only `#` signs, which a spreadsheet shows for a value that does not fit. \
             Widen the column, or format it as text, and save again",
        ),
        Content::Text(text) if numbers::is_abbreviated(text) => {
            Err("a spreadsheet has shortened it to scientific notation, and its digits are lost. \
             Format the column as text and enter it again")
        }
        Content::Text(text) if text.contains('\0') => {
            Err("it holds a NUL character, so the file is damaged or mixes encodings")
        }
        Content::Text(text) => Ok(Value { text: text.clone(), is_number: false }),
        Content::Number(text) => Ok(Value { text: text.clone(), is_number: true }),
    }
}
