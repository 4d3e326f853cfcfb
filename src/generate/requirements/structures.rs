//! Goals for structured inputs: each collection empty, single and full, a repeated member, each
//! optional both ways, and each condition inside `all` and `any` deciding the result.

use std::sync::Arc;

use super::goal::{Kind, Purpose};
use super::goals::Goals;
use crate::model::{
    Arithmetic, Comparison, DataOperation, Each, Expression, Form, Gathering, Logic, Scalar, Shape,
    Term, Value,
};
use crate::space::requirements::{Found, Signal};

/// Of a constant collection, so many members have goals of their own.
const KNOWN_MEMBERS: usize = 8;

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

/// One member that a quantifier goes through.
struct Position {
    index: Expression,
    words: String,
    /// Whether it gets boundaries too.
    is_first: bool,
}

fn number(number: usize, like: &Expression) -> Expression {
    Expression::constant(Value::Int(number as i64), like.span)
}

fn length(collection: &Expression) -> Expression {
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

    /// Masking MC/DC of what `all` or `any` asks, for the first member and for the last: a system
    /// that looks at only one of them must fail. `decides` is where the quantifier decides its `when`.
    pub(super) fn add_quantifier(
        &mut self,
        decision: usize,
        whole: &Expression,
        each: &Each,
        decides: Signal,
    ) {
        let model = self.behaviour.subject.job.model;
        let Some(scalar) = model.member_of(each.source.scalar) else { return };
        let members = in_a_row(each, scalar, model.list_of(scalar));
        let of = |operation, index: Expression| {
            Expression::data(operation, vec![members.clone(), index], members.scalar)
        };
        let join = if each.gathering == Gathering::All { Logic::Implies } else { Logic::And };
        let asked = each
            .filter
            .iter()
            .cloned()
            .rfold(each.yields[0].clone(), |rest, it| Expression::logic(join, it, rest));
        for Position { index, words, is_first } in positions(&members) {
            let next =
                Term::Arithmetic(Arithmetic::Add, index.clone().into(), number(1, whole).into());
            let next = Expression::new(next, Scalar::Int, whole.span);
            let others =
                vec![of(DataOperation::Take, index.clone()), of(DataOperation::Drop, next)];
            let source = Expression::data(DataOperation::Join, others, members.scalar);
            let others = Expression {
                term: Term::Each(Each { source, ..each.clone() }.into()),
                ..whole.clone()
            };
            let least = Expression::compare(
                Comparison::GreaterOrEqual,
                index.clone(),
                number((!is_first).into(), whole),
            );
            let is_there =
                both(least, Expression::compare(Comparison::Less, index.clone(), length(&members)));
            let is_there = self.behaviour.truth(&is_there).holds;
            if !is_first && self.find(&[is_there]).is_none() {
                continue;
            }
            let are_neutral =
                self.behaviour.truth(&others).is(each.gathering == Gathering::All).holds;
            let decides = self.behaviour.signals.all([decides, is_there, are_neutral]);
            let member = match &members.term {
                Term::Data(DataOperation::Range, ends) => ends[usize::from(!is_first)].clone(),
                _ => Expression::data(DataOperation::Index, vec![members.clone(), index], scalar)
                    .fold_or_keep(),
            };
            let inside =
                Inside { decision, name: &each.name, member: &member, words: &words, is_first };
            self.add_conditions(&asked, decides, &inside);
        }
    }

    /// `decides` is where `condition` decides the `when`.
    fn add_conditions(&mut self, condition: &Expression, decides: Signal, inside: &Inside) {
        let mut truth =
            |part: &Expression| self.behaviour.truth(&part.with_member(inside.name, inside.member));
        let parts = match &condition.term {
            Term::Constant(_) => Vec::new(),
            Term::Not(operand) => vec![(&**operand, Signal::TRUE)],
            Term::Logic(logic, left, right) => {
                let goes_on = truth(left).is(*logic != Logic::Or).holds;
                let settles = truth(right).is(*logic != Logic::And).holds;
                vec![(&**left, !settles), (right, goes_on)]
            }
            Term::If(test, then, otherwise) => {
                let (taken, [one, other]) =
                    (truth(test), [then, otherwise].map(|side| truth(side)));
                let agree = [[one.holds, other.holds], [one.fails, other.fails]]
                    .map(|it| self.behaviour.signals.all(it));
                vec![
                    (&**test, !self.behaviour.signals.any(agree)),
                    (then, taken.holds),
                    (otherwise, taken.fails),
                ]
            }
            _ => return self.add_condition(condition, decides, inside),
        };
        for (part, shows) in parts {
            let decides = self.behaviour.signals.all([decides, shows]);
            self.add_conditions(part, decides, inside);
        }
    }

    fn add_condition(&mut self, written: &Expression, decides: Signal, inside: &Inside) {
        let condition = written.with_member(inside.name, inside.member);
        let (truth, spelt) =
            (self.behaviour.truth(&condition), written.spell(self.behaviour.subject.job.model));
        for value in [true, false] {
            let purpose = Purpose {
                decision: Some(inside.decision),
                kind: Kind::Boundary,
                text: format!("`{spelt}` {value} for {}, deciding the result", inside.words),
                name: format!("{spelt} {value} for {}", inside.words),
            };
            let found = self.find(&[decides, truth.is(value).holds]);
            self.add_call(purpose, found, Some("no call has it so, and deciding the result"));
        }
        if inside.is_first {
            self.add_boundaries(inside.decision, &condition, decides);
        }
    }
}

/// The member that a quantifier's conditions are tried on.
struct Inside<'a> {
    decision: usize,
    name: &'a str,
    member: &'a Expression,
    words: &'a str,
    is_first: bool,
}

/// What a comprehension goes through, as a list of the scalar `list`.
fn in_a_row(each: &Each, member: Scalar, list: Scalar) -> Expression {
    if each.source.scalar == list {
        return each.source.clone();
    }
    let yields = vec![Expression::new(Term::Member(each.name.clone()), member, each.source.span)];
    let row = Each { gathering: Gathering::Collect, filter: None, yields, ..each.clone() };
    let row = Expression::new(Term::Each(row.into()), list, each.source.span);
    row.fold_or_keep()
}

fn positions(members: &Expression) -> Vec<Position> {
    let at = |index: usize, words: String| Position {
        index: number(index, members),
        words,
        is_first: index == 0,
    };
    if let Some(known) = members.value().and_then(Value::data) {
        let count = known.items.len();
        let chosen = (0..count).filter(|&index| index < KNOWN_MEMBERS || index + 1 == count);
        return chosen.map(|index| at(index, format!("member {}", index + 1))).collect();
    }
    let last =
        Term::Arithmetic(Arithmetic::Subtract, length(members).into(), number(1, members).into());
    let index = Expression::new(last, Scalar::Int, members.span);
    vec![
        at(0, "the first member".to_owned()),
        Position { index, words: "the last member".to_owned(), is_first: false },
    ]
}
