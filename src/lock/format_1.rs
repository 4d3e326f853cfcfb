//! The migration of a lock file of format 1. What is hashed here must stay as it is, to the byte.

use super::{Lock, fingerprint};
use crate::model::Model;
use crate::suite::{self, CheckOrigin};

/// Format 1 has no `stem`, and tells of a row's invalid levels only in its name.
pub(super) fn add_stems(lock: &mut Lock) {
    for test in lock.suites.values_mut().flatten().filter(|test| !test.row.is_empty()) {
        test.stem = test.name.split_once(" with invalid").map(|(stem, _)| stem.to_owned());
    }
}

/// What format 1 would have stored as a test's `checks`: a hash of their printed text.
pub(super) fn checks(model: &Model, test: &suite::Test) -> String {
    let test = test.written_out(model);
    let mut text = suite::spell_ids(&test.covers, model);
    for checks in std::iter::once(&test.start).chain(test.steps.iter().map(|step| &step.expect)) {
        let stored = checks.iter().filter(|check| check.origin != CheckOrigin::Range);
        text.extend(stored.map(|check| format!("\t{}", check.condition.spell(model))));
        text.push('\n');
    }
    fingerprint(text)
}
