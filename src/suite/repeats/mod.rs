//! A test as it is written for a reader: steps that come round again and again are one repeat.
//!
//! This is only a view. `Test::steps` has every step, and ids, fingerprints and the numbers in
//! failures count those.

mod search;
mod shape;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use super::{Step, Test};
use crate::model::{Model, Place, Scalar, Value};

#[derive(Debug)]
pub(crate) enum Passage {
    /// The index of a step that stands alone.
    Step(usize),
    Repeat(Repeat),
}

/// Rounds of the same steps. A step after it reads only what a further round would: the `carried`.
#[derive(Debug)]
pub(crate) struct Repeat {
    /// The index of its first step.
    pub first: usize,
    pub rounds: usize,
    /// The last round, with a `Place::Column` for each number that changes. An earlier step that it
    /// reads is the same one in every round only if it lies before the repeat.
    pub body: Vec<Step>,
    /// One for each column.
    pub series: Vec<Series>,
}

/// A number that changes from round to round.
#[derive(Debug)]
pub(crate) struct Series {
    /// Of the step that has it, within the body.
    pub offset: usize,
    pub role: Role,
    pub scalar: Scalar,
    pub progression: Progression,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Role {
    /// In the argument for this input.
    Argument(usize),
    /// In a check of what has this name, or in a held value.
    Expected(Arc<str>),
}

/// Words, as [`Value::word`] gives them.
#[derive(Debug)]
pub(crate) enum Progression {
    /// Never of floats.
    Even { first: i64, stride: i64 },
    /// One for each round.
    Listed(Vec<i64>),
}

/// What a later step may read of an earlier one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Memory {
    Held(usize),
    Outputs,
}

impl Memory {
    /// The step that a place belongs to, and which part of it.
    pub fn of(place: Place) -> Option<(usize, Self)> {
        match place {
            Place::StepOutput { step, .. } => Some((step, Self::Outputs)),
            Place::Held { step, index } => Some((step, Self::Held(index))),
            _ => None,
        }
    }
}

impl Test {
    /// Every step, in order, each in one passage. It takes time in proportion to the steps.
    pub fn passages(&self) -> Vec<Passage> {
        // A row of factors is short, and its columns are those of its table.
        let repeats = if self.row.is_empty() { search::repeats(&self.steps) } else { Vec::new() };
        let (mut passages, mut next) = (Vec::new(), 0);
        for repeat in repeats {
            passages.extend((next..repeat.first).map(Passage::Step));
            next = repeat.steps().end;
            passages.push(Passage::Repeat(repeat));
        }
        passages.extend((next..self.steps.len()).map(Passage::Step));
        passages
    }

    /// A passage for each step, for a form that cannot repeat.
    pub fn single_steps(&self) -> Vec<Passage> {
        (0..self.steps.len()).map(Passage::Step).collect()
    }
}

impl Passage {
    pub fn steps(&self) -> Range<usize> {
        match self {
            Self::Step(index) => *index..index + 1,
            Self::Repeat(repeat) => repeat.steps(),
        }
    }
}

impl Repeat {
    pub fn period(&self) -> usize {
        self.body.len()
    }

    pub fn steps(&self) -> Range<usize> {
        self.first..self.first + self.rounds * self.period()
    }

    /// The index in the test of a step of the body.
    pub fn index(&self, offset: usize) -> usize {
        self.steps().end - self.period() + offset
    }

    /// How many steps before the body's step at `offset` a place lies, if it moves on with the rounds.
    pub fn distance(&self, offset: usize, place: Place) -> Option<usize> {
        let (step, _) = Memory::of(place).filter(|&(step, _)| step >= self.first)?;
        Some(self.index(offset) - step)
    }

    /// What a round reads of the one before, by the offset of its step. The first round reads the
    /// same of the steps just before the repeat.
    pub fn carried(&self) -> BTreeSet<(Memory, usize)> {
        let before = self.index(0) - self.period()..self.index(0);
        let places = self.body.iter().flat_map(Step::expressions).flat_map(|it| it.places());
        let read = places.filter_map(Memory::of).filter(|(step, _)| before.contains(step));
        read.map(|(step, memory)| (memory, step - before.start)).collect()
    }

    /// In plain words: an input's name, or "expected level".
    pub fn name(&self, series: &Series, model: &Model) -> String {
        match &series.role {
            Role::Expected(subject) => format!("expected {subject}"),
            Role::Argument(input) => {
                let action = self.body[series.offset].action().expect("only a call has arguments");
                model[action].inputs[*input].header.name.clone()
            }
        }
    }
}

impl Series {
    /// Rounds count from 0.
    pub fn value(&self, round: usize) -> Value {
        let word = match &self.progression {
            Progression::Even { first, stride } => first + stride * round as i64,
            Progression::Listed(words) => words[round],
        };
        Value::from_word(self.scalar, word)
    }

    pub fn is_listed(&self) -> bool {
        matches!(self.progression, Progression::Listed(_))
    }
}
