//! Whoever a job tells its diagnostics to: a terminal, an editor or a calling program.

use crate::diagnostic::{Diagnostic, Sources, has_errors};
use crate::model::Job;

/// Why a job stops early.
pub(crate) enum Stop {
    /// The audience has been told the reason.
    Reported,
    /// A problem with no place in a source; one that has a place goes through [`Audience::report`].
    Problem(Diagnostic),
}

impl From<Diagnostic> for Stop {
    fn from(problem: Diagnostic) -> Self {
        Self::Problem(problem)
    }
}

pub(crate) type Outcome<T = ()> = Result<T, Stop>;

pub(crate) trait Audience {
    fn show(&mut self, diagnostics: &[Diagnostic], sources: &Sources);

    /// Shows diagnostics, and stops if one is an error.
    fn report(&mut self, diagnostics: &[Diagnostic], sources: &Sources) -> Outcome {
        self.show(diagnostics, sources);
        if has_errors(diagnostics) { Err(Stop::Reported) } else { Ok(()) }
    }

    /// Shows the problem, if there is one, at its place in `sources`.
    fn located<T>(&mut self, result: Result<T, Diagnostic>, sources: &Sources) -> Outcome<T> {
        result.map_err(|problem| {
            self.show(&[problem], sources);
            Stop::Reported
        })
    }

    /// Runs a stage, and shows its diagnostics.
    fn stage<T>(
        &mut self,
        job: Job,
        work: impl FnOnce(Job, &mut Vec<Diagnostic>) -> T,
    ) -> Outcome<T> {
        let mut diagnostics = Vec::new();
        let result = work(job, &mut diagnostics);
        self.report(&diagnostics, job.sources).map(|()| result)
    }
}

/// For jobs whose diagnostics all point into the spec's own sources.
impl Audience for Vec<Diagnostic> {
    fn show(&mut self, diagnostics: &[Diagnostic], _: &Sources) {
        self.extend_from_slice(diagnostics);
    }
}
