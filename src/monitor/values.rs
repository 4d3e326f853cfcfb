//! The values that an explanation shows, worked out by the interpreter from an obligation's words.

use super::judge::Judge;
use super::routines::Scope;
use crate::engine::rules::{Interpreted, Statement};
use crate::ir::{Frame, Leaves};
use crate::model::{Comparison, DataOperation, Expression, Job, Place, Scalar, Shape, Term, Value};

/// Why an expression has no value.
pub(super) enum NoValue {
    Absent,
    /// It faults, as a division by zero does.
    Undefined,
}

/// An event's field, or a part of one such as `customer.address.city`.
#[derive(PartialEq)]
pub(super) struct Path {
    pub place: Place,
    /// The index of a record's field for each dot.
    fields: Vec<usize>,
}

impl Path {
    pub fn of(expression: &Expression) -> Option<Self> {
        let Term::Data(DataOperation::Field(field), record) = &expression.term else {
            return Some(Self { place: expression.place()?, fields: Vec::new() });
        };
        let mut path = Self::of(&record[0])?;
        path.fields.push(*field);
        Some(path)
    }

    /// Without that of its event.
    pub fn name(&self, scope: Scope) -> String {
        if let Place::Lookback { index, .. } = self.place {
            return scope.rule.lookbacks[index].name.to_string();
        }
        let whole = scope.declaration(self.place);
        let (mut name, mut scalar) = (whole.header.name.clone(), whole.declared.scalar);
        for &field in &self.fields {
            let Scalar::Data(Shape::Record(record)) = scalar else { break };
            let field = &scope.model[record].fields[field];
            (name, scalar) = (format!("{name}.{}", field.header.name), field.declared.scalar);
        }
        name
    }
}

/// The longest paths that an expression reads, each once. A bare `lasted(…)` has none to tell of.
pub(super) fn reads(expression: &Expression) -> Vec<(&Expression, Path)> {
    if let (Some(Place::Lookback { optional: false, .. }), Scalar::Bool) =
        (expression.place(), expression.scalar)
    {
        return Vec::new();
    }
    let (mut found, mut pending) = (Vec::<(&Expression, Path)>::new(), vec![expression]);
    while let Some(next) = pending.pop() {
        match Path::of(next) {
            Some(path) if found.iter().any(|(_, known)| *known == path) => {}
            Some(path) => found.push((next, path)),
            None => pending.extend(next.operands().into_iter().rev()),
        }
    }
    found
}

/// An expression for a message. A constant record or collection keeps the name that it is written by.
pub(super) fn spell_as_written(job: Job, expression: &Expression) -> String {
    fn restore_names(job: Job, part: &mut Expression) {
        let written = job.sources.get(part.span.source).text.get(part.span.range());
        let is_name = |text: &&str| {
            !text.is_empty() && text.chars().all(|it| it.is_alphanumeric() || it == '_')
        };
        match (&part.term, written.filter(is_name)) {
            // The printer shows a member by its name alone.
            (Term::Constant(Value::Data(_)), Some(name)) => part.term = Term::Member(name.into()),
            _ => part.operands_mut().into_iter().for_each(|operand| restore_names(job, operand)),
        }
    }
    let mut expression = expression.clone();
    restore_names(job, &mut expression);
    expression.spell(job.model)
}

impl Judge<'_> {
    pub(super) fn routine(&mut self, scope: Scope, expression: &Expression) -> Interpreted {
        Interpreted::new(vec![Statement::Push(scope.lower(expression, &mut self.texts))])
    }

    pub(super) fn evaluate(&self, routine: &Interpreted, id: u32, row: &[i64]) -> Option<i64> {
        let (bound, mut word) = (&self.bound[id as usize * self.plan.bound_words..], [0]);
        routine.run([row, bound, &[], &self.last], &self.texts, &mut word).ok().map(|_| word[0])
    }

    /// A structure is worked out only if it is a constant or a path.
    pub(super) fn value(
        &mut self,
        scope: Scope,
        expression: &Expression,
        id: u32,
        row: &[i64],
    ) -> Result<Value, NoValue> {
        let mut word = |expression: &Expression| {
            let routine = self.routine(scope, expression);
            self.evaluate(&routine, id, row)
        };
        if expression.presence().is_some_and(|presence| word(&presence) != Some(1)) {
            return Err(NoValue::Absent);
        }
        let value = match expression.scalar.shape() {
            None => word(expression).map(|word| self.texts.value(expression.scalar, word)),
            Some(_) if let Some(path) = Path::of(expression) => {
                self.structure(scope, &path, id, row)
            }
            Some(_) => expression.value().cloned(),
        };
        value.ok_or(NoValue::Undefined)
    }

    fn structure(&self, mut scope: Scope, path: &Path, id: u32, row: &[i64]) -> Option<Value> {
        let Leaves { form, words, .. } = scope.leaves(path.place);
        let samples = form.scatter(&scope.declaration(path.place).declared.first());
        let leaves = words.into_iter().zip(samples).map(|(word, sample)| {
            let word = self.evaluate(&Interpreted::new(vec![Statement::Push(word)]), id, row)?;
            Some(self.texts.value(sample.scalar(), word))
        });
        let whole = form.gather(&mut leaves.collect::<Option<Vec<_>>>()?.into_iter());
        path.fields
            .iter()
            .try_fold(whole, |record, &field| Some(record.data()?.items[field].clone()))
    }

    /// An expression's value as a spec would write it, cut short if it is long.
    pub(super) fn spelt(
        &mut self,
        scope: Scope,
        expression: &Expression,
        id: u32,
        row: &[i64],
    ) -> String {
        let widest = if expression.scalar.shape().is_some() { 400 } else { 120 };
        let spelt = match self.value(scope, expression, id, row) {
            Ok(value) => value.spell(scope.model),
            Err(NoValue::Absent) => return "absent".to_owned(),
            Err(NoValue::Undefined) => return "undefined".to_owned(),
        };
        match spelt.char_indices().nth(widest) {
            Some((end, _)) => format!("{}…", &spelt[..end]),
            None => spelt,
        }
    }

    /// Where two structures differ, if a condition needs them to be equal.
    pub(super) fn difference(
        &mut self,
        scope: Scope,
        condition: &Expression,
        id: u32,
    ) -> Option<String> {
        condition.conjuncts().into_iter().find_map(|conjunct| {
            let Term::Compare(Comparison::Equal, left, right) = &conjunct.term else { return None };
            let [found, wanted] = [left, right].map(|side| self.value(scope, side, id, &[]).ok());
            let difference = found?.difference(&wanted?, scope.model)?;
            Some(difference.of(&left.spell(scope.model)))
        })
    }
}
