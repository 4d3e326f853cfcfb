//! Suites for machine.

use crate::diagnostic::Diagnostic;
use crate::model::{Job, Machine};
use crate::suite::Suite;

/// Reports all that `verify` would; `None` only after an error.
pub(crate) fn generate(
    _job: Job,
    _block: &Machine,
    _diagnostics: &mut Vec<Diagnostic>,
) -> Option<Suite> {
    None
}
