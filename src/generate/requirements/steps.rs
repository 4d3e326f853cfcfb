//! A planned call as a test: `given` steps, the call, and what strategies add around it.

use indexmap::IndexMap;

use super::plan;
use crate::diagnostic::Diagnostic;
use crate::generate::builder::{Expect, TestBuilder};
use crate::model::{
    self, ActionId, Addition, Call, Expression, Model, Moment, Place, RequirementId, StrategyId,
    oracle,
};
use crate::space::requirements::Subject;
use crate::suite::{Phase, Step, StepKind};

/// `trial` is the input that a strategy gave a value, and the strategy.
pub(super) fn build<'a>(
    subject: &Subject<'a>,
    planned: &plan::Call,
    trial: Option<(usize, StrategyId)>,
    span: crate::diagnostic::Span,
) -> Result<TestBuilder<'a>, Diagnostic> {
    let (model, action) = (subject.written, &subject.written[subject.id]);
    let own = planned.own.map(|own| action.requirements[own]);
    let arguments: Vec<_> = (action.inputs.iter().zip(&planned.values).enumerate())
        .map(|(input, (port, value))| {
            let is_tried = trial.is_some_and(|trial| trial.0 == input);
            if subject.passes_on(input) && !is_tried {
                port.nominal()
            } else {
                Expression::constant(value.clone(), port.header.span)
            }
        })
        .collect();
    let additions =
        if subject.has_additions { additions(subject, &arguments, own)? } else { Vec::new() };
    let call = Call { action: subject.id, arguments: arguments.into_iter().map(Some).collect() };

    let mut builder = TestBuilder::new(model);
    for given in own.iter().flat_map(|&own| &model[own].given) {
        builder.step(given)?.phase = Phase::Prerequisite;
    }
    let add = |builder: &mut TestBuilder, moment: Moment| {
        for (addition, requirements) in additions.iter().filter(|added| added.0.moment == moment) {
            let step = match &addition.step.kind {
                model::StepKind::Call(_) if addition.repeats => {
                    let expect = addition.step.expect.as_ref();
                    let expect = expect.map_or(Expect::Requirements(own), Expect::Own);
                    builder.call(&call, expect, addition.step.span)?
                }
                model::StepKind::Call(early)
                    if moment == Moment::Before
                        && let Some(expect) = &addition.step.expect
                        && needs(model, early.action, subject.id) =>
                {
                    call_too_early(model, builder, early, expect, subject.id)?
                }
                _ => builder.step(&addition.step)?,
            };
            step.phase =
                if moment == Moment::Before { Phase::Prerequisite } else { Phase::Procedure };
            (step.strategy, step.label) = (Some(addition.strategy), addition.step.label.clone());
            step.covers.extend(requirements);
        }
        Ok::<_, Diagnostic>(())
    };
    add(&mut builder, Moment::Before)?;
    builder.call(&call, Expect::Requirements(own), span)?.strategy = trial.map(|trial| trial.1);
    add(&mut builder, Moment::After)?;
    add(&mut builder, Moment::Finally)?;
    Ok(builder)
}

/// In the order of the strategies, then of the matches. A step that several requirements ask for is
/// taken once.
fn additions<'a>(
    subject: &Subject<'a>,
    arguments: &[Expression],
    own: Option<RequirementId>,
) -> Result<Vec<(&'a Addition, Vec<RequirementId>)>, Diagnostic> {
    let model = subject.written;
    let mut held =
        oracle::held(model, subject.id, arguments, own).map_err(|fault| fault.diagnostic(model))?;
    held.sort_unstable();
    let mut steps = IndexMap::<_, (&Addition, Vec<_>)>::new();
    for id in held {
        for addition in &model[id].additions {
            let step = &addition.step;
            let (action, given) = match &step.kind {
                model::StepKind::Call(call) => (Some(call.action), &call.arguments[..]),
                _ => (None, &[][..]),
            };
            let spelt: Vec<_> =
                given.iter().chain([&step.expect]).flatten().map(|at| at.spell(model)).collect();
            let (_, askers) =
                steps.entry((step.span, action, spelt)).or_insert((addition, Vec::new()));
            if !askers.contains(&id) {
                askers.push(id);
            }
        }
    }
    let mut steps: Vec<_> = steps.into_values().collect();
    steps.sort_by_key(|(addition, _)| addition.strategy);
    Ok(steps)
}

/// Whether one action has another among its prerequisites, or theirs.
fn needs(model: &Model, action: ActionId, wanted: ActionId) -> bool {
    let (mut pending, mut seen) = (vec![action], rustc_hash::FxHashSet::default());
    while let Some(next) = pending.pop() {
        pending.extend(model[next].needs.iter().filter(|&&needed| seen.insert(needed)));
    }
    seen.contains(&wanted)
}

/// A `before` step that needs the action under test goes without it, or it would not be before. An
/// input that should come from an earlier call takes the first value of its type.
fn call_too_early<'b>(
    model: &Model,
    builder: &'b mut TestBuilder,
    call: &Call,
    expect: &Expression,
    tested: ActionId,
) -> Result<&'b mut Step, Diagnostic> {
    let is_too_late = |action| action == tested || needs(model, action, tested);
    for &needed in model[call.action].needs.iter().filter(|&&needed| !is_too_late(needed)) {
        builder.prepare(needed, expect.span)?;
    }
    let mut arguments = Vec::new();
    for (port, given) in model[call.action].inputs.iter().zip(&call.arguments) {
        let argument = given.clone().unwrap_or_else(|| port.nominal());
        let is_missing =
            |place| matches!(place, Place::Latest { action, .. } if is_too_late(action));
        arguments.push(match argument.places().any(is_missing) {
            true => Expression::constant(port.declared.first(), argument.span),
            false => builder.resolve(&argument)?,
        });
    }
    let checks = builder.checks(&expect.with_arguments(&arguments))?;
    let step = Step::new(StepKind::Call { action: call.action, arguments }, expect.span);
    Ok(builder.push(Step { expect: checks, ..step }))
}
