//! Transitions whose checks a requirement forbids, for any inputs that the transition allows.
//!
//! The solver proposes a call in which a check and a requirement can differ. The call is then made
//! on the machine, to see whether they must.

use rustc_hash::FxHashSet;

use crate::diagnostic::Diagnostic;
use crate::engine::machine::{Input, Interpreter, Label};
use crate::model::{Call, Expression, Logic, Place, Trigger};
use crate::solve::{Answer, Literal};
use crate::space::Inquiry;
use crate::space::machine::{Reach, checks_after};
use crate::verify::clash::forbidden;

pub(super) fn check(reach: &Reach, diagnostics: &mut Vec<Diagnostic>) {
    for (index, transition) in reach.machine.transitions.iter().enumerate() {
        let Trigger::Call(call) = &transition.trigger else { continue };
        let mut labels = reach.labels_of(index).filter(|&label| reach.has_move(label));
        diagnostics.extend(labels.find_map(|label| Search::new(reach, label, call)?.run()));
    }
}

struct Search<'a> {
    reach: &'a Reach<'a>,
    label: Label,
    call: &'a Call,
    /// About the variables before the step, the inputs that are free, and the system's reply.
    inquiry: Inquiry,
    is_allowed: Literal,
    /// Each way for a reply to meet the checks and not a requirement, or the reverse.
    differences: Vec<Literal>,
}

impl<'a> Search<'a> {
    /// `None` if no requirement speaks of what the move checks.
    fn new(reach: &'a Reach<'a>, label: Label, call: &'a Call) -> Option<Self> {
        let (model, machine) = (reach.job.model, reach.machine);
        let (action, transition) = (&model[call.action], reach.transition(label));
        action.requirements.first()?;
        let with_arguments = |expression: &Expression| {
            expression.substitute(&mut |place| match place {
                Place::Input(input) if !is_free(reach, label, input) => {
                    call.arguments[input].clone().or(action.inputs[input].default.clone())
                }
                _ => None,
            })
        };
        let checks = checks_before(reach, label).map(|check| with_arguments(&check));
        let checks = checks.reduce(|left, right| Expression::logic(Logic::And, left, right))?;
        let named: FxHashSet<_> = checks.named().collect();

        let mut demands = Vec::new();
        for requirement in action.requirements.iter().map(|&id| &model[id]) {
            for side in [true, false].into_iter().filter(|_| requirement.given.is_empty()) {
                let when = requirement.when.as_ref().map(with_arguments);
                let when = when.map(|when| if side { when } else { when.negated() });
                let effects = requirement.consequences(side);
                let effects = effects.filter(|effect| effect.named().any(|it| named.contains(&it)));
                demands.extend(effects.map(|effect| (when.clone(), with_arguments(effect))));
            }
        }
        demands.first()?;
        let guards: Vec<_> =
            transition.guard.iter().chain(&action.requires).map(with_arguments).collect();
        let demanded = demands.iter().flat_map(|(when, effect)| when.iter().chain([effect]));
        let all: Vec<_> = guards.iter().chain([&checks]).chain(demanded).collect();
        let declared = |place| match place {
            Place::Variable(index) => Some(machine.variables[index].declared.clone()),
            _ => model.type_in_call(Some(call.action), place),
        };
        let mut inquiry = Inquiry::new(reach.job, &all, declared);
        let guards: Vec<_> = guards.iter().map(|guard| inquiry.holds(guard)).collect();
        let (is_allowed, mut differences) = (inquiry.solver.all(guards), Vec::new());
        for (when, effect) in &demands {
            let applies = when.as_ref().map_or(Literal::TRUE, |when| inquiry.holds(when));
            let is_alike =
                |check: &&Expression| check.named().any(|it| effect.named().any(|own| own == it));
            let alike = checks.conjuncts().into_iter().filter(is_alike);
            let alike: Vec<_> = alike.map(|check| inquiry.holds(check)).collect();
            let (is_expected, is_met) = (inquiry.solver.all(alike), inquiry.holds(effect));
            let ways = [[applies, is_expected, !is_met], [applies, !is_expected, is_met]];
            differences.extend(ways.map(|way| inquiry.solver.all(way)));
        }
        Some(Self { reach, label, call, inquiry, is_allowed, differences })
    }

    fn run(mut self) -> Option<Diagnostic> {
        /// Those that differ in what is read, the nearest first.
        const MOST_CONFIGURATIONS: usize = 4096;
        let (reach, differs) = (self.reach, self.inquiry.solver.any(self.differences.clone()));
        if let Answer::None(_) = self.inquiry.solver.solve(&[self.is_allowed, differs]) {
            return None;
        }
        let (automaton, mut seen) = (&reach.automaton, FxHashSet::default());
        let source = automaton.moves[self.label as usize].from;
        for from in reach.nearest().filter(|it| automaton.layout.state_of(it) == source) {
            let pins = (0..reach.machine.variables.len()).filter_map(|index| {
                let value = automaton.value(reach.machine, index, from)?;
                Some(self.inquiry.equals(Place::Variable(index), &value))
            });
            let pins: Vec<_> = pins.collect();
            let is_there = self.inquiry.solver.all(pins);
            if !seen.insert(is_there) {
                continue;
            }
            let found = self.search(from, is_there);
            if found.is_some() || seen.len() == MOST_CONFIGURATIONS {
                return found;
            }
        }
        None
    }

    fn search(&mut self, from: &[u64], is_there: Literal) -> Option<Diagnostic> {
        let mut untried = self.differences.clone();
        loop {
            let solver = &mut self.inquiry.solver;
            let differs = solver.any(untried.iter().copied());
            let Answer::Witness(witness) = solver.solve(&[self.is_allowed, is_there, differs])
            else {
                return None;
            };
            untried.retain(|&difference| !solver.is_true(difference));
            if let found @ Some(_) = self.confirm(from, &witness) {
                return found;
            }
        }
    }

    fn confirm(&self, from: &[u64], witness: &[i64]) -> Option<Diagnostic> {
        let (reach, automaton) = (self.reach, &self.reach.automaton);
        let (offer, mut texts, mut inputs) =
            (automaton.offer(self.label), automaton.texts.clone(), None);
        automaton.interpreter().each_firing(from, offer, &mut |tried, step| {
            inputs = step.is_ok_and(|step| step.chain[0] == self.label).then(|| tried.to_vec());
            inputs.is_none()
        });
        let mut inputs = inputs?;
        let written = 0..self.call.arguments.len();
        let proposed: Vec<_> =
            written.map(|it| self.inquiry.value(Place::Input(it), witness)).collect();
        let spread = &reach.job.model.flat()[self.call.action].input_spread;
        for (word, proposed) in inputs.iter_mut().zip(spread.scatter(&proposed)) {
            *word = proposed.map_or(*word, |value| texts.word(&value));
        }
        let step = Interpreter { automaton, texts: &texts }.call(from, offer, &inputs).ok()??;
        automaton.left_out(&step.chain).is_none().then_some(())?;
        let mut run = reach.narrator().at(from).with_held_unknown();
        let (place, arguments) = (run.describe(), run.arguments(offer, &inputs, &texts).ok()?);
        let checks = run.advance(&step, &arguments, false).ok()?;
        let checks: Vec<_> = checks.iter().map(|check| &check.condition).collect();
        let warning = forbidden(reach.job, self.call.action, &arguments, &checks)?;
        Some(warning.note(format!("`{}` makes it in {place}", reach.machine.header.name)))
    }
}

fn is_free(reach: &Reach, label: Label, input: usize) -> bool {
    let Trigger::Call(call) = &reach.transition(label).trigger else { return false };
    let (offer, spread) =
        (reach.automaton.offer(label), &reach.job.model.flat()[call.action].input_spread);
    spread
        .with_leaves(input)
        .any(|at| matches!(offer.inputs[at], Input::Chosen(_) | Input::Idle(_)))
}

/// The checks after a move, in terms of the variables before it.
fn checks_before<'a>(reach: &'a Reach, label: Label) -> impl Iterator<Item = Expression> + 'a {
    let transition = reach.transition(label);
    let mut assigned = vec![None::<Expression>; reach.machine.variables.len()];
    let before = |expression: &Expression, assigned: &[Option<Expression>]| {
        expression.substitute(&mut |place| match place {
            Place::Variable(index) => assigned[index].clone(),
            Place::OldVariable(index) => {
                let scalar = reach.machine.variables[index].declared.scalar;
                Some(Expression::read(Place::Variable(index), "", scalar, expression.span))
            }
            _ => None,
        })
    };
    for assignment in &transition.assignments {
        assigned[assignment.variable] = Some(before(&assignment.value, &assigned));
    }
    let target = reach.automaton.moves[label as usize].to;
    checks_after(reach.machine, transition, target).map(move |check| before(check, &assigned))
}
