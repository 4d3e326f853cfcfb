//! Whether a step's checks ask anything of the system.

use super::Inquiry;
use crate::model::{Expression, Job};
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
