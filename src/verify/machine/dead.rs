//! The parts of a machine that no run reaches, and those that no run leaves for a final state.

use super::doubts::open_end;
use crate::diagnostic::{Code, Diagnostic};
use crate::model::{Header, Source, StateId};
use crate::space::machine::{Reach, WayOut};
use crate::verify::Doubt;

const UNREACHABLE_STATE: Code = Code::warning("W0401");
const UNREACHABLE_TRANSITION: Code = Code::warning("W0402");
const TRAP: Code = Code::warning("W0403");
/// The warnings that say why no test has a state or a transition.
pub(crate) const UNTESTED: [Code; 3] = [UNREACHABLE_STATE, UNREACHABLE_TRANSITION, TRAP];
pub(crate) const NEVER_CHECKED: Code = Code::warning("W0405");
const NO_WAY_TO_END: Code = Code::error("E0405");

pub(super) fn check_reached(reach: &Reach, diagnostics: &mut Vec<Diagnostic>) {
    let (machine, may_enter) = (reach.machine, reach.may_enter());
    for (state, &is_alive) in machine.states.iter().zip(&may_enter) {
        if !is_alive && state.parent.is_none_or(|parent| may_enter[parent.0]) {
            diagnostics.push(
                UNREACHABLE_STATE
                    .at(state.header.span, format!("state `{}` is unreachable", state.header.name))
                    .hint("add a transition to it, loosen the guards on the way, or remove it"),
            );
        }
    }
    diagnostics.extend((0..machine.transitions.len()).filter_map(|it| dead_transition(reach, it)));
}

/// A transition from a parent or from `any` is meant to be overridden in some of its leaves.
fn dead_transition(reach: &Reach, index: usize) -> Option<Diagnostic> {
    let transition = &reach.machine.transitions[index];
    let mut labels = reach.labels_of(index);
    let is_dead = |sources: &&[Source]| {
        let own = labels.by_ref().take(sources.len());
        own.filter(|&label| reach.may_fire(label)).count() == 0
            && sources.iter().any(|source| reach.has_state(source.leaf))
    };
    let dead =
        transition.sources.chunk_by(|left, right| left.written == right.written).find(is_dead)?;
    let place = dead[0]
        .written
        .map_or("any state".to_owned(), |state| format!("`{}`", reach.machine[state].header.name));
    let warning = UNREACHABLE_TRANSITION
        .at(transition.span, format!("this transition never fires from {place}"))
        .hint("loosen its guard, look for an inner or `auto` transition that always comes first, or remove it");
    Some(warning)
}

/// A state's `expect` is checked where a step comes to rest, which `auto` transitions may prevent.
pub(super) fn check_rests(reach: &Reach, diagnostics: &mut Vec<Diagnostic>) {
    if reach.simulated.is_some() || !reach.automaton.has_autos() {
        return;
    }
    let machine = reach.machine;
    let mut is_doubted: Vec<_> = (machine.states.iter().enumerate())
        .map(|(index, state)| state.expect.is_some() && reach.has_state(StateId(index)))
        .collect();
    let clear = |is_doubted: &mut [bool], leaf| {
        machine.lineage(leaf).for_each(|state| is_doubted[state.0] = false);
    };
    for (index, state) in machine.states.iter().enumerate() {
        let has_no_auto = reach.automaton.autos[machine.outermost(StateId(index)).0].is_empty();
        if state.children.is_empty() && has_no_auto && reach.has_state(StateId(index)) {
            clear(&mut is_doubted, StateId(index));
        }
    }
    if !is_doubted.contains(&true) {
        return;
    }
    let mut unfolding = reach.unfolding();
    while is_doubted.contains(&true) && unfolding.grow(1 << 12) {
        let nodes =
            (0..unfolding.graph.states.len() as u32).map(|node| unfolding.tree.configuration(node));
        let stops = nodes.flat_map(|configuration| reach.automaton.stops(machine, configuration));
        stops.flatten().for_each(|stop| clear(&mut is_doubted, stop));
    }
    let doubted = machine.states.iter().zip(is_doubted).filter(|&(_, is_doubted)| is_doubted);
    for (state, _) in doubted.filter(|_| unfolding.graph.is_complete()) {
        let span = state.expect.as_ref().map_or(state.header.span, |check| check.span);
        let mut warning = NEVER_CHECKED
            .at(span, "no test makes this check")
            .here(format!("an `auto` transition leaves `{}` first", state.header.name))
            .hint(
                "check it where the step comes to rest, or leave the state by a call or a `wait`",
            );
        warning.notes.extend(reach.doubt());
        diagnostics.push(warning);
    }
}

/// Returns the states of which it cannot tell.
pub(super) fn check_ends(reach: &Reach, diagnostics: &mut Vec<Diagnostic>) -> Vec<Doubt> {
    let machine = reach.machine;
    let Some(first_final) = machine.states.iter().find(|state| state.is_final) else {
        return Vec::new();
    };
    if let Some(simulated) = &reach.simulated {
        diagnostics.extend(simulated.ending.is_none().then(|| reach.no_test_fits()));
        let may_end = reach.may_end();
        let stops = machine.stops_of(0).filter(|&it| reach.has_state(it) && !may_end[it.0]);
        diagnostics.extend(
            stops.filter(|_| simulated.ending.is_some()).map(|it| trap(&machine[it].header)),
        );
        return Vec::new();
    }
    let leaves = (0..machine.states.len()).map(StateId);
    let mut trapped: Vec<_> =
        leaves.filter(|&it| machine.is_stop(it) && reach.has_state(it)).collect();
    let (mut unfolding, mut shortest) = (reach.unfolding(), None);
    while !trapped.is_empty() && unfolding.grow(1 << 12) {
        let graph = &unfolding.graph;
        let ways = graph.ways_out();
        let mut is_free = vec![false; machine.states.len()];
        let onward = graph.arcs.iter().filter(|arc| ways[arc.to as usize] != WayOut::NONE);
        let chains = onward.map(|arc| &graph.chains[arc.chain as usize]);
        for &label in chains.chain([&reach.start.chain]).flatten() {
            let taken = reach.automaton.moves[label as usize];
            (is_free[taken.from.0], is_free[taken.to.0]) = (true, true);
        }
        for node in
            (0..ways.len()).filter(|&node| machine.has_regions() && ways[node] != WayOut::NONE)
        {
            let stops = reach.automaton.stops(machine, unfolding.tree.configuration(node as u32));
            stops.into_iter().flatten().for_each(|stop| is_free[stop.0] = true);
        }
        if ways[0] != WayOut::NONE {
            shortest = Some(u64::from(ways[0].steps));
            trapped.retain(|&state| !is_free[state.0] && state != machine.initial);
        }
    }
    let is_too_long = |steps| machine.limit.is_some_and(|limit| steps > limit);
    let is_far = shortest.is_none() && !unfolding.graph.is_complete();
    if is_far
        && Reach::simulate(reach.job, machine)
            .is_ok_and(|it| it.simulated.is_some_and(|it| it.ending.is_some()))
    {
        return Vec::new();
    } else if is_far || shortest.is_some_and(is_too_long) {
        diagnostics.push(reach.no_test_fits());
    }
    let may_end = reach.may_end();
    let is_certain = |state: &StateId| {
        !may_end[state.0] || reach.is_exhaustive() && unfolding.graph.is_complete()
    };
    if trapped.contains(&machine.initial) && unfolding.graph.is_complete() {
        let name = &machine.header.name;
        let (message, doubt) = match is_certain(&machine.initial) {
            true => (format!("no final state of `{name}` can be reached"), None),
            false => (format!("found no way to a final state of `{name}`"), reach.doubt()),
        };
        let mut error = NO_WAY_TO_END
            .at(first_final.header.span, message)
            .here("every test must end in a final state")
            .hint("add a transition that leads here, or drop `final`");
        error.notes.extend(doubt);
        diagnostics.push(error);
        return Vec::new();
    }
    let (certain, doubted): (Vec<_>, Vec<_>) = trapped.into_iter().partition(is_certain);
    diagnostics.extend(certain.into_iter().map(|state| trap(&machine[state].header)));
    doubted.into_iter().map(|state| open_end(reach, state)).collect()
}

fn trap(state: &Header) -> Diagnostic {
    TRAP.at(state.span, format!("no final state can be reached from `{}`", state.name))
        .here("so no test can pass through here")
        .hint("add a way out, or make it a `final state`")
}
