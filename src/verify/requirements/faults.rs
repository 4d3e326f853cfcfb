//! Arithmetic in requirements that overflows or divides by zero for some input.

use super::{Answers, BATCH, doubt};
use crate::diagnostic::Diagnostic;
use crate::engine::interpret;
use crate::model::{Arithmetic, Expression, Operation};
use crate::solve::Values;
use crate::space::requirements::{Behaviour, Found, Hazard, MODEST, Query, Row, Signal, Subject};
use crate::verify::Doubt;

fn modest(values: &Values) -> Values {
    match *values {
        Values::Range { low: i64::MIN, high: i64::MAX, .. } => {
            Values::Range { low: -MODEST, high: MODEST, step: 1 }
        }
        Values::Floats { low: f64::MIN, high: f64::MAX, ref samples } => {
            Values::Floats { low: -MODEST as f64, high: MODEST as f64, samples: samples.clone() }
        }
        _ => values.clone(),
    }
}

pub(super) fn calculates(condition: &Expression) -> bool {
    condition.may_fault()
}

/// Reports faults, and lists in each component the decisions that may have one.
pub(super) fn check(subject: &mut Subject, found: &mut Answers) {
    for index in 0..subject.components.len() {
        let component = &subject.components[index];
        let mut calculating = component.decisions.clone();
        calculating.retain(|&decision| subject.requirement(decision).conditions().any(calculates));
        if component.requires.iter().any(|&at| calculates(&subject.action.requires[at])) {
            report(subject, index, &[], None, found);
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
                report(subject, index, &suspects, own, found);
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
    found: &mut Answers,
) {
    let mut behaviour = Behaviour::with_values(subject, [component], own, &modest);
    decisions.iter().for_each(|&decision| behaviour.add_hazards_of(decision));
    let mut query = Query::new(&behaviour.signals, subject.job.options.effort);
    let (budget, before) = (query.solver.budget, found.mistakes.len() + found.doubts.len());
    for hazard in behaviour.hazards.clone() {
        if hazard.decision.is_none() != decisions.is_empty() {
            continue;
        }
        let wanted = striking(&behaviour, &hazard);
        query.solver.budget = budget / 10;
        let mut fault = query.find(&behaviour.signals, &wanted);
        // Any divisor that may come near zero can overflow a float, which is no mistake either.
        let is_near_zero = |row: &Row| {
            interpret(&hazard.node, &row.0, &behaviour.signals.texts).is_err_and(|fault| {
                fault.operation == Operation::Float(Arithmetic::Divide) && fault.right != 0
            })
        };
        if !fault.is_none() && fault.clone().some().as_ref().is_none_or(is_near_zero) {
            query.solver.budget = budget;
            let asked =
                [query.all(&behaviour.signals, wanted.clone()), query.solver.no_float_overflow];
            fault = query.solve(&behaviour.signals, &asked);
        }
        match fault {
            Found::Some(row) => {
                behaviour.is_legal = behaviour.is_tried;
                found.mistakes.extend(explain(&behaviour, &hazard, &behaviour.plain(row, &wanted)));
            }
            Found::None => {}
            Found::Unknown => found.doubts.push(fault_doubt(subject, &hazard)),
        }
    }
    let is_narrowed = behaviour.inputs.keys().any(|&input| {
        matches!(
            subject.variables[input].values,
            Values::Range { low: i64::MIN, high: i64::MAX, .. }
                | Values::Floats { low: f64::MIN, high: f64::MAX, .. }
        )
    });
    if is_narrowed && found.mistakes.len() + found.doubts.len() == before {
        report_undefined(subject, component, decisions, own, found);
    }
}

/// The same for faults that are no overflow, which are mistakes however large an input they need.
fn report_undefined(
    subject: &Subject,
    component: usize,
    decisions: &[usize],
    own: Option<usize>,
    found: &mut Answers,
) {
    let mut behaviour = Behaviour::new(subject, [component], own);
    decisions.iter().for_each(|&decision| behaviour.add_hazards_of(decision));
    let mut query = Query::new(&behaviour.signals, subject.job.options.effort);
    for hazard in behaviour.hazards.clone() {
        if hazard.decision.is_none() != decisions.is_empty() || !hazard.node.may_be_undefined() {
            continue;
        }
        let (signals, wanted) = (&behaviour.signals, striking(&behaviour, &hazard));
        let node = query.call.node(signals, &mut query.solver, &hazard.node);
        let asked = [query.solver.is_undefined(&node), query.all(signals, wanted)];
        match query.solve(signals, &asked) {
            // A plainer call might only overflow, so this one is shown as it is.
            Found::Some(row) => found.mistakes.extend(explain(&behaviour, &hazard, &row)),
            Found::None => {}
            Found::Unknown => found.doubts.push(fault_doubt(subject, &hazard)),
        }
    }
}

/// A call that any `require` rules out is never made.
fn striking(behaviour: &Behaviour, hazard: &Hazard) -> Vec<Signal> {
    let refusals = behaviour.requires.iter().map(|require| !require.truth.fails);
    refusals.chain([behaviour.is_tried, hazard.strikes]).collect()
}

fn fault_doubt(subject: &Subject, hazard: &Hazard) -> Doubt {
    let header =
        hazard.decision.map_or(&subject.action.header, |at| &subject.requirement(at).header);
    let question = "the arithmetic here has a result for all inputs";
    doubt(subject, hazard.decision, header.span, question)
}

fn explain(behaviour: &Behaviour, hazard: &Hazard, row: &Row) -> Option<Diagnostic> {
    let subject = behaviour.subject;
    let fault = interpret(&hazard.node, &row.0, &behaviour.signals.texts).err()?;
    let read = hazard.decision.into_iter().flat_map(|at| subject.requirement(at).conditions());
    let note = format!("for example in `{}`", behaviour.spell_call(row, read));
    Some(fault.diagnostic(subject.job.model).note(note))
}
