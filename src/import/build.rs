//! Short ways to build the parts of a syntax tree that every importer needs.

use crate::diagnostic::Span;
use crate::syntax::{
    Comparison, Expression, ExpressionKind, Field, Literal, Logic, Name, Node, Operator, Type,
};

pub(crate) fn integer(value: i64, span: Span) -> Expression {
    Expression::literal(Literal::Int(value), span)
}

pub(crate) fn boolean(value: bool, span: Span) -> Expression {
    Expression::literal(Literal::Bool(value), span)
}

pub(crate) fn string(text: impl Into<String>, span: Span) -> Expression {
    Expression::literal(Literal::String(text.into()), span)
}

pub(crate) fn name(text: impl Into<String>, span: Span) -> Expression {
    Expression::name(Name::new(text, span))
}

pub(crate) fn not(operand: Expression, span: Span) -> Expression {
    Expression::new(ExpressionKind::Not(Box::new(operand)), span)
}

pub(crate) fn call(function: &str, arguments: Vec<Expression>, span: Span) -> Expression {
    Expression::new(ExpressionKind::Call(Name::new(function, span), arguments), span)
}

pub(crate) fn equals(left: Expression, right: Expression) -> Expression {
    Expression::binary(Operator::Compare(Comparison::Equal), left, right)
}

/// The conditions joined by `and`, or `None` if there are none.
pub(crate) fn all(conditions: impl IntoIterator<Item = Expression>) -> Option<Expression> {
    join(Logic::And, conditions)
}

/// The conditions joined by `or`, or `None` if there are none.
pub(crate) fn any(conditions: impl IntoIterator<Item = Expression>) -> Option<Expression> {
    join(Logic::Or, conditions)
}

/// A long list is joined in groups, so that it nests no deeper than the parser accepts.
fn join(logic: Logic, conditions: impl IntoIterator<Item = Expression>) -> Option<Expression> {
    const GROUP: usize = 64;
    let join_two = |left, right| Expression::binary(Operator::Logic(logic), left, right);
    let mut rest = conditions.into_iter();
    let mut groups: Vec<_> =
        std::iter::from_fn(|| rest.by_ref().take(GROUP).reduce(join_two)).collect();
    if groups.len() > 1 { join(logic, groups) } else { groups.pop() }
}

pub(crate) fn named_type(name: &str, span: Span) -> Type {
    Type::Named(Name::new(name, span))
}

pub(crate) fn range_type(low: i64, high: i64, span: Span) -> Type {
    let [low, high] = [low, high].map(|end| Box::new(integer(end, span)));
    Type::Range { low, high, step: None }
}

pub(crate) fn list_type(values: Vec<Expression>, span: Span) -> Type {
    Type::List { values, span }
}

/// An input or an output with no default.
pub(crate) fn field(name: Name, declared: Type) -> Node<Field> {
    let span = name.span;
    Node::new(Field { name, declared, value: None }, span)
}

pub(crate) fn documented<T>(kind: T, doc: Option<String>, span: Span) -> Node<T> {
    Node { doc, kind, span }
}
