//! Finds the texts that an expression looks for, and traces each back to the field of a log's
//! records that it is looked for in.

use std::sync::Arc;

use super::Decoder;
use crate::diagnostic::Span;
use crate::model::{
    Builtin, DataOperation, Each, Expression, LogId, Model, Place, Rule, Scalar, Shape, Term, Value,
};

/// Where strings lie in a log's records.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Trail {
    pub field: usize,
    /// In a structure, which of `Structure::parts` to take at each level.
    pub parts: Vec<usize>,
}

/// The part of a collection or an optional that holds its members, which in a map are its keys.
const MEMBERS: usize = 0;
/// The part of a map that holds its values.
const VALUES: usize = 1;

impl Trail {
    /// "`customer.tier` is", or "`tags` holds".
    pub fn describe(&self, decoder: &Decoder) -> String {
        let mut name = decoder.field_name(self.field);
        let mut scalar = decoder.log.fields[self.field].scalar;
        for &part in &self.parts {
            scalar = match scalar.shape() {
                Some(Shape::Optional(inner)) => decoder.model[inner],
                Some(Shape::Record(id)) => {
                    let field = &decoder.model[id].fields[part];
                    name = format!("{name}.{}", field.header.name);
                    field.declared.scalar
                }
                _ => return format!("`{name}` holds"),
            };
        }
        format!("`{name}` is")
    }
}

/// The part of its type that each item of a value belongs to, where the items are as a literal lists them.
fn part_of(shape: Shape, position: usize) -> usize {
    match shape {
        Shape::Record(_) => position,
        Shape::Map { .. } => [MEMBERS, VALUES][position % 2],
        _ => MEMBERS,
    }
}

/// What a structure holds, each with the part of its type.
pub(super) fn parts(value: &Value) -> impl Iterator<Item = (usize, &Value)> {
    value.data().into_iter().flat_map(|data| {
        let part = move |at| if data.shape.is_keyed() { VALUES } else { part_of(data.shape, at) };
        let items = data.items.iter().enumerate().map(move |(at, item)| (part(at), item));
        data.keys.iter().map(|key| (MEMBERS, key)).chain(items)
    })
}

pub(super) struct Search {
    pub trail: Trail,
    pub target: Target,
    pub span: Span,
}

#[derive(Clone)]
pub(super) enum Target {
    Text(Arc<str>),
    Pattern(String),
}

pub(super) struct Origins<'a> {
    pub model: &'a Model,
    pub log: LogId,
    pub rule: Option<&'a Rule>,
}

impl Origins<'_> {
    pub fn searches(&self, expression: &Expression) -> Vec<Search> {
        let mut found = Vec::new();
        self.gather(expression, &mut found);
        found
    }

    fn gather(&self, expression: &Expression, found: &mut Vec<Search>) {
        let mut pattern = |subject: &Expression, pattern: String| {
            self.note(subject, &[], Target::Pattern(pattern), expression.span, found);
        };
        match &expression.term {
            Term::Each(each) => {
                self.gather(&each.source, found);
                for member in stand_ins(each) {
                    for part in each.body() {
                        self.gather(&part.with_member(&each.name, &member), found);
                    }
                }
                return;
            }
            Term::Matches(subject, written) => pattern(subject, written.0.as_str().to_owned()),
            Term::Builtin(
                builtin @ (Builtin::Contains | Builtin::StartsWith | Builtin::EndsWith),
                operands,
            ) if let [Value::String(sought)] = &picked(&operands[1])[..] => {
                let start = if *builtin == Builtin::StartsWith { "^" } else { "" };
                let end = if *builtin == Builtin::EndsWith { "$" } else { "" };
                pattern(&operands[0], format!("{start}{}{end}", regex::escape(sought)));
            }
            Term::Compare(comparison, left, right) if comparison.is_equality() => {
                self.compared([left, right], found);
            }
            Term::InList { value, list, .. } => {
                list.iter().for_each(|item| self.compared([value, item], found));
            }
            Term::Data(DataOperation::In, operands) => {
                self.compared([&operands[0], &any_member(&operands[1])], found);
            }
            Term::Data(DataOperation::Common | DataOperation::Without, operands) => {
                self.compared([&operands[0], &operands[1]], found);
            }
            _ => {}
        }
        expression.operands().into_iter().for_each(|operand| self.gather(operand, found));
    }

    fn compared(&self, [left, right]: [&Expression; 2], found: &mut Vec<Search>) {
        self.equated(left, &[], right, found);
        self.equated(right, &[], left, found);
    }

    /// Notes the texts in `other` as sought in that part of `subject`.
    fn equated(
        &self,
        subject: &Expression,
        at: &[usize],
        other: &Expression,
        found: &mut Vec<Search>,
    ) {
        let mut inside = |part: usize, other: &Expression| {
            self.equated(subject, &[at, &[part]].concat(), other, found);
        };
        match (&other.term, other.scalar.shape()) {
            (Term::Data(DataOperation::Field(_) | DataOperation::Index, _), _) => {
                for constant in picked(other) {
                    self.equated(
                        subject,
                        at,
                        &Expression::constant(constant.clone(), other.span),
                        found,
                    );
                }
            }
            (Term::Constant(Value::String(text)), _) => {
                self.note(subject, at, Target::Text(text.clone()), other.span, found);
            }
            (Term::Constant(value), _) => parts(value)
                .for_each(|(part, it)| inside(part, &Expression::constant(it.clone(), other.span))),
            (Term::Data(DataOperation::Build, items), Some(shape)) => {
                items
                    .iter()
                    .enumerate()
                    .for_each(|(position, it)| inside(part_of(shape, position), it));
            }
            (Term::Builtin(Builtin::Join, _), _) => {
                self.note(
                    subject,
                    at,
                    Target::Pattern(format!("^{}$", outline(other))),
                    other.span,
                    found,
                );
            }
            _ => {}
        }
    }

    /// Notes a search in each field that this part of `subject` may come from.
    fn note(
        &self,
        subject: &Expression,
        at: &[usize],
        target: Target,
        span: Span,
        found: &mut Vec<Search>,
    ) {
        let trails = self.of(subject, at).into_iter();
        found.extend(trails.map(|trail| Search { trail, target: target.clone(), span }));
    }

    /// The fields that this part of `subject` may come from.
    pub fn of(&self, subject: &Expression, at: &[usize]) -> Vec<Trail> {
        let (event, field) = match (&subject.term, self.rule) {
            (Term::If(_, then, otherwise), _) => {
                return [self.of(then, at), self.of(otherwise, at)].concat();
            }
            (Term::Data(operation, operands), _) => {
                return self.of_operation(subject, operation, operands, at);
            }
            (Term::Each(each), _)
                if let [part, rest @ ..] = at
                    && let Some(yielded) = each.yields.get(*part) =>
            {
                return self.of(&yielded.with_member(&each.name, &any_member(&each.source)), rest);
            }
            (Term::Read(Place::Record(field), _), _) => {
                return vec![Trail { field: *field, parts: at.to_vec() }];
            }
            (Term::Read(Place::Bound { binding, field, .. }, _), Some(rule)) => {
                (&self.model[rule.bindings[*binding].event], *field)
            }
            // What `old` or a window gives comes from its operand.
            (Term::Read(Place::Lookback { index, .. }, _), Some(rule)) => {
                return self.of(&rule.lookbacks[*index].operands[0], at);
            }
            (Term::Read(Place::Last { event, field }, _), _) => (&self.model[*event], *field),
            _ => return Vec::new(),
        };
        let value = event.fields[field].value.as_ref().filter(|_| event.log == Some(self.log));
        value.map(|value| self.of(value, at)).unwrap_or_default()
    }

    fn of_operation(
        &self,
        whole: &Expression,
        operation: &DataOperation,
        operands: &[Expression],
        at: &[usize],
    ) -> Vec<Trail> {
        use DataOperation::*;
        let inside = |part: usize| self.of(&operands[0], &[&[part], at].concat());
        match (operation, whole.scalar.shape(), at) {
            (Field(field), ..) => inside(*field),
            (Index, ..) if operands[0].scalar.shape().is_some_and(Shape::is_keyed) => {
                inside(VALUES)
            }
            (Index | Unwrap, ..) => inside(MEMBERS),
            (Take | Drop | Keys | Without, ..) => self.of(&operands[0], at),
            (Join | Common, ..) => operands.iter().flat_map(|it| self.of(it, at)).collect(),
            (Build, Some(shape), [part, rest @ ..]) => {
                let items = operands.iter().enumerate();
                let items = items.filter(|&(position, _)| part_of(shape, position) == *part);
                items.flat_map(|(_, item)| self.of(item, rest)).collect()
            }
            _ => Vec::new(),
        }
    }
}

/// Any member of a collection. It is only ever traced, and never worked out.
fn any_member(collection: &Expression) -> Expression {
    Expression::data(DataOperation::Unwrap, vec![collection.clone()], Scalar::Error)
}

/// What to put for the member of a comprehension: each constant that has text, or else any member.
fn stand_ins(each: &Each) -> Vec<Expression> {
    let has_text = |value: &&Value| value.scalars().iter().any(|it| matches!(it, Value::String(_)));
    let members: Vec<_> = match &each.source.term {
        Term::Constant(Value::Data(data)) => (data.members().iter().filter(has_text))
            .map(|member| Expression::constant(member.clone(), each.source.span))
            .collect(),
        _ => Vec::new(),
    };
    if members.is_empty() { vec![any_member(&each.source)] } else { members }
}

/// The values that an expression can yield, if it is a constant or a part of one, as `NAMES[id]` is.
fn picked(expression: &Expression) -> Vec<&Value> {
    let Term::Data(operation, operands) = &expression.term else {
        return Vec::from_iter(expression.value());
    };
    let wholes = operands.iter().take(1).flat_map(picked).filter_map(Value::data);
    match operation {
        DataOperation::Field(field) => wholes.map(|record| &record.items[*field]).collect(),
        DataOperation::Index => wholes.flat_map(|collection| &collection.items).collect(),
        _ => Vec::new(),
    }
}

/// A pattern for every string that an expression can yield.
fn outline(expression: &Expression) -> String {
    match &expression.term {
        Term::Constant(Value::String(text)) => regex::escape(text),
        Term::Builtin(Builtin::Join, operands) => operands.iter().map(outline).collect(),
        _ => ".*".to_owned(),
    }
}
