//! The calls in which a requirement shows in the result. In any other, a system could ignore it and pass.

use super::behaviour::Behaviour;
use super::signals::Signal;
use super::subject::{Clause, inputs, reads_only_inputs};
use crate::model::{Comparison, Expression, Place, Term, Value};

/// An output with more formulas than this has each held only against its own requirement's.
const MOST_FORMULAS: usize = 8;

impl<'a> Behaviour<'a> {
    /// `others` are the decisions that could hide this one by asking for the same effect.
    pub fn is_visible(&mut self, decision: usize, others: &[usize]) -> Signal {
        let parts = [
            self.stands_alone(decision, others),
            self.asks_something(decision, true),
            self.asks_something(decision, false),
            self.formulas_differ(decision),
        ];
        self.signals.all(parts)
    }

    fn clauses(&self, decision: usize) -> &'a [Clause<'a>] {
        &self.subject.clauses[self.subject.clauses_of[decision].clone()]
    }

    /// Whether it has an effect that none of the others asks for too.
    fn stands_alone(&mut self, decision: usize, others: &[usize]) -> Signal {
        let mut ways = Vec::new();
        for own in self.clauses(decision) {
            let others = others.iter().filter(|&&other| other != decision);
            let rivals = others.flat_map(|&other| self.clauses(other));
            let rivals: Vec<_> = rivals.filter(|rival| rival.effect == own.effect).collect();
            let silent: Vec<_> = rivals.into_iter().map(|rival| !self.is_reached(rival)).collect();
            ways.push(self.signals.all(silent));
        }
        if ways.is_empty() { Signal::TRUE } else { self.signals.any(ways) }
    }

    /// `then manual implies relay` asks nothing of a call that is not `manual`.
    fn asks_something(&mut self, decision: usize, side: bool) -> Signal {
        let mut ways = Vec::new();
        for clause in self.clauses(decision).iter().filter(|clause| clause.side == side) {
            let guards = clause.guards.iter();
            let guards: Vec<_> =
                guards.map(|&(it, value)| self.truth(it).is(value).holds).collect();
            ways.push(self.signals.all(guards));
        }
        if ways.is_empty() { Signal::TRUE } else { self.signals.any(ways) }
    }

    /// Five and twenty percent of nothing are the same, so such a call cannot tell the two apart.
    fn formulas_differ(&mut self, decision: usize) -> Signal {
        let (subject, mut parts) = (self.subject, Vec::new());
        for own in self.clauses(decision) {
            let [place] = own.names[..] else { continue };
            let Some(value) = self.formula_of(own, place) else { continue };
            let speakers = &subject.speakers[&place];
            let rivals: Vec<_> = match speakers.len() <= MOST_FORMULAS {
                true => speakers.iter().map(|&clause| &subject.clauses[clause]).collect(),
                false => self.clauses(decision).iter().take(MOST_FORMULAS).collect(),
            };
            let default = match place {
                Place::Output(output) => subject.action.outputs[output].default.clone(),
                _ => None,
            };
            // Two that are asked of one call must agree, so only alternatives are compared.
            let is_alternative =
                |rival: &&Clause| rival.decision != decision || rival.side != own.side;
            let rivals = rivals.into_iter().filter(is_alternative);
            let mut others: Vec<_> =
                rivals.filter_map(|rival| self.formula_of(rival, place)).collect();
            others.extend(default.filter(|default| default.value().is_some()));
            // Rounded down to nothing, a formula shows none of its own constants.
            if !others.is_empty() && matches!(value.term, Term::Arithmetic(..)) {
                others.push(Expression::constant(Value::from_word(value.scalar, 0), value.span));
            }
            for other in others {
                let is_computed = value.value().is_none() || other.value().is_none();
                if is_computed && other != value && other.scalar == value.scalar {
                    let differ = Expression::compare(Comparison::NotEqual, value.clone(), other);
                    parts.push(self.truth(&differ).holds);
                }
            }
        }
        self.signals.all(parts)
    }

    /// The value that a clause gives to a place, if the inputs in view settle it.
    fn formula_of(&self, clause: &Clause, place: Place) -> Option<Expression> {
        let is_chosen =
            |input: usize| self.inputs.contains_key(&input) && !self.subject.is_passed_on[input];
        let value = clause.condition.value_given_to(place)?;
        (reads_only_inputs(&value) && inputs(&value).all(is_chosen)).then_some(value)
    }
}
