//! A file of results as runs of a spec's `factors` blocks.

mod columns;
pub(crate) mod headings;
mod junit;
mod levels;
mod table;

use super::Partial;
use crate::diagnostic::{Code, Diagnostic};
use crate::model::{Factors, Job};
use crate::results::Case;
use crate::results::junit::is_xml;
use crate::text::Input;
use crate::text::table::{Sheet, fold};

const NO_MATCH: Code = Code::failure("E0921");

/// A file as read, before it is matched with a spec.
pub(crate) enum File {
    Table(Vec<Sheet>),
    Junit(Vec<Case>),
}

pub(crate) struct Run {
    pub levels: Partial,
    /// Its line in the file, or its row in the sheet.
    pub line: usize,
    pub id: Option<String>,
}

/// One value for each run, where it has one.
pub(super) enum Data {
    /// Whether it passed.
    Verdicts(Vec<Option<bool>>),
    Numbers(Vec<Option<f64>>),
}

pub(super) struct Response {
    pub name: String,
    pub data: Data,
}

pub(super) struct Results<'a> {
    pub block: &'a Factors,
    pub runs: Vec<Run>,
    pub responses: Vec<Response>,
    /// The headings of columns that hold neither factors nor results.
    pub ignored: Vec<String>,
    /// The runs that were skipped or inconclusive, or whose result was left empty.
    pub without_result: usize,
}

impl File {
    pub fn read(input: &mut Input) -> Result<Self, Diagnostic> {
        if is_xml(input.bytes) {
            crate::results::junit::read(input).map(|(cases, _)| Self::Junit(cases))
        } else {
            crate::text::table::read(input, crate::text::table::Numbers::AsStored).map(Self::Table)
        }
    }

    /// The results of each selected block that the file has runs of. `wanted` names the responses,
    /// or is empty for all.
    pub(super) fn results<'a>(
        &self,
        job: Job<'a>,
        wanted: &[String],
        diagnostics: &mut Vec<Diagnostic>,
    ) -> Result<Vec<Results<'a>>, Diagnostic> {
        let blocks: Vec<_> = job
            .model
            .factors
            .iter()
            .filter(|block| job.options.selects(&block.header.name))
            .collect();
        if blocks.is_empty() {
            return Err(NO_MATCH
                .message("there is no `factors` block to analyse")
                .hint("give the spec that declares the factors first, and the results after it"));
        }
        let (mut all, mut advice) = (Vec::new(), "add a row for each test under the header");
        match self {
            Self::Table(sheets) => {
                for table in sheets.iter().flat_map(|sheet| table::tables(sheet, &blocks)) {
                    all.push(table::read(job.model, job.sources, table, wanted, diagnostics)?);
                }
                if all.is_empty() {
                    return Err(table::mismatch(sheets, &blocks));
                }
            }
            Self::Junit(cases) => {
                advice = junit::SAME_FLAGS;
                for block in blocks
                    .into_iter()
                    .filter(|block| cases.iter().any(|case| case.claims(&block.header.name)))
                {
                    let suite = super::regenerate(job, block, diagnostics);
                    all.extend(suite.and_then(|suite| {
                        junit::read(job, block, &suite, cases, wanted, diagnostics)
                    }));
                }
            }
        }
        all.retain(|results| !results.runs.is_empty());
        if all.is_empty() {
            return Err(NO_MATCH
                .message("the results hold no run of a `factors` block of this spec")
                .hint(advice));
        }
        let is_found = |name: &&String| {
            all.iter()
                .flat_map(|results| &results.responses)
                .any(|response| fold(&response.name) == fold(name))
        };
        match wanted.iter().find(|name| !is_found(name)) {
            None => Ok(all),
            Some(name) => Err(NO_MATCH
                .message(format!("no run has a result called `{name}`"))
                .hint("name a filled column that is not a factor's or, for JUnit XML, `time` or a property")),
        }
    }
}
