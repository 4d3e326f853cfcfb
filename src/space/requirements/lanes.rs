//! Evaluates signals for 64 calls at once: a truth is one word with a bit for each call, and a number
//! is an array. So thousands of changed specs run beside the original at a nanosecond or so for each.

use super::signals::{Definition, Signal, Signals};
use crate::ir::Node;
use crate::model::Comparison;

pub(crate) const LANES: usize = 64;

/// A word for each call.
pub(crate) type Column = [i64; LANES];

pub(crate) struct Lanes<'a> {
    signals: &'a Signals,
    watched: Vec<Signal>,
    /// The slots that the watched signals depend on, in order.
    needed: Vec<usize>,
    /// By slot.
    truths: Vec<u64>,
    columns: Vec<Option<Box<Column>>>,
    locals: Vec<Column>,
    /// The nodes that one evaluation visits, with a gate as an eighth.
    pub cost: u64,
}

fn mask(holds: impl Fn(usize) -> bool) -> u64 {
    (0..LANES).fold(0, |mask, lane| mask | u64::from(holds(lane)) << lane)
}

fn compare(comparison: Comparison, left: &Column, right: &Column) -> u64 {
    match comparison {
        Comparison::Equal => mask(|lane| left[lane] == right[lane]),
        Comparison::Less => mask(|lane| left[lane] < right[lane]),
        Comparison::Greater => compare(Comparison::Less, right, left),
        _ => !compare(comparison.opposite(), left, right),
    }
}

/// The lanes whose bits are set.
pub(crate) fn each_lane(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        lane
    })
}

impl<'a> Lanes<'a> {
    pub fn new(signals: &'a Signals, watched: Vec<Signal>) -> Self {
        let count = signals.definitions.len();
        let (mut is_needed, mut cost) = (vec![false; count], 0);
        watched.iter().for_each(|signal| is_needed[signal.slot] = true);
        for (slot, definition) in signals.definitions.iter().enumerate().rev() {
            if is_needed[slot] {
                definition.each_source(|source| is_needed[source] = true);
                cost += definition.node().map_or(1, |node| 8 * node.walk().count() as u64);
            }
        }
        let needed = (0..count).filter(|&slot| is_needed[slot]).collect();
        let (truths, columns) = (vec![0; count], vec![None; count]);
        Self { signals, watched, needed, truths, columns, locals: Vec::new(), cost: 1 + cost / 8 }
    }

    /// For each watched signal, the calls that have it. `inputs` has every free slot.
    pub fn evaluate<'c>(&mut self, inputs: impl Iterator<Item = (usize, &'c Column)>) -> Vec<u64> {
        inputs.for_each(|(slot, column)| self.store(slot, *column));
        for index in 0..self.needed.len() {
            let slot = self.needed[index];
            match &self.signals.definitions[slot] {
                Definition::Free(..) => {}
                Definition::Value(node) => {
                    let (mut column, faults) = self.word(node);
                    each_lane(faults).for_each(|lane| column[lane] = 0);
                    self.store(slot, column);
                }
                Definition::Holds(node) => {
                    let (holds, faults) = self.condition(node);
                    self.truths[slot] = holds & !faults;
                }
                Definition::Faults(node) => self.truths[slot] = self.word(node).1,
                Definition::All(parts) => {
                    self.truths[slot] = parts.iter().fold(!0, |all, &part| all & self.of(part));
                }
            }
        }
        self.watched.iter().map(|&signal| self.of(signal)).collect()
    }

    fn store(&mut self, slot: usize, column: Column) {
        self.truths[slot] = mask(|lane| column[lane] != 0);
        **self.columns[slot].get_or_insert_with(|| Box::new(column)) = column;
    }

    fn of(&self, signal: Signal) -> u64 {
        if signal.is_negated { !self.truths[signal.slot] } else { self.truths[signal.slot] }
    }

    /// Where it holds, which means nothing where it faults, and where it faults.
    fn condition(&mut self, node: &Node) -> (u64, u64) {
        match node {
            Node::Slot(slot) => (self.truths[*slot], 0),
            Node::Not(operand) => {
                let (holds, faults) = self.condition(operand);
                (!holds, faults)
            }
            Node::And(left, right) => {
                let [(left, early), (right, late)] = [left, right].map(|it| self.condition(it));
                (left & right, early | left & late)
            }
            Node::Or(left, right) => {
                let [(left, early), (right, late)] = [left, right].map(|it| self.condition(it));
                (left | right, early | !left & late)
            }
            Node::Compare(comparison, left, right) => {
                let ((left, early), (right, late)) = (self.word(left), self.word(right));
                (compare(*comparison, &left, &right), early | late)
            }
            Node::CompareFloats(comparison, left, right) => {
                let ((left, early), (right, late)) = (self.word(left), self.word(right));
                let [left, right] =
                    [left, right].map(|it| it.map(|word| word ^ (word >> 63 & i64::MAX)));
                (compare(*comparison, &left, &right), early | late)
            }
            Node::Member(operand, words) => {
                let (column, faults) = self.word(operand);
                (mask(|lane| words.binary_search(&column[lane]).is_ok()), faults)
            }
            _ => {
                let (column, faults) = self.word(node);
                (mask(|lane| column[lane] != 0), faults)
            }
        }
    }

    fn word(&mut self, node: &Node) -> (Column, u64) {
        match node {
            Node::Constant(word) => ([*word; LANES], 0),
            Node::Slot(slot) if let Some(column) = &self.columns[*slot] => (**column, 0),
            Node::Local(step) => (self.locals[*step], 0),
            Node::Sequence(steps) => {
                let mut faults = 0;
                for step in steps {
                    let (column, own) = self.word(step);
                    self.locals.push(column);
                    faults |= own;
                }
                let last = self.locals.pop().unwrap_or([0; LANES]);
                self.locals.clear();
                (last, faults)
            }
            Node::If(condition, then, otherwise) => {
                let (holds, early) = self.condition(condition);
                let ((then, first), (mut column, second)) = (self.word(then), self.word(otherwise));
                each_lane(holds).for_each(|lane| column[lane] = then[lane]);
                (column, early | holds & first | !holds & second)
            }
            Node::Apply(operation, left, right, _) => {
                let ((mut column, early), (right, late)) = (self.word(left), self.word(right));
                let mut faults = early | late;
                for (lane, word) in column.iter_mut().enumerate() {
                    let result = operation.apply(*word, right[lane]);
                    faults |= u64::from(result.is_none()) << lane;
                    *word = result.unwrap_or(0);
                }
                (column, faults)
            }
            Node::Text(operation, left, right) => {
                let ((mut column, early), (right, late)) = (self.word(left), self.word(right));
                for lane in each_lane(!(early | late)) {
                    column[lane] = operation.apply(column[lane], right[lane], &self.signals.texts);
                }
                (column, early | late)
            }
            _ => {
                let (holds, faults) = self.condition(node);
                (std::array::from_fn(|lane| (holds >> lane & 1) as i64), faults)
            }
        }
    }
}
