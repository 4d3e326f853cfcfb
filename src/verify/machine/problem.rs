//! A mistake in a machine as a diagnostic, with the shortest run that shows it.

use crate::diagnostic::{Code, Diagnostic};
use crate::engine::machine::Problem;
use crate::model::{Machine, Model, Trigger};
use crate::space::machine::{Mistake, Narrator, Obstacle, Tree};

const BROKEN_INVARIANT: Code = Code::error("E0401");
const OUT_OF_RANGE: Code = Code::error("E0402");
const CLASH: Code = Code::error("E0403");
const RESTLESS: Code = Code::error("E0404");

pub(super) fn explain(model: &Model, machine: &Machine, obstacle: Obstacle) -> Vec<Diagnostic> {
    match obstacle {
        Obstacle::Cancelled => Vec::new(),
        Obstacle::Refused(refusal) => vec![refusal],
        Obstacle::NoStart { variable } => vec![no_start(&machine.variables[variable])],
        Obstacle::AtStart { automaton, problem } => {
            let narrator = Narrator { model, machine, automaton: &automaton };
            let note = narrator.tell(&automaton.initial, &[], None);
            vec![diagnostic(narrator, &problem, &automaton.initial).note(note)]
        }
        Obstacle::Mistakes { automaton, start, mistakes } => {
            with_runs(Narrator { model, machine, automaton: &automaton }, &start.target, &mistakes)
        }
    }
}

fn with_runs(narrator: Narrator, start: &[u64], mistakes: &[Mistake]) -> Vec<Diagnostic> {
    let automaton = narrator.automaton;
    let (mut tree, mut arcs) = (Tree::new(automaton, start), Vec::new());
    let each = mistakes.iter().map(|Mistake { configuration, sighting }| {
        while tree.pending().is_some_and(|it| tree.configuration(it) != &configuration[..]) {
            arcs.clear();
            tree.expand(&mut arcs, |_, _| true);
        }
        let steps = tree.run_to(tree.pending().unwrap_or_default());
        let offers = &automaton.steps[automaton.layout.state_of(configuration).0];
        let last = sighting.call.as_ref().map(|call| (&offers[call.offer], &call.inputs[..]));
        let run = narrator.tell(start, &steps, last);
        diagnostic(narrator, &sighting.problem, configuration).note(run)
    });
    each.collect()
}

fn diagnostic(narrator: Narrator, problem: &Problem, configuration: &[u64]) -> Diagnostic {
    let Narrator { model, machine, automaton } = narrator;
    let run = narrator.at(configuration);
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

/// `auto` transitions take a bounded variable out of its range before the first step.
fn no_start(variable: &crate::model::Variable) -> Diagnostic {
    let name = &variable.header.name;
    OUT_OF_RANGE
        .at(variable.header.span, format!("`{name}` leaves its range before the first step"))
        .here("so every test would be left out")
        .hint("guard the initial state's `auto` transitions, or widen the type")
}
