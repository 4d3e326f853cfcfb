//! A checked machine to offers: which transitions compete for which call, and what each then does.

use std::borrow::Cow;
use std::cmp::Reverse;

use indexmap::IndexMap;

use super::effect::Slots;
use super::{Automaton, Contender, Input, Label, Layout, Move, Offer};
use crate::diagnostic::{Code, Diagnostic};
#[cfg(feature = "jit")]
use crate::engine::jit::successor::Successors;
use crate::ir::{self, Node, Texts};
use crate::model::{
    ActionId, Assignment, Comparison, Expression, Job, Logic, Machine, Model, Place, Port, Role,
    Scalar, StateId, Term, Transition, Trigger, Type, Value,
};
use crate::options::Engine;

const OPAQUE_INPUT: Code = Code::error("E0420");

/// What transitions must share to compete. A plain edge competes with nothing.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Occasion {
    /// By its transition.
    Edge(usize),
    Auto,
    Wait(i64),
    Call(ActionId),
}

impl Occasion {
    pub fn of(transition: &Transition, index: usize) -> Self {
        match &transition.trigger {
            Trigger::Plain => Self::Edge(index),
            Trigger::Auto => Self::Auto,
            Trigger::Wait(duration) => Self::Wait(*duration),
            Trigger::Call(call) => Self::Call(call.action),
        }
    }
}

/// A move, and how deep its source lies.
#[derive(Clone, Copy)]
struct Entry {
    label: Label,
    depth: usize,
}

/// A move that may answer an offer's call.
struct Rival {
    entry: Entry,
    /// Whether it passes the offer's own arguments, so that the offer fires it.
    is_own: bool,
    condition: Expression,
}

/// For each input of a call, its argument, or `None` where the generator picks.
pub(super) type Pattern = Vec<Option<Expression>>;

pub(super) struct Lowering<'a> {
    pub model: &'a Model,
    pub machine: &'a Machine,
    pub texts: Texts,
    pub moves: Vec<Move>,
    /// For each transition.
    patterns: Vec<Pattern>,
    /// Whether a region may change a variable before another's guard reads it.
    pub is_shifting: bool,
}

impl Automaton {
    /// For exploring. The `carried` variables are left out of the configuration.
    pub fn compile(job: Job, written: &Machine, carried: &[usize]) -> Result<Self, Diagnostic> {
        let mut written = Cow::Borrowed(written);
        carried.iter().for_each(|&index| written.to_mut().variables[index].role = Role::Carried);
        if written.is_compound() {
            return super::routine::compile(job, &written, false, Texts::default());
        }
        let flat = job.model.flatten(&written);
        let (mut lowering, layout) = Lowering::new(job.model, &flat, Texts::default())?;
        let mut groups = vec![IndexMap::<Occasion, Vec<Entry>>::new(); flat.states.len()];
        for (label, source) in (0..).zip(flat.transitions.iter().flat_map(|it| &it.sources)) {
            let index = lowering.moves[label as usize].transition;
            let entries =
                groups[source.leaf.0].entry(Occasion::of(&flat.transitions[index], index));
            entries.or_default().push(Entry { label, depth: source.depth });
        }

        let (mut steps, mut autos) = (Vec::new(), Vec::new());
        let mut offer_of = vec![(StateId(0), 0); lowering.moves.len()];
        for (state, mut group) in (0..).map(StateId).zip(groups) {
            let automatic = group.shift_remove(&Occasion::Auto);
            autos.push(automatic.map_or(Vec::new(), |entries| lowering.offers(entries)));
            let mut offers: Vec<_> =
                group.into_values().flat_map(|entries| lowering.offers(entries)).collect();
            offers.sort_by_key(|offer| offer.jump().is_none());
            for (index, offer) in offers.iter().enumerate() {
                for contender in offer.contenders.iter().filter(|each| each.effect.is_some()) {
                    offer_of[contender.label as usize] = (state, index);
                }
            }
            steps.push(offers);
        }

        let invariants = flat.invariants.iter().map(|each| lowering.node(each)).collect();
        let mut automaton = lowering.finish(layout, steps, autos, invariants, offer_of);
        let is_written = carried.is_empty() && matches!(flat, Cow::Borrowed(_));
        automaton.flat = (!is_written).then(|| flat.into_owned().into());
        automaton.compile_natively(job.options.engine)?;
        Ok(automaton)
    }

    /// For following single runs, with every variable and signal, and with the checks.
    pub fn for_simulation(job: Job, written: &Machine) -> Result<Self, Diagnostic> {
        // Spec faults bring strings of their own, which every routine must know by one word.
        super::routine::compile(job, written, true, Texts::default().shared())
    }

    /// The same for following a log. Its strings are added to `texts`, which the log's readers share.
    pub fn for_log(job: Job, written: &Machine, texts: &mut Texts) -> Result<Self, Diagnostic> {
        let automaton = super::routine::compile(job, written, true, std::mem::take(texts))?;
        texts.clone_from(&automaton.texts);
        Ok(automaton)
    }

    /// Does nothing for the interpreter.
    pub fn compile_natively(&mut self, engine: Engine) -> Result<(), Diagnostic> {
        match engine {
            #[cfg(feature = "jit")]
            Engine::Jit => Successors::compile(self).map(|native| self.native = Some(native)),
            _ => Ok(()),
        }
    }
}

impl<'a> Lowering<'a> {
    /// `machine` is flat, and `model` is not.
    pub fn new(
        model: &'a Model,
        machine: &'a Machine,
        mut texts: Texts,
    ) -> Result<(Self, Layout), Diagnostic> {
        let layout = Layout::new(machine, &mut texts);
        let (moves, patterns) = Default::default();
        let mut lowering =
            Self { model: model.flat(), machine, texts, moves, patterns, is_shifting: false };
        for (index, transition) in machine.transitions.iter().chain(&machine.idles).enumerate() {
            lowering.patterns.push(lowering.pattern(transition)?);
            let is_auto = matches!(transition.trigger, Trigger::Auto);
            lowering.moves.extend(transition.sources.iter().map(|source| {
                let (from, to) = (source.leaf, transition.target.unwrap_or(source.leaf));
                Move { transition: index, from, to, is_auto }
            }));
        }
        Ok((lowering, layout))
    }

    pub fn finish(
        self,
        layout: Layout,
        steps: Vec<Vec<Offer>>,
        autos: Vec<Vec<Offer>>,
        invariants: Vec<Node>,
        offer_of: Vec<(StateId, usize)>,
    ) -> Automaton {
        let Self { mut texts, moves, machine, .. } = self;
        let values = machine.variables.iter().map(|variable| variable.initial.as_ref());
        let slots: Vec<_> = values.map(|value| value.map_or(0, |it| texts.word(it))).collect();
        Automaton {
            initial: layout.pack(machine.initial, &slots),
            layout,
            texts,
            moves,
            steps,
            autos,
            invariants,
            offer_of,
            registers: None,
            flat: None,
            #[cfg(feature = "jit")]
            native: None,
        }
    }

    pub fn node(&mut self, expression: &Expression) -> Node {
        ir::lower(expression, &mut Slots(self.machine), &mut self.texts)
    }

    /// Whether a place lies in a type.
    pub fn within(&mut self, place: Place, declared: &Type) -> Node {
        let span = self.machine.header.span;
        let read = Box::new(Expression::read(place, "", declared.scalar, span));
        self.node(&Expression::new(Term::Valid(read, declared.clone()), Scalar::Bool, span))
    }

    /// The assignments that change the configuration.
    pub fn tracked(&self, transition: &'a Transition) -> Vec<&'a Assignment> {
        let role = |assignment: &Assignment| self.machine.variables[assignment.variable].role;
        transition.assignments.iter().filter(|each| role(each).is_in_configuration()).collect()
    }

    pub fn transition(&self, label: Label) -> &'a Transition {
        self.machine.transition(self.moves[label as usize].transition)
    }

    pub fn pattern_of(&self, label: Label) -> &Pattern {
        &self.patterns[self.moves[label as usize].transition]
    }

    pub fn ports(&self, transition: &Transition) -> &'a [Port] {
        match &transition.trigger {
            Trigger::Call(call) => &self.model[call.action].inputs,
            _ => &[],
        }
    }

    /// The positions of those among the inputs that a search picks which the system supplies.
    pub fn replies(&self, transition: &Transition, inputs: &[Input]) -> Vec<usize> {
        let is_reply =
            |at: usize| transition.action().is_some_and(|it| self.model[it].is_reply(at));
        (0..inputs.len())
            .filter(|&at| matches!(inputs[at], Input::Chosen(_)) && is_reply(at))
            .collect()
    }

    fn pattern(&self, transition: &'a Transition) -> Result<Pattern, Diagnostic> {
        let Trigger::Call(call) = &transition.trigger else { return Ok(Vec::new()) };
        let values = self.tracked(transition).into_iter().map(|assignment| &assignment.value);
        let deciding: Vec<_> = transition.guard.iter().chain(values).collect();
        let inputs = call.arguments.iter().zip(self.ports(transition)).enumerate();
        let each = inputs.map(|(index, (argument, port))| {
            let mut parts = deciding.iter().flat_map(|expression| expression.walk());
            match (argument, parts.find(|part| part.place() == Some(Place::Input(index)))) {
                (Some(argument), Some(read)) if self.machine.is_opaque(argument) => {
                    Err(OPAQUE_INPUT
                        .at(
                            read.span,
                            format!("`{}` is not known until the test runs", port.header.name),
                        )
                        .here("the model needs its value here")
                        .label(argument.span, "this comes from an output")
                        .hint("read it only in `expect`, or assign it only to a held variable"))
                }
                (None, None) if !self.model[call.action].is_reply(index) => {
                    Ok(port.default.clone())
                }
                _ => Ok(argument.clone()),
            }
        });
        each.collect()
    }

    /// One offer for each distinct pattern among transitions that share a state and an occasion.
    fn offers(&mut self, mut entries: Vec<Entry>) -> Vec<Offer> {
        entries.sort_by_key(|entry| Reverse(entry.depth));
        let mut offered = vec![false; entries.len()];
        let mut offers = Vec::new();
        for (position, &Entry { label, .. }) in entries.iter().enumerate() {
            if offered[position] {
                continue;
            }
            let pattern = self.pattern_of(label);
            let mut rivals = Vec::new();
            for (other, &entry) in entries.iter().enumerate() {
                let is_own = self.pattern_of(entry.label) == pattern;
                offered[other] |= is_own;
                let condition = self.condition(entry.label, pattern);
                rivals.extend(condition.map(|condition| Rival { entry, is_own, condition }));
            }
            // One that lies further out than all the offer's own can neither win nor clash with them.
            let last_own = rivals.iter().rfind(|rival| rival.is_own);
            let outermost = last_own.map_or(0, |rival| rival.entry.depth);
            rivals.retain(|rival| rival.entry.depth >= outermost);
            offers.push(self.offer(label, &rivals));
        }
        offers
    }

    /// What a call of this pattern must have for a move with the arguments `own` to answer it, or `None`
    /// if that never does. What is known only while the test runs is taken to equal nothing but itself.
    pub fn matches(
        &self,
        label: Label,
        own: &Pattern,
        pattern: &Pattern,
    ) -> Option<Vec<Expression>> {
        let transition = self.transition(label);
        let mut matches = Vec::new();
        for (index, (wanted, passed)) in own.iter().zip(pattern).enumerate() {
            match (wanted, passed) {
                _ if wanted == passed => {}
                (Some(wanted), Some(passed))
                    if wanted.value().is_some() && passed.value().is_some() =>
                {
                    return None;
                }
                (None, Some(passed)) if self.machine.is_opaque(passed) => {
                    if transition.guard.iter().any(|guard| reads(guard, index)) {
                        return None;
                    }
                }
                (None, _) => {}
                (Some(wanted), _) => {
                    if self.machine.is_opaque(wanted)
                        || passed.iter().any(|it| self.machine.is_opaque(it))
                    {
                        return None;
                    }
                    let input =
                        Expression::read(Place::Input(index), "", wanted.scalar, wanted.span);
                    matches.push(Expression::compare(Comparison::Equal, input, wanted.clone()));
                }
            }
        }
        Some(matches)
    }

    /// When a move answers a call of this pattern, or `None` if it never does.
    fn condition(&self, label: Label, pattern: &Pattern) -> Option<Expression> {
        let transition = self.transition(label);
        let matches = self.matches(label, self.pattern_of(label), pattern)?;
        let Guard { opening, rest } = split_guard(transition.guard.as_ref());
        let all = opening.into_iter().chain(matches).chain(rest);
        Some(
            join(Logic::And, all)
                .unwrap_or(Expression::constant(Value::Bool(true), transition.span)),
        )
    }

    fn offer(&mut self, label: Label, rivals: &[Rival]) -> Offer {
        let (transition, pattern) = (self.transition(label), self.pattern_of(label).clone());
        let own: Vec<_> = rivals
            .iter()
            .filter(|rival| rival.is_own)
            .map(|rival| self.transition(rival.entry.label))
            .collect();
        let is_opaque: Vec<_> =
            pattern.iter().map(|each| each.iter().any(|it| self.machine.is_opaque(it))).collect();
        let requires: Vec<_> = match &transition.trigger {
            Trigger::Call(call) => self.model[call.action].requires.iter(),
            _ => [].iter(),
        }
        .flat_map(Expression::conjuncts)
        .filter(|each| !(0..pattern.len()).any(|index| is_opaque[index] && reads(each, index)))
        .collect();

        let conditions: Vec<_> =
            rivals.iter().map(|rival| &rival.condition).chain(requires.iter().copied()).collect();
        let assignments: Vec<_> = own.iter().flat_map(|each| self.tracked(each)).collect();
        let ports = self.ports(transition);
        let mut inputs = Vec::new();
        for (index, argument) in pattern.iter().enumerate() {
            inputs.push(match argument {
                Some(_) if is_opaque[index] => Input::Opaque,
                Some(argument) => Input::Given(self.node(argument)),
                None => self.choose(ports, &pattern, index, &conditions, &assignments),
            });
        }
        super::inputs::thin_out(&mut inputs, ports);

        let is_computed = |input: &Input| matches!(input, Input::Given(node) if !matches!(node, Node::Constant(_)));
        let computed: Vec<_> = (0..inputs.len()).filter(|&it| is_computed(&inputs[it])).collect();
        let openings =
            own.iter().map(|each| join(Logic::And, split_guard(each.guard.as_ref()).opening));
        let precondition = (openings.collect::<Option<Vec<_>>>())
            .filter(|_| !computed.is_empty())
            .and_then(|openings| join(Logic::Or, openings));
        let contenders = rivals.iter().map(|rival| Contender {
            label: rival.entry.label,
            depth: rival.entry.depth,
            condition: self.node(&rival.condition),
            effect: rival.is_own.then(|| self.effect(rival.entry.label, &computed)),
        });
        Offer {
            contenders: contenders.collect(),
            replies: self.replies(transition, &inputs),
            transition: self.moves[label as usize].transition,
            precondition: precondition.map(|condition| self.node(&condition)),
            inputs,
            learnt: Vec::new(),
            routine: None,
            requires: requires.into_iter().map(|condition| self.node(condition)).collect(),
        }
    }
}

pub(super) fn reads(expression: &Expression, input: usize) -> bool {
    expression.places().any(|place| place == Place::Input(input))
}

/// A guard's conjuncts.
pub(super) struct Guard {
    /// Those before the first that reads the call.
    pub opening: Vec<Expression>,
    pub rest: Vec<Expression>,
}

pub(super) fn split_guard(guard: Option<&Expression>) -> Guard {
    let mut opening: Vec<_> = guard.into_iter().flat_map(Expression::conjuncts).cloned().collect();
    let reads_input =
        |each: &Expression| each.places().any(|it| it.is_port() || it.signal().is_some());
    let rest = opening.split_off(opening.iter().position(reads_input).unwrap_or(opening.len()));
    Guard { opening, rest }
}

fn join(logic: Logic, conditions: impl IntoIterator<Item = Expression>) -> Option<Expression> {
    conditions.into_iter().reduce(|left, right| Expression::logic(logic, left, right))
}
