//! A suite's size and coverage in words.

use std::fmt;

use indicatif::HumanCount;

use super::{Suite, SuiteKind, Uncovered};
use crate::diagnostic::counted;

/// Enough to show the kind of thing that is missing; the JSON has them all.
const SHOWN: usize = 5;

impl fmt::Display for Suite {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let coverage = &self.coverage;
        let total =
            |goals: &[Uncovered]| HumanCount(goals.iter().map(|each| each.count as u64).sum());
        write!(formatter, "{}: {}", self.header.name, counted(self.tests.len(), "test"))?;
        if self.step_count() > 0 {
            write!(formatter, ", {}", counted(self.step_count(), "step"))?;
        }
        if self.kind != SuiteKind::Written {
            let goals = counted(coverage.goals, coverage.goal_noun);
            write!(formatter, ", {} of {goals} covered", HumanCount(coverage.covered as u64))?;
            for (word, goals) in [("impossible", &coverage.impossible), ("open", &coverage.open)] {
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
                None => write!(formatter, ", not proved optimal")?,
            }
        }
        for note in &self.notes {
            write!(formatter, "\n  {note}")?;
        }
        for Uncovered { goal, reason, .. } in coverage.open.iter().take(SHOWN) {
            write!(formatter, "\n  open: {goal}: {reason}")?;
        }
        if coverage.open.len() > SHOWN {
            write!(
                formatter,
                "\n  open: {} more; `--emit json` lists them",
                total(&coverage.open[SHOWN..])
            )?;
        }
        Ok(())
    }
}
