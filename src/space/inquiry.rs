//! Questions about a few expressions, in which each place that they read may be anything in its type.

use std::sync::Arc;

use indexmap::IndexMap;

use super::requirements::{MODEST, Variable};
use crate::ir::{Frame, Leaves, Node, Texts, lower};
use crate::model::{
    ActionId, Domain, Expression, Form, Job, Leaf, Model, Place, Room, Scalar, Type, Value,
};
use crate::options::Limit;
use crate::solve::{Answer, Literal, Solver};

pub(crate) struct Inquiry {
    pub solver: Solver,
    places: Places,
    /// The slots that may hold any integer.
    unbounded: Vec<usize>,
}

/// A structure without a bound is taken to have at most one member more than the conditions count,
/// within these limits.
const MEMBERS: std::ops::RangeInclusive<usize> = 8..=64;

/// Where a place is: in one slot or, if it is a structure, in one for each leaf.
struct Home {
    form: Arc<Form>,
    /// The slot of the first leaf, and the scalar of each.
    first: usize,
    scalars: Vec<Scalar>,
}

struct Places(IndexMap<Place, Home>);

impl Frame for Places {
    fn read(&mut self, place: Place) -> Node {
        Node::Slot(self.0.get(&place).expect("an inquiry is told of all that is read").first)
    }

    fn leaves(&mut self, place: Place) -> Leaves {
        let Home { form, first, scalars } = &self.0[&place];
        let words = (*first..first + scalars.len()).map(Node::Slot).collect();
        Leaves { form: form.clone(), words, is_tidy: false }
    }
}

impl Inquiry {
    /// About what `expressions` read. A place for which `declared` has no type may be any value of its
    /// scalar. Floats and strings are tried first at the expressions' constants.
    pub fn new(
        job: Job,
        expressions: &[&Expression],
        declared: impl Fn(Place) -> Option<Type>,
    ) -> Self {
        let parts = || expressions.iter().flat_map(|expression| expression.walk());
        let read: IndexMap<_, _> =
            parts().filter_map(|part| Some((part.place()?, part.scalar))).collect();
        let counts = parts().filter_map(|part| match part.value()? {
            Value::Data(data) => Some(data.members().len()),
            value => usize::try_from(value.word()?).ok().filter(|count| count < MEMBERS.end()),
        });
        let members =
            counts.max().unwrap_or(0).saturating_add(1).clamp(*MEMBERS.start(), *MEMBERS.end());
        let mut solver = Solver::new(Texts::default(), job.options.effort);
        let (mut places, mut unbounded) = (IndexMap::new(), Vec::new());
        for (place, scalar) in read {
            let declared = declared(place).unwrap_or(Type { scalar, domain: Domain::All });
            let fits =
                declared.leaf_count().is_ok_and(|count| count <= job.options.limit(Limit::Leaves));
            let form = Form::of(&declared, if fits { Room::Exact } else { Room::AtMost(members) });
            let (mut slots, mut scalars) = (Vec::new(), Vec::new());
            for Leaf { declared, .. } in form.leaves(job.model, "") {
                let variable = Variable::new(
                    &declared,
                    &declared.first(),
                    expressions,
                    false,
                    &mut solver.texts,
                );
                let slot =
                    *slots.push_mut(solver.declare(&variable.values, Some(variable.nominal)));
                unbounded.extend((declared.count() == Some(1 << 64)).then_some(slot));
                scalars.push(declared.scalar);
            }
            places.insert(place, Home { form, first: slots[0], scalars });
        }
        Self { solver, places: Places(places), unbounded }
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

    pub fn overflows(&mut self, expression: &Expression) -> Literal {
        let node = self.node(expression);
        let (faults, is_undefined) = (self.solver.faults(&node), self.solver.is_undefined(&node));
        self.solver.all([faults, !is_undefined])
    }

    pub fn reads(&self, place: Place) -> bool {
        self.places.0.contains_key(&place)
    }

    /// True for a place that nothing reads.
    pub fn equals(&mut self, place: Place, value: &Value) -> Literal {
        let Some(Home { form, first, .. }) = self.places.0.get(&place) else {
            return Literal::TRUE;
        };
        let each = (*first..).zip(form.scatter(value)).map(|(slot, leaf)| {
            let word = self.solver.texts.word(&leaf);
            self.solver.equals(slot, word)
        });
        let each: Vec<_> = each.collect();
        self.solver.all(each)
    }

    /// `None` for a place that nothing reads.
    pub fn value(&self, place: Place, witness: &[i64]) -> Option<Value> {
        let Home { form, first, scalars } = self.places.0.get(&place)?;
        let leaves = scalars.iter().zip(&witness[*first..]);
        Some(form.gather(&mut leaves.map(|(&scalar, &word)| self.solver.texts.value(scalar, word))))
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
