//! A run as a `suite` block, to be pasted into the spec.

use super::{CheckOrigin, StepKind, Test, spell_ids};
use crate::model::{Expression, Logic, Model, Place};
use crate::syntax::{NameRole, spell_duration, spell_name, spell_string};

/// `None` for a run that has no step. `subject` is what the run is of.
pub(crate) fn spell_suite(model: &Model, subject: &str, test: &Test) -> Option<String> {
    let (test, mut lines) = (test.written_out(model), Vec::new());
    for (index, step) in test.steps.iter().enumerate() {
        let is_stale = |read: &&Expression| {
            let Some(Place::StepOutput { step, action, .. }) = read.place() else { return false };
            test.steps[step + 1..index].iter().any(|later| later.action() == Some(action))
        };
        for read in step.expressions().flat_map(Expression::walk).filter(is_stale) {
            lines.push(format!("// `{}` must be that of an earlier call here.", read.spell(model)));
        }
        if let Some(choice) = step.choice() {
            let choice = choice.condition.spell(model);
            lines.push(format!("// The system chose `{choice}`, and might choose otherwise."));
        }
        // A written step gets the checks of the types by itself.
        let stated = step.expect.iter().filter(|check| check.origin != CheckOrigin::Range);
        let expected = stated.map(|check| check.condition.clone());
        let expected = expected.reduce(|all, next| Expression::logic(Logic::And, all, next));
        let deed = match &step.kind {
            StepKind::Call { action, arguments } => {
                let name = |name| spell_name(name, NameRole::Other);
                let passed = model[*action].inputs.iter().zip(arguments);
                let passed = passed
                    .map(|(port, it)| format!("{}: {}", name(&port.header.name), it.spell(model)));
                let passed = Some(Vec::from_iter(passed).join(", ")).filter(|it| !it.is_empty());
                format!(
                    "call {}{}",
                    name(&model[*action].header.name),
                    passed.map_or(String::new(), |it| format!("({it})"))
                )
            }
            StepKind::Wait(nanoseconds) => format!("wait {}", spell_duration(*nanoseconds)),
            _ if expected.is_none() => continue,
            _ => "wait 0s".to_owned(),
        };
        // With no `expect`, a call would get that of its requirements.
        let has_requirements = step.action().is_some_and(|it| !model[it].requirements.is_empty());
        let expected =
            expected.map(|it| it.spell(model)).or(has_requirements.then(|| "true".to_owned()));
        lines.push(deed + &expected.map_or(String::new(), |it| format!(" expect {it}")));
    }
    let last = test.steps.last().filter(|_| !lines.is_empty())?;
    let title = spell_string(&format!("{subject} {:.6}", test.fingerprint));
    let purpose = spell_string(&last.summary(model));
    let covers = Some(spell_ids(&test.covers, model)).filter(|ids| !ids.is_empty());
    let covers = covers.map_or(String::new(), |ids| format!(" covers {ids}"));
    let body: String = lines.iter().map(|line| format!("        {line}\n")).collect();
    Some(format!("suite {title} {{\n    test {purpose}{covers} {{\n{body}    }}\n}}\n"))
}
