//! The types of the binary operators.

use std::ops::ControlFlow;
use std::sync::Arc;

use super::Checker;
use super::definition::{MISPLACED, Meaning};
use super::environment::Environment;
use super::expression::{MISMATCH, boxed, build, error, widest};
use super::scope::{Namespace, Symbol};
use crate::diagnostic::{Code, Span};
use crate::model::{
    Arithmetic, Comparison, Domain, Expression, Place, Regex, Scalar, Shape, Term, Value,
};
use crate::syntax::{self, ExpressionKind, LARGEST_SCALE, Operator};

const BAD_PATTERN: Code = Code::error("E0211");
const NEVER_EQUAL: Code = Code::warning("W0201");

type Written<'w> = [&'w syntax::Expression; 2];

impl Checker<'_> {
    pub(super) fn binary(
        &mut self,
        operator: Operator,
        written: Written,
        hint: Option<Scalar>,
        span: Span,
        environment: &mut Environment,
    ) -> Expression {
        match operator {
            Operator::Logic(logic) => {
                let [left, right] =
                    written.map(|side| Box::new(self.operand(side, Scalar::Bool, environment)));
                build(Term::Logic(logic, left, right), Scalar::Bool, span)
            }
            Operator::Compare(comparison) => {
                self.comparison(comparison, written, span, environment)
            }
            Operator::Arithmetic(arithmetic) => {
                self.calculation(arithmetic, written, hint, span, environment)
            }
            Operator::In | Operator::NotIn => {
                self.membership(written, operator == Operator::NotIn, span, environment)
            }
            Operator::Is => self.has_tag(written, span, environment),
            Operator::Matches => {
                let text = self.operand(written[0], Scalar::String, environment);
                let Some(pattern) = self.pattern(written[1]) else { return error(span) };
                if let (Some(record), Some(Place::Record(subject))) =
                    (&mut environment.record, text.place())
                {
                    record.capture(subject, &pattern);
                }
                build(Term::Matches(Box::new(text), pattern), Scalar::Bool, span)
            }
            Operator::Range => {
                self.report(
                    MISPLACED
                        .at(span, "a range is not a value")
                        .hint("test against it with `in`, or name it with `type`"),
                );
                error(span)
            }
        }
    }

    fn calculation(
        &mut self,
        operator: Arithmetic,
        written: Written,
        hint: Option<Scalar>,
        span: Span,
        environment: &mut Environment,
    ) -> Expression {
        use Arithmetic::*;
        let is_on_bits = matches!(operator, BitOr | BitXor | BitAnd | ShiftLeft | ShiftRight);
        if is_on_bits && written.iter().any(|side| is_comparison(side)) {
            let symbol = Operator::Arithmetic(operator).symbol();
            let problem = MISMATCH.at(span, format!("`{symbol}` works on bits, not on conditions"));
            self.report(problem.hint("join conditions with `and` or `or`"));
            return error(span);
        }
        let hint = match hint {
            Some(Scalar::Data(_)) => hint,
            Some(Scalar::String) if operator == Add => hint,
            _ if is_on_bits => Some(Scalar::Int),
            Some(Scalar::Duration | Scalar::Error) => hint,
            _ => hint
                .filter(|hint| hint.is_number())
                .or(environment.record.as_ref().map(|_| Scalar::Float)),
        };
        let typed = if operator == Subtract && is_in_braces(written[1]) {
            let left = self.infer(written[0], hint, environment);
            let hint = self.right_hint(operator, left.scalar);
            vec![left, self.infer(written[1], Some(hint), environment)]
        } else {
            self.scaled_or_together(operator, written, hint, environment)
        };
        let operands = match self.combine(operator, boxed(typed).map(|side| *side), span) {
            ControlFlow::Break(combined) => return combined,
            ControlFlow::Continue(operands) => operands,
        };
        let [left, right] =
            operands.map(|side| if is_on_bits { self.coerce(side, Scalar::Int) } else { side });
        self.arithmetic(operator, left, right, span)
    }

    /// What multiplies a duration is a count, so a record's field there is typed as one.
    fn scaled_or_together(
        &mut self,
        operator: Arithmetic,
        written: Written,
        hint: Option<Scalar>,
        environment: &mut Environment,
    ) -> Vec<Expression> {
        let is_duration = |side: &syntax::Expression| {
            matches!(side.ungrouped().kind, ExpressionKind::Literal(syntax::Literal::Duration(_)))
        };
        if operator == Arithmetic::Multiply && written.into_iter().any(is_duration) {
            return written.map(|side| self.infer(side, Some(Scalar::Int), environment)).into();
        }
        self.together(&written, hint, environment)
    }

    fn comparison(
        &mut self,
        comparison: Comparison,
        written: Written,
        span: Span,
        environment: &mut Environment,
    ) -> Expression {
        let fallback = environment
            .record
            .as_ref()
            .filter(|_| !comparison.is_equality())
            .map(|_| Scalar::Float);
        let typed = match comparison.is_equality() {
            true => self.together(&written, None, environment),
            false => self.alike_values(&written, fallback, environment),
        };
        let is_none = |(typed, written): (&Expression, &&syntax::Expression)| {
            let is_named =
                matches!(&written.ungrouped().kind, ExpressionKind::Name(it) if it.text == "none");
            is_named
                && typed.value().is_some()
                && matches!(typed.scalar, Scalar::Data(Shape::Optional(_)))
        };
        let is_plain = |side: &&Expression| self.model.unwrapped(side.scalar) == side.scalar;
        if let Some(plain) =
            typed.iter().find(is_plain).filter(|_| typed.iter().zip(&written).any(is_none))
        {
            let hint = match plain.presence() {
                Some(_) => "ask whether an event's field is there with `has(…)`",
                None => "to let it be, end its type with `?`",
            };
            return self.refuse(plain, "this is never `none`", hint);
        }
        let [left, right] = boxed(self.widen(typed));
        if comparison.is_equality() {
            self.warn_if_never_equal(&left, &right, environment);
            self.warn_if_never_equal(&right, &left, environment);
        } else if left.scalar.shape().is_some() {
            return self.refuse(
                &left,
                "records and collections have no order",
                "compare a field, or `len(…)`",
            );
        } else if left.scalar == Scalar::Bool && right.scalar == Scalar::Bool {
            self.report(
                MISMATCH.at(span, "conditions have no order").hint("use `==`, `!=` or `implies`"),
            );
            return error(span);
        }
        build(Term::Compare(comparison, left, right), Scalar::Bool, span)
    }

    /// A misspelt string would otherwise make a constraint or a guard quietly false.
    fn warn_if_never_equal(
        &mut self,
        read: &Expression,
        other: &Expression,
        environment: &Environment,
    ) {
        let declared = match read.place() {
            Some(Place::Observation(id)) => Some(&self.model[id].declared),
            _ => environment.local(read).map(|local| &local.compared),
        };
        if let (Some(declared), Some(value)) = (declared, other.value())
            && (matches!(declared.domain, Domain::List(_))
                || matches!(read.place(), Some(Place::Observation(_))))
            && !declared.contains(value)
        {
            let problem = self.outside(NEVER_EQUAL, value, declared, other.span);
            self.report(problem.here(format!("`{}` is never this", read.spell(&self.model))));
        }
    }

    pub(super) fn arithmetic(
        &mut self,
        operator: Arithmetic,
        left: Expression,
        right: Expression,
        span: Span,
    ) -> Expression {
        use Arithmetic::{Divide, Multiply, Remainder};
        use Scalar::{Decimal, Duration, Float, Int};
        let user = format!("`{}`", Operator::Arithmetic(operator).symbol());
        let left = self.require_quantity(left, &user);
        let right = if left.scalar == Scalar::Error {
            left.clone()
        } else {
            self.require_quantity(right, &user)
        };
        let plain = |left, right, scalar| {
            build(Term::Arithmetic(operator, Box::new(left), Box::new(right)), scalar, span)
        };
        let common = match (operator, left.scalar, right.scalar) {
            (_, Scalar::Error, _) | (_, _, Scalar::Error) => return error(span),
            (Multiply, Int, Duration) | (Multiply | Divide, Duration, Int) => {
                return plain(left, right, Duration);
            }
            (Divide, Duration, Duration) => return plain(left, right, Int),
            (Multiply, Decimal(_), Duration) => {
                return self.arithmetic(operator, right, left, span);
            }
            (Multiply, Duration, _)
                if let Some(&Value::Decimal { units, scale }) = right.value() =>
            {
                let [units, power] = [units, 10_i64.pow(scale.into())]
                    .map(|word| Expression::constant(Value::Int(word), right.span));
                return self.arithmetic(Divide, plain(left, units, Duration), power, span);
            }
            (Multiply, Duration, _) | (Multiply, _, Duration) | (Divide, Duration, _) => {
                let problem = MISMATCH.at(span, format!("{user} cannot scale a duration by this"));
                self.report(problem.hint("multiply it by an integer or a constant decimal, or divide it by an integer or a duration"));
                return error(span);
            }
            (_, Duration, _) | (_, _, Duration) => Duration,
            (_, Int, Int) => Int,
            (Multiply, first, second) => match first.scale().zip(second.scale()) {
                Some((first, second)) if first + second <= LARGEST_SCALE => {
                    return plain(left, right, Decimal(first + second));
                }
                _ => Float,
            },
            (Divide, ..) => Float,
            (_, first, second) => widest(first, second).unwrap_or(Float),
        };
        if (operator, common) == (Remainder, Float) {
            self.report(
                MISMATCH
                    .at(span, "`%` takes exact numbers, not floats")
                    .hint("give the type a step, as in `0.0..=5.0 step 0.1`"),
            );
            return error(span);
        }
        plain(self.coerce(left, common), self.coerce(right, common), common)
    }

    fn membership(
        &mut self,
        [value, set]: Written,
        negated: bool,
        span: Span,
        environment: &mut Environment,
    ) -> Expression {
        let term = match &set.ungrouped().kind {
            ExpressionKind::List(items) | ExpressionKind::Set(items) => {
                let mut list = self.alike(
                    &std::iter::once(value).chain(items).collect::<Vec<_>>(),
                    None,
                    environment,
                );
                let value = Box::new(list.remove(0));
                list.iter().for_each(|item| self.warn_if_never_equal(&value, item, environment));
                Term::InList { value, list, negated }
            }
            ExpressionKind::Binary(Operator::Range, low, high) => {
                let [value, low, high] =
                    boxed(self.alike_values(&[value, low, high], None, environment));
                if value.scalar.shape().is_some() {
                    return self.refuse(
                        &value,
                        "records and collections have no order",
                        "test a field, or `len(…)`",
                    );
                }
                if let Some((first, last)) = low.value().zip(high.value())
                    && first.compare(last).is_gt()
                {
                    self.report(
                        super::definition::BAD_TYPE
                            .at(set.span, "this range is empty")
                            .hint("write the smaller bound first"),
                    );
                }
                Term::InRange { value, low, high, negated }
            }
            ExpressionKind::Name(name)
                if !self.names_structure(set, environment)
                    && let Some(Symbol::Definition(index)) = self.find(Namespace::Type, name) =>
            {
                let Meaning::Type(declared) = self.meaning(index, name.span) else {
                    return error(span);
                };
                let value = Box::new(self.operand(value, declared.scalar, environment));
                let constant = |value: Value| Expression::constant(value, set.span);
                match (&declared.domain, declared.ends()) {
                    (Domain::List(values), _) => Term::InList {
                        value,
                        list: values.iter().cloned().map(constant).collect(),
                        negated,
                    },
                    (
                        Domain::Range { step: 1, .. } | Domain::Interval { .. },
                        Some((low, high)),
                    ) => Term::InRange {
                        value,
                        low: Box::new(constant(low)),
                        high: Box::new(constant(high)),
                        negated,
                    },
                    _ if declared.scalar == Scalar::Error => return error(span),
                    _ => return self.refuse_set(set.span),
                }
            }
            ExpressionKind::Error => return error(span),
            ExpressionKind::Name(_)
                if environment.record.is_some() && self.needs_hint(set, environment) =>
            {
                return self.refuse_set(set.span);
            }
            _ => return self.member_in([value, set], negated, span, environment),
        };
        build(term, Scalar::Bool, span)
    }

    pub(super) fn refuse_set(&mut self, span: Span) -> Expression {
        let problem = MISMATCH
            .at(span, "`in` takes a collection, a range, or a type that is one with no gaps");
        self.report(problem.hint(
            "write `[a, b]` or `low..=high`; for part of a string, use `contains(text, part)`",
        ));
        error(span)
    }

    pub(super) fn pattern(&mut self, written: &syntax::Expression) -> Option<Regex> {
        let Value::String(text) = self.constant(written, Scalar::String)? else { return None };
        match regex::Regex::new(&text) {
            Ok(pattern) => Some(Regex(Arc::new(pattern))),
            Err(cause) => {
                let cause = cause.to_string();
                let reason = cause.lines().last().unwrap_or_default().trim_start_matches("error: ");
                let problem =
                    BAD_PATTERN.at(written.span, "this is not a valid pattern").here(reason);
                self.report(problem.hint("patterns have the syntax of Rust's `regex` crate; put `\\` before a bracket that is plain text"));
                None
            }
        }
    }
}

fn is_comparison(written: &syntax::Expression) -> bool {
    matches!(
        written.ungrouped().kind,
        ExpressionKind::Binary(Operator::Compare(_) | Operator::Logic(_), ..)
    )
}

fn is_in_braces(written: &syntax::Expression) -> bool {
    match &written.ungrouped().kind {
        ExpressionKind::Comprehension(each) => each.gather == syntax::Gather::Set,
        kind => matches!(kind, ExpressionKind::Set(_)),
    }
}
