//! Suites as documents for review: text, Markdown, CSV and xlsx.

use crate::diagnostic::Diagnostic;
use crate::model::Job;
use crate::suite::Suite;

pub(crate) fn text(_job: Job, _suites: &[Suite]) -> String {
    todo!()
}

pub(crate) fn markdown(_job: Job, _suites: &[Suite]) -> String {
    todo!()
}

/// One table holds one suite.
pub(crate) fn csv(_job: Job, _suite: &Suite) -> String {
    todo!()
}

pub(crate) fn xlsx(_job: Job, _suites: &[Suite]) -> Result<Vec<u8>, Diagnostic> {
    todo!()
}
