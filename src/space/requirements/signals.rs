//! Facts about one call, stated once and then either evaluated or handed to the solver.
//!
//! Each slot is defined from those before it, so a call's inputs settle them all.

use rustc_hash::FxHashMap;

use crate::engine::interpret;
use crate::ir::{Node, Texts};
use crate::solve::{Literal, Solver, Values};

/// A slot that holds a truth, or its negation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Signal {
    pub(super) slot: usize,
    pub(super) is_negated: bool,
}

impl Signal {
    pub const TRUE: Self = Self { slot: 0, is_negated: false };
    pub const FALSE: Self = Self { slot: 0, is_negated: true };

    /// The signal which says that this one has `value`.
    pub fn is(self, value: bool) -> Self {
        if value { self } else { !self }
    }

    pub fn node(self) -> Node {
        let slot = Node::Slot(self.slot);
        if self.is_negated { Node::Not(Box::new(slot)) } else { slot }
    }
}

impl std::ops::Not for Signal {
    type Output = Self;

    fn not(self) -> Self {
        Self { is_negated: !self.is_negated, ..self }
    }
}

/// The word in every slot, for one call.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Row(pub Vec<i64>);

impl Row {
    pub fn has(&self, signal: Signal) -> bool {
        (self.0[signal.slot] != 0) != signal.is_negated
    }
}

#[derive(Clone, Debug)]
pub(super) enum Definition {
    /// With the word that it holds unless something calls for another.
    Free(Values, i64),
    /// Zero where it faults.
    Value(Node),
    Holds(Node),
    Faults(Node),
    All(Vec<Signal>),
}

impl Definition {
    pub fn node(&self) -> Option<&Node> {
        match self {
            Self::Value(node) | Self::Holds(node) | Self::Faults(node) => Some(node),
            Self::Free(..) | Self::All(_) => None,
        }
    }

    /// Visits the slots that it reads.
    pub fn each_source(&self, mut visit: impl FnMut(usize)) {
        if let Self::All(parts) = self {
            parts.iter().for_each(|part| visit(part.slot));
        }
        for part in self.node().into_iter().flat_map(Node::walk) {
            if let Node::Slot(slot) = part {
                visit(*slot);
            }
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Signals {
    pub texts: Texts,
    /// How many nodes and gates the definitions have.
    pub weight: usize,
    pub(super) definitions: Vec<Definition>,
    conjunctions: FxHashMap<Vec<Signal>, Signal>,
}

impl Signals {
    pub fn new(texts: Texts) -> Self {
        let definitions = vec![Definition::All(Vec::new())];
        Self { texts: texts.shared(), weight: 0, definitions, conjunctions: FxHashMap::default() }
    }

    fn push(&mut self, definition: Definition) -> Signal {
        self.weight += definition.node().map_or(1, |node| node.walk().count());
        self.definitions.push(definition);
        Signal { slot: self.definitions.len() - 1, is_negated: false }
    }

    pub fn free(&mut self, values: Values, preferred: i64) -> usize {
        self.push(Definition::Free(values, preferred)).slot
    }

    /// A node that stands for this one and costs nothing to repeat.
    pub fn value(&mut self, node: Node) -> Node {
        match node {
            Node::Constant(_) | Node::Slot(_) => node,
            _ => Node::Slot(self.push(Definition::Value(node)).slot),
        }
    }

    /// Whether a condition is true, and does not fault.
    pub fn holds(&mut self, node: Node) -> Signal {
        match node {
            Node::Constant(word) => Signal::TRUE.is(word != 0),
            _ => self.push(Definition::Holds(node)),
        }
    }

    pub fn faults(&mut self, node: &Node) -> Signal {
        if node.walk().any(|part| matches!(part, Node::Apply(..))) {
            self.push(Definition::Faults(node.clone()))
        } else {
            Signal::FALSE
        }
    }

    pub fn all(&mut self, signals: impl IntoIterator<Item = Signal>) -> Signal {
        let mut parts: Vec<_> = signals.into_iter().filter(|&part| part != Signal::TRUE).collect();
        parts.sort_unstable();
        parts.dedup();
        match parts[..] {
            [] => Signal::TRUE,
            [only] | [only @ Signal::FALSE, ..] => only,
            _ if parts.windows(2).any(|pair| pair[0] == !pair[1]) => Signal::FALSE,
            _ => self.conjunctions.get(&parts).copied().unwrap_or_else(|| {
                let signal = self.push(Definition::All(parts.clone()));
                self.conjunctions.insert(parts, signal);
                signal
            }),
        }
    }

    pub fn any(&mut self, signals: impl IntoIterator<Item = Signal>) -> Signal {
        !self.all(signals.into_iter().map(|signal| !signal))
    }

    /// The value of the first choice whose signal is true, as a balanced tree.
    pub fn first(&mut self, choices: &[(Signal, Node)], otherwise: Node) -> Node {
        let Some(((_, last), _)) = choices.split_last() else { return otherwise };
        let (early, late) = choices.split_at(choices.len().div_ceil(2));
        let is_early = self.any(early.iter().map(|&(is_chosen, _)| is_chosen));
        let then = match early.split_last() {
            Some(((_, last), rest)) if !late.is_empty() => self.first(rest, last.clone()),
            _ => last.clone(),
        };
        if is_early == Signal::TRUE {
            return then;
        }
        Node::If(Box::new(is_early.node()), Box::new(then), Box::new(self.first(late, otherwise)))
    }

    /// For each signal, the free slots that bear on it: the bit of each one's number among them, modulo 64.
    pub fn supports(&self, signals: impl Iterator<Item = Signal>) -> Vec<u64> {
        let (mut supports, mut free) = (Vec::<u64>::new(), 0);
        for definition in &self.definitions {
            let is_free = matches!(definition, Definition::Free(..));
            let mut own = u64::from(is_free) << (free % 64);
            definition.each_source(|source| own |= supports[source]);
            free += usize::from(is_free);
            supports.push(own);
        }
        signals.map(|signal| supports[signal.slot]).collect()
    }

    /// The row in which each free slot has the word that `chosen` gives it, or else its preferred one.
    pub fn row(&self, chosen: impl Fn(usize) -> Option<i64>) -> Row {
        let mut row = Row(Vec::with_capacity(self.definitions.len()));
        self.evaluate(&mut row, chosen);
        row
    }

    /// Adds the slots that were defined since the row was made.
    pub fn complete(&self, row: &mut Row) {
        self.evaluate(row, |_| None);
    }

    fn evaluate(&self, row: &mut Row, chosen: impl Fn(usize) -> Option<i64>) {
        for (slot, definition) in self.definitions.iter().enumerate().skip(row.0.len()) {
            let run = |node| interpret(node, &row.0, &self.texts);
            row.0.push(match definition {
                Definition::Free(_, preferred) => chosen(slot).unwrap_or(*preferred),
                Definition::Value(node) | Definition::Holds(node) => run(node).unwrap_or(0),
                Definition::Faults(node) => run(node).is_err().into(),
                Definition::All(parts) => parts.iter().all(|&part| row.has(part)).into(),
            });
        }
    }
}

/// One call in a solver, which may hold several. Only what is asked about is encoded.
#[derive(Default)]
pub(crate) struct Instance {
    slots: FxHashMap<usize, usize>,
    literals: FxHashMap<usize, Literal>,
}

impl Instance {
    pub fn literal(&mut self, signals: &Signals, solver: &mut Solver, signal: Signal) -> Literal {
        if let Some(known) = self.literals.get(&signal.slot) {
            return known.is(!signal.is_negated);
        }
        let literal = match &signals.definitions[signal.slot] {
            Definition::Holds(node) => {
                let node = self.node(signals, solver, node);
                solver.holds(&node)
            }
            Definition::Faults(node) => {
                let node = self.node(signals, solver, node);
                solver.faults(&node)
            }
            Definition::All(parts) => {
                let parts: Vec<_> =
                    parts.iter().map(|&part| self.literal(signals, solver, part)).collect();
                solver.all(parts)
            }
            Definition::Free(..) | Definition::Value(_) => unreachable!("a signal is a truth"),
        };
        self.literals.insert(signal.slot, literal);
        literal.is(!signal.is_negated)
    }

    fn slot(&mut self, signals: &Signals, solver: &mut Solver, slot: usize) -> usize {
        if let Some(&known) = self.slots.get(&slot) {
            return known;
        }
        let own = match &signals.definitions[slot] {
            Definition::Free(values, preferred) => solver.declare(values, Some(*preferred)),
            Definition::Value(node) => {
                let node = self.node(signals, solver, node);
                solver.define(&node)
            }
            _ => {
                let literal = self.literal(signals, solver, Signal { slot, is_negated: false });
                solver.expose(literal)
            }
        };
        self.slots.insert(slot, own);
        own
    }

    /// The node over the solver's slots.
    pub fn node(&mut self, signals: &Signals, solver: &mut Solver, node: &Node) -> Node {
        node.with_slots(&mut |slot| self.slot(signals, solver, slot))
    }

    /// This call's part of a witness, evaluated afresh from its inputs.
    pub fn row(&self, signals: &Signals, witness: &[i64]) -> Row {
        signals.row(|slot| self.slots.get(&slot).map(|&own| witness[own]))
    }
}
