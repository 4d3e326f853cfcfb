//! Factor rows as tables: rows that differ only in their values share one test with parameters.

use std::borrow::Cow;
use std::hash::{Hash, Hasher};
use std::mem::discriminant;

use indexmap::IndexMap;

use crate::model::{Expression, Factor, Model, Place, Value};
use crate::suite::{Check, CheckOrigin, Step, StepKind, Suite, SuiteKind, Test};

/// One test as it is written out, and the rows that it runs for.
pub(super) struct Table<'a> {
    /// Where a column's value goes, it reads `Place::Column`.
    pub pattern: Cow<'a, Test>,
    /// Each column's name, in plain words. Empty for a test that is no table.
    pub columns: Vec<String>,
    pub rows: Vec<Row<'a>>,
    /// If the rows call no action, the factor of each column.
    pub factors: &'a [Factor],
}

pub(super) struct Row<'a> {
    pub test: &'a Test,
    /// One for each column.
    pub values: Vec<Value>,
}

/// A test with a column in place of each constant. Equal for tests that differ in their values alone.
struct Shape(Test);

impl PartialEq for Shape {
    fn eq(&self, Self(other): &Self) -> bool {
        let same_checks = |own: &[Check], other: &[Check]| {
            let own = own.iter().map(|check| (&check.condition, &check.covers));
            own.eq(other.iter().map(|check| (&check.condition, &check.covers)))
        };
        let same_step = |(own, other): (&Step, &Step)| {
            own.kind == other.kind && same_checks(&own.expect, &other.expect)
        };
        self.0.covers == other.covers
            && self.0.steps.len() == other.steps.len()
            && self.0.steps.iter().zip(&other.steps).all(same_step)
    }
}

impl Eq for Shape {}

impl Hash for Shape {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.0.covers.hash(hasher);
        for part in self.0.expressions().flat_map(Expression::walk) {
            (discriminant(&part.term), part.place()).hash(hasher);
        }
    }
}

pub(super) fn tables<'a>(model: &'a Model, suite: &'a Suite) -> Vec<Table<'a>> {
    if suite.kind != SuiteKind::Factors {
        return suite
            .tests
            .iter()
            .map(|test| Table {
                pattern: Cow::Borrowed(test),
                columns: Vec::new(),
                rows: vec![Row { test, values: Vec::new() }],
                factors: &[],
            })
            .collect();
    }
    let mut groups: IndexMap<Shape, Vec<Row>> = IndexMap::new();
    for test in &suite.tests {
        let (mut shape, mut values) = (test.clone(), Vec::new());
        each_constant(model, &mut shape, &mut |constant, _, _| {
            values.extend(constant.value().cloned());
            *constant = column(0, constant);
        });
        if test.is_bare_row() {
            values = test.row.iter().map(|(_, value)| value.clone()).collect();
        }
        groups.entry(Shape(shape)).or_default().push(Row { test, values });
    }
    let is_alone = groups.len() == 1;
    groups.into_values().map(|rows| table(model, &suite.header.name, rows, is_alone)).collect()
}

fn table<'a>(model: &'a Model, suite: &str, mut rows: Vec<Row<'a>>, is_alone: bool) -> Table<'a> {
    let mut pattern = Test { name: suite.to_owned(), doc: None, ..rows[0].test.clone() };
    let checks = pattern.steps.last().into_iter().flat_map(|step| &step.expect);
    let checks = checks.filter(|check| check.origin != CheckOrigin::Range);
    let expected: Vec<_> = checks.map(|check| check.condition.spell(model)).take(1).collect();
    if pattern.steps.is_empty() {
        let block = model.factors.iter().find(|block| block.header.name == suite);
        return Table {
            factors: block.map_or(&[], |block| &block.factors),
            columns: pattern.row.iter().map(|(factor, _)| factor.clone()).collect(),
            pattern: Cow::Owned(pattern),
            rows,
        };
    }
    if !is_alone {
        let ids = pattern.covers.iter().map(|&id| model[id].header.name.clone()).take(3);
        let purpose = if pattern.covers.is_empty() { expected } else { ids.collect() };
        pattern.name = format!("{suite} {}", purpose.join(" "));
    }
    let (mut columns, mut kept) = (Vec::new(), Vec::new());
    each_constant(model, &mut pattern, &mut |constant, name, is_factor| {
        let index = kept.len();
        kept.push(is_factor || rows.iter().any(|row| row.values[index] != rows[0].values[index]));
        if kept[index] {
            *constant = column(columns.len(), constant);
            columns.push(name.to_owned());
        }
    });
    for Row { values, .. } in &mut rows {
        let mut kept = kept.iter();
        values.retain(|_| kept.next() == Some(&true));
    }
    Table { pattern: Cow::Owned(pattern), columns, rows, factors: &[] }
}

pub(super) fn column(index: usize, replaced: &Expression) -> Expression {
    Expression::read(Place::Column(index), "_", replaced.scalar, replaced.span)
}

/// Visits each constant with a name for it, and whether it is an input of the row's own call.
fn each_constant(
    model: &Model,
    test: &mut Test,
    visit: &mut dyn FnMut(&mut Expression, &str, bool),
) {
    let last = test.steps.len().saturating_sub(1);
    for (index, step) in test.steps.iter_mut().enumerate() {
        if let StepKind::Call { action, arguments } = &mut step.kind {
            for (input, argument) in model[*action].inputs.iter().zip(arguments) {
                constants(model, argument, &mut |constant| {
                    visit(constant, &input.header.name, index == last)
                });
            }
        }
        for check in &mut step.expect {
            let subject = check
                .condition
                .walk()
                .find(|part| part.place().is_some())
                .map(|read| read.spell(model));
            let name = format!("expected {}", subject.unwrap_or_default());
            constants(model, &mut check.condition, &mut |constant| visit(constant, &name, false));
        }
    }
}

/// Visits each constant but the name of an exception, which belongs to the check's words.
pub(super) fn constants(
    model: &Model,
    expression: &mut Expression,
    visit: &mut dyn FnMut(&mut Expression),
) {
    if expression.value().is_some() && !expression.scalar.is_exception(model) {
        return visit(expression);
    }
    expression.operands_mut().into_iter().for_each(|operand| constants(model, operand, visit));
}
