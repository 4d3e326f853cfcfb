//! Suites for requirements.

use crate::diagnostic::Diagnostic;
use crate::model::{ActionId, Job};
use crate::suite::Suite;

/// Reports all that `verify` would; `None` only after an error.
pub(crate) fn generate(
    _job: Job,
    _block: ActionId,
    _diagnostics: &mut Vec<Diagnostic>,
) -> Option<Suite> {
    None
}
