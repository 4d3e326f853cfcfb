//! A sentence's tree as plain implications: nested conditions conjoined, and "otherwise" unfolded.

use super::language::{Force, Junction, Tree};

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Formula {
    Leaf(usize),
    Not(Box<Formula>),
    Joined(Junction, Vec<Formula>),
}

impl Formula {
    /// `parts` is not empty.
    pub fn joined(junction: Junction, parts: impl IntoIterator<Item = Self>) -> Self {
        let mut flat = Vec::new();
        for part in parts {
            match part {
                Self::Joined(inner, parts) if inner == junction => flat.extend(parts),
                other => flat.push(other),
            }
        }
        if flat.len() == 1 { flat.remove(0) } else { Self::Joined(junction, flat) }
    }

    pub fn negated(self) -> Self {
        match self {
            Self::Not(inner) => *inner,
            other => Self::Not(Box::new(other)),
        }
    }

    pub fn leaves(&self) -> Vec<usize> {
        match self {
            Self::Leaf(leaf) => vec![*leaf],
            Self::Not(inner) => inner.leaves(),
            Self::Joined(_, parts) => parts.iter().flat_map(Self::leaves).collect(),
        }
    }

    pub fn map(&self, change: &impl Fn(usize) -> usize) -> Self {
        match self {
            Self::Leaf(leaf) => Self::Leaf(change(*leaf)),
            Self::Not(inner) => Self::Not(Box::new(inner.map(change))),
            Self::Joined(junction, parts) => {
                Self::Joined(*junction, parts.iter().map(|part| part.map(change)).collect())
            }
        }
    }

    pub fn holds(&self, value: &impl Fn(usize) -> bool) -> bool {
        match self {
            Self::Leaf(leaf) => value(*leaf),
            Self::Not(inner) => !inner.holds(value),
            Self::Joined(Junction::And, parts) => parts.iter().all(|part| part.holds(value)),
            Self::Joined(Junction::Or, parts) => parts.iter().any(|part| part.holds(value)),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Effect {
    pub leaf: usize,
    pub holds: bool,
}

/// Its leaves are a sentence's clauses, in the order of [`Tree::clauses`], or else a graph's nodes.
#[derive(Clone, Debug)]
pub(crate) struct Implication {
    pub condition: Formula,
    pub then: Vec<Effect>,
    pub otherwise: Vec<Effect>,
    pub force: Force,
}

impl Implication {
    pub fn all_of(tree: &Tree) -> Vec<Self> {
        let mut unfolder = Unfolder::default();
        unfolder.results(tree, &[], Force::Sufficient);
        unfolder.found.retain(|found| found.effects().next().is_some());
        unfolder.found
    }

    pub fn effects(&self) -> impl Iterator<Item = Effect> {
        self.then.iter().chain(&self.otherwise).copied()
    }

    pub fn map(&self, change: &impl Fn(usize) -> usize) -> Self {
        let effects = |effects: &[Effect]| {
            effects.iter().map(|effect| Effect { leaf: change(effect.leaf), ..*effect }).collect()
        };
        Self {
            condition: self.condition.map(change),
            then: effects(&self.then),
            otherwise: effects(&self.otherwise),
            force: self.force,
        }
    }
}

#[derive(Default)]
struct Unfolder {
    clauses: usize,
    found: Vec<Implication>,
}

impl Unfolder {
    fn formula(&mut self, tree: &Tree) -> Formula {
        if let Tree::Joined(junction, parts) = tree {
            return Formula::Joined(
                *junction,
                parts.iter().map(|part| self.formula(part)).collect(),
            );
        }
        let leaf = Formula::Leaf(self.clauses);
        self.clauses += tree.clauses().len();
        if matches!(tree, Tree::Clause(clause) if clause.is_negated) {
            leaf.negated()
        } else {
            leaf
        }
    }

    /// Unfolds the conditionals among some results, and returns the plain ones.
    fn results(&mut self, tree: &Tree, context: &[Formula], force: Force) -> Vec<Effect> {
        let mut effects = Vec::new();
        for part in tree.parts() {
            let Tree::Conditional(conditional) = part else {
                for clause in part.clauses() {
                    effects.push(Effect { leaf: self.clauses, holds: !clause.is_negated });
                    self.clauses += 1;
                }
                continue;
            };
            let cause = self.formula(&conditional.cause);
            let cause = if conditional.is_negative { cause.negated() } else { cause };
            let force =
                if context.is_empty() { conditional.force } else { force.min(conditional.force) };
            let main = self.branch(&conditional.effect, context, cause.clone(), force);
            if let Some(otherwise) = &conditional.otherwise {
                let other = self.branch(otherwise, context, cause.negated(), Force::Sufficient);
                if context.is_empty() && !self.found[main].then.is_empty() {
                    self.found[main].otherwise = std::mem::take(&mut self.found[other].then);
                }
            }
        }
        effects
    }

    fn branch(
        &mut self,
        results: &Tree,
        context: &[Formula],
        cause: Formula,
        force: Force,
    ) -> usize {
        let (index, context) = (self.found.len(), [context, &[cause]].concat());
        let condition = Formula::joined(Junction::And, context.iter().cloned());
        self.found.push(Implication { condition, then: Vec::new(), otherwise: Vec::new(), force });
        self.found[index].then = self.results(results, &context, force);
        index
    }
}
