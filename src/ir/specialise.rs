//! Simplifies nodes for what is known of their slots: online partial evaluation (Jones, Gomard and
//! Sestoft, "Partial evaluation and automatic program generation", 1993), over intervals.
//!
//! The result has the same word or the same fault as the node. So a part whose word is known still
//! stays if it may fault.

use super::bounds::{ANY, Bounds, TRUTH, sure_bounds, sure_truth};
use super::{Blank, Node};
use crate::model::{Comparison, Need, Operation, Site};

/// A simplified node, and what is known of it.
#[derive(Clone)]
pub(crate) struct Known {
    pub node: Node,
    bounds: Bounds,
    may_fault: bool,
    /// As a condition, it holds just where this is met.
    threshold: Option<Need>,
    blank: Option<Blank>,
}

impl Known {
    fn new(node: Node, bounds: Bounds, may_fault: bool) -> Self {
        let node =
            if bounds[0] == bounds[1] && !may_fault { Node::Constant(bounds[0]) } else { node };
        Self { node, bounds, may_fault, threshold: None, blank: None }
    }

    pub fn constant(word: i64) -> Self {
        Self::new(Node::Constant(word), [word; 2], false)
    }

    pub fn slot(slot: usize, bounds: Bounds, blank: Option<Blank>) -> Self {
        let threshold = (bounds[0] >= 0).then_some(Need { leaf: slot, least: 1 });
        Self { threshold, blank, ..Self::new(Node::Slot(slot), bounds, false) }
    }

    pub fn unknown(slot: usize) -> Self {
        Self::slot(slot, ANY, None)
    }

    /// Something that costs nothing to read again: itself, or else a new step, which `read` reads.
    pub fn shared(mut self, steps: &mut Vec<Node>, read: impl Fn(usize) -> Node) -> Self {
        if !self.node.is_at_hand() {
            steps.push(std::mem::replace(&mut self.node, read(steps.len())));
        }
        if self.bounds[0] == self.bounds[1] {
            return Self::constant(self.bounds[0]);
        }
        Self { may_fault: false, ..self }
    }

    fn word(&self) -> Option<i64> {
        if let Node::Constant(word) = self.node { Some(word) } else { None }
    }

    fn is_truth(&self) -> bool {
        self.bounds[0] >= 0 && self.bounds[1] <= 1
    }
}

/// `slots` says what each slot is to be read as.
pub(crate) fn specialise(node: &Node, slots: &[Known]) -> Known {
    simplify(node, slots, &[])
}

fn simplify(node: &Node, slots: &[Known], locals: &[Known]) -> Known {
    let known = |node: &Node| simplify(node, slots, locals);
    match node {
        Node::Constant(word) => Known::constant(*word),
        Node::Slot(slot) => slots[*slot].clone(),
        Node::Local(step) => locals[*step].clone(),
        Node::Sequence(steps) => sequence(steps, slots),
        Node::Not(operand) => {
            let operand = known(operand);
            let is_zero = sure_truth(Comparison::Equal, operand.bounds, [0, 0]);
            Known::new(Node::Not(operand.node.into()), truth(is_zero), operand.may_fault)
        }
        Node::And(left, right) => logic(false, known(left), || known(right)),
        Node::Or(left, right) => logic(true, known(left), || known(right)),
        Node::If(condition, then, otherwise) => {
            let condition = known(condition);
            match condition.word() {
                Some(word) => known(if word != 0 { then } else { otherwise }),
                None => select(condition, known(then), known(otherwise)),
            }
        }
        Node::Compare(comparison, left, right) => compare(*comparison, known(left), known(right)),
        Node::Apply(operation, left, right, site) => {
            apply(*operation, known(left), known(right), *site)
        }
        Node::Member(value, words) => {
            let Known { node, bounds: [low, high], may_fault, .. } = known(value);
            let within = words.iter().filter(|word| (low..=high).contains(word)).count() as u64;
            let is_member = (within == 0 || within > high.abs_diff(low)).then_some(within > 0);
            Known::new(Node::Member(node.into(), words.clone()), truth(is_member), may_fault)
        }
        Node::CompareFloats(comparison, left, right) => {
            let node = |left, right| Node::CompareFloats(*comparison, left, right);
            binary(node, known(left), known(right), TRUTH)
        }
        Node::Text(operation, left, right) => {
            let bounds = if operation.is_condition() { TRUTH } else { ANY };
            let node = |left, right| Node::Text(operation.clone(), left, right);
            binary(node, known(left), known(right), bounds)
        }
    }
}

fn truth(holds: Option<bool>) -> Bounds {
    holds.map_or(TRUTH, |holds| [holds.into(); 2])
}

/// An operation that cannot itself fault.
fn binary(
    node: impl FnOnce(Box<Node>, Box<Node>) -> Node,
    left: Known,
    right: Known,
    bounds: Bounds,
) -> Known {
    Known::new(node(left.node.into(), right.node.into()), bounds, left.may_fault || right.may_fault)
}

fn sequence(written: &[Node], slots: &[Known]) -> Known {
    let (mut steps, mut locals, mut may_fault) = (Vec::new(), Vec::new(), false);
    for step in written {
        let known = simplify(step, slots, &locals);
        may_fault |= known.may_fault;
        locals.push(known.shared(&mut steps, Node::Local));
    }
    let result = locals.pop().expect("no sequence is empty");
    if !may_fault && !matches!(result.node, Node::Local(_)) {
        return result;
    }
    if result.node != Node::Local(steps.len() - 1) {
        steps.push(result.node);
    }
    Known::new(Node::Sequence(steps), result.bounds, may_fault)
}

/// An `or`, which a true operand decides, or an `and`, which a false one does.
fn logic(deciding: bool, left: Known, right: impl FnOnce() -> Known) -> Known {
    let decides = |side: &Known| side.word().map(|word| (word != 0) == deciding);
    if decides(&left) == Some(true) {
        return Known::constant(deciding.into());
    }
    let (right, node) = (right(), if deciding { Node::Or } else { Node::And });
    match (decides(&left), decides(&right)) {
        (Some(false), _) if right.is_truth() => right,
        (_, Some(false)) if left.is_truth() => left,
        (_, Some(true)) => binary(node, left, right, [deciding.into(); 2]),
        _ => binary(node, left, right, TRUTH),
    }
}

fn select(condition: Known, then: Known, otherwise: Known) -> Known {
    let is_blank_otherwise = condition.threshold.zip(then.blank).is_some_and(|(tested, blank)| {
        let is_unused = tested.leaf == blank.need.leaf && tested.least <= blank.need.least;
        is_unused && otherwise.word() == Some(blank.word)
    });
    if !condition.may_fault && (is_blank_otherwise || then.node == otherwise.node) {
        return then;
    }
    let bounds = [then.bounds[0].min(otherwise.bounds[0]), then.bounds[1].max(otherwise.bounds[1])];
    let may_fault = condition.may_fault || then.may_fault || otherwise.may_fault;
    let node = match (then.node, otherwise.node) {
        // A lack is rare, but the way to it may be hard to predict, so it is tested without a branch.
        (Node::Apply(operation @ Operation::Require(_), left, right, site), Node::Constant(0))
            if [&condition.node, &*left, &*right].iter().all(|node| node.is_at_hand()) =>
        {
            let or = |node, met| {
                Node::If(condition.node.clone().into(), node, Node::Constant(met).into())
            };
            Node::Apply(operation, or(left, 0).into(), or(right, 1).into(), site)
        }
        (then, otherwise) => Node::If(condition.node.into(), then.into(), otherwise.into()),
    };
    Known::new(node, bounds, may_fault)
}

fn compare(comparison: Comparison, left: Known, right: Known) -> Known {
    let bounds = truth(sure_truth(comparison, left.bounds, right.bounds));
    let threshold = match (comparison, &left.node, right.word()) {
        (Comparison::Greater, &Node::Slot(leaf), Some(word)) => {
            word.checked_add(1).map(|least| Need { leaf, least })
        }
        _ => None,
    };
    let node = |left, right| Node::Compare(comparison, left, right);
    Known { threshold, ..binary(node, left, right, bounds) }
}

fn apply(operation: Operation, left: Known, right: Known, site: Site) -> Known {
    let bounds = match (left.word(), right.word()) {
        (Some(x), Some(y)) => operation.apply(x, y).map(|word| [word; 2]),
        _ => sure_bounds(operation, left.bounds, right.bounds),
    };
    let node = |left, right| Node::Apply(operation, left, right, site);
    let result = binary(node, left, right, bounds.unwrap_or(ANY));
    Known { may_fault: result.may_fault || bounds.is_none(), ..result }
}
