//! Factor rows as tables: rows that differ only in their values share one test with parameters.

use indexmap::IndexMap;

use crate::model::{Expression, Model, Place, Value};
use crate::suite::{CheckOrigin, StepKind, Suite, SuiteKind, Test};

/// One test as it is written out, and the rows that it runs for.
pub(super) struct Table<'a> {
    /// Where a column's value goes, it reads `Place::Parameter`.
    pub pattern: Test,
    /// Each column's name, in plain words. Empty for a test that is no table.
    pub columns: Vec<String>,
    pub rows: Vec<(&'a Test, Vec<Value>)>,
}

pub(super) fn tables<'a>(model: &Model, suite: &'a Suite) -> Vec<Table<'a>> {
    if suite.kind != SuiteKind::Factors {
        return suite
            .tests
            .iter()
            .map(|test| Table {
                pattern: test.clone(),
                columns: Vec::new(),
                rows: vec![(test, Vec::new())],
            })
            .collect();
    }
    let mut groups: IndexMap<String, Vec<(&Test, Vec<Value>)>> = IndexMap::new();
    for test in &suite.tests {
        let (mut shape, mut values) = (test.clone(), Vec::new());
        each_constant(model, &mut shape, &mut |constant, _, _| {
            values.extend(constant.value().cloned());
            *constant = parameter(0, constant);
        });
        if test.steps.is_empty() {
            values = test.row.iter().map(|(_, value)| value.clone()).collect();
        }
        groups.entry(key(model, &shape, &values)).or_default().push((test, values));
    }
    let is_alone = groups.len() == 1;
    groups.into_values().map(|rows| table(model, &suite.header.name, rows, is_alone)).collect()
}

fn table<'a>(
    model: &Model,
    suite: &str,
    mut rows: Vec<(&'a Test, Vec<Value>)>,
    is_alone: bool,
) -> Table<'a> {
    let mut pattern = Test { name: suite.to_owned(), doc: None, ..rows[0].0.clone() };
    let checks = pattern.steps.last().into_iter().flat_map(|step| &step.expect);
    let checks = checks.filter(|check| check.origin != CheckOrigin::Range);
    let expected: Vec<_> = checks.map(|check| check.condition.spell(model)).take(1).collect();
    if pattern.steps.is_empty() {
        return Table {
            columns: pattern.row.iter().map(|(factor, _)| factor.clone()).collect(),
            pattern,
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
        kept.push(is_factor || rows.iter().any(|(_, values)| values[index] != rows[0].1[index]));
        if kept[index] {
            *constant = parameter(columns.len(), constant);
            columns.push(name.to_owned());
        }
    });
    for (_, values) in &mut rows {
        let mut kept = kept.iter();
        values.retain(|_| kept.next() == Some(&true));
    }
    Table { pattern, columns, rows }
}

pub(super) fn parameter(index: usize, replaced: &Expression) -> Expression {
    Expression::read(Place::Parameter(index), "_", replaced.scalar, replaced.span)
}

/// Equal for tests that differ in their constants alone.
fn key(model: &Model, shape: &Test, values: &[Value]) -> String {
    let mut key = format!("{:?}", values.iter().map(Value::scalar).collect::<Vec<_>>());
    for step in &shape.steps {
        if let StepKind::Call { action, arguments } = &step.kind {
            key += &model[*action].spell_call(arguments, model);
        }
        key.extend(
            step.expect
                .iter()
                .map(|check| format!("\n{} {:?}", check.condition.spell(model), check.covers)),
        );
    }
    key + &format!("{:?}", shape.covers)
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
                constants(argument, &mut |constant| {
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
            constants(&mut check.condition, &mut |constant| visit(constant, &name, false));
        }
    }
}

pub(super) fn constants(expression: &mut Expression, visit: &mut dyn FnMut(&mut Expression)) {
    if expression.value().is_some() {
        return visit(expression);
    }
    expression.operands_mut().into_iter().for_each(|operand| constants(operand, visit));
}
