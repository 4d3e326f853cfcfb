//! Suites, verdicts and results to scripts, documents, pictures and reports.

pub(crate) mod analysis;
pub(crate) mod document;
pub(crate) mod graph;
pub(crate) mod owl;
pub(crate) mod prose;
pub(crate) mod verdicts;
