//! `tspec completions`

use clap::CommandFactory;

use crate::api::Outcome;
use crate::cli::CommandLine;
use crate::cli::console::Console;

#[derive(clap::Args)]
pub(in crate::cli) struct Arguments {
    /// The shell that will read the script
    shell: clap_complete::Shell,
}

pub(super) fn run(arguments: Arguments, console: &mut Console) -> Outcome {
    let mut script = Vec::new();
    clap_complete::generate(arguments.shell, &mut CommandLine::command(), "tspec", &mut script);
    console.write(None, script)
}
