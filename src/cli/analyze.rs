//! `tspec analyze`

use std::path::PathBuf;

use super::arguments::{Generation, format_of, word};
use super::console::{Console, Outcome};
use super::files;
use crate::diagnostic::{Code, Diagnostic, listed};
use crate::emit::{analysis, json};
use crate::generate::factors::Completion;
use crate::model::Model;
use crate::options::{Options, Undecided, words};
use crate::stats::{self, Analysis};
use crate::text::Input;

const NOTHING_TO_WRITE: Code = Code::failure("E0924");

words! {
    enum Format {
        Text = "text",
        Json = "json",
        Svg = "svg",
        Csv = "csv",
    }
}

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// The spec with the `factors` block: a file, a folder, or a file that `import` reads
    spec: PathBuf,
    /// A CSV or xlsx table with a column for each factor, or JUnit XML
    results: PathBuf,
    /// What to write: the report, the main-effects plot (svg), or the rows to run next (csv); the default follows the extension of `--output`, and is otherwise text
    #[arg(long, value_name = "FORMAT", value_parser = word::<Format>())]
    emit: Option<Format>,
    /// A file to write, in place of standard output
    #[arg(long, short, value_name = "PATH")]
    output: Option<PathBuf>,
    /// Analyse only this column or, in JUnit XML, `time` or this property; may be repeated
    #[arg(long = "result", value_name = "NAME")]
    wanted: Vec<String>,
    #[command(flatten)]
    generation: Generation,
}

pub(super) fn run(arguments: Arguments, options: Options, console: &mut Console) -> Outcome {
    let Arguments { spec, results, emit, output, wanted, generation } = arguments;
    let format = format_of(emit, output.as_deref()).unwrap_or(Format::Text);
    files::spare_inputs(output.as_deref(), [&spec, &results])?;
    let options = generation.apply(options);
    let mut spec = console.load(&[spec], &options)?;
    spec.unknown_selection(&options).map_or(Ok(()), Err)?;

    let mut diagnostics = Vec::new();
    let read =
        Input::read(&results, &options, &mut spec.sources, &mut diagnostics, stats::File::read);
    let file = read.flatten().map_err(|problem| diagnostics.push(problem)).ok();
    let job = spec.job(&options);
    let analyses = file.and_then(|file| stats::analyze(job, &file, &wanted, &mut diagnostics));
    console.report(&diagnostics, job.sources)?;
    let analyses = analyses.unwrap_or_default();

    console.write(output.as_deref(), render(format, job.model, &analyses)?)?;
    for analysis in &analyses {
        if analysis.failures().any(|failures| failures.failed > 0) {
            console.finding();
        }
        console.tally().merge(&analysis.undecided());
        let Completion { rows, illegal, .. } = &analysis.completion;
        if !illegal.is_empty() || !(rows.is_empty() || options.allow.contains(&Undecided::Open)) {
            console.doubt();
        }
    }
    Ok(())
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
