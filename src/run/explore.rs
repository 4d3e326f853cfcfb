//! A seeded walk against the live system, which is planned as it goes.

use std::collections::BTreeSet;

use indicatif::HumanCount;

use super::protocol::Driver;
use super::session::{Conducted, Stage};
use super::shrink::shrink;
use super::{Execution, Settings, Shrunk};
use crate::diagnostic::{Diagnostic, counted};
use crate::generate::machine::{Course, Guide, Progress, Task};
use crate::model::{Job, RequirementId};
use crate::options::Criterion;
use crate::space::machine::Reach;
use crate::suite::{Ending, Outcome};

/// How often an exploration says how far it has come.
const REPORTS: u64 = 10;

/// What came of exploring one machine.
pub(crate) struct Exploration {
    pub name: String,
    /// A hash of what the machine means.
    pub fingerprint: String,
    pub steps: u64,
    /// How often the system was started afresh.
    pub runs: usize,
    pub progress: Progress,
    /// It has the verdicts on the logs of all the runs.
    pub execution: Execution,
    /// The requirements that it has checked, and those that its failure counts against.
    pub covers: Vec<RequirementId>,
    pub blamed: Vec<RequirementId>,
    /// The run that went wrong. A failure has been shrunk.
    pub run: Option<Shrunk>,
}

/// "12 of 14 goals covered, 35 spec faults caught"
pub(crate) fn spell_progress(goals: usize, open: usize, caught: usize) -> String {
    let covered = HumanCount(goals.saturating_sub(open) as u64);
    let (goals, caught) = (counted(goals, "goal"), counted(caught, "spec fault"));
    format!("{covered} of {goals} covered, {caught} caught")
}

pub(super) fn explore(
    job: Job,
    reach: &Reach,
    most: u64,
    settings: &Settings,
    driver: &mut Driver,
) -> Result<Exploration, Vec<Diagnostic>> {
    let (stage, course) =
        (Stage::new(job, reach), Course::new(reach, Task::Cover(Criterion::Faults)));
    let (name, mut guide) = (reach.machine.header.name.clone(), Guide::new(&course)?);
    guide.roam();
    let (id, task) = (format!("{name}-explore"), format!("exploring {name}"));
    let (mut steps, mut runs, mut logs, mut reported) = (0, 0, Vec::new(), 0);
    let (mut lacks_log, mut has_checked, mut covers) = (false, false, BTreeSet::new());
    let Conducted { execution, mut blamed, replay, .. } = loop {
        let before = steps;
        let mut conducted = stage.conduct([&id, &task], driver, |session| {
            session.follow(&mut guide, |_| {
                job.options.report_progress(&task, steps, Some(most));
                let goes_on = steps < most && !job.options.is_cancelled();
                steps += u64::from(goes_on);
                goes_on
            })
        });
        let Execution { ending, logs: own, lacks_log: own_lack } = &mut conducted.execution;
        logs.append(own);
        (runs, lacks_log) = (runs + 1, lacks_log || *own_lack);
        if ending.outcome == Outcome::Passed {
            has_checked = true;
            covers.extend(&conducted.covers);
        }
        let is_sound = matches!(ending.outcome, Outcome::Passed | Outcome::Unchecked);
        if !is_sound || steps == most || steps == before || job.options.is_cancelled() {
            break conducted;
        } else if steps * REPORTS / most > reported {
            reported = steps * REPORTS / most;
            let Progress { goals, open, caught } = guide.progress();
            let (steps, progress) =
                (counted(steps as usize, "step"), spell_progress(goals, open.len(), caught));
            driver.operator.progress(&format!("{name}: {steps}, {progress}"));
        }
    };
    let mut ending = execution.ending;
    let run = match ending.outcome {
        Outcome::Failed if ending.blame.step.is_some() => {
            let (shrunk, own) =
                shrink(&stage, [&id, &task], replay, &ending, &[], settings.shrink_runs, driver);
            blamed = own.unwrap_or(blamed);
            Some(shrunk)
        }
        _ if ending.outcome != Outcome::Failed && job.options.is_cancelled() => {
            (ending, blamed) =
                (Ending::new(Outcome::Inconclusive, "interrupted".to_owned()), Vec::new());
            None
        }
        Outcome::Failed | Outcome::Error => Some(Shrunk {
            test: stage.test_of(replay, &task),
            message: ending.message.clone().unwrap_or_default(),
            is_shortest: false,
        }),
        Outcome::Unchecked if has_checked => {
            ending = Ending::new(Outcome::Passed, None);
            None
        }
        _ => None,
    };
    driver.send_verdict(&id, &ending);
    let (fingerprint, progress) = (stage.fingerprints.machine(reach.machine), guide.progress());
    let execution = Execution { ending, logs, lacks_log };
    let covers = Vec::from_iter(covers);
    Ok(Exploration { name, fingerprint, steps, runs, progress, execution, covers, blamed, run })
}
