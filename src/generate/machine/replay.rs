//! Turns a sequence of calls into a test, by running it on the machine.
//!
//! The searches come through here, and so can calls from anywhere else: an earlier suite, or a
//! failing run that is being shortened.

use std::borrow::Cow;

use super::network::cost;
use crate::diagnostic::Diagnostic;
use crate::engine::machine::{self, Chain, Input, Interpreter, Offer};
use crate::generate::builder::{Expect, TestBuilder};
use crate::ir::{Node, Texts};
use crate::model::{Call, Expression, Place, Role, Trigger, Value};
use crate::suite::{Check, KeptKind, KeptStep, Movement, Step, StepKind, Test};
use crate::verify::machine::{Expectation, Reach, Run};

pub(super) struct Replay<'a> {
    reach: &'a Reach<'a>,
    run: Run<'a>,
    builder: TestBuilder<'a>,
    texts: Cow<'a, Texts>,
    /// The transitions of each step so far.
    pub chains: Vec<Chain>,
}

impl<'a> Replay<'a> {
    /// A fresh system, after the initial state's `auto` transitions.
    pub fn new(reach: &'a Reach<'a>) -> Result<Self, Diagnostic> {
        let mut run = reach.narrator().at(&reach.automaton.initial);
        let mut builder = TestBuilder::new(reach.job.model);
        let checks = run.advance(&reach.start, &[], true)?.into_iter();
        builder.test.start = checks.filter(|it| !reads_latest(&it.0)).map(check).collect();
        let opening = reach.start.chain.iter().flat_map(|&label| &reach.transition(label).covers);
        builder.test.covers = opening.copied().collect();
        let texts = Cow::Borrowed(&reach.automaton.texts);
        Ok(Self { reach, run, builder, texts, chains: Vec::new() })
    }

    /// Takes the step that a call, a wait or an edge gives, and says whether the machine allows it.
    /// Parallel edges, and calls that differ only in earlier outputs, are stored alike: of those it
    /// takes the one that `uses`, a count for each move, shows to have been taken least.
    pub fn apply(&mut self, stored: &KeptStep, uses: &mut [u32]) -> Result<bool, Diagnostic> {
        let Reach { machine, automaton, .. } = self.reach;
        let offers = automaton.steps[self.run.state().0].iter();
        let steps = offers.filter_map(|offer| {
            let inputs = self.inputs(offer, &stored.kind)?;
            let interpreter = Interpreter { automaton, texts: &self.texts };
            let step = interpreter.call(&self.run.configuration, offer, &inputs).ok()??;
            let arrival = &machine[automaton.layout.state_of(&step.target)].header.name;
            let is_meant = !matches!(stored.kind, KeptKind::Edge)
                || stored.to.as_ref().is_none_or(|name| name == arrival);
            (is_meant && automaton.left_out(&step.chain).is_none()).then_some((step, inputs))
        });
        let Some((step, inputs)) = steps.min_by_key(|it| uses[it.0.chain[0] as usize]) else {
            return Ok(false);
        };
        uses[step.chain[0] as usize] += 1;
        self.take(step, &inputs).map(|()| true)
    }

    /// A word for each input, if the offer is of this kind of step.
    fn inputs(&mut self, offer: &Offer, kind: &KeptKind) -> Option<Vec<i64>> {
        let trigger = &self.reach.machine.transitions[offer.transition].trigger;
        let (action, arguments) = match (trigger, kind) {
            (Trigger::Plain, KeptKind::Edge) => return Some(Vec::new()),
            (Trigger::Wait(own), KeptKind::Wait(asked)) => return (own == asked).then(Vec::new),
            (Trigger::Call(call), KeptKind::Call { action, arguments })
                if call.action == *action =>
            {
                (&self.run.model[*action], arguments)
            }
            _ => return None,
        };
        let inputs = action.inputs.iter().zip(&offer.inputs).zip(arguments);
        let each = inputs.map(|((port, input), passed)| match (input, passed) {
            (Input::Opaque(_), None) => Some(0),
            (Input::Idle(word) | Input::Given(Node::Constant(word)), None) => Some(*word),
            (Input::Opaque(_), Some(_)) | (_, None) => None,
            (_, Some(value)) => (matches!(input, Input::Given(_)) || port.declared.contains(value))
                .then(|| value.word().unwrap_or_else(|| self.texts.to_mut().word(value))),
        });
        each.collect()
    }

    /// Takes a step that the machine has from here, with inputs that give it.
    pub fn take(&mut self, step: machine::Step, inputs: &[i64]) -> Result<(), Diagnostic> {
        let Self { reach, run, builder, texts, .. } = self;
        let (from, transition) = (run.state(), reach.transition(step.chain[0]));
        let arguments = run.arguments(reach.automaton.offer(step.chain[0]), inputs, texts)?;
        let mut checks = Vec::new();
        for expectation in run.advance(&step, &arguments, false)? {
            if !reads_latest(&expectation.0) {
                checks.push(check(expectation));
                continue;
            }
            let resolved = builder.checks(&expectation.0)?.into_iter();
            checks.extend(resolved.map(|each| check((each.condition, expectation.1))));
        }
        let name = |state| reach.machine[state].header.name.clone();
        let movement = Movement { from: name(from), to: name(run.state()) };
        let values = run.values.iter_mut().zip(&reach.machine.variables);
        let mut held: Vec<_> =
            values.filter(|it| it.1.role == Role::Held).flat_map(|it| it.0).collect();
        for value in &mut held {
            **value = builder.resolve(value)?;
        }

        let added = match &transition.trigger {
            Trigger::Call(Call { action, .. }) => {
                let call =
                    Call { action: *action, arguments: arguments.into_iter().map(Some).collect() };
                let nothing = Expression::constant(Value::Bool(true), transition.span);
                let expect = if transition.expect.is_some() {
                    Expect::Own(&nothing)
                } else {
                    Expect::Requirements(None)
                };
                builder.call(&call, expect, transition.span)?
            }
            Trigger::Wait(duration) => {
                builder.push(Step::new(StepKind::Wait(*duration), transition.span))
            }
            Trigger::Plain | Trigger::Auto => {
                builder.push(Step::new(StepKind::Edge, transition.span))
            }
        };
        checks.retain(|new| added.expect.iter().all(|old| old.condition != new.condition));
        added.expect.reserve_exact(checks.len());
        added.expect.append(&mut checks);
        added.movement = Some(movement);
        for id in step.chain.iter().flat_map(|&label| &reach.transition(label).covers) {
            if !added.covers.contains(id) {
                added.covers.push(*id);
            }
        }
        if let Trigger::Call(call) = &transition.trigger {
            for value in held {
                *value = value.substitute(&mut |place| {
                    let Place::Output(output) = place else { return None };
                    Some(builder.output(builder.last_index(), call.action, output))
                });
            }
        }
        self.chains.push(step.chain);
        Ok(())
    }

    /// Whether the steps so far are a whole test: they end where one may, within the limit.
    pub fn is_whole(&self) -> bool {
        self.reach.is_end(self.run.state())
            && self.reach.machine.limit.is_none_or(|limit| self.chains.len() as u64 <= limit)
    }

    pub fn cost(&self) -> u64 {
        let chains = self.chains.iter().chain([&self.reach.start.chain]);
        self.reach.machine.reset_cost + chains.map(|chain| cost(self.reach, chain)).sum::<u64>()
    }

    pub fn finish(self, name: String) -> Test {
        let mut test = self.builder.finish(name);
        test.steps.shrink_to_fit();
        test
    }
}

fn check((condition, covers): Expectation) -> Check {
    Check { condition, covers: covers.to_vec() }
}

fn reads_latest(expression: &Expression) -> bool {
    expression.places().any(|place| matches!(place, Place::Latest { .. }))
}
