//! Goals for structured inputs: each collection empty, single and full, a repeated member, and
//! each optional both ways.

use std::sync::Arc;

use super::goal::{Kind, Purpose};
use super::goals::Goals;
use crate::model::{Comparison, DataOperation, Expression, Form, Logic, Scalar, Shape, Value};
use crate::space::requirements::{Found, Signal};

/// A shape that an input is to have.
struct Draw {
    /// "`items` full"
    name: String,
    words: &'static str,
    /// The first that some call can meet is the goal. All read the same leaves.
    conditions: Vec<Expression>,
}

/// A structure among an action's inputs, or inside one.
struct Part<'a> {
    form: &'a Arc<Form>,
    name: String,
    leaves: &'a [Expression],
    /// What must hold for it to be there.
    presence: Vec<Expression>,
}

pub(super) fn number(number: usize, like: &Expression) -> Expression {
    Expression::constant(Value::Int(number as i64), like.span)
}

pub(super) fn length(collection: &Expression) -> Expression {
    Expression::data(DataOperation::Length, vec![collection.clone()], Scalar::Int)
}

fn both(left: Expression, right: Expression) -> Expression {
    Expression::logic(Logic::And, left, right)
}

impl Goals<'_> {
    /// For the structures whose leaves are in view. `decisions` are those that read them.
    pub fn add_shapes(&mut self, own: Option<usize>, decisions: &[usize]) {
        let (subject, mut draws) = (self.behaviour.subject, Vec::new());
        for (input, whole) in subject.action.input_spread.wholes() {
            let leaves: Vec<_> =
                whole.leaves.clone().map(|leaf| self.behaviour.read(leaf)).collect();
            let name = subject.action.inputs[input].header.name.clone();
            if !subject.passes_on(input) {
                self.draw(
                    Part { form: &whole.form, name, leaves: &leaves, presence: Vec::new() },
                    &mut draws,
                );
            }
        }
        draws.retain(|draw| self.behaviour.has_in_view(&draw.conditions[0]));
        if draws.is_empty() {
            return;
        }
        // A call shows most where something is expected of it.
        let is_valid = !self.behaviour.any_bad;
        let speaks = decisions.iter().flat_map(|&decision| {
            let sides = [true, false].into_iter();
            sides
                .filter(move |&side| {
                    subject.requirement(decision).consequences(side).next().is_some()
                })
                .map(move |side| (decision, side))
        });
        let speaks: Vec<_> =
            speaks.map(|(decision, side)| self.behaviour.fires(decision, side)).collect();
        let contexts = [self.behaviour.signals.any(speaks), Signal::TRUE];
        for Draw { name, words, conditions } in draws {
            let mut found = Found::None;
            for (context, condition) in
                contexts.iter().flat_map(|it| conditions.iter().map(move |each| (*it, each)))
            {
                let holds = self.behaviour.truth(condition).holds;
                found = found.or_else(|| self.find(&[is_valid, context, holds]));
            }
            let (text, name) = (format!("`{name}` {words}"), format!("{name} {words}"));
            let purpose = Purpose { decision: own, kind: Kind::Boundary, text, name };
            self.add_call(
                purpose,
                found,
                Some("no call may have such a value, because of its type, a `require` or a fault"),
            );
        }
    }

    fn draw(&self, Part { form, name, leaves, mut presence }: Part, draws: &mut Vec<Draw>) {
        let (shape, most, first_cell) = match &**form {
            Form::Scalar(_) | Form::Choice(_) => return,
            Form::Record { shape, fields } => {
                let Shape::Record(id) = *shape else { return };
                let mut rest = leaves;
                for (form, field) in fields.iter().zip(&self.behaviour.subject.job.model[id].fields)
                {
                    let (name, leaves) =
                        (format!("{name}.{}", field.header.name), &rest[..form.width()]);
                    rest = &rest[leaves.len()..];
                    self.draw(Part { form, name, leaves, presence: presence.clone() }, draws);
                }
                return;
            }
            Form::Cells { shape, room, most, parts } => (*shape, most.unwrap_or(*room), &parts[..]),
            Form::Slots { shape, keys, value } => (*shape, keys.len(), value.as_slice()),
        };
        let assemble = DataOperation::Assemble(form.clone(), name.as_str().into());
        let whole = Expression::data(assemble, leaves.to_vec(), Scalar::Data(shape));
        let has =
            |count| Expression::compare(Comparison::Equal, length(&whole), number(count, &whole));
        let mut add = |words, conditions: Vec<Expression>| {
            let within =
                |condition| presence.iter().cloned().rfold(condition, |rest, it| both(it, rest));
            draws.push(Draw {
                name: name.clone(),
                words,
                conditions: conditions.into_iter().map(within).collect(),
            });
        };
        let is_optional = matches!(shape, Shape::Optional(_));
        add(if is_optional { "absent" } else { "empty" }, vec![has(0)]);
        add(if is_optional { "present" } else { "with one member" }, vec![has(1)]);
        match shape {
            Shape::List(item) if most > 1 => {
                let item = self.behaviour.subject.job.model[item];
                let [first, second] = [0, 1].map(|at| {
                    Expression::data(
                        DataOperation::Index,
                        vec![whole.clone(), number(at, &whole)],
                        item,
                    )
                });
                let repeats = Expression::compare(Comparison::Equal, first, second);
                add("full", vec![both(has(most), repeats.clone().negated()), has(most)]);
                add("with a repeated member", vec![repeats]);
            }
            _ if most > 1 => add("full", vec![has(most)]),
            _ => {}
        }
        // The first leaf is a length, or says whether the first key is there.
        presence.push(match leaves[0].scalar {
            Scalar::Bool => leaves[0].clone(),
            _ => Expression::compare(Comparison::Greater, leaves[0].clone(), number(0, &whole)),
        });
        let mut rest = &leaves[1..];
        for form in first_cell {
            let name = if is_optional { name.clone() } else { format!("the first of {name}") };
            let leaves = &rest[..form.width()];
            rest = &rest[leaves.len()..];
            self.draw(Part { form, name, leaves, presence: presence.clone() }, draws);
        }
    }
}
