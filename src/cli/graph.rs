//! `tspec graph`

use std::path::PathBuf;

use super::arguments::{Generation, word};
use super::console::Console;
use crate::api::Outcome;
use crate::api::graph::{Picture, draw, picture_for};
use crate::options::Options;

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// Spec files, folders of them, or files that `import` reads
    #[arg(required = true, value_name = "SPEC")]
    specs: Vec<PathBuf>,
    /// The default follows the extension of `--output`, and is otherwise svg
    #[arg(long, value_name = "FORMAT", value_parser = word::<Picture>())]
    emit: Option<Picture>,
    /// Write to this file
    #[arg(long, short, value_name = "PATH")]
    output: Option<PathBuf>,
    #[command(flatten)]
    generation: Generation,
}

pub(super) fn run(arguments: Arguments, options: Options, console: &mut Console) -> Outcome {
    let options = arguments.generation.apply(options);
    let output = arguments.output.as_deref();
    let spec = console.load(&arguments.specs, &options)?;
    let picture = arguments.emit.unwrap_or_else(|| picture_for(output));
    let drawn = draw(&spec, picture, &options, console)?;
    console.write(output, drawn)
}
