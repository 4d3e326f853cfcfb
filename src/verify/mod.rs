//! What is wrong with a well-typed model: broken invariants, clashes, contradictions, dead parts.

pub(crate) mod factors;
pub(crate) mod machine;
pub(crate) mod requirements;

use crate::diagnostic::Diagnostic;
use crate::model::{ActionId, Job};
use crate::suite::SuiteKind;

/// What `check` measured in one block.
#[derive(Clone, Debug)]
pub(crate) struct Finding {
    pub name: String,
    pub kind: SuiteKind,
    /// Each with its noun in the singular: `("configuration", 12)`.
    pub counts: Vec<(&'static str, usize)>,
    pub notes: Vec<String>,
}

pub(crate) fn verify(job: Job, diagnostics: &mut Vec<Diagnostic>) -> Vec<Finding> {
    let Job { model, options, .. } = job;
    let mut findings = Vec::new();
    for block in model.machines.iter().filter(|block| options.selects(&block.header.name)) {
        findings.extend(machine::check(job, block, diagnostics));
    }
    for block in model.factors.iter().filter(|block| options.selects(&block.header.name)) {
        findings.extend(factors::check(job, block, diagnostics));
    }
    for (index, action) in model.actions.iter().enumerate() {
        if action.has_tests() && options.selects(&action.header.name) {
            findings.extend(requirements::check(job, ActionId(index), diagnostics));
        }
    }
    findings
}
