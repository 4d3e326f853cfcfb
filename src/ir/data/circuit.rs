//! Straight-line code in which each word is worked out once, however many others read it.
//!
//! Equal steps are shared, and what the bounds of its operands settle takes no step at all. Every
//! step runs, so one that may fault is made to wait for the condition under which it was written.

use rustc_hash::FxHashMap;

use crate::ir::bounds::{ANY, Bounds, TRUTH, sure_bounds, sure_truth};
use crate::ir::{Node, TextOperation};
use crate::model::{Arithmetic, Comparison, Operation, Site};

/// Cranelift takes seconds over a function of more steps.
const MOST_STEPS: usize = 200_000;
/// Steps that are asked for count too when they fold away, since asking takes time.
const MOST_REQUESTS: usize = 50_000_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Wire {
    Constant(i64),
    Step(usize),
}

pub(super) const NO: Wire = Wire::Constant(0);
pub(super) const YES: Wire = Wire::Constant(1);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Gate {
    Slot(usize),
    Not(Wire),
    And(Wire, Wire),
    Or(Wire, Wire),
    Select { condition: Wire, then: Wire, otherwise: Wire },
    Compare(Comparison, Wire, Wire),
    CompareFloats(Comparison, Wire, Wire),
    Apply { operation: Operation, left: Wire, right: Wire, path: Wire },
}

struct Step {
    node: Node,
    bounds: Bounds,
    may_fault: bool,
}

pub(super) struct Circuit {
    steps: Vec<Step>,
    known: FxHashMap<Gate, Wire>,
    requests: usize,
    /// Whether what is being added now is reached.
    pub path: Wire,
}

impl Wire {
    fn node(self) -> Node {
        match self {
            Self::Constant(word) => Node::Constant(word),
            Self::Step(step) => Node::Local(step),
        }
    }

    fn boxed(self) -> Box<Node> {
        Box::new(self.node())
    }

    pub fn count(count: usize) -> Self {
        Self::Constant(count as i64)
    }
}

impl Circuit {
    pub fn new() -> Self {
        Self { steps: Vec::new(), known: FxHashMap::default(), requests: 0, path: YES }
    }

    /// Once it is, what it yields means nothing.
    pub fn is_too_large(&self) -> bool {
        self.steps.len() > MOST_STEPS || self.requests > MOST_REQUESTS
    }

    pub fn count_request(&mut self) {
        self.requests += 1;
    }

    /// Taking an expression apart costs as much as many requests for gates.
    pub fn count_expression(&mut self) {
        self.requests += 16;
    }

    pub fn bounds(&self, wire: Wire) -> Bounds {
        match wire {
            Wire::Constant(word) => [word; 2],
            Wire::Step(step) => self.steps[step].bounds,
        }
    }

    /// Takes the caller's word for it that a wire lies within these bounds.
    pub fn assume(&mut self, wire: Wire, [low, high]: Bounds) -> Wire {
        if let Wire::Step(step) = wire {
            let known = &mut self.steps[step].bounds;
            *known = [known[0].max(low), known[1].min(high)];
        }
        wire
    }

    fn push(&mut self, node: Node, bounds: Bounds, may_fault: bool) -> Wire {
        if self.is_too_large() {
            return NO;
        }
        self.steps.push(Step { node, bounds, may_fault });
        Wire::Step(self.steps.len() - 1)
    }

    fn share(&mut self, gate: Gate, bounds: Bounds, node: impl FnOnce() -> Node) -> Wire {
        self.known.get(&gate).copied().unwrap_or_else(|| {
            let may_fault = matches!(gate, Gate::Apply { path, .. } if path != NO);
            let wire = self.push(node(), bounds, may_fault);
            self.known.insert(gate, wire);
            wire
        })
    }

    /// A word from outside, which cannot fault.
    pub fn read(&mut self, node: Node) -> Wire {
        match node {
            Node::Constant(word) => Wire::Constant(word),
            Node::Slot(slot) => self.share(Gate::Slot(slot), ANY, || node),
            _ => self.push(node, ANY, false),
        }
    }

    pub fn not(&mut self, wire: Wire) -> Wire {
        match wire {
            Wire::Constant(word) => Wire::Constant((word == 0).into()),
            _ => self.share(Gate::Not(wire), TRUTH, || Node::Not(wire.boxed())),
        }
    }

    pub fn and(&mut self, left: Wire, right: Wire) -> Wire {
        match (left, right) {
            (NO, _) | (_, NO) => NO,
            (YES, other) | (other, YES) => other,
            _ if left == right => left,
            _ => {
                self.share(Gate::And(left, right), TRUTH, || Node::And(left.boxed(), right.boxed()))
            }
        }
    }

    pub fn or(&mut self, left: Wire, right: Wire) -> Wire {
        match (left, right) {
            (YES, _) | (_, YES) => YES,
            (NO, other) | (other, NO) => other,
            _ if left == right => left,
            _ => self.share(Gate::Or(left, right), TRUTH, || Node::Or(left.boxed(), right.boxed())),
        }
    }

    pub fn implies(&mut self, left: Wire, right: Wire) -> Wire {
        let unless = self.not(left);
        self.or(unless, right)
    }

    pub fn select(&mut self, condition: Wire, then: Wire, otherwise: Wire) -> Wire {
        match (condition, then, otherwise) {
            (NO, ..) => otherwise,
            (Wire::Constant(_), ..) => then,
            _ if then == otherwise => then,
            (_, YES, NO) if self.bounds(condition) == TRUTH => condition,
            _ => {
                let [first, second] = [then, otherwise].map(|side| self.bounds(side));
                let bounds = [first[0].min(second[0]), first[1].max(second[1])];
                let node = || Node::If(condition.boxed(), then.boxed(), otherwise.boxed());
                self.share(Gate::Select { condition, then, otherwise }, bounds, node)
            }
        }
    }

    /// Of signed words.
    pub fn compare(&mut self, comparison: Comparison, left: Wire, right: Wire) -> Wire {
        if left == right {
            return Wire::Constant(comparison.holds(std::cmp::Ordering::Equal).into());
        }
        if let Some(holds) = sure_truth(comparison, self.bounds(left), self.bounds(right)) {
            return Wire::Constant(holds.into());
        }
        let node = || Node::Compare(comparison, left.boxed(), right.boxed());
        self.share(Gate::Compare(comparison, left, right), TRUTH, node)
    }

    pub fn compare_floats(&mut self, comparison: Comparison, left: Wire, right: Wire) -> Wire {
        if let (Wire::Constant(x), Wire::Constant(y)) = (left, right) {
            let [x, y] = [x, y].map(|word| f64::from_bits(word as u64));
            return Wire::Constant(comparison.holds(x.total_cmp(&y)).into());
        }
        let node = || Node::CompareFloats(comparison, left.boxed(), right.boxed());
        self.share(Gate::CompareFloats(comparison, left, right), TRUTH, node)
    }

    pub fn text(&mut self, operation: TextOperation, left: Wire, right: Wire) -> Wire {
        let bounds = if operation.is_condition() { TRUTH } else { ANY };
        self.push(Node::Text(operation, left.boxed(), right.boxed()), bounds, false)
    }

    /// An operation of the spec's, which faults only if it is reached.
    pub fn apply(&mut self, (operation, site): (Operation, Site), left: Wire, right: Wire) -> Wire {
        if let (Wire::Constant(x), Wire::Constant(y)) = (left, right)
            && let Some(word) = operation.apply(x, y)
        {
            return Wire::Constant(word);
        }
        let plain = || Node::Apply(operation, left.boxed(), right.boxed(), site);
        match (sure_bounds(operation, self.bounds(left), self.bounds(right)), self.path) {
            (Some([low, high]), _) if low == high => Wire::Constant(low),
            (Some(bounds), _) => {
                self.share(Gate::Apply { operation, left, right, path: NO }, bounds, plain)
            }
            (None, NO) => NO,
            (None, path) => self.share(Gate::Apply { operation, left, right, path }, ANY, || {
                if path == YES {
                    plain()
                } else {
                    Node::If(path.boxed(), plain().into(), NO.boxed())
                }
            }),
        }
    }

    /// Arithmetic on lengths and positions, which is too small to fault.
    pub fn reckon(&mut self, operation: Operation, left: Wire, right: Wire) -> Wire {
        let (first, second) = (self.bounds(left), self.bounds(right));
        match operation {
            Operation::Integer(Arithmetic::Add) if left == NO => right,
            Operation::Integer(Arithmetic::Add | Arithmetic::Subtract) if right == NO => left,
            Operation::Min if first[1] <= second[0] => left,
            Operation::Min if second[1] <= first[0] => right,
            Operation::Max if first[0] >= second[1] => left,
            _ => self.apply((operation, Site::nowhere()), left, right),
        }
    }

    pub fn add(&mut self, left: Wire, right: Wire) -> Wire {
        self.reckon(Operation::Integer(Arithmetic::Add), left, right)
    }

    /// The sum of words that are too small to overflow, as a balanced tree: the solver spells out
    /// each value of a small sum, and a chain would have it do so at every link.
    pub fn total(&mut self, terms: &[Wire]) -> Wire {
        match terms.split_at(terms.len() / 2) {
            ([], only) => only.first().copied().unwrap_or(NO),
            (left, right) => {
                let (left, right) = (self.total(left), self.total(right));
                self.add(left, right)
            }
        }
    }

    /// The steps that the results need or that may fault, and the results over them.
    pub fn finish(self, results: &[Wire]) -> (Vec<Node>, Vec<Node>) {
        let mut is_live: Vec<_> = self.steps.iter().map(|step| step.may_fault).collect();
        let mut results: Vec<_> = results.iter().map(|wire| wire.node()).collect();
        let mark = |node: &Node, is_live: &mut [bool]| {
            for part in node.walk() {
                if let Node::Local(step) = part {
                    is_live[*step] = true;
                }
            }
        };
        results.iter().for_each(|result| mark(result, &mut is_live));
        for (index, step) in self.steps.iter().enumerate().rev() {
            if is_live[index] {
                mark(&step.node, &mut is_live);
            }
        }
        let (mut kept, mut numbers) = (Vec::new(), Vec::new());
        for (Step { mut node, .. }, is_live) in self.steps.into_iter().zip(is_live) {
            numbers.push(kept.len());
            if is_live {
                node.replace_locals(&|step| Node::Local(numbers[step]));
                kept.push(node);
            }
        }
        results.iter_mut().for_each(|it| it.replace_locals(&|step| Node::Local(numbers[step])));
        (kept, results)
    }
}
