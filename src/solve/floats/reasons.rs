//! The comparisons that a model needs in order to meet its assumptions and clauses. The others have
//! whatever truth the SAT solver happened to give them, and must not constrain the inputs.

use rustc_hash::FxHashMap;

use super::problem::{Constraint, Kind, Node, Problem, Variable};
use crate::solve::gates::{Gate, Truths};
use crate::solve::terms::{Atom, Relation, Term, TermId};
use crate::solve::{Literal, Solver};

struct Reasons<'a> {
    solver: &'a Solver,
    truths: &'a Truths,
    /// For each variable of the circuit, whether its truth is among the reasons.
    is_needed: Vec<bool>,
    pending: Vec<Literal>,
    /// For each term, read as a float or not: its node, unless it faults, and the premises of that.
    known: FxHashMap<(TermId, bool), (Option<usize>, Vec<Literal>)>,
    problem: Problem,
}

impl Solver {
    pub(super) fn reasons(&self, truths: &Truths, assumptions: &[Literal]) -> Problem {
        let mut reasons = Reasons {
            solver: self,
            truths,
            is_needed: vec![false; self.gates.size()],
            pending: assumptions.to_vec(),
            known: FxHashMap::default(),
            problem: Problem::default(),
        };
        reasons.explain();
        for clause in &self.required {
            reasons.need_one(clause.iter().copied());
            reasons.explain();
        }
        reasons.problem
    }
}

impl Reasons<'_> {
    /// Of the literals that are true, one that is needed anyway or else the first.
    fn need_one(&mut self, literals: impl Iterator<Item = Literal>) {
        let each = literals.filter(|&literal| self.truths.has(literal));
        self.pending.extend(each.min_by_key(|literal| !self.is_needed[literal.variable()]));
    }

    fn explain(&mut self) {
        while let Some(literal) = self.pending.pop() {
            let variable = literal.variable();
            if std::mem::replace(&mut self.is_needed[variable], true) {
                continue;
            }
            if let Some(&atom) = self.solver.terms.atoms.get(&variable) {
                self.constrain(atom);
                continue;
            }
            match self.solver.gates.gate(variable) {
                Gate::Leaf => {}
                Gate::All(inputs) if inputs.iter().all(|&input| self.truths.has(input)) => {
                    self.pending.extend(inputs);
                }
                Gate::All(inputs) => self.need_one(inputs.iter().map(|&input| !input)),
                Gate::Select([condition, then, otherwise]) => {
                    let taken = if self.truths.has(condition) { then } else { otherwise };
                    self.pending.extend([condition, taken]);
                }
            }
        }
    }

    fn as_in_model(&self, literal: Literal) -> Literal {
        literal.is(self.truths.has(literal))
    }

    fn constrain(&mut self, Atom { literal, relation, operands }: Atom) {
        let relation = match (relation, self.truths.has(literal)) {
            (_, true) => relation,
            (Relation::Compare(comparison), false) => Relation::Compare(comparison.opposite()),
            (Relation::Overflows(_), false) => return,
        };
        let is_float = matches!(relation, Relation::Overflows(_))
            || operands.into_iter().any(|term| self.is_float(term));
        let mut premises = vec![self.as_in_model(literal)];
        let nodes = operands.map(|term| self.node(term, is_float, &mut premises));
        if let [Some(left), Some(right)] = nodes {
            self.problem.constraints.push(Constraint {
                relation,
                operands: [left, right],
                premises,
            });
        }
    }

    fn is_float(&self, mut term: TermId) -> bool {
        let terms = &self.solver.terms;
        while let (false, &Term::If(condition, sides)) = (terms.is_float(term), &terms[term]) {
            term = sides[usize::from(!self.truths.has(condition))];
        }
        terms.is_float(term)
    }

    fn node(&mut self, term: TermId, is_float: bool, premises: &mut Vec<Literal>) -> Option<usize> {
        if !self.known.contains_key(&(term, is_float)) {
            let mut own = Vec::new();
            let node = self.new_node(term, is_float, &mut own);
            own.sort_unstable();
            own.dedup();
            self.known.insert((term, is_float), (node, own));
        }
        let (node, own) = &self.known[&(term, is_float)];
        premises.extend(own);
        *node
    }

    fn new_node(
        &mut self,
        term: TermId,
        is_float: bool,
        premises: &mut Vec<Literal>,
    ) -> Option<usize> {
        let solver = self.solver;
        let kind = match solver.terms[term] {
            Term::Constant(word) => Kind::Constant(word),
            Term::If(condition, sides) => {
                self.pending.push(condition);
                premises.push(self.as_in_model(condition));
                return self.node(
                    sides[usize::from(!self.truths.has(condition))],
                    is_float,
                    premises,
                );
            }
            Term::Circuit(ref word) => {
                let spelling = match &word.bits {
                    Some(bits) => bits.digits().to_vec(),
                    None => vec![word.cases.iter().find(|case| self.truths.has(case.1))?.1],
                };
                premises.extend(spelling.iter().map(|&literal| self.as_in_model(literal)));
                self.pending.extend(spelling);
                Kind::Constant(solver.gates.word_value(word))
            }
            Term::Apply(_, _, faults) if self.truths.has(faults) => {
                self.pending.push(faults);
                return None;
            }
            _ if solver.terms.is_float(term) != is_float => return None,
            Term::Apply(operation, operands, faults) => {
                premises.push(!faults);
                let [left, right] =
                    operands.map(|it| self.node(it, operation.takes_floats(), premises));
                Kind::Apply(operation, [left?, right?])
            }
            Term::Variable(declared) => {
                let own = &solver.declared[declared];
                self.problem.variables.push(Variable {
                    declared,
                    node: self.problem.nodes.len(),
                    values: own.values.clone(),
                    start: solver.gates.word_value(&solver.slots[own.slot]),
                });
                Kind::Variable(self.problem.variables.len() - 1)
            }
        };
        self.problem.nodes.push(Node { kind, is_float });
        Some(self.problem.nodes.len() - 1)
    }
}
