//! Breadth-first search of every reachable configuration, keeping only the frontier and a bit for each.

use indexmap::IndexMap;

use super::Obstacle;
use super::store::Visited;
use crate::diagnostic::{Code, Diagnostic, Span, counted};
use crate::engine::machine::{Automaton, Label, Packed, Problem, Sighting, Step, Stepper};
use crate::model::{Job, Machine};
use crate::options::Limit;

const TOO_MANY_CONFIGURATIONS: Code = Code::failure("E0407");

/// Once something is wrong, so many more configurations are searched for other mistakes.
const AFTER_A_MISTAKE: usize = 20_000;
/// The most configurations that are kept for the solver to start from.
const KEPT: usize = 1 << 17;
const PROGRESS_EVERY: usize = 1 << 16;

pub(super) struct Exploration {
    pub configurations: usize,
    /// For each label, whether some step has it.
    pub labels: Vec<bool>,
    /// The words of the configurations nearest to the start.
    pub nearest: Vec<u64>,
    pub mistakes: Vec<Mistake>,
}

/// The first sighting of a mistake, and the configuration in which it was made.
pub(crate) struct Mistake {
    pub configuration: Packed,
    pub sighting: Sighting,
}

/// Sightings with the same identity are of one mistake.
#[derive(PartialEq, Eq, Hash)]
enum Identity {
    Fault(Span),
    Invariant(usize),
    Variable { transition: usize, variable: usize },
    Argument { transition: usize, input: usize },
    Clash { transitions: [usize; 2] },
    Restless,
}

fn identity(automaton: &Automaton, problem: &Problem) -> Identity {
    let transition = |label: Label| automaton.moves[label as usize].transition;
    match *problem {
        Problem::Fault(fault) => Identity::Fault(fault.site.span),
        Problem::Invariant(index) => Identity::Invariant(index),
        Problem::Variable { label, variable, .. } => {
            Identity::Variable { transition: transition(label), variable }
        }
        Problem::Argument { label, input, .. } => {
            Identity::Argument { transition: transition(label), input }
        }
        Problem::Clash(first, second) => {
            Identity::Clash { transitions: [first, second].map(transition) }
        }
        Problem::Restless(_) => Identity::Restless,
    }
}

pub(super) fn explore(
    job: Job,
    machine: &Machine,
    automaton: &Automaton,
    start: &Step,
    limit: usize,
) -> Result<Exploration, Obstacle> {
    let (width, mut nearest) = (automaton.layout.width, start.target.to_vec());
    let (mut stepper, mut visited) = (Stepper::new(automaton), Visited::new(&automaton.layout));
    let (mut layer, mut next, mut position) = (Vec::new(), Vec::new(), 0);
    visited.sift(&[&start.target[..], &[0]].concat(), &mut layer, &mut [false]);
    let (mut chains, mut mistakes) = (Vec::new(), IndexMap::new());
    let (mut found, mut expanded, mut stop, mut report) = (1, 0, usize::MAX, PROGRESS_EVERY);
    while !layer.is_empty() && expanded < stop {
        let batch = &layer[position..];
        let done = stepper.expand(batch);
        for sighting in stepper.sightings.drain(..) {
            // Chasing `auto` transitions for ever is too slow to do twice.
            let is_restless = matches!(sighting.problem, Problem::Restless(_));
            stop = stop.min(if is_restless { 0 } else { expanded + AFTER_A_MISTAKE });
            let key = identity(automaton, &sighting.problem);
            mistakes
                .entry(key)
                .or_insert_with(|| Mistake { configuration: batch[..width].into(), sighting });
        }
        chains.resize(stepper.chain_count(), false);
        let before = next.len();
        visited.sift(stepper.records(), &mut next, &mut chains);
        found += (next.len() - before) / width;
        (expanded, position) = (expanded + done, position + done * width);

        if found > limit {
            if mistakes.is_empty() {
                // The engines' batches differ in size, and the refusal must not.
                next.truncate(next.len().saturating_sub((found - limit - 1) * width));
                let seen = [&start.target[..], &layer, &next];
                return Err(Obstacle::Refused(refusal(job, machine, automaton, seen)));
            }
            break;
        }
        if expanded >= report {
            report = expanded + PROGRESS_EVERY;
            let task = format!("exploring {}", machine.header.name);
            job.options.report_progress(&task, found as u64, None);
            if job.options.is_cancelled() {
                return Err(Obstacle::Cancelled);
            }
        }
        if position == layer.len() {
            nearest.extend(next.iter().take(KEPT * width - nearest.len()));
            std::mem::swap(&mut layer, &mut next);
            next.clear();
            position = 0;
        }
    }

    let mut labels = vec![false; automaton.moves.len() + machine.variables.len()];
    let taken = (0..chains.len()).filter(|&number| chains[number]);
    for label in taken.flat_map(|number| stepper.chain(number)).chain(start.chain.clone()) {
        labels[label as usize] = true;
    }
    let mistakes = mistakes.into_values().collect();
    Ok(Exploration { configurations: found, labels, nearest, mistakes })
}

/// Configurations and the steps between them are numbered in 32 bits.
pub(super) fn configuration_limit(job: Job, automaton: &Automaton) -> usize {
    (job.options.limit(Limit::Configurations) / weight(automaton)).min(4_000_000_000) as usize
}

/// A configuration counts once for each 256 bits, so that the limit bounds memory too.
fn weight(automaton: &Automaton) -> u64 {
    automaton.layout.width.div_ceil(4) as u64
}

/// The least and the greatest word that a variable was seen to hold.
struct Spread {
    variable: usize,
    steps: u64,
    ends: [i64; 2],
}

/// Blames the variables whose values have spread the furthest.
fn refusal(job: Job, machine: &Machine, automaton: &Automaton, seen: [&[u64]; 3]) -> Diagnostic {
    const BLAMED: usize = 3;
    let Automaton { layout, texts, .. } = automaton;
    let spreads = layout.fields().map(|(index, field)| {
        let configurations = seen.iter().flat_map(|words| words.chunks_exact(layout.width));
        let values = configurations.map(|configuration| field.read(configuration));
        let (low, high) = values
            .fold((i64::MAX, i64::MIN), |(low, high), value| (low.min(value), high.max(value)));
        Spread { variable: index, steps: high.abs_diff(low) / field.step, ends: [low, high] }
    });
    let mut spreads: Vec<_> = spreads.filter(|spread| spread.steps > 0).collect();
    spreads.sort_by_key(|spread| std::cmp::Reverse(spread.steps));

    let most = counted(configuration_limit(job, automaton), "configuration");
    let mut diagnostic = TOO_MANY_CONFIGURATIONS
        .at(machine.header.span, format!("`{}` has more than {most}", machine.header.name));
    for Spread { variable, ends, .. } in spreads.into_iter().take(BLAMED) {
        let variable = &automaton.flat(machine).variables[variable];
        let [low, high] =
            ends.map(|word| texts.value(variable.declared.scalar, word).spell(job.model));
        let message = format!("`{}` has gone from {low} to {high}", variable.header.name);
        diagnostic = diagnostic.label(variable.header.span, message);
    }
    if let weight @ 2.. = weight(automaton) {
        diagnostic = diagnostic.note(format!("each is so wide that it counts as {weight}"));
    }
    diagnostic
        .hint("narrow these types; a counter with no natural end can be a `bounded var` of a few values")
        .hint(Limit::Configurations.hint())
}
