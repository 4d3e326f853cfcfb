//! The cause-effect graph of an action (Myers, "The Art of Software Testing").
//!
//! Causes are the atomic conditions of its requirements' `when`s, and effects the conjuncts of their
//! consequences. An effect on an output that a cause reads is an intermediate effect.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use crate::model::{
    ActionId, Comparison, Expression, Logic, Model, Place, RequirementId, Scalar, Term,
};

#[derive(Clone, Debug, Default)]
pub(crate) struct Graph {
    pub causes: Vec<Cause>,
    pub effects: Vec<Effect>,
    /// In the order of the action's requirements.
    pub decisions: Vec<Decision>,
}

/// A condition is one cause however it is written: `x > 5`, `5 < x` and `x <= 5` are the same.
#[derive(Clone, Debug)]
pub(crate) struct Cause {
    /// As first written.
    pub condition: Expression,
    /// The effects on the outputs that it reads.
    pub sources: Vec<usize>,
}

#[derive(Clone, Debug)]
pub(crate) struct Effect {
    pub condition: Expression,
}

/// One requirement, as indices of causes and effects.
#[derive(Clone, Debug)]
pub(crate) struct Decision {
    pub requirement: RequirementId,
    pub formula: Formula,
    /// Those of the formula, each once, and how this requirement writes them.
    pub causes: Vec<usize>,
    pub written: Vec<Expression>,
    pub then: Vec<usize>,
    pub otherwise: Vec<usize>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Formula {
    Constant(bool),
    Cause(usize),
    Not(Box<Formula>),
    And(Vec<Formula>),
    Or(Vec<Formula>),
    Xor(Box<Formula>, Box<Formula>),
}

impl Formula {
    fn is(self, value: bool) -> Self {
        match self {
            _ if value => self,
            Self::Not(operand) => *operand,
            _ => Self::Not(Box::new(self)),
        }
    }

    /// Joins with `and` or `or`, keeping a chain of one operator flat.
    fn join(is_and: bool, left: Self, right: Self) -> Self {
        let parts = |formula| match (formula, is_and) {
            (Self::And(parts), true) | (Self::Or(parts), false) => parts,
            (other, _) => vec![other],
        };
        let mut all = parts(left);
        all.extend(parts(right));
        if is_and { Self::And(all) } else { Self::Or(all) }
    }
}

impl Graph {
    pub fn of(model: &Model, action: ActionId) -> Self {
        let (graph, causes, effects) = Default::default();
        let mut builder = Builder { model, graph, causes, effects };
        for &requirement in &model[action].requirements {
            builder.decision(requirement);
        }
        let mut graph = builder.graph;
        let mut effects_on = vec![Vec::new(); model[action].outputs.len()];
        for (index, effect) in graph.effects.iter().enumerate() {
            outputs(&effect.condition).for_each(|output| effects_on[output].push(index));
        }
        for cause in &mut graph.causes {
            let sources = outputs(&cause.condition).flat_map(|output| &effects_on[output]);
            cause.sources = sources.copied().collect::<BTreeSet<_>>().into_iter().collect();
        }
        graph
    }
}

/// The outputs that an expression reads, with repeats.
pub(crate) fn outputs(expression: &Expression) -> impl Iterator<Item = usize> {
    expression.places().filter_map(|place| match place {
        Place::Output(output) => Some(output),
        _ => None,
    })
}

struct Builder<'a> {
    model: &'a Model,
    graph: Graph,
    /// By normal form: the cause, and whether it is true when the normal form is.
    causes: FxHashMap<String, (usize, bool)>,
    effects: FxHashMap<String, usize>,
}

impl Builder<'_> {
    fn decision(&mut self, id: RequirementId) {
        let requirement = &self.model[id];
        let mut atoms = indexmap::IndexMap::new();
        let formula = match &requirement.when {
            Some(when) => self.formula(when, &mut atoms),
            None => Formula::Constant(true),
        };
        let [then, otherwise] = [&requirement.then, &requirement.otherwise].map(|consequences| {
            let conjuncts = consequences.iter().flat_map(Expression::conjuncts);
            conjuncts.map(|conjunct| self.effect(conjunct)).collect()
        });
        let (causes, written) = atoms.into_iter().unzip();
        let decision = Decision { requirement: id, formula, causes, written, then, otherwise };
        self.graph.decisions.push(decision);
    }

    fn effect(&mut self, condition: &Expression) -> usize {
        *self.effects.entry(condition.spell(self.model)).or_insert_with(|| {
            self.graph.effects.push(Effect { condition: condition.clone() });
            self.graph.effects.len() - 1
        })
    }

    fn formula(
        &mut self,
        condition: &Expression,
        atoms: &mut indexmap::IndexMap<usize, Expression>,
    ) -> Formula {
        if condition.operands().iter().all(|operand| operand.value().is_some())
            && let Some(holds) = condition.fold().ok().and_then(|folded| folded.truth())
        {
            return Formula::Constant(holds);
        }
        let mut part = |operand| self.formula(operand, atoms);
        match &condition.term {
            Term::Not(operand) => part(operand).is(false),
            Term::Logic(logic, left, right) => {
                let left = part(left).is(*logic != Logic::Implies);
                Formula::join(*logic == Logic::And, left, part(right))
            }
            Term::If(test, then, otherwise) => {
                let test = part(test);
                let then = Formula::join(true, test.clone(), part(then));
                Formula::Or(vec![then, Formula::join(true, test.is(false), part(otherwise))])
            }
            Term::Compare(comparison, left, right)
                if left.scalar == Scalar::Bool && comparison.is_equality() =>
            {
                let differ = match (part(left), part(right)) {
                    (Formula::Constant(value), other) | (other, Formula::Constant(value)) => {
                        other.is(!value)
                    }
                    (left, right) => Formula::Xor(Box::new(left), Box::new(right)),
                };
                differ.is(*comparison == Comparison::NotEqual)
            }
            _ => {
                let (key, is_plain) = self.normal_form(condition);
                let (cause, was_plain) = *self.causes.entry(key).or_insert_with(|| {
                    let condition = condition.clone();
                    self.graph.causes.push(Cause { condition, sources: Vec::new() });
                    (self.graph.causes.len() - 1, is_plain)
                });
                atoms.entry(cause).or_insert_with(|| condition.clone());
                Formula::Cause(cause).is(is_plain == was_plain)
            }
        }
    }

    /// A key that a condition shares with its mirror image and its negation, and which of the two it is.
    fn normal_form(&self, condition: &Expression) -> (String, bool) {
        let mut plain = condition.clone();
        let is_plain = match &mut plain.term {
            Term::Compare(comparison, left, right) => {
                use Comparison::{Equal, Greater, Less, LessOrEqual};
                let is_mirrored = match comparison {
                    Greater | LessOrEqual => true,
                    _ if comparison.is_equality() => {
                        left.spell(self.model) > right.spell(self.model)
                    }
                    _ => false,
                };
                if is_mirrored {
                    std::mem::swap(left, right);
                }
                let is_plain = matches!(comparison, Equal | Less | Greater);
                *comparison = if comparison.is_equality() { Equal } else { Less };
                is_plain
            }
            Term::InList { negated, .. } | Term::InRange { negated, .. } => {
                !std::mem::take(negated)
            }
            _ => true,
        };
        // Printing hides conversions, and `x / 2` is another number for a float than for an integer.
        let scalars: Vec<_> = plain.walk().map(|part| part.scalar).collect();
        (format!("{} {scalars:?}", plain.spell(self.model)), is_plain)
    }
}
