//! A step as its shape and its slots. Steps of one shape differ only in their slots: their numbers,
//! and which earlier steps they read.

use std::hash::{Hash, Hasher};
use std::mem::discriminant;

use rustc_hash::{FxHashMap, FxHasher};
use smallvec::SmallVec;

use super::Memory;
use crate::model::{Expression, Place, Scalar, Term, Value};
use crate::suite::{Step, StepKind};

#[derive(Clone, Copy)]
pub(super) struct Slot {
    pub kind: SlotKind,
    /// A number's word, or the index of a step.
    pub word: i64,
}

#[derive(Clone, Copy)]
pub(super) enum SlotKind {
    Number { scalar: Scalar, is_argument: bool },
    Source { scalar: Scalar, memory: Memory },
}

pub(super) struct Shapes {
    /// For each step, the first one that has its shape.
    pub firsts: Vec<usize>,
    slots: Vec<Slot>,
    /// Where each step's slots start, and where the last one's end.
    starts: Vec<usize>,
}

impl Shapes {
    pub fn of(steps: &[Step]) -> Self {
        let mut shapes = Self { firsts: Vec::new(), slots: Vec::new(), starts: vec![0] };
        let mut known = FxHashMap::<u64, SmallVec<[usize; 1]>>::default();
        for (index, step) in steps.iter().enumerate() {
            let alike = known.entry(shapes.add_slots(step)).or_default();
            let first = alike.iter().copied().find(|&other| is_alike(&steps[other], step));
            alike.extend(first.is_none().then_some(index));
            shapes.firsts.push(first.unwrap_or(index));
        }
        shapes
    }

    /// In the order of `Step::expressions`, and within each that of `Expression::walk`.
    pub fn slots(&self, step: usize) -> &[Slot] {
        &self.slots[self.starts[step]..self.starts[step + 1]]
    }

    /// Returns a hash of the step's shape.
    fn add_slots(&mut self, step: &Step) -> u64 {
        let mut hasher = FxHasher::default();
        let movement = step.movement.as_ref().map(|it| (&it.from, &it.to));
        (step.action(), &step.label, movement, &step.covers, &step.replies).hash(&mut hasher);
        match &step.kind {
            StepKind::Wait(nanoseconds) => nanoseconds.hash(&mut hasher),
            StepKind::Confirm(question) => question.hash(&mut hasher),
            _ => {}
        }
        for (position, expression) in step.expressions().enumerate() {
            for part in expression.walk() {
                discriminant(&part.term).hash(&mut hasher);
                let scalar = part.scalar;
                if let Some(word) = number(part) {
                    let is_argument = position < argument_count(step);
                    self.slots.push(Slot { kind: SlotKind::Number { scalar, is_argument }, word });
                } else if let Some((step, memory)) = part.place().and_then(Memory::of) {
                    let kind = SlotKind::Source { scalar, memory };
                    self.slots.push(Slot { kind, word: step as i64 });
                } else {
                    (part.place(), part.value()).hash(&mut hasher);
                }
            }
        }
        self.starts.push(self.slots.len());
        hasher.finish()
    }
}

pub(super) fn argument_count(step: &Step) -> usize {
    if let StepKind::Call { arguments, .. } = &step.kind { arguments.len() } else { 0 }
}

/// The word of a constant that may change from round to round.
fn number(expression: &Expression) -> Option<i64> {
    let is_number = expression.scalar.is_number() || expression.scalar == Scalar::Duration;
    expression.value().filter(|_| is_number)?.word()
}

/// Visits the parts that have a slot, in the slots' order.
pub(super) fn each_slot(expression: &mut Expression, visit: &mut impl FnMut(&mut Expression)) {
    if number(expression).is_some() || expression.place().and_then(Memory::of).is_some() {
        return visit(expression);
    }
    expression.operands_mut().into_iter().for_each(|operand| each_slot(operand, visit));
}

fn blanked(expression: &Expression) -> Expression {
    let mut copy = expression.clone();
    each_slot(&mut copy, &mut |part| match &mut part.term {
        Term::Read(Place::StepOutput { step, .. } | Place::Held { step, .. }, _) => *step = 0,
        term => *term = Term::Constant(Value::from_word(part.scalar, 0)),
    });
    copy
}

fn is_alike(one: &Step, other: &Step) -> bool {
    let Step { kind, phase, label, movement, replies, held, expect, covers, strategy, span: _ } =
        one;
    let is_same_deed = match kind {
        StepKind::Call { action, .. } => other.action() == Some(*action),
        _ => *kind == other.kind,
    };
    let names = held.iter().map(|held| &held.name);
    let grounds = expect.iter().map(|check| (&check.covers, check.origin));
    let mut pairs = one.expressions().zip(other.expressions());
    is_same_deed
        && (phase, label, replies) == (&other.phase, &other.label, &other.replies)
        && movement.as_ref().map(|it| (&it.from, &it.to))
            == other.movement.as_ref().map(|it| (&it.from, &it.to))
        && (covers, strategy) == (&other.covers, &other.strategy)
        && names.eq(other.held.iter().map(|held| &held.name))
        && grounds.eq(other.expect.iter().map(|check| (&check.covers, check.origin)))
        && pairs.all(|(one, other)| one == other || blanked(one) == blanked(other))
}
