//! Machines and cause-effect graphs, coloured by result.

use rustc_hash::FxHashMap;

use crate::draw::{Drawing, Mark, Picture, Shape};
use crate::emit::graph;
use crate::model::{ActionId, Job, Machine, Transition, Trigger};
use crate::results::{Standing, TestResult, Trace};
use crate::suite::{Ending, Outcome, Step, Suite, SuiteKind, Test};

/// A larger diagram is unreadable on a page, and slow to lay out.
const MOST_EDGES: usize = 300;
const MOST_EDGES_IN_ALL: usize = 6000;

pub(super) enum Diagram {
    /// The suite is of a kind that has none.
    None,
    TooLarge,
    Svg(String),
}

/// A diagram for each suite. Those with the worst results are drawn first, while there is room.
pub(super) fn diagrams(job: Job, trace: &Trace, results: &[&[TestResult]]) -> Vec<Diagram> {
    let model = job.model;
    let machines: FxHashMap<_, _> =
        model.machines.iter().map(|machine| (&machine.header.name, machine)).collect();
    let actions: FxHashMap<_, _> =
        model.actions.iter().map(|action| &action.header.name).zip((0..).map(ActionId)).collect();
    let drawing = |suite: &Suite, results| match suite.kind {
        SuiteKind::Machine => Some(machine(job, machines.get(&suite.header.name)?, results)),
        SuiteKind::Requirements => Some(causes(job, *actions.get(&suite.header.name)?, trace)),
        SuiteKind::Factors | SuiteKind::Written => None,
    };
    let mut order: Vec<_> = (0..results.len()).collect();
    order.sort_by_cached_key(|&suite| {
        results[suite].iter().map(|result| result.ending.outcome).min()
    });
    let mut diagrams: Vec<_> = results.iter().map(|_| Diagram::None).collect();
    let mut room = MOST_EDGES_IN_ALL;
    for suite in order {
        let Some(drawing) = drawing(&trace.suites[suite], results[suite])
            .filter(|drawing| !drawing.edges.is_empty())
        else {
            continue;
        };
        let fits = drawing.edges.len() <= room.min(MOST_EDGES);
        room -= if fits { drawing.edges.len() } else { 0 };
        diagrams[suite] = fits
            .then(|| drawing.render(Picture::Svg).ok())
            .flatten()
            .map_or(Diagram::TooLarge, Diagram::Svg);
    }
    diagrams
}

/// What the tests show of a transition. Of two findings, the later variant stands.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Finding {
    NotReached,
    Nothing,
    Passed,
    Failed,
}

/// What one result shows of each move that its test makes.
fn findings_of(
    transitions: &[&Transition],
    test: &Test,
    Ending { outcome, blame, .. }: &Ending,
    mut note: impl FnMut(u32, Finding),
) {
    let has_failed = outcome.is_failure() && blame.mishap.is_none();
    let stop = blame.step.filter(|_| outcome.is_failure());
    let passed = match stop {
        _ if *outcome == Outcome::Passed => test.steps.len(),
        Some(stop) if has_failed => stop,
        _ => 0,
    };
    // A step is shown to be right only by a check at it or after it.
    let shown = test.steps[..passed].iter().rposition(Step::is_checked).map_or(0, |last| last + 1);
    let taken = test.steps_taken(blame).filter(|_| outcome.is_failure());
    for (index, step) in test.steps.iter().enumerate() {
        let moves = step.movement.iter().flat_map(|movement| &movement.moves);
        let is_stop = has_failed && stop == Some(index);
        let check = blame.check.filter(|_| is_stop).map(|check| &step.expect[check]);
        let owns = |number: u32| {
            check.zip(transitions.get(number as usize)).is_some_and(|(it, by)| it.belongs_to(by))
        };
        let has_owner = moves.clone().any(|&number| owns(number));
        for &number in moves {
            note(
                number,
                match taken {
                    _ if index < shown => Finding::Passed,
                    _ if is_stop && (!has_owner || owns(number)) => Finding::Failed,
                    Some(taken) if index >= taken => Finding::NotReached,
                    _ => Finding::Nothing,
                },
            );
        }
    }
}

fn machine(job: Job, machine: &Machine, results: &[TestResult]) -> Drawing {
    let transitions: Vec<_> = graph::machine::moves(machine).map(|(_, it)| it).collect();
    let mut findings = FxHashMap::default();
    for TestResult { test, ending, origins, .. } in results {
        let endings = origins.iter().map(|(_, ending)| ending);
        for ending in endings.chain(origins.is_empty().then_some(ending)) {
            findings_of(&transitions, test, ending, |number, finding| {
                let known = findings.entry(number).or_insert(finding);
                *known = finding.max(*known);
            });
        }
    }
    // Each leaf has a result of its own, so no arrow may stand for all those of a parent.
    let mut flat = machine.clone();
    let sources = flat.transitions.iter_mut().flat_map(|transition| &mut transition.sources);
    sources.for_each(|source| source.written = Some(source.leaf));
    let marks =
        graph::machine::moves(machine).map(|(number, transition)| match findings.get(&number) {
            Some(Finding::Passed) => Mark::Passed,
            Some(Finding::Failed) => Mark::Failed,
            Some(Finding::NotReached) => Mark::NotReached,
            Some(Finding::Nothing) => Mark::Plain,
            // It may fire before the first step.
            None if matches!(transition.trigger, Trigger::Auto) => Mark::Plain,
            None => Mark::Uncovered,
        });
    graph::machine::draw_marked(job, &flat, None, &marks.collect::<Vec<_>>())
}

fn causes(job: Job, action: ActionId, trace: &Trace) -> Drawing {
    let marks = job.model[action].requirements.iter().map(|&id| {
        let mark = match trace.standings[id.0] {
            Standing::Passed => Mark::Passed,
            Standing::Failed => Mark::Failed,
            Standing::Untested => Mark::Uncovered,
            Standing::Suspect | Standing::Incomplete | Standing::NotRun => Mark::Plain,
        };
        (format!("#{}", job.model[id].header.name), mark)
    });
    let marks: FxHashMap<_, _> = marks.collect();
    let mut drawing = graph::causes::draw(job.model, action);
    for node in drawing.nodes.iter_mut().filter(|node| node.shape == Shape::Rounded) {
        node.mark = marks.get(&node.label).copied().unwrap_or_default();
    }
    drawing
}
