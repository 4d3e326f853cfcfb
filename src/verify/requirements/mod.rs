//! Checks of requirements.

mod graph;

pub(crate) use graph::{Formula, Graph};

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
