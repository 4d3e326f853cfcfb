//! Accounts for each goal of a machine that no test covers: it is proved impossible, or open.

use indexmap::IndexSet;

use crate::engine::machine::Label;
use crate::model::StateId;
use crate::options::Limit;
use crate::space::machine::{Prover, Question, Reach};
use crate::suite::{Coverage, Uncovered};

/// Why a goal is not covered.
#[derive(Clone, Copy)]
pub(super) enum Shortfall {
    /// No explored run meets it. It would begin in this state.
    Unreached(StateId),
    NoEnd,
    /// It is proved to need more steps than a test may have.
    TooFar,
    /// A simulation met each of its moves, but found no whole test for it.
    Unfound,
    Unidentified,
    TooManyGoals,
    TooManySteps,
    TooManyConfigurations,
}

pub(super) struct Shortfalls<'a> {
    reach: &'a Reach<'a>,
    prover: Option<Prover<'a>>,
    may_enter: Vec<bool>,
    may_end: Vec<bool>,
}

impl<'a> Shortfalls<'a> {
    pub fn new(reach: &'a Reach<'a>) -> Self {
        Self {
            reach,
            prover: reach.prover(),
            may_enter: reach.may_enter(),
            may_end: reach.may_end(),
        }
    }

    /// A goal is impossible only if that holds for all inputs and past any bounds too.
    /// `steps` has, for each step of the goal, the moves that would make it.
    pub fn report(
        &mut self,
        shortfall: Shortfall,
        goal: String,
        steps: &[Vec<Label>],
        coverage: &mut Coverage,
    ) {
        let reach = self.reach;
        let transitions = || steps.iter().flatten().map(|&label| reach.transition(label));
        let covers: IndexSet<_> = transitions().flat_map(|each| &each.covers).copied().collect();
        let (list, reason, waiver) = match self.disproof(shortfall, steps) {
            Some(reason) => (&mut coverage.impossible, reason, None),
            None => {
                let waiver = transitions().find_map(|each| reach.waiver(each));
                (&mut coverage.open, self.excuse(shortfall), waiver)
            }
        };
        let covers = Vec::from_iter(covers);
        list.push(Uncovered { covers, waiver, ..Uncovered::new(goal, reason, 1) });
    }

    /// Why no test can cover the goal, if that is proved.
    fn disproof(&mut self, shortfall: Shortfall, steps: &[Vec<Label>]) -> Option<String> {
        let reach = self.reach;
        let name = |state: StateId| &reach.machine[state].header.name;
        let no_end = || format!("no test that holds it can {}", reach.ending());
        let leads_nowhere = |labels: &Vec<Label>| {
            let target = |label: Label| reach.automaton.moves[label as usize].to;
            labels.iter().all(|&label| !self.may_end[target(label).0])
        };
        let is_trapped = steps.last().is_some_and(leads_nowhere);
        match shortfall {
            Shortfall::Unreached(state) if !reach.is_connected(state) => {
                Some(format!("no transitions lead from the start to `{}`", name(state)))
            }
            Shortfall::Unreached(state) if !self.may_enter[state.0] => {
                Some(format!("no run reaches `{}`", name(state)))
            }
            Shortfall::Unreached(_) if reach.is_exhaustive() || self.is_never_taken(steps) => {
                Some("no run takes it".to_owned())
            }
            Shortfall::Unreached(_) => is_trapped.then(no_end),
            Shortfall::NoEnd => {
                (reach.is_exhaustive() || is_trapped || self.is_never_taken(steps)).then(no_end)
            }
            Shortfall::TooFar
                if reach
                    .machine
                    .limit
                    .is_some_and(|it| it <= reach.job.options.limit(Limit::Steps)) =>
            {
                Some(no_end())
            }
            Shortfall::Unfound => (is_trapped || self.is_never_taken(steps)).then(no_end),
            _ => None,
        }
    }

    fn is_never_taken(&mut self, steps: &[Vec<Label>]) -> bool {
        let is_dead = |labels: &Vec<Label>| !labels.iter().any(|&label| self.reach.may_fire(label));
        // Exploration has asked about each single move already.
        steps.iter().any(is_dead)
            || steps.len() > 1
                && self
                    .prover
                    .as_mut()
                    .is_some_and(|it| it.rules_out(&Question::Fire(steps.into())))
    }

    /// Why an open goal is not covered.
    fn excuse(&self, shortfall: Shortfall) -> String {
        let past = |what, limit: Limit| format!("past the limit on {what}; {}", limit.hint());
        match shortfall {
            Shortfall::Unreached(_) | Shortfall::NoEnd => {
                let doubt = self.reach.doubt().unwrap_or_default();
                format!("none of the runs explored covers it, but {doubt}")
            }
            Shortfall::Unidentified => {
                format!("a test that identifies where it leads cannot {}", self.reach.ending())
            }
            Shortfall::TooFar => past("a test's steps", Limit::Steps),
            Shortfall::Unfound => "no test was found for it, and none was ruled out".to_owned(),
            Shortfall::TooManyGoals => past("goals", Limit::Goals),
            Shortfall::TooManySteps => past("a suite's steps", Limit::Goals),
            Shortfall::TooManyConfigurations => {
                past("steps between configurations", Limit::Configurations)
            }
        }
    }
}
