//! The plain meaning of an automaton: the JIT's oracle, and the one that says what went wrong.

use smallvec::{SmallVec, smallvec};

use super::{Answer, Automaton, Breach, Chain, Input, Label, Offer, Packed, RangeCheck, Update};
use crate::diagnostic::Span;
use crate::engine::interpret;
use crate::ir::{Node, Texts};
use crate::model::Fault;

/// The most `auto` transitions that may fire after one step.
pub(crate) const MOST_AUTOS: usize = 100_000;

/// A transition and the `auto` transitions after it, or those before the first step.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Step {
    /// If the step is left out, this is the one label that says so.
    pub chain: Chain,
    pub target: Packed,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Problem {
    Fault(Fault),
    Invariant(usize),
    Variable {
        label: Label,
        variable: usize,
        word: i64,
    },
    Argument {
        label: Label,
        input: usize,
        word: i64,
    },
    Clash(Label, Label),
    /// The `auto` transitions that go on firing.
    Restless(Vec<Label>),
    /// A signal, or an output as the requirements fix it, leaves its type.
    Signal {
        signal: crate::model::SignalId,
        word: i64,
    },
    /// This guard or assignment reads an output that no requirement has fixed.
    Unfixed(Span),
    /// No reply passes a check, or passes it together with another. Only a simulation finds this.
    Hopeless(Span, Option<Span>),
}

impl Problem {
    /// For a chain that has passed the limit.
    pub fn restless(chain: &[Label]) -> Self {
        let mut repeated = chain[MOST_AUTOS / 2..].to_vec();
        repeated.sort_unstable();
        repeated.dedup();
        Self::Restless(repeated)
    }
}

impl From<Fault> for Problem {
    fn from(fault: Fault) -> Self {
        Self::Fault(fault)
    }
}

type Slots = SmallVec<[i64; 16]>;

/// Is given the inputs of a call and what came of it, and says whether to go on.
type Visitor<'v> = dyn FnMut(&[i64], Result<Step, Problem>) -> bool + 'v;

#[derive(Clone, Copy)]
pub(crate) struct Interpreter<'a> {
    pub automaton: &'a Automaton,
    /// The automaton's, and any that the caller's inputs add.
    pub texts: &'a Texts,
}

impl Automaton {
    pub fn interpreter(&self) -> Interpreter<'_> {
        Interpreter { automaton: self, texts: &self.texts }
    }

    /// The bounded variable on whose account a chain is left out, if it is.
    pub fn left_out(&self, chain: &[Label]) -> Option<usize> {
        (*chain.last()? as usize).checked_sub(self.moves.len())
    }
}

impl Interpreter<'_> {
    /// Where every test starts.
    pub fn start(self) -> Result<Step, Problem> {
        self.settle(Step { chain: smallvec![], target: self.automaton.initial.clone() })
    }

    pub fn broken_invariants(self, configuration: &[u64]) -> Vec<Problem> {
        let slots: Slots = self.automaton.layout.unpack(configuration).collect();
        let each = self.automaton.invariants.iter().enumerate();
        let broken = each.filter_map(|(index, invariant)| match self.holds(invariant, &slots) {
            Ok(holds) => (!holds).then_some(Problem::Invariant(index)),
            Err(fault) => Some(fault.into()),
        });
        broken.collect()
    }

    /// Tries each choice of an offer's inputs, and visits those on which one of its own moves fires.
    pub fn each_call(self, from: &[u64], offer: &Offer, visit: &mut Visitor) {
        self.each_call_where(from, offer, None, visit);
    }

    /// The same without the `auto` transitions that follow.
    pub fn each_firing(self, from: &[u64], offer: &Offer, visit: &mut Visitor) {
        self.each_firing_where(from, offer, None, visit);
    }

    fn each_call_where(
        self,
        from: &[u64],
        offer: &Offer,
        guard: Option<&Node>,
        visit: &mut Visitor,
    ) {
        self.each_firing_where(from, offer, guard, &mut |inputs, fired| {
            visit(inputs, fired.and_then(|step| self.settle(step)))
        });
    }

    /// Passes over the inputs on which `guard` is false, which spares trying its rivals.
    fn each_firing_where(
        self,
        from: &[u64],
        offer: &Offer,
        guard: Option<&Node>,
        visit: &mut Visitor,
    ) {
        let mut slots: Slots = self.automaton.layout.unpack(from).collect();
        let first = slots.len();
        match self.give(offer, &mut slots) {
            Ok(true) => {}
            Ok(false) => return,
            Err(fault) => {
                visit(&[], Err(fault.into()));
                return;
            }
        }
        let mut attempt = |slots: &[i64]| {
            guard.is_some_and(|guard| self.holds(guard, slots) == Ok(false))
                || self
                    .fire(from, offer, slots)
                    .transpose()
                    .is_none_or(|it| visit(&slots[first..], it))
        };
        let chosen: SmallVec<[_; 8]> = offer.chosen().map(|(position, _)| position).collect();
        _ = self.choose(offer, &mut slots, &chosen, &mut attempt)
            && offer.learnt.iter().all(|inputs| {
                offer.chosen().for_each(|(at, _)| slots[first + at] = inputs[at]);
                attempt(&slots)
            });
    }

    /// The first inputs that give a step which is known to exist.
    pub fn inputs_of(self, from: &[u64], step: &Step) -> Vec<i64> {
        self.first_inputs(from, step).expect("both engines find the same steps")
    }

    /// The first of the inputs that are tried to give a step.
    pub fn first_inputs(self, from: &[u64], step: &Step) -> Option<Vec<i64>> {
        let (mut found, offer) = (None, self.automaton.offer(step.chain[0]));
        let own = offer.contenders.iter().find(|contender| contender.label == step.chain[0]);
        // With regions, the offer of a later move may be the one that has the inputs.
        let later =
            step.chain[1..].iter().filter(|&&it| !self.automaton.moves[it as usize].is_auto);
        [offer].into_iter().chain(later.map(|&label| self.automaton.offer(label))).find_map(
            |offer| {
                self.each_call_where(
                    from,
                    offer,
                    own.map(|own| &own.condition),
                    &mut |inputs, outcome| {
                        found = (outcome.as_ref() == Ok(step)).then(|| inputs.to_vec());
                        found.is_none()
                    },
                );
                found.take()
            },
        )
    }

    /// The step of one call, if the offer allows those inputs and fires a move of its own on them.
    pub fn call(
        self,
        from: &[u64],
        offer: &Offer,
        inputs: &[i64],
    ) -> Result<Option<Step>, Problem> {
        let mut slots: Slots = self.automaton.layout.unpack(from).collect();
        let first = slots.len();
        if !self.give(offer, &mut slots)? {
            return Ok(None);
        }
        for (position, (input, &word)) in offer.inputs.iter().zip(inputs).enumerate() {
            let given = std::mem::replace(&mut slots[first + position], word);
            let is_allowed = match input {
                Input::Given(_) => given == word,
                Input::Opaque | Input::Idle(_) => true,
                Input::Chosen(candidates) => self.holds(&candidates.allowed, &slots)?,
            };
            if !is_allowed {
                return Ok(None);
            }
        }
        self.fire(from, offer, &slots)?.map(|step| self.settle(step)).transpose()
    }

    fn holds(self, condition: &Node, slots: &[i64]) -> Result<bool, Fault> {
        Ok(interpret(condition, slots, self.texts)? != 0)
    }

    /// Adds a slot for each input and fills the given ones, unless the precondition fails.
    fn give(self, offer: &Offer, slots: &mut Slots) -> Result<bool, Fault> {
        if let Some(precondition) = &offer.precondition
            && !self.holds(precondition, slots)?
        {
            return Ok(false);
        }
        for input in &offer.inputs {
            slots.push(match input {
                Input::Given(node) => interpret(node, slots, self.texts)?,
                Input::Idle(word) => *word,
                Input::Opaque | Input::Chosen(_) => 0,
            });
        }
        Ok(true)
    }

    /// Tries each reply to the call in the slots, for as long as `attempt` says to go on.
    pub fn each_reply(
        self,
        offer: &Offer,
        slots: &[i64],
        attempt: &mut dyn FnMut(&[i64]) -> bool,
    ) -> bool {
        self.choose(offer, &mut Slots::from_slice(slots), &offer.replies, attempt)
    }

    /// Tries each combination of the candidates of the inputs at these positions.
    fn choose(
        self,
        offer: &Offer,
        slots: &mut Slots,
        positions: &[usize],
        attempt: &mut dyn FnMut(&[i64]) -> bool,
    ) -> bool {
        let first = self.automaton.layout.variables.len();
        let Some((&position, rest)) = positions.split_first() else { return attempt(slots) };
        let Input::Chosen(candidates) = &offer.inputs[position] else {
            unreachable!("only a chosen input has candidates")
        };
        for node in &candidates.computed {
            let Ok(word) = interpret(node, slots, self.texts) else { continue };
            slots[first + position] = word;
            if self.holds(&candidates.allowed, slots) == Ok(true)
                && !self.choose(offer, slots, rest, attempt)
            {
                return false;
            }
        }
        candidates.constants.iter().all(|&word| {
            slots[first + position] = word;
            self.choose(offer, slots, rest, attempt)
        })
    }

    /// The one transition that answers a call, without the `auto` transitions after it.
    fn fire(self, from: &[u64], offer: &Offer, slots: &[i64]) -> Result<Option<Step>, Problem> {
        if let (Some(routine), Some(registers)) = (&offer.routine, &self.automaton.registers) {
            let (mut slots, mut chain) = (slots.to_vec(), Chain::new());
            slots.resize(routine.step.end(), 0);
            // What a simulation finds natively is replayed here.
            match registers.is_simulated {
                true => routine.step.interpret(&mut slots, self.texts)?,
                false => routine.step.run(&mut slots, self.texts)?,
            }
            return Ok(match routine.answer(&slots)? {
                Answer::Refused => None,
                Answer::LeftOut(label) => {
                    Some(Step { chain: smallvec![label], target: from.into() })
                }
                Answer::Taken => {
                    routine.extend(&mut chain, &slots);
                    let next: Slots = routine.next.iter().map(|&slot| slots[slot]).collect();
                    let state = registers.stop(0, &next).expect("the top level is always active");
                    Some(Step { chain, target: self.automaton.layout.pack(state, &next) })
                }
            });
        }
        for condition in &offer.requires {
            if !self.holds(condition, slots)? {
                return Ok(None);
            }
        }
        let mut winner = None;
        for level in offer.levels() {
            for contender in level {
                if self.holds(&contender.condition, slots)?
                    && let Some(earlier) = winner.replace(contender)
                {
                    return Err(Problem::Clash(earlier.label, contender.label));
                }
            }
            if winner.is_some() {
                break;
            }
        }
        let Some((label, Some(effect))) = winner.map(|it| (it.label, it.effect.as_ref())) else {
            return Ok(None);
        };

        let (layout, mut slots) = (&self.automaton.layout, Slots::from_slice(slots));
        for step in &effect.steps {
            slots.push(interpret(step, &slots, self.texts)?);
        }
        for Update { variable, value } in &effect.assignments {
            slots[*variable] = interpret(value, &slots, self.texts)?;
        }
        for &RangeCheck { ref condition, breach } in &effect.checks {
            if self.holds(condition, &slots)? {
                continue;
            }
            return match breach {
                Breach::LeftOut(label) => {
                    Ok(Some(Step { chain: smallvec![label], target: from.into() }))
                }
                Breach::Variable(variable) => {
                    Err(Problem::Variable { label, variable, word: slots[variable] })
                }
                Breach::Argument(input) => {
                    let word = slots[layout.variables.len() + input];
                    Err(Problem::Argument { label, input, word })
                }
            };
        }
        Ok(Some(Step { chain: smallvec![label], target: layout.pack(effect.target, &slots) }))
    }

    /// Fires `auto` transitions until none is enabled.
    fn settle(self, mut step: Step) -> Result<Step, Problem> {
        let Automaton { layout, autos, .. } = self.automaton;
        while self.automaton.left_out(&step.chain).is_none()
            && let Some(offer) = autos[layout.state_of(&step.target).0].first()
        {
            let slots: Slots = layout.unpack(&step.target).collect();
            let Some(next) = self.fire(&step.target, offer, &slots)? else { break };
            if self.automaton.left_out(&next.chain).is_some() {
                return Ok(next);
            }
            step.chain.extend(next.chain);
            step.target = next.target;
            if step.chain.len() > MOST_AUTOS {
                return Err(Problem::restless(&step.chain));
            }
        }
        Ok(step)
    }
}
