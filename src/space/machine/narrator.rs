//! Runs, calls and transitions in words.

use std::fmt::Write;

use indicatif::HumanCount;

use super::run::{Passed, Run, passed, spell_trigger};
use crate::diagnostic::counted;
use crate::engine::machine::{Automaton, Label, Offer, Step};
use crate::model::{Machine, Model, Trigger};

const SHOWN_AT_EACH_END: usize = 20;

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
                let call = self.call(self.automaton.offer_of(&step.chain), &inputs);
                let call = if call.is_empty() { call } else { call + " " };
                _ = write!(
                    note,
                    "\n{}. {call}-> {}",
                    index + 1,
                    self.at(&step.target).with_held_unknown().describe()
                );
            } else if index == SHOWN_AT_EACH_END {
                note += "\n…";
            }
            from = &step.target;
        }
        if let Some((offer, inputs)) = last {
            _ = write!(note, "\n{count}. {}", self.deed(offer, inputs));
        }
        note
    }

    /// The same for a run that a simulation found, in which a call that is repeated is told once.
    pub fn tell_found(
        self,
        start: &[u64],
        steps: &[(Step, Vec<i64>)],
        last: Option<(&Offer, &[i64])>,
    ) -> String {
        let count = steps.len() + usize::from(last.is_some());
        let (is_of_calls, steps_counted) =
            (self.machine.stands_for.is_some(), counted(count, "step"));
        let mut note = match is_of_calls {
            true => format!("this sequence of {} shows it:", counted(count, "call")),
            false => {
                format!("this run of {steps_counted} from {} shows it:", self.at(start).describe())
            }
        };
        let repeats: Vec<_> =
            steps.chunk_by(|one, next| one.0.chain == next.0.chain && one.1 == next.1).collect();
        let mut number = 1;
        for (index, repeat) in repeats.iter().enumerate() {
            let (step, inputs) = &repeat[repeat.len() - 1];
            if index < SHOWN_AT_EACH_END || repeats.len() - index <= SHOWN_AT_EACH_END {
                let call = self.call(self.automaton.offer_of(&step.chain), inputs);
                let times =
                    (repeat.len() > 1).then(|| format!("× {}", HumanCount(repeat.len() as u64)));
                let arrival =
                    (!is_of_calls).then(|| format!("-> {}", self.at(&step.target).describe()));
                let parts: Vec<_> = [Some(call), times, arrival]
                    .into_iter()
                    .flatten()
                    .filter(|it| !it.is_empty())
                    .collect();
                _ = write!(note, "\n{number}. {}", parts.join(" "));
            } else if index == SHOWN_AT_EACH_END {
                note += "\n…";
            }
            number += repeat.len();
        }
        if let Some((offer, inputs)) = last {
            _ = write!(note, "\n{count}. {}", self.deed(offer, inputs));
        }
        note
    }

    /// A call, or where an edge leads.
    fn deed(self, offer: &Offer, inputs: &[i64]) -> String {
        let (call, transition) =
            (self.call(offer, inputs), self.machine.transition(offer.transition));
        let from = offer.contenders.first().map(|it| self.automaton.moves[it.label as usize].from);
        let target = transition.target.or(from).unwrap_or(transition.sources[0].leaf);
        if call.is_empty() { format!("-> {}", self.machine[target].header.name) } else { call }
    }

    pub fn call(self, offer: &Offer, inputs: &[i64]) -> String {
        let transition = self.machine.transition(offer.transition);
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
        let transition = self.machine.transition(taken.transition);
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
