//! Which outputs a machine leaves to the system: those that a guard reads and nothing fixes.

use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxHashSet;

use super::Checker;
use super::machine::Draft;
use super::scope::{Namespace, Symbol};
use super::strategy::mentions;
use crate::model::{ActionId, Expression, Place};
use crate::syntax::{self, ExpressionKind, MachineMember};

/// For each action, the outputs that the system chooses.
pub(super) type Choices = IndexMap<ActionId, Vec<usize>>;

fn asks_raised(written: &syntax::Expression) -> bool {
    matches!(&written.kind, ExpressionKind::Call(name, _) if name.text == "raised")
        || written.children().into_iter().any(asks_raised)
}

impl<'m> Draft<'m> {
    pub fn written_transitions(&self) -> impl Iterator<Item = &'m syntax::Transition> {
        self.members.iter().filter_map(|member| match &member.kind {
            MachineMember::Transition(transition) => Some(&**transition),
            _ => None,
        })
    }

    pub fn variable_names(&self) -> impl Iterator<Item = &'m str> {
        self.members.iter().filter_map(|member| match &member.kind {
            MachineMember::Variable { name, .. } => Some(name.text.as_str()),
            _ => None,
        })
    }

    /// The variables that must be known to choose the next step. Any other can be held from a reply,
    /// and then no test depends on what the system chose for it.
    pub fn steering_variables(&self) -> FxHashSet<&'m str> {
        let (mut steering, mut pending) = (FxHashSet::default(), Vec::new());
        for member in &self.members {
            match &member.kind {
                MachineMember::Transition(transition) => pending.extend(&transition.guard),
                MachineMember::Invariant(condition) => pending.push(condition),
                MachineMember::Variable { name, bounded: true, .. } => {
                    steering.insert(name.text.as_str());
                }
                _ => {}
            }
        }
        while let Some(decider) = pending.pop() {
            for variable in self.variable_names() {
                if mentions(decider, &|name| name == variable) && steering.insert(variable) {
                    let assignments = self.written_transitions().flat_map(|it| &it.assignments);
                    let own = assignments.filter(|it| it.variable.text == variable);
                    pending.extend(own.map(|assignment| &assignment.value));
                }
            }
        }
        steering
    }
}

impl Checker<'_> {
    pub(super) fn called_by(&self, trigger: &syntax::Trigger) -> Option<ActionId> {
        let syntax::Trigger::Call { action, .. } = trigger else { return None };
        match self.scope().get(Namespace::Action, &action.text)?.symbol {
            Symbol::Action(id) => Some(id),
            _ => None,
        }
    }

    /// Makes them inputs of their actions, for as long as the machine is being checked.
    pub(super) fn open_choices(&mut self, draft: &Draft) -> Choices {
        let mut read = IndexMap::<ActionId, IndexSet<usize>>::new();
        for transition in draft.written_transitions() {
            let (Some(id), Some(guard)) = (self.called_by(&transition.trigger), &transition.guard)
            else {
                continue;
            };
            let action = &self.model[id];
            let is_chosen = |&output: &usize| {
                let own = &action.outputs[output].header.name;
                mentions(guard, &|name| name == own)
                    && !self.is_hidden(own, id, draft)
                    && !self.is_given_a_value(id, Place::Output(output))
            };
            let results: Vec<_> = (0..action.results().len()).filter(is_chosen).collect();
            // A call that raises has no outputs, so to read one is to ask how the call ended.
            let ending = action.raises.as_ref().map(|raises| raises.output);
            let ending = ending.filter(|_| !results.is_empty() || asks_raised(guard));
            for output in ending.into_iter().chain(results) {
                read.entry(id).or_default().insert(output);
            }
        }
        let mut choices = Choices::new();
        for (id, outputs) in read {
            self.model[id].take_replies(Vec::from_iter(outputs));
            for input in self.model[id].replies.inputs() {
                let port = self.model[id].inputs[input].clone();
                self.model[id].inputs[input].declared =
                    self.bounded(port.declared, "an output that a guard reads", port.header.span);
            }
            choices.insert(id, self.model[id].replies.outputs.clone());
        }
        choices
    }

    /// Whether an output's name means something else in a guard.
    fn is_hidden(&self, name: &str, action: ActionId, draft: &Draft) -> bool {
        let mut variants = self.model.enums.iter().flat_map(|it| &it.variants);
        let global = self.scope().get(Namespace::Value, name).map(|entry| entry.symbol);
        self.model[action].inputs.iter().any(|input| input.header.name == name)
            || draft.variable_names().any(|variable| variable == name)
            || variants.any(|variant| variant.header.name == name)
            || matches!(global, Some(Symbol::Signal(_)))
    }

    pub(super) fn close_choices(&mut self, choices: Choices) {
        choices.keys().for_each(|&id| self.model[id].take_replies(Vec::new()));
        self.choices.push(choices);
    }

    /// A guard that no output of a call which raised can help to meet.
    pub(super) fn minding_ending(&self, action: Option<ActionId>, guard: Expression) -> Expression {
        match action.map(|id| &self.model[id]) {
            Some(action) if action.replies.are_read_by(&guard) => {
                let replies = &action.replies;
                replies.as_inputs(&action.minding_ending(&replies.as_outputs(&guard)))
            }
            _ => guard,
        }
    }

    /// Comes last, since each such machine gets a copy of the finished model.
    pub(super) fn finish_choices(&mut self) {
        let mut machines = std::mem::take(&mut self.model.machines);
        for (machine, choices) in machines.iter_mut().zip(std::mem::take(&mut self.choices)) {
            if !choices.is_empty() {
                let mut model = self.model.copy();
                choices.into_iter().for_each(|(id, outputs)| model[id].take_replies(outputs));
                machine.choosing = Some(Arc::new(model));
            }
        }
        self.model.machines = machines;
    }
}
