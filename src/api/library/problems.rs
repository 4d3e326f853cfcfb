//! Diagnostics as the library hands them out: on their own, with no need of the sources.

use std::fmt;

use crate::diagnostic::{Diagnostic, Severity, Sources, Undecided, render_text};

/// One problem in a spec or a log.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Problem {
    /// Stable across releases, such as `E0201`.
    pub code: &'static str,
    /// How much it matters.
    pub severity: Severity,
    /// Set for a warning that something was neither proved nor refuted, for which the command exits with 3.
    pub undecided: Option<Undecided>,
    /// One line on what is wrong.
    pub message: String,
    /// The file, and the line counted from 1, if it has a place.
    pub place: Option<(String, usize)>,
    /// How it might be repaired.
    pub hints: Vec<String>,
}

/// Problems in source order. It displays as the command line shows them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Problems {
    problems: Vec<Problem>,
    rendered: String,
}

impl Problems {
    pub(crate) fn new(diagnostics: &[Diagnostic], sources: &Sources) -> Self {
        let problem = |diagnostic: &Diagnostic| Problem {
            code: diagnostic.code.name,
            severity: diagnostic.code.severity,
            undecided: diagnostic.code.undecided,
            message: diagnostic.message.clone(),
            place: diagnostic
                .span()
                .map(|span| (sources.get(span.source).name.clone(), sources.line(span))),
            hints: diagnostic.hints.iter().map(|hint| hint.message.clone()).collect(),
        };
        Self {
            problems: diagnostics.iter().map(problem).collect(),
            rendered: render_text(diagnostics, sources, false),
        }
    }

    /// Each problem.
    pub fn as_slice(&self) -> &[Problem] {
        &self.problems
    }
}

impl fmt::Display for Problems {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.rendered)
    }
}

impl std::error::Error for Problems {}
