//! A test that depends on what the system chooses. Where it chooses otherwise, the test is planned
//! again from there, until it has met its goals or its budget is spent.

use super::Execution;
use super::protocol::Driver;
use super::session::{Conducted, Stage};
use crate::diagnostic::{counted, listed};
use crate::generate::machine::{Guide, Replay};
use crate::model::RequirementId;
use crate::suite::{Blame, Ending, Kept, Outcome, Test, spell_ids};

/// With it comes the run that failed, if one did. `None` if the machine cannot follow the test.
pub(super) fn pursue<'a>(
    stage: &Stage<'a>,
    guide: &mut Guide,
    test: &Test,
    budget: u64,
    driver: &mut Driver,
) -> Option<(Execution, Option<Replay<'a>>)> {
    let (model, plan) = (stage.job.model, Replay::of(stage.reach, &test.steps)?.plan);
    let checked = test.steps.iter().rposition(|step| step.is_checked()).map_or(0, |last| last + 1);
    let (most, mut steps) = (u64::from(plan.steps()) + budget, 0);
    guide.pursue(plan, test.steps[..checked].iter().filter(|it| Kept::has(it)).count() as u32);
    let (mut unchecked, mut logs, mut lacks_log) = (test.covers.clone(), Vec::new(), false);
    loop {
        let before = steps;
        let Conducted { execution, blamed, covers, replay } =
            stage.conduct([&test.id, &test.name], driver, |session| {
                session.follow(guide, |_| (steps < most, steps += 1).0)
            });
        logs.extend(execution.logs);
        lacks_log |= execution.lacks_log;
        unchecked.retain(|id| !covers.contains(id));
        let (mut ending, open) = (execution.ending, guide.progress().open);
        if ending.outcome.is_failure() {
            // Its steps are not the test's, so their numbers would point at others.
            let name = |&id: &RequirementId| model[id].header.name.clone();
            let requirements = blamed.iter().map(name).collect();
            ending.blame = Blame { requirements, step: None, check: None, ..ending.blame };
            return Some((Execution { ending, logs, lacks_log }, Some(replay)));
        }
        let is_sound = matches!(ending.outcome, Outcome::Passed | Outcome::Unchecked);
        let is_done = open.is_empty() && unchecked.is_empty();
        if is_sound && !is_done {
            if steps < most && steps > before {
                continue;
            }
            let missed = match open.is_empty() {
                true => format!("a step that checks {}", spell_ids(&unchecked, model)),
                false => listed(open.iter().map(|goal| &goal.goal), "or"),
            };
            let steps = counted(steps.min(most) as usize, "step");
            ending =
                Ending::new(Outcome::Open, format!("in {steps} the system never offered {missed}"));
        }
        return Some((Execution { ending, logs, lacks_log }, None));
    }
}
