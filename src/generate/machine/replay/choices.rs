//! Steps whose replies the system chooses: the checks that tell a wrong reply from another allowed
//! one, and the way back from a planned reply to the real one.

use super::{Replay, check};
use crate::diagnostic::Diagnostic;
use crate::engine::machine::{self, Input, Offer};
use crate::generate::builder::{TestBuilder, reads_latest};
use crate::model::{Expression, Logic, Value};
use crate::space::machine::simulation::Call;
use crate::space::machine::{Choice, Conditions, Run, with_open_replies};
use crate::suite::{Check, CheckOrigin};
use crate::verify::machine::problem::diagnostic;

/// One such step of a replay.
pub(super) struct Fork {
    choice: Choice,
    pub replies: Vec<(usize, Value)>,
    /// The machine's checks for whichever value it stores, if they can be put so. A test that ends
    /// here then need not depend on that value.
    open_checks: Option<Vec<Check>>,
    /// Its index in the test, and how many of its checks come from the requirements.
    step: usize,
    required: usize,
}

/// Where a replay stood.
pub(crate) struct Mark<'a> {
    run: Run<'a>,
    builder: TestBuilder<'a>,
    steps: usize,
    calls: usize,
    forks: usize,
}

impl Fork {
    pub fn new(
        run: &Run,
        offer: &Offer,
        step: &machine::Step,
        (inputs, arguments): (&[i64], &[Expression]),
    ) -> Option<Self> {
        let choice = run.choice(offer, step, arguments)?;
        let action = &run.model[run.machine.transition(offer.transition).action()?];
        let values = arguments[action.replies.inputs()].iter().filter_map(|it| it.value().cloned());
        let replies = action.replies.outputs.iter().copied().zip(values).collect();
        let open_checks = || {
            let mut run = Some(run).filter(|run| settles_alike(run, offer, step, inputs))?.clone();
            let checks = run.advance(step, &with_open_replies(action, arguments), false).ok()?;
            let is_plain =
                run.named.is_empty() && !checks.iter().any(|it| reads_latest(&it.condition));
            is_plain.then(|| checks.into_iter().map(check).collect())
        };
        Some(Self { choice, replies, open_checks: open_checks(), step: 0, required: 0 })
    }

    pub fn at(self, step: usize, required: usize) -> Self {
        Self { step, required, ..self }
    }

    /// The exception that the step goes by is one that it expects.
    pub fn raising(&self) -> Option<Check> {
        Some(Check::new(self.choice.raising.clone()?, Vec::new()))
    }
}

/// Whether the same `auto` transitions follow a step whichever value it stores.
fn settles_alike(run: &Run, offer: &Offer, step: &machine::Step, inputs: &[i64]) -> bool {
    const MOST_REPLIES: usize = 512;
    let (automaton, from) = (run.automaton, &run.configuration);
    let is_whole =
        |&at: &usize| matches!(&offer.inputs[at], Input::Chosen(it) if it.sampled.is_none());
    let (interpreter, mut tried) = (automaton.interpreter(), 0);
    let mut is_alike = |slots: &[i64]| {
        tried += 1;
        let other = interpreter.call(from, offer, &slots[automaton.layout.variables.len()..]);
        // A reply that takes another transition is another choice.
        let agrees =
            |other: machine::Step| other.chain[0] != step.chain[0] || other.chain == step.chain;
        tried <= MOST_REPLIES && other.is_ok_and(|other| other.is_none_or(agrees))
    };
    let slots = || Vec::from_iter(automaton.layout.unpack(from).chain(inputs.iter().copied()));
    !automaton.has_autos()
        || offer.replies.iter().all(is_whole)
            && interpreter.each_reply(offer, &slots(), &mut is_alike)
}

fn allowed(condition: Expression) -> Check {
    Check { origin: CheckOrigin::Allowed, ..Check::new(condition, Vec::new()) }
}

impl<'a> Replay<'a> {
    pub(super) fn add_choice_checks(&mut self) {
        let (steps, mut known) = (&mut self.builder.test.steps, Vec::<(Choice, Conditions)>::new());
        for fork in std::mem::take(&mut self.forks) {
            let settled =
                known.iter().position(|(choice, _)| *choice == fork.choice).unwrap_or_else(|| {
                    known.push((fork.choice.clone(), fork.choice.conditions(self.reach.job)));
                    known.len() - 1
                });
            let Conditions { allowed: demands, mut way, stored } = known[settled].1.clone();
            let (is_last, raising) = (fork.step + 1 == steps.len(), fork.raising());
            let expect = &mut steps[fork.step].expect;
            match fork.open_checks.filter(|_| is_last && !stored.is_empty()) {
                Some(open) => _ = expect.splice(fork.required.., raising.into_iter().chain(open)),
                None => way.extend(stored),
            }
            let choice =
                way.into_iter().reduce(|all, part| Expression::logic(Logic::And, all, part));
            let choice = choice.map(|it| Check { origin: CheckOrigin::Choice, ..allowed(it) });
            expect.splice(..0, demands.into_iter().map(allowed).chain(choice));
        }
    }

    /// What the machine asks of the reply to the latest step.
    pub fn demands_on_reply(&self) -> Vec<Check> {
        let last = self.forks.last().into_iter();
        last.flat_map(|fork| fork.choice.all_demands(self.reach.job)).map(allowed).collect()
    }

    pub fn mark(&mut self) -> Mark<'a> {
        Mark {
            run: self.run.clone(),
            builder: self.builder.without_steps(),
            steps: self.builder.test.steps.len(),
            calls: self.chains.len(),
            forks: self.forks.len(),
        }
    }

    pub fn rewind(&mut self, mark: &Mark<'a>) {
        self.run = mark.run.clone();
        self.builder.rewind(mark.builder.clone(), mark.steps);
        self.plan = self.plan.prefix(mark.calls as u32);
        self.chains.truncate(mark.calls);
        self.forks.truncate(mark.forks);
    }

    fn offers_for(&self, call: &Call) -> impl Iterator<Item = &'a Offer> + use<'a> {
        let (offers, cue) = (&self.reach.automaton.steps[self.run.state().0], call.cue);
        offers.iter().filter(move |it| it.routine.as_ref().is_some_and(|it| it.recipe.cue == cue))
    }

    /// Whether the system has a say in what a call of a simulation comes to.
    pub fn has_replies(&self, call: &Call) -> bool {
        self.offers_for(call).any(|offer| !offer.replies.is_empty())
    }

    /// Takes a call of a simulation, with another reply if its own is not allowed here. Gives the call
    /// as it was taken, unless the machine has no step for it.
    pub fn follow_somehow(&mut self, call: &Call) -> Result<Option<Call>, Diagnostic> {
        if self.follow(call)? {
            return Ok(Some(call.clone()));
        }
        let (automaton, from) = (&self.reach.automaton, self.run.configuration.clone());
        let slots: Vec<_> = automaton.layout.unpack(&from).chain(call.inputs.clone()).collect();
        let (interpreter, mut found) = (automaton.interpreter(), None);
        for offer in self.offers_for(call).filter(|offer| !offer.replies.is_empty()) {
            interpreter.each_reply(offer, &slots, &mut |slots| {
                let inputs = &slots[automaton.layout.variables.len()..];
                if let (None, Ok(Some(_))) = (&found, interpreter.call(&from, offer, inputs)) {
                    found = Some(Call { inputs: inputs.into(), ..call.clone() });
                }
                found.is_none()
            });
        }
        let Some(found) = found else { return Ok(None) };
        Ok(self.follow(&found)?.then_some(found))
    }

    /// The latest call with the reply that the system really gave, unless that lies outside its type.
    /// `given` has no value for an output of a call that raised.
    pub fn with_reply(&self, call: &Call, given: impl Fn(usize) -> Option<Value>) -> Option<Call> {
        let (automaton, model) = (&self.reach.automaton, self.reach.job.model);
        let offer = automaton.offer_of(self.chains.last()?);
        let id = self.reach.machine.transition(offer.transition).action()?;
        let (action, flat) = (&model[id], &model.flat()[id]);
        let mut values = vec![None; action.passed().len()];
        for port in action.replies.outputs.iter().map(|&output| (output, &action.outputs[output])) {
            let value = given(port.0).unwrap_or_else(|| port.1.declared.first());
            values.push(Some(port.1.declared.contains(&value).then_some(value)?));
        }
        let mut real = call.clone();
        for (position, value) in flat.input_spread.scatter(&values).into_iter().enumerate() {
            if let (Some(value), Input::Chosen(_)) = (value, &offer.inputs[position]) {
                real.inputs[position] = match &value {
                    Value::String(text) => automaton.texts.make(text),
                    _ => value.word().unwrap_or_default(),
                };
            }
        }
        Some(real)
    }

    /// Whether a call that cannot be followed takes a `bounded` variable out of its range. It is an error
    /// if it shows a mistake in the spec.
    pub fn is_past_the_spec(&self, call: &Call) -> Result<bool, Diagnostic> {
        let (interpreter, from) = (self.reach.automaton.interpreter(), &self.run.configuration);
        let mut steps = self.offers_for(call).filter_map(|offer| {
            let step = interpreter.call(from, offer, &call.inputs).transpose()?;
            let made = Some((offer, &call.inputs[..]));
            Some(step.map_err(|problem| diagnostic(self.reach.narrator(), &problem, from, made)))
        });
        Ok(steps.next().transpose()?.is_some())
    }
}
