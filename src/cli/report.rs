//! `tspec report`

use std::path::PathBuf;

use super::arguments::{Generation, format_of, word};
use super::console::Console;
use super::validate::WRONG_PLACE;
use crate::api::Outcome;
use crate::api::report::{Format, Request, report};
use crate::options::Options;

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// Spec files, folders of them, or files that `import` reads
    #[arg(required = true, value_name = "SPEC")]
    specs: Vec<PathBuf>,
    /// JUnit XML, TAP, or the JSON of `run` or `validate`; shards are merged
    #[arg(long, value_name = "FILE", num_args = 1..)]
    results: Vec<PathBuf>,
    /// What to write; the default follows the extension of `--output`, and is otherwise html
    #[arg(long, value_name = "FORMAT", value_parser = word::<Format>())]
    emit: Option<Format>,
    /// A file to write, in place of standard output
    #[arg(long, short, value_name = "PATH")]
    output: Option<PathBuf>,
    /// Report on the tests that this folder's lock file keeps
    #[arg(long, value_name = "FOLDER")]
    lock: Option<PathBuf>,
    #[command(flatten)]
    generation: Generation,
}

pub(super) fn run(arguments: Arguments, options: Options, console: &mut Console) -> Outcome {
    let Arguments { specs, results, emit, output, lock, generation } = arguments;
    if let Some(path) =
        specs.iter().find(|path| path.extension().is_some_and(|it| it == "xml" || it == "tap"))
    {
        let problem = WRONG_PLACE.message(format!("`{}` is not a spec", path.display()));
        return Err(problem.hint("results go after `--results`").into());
    }
    super::files::spare_inputs(output.as_deref(), specs.iter().chain(&results))?;
    let options = generation.apply(options);
    let mut spec = console.load(&specs, &options)?;
    let format = format_of(emit, output.as_deref()).unwrap_or(Format::Html);
    let request = Request { specs: &specs, results: &results, lock: lock.as_deref(), format };
    let conclusion = report(&mut spec, request, &options, console)?;
    console.conclude(conclusion, output.as_deref(), &spec)
}
