//! What the constants that a spec compares a whole number with say about how to read it.

use std::cmp::Ordering;

use super::Decoder;
use super::cells::{Cell, Content, Remarks};
use super::doubts::Doubt;
use super::extraction::{State, value_word, values_read};
use super::format::Format;
use super::lookalikes::Flag;
use super::origins::Origins;
use super::table::Table;
use crate::diagnostic::Span;
use crate::model::{Comparison, EventId, Expression, Job, LogId, Place, RuleId, Term, Value};
use crate::text::number;

/// So many different hexadecimal numbers would hardly all lack a letter.
const ENOUGH_TO_BE_DECIMAL: usize = 20;

/// How many of a chunk's first records are searched for leading zeros.
const SAMPLED: usize = 16;

/// An entry for each of the log's fields.
pub(super) struct Numerals(Vec<Numeral>);

#[derive(Default)]
struct Numeral {
    tests: Vec<Test>,
    /// Whether the field is read for nothing but to be found above or below constants.
    is_only_ordered: bool,
    is_decimal: Flag,
}

/// A comparison of a field with a constant.
#[derive(Clone, Copy)]
struct Test {
    comparison: Comparison,
    constant: i64,
    is_constant_first: bool,
    is_hexadecimal: bool,
    span: Span,
}

impl Test {
    /// For a value that stands in this order to the constant.
    fn holds(self, order: Ordering) -> bool {
        self.comparison.holds(if self.is_constant_first { order.reverse() } else { order })
    }

    /// Whether digits that are worth `decimal` may be meant as `hexadecimal`, and would then compare otherwise.
    fn is_swayed(self, decimal: i64, hexadecimal: i64, is_padded: bool) -> bool {
        let [as_read, otherwise] = [decimal, hexadecimal].map(|it| it.cmp(&self.constant));
        let is_likely = match self.comparison.is_equality() {
            true => otherwise.is_eq() && (is_padded || self.is_hexadecimal),
            false => is_padded && self.is_hexadecimal,
        };
        is_likely && self.holds(as_read) != self.holds(otherwise)
    }
}

/// Each comparison of something with a whole constant, at the top of an expression.
fn tests<'e>(job: Job, expression: &'e Expression) -> Vec<(&'e Expression, Test)> {
    let test = |subject, comparison, other: &Expression, is_constant_first| {
        let &Value::Int(constant) = other.value()? else { return None };
        let span = other.span;
        let written = job.sources.get(span.source).text.get(span.range()).unwrap_or_default();
        let is_hexadecimal = written.starts_with("0x");
        Some((subject, Test { comparison, constant, is_constant_first, is_hexadecimal, span }))
    };
    match &expression.term {
        Term::Compare(comparison, left, right) => Vec::from_iter(
            test(&**left, *comparison, right, false)
                .or_else(|| test(&**right, *comparison, left, true)),
        ),
        Term::InList { value, list, .. } => {
            list.iter().filter_map(|item| test(&**value, Comparison::Equal, item, false)).collect()
        }
        Term::InRange { value, low, high, .. } => {
            test(&**value, Comparison::LessOrEqual, low, true)
                .zip(test(&**value, Comparison::LessOrEqual, high, false))
                .map_or_else(Vec::new, |(low, high)| vec![low, high])
        }
        _ => Vec::new(),
    }
}

impl Numerals {
    pub fn gather(job: Job, log: LogId, rules: &[RuleId]) -> Self {
        let model = job.model;
        let mut all: Vec<_> = model[log].fields.iter().map(|_| Numeral::default()).collect();
        let of_event = |&event: &EventId| {
            let values = model[event].fields.iter().filter_map(|field| field.value.as_ref());
            values.chain(&model[event].condition)
        };
        let of_events = || model[log].events.iter().flat_map(of_event);
        let of_rules = rules.iter().map(|&rule| &model[rule]).flat_map(|rule| {
            rule.expressions().into_iter().map(move |expression| (expression, Some(rule)))
        });
        let mut other_reads = vec![0_isize; all.len()];
        of_events().flat_map(values_read).for_each(|field| other_reads[field] += 1);
        for (expression, rule) in of_events().map(|it| (it, None)).chain(of_rules) {
            for found in expression.walk().map(|part| tests(job, part)) {
                if let Some((subject, test)) = found.first()
                    && let Some(Place::Record(field)) = subject.place()
                    && !test.comparison.is_equality()
                {
                    other_reads[field] -= 1;
                }
                for (subject, test) in found {
                    let trails = Origins { model, log, rule }.of(subject, &[]).into_iter();
                    for trail in trails.filter(|trail| trail.parts.is_empty()) {
                        all[trail.field].tests.push(test);
                    }
                }
            }
        }
        for (numeral, others) in all.iter_mut().zip(other_reads) {
            numeral.is_only_ordered = others == 0 && !numeral.tests.is_empty();
        }
        Self(all)
    }

    /// For a fraction, a whole number that compares as it does: 101 for 100.5, given `temp > 100`.
    /// The field can then stay whole, which is exact at any size and faster to read.
    pub fn stand_in(&self, field: usize, text: &str) -> Option<i64> {
        let numeral = Some(&self.0[field]).filter(|numeral| numeral.is_only_ordered)?;
        let floor = number::float(text).filter(|value| value.fract() != 0.0)?.floor() as i64;
        [floor, floor + 1].into_iter().find(|whole| {
            numeral.tests.iter().all(|test| {
                let order = floor.cmp(&test.constant).then(Ordering::Greater);
                test.holds(order) == test.holds(whole.cmp(&test.constant))
            })
        })
    }

    /// Where the spec compares a field, unless the log has shown that its numbers are decimal.
    pub fn unsettled(&self, field: usize) -> Option<Span> {
        let numeral = Some(&self.0[field]).filter(|numeral| !numeral.is_decimal.is_set())?;
        let written_so = numeral.tests.iter().find(|test| test.is_hexadecimal);
        Some(written_so.or(numeral.tests.first())?.span)
    }
}

fn is_padded(text: &str) -> bool {
    matches!(text.as_bytes(), [b'0', b'0'..=b'9', ..])
}

impl Decoder<'_> {
    /// Looks for numbers that may be hexadecimal, although they happen to have no letter.
    pub(super) fn note_numerals(
        &self,
        format: &Format,
        table: &Table,
        records: &[i64],
        remarks: &mut Remarks,
    ) {
        for (field, numeral) in self.numerals.0.iter().enumerate() {
            if numeral.tests.is_empty()
                || numeral.is_decimal.is_set()
                || self.log.fields[field].is_hexadecimal
            {
                continue;
            }
            let rows = table.cells.cells.chunks_exact(table.cells.width);
            let rows = rows.zip(records.chunks_exact(table.width)).zip(&table.cells.lines);
            let number = |((cells, record), &line): ((&[Cell], &[i64]), &u32)| {
                let Content::Text(range) = cells[self.field_columns[field]].content() else {
                    return None;
                };
                let &[value, state] = record[value_word(field)..].first_chunk()?;
                (state == State::Present as i64).then_some((line, range, value))
            };
            let mut sampled = rows.clone().take(SAMPLED).filter_map(number);
            if matches!(format, Format::Can(_) | Format::Recorded(_))
                || !numeral.tests.iter().any(|test| test.is_hexadecimal)
                    && !sampled.any(|(_, range, _)| is_padded(table.text[range].trim()))
            {
                continue;
            }
            let mut distinct = Vec::new();
            for (line, range, value) in rows.filter_map(number) {
                if distinct.contains(&value) {
                    continue;
                }
                distinct.push(value);
                // JSON's own numbers are decimal, and no log writes `0x` on only some of a field's.
                let is_json_number = matches!(format, Format::Json | Format::Batches(_))
                    && !table.text[range.end..].starts_with('"');
                let text = table.text[range].trim();
                if distinct.len() >= ENOUGH_TO_BE_DECIMAL
                    || is_json_number
                    || !text.bytes().all(|byte| byte.is_ascii_digit())
                {
                    numeral.is_decimal.set();
                    break;
                }
                let Some(other) = number::hexadecimal(text) else { continue };
                if numeral.tests.iter().any(|test| test.is_swayed(value, other, is_padded(text))) {
                    remarks.doubt(Doubt::Hexadecimal(field), line, text);
                }
            }
        }
    }
}
