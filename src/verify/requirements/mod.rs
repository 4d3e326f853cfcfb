//! Checks of requirements.

use super::Finding;
use crate::diagnostic::Diagnostic;
use crate::model::{ActionId, Job};

pub(crate) fn check(
    _job: Job,
    _block: ActionId,
    _diagnostics: &mut Vec<Diagnostic>,
) -> Option<Finding> {
    None
}
