//! Checks that a call raises only what its expected result allows, and reads no output if it does.

use super::{Check, CheckOrigin};
use crate::model::{Action, Comparison, Expression, Logic, Model, Raised, Term, Value};

/// What a step's checks say of how its call ends.
struct Ending<'c> {
    /// Those that some check asks for, or would accept. `None` stands for all.
    allowed: Vec<Option<&'c Value>>,
}

impl<'c> Ending<'c> {
    /// `wanted` is the truth that the check needs of the condition, or `None` if either may do.
    fn note(&mut self, condition: &'c Expression, wanted: Option<bool>, model: &Model) {
        let opposite = wanted.map(|truth| !truth);
        match &condition.term {
            _ if let Some(Raised { exception, holds }) = condition.raised(model) => {
                self.allowed.extend(wanted.is_none_or(|truth| truth == holds).then_some(exception));
            }
            Term::Not(operand) => self.note(operand, opposite, model),
            Term::Logic(logic, left, right) => {
                // `raised(E) implies …` says what to expect then, so it reckons with `E`.
                self.note(left, wanted.filter(|_| *logic != Logic::Implies), model);
                self.note(right, wanted, model);
            }
            _ => condition.operands().into_iter().for_each(|it| self.note(it, None, model)),
        }
    }
}

/// The check of how the call ends goes first, since no other can be made after a surprise.
pub(super) fn add(checks: &mut Vec<Check>, action: &Action, model: &Model) {
    let Some(raises) = &action.raises else { return };
    let mut ending = Ending { allowed: Vec::new() };
    checks.iter().for_each(|check| ending.note(&check.condition, Some(true), model));
    let may_raise = !ending.allowed.is_empty();
    let is_sure =
        |check: &Check| action.is_raising(&check.condition) || check.condition == raises.returns;
    let is_named = |check: &Check| {
        check.condition.raised(model).is_some_and(|it| it.exception.is_some() == it.holds)
    };
    let mut forbidden = match may_raise {
        _ if checks.iter().any(is_named) => Vec::new(),
        false => vec![raises.returns.clone()],
        true if ending.allowed.contains(&None) => Vec::new(),
        true => {
            let others =
                action.exceptions().into_iter().filter(|it| !ending.allowed.contains(&Some(it)));
            others.map(|exception| is_not(&raises.returns, exception)).collect()
        }
    };
    forbidden.retain(|condition| checks.iter().all(|check| check.condition != *condition));

    let is_implicit = |check: &Check| {
        check.origin != CheckOrigin::Stated && action.reads_result(&check.condition)
    };
    if checks.iter().any(|check| action.is_raising(&check.condition)) {
        checks.retain(|check| !is_implicit(check));
    } else if may_raise && !checks.iter().any(is_sure) {
        for check in checks.iter_mut().filter(|check| is_implicit(check)) {
            check.condition =
                Expression::logic(Logic::Implies, raises.returns.clone(), check.condition.clone());
        }
    }
    checks.sort_by_key(|check| check.condition.raised(model).is_none());
    let added = forbidden.into_iter().map(|condition| Check {
        condition,
        covers: Vec::new(),
        origin: CheckOrigin::Range,
    });
    checks.splice(..0, added);
}

/// `not raised(exception)`, made from `not raised()`.
fn is_not(returns: &Expression, exception: Value) -> Expression {
    let read = returns.operands()[0].clone();
    Expression::compare(Comparison::NotEqual, read, Expression::constant(exception, returns.span))
}
