//! Outputs that are used although their call must raise, and so has none.

use crate::diagnostic::{Code, Diagnostic, Span};
use crate::model::{Action, Expression, Machine, Model, Place, Trigger, oracle};
use crate::space::requirements::Subject;

const NO_OUTPUT: Code = Code::error("E0310");

/// `used` reads an output of a call of which `raising` is expected.
pub(crate) fn lost_output(action: &Action, used: Span, raising: Span) -> Diagnostic {
    let name = &action.header.name;
    NO_OUTPUT
        .at(used, format!("this needs an output of a call of `{name}` that must raise"))
        .here("a call that raises has no outputs")
        .label(raising, "this says that it raises")
        .hint("take the value from a call that returns")
}

/// The first transition that holds an output while it expects an exception.
pub(super) fn check_held(model: &Model, machine: &Machine) -> Option<Diagnostic> {
    machine.transitions.iter().find_map(|transition| {
        let Trigger::Call(call) = &transition.trigger else { return None };
        let (action, checks) = (&model[call.action], transition.expect.as_ref()?.conjuncts());
        let raising = checks.into_iter().find(|check| action.is_raising(check))?;
        let held = transition.assignments.iter().find(|it| action.reads_result(&it.value))?;
        Some(lost_output(action, held.span, raising.span))
    })
}

/// The first input whose default comes from a nominal call that must raise. A `given` may make
/// another call first, so only tests without one are sure to need that call.
pub(super) fn check_defaults(subject: &Subject) -> Option<Diagnostic> {
    let model = subject.written;
    model.exceptions?;
    subject.decisions().find(|&decision| !subject.has_given(decision))?;
    let inputs = model[subject.id].inputs.iter().enumerate();
    let defaults = inputs.filter(|&(at, _)| subject.passes_on(at)).flat_map(|(_, it)| &it.default);
    defaults.flat_map(Expression::walk).find_map(|read| {
        let Place::Latest { action: id, .. } = read.place()? else { return None };
        let nominal: Vec<_> = model[id].inputs.iter().map(|port| port.nominal()).collect();
        let expected = oracle::expected(model, id, &nominal, None).ok()?;
        let raising = expected.iter().find(|it| model[id].is_raising(&it.condition))?;
        let error = lost_output(&model[id], read.span, raising.condition.span);
        Some(error.note(format!("each test first calls {}", model[id].spell_call(&nominal, model))))
    })
}
