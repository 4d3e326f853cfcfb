//! Checks that no system could pass, or that fault, once the variables' values are filled in.

use super::order::first_step;
use crate::diagnostic::Diagnostic;
use crate::engine::machine::Label;
use crate::model::{Expression, Logic, Place, Role, Term};
use crate::space::machine::{Reach, arrival_checks, clash};

/// So many steps are tried, the nearest first. Generation meets any other that a test takes.
const MOST_STEPS: usize = 100_000;

pub(super) fn hopeless_check(reach: &Reach) -> Option<Diagnostic> {
    let machine = reach.machine;
    let is_suspect = |label: Label| {
        let arrival = arrival_checks(machine, reach.automaton.moves[label as usize].to);
        let checks = reach.transition(label).expect.iter().chain(arrival).chain(&machine.always);
        let checks: Vec<_> = checks.flat_map(Expression::conjuncts).collect();
        checks.iter().enumerate().any(|(index, check)| {
            may_fold_to(reach, false, check)
                || checks[..index].iter().any(|earlier| clash(earlier, check))
                || check.walk().any(|it| it.application().is_some() && may_fold(reach, it))
        })
    };
    let complain = |from: &[u64], step: &_, inputs: &[i64]| {
        let mut run = reach.narrator().at(from);
        let held = machine.variables.iter().enumerate().filter(|(_, it)| it.role == Role::Held);
        held.for_each(|(index, _)| run.forget(index));
        run.attempt(step, inputs).err()
    };
    first_step(reach, |_| false, is_suspect, complain, MOST_STEPS)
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
