//! Calls that come close to the boundary of a comparison between computed floats.
//!
//! The solver knows float arithmetic only at samples, so its witness may lie anywhere on the right
//! side. Each input in turn is moved as far toward the boundary as bisection can take it, and the
//! solver is then asked for a closer call, which may need several inputs to move at once.

use super::goals::Goals;
use crate::engine::interpret;
use crate::ir::Node;
use crate::model::{Comparison, Expression, Scalar};
use crate::solve::Values;
use crate::space::requirements::{Found, Row, Signal};

/// The part of the limit by which a call keeps clear of it, so that a system may round otherwise.
const MARGIN: f64 = 1e-9;
const MOST_ROUNDS: usize = 32;

/// One side of a comparison's boundary.
struct Side {
    /// The lesser operand, then the greater.
    operands: [Node; 2],
    wanted: Signal,
    margin: f64,
}

impl Goals<'_> {
    /// A call in the context in which `lesser` is below `greater`, by as little as can be found.
    pub(super) fn approach(
        &mut self,
        [lesser, greater]: [&Expression; 2],
        context: Signal,
    ) -> Found<(Signal, Row)> {
        let found = self.find_comparison(Comparison::Less, lesser, greater, context);
        let Found::Some(found) = found else { return found };
        let (wanted, mut row) = self.visibly(found);
        let operands = [lesser, greater].map(|operand| self.behaviour.lower(operand));
        let side = Side { operands, wanted, margin: MARGIN };
        for _ in 0..MOST_ROUNDS {
            row = self.climb(&side, row);
            let Some(closer) = self.closer(&side, &row) else { break };
            row = closer;
        }
        let words = self.words(&side, &row);
        let pins = [0, 1].map(|at| self.has_word(side.operands[at].clone(), words[at]));
        let signal = self.behaviour.signals.all(pins.into_iter().chain([wanted]));
        self.behaviour.signals.complete(&mut row);
        Found::Some((signal, row))
    }

    /// A call on the boundary itself, for when the solver's samples have none.
    pub(super) fn reach(
        &mut self,
        [value, limit]: [&Expression; 2],
        context: Signal,
    ) -> Found<(Signal, Row)> {
        let [is_equal, is_below] = [Comparison::Equal, Comparison::LessOrEqual].map(|comparison| {
            let comparison = Expression::compare(comparison, value.clone(), limit.clone());
            let holds = self.behaviour.truth(&comparison).holds;
            self.behaviour.signals.all([context, holds])
        });
        let operands = [value, limit].map(|operand| self.behaviour.lower(operand));
        let Found::Some((wanted, row)) = self.find(&[is_below]) else { return Found::Unknown };
        let row = self.climb(&Side { operands, wanted, margin: 0.0 }, row);
        if row.has(is_equal) { Found::Some((is_equal, row)) } else { Found::Unknown }
    }

    fn words(&self, side: &Side, row: &Row) -> [i64; 2] {
        let word = |node| interpret(node, &row.0, &self.behaviour.signals.texts).unwrap_or(0);
        side.operands.each_ref().map(word)
    }

    /// How far the call is from the boundary, and how near it may come.
    fn gap(&self, side: &Side, row: &Row) -> (f64, f64) {
        let [lesser, greater] = self.words(side, row).map(|word| f64::from_bits(word as u64));
        let size = lesser.abs().min(greater.abs());
        (greater - lesser, side.margin * if size == 0.0 { 1.0 } else { size })
    }

    fn climb(&self, side: &Side, mut row: Row) -> Row {
        let behaviour = &self.behaviour;
        behaviour.signals.complete(&mut row);
        let was_bad = row.has(behaviour.any_bad);
        let gap = |row: &Row| {
            let is_allowed = row.has(behaviour.is_legal)
                && row.has(side.wanted)
                && row.has(behaviour.any_bad) == was_bad;
            let (gap, least) = self.gap(side, row);
            if is_allowed && gap >= least { gap } else { f64::INFINITY }
        };
        for (&input, &slot) in &behaviour.inputs {
            let is_float = behaviour.subject.action.inputs[input].declared.scalar == Scalar::Float;
            let values = &behaviour.subject.variables[input].values;
            for direction in [-1, 1] {
                let (start, mut moved) = (self.gap(side, &row).0, row.clone());
                let mut best = start;
                // Small moves of a float near zero change nothing, so a move need only do no harm.
                for stride in (0..64).rev().map(|power| direction * (1_i128 << power)) {
                    let Some(word) = stepped(values, is_float, moved.0[slot], stride) else {
                        continue;
                    };
                    let candidate = behaviour.changed(&moved, &[(slot, word)]);
                    let left = gap(&candidate);
                    if left <= best {
                        (best, moved) = (left, candidate);
                    }
                }
                if best < start {
                    row = moved;
                }
            }
        }
        row
    }

    /// A call that the solver finds between this one's operands.
    fn closer(&mut self, side: &Side, row: &Row) -> Option<Row> {
        let ((gap, least), words) = (self.gap(side, row), self.words(side, row));
        if gap < 2.0 * least {
            return None;
        }
        let limit = side.operands.iter().position(|node| matches!(node, Node::Constant(_)))?;
        let [own, limit_value] = [1 - limit, limit].map(|at| f64::from_bits(words[at] as u64));
        let toward = (limit_value - own).signum();
        [0.5, 0.0].into_iter().find_map(|part| {
            let ends = [own + toward * (gap * part + least), limit_value - toward * least];
            let (signals, query) = (&self.behaviour.signals, &mut self.query);
            let node = query.call.node(signals, &mut query.solver, &side.operands[1 - limit]);
            let compare = |comparison, end: f64| {
                let end = Node::Constant((end + 0.0).to_bits() as i64);
                Node::CompareFloats(comparison, Box::new(node.clone()), Box::new(end))
            };
            let within = Node::and(
                compare(Comparison::GreaterOrEqual, ends[0].min(ends[1])),
                compare(Comparison::LessOrEqual, ends[0].max(ends[1])),
            );
            let wanted = [
                query.literal(signals, self.behaviour.is_legal),
                query.literal(signals, side.wanted),
                query.literal(signals, self.behaviour.any_bad.is(row.has(self.behaviour.any_bad))),
                query.solver.holds(&within),
            ];
            query.solve(signals, &wanted).some()
        })
    }
}

/// The value that lies so many places from `word`, in order of size.
fn stepped(values: &Values, is_float: bool, word: i64, places: i128) -> Option<i64> {
    // Negative floats run backwards as integers.
    let ordered = |word: i64| if is_float && word < 0 { i64::MIN - word } else { word };
    match *values {
        Values::Range { low, high, step } => {
            let moved = i128::from(word).checked_add(places.checked_mul(step.into())?)?;
            i64::try_from(moved).ok().filter(|moved| (low..=high).contains(moved))
        }
        Values::Floats { low, high, .. } => {
            let moved =
                ordered(i64::try_from(i128::from(ordered(word)) + places).ok()?.max(-i64::MAX));
            (low..=high).contains(&f64::from_bits(moved as u64)).then_some(moved)
        }
        Values::Listed(ref words) if places.unsigned_abs() < words.len() as u128 => {
            let mut words = words.clone();
            words.sort_unstable_by_key(|&word| ordered(word));
            let position = words.iter().position(|&other| other == word)? as i128 + places;
            words.get(usize::try_from(position).ok()?).copied()
        }
        Values::Listed(_) | Values::Strings { .. } => None,
    }
}
