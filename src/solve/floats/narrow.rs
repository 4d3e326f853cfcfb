//! Narrows an interval for each node, forward and backward through the terms, and loses no solution
//! (the HC4 algorithm of Benhamou and others, "Revising hull and box consistency", 1999).
//!
//! Integers are held as floats too. Whatever may have been rounded is widened by one place.

use super::problem::{Constraint, Kind, Problem};
use crate::model::{Arithmetic, Comparison, Operation};
use crate::solve::Values;
use crate::solve::intervals::Interval;
use crate::solve::terms::Relation;

/// Below this, every integer is a float.
pub(super) const EXACT: f64 = (1_u64 << 53) as f64;
const MOST_PASSES: usize = 64;
/// Another pass is made if some interval has shrunk to less than this share.
const PROGRESS: f64 = 0.99;

impl Interval {
    const WORDS: Self = Self { low: i64::MIN as f64, high: i64::MAX as f64 };

    pub(super) fn of_word(word: i64, is_float: bool) -> Self {
        match is_float {
            true => Self::around([f64::from_bits(word as u64)]),
            false => Self::around([word as f64]).safe(),
        }
    }

    /// Half of it, which cannot overflow.
    pub(super) fn radius(self) -> f64 {
        self.high / 2.0 - self.low / 2.0
    }

    fn is_empty(self) -> bool {
        self.low > self.high
    }

    pub(super) fn is_point(self) -> bool {
        self.low == self.high
    }

    pub(super) fn meet(self, other: Self) -> Self {
        Self { low: self.low.max(other.low), high: self.high.min(other.high) }
    }

    fn hull(parts: impl IntoIterator<Item = Self>) -> Self {
        Self::around(parts.into_iter().filter(|it| !it.is_empty()).flat_map(|it| [it.low, it.high]))
    }

    fn widened(self) -> Self {
        Self { low: self.low.next_down(), high: self.high.next_up() }
    }

    /// For integers, which are rounded only where they are large.
    fn safe(self) -> Self {
        if self.low > -EXACT && self.high < EXACT { self } else { self.widened() }
    }

    fn negated(self) -> Self {
        Self { low: -self.high, high: -self.low }
    }

    fn apply(self, operator: Arithmetic, other: Self) -> Self {
        Self::image(Operation::Float(operator), self, other).widened()
    }

    /// The part of this that gives the product when it is multiplied by the other factor.
    fn factor(self, product: Self, other: Self) -> Self {
        if product.contains(0.0) && other.contains(0.0) {
            return self;
        }
        let positive = Self { low: 0_f64.next_up(), high: f64::INFINITY };
        let halves = [positive, positive.negated()].map(|half| half.meet(other));
        let halves = halves.into_iter().filter(|half| !half.is_empty());
        Self::hull(halves.map(|half| product.apply(Arithmetic::Divide, half).meet(self)))
    }

    /// The part of this whose size is in the other.
    fn of_size(self, size: Self) -> Self {
        Self::hull([size, size.negated()].map(|side| side.meet(self)))
    }
}

/// The operation on floats that an operation on integers agrees with, as far as floats are exact.
fn on_floats(operation: Operation) -> Option<Operation> {
    use Arithmetic::{Add, Divide, Multiply, Subtract};
    match operation {
        Operation::Integer(operator @ (Add | Subtract | Multiply)) => {
            Some(Operation::Float(operator))
        }
        Operation::Abs => Some(Operation::FloatAbs),
        Operation::Min => Some(Operation::FloatMin),
        Operation::Max => Some(Operation::FloatMax),
        Operation::ToFloat => Some(Operation::Float(Divide)),
        _ => operation.yields_float().then_some(operation),
    }
}

fn forward(operation: Operation, [left, right]: [Interval; 2], is_square: bool) -> Interval {
    let Some(own) = on_floats(operation) else {
        let size = |it: Interval| it.low.abs().max(it.high.abs());
        return match operation {
            _ if [left, right].iter().all(|it| it.is_point() && size(*it) < EXACT) => {
                let word = operation.apply(left.low as i64, right.low as i64);
                word.map_or(Interval::around([]), |word| Interval::of_word(word, false))
            }
            Operation::Integer(Arithmetic::Divide) => {
                let real = left.apply(Arithmetic::Divide, right);
                Interval { low: real.low.trunc(), high: real.high.trunc() }
            }
            Operation::Integer(Arithmetic::Remainder) => {
                Interval::around([left.low, 0.0, left.high])
                    .of_size(Interval::around([0.0, size(right)]))
            }
            Operation::Integer(Arithmetic::BitAnd) if right.low >= 0.0 => {
                Interval::around([0.0, right.high])
            }
            Operation::Integer(Arithmetic::ShiftRight) => {
                Interval::around([left.low, 0.0, left.high])
            }
            _ => Interval::WORDS,
        };
    };
    let image = if is_square {
        let size = Interval::image(Operation::FloatAbs, left, right);
        Interval::image(own, size, size)
    } else {
        Interval::image(own, left, right)
    };
    if operation.yields_float() { image } else { image.safe() }
}

/// What is left of the operands, given the result.
fn backward(
    operation: Operation,
    result: Interval,
    [x, y]: [Interval; 2],
    is_square: bool,
) -> [Interval; 2] {
    use Arithmetic::{Add, Divide, Multiply, Subtract};
    let real = result.widened();
    let least = |own: Interval, other: Interval, result: Interval| match other.low > result.high {
        true => result,
        false => Interval { low: result.low, high: own.high },
    };
    match on_floats(operation) {
        Some(Operation::Float(Add)) => [real.apply(Subtract, y), real.apply(Subtract, x)],
        Some(Operation::Float(Subtract)) => [real.apply(Add, y), x.apply(Subtract, real)],
        Some(Operation::Float(Multiply)) if is_square => {
            [x.of_size(Interval::image(Operation::Sqrt, real, real).widened()); 2]
        }
        Some(Operation::Float(Multiply)) => [x.factor(real, y), y.factor(real, x)],
        Some(Operation::Float(Divide)) if real.radius().is_finite() => {
            [real.apply(Multiply, y), y.factor(x, real)]
        }
        Some(Operation::FloatAbs) => [x.of_size(result), y],
        Some(Operation::FloatMin) => [least(x, y, result), least(y, x, result)],
        Some(Operation::FloatMax) => {
            let [x, y, result] = [x, y, result].map(Interval::negated);
            [least(x, y, result), least(y, x, result)].map(Interval::negated)
        }
        Some(Operation::Sqrt) => {
            let square = real.apply(Multiply, real);
            [Interval { low: square.low.max(0.0), ..square }, y]
        }
        _ => [x, y],
    }
}

/// What is left of two sides that are compared.
fn compared(comparison: Comparison, [x, y]: [Interval; 2], is_float: bool) -> [Interval; 2] {
    let before = |end: f64| match is_float {
        true => end.next_down(),
        false => end - f64::from(end.abs() < EXACT),
    };
    let after = |end: f64| -before(-end);
    let without = |own: Interval, other: Interval| Interval {
        low: if other.is_point() && own.low == other.low { after(own.low) } else { own.low },
        high: if other.is_point() && own.high == other.low { before(own.high) } else { own.high },
    };
    match comparison {
        Comparison::Equal => [y, x],
        Comparison::NotEqual => [without(x, y), without(y, x)],
        Comparison::Less => {
            [Interval { high: before(y.high), ..x }, Interval { low: after(x.low), ..y }]
        }
        Comparison::LessOrEqual => [Interval { high: y.high, ..x }, Interval { low: x.low, ..y }],
        Comparison::Greater | Comparison::GreaterOrEqual => {
            let mirrored = match comparison {
                Comparison::Greater => Comparison::Less,
                _ => Comparison::LessOrEqual,
            };
            let [y, x] = compared(mirrored, [y, x], is_float);
            [x, y]
        }
    }
}

/// The part of an interval from the first of some values in it to the last.
fn of_values(values: &Values, is_float: bool, within: Interval) -> Interval {
    match *values {
        Values::Floats { low, high, .. } => within.meet(Interval { low, high }),
        Values::Listed(ref words) => {
            Interval::hull(words.iter().map(|&word| Interval::of_word(word, is_float).meet(within)))
        }
        Values::Range { low, high, step } => {
            let whole = Interval::around([low as f64, high as f64]).safe();
            let within = within.meet(whole);
            if step == 1
                || whole.radius() > EXACT / 8.0
                || whole != whole.safe()
                || within.is_empty()
            {
                return within;
            }
            let [first, last] = [within.low.ceil(), within.high.floor()].map(|end| end as i64);
            let [first, last] =
                [first + (low - first).rem_euclid(step), last - (last - low).rem_euclid(step)];
            Interval { low: first as f64, high: last as f64 }
        }
        Values::Strings { .. } => within,
    }
}

impl Problem {
    /// An interval for each node that holds all its values.
    pub(super) fn whole(&self) -> Vec<Interval> {
        let each = self.nodes.iter().map(|node| match node.kind {
            Kind::Constant(word) => Interval::of_word(word, node.is_float),
            _ if node.is_float => Interval::FINITE,
            _ => Interval::WORDS,
        });
        each.collect()
    }

    /// False if no solution is left.
    pub(super) fn narrow(&self, bounds: &mut [Interval], work: &mut u64) -> bool {
        for _ in 0..MOST_PASSES {
            *work = work.saturating_sub((self.nodes.len() + self.constraints.len()) as u64);
            match self.pass(bounds) {
                None => return false,
                Some(false) => break,
                Some(true) => {}
            }
        }
        true
    }

    /// Whether it made progress, or `None` if no solution is left.
    fn pass(&self, bounds: &mut [Interval]) -> Option<bool> {
        let mut has_shrunk = false;
        let mut cut = |bounds: &mut [Interval], at: usize, to: Interval| {
            let mut new = bounds[at].meet(to);
            if !self.nodes[at].is_float {
                new = Interval { low: new.low.ceil(), high: new.high.floor() };
            }
            has_shrunk |= new.radius() < bounds[at].radius() * PROGRESS;
            bounds[at] = new;
            (!new.is_empty()).then_some(())
        };
        let is_square = |operation, [left, right]: [usize; 2]| {
            left == right && on_floats(operation) == Some(Operation::Float(Arithmetic::Multiply))
        };
        for (at, node) in self.nodes.iter().enumerate() {
            let new = match node.kind {
                Kind::Constant(_) => continue,
                Kind::Variable(own) => {
                    of_values(&self.variables[own].values, node.is_float, bounds[at])
                }
                Kind::Apply(operation, operands) => forward(
                    operation,
                    operands.map(|it| bounds[it]),
                    is_square(operation, operands),
                ),
            };
            cut(bounds, at, new)?;
        }
        for &Constraint { relation, operands, .. } in &self.constraints {
            let sides = operands.map(|it| bounds[it]);
            let new = match relation {
                Relation::Compare(it) => compared(it, sides, self.nodes[operands[0]].is_float),
                Relation::Overflows(operation) => {
                    let image = forward(operation, sides, false);
                    (image != image.finite()).then_some(sides)?
                }
            };
            operands.into_iter().zip(new).try_for_each(|(at, new)| cut(bounds, at, new))?;
        }
        for (at, node) in self.nodes.iter().enumerate().rev() {
            if let Kind::Apply(operation, operands) = node.kind {
                let sides = operands.map(|it| bounds[it]);
                let new = backward(operation, bounds[at], sides, is_square(operation, operands));
                operands.into_iter().zip(new).try_for_each(|(at, new)| cut(bounds, at, new))?;
            }
        }
        Some(has_shrunk)
    }
}
