//! Questions about a few expressions, in which each place that they read may be anything in its type.

use indexmap::IndexMap;

use super::requirements::{MODEST, Variable};
use crate::ir::{Frame, Node, Texts, lower};
use crate::model::{ActionId, Domain, Expression, Model, Place, Scalar, Type, Value};
use crate::options::Effort;
use crate::solve::{Answer, Literal, Solver};

pub(crate) struct Inquiry {
    pub solver: Solver,
    /// A place's position here is its slot.
    places: Places,
    /// The slots that may hold any integer.
    unbounded: Vec<usize>,
}

struct Places(IndexMap<Place, Scalar>);

impl Frame for Places {
    fn read(&mut self, place: Place) -> Node {
        Node::Slot(self.0.get_index_of(&place).expect("an inquiry is told of all that is read"))
    }
}

impl Inquiry {
    /// About what `expressions` read. A place for which `declared` has no type may be any value of its
    /// scalar. Floats and strings are tried first at the expressions' constants.
    pub fn new(
        expressions: &[&Expression],
        declared: impl Fn(Place) -> Option<Type>,
        effort: Effort,
    ) -> Self {
        let parts = expressions.iter().flat_map(|expression| expression.walk());
        let places = Places(parts.filter_map(|part| Some((part.place()?, part.scalar))).collect());
        let mut solver = Solver::new(Texts::default(), effort);
        let mut unbounded = Vec::new();
        for (&place, &scalar) in &places.0 {
            let declared = declared(place).unwrap_or(Type { scalar, domain: Domain::All });
            let variable =
                Variable::new(&declared, &declared.first(), expressions, false, &mut solver.texts);
            let slot = solver.declare(&variable.values, Some(variable.nominal));
            unbounded.extend((declared.count() == Some(1 << 64)).then_some(slot));
        }
        Self { solver, places, unbounded }
    }

    /// For each integer of an unbounded type, that it is not large.
    pub fn is_modest(&mut self) -> Vec<Literal> {
        let is_small = |&slot: &usize| self.solver.holds(&Node::between(slot, -MODEST, MODEST));
        self.unbounded.iter().map(is_small).collect()
    }

    pub fn node(&mut self, expression: &Expression) -> Node {
        lower(expression, &mut self.places, &mut self.solver.texts)
    }

    /// Whether a condition is true, and does not fault.
    pub fn holds(&mut self, condition: &Expression) -> Literal {
        let node = self.node(condition);
        self.solver.holds(&node)
    }

    pub fn faults(&mut self, expression: &Expression) -> Literal {
        let node = self.node(expression);
        self.solver.faults(&node)
    }

    /// True for a place that nothing reads.
    pub fn equals(&mut self, place: Place, value: &Value) -> Literal {
        let Some(slot) = self.places.0.get_index_of(&place) else { return Literal::TRUE };
        let word = self.solver.texts.word(value);
        self.solver.equals(slot, word)
    }

    /// `None` for a place that nothing reads.
    pub fn value(&self, place: Place, witness: &[i64]) -> Option<Value> {
        let (slot, _, &scalar) = self.places.0.get_full(&place)?;
        Some(self.solver.texts.value(scalar, witness[slot]))
    }

    /// An answer to the assumptions whose witness also grants each wish that those before it allow.
    pub fn solve_wishing(&mut self, assumptions: &[Literal], wishes: &[Literal]) -> Answer {
        let (mut best, mut granted) = (self.solver.solve(assumptions), assumptions.to_vec());
        for &wish in wishes.iter().filter(|&&wish| wish != Literal::TRUE) {
            if !matches!(best, Answer::Witness(_)) {
                break;
            }
            granted.push(wish);
            match self.solver.solve(&granted) {
                witness @ Answer::Witness(_) => best = witness,
                _ => _ = granted.pop(),
            }
        }
        best
    }
}

impl Model {
    /// The type of an input or an output of a call, or of an observation.
    pub(crate) fn type_in_call(&self, action: Option<ActionId>, place: Place) -> Option<Type> {
        let declared = match place {
            Place::Input(input) => &self[action?].inputs[input].declared,
            Place::Output(output) => &self[action?].outputs[output].declared,
            Place::Latest { action, output } => &self[action].outputs[output].declared,
            Place::Observation(id) | Place::OldObservation(id) => &self[id].declared,
            _ => return None,
        };
        Some(declared.clone())
    }
}
