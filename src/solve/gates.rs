//! Boolean gates as clauses (Tseitin's encoding). Constants fold away, and equal gates are one gate.

use batsat::{ClauseKind, Lit, SolverInterface, SolverOpts, lbool};
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use super::bits::Bits;

/// A truth value in the solver, or its negation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Literal(u32);

impl Literal {
    pub const TRUE: Self = Self(0);
    pub const FALSE: Self = Self(1);

    pub fn constant(value: bool) -> Self {
        if value { Self::TRUE } else { Self::FALSE }
    }

    /// The literal which says that this one has `value`.
    pub fn is(self, value: bool) -> Self {
        if value { self } else { !self }
    }

    pub(super) fn variable(self) -> usize {
        self.0 as usize / 2
    }

    fn is_positive(self) -> bool {
        self.0 & 1 == 0
    }
}

impl std::ops::Not for Literal {
    type Output = Self;

    fn not(self) -> Self {
        Self(self.0 ^ 1)
    }
}

/// Stops a search after a number of conflicts, which is the same on every machine.
#[derive(Default)]
struct Meter {
    conflicts: u64,
    limit: u64,
}

impl batsat::Callbacks for Meter {
    fn on_new_clause(&mut self, _: &[Lit], kind: ClauseKind) {
        self.conflicts += u64::from(matches!(kind, ClauseKind::Learnt));
    }

    fn stop(&self) -> bool {
        self.conflicts >= self.limit
    }
}

/// What a variable is true for.
pub(super) enum Gate<'a> {
    Leaf,
    All(&'a [Literal]),
    Select([Literal; 3]),
}

/// Where a variable's gate is kept.
#[derive(Clone, Copy)]
enum Definition {
    Leaf,
    Conjunction(u32),
    Selection(u32),
}

/// A truth for each variable.
pub(super) struct Truths(Vec<bool>);

impl Truths {
    pub fn has(&self, literal: Literal) -> bool {
        self.0[literal.variable()] == literal.is_positive()
    }

    pub fn set(&mut self, literal: Literal, value: bool) {
        if literal.variable() != Literal::TRUE.variable() {
            self.0[literal.variable()] = value == literal.is_positive();
        }
    }

    pub fn value(&self, number: &Bits) -> i64 {
        (0..64).fold(0, |word, index| word | i64::from(self.has(number.digit(index))) << index)
    }

    pub fn set_value(&mut self, number: &Bits, word: i64) {
        for (index, &digit) in number.digits().iter().enumerate() {
            self.set(digit, word >> index.min(63) & 1 == 1);
        }
    }
}

pub(super) struct Gates {
    sat: batsat::Solver<Meter>,
    variables: Vec<batsat::Var>,
    definitions: Vec<Definition>,
    conjunctions: IndexMap<SmallVec<[Literal; 4]>, Literal, FxBuildHasher>,
    selections: IndexMap<[Literal; 3], Literal, FxBuildHasher>,
    clause: Vec<Lit>,
}

impl Gates {
    pub fn new() -> Self {
        let options = SolverOpts { min_learnts_lim: 2000, ..SolverOpts::default() };
        let mut gates = Self {
            sat: batsat::Solver::new(options, Meter::default()),
            variables: Vec::new(),
            definitions: Vec::new(),
            conjunctions: IndexMap::default(),
            selections: IndexMap::default(),
            clause: Vec::new(),
        };
        let truth = gates.fresh(None);
        gates.require([truth]);
        gates
    }

    /// The search tries the `preferred` value first.
    pub fn fresh(&mut self, preferred: Option<bool>) -> Literal {
        let polarity = preferred.map_or(lbool::UNDEF, lbool::new);
        self.variables.push(self.sat.new_var(polarity, true));
        self.definitions.push(Definition::Leaf);
        Literal((self.variables.len() as u32 - 1) * 2)
    }

    fn native(&self, literal: Literal) -> Lit {
        Lit::new(self.variables[literal.variable()], literal.is_positive())
    }

    pub fn require(&mut self, clause: impl IntoIterator<Item = Literal>) {
        let mut native = std::mem::take(&mut self.clause);
        native.clear();
        native.extend(clause.into_iter().map(|literal| self.native(literal)));
        self.sat.add_clause_reuse(&mut native);
        self.clause = native;
    }

    pub fn all(&mut self, literals: impl IntoIterator<Item = Literal>) -> Literal {
        let mut inputs: SmallVec<[Literal; 4]> =
            literals.into_iter().filter(|&literal| literal != Literal::TRUE).collect();
        inputs.sort_unstable();
        inputs.dedup();
        match inputs[..] {
            [] => return Literal::TRUE,
            [only] | [only @ Literal::FALSE, ..] => return only,
            _ if inputs.windows(2).any(|pair| pair[0] == !pair[1]) => return Literal::FALSE,
            _ => {}
        }
        if let Some(&known) = self.conjunctions.get(&inputs) {
            return known;
        }
        let output = self.fresh(None);
        for &input in &inputs {
            self.require([!output, input]);
        }
        self.require(inputs.iter().map(|&input| !input).chain([output]));
        self.definitions[output.variable()] =
            Definition::Conjunction(self.conjunctions.len() as u32);
        self.conjunctions.insert(inputs, output);
        output
    }

    pub fn any(&mut self, literals: impl IntoIterator<Item = Literal>) -> Literal {
        !self.all(literals.into_iter().map(|literal| !literal))
    }

    pub fn xor(&mut self, left: Literal, right: Literal) -> Literal {
        self.select(left.min(right), !left.max(right), left.max(right))
    }

    pub fn select(&mut self, condition: Literal, then: Literal, otherwise: Literal) -> Literal {
        match (condition, then, otherwise) {
            (Literal::TRUE, ..) => return then,
            _ if !condition.is_positive() => return self.select(!condition, otherwise, then),
            _ if then == otherwise => return then,
            _ if !then.is_positive() => return !self.select(condition, !then, !otherwise),
            _ if then == Literal::TRUE || then == condition => {
                return self.any([condition, otherwise]);
            }
            _ if otherwise == Literal::TRUE || otherwise == !condition => {
                return self.any([!condition, then]);
            }
            _ if otherwise == Literal::FALSE || otherwise == condition => {
                return self.all([condition, then]);
            }
            _ => {}
        }
        if let Some(&known) = self.selections.get(&[condition, then, otherwise]) {
            return known;
        }
        let output = self.fresh(None);
        for (chosen, input) in [(condition, then), (!condition, otherwise)] {
            self.require([!chosen, !input, output]);
            self.require([!chosen, input, !output]);
        }
        self.definitions[output.variable()] = Definition::Selection(self.selections.len() as u32);
        self.selections.insert([condition, then, otherwise], output);
        output
    }

    /// Pairwise for a few, and Sinz's sequential encoding for more.
    pub fn require_exactly_one(&mut self, literals: &[Literal]) {
        self.require(literals.iter().copied());
        let mut earlier = Literal::FALSE;
        for (index, &literal) in literals.iter().enumerate() {
            if literals.len() <= 8 {
                literals[..index].iter().for_each(|&other| self.require([!other, !literal]));
            } else {
                self.require([!earlier, !literal]);
                earlier = self.any([earlier, literal]);
            }
        }
    }

    pub fn gate(&self, variable: usize) -> Gate<'_> {
        let gate = match self.definitions[variable] {
            Definition::Leaf => None,
            Definition::Conjunction(at) => {
                self.conjunctions.get_index(at as usize).map(|(inputs, _)| Gate::All(inputs))
            }
            Definition::Selection(at) => {
                self.selections.get_index(at as usize).map(|(inputs, _)| Gate::Select(*inputs))
            }
        };
        gate.unwrap_or(Gate::Leaf)
    }

    /// After a search that succeeded.
    pub fn truths(&self) -> Truths {
        Truths(
            (0..self.size()).map(|variable| self.is_true(Literal(variable as u32 * 2))).collect(),
        )
    }

    /// Gives each of these variables that is a gate the truth that its inputs call for.
    pub fn evaluate(&self, truths: &mut Truths, variables: std::ops::Range<usize>) {
        for variable in variables {
            truths.0[variable] = match self.gate(variable) {
                Gate::Leaf => continue,
                Gate::All(inputs) => inputs.iter().all(|&input| truths.has(input)),
                Gate::Select([condition, then, otherwise]) => {
                    truths.has(if truths.has(condition) { then } else { otherwise })
                }
            };
        }
    }

    pub fn size(&self) -> usize {
        self.variables.len()
    }

    pub fn conflicts(&self) -> u64 {
        self.sat.cb().conflicts
    }

    /// Lets the searches from now on meet this many conflicts between them.
    pub fn allow(&mut self, conflicts: u64) {
        self.sat.cb_mut().limit = self.conflicts().saturating_add(conflicts.max(1));
    }

    /// Whether the clauses and the assumptions can all hold, if the allowance is enough to tell.
    pub fn solve(&mut self, assumptions: impl IntoIterator<Item = Literal>) -> Option<bool> {
        let native: Vec<_> = assumptions.into_iter().map(|literal| self.native(literal)).collect();
        let answer = self.sat.solve_limited(&native);
        (answer != lbool::UNDEF).then_some(answer == lbool::TRUE)
    }

    /// After a search that succeeded.
    pub fn is_true(&self, literal: Literal) -> bool {
        self.sat.value_lit(self.native(literal)) == lbool::TRUE
    }

    /// After a search that failed: whether the proof used this assumption.
    pub fn is_blamed(&self, assumption: Literal) -> bool {
        self.sat.unsat_core_contains_lit(self.native(!assumption))
    }
}
