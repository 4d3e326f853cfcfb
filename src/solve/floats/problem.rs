//! Comparisons between arithmetic terms, all of which must hold.

use petgraph::unionfind::UnionFind;

use crate::model::Operation;
use crate::solve::terms::Relation;
use crate::solve::{Literal, Values};

#[derive(Clone, Copy)]
pub(super) enum Kind {
    Constant(i64),
    Variable(usize),
    /// Of earlier nodes.
    Apply(Operation, [usize; 2]),
}

#[derive(Clone, Copy)]
pub(super) struct Node {
    pub kind: Kind,
    pub is_float: bool,
}

#[derive(Clone)]
pub(super) struct Variable {
    /// Its index among those that the solver has declared.
    pub declared: usize,
    pub node: usize,
    pub values: Values,
    /// Its word in the model.
    pub start: i64,
}

#[derive(Clone)]
pub(super) struct Constraint {
    pub relation: Relation,
    pub operands: [usize; 2],
    /// Literals that are true in the model, and together imply the constraint.
    pub premises: Vec<Literal>,
}

#[derive(Clone, Default)]
pub(super) struct Problem {
    pub nodes: Vec<Node>,
    pub variables: Vec<Variable>,
    pub constraints: Vec<Constraint>,
}

impl Problem {
    pub fn premises(&self) -> impl Iterator<Item = Literal> {
        self.constraints.iter().flat_map(|constraint| constraint.premises.iter().copied())
    }

    /// Some of the constraints, with only the nodes that they need.
    pub fn part(&self, constraints: impl IntoIterator<Item = usize>) -> Self {
        let mut constraints: Vec<_> =
            constraints.into_iter().map(|at| self.constraints[at].clone()).collect();
        let mut needed = std::collections::BTreeMap::new();
        let mut pending: Vec<_> = constraints.iter().flat_map(|it| it.operands).collect();
        while let Some(node) = pending.pop() {
            if let (None, Kind::Apply(_, operands)) =
                (needed.insert(node, 0), self.nodes[node].kind)
            {
                pending.extend(operands);
            }
        }
        needed.values_mut().enumerate().for_each(|(new, slot)| *slot = new);
        let (mut nodes, mut variables) = (Vec::new(), Vec::new());
        for (&old, &node) in &needed {
            let kind = match self.nodes[old].kind {
                Kind::Variable(at) => {
                    variables.push(Variable { node, ..self.variables[at].clone() });
                    Kind::Variable(variables.len() - 1)
                }
                Kind::Apply(operation, operands) => {
                    Kind::Apply(operation, operands.map(|it| needed[&it]))
                }
                constant => constant,
            };
            nodes.push(Node { kind, ..self.nodes[old] });
        }
        constraints.iter_mut().for_each(|it| it.operands = it.operands.map(|old| needed[&old]));
        Self { nodes, variables, constraints }
    }

    /// The parts that share no variable, and have float arithmetic. The SAT solver knows the rest.
    pub fn components(&self) -> Vec<Self> {
        let mut sets = UnionFind::new(self.nodes.len() + self.constraints.len());
        let operands = self.nodes.iter().map(|node| match node.kind {
            Kind::Apply(_, operands) => Some(operands),
            _ => None,
        });
        let operands = operands.chain(self.constraints.iter().map(|it| Some(it.operands)));
        for (user, operands) in operands.enumerate() {
            for &operand in operands.iter().flatten() {
                if !matches!(self.nodes[operand].kind, Kind::Constant(_)) {
                    sets.union(user, operand);
                }
            }
        }
        let mut groups = indexmap::IndexMap::<usize, Vec<usize>>::new();
        for at in 0..self.constraints.len() {
            groups.entry(sets.find_mut(self.nodes.len() + at)).or_default().push(at);
        }
        let calculates = |part: &Self| {
            part.nodes.iter().any(|node| node.is_float && matches!(node.kind, Kind::Apply(..)))
                || part.constraints.iter().any(|it| matches!(it.relation, Relation::Overflows(_)))
        };
        groups.into_values().map(|group| self.part(group)).filter(calculates).collect()
    }

    /// Whether these words of the variables meet every constraint, with no fault on the way.
    pub fn is_met_by(&self, chosen: &[i64]) -> bool {
        let mut words: Vec<i64> = Vec::with_capacity(self.nodes.len());
        for node in &self.nodes {
            let word = match node.kind {
                Kind::Constant(word) => Some(word),
                Kind::Variable(at) => Some(chosen[at]),
                Kind::Apply(operation, [left, right]) => operation.apply(words[left], words[right]),
            };
            let Some(word) = word else { return false };
            words.push(word);
        }
        self.constraints.iter().all(|Constraint { relation, operands, .. }| {
            let [left, right] = operands.map(|at| words[at]);
            match relation {
                Relation::Compare(comparison) if self.nodes[operands[0]].is_float => {
                    let [left, right] = [left, right].map(|word| f64::from_bits(word as u64));
                    comparison.holds(left.total_cmp(&right))
                }
                Relation::Compare(comparison) => comparison.holds(left.cmp(&right)),
                Relation::Overflows(operation) => {
                    right != 0 && operation.apply(left, right).is_none()
                }
            }
        })
    }
}
