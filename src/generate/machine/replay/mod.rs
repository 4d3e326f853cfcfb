//! Turns a sequence of calls into a test, by running it on the machine.
//!
//! The searches come through here, and so can calls from anywhere else: an earlier suite, or a
//! failing run that is being shortened.

mod choices;

use std::borrow::Cow;

use super::inputs::{Attempt, Checked};
use super::network::cost;
use crate::diagnostic::Diagnostic;
use crate::engine::machine::{self, Candidates, Chain, Input, Interpreter, Offer};
use crate::generate::builder::{Expect, TestBuilder, reads_latest};
use crate::ir::{Node, Texts};
use crate::model::{Call, Domain, Place, Scalar, Trigger};
use crate::space::machine::simulation::{self, Leg, Plan};
use crate::space::machine::{Expectation, Proposal, Reach, Run};
use crate::suite::{Check, Held, Kept, KeptKind, KeptStep, Movement, Step, StepKind, Test};

/// A step that the machine allows for a call.
struct Answer {
    step: machine::Step,
    inputs: Vec<i64>,
}

pub(crate) struct Replay<'a> {
    reach: &'a Reach<'a>,
    run: Run<'a>,
    builder: TestBuilder<'a>,
    texts: Cow<'a, Texts>,
    /// The transitions of each step so far.
    pub chains: Vec<Chain>,
    /// The same steps as a simulation takes them, if the automaton is that of one.
    pub plan: Plan,
    /// The steps whose replies the system chooses.
    forks: Vec<choices::Fork>,
}

impl<'a> Replay<'a> {
    /// A fresh system, after the initial state's `auto` transitions.
    pub fn new(reach: &'a Reach<'a>) -> Result<Self, Diagnostic> {
        let mut run = reach.narrator().at(&reach.automaton.initial);
        let mut builder = TestBuilder::new(reach.job.model);
        let checks = run.advance(&reach.start, &[], true)?.into_iter();
        builder.test.start = checks.filter(|it| !reads_latest(&it.condition)).map(check).collect();
        let opening = reach.start.chain.iter().flat_map(|&label| &reach.transition(label).covers);
        builder.test.covers = opening.copied().collect();
        let texts = Cow::Borrowed(&reach.automaton.texts);
        Ok(Self {
            reach,
            run,
            builder,
            texts,
            chains: Vec::new(),
            plan: Plan::default(),
            forks: Vec::new(),
        })
    }

    /// Takes a stored step, and says whether the machine allows it. A suite's prerequisite steps are not
    /// the machine's, and come back by themselves.
    ///
    /// Parallel edges, and calls that differ only in earlier outputs, are stored alike: of those this
    /// takes the one that `uses`, a count for each move, shows to have been taken least.
    pub fn apply_stored(
        &mut self,
        stored: &KeptStep,
        uses: &mut [u32],
    ) -> Result<bool, Diagnostic> {
        let Some(answer) = self.stored_answer(stored, uses) else { return Ok(false) };
        self.take(answer.step, &answer.inputs).map(|()| true)
    }

    /// The same for a step of an earlier suite, which is refused once a guard's boundary has moved away
    /// from its inputs: a system that kept the old limit would pass it. It is also refused if other
    /// inputs would make a check that no test has made yet.
    pub(super) fn keep(
        &mut self,
        stored: &KeptStep,
        uses: &mut [u32],
        checked: &mut Checked,
    ) -> Result<bool, Diagnostic> {
        match self.stored_answer(stored, uses) {
            Some(answer)
                if !self.has_lost_boundary(&answer)
                    && checked.improve(self.attempt(&answer.step, &answer.inputs)).is_none() =>
            {
                self.take(answer.step, &answer.inputs).map(|()| true)
            }
            _ => Ok(false),
        }
    }

    /// Takes a step with these inputs, or with others if those check more.
    pub(super) fn take_checking(
        &mut self,
        step: machine::Step,
        inputs: &[i64],
        checked: &mut Checked,
    ) -> Result<(), Diagnostic> {
        match checked.improve(self.attempt(&step, inputs)) {
            Some(Proposal { inputs, texts, .. }) => {
                self.texts = Cow::Owned(texts);
                self.take(step, &inputs)
            }
            None => self.take(step, inputs),
        }
    }

    fn attempt<'s>(&'s self, step: &'s machine::Step, inputs: &'s [i64]) -> Attempt<'s> {
        Attempt {
            reach: self.reach,
            from: &self.run.configuration,
            step,
            inputs,
            texts: &self.texts,
        }
    }

    /// Whether one of the inputs lies on no boundary, where that of a fresh test would.
    fn has_lost_boundary(&self, Answer { step, inputs }: &Answer) -> bool {
        let interpreter = Interpreter { automaton: &self.reach.automaton, texts: &self.texts };
        let (from, offer) = (&self.run.configuration, self.reach.automaton.offer(step.chain[0]));
        let Trigger::Call(call) = &self.reach.machine.transition(offer.transition).trigger else {
            return false;
        };
        let is_on_boundary = |inputs: &[i64], (position, candidates): (usize, &Candidates)| {
            let declared = &self.run.model.flat()[call.action].inputs[position].declared;
            let stride = match (&declared.domain, declared.scalar) {
                (_, Scalar::Float) => {
                    return !candidates.computed.is_empty()
                        || candidates.constants.contains(&inputs[position]);
                }
                (Domain::List(_), _) | (_, Scalar::String) => return true,
                (Domain::Range { step, .. }, _) => *step,
                _ => 1,
            };
            [-stride, stride].into_iter().any(|shift| {
                let mut beside = inputs.to_vec();
                beside[position] = beside[position].wrapping_add(shift);
                let other = interpreter.call(from, offer, &beside).ok().flatten();
                other.is_none_or(|other| other.chain[0] != step.chain[0])
            })
        };
        let inside: Vec<_> =
            offer.chosen().filter(|&input| !is_on_boundary(inputs, input)).collect();
        !inside.is_empty()
            && interpreter
                .first_inputs(from, step)
                .is_some_and(|fresh| inside.into_iter().any(|input| is_on_boundary(&fresh, input)))
    }

    fn stored_answer(&mut self, stored: &KeptStep, uses: &mut [u32]) -> Option<Answer> {
        let answers = self.answers(stored).into_iter();
        let answer = answers.min_by_key(|it| uses[it.step.chain[0] as usize])?;
        uses[answer.step.chain[0] as usize] += 1;
        Some(answer)
    }

    fn answers(&mut self, stored: &KeptStep) -> Vec<Answer> {
        let (Reach { machine, automaton, .. }, kind) = (self.reach, &stored.kind);
        let offers = automaton.steps[self.run.state().0].iter();
        let each = offers.filter_map(|offer| {
            let inputs = self.inputs(offer, stored)?;
            let interpreter = Interpreter { automaton, texts: &self.texts };
            let step = interpreter.call(&self.run.configuration, offer, &inputs).ok()??;
            let arguments = self.run.arguments(offer, &inputs, &self.texts).ok()?;
            // A stored step may be older than the machine's further regions.
            let is_arrival = |name: &str| {
                let stops = automaton.stops(machine, &step.target);
                (1..=stops.len()).any(|count| name == machine.spell_stops(&stops[..count]))
            };
            let is_meant = match kind {
                KeptKind::Edge => stored.to.as_deref().is_none_or(is_arrival),
                KeptKind::Wait(_) => true,
                KeptKind::Call { arguments: passed, .. } => (arguments.iter().zip(passed))
                    .all(|(own, passed)| passed.is_none() || own.value() == passed.as_ref()),
            };
            let is_allowed = is_meant && automaton.left_out(&step.chain).is_none();
            is_allowed.then_some(Answer { step, inputs })
        });
        each.collect()
    }

    /// A word for each input, if the offer is of this kind of step.
    fn inputs(&mut self, offer: &Offer, stored: &KeptStep) -> Option<Vec<i64>> {
        let trigger = &self.reach.machine.transition(offer.transition).trigger;
        let (action, arguments) = match (trigger, &stored.kind) {
            (Trigger::Plain, KeptKind::Edge) => return Some(Vec::new()),
            (Trigger::Wait(own), KeptKind::Wait(asked)) => return (own == asked).then(Vec::new),
            (Trigger::Call(call), KeptKind::Call { action, arguments })
                if call.action == *action =>
            {
                (&self.run.model.flat()[*action], arguments)
            }
            _ => return None,
        };
        let replies = action.replies.outputs.iter().map(|output| {
            stored.replies.iter().find(|(own, _)| own == output).map(|(_, value)| value.clone())
        });
        let arguments = Vec::from_iter(arguments.iter().cloned().chain(replies));
        let arguments = action.input_spread.scatter(&arguments);
        let inputs = action.inputs.iter().zip(&offer.inputs).zip(&arguments);
        let each = inputs.map(|((port, input), passed)| match (input, passed) {
            (Input::Opaque, _) => Some(0),
            (Input::Idle(word) | Input::Given(Node::Constant(word)), None) => Some(*word),
            (_, None) => None,
            (_, Some(value)) => (matches!(input, Input::Given(_)) || port.declared.contains(value))
                .then(|| value.word().unwrap_or_else(|| self.texts.to_mut().word(value))),
        });
        each.collect()
    }

    /// Takes the step of a call that a simulation made here, and says whether the interpreter agrees.
    pub fn follow(&mut self, call: &simulation::Call) -> Result<bool, Diagnostic> {
        let automaton = &self.reach.automaton;
        let interpreter = Interpreter { automaton, texts: &self.texts };
        let offers = automaton.steps[self.run.state().0].iter();
        let mut own = offers
            .filter(|offer| offer.routine.as_ref().is_some_and(|it| it.recipe.cue == call.cue));
        match own.find_map(|offer| {
            interpreter.call(&self.run.configuration, offer, &call.inputs).transpose()
        }) {
            Some(Ok(step)) if automaton.left_out(&step.chain).is_none() => {
                self.take(step, &call.inputs).map(|()| true)
            }
            _ => Ok(false),
        }
    }

    /// Takes a step that the machine has from here, with inputs that give it.
    pub fn take(&mut self, step: machine::Step, inputs: &[i64]) -> Result<(), Diagnostic> {
        let Self { reach, run, builder, texts, .. } = self;
        let (from, transition) = (run.place(), reach.transition(step.chain[0]));
        let offer = reach.automaton.offer_of(&step.chain);
        let arguments = run.arguments(offer, inputs, texts)?;
        simulation::Call::new(offer, inputs)
            .into_iter()
            .for_each(|call| self.plan.push(Leg::once(call)));
        let fork = choices::Fork::new(run, offer, &step, (inputs, &arguments));
        let mut checks = Vec::from_iter(fork.iter().filter_map(choices::Fork::raising));
        for expectation in run.advance(&step, &arguments, false)? {
            if !reads_latest(&expectation.condition) {
                checks.push(check(expectation));
                continue;
            }
            let resolved = builder.checks(&expectation.condition)?.into_iter();
            checks.extend(
                resolved
                    .map(|each| check(Expectation { condition: each.condition, ..expectation })),
            );
        }
        let movement = Movement { from, to: run.place(), moves: step.chain.clone() };
        let named = run.named.iter_mut().map(|named| &mut named.value);
        let remembered = run.memory.unknowns().map(|(_, value)| value);
        for value in run.values.iter_mut().flatten().chain(named).chain(remembered) {
            if value.value().is_none() {
                *value = builder.resolve(value)?;
            }
        }

        let added = match &transition.trigger {
            Trigger::Call(Call { action, .. }) => {
                let call =
                    Call { action: *action, arguments: arguments.into_iter().map(Some).collect() };
                let mut answering = step.chain.iter().map(|&label| reach.transition(label));
                let expect = if answering.any(|it| it.action().is_some() && it.expect.is_some()) {
                    Expect::Nothing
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
        let required = added.expect.len();
        added.replies = fork.iter().flat_map(|fork| fork.replies.clone()).collect();
        checks.retain(|new| added.expect.iter().all(|old| old.condition != new.condition));
        added.expect.reserve_exact(checks.len());
        added.expect.append(&mut checks);
        added.movement = reach.machine.stands_for.is_none().then_some(movement);
        for id in step.chain.iter().flat_map(|&label| &reach.transition(label).covers) {
            if !added.covers.contains(id) {
                added.covers.push(*id);
            }
        }
        self.forks.extend(fork.map(|fork| fork.at(self.builder.last_index(), required)));
        self.hold();
        self.chains.push(step.chain);
        Ok(())
    }

    /// Has the step just added hold what the machine worked out, so that later steps read it by name.
    fn hold(&mut self) {
        let Self { run, builder, .. } = self;
        let number = builder.last_index();
        let added = &mut builder.test.steps[number];
        if !run.named.is_empty() {
            let placed = run.named.iter().enumerate().map(|(index, it)| it.read(number, index));
            let placed: Vec<_> = placed.collect();
            added.held.append(&mut run.named);
            for expression in added.expressions_mut().chain(run.values.iter_mut().flatten()) {
                *expression = expression.substitute(&mut |place| match place {
                    Place::Held { step: Held::LATEST_STEP, index } => Some(placed[index].clone()),
                    _ => None,
                });
            }
        }
        for (value, variable) in run.values.iter_mut().zip(&run.machine.variables) {
            value.iter_mut().for_each(|value| builder.hold(&variable.header.name, value));
        }
        run.memory
            .unknowns()
            .for_each(|(id, value)| builder.hold(&run.model[id].header.name, value));
    }

    /// Whether the steps so far are a whole test: they end where one may, within the limit.
    pub fn is_whole(&self) -> bool {
        self.reach.may_end_in(&self.run.configuration)
            && self.reach.machine.limit.is_none_or(|limit| self.chains.len() as u64 <= limit)
    }

    pub fn cost(&self) -> u64 {
        let chains = self.chains.iter().chain([&self.reach.start.chain]);
        self.reach.machine.reset_cost + chains.map(|chain| cost(self.reach, chain)).sum::<u64>()
    }

    pub fn steps(&self) -> &[Step] {
        &self.builder.test.steps
    }

    /// The test before its first step.
    pub fn opening(&self) -> Test {
        let Test { start, covers, .. } = &self.builder.test;
        Test { start: start.clone(), covers: covers.clone(), ..Test::default() }
    }

    /// Takes a test's own steps, unless the machine does not allow them.
    pub fn of(reach: &'a Reach<'a>, steps: &[Step]) -> Option<Self> {
        let (mut replay, mut uses) = (Self::new(reach).ok()?, vec![0; reach.automaton.moves.len()]);
        let mut own = steps.iter().filter(|step| Kept::has(step)).map(KeptStep::of);
        own.all(|step| replay.apply_stored(&step, &mut uses) == Ok(true)).then_some(replay)
    }

    pub fn finish(mut self, name: String) -> Test {
        self.add_choice_checks();
        self.builder.finish(name)
    }
}

fn check(Expectation { condition, covers }: Expectation) -> Check {
    Check::new(condition, covers.to_vec())
}
