//! Checks that no system could pass, or that fault, once the variables' values are filled in.

use indexmap::IndexSet;
use rustc_hash::FxHashSet;

use super::order::first_step;
use crate::diagnostic::Diagnostic;
use crate::engine::machine::{Label, Step};
use crate::model::{Expression, Logic, Place, Role, Term, Trigger};
use crate::solve::Answer;
use crate::space::Inquiry;
use crate::space::machine::{Reach, checks_after};

pub(super) fn hopeless_check(reach: &Reach) -> Option<Diagnostic> {
    let (machine, automaton) = (reach.machine, &reach.automaton);
    let checks = |label: Label| {
        let target = automaton.moves[label as usize].to;
        let written = checks_after(machine, reach.transition(label), target);
        written.flat_map(Expression::conjuncts).collect::<Vec<_>>()
    };
    // An `auto` transition's checks are made together with those of the step before it.
    let autos = machine.transitions.iter().filter(|it| matches!(it.trigger, Trigger::Auto));
    let later = autos.flat_map(|auto| {
        let targets = auto.sources.iter().map(|source| auto.target.unwrap_or(source.leaf));
        targets.flat_map(|target| checks_after(machine, auto, target))
    });
    let later: Vec<_> = later.flat_map(Expression::conjuncts).collect();
    let is_suspect = |label: Label| {
        let (checks, target) = (checks(label), automaton.moves[label as usize].to);
        let later = if automaton.autos[target.0].is_empty() { &[] } else { &later[..] };
        checks.iter().enumerate().any(|(index, check)| {
            may_fold_to(reach, false, check)
                || checks[..index].iter().chain(later).any(|other| may_clash(other, check))
                || may_fault(reach, label, check)
        })
    };

    // Steps that agree on all that any check reads are worked out once.
    let labels = 0..automaton.moves.len() as Label;
    let read: IndexSet<_> = labels.flat_map(checks).flat_map(Expression::places).collect();
    let reads_input = read.iter().any(|place| matches!(place, Place::Input(_)));
    let mut seen = FxHashSet::default();
    let is_new = |from: &[u64], step: &Step| {
        let values = read.iter().filter_map(|place| match *place {
            Place::Variable(index) => automaton.value(machine, index, &step.target),
            Place::OldVariable(index) => automaton.value(machine, index, from),
            _ => None,
        });
        reads_input || seen.insert((step.chain.clone(), values.collect::<Vec<_>>()))
    };
    let complain = |from: &[u64], step: &_, inputs: &[i64]| {
        reach.narrator().at(from).with_held_unknown().attempt(step, inputs).err()
    };
    first_step(reach, |_| false, is_suspect, is_new, complain)
}

/// Whether two checks may come to give one output or observation different values.
fn may_clash(one: &Expression, other: &Expression) -> bool {
    let may_fix =
        |check: &Expression, place| check.walk().any(|it| it.value_given_to(place).is_some());
    one != other && one.named().any(|place| may_fix(one, place) && may_fix(other, place))
}

/// Whether the types let a part that is worked out before the test runs overflow or divide by zero.
fn may_fault(reach: &Reach, label: Label, check: &Expression) -> bool {
    let parts = check.walk().filter(|it| it.is_hazardous() && may_fold(reach, it));
    if check.walk().any(|part| part.is_hazardous() && !part.is_closed()) {
        return true;
    }
    let parts: Vec<_> = parts.collect();
    let declared = |place| match (place, &reach.transition(label).trigger) {
        (Place::Variable(index) | Place::OldVariable(index), _) => {
            Some(reach.machine.variables[index].declared.clone())
        }
        // An argument may lie outside its input's type on purpose.
        (Place::Input(input), Trigger::Call(call)) if call.arguments[input].is_none() => {
            reach.job.model.type_in_call(Some(call.action), place)
        }
        _ => None,
    };
    !parts.is_empty() && {
        let mut inquiry = Inquiry::new(reach.job, &parts, declared);
        let faults: Vec<_> = parts.iter().map(|part| inquiry.faults(part)).collect();
        let faults = inquiry.solver.any(faults);
        !matches!(inquiry.solver.solve(&[faults]), Answer::None(_))
    }
}

/// Whether the configuration and the inputs alone may give the condition this truth.
fn may_fold_to(reach: &Reach, truth: bool, condition: &Expression) -> bool {
    match &condition.term {
        Term::Constant(_) => condition.truth() == Some(truth),
        Term::Not(operand) => may_fold_to(reach, !truth, operand),
        Term::Logic(logic, left, right) => {
            let left = may_fold_to(reach, truth != (*logic == Logic::Implies), left);
            let right = may_fold_to(reach, truth, right);
            if truth == (*logic == Logic::And) { left && right } else { left || right }
        }
        _ => may_fold(reach, condition),
    }
}

fn may_fold(reach: &Reach, expression: &Expression) -> bool {
    match &expression.term {
        Term::Read(Place::Variable(index) | Place::OldVariable(index), _) => {
            reach.machine.variables[*index].role != Role::Held
        }
        Term::Read(place, _) => matches!(place, Place::Input(_)),
        Term::Logic(_, left, right) => may_fold(reach, left) || may_fold(reach, right),
        Term::If(test, then, otherwise) => {
            may_fold(reach, test) && (may_fold(reach, then) || may_fold(reach, otherwise))
        }
        _ => expression.operands().into_iter().all(|operand| may_fold(reach, operand)),
    }
}
