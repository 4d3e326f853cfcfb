//! A run of a machine in the model's own terms: each step's arguments, and the checks after it.

use smallvec::SmallVec;

use crate::diagnostic::{Code, Diagnostic};
use crate::engine::machine::{Automaton, Input, Offer, Packed, Step};
use crate::ir::Texts;
use crate::model::{
    ActionId, CallCheck, Expression, Held, Machine, Memory, Model, Place, RequirementId, Role,
    StateId, Stops, Transition, Trigger, Value,
};

pub(crate) const NOT_YET_HELD: Code = Code::error("E0408");
pub(crate) const NEVER_HOLDS: Code = Code::error("E0409");

/// A folded conjunct of a check.
pub(crate) struct Expectation<'a> {
    pub condition: Expression,
    /// The requirements of the transition that expects it.
    pub covers: &'a [RequirementId],
}

#[derive(Clone)]
pub(crate) struct Run<'a> {
    pub model: &'a Model,
    pub machine: &'a Machine,
    pub automaton: &'a Automaton,
    pub configuration: Packed,
    /// A constant for each variable or, for a held one, an expression over outputs once it is set.
    pub values: Vec<Option<Expression>>,
    /// The values that grew large within the latest step, each of which `values` reads by its name.
    pub named: Vec<Held>,
    /// The signals that the machine reads.
    pub memory: Memory,
    stops: Stops,
}

impl<'a> Run<'a> {
    /// A run that stands in `configuration` and has set no held variable.
    pub fn at(
        model: &'a Model,
        machine: &'a Machine,
        automaton: &'a Automaton,
        configuration: &[u64],
    ) -> Self {
        let values = machine.variables.iter().enumerate().map(|(index, variable)| {
            let value = automaton.value(machine, index, configuration);
            Some(Expression::constant(value.or(variable.initial.clone())?, variable.header.span))
        });
        let values = values.collect();
        Self {
            model,
            machine,
            automaton,
            configuration: configuration.into(),
            values,
            named: Vec::new(),
            memory: Memory::default(),
            stops: automaton.stops(machine, configuration),
        }
    }

    /// Takes a held variable to be set, to a value that is not known: it stands for itself.
    pub fn forget(&mut self, index: usize) {
        let variable = &self.machine.variables[index];
        let (name, span) = (variable.header.name.as_str(), variable.header.span);
        self.values[index] =
            Some(Expression::read(Place::Variable(index), name, variable.declared.scalar, span));
    }

    /// Carried variables too, since a configuration does not tell them.
    pub fn with_held_unknown(mut self) -> Self {
        let unknown =
            self.automaton.layout.variables[..self.machine.variables.len()].iter().enumerate();
        unknown.filter(|(_, field)| field.is_none()).for_each(|(index, _)| self.forget(index));
        self
    }

    pub fn state(&self) -> StateId {
        self.automaton.layout.state_of(&self.configuration)
    }

    pub fn stops(&self) -> &Stops {
        &self.stops
    }

    pub fn transition(&self, label: u32) -> &'a Transition {
        self.machine.transition(self.automaton.moves[label as usize].transition)
    }

    /// The arguments of an offer's call, given a word for each input that has one.
    pub fn arguments(
        &self,
        offer: &Offer,
        inputs: &[i64],
        texts: &Texts,
    ) -> Result<Vec<Expression>, Diagnostic> {
        let transition = self.machine.transition(offer.transition);
        let each = passed(self.model, transition, offer, inputs, texts).into_iter();
        let each = each.map(|argument| match argument {
            Passed::Written(argument) => self.evaluate(argument, &[], &self.values),
            Passed::Value(value) => Ok(Expression::constant(value, transition.span)),
        });
        each.collect()
    }

    /// The value of a variable after a transition's own assignments, which need not lie in its type.
    pub fn assigned(
        mut self,
        transition: &Transition,
        arguments: &[Expression],
        variable: usize,
    ) -> Option<Value> {
        let old = self.values.clone();
        for assignment in &transition.assignments {
            self.values[assignment.variable] =
                self.evaluate(&assignment.value, arguments, &old).ok();
        }
        self.values[variable].as_ref()?.value().cloned()
    }

    /// Takes a step, and returns what its transitions expect and then what the machine does.
    pub fn advance(
        &mut self,
        step: &Step,
        arguments: &[Expression],
        is_start: bool,
    ) -> Result<Vec<Expectation<'a>>, Diagnostic> {
        let (machine, old) = (self.machine, self.values.clone());
        let transitions: SmallVec<[_; 4]> =
            step.chain.iter().map(|&it| self.transition(it)).collect();
        self.named.clear();
        let action = transitions.first().and_then(|transition| transition.action());
        self.sample(action, arguments)?;
        for (&label, transition) in step.chain.iter().zip(&transitions) {
            for assignment in &transition.assignments {
                let value = self.evaluate(&assignment.value, arguments, &old)?;
                // Before the first step there is none that could hold it.
                let value =
                    if is_start { value } else { self.name_if_large(assignment.variable, value) };
                self.values[assignment.variable] = Some(value);
            }
            let from = self.automaton.moves[label as usize].from;
            for (track, stop) in transition.target.iter().flat_map(|&it| machine.arrivals(from, it))
            {
                self.stops[track] = stop;
            }
        }
        self.configuration = step.target.clone();

        let mut checks: Vec<Expectation> = Vec::new();
        let own =
            transitions.iter().filter_map(|each| Some((each.expect.as_ref()?, &each.covers[..])));
        let always = machine.always.iter().filter(|_| !is_start);
        let stops = self.stops.clone();
        let is_due = |it: &&CallCheck| {
            Some(it.action) == action
                && it.state.is_none_or(|state| machine.is_active(state, &stops))
        };
        let of_call = machine.call_checks.iter().filter(is_due).map(|check| &check.condition);
        let leaves = stops.iter().flatten().filter(|&&stop| machine[stop].children.is_empty());
        let arrival = leaves.flat_map(|&leaf| arrival_checks(machine, leaf));
        let general = arrival.chain(always).chain(of_call).map(|it| (it, &[][..]));
        for (written, covers) in own.chain(general) {
            for conjunct in written.conjuncts() {
                if is_start && conjunct.places().any(|it| matches!(it, Place::OldObservation(_))) {
                    continue;
                }
                let folded = self.evaluate(conjunct, arguments, &old)?;
                for condition in folded.conjuncts() {
                    match condition.truth() {
                        Some(false) => return Err(self.contradiction(conjunct)),
                        None if checks.iter().all(|other| other.condition != *condition) => {
                            if let Some(other) =
                                checks.iter().find(|it| clash(&it.condition, condition))
                            {
                                return Err(NEVER_HOLDS
                                    .at(conjunct.span, "no system could pass both these checks")
                                    .label(other.condition.span, "this is checked after the same step")
                                    .hint("a step has the checks of its transitions, of its last state and of `always`"));
                            }
                            checks.push(Expectation { condition: condition.clone(), covers });
                        }
                        _ => {}
                    }
                }
            }
        }
        Ok(checks)
    }

    /// Works out the signals of a call, before any transition fires.
    pub(super) fn sample(
        &mut self,
        action: Option<ActionId>,
        arguments: &[Expression],
    ) -> Result<(), Diagnostic> {
        let (model, Some(registers)) = (self.model, &self.automaton.registers) else {
            return Ok(());
        };
        let signals = registers.read.iter().copied().filter(|&id| Some(model[id].action) == action);
        let mut memory = std::mem::take(&mut self.memory);
        let sampled =
            memory.sample(model, signals, true, &|place| self.read(place, arguments, &self.values));
        self.memory = memory;
        sampled.map_err(|fault| fault.diagnostic(model))
    }

    pub(super) fn read(
        &self,
        place: Place,
        arguments: &[Expression],
        old: &[Option<Expression>],
    ) -> Option<Expression> {
        match place {
            Place::Input(index) => arguments.get(index).cloned(),
            Place::Variable(index) => self.values[index].clone(),
            Place::OldVariable(index) => old[index].clone(),
            Place::Active(state) => {
                let is_active = Value::Bool(self.machine.is_active(state, &self.stops));
                Some(Expression::constant(is_active, self.machine[state].header.span))
            }
            _ => self.memory.read(self.model, place),
        }
    }

    /// "Idle", or with regions "Closed, Counting".
    pub fn place(&self) -> String {
        self.machine.spell_stops(&self.stops)
    }

    /// A loop of `auto` transitions could double a held value with each turn, all in one step.
    fn name_if_large(&mut self, variable: usize, value: Expression) -> Expression {
        const MOST_TERMS: usize = 64;
        if value.walk().count() <= MOST_TERMS {
            return value;
        }
        let index = self.named.len();
        let name = format!("{}_{}", self.machine.variables[variable].header.name, index + 1);
        self.named.push_mut(Held { name, value }).read(Held::LATEST_STEP, index)
    }

    /// Takes a step only to see whether its arguments and checks can be worked out.
    pub(crate) fn attempt(mut self, step: &Step, inputs: &[i64]) -> Result<(), Diagnostic> {
        let offer = self.automaton.offer(step.chain[0]);
        let arguments = self.arguments(offer, inputs, &self.automaton.texts)?;
        self.advance(step, &arguments, false).map(drop)
    }

    /// "`Open` with rows = 1, saved = 0"
    pub fn describe(&self) -> String {
        let is_held = |index: usize| self.machine.variables[index].role == Role::Held;
        let tracked = (0..self.machine.variables.len()).filter(|&index| !is_held(index));
        let each = tracked.filter_map(|index| self.spell_variable(index));
        let (name, values) = (self.place(), each.collect::<Vec<_>>());
        if values.is_empty() { name } else { format!("{name} ({})", values.join(", ")) }
    }

    /// What an expression over the variables comes to here.
    pub fn spell_value(&self, expression: &Expression) -> String {
        self.evaluate(expression, &[], &self.values)
            .as_ref()
            .unwrap_or(expression)
            .spell(self.model)
    }

    fn spell_variable(&self, index: usize) -> Option<String> {
        let value: &Value = self.values[index].as_ref()?.value()?;
        Some(format!("{} = {}", self.machine.variables[index].header.name, value.spell(self.model)))
    }

    /// Folds an expression over the variables, which had the values `old` before the step.
    fn evaluate(
        &self,
        expression: &Expression,
        arguments: &[Expression],
        old: &[Option<Expression>],
    ) -> Result<Expression, Diagnostic> {
        // The checks of an imported machine mostly read nothing that a run knows.
        let is_known = |place: Place| {
            matches!(
                place,
                Place::Input(_) | Place::Variable(_) | Place::OldVariable(_) | Place::Active(_)
            ) || place.signal().is_some()
        };
        if !expression.places().any(is_known) {
            return expression.fold().map_err(|fault| fault.diagnostic(self.model));
        }
        let substituted = expression.substitute(&mut |place| self.read(place, arguments, old));
        let mut folded = substituted.fold().map_err(|fault| fault.diagnostic(self.model))?;
        folded.spell_out_valid();
        let unset = folded.walk().find_map(|part| match part.place()? {
            Place::Variable(index) if self.values[index].is_none() => Some((part.span, index)),
            Place::OldVariable(index) => Some((part.span, index)),
            _ => None,
        });
        let Some((span, index)) = unset else { return Ok(folded) };
        let header = &self.machine.variables[index].header;
        Err(NOT_YET_HELD
            .at(span, format!("`{}` can be read before any step has set it", header.name))
            .here("it has no value yet")
            .label(header.span, "this is held from an output")
            .hint("guard the transition so that it comes later, or give the variable an initial value"))
    }

    fn contradiction(&self, check: &Expression) -> Diagnostic {
        NEVER_HOLDS
            .at(check.span, "no system could pass this check")
            .here(format!("this is false in {}", self.describe()))
            .hint("checks see the variables after the step; `old(x)` is the value before it")
    }
}

/// An argument of a call.
pub(super) enum Passed<'a> {
    Value(Value),
    /// It is known only while the test runs.
    Written(&'a Expression),
}

/// The arguments of an offer's call as the action declares them, given the words of its flat inputs.
pub(super) fn passed<'a>(
    model: &'a Model,
    transition: &'a Transition,
    offer: &Offer,
    inputs: &[i64],
    texts: &Texts,
) -> Vec<Passed<'a>> {
    let Trigger::Call(call) = &transition.trigger else { return Vec::new() };
    let flat = &model.flat()[call.action];
    let value = |at: usize| texts.value(flat.inputs[at].declared.scalar, inputs[at]);
    let ports =
        model[call.action].inputs.iter().zip(&call.arguments).enumerate().take(inputs.len());
    let each = ports.map(|(index, (port, argument))| {
        let first = flat.input_spread.whole(index).map_or(index, |whole| whole.leaves.start);
        match (argument.as_ref().or(port.default.as_ref()), &offer.inputs[first]) {
            (Some(written), Input::Opaque) => Passed::Written(written),
            // Leaves have no room for a collection that is overfull on purpose.
            _ if let Some(constant) = argument.as_ref().and_then(Expression::value) => {
                Passed::Value(constant.clone())
            }
            _ => Passed::Value(flat.input_spread.gather(index, value)),
        }
    });
    each.collect()
}

/// Whether two checks give one output or observation different values.
pub(crate) fn clash(one: &Expression, other: &Expression) -> bool {
    one.named().next() == other.named().next()
        && one.fixed().zip(other.fixed()).is_some_and(|((_, one), (_, other))| one != other)
}

/// What a leaf and the states around it expect, the outermost first.
pub(crate) fn arrival_checks(
    machine: &Machine,
    leaf: StateId,
) -> impl Iterator<Item = &Expression> {
    let states: SmallVec<[_; 4]> = machine.lineage(leaf).collect();
    states.into_iter().rev().filter_map(|state| machine[state].expect.as_ref())
}

/// What is checked after a transition, if it comes to rest in its target.
pub(crate) fn checks_after<'a>(
    machine: &'a Machine,
    transition: &'a Transition,
    target: StateId,
) -> impl Iterator<Item = &'a Expression> {
    let is_due = move |it: &&CallCheck| {
        Some(it.action) == transition.action()
            && it.state.is_none_or(|state| machine.lineage(target).any(|own| own == state))
    };
    let of_call = machine.call_checks.iter().filter(is_due).map(|check| &check.condition);
    transition
        .expect
        .iter()
        .chain(arrival_checks(machine, target))
        .chain(&machine.always)
        .chain(of_call)
}

/// "begin(mode: "DEFERRED")", "wait(30s)", or nothing for a transition without `on`.
pub(crate) fn spell_trigger(
    model: &Model,
    trigger: &Trigger,
    arguments: &[Option<String>],
) -> String {
    match trigger {
        Trigger::Plain | Trigger::Auto => String::new(),
        Trigger::Wait(duration) => format!("wait({})", Value::Duration(*duration).spell(model)),
        Trigger::Call(call) => {
            let action = &model[call.action];
            let list = |inputs: std::ops::Range<usize>| {
                let given = inputs.filter_map(|at| {
                    Some(format!(
                        "{}: {}",
                        action.inputs[at].header.name,
                        arguments.get(at)?.as_ref()?
                    ))
                });
                Some(given.collect::<Vec<_>>().join(", ")).filter(|given| !given.is_empty())
            };
            let passed = list(0..action.passed().len()).map(|given| format!("({given})"));
            let replied = list(action.replies.inputs()).map(|given| format!(" -> ({given})"));
            [Some(action.header.name.clone()), passed, replied].into_iter().flatten().collect()
        }
    }
}
