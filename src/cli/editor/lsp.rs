//! `tspec lsp`

use crate::api::Outcome;
use crate::cli::console::Console;
use crate::options::Options;

#[derive(clap::Args)]
pub(in crate::cli) struct Arguments {
    /// Changes nothing; some editors always pass it
    #[arg(long, hide = true)]
    stdio: bool,
}

pub(super) fn run(mut options: Options, console: &mut Console) -> Outcome {
    options.progress = None;
    if let Err(error) = crate::lsp::serve(options) {
        console.say(format!("the language server stopped: {error}"));
        console.finding();
    }
    Ok(())
}
