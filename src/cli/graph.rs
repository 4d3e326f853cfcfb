//! `tspec graph`

use super::console::{Console, Outcome};
use crate::options::Options;

#[derive(clap::Args)]
pub(super) struct Arguments {}

pub(super) fn run(_arguments: Arguments, _options: Options, _console: &mut Console) -> Outcome {
    todo!()
}
