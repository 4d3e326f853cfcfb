//! What a step's checks ask of the system: whether they ask anything, and how the call may end.

use super::Inquiry;
use crate::model::{Action, Expression, Job, Logic, Place, Scalar, Term};
use crate::solve::Answer;

impl Expression {
    /// Whether every reply meets this check, as with `ok or not ok`. A reply may lie outside its
    /// type, so `level <= 10` asks something even of a `0..=10`.
    pub(crate) fn is_tautology(&self, job: Job) -> bool {
        self.may_be_tautology(job) && {
            let mut inquiry = Inquiry::new(job, &[self], |_| None);
            inquiry.solver.budget /= 100;
            let holds = inquiry.holds(self);
            matches!(inquiry.solver.solve(&[!holds]), Answer::None(_))
        }
    }

    /// Spares the solver the checks that read each result once. To name an exception is to allow it,
    /// which asks something, and the solver knows a structure only up to some size.
    pub(crate) fn may_be_tautology(&self, job: Job) -> bool {
        let mut named = self.named().enumerate();
        let is_opaque =
            |it: &Self| it.scalar.is_exception(job.model) || it.scalar.shape().is_some();
        named.any(|(at, place)| self.named().take(at.min(64)).any(|earlier| earlier == place))
            && !self.walk().any(is_opaque)
    }

    /// Whether a system could fail this check.
    pub(crate) fn checks_system(&self, job: Job) -> bool {
        let asks = |part: &Self| part.named().next().is_some() && !part.is_tautology(job);
        self.conjuncts().into_iter().any(asks)
    }
}

impl Action {
    /// Whether it has `raised(…)` in it.
    pub(crate) fn asks_ending(&self, check: &Expression) -> bool {
        let is_ending = |output| self.raises.as_ref().is_some_and(|it| it.output == output);
        check.places().any(|place| matches!(place, Place::Output(output) if is_ending(output)))
    }

    /// Whether it reads an output that a call which raises does not have.
    pub(crate) fn reads_result(&self, expression: &Expression) -> bool {
        let results = self.results().len();
        expression.places().any(|place| matches!(place, Place::Output(output) if output < results))
    }

    /// `not raised()`, which a step with these checks of its own expects without saying so.
    pub(crate) fn implied_ending(&self, checks: &[&Expression]) -> Option<Expression> {
        let (raises, span) = (self.raises.as_ref()?, checks.first()?.span);
        let is_unsaid = !checks.iter().any(|check| self.asks_ending(check));
        is_unsaid.then(|| Expression { span, ..raises.returns.clone() })
    }

    /// The check, made so that no output of a call that raised can help to meet it.
    pub(crate) fn minding_ending(&self, check: &Expression) -> Expression {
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
