//! How far a row is from meeting an arithmetic constraint, so that a repair can walk toward it: the
//! branch distance of Korel, "Automated software test data generation", 1990.

use crate::ir::Node;
use crate::model::{Arithmetic, Comparison, Operation, Site};

/// Among fewer factors, trying each cell does as well.
const FEWEST_FACTORS: usize = 5;

/// A node that is zero where the condition holds, if it is arithmetic over many factors.
pub(super) fn guide(condition: &Node, factors: usize) -> Option<Node> {
    let site = condition.walk().find_map(|node| match node {
        Node::Apply(Operation::Integer(_), .., site) => Some(*site),
        _ => None,
    })?;
    (factors >= FEWEST_FACTORS).then(|| distance(condition, true, site))
}

fn distance(condition: &Node, wanted: bool, site: Site) -> Node {
    let apply = |how, left, right| Node::Apply(how, Box::new(left), Box::new(right), site);
    let [add, subtract] = [Arithmetic::Add, Arithmetic::Subtract].map(Operation::Integer);
    match condition {
        Node::Not(operand) => distance(operand, !wanted, site),
        Node::And(left, right) | Node::Or(left, right) => {
            let needs_both = matches!(condition, Node::And(..)) == wanted;
            let [left, right] = [left, right].map(|side| distance(side, wanted, site));
            apply(if needs_both { add } else { Operation::Min }, left, right)
        }
        Node::Compare(comparison, left, right)
            if *comparison != if wanted { Comparison::NotEqual } else { Comparison::Equal } =>
        {
            let allows = |ordering| comparison.holds(ordering) == wanted;
            let is_lower_bound = allows(std::cmp::Ordering::Greater);
            let (less, more) = if is_lower_bound { (right, left) } else { (left, right) };
            let excess = apply(subtract, (**less).clone(), (**more).clone());
            if comparison.is_equality() {
                return apply(Operation::Abs, excess, Node::Constant(0));
            }
            let margin = Node::Constant((!allows(std::cmp::Ordering::Equal)).into());
            apply(Operation::Max, apply(add, excess, margin), Node::Constant(0))
        }
        _ => {
            let [then, otherwise] = [!wanted, wanted].map(|it| Box::new(Node::Constant(it.into())));
            Node::If(Box::new(condition.clone()), then, otherwise)
        }
    }
}
