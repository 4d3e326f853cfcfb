//! What a condition says of how a call ends: by returning its outputs, or by raising.

use super::{Action, Expression, Logic, Place, Scalar, Term};

impl Action {
    /// Whether it has `raised(…)` in it.
    pub fn asks_ending(&self, check: &Expression) -> bool {
        let is_ending = |output| self.raises.as_ref().is_some_and(|it| it.output == output);
        check.places().any(|place| matches!(place, Place::Output(output) if is_ending(output)))
    }

    /// Whether it reads an output that a call which raises does not have.
    pub fn reads_result(&self, expression: &Expression) -> bool {
        let results = self.results().len();
        expression.places().any(|place| matches!(place, Place::Output(output) if output < results))
    }

    /// `not raised()`, which a step with these checks of its own expects without saying so.
    pub fn implied_ending(&self, checks: &[&Expression]) -> Option<Expression> {
        let (raises, span) = (self.raises.as_ref()?, checks.first()?.span);
        let is_unsaid = !checks.iter().any(|check| self.asks_ending(check));
        is_unsaid.then(|| Expression { span, ..raises.returns.clone() })
    }

    /// The check, made so that no output of a call that raised can help to meet it.
    pub fn minding_ending(&self, check: &Expression) -> Expression {
        let mut check = check.clone();
        self.mind_ending(&mut check, true);
        check
    }

    /// `wanted` is the truth of the condition that helps to meet the check.
    fn mind_ending(&self, condition: &mut Expression, wanted: bool) {
        let Some(raises) = &self.raises else { return };
        let is_plain = self.reads_result(condition) && !self.asks_ending(condition);
        let is_truth = condition.scalar == Scalar::Bool;
        match &mut condition.term {
            Term::Not(operand) => self.mind_ending(operand, !wanted),
            Term::Logic(logic, left, right) => {
                self.mind_ending(left, wanted != (*logic == Logic::Implies));
                self.mind_ending(right, wanted);
            }
            Term::If(_, then, otherwise) if is_truth => {
                self.mind_ending(then, wanted);
                self.mind_ending(otherwise, wanted);
            }
            _ if is_plain => {
                let logic = if wanted { Logic::And } else { Logic::Implies };
                let guarded = Expression::logic(logic, raises.returns.clone(), condition.clone());
                condition.term = guarded.term;
            }
            _ => {}
        }
    }
}
