//! Suites and steps in a few words.

use std::fmt;

use indicatif::HumanCount;

use super::{Step, StepKind, Suite, SuiteKind, Uncovered};
use crate::diagnostic::counted;
use crate::model::{Model, RequirementId};
use crate::syntax::spell_duration;

/// Enough to show the kind of thing that is missing; the JSON has them all.
const SHOWN: usize = 5;

impl fmt::Display for Suite {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let coverage = &self.coverage;
        let (waived, open): (Vec<_>, Vec<_>) =
            coverage.open.iter().partition(|goal| goal.waiver.is_some());
        let impossible = Vec::from_iter(&coverage.impossible);
        let total =
            |goals: &[&Uncovered]| HumanCount(goals.iter().map(|each| each.count as u64).sum());
        write!(formatter, "{}: {}", self.header.name, counted(self.tests.len(), "test"))?;
        if self.step_count() > 0 {
            write!(formatter, ", {}", counted(self.step_count(), "step"))?;
        }
        if self.kind != SuiteKind::Written {
            let goals = counted(coverage.goals, coverage.goal_noun);
            write!(formatter, ", {} of {goals} covered", HumanCount(coverage.covered as u64))?;
            for (word, goals) in [("impossible", &impossible), ("open", &open), ("waived", &waived)]
            {
                if !goals.is_empty() {
                    write!(formatter, ", {} {word}", total(goals))?;
                }
            }
            match coverage.lower_bound {
                _ if coverage.is_optimal() => write!(formatter, ", proved optimal")?,
                Some(bound) => write!(
                    formatter,
                    ", not proved optimal (size {}, lower bound {})",
                    HumanCount(coverage.size),
                    HumanCount(bound)
                )?,
                // No least size is known for a suite that catches faults.
                None if self.score.is_some() => {}
                None => write!(formatter, ", not proved optimal")?,
            }
        }
        if let Some(score) = self.score.as_ref().filter(|score| score.total() > 0) {
            write!(formatter, "\n  {score}")?;
        }
        for note in &self.notes {
            write!(formatter, "\n  {note}")?;
        }
        let mut by_waiver = indexmap::IndexMap::<_, Vec<_>>::new();
        waived.into_iter().for_each(|goal| by_waiver.entry(&goal.waiver).or_default().push(goal));
        for (waiver, goals) in by_waiver {
            write!(formatter, "\n  waived: {}", goals[0].goal)?;
            if goals.len() > 1 {
                write!(formatter, ", and {} more", total(&goals[1..]))?;
            }
            write!(formatter, ": {}", waiver.as_deref().unwrap_or_default())?;
        }
        for Uncovered { goal, reason, .. } in open.iter().take(SHOWN) {
            write!(formatter, "\n  open: {goal}: {reason}")?;
        }
        if open.len() > SHOWN {
            let rest = total(&open[SHOWN..]);
            write!(formatter, "\n  open: {rest} more; `--emit json` lists them")?;
        }
        Ok(())
    }
}

/// `#A, #B`
pub(crate) fn spell_ids(covers: &[RequirementId], model: &Model) -> String {
    covers.iter().map(|&id| format!("#{}", model[id].header.name)).collect::<Vec<_>>().join(", ")
}

pub(crate) fn with_ids(text: String, ids: &str) -> String {
    if ids.is_empty() { text } else { format!("{text} ({ids})") }
}

impl Step {
    /// What a failure names: "step 3: Open -> Autocommit on rollback (#TX-1)".
    pub fn title(&self, index: usize, model: &Model) -> String {
        format!("step {}: {}", index + 1, self.summary(model))
    }

    /// The title without the step's number.
    pub fn summary(&self, model: &Model) -> String {
        let deed = match &self.kind {
            StepKind::Call { action, .. } => model[*action].header.name.clone(),
            StepKind::Edge => String::new(),
            StepKind::Wait(nanoseconds) => format!("wait({})", spell_duration(*nanoseconds)),
            StepKind::Confirm(_) => "confirm".to_owned(),
            StepKind::Check(_) => "check the log".to_owned(),
        };
        let deed = match &self.movement {
            Some(movement) if deed.is_empty() => format!("{} -> {}", movement.from, movement.to),
            Some(movement) => format!("{} -> {} on {deed}", movement.from, movement.to),
            None => deed,
        };
        let label = self.label.as_ref().map(|label| format!("{label}: ")).unwrap_or_default();
        with_ids(format!("{label}{deed}"), &spell_ids(&self.covers, model))
    }
}
