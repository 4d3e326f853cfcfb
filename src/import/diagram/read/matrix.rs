//! An adjacency matrix: a row for each source state and a column for each target.

use indexmap::IndexMap;
use rustc_hash::FxHashSet;

use crate::diagnostic::{Diagnostic, Span, counted};
use crate::import::diagram::MALFORMED;
use crate::import::diagram::chart::{Chart, Edge, Kind, ROOT, Rivals};
use crate::import::diagram::label::Label;
use crate::text::{Input, number, table};

#[derive(Clone, Copy)]
struct Cell<'a> {
    text: &'a str,
    span: Span,
}

enum Mark {
    Absent,
    Present,
    Cost(i64),
    /// A number that is no cost.
    Odd,
    Words,
}

impl Cell<'_> {
    fn mark(self) -> Mark {
        match &*self.text.to_lowercase() {
            "" | "-" | "–" | "—" | "." | "false" | "no" | "inf" | "∞" => Mark::Absent,
            "x" | "✓" | "✔" | "true" | "yes" => Mark::Present,
            text => match number::readings(text)[..] {
                [] => Mark::Words,
                [0.0] => Mark::Absent,
                [1.0] => Mark::Present,
                [cost] if cost.fract() == 0.0 && (0.0..1e9).contains(&cost) => {
                    Mark::Cost(cost as i64)
                }
                _ => Mark::Odd,
            },
        }
    }

    fn is_words(self) -> bool {
        matches!(self.mark(), Mark::Words)
    }
}

pub(super) fn read(input: &mut Input) -> Result<Chart, Diagnostic> {
    let sheets = table::read(input, table::Numbers::AsStored)?;
    let mut rows = cells(&sheets[0]);
    let is_title = |row: &Vec<Cell>| {
        let mut filled = row.iter().filter(|cell| !cell.text.is_empty());
        let first = filled.next();
        first.is_some_and(|cell| {
            cell.text.starts_with('#') || cell.is_words() && filled.next().is_none()
        })
    };
    rows.drain(..rows.iter().position(|row| !is_title(row)).unwrap_or(0));
    bring_names_forward(&mut rows);
    let mut chart = Chart::new(input.stem(), Rivals::Free, rows[0][0].span);
    for sheet in &sheets[1..] {
        let message = format!("the sheet `{}` is left out", sheet.name);
        chart.leave_out(sheet.rows[0].span, message, "give each matrix its own file");
    }

    let matrix = Matrix::of(&rows)?;
    let mut marks = matrix.rows.iter().flat_map(|(_, cells)| cells.iter());
    let has_ones = marks.any(|cell| matches!(cell.mark(), Mark::Present));
    for (name, span) in &matrix.states {
        chart.add(name, Kind::Final, ROOT, *span);
    }
    let first = matrix.rows.first().map_or(1, |&(source, _)| source + 1);
    let span = chart.states[first].span;
    if first != 1 {
        let name = &chart.states[first].name;
        let message = format!(
            "rows and columns start with different states, and `{name}` is taken as the first"
        );
        chart.assume(span, message, "put the initial state first in both");
    }
    chart.start_in(ROOT, vec![first], span);
    for &(source, cells) in &matrix.rows {
        for (target, cell) in cells.iter().enumerate() {
            let edge = Edge::new(source + 1, target + 1, cell.span);
            let edges = match cell.mark() {
                Mark::Absent => continue,
                _ if target >= matrix.states.len() => return Err(not_square(*cell, &matrix)),
                Mark::Present => vec![edge],
                Mark::Cost(cost) => vec![Edge { cost: Some(cost), ..edge }],
                Mark::Words if has_ones => {
                    let message =
                        format!("`{}` stands among cells that only mark edges", cell.text);
                    let hint = "write 0 or 1 here, or name the event of every edge";
                    return Err(MALFORMED.at(cell.span, message).hint(hint));
                }
                Mark::Words => Label::split(cell.text).edges(edge),
                Mark::Odd => {
                    let problem = MALFORMED.at(cell.span, format!("`{}` is not a cost", cell.text));
                    return Err(
                        problem.hint("a cell is 0, 1, a whole cost, or the name of an event")
                    );
                }
            };
            chart.states[source + 1].kind = Kind::Normal;
            chart.edges.extend(edges);
        }
    }
    Ok(chart)
}

/// A matrix copied from a paper has only spaces between its cells.
fn cells<'a>(sheet: &'a table::Sheet) -> Vec<Vec<Cell<'a>>> {
    let is_spaced = sheet.rows.last().is_some_and(|row| row.cells.len() == 1);
    let cells_of = |row: &'a table::Row| -> Vec<_> {
        let whole = row.cells.iter().map(|cell| Cell { text: cell.text(), span: cell.span });
        if !is_spaced {
            return whole.collect();
        }
        whole
            .flat_map(|cell| cell.text.split_whitespace().map(move |text| Cell { text, ..cell }))
            .collect()
    };
    let mut rows: Vec<_> = sheet.rows.iter().map(cells_of).collect();
    // There, a title is as many cells as it has words, so the last row gives the width.
    let width = rows.last().map_or(0, Vec::len);
    if is_spaced && rows.len() > width {
        let is_prose =
            |row: &Vec<Cell>| row.len() != width && row.iter().any(|cell| cell.is_words());
        let titles = rows[..rows.len() - width].iter().take_while(|row| is_prose(row)).count();
        rows.drain(..titles);
    }
    rows
}

/// The states' names may stand in any column: the one whose every cell heads another column.
fn bring_names_forward(rows: &mut [Vec<Cell>]) {
    let headings: FxHashSet<_> = rows[0].iter().map(|cell| table::fold(cell.text)).collect();
    let is_name = |cell: &Cell| cell.is_words() && headings.contains(&table::fold(cell.text));
    let holds_names =
        |&column: &usize| rows[1..].iter().all(|row| row.get(column).is_some_and(is_name));
    if let Some(column) = (0..rows[0].len()).find(holds_names) {
        rows.iter_mut().for_each(|row| row[..=column].rotate_right(1));
    }
}

struct Matrix<'a> {
    /// In the order of the columns.
    states: IndexMap<String, Span>,
    /// Each source state, and its row without the name.
    rows: Vec<(usize, &'a [Cell<'a>])>,
}

impl<'a> Matrix<'a> {
    /// Names may stand along the top, down the side, in both places or in neither.
    fn of(rows: &'a [Vec<Cell<'a>>]) -> Result<Self, Diagnostic> {
        let (top, below) = (&rows[0], &rows[1..]);
        let corner = top[0];
        let is_mirrored = below.len() > 1
            && (corner.text.is_empty() || corner.is_words())
            && below.iter().enumerate().all(|(index, row)| {
                top.get(index + 1)
                    .is_some_and(|cell| cell.text == row[0].text && !cell.text.is_empty())
            })
            && below[0][0].text != below[1][0].text;
        let has_side = is_mirrored || rows.last().is_some_and(|row| row[0].is_words());
        let has_top =
            is_mirrored || top.iter().skip(1).any(|cell| cell.is_words()) && !below.is_empty();
        let body = if has_top { below } else { rows };

        let names: Vec<_> = if has_top {
            let is_row_name = body.iter().any(|row| row[0].text == corner.text);
            let last = top.iter().rposition(|cell| !cell.text.is_empty()).unwrap_or(0);
            let named = top[usize::from(has_side && !is_row_name)..=last].iter();
            named.map(|cell| (cell.text.to_owned(), cell.span)).collect()
        } else {
            let name = |(index, row): (usize, &Vec<Cell>)| {
                (
                    if has_side { row[0].text.to_owned() } else { format!("S{}", index + 1) },
                    row[0].span,
                )
            };
            body.iter().enumerate().map(name).collect()
        };
        let mut matrix = Self { states: IndexMap::new(), rows: Vec::new() };
        for (name, span) in names {
            if name.is_empty() || matrix.states.insert(name, span).is_some() {
                let problem = MALFORMED.at(span, "this state has no name of its own");
                return Err(
                    problem.hint("name each state once along the top and once down the side")
                );
            }
        }
        let by_folded: IndexMap<_, _> =
            matrix.states.keys().map(|name| table::fold(name)).zip(0..).collect();
        for (index, row) in body.iter().enumerate() {
            if !has_side {
                if body.len() != matrix.states.len() || row.len() < body.len() {
                    return Err(not_square(row[0], &matrix));
                }
                matrix.rows.push((index, row));
                continue;
            }
            let Cell { text, span } = row[0];
            let exact = matrix.states.get_index_of(text);
            let Some(source) = exact.or(by_folded.get(&table::fold(text)).copied()) else {
                let problem = MALFORMED.at(span, format!("no column is headed `{text}`"));
                let names = matrix.states.keys().map(String::as_str);
                return Err(problem.suggest(
                    span,
                    text,
                    names,
                    "give each state a row and a column",
                ));
            };
            matrix.rows.push((source, &row[1..]));
        }
        Ok(matrix)
    }
}

fn not_square(cell: Cell, matrix: &Matrix) -> Diagnostic {
    let states = counted(matrix.states.len(), "state");
    let problem = MALFORMED.at(cell.span, format!("this row does not fit a matrix of {states}"));
    problem.hint("give each state one row and one column, and write 0 where there is no edge")
}
