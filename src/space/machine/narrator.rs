//! Runs, calls and transitions in words.

use std::fmt::Write;

use super::run::{Passed, Run, passed, spell_trigger};
use crate::diagnostic::counted;
use crate::engine::machine::{Automaton, Label, Offer, Step};
use crate::model::{Machine, Model, Trigger};

/// Puts runs into words.
#[derive(Clone, Copy)]
pub(crate) struct Narrator<'a> {
    pub model: &'a Model,
    pub machine: &'a Machine,
    pub automaton: &'a Automaton,
}

impl<'a> Narrator<'a> {
    pub fn at(self, configuration: &[u64]) -> Run<'a> {
        Run::at(self.model, self.machine, self.automaton, configuration)
    }

    /// A note that lists a run, and after it the call that goes wrong.
    pub fn tell(self, start: &[u64], steps: &[Step], last: Option<(&Offer, &[i64])>) -> String {
        const SHOWN_AT_EACH_END: usize = 20;
        let (count, opening) =
            (steps.len() + usize::from(last.is_some()), self.at(start).describe());
        if count == 0 {
            return format!("this is so from the start, in {opening}");
        }
        let mut note = format!("the shortest run takes {} from {opening}:", counted(count, "step"));
        let mut from = start;
        for (index, step) in steps.iter().enumerate() {
            if index < SHOWN_AT_EACH_END || steps.len() - index <= SHOWN_AT_EACH_END {
                let inputs = self.automaton.interpreter().inputs_of(from, step);
                let call = self.call(self.automaton.offer(step.chain[0]), &inputs);
                let call = if call.is_empty() { call } else { call + " " };
                _ = write!(note, "\n{}. {call}-> {}", index + 1, self.at(&step.target).describe());
            } else if index == SHOWN_AT_EACH_END {
                note += "\n…";
            }
            from = &step.target;
        }
        if let Some((offer, inputs)) = last {
            let mut call = self.call(offer, inputs);
            if call.is_empty() {
                let target = self.automaton.moves[offer.contenders[0].label as usize].to;
                call = format!("-> {}", self.machine[target].header.name);
            }
            _ = write!(note, "\n{count}. {call}");
        }
        note
    }

    pub fn call(self, offer: &Offer, inputs: &[i64]) -> String {
        let transition = &self.machine.transitions[offer.transition];
        let arguments = passed(self.model, transition, offer, inputs, &self.automaton.texts);
        let spelt = arguments.iter().map(|argument| match argument {
            Passed::Written(argument) => Some(argument.spell(self.model)),
            Passed::Value(value) => Some(value.spell(self.model)),
        });
        spell_trigger(self.model, &transition.trigger, &spelt.collect::<Vec<_>>())
    }

    /// "Open -> Autocommit on rollback"
    pub fn name(self, label: Label) -> String {
        let taken = self.automaton.moves[label as usize];
        let transition = &self.machine.transitions[taken.transition];
        let [from, to] = [taken.from, taken.to].map(|state| &self.machine[state].header.name);
        let spell =
            |each: &Option<crate::model::Expression>| Some(each.as_ref()?.spell(self.model));
        let on = |arguments: &[_]| {
            format!(" on {}", spell_trigger(self.model, &transition.trigger, arguments))
        };
        let trigger = match &transition.trigger {
            Trigger::Plain => String::new(),
            Trigger::Auto => " auto".to_owned(),
            Trigger::Wait(_) => on(&[]),
            Trigger::Call(call) => on(&call.arguments.iter().map(spell).collect::<Vec<_>>()),
        };
        let guard = spell(&transition.guard).map_or(String::new(), |it| format!(" when {it}"));
        format!("{from} -> {to}{trigger}{guard}")
    }
}
