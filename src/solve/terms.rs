//! What the words and comparisons of a circuit mean as arithmetic, for when floats are reasoned about.

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::word::Word;
use super::{Literal, Solver};
use crate::model::{Comparison, Operation};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct TermId(u32);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Term {
    Constant(i64),
    /// An index into the solver's `declared`.
    Variable(usize),
    /// With the literal that says whether it faults.
    Apply(Operation, [TermId; 2], Literal),
    If(Literal, [TermId; 2]),
    /// Known only as a circuit, such as a truth or a string's length.
    Circuit(Box<Word>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Relation {
    Compare(Comparison),
    /// The operation's result is too large for a float.
    Overflows(Operation),
}

/// Wherever neither operand faults, the literal is true exactly if the relation holds.
#[derive(Clone, Copy)]
pub(super) struct Atom {
    pub literal: Literal,
    pub relation: Relation,
    pub operands: [TermId; 2],
}

#[derive(Clone, Copy)]
struct Traits {
    is_float: bool,
    /// Every literal that chooses between its parts has a lesser variable.
    horizon: usize,
}

#[derive(Default)]
pub(super) struct Terms {
    terms: IndexSet<Term, FxBuildHasher>,
    traits: Vec<Traits>,
    /// By their literals' variables.
    pub atoms: FxHashMap<usize, Atom>,
}

impl std::ops::Index<TermId> for Terms {
    type Output = Term;

    fn index(&self, id: TermId) -> &Term {
        &self.terms[id.0 as usize]
    }
}

impl Terms {
    pub fn is_float(&self, id: TermId) -> bool {
        self.traits[id.0 as usize].is_float
    }

    /// The IR has no types, so a listed word is known to be a float only by its use.
    pub fn mark_float(&mut self, id: TermId) {
        let is_constant = matches!(self[id], Term::Constant(_));
        if !is_constant
            && !std::mem::replace(&mut self.traits[id.0 as usize].is_float, true)
            && let Term::If(_, sides) = self[id]
        {
            sides.into_iter().for_each(|side| self.mark_float(side));
        }
    }

    fn horizon(&self, ids: [TermId; 2]) -> usize {
        ids.into_iter().map(|id| self.traits[id.0 as usize].horizon).max().unwrap_or(0)
    }
}

impl Operation {
    pub(super) fn yields_float(self) -> bool {
        !matches!(self, Self::Integer(_) | Self::Abs | Self::Min | Self::Max | Self::Require(_))
    }

    pub(super) fn takes_floats(self) -> bool {
        self.yields_float() && self != Self::ToFloat
    }
}

impl Solver {
    pub(super) fn term(&mut self, term: Term) -> TermId {
        let horizon = match term {
            Term::Constant(_) | Term::Variable(_) => 0,
            Term::Apply(_, operands, _) => self.terms.horizon(operands),
            Term::If(condition, sides) => self.terms.horizon(sides).max(condition.variable() + 1),
            Term::Circuit(_) => self.gates.size(),
        };
        let is_float = matches!(term, Term::Apply(operation, ..) if operation.yields_float());
        if let Term::Apply(operation, operands, _) = term
            && operation.takes_floats()
        {
            operands.into_iter().for_each(|operand| self.terms.mark_float(operand));
        }
        let (index, is_new) = self.terms.terms.insert_full(term);
        self.terms.traits.extend(is_new.then_some(Traits { is_float, horizon }));
        TermId(index as u32)
    }

    pub(super) fn term_of(&mut self, word: &Word) -> TermId {
        word.term.unwrap_or_else(|| match word.cases[..] {
            [(constant, Literal::TRUE)] => self.term(Term::Constant(constant)),
            _ => self.term(Term::Circuit(Box::new(word.clone()))),
        })
    }

    /// Notes what a literal means, and returns it.
    pub(super) fn atom(
        &mut self,
        literal: Literal,
        relation: Relation,
        words: [&Word; 2],
    ) -> Literal {
        let operands = words.map(|word| self.term_of(word));
        // `(if c then 1 else 2) == 1` is the literal `c`, which must not be explained by itself.
        if literal.variable() >= self.terms.horizon(operands).max(1) {
            let atom = Atom { literal, relation, operands };
            self.terms.atoms.entry(literal.variable()).or_insert(atom);
        }
        literal
    }

    pub(super) fn has_word(&mut self, word: &Word, wanted: i64) -> Literal {
        let literal = self.gates.has_word(word, wanted);
        self.atom(literal, Relation::Compare(Comparison::Equal), [word, &Word::constant(wanted)])
    }
}
