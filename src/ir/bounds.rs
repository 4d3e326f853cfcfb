//! What the least and the greatest values of operands settle about a result.

use crate::model::{Arithmetic, Comparison, Operation};

/// The least and the greatest word.
pub(crate) type Bounds = [i64; 2];

pub(super) const ANY: Bounds = [i64::MIN, i64::MAX];
pub(super) const TRUTH: Bounds = [0, 1];

/// Whether a comparison of signed words holds, if their bounds decide that.
pub(super) fn sure_truth(comparison: Comparison, left: Bounds, right: Bounds) -> Option<bool> {
    use std::cmp::Ordering::{Equal, Greater, Less};
    let ([least, most], [other_least, other_most]) = (left, right);
    let possible = [
        (Less, least < other_most),
        (Equal, least <= other_most && other_least <= most),
        (Greater, most > other_least),
    ];
    let gives = |truth| possible.iter().any(|&(order, is)| is && comparison.holds(order) == truth);
    (!(gives(true) && gives(false))).then(|| gives(true))
}

/// The bounds of an operation's result, if those of its operands show that it cannot fault.
pub(super) fn sure_bounds(operation: Operation, left: Bounds, right: Bounds) -> Option<Bounds> {
    use Arithmetic::{Add, Multiply, Subtract};
    let corners = || {
        let each = left.into_iter().flat_map(|x| right.map(|y| operation.apply(x, y)));
        each.collect::<Option<Vec<_>>>()
    };
    match operation {
        Operation::Integer(Add | Subtract | Multiply) | Operation::Min | Operation::Max => {
            let corners = corners()?;
            Some([*corners.iter().min()?, *corners.iter().max()?])
        }
        Operation::Require(_) if right[0] > 0 => corners().map(|_| [0, 0]),
        _ => None,
    }
}
