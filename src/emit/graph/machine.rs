//! A machine as a state diagram, with what no run reaches and what no test covers marked.

use rustc_hash::FxHashSet;

use crate::draw::{Direction, Drawing, Mark, Shape};
use crate::model::{Job, Machine, StateId, Transition, Trigger};
use crate::space::machine::Reach;
use crate::suite::Suite;

/// With no `reach` or no `suite`, their marks are left off.
pub(crate) fn draw(
    job: Job,
    machine: &Machine,
    reach: Option<&Reach>,
    suite: Option<&Suite>,
) -> Drawing {
    let steps = suite.iter().flat_map(|suite| &suite.tests).flat_map(|test| &test.steps);
    let covered: FxHashSet<_> =
        steps.flat_map(|it| &it.movement).flat_map(|it| &it.moves).collect();
    let marks = moves(machine).map(|(number, transition)| {
        // An `auto` transition is no step, and may fire before the first.
        let is_step = suite.is_some() && !matches!(transition.trigger, Trigger::Auto);
        if reach.is_some_and(|reach| !reach.has_move(number)) {
            Mark::Unreachable
        } else if is_step && !covered.contains(&number) {
            Mark::Uncovered
        } else {
            Mark::Plain
        }
    });
    draw_marked(job, machine, reach, &marks.collect::<Vec<_>>())
}

/// Each transition once for each of its sources, with the number by which a step knows that move.
pub(crate) fn moves(machine: &Machine) -> impl Iterator<Item = (u32, &Transition)> {
    (0..).zip(machine.transitions.iter().flat_map(|it| it.sources.iter().map(move |_| it)))
}

/// There is a mark for each of the [`moves`].
pub(crate) fn draw_marked(
    job: Job,
    machine: &Machine,
    reach: Option<&Reach>,
    marks: &[Mark],
) -> Drawing {
    let mut drawing = Drawing::new(&machine.header.name, Direction::Down);
    let start = drawing.node("", Shape::Start);
    let Figures { nodes, frames } = draw_states(&mut drawing, machine, reach);
    drawing.edge(start, nodes[machine.initial.0], "");
    for (index, state) in machine.states.iter().enumerate().filter(|(_, it)| it.is_parallel) {
        for &region in &state.children {
            let first = machine.entered(region);
            drawing.edge(nodes[index], nodes[first.0], "").starts = frames[region.0];
        }
    }

    let mut marks = marks.iter().copied();
    for transition in &machine.transitions {
        let label = transition.label(machine, job.model);
        let is_left = |parent: &StateId| {
            let is_outside = |to| machine.lineage(to).all(|it| it != *parent);
            !machine[*parent].children.is_empty() && transition.target.is_some_and(is_outside)
        };
        for sources in transition.sources.chunk_by(|first, second| first.written == second.written)
        {
            let marked: Vec<_> = sources.iter().map(|it| it.leaf).zip(&mut marks).collect();
            // One arrow from a parent's border stands for all its leaves, if they fare alike.
            let parent = sources[0].written.filter(is_left);
            let parent = parent.filter(|_| marked.iter().all(|&(_, mark)| mark == marked[0].1));
            for &(stop, mark) in &marked[if parent.is_some() { marked.len() - 1 } else { 0 }..] {
                // A loop on a parallel state would say that its regions start again.
                let label = match transition.target {
                    None if machine[stop].is_parallel => format!("{label} (internal)"),
                    _ => label.clone(),
                };
                let target = transition.target.unwrap_or(stop);
                let edge = drawing.edge(nodes[stop.0], nodes[target.0], label.trim_start());
                edge.mark = mark;
                edge.from_cluster =
                    parent.or(Some(stop).filter(is_left)).and_then(|it| frames[it.0]);
            }
        }
    }
    drawing
}

/// How each state is drawn.
#[derive(Default)]
struct Figures {
    /// It has a meaning only for a stop.
    nodes: Vec<usize>,
    frames: Vec<Option<usize>>,
}

fn draw_states(drawing: &mut Drawing, machine: &Machine, reach: Option<&Reach>) -> Figures {
    let mut figures = Figures::default();
    for (index, state) in machine.states.iter().enumerate() {
        let is_dead = reach.is_some_and(|reach| !reach.has_state(StateId(index)));
        let mark = if is_dead { Mark::Unreachable } else { Mark::Plain };
        let (name, around) = (&state.header.name, state.parent.and_then(|it| figures.frames[it.0]));
        let outer = state.parent.map(|parent| &machine[parent]).filter(|it| it.is_parallel);
        let turn = outer.and_then(|it| it.children.iter().position(|child| child.0 == index));
        let is_region = turn.is_some();
        let frame = (is_region || !state.children.is_empty()).then(|| {
            // Regions act in their written order, which the layout need not keep.
            let title = match (turn, state.is_parallel) {
                (Some(turn), true) => format!("{name} (region {}, parallel)", turn + 1),
                (Some(turn), false) => format!("{name} (region {})", turn + 1),
                (None, true) => format!("{name} (parallel)"),
                (None, false) => name.clone(),
            };
            let frame = drawing.cluster(title, around);
            (drawing.clusters[frame].mark, drawing.clusters[frame].is_region) = (mark, is_region);
            frame
        });
        figures.frames.push(frame);
        figures.nodes.push(drawing.nodes.len());
        if machine.is_stop(StateId(index)) {
            let node = match (state.is_parallel, state.is_final) {
                (true, _) => drawing.node("", Shape::Bar),
                (false, true) => drawing.node(name, Shape::Final),
                (false, false) => drawing.node(name, Shape::Rounded),
            };
            let node = &mut drawing.nodes[node];
            (node.mark, node.cluster) = (mark, frame.or(around));
            node.tooltip = state.header.doc.clone().unwrap_or_default();
        }
    }
    figures
}
