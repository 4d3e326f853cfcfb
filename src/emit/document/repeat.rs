//! The words for a repeat: how often its steps are taken, and how its numbers change.

use indicatif::HumanCount;

use super::english::steps_back;
use crate::model::{Expression, Model, Place, Term};
use crate::suite::{Repeat, Series, Step};

/// A list of more values than this is abridged.
const LISTED_IN_FULL: usize = 12;

/// A step of the body, which reads a phrase in place of all that differs between rounds.
pub(super) fn worded(model: &Model, repeat: &Repeat, offset: usize) -> Step {
    let mut step = repeat.body[offset].clone();
    for expression in step.expressions_mut() {
        word(expression, &|place, name| {
            let name = match place {
                Place::Column(index) => {
                    return Some(values(model, &repeat.series[index], repeat.rounds));
                }
                Place::StepOutput { action, output, .. } => {
                    &model[action].outputs[output].header.name
                }
                _ => name,
            };
            Some(format!("the {name} from {}", steps_back(repeat.distance(offset, place)?)))
        });
    }
    step
}

fn word(expression: &mut Expression, phrase: &dyn Fn(Place, &str) -> Option<String>) {
    if let Term::Read(place, name) = &mut expression.term
        && let Some(phrase) = phrase(*place, name)
    {
        // English says a column exactly as it is named, and may put a field's name after it.
        let phrase =
            if expression.scalar.shape().is_some() { format!("({phrase})") } else { phrase };
        (*place, *name) = (Place::Column(0), phrase.into());
    }
    expression.operands_mut().into_iter().for_each(|operand| word(operand, phrase));
}

fn values(model: &Model, series: &Series, rounds: usize) -> String {
    let value = |round| series.value(round).spell(model);
    let first = |count| (0..count).map(value).collect::<Vec<_>>().join(", ");
    match series.is_listed() {
        true if rounds <= LISTED_IN_FULL => format!("({} in turn)", first(rounds)),
        true => format!("({}, … {} in turn, as the CSV lists them)", first(3), value(rounds - 1)),
        false => format!("({}, … {} in turn)", first(3), value(rounds - 1)),
    }
}

/// `deed` is the procedure of one step of the body.
pub(super) fn procedure(deed: String, repeat: &Repeat, offset: usize) -> String {
    let (first, last) = (repeat.first + 1, repeat.steps().end);
    let (rounds, end) = (HumanCount(repeat.rounds as u64), repeat.first + repeat.period());
    match (repeat.period(), offset) {
        (1, _) => format!("{rounds} times, up to step {last}: {deed}"),
        (_, 0) => format!("{rounds} rounds of steps {first} to {end}, up to step {last}: {deed}"),
        _ => format!("In each round: {deed}"),
    }
}
