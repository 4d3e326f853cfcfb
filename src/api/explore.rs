//! Exploring a live system.

use super::run::{Operator, Settings};
use super::{Conclusion, ResultFormat, Spec};
use crate::diagnostic::{Code, Diagnostic, Tally, has_errors};
use crate::emit::{explorations, json};
use crate::model::{Block, Job, Machine};
use crate::options::{Options, Undecided};
use crate::results::Provenance;
use crate::run::{self, Exploration};
use crate::space::machine::Reach;
use crate::suite::Outcome;
use crate::verify;

const NOTHING_TO_EXPLORE: Code = Code::failure("E1310");

/// Walks each machine for so many steps, and each action with requirements that no machine calls.
pub(crate) fn explore(
    spec: &Spec,
    options: &Options,
    steps: u64,
    settings: &Settings,
    format: ResultFormat,
    operator: &mut dyn Operator,
) -> Result<Conclusion, Diagnostic> {
    let (job, mut diagnostics) = (spec.selection(options)?, Vec::new());
    let (blocks, transitions) =
        (job.blocks(), || job.model.machines.iter().flat_map(|it| &it.transitions));
    let calls = blocks.iter().filter_map(|&block| match block {
        Block::Requirements(id)
            if !options.only.is_empty() || transitions().all(|it| it.action() != Some(id)) =>
        {
            Some(Machine::of_calls(job.model, id))
        }
        _ => None,
    });
    let calls: Vec<_> = calls.collect();
    let written =
        blocks.iter().filter_map(|&it| if let Block::Machine(it) = it { Some(it) } else { None });
    let machines: Vec<_> = written.chain(&calls).collect();
    if machines.is_empty() {
        let problem = NOTHING_TO_EXPLORE.message("there is nothing to explore");
        return Err(problem.hint("add a `machine`, or a requirement with `for` and `then`"));
    }
    let reaches: Vec<_> =
        machines.iter().filter_map(|it| checked(job, it, &mut diagnostics)).collect();
    if has_errors(&diagnostics) {
        return Ok(Conclusion { diagnostics, ..Conclusion::default() });
    }
    let provenance = Provenance::current(options, options.world.date(), Vec::new());
    let found = match run::explore(job, &reaches, steps, settings, operator) {
        Ok(found) => found,
        Err(problems) => return Ok(Conclusion { diagnostics: problems, ..Conclusion::default() }),
    };
    let contents = match format {
        ResultFormat::Text | ResultFormat::Html => {
            found.iter().map(|it| explorations::text(job, it)).collect()
        }
        ResultFormat::Json => {
            json::pretty(&explorations::document(job, &found, settings, &provenance))
        }
        ResultFormat::Junit => explorations::junit(job, &found, &provenance),
    };
    let has_failure = found.iter().any(|it| it.execution.ending.outcome.is_failure());
    Ok(Conclusion {
        contents,
        diagnostics,
        has_failure,
        undecided: tally(&found),
        ..Conclusion::default()
    })
}

fn checked<'a>(
    job: Job<'a>,
    machine: &'a Machine,
    diagnostics: &mut Vec<Diagnostic>,
) -> Option<Reach<'a>> {
    if machine.stands_for.is_none() {
        return verify::machine::reach(job, machine, diagnostics);
    }
    match verify::requirements::examine(job, machine, diagnostics)? {
        (_, Some(sequences)) => Some(sequences.reach),
        (_, None) => Reach::simulate(job, machine)
            .map_err(|it| {
                diagnostics.extend(verify::machine::problem::explain(job.model, machine, it))
            })
            .ok(),
    }
}

fn tally(found: &[Exploration]) -> Tally {
    let mut tally = Tally::default();
    for Exploration { progress, execution, .. } in found {
        let open = progress.open.iter().filter(|goal| goal.waiver.is_none());
        tally.add_as(Undecided::Open, "open goal", open.count());
        match execution.ending.outcome {
            Outcome::Passed | Outcome::Failed | Outcome::Error => {}
            Outcome::Unchecked => tally.add_as(Undecided::Untested, "unchecked exploration", 1),
            _ => tally.add_as(Undecided::Manual, "unfinished exploration", 1),
        }
    }
    tally
}
