//! A step that expects of a call what a requirement forbids, so that no system could pass both.

use crate::diagnostic::{Code, Diagnostic};
use crate::model::oracle::{self, Ground};
use crate::model::{ActionId, Expression, Job, StepKind, WrittenSuite};
use crate::solve::Answer;
use crate::space::Inquiry;

const FORBIDDEN: Code = Code::warning("W0607");

pub(crate) fn check_written(job: Job, suite: &WrittenSuite, diagnostics: &mut Vec<Diagnostic>) {
    for step in suite.tests.iter().flat_map(|test| &test.steps) {
        let (StepKind::Call(call), Some(expect)) = (&step.kind, &step.expect) else { continue };
        let given = job.model[call.action].inputs.iter().zip(&call.arguments);
        let arguments: Vec<_> =
            given.map(|(port, given)| given.clone().unwrap_or_else(|| port.nominal())).collect();
        let expect = expect.with_arguments(&arguments);
        diagnostics.extend(forbidden(job, call.action, &arguments, &expect.conjuncts()));
    }
}

/// `checks` are made after a call with these arguments.
pub(super) fn forbidden(
    job: Job,
    action: ActionId,
    arguments: &[Expression],
    checks: &[&Expression],
) -> Option<Diagnostic> {
    let model = job.model;
    let expected = oracle::expected(model, action, arguments, None).ok()?;
    let required: Vec<_> = (expected.iter())
        .filter_map(|expected| match expected.ground {
            Ground::Requirement(id) => Some((&model[id].header.name, &expected.condition)),
            Ground::Default { .. } => None,
        })
        .collect();
    required.first()?;
    let all: Vec<_> =
        checks.iter().copied().chain(required.iter().map(|(_, asked)| *asked)).collect();
    let declared = |place| model.type_in_call(Some(action), place);
    let mut inquiry = Inquiry::new(job, &all, declared);
    let wanted: Vec<_> = all.iter().map(|condition| inquiry.holds(condition)).collect();
    let Answer::None(_) = inquiry.solver.solve(&wanted) else { return None };

    // Requirements that contradict each other, and checks that do, have errors of their own.
    let (own, others): (Vec<_>, Vec<_>) =
        inquiry.solver.minimal_core(&wanted).into_iter().partition(|&at| at < checks.len());
    let (first, _) = required[others.first()? - checks.len()];
    own.first()?;
    let mut warning = FORBIDDEN.message(format!("this expects what `#{first}` forbids"));
    for at in own {
        warning = warning.label(all[at].span, format!("this expects `{}`", all[at].spell(model)));
    }
    for (name, asked) in others.into_iter().map(|at| required[at - checks.len()]) {
        warning = warning.label(asked.span, format!("#{name} asks for `{}`", asked.spell(model)));
    }
    Some(warning.note(format!("in the call {}", model[action].spell_call(arguments, model))).hint(
        "correct one of them; a requirement that holds only after some steps needs a `given`",
    ))
}
