//! A set of factors that constraints tie together, and its encoding for the solver.

use super::{Choice, Level};
use crate::diagnostic::Span;
use crate::ir::{Node, Texts};
use crate::options::Effort;
use crate::solve::{Answer, Literal, Solver, Values};

/// A `require`, or one of the conditions that `and` joins in it.
pub(super) struct Part {
    pub node: Node,
    pub span: Span,
    /// The factors that it reads, in ascending order.
    pub scope: Vec<usize>,
}

/// No constraint reads factors of two components, so each is solved alone.
#[derive(Default)]
pub(super) struct Component {
    /// In ascending order. A factor's position is its slot.
    pub factors: Vec<usize>,
    /// For each of them.
    pub columns: Vec<Column>,
    pub parts: Vec<Part>,
    /// The circuit in which every part is required, once it has been needed.
    pub strict: Option<Circuit>,
    /// The one in which parts are assumed, so that an answer can name them.
    pub loose: Option<Circuit>,
    /// The levels of each question that the solver gave up on.
    pub undecided: Vec<Vec<Choice>>,
}

/// A factor as the constraints see it.
#[derive(Clone, Default)]
pub(super) struct Column {
    /// Its position in its component.
    pub slot: usize,
    /// One for each level.
    pub words: Vec<i64>,
    /// How many of those are valid. They come first.
    pub valid: usize,
}

pub(super) struct Circuit {
    pub solver: Solver,
    /// For each slot and level.
    levels: Vec<Vec<Literal>>,
    /// For each slot, that its level is valid.
    valid: Vec<Literal>,
    /// For each part, that it is true.
    pub holds: Vec<Literal>,
    /// Of one easy question, roughly in nanoseconds.
    pub cost: u64,
}

impl Circuit {
    pub fn new(columns: &[Column], parts: &[Part], texts: &Texts, effort: Effort) -> Self {
        let mut solver = Solver::new(texts.clone(), effort);
        let (mut levels, mut valid) = (Vec::new(), Vec::new());
        for Column { words, valid: size, .. } in columns {
            let slot = solver.declare(&Values::Listed(words.clone()), None);
            let literals: Vec<_> = words.iter().map(|&word| solver.equals(slot, word)).collect();
            valid.push(!solver.any(literals[*size..].iter().copied()));
            levels.push(literals);
        }
        let holds = parts.iter().map(|part| solver.holds(&part.node)).collect();
        // Arithmetic becomes a table of its operands' values.
        let widest = levels.iter().map(Vec::len).max().unwrap_or(0).min(20) as u64;
        let cost =
            |node: &Node| if matches!(node, Node::Apply(..)) { 1000 * widest.pow(2) } else { 50 };
        let cost = 2000 + parts.iter().flat_map(|part| part.node.walk()).map(cost).sum::<u64>();
        Self { solver, levels, valid, holds, cost }
    }

    /// That the row holds `fixed`, in that order; then that `invalid` is its only invalid level.
    pub fn assume(
        &self,
        factors: &[usize],
        invalid: Option<Choice>,
        fixed: &[Choice],
    ) -> Vec<Literal> {
        let literal = |&(factor, level): &Choice| {
            let slot = factors.binary_search(&factor);
            slot.map_or(Literal::TRUE, |slot| self.levels[slot][level as usize])
        };
        let others = factors.iter().zip(&self.valid).filter(|(factor, valid)| {
            **valid != Literal::TRUE && invalid.is_none_or(|(bad, _)| bad != **factor)
        });
        fixed.iter().chain(&invalid).map(literal).chain(others.map(|(_, &valid)| valid)).collect()
    }

    /// The level of each slot in the witness just found.
    pub fn witness(&self) -> impl Iterator<Item = Level> {
        let level = |literals: &Vec<_>| literals.iter().position(|&of| self.solver.is_true(of));
        self.levels.iter().map(move |literals| level(literals).unwrap_or_default() as Level)
    }

    /// The positions of some parts that together refute `assumed`, none of which can be spared.
    pub fn blame(&mut self, assumed: Vec<Literal>) -> Option<Vec<usize>> {
        let all = [&assumed[..], &self.holds].concat();
        let Answer::None(core) = self.solver.solve(&all) else { return None };
        let row = self.solver.all(assumed.iter().copied());
        let parts: Vec<_> =
            core.into_iter().filter_map(|at| at.checked_sub(assumed.len())).collect();
        let narrowed: Vec<_> = parts.iter().map(|&part| self.holds[part]).chain([row]).collect();
        let needed = self.solver.minimal_core(&narrowed);
        Some(needed.into_iter().filter_map(|at| parts.get(at).copied()).collect())
    }
}
