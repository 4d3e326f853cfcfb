//! A machine's suite: the cheapest tests that meet its criterion, beside a lower bound.
//!
//! `goals` says what to cover, `network` lays that over the graph of configurations, a search finds
//! walks through it, and `replay` makes each walk a test. Coverage is counted from the replays.
//! `stages` picks that tour for a criterion, or `targets` or `pilot` where faults are to be caught.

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
mod pilot;
mod replay;
mod router;
mod shortfall;
mod stages;
mod swarm;
mod targets;
mod tour;
mod untriggered;

pub(super) use pilot::Pilot;
pub(crate) use pilot::{Course, Guide, Progress, Task};
pub(crate) use replay::Replay;

use super::Keeper;
use crate::diagnostic::{Diagnostic, Span, counted};
use crate::engine::machine::Label;
use crate::model::{Change, Job, Machine, StateId, Transition};
use crate::options::{Criterion, Effort, Limit, Options, Word};
use crate::space::machine::Reach;
use crate::suite::{Coverage, Score, Suite, SuiteKind, Test};
use crate::syntax::{NameRole, spell_name};
use crate::verify::machine::{Examined, NEVER_CHECKED, examine};

/// Reports all that `verify` would; `None` only after an error.
pub(crate) fn generate(
    job: Job,
    block: &Machine,
    keeper: &Keeper,
    diagnostics: &mut Vec<Diagnostic>,
) -> Option<Suite> {
    let Examined { reach, notes, .. } = examine(job, block, diagnostics)?;
    let mut suite = stages::generate(&reach, keeper).map_err(|it| diagnostics.extend(it)).ok()?;
    suite.notes.extend(notes);
    let hoping = suite.tests.iter().filter(|test| test.depends_on_choice()).count();
    suite.notes.extend((hoping > 0).then(|| {
        format!(
            "{} may be inconclusive, if the system chooses another reply; `tspec run` plans again",
            counted(hoping, "test")
        )
    }));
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

/// How many of a machine's spec faults some tests catch; `None` only after an error.
pub(crate) fn score(
    job: Job,
    block: &Machine,
    tests: &[Test],
    diagnostics: &mut Vec<Diagnostic>,
) -> Option<Score> {
    let reach = examine(job, block, diagnostics)?.reach;
    stages::score(&reach, tests).map_err(|problems| diagnostics.extend(problems)).ok()
}

/// The change that sends a transition to another state.
fn retargeted(job: Job, machine: &Machine, transition: &Transition, target: StateId) -> Change {
    let (name, span) = (spell_name(&machine[target].header.name, NameRole::State), transition.span);
    let text = &job.sources.get(span.source).text[span.range()];
    let is_outside_names =
        |&(at, _): &(usize, _)| text[..at].matches('`').count().is_multiple_of(2);
    let rest = text
        .match_indices("->")
        .find(is_outside_names)
        .map_or("", |(at, _)| text[at + 2..].trim_start());
    let length = match rest.strip_prefix('`') {
        Some(quoted) => quoted.find('`').map_or(0, |end| end + 2),
        None => rest.find(|it| !unicode_ident::is_xid_continue(it)).unwrap_or(rest.len()),
    };
    let start = span.range().end - rest.len();
    match length {
        // Another tool's file has no such place, so the change says what it means.
        0 => Change::of_text(span, format!("{text}, to {name} instead")),
        _ => Change::of_text(Span::new(span.source, start..start + length), name),
    }
}

impl Criterion {
    /// What one of its goals is called in the summary.
    fn goal_noun(self) -> &'static str {
        match self {
            Self::States => "state",
            Self::Transitions => "transition",
            Self::Pairs => "pair",
            Self::Paths => "prime path",
            Self::Conformance | Self::Mcdc | Self::Faults => "goal",
        }
    }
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

    fn into_suite(self, reach: &Reach, criterion: Criterion) -> Suite {
        let untriggered =
            untriggered::untaken(reach, criterion, self.replays.iter(), &self.coverage);
        let Self { replays, purposes, mut coverage } = self;
        let (mut is_taken, mut steps, mut repeats) =
            (vec![false; reach.automaton.moves.len()], 0, 0);
        for chain in replays.iter().flat_map(|replay| &replay.chains) {
            repeats += u64::from(std::mem::replace(&mut is_taken[chain[0] as usize], true));
            steps += 1;
        }
        let redundancy = repeats as f64 / steps.max(1) as f64;

        coverage.criterion = criterion.word().to_owned();
        coverage.goal_noun =
            if criterion == Criterion::Faults { "transition" } else { criterion.goal_noun() };
        let named = replays.into_iter().zip(names::names(reach, &purposes));
        let tests = named.map(|(replay, name)| replay.finish(name)).collect();
        let mut suite =
            Suite::new(reach.machine.header.clone(), SuiteKind::Machine, coverage, tests);
        suite.untriggered = untriggered;
        suite.notes.push(format!("redundancy {:.1}%", 100.0 * redundancy));
        suite.details.insert("redundancy".to_owned(), ((redundancy * 1e4).round() / 1e4).into());
        suite
    }
}
