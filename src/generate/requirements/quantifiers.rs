//! Goals inside `all`, `any`, `count` and a filtered `sum`: masking MC/DC of what they ask, for the
//! first member and for the last. A system that looks at only one of them must fail.

use super::goal::{Kind, Purpose};
use super::goals::Goals;
use super::structures::{length, number};
use crate::model::{
    Arithmetic, Comparison, DataOperation, Each, Expression, Gathering, Logic, Scalar, Term, Value,
};
use crate::space::requirements::Signal;

/// Of a constant collection, so many members have goals of their own.
const KNOWN_MEMBERS: usize = 8;

/// One member that a comprehension goes through.
struct Position {
    member: Expression,
    /// A list of all the other members.
    others: Expression,
    words: String,
    /// Whether it gets boundaries too.
    is_first: bool,
}

impl Goals<'_> {
    /// For each comprehension in one condition of a `when`, where `decides` is where that decides.
    pub(super) fn add_quantifiers(
        &mut self,
        decision: usize,
        condition: &Expression,
        decides: Signal,
    ) {
        let mut pending = vec![condition];
        while let Some(part) = pending.pop() {
            match &part.term {
                Term::Each(each) => {
                    self.add_quantifier(
                        decision,
                        Quantifier { condition, whole: part, each },
                        decides,
                    );
                }
                _ => pending.extend(part.operands().into_iter().rev()),
            }
        }
    }

    fn add_quantifier(&mut self, decision: usize, quantifier: Quantifier, decides: Signal) {
        let (model, each) = (self.behaviour.subject.job.model, quantifier.each);
        let (Some(scalar), Some(asked)) = (model.member_of(each.source.scalar), quantifier.asked())
        else {
            return;
        };
        let members = in_a_row(each, scalar, model.list_of(scalar));
        let [has_one, has_several] = [0, 1].map(|fewer| {
            let count = number(fewer, &members);
            let has_more = Expression::compare(Comparison::Greater, length(&members), count);
            self.behaviour.truth(&has_more).holds
        });
        // An only member is the first and the last at once, so it tells neither from the other.
        let can_have_several = !self.find(&[decides, has_several]).is_none();
        let is_there = if can_have_several { has_several } else { has_one };
        for position in positions(&members, scalar) {
            if !position.is_first && !can_have_several {
                continue;
            }
            let [with, without] =
                quantifier.either_way(&position).map(|it| self.behaviour.truth(&it));
            let turns = [[with.holds, without.fails], [with.fails, without.holds]];
            let turns = turns.map(|both| self.behaviour.signals.all(both));
            let turns = self.behaviour.signals.any(turns);
            let alone = self.behaviour.signals.all([decides, has_one, turns]);
            let mut decides = self.behaviour.signals.all([alone, is_there]);
            if position.is_first && self.find(&[decides]).is_none() {
                decides = alone;
            }
            let inside = Inside { decision, name: &each.name, position: &position };
            self.add_conditions(&asked, decides, &inside);
        }
    }

    /// `decides` is where `condition` decides the `when`.
    fn add_conditions(&mut self, condition: &Expression, decides: Signal, inside: &Inside) {
        let mut truth = |part: &Expression| {
            self.behaviour.truth(&part.with_member(inside.name, &inside.position.member))
        };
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
        let condition = written.with_member(inside.name, &inside.position.member);
        let (truth, spelt) =
            (self.behaviour.truth(&condition), written.spell(self.behaviour.subject.job.model));
        for value in [true, false] {
            let purpose = Purpose {
                decision: Some(inside.decision),
                kind: Kind::Boundary,
                text: format!(
                    "`{spelt}` {value} for {}, deciding the result",
                    inside.position.words
                ),
                name: format!("{spelt} {value} for {}", inside.position.words),
            };
            let found = self.find(&[decides, truth.is(value).holds]);
            self.add_call(purpose, found, Some("no call has it so, and deciding the result"));
        }
        if inside.position.is_first {
            self.add_boundaries(inside.decision, &condition, decides);
        }
    }
}

/// The member that a quantifier's conditions are tried on.
struct Inside<'a> {
    decision: usize,
    name: &'a str,
    position: &'a Position,
}

/// A comprehension, and the condition that it is or is part of.
#[derive(Clone, Copy)]
struct Quantifier<'a> {
    condition: &'a Expression,
    whole: &'a Expression,
    each: &'a Each,
}

impl Quantifier<'_> {
    /// What it asks of each member, if anything.
    fn asked(self) -> Option<Expression> {
        match self.each.gathering {
            Gathering::Sum => self.each.filter.clone(),
            _ => self.each.condition(),
        }
    }

    /// The condition as it would be if this member alone gave one answer, and the other.
    fn either_way(self, Position { member, others, .. }: &Position) -> [Expression; 2] {
        let Self { condition, whole, each } = self;
        let rest = Each { source: others.clone(), ..each.clone() };
        let rest = Expression::new(Term::Each(rest.into()), whole.scalar, whole.span);
        let plus = |term: Expression| {
            let sum = Term::Arithmetic(Arithmetic::Add, rest.clone().into(), term.into());
            Expression::new(sum, whole.scalar, whole.span)
        };
        let counted = match each.gathering {
            Gathering::Count => plus(number(1, whole)),
            Gathering::Sum => plus(each.yields[0].with_member(&each.name, member)),
            _ => Expression::constant(Value::Bool(each.gathering == Gathering::Any), whole.span),
        };
        [counted, rest].map(|result| {
            let mut changed = condition.clone();
            replace(&mut changed, whole, &result);
            changed
        })
    }
}

fn replace(expression: &mut Expression, old: &Expression, new: &Expression) {
    if expression == old {
        *expression = new.clone();
    } else if !matches!(expression.term, Term::Each(_)) {
        expression.operands_mut().into_iter().for_each(|operand| replace(operand, old, new));
    }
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

fn positions(members: &Expression, scalar: Scalar) -> Vec<Position> {
    let apply = |operation, operand: Expression, result| {
        Expression::data(operation, vec![members.clone(), operand], result).fold_or_keep()
    };
    let before = |index| apply(DataOperation::Take, index, members.scalar);
    let after =
        |index: usize| apply(DataOperation::Drop, number(index + 1, members), members.scalar);
    let at = |index| apply(DataOperation::Index, index, scalar);
    if let Some(known) = members.value().and_then(Value::data) {
        let count = known.items.len();
        let position = |index: usize| {
            let sides = vec![before(number(index, members)), after(index)];
            Position {
                member: at(number(index, members)),
                others: Expression::data(DataOperation::Join, sides, members.scalar).fold_or_keep(),
                words: format!("member {}", index + 1),
                is_first: index == 0,
            }
        };
        let chosen = (0..count).filter(|&index| index < KNOWN_MEMBERS || index + 1 == count);
        return chosen.map(position).collect();
    }
    let last =
        Term::Arithmetic(Arithmetic::Subtract, length(members).into(), number(1, members).into());
    let last = Expression::new(last, Scalar::Int, members.span);
    let [first_member, last_member] = match &members.term {
        Term::Data(DataOperation::Range, ends) => [ends[0].clone(), ends[1].clone()],
        _ => [at(number(0, members)), at(last.clone())],
    };
    let position = |member, others, words: &str, is_first| Position {
        member,
        others,
        words: words.to_owned(),
        is_first,
    };
    vec![
        position(first_member, after(0), "the first member", true),
        position(last_member, before(last), "the last member", false),
    ]
}
