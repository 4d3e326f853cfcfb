//! The parts of a machine that no run reaches, and those that no run leaves for a final state.

use crate::diagnostic::{Code, Diagnostic};
use crate::model::{Source, StateId, Transition};
use crate::space::machine::{Reach, WayOut};

const UNREACHABLE_STATE: Code = Code::warning("W0401");
const UNREACHABLE_TRANSITION: Code = Code::warning("W0402");
const TRAP: Code = Code::warning("W0403");
pub(crate) const NEVER_CHECKED: Code = Code::warning("W0405");
const NO_WAY_TO_END: Code = Code::error("E0405");

pub(super) fn check_reached(reach: &Reach, diagnostics: &mut Vec<Diagnostic>) {
    let machine = reach.machine;
    for (index, state) in machine.states.iter().enumerate() {
        let (id, name) = (StateId(index), &state.header.name);
        if reach.has_state(id) || state.parent.is_some_and(|parent| !reach.has_state(parent)) {
            continue;
        }
        let doubt = reach.doubt().filter(|_| reach.is_connected(id));
        let verb = if doubt.is_some() { "is not reached" } else { "is unreachable" };
        let mut warning = UNREACHABLE_STATE
            .at(state.header.span, format!("state `{name}` {verb}"))
            .hint("add a transition to it, loosen the guards on the way, or remove it");
        warning.notes.extend(doubt);
        diagnostics.push(warning);
    }
    let transitions = machine.transitions.iter().enumerate();
    diagnostics.extend(transitions.filter_map(|(index, each)| dead_transition(reach, index, each)));
}

/// A transition from a parent or from `any` is meant to be overridden in some of its leaves.
fn dead_transition(reach: &Reach, index: usize, transition: &Transition) -> Option<Diagnostic> {
    let is_dead = |sources: &&[Source]| {
        sources.iter().any(|source| reach.has_state(source.leaf))
            && !sources.iter().any(|source| reach.has_transition(index, source.leaf))
    };
    let dead =
        transition.sources.chunk_by(|left, right| left.written == right.written).find(is_dead)?;
    let place = dead[0]
        .written
        .map_or("any state".to_owned(), |state| format!("`{}`", reach.machine[state].header.name));
    let verb = if reach.doubt().is_some() { "is not seen to fire" } else { "never fires" };
    let mut warning = UNREACHABLE_TRANSITION
        .at(transition.span, format!("this transition {verb} from {place}"))
        .hint("loosen its guard, look for an inner or `auto` transition that always comes first, or remove it");
    warning.notes.extend(reach.doubt());
    Some(warning)
}

/// A state's `expect` is checked where a step comes to rest, which `auto` transitions may prevent.
pub(super) fn check_rests(reach: &Reach, diagnostics: &mut Vec<Diagnostic>) {
    let machine = reach.machine;
    let mut is_doubted: Vec<_> = (machine.states.iter().enumerate())
        .map(|(index, state)| state.expect.is_some() && reach.has_state(StateId(index)))
        .collect();
    let clear = |is_doubted: &mut [bool], leaf| {
        machine.lineage(leaf).for_each(|state| is_doubted[state.0] = false);
    };
    for (index, state) in machine.states.iter().enumerate() {
        let has_no_auto = reach.automaton.autos[index].is_empty();
        if state.children.is_empty() && has_no_auto && reach.has_state(StateId(index)) {
            clear(&mut is_doubted, StateId(index));
        }
    }
    if !is_doubted.contains(&true) {
        return;
    }
    let mut unfolding = reach.unfolding();
    while is_doubted.contains(&true) && unfolding.grow(1 << 12) {
        unfolding.graph.states.iter().for_each(|&leaf| clear(&mut is_doubted, leaf));
    }
    let doubted = machine.states.iter().zip(is_doubted).filter(|it| it.1);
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

pub(super) fn check_ends(reach: &Reach, diagnostics: &mut Vec<Diagnostic>) {
    let machine = reach.machine;
    let Some(first_final) = machine.states.iter().find(|state| state.is_final) else { return };
    let leaves = (0..machine.states.len()).map(StateId);
    let mut trapped: Vec<_> =
        leaves.filter(|&it| machine[it].children.is_empty() && reach.has_state(it)).collect();
    let (mut unfolding, mut shortest) = (reach.unfolding(), None);
    while !trapped.is_empty() && unfolding.grow(1 << 12) {
        let graph = &unfolding.graph;
        let ways = graph.ways_out(|state| machine[state].is_final);
        let mut is_free = vec![false; machine.states.len()];
        let onward = graph.arcs.iter().filter(|arc| ways[arc.to as usize] != WayOut::NONE);
        let chains = onward.map(|arc| &graph.chains[arc.chain as usize]);
        for &label in chains.chain([&reach.start.chain]).flatten() {
            let taken = reach.automaton.moves[label as usize];
            (is_free[taken.from.0], is_free[taken.to.0]) = (true, true);
        }
        if ways[0] != WayOut::NONE {
            shortest = Some(u64::from(ways[0].steps));
            trapped.retain(|&state| !is_free[state.0] && state != machine.initial);
        }
    }
    let is_too_long = |steps| machine.limit.is_some_and(|limit| steps > limit);
    if shortest.map_or(!unfolding.graph.is_complete(), is_too_long) {
        diagnostics.push(reach.no_test_fits());
    }
    if !unfolding.graph.is_complete() {
        return;
    }

    let mut found = Vec::new();
    if trapped.contains(&machine.initial) {
        let message = format!("no final state of `{}` can be reached", machine.header.name);
        found.push(
            NO_WAY_TO_END
                .at(first_final.header.span, message)
                .here("every test must end in a final state")
                .hint("add a transition that leads here, or drop `final`"),
        );
        trapped.clear();
    }
    for header in trapped.into_iter().map(|state| &machine[state].header) {
        found.push(
            TRAP.at(header.span, format!("no final state can be reached from `{}`", header.name))
                .here("so no test can pass through here")
                .hint("add a way out, or make it a `final state`"),
        );
    }
    found.iter_mut().for_each(|diagnostic| diagnostic.notes.extend(reach.doubt()));
    diagnostics.append(&mut found);
}
