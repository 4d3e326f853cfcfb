//! How many of a block's spec faults some given tests catch.

use super::requirements;
use crate::diagnostic::Diagnostic;
use crate::model::{Block, Job};
use crate::suite::{Kept, Score, Test};

/// Tests that were not made just now, and so have no score yet.
#[derive(Clone, Copy)]
pub(crate) enum Tests<'a> {
    /// Finished tests, of which only the checks that they hold count.
    Written(&'a [Test]),
    /// A lock's, whose checks are whatever the spec expects of their steps.
    Kept(&'a [Kept]),
}

/// `None` for a block that has no spec faults, and after an error.
pub(crate) fn score(
    job: Job,
    block: Block,
    tests: Tests,
    diagnostics: &mut Vec<Diagnostic>,
) -> Option<Score> {
    match block {
        Block::Requirements(action) => requirements::score(job, action, tests, diagnostics),
        Block::Machine(_) => None,
        Block::Factors(_) | Block::Written(_) => None,
    }
}
