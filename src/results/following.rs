//! What came of following the real system: in a log that a machine has judged, or in an exploration.
//!
//! Both are written as they stand in JSON, and as one property of a case in JUnit XML.

use serde::{Deserialize, Serialize};

use super::json::{outcome, write_outcome};
use crate::diagnostic::counted;
use crate::model::{Job, Model, RequirementId};
use crate::monitor::RuleVerdict;
use crate::run::{Exploration, spell_progress};
use crate::suite::{Fingerprints, Outcome, spell_suite};

pub(crate) const EXERCISE_PROPERTY: &str = "tspec_exercise";
pub(crate) const EXPLORATION_PROPERTY: &str = "tspec_exploration";

/// What logs have done with the machine that a rule follows.
#[derive(Clone, Default, Deserialize, Serialize)]
pub(crate) struct Exercised {
    pub keys: u64,
    /// The calls that came after their key had stopped.
    pub unjudged: u64,
    pub transitions: Vec<Taken>,
    /// The requirements of the machine and its actions that some call came to, and the others.
    pub came_to: Vec<String>,
    pub never_came_to: Vec<String>,
    /// Those whose own checks failed.
    pub blames: Vec<String>,
    /// No record has these observations, so the checks on them were left out.
    pub unobserved: Vec<String>,
}

#[derive(Clone, Deserialize, Serialize)]
pub(crate) struct Taken {
    pub transition: String,
    pub count: u64,
}

#[derive(Clone, Deserialize, Serialize)]
pub(crate) struct Explored {
    /// Of a machine, or of an action with requirements.
    pub name: String,
    pub fingerprint: String,
    pub wording: Option<String>,
    #[serde(deserialize_with = "outcome", serialize_with = "write_outcome")]
    pub outcome: Outcome,
    pub message: Option<String>,
    /// The requirements that it has checked, and those that its failure counts against.
    pub covers: Vec<String>,
    pub blames: Vec<String>,
    pub seed: u64,
    pub steps: u64,
    pub runs: usize,
    pub goals: usize,
    pub open: Vec<OpenGoal>,
    pub faults_caught: usize,
    /// The run that went wrong. A failure has been shrunk.
    pub run: Option<WrongRun>,
}

#[derive(Clone, Deserialize, Serialize)]
pub(crate) struct OpenGoal {
    pub goal: String,
    pub waiver: Option<String>,
}

#[derive(Clone, Deserialize, Serialize)]
pub(crate) struct WrongRun {
    pub steps: Vec<String>,
    pub message: String,
    pub is_shortest: bool,
    /// A `suite` block to paste into the spec.
    pub suite: Option<String>,
}

fn names<'a>(model: &Model, ids: impl IntoIterator<Item = &'a RequirementId>) -> Vec<String> {
    ids.into_iter().map(|&id| model[id].header.name.clone()).collect()
}

impl Exercised {
    pub fn of(model: &Model, verdict: &RuleVerdict) -> Option<Self> {
        let (exercise, follow) =
            verdict.exercise.as_ref().zip(model[verdict.rule].follow.as_ref())?;
        let transitions = follow.written.transitions.iter().zip(&exercise.transitions);
        let taken = transitions
            .map(|(it, &count)| Taken { transition: it.spell(&follow.written, model), count });
        let [came_to, never_came_to] = [true, false].map(|wanted| {
            names(model, exercise.requirements.iter().filter(|it| it.1 == wanted).map(|it| &it.0))
        });
        Some(Self {
            keys: exercise.keys,
            unjudged: exercise.unjudged,
            transitions: taken.collect(),
            came_to,
            never_came_to,
            blames: names(model, &exercise.blamed),
            unobserved: exercise
                .unobserved
                .iter()
                .map(|&it| model[it].header.name.clone())
                .collect(),
        })
    }

    /// Takes in another log's, of the same rule.
    pub(super) fn add(&mut self, other: &Self) {
        self.keys = self.keys.saturating_add(other.keys);
        self.unjudged = self.unjudged.saturating_add(other.unjudged);
        for (sum, more) in self.transitions.iter_mut().zip(&other.transitions) {
            sum.count = sum.count.saturating_add(more.count);
        }
        self.came_to.extend(self.never_came_to.extract_if(.., |id| other.came_to.contains(id)));
        let more: Vec<_> = other.blames.iter().filter(|id| !self.blames.contains(id)).collect();
        self.blames.extend(more.into_iter().cloned());
        self.unobserved.retain(|name| other.unobserved.contains(name));
    }
}

impl Explored {
    pub fn of(job: Job, exploration: &Exploration, fingerprints: &Fingerprints) -> Self {
        let Exploration { name, fingerprint, steps, runs, progress, execution, .. } = exploration;
        let open = (progress.open.iter())
            .map(|it| OpenGoal { goal: it.goal.clone(), waiver: it.waiver.clone() });
        let run = exploration.run.as_ref().map(|run| WrongRun {
            steps: run.steps(job.model),
            message: run.message.clone(),
            is_shortest: run.is_shortest,
            suite: spell_suite(job.model, name, &run.test),
        });
        Self {
            name: name.clone(),
            fingerprint: fingerprint.clone(),
            wording: fingerprints.wordings().of(&exploration.covers),
            outcome: execution.ending.outcome,
            message: execution.ending.message.clone(),
            covers: names(job.model, &exploration.covers),
            blames: names(job.model, &exploration.blamed),
            seed: job.options.seed,
            steps: *steps,
            runs: *runs,
            goals: progress.goals,
            open: open.collect(),
            faults_caught: progress.caught,
            run,
        }
    }

    /// "500 steps in 4 runs, 12 of 14 goals covered, 35 spec faults caught"
    pub fn extent(&self) -> String {
        let (steps, runs) = (counted(self.steps as usize, "step"), counted(self.runs, "run"));
        let progress = spell_progress(self.goals, self.open.len(), self.faults_caught);
        format!("{steps} in {runs}, {progress}")
    }
}
