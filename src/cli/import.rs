//! `tspec import`

use std::path::PathBuf;

use super::arguments::word;
use super::console::Console;
use super::files;
use crate::api::Outcome;
use crate::api::import::{Emit, Format, Request, View, import};
use crate::options::Options;

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// Another tool's file, or several of GraphWalker's that share states
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    /// Its format; the default follows its extension
    #[arg(long, value_parser = word::<Format>())]
    from: Option<Format>,
    /// The spec as text or, for prose, what was understood
    #[arg(long, default_value = "text", value_parser = word::<Emit>())]
    emit: Emit,
    /// For prose: the sentences' trees, or the cause-effect graph
    #[arg(long, value_parser = word::<View>())]
    view: Option<View>,
    /// For a PICT or ACTS model: a table of rows that must appear
    #[arg(long, value_name = "FILE")]
    seed_rows: Option<PathBuf>,
    /// Write to this file
    #[arg(long, short)]
    output: Option<PathBuf>,
}

pub(super) fn run(arguments: Arguments, options: Options, console: &mut Console) -> Outcome {
    let Arguments { files: paths, from, emit, view, seed_rows, output } = arguments;
    files::spare_inputs(output.as_deref(), seed_rows.iter().chain(&paths))?;
    let options = Options { seed_rows, ..options };
    let imported = import(Request { paths: &paths, from, emit, view }, &options, console)?;
    console.write(output.as_deref(), imported.text)?;
    imported.summary.into_iter().for_each(|summary| console.say(summary));
    Ok(())
}
