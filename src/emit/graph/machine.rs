//! A machine as a state diagram, with what no run reaches and what no test covers marked.

use rustc_hash::FxHashSet;

use crate::draw::{Direction, Drawing, Mark, Shape};
use crate::model::{Expression, Job, Machine, StateId, Transition, Trigger};
use crate::space::machine::Reach;
use crate::suite::Suite;
use crate::syntax::spell_duration;

/// With no `reach` or no `suite`, their marks are left off.
pub(crate) fn draw(
    job: Job,
    machine: &Machine,
    reach: Option<&Reach>,
    suite: Option<&Suite>,
) -> Drawing {
    let steps = suite.iter().flat_map(|suite| &suite.tests).flat_map(|test| &test.steps);
    let taken = steps.filter_map(|step| Some((step.span, step.movement.as_ref()?)));
    let covered: FxHashSet<_> = taken.map(|(span, moved)| (span, moved.from.as_str())).collect();
    let mark = |index: usize, leaf: StateId| {
        let transition = &machine.transitions[index];
        // An `auto` transition is no step, so a suite does not record it.
        let is_step = suite.is_some() && !matches!(transition.trigger, Trigger::Auto);
        if reach.is_some_and(|reach| !reach.has_transition(index, leaf)) {
            Mark::Unreachable
        } else if is_step
            && !covered.contains(&(transition.span, machine[leaf].header.name.as_str()))
        {
            Mark::Uncovered
        } else {
            Mark::Plain
        }
    };

    let mut drawing = Drawing::new(&machine.header.name, Direction::Down);
    let start = drawing.node("", Shape::Start);
    // The node of each leaf, and the cluster of each other state.
    let mut drawn: Vec<usize> = Vec::new();
    for (index, state) in machine.states.iter().enumerate() {
        let is_dead = reach.is_some_and(|reach| !reach.has_state(StateId(index)));
        let mark = if is_dead { Mark::Unreachable } else { Mark::Plain };
        let around = state.parent.map(|parent| drawn[parent.0]);
        if state.children.is_empty() {
            let node = drawing.node(
                &state.header.name,
                if state.is_final { Shape::Final } else { Shape::Rounded },
            );
            drawn.push(node);
            let node = &mut drawing.nodes[node];
            (node.mark, node.cluster) = (mark, around);
            node.tooltip = state.header.doc.clone().unwrap_or_default();
        } else {
            let cluster = drawing.cluster(&state.header.name, around);
            drawing.clusters[cluster].mark = mark;
            drawn.push(cluster);
        }
    }
    drawing.edge(start, drawn[machine.initial.0], "");

    for (index, transition) in machine.transitions.iter().enumerate() {
        let label = label(job, machine, transition);
        for sources in transition.sources.chunk_by(|first, second| first.written == second.written)
        {
            // One arrow from a parent's border stands for all its leaves, if they fare alike.
            let first = mark(index, sources[0].leaf);
            let is_left = |parent: &StateId| {
                transition.target.is_some_and(|to| machine.lineage(to).all(|it| it != *parent))
            };
            let parent =
                sources[0].written.filter(|parent| *parent != sources[0].leaf).filter(is_left);
            let parent =
                parent.filter(|_| sources.iter().all(|source| mark(index, source.leaf) == first));
            for source in if parent.is_some() { &sources[sources.len() - 1..] } else { sources } {
                let target = transition.target.unwrap_or(source.leaf);
                let edge = drawing.edge(drawn[source.leaf.0], drawn[target.0], &label);
                edge.mark = mark(index, source.leaf);
                edge.from_cluster = parent.map(|parent| drawn[parent.0]);
            }
        }
    }
    drawing
}

/// `trigger [guard] / assignments`, as in UML.
fn label(job: Job, machine: &Machine, transition: &Transition) -> String {
    let spell = |expression: &Expression| expression.spell(job.model);
    let mut parts = Vec::new();
    match &transition.trigger {
        Trigger::Plain => {}
        Trigger::Auto => parts.push("auto".to_owned()),
        Trigger::Wait(duration) => parts.push(format!("wait({})", spell_duration(*duration))),
        Trigger::Call(call) => {
            let action = &job.model[call.action];
            let given = action.inputs.iter().zip(&call.arguments).filter_map(|(input, value)| {
                Some(format!("{}: {}", input.header.name, spell(value.as_ref()?)))
            });
            let given = given.collect::<Vec<_>>().join(", ");
            let name = &action.header.name;
            parts.push(if given.is_empty() { name.clone() } else { format!("{name}({given})") });
        }
    }
    parts.extend(transition.guard.iter().map(|guard| format!("[{}]", spell(guard))));
    let assignments = transition.assignments.iter().map(|assignment| {
        format!(
            "{} = {}",
            machine.variables[assignment.variable].header.name,
            spell(&assignment.value)
        )
    });
    let assignments = assignments.collect::<Vec<_>>().join(", ");
    parts.extend((!assignments.is_empty()).then(|| format!("/ {assignments}")));
    parts.join(" ")
}
