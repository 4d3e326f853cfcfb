//! Arithmetic in requirements that overflows or divides by zero for some input.

use super::BATCH;
use crate::diagnostic::Diagnostic;
use crate::engine::interpret;
use crate::model::Expression;
use crate::solve::Values;
use crate::space::requirements::{Behaviour, Found, Query, Signal, Subject};

/// `x + 1` overflows for some `Int`, which is no mistake. Tests avoid every fault, but one is
/// reported only if it needs no input of an unbounded type to be larger than this.
const MODEST: i32 = 30_000;

fn modest(values: &Values) -> Values {
    match *values {
        Values::Range { low: i64::MIN, high: i64::MAX, .. } => {
            Values::Range { low: (-MODEST).into(), high: MODEST.into(), step: 1 }
        }
        Values::Floats { low: f64::MIN, high: f64::MAX, ref samples } => {
            Values::Floats { low: (-MODEST).into(), high: MODEST.into(), samples: samples.clone() }
        }
        _ => values.clone(),
    }
}

pub(super) fn calculates(condition: &Expression) -> bool {
    condition.walk().any(|part| part.application().is_some())
}

/// Reports faults, and lists in each component the decisions that may have one.
pub(super) fn check(subject: &mut Subject, diagnostics: &mut Vec<Diagnostic>) {
    for index in 0..subject.components.len() {
        let component = &subject.components[index];
        let mut calculating = component.decisions.clone();
        calculating.retain(|&decision| subject.requirement(decision).conditions().any(calculates));
        if component.requires.iter().any(|&at| calculates(&subject.action.requires[at])) {
            report(subject, index, &[], None, diagnostics);
        }
        let mut hazardous = Vec::new();
        for (own, batch) in subject.batches(&calculating, BATCH) {
            let mut behaviour = Behaviour::new(subject, [index], own);
            batch.iter().for_each(|&decision| behaviour.add_hazards_of(decision));
            let mut query = Query::new(&behaviour.signals, subject.job.options.effort);
            // A doubt costs only a little time later, so it is not worth a long search.
            query.solver.budget /= 20;
            let mut may_strike = |strikes| !query.find(&behaviour.signals, &[strikes]).is_none();
            let hazards = behaviour.hazards.iter().filter(|hazard| may_strike(hazard.strikes));
            let mut suspects: Vec<_> = hazards.filter_map(|hazard| hazard.decision).collect();
            suspects.dedup();
            if !suspects.is_empty() {
                report(subject, index, &suspects, own, diagnostics);
            }
            hazardous.extend(suspects);
        }
        subject.components[index].hazardous = hazardous;
    }
}

/// Reports the faults of these decisions or, given none, of the `require` lines.
fn report(
    subject: &Subject,
    component: usize,
    decisions: &[usize],
    own: Option<usize>,
    diagnostics: &mut Vec<Diagnostic>,
) {
    let mut behaviour = Behaviour::with_values(subject, [component], own, &modest);
    decisions.iter().for_each(|&decision| behaviour.add_hazards_of(decision));
    let mut query = Query::new(&behaviour.signals, subject.job.options.effort);
    query.solver.budget /= 10;
    for hazard in behaviour.hazards.clone() {
        if hazard.decision.is_none() != decisions.is_empty() {
            continue;
        }
        // A call that any `require` rules out is never made.
        let refusals = behaviour.requires.iter().map(|require| !require.truth.fails);
        let wanted: Vec<Signal> = refusals.chain([behaviour.is_tried, hazard.strikes]).collect();
        let Found::Some(row) = query.find(&behaviour.signals, &wanted) else { continue };
        behaviour.is_legal = behaviour.is_tried;
        let row = behaviour.plain(row, &wanted);
        if let Err(fault) = interpret(&hazard.node, &row.0, &behaviour.signals.texts) {
            let read =
                hazard.decision.into_iter().flat_map(|at| subject.requirement(at).conditions());
            let note = format!("for example in `{}`", behaviour.spell_call(&row, read));
            diagnostics.push(fault.diagnostic(subject.job.model).note(note));
        }
    }
}
