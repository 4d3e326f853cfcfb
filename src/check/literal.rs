//! Literals of structures, and the conversions between shapes.

use super::Checker;
use super::definition::Meaning;
use super::environment::Environment;
use super::expression::{MISMATCH, build, error, widest};
use super::scope::{DUPLICATE, Namespace, Symbol};
use crate::diagnostic::{Span, listed};
use crate::model::{DataOperation, Each, Expression, Gathering, Part, Scalar, Shape, Term, Value};
use crate::syntax::{self, Argument, Entry, Name};

/// A new operation on structures, folded if its operands are constants.
pub(super) fn operate(
    operation: DataOperation,
    operands: Vec<Expression>,
    scalar: Scalar,
    span: Span,
) -> Expression {
    if scalar == Scalar::Error {
        return error(span);
    }
    build(Term::Data(operation, operands), scalar, span)
}

impl Checker<'_> {
    /// The scalar of an optional, a list or a set of `member`.
    pub(super) fn shaped(&mut self, shape: fn(Part) -> Shape, member: Scalar) -> Scalar {
        match member {
            Scalar::Error => Scalar::Error,
            _ => Scalar::Data(shape(self.model.part(member))),
        }
    }

    pub(super) fn map_of(&mut self, key: Scalar, value: Scalar) -> Scalar {
        if key == Scalar::Error || value == Scalar::Error {
            return Scalar::Error;
        }
        Scalar::Data(Shape::Map { key: self.model.part(key), value: self.model.part(value) })
    }

    /// The scalars of a collection's members and, for a map, of its values. An error stays one.
    pub(super) fn hints_inside(&self, hint: Option<Scalar>) -> [Option<Scalar>; 2] {
        match hint {
            Some(Scalar::Error) => [hint; 2],
            Some(Scalar::Data(Shape::Map { key, value })) => {
                [key, value].map(|it| Some(self.model[it]))
            }
            _ => [hint.and_then(|hint| self.model.member_of(hint)), None],
        }
    }

    /// `[a, b]` or `{a, b}`.
    pub(super) fn collection(
        &mut self,
        shape: fn(Part) -> Shape,
        written: &[syntax::Expression],
        hint: Option<Scalar>,
        span: Span,
        environment: &mut Environment,
    ) -> Expression {
        let [member, _] = self.hints_inside(hint);
        let members = self.alike(&written.iter().collect::<Vec<_>>(), member, environment);
        let Some(member) = members.first().map(|first| first.scalar).or(member) else {
            return self.report_untyped("this empty collection", hint, span);
        };
        let scalar = match (self.shaped(shape, member), hint) {
            (Scalar::Data(Shape::Set(_)), Some(map @ Scalar::Data(Shape::Map { .. })))
                if written.is_empty() =>
            {
                map
            }
            (scalar, _) => scalar,
        };
        operate(DataOperation::Build, members, scalar, span)
    }

    pub(super) fn map(
        &mut self,
        entries: &[Entry],
        hint: Option<Scalar>,
        span: Span,
        environment: &mut Environment,
    ) -> Expression {
        let [key, value] = self.hints_inside(hint);
        let keys =
            self.alike(&entries.iter().map(|it| &it.key).collect::<Vec<_>>(), key, environment);
        let values: Vec<_> = entries.iter().map(|entry| &entry.value).collect();
        let values = self.alike(&values, value, environment);
        let mut seen = rustc_hash::FxHashMap::default();
        for (key, value) in keys.iter().filter_map(|key| Some((key, key.value()?))) {
            if let Some(first) = seen.insert(value, key.span) {
                let message = format!("the key {} is given twice", value.spell(&self.model));
                let problem = DUPLICATE.at(key.span, message).here("again here");
                self.report(problem.label(first, "first here").hint("remove one"));
            }
        }
        let scalar = self.map_of(keys[0].scalar, values[0].scalar);
        let contents = keys.into_iter().zip(values).flat_map(<[_; 2]>::from).collect();
        operate(DataOperation::Build, contents, scalar, span)
    }

    pub(super) fn bytes(&mut self, bytes: &[u8]) -> Value {
        let items = bytes.iter().map(|&byte| Value::Int(byte.into())).collect();
        Value::build(Shape::List(self.model.part(Scalar::Int)), items)
    }

    pub(super) fn none(&mut self, hint: Option<Scalar>, span: Span) -> Expression {
        let Some(inner) = hint else { return self.report_untyped("`none`", hint, span) };
        operate(DataOperation::Build, Vec::new(), self.shaped(Shape::Optional, inner), span)
    }

    fn report_untyped(&mut self, what: &str, hint: Option<Scalar>, span: Span) -> Expression {
        self.report(match hint.map(|expected| expected.name(&self.model)) {
            Some(name) => MISMATCH
                .at(span, format!("expected `{name}`, found a collection"))
                .hint(format!("write a value of `{name}`")),
            None => MISMATCH
                .at(span, format!("the type of {what} is not known here"))
                .hint("compare it with something that has one, or declare it, as in `const EMPTY: List<Int> = []`"),
        });
        error(span)
    }

    /// `Entry(key: 1)`. A field's value may lie outside its type, since tests pass bad ones on purpose.
    pub(super) fn record_literal(
        &mut self,
        name: &Name,
        written: &[Argument],
        span: Span,
        environment: &mut Environment,
    ) -> Expression {
        let Some(id) = self.resolve_record(name) else { return error(span) };
        self.require_distinct("the field", written.iter().map(|argument| &argument.name));
        let fields = self.model[id].fields.clone();
        let default = |field: &crate::model::Port| {
            let is_optional = matches!(field.declared.scalar, Scalar::Data(Shape::Optional(_)));
            (field.default.is_some() || is_optional).then(|| field.nominal())
        };
        let mut values: Vec<_> = fields.iter().map(default).collect();
        let mut has_unknown = false;
        for Argument { name, value } in written {
            match self.resolve_field(id, name) {
                Some(at) => {
                    values[at] = Some(self.operand(value, fields[at].declared.scalar, environment))
                }
                None => has_unknown = true,
            }
        }
        let missing = fields.iter().zip(&values).filter(|(_, value)| value.is_none());
        let missing: Vec<_> = missing.map(|(field, _)| &field.header.name).collect();
        if !missing.is_empty() && !has_unknown {
            let message = format!("this `{}` lacks {}", name.text, listed(&missing, "and"));
            let hint = format!("add `{}: …`, or give the field a default", missing[0]);
            self.report_incomplete(span, &message, &hint);
        }
        match values.into_iter().collect::<Option<_>>().filter(|_| !has_unknown) {
            Some(values) => {
                operate(DataOperation::Build, values, Scalar::Data(Shape::Record(id)), span)
            }
            None => error(span),
        }
    }

    fn resolve_record(&mut self, name: &Name) -> Option<crate::model::RecordId> {
        let is_function = self.scope().get(Namespace::Function, &name.text).is_some()
            || super::SIGNATURES.iter().any(|(known, _)| *known == name.text);
        let hint = match self.find(Namespace::Type, name) {
            Some(Symbol::Definition(index)) => match self.meaning(index, name.span) {
                Meaning::Type(declared) => match declared.scalar {
                    Scalar::Data(Shape::Record(id)) => return Some(id),
                    Scalar::Error => return None,
                    _ => "write the value itself",
                },
                _ => return None,
            },
            _ if is_function => "a function takes its arguments in order, with no names",
            _ => {
                self.report_unknown_in(Namespace::Type, name, &[]);
                return None;
            }
        };
        self.report(MISMATCH.at(name.span, format!("`{}` is not a record", name.text)).hint(hint));
        None
    }

    pub(super) fn resolve_field(
        &mut self,
        record: crate::model::RecordId,
        name: &Name,
    ) -> Option<usize> {
        let fields: Vec<_> = self.model[record].fields.iter().map(|it| it.header.clone()).collect();
        let found = fields.iter().position(|field| field.name == name.text);
        match found {
            Some(index) => self.mention(name.span, fields[index].span),
            None => {
                self.unknown_fields.push((name.span, record));
                self.report_unknown("field", name, fields.iter().map(|it| it.name.as_str()));
            }
        }
        found
    }

    /// The scalar that both widen to: a value to an optional, and members as numbers do.
    pub(super) fn common(&mut self, left: Scalar, right: Scalar) -> Option<Scalar> {
        if let Some(common) = widest(left, right) {
            return Some(common);
        }
        let inner = [left, right].map(|side| self.model.unwrapped(side));
        if inner != [left, right] {
            let inner = self.common(inner[0], inner[1])?;
            return Some(self.shaped(Shape::Optional, inner));
        }
        let mut parts = |one: Part, other: Part| {
            let common = self.common(self.model[one], self.model[other])?;
            Some(self.model.part(common))
        };
        Some(Scalar::Data(match (left.shape()?, right.shape()?) {
            (Shape::List(one), Shape::List(other)) => Shape::List(parts(one, other)?),
            (Shape::Set(one), Shape::Set(other)) => Shape::Set(parts(one, other)?),
            (Shape::Map { key, value }, Shape::Map { key: other_key, value: other_value }) => {
                Shape::Map { key: parts(key, other_key)?, value: parts(value, other_value)? }
            }
            _ => return None,
        }))
    }

    /// What an optional holds, which is a fault if it is `none`; any other expression itself.
    pub(super) fn unwrapped(&self, typed: Expression) -> Expression {
        match (self.model.unwrapped(typed.scalar), typed.span) {
            (inner, span) if inner != typed.scalar => {
                operate(DataOperation::Unwrap, vec![typed], inner, span)
            }
            _ => typed,
        }
    }

    /// An expression of one shape as one of another, if their kinds allow it. `Err` gives it back.
    pub(super) fn reshaped(
        &mut self,
        typed: Expression,
        expected: Scalar,
    ) -> Result<Expression, Expression> {
        let (found, span) = (typed.scalar, typed.span);
        let [member, value] = self.hints_inside(Some(expected));
        match (found.shape(), expected.shape()) {
            (Some(Shape::Optional(_)), Some(Shape::Optional(inner))) => {
                let has =
                    operate(DataOperation::IsPresent, vec![typed.clone()], Scalar::Bool, span);
                let none = self.none(Some(self.model[inner]), span);
                if has.truth() == Some(false) {
                    return Ok(none);
                }
                let some = self.coerce(self.unwrapped(typed), expected);
                return Ok(build(Term::If(has.into(), some.into(), none.into()), expected, span));
            }
            (Some(Shape::Optional(_)), _) => {
                return Ok(self.coerce(self.unwrapped(typed), expected));
            }
            (_, Some(Shape::Optional(inner))) => {
                let inner = self.coerce(typed, self.model[inner]);
                return Ok(operate(DataOperation::Build, vec![inner], expected, span));
            }
            (Some(Shape::List(_)), Some(Shape::List(_)))
            | (Some(Shape::Set(_)), Some(Shape::Set(_)))
            | (Some(Shape::Map { .. }), Some(Shape::Map { .. })) => {}
            _ => return Err(typed),
        }
        let wanted: Vec<_> = member.into_iter().chain(value).collect();
        let contents = match &typed.term {
            Term::Data(DataOperation::Build, contents) => contents.clone(),
            Term::Constant(Value::Data(data)) => {
                data.contents().into_iter().map(|it| Expression::constant(it, span)).collect()
            }
            _ if self.common(found, expected) == Some(expected) => {
                return Ok(self.widened(typed, &wanted, expected));
            }
            _ => return Err(typed),
        };
        let mut coerced = Vec::new();
        for (part, &wanted) in contents.into_iter().zip(wanted.iter().cycle()) {
            if coerced.push_mut(self.coerce(part, wanted)).scalar == Scalar::Error {
                break;
            }
        }
        Ok(operate(DataOperation::Build, coerced, expected, span))
    }

    /// A collection with each member widened.
    fn widened(&mut self, source: Expression, wanted: &[Scalar], expected: Scalar) -> Expression {
        let (span, name) = (source.span, Expression::fresh_name("x", &[&source]));
        let [member, value] = self.hints_inside(Some(source.scalar));
        let member =
            Expression::new(Term::Member(name.clone()), member.unwrap_or(Scalar::Error), span);
        let value = value.map(|it| {
            operate(DataOperation::Index, vec![source.clone(), member.clone()], it, span)
        });
        let parts = [member].into_iter().chain(value).zip(wanted);
        let yields = parts.map(|(part, &wanted)| self.coerce(part, wanted)).collect();
        let each = Each { gathering: Gathering::Collect, name, source, filter: None, yields };
        Expression::new(Term::Each(Box::new(each)), expected, span)
    }
}
