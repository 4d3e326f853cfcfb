//! The variables that nothing steers by, and that are left out of the configuration.

use crate::model::{Expression, Job, Machine, Place, Role, Transition};
use crate::options::Criterion;

/// While the variables that could be carried have at most so many values together, they are listed
/// with the others. That costs little, and shows each mistake in them by its shortest run.
const FEW_VALUES: u128 = 1 << 12;

/// Their indices.
pub(super) fn variables(job: Job, machine: &Machine) -> Vec<usize> {
    let can_be_carried = |index: usize| {
        let variable = &machine.variables[index];
        variable.role == Role::Tracked && variable.declared.scalar.shape().is_none()
    };
    let assignments = || machine.transitions.iter().flat_map(|it| &it.assignments);
    let deciders =
        machine.transitions.iter().flat_map(Transition::deciders).chain(&machine.invariants);
    let stays =
        |index: usize| !can_be_carried(index) && machine.variables[index].role != Role::Held;
    let staying = assignments().filter(|it| stays(it.variable)).map(|it| &it.value);
    let mut pending: Vec<_> = deciders.chain(staying).flat_map(Expression::places).collect();
    let mut needed = rustc_hash::FxHashSet::default();
    while let Some(place) = pending.pop() {
        match place {
            _ if !needed.insert(place) => {}
            Place::Variable(index) => {
                pending.extend(
                    assignments()
                        .filter(|it| it.variable == index)
                        .flat_map(|it| it.value.places()),
                );
            }
            Place::Signal(id) | Place::OldSignal(id) => {
                pending.extend(job.model[id].value.places())
            }
            _ => {}
        }
    }
    let idle = (0..machine.variables.len())
        .filter(|&it| can_be_carried(it) && !needed.contains(&Place::Variable(it)));
    let idle: Vec<_> = idle.collect();
    let counts =
        idle.iter().map(|&index| machine.variables[index].declared.count().unwrap_or(u128::MAX));
    // Conformance tells configurations apart by the checks, which read every variable.
    let is_listed = counts.fold(1, u128::saturating_mul) <= FEW_VALUES
        || job.machine_criteria(machine).contains(&Criterion::Conformance);
    if is_listed { Vec::new() } else { idle }
}
