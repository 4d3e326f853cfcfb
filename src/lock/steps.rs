//! A test's steps as the lock file has them, where a repeat is one step with a count.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value as Json};

use crate::model::{Action, ActionId, Model, Place, Port, RAISED, Scalar, Value, json};
use crate::suite::{self, KeptKind, KeptStep, Passage, Phase, Progression, Repeat, StepKind};

/// The most steps that the repeats of one file may stand for. Each takes memory once it is read,
/// so a mistyped count must not be believed. Past this, steps are written one by one.
pub(super) const MOST_REPEATED: usize = 2_000_000;

/// With neither `call` nor `wait` nor `steps`, a plain edge.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Step {
    /// How many times it is taken.
    #[serde(skip_serializing_if = "Option::is_none")]
    repeat: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    call: Option<String>,
    /// Those that are constants.
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    inputs: Map<String, Json>,
    /// The outputs that the system chooses, as the plan reckons with them.
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    replies: Map<String, Json>,
    /// What each round adds to some of the inputs.
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    changes: Map<String, Json>,
    /// Nanoseconds.
    #[serde(skip_serializing_if = "Option::is_none")]
    wait: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    to: Option<String>,
    /// A round of several steps.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    steps: Vec<Step>,
}

/// A test's own steps. `room` is how many more the file's repeats may stand for.
pub(super) fn stored(model: &Model, test: &suite::Test, room: &mut usize) -> Vec<Step> {
    // A strategy's `try` is a test's own call, and also names the strategy.
    let tried = test.steps.iter().position(|step| step.phase == Phase::Procedure);
    let is_own = |&index: &usize| {
        let step = &test.steps[index];
        step.phase == Phase::Procedure && (step.strategy.is_none() || tried == Some(index))
    };
    let mut steps = Vec::new();
    for passage in test.passages() {
        let indices = passage.steps();
        let counted = match &passage {
            Passage::Repeat(repeat) if indices.len() <= *room => indices
                .clone()
                .all(|it| is_own(&it))
                .then(|| Step::counted(model, repeat))
                .flatten(),
            _ => None,
        };
        match counted {
            Some(step) => {
                *room -= indices.len();
                steps.push(step);
            }
            None => steps.extend(indices.filter(is_own).map(|it| Step::of(model, &test.steps[it]))),
        }
    }
    steps
}

fn reply_key(action: &Action, output: usize) -> &str {
    action.results().get(output).map_or(RAISED, |port| &port.header.name)
}

impl Step {
    fn of(model: &Model, step: &suite::Step) -> Self {
        let plain = Self { to: step.movement.as_ref().map(|it| it.to.clone()), ..Self::default() };
        match &step.kind {
            StepKind::Call { action, arguments } => {
                let inputs = model[*action].inputs.iter().zip(arguments);
                let inputs = inputs.filter_map(|(input, given)| {
                    Some((input.header.name.clone(), json::value(model, given.value()?)))
                });
                let replies = step.replies.iter().map(|(output, value)| {
                    (reply_key(&model[*action], *output).to_owned(), json::value(model, value))
                });
                let call = Some(model[*action].header.name.clone());
                Self { call, inputs: inputs.collect(), replies: replies.collect(), ..plain }
            }
            StepKind::Wait(nanoseconds) => Self { wait: Some(*nanoseconds), ..plain },
            _ => plain,
        }
    }

    /// `None` if an input changes without rule.
    fn counted(model: &Model, repeat: &Repeat) -> Option<Self> {
        let mut steps = Vec::new();
        for written in &repeat.body {
            let mut step = Self::of(model, written);
            let inputs = written.action().into_iter().flat_map(|action| &model[action].inputs);
            for (input, argument) in inputs.zip(written.expressions()) {
                let Some(Place::Column(column)) = argument.place() else { continue };
                let series = &repeat.series[column];
                let Progression::Even { first, stride } = series.progression else { return None };
                for (fields, word) in [(&mut step.inputs, first), (&mut step.changes, stride)] {
                    let value = json::value(model, &Value::from_word(series.scalar, word));
                    fields.insert(input.header.name.clone(), value);
                }
            }
            steps.push(step);
        }
        let round = if steps.len() == 1 { steps.pop()? } else { Self { steps, ..Self::default() } };
        Some(Self { repeat: Some(repeat.rounds), ..round })
    }

    fn round(&self) -> &[Self] {
        if self.steps.is_empty() { std::slice::from_ref(self) } else { &self.steps }
    }

    /// How many steps it stands for, if it is a repeat.
    pub fn repeated(&self) -> usize {
        self.repeat.unwrap_or(0).saturating_mul(self.round().len())
    }

    pub fn has_inner_repeat(&self) -> bool {
        self.steps.iter().any(|inner| inner.repeat.is_some() || !inner.steps.is_empty())
    }

    /// Each step that it stands for, or `None` for one that today's model does not have.
    pub fn kept<'a>(
        &'a self,
        model: &'a Model,
        actions: &'a FxHashMap<&str, ActionId>,
    ) -> impl Iterator<Item = Option<KeptStep>> {
        (0..self.repeat.unwrap_or(1)).flat_map(move |round| {
            self.round().iter().map(move |step| step.kept_in(round, model, actions))
        })
    }

    fn kept_in(
        &self,
        round: usize,
        model: &Model,
        actions: &FxHashMap<&str, ActionId>,
    ) -> Option<KeptStep> {
        let mut replies = Vec::new();
        let kind = match (&self.call, self.wait) {
            (Some(name), _) => {
                let action = *actions.get(name.as_str())?;
                let argument = |input: &Port| match self.inputs.get(&input.header.name) {
                    Some(first) => self.argument(model, input, first, round).map(Some),
                    None => Some(None),
                };
                let arguments = model[action].inputs.iter().map(argument).collect::<Option<_>>()?;
                for (output, port) in model[action].outputs.iter().enumerate() {
                    if let Some(stored) = self.replies.get(reply_key(&model[action], output)) {
                        replies.push((output, json::recall(model, port.declared.scalar, stored)?));
                    }
                }
                KeptKind::Call { action, arguments }
            }
            (None, Some(nanoseconds)) => KeptKind::Wait(nanoseconds),
            (None, None) => KeptKind::Edge,
        };
        Some(KeptStep { kind, to: self.to.clone(), replies })
    }

    fn argument(&self, model: &Model, input: &Port, first: &Json, round: usize) -> Option<Value> {
        let scalar = input.declared.scalar;
        let first = json::recall(model, scalar, first)?;
        let Some(change) = self.changes.get(&input.header.name) else { return Some(first) };
        if !matches!(scalar, Scalar::Int | Scalar::Decimal(_) | Scalar::Duration) {
            return None;
        }
        let way = json::recall(model, scalar, change)?.word()?.checked_mul(round as i64)?;
        Some(Value::from_word(scalar, first.word()?.checked_add(way)?))
    }
}
