//! Goals for the conditions that stand outside a `when`'s formula: those of an `if` or an `implies`,
//! a truth that is expected, and the choice that `min` and `max` make. Each is shown true and false
//! where it decides what is expected (masking MC/DC), and on its boundaries.

use std::collections::BTreeSet;

use super::goal::{Kind, Purpose};
use super::goals::Goals;
use crate::ir::Node;
use crate::model::{Builtin, Comparison, Expression, LeafKind, Logic, Place, Scalar, Term};
use crate::space::requirements::{Signal, inputs};

/// Of the inputs that one consequence reads, so many are asked to leave their nominal values.
const MOST_MOVED: usize = 8;

impl Goals<'_> {
    pub(super) fn add_expected_values(&mut self, decision: usize) {
        let (subject, mut seen) = (self.behaviour.subject, BTreeSet::new());
        for at in subject.clauses_of[decision].clone() {
            let clause = &subject.clauses[at];
            let mut context = self.behaviour.fires(decision, clause.side);
            for &(guard, value) in &clause.guards {
                if seen.insert(std::ptr::from_ref(guard)) {
                    self.add_choices(decision, guard, context);
                }
                let holds = self.behaviour.truth(guard).is(value).holds;
                context = self.behaviour.signals.all([context, holds]);
            }
            let is_asked = self.behaviour.is_asked(at);
            self.add_choices(decision, clause.condition, is_asked);
            self.add_moves(decision, clause.condition, is_asked);
        }
    }

    fn is_steered(&self, expression: &Expression) -> bool {
        let is_passed_on = &self.behaviour.subject.is_passed_on;
        expression.places().all(|it| matches!(it, Place::Input(input) if !is_passed_on[input]))
    }

    /// `context` is where the expression's value matters.
    pub(super) fn add_choices(
        &mut self,
        decision: usize,
        expression: &Expression,
        context: Signal,
    ) {
        let within = |this: &mut Self, part: &Expression, matters: Signal| {
            let context = this.behaviour.signals.all([context, matters]);
            this.add_choices(decision, part, context);
        };
        let is_steered = self.is_steered(expression);
        match &expression.term {
            Term::Constant(_) | Term::Valid(..) => {}
            Term::If(test, then, otherwise) if self.is_steered(test) => {
                let truth = self.behaviour.truth(test);
                within(self, test, Signal::TRUE);
                within(self, then, truth.holds);
                within(self, otherwise, truth.fails);
            }
            Term::Logic(logic, left, right) if is_steered => {
                let [first, second] = [left, right].map(|side| self.behaviour.truth(side));
                within(self, left, !second.is(*logic == Logic::And).fails);
                within(self, right, first.is(*logic != Logic::Or).holds);
            }
            Term::Builtin(builtin @ (Builtin::Min | Builtin::Max), sides) if is_steered => {
                let wins =
                    if *builtin == Builtin::Min { Comparison::Less } else { Comparison::Greater };
                let choice = Expression::compare(wins, sides[0].clone(), sides[1].clone());
                self.add_comparisons(decision, &choice, context);
                let truth = self.behaviour.truth(&choice);
                within(self, &sides[0], truth.holds);
                within(self, &sides[1], truth.fails);
            }
            Term::Not(operand) => within(self, operand, Signal::TRUE),
            _ => {
                let joins_truths = matches!(&expression.term, Term::Compare(_, it, _) if it.scalar == Scalar::Bool);
                if is_steered && expression.scalar == Scalar::Bool && !joins_truths {
                    self.add_both_truths(decision, expression, context);
                }
                self.add_inner_choices(decision, expression, context);
            }
        }
    }

    pub(super) fn add_inner_choices(
        &mut self,
        decision: usize,
        expression: &Expression,
        context: Signal,
    ) {
        // A structure's leaves have the goals of its shape, and a member has no value outside its `for`.
        if !matches!(expression.term, Term::Each(_) | Term::Valid(..))
            && expression.leaves_name().is_none()
        {
            expression
                .operands()
                .into_iter()
                .for_each(|it| self.add_choices(decision, it, context));
        }
    }

    fn add_both_truths(&mut self, decision: usize, condition: &Expression, context: Signal) {
        let truth = self.behaviour.truth(condition);
        for value in [true, false] {
            let text = format!("`{}` {value}", condition.spell(self.behaviour.subject.job.model));
            let found = self.find(&[context, truth.is(value).holds]);
            let purpose = Purpose {
                decision: Some(decision),
                kind: Kind::Expected,
                name: text.clone(),
                text,
            };
            self.add_call(purpose, found, None);
        }
        self.add_boundaries(decision, condition, context);
    }

    /// A system that ignores an input acts as if it were nominal, or zero.
    fn add_moves(&mut self, decision: usize, consequence: &Expression, is_asked: Signal) {
        let subject = self.behaviour.subject;
        let is_value = |&input: &usize| {
            let leaf = subject.action.input_spread.leaf(input);
            leaf.is_none_or(|leaf| leaf.is_first && leaf.kind == LeafKind::Scalar)
                && subject.action.inputs[input].declared.scalar != Scalar::Bool
                && !subject.is_passed_on[input]
        };
        let read: BTreeSet<_> = inputs(consequence).filter(is_value).collect();
        for input in read.into_iter().take(MOST_MOVED) {
            let (port, slot) = (&subject.action.inputs[input], self.behaviour.inputs[&input]);
            let nominal = subject.variables[input].nominal;
            let zero = if port.declared.scalar.is_number() { 0 } else { nominal };
            let [is_nominal, is_zero] =
                [nominal, zero].map(|word| self.has_word(Node::Slot(slot), word));
            let wanted =
                [is_asked, self.behaviour.is_present(input), !self.behaviour.any_bad, !is_nominal];
            let found =
                self.find(&[&wanted[..], &[!is_zero]].concat()).or_else(|| self.find(&wanted));
            let name = &port.header.name;
            let (text, name) = (format!("`{name}` at another value"), format!("{name} varied"));
            self.add_call(
                Purpose { decision: Some(decision), kind: Kind::Expected, text, name },
                found,
                None,
            );
        }
    }
}
