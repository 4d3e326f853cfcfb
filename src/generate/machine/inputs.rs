//! Picks inputs under which a transition's `expect` asks something of the system.
//!
//! With `key: false`, every system passes `key implies closed`. So until each part of an `expect` has
//! been checked once, other inputs that give the same step are looked for.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::engine::machine::{Label, Step};
use crate::ir::Texts;
use crate::model::{Comparison, Expression, Place};
use crate::solve::Answer;
use crate::space::machine::{Probe, Proposal, Reach};

/// How often the solver is asked in vain about one transition.
const MOST_FAILURES: usize = 16;

/// What the tests so far have checked.
#[derive(Clone, Default)]
pub(super) struct Checked {
    /// Each is a transition, and a position among the conjuncts of its `expect`.
    parts: FxHashSet<(usize, usize)>,
    failures: FxHashMap<usize, usize>,
}

/// A step, and the inputs that it has unless others check more.
#[derive(Clone, Copy)]
pub(super) struct Attempt<'a> {
    pub reach: &'a Reach<'a>,
    pub from: &'a [u64],
    pub step: &'a Step,
    pub inputs: &'a [i64],
    pub texts: &'a Texts,
}

impl Checked {
    /// Inputs that give the same step and check more that is new, if there are any. What the better of
    /// the two checks counts as checked from now on.
    pub fn improve(&mut self, attempt: Attempt) -> Option<Proposal> {
        let (reach, label) = (attempt.reach, attempt.step.chain[0]);
        reach.automaton.registers.is_none().then_some(())?;
        let transition = reach.automaton.moves[label as usize].transition;
        let is_free = |place| matches!(place, Place::Input(input) if reach.is_free(label, input));
        let expect =
            reach.transition(label).expect.as_ref().filter(|it| it.places().any(is_free))?;
        let mut unchecked: Vec<_> = expect.conjuncts().into_iter().enumerate().collect();
        unchecked.retain(|&(at, part)| {
            !self.parts.contains(&(transition, at))
                && part.places().any(is_free)
                && part.named().next().is_some()
        });
        let failures = self.failures.entry(transition).or_default();
        if unchecked.is_empty() || *failures == MOST_FAILURES {
            return None;
        }
        let assigned = reach.assigned(label);
        let parts: Vec<_> =
            unchecked.iter().map(|(_, part)| reach.before(label, part, &assigned)).collect();
        let mut made = attempt.makes(&parts);
        let count = |made: &[bool]| made.iter().filter(|&&is_made| is_made).count();
        let mut better = None;
        if made.contains(&false) {
            better =
                attempt.search(&parts, &assigned).filter(|Proposal { inputs, texts, .. }| {
                    let own = Attempt { inputs, texts, ..attempt }.makes(&parts);
                    let is_better = count(&own) > count(&made);
                    if is_better {
                        made = own;
                    }
                    is_better
                });
            *failures += usize::from(better.is_none());
        }
        let checked = unchecked.iter().zip(made).filter(|(_, is_made)| *is_made);
        self.parts.extend(checked.map(|((at, _), _)| (transition, *at)));
        better
    }
}

impl Attempt<'_> {
    fn label(self) -> Label {
        self.step.chain[0]
    }

    fn arguments(self) -> Vec<Expression> {
        let run = self.reach.narrator().at(self.from).with_held_unknown();
        let offer = self.reach.automaton.offer(self.label());
        run.arguments(offer, self.inputs, self.texts).unwrap_or_default()
    }

    /// For each check, whether it is left to the system once the inputs and variables are filled in.
    fn makes(self, checks: &[Expression]) -> Vec<bool> {
        let (Reach { machine, automaton, .. }, arguments) = (self.reach, self.arguments());
        let is_made = |check: &Expression| {
            let filled = check.substitute(&mut |place| match place {
                Place::Input(input) => arguments.get(input).cloned(),
                Place::Variable(index) => Some(Expression::constant(
                    automaton.value(machine, index, self.from)?,
                    check.span,
                )),
                _ => None,
            });
            filled.fold().is_ok_and(|folded| folded.truth().is_none())
        };
        checks.iter().map(is_made).collect()
    }

    /// A call in which some reply would fail each check, as far as they allow that together. The
    /// inputs stay as they are where they can.
    fn search(self, checks: &[Expression], assigned: &[Option<Expression>]) -> Option<Proposal> {
        let (reach, label, arguments) = (self.reach, self.label(), self.arguments());
        let is_known = |value: &&Expression| value.places().all(|place| reach.is_known(place));
        let reads_input = |it: &&Expression| it.places().any(|it| matches!(it, Place::Input(_)));
        // The tour goes on from this step's target, so the assignments must come out the same.
        let stays = assigned.iter().flatten().filter(is_known).filter(reads_input).map(|value| {
            Expression::compare(Comparison::Equal, value.clone(), value.with_arguments(&arguments))
        });
        let stays: Vec<_> = stays.collect();
        let all: Vec<_> = checks.iter().chain(&stays).collect();
        let action = reach.call_of(label).map(|call| call.action);
        let declared = |place| {
            let declared = reach.job.model.type_in_call(action, place);
            declared.filter(|declared| declared.structure().is_some())
        };
        let mut probe = Probe::new(reach, label, &all, declared);
        let mut wanted = vec![probe.is_allowed, probe.is_at(self.from)];
        let inquiry = &mut probe.inquiry;
        inquiry.solver.budget /= 10;
        wanted.extend(stays.iter().map(|condition| inquiry.holds(condition)));
        let mut wishes: Vec<_> =
            checks.iter().map(|check| inquiry.holds(&check.clone().negated())).collect();
        for (input, argument) in arguments.iter().enumerate() {
            wishes.extend(argument.value().map(|value| inquiry.equals(Place::Input(input), value)));
        }
        wishes.extend(inquiry.is_modest());
        let Answer::Witness(witness) = inquiry.solve_wishing(&wanted, &wishes) else { return None };
        let proposal =
            probe.propose_beside(self.from, &witness, self.inputs.to_vec(), self.texts.clone());
        proposal.filter(|proposal| proposal.step == *self.step)
    }
}
