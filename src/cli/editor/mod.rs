//! The commands that serve editors and shells.

mod completions;
mod explain;
mod lsp;
mod man;

use super::console::{Console, Outcome};
use crate::options::Options;

#[derive(clap::Subcommand)]
pub(super) enum Command {
    /// Say what a diagnostic's code means, and how to repair it
    Explain(explain::Arguments),
    /// Serve an editor over standard input and output
    Lsp(lsp::Arguments),
    /// Print a shell's completion script
    Completions(completions::Arguments),
    /// Print the man page
    Man,
}

pub(super) fn run(command: Command, options: Options, console: &mut Console) -> Outcome {
    match command {
        Command::Explain(arguments) => explain::run(arguments, console),
        Command::Lsp(_) => lsp::run(options, console),
        Command::Completions(arguments) => completions::run(arguments, console),
        Command::Man => man::run(console),
    }
}
