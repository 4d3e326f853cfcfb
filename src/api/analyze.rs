//! Telling from results which factors matter, and which combination fails.

use std::path::Path;

use super::{Audience, Conclusion, Outcome, Spec};
use crate::diagnostic::{Code, Diagnostic, listed};
use crate::emit::{analysis, json};
use crate::generate::factors::Completion;
use crate::model::Model;
use crate::options::{Options, Undecided, words};
use crate::stats::{self, Analysis};
use crate::text::Input;

const NOTHING_TO_WRITE: Code = Code::failure("E0924");

words! {
    pub(crate) enum Format {
        Text = "text",
        Json = "json",
        Svg = "svg",
        Csv = "csv",
    }
}

pub(crate) struct Request<'a> {
    pub results: &'a Path,
    /// The columns to analyse; empty for all.
    pub wanted: &'a [String],
    pub format: Format,
}

pub(crate) fn analyze(
    spec: &mut Spec,
    Request { results, wanted, format }: Request,
    options: &Options,
    audience: &mut impl Audience,
) -> Outcome<Conclusion> {
    spec.selection(options)?;

    let mut diagnostics = Vec::new();
    let read =
        Input::read(results, options, &mut spec.sources, &mut diagnostics, stats::File::read);
    let file = read.flatten().map_err(|problem| diagnostics.push(problem)).ok();
    let job = spec.job(options);
    let analyses = file.and_then(|file| stats::analyze(job, &file, wanted, &mut diagnostics));
    audience.report(&diagnostics, job.sources)?;
    let analyses = analyses.unwrap_or_default();

    let contents = render(format, job.model, &analyses)?;
    let mut conclusion = Conclusion { contents, ..Conclusion::default() };
    for analysis in &analyses {
        conclusion.has_failure |= analysis.failures().any(|failures| failures.failed > 0);
        conclusion.undecided.merge(&analysis.undecided());
        let Completion { rows, illegal, .. } = &analysis.completion;
        conclusion.has_doubt |=
            !illegal.is_empty() || !(rows.is_empty() || options.allow.contains(&Undecided::Open));
    }
    Ok(conclusion)
}

fn render(format: Format, model: &Model, analyses: &[Analysis]) -> Result<String, Diagnostic> {
    match (format, analyses) {
        (Format::Text, _) => Ok(analysis::text(model, analyses)),
        (Format::Json, _) => Ok(json::pretty(&analysis::json(model, analyses))),
        (Format::Svg, _) => analysis::plot(model, analyses).ok_or_else(|| {
            NOTHING_TO_WRITE
                .message("there are no numbers to plot")
                .hint("fill a column with a measurement for each row or, for JUnit XML, pass `--result time`")
        }),
        (Format::Csv, [only]) => Ok(analysis::csv(model, only)),
        (Format::Csv, _) => {
            let names = listed(analyses.iter().map(|analysis| &analysis.block.header.name), "or");
            Err(NOTHING_TO_WRITE.message("a table holds the rows of one block").hint(format!("choose {names} with `--only`")))
        }
    }
}
