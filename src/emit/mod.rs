//! Suites, verdicts and results to scripts, documents, pictures and reports.

pub(crate) mod analysis;
pub(crate) mod annotations;
pub(crate) mod code;
pub(crate) mod document;
pub(crate) mod explorations;
pub(crate) mod findings;
pub(crate) mod graph;
pub(crate) mod json;
mod junit;
pub(crate) mod output;
pub(crate) mod owl;
pub(crate) mod prose;
pub(crate) mod report;
pub(crate) mod results;
pub(crate) mod strength;
pub(crate) mod verdicts;
