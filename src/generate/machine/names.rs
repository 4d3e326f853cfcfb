//! Names a test for what it adds to the tests before it: `rollback_then_commit`.

use heck::ToSnakeCase;
use rustc_hash::FxHashMap;

use crate::engine::machine::Label;
use crate::model::{Expression, Trigger, Value};
use crate::space::machine::Reach;

/// Each purpose lists the transitions of a test's own steps, in order.
pub(super) fn names(reach: &Reach, purposes: &[Vec<Label>]) -> Vec<String> {
    let both: Vec<_> = purposes.iter().map(|purpose| short_and_long(reach, purpose)).collect();
    let mut uses = FxHashMap::<&str, usize>::default();
    both.iter().for_each(|[short, _]| *uses.entry(short).or_default() += 1);
    both.iter()
        .map(|[short, long]| if uses[&**short] == 1 { short } else { long }.to_snake_case())
        .collect()
}

/// The last step, after one that a requirement asks for or else after the first.
fn short_and_long(reach: &Reach, purpose: &[Label]) -> [String; 2] {
    let Some((&last, earlier)) = purpose.split_last() else {
        return [(); 2].map(|()| "start".to_owned());
    };
    let ending = word(reach, last);
    let mut others = earlier.iter().filter(|&&label| word(reach, label) != ending);
    let required = others.clone().rfind(|&&label| !reach.transition(label).covers.is_empty());
    let is_edge = matches!(reach.transition(last).trigger, Trigger::Plain);
    let state = &reach.machine[reach.automaton.moves[last as usize].from].header.name;
    let place = format!("{} {state}", if is_edge { "from" } else { "in" });
    match required.or(others.next()).map(|&label| word(reach, label)) {
        Some(opening) => {
            [format!("{opening} then {ending}"), format!("{opening} then {ending} {place}")]
        }
        None => [(); 2].map(|()| format!("{ending} {place}")),
    }
}

pub(super) fn word(reach: &Reach, label: Label) -> String {
    const LONGEST_ARGUMENT: usize = 24;
    let model = reach.job.model;
    match &reach.transition(label).trigger {
        Trigger::Call(call) => {
            let written = call.arguments.iter().flatten().filter_map(Expression::value);
            let words =
                written.filter(|value| matches!(value, Value::String(_) | Value::Variant(..)));
            let first =
                words.map(|value| value.cell(model)).find(|it| it.len() <= LONGEST_ARGUMENT);
            format!("{} {}", model[call.action].header.name, first.unwrap_or_default())
        }
        Trigger::Wait(_) => "wait".to_owned(),
        Trigger::Plain | Trigger::Auto => {
            reach.machine[reach.automaton.moves[label as usize].to].header.name.clone()
        }
    }
}
