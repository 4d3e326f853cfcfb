//! A mistake in a machine as a diagnostic, with the shortest run that shows it.

use crate::diagnostic::{Code, Diagnostic};
use crate::engine::machine::{Offer, Problem};
use crate::model::{Machine, Model, Scalar, Signal, SignalOrigin, Trigger};
use crate::space::machine::simulation::Explorer;
use crate::space::machine::{Mistake, NEVER_HOLDS, Narrator, Obstacle, Reach, Tree};
use crate::verify::requirements::CONTRADICTION;

const BROKEN_INVARIANT: Code = Code::error("E0401");
const OUT_OF_RANGE: Code = Code::error("E0402");
const CLASH: Code = Code::error("E0403");
const RESTLESS: Code = Code::error("E0404");
const UNFIXED: Code = Code::error("E0411");

pub(crate) fn explain(model: &Model, machine: &Machine, obstacle: Obstacle) -> Vec<Diagnostic> {
    match obstacle {
        Obstacle::Cancelled => Vec::new(),
        Obstacle::Refused(refusal) => vec![refusal],
        Obstacle::NoStart { variable } => vec![no_start(&machine.variables[variable])],
        Obstacle::AtStart { automaton, problem } => {
            let narrator = Narrator { model, machine, automaton: &automaton };
            let note = narrator.tell(&automaton.initial, &[], None);
            vec![diagnostic(narrator, &problem, &automaton.initial, None).note(note)]
        }
        Obstacle::Mistakes { automaton, start, mistakes } => {
            with_runs(Narrator { model, machine, automaton: &automaton }, &start.target, &mistakes)
        }
    }
}

fn with_runs(narrator: Narrator, start: &[u64], mistakes: &[Mistake]) -> Vec<Diagnostic> {
    let automaton = narrator.automaton;
    let (mut tree, mut arcs) = (Tree::new(automaton, start), Vec::new());
    let each = mistakes.iter().map(|Mistake { configuration, sighting, run }| {
        let offers = &automaton.steps[automaton.layout.state_of(configuration).0];
        let last = sighting.call.as_ref().map(|call| (&offers[call.offer], &call.inputs[..]));
        let run = match run {
            Some(steps) => narrator.tell_found(start, steps, last),
            None => {
                while tree.pending().is_some_and(|it| tree.configuration(it) != &configuration[..])
                {
                    arcs.clear();
                    tree.expand(&mut arcs, |_, _| true);
                }
                narrator.tell(start, &tree.run_to(tree.pending().unwrap_or_default()), last)
            }
        };
        diagnostic(narrator, &sighting.problem, configuration, last).note(run)
    });
    each.collect()
}

/// `call` is the one that meets the problem in the configuration.
pub(crate) fn diagnostic(
    narrator: Narrator,
    problem: &Problem,
    configuration: &[u64],
    call: Option<(&Offer, &[i64])>,
) -> Diagnostic {
    let Narrator { model, machine, automaton } = narrator;
    let run = narrator.at(configuration).with_held_unknown();
    let arguments =
        || call.and_then(|(offer, inputs)| run.arguments(offer, inputs, &automaton.texts).ok());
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
            let value = match declared.scalar {
                // The configuration is the one before the step, which an `auto` transition does not start from.
                Scalar::Data(_) if matches!(transition.trigger, Trigger::Auto) => None,
                Scalar::Data(_) => {
                    arguments().and_then(|it| run.clone().assigned(transition, &it, index))
                }
                scalar => Some(automaton.texts.value(scalar, word)),
            };
            let made = value
                .as_ref()
                .map_or("overfull, or puts a bad value in it".to_owned(), |it| it.spell(model));
            let breach =
                value.and_then(|value| declared.breach(&value, model)).map(|it| it.of(name));
            let span = assignment.map_or(transition.span, |assignment| assignment.span);
            breach.into_iter().fold(OUT_OF_RANGE.at(span, format!("`{name}` can leave its range")), Diagnostic::note)
                    .here(format!("this makes it {made}"))
                    .label(variable.header.span, format!("its type is {}", declared.spell(model)))
                    .hint("add a guard or widen the type; a counter with no natural end is a `bounded var`")
        }
        Problem::Argument { label, input, word } => {
            let transition = run.transition(label);
            let Trigger::Call(call) = &transition.trigger else {
                unreachable!("only a call has arguments")
            };
            let port = &model[call.action].inputs[input];
            let argument = call.arguments[input].as_ref().filter(|it| it.scalar.shape().is_some());
            let value = match argument {
                Some(argument) => run.spell_value(argument),
                None => automaton.texts.value(port.declared.scalar, word).spell(model),
            };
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
        Problem::Signal { signal, word } => {
            let Signal { header, declared, value, origin, .. } = &model[signal];
            let made = automaton.texts.value(declared.scalar, word).spell(model);
            let (code, cause) = match origin {
                SignalOrigin::Written => (OUT_OF_RANGE, value.span),
                _ => (CONTRADICTION, header.span),
            };
            code.at(cause, format!("`{}` can leave its range", header.name))
                .here(format!("it comes to {made}"))
                .note(format!("its type is {}", declared.spell(model)))
                .hint("limit it with `min` and `max`, or widen the type")
        }
        Problem::Unfixed(span) => UNFIXED
            .at(span, "this can read a value that is not known before the test runs")
            .here("it depends on an output that no requirement has fixed in this call")
            .hint("give the output a default, or a requirement for every case"),
        Problem::Hopeless(check, other) => {
            let is_required = machine.stands_for.is_some();
            let error = match (is_required, other) {
                (true, _) => {
                    CONTRADICTION.at(check, "no result can meet the requirements of this call")
                }
                (false, None) => NEVER_HOLDS.at(check, "no system could pass this check"),
                (false, Some(_)) => NEVER_HOLDS.at(check, "no system could pass both these checks"),
            };
            let hint = match is_required {
                true => "make their `when`s exclude each other, or correct one",
                false => {
                    "a step has the checks of its transitions, its states, `always`, and a cyclic action's requirements"
                }
            };
            other
                .into_iter()
                .fold(error, |it, span| it.label(span, "this holds in the same call"))
                .hint(hint)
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

/// The mistakes that a later simulation of a machine has met.
pub(crate) fn of_simulation(reach: &Reach, explorer: &mut Explorer) -> Vec<Diagnostic> {
    with_runs(reach.narrator(), &reach.start.target, &explorer.simulation.mistakes(explorer))
}
