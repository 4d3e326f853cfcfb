//! Reads the tests of an earlier run as calls, and drops those that today's model forbids.

use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::plan::Call;
use crate::model::Value;
use crate::space::requirements::{Behaviour, Subject};
use crate::suite::{Kept, KeptKind};

/// Where a kept call counts toward goals.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Standing {
    Valid,
    /// Only in the component of the input that is bad.
    Bad(usize),
    /// Nowhere: a strategy tries a value of which no requirement speaks.
    Untyped,
}

/// Each call that may still be made, with its words.
pub(super) type KeptCalls = IndexMap<Call, (Vec<i64>, Standing)>;

pub(super) fn still_valid(subject: &mut Subject, kept: &[Kept]) -> KeptCalls {
    let owners: FxHashMap<_, _> = (subject.decisions().filter(|&at| subject.has_given(at)))
        .map(|decision| (subject.action.requirements[decision], decision))
        .collect();
    let mut calls = Vec::new();
    for test in kept {
        let [step] = &test.steps[..] else { continue };
        let KeptKind::Call { action, arguments } = &step.kind else { continue };
        if *action == subject.id {
            let own = test.covers.iter().find_map(|id| owners.get(id).copied());
            calls.push(Call { own, values: values(subject, arguments) });
        }
    }
    judged(subject, calls)
}

/// Those of the calls that may be made.
pub(super) fn judged(subject: &mut Subject, calls: Vec<Call>) -> KeptCalls {
    let with_words = |call: Call| {
        let words: Vec<_> =
            subject.scatter(&call.values).iter().map(|it| subject.texts.word(it)).collect();
        (call, words)
    };
    let calls: Vec<_> = calls.into_iter().map(with_words).collect();
    let (subject, mut scenarios) = (&*subject, FxHashMap::default());
    let judge = |(call, words): (Call, Vec<i64>)| {
        let behaviour = (scenarios.entry(call.own))
            .or_insert_with(|| Behaviour::new(subject, 0..subject.components.len(), call.own));
        let row = behaviour.call(behaviour.inputs.iter().map(|(&at, &slot)| (slot, words[at])));
        let (flat, spread) = (subject.scatter(&call.values), &subject.action.input_spread);
        let is_outside = |at: usize| !subject.action.inputs[at].declared.contains(&flat[at]);
        // A bad leaf stands for its whole.
        let is_bad =
            |&at: &usize| is_outside(at) && !spread.with_leaves(at).skip(1).any(is_outside);
        let standing = match (0..words.len()).filter(is_bad).collect::<Vec<_>>()[..] {
            [] => Standing::Valid,
            [bad] if behaviour.bad.contains_key(&bad) => {
                Standing::Bad(subject.component_of_input[bad])
            }
            [bad]
                if call.own.is_none()
                    && is_tried(
                        subject,
                        spread.written(bad),
                        &call.values[spread.written(bad)],
                    ) =>
            {
                Standing::Untyped
            }
            _ => return None,
        };
        row.has(behaviour.is_legal).then_some((call, (words, standing)))
    };
    calls.into_iter().filter_map(judge).collect()
}

fn is_tried(subject: &Subject, input: usize, value: &Value) -> bool {
    subject.action.trials.iter().any(|trial| trial.input == input && trial.value == *value)
}

/// An input that is new, or that now takes an earlier output, is nominal.
fn values(subject: &Subject, arguments: &[Option<Value>]) -> Vec<Value> {
    let value = |(input, stored): (usize, &Option<Value>)| match stored {
        Some(value) if !subject.passes_on(input) || is_tried(subject, input, value) => {
            value.clone()
        }
        _ => subject.action.input_spread.gather(input, |at| subject.nominal(at)),
    };
    arguments.iter().enumerate().map(value).collect()
}
