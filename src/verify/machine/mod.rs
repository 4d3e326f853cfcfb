//! Checks of machine.

use super::Finding;
use crate::diagnostic::Diagnostic;
use crate::model::{Job, Machine};

pub(crate) fn check(
    _job: Job,
    _block: &Machine,
    _diagnostics: &mut Vec<Diagnostic>,
) -> Option<Finding> {
    None
}
