//! The legal rows of a `factors` block.
//!
//! Constraints are never expanded into forbidden tuples. They are compiled to predicates over a
//! row, and the solver is asked only what those cannot settle.

mod circuit;
mod constraints;
mod distance;
mod goals;
mod ranges;
mod rows;

pub(crate) use constraints::Constraints;
pub(crate) use goals::{Family, Goals, invalid_levels, too_large};
pub(crate) use ranges::{Ranges, Values};
pub(crate) use rows::Space;

use crate::diagnostic::Diagnostic;
use crate::model::{Factors, Include, Job, Model, Value};
use crate::syntax::{NameRole, spell_name};

/// An index into a factor's levels.
pub(crate) type Level = u32;

/// A factor and one of its levels.
pub(crate) type Choice = (usize, Level);

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Verdict<T> {
    Possible(T),
    /// This is proved.
    Impossible,
    Unknown,
}

/// Says whether part of a row can be completed.
pub(crate) struct Legality {
    pub constraints: Constraints,
}

impl Legality {
    /// `None` after an error, such as a constraint that can divide by zero.
    pub fn new(job: Job, block: &Factors, diagnostics: &mut Vec<Diagnostic>) -> Option<Self> {
        let compiled = Constraints::compile(job, block);
        let constraints = compiled.map_err(|problem| diagnostics.push(problem)).ok()?;
        Some(Self { constraints })
    }

    /// A legal row with these levels, and valid ones in the other cells.
    pub fn complete(&mut self, partial: &[Option<Level>]) -> Verdict<Vec<Level>> {
        let cells = partial.iter().enumerate();
        self.row_with(
            &cells.filter_map(|(factor, &level)| Some((factor, level?))).collect::<Vec<_>>(),
        )
    }

    pub fn row_with(&mut self, choices: &[Choice]) -> Verdict<Vec<Level>> {
        let (invalid, valid) = self.constraints.split(choices);
        if invalid.len() > 1 {
            return Verdict::Impossible;
        }
        match Space::new(&mut self.constraints, invalid.first().copied()) {
            Verdict::Possible(mut space) => match space.admits(&valid) {
                Verdict::Possible(()) => Verdict::Possible(space.example),
                Verdict::Impossible => Verdict::Impossible,
                Verdict::Unknown => Verdict::Unknown,
            },
            Verdict::Impossible => Verdict::Impossible,
            Verdict::Unknown => Verdict::Unknown,
        }
    }
}

pub(crate) fn choices_of(include: &Include) -> Vec<Choice> {
    include.levels.iter().map(|&(factor, level)| (factor, level as Level)).collect()
}

/// Levels as an `include` would give them: `(journal: "WAL", in_memory: true)`.
pub(crate) fn spell_choices(model: &Model, block: &Factors, choices: &[Choice]) -> String {
    let mut choices = choices.to_vec();
    choices.sort_unstable();
    let value = |(factor, level): Choice| {
        (factor, block.factors[factor].levels[level as usize].spellings[0].clone())
    };
    spell_values(model, block, choices.into_iter().map(value))
}

/// The same for factors, each with any value.
pub(crate) fn spell_values(
    model: &Model,
    block: &Factors,
    values: impl Iterator<Item = (usize, Value)>,
) -> String {
    let spell = |(factor, value): (usize, Value)| {
        let name = spell_name(&block.factors[factor].header.name, NameRole::Other);
        format!("{name}: {}", value.spell(model))
    };
    format!("({})", values.map(spell).collect::<Vec<_>>().join(", "))
}
