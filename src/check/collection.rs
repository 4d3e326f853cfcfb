//! The operations on records and collections: to read a part, to combine two, and to assign a part.

use std::ops::ControlFlow;

use super::Checker;
use super::environment::Environment;
use super::expression::{MISMATCH, boxed, build, error};
use super::literal::operate;
use crate::diagnostic::Span;
use crate::model::{Arithmetic, Builtin, DataOperation, Expression, Scalar, Shape, Term};
use crate::syntax::{self, AssignmentOperator, Name, Operator, Selector};

impl Checker<'_> {
    /// Reports that `user` cannot work on an operand.
    pub(super) fn refuse(&mut self, operand: &Expression, message: &str, hint: &str) -> Expression {
        if operand.scalar != Scalar::Error {
            let found = format!("this is `{}`", operand.scalar.name(&self.model));
            self.report(MISMATCH.at(operand.span, message).here(found).hint(hint));
        }
        error(operand.span)
    }

    /// `subject.name`, of a record.
    pub(super) fn field_of(&mut self, subject: Expression, name: &Name, span: Span) -> Expression {
        let subject = self.unwrapped(subject);
        let Scalar::Data(Shape::Record(id)) = subject.scalar else {
            if subject.scalar != Scalar::Error {
                let message = format!("`{}` has no fields", subject.scalar.name(&self.model));
                let hint = "only records, events, enums and earlier calls do; a function is called as `len(x)`";
                self.report(MISMATCH.at(name.span, message).hint(hint));
            }
            return error(span);
        };
        self.resolve_field(id, name).map_or(error(span), |field| self.project(subject, field, span))
    }

    fn project(&self, record: Expression, field: usize, span: Span) -> Expression {
        match &record.term {
            Term::Data(DataOperation::Build, fields) if !record.may_fault() => {
                Expression { span, ..fields[field].clone() }
            }
            _ => {
                let scalar = record.field(field, &self.model).declared.scalar;
                operate(DataOperation::Field(field), vec![record], scalar, span)
            }
        }
    }

    /// `subject[index]`
    pub(super) fn index_of(
        &mut self,
        subject: Expression,
        index: &syntax::Expression,
        span: Span,
        environment: &mut Environment,
    ) -> Expression {
        let subject = self.unwrapped(subject);
        let Some((index, scalar)) = self.index(&subject, index, environment) else {
            return error(span);
        };
        operate(DataOperation::Index, vec![subject, index], scalar, span)
    }

    /// An index or a key into `subject`, and the scalar of what it finds.
    fn index(
        &mut self,
        subject: &Expression,
        index: &syntax::Expression,
        environment: &mut Environment,
    ) -> Option<(Expression, Scalar)> {
        let (key, found) = match subject.scalar.shape() {
            Some(Shape::List(item)) => (Scalar::Int, item),
            Some(Shape::Map { key, value }) => (self.model[key], value),
            shape => {
                let hint = match shape {
                    Some(Shape::Set(_)) => "ask whether something is `in` a set",
                    Some(Shape::Record(_)) => "read a record's field as `r.field`",
                    _ => "remove the brackets; a transition's guard is written `when CONDITION`",
                };
                self.refuse(subject, "only a list or a map has an index", hint);
                return None;
            }
        };
        Some((self.operand(index, key, environment), self.model[found]))
    }

    /// `+`, `-` or `&`, if an operand is a structure or both are strings. Otherwise it gives them back.
    pub(super) fn combine(
        &mut self,
        operator: Arithmetic,
        operands: [Expression; 2],
        span: Span,
    ) -> ControlFlow<Expression, [Expression; 2]> {
        let [left, right] = operands.map(|operand| self.unwrapped(operand));
        let symbol = Operator::Arithmetic(operator).symbol();
        let operation = match (operator, left.scalar.shape()) {
            (Arithmetic::Add, None) if left.scalar == Scalar::String => {
                let right = match right.scalar {
                    Scalar::Int => self.refuse(
                        &right,
                        "`+` joins a string only to a string",
                        "write the number as `text(n)`",
                    ),
                    _ => self.coerce(right, Scalar::String),
                };
                return ControlFlow::Break(build(
                    Term::Builtin(Builtin::Join, vec![left, right]),
                    Scalar::String,
                    span,
                ));
            }
            (_, None | Some(Shape::Record(_))) => return ControlFlow::Continue([left, right]),
            (Arithmetic::Add | Arithmetic::Subtract, _)
                if self.model.member_of(right.scalar).is_none() =>
            {
                let hint = match (operator, left.scalar.shape()) {
                    (Arithmetic::Add, Some(Shape::List(_))) => {
                        "put the item in a list, as in `[x]`"
                    }
                    (Arithmetic::Add, Some(Shape::Map { .. })) => {
                        "write the entry as `{key: value}`"
                    }
                    _ => "put the member in a set, as in `{x}`",
                };
                return ControlFlow::Break(self.refuse(
                    &right,
                    &format!("`{symbol}` takes two collections"),
                    hint,
                ));
            }
            (Arithmetic::Add, _) => DataOperation::Join,
            (Arithmetic::BitAnd, Some(Shape::Set(_))) => DataOperation::Common,
            (Arithmetic::Subtract, _) => {
                let member = self.model.member_of(left.scalar).unwrap_or(Scalar::Error);
                let (set, scalar) = (self.shaped(Shape::Set, member), left.scalar);
                let right = self.coerce(right, set);
                return ControlFlow::Break(operate(
                    DataOperation::Without,
                    vec![left, right],
                    scalar,
                    span,
                ));
            }
            _ => {
                let hint = "collections are joined with `+`; `-` takes out a set's members, and `&` is of two sets";
                return ControlFlow::Break(self.refuse(
                    &left,
                    &format!("`{symbol}` does not work on this"),
                    hint,
                ));
            }
        };
        let operands = self.widen(vec![left, right]);
        let scalar = operands[0].scalar;
        ControlFlow::Break(operate(operation, operands, scalar, span))
    }

    /// `value in collection`, where the collection is not spelt out.
    pub(super) fn member_in(
        &mut self,
        [value, collection]: [&syntax::Expression; 2],
        negated: bool,
        span: Span,
        environment: &mut Environment,
    ) -> Expression {
        let collection = self.infer(collection, None, environment);
        let collection = self.unwrapped(collection);
        let Some(member) = self.model.member_of(collection.scalar) else {
            return if collection.scalar == Scalar::Error {
                error(span)
            } else {
                self.refuse_set(collection.span)
            };
        };
        let value = self.infer(value, Some(member), environment);
        let wide = self.common(value.scalar, member).unwrap_or(member);
        let (value, list) = (self.coerce(value, wide), self.shaped(Shape::List, wide));
        if let Some(data) = collection.value().and_then(|value| value.data()) {
            let constant =
                |it: &crate::model::Value| Expression::constant(it.clone(), collection.span);
            let list = data.members().iter().map(|it| self.coerce(constant(it), wide)).collect();
            return build(Term::InList { value: value.into(), list, negated }, Scalar::Bool, span);
        }
        let collection = match collection.scalar.shape() {
            _ if wide == member => collection,
            Some(Shape::List(_)) => self.coerce(collection, list),
            _ => {
                let (keys, set) = (self.keys(collection, span), self.shaped(Shape::Set, wide));
                self.coerce(keys, set)
            }
        };
        let presence = [collection.presence(), value.presence()];
        let holds = operate(DataOperation::In, vec![value, collection], Scalar::Bool, span);
        if !negated {
            return holds;
        }
        // What is absent is neither in a collection nor out of it.
        let fails = build(Term::Not(holds.into()), Scalar::Bool, span);
        presence
            .into_iter()
            .flatten()
            .fold(fails, |rest, has| Expression::logic(crate::model::Logic::And, has, rest))
    }

    /// The keys of a map, or a set itself.
    fn keys(&mut self, collection: Expression, span: Span) -> Expression {
        match collection.scalar.shape() {
            Some(Shape::Map { key, .. }) => {
                operate(DataOperation::Keys, vec![collection], Scalar::Data(Shape::Set(key)), span)
            }
            _ => collection,
        }
    }

    /// `keys(map)`
    pub(super) fn keys_of(
        &mut self,
        written: &syntax::Expression,
        span: Span,
        environment: &mut Environment,
    ) -> Expression {
        let map = self.infer(written, None, environment);
        let map = self.unwrapped(map);
        match map.scalar.shape() {
            Some(Shape::Map { .. }) => self.keys(map, span),
            _ => {
                self.refuse(&map, "`keys` takes a map", "a list's members are `{x for x in list}`")
            }
        }
    }

    /// `take(list, n)` or `drop(list, n)`.
    pub(super) fn cut(
        &mut self,
        operation: DataOperation,
        written: &[&syntax::Expression],
        hint: Option<Scalar>,
        span: Span,
        environment: &mut Environment,
    ) -> Expression {
        let list = self.infer(written[0], hint, environment);
        let (list, count) =
            (self.unwrapped(list), self.operand(written[1], Scalar::Int, environment));
        match list.scalar {
            scalar @ Scalar::Data(Shape::List(_)) => {
                operate(operation, vec![list, count], scalar, span)
            }
            _ => self.refuse(
                &list,
                "`take` and `drop` work on a list",
                "make one with `[x for x in …]`",
            ),
        }
    }

    /// The value of `current` after an assignment to the part of it that `path` leads to.
    pub(super) fn assigned(
        &mut self,
        current: Expression,
        path: &[Selector],
        written: &syntax::Assignment,
        environment: &mut Environment,
    ) -> Expression {
        let (scalar, span) = (current.scalar, written.variable.span.to(written.value.span));
        let whole = self.unwrapped(current);
        let new = match path.split_first() {
            None => self.updated(whole, scalar, written, environment),
            Some((Selector::Field(name), rest)) => {
                let part = self.field_of(whole.clone(), name, written.variable.span.to(name.span));
                let Some(Shape::Record(id)) =
                    whole.scalar.shape().filter(|_| part.scalar != Scalar::Error)
                else {
                    return error(span);
                };
                let part = self.assigned(part, rest, written, environment);
                let fields = self.model[id].fields.iter().enumerate().map(|(index, field)| {
                    if field.header.name == name.text {
                        part.clone()
                    } else {
                        self.project(whole.clone(), index, span)
                    }
                });
                operate(DataOperation::Build, fields.collect(), whole.scalar, span)
            }
            Some((Selector::Index(index), rest)) => {
                let at = written.variable.span.to(index.span);
                let Some((index, found)) = self.index(&whole, index, environment) else {
                    return error(span);
                };
                let part =
                    operate(DataOperation::Index, vec![whole.clone(), index.clone()], found, at);
                let (part, scalar) =
                    (self.assigned(part, rest, written, environment), whole.scalar);
                if let Some(Shape::List(_)) = scalar.shape() {
                    operate(DataOperation::Replace, vec![whole, index, part], scalar, span)
                } else {
                    let entry = operate(DataOperation::Build, vec![index, part], scalar, span);
                    operate(DataOperation::Join, vec![whole, entry], scalar, span)
                }
            }
        };
        self.coerce(new, scalar)
    }

    /// `declared` is the scalar of what is assigned, and `current` its value, unwrapped.
    fn updated(
        &mut self,
        current: Expression,
        declared: Scalar,
        written: &syntax::Assignment,
        environment: &mut Environment,
    ) -> Expression {
        let span = written.variable.span.to(written.value.span);
        let operator = match written.operator {
            AssignmentOperator::Set => {
                return self.expression(&written.value, declared, environment);
            }
            AssignmentOperator::Add => Arithmetic::Add,
            AssignmentOperator::Subtract => Arithmetic::Subtract,
        };
        let value = match current.scalar {
            Scalar::Data(_) | Scalar::String => {
                let hint = self.right_hint(operator, current.scalar);
                self.infer(&written.value, Some(hint), environment)
            }
            scalar => self.expression(&written.value, scalar, environment),
        };
        match self.combine(operator, [current, value], span) {
            ControlFlow::Break(combined) => combined,
            ControlFlow::Continue(operands) => {
                let [left, right] = boxed(operands.into());
                self.arithmetic(operator, *left, *right, span)
            }
        }
    }

    /// What goes with a collection on the right of an operator.
    pub(super) fn right_hint(&mut self, operator: Arithmetic, left: Scalar) -> Scalar {
        match (operator, self.model.member_of(self.model.unwrapped(left))) {
            (Arithmetic::Subtract, Some(member)) => self.shaped(Shape::Set, member),
            _ => left,
        }
    }
}
