//! Runs from a table with a column to each factor, and any number of columns of results.

use super::levels::Spellings;
use super::{Data, NO_MATCH, Response, Results, Run, headings};
use crate::diagnostic::{Code, Diagnostic, Sources, counted, listed, nearest};
use crate::model::{Factors, Model};
use crate::text::number::readings;
use crate::text::table::{Row, Sheet, TITLE_ROWS, Table, fold};

const BAD_RESULT: Code = Code::failure("E0922");
const UNKNOWN_LEVEL: Code = Code::warning("W0920");

const PASSED: &[&str] =
    &["pass", "passed", "p", "ok", "success", "succeeded", "✓", "✔", "✅", "합격", "성공", "통과"];
const FAILED: &[&str] = &[
    "fail",
    "failed",
    "failure",
    "f",
    "ng",
    "nok",
    "notok",
    "ko",
    "error",
    "crash",
    "timeout",
    "✗",
    "✘",
    "❌",
    "불합격",
    "실패",
];
const NOT_RUN: &[&str] = &["skip", "skipped", "notrun", "blocked", "pending", "untested", "todo"];
/// Headings under which whatever stands must be a result, and "yes" is a pass.
const RESULTS: &[&str] = &[
    headings::RESULT,
    "results",
    "outcome",
    "verdict",
    "pass",
    "passed",
    "passfail",
    "ok",
    "success",
    "결과",
];
/// Headings over numbers that count the rows and measure nothing.
const LABELS: &[&str] = &[
    headings::ID,
    headings::EXPECTED,
    headings::COVERS,
    headings::PROCEDURE,
    headings::PREREQUISITES,
    "",
    "#",
    "no",
    "nr",
    "number",
    "row",
    "run",
    "case",
    "caseid",
    "tc",
    "index",
    "name",
    "unnamed0",
    "expectedresult",
    "expectedresults",
];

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
    let mut results = Results { block, runs, responses: Vec::new(), ignored: Vec::new() };
    for (column, heading) in others().map(|(column, cell)| (column, cell.text())) {
        let is_wanted = wanted.iter().any(|name| fold(name) == fold(heading));
        let is_label = LABELS.contains(&headings::bare(heading).as_str());
        if is_wanted || (wanted.is_empty() && !is_label) {
            match data(&table, column, is_wanted)? {
                Some(data) => results.responses.push(Response { name: heading.to_owned(), data }),
                None if table.rows.iter().all(|row| row.text(column).is_empty()) => {}
                None => results.ignored.push(heading.to_owned()),
            }
        }
    }
    Ok(results)
}

/// The column's results, or `None` if it is empty or holds something else, such as remarks.
fn data(table: &Table, column: usize, is_wanted: bool) -> Result<Option<Data>, Diagnostic> {
    let heading = headings::bare(table.header.text(column));
    let must_hold_results = is_wanted || RESULTS.contains(&heading.as_str());
    let yes = match heading.as_str() {
        "fail" | "failed" | "failure" | "fails" => Some(false),
        heading => RESULTS.contains(&heading).then_some(true),
    };
    let verdict = |text: &str| match fold(text).trim_end_matches('\u{fe0f}') {
        word if PASSED.contains(&word) => Some(true),
        word if FAILED.contains(&word) => Some(false),
        "true" | "yes" | "y" => yes,
        "false" | "no" | "n" => yes.map(|yes| !yes),
        _ => None,
    };
    let is_given = |row: &&Row| {
        !Table::is_missing(row.text(column)) && !NOT_RUN.contains(&fold(row.text(column)).as_str())
    };
    let given = || table.rows.iter().copied().filter(is_given);
    let verdicts = given().filter(|row| verdict(row.text(column)).is_some()).count();
    let numbers =
        given().filter(|row| !readings(Table::without_unit(row.text(column))).is_empty()).count();
    let count = given().count();
    // Failures with remarks, as in "fail (retry)", must not turn a column of passes into one of remarks.
    let opens_with_verdict = |row: &&Row| {
        row.text(column).split([' ', ':', ',', '(']).next().and_then(verdict).is_some()
    };
    let must_hold_results = must_hold_results
        || (verdicts > 0 && given().filter(opens_with_verdict).count() * 2 > count);
    if count == 0 || (!must_hold_results && verdicts.max(numbers) * 2 <= count) {
        return Ok(None);
    }
    if numbers > verdicts {
        let mut measured = table.clone();
        measured.rows.retain(is_given);
        let mut numbers = measured.numbers(column)?.into_iter();
        let each = table
            .rows
            .iter()
            .map(|row| if is_given(row) { numbers.next().flatten() } else { None });
        return Ok(Some(Data::Numbers(each.collect())));
    }
    match given().find(|row| verdict(row.text(column)).is_none()) {
        None => Ok(Some(Data::Verdicts(
            table.rows.iter().map(|row| verdict(row.text(column))).collect(),
        ))),
        Some(row) => Err(BAD_RESULT
            .at(
                row.span_of(column),
                format!("`{}` is neither a pass nor a failure", row.text(column).escape_debug()),
            )
            .hint("a column of results holds `pass`, `fail` and `skip`, or else numbers alone")
            .hint("to analyse another column, name it with `--result`")),
    }
}
