//! Calls that come close to the boundary of a comparison between computed floats.
//!
//! Where an input is a float, the solver is asked for a call in a narrow band beside the boundary.
//! Where there is none, as when the inputs are stepped, each input in turn is moved as far toward
//! the boundary as bisection can take it, and the solver is then asked for a closer call.

use super::goals::Goals;
use crate::engine::interpret;
use crate::ir::Node;
use crate::model::{Arithmetic, Comparison, Expression, Operation, Place, Scalar, Site, Term};
use crate::solve::{Values, is_round};
use crate::space::requirements::{Found, Row, Signal};

/// The part of the limit by which a call keeps clear of it, so that a system may round otherwise.
const MARGIN: f64 = 1e-9;
/// Where both sides vary, the margin is a part of at least this.
const LEAST_SIZE: f64 = 1e-3;
const MOST_ROUNDS: usize = 32;

/// One side of a comparison's boundary.
struct Side {
    /// The lesser operand, then the greater.
    operands: [Node; 2],
    wanted: Signal,
}

fn is_computed(sides: [&Expression; 2]) -> bool {
    let calculates = |part: &Expression| {
        part.application().is_some() || matches!(part.place(), Some(Place::Output(_)))
    };
    sides.into_iter().flat_map(Expression::walk).any(calculates)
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
        if is_computed([lesser, greater]) && !self.float_slots([lesser, greater]).is_empty() {
            let is_in_band = self.is_in_band(&operands, [MARGIN, 4.0 * MARGIN]);
            if let found @ Found::Some(_) = self.find(&[wanted, is_in_band]) {
                return found;
            }
        }
        let side = Side { operands, wanted };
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

    /// A call on the boundary itself. Unless round inputs reach it, whether a call is on it turns on how
    /// the system rounds, and so it is no goal.
    pub(super) fn reach(
        &mut self,
        sides: [&Expression; 2],
        context: Signal,
    ) -> Found<(Signal, Row)> {
        let found = self.find_comparison(Comparison::Equal, sides[0], sides[1], context);
        if !is_computed(sides) {
            return found;
        }
        let Found::Some(found) = found else { return Found::None };
        let (signal, mut row) = self.visibly(found);
        let slots = self.float_slots(sides);
        if !slots.iter().all(|&slot| is_round(f64::from_bits(row.0[slot] as u64))) {
            return Found::None;
        }
        let pins: Vec<_> =
            slots.iter().map(|&at| self.has_word(Node::Slot(at), row.0[at])).collect();
        let signal = self.behaviour.signals.all(pins.into_iter().chain([signal]));
        self.behaviour.signals.complete(&mut row);
        Found::Some((signal, row))
    }

    /// The slots of the inputs that are floats, and that the sides may depend on.
    fn float_slots(&self, sides: [&Expression; 2]) -> Vec<usize> {
        let places = || sides.into_iter().flat_map(Expression::places);
        let is_read =
            |input| places().any(|it| it == Place::Input(input) || matches!(it, Place::Output(_)));
        let is_float = |input: usize| {
            matches!(self.behaviour.subject.variables[input].values, Values::Floats { .. })
        };
        let each =
            self.behaviour.inputs.iter().filter(|(input, _)| is_float(**input) && is_read(**input));
        each.map(|(_, &slot)| slot).collect()
    }

    /// That no computed float in these decisions' `when`s is a mere rounding away from its boundary.
    pub(super) fn is_clear(&mut self, decisions: &[usize]) -> Signal {
        let graph = &self.behaviour.subject.graph;
        let mut parts = Vec::new();
        for condition in decisions.iter().flat_map(|&at| &graph.decisions[at].written) {
            let is_comparison = matches!(condition.term, Term::Compare(..) | Term::InRange { .. });
            let operands = condition.operands();
            for &limit in
                operands.iter().skip(1).filter(|it| is_comparison && it.scalar == Scalar::Float)
            {
                let sides = [operands[0], limit];
                for sides in [sides, [limit, operands[0]]].into_iter().filter(|it| is_computed(*it))
                {
                    let nodes = sides.map(|side| self.behaviour.lower(side));
                    parts.push(!self.is_in_band(&nodes, [1e-30, MARGIN / 2.0]));
                }
            }
        }
        self.behaviour.signals.all(parts)
    }

    /// That the greater operand exceeds the lesser by between these parts of their size.
    fn is_in_band(&mut self, [lesser, greater]: &[Node; 2], [least, most]: [f64; 2]) -> Signal {
        let float = |number: f64| Node::Constant(number.to_bits() as i64);
        let apply = |operation, left, right| {
            Node::Apply(operation, Box::new(left), Box::new(right), Site::nowhere())
        };
        let size = match (lesser, greater) {
            (Node::Constant(0), _) | (_, Node::Constant(0)) => float(1.0),
            (&Node::Constant(word), _) | (_, &Node::Constant(word)) => {
                Node::Constant(word & i64::MAX)
            }
            _ => apply(
                Operation::FloatMax,
                apply(Operation::FloatAbs, lesser.clone(), float(0.0)),
                float(LEAST_SIZE),
            ),
        };
        let gap = apply(Operation::Float(Arithmetic::Subtract), greater.clone(), lesser.clone());
        let ends = [(Comparison::GreaterOrEqual, least), (Comparison::LessOrEqual, most)];
        let [wide, narrow] = ends.map(|(side, part)| {
            let end = apply(Operation::Float(Arithmetic::Multiply), size.clone(), float(part));
            Node::CompareFloats(side, Box::new(gap.clone()), Box::new(end))
        });
        self.behaviour.signals.holds(Node::and(wide, narrow))
    }

    fn words(&self, side: &Side, row: &Row) -> [i64; 2] {
        let word = |node| interpret(node, &row.0, &self.behaviour.signals.texts).unwrap_or(0);
        side.operands.each_ref().map(word)
    }

    /// How far the call is from the boundary, and how near it may come.
    fn gap(&self, side: &Side, row: &Row) -> (f64, f64) {
        let [lesser, greater] = self.words(side, row).map(|word| f64::from_bits(word as u64));
        let size = lesser.abs().min(greater.abs());
        (greater - lesser, MARGIN * if size == 0.0 { 1.0 } else { size })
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
