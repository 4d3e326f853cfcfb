//! Requirements that are covered only where nothing is checked, so that a system which ignored them
//! could pass.

use indexmap::IndexMap;

use crate::diagnostic::{Code, Diagnostic, Span};
use crate::model::{
    Call, Job, Machine, Model, RequirementId, StateId, Step, StepKind, Transition, Trigger,
};
use crate::space::machine::{Endpoints, WayOut, checks_after, ways_out};

const UNCHECKED: Code = Code::warning("W0608");

/// A place that says it covers some requirements.
struct Claim<'a> {
    covers: &'a [RequirementId],
    /// The name of its block.
    block: &'a str,
    span: Span,
    /// Whether every test checks the system there, or later.
    is_checked: bool,
}

pub(crate) fn check(job: Job, diagnostics: &mut Vec<Diagnostic>) {
    let model = job.model;
    let mut claims: Vec<_> = model.machines.iter().flat_map(|it| claims_of(job, it)).collect();
    for suite in &model.suites {
        claims.extend(suite.tests.iter().map(|test| Claim {
            covers: &test.covers,
            block: &suite.header.name,
            span: test.header.span,
            is_checked: test.steps.iter().any(|step| step_checks(job, step)),
        }));
    }
    let mut by_requirement = IndexMap::<RequirementId, Vec<&Claim>>::new();
    for claim in &claims {
        claim.covers.iter().for_each(|&id| by_requirement.entry(id).or_default().push(claim));
    }
    for id in model.rules.iter().flat_map(|rule| &rule.covers) {
        by_requirement.get_mut(id).into_iter().for_each(Vec::clear);
    }
    for (id, claims) in by_requirement {
        let has_own_tests =
            model[id].action.is_some() && model[id].conditions().any(|it| it.checks_system(job));
        let is_selected = claims.iter().any(|claim| job.options.selects(claim.block));
        if is_selected && !has_own_tests && !claims.iter().any(|claim| claim.is_checked) {
            let name = &model[id].header.name;
            let warning =
                UNCHECKED.message(format!("nothing is checked where `#{name}` is covered"));
            let remark = "a test can go from here to its end with no check";
            let warning = claims.iter().fold(warning, |warning, it| warning.label(it.span, remark));
            diagnostics.push(
                warning
                    .note("such a test leaves the requirement untested")
                    .hint("say with `expect` what the system must show after this"),
            );
        }
    }
}

/// Guards are left aside: any transition may follow one that leads to its source.
fn claims_of<'a>(job: Job, machine: &'a Machine) -> Vec<Claim<'a>> {
    if machine.transitions.iter().all(|transition| transition.covers.is_empty()) {
        return Vec::new();
    }
    let moves = |transition: &'a Transition| {
        let leaves = transition.sources.iter().map(|source| source.leaf);
        leaves.map(|from| [from, transition.target.unwrap_or(from)])
    };
    let is_checked = |transition: &Transition, target: StateId| {
        checks_after(machine, transition, target).any(|check| check.checks_system(job))
            || transition.expect.is_none()
                && matches!(&transition.trigger, Trigger::Call(call) if has_expected_result(job.model, call))
    };
    let silent: Vec<_> = (machine.transitions.iter())
        .flat_map(|each| moves(each).filter(move |&[_, to]| !is_checked(each, to)))
        .map(|[from, to]| Endpoints::of_states(from, to))
        .collect();
    let has_finals = machine.states.iter().any(|state| state.is_final);
    let mut is_end: Vec<_> = machine.states.iter().map(|it| it.is_final || !has_finals).collect();
    for each in machine.transitions.iter().filter(|it| matches!(it.trigger, Trigger::Auto)) {
        moves(each).filter(|_| each.guard.is_none()).for_each(|[from, _]| is_end[from.0] = false);
    }
    let ways = ways_out(&is_end, silent.len(), |at| silent[at]);
    let claim = |transition: &'a Transition| Claim {
        covers: &transition.covers,
        block: &machine.header.name,
        span: transition.span,
        is_checked: moves(transition)
            .any(|[_, to]| is_checked(transition, to) || ways[to.0] == WayOut::NONE),
    };
    machine.transitions.iter().filter(|each| !each.covers.is_empty()).map(claim).collect()
}

fn step_checks(job: Job, step: &Step) -> bool {
    match (&step.kind, &step.expect) {
        (StepKind::Confirm(_) | StepKind::Check(_), _) => true,
        (_, Some(expect)) => expect.checks_system(job),
        (StepKind::Call(call), None) => has_expected_result(job.model, call),
        (StepKind::Wait(_), None) => false,
    }
}

fn has_expected_result(model: &Model, call: &Call) -> bool {
    let action = &model[call.action];
    action.requirements.iter().any(|&id| model[id].given.is_empty())
        || action.outputs.iter().any(|output| output.default.is_some())
}
