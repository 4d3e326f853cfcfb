//! What a condition says of how a call ends: by returning its outputs, or by raising.

use super::{Action, Expression, Logic, Place, Term};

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
        check.with_provisos(&|part| {
            let is_plain = self.reads_result(part) && !self.asks_ending(part);
            Some(self.raises.as_ref().filter(|_| is_plain)?.returns.clone())
        })
    }
}

impl Expression {
    /// A copy of a condition in which each part that has no logic in it helps to meet the whole only
    /// under its proviso.
    pub fn with_provisos(&self, proviso: &dyn Fn(&Self) -> Option<Self>) -> Self {
        let mut copy = self.clone();
        copy.add_provisos(true, proviso);
        copy
    }

    /// `wanted` is the truth of this part that helps to meet the whole.
    fn add_provisos(&mut self, wanted: bool, proviso: &dyn Fn(&Self) -> Option<Self>) {
        match &mut self.term {
            Term::Not(operand) => operand.add_provisos(!wanted, proviso),
            Term::Logic(logic, left, right) => {
                left.add_provisos(wanted != (*logic == Logic::Implies), proviso);
                right.add_provisos(wanted, proviso);
            }
            Term::If(_, then, otherwise) => {
                [then, otherwise].into_iter().for_each(|side| side.add_provisos(wanted, proviso));
            }
            _ => {
                let logic = if wanted { Logic::And } else { Logic::Implies };
                if let Some(proviso) = proviso(self) {
                    self.term =
                        Self::logic(logic, Self { span: self.span, ..proviso }, self.clone()).term;
                }
            }
        }
    }
}
