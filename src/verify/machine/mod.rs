//! What is wrong with a machine, in any configuration that it can reach.

mod checks;
mod dead;
mod doubts;
mod forbidden;
mod order;
pub(crate) mod problem;
mod replies;

pub(crate) use dead::{NEVER_CHECKED, UNTESTED};

use super::{Doubt, Finding, demands, raising, report_doubts};
use crate::diagnostic::{Code, Diagnostic, has_errors};
use crate::model::{Job, Machine, Role, SuiteKind, Transition, Trigger};
use crate::options::Criterion;
use crate::space::machine::Reach;

const NOT_MEALY: Code = Code::error("E0410");

pub(crate) fn check(
    job: Job,
    block: &Machine,
    diagnostics: &mut Vec<Diagnostic>,
) -> Option<Finding> {
    let Examined { reach, mut notes, open_ends } = examine(job, block, diagnostics)?;
    // A suite has these among its open goals, so `gen` does not report them a second time.
    notes.extend(report_doubts(
        job,
        doubts::open_transitions(&reach).chain(open_ends),
        diagnostics,
    ));
    let leaves = block.states.iter().filter(|state| state.children.is_empty());
    Some(Finding {
        name: block.header.name.clone(),
        kind: SuiteKind::Machine,
        counts: [("state", leaves.count()), ("transition", reach.written_moves().len())]
            .into_iter()
            .chain(reach.simulated.is_none().then(|| ("configuration", reach.configurations())))
            .collect(),
        notes,
    })
}

/// A machine that has no errors.
pub(crate) struct Examined<'a> {
    pub reach: Reach<'a>,
    /// For the summary: what exploration left out, and the doubts that are waived.
    pub notes: Vec<String>,
    open_ends: Vec<Doubt>,
}

/// Reports all that is wrong with a machine, and compiles it to follow any test; `None` after an error.
pub(crate) fn reach<'a>(
    job: Job<'a>,
    machine: &'a Machine,
    diagnostics: &mut Vec<Diagnostic>,
) -> Option<Reach<'a>> {
    let reach = examine(job, machine, diagnostics)?.reach;
    if reach.simulated.is_some() { Some(reach) } else { reach.for_simulation().ok() }
}

/// Reports all that is wrong with a machine; `None` after an error.
pub(crate) fn examine<'a>(
    job: Job<'a>,
    machine: &'a Machine,
    diagnostics: &mut Vec<Diagnostic>,
) -> Option<Examined<'a>> {
    let job = job.of_machine(machine);
    let reach = Reach::new(job, machine)
        .map_err(|obstacle| diagnostics.extend(problem::explain(job.model, machine, obstacle)))
        .ok()?;
    let before = diagnostics.len();
    dead::check_reached(&reach, diagnostics);
    dead::check_rests(&reach, diagnostics);
    let open_ends = dead::check_ends(&reach, diagnostics);
    order::check(&reach, diagnostics);
    let opening = reach.narrator().at(&reach.automaton.initial).advance(&reach.start, &[], true);
    diagnostics.extend(opening.map_or_else(Some, |checks| {
        demands::hopeless(job, None, &Vec::from_iter(checks.iter().map(|it| &it.condition)))
    }));
    diagnostics.extend(raising::check_held(job.model, machine));
    // These ask about one transition at a time. For other machines the simulation has looked.
    if !has_errors(&diagnostics[before..]) && reach.automaton.registers.is_none() {
        diagnostics
            .extend(checks::hopeless_check(&reach).or_else(|| replies::unanswerable_call(&reach)));
        forbidden::check(&reach, diagnostics);
    }
    if job.machine_criteria(machine).contains(&Criterion::Conformance) {
        diagnostics.extend(obstacle_to_conformance(job, machine));
    }
    let notes =
        [reach.caveats(), report_doubts(job, doubts::unproved(&reach), diagnostics)].concat();
    (!has_errors(&diagnostics[before..])).then_some(Examined { reach, notes, open_ends })
}

fn obstacle_to_conformance(job: Job, machine: &Machine) -> Option<Diagnostic> {
    let edge = machine.transitions.iter().find(|each| matches!(each.trigger, Trigger::Plain));
    let held = machine.variables.iter().find(|variable| variable.role == Role::Held);
    let remembers = |it: &&Transition| {
        job.model.remembers(it.expressions())
            || it.action().is_some_and(|it| job.model[it].remembers)
    };
    let (span, flaw) = match (edge, held) {
        (Some(edge), _) => (edge.span, "this transition has no call"),
        (_, Some(held)) => (held.header.span, "this variable's value is not known in advance"),
        _ if machine.choosing.is_some() => {
            (machine.header.span, "it lets the system choose a reply")
        }
        _ if job.model.remembers(machine.standing_checks()) => {
            (machine.header.span, "its checks look back at earlier calls")
        }
        _ => (
            machine.transitions.iter().find(remembers)?.span,
            "this call looks back at earlier ones",
        ),
    };
    let problem =
        NOT_MEALY.at(span, "`conformance` needs a machine of calls whose outputs are constants");
    Some(problem.here(flaw).hint("cover `pairs` or `paths` instead"))
}
