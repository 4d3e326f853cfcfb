//! Questions about one move, with its free inputs ranging over their whole types.
//!
//! They are put in terms of the variables before the move. The solver only proposes a call, which is
//! then made on the machine: another transition may win it, or `auto` transitions may follow.

use super::{Reach, checks_after};
use crate::diagnostic::Diagnostic;
use crate::engine::machine::{Input, Interpreter, Label, Step};
use crate::ir::Texts;
use crate::model::{Call, Expression, Place, Role, Trigger, Type};
use crate::solve::Literal;
use crate::space::Inquiry;

pub(crate) struct Probe<'a> {
    pub reach: &'a Reach<'a>,
    pub label: Label,
    /// About the variables before the move, the inputs that are free, and the system's reply.
    pub inquiry: Inquiry,
    /// The guard and the action's `require` lines hold.
    pub is_allowed: Literal,
}

/// A call that the solver proposed and the machine allows.
pub(crate) struct Proposal {
    pub step: Step,
    pub inputs: Vec<i64>,
    /// The automaton's, and any that the inputs add.
    pub texts: Texts,
}

/// Such a call, made as a test would make it.
pub(crate) struct Rehearsal {
    /// The configuration that it is made in, for a message.
    pub place: String,
    pub arguments: Vec<Expression>,
    /// With the inputs and variables filled in, or else the mistake that one of them makes.
    pub checks: Result<Vec<Expression>, Diagnostic>,
}

impl<'a> Reach<'a> {
    pub fn call_of(&self, label: Label) -> Option<&'a Call> {
        match &self.transition(label).trigger {
            Trigger::Call(call) => Some(call),
            _ => None,
        }
    }

    /// Whether the generator picks this input of a move's call.
    pub fn is_free(&self, label: Label, input: usize) -> bool {
        let Some(call) = self.call_of(label) else { return false };
        let spread = &self.job.model.flat()[call.action].input_spread;
        let inputs = &self.automaton.offer(label).inputs;
        spread.with_leaves(input).any(|at| matches!(inputs[at], Input::Chosen(_) | Input::Idle(_)))
    }

    /// What a move passes for an input that is not free.
    fn argument(&self, label: Label, input: usize) -> Option<Expression> {
        let call = self.call_of(label).filter(|_| !self.is_free(label, input))?;
        let default = &self.job.model[call.action].inputs[input].default;
        call.arguments[input].clone().or(default.clone())
    }

    /// A copy with a move's arguments in place of the inputs that are not free.
    pub fn with_arguments(&self, label: Label, expression: &Expression) -> Expression {
        expression.substitute(&mut |place| match place {
            Place::Input(input) => self.argument(label, input),
            _ => None,
        })
    }

    /// What the move assigns to each variable, in terms of the variables before it.
    pub fn assigned(&self, label: Label) -> Vec<Option<Expression>> {
        let mut assigned = vec![None; self.machine.variables.len()];
        for assignment in &self.transition(label).assignments {
            assigned[assignment.variable] = Some(self.before(label, &assignment.value, &assigned));
        }
        assigned
    }

    /// An expression that is worked out after these assignments, in terms of the variables before them.
    pub fn before(
        &self,
        label: Label,
        expression: &Expression,
        assigned: &[Option<Expression>],
    ) -> Expression {
        expression.substitute(&mut |place| match place {
            Place::Variable(index) => assigned[index].clone(),
            Place::OldVariable(index) => {
                let scalar = self.machine.variables[index].declared.scalar;
                Some(Expression::read(Place::Variable(index), "", scalar, expression.span))
            }
            Place::Input(input) => self.argument(label, input),
            _ => None,
        })
    }

    /// The checks after a move, in terms of the variables before it.
    pub fn checks_before(&self, label: Label) -> Vec<Expression> {
        let (assigned, target) = (self.assigned(label), self.automaton.moves[label as usize].to);
        let checks = checks_after(self.machine, self.transition(label), target);
        checks.map(|check| self.before(label, check, &assigned)).collect()
    }

    /// Whether the configuration or the call gives the place its value, and not the system.
    pub fn is_known(&self, place: Place) -> bool {
        match place {
            Place::Variable(index) => self.machine.variables[index].role != Role::Held,
            _ => matches!(place, Place::Input(_)),
        }
    }
}

impl<'a> Probe<'a> {
    /// `declared` gives the types of the places that the system decides.
    pub fn new(
        reach: &'a Reach<'a>,
        label: Label,
        expressions: &[&Expression],
        declared: impl Fn(Place) -> Option<Type>,
    ) -> Self {
        let (model, action) = (reach.job.model, reach.call_of(label).map(|call| call.action));
        let requires = action.into_iter().flat_map(|action| &model[action].requires);
        let guards = reach.transition(label).guard.iter().chain(requires);
        let guards: Vec<_> = guards.map(|guard| reach.with_arguments(label, guard)).collect();
        let all: Vec<_> = guards.iter().chain(expressions.iter().copied()).collect();
        let mut inquiry = Inquiry::new(reach.job, &all, |place| match place {
            Place::Variable(index) if reach.is_known(place) => {
                Some(reach.machine.variables[index].declared.clone())
            }
            Place::Input(_) => model.type_in_call(action, place),
            _ => declared(place),
        });
        let guards: Vec<_> = guards.iter().map(|guard| inquiry.holds(guard)).collect();
        let is_allowed = inquiry.solver.all(guards);
        Self { reach, label, inquiry, is_allowed }
    }

    /// Whether the variables have their values in this configuration.
    pub fn is_at(&mut self, configuration: &[u64]) -> Literal {
        let Reach { machine, automaton, .. } = self.reach;
        let pins = (0..machine.variables.len()).filter_map(|index| {
            let place = Some(Place::Variable(index)).filter(|&it| self.inquiry.reads(it))?;
            Some(self.inquiry.equals(place, &automaton.value(machine, index, configuration)?))
        });
        let pins: Vec<_> = pins.collect();
        self.inquiry.solver.all(pins)
    }

    /// The first thing found in the move's configurations, of those that differ in what is read.
    pub fn find_anywhere<T>(
        &mut self,
        mut find: impl FnMut(&mut Self, &[u64], Literal) -> Option<T>,
    ) -> Option<T> {
        const MOST_CONFIGURATIONS: usize = 4096;
        let (reach, mut seen) = (self.reach, rustc_hash::FxHashSet::default());
        let source = reach.automaton.moves[self.label as usize].from;
        for from in reach.nearest().filter(|it| reach.automaton.layout.state_of(it) == source) {
            let is_there = self.is_at(from);
            if !seen.insert(is_there) {
                continue;
            }
            let found = find(self, from, is_there);
            if found.is_some() || seen.len() == MOST_CONFIGURATIONS {
                return found;
            }
        }
        None
    }

    /// Makes the call of a witness, if it fires the move.
    pub fn rehearse(&self, from: &[u64], witness: &[i64]) -> Option<Rehearsal> {
        let Proposal { step, inputs, texts } = self.propose(from, witness)?;
        let mut run = self.reach.narrator().at(from).with_held_unknown();
        let (place, offer) = (run.describe(), self.reach.automaton.offer(self.label));
        let arguments = run.arguments(offer, &inputs, &texts).ok()?;
        let checks = run.advance(&step, &arguments, false);
        let checks = checks.map(|checks| checks.into_iter().map(|it| it.condition).collect());
        Some(Rehearsal { place, arguments, checks })
    }

    /// The call of a witness, if it fires the move.
    fn propose(&self, from: &[u64], witness: &[i64]) -> Option<Proposal> {
        let (automaton, mut inputs) = (&self.reach.automaton, None);
        automaton.interpreter().each_firing(
            from,
            automaton.offer(self.label),
            &mut |tried, step| {
                inputs = step.is_ok_and(|step| step.chain[0] == self.label).then(|| tried.to_vec());
                inputs.is_none()
            },
        );
        self.propose_beside(from, witness, inputs?, automaton.texts.clone())
    }

    /// The same, with these words for the inputs that the witness says nothing of.
    pub fn propose_beside(
        &self,
        from: &[u64],
        witness: &[i64],
        mut inputs: Vec<i64>,
        mut texts: Texts,
    ) -> Option<Proposal> {
        let Reach { job, automaton, .. } = self.reach;
        if let Some(call) = self.reach.call_of(self.label) {
            let written = 0..call.arguments.len();
            let proposed: Vec<_> =
                written.map(|it| self.inquiry.value(Place::Input(it), witness)).collect();
            let spread = &job.model.flat()[call.action].input_spread;
            for (word, proposed) in inputs.iter_mut().zip(spread.scatter(&proposed)) {
                *word = proposed.map_or(*word, |value| texts.word(&value));
            }
        }
        let interpreter = Interpreter { automaton, texts: &texts };
        let step = interpreter.call(from, automaton.offer(self.label), &inputs).ok()??;
        (step.chain[0] == self.label).then_some(Proposal { step, inputs, texts })
    }
}
