//! Goals for values: on and beside each comparison's boundary, at each type's ends, and outside them.
//!
//! "Beside" is the nearest value on each side that the types and other conditions allow. With the
//! value on the boundary, those tell a comparison from each of the five other operators.

use super::goal::{Kind, Purpose};
use super::goals::Goals;
use crate::engine::interpret;
use crate::ir::Node;
use crate::model::{
    Arithmetic, Comparison, DataOperation, Expression, Place, Scalar, Shape, Term, Value,
};
use crate::solve::Values;
use crate::space::requirements::{Found, Row, Signal};

const RULED_OUT: &str = "no call may have such a value, because of a `require` or a fault";

impl Goals<'_> {
    /// `decides` is where the condition decides its `when`, since a slip shows nowhere else.
    pub fn add_boundaries(&mut self, decision: usize, condition: &Expression, decides: Signal) {
        self.add_comparisons(decision, condition, decides);
        self.add_quantifiers(decision, condition, decides);
    }

    pub fn add_comparisons(&mut self, decision: usize, condition: &Expression, decides: Signal) {
        match &condition.term {
            // `limit == 5` has the same boundary whether or not `limit` may be `none`.
            Term::Compare(comparison, left, right)
                if let Some(Shape::Optional(inner)) = left.scalar.shape() =>
            {
                let inner = self.behaviour.subject.job.model[inner];
                let [left, right] = [left, right].map(|side| {
                    Expression::data(DataOperation::Unwrap, vec![(**side).clone()], inner).fold()
                });
                if let (Ok(left), Ok(right)) = (left, right) {
                    let inside = Expression::compare(*comparison, left, right);
                    self.add_comparisons(decision, &inside, decides);
                }
            }
            Term::Compare(comparison, left, right) => {
                let is_ordered = match left.scalar {
                    Scalar::Enum(_) | Scalar::String => !comparison.is_equality(),
                    Scalar::Data(_) => false,
                    _ => true,
                };
                let [value, limit] =
                    if left.value().is_some() { [right, left] } else { [left, right] };
                if is_ordered {
                    self.add_boundary(decision, value, limit, decides);
                }
                // `==` turns where `>=` does and where `>` does.
                let turns = match comparison {
                    Comparison::Equal | Comparison::NotEqual => {
                        &[Comparison::GreaterOrEqual, Comparison::Greater][..]
                    }
                    _ => std::slice::from_ref(comparison),
                };
                for &turn in turns {
                    let threshold = Expression::compare(turn, (**left).clone(), (**right).clone());
                    self.add_rounding(decision, &threshold, decides);
                }
            }
            Term::InRange { value, low, high, .. } => {
                for (end, side) in
                    [(low, Comparison::GreaterOrEqual), (high, Comparison::LessOrEqual)]
                {
                    self.add_boundary(decision, value, end, decides);
                    let threshold = Expression::compare(side, (**value).clone(), (**end).clone());
                    self.add_rounding(decision, &threshold, decides);
                }
            }
            Term::InList { value, list, .. } => {
                for member in list {
                    let found = self.find_comparison(Comparison::Equal, value, member, decides);
                    self.add_call(self.beside(decision, value, "at", member), found, None);
                }
            }
            Term::Valid(value, _) if let Some(Place::Input(input)) = value.place() => {
                let applies = self.behaviour.applies(decision);
                self.add_ends(Some(decision), input, &[decides, applies]);
                self.add_outside(decision, input, &[decides, applies]);
            }
            _ => {}
        }
    }

    /// For inputs that a requirement asks to be valid, other than in a condition of their own.
    pub fn add_validated(&mut self, decision: usize) {
        let subject = self.behaviour.subject;
        let mut inputs: std::collections::BTreeSet<_> =
            subject.requirement(decision).validated().collect();
        for condition in &subject.graph.decisions[decision].written {
            if let Term::Valid(value, _) = &condition.term
                && let Some(Place::Input(input)) = value.place()
            {
                inputs.remove(&input);
            }
        }
        for input in inputs {
            let contexts = [self.behaviour.fires(decision, true), self.behaviour.applies(decision)];
            self.add_ends(Some(decision), input, &contexts);
            self.add_outside(decision, input, &contexts);
        }
    }

    fn beside(
        &self,
        decision: usize,
        value: &Expression,
        side: &str,
        limit: &Expression,
    ) -> Purpose {
        let [value, limit] =
            [value, limit].map(|part| part.spell(self.behaviour.subject.job.model));
        let just = if side == "at" { "" } else { "just " };
        Purpose {
            decision: Some(decision),
            kind: Kind::Boundary,
            text: format!("`{value}` {just}{side} `{limit}`"),
            name: format!("{value} {side} {limit}"),
        }
    }

    pub(super) fn find_comparison(
        &mut self,
        comparison: Comparison,
        left: &Expression,
        right: &Expression,
        context: Signal,
    ) -> Found<(Signal, Row)> {
        let holds =
            self.behaviour.truth(&Expression::compare(comparison, left.clone(), right.clone()));
        self.find(&[context, holds.holds])
    }

    fn add_boundary(
        &mut self,
        decision: usize,
        value: &Expression,
        limit: &Expression,
        decides: Signal,
    ) {
        for (side, direction, comparison) in [
            ("at", 0, Comparison::Equal),
            ("below", -1, Comparison::Less),
            ("above", 1, Comparison::Greater),
        ] {
            let in_order = if direction < 0 { [value, limit] } else { [limit, value] };
            let found = match (value.scalar, limit.value()) {
                (Scalar::Float, _) if direction == 0 => self.reach([value, limit], decides),
                _ if direction == 0 => self.find_comparison(comparison, value, limit, decides),
                (Scalar::Float, Some(&Value::Float(bits))) if value.place().is_some() => {
                    let number = f64::from_bits(bits);
                    let next = if direction < 0 { number.next_down() } else { number.next_up() };
                    let next = Expression::constant(Value::float(next), limit.span);
                    (self.find_comparison(Comparison::Equal, value, &next, decides))
                        .or_else(|| self.approach(in_order, decides))
                }
                (Scalar::Float, _) => self.approach(in_order, decides),
                (Scalar::String, _) => self.find_comparison(comparison, value, limit, decides),
                (_, Some(constant)) => {
                    let start = constant.word().and_then(|word| word.checked_add(direction));
                    let measure = self.behaviour.lower(value);
                    start.map_or(Found::None, |start| {
                        self.nearest(&measure, start, direction, &[decides])
                    })
                }
                (_, None) => {
                    let [left, right] = [value, limit].map(|side| Box::new(side.clone()));
                    let difference = Term::Arithmetic(Arithmetic::Subtract, left, right);
                    let measure = self.behaviour.lower(&Expression::new(
                        difference,
                        value.scalar,
                        value.span,
                    ));
                    self.nearest(&measure, direction, direction, &[decides])
                }
            };
            self.add_call(self.beside(decision, value, side, limit), found, None);
        }
    }

    /// Many dividends give one quotient, so `b / 10 >= 7` is on its boundary for `b` from 70 to 79. This
    /// asks for the two between which it turns, 69 and 70.
    fn add_rounding(&mut self, decision: usize, threshold: &Expression, decides: Signal) {
        let model = self.behaviour.subject.job.model;
        for quotient in
            threshold.walk().filter(|part| part.scalar != Scalar::Float && part.is_closed())
        {
            let Term::Arithmetic(Arithmetic::Divide | Arithmetic::ShiftRight, dividend, divisor) =
                &quotient.term
            else {
                continue;
            };
            if divisor.value().is_none() {
                continue;
            }
            let own = self.behaviour.truth(threshold);
            let beside = [-1, 1].map(|shift| {
                let mut moved = threshold.clone();
                shift_dividend(&mut moved, quotient, shift);
                self.behaviour.truth(&moved)
            });
            for value in [true, false] {
                let turns = self.behaviour.signals.any(beside.map(|it| it.is(value).fails));
                let found = self.find(&[decides, own.is(value).holds, turns]);
                let [dividend, threshold] = [dividend, threshold].map(|part| part.spell(model));
                let purpose = Purpose {
                    decision: Some(decision),
                    kind: Kind::Boundary,
                    text: format!("`{dividend}` where `{threshold}` is just {value}"),
                    name: format!("{threshold} just {value}"),
                };
                self.add_call(purpose, found, None);
            }
        }
    }

    /// The least and greatest values of an input, in the first of the contexts that allows each.
    pub fn add_ends(&mut self, decision: Option<usize>, input: usize, contexts: &[Signal]) {
        let Some((low, high)) = self.behaviour.subject.action.inputs[input].declared.ends() else {
            return;
        };
        let (is_valid, is_present) = (!self.behaviour.any_bad, self.behaviour.is_present(input));
        let contexts: Vec<_> = contexts
            .iter()
            .map(|&context| self.behaviour.signals.all([context, is_valid, is_present]))
            .collect();
        for (end, direction, words) in [(low, 1, "at minimum"), (high, -1, "at maximum")] {
            let word = self.behaviour.signals.texts.word(&end);
            let found = self.find_input(input, word, direction, &contexts);
            self.add_call(
                self.about(decision, Kind::Boundary, input, words),
                found,
                Some(RULED_OUT),
            );
        }
    }

    fn add_outside(&mut self, decision: usize, input: usize, contexts: &[Signal]) {
        let outside = self.behaviour.subject.variables[input].outside;
        let sides = [(-1, "below minimum"), (1, "above maximum"), (1, "far outside")];
        for (word, (direction, words)) in outside.into_iter().zip(sides) {
            let Some(word) = word else { continue };
            let found = self.find_input(input, word, direction, contexts);
            self.add_call(
                self.about(Some(decision), Kind::Outside, input, words),
                found,
                Some(RULED_OUT),
            );
        }
    }

    fn about(&self, decision: Option<usize>, kind: Kind, input: usize, words: &str) -> Purpose {
        let name = &self.behaviour.subject.action.inputs[input].header.name;
        Purpose {
            decision,
            kind,
            text: format!("`{name}` {words}"),
            name: format!("{name} {words}"),
        }
    }

    fn find_input(
        &mut self,
        input: usize,
        word: i64,
        direction: i64,
        contexts: &[Signal],
    ) -> Found<(Signal, Row)> {
        let subject = self.behaviour.subject;
        let is_ordered =
            matches!(subject.variables[input].values, Values::Range { .. } | Values::Listed(_))
                && !matches!(
                    subject.action.inputs[input].declared.scalar,
                    Scalar::Float | Scalar::String
                );
        let slot = Node::Slot(self.behaviour.inputs[&input]);
        self.nearest(&slot, word, if is_ordered { direction } else { 0 }, contexts)
    }

    /// A call in which the measure is `start`, in the first context that allows it. Failing that, one
    /// in the last context in which it is as little past `start`, in `direction`, as it can be.
    fn nearest(
        &mut self,
        measure: &Node,
        start: i64,
        direction: i64,
        contexts: &[Signal],
    ) -> Found<(Signal, Row)> {
        let is_start = self.has_word(measure.clone(), start);
        let exact = contexts
            .iter()
            .fold(Found::None, |found, &context| found.or_else(|| self.find(&[context, is_start])));
        let Some(&context) = contexts.last().filter(|_| direction != 0) else { return exact };
        exact.or_else(|| {
            let limit = if direction < 0 { i64::MIN } else { i64::MAX };
            self.measured(measure, [start, limit], context).map(|(mut word, mut row)| {
                // Most gaps are a step or two wide, so the reach doubles before it halves.
                let (mut cleared, mut reach) = (start, 2_u64);
                while cleared.abs_diff(word) > 1 {
                    let distance = i128::from(reach.min(cleared.abs_diff(word) / 2));
                    let probe = (i128::from(cleared) + distance * i128::from(direction)) as i64;
                    match self.measured(measure, [start, probe], context) {
                        Found::Some(nearer) => (word, row) = nearer,
                        _ => (cleared, reach) = (probe, reach.saturating_mul(8)),
                    }
                }
                let is_nearest = self.has_word(measure.clone(), word);
                (self.behaviour.signals.all([context, is_nearest]), row)
            })
        })
    }

    /// A call whose measure lies between the ends, and that measure. It leaves no signal behind.
    fn measured(
        &mut self,
        measure: &Node,
        [one, other]: [i64; 2],
        context: Signal,
    ) -> Found<(i64, Row)> {
        let (signals, query) = (&self.behaviour.signals, &mut self.query);
        let own = query.call.node(signals, &mut query.solver, measure);
        let within = Node::and(
            Node::compare(Comparison::GreaterOrEqual, own.clone(), Node::Constant(one.min(other))),
            Node::compare(Comparison::LessOrEqual, own, Node::Constant(one.max(other))),
        );
        let wanted = [
            query.literal(signals, self.behaviour.is_legal),
            query.literal(signals, context),
            query.solver.holds(&within),
        ];
        let found = query.solve(signals, &wanted);
        found.map(|row| (interpret(measure, &row.0, &signals.texts).unwrap_or(one), row))
    }
}

/// Moves the dividend by the least step, wherever the quotient stands in the expression.
fn shift_dividend(expression: &mut Expression, quotient: &Expression, shift: i64) {
    if expression != quotient {
        let operands = expression.operands_mut().into_iter();
        return operands.for_each(|operand| shift_dividend(operand, quotient, shift));
    }
    let dividend = expression.operands_mut().swap_remove(0);
    let step = Expression::constant(Value::from_word(dividend.scalar, shift), dividend.span);
    dividend.term = Term::Arithmetic(Arithmetic::Add, Box::new(dividend.clone()), Box::new(step));
}
