//! The whole types of a machine's variables and inputs, as the solver takes them.

use rustc_hash::FxHashMap;

use super::Scope;
use crate::ir::Texts;
use crate::model::{ActionId, Expression, Machine, Model, Role, Scalar, Trigger, Type};
use crate::solve::Values;
use crate::space::requirements::{MODEST, Variable};

#[derive(Default)]
pub(crate) struct Domains {
    /// `None` for a held variable.
    pub(super) variables: Vec<Option<Variable>>,
    /// For each action that the machine calls.
    pub(super) inputs: FxHashMap<ActionId, Vec<Variable>>,
}

impl Domains {
    pub fn new(model: &Model, machine: &Machine, texts: &mut Texts) -> Self {
        let mut whole = |declared: &Type, conditions: &[&Expression]| {
            Variable::new(declared, &declared.first(), conditions, false, texts)
        };
        let tracked =
            machine.variables.iter().map(|it| Some(it).filter(|it| it.role.is_in_configuration()));
        let variables = tracked.clone().map(|it| Some(whole(&it?.declared, &[]))).collect();

        // An input's samples must hold the strings and floats that a variable can pass it.
        let members = (tracked.flatten())
            .filter(|variable| matches!(variable.declared.scalar, Scalar::String | Scalar::Float))
            .flat_map(|variable| variable.declared.values(usize::MAX).unwrap_or_default());
        let members: Vec<_> =
            members.map(|value| Expression::constant(value, machine.header.span)).collect();
        let mut readers = indexmap::IndexMap::<ActionId, Vec<&Expression>>::new();
        for transition in &machine.transitions {
            let Trigger::Call(call) = &transition.trigger else { continue };
            let conditions = (readers.entry(call.action))
                .or_insert_with(|| members.iter().chain(&model[call.action].requires).collect());
            conditions.extend(transition.guard.iter().chain(call.arguments.iter().flatten()));
            conditions.extend(transition.assignments.iter().map(|assignment| &assignment.value));
        }
        let inputs = readers.into_iter().map(|(action, conditions)| {
            let ports = model[action].inputs.iter();
            (action, ports.map(|port| whole(&port.declared, &conditions)).collect())
        });
        Self { variables, inputs: inputs.collect() }
    }

    /// The scopes that between them hold all runs within the bounds, the easier first.
    pub(in crate::space::machine) fn scopes(&self) -> &'static [Scope] {
        match self.inputs.values().flatten().any(|input| is_unbounded(&input.values)) {
            true => &[Scope::Modest, Scope::WithinBounds],
            false => &[Scope::Modest],
        }
    }
}

pub(in crate::space::machine) const ANY_WORD: Values =
    Values::Range { low: i64::MIN, high: i64::MAX, step: 1 };
pub(in crate::space::machine) const MODEST_WORD: Values =
    Values::Range { low: -MODEST, high: MODEST, step: 1 };

pub(in crate::space::machine) fn is_unbounded(values: &Values) -> bool {
    matches!(values, Values::Range { low: i64::MIN, high: i64::MAX, .. })
}

/// Whether a `bounded` variable can grow past its type. For any other that is a mistake.
pub(in crate::space::machine) fn can_grow(machine: &Machine, index: usize) -> bool {
    let variable = &machine.variables[index];
    let assignments = machine.transitions.iter().flat_map(|transition| &transition.assignments);
    let mut values = assignments.filter(|it| it.variable == index).map(|it| &it.value);
    variable.role == Role::Bounded
        && is_exact_number(variable.declared.scalar)
        && values.any(|it| it.value().is_none_or(|value| !variable.declared.contains(value)))
}

pub(super) fn is_exact_number(scalar: Scalar) -> bool {
    matches!(scalar, Scalar::Int | Scalar::Decimal(_) | Scalar::Duration)
}
