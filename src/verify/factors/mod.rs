//! Checks of factors.

use super::Finding;
use crate::diagnostic::Diagnostic;
use crate::model::{Factors, Job};

pub(crate) fn check(
    _job: Job,
    _block: &Factors,
    _diagnostics: &mut Vec<Diagnostic>,
) -> Option<Finding> {
    None
}
