//! Suites for factors: covering arrays, orthogonal arrays, or every legal row.

mod algebra;
mod calls;
mod cases;
mod covering;
mod exhaustive;
mod fillers;
mod gaps;
mod orthogonal;
mod remnants;
mod spellings;

pub(crate) use calls::suite;
pub(crate) use cases::Completion;

use crate::diagnostic::Diagnostic;
use crate::model::{Factors, Job};
use crate::options::Design;
use crate::space::factors::{Goals, Legality, Level};
use crate::suite::Suite;
use crate::verify::factors::examine;
use cases::Cases;

/// Reports all that `verify` would; `None` only after an error.
pub(crate) fn generate(
    job: Job,
    block: &Factors,
    diagnostics: &mut Vec<Diagnostic>,
) -> Option<Suite> {
    let mut legality = examine(job, block, diagnostics)?;
    let goals = Goals::of(job, block);
    let mut report = |problem| diagnostics.push(problem);
    let (mut array, mut label) = (None, None);
    if job.options.design.unwrap_or(block.design) == Design::Orthogonal && !goals.is_exhaustive {
        let design = orthogonal::design(block, &goals, &legality.constraints.sizes);
        (array, label) = Some(design.map_err(&mut report).ok()?).unzip();
    }
    let completion = Cases::new(job, block, &goals).complete(&mut legality, &[], array);
    let mut suite = suite(job, block, completion.map_err(report).ok()?, diagnostics)?;
    if let Some(orthogonal::Label { name, balance }) = label {
        suite.notes.push(format!("{name}, {balance}"));
        suite.details.insert("array".to_owned(), name.into());
        suite.details.insert("balance".to_owned(), balance.into());
    }
    Some(suite)
}

/// Measures what existing rows cover, and finds few further rows that cover the rest.
pub(crate) fn complete(
    job: Job,
    block: &Factors,
    given: &[Vec<Option<Level>>],
    diagnostics: &mut Vec<Diagnostic>,
) -> Option<Completion> {
    let mut legality = Legality::new(job, block, diagnostics)?;
    let goals = Goals::of(job, block);
    let completion = Cases::new(job, block, &goals).complete(&mut legality, given, None);
    completion.map_err(|problem| diagnostics.push(problem)).ok()
}
