//! A repeat as a loop: its counter, the numbers that change, and what a round leaves for the next.

use serde::Serialize;

use super::expression::{Variable, fill};
use super::language::{Operation, Role};
use super::script::{Reading, Step, Writer};
use super::vocabulary::Member;
use crate::model::{Place, Printed, Scalar};
use crate::suite::{Memory, Progression, Repeat, Series};

#[derive(Serialize)]
pub(super) struct Loop {
    /// "Steps 3 to 502: 500 rounds."
    title: String,
    /// The variable that counts the rounds from 0.
    counter: String,
    rounds: usize,
    tables: Vec<Table>,
    /// To be assigned in this order, since a held structure may point into outputs.
    carried: Vec<Carried>,
    pub steps: Vec<Step>,
}

/// A number for each round.
#[derive(Serialize)]
struct Table {
    variable: Member,
    values: Vec<String>,
}

/// A variable that has `first` before the loop, and is given `next` at the end of each round.
#[derive(Serialize)]
struct Carried {
    name: String,
    r#type: String,
    first: String,
    next: String,
    /// Whether it is a held record, optional or collection.
    is_structure: bool,
}

impl Loop {
    /// More than the bytes that it compiles to in Java, besides its steps.
    pub fn overhead(&self) -> usize {
        let tables = self.tables.iter().map(|table| 100 + table.values.len() / 100);
        100 + 20 * self.carried.len() + tables.sum::<usize>()
    }
}

impl Writer<'_, '_> {
    pub fn repeat(&mut self, repeat: &Repeat) -> Step {
        let (period, steps) = (repeat.period(), repeat.steps());
        let scope = &mut self.locals.scope;
        let counter = self.counter.get_or_insert_with(|| scope.fresh("turn", Role::Member)).clone();

        let mut carried = Vec::new();
        for (memory, offset) in repeat.carried() {
            let first = self.variable(repeat.first + offset - period, memory);
            let name = self.locals.scope.fresh(&format!("last {}", first.name), Role::Member);
            let source = (repeat.first + offset - period, memory);
            self.alias(source, repeat.index(offset) - period, &name);
            self.read_later.insert(repeat.index(offset));
            carried.push((memory, repeat.index(offset), name, first));
        }

        let (mut tables, mut body) = (Vec::new(), Vec::new());
        self.places.columns.clear();
        for (offset, written) in repeat.body.iter().enumerate() {
            let own = repeat.series.iter().filter(|series| series.offset == offset);
            let numbers: Vec<_> =
                own.map(|series| self.series(repeat, series, &counter, &mut tables)).collect();
            let scaled =
                if period == 1 { counter.clone() } else { format!("{period} * {counter}") };
            let number = format!("{scaled} + {}", repeat.first + offset + 1);
            let mut step = self.step(repeat.index(offset), written, Some(number));
            step.before.splice(..0, numbers);
            body.push(step);
        }

        let carried = carried.into_iter().map(|(memory, last, name, first)| {
            let next = self.variable(last, memory).name;
            self.alias((last, memory), last, &name);
            let is_structure = matches!(memory, Memory::Held(index)
                if self.places.held[&Place::Held { step: last, index }].described.is_structure);
            Carried { name, r#type: first.r#type, first: first.name, next, is_structure }
        });
        let carried = carried.collect();
        let title =
            format!("Steps {} to {}: {} rounds.", steps.start + 1, steps.end, repeat.rounds);
        let repeat = Loop { title, counter, rounds: repeat.rounds, tables, carried, steps: body };
        Step { kind: "repeat", repeat: Some(repeat), ..Step::default() }
    }

    fn variable(&self, step: usize, memory: Memory) -> Variable {
        match memory {
            Memory::Outputs => self.places.results[&step].clone(),
            Memory::Held(index) => {
                let held = &self.places.held[&Place::Held { step, index }];
                Variable { name: held.name.clone(), r#type: held.described.r#type.clone() }
            }
        }
    }

    /// Has the same part of `step` read from the carried variable `name`, which is like the source.
    fn alias(&mut self, (source, memory): (usize, Memory), step: usize, name: &str) {
        let name = format!("{}{name}", self.vocabulary.language.loops.carrier);
        let places = &mut self.places;
        match memory {
            Memory::Outputs => {
                places.results.insert(step, Variable { name, ..places.results[&source].clone() });
            }
            Memory::Held(index) => {
                let like = places.held[&Place::Held { step: source, index }].clone();
                places.held.insert(Place::Held { step, index }, Member { name, ..like });
            }
        }
    }

    /// Puts this round's value in a variable, which becomes the next column.
    fn series(
        &mut self,
        repeat: &Repeat,
        series: &Series,
        counter: &str,
        tables: &mut Vec<Table>,
    ) -> Reading {
        let (vocabulary, language) = (self.vocabulary, self.vocabulary.language);
        let name = repeat.name(series, vocabulary.model);
        let mut member = |name: &str| {
            vocabulary.member(
                name,
                vocabulary.natural(series.scalar),
                false,
                &mut self.locals.scope,
            )
        };
        let variable = member(&name);
        let code = match series.progression {
            Progression::Listed(_) => {
                let table = member(&format!("{name} table"));
                let code = fill(language.loops.lookup, &[&*table.name, counter].map(Printed::atom));
                let values =
                    (0..repeat.rounds).map(|it| vocabulary.literal(&series.value(it)).text);
                tables.push(Table { variable: table, values: values.collect() });
                code
            }
            Progression::Even { first, stride } => {
                let count = fill(language.loops.count, &[Printed::atom(counter)]);
                let way = match stride.abs() {
                    1 => count,
                    size => format!("{} * {count}", (language.integer)(size)),
                };
                let word = match (first, stride < 0) {
                    (0, false) => way,
                    (_, false) => format!("{} + {way}", (language.integer)(first)),
                    (_, true) => format!("{} - {way}", (language.integer)(first)),
                };
                match series.scalar {
                    // Both are exact as floats, so the quotient is the float nearest to the decimal.
                    Scalar::Decimal(digits) => {
                        let units = [Printed::new(word, 0)];
                        let units = vocabulary.apply(Operation::ToFloat, Scalar::Int, &units);
                        let unit = "0".repeat(digits.into());
                        format!("{} / 1{unit}.0", units.at(Printed::ATOM))
                    }
                    _ => word,
                }
            }
        };
        self.places.columns.push(variable.clone());
        Reading { variable, code, is_read_later: false }
    }
}
