//! A machine's states and regions, and the names that stand for them.

use super::definition::MISPLACED;
use super::environment::Environment;
use super::expression::error;
use super::machine::Draft;
use super::scope::{DUPLICATE, duplicate};
use super::{Checker, header};
use crate::diagnostic::Span;
use crate::model::{Expression, Header, Machine, Place, Scalar, Source, State, StateId, Track};
use crate::syntax::{self, ExpressionKind, MachineMember, Name, NameRole, Node};

/// Adds a state, and a track if it is a region.
fn add_state(machine: &mut Machine, header: Header, parent: Option<StateId>) -> StateId {
    let id = StateId(machine.states.len());
    let mut track = parent.map_or(0, |parent| machine[parent].track);
    if parent.is_some_and(|parent| machine[parent].is_parallel) {
        track = machine.tracks.len();
        machine.tracks.push(Track { owner: parent, initial: id });
    }
    let is_final = parent.is_some_and(|parent| machine[parent].is_final);
    machine.states.push(State { header, parent, is_final, track, ..State::default() });
    parent.inspect(|parent| machine.states[parent.0].children.push(id));
    id
}

impl Checker<'_> {
    /// A `parallel machine` is one parallel state, which has the machine's name.
    pub(super) fn declare_all_states<'m>(
        &mut self,
        draft: &mut Draft<'m>,
        members: &'m [Node<MachineMember>],
        is_parallel: bool,
    ) {
        let header = Header { doc: None, ..draft.machine.header.clone() };
        let (span, root) =
            (header.span, is_parallel.then(|| add_state(&mut draft.machine, header, None)));
        root.inspect(|root| draft.machine.states[root.0].is_parallel = true);
        let initial = self.declare_states(draft, members, root, span);
        let machine = &mut draft.machine;
        match root.or(initial).filter(|_| !draft.states.is_empty()) {
            Some(initial) => machine.tracks[0].initial = initial,
            None => {
                let hint = "declare one: `initial state Idle`";
                return self.report_incomplete(span, "this machine has no states", hint);
            }
        }
        for track in 0..machine.tracks.len() {
            machine.tracks[track].initial = machine.entered(machine.tracks[track].initial);
        }
        machine.initial = machine.tracks[0].initial;
    }

    /// Declares the states among `members`, and returns the initial one unless they are regions.
    fn declare_states<'m>(
        &mut self,
        draft: &mut Draft<'m>,
        members: &'m [Node<MachineMember>],
        parent: Option<StateId>,
        owner: Span,
    ) -> Option<StateId> {
        let are_regions = parent.is_some_and(|parent| draft.machine[parent].is_parallel);
        let (mut siblings, mut initial) = (Vec::new(), None);
        for member in members {
            draft.members.push(member);
            let MachineMember::State(written) = &member.kind else { continue };
            let (name, machine) = (&written.name, &mut draft.machine);
            let id = *siblings.push_mut(add_state(machine, header(name, member), parent));
            machine.states[id.0].is_final |= written.is_final;
            machine.states[id.0].is_parallel = written.is_parallel;
            let first = *draft.states.entry(&name.text).or_insert(id);
            if first != id {
                self.report(duplicate("the state", name, machine[first].header.span));
            }
            if written.is_initial && are_regions {
                let problem = MISPLACED.at(name.span, "a region cannot be `initial`");
                self.report(
                    problem.hint("all regions are entered at once; mark a state inside each"),
                );
            } else if written.is_initial
                && let Some(first) = initial.replace(id)
            {
                let problem = DUPLICATE.at(name.span, "two states are initial").here("this one");
                let problem = problem.label(machine[first].header.span, "and this one");
                self.report(problem.hint("keep `initial` on one"));
            }
            draft.machine.states[id.0].initial =
                self.declare_states(draft, &written.members, Some(id), name.span);
            if written.is_parallel && draft.machine[id].children.is_empty() {
                let hint = "declare a state inside it for each region, or drop `parallel`";
                self.report_incomplete(name.span, "this parallel state has no regions", hint);
            }
        }
        if initial.is_none() && siblings.len() > 1 && !are_regions {
            let first = &draft.machine[siblings[0]].header.name;
            let hint = format!("mark the one that is entered first: `initial state {first}`");
            self.report_incomplete(owner, "none of the states in here is initial", &hint);
        }
        initial.or(siblings.first().copied()).filter(|_| !are_regions)
    }

    pub(super) fn resolve_state(&mut self, draft: &Draft, name: &Name) -> Option<StateId> {
        let found = draft.states.get(name.text.as_str()).copied();
        match found {
            Some(state) => self.mention(name.span, draft.machine[state].header.span),
            None => self.report_unknown("state", name, draft.states.keys().copied()),
        }
        found
    }

    pub(super) fn sources(&mut self, draft: &Draft, names: &[Name]) -> Vec<Source> {
        let machine = &draft.machine;
        if names.is_empty() {
            let stops = machine.stops_of(0).filter(|&stop| !machine[stop].is_final);
            return stops.map(|leaf| Source { leaf, written: None, depth: 0 }).collect();
        }
        self.require_distinct("the state", names);
        let mut sources = indexmap::IndexMap::new();
        for name in names {
            let Some(state) = self.resolve_state(draft, name) else { continue };
            let depth = machine.lineage(state).count();
            for leaf in machine.stops_in(state) {
                let source = Source { leaf, written: Some(state), depth };
                let known = sources.entry(leaf).or_insert(source);
                if known.depth < depth {
                    *known = source;
                }
            }
        }
        sources.into_values().collect()
    }

    /// `active(State)`
    pub(super) fn active(
        &mut self,
        written: &syntax::Expression,
        span: Span,
        environment: &Environment,
    ) -> Expression {
        let (Some(states), ExpressionKind::Name(name)) = (&environment.states, &written.kind)
        else {
            let problem =
                MISPLACED.at(span, "`active` takes the name of a state, inside its machine");
            self.report(
                problem.hint("to use it in a function, pass `active(State)` as an argument"),
            );
            return error(span);
        };
        let Some(&(state, declared)) = states.get(&name.text) else {
            self.report_unknown("state", name, states.keys().map(String::as_str));
            return error(span);
        };
        self.mention(name.span, declared);
        let spelt = format!("active({})", syntax::spell_name(&name.text, NameRole::Other));
        Expression::read(Place::Active(state), spelt, Scalar::Bool, span)
    }
}
