//! The columns of a table that are not factors': which hold results, and what those are.

use super::{Data, Response, headings};
use crate::diagnostic::{Code, Diagnostic};
use crate::text::number::readings;
use crate::text::table::{Row, Table, fold};

const BAD_RESULT: Code = Code::failure("E0922");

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
}

impl Columns {
    /// `wanted` names the columns of results, or is empty for all.
    pub fn read(
        table: &Table,
        columns: impl Iterator<Item = usize>,
        wanted: &[String],
    ) -> Result<Self, Diagnostic> {
        let (mut responses, mut others) = (Vec::new(), Vec::new());
        for index in columns {
            let (name, column) = (table.header.text(index), Column::new(table, index));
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
        others.retain(|column| table.rows.iter().any(|row| !row.text(column.index).is_empty()));
        let ignored = others.iter().map(|it| table.header.text(it.index).to_owned()).collect();
        Ok(Self { responses, ignored, without_result })
    }
}

fn verdicts(responses: &[Response]) -> impl Iterator<Item = &Vec<Option<bool>>> {
    responses.iter().filter_map(|response| match &response.data {
        Data::Verdicts(verdicts) => Some(verdicts),
        Data::Numbers(_) => None,
    })
}

fn is_not_run(text: &str) -> bool {
    NOT_RUN.contains(&fold(text).as_str())
}

struct Column<'a> {
    table: &'a Table<'a>,
    index: usize,
    /// Without its unit, spaces and letter case.
    heading: String,
}

impl<'a> Column<'a> {
    fn new(table: &'a Table<'a>, index: usize) -> Self {
        Self { table, index, heading: headings::bare(table.header.text(index)) }
    }

    fn is_given(&self, row: &Row) -> bool {
        !Table::is_missing(row.text(self.index)) && !is_not_run(row.text(self.index))
    }

    fn given(&self) -> impl Iterator<Item = &'a Row> {
        self.table.rows.iter().copied().filter(|row| self.is_given(row))
    }

    /// Whether the word is a pass, if it is a pass or a failure.
    fn meaning(&self, word: &str) -> Option<bool> {
        let yes = match self.heading.as_str() {
            "fail" | "failed" | "failure" | "fails" => Some(false),
            heading => RESULTS.contains(&heading).then_some(true),
        };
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
            || RESULTS.contains(&self.heading.as_str())
            || (verdicts > 0 && self.given().filter(opens_with_verdict).count() * 2 > count);
        if count == 0 || (!must_hold_results && verdicts.max(numbers) * 2 <= count) {
            return Ok(None);
        }
        if numbers > verdicts {
            let mut measured = table.clone();
            measured.rows.retain(|row| self.is_given(row));
            let mut numbers = measured.numbers(index)?.into_iter();
            let number = |row: &&Row| if self.is_given(row) { numbers.next()? } else { None };
            return Ok(Some(Data::Numbers(table.rows.iter().map(number).collect())));
        }
        let each = table.rows.iter().map(|row| self.verdict(row));
        self.unknown_word().map_or_else(|| Ok(Some(Data::Verdicts(each.collect()))), Err)
    }

    /// The problem with a column that is mostly unknown words, if leaving it out could hide a failure.
    fn hidden_result(&self, responses: &[Response]) -> Option<Diagnostic> {
        let hides_failure = self.table.rows.iter().enumerate().any(|(position, row)| {
            self.verdict(row) == Some(false)
                && verdicts(responses).all(|verdicts| verdicts[position] != Some(false))
        });
        let may_be_the_verdicts = STATUSES.contains(&self.heading.as_str())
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
