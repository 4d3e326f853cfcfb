//! Which spec faults a spec's tests miss.

use std::path::Path;

use super::folder::existing_lock;
use super::generate::MISUSE;
use super::{Audience, Conclusion, Outcome, Spec};
use crate::diagnostic::{Diagnostic, Undecided};
use crate::emit;
use crate::generate::{self, Tests};
use crate::model::{Block, Job};
use crate::options::{Options, words};
use crate::suite::Score;

words! {
    pub(crate) enum Format {
        Text = "text",
        Json = "json",
    }
}

/// The tests that are scored.
#[derive(Clone, Copy)]
pub(crate) enum Scored<'a> {
    /// Those that `gen` would make.
    Generated,
    /// Those in this folder's lock file.
    Locked(&'a Path),
    /// Those of all the `suite` blocks together.
    Written,
}

pub(crate) fn strength(
    spec: &Spec,
    scored: Scored,
    format: Format,
    options: &Options,
    audience: &mut impl Audience,
) -> Outcome<Conclusion> {
    let job = spec.selection(options)?;
    let mut blocks = job.blocks();
    blocks.retain(|block| matches!(block, Block::Machine(_) | Block::Requirements(_)));
    let named = |block: Block, score: Score| (block.header(job.model).name.clone(), score);
    let scores: Vec<_> = match scored {
        Scored::Generated => {
            let suites = spec.suites(options, audience)?.into_iter();
            suites.filter_map(|suite| Some((suite.header.name, suite.score?))).collect()
        }
        Scored::Locked(folder) => {
            let lock = existing_lock(folder, options, audience)?;
            let kept = lock.kept_tests(job.model);
            audience.stage(job, |job, diagnostics| {
                job.each_block(&blocks, diagnostics, |block, diagnostics| {
                    let tests = kept
                        .get(block.header(job.model).name.as_str())
                        .map_or(&[][..], Vec::as_slice);
                    Some(named(
                        block,
                        generate::score(job, block, Tests::Kept(tests), diagnostics)?,
                    ))
                })
            })?
        }
        Scored::Written => {
            let tests = written_tests(job, audience)?;
            audience.stage(job, |job, diagnostics| {
                job.each_block(&blocks, diagnostics, |block, diagnostics| {
                    Some(named(
                        block,
                        generate::score(job, block, Tests::Written(&tests), diagnostics)?,
                    ))
                })
            })?
        }
    };
    if scores.iter().all(|(_, score)| score.total() == 0) {
        return Err(nothing(
            "the spec has no spec faults to catch",
            "they lie in machines, and in requirements with a `when` or a `then`",
        )
        .into());
    }
    let contents = match format {
        Format::Text => emit::strength::text(job.sources, &scores),
        Format::Json => emit::strength::json(job.sources, &scores),
    };
    let mut conclusion = Conclusion { contents, ..Conclusion::default() };
    for (_, score) in &scores {
        conclusion.has_failure |= score.catchable() > 0;
        conclusion.undecided.add_as(Undecided::Open, "unobserved spec fault", score.unobserved());
        conclusion.undecided.add_as(Undecided::Open, "undecided spec fault", score.undecided());
    }
    Ok(conclusion)
}

fn nothing(message: &str, hint: &str) -> Diagnostic {
    MISUSE.message(message).hint(hint)
}

fn written_tests(job: Job, audience: &mut impl Audience) -> Outcome<Vec<crate::suite::Test>> {
    let only: Vec<_> = job.model.suites.iter().map(|suite| suite.header.name.clone()).collect();
    if only.is_empty() {
        return Err(nothing(
            "the spec has no `suite` block",
            "leave out `--written` to score the generated tests",
        )
        .into());
    }
    let options = Options { only, ..job.options.clone() };
    let suites = audience.stage(Job { options: &options, ..job }, generate::generate)?;
    Ok(suites.into_iter().flat_map(|suite| suite.tests).collect())
}

#[cfg(test)]
mod tests;
