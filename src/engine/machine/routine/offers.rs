//! A machine to offers that are routines: the variables that it gains, and the recipe of each offer.

use std::cmp::Reverse;
use std::sync::{Arc, Mutex};

use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxHashSet;

use super::claims::autos_by_stop;
use super::scene::{INACTIVE, Register};
use super::{Cue, Entry, Recipe, Registers, Routine, Scene, Stage};
use crate::diagnostic::Diagnostic;
use crate::engine::machine::inputs::thin_out;
use crate::engine::machine::lower::{Lowering, Occasion, Pattern, split_guard};
use crate::engine::machine::{Automaton, Input, Label, Offer};
use crate::ir::{Node, Texts};
use crate::model::{
    ActionId, Domain, Expression, Header, Job, Knowledge, Machine, Model, Place, Role, Scalar,
    SignalId, SignalOrigin, StateId, Transition, Type, Value, Variable,
};

/// More requirements than this are left out of a simulation's checks, unless they hold in every call.
/// They are the same in every state, so they seldom tell a faulty machine from the right one.
const MOST_REQUIREMENTS: usize = 64;

/// `written` has the roles that its variables are to have.
pub(in crate::engine::machine) fn compile(
    job: Job,
    written: &Machine,
    is_simulated: bool,
    texts: Texts,
) -> Result<Automaton, Diagnostic> {
    let model = job.model;
    let mut flat = model.flatten(written).into_owned();
    let (all, deciding) = (signals_of(model, written, true), signals_of(model, written, false));
    let sampled = if is_simulated { &all } else { &deciding };
    let registers = add_registers(job, written, &mut flat, &all, sampled, is_simulated);
    let (mut lowering, layout) = Lowering::new(model, &flat, texts)?;
    lowering.is_shifting = written.has_regions();
    let stage = Stage { model, machine: written, flat: &flat, registers: &registers };

    let mut groups = vec![IndexMap::<Occasion, Vec<Member>>::new(); written.states.len()];
    let sources = flat.transitions.iter().chain(&flat.idles).flat_map(|it| &it.sources);
    for (label, source) in (0..).zip(sources) {
        let transition = lowering.moves[label as usize].transition;
        let occasion = Occasion::of(flat.transition(transition), transition);
        let member = Member { label, transition, from: source.leaf, depth: source.depth };
        groups[written.outermost(source.leaf).0].entry(occasion).or_default().push(member);
    }
    let mut offer_of = vec![(StateId(0), 0); lowering.moves.len()];
    let mut menu = Menu { stage, lowering, sampled, deciding: &deciding, cues: Vec::new() };
    let (mut steps, mut autos) = (Vec::new(), Vec::new());
    for (state, group) in (0..).map(StateId).zip(groups) {
        let (mut offers, mut automatic) = (Vec::new(), Vec::new());
        for (occasion, members) in group {
            let list = if occasion == Occasion::Auto { &mut automatic } else { &mut offers };
            for (offer, own) in menu.offers(state, occasion, members) {
                own.into_iter().for_each(|label| offer_of[label as usize] = (state, list.len()));
                list.push(offer);
            }
        }
        steps.push(offers);
        autos.push(automatic);
    }
    let (mut lowering, opening) = (menu.lowering, Scene::opening(stage));
    let invariants =
        written.invariants.iter().map(|it| opening.lower(stage, it, &mut lowering.texts));
    let invariants = invariants.collect();
    let automaton = lowering.finish(layout, steps, autos, invariants, offer_of);
    Ok(Automaton { flat: Some(flat.into()), registers: Some(registers), ..automaton })
}

/// Whether a simulation's checks of a call include its action's requirements.
fn has_requirements(model: &Model, machine: &Machine, action: ActionId) -> bool {
    let leaves_it_to_them = |it: &Transition| it.action() == Some(action) && it.expect.is_none();
    machine.idles.iter().any(|idle| idle.action() == Some(action))
        || model[action].requirements.len() <= MOST_REQUIREMENTS
            && machine.transitions.iter().any(leaves_it_to_them)
}

/// What steers a transition, or changes the configuration.
fn deciders<'m>(
    machine: &'m Machine,
    transition: &'m Transition,
) -> impl Iterator<Item = &'m Expression> {
    let assignments = transition.assignments.iter();
    let kept = assignments.filter(|it| machine.variables[it.variable].role.is_in_configuration());
    transition.deciders().chain(kept.map(|assignment| &assignment.value))
}

/// The signals that the machine's next configuration depends on, and `with_checks` its checks too.
fn signals_of(model: &Model, machine: &Machine, with_checks: bool) -> Vec<SignalId> {
    if !with_checks {
        let read = machine.transitions.iter().flat_map(|it| deciders(machine, it));
        return model.signals_behind(read.flat_map(Expression::places));
    }
    let mut places: Vec<_> = machine.expressions().flat_map(Expression::places).collect();
    let called: IndexSet<_> =
        machine.transitions.iter().chain(&machine.idles).filter_map(Transition::action).collect();
    for action in called.into_iter().filter(|&action| has_requirements(model, machine, action)) {
        let fixed = model[action].fixed.iter().map(|&(_, id)| id);
        places.extend(model[action].signals.iter().copied().chain(fixed).map(Place::Signal));
    }
    model.signals_behind(places)
}

/// Gives a flat machine a variable for each track, and for each of `all` whose old value is read.
/// Those that are not `sampled` stay out of the configuration.
fn add_registers(
    job: Job,
    written: &Machine,
    flat: &mut Machine,
    all: &[SignalId],
    sampled: &[SignalId],
    is_simulated: bool,
) -> Registers {
    let (model, tracks) = (job.model, flat.variables.len());
    let mut add = |header: &Header, declared, initial, role| {
        flat.variables.push(Variable {
            header: header.clone(),
            declared,
            initial: Some(initial),
            role,
        });
        flat.variables.len() - 1
    };
    for (track, stop) in written.initial_stops().into_iter().enumerate() {
        let words = written.stops_of(track).map(|stop| stop.0 as i64);
        let words = words.chain((track > 0).then_some(INACTIVE)).map(Value::Int);
        let declared = Type { scalar: Scalar::Int, domain: Domain::List(words.collect()) };
        let initial = Value::Int(stop.map_or(INACTIVE, |stop| stop.0 as i64));
        add(&written.header, declared, initial, Role::Tracked);
    }
    let actions: IndexSet<_> = all.iter().map(|&id| model[id].action).collect();
    let readers = all.iter().map(|&id| &model[id].value).chain(written.expressions());
    let readers = readers.chain(actions.iter().flat_map(|&action| model.demands_on(action)));
    let old: FxHashSet<_> = readers.flat_map(Expression::places).collect();
    let sampled: FxHashSet<_> = sampled.iter().collect();
    let passes_output = |action: ActionId| {
        let defaults = model[action].inputs.iter().filter_map(|input| input.default.as_ref());
        let own = written.transitions.iter().filter(|it| it.action() == Some(action));
        defaults.chain(own.flat_map(Transition::arguments)).any(|it| written.is_opaque(it))
    };
    let doubtful: FxHashSet<_> =
        actions.into_iter().filter(|&action| passes_output(action)).collect();
    let passing = written.transitions.iter().filter(|it| it.arguments().next().is_some());
    let passing: FxHashSet<_> = passing.filter_map(Transition::action).collect();
    let mut signals = IndexMap::new();
    for (id, signal) in all.iter().map(|&id| (id, &model[id])) {
        if signal.knowledge != Knowledge::Never
            && (old.contains(&Place::OldSignal(id)) || signal.first.is_none())
        {
            let role = if sampled.contains(&id) { Role::Tracked } else { Role::Carried };
            let first = signal.first.clone().unwrap_or_else(|| signal.declared.first());
            // A transition may pass a bad number on purpose.
            let is_unsafe = signal.origin == SignalOrigin::Sample
                && matches!(signal.declared.domain, Domain::Range { .. })
                && passing.contains(&signal.action);
            let declared = if is_unsafe {
                Type::whole(signal.declared.scalar)
            } else {
                signal.declared.clone()
            };
            let value = add(&signal.header, declared, first, role);
            let is_sure = signal.knowledge == Knowledge::Always
                && signal.first.is_some()
                && !doubtful.contains(&signal.action);
            let has_first = Value::Bool(signal.first.is_some());
            let is_known =
                (!is_sure).then(|| add(&signal.header, Type::whole(Scalar::Bool), has_first, role));
            signals.insert(id, Register { value, is_known });
        }
    }
    let (autos, subjects) = (autos_by_stop(written), Mutex::default());
    let read = model.signals_behind(written.expressions().flat_map(Expression::places));
    Registers { tracks, signals, read, is_simulated, engine: job.options.engine, autos, subjects }
}

/// One of the moves that share a state of the top level and an occasion.
#[derive(Clone, Copy)]
struct Member {
    label: Label,
    transition: usize,
    from: StateId,
    depth: usize,
}

struct Menu<'a> {
    stage: Stage<'a>,
    lowering: Lowering<'a>,
    /// The signals that the routines work out, and those that steer the machine.
    sampled: &'a [SignalId],
    deciding: &'a [SignalId],
    /// By a cue's number: its occasion, and its arguments that are known only while the test runs.
    cues: Vec<(Occasion, Pattern)>,
}

/// What the offers of one occasion in one state have in common.
struct Group {
    state: StateId,
    occasion: Occasion,
    action: Option<ActionId>,
    members: Vec<Member>,
    signals: Vec<SignalId>,
    has_requirements: bool,
    /// All that reads the call's inputs, over their leaves.
    readers: Vec<Expression>,
}

impl Menu<'_> {
    /// One offer for each distinct pattern, with the moves that have it.
    fn offers(
        &mut self,
        state: StateId,
        occasion: Occasion,
        mut members: Vec<Member>,
    ) -> Vec<(Offer, Vec<Label>)> {
        let Stage { model, machine, registers, .. } = self.stage;
        members.sort_by_key(|member| Reverse(member.depth));
        let action = if let Occasion::Call(action) = occasion { Some(action) } else { None };
        let signals: Vec<_> =
            self.sampled.iter().copied().filter(|&id| Some(model[id].action) == action).collect();
        let has_requirements =
            registers.is_simulated && action.is_some_and(|it| has_requirements(model, machine, it));
        let mut group = Group {
            state,
            occasion,
            action,
            members,
            signals,
            has_requirements,
            readers: Vec::new(),
        };
        if let Some(action) = action {
            let transitions: IndexSet<_> =
                group.members.iter().map(|member| member.transition).collect();
            let transitions = transitions.iter().map(|&it| machine.transition(it));
            let mut readers: Vec<_> =
                transitions.clone().filter_map(|it| it.guard.as_ref()).collect();
            readers.extend(
                group.signals.iter().map(|&id| &model[id].value).chain(&model[action].requires),
            );
            if registers.is_simulated {
                readers.extend(transitions.filter_map(|transition| transition.expect.as_ref()));
                let standing = machine.call_checks.iter().filter(|check| check.action == action);
                readers.extend(standing.map(|check| &check.condition));
                readers.extend(model.demands_on(action).filter(|_| self.is_periodic(&group)));
            }
            group.readers =
                readers.into_iter().map(|it| model.flatten_expression(action, it)).collect();
        }
        let patterns: Vec<_> =
            group.members.iter().map(|&member| self.pattern(&group, member)).collect();
        let mut offers = Vec::new();
        for (position, pattern) in patterns.iter().enumerate() {
            if !patterns[..position].contains(pattern) {
                let own = group.members.iter().zip(&patterns).filter(|(_, own)| *own == pattern);
                offers.push((
                    self.offer(&group, &patterns, position),
                    own.map(|(it, _)| it.label).collect(),
                ));
            }
        }
        offers
    }

    /// Whether the call is made whatever the guards say, and the requirements always hold of it.
    fn is_periodic(&self, group: &Group) -> bool {
        self.stage.machine.idles.iter().any(|idle| idle.action() == group.action)
    }

    /// The flat inputs that some expressions read, themselves or through signals.
    fn inputs_read<'e>(
        &self,
        action: ActionId,
        readers: impl Iterator<Item = &'e Expression>,
    ) -> FxHashSet<usize> {
        let (model, mut places) =
            (self.stage.model, Vec::from_iter(readers.flat_map(Expression::places)));
        let signals = model.signals_behind(places.iter().copied());
        places.extend(signals.into_iter().flat_map(|id| model[id].value.places()));
        let inputs = places
            .into_iter()
            .filter_map(|it| if let Place::Input(at) = it { Some(at) } else { None });
        inputs.flat_map(|input| model.flat()[action].input_spread.with_leaves(input)).collect()
    }

    /// A default stands for an argument that the transition passes, until something has a use for
    /// other values. It stays where a rival from the same stop handles those.
    fn pattern(&self, group: &Group, member: Member) -> Pattern {
        let Stage { model, machine, flat, registers } = self.stage;
        let mut pattern = self.lowering.pattern_of(member.label).clone();
        let is_passed =
            |member: &Member, input: usize| flat.transition(member.transition).passes(input);
        let is_implied = |input: usize| pattern[input].is_some() && !is_passed(&member, input);
        let (Some(action), implied) =
            (group.action, Vec::from_iter((0..pattern.len()).filter(|&it| is_implied(it))))
        else {
            return pattern;
        };
        if implied.is_empty() {
            return pattern;
        }
        let (transition, is_periodic) =
            (machine.transition(member.transition), self.is_periodic(group));
        let read_by = |members: &[Member]| {
            self.inputs_read(
                action,
                members.iter().flat_map(|it| deciders(machine, machine.transition(it.transition))),
            )
        };
        let others = group.members.iter().filter(|it| it.label != member.label);
        let (rivals, others): (Vec<Member>, Vec<_>) = others.partition(|it| it.from == member.from);
        let (own, of_rivals, mut wanted) = (read_by(&[member]), read_by(&rivals), read_by(&others));
        let remembered = self.deciding.iter().filter(|&&id| model[id].action == action);
        wanted.extend(self.inputs_read(action, remembered.map(|&id| &model[id].value)));
        if is_periodic {
            wanted.extend(
                self.inputs_read(action, group.readers.iter()).into_iter().chain(of_rivals.clone()),
            );
        } else if registers.is_simulated {
            let checked = self.inputs_read(action, transition.expect.iter());
            let inputs = &model.flat()[action].inputs;
            // There is no telling which other texts the system would take.
            wanted.extend(checked.into_iter().filter(|&it| inputs[it].declared.count().is_some()));
        }
        for input in implied {
            let is_idle = member.transition >= machine.transitions.len();
            let has_rival = !is_idle && rivals.iter().any(|rival| is_passed(rival, input))
                || !is_periodic && of_rivals.contains(&input);
            let is_wanted = wanted.contains(&input) || others.iter().any(|it| is_passed(it, input));
            let is_constant = pattern[input].as_ref().is_some_and(|it| it.value().is_some());
            if own.contains(&input) || is_wanted && is_constant && !has_rival {
                pattern[input] = None;
            }
        }
        pattern
    }

    fn offer(&mut self, group: &Group, patterns: &[Pattern], position: usize) -> Offer {
        let (stage, pattern) = (self.stage, &patterns[position]);
        let Stage { model, machine, flat, registers } = stage;
        let (mut entries, mut idle) = (Vec::new(), None);
        for (&Member { label, transition, from, depth }, own) in group.members.iter().zip(patterns)
        {
            if transition >= machine.transitions.len() {
                idle = Some(label).filter(|_| own == pattern);
            } else if let Some(matches) = self.lowering.matches(label, own, pattern) {
                entries.push(Entry {
                    label,
                    transition,
                    from,
                    depth,
                    matches,
                    is_own: own == pattern,
                });
            }
        }
        let hidden: Pattern =
            pattern.iter().map(|it| it.clone().filter(|it| flat.is_opaque(it))).collect();
        let opaque: Vec<_> = hidden.iter().map(Option::is_some).collect();
        let known = self
            .cues
            .iter()
            .position(|(occasion, own)| *occasion == group.occasion && *own == hidden);
        let cue = Cue(known.unwrap_or(self.cues.len()) as u32);
        self.cues.extend(known.is_none().then_some((group.occasion, hidden)));

        let transition = group.members[position].transition;
        let ports = self.lowering.ports(flat.transition(transition));
        let conditions: Vec<_> =
            group.readers.iter().chain(entries.iter().flat_map(|it| &it.matches)).collect();
        let assigning: IndexSet<_> = entries.iter().map(|entry| entry.transition).collect();
        let assignments: Vec<_> =
            assigning.iter().flat_map(|&it| self.lowering.tracked(&flat.transitions[it])).collect();
        let required =
            group.action.map(|it| self.inputs_read(it, model.demands_on(it))).unwrap_or_default();
        let mut inputs = Vec::new();
        for (index, argument) in pattern.iter().enumerate() {
            inputs.push(match argument {
                Some(_) if opaque[index] => Input::Opaque,
                Some(argument) => Input::Given(self.lowering.node(argument)),
                None => {
                    match self.lowering.choose(ports, pattern, index, &conditions, &assignments) {
                        // Another value might turn the call into one that the transition is not about.
                        Input::Idle(_) if registers.is_simulated && !required.contains(&index) => {
                            self.lowering.vary(&ports[index], index)
                        }
                        input => input,
                    }
                }
            });
        }
        if !registers.is_simulated {
            thin_out(&mut inputs, ports);
        }
        let is_computed = |input: &Input| matches!(input, Input::Given(node) if !matches!(node, Node::Constant(_)));
        let computed: Vec<_> = (0..inputs.len()).filter(|&it| is_computed(&inputs[it])).collect();
        let precondition = (!computed.is_empty()).then(|| self.precondition(&entries));
        let is_bad = |(passed, port): (&Option<Expression>, &crate::model::Port)| {
            passed
                .as_ref()
                .and_then(Expression::value)
                .is_some_and(|it| !port.declared.contains(it))
        };
        let recipe = Arc::new(Recipe {
            cue,
            state: group.state,
            action: group.action,
            is_auto: group.occasion == Occasion::Auto,
            inputs: inputs.len(),
            opaque,
            computed,
            entries,
            idle,
            signals: group.signals.clone(),
            has_requirements: group.has_requirements && !pattern.iter().zip(ports).any(is_bad),
        });
        let routine = Some(Routine::new(stage, &recipe, None, &mut self.lowering.texts).into());
        let (requires, contenders, learnt) = Default::default();
        let replies = self.lowering.replies(flat.transition(transition), &inputs);
        Offer { transition, precondition, inputs, replies, requires, contenders, learnt, routine }
    }

    /// Whether one of the offer's own moves could be enabled, as far as the variables alone tell.
    fn precondition(&mut self, entries: &[Entry]) -> Node {
        let (stage, opening) = (self.stage, Scene::opening(self.stage));
        let each = entries.iter().filter(|entry| entry.is_own).map(|entry| {
            let guard = split_guard(stage.machine.transitions[entry.transition].guard.as_ref());
            let parts = guard.opening.iter().filter(|_| !stage.machine.has_regions());
            let parts = parts.map(|part| opening.lower(stage, part, &mut self.lowering.texts));
            Node::all([opening.is_at(stage, &[entry.from])].into_iter().chain(parts))
        });
        Node::any(each)
    }
}
