//! Makes a witness easy to read: each input as near its nominal value as its purpose allows.

use super::behaviour::Behaviour;
use super::signals::{Row, Signal};
use super::subject::inputs;
use crate::model::Expression;
use crate::solve::Values;

/// An input of a range that is away from its nominal value.
struct Movable {
    slot: usize,
    nominal: i64,
    range: std::ops::RangeInclusive<i64>,
    step: i64,
}

impl Behaviour<'_> {
    /// The row with these words in inputs' slots, and the other inputs nominal.
    pub fn call(&self, words: impl IntoIterator<Item = (usize, i64)>) -> Row {
        let words: rustc_hash::FxHashMap<_, _> = words.into_iter().collect();
        self.signals.row(|slot| words.get(&slot).copied())
    }

    /// The row with other words in some of its inputs' slots.
    pub fn changed(&self, row: &Row, changes: &[(usize, i64)]) -> Row {
        self.signals.row(|slot| {
            let change = changes.iter().find(|&&(changed, _)| changed == slot);
            change.map(|&(_, word)| word).or(row.0.get(slot).copied())
        })
    }

    /// Offers ever plainer legal rows to `accept`, and returns the last that it took.
    pub fn simplify(&self, mut row: Row, mut accept: impl FnMut(&Row) -> bool) -> Row {
        let mut offer = |row: &mut Row, changes: &[(usize, i64)]| {
            let changed = self.changed(row, changes);
            let is_taken = changed.has(self.is_legal) && accept(&changed);
            if is_taken {
                *row = changed;
            }
            is_taken
        };
        let unusual = |row: &Row| -> Vec<_> {
            let each =
                self.inputs.iter().map(|(&input, &slot)| (&self.subject.variables[input], slot));
            each.filter(|(variable, slot)| row.0[*slot] != variable.nominal).collect()
        };
        for (variable, slot) in unusual(&row) {
            offer(&mut row, &[(slot, variable.nominal)]);
        }
        let ranges: Vec<_> = (unusual(&row).into_iter())
            .filter_map(|(variable, slot)| match variable.values {
                Values::Range { low, high, step } => {
                    Some(Movable { slot, nominal: variable.nominal, range: low..=high, step })
                }
                _ => None,
            })
            .collect();
        for (index, &Movable { slot, nominal, step, .. }) in ranges.iter().enumerate() {
            // Inputs that are compared can only move together.
            let later = &ranges[index + 1..ranges.len().min(index + 5)];
            let all = Some(later).filter(|later| later.len() > 1);
            for partners in [&[][..]].into_iter().chain(later.chunks(1)).chain(all) {
                let start = row.clone();
                let distance = i128::from(nominal) - i128::from(start.0[slot]);
                furthest(distance.abs() / i128::from(step), |steps| {
                    let shift = steps * i128::from(step) * distance.signum();
                    let mut changes = vec![(slot, (i128::from(start.0[slot]) + shift) as i64)];
                    for Movable { slot: other, range, step: other_step, .. } in partners {
                        match i64::try_from(i128::from(start.0[*other]) + shift) {
                            Ok(word) if range.contains(&word) && step % other_step == 0 => {
                                changes.push((*other, word));
                            }
                            _ => return false,
                        }
                    }
                    offer(&mut row, &changes)
                });
            }
        }
        row
    }

    /// A plain row that has these signals, as this one has.
    pub fn plain(&self, row: Row, wanted: &[Signal]) -> Row {
        self.simplify(row, |row| wanted.iter().all(|&signal| row.has(signal)))
    }

    /// The call as a spec would write it, with the inputs that these conditions read and any
    /// other that is not nominal.
    pub(crate) fn spell_call<'e>(
        &self,
        row: &Row,
        conditions: impl IntoIterator<Item = &'e Expression>,
    ) -> String {
        let subject = self.subject;
        let read: Vec<_> = conditions.into_iter().flat_map(inputs).collect();
        let is_shown = |input: usize| {
            self.inputs.len() <= 6 && !subject.is_passed_on[input]
                || read.contains(&input)
                || row.0[self.inputs[&input]] != subject.variables[input].nominal
        };
        let spread = &subject.action.input_spread;
        let shown = self.inputs.keys().copied().filter(|&at| is_shown(at));
        let shown: std::collections::BTreeSet<_> = shown.map(|at| spread.written(at)).collect();
        let value = |at: usize| {
            if self.inputs.contains_key(&at) { self.value(at, row) } else { subject.nominal(at) }
        };
        let arguments: Vec<_> = (shown.into_iter())
            .map(|input| {
                let value = spread.gather(input, value).spell(subject.job.model);
                format!("{}: {value}", subject.action.inputs[input].header.name)
            })
            .collect();
        format!("{}({})", subject.action.header.name, arguments.join(", "))
    }
}

/// Bisects for a long move that is taken, of at most `most` steps. Most inputs cannot move at all.
fn furthest(most: i128, mut is_taken: impl FnMut(i128) -> bool) {
    let Some(mut taken) = [1, 2].into_iter().find(|&steps| steps <= most && is_taken(steps)) else {
        return;
    };
    let mut refused = if is_taken(most) { taken } else { most };
    while refused - taken > 1 {
        let middle = taken.midpoint(refused);
        if is_taken(middle) { taken = middle } else { refused = middle }
    }
}
