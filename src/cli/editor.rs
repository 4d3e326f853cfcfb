//! The commands that serve editors and shells.

use super::console::{Console, Outcome};
use crate::options::Options;

#[derive(clap::Subcommand)]
pub(super) enum Command {}

pub(super) fn run(command: Command, _options: Options, _console: &mut Console) -> Outcome {
    match command {}
}
