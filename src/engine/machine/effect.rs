//! What a transition does to a configuration: its assignments, and the ranges that they must keep.

use std::sync::Arc;

use super::lower::Lowering;
use super::{Breach, Effect, Label, RangeCheck, Update};
use crate::ir::{self, Block, Frame, Leaves, Node, Store};
use crate::model::{Assignment, Domain, Machine, Place, Role, Trigger, Value};

impl Lowering<'_> {
    /// `computed` lists the inputs whose arguments are not constants.
    pub(super) fn effect(&mut self, label: Label, computed: &[usize]) -> Effect {
        let (transition, variables) = (self.transition(label), &self.machine.variables);
        let tracked = self.tracked(transition);
        let mut assigned: Vec<_> = tracked.iter().map(|assignment| assignment.variable).collect();
        // A step that is left out breaks nothing, so the bounded variables come first.
        assigned.sort_by_key(|&index| (variables[index].role != Role::Bounded, index));
        assigned.dedup();
        let mut checks = Vec::new();
        for &index in &assigned {
            let breach = match variables[index].role {
                Role::Bounded => Breach::LeftOut((self.moves.len() + index) as Label),
                _ => Breach::Variable(index),
            };
            let condition = self.within(Place::Variable(index), &variables[index].declared);
            checks.push(RangeCheck { condition, breach });
        }
        // A step with its own `expect` may pass a bad value on purpose, but not one that overflows its leaves.
        let is_structure = |index: usize| match &transition.trigger {
            Trigger::Call(call) => self.model[call.action].input_spread.whole(index).is_some(),
            _ => false,
        };
        let held_to_type =
            computed.iter().filter(|&&it| transition.expect.is_none() || is_structure(it));
        for index in Vec::from_iter(held_to_type.copied()) {
            let declared = &self.ports(transition)[index].declared;
            let condition = self.within(Place::Input(index), declared);
            checks.push(RangeCheck { condition, breach: Breach::Argument(index) });
        }

        let target = self.moves[label as usize].to;
        if assigned.iter().any(|&index| self.machine.spread.whole(index).is_some()) {
            let first_free = variables.len() + self.ports(transition).len();
            let (steps, assignments) = self.assign_structures(&tracked, &assigned, first_free);
            return Effect { target, steps, assignments, checks };
        }
        let assignments =
            tracked.iter().map(|it| Update { variable: it.variable, value: self.node(&it.value) });
        Effect { target, steps: Vec::new(), assignments: assignments.collect(), checks }
    }

    /// The whole `do` is one circuit, so a list may be overfull between two of its assignments.
    fn assign_structures(
        &mut self,
        written: &[&Assignment],
        assigned: &[usize],
        first_free: usize,
    ) -> (Vec<Node>, Vec<Update>) {
        let spread = &self.machine.spread;
        let values: Vec<_> =
            written.iter().map(|it| (Place::Variable(it.variable), &it.value)).collect();
        let store =
            |&index: &usize| Store { place: Place::Variable(index), whole: spread.whole(index) };
        let stores: Vec<_> = assigned.iter().map(store).collect();
        let Block { mut steps, mut results } =
            ir::lower_assignments(&values, &stores, &mut Slots(self.machine), &mut self.texts);
        let variables = assigned.iter().flat_map(|&index| spread.with_leaves(index));
        let is_unchanged = |variable: usize, value: &Node| matches!(value, Node::Local(step) if steps[*step] == Node::Slot(variable));
        let changed: Vec<_> = variables
            .zip(results.drain(..))
            .filter(|(it, value)| !is_unchanged(*it, value))
            .collect();
        let mut updates: Vec<_> =
            changed.into_iter().map(|(variable, value)| Update { variable, value }).collect();
        let nodes = steps.iter_mut().chain(updates.iter_mut().map(|update| &mut update.value));
        nodes.for_each(|node| node.replace_locals(&|step| Node::Slot(first_free + step)));
        (steps, updates)
    }
}

/// The frame of a flat machine.
pub(super) struct Slots<'a>(pub &'a Machine);

impl Frame for Slots<'_> {
    fn read(&mut self, place: Place) -> Node {
        match place {
            Place::Variable(index) => Node::Slot(index),
            Place::Input(index) => Node::Slot(self.0.variables.len() + index),
            _ => unreachable!("the checker lets a configuration depend on nothing else"),
        }
    }

    fn strings(&mut self, place: Place) -> Option<Vec<Value>> {
        let Place::Variable(index) = place else { return None };
        let Domain::List(values) = &self.0.variables[index].declared.domain else { return None };
        Some(values.to_vec())
    }

    /// The solver follows a machine past the bounds of a `bounded` variable, where no range holds.
    fn bounds(&mut self, place: Place) -> Option<[i64; 2]> {
        let Place::Variable(index) = place else { return None };
        let Domain::Range { low, high, .. } = self.0.variables[index].declared.domain else {
            return None;
        };
        self.0
            .variables
            .iter()
            .all(|variable| variable.role != Role::Bounded)
            .then_some([low, high])
    }

    fn leaves(&mut self, place: Place) -> Leaves {
        let Place::Variable(index) = place else { unreachable!("a flat input is a scalar") };
        let whole = self.0.spread.whole(index).expect("a structure in a configuration has leaves");
        let words = whole.leaves.clone().map(Node::Slot).collect();
        Leaves { form: Arc::clone(&whole.form), words, is_tidy: true }
    }
}
