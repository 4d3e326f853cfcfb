//! Gives tests their ids, unique names and the requirements that they cover.

use std::fmt::Write;

use sha2::{Digest, Sha256};

use crate::model::{Expression, Model, Place};
use crate::suite::{StepKind, Suite, Test};
use crate::text::names::Names;

/// Running it again changes nothing.
pub(crate) fn finish(model: &Model, suite: &mut Suite) {
    let (mut names, mut ids) = (Names::default(), Names::default());
    for test in &mut suite.tests {
        test.name = names.fresh(&test.name);
        let hash = short_hash(&Sha256::digest(stimuli(model, test)));
        test.id = ids.fresh(format!("{}-{hash}", suite.header.name));

        let checks = test.start.iter().chain(test.steps.iter().flat_map(|step| &step.expect));
        let covered = checks
            .flat_map(|check| &check.covers)
            .chain(test.steps.iter().flat_map(|step| &step.covers));
        test.covers.extend(covered);
        test.covers.sort_unstable();
        test.covers.dedup();
    }
}

pub(crate) fn short_hash(digest: &[u8]) -> String {
    digest[..6].iter().map(|byte| format!("{byte:02x}")).collect()
}

/// What a test does to the system, without what it expects: a changed expectation keeps the id.
/// Users store ids, so this text must stay as it is.
fn stimuli(model: &Model, test: &Test) -> String {
    let mut text = String::new();
    if test.steps.is_empty() {
        test.row
            .iter()
            .for_each(|(factor, value)| _ = writeln!(text, "{factor:?} {}", value.spell(model)));
    }
    for step in &test.steps {
        _ = match &step.kind {
            StepKind::Call { action, arguments } => {
                let sources =
                    arguments.iter().flat_map(Expression::places).filter_map(|place| match place {
                        Place::StepOutput { step, .. } => Some(format!(" {step}")),
                        _ => None,
                    });
                writeln!(
                    text,
                    "call {}{}",
                    model[*action].spell_call(arguments, model),
                    sources.collect::<String>()
                )
            }
            StepKind::Edge => writeln!(
                text,
                "edge {}",
                step.movement.as_ref().map_or("", |movement| &movement.to)
            ),
            StepKind::Wait(nanoseconds) => writeln!(text, "wait {nanoseconds}"),
            StepKind::Confirm(question) => writeln!(text, "confirm {question}"),
            StepKind::Check(_) => writeln!(text, "check"),
        };
    }
    text
}
