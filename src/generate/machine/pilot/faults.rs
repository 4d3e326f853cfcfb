//! The spec faults of a machine, or of an action's requirements, and some faults that only code has.

use rustc_hash::FxHashSet;

use crate::diagnostic::Span;
use crate::engine::machine::{Mutation, Stage};
use crate::generate::machine::retargeted;
use crate::model::{
    ActionId, Arithmetic, Builtin, Change, Expression, Job, Place, Role, Scalar, SignalId,
    SignalOrigin, StateId, Term, Value, changes, changes_of_checks,
};
use crate::syntax::{NameRole, spell_duration, spell_name};

/// A transition is sent to at most so many other states, and is copied to as many.
const OTHER_STATES: usize = 8;
/// With more timers than this, they are not taken to share a counter.
const MOST_SHARED_TIMERS: usize = 6;

pub(super) struct Fault {
    pub mutation: Mutation,
    pub kind: FaultKind,
}

pub(super) enum FaultKind {
    /// It counts in the score.
    OfSpec(Change),
    /// No small change to the spec gives it, but real code often has it. It is told in these words.
    OfCode(String),
}

struct Lister<'a> {
    job: Job<'a>,
    stage: Stage<'a>,
    seen: FxHashSet<(Span, String)>,
    found: Vec<Fault>,
}

/// The signals that are a machine's own, or those of the requirements that it stands for.
pub(super) fn own_signals<'a>(stage: Stage<'a>) -> &'a [SignalId] {
    stage.machine.stands_for.map_or(&stage.registers.read, |action| &stage.model[action].signals)
}

pub(super) fn list(job: Job, stage: Stage) -> Vec<Fault> {
    let mut lister = Lister { job, stage, seen: FxHashSet::default(), found: Vec::new() };
    (0..stage.machine.transitions.len()).for_each(|index| lister.transition(index));
    lister.standing_checks();
    stage.machine.stands_for.inspect(|&action| lister.requirements(action));
    own_signals(stage).iter().for_each(|&id| lister.signal(id));
    lister.found
}

impl Lister<'_> {
    fn add(&mut self, change: Change, mutation: Mutation) {
        if self.seen.insert((change.span, change.replacement.clone())) {
            self.found.push(Fault { mutation, kind: FaultKind::OfSpec(change) });
        }
    }

    fn add_all(&mut self, changes: Vec<Change>) {
        changes
            .into_iter()
            .for_each(|change| self.add(change.clone(), Mutation::Expression(change)));
    }

    fn add_of_code(&mut self, words: String, mutation: Mutation) {
        self.found.push(Fault { mutation, kind: FaultKind::OfCode(words) });
    }

    fn text(&self, span: Span) -> &str {
        self.job.sources.get(span.source).text.get(span.range()).unwrap_or_default()
    }

    /// What a call's expressions could read in place of what they do.
    fn alternatives(&self, action: Option<ActionId>, has_variables: bool) -> Vec<Expression> {
        let Stage { model, machine, .. } = self.stage;
        let inputs =
            action.into_iter().flat_map(|action| model[action].passed().iter().enumerate());
        let inputs = inputs.filter(|(_, port)| port.nominal().value().is_some());
        let inputs =
            inputs.map(|(index, port)| (Place::Input(index), &port.header, &port.declared));
        let variables = machine
            .variables
            .iter()
            .enumerate()
            .filter(|(_, it)| has_variables && it.role != Role::Held);
        let variables =
            variables.map(|(index, it)| (Place::Variable(index), &it.header, &it.declared));
        let read = |(place, header, declared): (_, &crate::model::Header, &crate::model::Type)| {
            Expression::read(
                place,
                spell_name(&header.name, NameRole::Other),
                declared.scalar,
                Span::default(),
            )
        };
        variables.chain(inputs).map(read).collect()
    }

    /// Some other stops of a stop's track, spread evenly.
    fn other_stops(&self, own: StateId) -> Vec<StateId> {
        let machine = self.stage.machine;
        let (later, earlier): (Vec<_>, Vec<_>) =
            machine.stops_of(machine[own].track).partition(|&it| it > own);
        let others: Vec<_> = later.into_iter().chain(earlier).filter(|&it| it != own).collect();
        others.iter().step_by(others.len().div_ceil(OTHER_STATES).max(1)).copied().collect()
    }

    fn transition(&mut self, index: usize) {
        let (job, machine) = (self.job, self.stage.machine);
        let transition = &machine.transitions[index];
        let alternatives = self.alternatives(transition.action(), true);
        // No test can make the system choose the reply that would show such a change.
        let is_chosen = |part: &Expression| {
            transition.action().is_some_and(|it| job.model[it].replies.are_read_by(part))
        };
        let parts = transition
            .guard
            .iter()
            .flat_map(|it| if is_chosen(it) { it.conjuncts() } else { vec![it] });
        self.add_all(changes(
            job,
            &Vec::from_iter(parts.filter(|it| !is_chosen(it))),
            &alternatives,
        ));
        for (position, assignment) in transition.assignments.iter().enumerate() {
            let variable = &machine.variables[assignment.variable];
            if variable.role != Role::Held
                && assignment.value.place() != Some(Place::Variable(assignment.variable))
            {
                let name = spell_name(&variable.header.name, NameRole::Other);
                let dropped = Mutation::DroppedAssignment { transition: index, index: position };
                self.add(Change::of_text(assignment.span, format!("{name} = {name}")), dropped);
                self.add_all(changes(job, &[&assignment.value], &alternatives));
            }
        }
        self.add_all(changes_of_checks(job, &Vec::from_iter(&transition.expect), &alternatives));
        let Some(source) = transition.sources.first() else { return };
        let stays = transition.target.is_none() && transition.sources.len() == 1;
        let mut targets = self.other_stops(transition.target.unwrap_or(source.leaf));
        targets.extend((transition.target.is_none() && !stays).then_some(source.leaf));
        for target in targets {
            let mutation = Mutation::Target { transition: index, target: Some(target) };
            self.add(retargeted(job, machine, transition, target), mutation);
        }
        // A cyclic call is made in every state, so code that tests too little of its mode shows there.
        let is_cyclic = transition.action().is_some_and(|it| job.model[it].period.is_some());
        if is_cyclic && transition.arguments().next().is_none() && transition.target.is_some() {
            let is_new =
                |stop: &StateId| transition.sources.iter().all(|source| source.leaf != *stop);
            for stop in self.other_stops(source.leaf).into_iter().filter(is_new) {
                let (line, name) = (job.sources.line(transition.span), &machine[stop].header.name);
                let words = format!("the transition on line {line} also fires from `{name}`");
                self.add_of_code(words, Mutation::Source { transition: index, stop });
            }
        }
    }

    fn standing_checks(&mut self) {
        let machine = self.stage.machine;
        let general =
            machine.states.iter().filter_map(|state| state.expect.as_ref()).chain(&machine.always);
        // A check that is made after several actions could not read the inputs of one.
        let of_calls = machine.call_checks.iter().map(|check| &check.condition);
        self.add_all(changes_of_checks(
            self.job,
            &Vec::from_iter(general.chain(of_calls)),
            &self.alternatives(None, true),
        ));
    }

    fn requirements(&mut self, action: ActionId) {
        let (job, alternatives) = (self.job, self.alternatives(Some(action), false));
        let requirements = job.model[action].requirements.iter().map(|&id| &job.model[id]);
        for requirement in
            requirements.filter(|it| it.given.is_empty() && it.validated().next().is_none())
        {
            self.add_all(changes(job, &Vec::from_iter(&requirement.when), &alternatives));
            let effects = Vec::from_iter(requirement.then.iter().chain(&requirement.otherwise));
            self.add_all(changes_of_checks(job, &effects, &alternatives));
        }
        let defaults =
            job.model[action].results().iter().filter_map(|output| output.default.as_ref());
        self.add_all(changes(job, &Vec::from_iter(defaults), &[]));
    }

    fn signal(&mut self, id: SignalId) {
        let (job, signal) = (self.job, &self.stage.model[id]);
        match signal.origin {
            // Another input would have another value before the first call.
            SignalOrigin::Sample if signal.value.place().is_some() => {}
            SignalOrigin::Written | SignalOrigin::Sample => {
                self.add_all(changes(
                    job,
                    &[&signal.value],
                    &self.alternatives(Some(signal.action), false),
                ));
            }
            SignalOrigin::Edge => {
                let level = signal.value.operands()[0].clone();
                let Some((_, argument)) = self.text(signal.header.span).split_once('(') else {
                    return;
                };
                let text = format!("({argument}");
                let text =
                    if matches!(level.term, Term::Not(_)) { format!("(not {text})") } else { text };
                self.add(Change::of_text(signal.header.span, text), Mutation::Signal(id, level));
            }
            SignalOrigin::Timed { is_duration } => self.time_bounds(id, is_duration),
            SignalOrigin::Streak(condition) => self.streak(id, condition),
            SignalOrigin::Fixed(_) | SignalOrigin::Working => {}
        }
    }

    /// Each bound of `lasted`, `occurred` or `since` is one call more, and one less.
    fn time_bounds(&mut self, id: SignalId, is_duration: bool) {
        let signal = &self.stage.model[id];
        let bounds = signal.value.walk().filter(|part| part.span != Span::default());
        for (bound, calls) in bounds.filter_map(|part| Some((part, part.value()?.word()?))) {
            for (sign, changed) in
                [("+", calls + 1), ("-", calls - 1)].into_iter().filter(|it| it.1 > 0)
            {
                let period = self.job.model[signal.action].period.filter(|_| is_duration);
                let text = period.map_or(changed.to_string(), |it| {
                    format!("({}) {sign} {}", self.text(bound.span), spell_duration(it))
                });
                let mut value = signal.value.clone();
                let mut pending = vec![&mut value];
                while let Some(part) = pending.pop() {
                    if part.span == bound.span {
                        part.term = Term::Constant(Value::Int(changed));
                    }
                    pending.extend(part.operands_mut());
                }
                self.add(Change::of_text(bound.span, text), Mutation::Signal(id, value));
            }
        }
    }

    /// Code counts the calls in a row with a counter of its own, and may start it wrongly.
    fn streak(&mut self, id: SignalId, condition: SignalId) {
        let model = self.stage.model;
        let number = |term| Expression::new(term, Scalar::Int, Span::default());
        let integer = |word| number(Term::Constant(Value::Int(word)));
        let read = |place| Expression::read(place, "", Scalar::Int, Span::default());
        let one_less = |place| {
            let less = number(Term::Arithmetic(
                Arithmetic::Subtract,
                read(place).into(),
                integer(1).into(),
            ));
            number(Term::Builtin(Builtin::Max, vec![less, integer(0)]))
        };
        let name = &model[condition].header.name;
        let mut starts = vec![
            (format!("the count of `{name}` is not reset"), read(Place::OldSignal(id))),
            (
                format!("the count of `{name}` goes down where it should be reset"),
                one_less(Place::OldSignal(id)),
            ),
        ];
        // The timers of a region's states often share one counter.
        let state_of = |id: SignalId| match model[id].origin {
            SignalOrigin::Streak(condition)
                if let Some(Place::Active(state)) = model[condition].value.place() =>
            {
                Some(state)
            }
            _ => None,
        };
        let machine = self.stage.machine;
        let timers: Vec<_> =
            own_signals(self.stage).iter().filter_map(|&it| Some((it, state_of(it)?))).collect();
        for &(other, earlier) in timers.iter().filter(|_| timers.len() <= MOST_SHARED_TIMERS) {
            let follows = |own: StateId| {
                let leads = |it: &&crate::model::Transition| {
                    it.sources.iter().any(|source| source.written == Some(earlier))
                };
                machine
                    .transitions
                    .iter()
                    .filter(leads)
                    .any(|it| it.target == Some(machine.entered(own)))
            };
            if other != id
                && model[other].action == model[id].action
                && state_of(id).is_some_and(follows)
            {
                let words =
                    format!("the timer of `{}` goes on in `{name}`", machine[earlier].header.name);
                starts.push((words, read(Place::OldSignal(other))));
            }
        }
        for (words, start) in starts {
            let mut value = model[id].value.clone();
            *value.operands_mut()[2] = start;
            self.add_of_code(words, Mutation::Signal(id, value));
        }
    }
}
