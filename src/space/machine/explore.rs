//! Breadth-first search of every reachable configuration, keeping only the frontier and the set of
//! those seen.
//!
//! Threads share a long frontier out in consecutive parts. Each finds the steps from its part and
//! packs their targets, which are then added to the set part by part. So configurations are found
//! in one order, however many threads there are.

use indexmap::IndexMap;

use super::Obstacle;
use super::clusters::Parcel;
use super::queue::Queue;
use super::visited::Visited;
use crate::diagnostic::Span;
use crate::engine::machine::{Automaton, Label, Layout, Packed, Problem, Sighting, Step, Stepper};
use crate::model::{Job, Machine};
use crate::options::{Limit, Options};

/// Once something is wrong, so many more configurations are searched for other mistakes.
const AFTER_A_MISTAKE: usize = 20_000;
const PROGRESS_EVERY: usize = 1 << 16;
/// A thread stops early once it has so many words to pass on.
const MOST_PACKED: usize = 1 << 20;

#[derive(Default)]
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
    /// The steps that lead there, each with its inputs, if a simulation found them.
    pub run: Option<Vec<(Step, Vec<i64>)>>,
}

/// Sightings with the same identity are of one mistake.
#[derive(PartialEq, Eq, Hash)]
pub(super) enum Identity {
    Fault(Span),
    Invariant(usize),
    Variable { transition: usize, variable: usize },
    Argument { transition: usize, input: usize },
    Clash { transitions: [usize; 2] },
    Restless,
    Signal(crate::model::SignalId),
    Unfixed(Span),
    Hopeless(Span),
}

pub(super) fn identity(automaton: &Automaton, problem: &Problem) -> Identity {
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
        Problem::Signal { signal, .. } => Identity::Signal(signal),
        Problem::Unfixed(span) => Identity::Unfixed(span),
        Problem::Hopeless(span, _) => Identity::Hopeless(span),
    }
}

/// `None` if there are more than `limit` configurations, and those met have no mistake.
pub(super) fn explore(
    job: Job,
    machine: &Machine,
    automaton: &Automaton,
    start: &Step,
    limit: usize,
) -> Result<Option<Exploration>, Obstacle> {
    let mut search = Search::new(automaton, start);
    let (threads, mut report) = (job.options.threads(), PROGRESS_EVERY);
    while !search.queue.pending().is_empty() && search.queue.expanded < search.stop {
        if !search.advance_together(job.options, threads) {
            search.advance();
        }
        if search.queue.found() > limit {
            if search.mistakes.is_empty() {
                return Ok(None);
            }
            break;
        }
        search.queue.trim();
        if search.queue.expanded >= report {
            report = search.queue.expanded + PROGRESS_EVERY;
            let task = format!("exploring {}", machine.header.name);
            job.options.report_progress(&task, search.queue.found() as u64, None);
            if job.options.is_cancelled() {
                return Err(Obstacle::Cancelled);
            }
        }
    }

    let Search { queue, stepper, scouts, mistakes, visited, .. } = search;
    drop(visited);
    let mut labels = vec![false; automaton.moves.len() + machine.variables.len()];
    let steppers = scouts.iter().map(|scout| &scout.stepper).chain([&stepper]);
    for label in steppers.flat_map(Stepper::taken_labels).chain(start.chain.clone()) {
        labels[label as usize] = true;
    }
    Ok(Some(Exploration {
        configurations: queue.found(),
        labels,
        nearest: queue.into_nearest(),
        mistakes: mistakes.into_values().collect(),
    }))
}

struct Search<'a> {
    automaton: &'a Automaton,
    visited: Visited,
    queue: Queue,
    stepper: Stepper<'a>,
    scouts: Vec<Scout<'a>>,
    /// About how many steps each of the latest configurations had.
    fanout: usize,
    mistakes: IndexMap<Identity, Mistake>,
    /// How many configurations are to be expanded at most.
    stop: usize,
}

impl<'a> Search<'a> {
    fn new(automaton: &'a Automaton, start: &Step) -> Self {
        let Layout { width, bits, .. } = automaton.layout;
        let (mut visited, mut queue) = (Visited::new(width, bits), Queue::new(width));
        visited.sift(&[&start.target[..], &[0]].concat(), &mut queue.words, &mut [false]);
        Self {
            automaton,
            visited,
            queue,
            stepper: Stepper::new(automaton),
            scouts: Vec::new(),
            fanout: 1,
            mistakes: IndexMap::new(),
            stop: usize::MAX,
        }
    }

    /// Expands one batch on this thread. Only this notes mistakes.
    fn advance(&mut self) {
        let (batch, width) = (self.queue.pending(), self.automaton.layout.width);
        let done = self.stepper.expand(batch);
        for sighting in self.stepper.sightings.drain(..) {
            // Chasing `auto` transitions for ever is too slow to do again and again.
            let is_restless = matches!(sighting.problem, Problem::Restless(_));
            let stop = if is_restless { 0 } else { self.queue.expanded + AFTER_A_MISTAKE };
            self.stop = self.stop.min(stop);
            self.mistakes.entry(identity(self.automaton, &sighting.problem)).or_insert_with(|| {
                Mistake { configuration: batch[..width].into(), sighting, run: None }
            });
        }
        let (records, marks) = self.stepper.records_and_marks();
        self.fanout = fanout(records.len() / (width + 1), done);
        self.visited.sift(records, &mut self.queue.words, marks);
        self.queue.expanded += done;
    }

    /// Expands a round of configurations on several threads, and says whether it got anywhere.
    fn advance_together(&mut self, options: &Options, cores: usize) -> bool {
        let Self { automaton, visited, queue, scouts, .. } = self;
        let (pending, width) = (queue.found() - queue.expanded, automaton.layout.width);
        let most = visited.steps_for_a_thread().div_ceil(self.fanout);
        let threads = cores.min(pending / most.div_ceil(2));
        if threads < 2 || !self.mistakes.is_empty() {
            return false;
        }
        visited.spread(cores);
        while scouts.len() < threads {
            scouts.push(Scout {
                stepper: Stepper::new(automaton),
                parcel: Parcel::default(),
                steps: 0,
            });
        }
        let (share, before) = (most.min(pending / threads), queue.expanded);
        let parts = scouts[..threads].iter_mut().zip(queue.pending().chunks(share * width));
        let counts =
            options.in_parallel(parts, |(scout, part)| scout.explore(part, width, visited));
        let mut parcels = Vec::new();
        for (scout, done) in scouts.iter().zip(counts) {
            parcels.push(&scout.parcel);
            queue.expanded += done;
            self.fanout = fanout(scout.steps, done);
            // The order must be kept, so the work of the later scouts is lost.
            if done < share {
                break;
            }
        }
        visited.unpack(&parcels, &mut queue.words, options);
        queue.expanded > before
    }
}

fn fanout(steps: usize, configurations: usize) -> usize {
    (steps / configurations.max(1)).max(1)
}

/// One thread's part in a round.
struct Scout<'a> {
    stepper: Stepper<'a>,
    parcel: Parcel,
    /// How many it has packed in this round.
    steps: usize,
}

impl Scout<'_> {
    /// Says how many of the configurations it expanded. It stops before one with a mistake.
    fn explore(&mut self, configurations: &[u64], width: usize, visited: &Visited) -> usize {
        self.parcel.clear();
        self.steps = 0;
        let mut count = 0;
        while count * width < configurations.len() && self.parcel.configurations.len() < MOST_PACKED
        {
            let done = self.stepper.expand(&configurations[count * width..]);
            if !self.stepper.sightings.is_empty() {
                break;
            }
            let (records, marks) = self.stepper.records_and_marks();
            self.steps += records.len() / (width + 1);
            visited.pack(records, &mut self.parcel, marks);
            count += done;
        }
        count
    }
}

/// Configurations and the steps between them are numbered in 32 bits.
pub(super) fn configuration_limit(job: Job, automaton: &Automaton) -> usize {
    (job.options.limit(Limit::Configurations) / weight(automaton)).min(4_000_000_000) as usize
}

/// A configuration counts once for each 256 bits, so that the limit bounds memory too.
fn weight(automaton: &Automaton) -> u64 {
    automaton.layout.width.div_ceil(4) as u64
}

/// How many configurations are listed before a simulation is tried, and how many if that leaves
/// something undecided. Listing is the surest test of an invariant, so it gets more room there.
pub(super) fn stages(job: Job, machine: &Machine, automaton: &Automaton) -> [usize; 2] {
    let most = configuration_limit(job, automaton);
    if job.options.limits.contains_key(&Limit::Configurations) {
        return [most; 2];
    }
    let calls = |offer: &crate::engine::machine::Offer| {
        let counts = offer.chosen().map(|(_, it)| it.computed.len() + it.constants.len());
        counts.fold(1, usize::saturating_mul)
    };
    let fanout =
        automaton.steps.iter().map(|it| it.iter().map(calls).sum()).max().unwrap_or(1).max(1);
    // Routines are run one call at a time, which is far slower than a successor function.
    let bits = match (automaton.registers.is_some(), machine.invariants.is_empty()) {
        (true, _) => [(16, 17), (20, 23)],
        (false, true) => [(20, 25), (26, 31)],
        (false, false) => [(23, 29), (26, 31)],
    };
    let least = machine.states.len();
    bits.map(|(configurations, steps): (u32, u32)| {
        ((1_u64 << configurations).min((1 << steps) / fanout as u64) as usize).max(least).min(most)
    })
}
