//! `tspec strength`

use std::path::PathBuf;

use super::arguments::{Generation, format_of, word};
use super::console::Console;
use crate::api::Outcome;
use crate::api::strength::{Format, Scored, strength};
use crate::options::Options;

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// Spec files, folders of them, or files that `import` reads
    #[arg(required = true, value_name = "SPEC")]
    specs: Vec<PathBuf>,
    /// Score the tests in this folder's lock file, and not freshly generated ones
    #[arg(long, value_name = "FOLDER")]
    lock: Option<PathBuf>,
    /// Score the tests of the `suite` blocks
    #[arg(long, conflicts_with = "lock")]
    written: bool,
    /// What to write; the default follows the extension of `--output`, and is otherwise text
    #[arg(long, value_name = "FORMAT", value_parser = word::<Format>())]
    emit: Option<Format>,
    /// A file to write, in place of standard output
    #[arg(long, short, value_name = "PATH")]
    output: Option<PathBuf>,
    #[command(flatten)]
    generation: Generation,
}

pub(super) fn run(arguments: Arguments, options: Options, console: &mut Console) -> Outcome {
    let Arguments { specs, lock, written, emit, output, generation } = arguments;
    super::files::spare_inputs(output.as_deref(), &specs)?;
    let options = generation.apply(options);
    let spec = console.load(&specs, &options)?;
    let scored = match &lock {
        Some(folder) => Scored::Locked(folder),
        None if written => Scored::Written,
        None => Scored::Generated,
    };
    let format = format_of(emit, output.as_deref()).unwrap_or(Format::Text);
    let conclusion = strength(&spec, scored, format, &options, console)?;
    console.conclude(conclusion, output.as_deref(), &spec)
}
