//! A step that expects of a call what a requirement forbids, so that no system could pass both.

use super::demands::hopeless;
use crate::diagnostic::{Code, Diagnostic};
use crate::model::oracle::{self, Ground};
use crate::model::{ActionId, Expression, Job, StepKind, WrittenSuite};
use crate::solve::Answer;
use crate::space::Inquiry;

const FORBIDDEN: Code = Code::warning("W0607");

pub(crate) fn check_written(job: Job, suite: &WrittenSuite, diagnostics: &mut Vec<Diagnostic>) {
    for step in suite.tests.iter().flat_map(|test| &test.steps) {
        let Some(expect) = &step.expect else { continue };
        let StepKind::Call(call) = &step.kind else {
            diagnostics.extend(hopeless(job, None, &[expect]));
            continue;
        };
        let action = &job.model[call.action];
        let given = action.inputs.iter().zip(&call.arguments);
        let arguments: Vec<_> =
            given.map(|(port, given)| given.clone().unwrap_or_else(|| port.nominal())).collect();
        let expect = expect.with_arguments(&arguments);
        let mut checks = expect.conjuncts();
        diagnostics.extend(hopeless(job, Some(call.action), &checks));
        let ending = action.implied_ending(&checks);
        checks.extend(&ending);
        diagnostics.extend(forbidden(job, call.action, &arguments, &checks));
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
    let meant: Vec<_> = all.iter().map(|it| model[action].minding_ending(it)).collect();
    let mut inquiry = Inquiry::new(job, &Vec::from_iter(&meant), declared);
    let wanted: Vec<_> = meant.iter().map(|condition| inquiry.holds(condition)).collect();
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
