//! Values that a machine works out from outputs while its test runs.
//!
//! Each has a name that later steps read. Written out in place, `s = s + s * out` would double
//! in size with every step.

use std::borrow::Cow;
use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::{StepKind, Test};
use crate::model::{Expression, Model, Place};

impl Test {
    /// Has each step's checks read its held values by name, and drops those that nothing reads.
    pub(super) fn settle_held(&mut self) {
        if !self.holds_values() {
            return;
        }
        let mut read = BTreeSet::new();
        let mut moved = FxHashMap::default();
        for (number, step) in self.steps.iter_mut().enumerate().rev() {
            for (index, held) in step.held.iter().enumerate() {
                for check in &mut step.expect {
                    replace(&mut check.condition, &held.value, &held.read(number, index));
                }
            }
            read.extend(step.expect.iter().flat_map(|check| check.condition.places()));
            for (index, held) in step.held.iter().enumerate().rev() {
                if read.contains(&Place::Held { step: number, index }) {
                    read.extend(held.value.places());
                }
            }
            for (index, held) in std::mem::take(&mut step.held).into_iter().enumerate() {
                let place = Place::Held { step: number, index };
                if read.contains(&place) {
                    moved.insert(place, held.read(number, step.held.len()));
                    step.held.push(held);
                }
            }
            read.extend(step.expressions().flat_map(Expression::places));
        }
        for expression in self.steps.iter_mut().flat_map(|step| step.expressions_mut()) {
            *expression = expression.substitute(&mut |place| moved.get(&place).cloned());
        }
    }

    /// The test with its held values written in place, as far as they stay small. Ids and the
    /// fingerprints of format 1 are hashes of this form.
    pub fn written_out(&self, model: &Model) -> Cow<'_, Self> {
        const MOST_TERMS: usize = 1000;
        if !self.holds_values() {
            return Cow::Borrowed(self);
        }
        let mut test = self.clone();
        let mut known: FxHashMap<Place, Expression> = FxHashMap::default();
        for (number, step) in test.steps.iter_mut().enumerate() {
            let write = |expression: &Expression, known: &FxHashMap<Place, Expression>| {
                let whole = expression.substitute(&mut |place| known.get(&place).cloned());
                whole.fold().unwrap_or(whole)
            };
            let places = (0..step.held.len()).map(|index| Place::Held { step: number, index });
            for (place, held) in places.clone().zip(&step.held) {
                let value = write(&held.value, &known);
                known.extend((value.walk().count() <= MOST_TERMS).then_some((place, value)));
            }
            step.expressions_mut().for_each(|expression| *expression = write(expression, &known));
            let StepKind::Call { action, .. } = step.kind else { continue };
            for place in places {
                known.entry(place).and_modify(|value| {
                    *value = value.substitute(&mut |place| {
                        let Place::Output(output) = place else { return None };
                        Some(super::step_output(model, number, action, output))
                    });
                });
            }
        }
        Cow::Owned(test)
    }

    fn holds_values(&self) -> bool {
        self.steps.iter().any(|step| !step.held.is_empty())
    }
}

fn replace(expression: &mut Expression, sought: &Expression, name: &Expression) {
    if expression == sought {
        expression.term = name.term.clone();
    }
    expression.operands_mut().into_iter().for_each(|operand| replace(operand, sought, name));
}
