//! A test that an earlier run stored, read against today's model. It is kept if it is still valid.

use super::{Phase, Step, StepKind, Test};
use crate::model::{ActionId, RequirementId, Value};

#[derive(Clone, Debug)]
pub(crate) struct Kept {
    /// The requirements that it covered, as far as they still exist. One with `given` owns the test.
    pub covers: Vec<RequirementId>,
    /// Its own steps, without prerequisites and what strategies added.
    pub steps: Vec<KeptStep>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct KeptStep {
    pub kind: KeptKind,
    /// In a machine's test, the state that it led to.
    pub to: Option<String>,
    /// The outputs that the system chooses, each with the value that the plan reckoned with.
    pub replies: Vec<(usize, Value)>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum KeptKind {
    /// A value for each of today's inputs, of its scalar though perhaps outside its type; `None`
    /// for an input that is new, or that took an earlier output.
    Call {
        action: ActionId,
        arguments: Vec<Option<Value>>,
    },
    Edge,
    /// Nanoseconds.
    Wait(i64),
}

impl KeptStep {
    pub fn new(kind: KeptKind, to: Option<String>) -> Self {
        Self { kind, to, replies: Vec::new() }
    }

    pub fn of(step: &Step) -> Self {
        let kind = match &step.kind {
            StepKind::Call { action, arguments } => {
                let arguments = arguments.iter().map(|it| it.value().cloned()).collect();
                KeptKind::Call { action: *action, arguments }
            }
            StepKind::Wait(duration) => KeptKind::Wait(*duration),
            _ => KeptKind::Edge,
        };
        let to = step.movement.as_ref().map(|movement| movement.to.clone());
        Self { kind, to, replies: step.replies.clone() }
    }
}

impl Kept {
    /// A test of this run, as a later one would read it.
    pub fn of(test: &Test) -> Self {
        let steps = test.steps.iter().filter(|it| Self::has(it)).map(KeptStep::of).collect();
        Self { covers: test.covers.clone(), steps }
    }

    /// Whether a step is among a test's own, and does something to the system.
    pub fn has(step: &Step) -> bool {
        step.phase == Phase::Procedure
            && step.strategy.is_none()
            && !matches!(step.kind, StepKind::Confirm(_) | StepKind::Check(_))
    }
}
