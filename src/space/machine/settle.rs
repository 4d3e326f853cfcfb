//! Settles what exploration leaves in doubt, where it sampled an input or stopped at a bound.
//!
//! Calls that the solver finds are added to those tried, and the machine is explored again. So each
//! mistake and each test still comes from exploration, and the solver alone only ever rules things out.

use indexmap::IndexSet;
use petgraph::graphmap::DiGraphMap;

use super::explore::{configuration_limit, explore, stages};
use super::proof::{Closure, Domains, Hazard, Lesson, Prover, Question, Reply, Scope};
use super::{Obstacle, Probe, Reach};
use crate::engine::machine::Label;
use crate::model::{DataOperation, Domain, Expression, Place, Role, Term, Variable};
use crate::options::{Criterion, Effort};
use crate::solve::Answer;

/// The most times that a machine is explored again for one purpose.
const ROUNDS: usize = 32;
/// How many calls may be added to make the sample exact, when no doubt calls for it.
const FEW_LESSONS: usize = 16;

/// Why settling ends early.
enum Stop {
    /// Exploration has met a mistake.
    Mistaken,
    Obstacle(Obstacle),
}

impl Reach<'_> {
    /// Afterwards, either exploration has met a mistake or `doubts` and `may_fire` are up to date.
    pub(super) fn settle(&mut self) -> Result<(), Obstacle> {
        if !self.exploration.mistakes.is_empty() || self.is_exhaustive() {
            return Ok(());
        }
        let flat = self.flat().clone();
        self.domains = Domains::new(self.job.model.flat(), &flat, &mut self.automaton.texts);
        match self.settle_inputs() {
            Ok(()) => self.settle_bounds(),
            Err(Stop::Mistaken) => {}
            Err(Stop::Obstacle(obstacle)) => return Err(obstacle),
        }
        if self.job.options.is_cancelled() { Err(Obstacle::Cancelled) } else { Ok(()) }
    }

    fn settle_inputs(&mut self) -> Result<(), Stop> {
        if self.sampled.is_empty() || self.close(FEW_LESSONS)? {
            return Ok(());
        }
        let has_learnt = self.seek()?;
        let criterion = self.job.tour_criterion(self.machine);
        let needs_every_step = !matches!(criterion, Criterion::States | Criterion::Transitions)
            || !self.doubts.is_empty()
            || self.may_fire != self.exploration.labels;
        if needs_every_step {
            self.close(match self.job.options.effort {
                Effort::Quick => 1 << 8,
                Effort::Normal => 1 << 11,
                Effort::Deep => 1 << 14,
            })?;
        } else if has_learnt {
            self.close(FEW_LESSONS)?;
        }
        Ok(())
    }

    /// Asks about each mistake and each label that was not met. Says whether that taught anything.
    fn seek(&mut self) -> Result<bool, Stop> {
        let hazards: IndexSet<_> = self.provers().iter_mut().flat_map(Prover::hazards).collect();
        let hazards = hazards.into_iter().map(Question::Meet);
        let invariants = (0..self.machine.invariants.len()).map(Question::BreakInvariant);
        let cycles = self.cyclic_autos().into_iter().map(Question::NeverRest);
        let mut doubts: Vec<_> = invariants.chain(hazards).chain(cycles).collect();
        let mut may_fire = vec![true; self.exploration.labels.len()];
        let mut round = 0;
        loop {
            let (mut provers, mut lessons) = (self.provers(), Vec::new());
            let mut stays = |question: &Question| {
                provers.iter_mut().any(|prover| match prover.ask(question) {
                    Reply::RuledOut => false,
                    Reply::Possible(calls) => {
                        lessons.extend(calls);
                        true
                    }
                    Reply::Unknown => true,
                })
            };
            doubts.retain(&mut stays);
            for (label, may_fire) in (0..).zip(&mut may_fire) {
                *may_fire = self.has_move(label) || *may_fire && stays(&firing(label));
            }
            drop(provers);
            let limit =
                stages(self.job, self.machine, &self.automaton)[0].max(2 * self.configurations());
            if round == ROUNDS || !self.learn(lessons, limit)? {
                (self.doubts, self.may_fire) = (doubts, may_fire);
                return Ok(round > 0);
            }
            round += 1;
        }
    }

    fn provers(&self) -> Vec<Prover<'_>> {
        self.domains.scopes().iter().filter_map(|&scope| Prover::new(self, scope)).collect()
    }

    /// Tries to make the sample exact by adding at most so many calls, and takes them back if it fails.
    fn close(&mut self, most_lessons: usize) -> Result<bool, Stop> {
        const MOST_CONFIGURATIONS: usize = 1 << 17;
        let limit = configuration_limit(self.job, &self.automaton).min(MOST_CONFIGURATIONS);
        let (before, mut count) = (self.learnt_counts(), 0);
        for _ in 0..ROUNDS {
            let Some(lessons) = Closure::missing(self, most_lessons) else { break };
            if lessons.is_empty() {
                self.sampled.clear();
                self.doubts.clear();
                self.may_fire.clone_from(&self.exploration.labels);
                return Ok(true);
            }
            count += lessons.len();
            if count > 2 * most_lessons || !self.learn(lessons, limit)? {
                break;
            }
        }
        if self.learnt_counts() != before {
            self.forget(&before);
            self.explore_again(configuration_limit(self.job, &self.automaton))?;
        }
        Ok(false)
    }

    /// What no run within the bounds does, one past them may.
    fn settle_bounds(&mut self) {
        if self.outgrown().next().is_none() {
            return;
        }
        let mut prover = Prover::new(self, Scope::PastBounds);
        let hazards = prover.as_mut().map_or_else(|| self.unguarded_ranges(), Prover::hazards);
        let mut stays = |it: &Question| prover.as_mut().is_none_or(|prover| !prover.rules_out(it));
        let invariants = (0..self.machine.invariants.len()).map(Question::BreakInvariant);
        let mistakes = invariants.chain(hazards.into_iter().map(Question::Meet));
        let doubts: Vec<_> = mistakes.filter(|it| !self.doubts.contains(it) && stays(it)).collect();
        let mut may_fire = self.may_fire.clone();
        for (label, each) in (0..).zip(&self.automaton.moves) {
            let may_fire = &mut may_fire[label as usize];
            *may_fire = *may_fire || self.is_connected(each.from) && stays(&firing(label));
        }
        drop(prover);
        self.doubts.extend(doubts);
        self.may_fire = may_fire;
    }

    /// No run is followed past the bound of a collection. So an ordinary number is known to stay in
    /// its range only if its transition's guard keeps it there, whatever the collection holds.
    fn unguarded_ranges(&self) -> Vec<Hazard> {
        let variables = &self.machine.variables;
        let is_outgrown = |place| self.outgrown().any(|index| place == Place::Variable(index));
        let may_leave = |label: Label, variable: &Variable, value: &Expression| {
            let stays = variable.declared.membership(value);
            let mut probe = Probe::new(self, label, &[&stays], |_| None);
            let leaves = probe.inquiry.holds(&stays.clone().negated());
            let is_unbounded = |part: &Expression| match &part.term {
                Term::Data(DataOperation::Length, _) | Term::Each(_) => {
                    part.places().any(is_outgrown)
                }
                _ => false,
            };
            value.walk().any(is_unbounded)
                || !matches!(
                    probe.inquiry.solver.solve(&[probe.is_allowed, leaves]),
                    Answer::None(_)
                )
        };
        let is_at_risk = |variable: &Variable| {
            variable.role == Role::Tracked
                && matches!(variable.declared.domain, Domain::Range { .. })
        };
        let moves = (0..).zip(&self.automaton.moves).filter(|&(label, each)| {
            self.is_connected(each.from)
                && variables.iter().zip(self.assigned(label)).any(|(variable, value)| {
                    is_at_risk(variable) && value.is_some_and(|it| may_leave(label, variable, &it))
                })
        });
        let hazards: IndexSet<_> = moves.map(|(_, each)| Hazard::Range(each.transition)).collect();
        Vec::from_iter(hazards)
    }

    /// Adds calls to those tried and explores again. Nothing changes, and the answer is false, if none
    /// is new or they lead to more than `limit` configurations.
    fn learn(&mut self, lessons: Vec<Lesson>, limit: usize) -> Result<bool, Stop> {
        let before = self.learnt_counts();
        for Lesson { label, inputs } in lessons {
            let learnt = &mut self.automaton.offer_mut(label).learnt;
            if !learnt.contains(&inputs) {
                learnt.push(inputs);
            }
        }
        if self.learnt_counts() == before {
            return Ok(false);
        }
        let fits = self.explore_again(limit)?;
        if !fits {
            self.forget(&before);
            self.compile()?;
        }
        Ok(fits)
    }

    fn learnt_counts(&self) -> Vec<usize> {
        self.automaton.steps.iter().flatten().map(|offer| offer.learnt.len()).collect()
    }

    fn forget(&mut self, counts: &[usize]) {
        let offers = self.automaton.steps.iter_mut().flatten();
        offers.zip(counts).for_each(|(offer, &count)| offer.learnt.truncate(count));
    }

    fn compile(&mut self) -> Result<(), Stop> {
        let compiled = self.automaton.compile_natively(self.job.options.engine);
        compiled.map_err(|refusal| Stop::Obstacle(Obstacle::Refused(refusal)))
    }

    /// Changes nothing, and says so, if there are more than `limit` configurations.
    fn explore_again(&mut self, limit: usize) -> Result<bool, Stop> {
        self.compile()?;
        let explored = explore(self.job, self.machine, &self.automaton, &self.start, limit);
        let Some(exploration) = explored.map_err(Stop::Obstacle)? else { return Ok(false) };
        self.exploration = exploration;
        self.take_stock();
        if self.exploration.mistakes.is_empty() { Ok(true) } else { Err(Stop::Mistaken) }
    }

    /// The `auto` transitions that lie on a cycle of such.
    pub(super) fn cyclic_autos(&self) -> Vec<Label> {
        let moves = (0..).zip(&self.automaton.moves);
        self.cycles_among(moves.filter(|(_, each)| each.is_auto).map(|(label, _)| label).collect())
    }

    /// Those of some moves that lie on a cycle of them.
    pub(super) fn cycles_among(&self, mut labels: Vec<Label>) -> Vec<Label> {
        let edges = |label: Label| {
            let taken = self.automaton.moves[label as usize];
            super::entries(self.machine, taken).map(move |to| (taken.from, to))
        };
        let graph = DiGraphMap::<_, ()>::from_edges(labels.iter().flat_map(|&label| edges(label)));
        let mut component_of = vec![0; self.machine.states.len()];
        for (component, states) in petgraph::algo::kosaraju_scc(&graph).into_iter().enumerate() {
            states.into_iter().for_each(|state| component_of[state.0] = component);
        }
        labels.retain(|&label| {
            edges(label).any(|(from, to)| component_of[from.0] == component_of[to.0])
        });
        labels
    }
}

fn firing(label: Label) -> Question {
    Question::Fire(vec![vec![label]])
}
