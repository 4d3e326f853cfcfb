//! A mistake in a machine as a diagnostic, with the shortest run that shows it.

use std::fmt::Write;

use super::graph::Tree;
use super::run::{Run, spell_trigger};
use crate::diagnostic::{Code, Diagnostic, Span, counted};
use crate::engine::machine::{Automaton, Input, Label, Offer, Packed, Problem, Sighting, Step};
use crate::model::{Machine, Model, Trigger};

const BROKEN_INVARIANT: Code = Code::error("E0401");
const OUT_OF_RANGE: Code = Code::error("E0402");
const CLASH: Code = Code::error("E0403");
const RESTLESS: Code = Code::error("E0404");

/// Sightings with the same identity are of one mistake.
#[derive(PartialEq, Eq, Hash)]
pub(super) enum Identity {
    Fault(Span),
    Invariant(usize),
    Variable(usize, usize),
    Argument(usize, usize),
    Clash(usize, usize),
    Restless,
}

pub(super) fn identity(automaton: &Automaton, problem: &Problem) -> Identity {
    let transition = |label: Label| automaton.moves[label as usize].transition;
    match *problem {
        Problem::Fault(fault) => Identity::Fault(fault.site.span),
        Problem::Invariant(index) => Identity::Invariant(index),
        Problem::Variable { label, variable, .. } => {
            Identity::Variable(transition(label), variable)
        }
        Problem::Argument { label, input, .. } => Identity::Argument(transition(label), input),
        Problem::Clash(first, second) => Identity::Clash(transition(first), transition(second)),
        Problem::Restless(_) => Identity::Restless,
    }
}

/// Puts runs and problems into words.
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

    /// The mistakes must stand in the order in which a breadth-first search meets them.
    pub(super) fn explain(self, start: &[u64], mistakes: &[(Packed, Sighting)]) -> Vec<Diagnostic> {
        let (mut tree, mut arcs) = (Tree::new(self.automaton, start), Vec::new());
        let each = mistakes.iter().map(|(configuration, sighting)| {
            while tree.pending().is_some_and(|it| tree.configuration(it) != &configuration[..]) {
                arcs.clear();
                tree.expand(&mut arcs, |_, _| true);
            }
            let steps = tree.run_to(tree.pending().unwrap_or_default());
            let offers = &self.automaton.steps[self.automaton.layout.state_of(configuration).0];
            let last = sighting.call.as_ref().map(|(offer, inputs)| (&offers[*offer], &inputs[..]));
            self.diagnostic(&sighting.problem, configuration).note(self.tell(start, &steps, last))
        });
        each.collect()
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
        let trigger = &self.machine.transitions[offer.transition].trigger;
        let Trigger::Call(call) = trigger else { return spell_trigger(self.model, trigger, &[]) };
        let ports = self.model[call.action].inputs.iter().zip(&offer.inputs).zip(inputs);
        let arguments = ports.map(|((port, input), &word)| match input {
            Input::Opaque(argument) => Some(argument.spell(self.model)),
            _ => Some(self.automaton.texts.value(port.declared.scalar, word).spell(self.model)),
        });
        spell_trigger(self.model, trigger, &arguments.collect::<Vec<_>>())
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

    pub(super) fn diagnostic(self, problem: &Problem, configuration: &[u64]) -> Diagnostic {
        let Self { model, machine, automaton } = self;
        let run = self.at(configuration);
        match *problem {
            Problem::Fault(fault) => fault.diagnostic(model),
            Problem::Invariant(index) => BROKEN_INVARIANT
                .at(machine.invariants[index].span, "the invariant can be broken")
                .here(format!("this is false in {}", run.describe()))
                .hint("guard the last transition of the run, or weaken the invariant"),
            Problem::Variable { label, variable: index, word } => {
                let (variable, transition) = (&machine.variables[index], run.transition(label));
                let assignment = transition.assignments.iter().rfind(|it| it.variable == index);
                let (name, declared) = (&variable.header.name, &variable.declared);
                let value = automaton.texts.value(declared.scalar, word).spell(model);
                let span = assignment.map_or(transition.span, |assignment| assignment.span);
                OUT_OF_RANGE
                    .at(span, format!("`{name}` can leave its range"))
                    .here(format!("this makes it {value}"))
                    .label(variable.header.span, format!("its type is {}", declared.spell(model)))
                    .hint("add a guard or widen the type; a counter with no natural end is a `bounded var`")
            }
            Problem::Argument { label, input, word } => {
                let transition = run.transition(label);
                let Trigger::Call(call) = &transition.trigger else {
                    unreachable!("only a call has arguments")
                };
                let port = &model[call.action].inputs[input];
                let value = automaton.texts.value(port.declared.scalar, word).spell(model);
                let span = call.arguments[input].as_ref().map_or(transition.span, |it| it.span);
                OUT_OF_RANGE
                    .at(span, format!("`{}` can leave its range", port.header.name))
                    .here(format!("this can be {value}"))
                    .label(port.header.span, format!("its type is {}", port.declared.spell(model)))
                    .hint("add a guard, or say with `expect` what the bad value should do")
            }
            Problem::Clash(first, second) => {
                let state = &machine[automaton.moves[first as usize].from].header.name;
                let occasion = match run.transition(first).trigger {
                    Trigger::Auto => "at once",
                    Trigger::Wait(_) => "for one wait",
                    _ => "for one call",
                };
                CLASH
                    .at(
                        run.transition(second).span,
                        format!("two transitions from `{state}` are enabled {occasion}"),
                    )
                    .here("this one")
                    .label(run.transition(first).span, "and this one")
                    .hint("give them guards that exclude each other")
            }
            Problem::Restless(ref labels) => {
                let spans = labels.iter().take(8).map(|&label| run.transition(label).span);
                spans
                    .fold(RESTLESS.message("`auto` transitions never come to rest"), |all, span| {
                        all.label(span, "this fires again and again")
                    })
                    .hint("add a guard that ends the cycle, or give one of them an `on`")
            }
        }
    }
}

/// `auto` transitions take a bounded variable out of its range before the first step.
pub(super) fn no_start(variable: &crate::model::Variable) -> Diagnostic {
    let name = &variable.header.name;
    OUT_OF_RANGE
        .at(variable.header.span, format!("`{name}` leaves its range before the first step"))
        .here("so every test would be left out")
        .hint("guard the initial state's `auto` transitions, or widen the type")
}
