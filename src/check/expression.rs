//! Types expressions. A hint flows down, for bare variants and records' fields; scalars flow up.

use super::Checker;
use super::environment::Environment;
use crate::diagnostic::{Code, Span};
use crate::model::{Expression, Scalar, Shape, Term, Value};
use crate::syntax::{self, ExpressionKind, Literal};

pub(super) const MISMATCH: Code = Code::error("E0204");
pub(super) const TOO_LARGE: Code = Code::failure("E0210");

/// Room for the deepest expression that parses, and as much again for what it names.
pub(super) const DEEPEST: u32 = 2 * syntax::Expression::DEEPEST;

pub(super) fn error(span: Span) -> Expression {
    Expression::new(Term::Error, Scalar::Error, span)
}

/// The scalar that both widen to.
pub(super) fn widest(left: Scalar, right: Scalar) -> Option<Scalar> {
    match (left, right) {
        _ if left == right => Some(left),
        (Scalar::Error, _) | (_, Scalar::Error) => Some(Scalar::Error),
        _ if !left.is_number() || !right.is_number() => None,
        _ => Some(
            left.scale()
                .zip(right.scale())
                .map_or(Scalar::Float, |(left, right)| Scalar::Decimal(left.max(right))),
        ),
    }
}

/// A new node, folded if its operands are constants. A fault is left for when it is reached.
pub(super) fn build(term: Term, scalar: Scalar, span: Span) -> Expression {
    let built = Expression::new(term, scalar, span);
    if built.operands().iter().any(|operand| operand.scalar == Scalar::Error) {
        return error(span);
    }
    if !built.operands().iter().all(|operand| operand.value().is_some()) {
        return built;
    }
    built.fold().map_or(built, |folded| Expression::new(folded.term, scalar, span))
}

impl Checker<'_> {
    /// A whole expression, which must yield `expected`.
    pub(super) fn expression(
        &mut self,
        written: &syntax::Expression,
        expected: Scalar,
        environment: &mut Environment,
    ) -> Expression {
        let typed = self.operand(written, expected, environment);
        let is_stuck = |part: &Expression| {
            let is_known = |operand: &&Expression| operand.value().is_some();
            part.is_hazardous() && part.operands().iter().all(is_known)
        };
        if typed.walk().any(is_stuck)
            && let Err(fault) = typed.fold()
        {
            self.report(fault.diagnostic(&self.model));
            return error(written.span);
        }
        typed
    }

    pub(super) fn condition(
        &mut self,
        written: &syntax::Expression,
        environment: &mut Environment,
    ) -> Expression {
        self.expression(written, Scalar::Bool, environment)
    }

    /// A part of an expression, which must yield `expected`.
    pub(super) fn operand(
        &mut self,
        written: &syntax::Expression,
        expected: Scalar,
        environment: &mut Environment,
    ) -> Expression {
        let typed = self.infer(written, Some(expected), environment);
        self.coerce(typed, expected)
    }

    /// Counts one level of recursion, which the caller takes off again; false if it is one too many.
    pub(super) fn descend(&mut self, span: Span) -> bool {
        if self.depth >= DEEPEST {
            self.report(too_deep(span));
            return false;
        }
        self.depth += 1;
        true
    }

    pub(super) fn infer(
        &mut self,
        written: &syntax::Expression,
        hint: Option<Scalar>,
        environment: &mut Environment,
    ) -> Expression {
        let span = written.span;
        if !self.descend(span) {
            return error(span);
        }
        let hint = hint.map(|hint| self.model.unwrapped(hint));
        let typed = match &written.kind {
            ExpressionKind::Literal(literal) => Expression::constant(self.value_of(literal), span),
            ExpressionKind::Name(name) => self.name(name, hint, environment),
            ExpressionKind::Group(inner) => self.infer(inner, hint, environment),
            ExpressionKind::Not(operand) => build(
                Term::Not(Box::new(self.operand(operand, Scalar::Bool, environment))),
                Scalar::Bool,
                span,
            ),
            ExpressionKind::Negate(operand) => {
                let operand = self.infer(operand, hint, environment);
                let operand = self.require_quantity(operand, "`-`");
                let scalar = operand.scalar;
                build(Term::Negate(Box::new(operand)), scalar, span)
            }
            ExpressionKind::Binary(operator, left, right) => {
                self.binary(*operator, [left, right], hint, span, environment)
            }
            ExpressionKind::If(condition, then, otherwise) => {
                let condition = Box::new(self.operand(condition, Scalar::Bool, environment));
                let [then, otherwise] = self.pair([then, otherwise], hint, environment);
                let scalar = then.scalar;
                build(Term::If(condition, then, otherwise), scalar, span)
            }
            ExpressionKind::Field(subject, field) => {
                self.field(written, subject, field, hint, environment)
            }
            ExpressionKind::Call(function, arguments) => {
                self.call(function, arguments, hint, span, environment)
            }
            ExpressionKind::List(items) => {
                self.collection(Shape::List, items, hint, span, environment)
            }
            ExpressionKind::Set(members) => {
                self.collection(Shape::Set, members, hint, span, environment)
            }
            ExpressionKind::Map(entries) => self.map(entries, hint, span, environment),
            ExpressionKind::Record(name, fields) => {
                self.record_literal(name, fields, span, environment)
            }
            ExpressionKind::Index(subject, index) => {
                let subject = self.infer(subject, None, environment);
                self.index_of(subject, index, span, environment)
            }
            ExpressionKind::Comprehension(each) => {
                self.comprehension(each, hint, span, environment)
            }
            ExpressionKind::Error => error(span),
        };
        self.depth -= 1;
        typed
    }

    /// Types expressions that belong together, those that need a hint last.
    pub(super) fn together(
        &mut self,
        written: &[&syntax::Expression],
        mut hint: Option<Scalar>,
        environment: &mut Environment,
    ) -> Vec<Expression> {
        let mut typed = vec![None; written.len()];
        let mut is_first = true;
        for is_last_round in [false, true] {
            for (index, expression) in written.iter().enumerate() {
                if typed[index].is_none()
                    && (is_last_round || !self.needs_hint(expression, environment))
                {
                    let named = self.named_value(expression, &typed, environment);
                    let found = named.unwrap_or_else(|| self.infer(expression, hint, environment));
                    let scalar = typed[index].insert(found).scalar;
                    hint = hint
                        .filter(|_| !is_first)
                        .map_or(Some(scalar), |hint| widest(hint, scalar).or(Some(hint)));
                    is_first = false;
                }
            }
        }
        typed.into_iter().flatten().collect()
    }

    /// Expressions widened to one scalar.
    pub(super) fn alike(
        &mut self,
        written: &[&syntax::Expression],
        hint: Option<Scalar>,
        environment: &mut Environment,
    ) -> Vec<Expression> {
        let typed = self.together(written, hint, environment);
        self.widen(typed)
    }

    /// The same for a use that needs their values, so that an optional is unwrapped.
    pub(super) fn alike_values(
        &mut self,
        written: &[&syntax::Expression],
        hint: Option<Scalar>,
        environment: &mut Environment,
    ) -> Vec<Expression> {
        let typed = self.together(written, hint, environment);
        self.widen(typed.into_iter().map(|operand| self.unwrapped(operand)).collect())
    }

    pub(super) fn widen(&mut self, typed: Vec<Expression>) -> Vec<Expression> {
        let scalars = typed.iter().map(|expression| expression.scalar);
        let common = scalars
            .reduce(|common, next| self.common(common, next).unwrap_or(common))
            .unwrap_or(Scalar::Error);
        typed.into_iter().map(|expression| self.coerce(expression, common)).collect()
    }

    pub(super) fn pair(
        &mut self,
        written: [&syntax::Expression; 2],
        hint: Option<Scalar>,
        environment: &mut Environment,
    ) -> [Box<Expression>; 2] {
        boxed(self.alike(&written, hint, environment))
    }

    pub(super) fn coerce(&mut self, typed: Expression, expected: Scalar) -> Expression {
        let (found, span) = (typed.scalar, typed.span);
        match widest(found, expected) {
            Some(Scalar::Error) => return error(span),
            Some(_) if found == expected => return typed,
            Some(wide) if wide == expected => {
                return build(Term::Convert(Box::new(typed)), expected, span);
            }
            _ => {}
        }
        let typed = match self.reshaped(typed, expected) {
            Ok(reshaped) => return reshaped,
            Err(typed) => typed,
        };
        // `2.50` fits one digit after the point, and `1e3` an integer.
        if let (Some(&Value::Decimal { units, scale }), Some(fewer)) =
            (typed.value(), expected.scale())
            && units % 10_i64.pow((scale - fewer).into()) == 0
        {
            return Expression::constant(
                Value::from_word(expected, units / 10_i64.pow((scale - fewer).into())),
                span,
            );
        }
        let name = |scalar: Scalar| match scalar {
            Scalar::Decimal(scale) => {
                format!("a decimal in steps of {}", syntax::spell_decimal(1, scale))
            }
            _ => format!("`{}`", scalar.name(&self.model)),
        };
        let problem =
            MISMATCH.at(span, format!("expected {}, found {}", name(expected), name(found)));
        let problem = problem.here(format!("this is {}", name(found)));
        let spelt = typed.value().map(|value| value.cell(&self.model));
        let problem = match (expected, found, spelt) {
            (Scalar::Duration, _, Some(number)) if found.is_number() => {
                problem.hint(format!("give it a unit: `{number}ms` or `{number}s`"))
            }
            (Scalar::Enum(id), _, written) => {
                let variants =
                    || self.model[id].variants.iter().map(|variant| variant.header.name.as_str());
                match written.filter(|written| variants().any(|variant| variant == written)) {
                    Some(variant) if found == Scalar::String => {
                        problem.fix("a variant has no quotes", span, variant)
                    }
                    _ => problem.hint(format!(
                        "its variants are {}",
                        crate::diagnostic::listed(variants(), "and")
                    )),
                }
            }
            (Scalar::Bool, ..) => {
                problem.hint("compare it with something, using `==`, `<` or `in`")
            }
            (Scalar::Data(Shape::Set(_)), Scalar::Data(Shape::List(_)), _) => {
                problem.hint("a set is written in braces, `{1, 2}` or `{x for x in list}`")
            }
            (Scalar::Data(Shape::List(_)), Scalar::Data(Shape::Set(_)), _) => {
                problem.hint("a list is written in square brackets, `[1, 2]` or `[x for x in set]`")
            }
            (Scalar::String, _, Some(text)) if found.shape().is_none() => {
                problem.fix("put text in quotes", span, syntax::spell_string(&text))
            }
            _ if found.is_number() && expected.is_number() => {
                problem.hint("this would lose digits; widen the type that it must fit")
            }
            _ => problem.hint(format!("write a value of {}", name(expected))),
        };
        self.report(problem);
        error(span)
    }

    /// The operand, if it is a number or a duration.
    pub(super) fn require_quantity(&mut self, operand: Expression, user: &str) -> Expression {
        let operand = self.unwrapped(operand);
        if operand.scalar.is_number() || matches!(operand.scalar, Scalar::Duration | Scalar::Error)
        {
            return operand;
        }
        let problem = MISMATCH.at(operand.span, format!("{user} takes numbers or durations"));
        let problem = problem.here(format!("this is `{}`", operand.scalar.name(&self.model)));
        self.report(
            problem.hint("compare it instead, or choose a number with `if … then … else …`"),
        );
        error(operand.span)
    }

    fn value_of(&mut self, literal: &Literal) -> Value {
        match *literal {
            Literal::Bool(value) => Value::Bool(value),
            Literal::Int(value) => Value::Int(value),
            Literal::Decimal { units, scale } => Value::Decimal { units, scale },
            Literal::Float(value) => Value::float(value),
            Literal::String(ref text) => Value::String(text.as_str().into()),
            Literal::Bytes(ref bytes) => self.bytes(bytes),
            Literal::Duration(nanoseconds) => Value::Duration(nanoseconds),
        }
    }
}

pub(super) fn too_deep(span: Span) -> crate::diagnostic::Diagnostic {
    let problem = TOO_LARGE.at(
        span,
        format!("this nests over {DEEPEST} deep, counting the definitions that it names"),
    );
    problem.hint("shorten the chain of definitions")
}

pub(super) fn boxed<const COUNT: usize>(typed: Vec<Expression>) -> [Box<Expression>; COUNT] {
    let mut typed = typed.into_iter();
    std::array::from_fn(|_| Box::new(typed.next().expect("as many were typed as were written")))
}
