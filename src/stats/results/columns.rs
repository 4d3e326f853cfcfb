//! The columns of a table that are not factors': which hold results, and what those are.

use super::{Data, Response, headings};
use crate::diagnostic::{Code, Diagnostic, Undecided};
use crate::text::number::readings;
use crate::text::table::{Row, Table, fold};
use crate::text::words::truth;

const BAD_RESULT: Code = Code::failure("E0922");
const NO_RESULT: Code = Code::undecided("W0922", Undecided::Manual);

const PASSED: &[&str] = &[
    "pass",
    "passed",
    "p",
    "ok",
    "success",
    "succeeded",
    "✓",
    "✔",
    "✅",
    "합격",
    "성공",
    "통과",
    "bestanden",
    "erfolgreich",
    "io",
];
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
    "fehlgeschlagen",
    "nichtbestanden",
    "nio",
];
const NOT_RUN: &[&str] = &["skip", "skipped", "notrun", "blocked", "pending", "untested", "todo"];
/// Headings under which whatever stands must be a result, and "yes" is a pass.
const RESULTS: &[&str] = &[headings::RESULT, "results", "outcome", "verdict", "결과", "ergebnis"];
/// The same, and 1 is a pass too. Under the others it could as well be an exit status.
const PASSES: &[&str] = &["pass", "passed", "passfail", "ok", "success", "succeeded"];
/// Headings under which "yes" and 1 are failures.
const FAILURES: &[&str] = &["fail", "failed", "failure", "fails"];
/// The same, but a run may be meant to end so. They count only where no other column has verdicts.
const MISHAPS: &[&str] = &["crash", "crashed", "timedout"];
/// Headings over numbers of which 0 alone is a pass. They too yield to other verdicts.
const EXIT_CODES: &[&str] = &["exitcode", "exitstatus", "returncode"];
/// Headings over text that is no result.
const REMARKS: &[&str] =
    &["note", "notes", "remark", "remarks", "comment", "comments", "description", "title"];
/// Headings that often stand over results, but also over such words as "draft".
const STATUSES: &[&str] = &["status", "teststatus", "runstatus", "state", "상태", "판정"];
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

pub(super) struct Columns {
    pub responses: Vec<Response>,
    /// The headings of those that hold something else, such as remarks.
    pub ignored: Vec<String>,
    /// The rows that were skipped, or that lack a result which other rows have.
    pub without_result: usize,
    /// Says that a column which was not analysed may be the one that tells how the runs went.
    pub warning: Option<Diagnostic>,
}

impl Columns {
    /// `wanted` names the columns of results, or is empty for all.
    pub fn read(
        table: &Table,
        columns: impl Iterator<Item = usize>,
        wanted: &[String],
    ) -> Result<Self, Diagnostic> {
        let (mut responses, mut others) = (Vec::new(), Vec::new());
        let mut columns: Vec<_> = columns.map(|index| Column::new(table, index)).collect();
        if !columns.iter().any(|column| matches!(column.data(false), Ok(Some(Data::Verdicts(_))))) {
            columns.iter_mut().for_each(|column| column.is_last_resort = true);
        }
        for column in columns {
            let name = table.header.text(column.index);
            let is_wanted = wanted.iter().any(|wanted| fold(wanted) == fold(name));
            if is_wanted || (wanted.is_empty() && !LABELS.contains(&column.heading.as_str())) {
                match column.data(is_wanted)? {
                    Some(data) => responses.push(Response { name: name.to_owned(), data }),
                    None => others.push(column),
                }
            }
        }
        if let Some(problem) = others.iter().find_map(|column| column.hidden_result(&responses)) {
            return Err(problem);
        }
        let lacks_result = |&(position, row): &(usize, &&Row)| {
            let has = |response: &Response| match &response.data {
                Data::Verdicts(verdicts) => verdicts[position].is_some(),
                Data::Numbers(numbers) => numbers[position].is_some(),
            };
            // A run that failed often has no measurement.
            let is_judged = verdicts(&responses).all(|verdicts| verdicts[position].is_some());
            let says_skip = |column: &Column| {
                is_not_run(row.text(column.index)) && column.given().next().is_none()
            };
            let is_skipped = verdicts(&responses).next().is_none() && others.iter().any(says_skip);
            is_skipped || !is_judged || !(responses.is_empty() || responses.iter().any(has))
        };
        let without_result = table.rows.iter().enumerate().filter(lacks_result).count();
        let warning = others.iter().find_map(|column| column.unread_result(&responses));
        let warning = warning.filter(|_| without_result == 0);
        others.retain(|column| table.rows.iter().any(|row| !row.text(column.index).is_empty()));
        let ignored = others.iter().map(|it| table.header.text(it.index).to_owned()).collect();
        Ok(Self { responses, ignored, without_result, warning })
    }
}

fn verdicts(responses: &[Response]) -> impl Iterator<Item = &Vec<Option<bool>>> {
    responses.iter().filter_map(|response| match &response.data {
        Data::Verdicts(verdicts) => Some(verdicts),
        Data::Numbers(_) => None,
    })
}

/// Whether a cell that is 0 or 1 is the latter. A table with gaps may have been saved with `1.0`.
fn bit(text: &str) -> Option<bool> {
    match text {
        "0" | "0.0" => Some(false),
        "1" | "1.0" => Some(true),
        _ => None,
    }
}

fn is_not_run(text: &str) -> bool {
    NOT_RUN.contains(&fold(text).as_str())
}

struct Column<'a> {
    table: &'a Table<'a>,
    index: usize,
    /// Without its unit, spaces and letter case.
    heading: String,
    /// Whether no column has plain verdicts.
    is_last_resort: bool,
}

impl<'a> Column<'a> {
    fn new(table: &'a Table<'a>, index: usize) -> Self {
        Self {
            table,
            index,
            heading: headings::bare(table.header.text(index)),
            is_last_resort: false,
        }
    }

    fn is_headed(&self, headings: &[&str]) -> bool {
        headings.contains(&self.heading.as_str())
    }

    fn is_given(&self, row: &Row) -> bool {
        !Table::is_missing(row.text(self.index)) && !is_not_run(row.text(self.index))
    }

    fn given(&self) -> impl Iterator<Item = &'a Row> {
        self.table.rows.iter().copied().filter(|row| self.is_given(row))
    }

    /// Whether the word is a pass, if it is a pass or a failure.
    fn meaning(&self, word: &str) -> Option<bool> {
        if self.is_last_resort
            && self.is_headed(EXIT_CODES)
            && let Ok(code) = word.parse::<i64>()
        {
            return Some(code == 0);
        }
        let is_negative =
            self.is_headed(FAILURES) || self.is_last_resort && self.is_headed(MISHAPS);
        let one = if is_negative { Some(false) } else { self.is_headed(PASSES).then_some(true) };
        let yes = one.or(self.is_headed(RESULTS).then_some(true));
        if let Some(is_one) = bit(word) {
            return one.map(|one| one == is_one);
        }
        match fold(word).trim_end_matches('\u{fe0f}') {
            word if PASSED.contains(&word) => Some(true),
            word if FAILED.contains(&word) => Some(false),
            "true" | "yes" | "y" => yes,
            "false" | "no" | "n" => yes.map(|yes| !yes),
            _ => None,
        }
    }

    fn verdict(&self, row: &Row) -> Option<bool> {
        self.meaning(row.text(self.index))
    }

    /// Its results, or `None` if it is empty or seems to hold something else.
    fn data(&self, is_wanted: bool) -> Result<Option<Data>, Diagnostic> {
        let (table, index) = (self.table, self.index);
        let is_number = |row: &&Row| !readings(Table::without_unit(row.text(index))).is_empty();
        let verdicts = self.given().filter(|row| self.verdict(row).is_some()).count();
        let (numbers, count) = (self.given().filter(is_number).count(), self.given().count());
        // Failures with remarks, as in "fail (retry)", must not turn a column of passes into one of remarks.
        let opens_with_verdict = |row: &&Row| {
            let first = row.text(index).split([' ', ':', ',', '(']).next();
            first.and_then(|word| self.meaning(word)).is_some()
        };
        let must_hold_results = is_wanted
            || self.is_headed(RESULTS)
            || self.is_headed(PASSES)
            || (verdicts > 0 && self.given().filter(opens_with_verdict).count() * 2 > count);
        if count == 0 || (!must_hold_results && verdicts.max(numbers) * 2 <= count) {
            return Ok(None);
        }
        if numbers > verdicts {
            if let Some(problem) = self.ambiguous_bits().filter(|_| !is_wanted) {
                return Err(problem);
            }
            let mut measured = table.clone();
            measured.rows.retain(|row| self.is_given(row));
            let mut numbers = measured.numbers(index)?.into_iter();
            let number = |row: &&Row| if self.is_given(row) { numbers.next()? } else { None };
            return Ok(Some(Data::Numbers(table.rows.iter().map(number).collect())));
        }
        let each = table.rows.iter().map(|row| self.verdict(row));
        self.unknown_word().map_or_else(|| Ok(Some(Data::Verdicts(each.collect()))), Err)
    }

    /// The problem with a column of results that has only 0 and 1, of which either may be the pass.
    fn ambiguous_bits(&self) -> Option<Diagnostic> {
        let is_ambiguous = (self.is_headed(RESULTS)
            || self.is_last_resort && self.is_headed(STATUSES))
            && self.given().all(|row| bit(row.text(self.index)).is_some());
        let row = self.given().next().filter(|_| is_ambiguous)?;
        let name = self.table.header.text(self.index).escape_debug();
        let problem = BAD_RESULT
            .at(row.span_of(self.index), format!("under `{name}`, either 0 or 1 may be a pass"))
            .hint("head the column `passed` if 1 is a pass, and `failed` if 0 is")
            .hint("if these are measurements, name the column with `--result`");
        Some(problem)
    }

    /// The warning for a column that was left out, if it may be all that tells how the runs went.
    fn unread_result(&self, responses: &[Response]) -> Option<Diagnostic> {
        let (header, name) = (self.table.header, self.table.header.text(self.index).escape_debug());
        let warn = |message: String| NO_RESULT.at(header.span_of(self.index), message);
        if self.given().next().is_none() {
            let is_for_results = [RESULTS, PASSES, FAILURES].iter().any(|it| self.is_headed(it));
            return (is_for_results && responses.is_empty()).then(|| {
                warn(format!("no run has a result under `{name}`"))
                    .hint("fill it in or, to measure coverage alone, remove the column")
            });
        }
        let is_yes_or_no = self.given().all(|row| truth(row.text(self.index)).is_some());
        let may_tell = responses.is_empty() || is_yes_or_no && verdicts(responses).next().is_none();
        (may_tell && !self.is_headed(REMARKS)).then(|| {
            warn(format!("`{name}` was not analysed, and no column says which runs passed"))
                .hint("if it does, write `pass` and `fail` in it, or head it `passed` or `failed`")
                .hint("if it does not, remove it or head it `note`")
        })
    }

    /// The problem with a column that is mostly unknown words, if leaving it out could hide a failure.
    fn hidden_result(&self, responses: &[Response]) -> Option<Diagnostic> {
        let hides_failure = self.table.rows.iter().enumerate().any(|(position, row)| {
            self.verdict(row) == Some(false)
                && verdicts(responses).all(|verdicts| verdicts[position] != Some(false))
        });
        let may_be_the_verdicts = self.is_headed(STATUSES)
            || (responses.is_empty() && self.given().any(|row| self.verdict(row).is_some()));
        let has_verdicts = verdicts(responses).next().is_some();
        self.unknown_word().filter(|_| hides_failure || (may_be_the_verdicts && !has_verdicts))
    }

    fn unknown_word(&self) -> Option<Diagnostic> {
        let row = self.given().find(|row| self.verdict(row).is_none())?;
        let word = row.text(self.index).escape_debug();
        let problem = BAD_RESULT
            .at(row.span_of(self.index), format!("`{word}` is neither a pass nor a failure"))
            .hint("a column of results holds `pass`, `fail` and `skip`, or else numbers alone")
            .hint("to analyse another column, name it with `--result`");
        Some(problem)
    }
}
