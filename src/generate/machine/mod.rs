//! A machine's suite: the cheapest tests that meet its criterion, beside a lower bound.
//!
//! `goals` says what to cover, `network` lays that over the graph of configurations, a search finds
//! walks through it, and `replay` makes each walk a test. Coverage is counted from the replays.

mod conformance;
mod exact;
mod flow;
mod goals;
mod inputs;
mod mealy;
mod moth_flame;
mod names;
mod network;
mod optimal;
mod replay;
mod router;
mod shortfall;
mod swarm;
pub(crate) mod targets;
mod tour;
mod untriggered;

pub(crate) use replay::Replay;

use super::{Keeper, fresh_or_kept};
use crate::diagnostic::Diagnostic;
use crate::engine::machine::Label;
use crate::model::{Job, Machine};
use crate::options::{Criterion, Effort, Limit, Options, Word};
use crate::space::machine::Reach;
use crate::suite::{Coverage, Suite, SuiteKind};
use crate::verify::machine::{Examined, NEVER_CHECKED, examine};
use tour::Tour;

/// Reports all that `verify` would; `None` only after an error.
pub(crate) fn generate(
    job: Job,
    block: &Machine,
    keeper: &Keeper,
    diagnostics: &mut Vec<Diagnostic>,
) -> Option<Suite> {
    let Examined { reach, notes, .. } = examine(job, block, diagnostics)?;
    let criterion = job.tour_criterion(block);
    let suite = |outcome: Outcome| outcome.into_suite(&reach, criterion, &notes);
    let asks_for_faults = job.options.cover.is_some() || !block.criteria.is_empty();
    let made = match criterion {
        _ if asks_for_faults
            && job.machine_criteria(block) == [Criterion::Faults]
            && targets::applies(&reach) =>
        {
            fresh_or_kept(job.model, keeper, |kept| targets::generate(&reach, kept, &notes))
        }
        // It proves something only as a whole, so it is always made afresh.
        Criterion::Conformance => {
            fresh_or_kept(job.model, &|_| None, |_| conformance::generate(&reach).map(suite))
        }
        _ => Tour::new(&reach, criterion).and_then(|mut tour| {
            fresh_or_kept(job.model, keeper, |kept| tour.extend(kept).map(suite))
        }),
    };
    let mut suite = made.map_err(|problem| diagnostics.push(problem)).ok()?;
    for (transition, check) in untriggered::unchecked(&reach, &suite) {
        diagnostics.push(
            NEVER_CHECKED
                .at(check.span, "no test makes this check")
                .here("the variables and inputs make it true wherever a test takes the transition")
                .hint("give the case that matters a transition of its own, with a `when`"),
        );
        suite.untriggered.extend(untriggered::of(&reach, transition, "no test makes the check"));
    }
    Some(suite)
}

/// What a search is allowed.
#[derive(Clone, Copy)]
struct Allowance {
    /// Arcs that each of its methods may look at.
    work: u64,
    /// No test is added to a suite that has more steps.
    most_steps: usize,
    seed: u64,
}

impl Allowance {
    fn new(options: &Options) -> Self {
        let work = match options.effort {
            Effort::Quick => 1 << 19,
            Effort::Normal => 1 << 23,
            Effort::Deep => 1 << 28,
        };
        let goals = options.limit(Limit::Goals).clamp(1_000_000, 100_000_000);
        Self { work, most_steps: 2 * goals as usize, seed: options.seed }
    }
}

/// A suite before its tests have names.
#[derive(Default)]
struct Outcome<'a> {
    replays: Vec<Replay<'a>>,
    /// For each test, the transitions of the steps that it is there for.
    purposes: Vec<Vec<Label>>,
    coverage: Coverage,
}

impl<'a> Outcome<'a> {
    fn add(&mut self, replay: Replay<'a>, purpose: Vec<Label>) {
        self.coverage.size += replay.cost();
        self.replays.push(replay);
        self.purposes.push(purpose);
    }

    fn into_suite(self, reach: &Reach, criterion: Criterion, notes: &[String]) -> Suite {
        let untriggered = untriggered::untaken(reach, criterion, &self);
        let Self { replays, purposes, mut coverage } = self;
        let (mut is_taken, mut steps, mut repeats) =
            (vec![false; reach.automaton.moves.len()], 0, 0);
        for chain in replays.iter().flat_map(|replay| &replay.chains) {
            repeats += u64::from(std::mem::replace(&mut is_taken[chain[0] as usize], true));
            steps += 1;
        }
        let redundancy = repeats as f64 / steps.max(1) as f64;

        coverage.criterion = criterion.word().to_owned();
        coverage.goal_noun = match criterion {
            Criterion::States => "state",
            Criterion::Transitions | Criterion::Mcdc | Criterion::Faults => "transition",
            Criterion::Pairs => "pair",
            Criterion::Paths => "prime path",
            Criterion::Conformance => "goal",
        };
        let named = replays.into_iter().zip(names::names(reach, &purposes));
        let tests = named.map(|(replay, name)| replay.finish(name)).collect();
        let mut suite =
            Suite::new(reach.machine.header.clone(), SuiteKind::Machine, coverage, tests);
        suite.untriggered = untriggered;
        suite.notes.push(format!("redundancy {:.1}%", 100.0 * redundancy));
        suite.notes.extend_from_slice(notes);
        suite.details.insert("redundancy".to_owned(), ((redundancy * 1e4).round() / 1e4).into());
        suite
    }
}
