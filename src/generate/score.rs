//! How many of a block's spec faults some given tests catch.

use super::{machine, requirements, sequences};
use crate::diagnostic::Diagnostic;
use crate::model::{Block, Job};
use crate::suite::{Score, Test};

/// Finished tests.
#[derive(Clone, Copy)]
pub(crate) enum Tests<'a> {
    /// Of `suite` blocks, whose steps may have checks of their own.
    Written(&'a [Test]),
    /// Of the block's own suite, which check all that the spec expects.
    Generated(&'a [Test]),
}

/// `None` for a block that has no spec faults, and after an error.
pub(crate) fn score(
    job: Job,
    block: Block,
    tests: Tests,
    diagnostics: &mut Vec<Diagnostic>,
) -> Option<Score> {
    let (Tests::Written(all) | Tests::Generated(all)) = tests;
    match block {
        Block::Requirements(action) if job.model[action].remembers => {
            sequences::score(job, action, all, diagnostics)
        }
        Block::Requirements(action) => requirements::score(job, action, tests, diagnostics),
        Block::Machine(block) => machine::score(job, block, all, diagnostics),
        Block::Factors(_) | Block::Written(_) => None,
    }
}
