//! The sheets of an xlsx workbook.
//!
//! Each is written out as text, a line to a row, so that a diagnostic can show a cell and its
//! line number is the row's.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::io::Cursor;

use calamine::{Data, Dimensions, Reader, SheetType, Style, Xlsx};
use rustc_hash::FxHashMap;

use super::archive::{self, damaged, too_large};
use super::{Cell, DELETED, Numbers, Row, Sheet, styled};
use crate::diagnostic::{Diagnostic, Span};
use crate::options::Limit;
use crate::text::Input;

const MOST_ROWS: u32 = 1 << 20;

/// About what a filled cell takes while its sheet is read, besides its text.
const CELL_SIZE: usize = 100;

/// Each filled cell, by row and then by column. It has no span yet.
type Grid = BTreeMap<u32, BTreeMap<u32, Cell>>;

pub(super) fn read(input: &mut Input, numbers: Numbers) -> Result<Vec<Sheet>, Diagnostic> {
    let bytes = with_rich_text_marked(input)?;
    let mut workbook = Xlsx::new(Cursor::new(&*bytes)).map_err(|error| damaged(input, error))?;
    let worksheets = workbook.sheets_metadata().iter();
    let names: Vec<_> = worksheets
        .filter(|sheet| sheet.typ == SheetType::WorkSheet)
        .map(|sheet| sheet.name.clone())
        .collect();
    // Shared strings and scattered cells can take far more room than the unpacked file does.
    let mut room = input.options.limit(Limit::Unpacked).min(u32::MAX.into()) as usize;
    let mut sheets = Vec::new();
    for name in names {
        let merged =
            workbook.merge_cells_by_sheet_name(&name).map_err(|error| damaged(input, error))?;
        let mut cells =
            workbook.worksheet_cells_reader(&name).map_err(|error| damaged(input, error))?;
        let (mut grid, mut columns) = (Grid::new(), BTreeSet::new());
        while let Some((cell, style)) =
            cells.next_cell_with_style_id().map_err(|error| damaged(input, error))?
        {
            let (row, column) = cell.get_position();
            if row >= MOST_ROWS {
                return Err(damaged(input, "a cell lies below the last row"));
            }
            let value = Data::from(cell.get_value().clone());
            let is_number = matches!(value, Data::Int(_) | Data::Float(_));
            let is_padded = is_number && numbers == Numbers::AsShown;
            let text = in_style(spell(&value), cells.styles().get(style), is_padded);
            if !text.is_empty() {
                room = room.checked_sub(text.len() + CELL_SIZE).ok_or_else(|| too_large(input))?;
                grid.entry(row)
                    .or_default()
                    .insert(column, Cell { exact: text, is_number, ..Cell::default() });
                columns.insert(column);
            }
        }
        // A cell that is merged down its column belongs to each of those rows.
        for Dimensions { start: (top, column), end: (bottom, _) } in merged {
            let Some(cell) = grid.get(&top).and_then(|row| row.get(&column)).cloned() else {
                continue;
            };
            for (_, row) in grid.range_mut(top..=bottom.max(top)) {
                room = room
                    .checked_sub(cell.exact.len() + CELL_SIZE)
                    .ok_or_else(|| too_large(input))?;
                row.entry(column).or_insert_with(|| Cell { is_copy: true, ..cell.clone() });
            }
        }
        let size = grid.len().saturating_mul(columns.len() * size_of::<Cell>());
        room = room.checked_sub(size).ok_or_else(|| too_large(input))?;
        sheets.push(lay_out(input, name, grid, &columns));
    }
    Ok(sheets)
}

/// Reading every part also holds the archive to the limit.
fn with_rich_text_marked<'a>(input: &Input<'a>) -> Result<Cow<'a, [u8]>, Diagnostic> {
    let mut marked = FxHashMap::default();
    archive::unpack(
        input,
        |_| true,
        |name, member| {
            let mut part = Vec::new();
            member.read_to_end(&mut part)?;
            marked.extend(styled::with_marks(&part).map(|contents| (name.to_owned(), contents)));
            Ok(())
        },
    )?;
    if marked.is_empty() {
        return Ok(input.bytes.into());
    }
    styled::repacked(input.bytes, &marked).map(Cow::from).map_err(|error| damaged(input, error))
}

fn in_style(text: String, style: Option<&Style>, is_padded: bool) -> String {
    let Some(style) = style.filter(|_| !text.is_empty()) else { return text };
    let format = style.number_format.as_ref().filter(|_| is_padded);
    let text = format.and_then(|it| styled::padded(&text, &it.format_code)).unwrap_or(text);
    let is_struck = style.font.as_ref().is_some_and(|font| font.strikethrough);
    if is_struck && !text.contains(DELETED[0]) { DELETED.join(&text) } else { text }
}

fn spell(value: &Data) -> String {
    match value {
        Data::DateTime(time) if time.is_datetime() => match time.to_ymd_hms_milli() {
            (1899, _, _, hour, minute, second, _) => format!("{hour:02}:{minute:02}:{second:02}"),
            (year, month, day, 0, 0, 0, _) => format!("{year}-{month:02}-{day:02}"),
            (year, month, day, hour, minute, second, _) => {
                format!("{year}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}")
            }
        },
        _ => value.to_string(),
    }
}

fn lay_out(input: &mut Input, name: String, grid: Grid, columns: &BTreeSet<u32>) -> Sheet {
    let (mut text, mut line, mut rows) = (String::new(), 0, Vec::new());
    for (number, mut filled) in grid {
        text.extend((line..number).map(|_| '\n'));
        line = number;
        let mut cells = Vec::new();
        for column in columns {
            let cell = filled.remove(column).unwrap_or_default();
            text.push_str(if cells.is_empty() { "" } else { " | " });
            let start = text.len();
            text.push_str(&cell.exact.replace(crate::text::is_invisible, " "));
            let span = Span::new(Default::default(), start..text.len());
            cells.push(Cell { span, ..cell });
        }
        rows.push(Row { span: cells[0].span.to(cells[cells.len() - 1].span), cells });
    }
    let source = input.add_part(&name, text + "\n");
    for row in &mut rows {
        row.span.source = source;
        row.cells.iter_mut().for_each(|cell| cell.span.source = source);
    }
    rows.retain(|row| row.width() > 0);
    Sheet { name, rows, has_semicolons: false }
}
