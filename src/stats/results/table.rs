//! Runs from a table with a column to each factor, and any number of columns of results.

use super::columns::Columns;
use super::levels::Spellings;
use super::{NO_MATCH, Results, Run, headings};
use crate::diagnostic::{Code, Diagnostic, Sources, counted, listed, nearest};
use crate::model::{Factors, Model};
use crate::text::table::{Row, Sheet, TITLE_ROWS, Table, fold};

const UNKNOWN_LEVEL: Code = Code::warning("W0920");

/// The column of each factor that has one. A heading spelt just as a factor is belongs to that factor.
fn factor_columns(block: &Factors, header: &Row) -> Vec<Option<usize>> {
    let mut columns = vec![None; block.factors.len()];
    for key in [str::to_owned, fold] {
        let mut free = rustc_hash::FxHashMap::default();
        for (column, cell) in
            header.filled().rev().filter(|(column, _)| !columns.contains(&Some(*column)))
        {
            free.insert(key(cell.text()), column);
        }
        for (factor, column) in
            block.factors.iter().zip(&mut columns).filter(|(_, column)| column.is_none())
        {
            *column = free.remove(&key(&factor.header.name));
        }
    }
    columns
}

fn missing<'a>(block: &'a Factors, header: &Row) -> Vec<&'a str> {
    let factors = block.factors.iter().zip(factor_columns(block, header));
    let lacking = factors.filter(|(factor, column)| column.is_none() && !factor.levels.is_empty());
    lacking.map(|(factor, _)| factor.header.name.as_str()).collect()
}

/// The sheet's table for each block that it is about.
pub(super) fn tables<'a, 'b>(
    sheet: &'a Sheet,
    blocks: &[&'b Factors],
) -> Vec<(&'b Factors, Table<'a>)> {
    let table = |block| sheet.table(|row| missing(block, row).is_empty());
    let mut found: Vec<_> =
        blocks.iter().filter_map(|&block| Some((block, table(block)?))).collect();
    // Several blocks may have these factors: the ids, the sheet's name and the columns used decide.
    let fit = |(block, table): &(&Factors, Table)| {
        let prefix = format!("{}-", block.header.name);
        let has_ids = table
            .rows
            .iter()
            .any(|row| row.filled().any(|(_, cell)| cell.text().starts_with(&prefix)));
        (has_ids, fold(&sheet.name) == fold(&block.header.name), block.factors.len())
    };
    let best = found.iter().map(fit).max();
    found.retain(|candidate| Some(fit(candidate)) == best);
    found
}

/// Why no sheet fits, told of the header and the block that come nearest.
pub(super) fn mismatch(sheets: &[Sheet], blocks: &[&Factors]) -> Diagnostic {
    let headers = sheets.iter().flat_map(|sheet| sheet.rows.iter().take(TITLE_ROWS));
    let pairs = headers.flat_map(|header| blocks.iter().map(move |&block| (header, block)));
    let present = |&(header, block): &(&Row, &Factors)| {
        factor_columns(block, header).into_iter().flatten().count()
    };
    let (header, block) = pairs
        .min_by_key(|pair| std::cmp::Reverse(present(pair)))
        .expect("a sheet has a row, and there is a block");
    let lacking = missing(block, header);
    let problem = NO_MATCH
        .at(header.span, format!("this table has no column for {}", listed(&lacking, "or")))
        .here("the header")
        .label(block.header.span, "its factors");
    match nearest(lacking[0], header.filled().map(|(_, cell)| cell.text())) {
        Some(heading) => problem.hint(format!("if `{heading}` is meant, head it `{}`", lacking[0])),
        None => {
            problem.hint("head a column with each factor's name, as `tspec gen --emit csv` does")
        }
    }
}

pub(super) fn read<'a>(
    model: &Model,
    sources: &Sources,
    (block, mut table): (&'a Factors, Table),
    wanted: &[String],
    diagnostics: &mut Vec<Diagnostic>,
) -> Result<Results<'a>, Diagnostic> {
    table.check_widths()?;
    let columns = factor_columns(block, table.header);
    let spellings: Vec<_> =
        block.factors.iter().map(|factor| Spellings::of(model, factor)).collect();
    let (mut runs, mut strays) = (Vec::new(), vec![Vec::new(); columns.len() + 1]);
    table.rows.retain(|row| {
        let level = |(column, spellings): (&Option<usize>, &Spellings)| {
            spellings.level(row.cells.get((*column)?).map_or("", |cell| &cell.exact))
        };
        let levels: Vec<_> = columns.iter().zip(&spellings).map(level).collect();
        // A total or a remark under the table is no run.
        let is_run = levels.iter().any(Option::is_some);
        if is_run {
            for (factor, column) in columns.iter().enumerate() {
                let column = column
                    .filter(|&column| levels[factor].is_none() && !row.text(column).is_empty());
                strays[factor].extend(column.map(|column| (row.span_of(column), row.text(column))));
            }
            runs.push(Run { levels, line: sources.line(row.span), id: None });
        } else {
            strays[columns.len()].push((row.span, ""));
        }
        is_run
    });
    for (factor, strays) in strays.iter().enumerate() {
        let Some(&(span, text)) = strays.first() else { continue };
        let warning = match block.factors.get(factor) {
            Some(factor) => {
                let levels = factor
                    .levels
                    .iter()
                    .flat_map(|level| &level.spellings)
                    .map(|value| value.cell(model));
                UNKNOWN_LEVEL
                    .at(
                        span,
                        format!(
                            "`{}` is not a level of `{}`",
                            text.escape_debug(),
                            factor.header.name
                        ),
                    )
                    .here("taken as unknown")
                    .hint(format!("write {}, or add the level to the spec", listed(levels, "or")))
            }
            None => UNKNOWN_LEVEL
                .at(span, "this row holds no level of any factor")
                .here("left out")
                .hint("remove it, unless it is a test"),
        };
        diagnostics.push(match strays.len() - 1 {
            0 => warning,
            rest => warning.note(format!("the same goes for {}", counted(rest, "more row"))),
        });
    }
    let others = || {
        table
            .header
            .cells
            .iter()
            .enumerate()
            .filter(|(column, _)| !columns.contains(&Some(*column)))
    };
    if let Some((column, _)) =
        others().find(|(_, cell)| headings::bare(cell.text()) == headings::ID)
    {
        for (run, row) in runs.iter_mut().zip(&table.rows) {
            run.id = Some(row.text(column).to_owned()).filter(|id| !id.is_empty());
        }
    }
    let columns = others().map(|(column, _)| column);
    let Columns { responses, ignored, without_result, warning } =
        Columns::read(&table, columns, wanted)?;
    diagnostics.extend(warning);
    Ok(Results { block, runs, responses, ignored, without_result })
}
