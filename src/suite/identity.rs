//! A test's id: its suite's name, and a hash of what it does to the system.

use std::fmt::Write;

use sha2::{Digest, Sha256};

use super::{StepKind, Suite, Test};
use crate::model::{Expression, Model, Place};
use crate::text::names::Names;

impl Suite {
    pub fn identify(&mut self, model: &Model) {
        // A lock file has asked for them already.
        if self.tests.iter().all(|test| !test.id.is_empty()) {
            return;
        }
        let mut ids = Names::default();
        for test in &mut self.tests {
            let hash = short_hash(&Sha256::digest(stimuli(model, &test.written_out(model))));
            test.id = ids.fresh(format!("{}-{hash}", self.header.name));
        }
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
                        Place::StepOutput { step, .. } | Place::Held { step, .. } => {
                            Some(format!(" {step}"))
                        }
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
        step.choice().inspect(|it| _ = writeln!(text, "given {}", it.condition.spell(model)));
    }
    text
}
