//! What a job that judges a system has come to.

use crate::diagnostic::{Diagnostic, Tally};
use crate::options::words;

words! {
    /// Of the results of `run`, and the verdicts of `validate`.
    pub(crate) enum ResultFormat {
        Text = "text",
        Json = "json",
        Junit = "junit",
        Html = "html",
    }
}

#[derive(Default)]
pub(crate) struct Conclusion {
    /// The result, in the format that was asked for.
    pub contents: String,
    /// Problems that came to light with the result. They point into the spec's sources.
    pub diagnostics: Vec<Diagnostic>,
    /// Lines for a person.
    pub summary: Vec<String>,
    pub has_failure: bool,
    pub undecided: Tally,
    /// Something is amiss that counts as a warning does: only under `--strict`.
    pub has_doubt: bool,
}
