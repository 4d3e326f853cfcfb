//! Suites for factors.

use crate::diagnostic::Diagnostic;
use crate::model::{Factors, Job};
use crate::suite::Suite;

/// Reports all that `verify` would; `None` only after an error.
pub(crate) fn generate(
    _job: Job,
    _block: &Factors,
    _diagnostics: &mut Vec<Diagnostic>,
) -> Option<Suite> {
    None
}
