//! What is wrong with a well-typed model: broken invariants, clashes, contradictions, dead parts.

pub(crate) mod clash;
mod demands;
pub(crate) mod factors;
pub(crate) mod machine;
pub(crate) mod raising;
pub(crate) mod requirements;
pub(crate) mod unchecked;

use crate::diagnostic::Diagnostic;
use crate::model::{Block, Job, SuiteKind};

/// What `check` measured in one block.
#[derive(Clone, Debug)]
pub(crate) struct Finding {
    pub name: String,
    pub kind: SuiteKind,
    /// Each with its noun in the singular: `("configuration", 12)`.
    pub counts: Vec<(&'static str, usize)>,
    pub notes: Vec<String>,
}

/// Something undecided, and why it is accepted if `waive` says so.
pub(crate) struct Doubt {
    diagnostic: Diagnostic,
    waiver: Option<String>,
}

/// Reports the doubts that are not waived, and returns a line for the summary on each of the others.
pub(crate) fn report_doubts(
    job: Job,
    doubts: impl IntoIterator<Item = Doubt>,
    diagnostics: &mut Vec<Diagnostic>,
) -> Vec<String> {
    let mut notes = Vec::new();
    for Doubt { diagnostic, waiver } in doubts {
        match waiver.zip(diagnostic.span()) {
            Some((reason, span)) => {
                let line = job.sources.line(span);
                notes.push(format!("waived: line {line}, {}: {reason}", diagnostic.message));
            }
            None => diagnostics.push(diagnostic),
        }
    }
    notes
}

pub(crate) fn verify(job: Job, diagnostics: &mut Vec<Diagnostic>) -> Vec<Finding> {
    unchecked::check(job, diagnostics);
    job.each_block(&job.blocks(), diagnostics, |block, diagnostics| match block {
        Block::Machine(block) => machine::check(job, block, diagnostics),
        Block::Factors(block) => factors::check(job, block, diagnostics),
        Block::Requirements(action) => requirements::check(job, action, diagnostics),
        Block::Written(suite) => {
            clash::check_written(job, suite, diagnostics);
            None
        }
    })
}
