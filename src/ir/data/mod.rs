//! Expressions over records, optionals and collections, as code on words alone.
//!
//! Every collection has a bound, so an expression is run once on wires in place of words, with each
//! loop taken for every cell that could be used. This is how a bounded model checker unrolls a
//! program (Clarke, Kroening and Lerda, "A tool for checking ANSI-C programs", 2004). The result
//! needs no memory, so the engines and the solver take it as they take any other node.

mod circuit;
mod collections;
mod symbolic;

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{Frame, Leaves, Node, TextOperation, Texts};
use crate::model::{
    Arithmetic, Comparison, DataOperation, Each, Expression, Form, Gathering, Lack, Logic, Operand,
    Operation, Place, Scalar, Shape, Term, Whole,
};
use circuit::{Circuit, NO, Wire, YES};
use symbolic::{Entry, Keyed, List, Symbolic};

/// A range whose ends are not known has at most so many members.
const LONGEST_RANGE: i64 = 256;
/// No circuit has enough terms of this size for their sum to overflow.
const SMALL_TERM: u64 = 1 << 32;

/// Whether an expression's own operation is on a structure.
pub(super) fn is_structured(expression: &Expression) -> bool {
    matches!(expression.term, Term::Data(..) | Term::Each(_))
        || expression.operands().iter().any(|operand| operand.scalar.shape().is_some())
}

/// The expression yields a scalar.
pub(super) fn lower(expression: &Expression, frame: &mut dyn Frame, texts: &mut Texts) -> Node {
    let mut builder = Builder::new(frame, texts);
    let result = builder.evaluate(expression).wire();
    let Block { mut steps, results } = builder.finish(&[result], expression);
    match (steps.len(), &results[0]) {
        (0, only) => return only.clone(),
        (count, Node::Local(last)) if last + 1 == count => {}
        _ => steps.extend(results),
    }
    Node::Sequence(steps)
}

/// Steps as in a `Node::Sequence`, of which the last are the leaves of a structure that fits the form.
pub(crate) fn lower_leaves(
    expression: &Expression,
    form: &Form,
    frame: &mut dyn Frame,
    texts: &mut Texts,
) -> Vec<Node> {
    let stored = expression.place().map(|place| frame.leaves(place));
    if let Some(leaves) = stored.filter(|leaves| leaves.is_tidy && *leaves.form == *form) {
        return leaves.words;
    }
    let (mut builder, mut leaves) = (Builder::new(frame, texts), Vec::new());
    let value = builder.evaluate(expression);
    builder.scatter(form, &value, YES, &mut leaves);
    let Block { steps, results } = builder.finish(&leaves, expression);
    [steps, results].concat()
}

/// Steps to be taken in order, and words that read them as `Node::Local`.
pub(crate) struct Block {
    pub steps: Vec<Node>,
    pub results: Vec<Node>,
}

/// A place as it is to be stored.
pub(crate) struct Store<'a> {
    pub place: Place,
    /// If it is a structure.
    pub whole: Option<&'a Whole>,
}

/// Assignments of which each reads what those before it assigned, even if that is outside its type.
/// The results are, for each store: a scalar's word, or whether a structure fits and then its leaves.
pub(crate) fn lower_assignments(
    assignments: &[(Place, &Expression)],
    stores: &[Store],
    frame: &mut dyn Frame,
    texts: &mut Texts,
) -> Block {
    let mut builder = Builder::new(frame, texts);
    for (place, value) in assignments {
        let value = builder.evaluate(value);
        builder.places.insert(*place, value);
    }
    let mut results = Vec::new();
    for Store { place, whole } in stores {
        let value = builder.places[place].clone();
        match whole {
            None => results.push(value.wire()),
            Some(Whole { form, declared, .. }) => {
                results.push(builder.fits(&value, declared));
                builder.scatter(form, &value, YES, &mut results);
            }
        }
    }
    builder.finish(&results, assignments[0].1)
}

struct Builder<'a> {
    circuit: Circuit,
    frame: &'a mut dyn Frame,
    texts: &'a mut Texts,
    /// Those that have been read or assigned.
    places: FxHashMap<Place, Symbolic>,
    /// Of the comprehensions around what is being evaluated, the innermost last.
    members: Vec<(Arc<str>, Symbolic)>,
}

impl<'a> Builder<'a> {
    fn new(frame: &'a mut dyn Frame, texts: &'a mut Texts) -> Self {
        let (places, members) = Default::default();
        Self { circuit: Circuit::new(), frame, texts, places, members }
    }

    /// A circuit that is too large gives way to one that says so, as a fault of the culprit's.
    fn finish(mut self, results: &[Wire], culprit: &Expression) -> Block {
        let mut results = results.to_vec();
        if self.circuit.is_too_large() {
            self.circuit = Circuit::new();
            results.fill(self.circuit.apply(culprit.lacks(Lack::Room), NO, NO));
        }
        let (steps, results) = self.circuit.finish(&results);
        Block { steps, results }
    }

    /// Evaluates an expression that is reached only where the condition holds.
    fn evaluate_if(&mut self, condition: Wire, expression: &Expression) -> Symbolic {
        let outer = self.circuit.path;
        self.circuit.path = self.circuit.and(outer, condition);
        let value = if condition == NO { Symbolic::Nothing } else { self.evaluate(expression) };
        self.circuit.path = outer;
        value
    }

    fn evaluate(&mut self, expression: &Expression) -> Symbolic {
        self.circuit.count_expression();
        if self.circuit.is_too_large() {
            return Symbolic::Nothing;
        }
        let Some(guard) = expression.presence_guard() else { return self.unguarded(expression) };
        let (outer, is_present) = (self.circuit.path, self.evaluate(&guard).wire());
        self.circuit.path = self.circuit.and(outer, is_present);
        let holds = self.unguarded(expression).wire();
        self.circuit.path = outer;
        Symbolic::truth(self.circuit.and(is_present, holds))
    }

    fn unguarded(&mut self, expression: &Expression) -> Symbolic {
        let wire = match &expression.term {
            _ if let Some(application) = expression.application() => {
                let [left, right] = application.operands.map(|operand| match operand {
                    Operand::Written(written) => self.evaluate(written).wire(),
                    Operand::Word(word) => Wire::Constant(word),
                });
                self.circuit.apply((application.operation, application.site), left, right)
            }
            Term::Constant(value) => return self.constant(value),
            Term::Read(place, _) => return self.read(*place, expression.scalar),
            Term::Member(name) => {
                let innermost = self.members.iter().rfind(|(own, _)| own == name);
                return innermost.expect("only a closed expression is lowered").1.clone();
            }
            Term::If(condition, then, otherwise) => {
                let holds = self.evaluate(condition).wire();
                let (then, fails) = (self.evaluate_if(holds, then), self.circuit.not(holds));
                let otherwise = self.evaluate_if(fails, otherwise);
                return self.select(holds, &then, &otherwise);
            }
            Term::Data(operation, operands) => {
                return self.operate(expression, operation, operands);
            }
            Term::Each(each) => return self.each(expression, each),
            Term::Has(read) => {
                let has = read.place().map_or(Node::Constant(1), |place| self.frame.has(place));
                self.circuit.read(has)
            }
            Term::Valid(value, declared) => {
                let value = self.evaluate(value);
                self.fits(&value, declared)
            }
            Term::Not(operand) => {
                let holds = self.evaluate(operand).wire();
                self.circuit.not(holds)
            }
            Term::Logic(logic, left, right) => self.logic(*logic, left, right),
            Term::Compare(comparison, left, right) => {
                let (one, other) = (self.evaluate(left), self.evaluate(right));
                if comparison.is_equality() {
                    let is_equal = self.equal(&one, &other);
                    self.negated_if(*comparison == Comparison::NotEqual, is_equal)
                } else {
                    self.compare(*comparison, one.wire(), other.wire(), left.scalar)
                }
            }
            Term::InList { value, list, negated } => {
                let value = self.evaluate(value);
                let is_found = list.iter().fold(NO, |is_found, item| {
                    let goes_on = self.circuit.not(is_found);
                    let item = self.evaluate_if(goes_on, item);
                    let is_equal = self.equal(&value, &item);
                    self.circuit.or(is_found, is_equal)
                });
                self.negated_if(*negated, is_found)
            }
            Term::InRange { value, low, high, negated } => {
                let (word, low) = (self.evaluate(value).wire(), self.evaluate(low).wire());
                let is_above = self.compare(Comparison::GreaterOrEqual, word, low, value.scalar);
                let high = self.evaluate_if(is_above, high).wire();
                let is_below = self.compare(Comparison::LessOrEqual, word, high, value.scalar);
                let is_within = self.circuit.and(is_above, is_below);
                self.negated_if(*negated, is_within)
            }
            Term::Matches(..) | Term::Builtin(..) => {
                let operands = expression.operands();
                let [left, right] =
                    [0, 1].map(|at| operands.get(at).map_or(NO, |it| self.evaluate(it).wire()));
                self.text(TextOperation::of(expression), left, right)
            }
            Term::Convert(_) | Term::Negate(_) | Term::Arithmetic(..) | Term::Error => {
                unreachable!(
                    "arithmetic is an application, and a model with errors goes no further"
                )
            }
        };
        self.word(wire, expression.scalar)
    }

    fn negated_if(&mut self, is_negated: bool, wire: Wire) -> Wire {
        if is_negated { self.circuit.not(wire) } else { wire }
    }

    fn logic(&mut self, logic: Logic, left: &Expression, right: &Expression) -> Wire {
        let left = self.evaluate(left).wire();
        let goes_on = self.negated_if(logic == Logic::Or, left);
        let right = self.evaluate_if(goes_on, right).wire();
        match logic {
            Logic::And => self.circuit.and(left, right),
            Logic::Or => self.circuit.or(left, right),
            Logic::Implies => self.circuit.implies(left, right),
        }
    }

    fn read(&mut self, place: Place, scalar: Scalar) -> Symbolic {
        if let Some(known) = self.places.get(&place) {
            return known.clone();
        }
        let value = if scalar.shape().is_some() {
            let Leaves { form, words, is_tidy } = self.frame.leaves(place);
            let wires: Vec<_> = words.into_iter().map(|word| self.circuit.read(word)).collect();
            self.gather(&form, &mut wires.into_iter(), is_tidy)
        } else {
            let wire = self.circuit.read(self.frame.read(place));
            self.frame.bounds(place).inspect(|&bounds| _ = self.circuit.assume(wire, bounds));
            self.word(wire, scalar)
        };
        self.places.insert(place, value.clone());
        value
    }

    fn operate(
        &mut self,
        whole: &Expression,
        operation: &DataOperation,
        written: &[Expression],
    ) -> Symbolic {
        let operands: Vec<_> = written.iter().map(|operand| self.evaluate(operand)).collect();
        let is_keyed =
            written.first().and_then(|it| it.scalar.shape()).is_some_and(Shape::is_keyed);
        let (list, word) = (|| operands[0].list(), |at: usize| operands[at].wire());
        match operation {
            DataOperation::Build => match whole.scalar.shape() {
                Some(shape) => self.build(shape, operands),
                None => Symbolic::Nothing,
            },
            DataOperation::Field(field) => operands[0].field(*field),
            DataOperation::Index if is_keyed => {
                let (found, lack) =
                    (self.look_up(&operands[0].keyed(), &operands[1]), whole.lacks(Lack::Key));
                let shown = if lack.1.left == Scalar::Error { NO } else { word(1) };
                self.circuit.apply(lack, shown, found.is_there);
                found.value
            }
            DataOperation::Index => {
                self.circuit.apply(whole.lacks(Lack::Index), word(1), list().length);
                self.pick(&list(), word(1))
            }
            DataOperation::Replace => {
                self.circuit.apply(whole.lacks(Lack::Index), word(1), list().length);
                Symbolic::List(self.replace(&list(), word(1), &operands[2]))
            }
            DataOperation::Unwrap => {
                self.circuit.apply(whole.lacks(Lack::Value), NO, list().length);
                list().cell(0)
            }
            DataOperation::IsPresent => Symbolic::truth(list().length),
            DataOperation::Length => Symbolic::Word(self.length(&operands[0]), Scalar::Int),
            DataOperation::In => Symbolic::truth(self.contains(&operands[1], &operands[0])),
            DataOperation::Join if is_keyed => self
                .keyed([&operands[0].keyed().entries[..], &operands[1].keyed().entries].concat()),
            DataOperation::Join => Symbolic::List(self.join(&list(), &operands[1].list())),
            DataOperation::Without => self.keep(&operands[0], &operands[1], false),
            DataOperation::Common => self.keep(&operands[0], &operands[1], true),
            DataOperation::Take => Symbolic::List(self.take(&list(), word(1))),
            DataOperation::Drop => Symbolic::List(self.drop(&list(), word(1))),
            DataOperation::Keys => {
                let Keyed { entries, is_tidy } = operands[0].keyed();
                let keys =
                    entries.iter().map(|it| Entry { value: Symbolic::Nothing, ..it.clone() });
                Symbolic::Keyed(Keyed { entries: keys.collect(), is_tidy })
            }
            DataOperation::Range => Symbolic::List(self.range(whole, word(0), word(1))),
            DataOperation::Assemble(form, _) => {
                self.gather(form, &mut operands.iter().map(Symbolic::wire), false)
            }
            DataOperation::Leaf(form, leaf) => {
                let mut leaves = Vec::new();
                self.scatter(form, &operands[0], YES, &mut leaves);
                Symbolic::Word(leaves[*leaf], whole.scalar)
            }
        }
    }

    fn range(&mut self, whole: &Expression, low: Wire, high: Wire) -> List {
        let ([least, _], [_, most]) = (self.circuit.bounds(low), self.circuit.bounds(high));
        let site = whole.lacks(Lack::Index).1;
        let [add, subtract] =
            [Arithmetic::Add, Arithmetic::Subtract].map(|it| (Operation::Integer(it), site));
        let widest = most.saturating_sub(least).saturating_add(1).max(0);
        let room = if widest <= 16 * LONGEST_RANGE { widest } else { LONGEST_RANGE };
        let top = self.circuit.reckon(Operation::Max, high, low);
        let last = self.circuit.apply(subtract, top, low);
        if room < widest {
            let has_room = self.circuit.compare(Comparison::Less, last, Wire::Constant(room));
            self.circuit.apply(whole.lacks(Lack::Room), NO, has_room);
        }
        let last = self.circuit.reckon(Operation::Max, last, NO);
        let last = self.circuit.reckon(Operation::Min, last, Wire::Constant(room - 1));
        let (is_empty, count) =
            (self.circuit.compare(Comparison::Less, high, low), self.circuit.add(last, YES));
        let cells = (0..room).map(|offset| {
            // A cell past the end repeats the last, so that it cannot overflow.
            let offset = match low {
                Wire::Constant(start) if start.checked_add(offset).is_some() => {
                    Wire::Constant(offset)
                }
                _ => self.circuit.reckon(Operation::Min, Wire::Constant(offset), last),
            };
            Symbolic::Word(self.circuit.apply(add, low, offset), Scalar::Int)
        });
        let cells = cells.collect();
        List { length: self.circuit.select(is_empty, NO, count), cells }
    }

    fn each(&mut self, whole: &Expression, each: &Each) -> Symbolic {
        let source = self.evaluate(&each.source);
        // The order shows only in a list, in which entry of a map wins, and in what faults first.
        let is_ordered = matches!(whole.scalar.shape(), Some(Shape::List(_) | Shape::Map { .. }))
            || each.gathering == Gathering::Sum
            || each.body().any(Expression::may_fault);
        let members = if is_ordered { self.members(&source) } else { self.unordered(&source) };
        // Of `all` and `any`, whether no member has settled it yet.
        let (mut is_open, mut yielded) = (YES, Vec::new());
        // From the first term that could overflow, a sum is made in order, so that it faults where folding does.
        let (mut small_terms, mut total) = (Vec::new(), None);
        for Entry { is_there, key, .. } in members {
            self.members.push((each.name.clone(), key));
            let mut is_taken = is_there;
            if let Some(filter) = &each.filter {
                let is_reached = self.circuit.and(is_open, is_taken);
                let passes = self.evaluate_if(is_reached, filter).wire();
                is_taken = self.circuit.and(is_taken, passes);
            }
            let is_reached = self.circuit.and(is_open, is_taken);
            let parts: Vec<_> =
                each.yields.iter().map(|it| self.evaluate_if(is_reached, it)).collect();
            self.members.pop();
            match each.gathering {
                Gathering::Collect => yielded.push(Entry::of(is_taken, &parts)),
                Gathering::All | Gathering::Any => {
                    let leaves_open =
                        self.negated_if(each.gathering == Gathering::Any, parts[0].wire());
                    let leaves_open = self.circuit.implies(is_taken, leaves_open);
                    is_open = self.circuit.and(is_open, leaves_open);
                }
                Gathering::Count | Gathering::Sum => {
                    let term = self.circuit.select(is_taken, parts[0].wire(), NO);
                    let is_small =
                        self.circuit.bounds(term).iter().all(|it| it.unsigned_abs() < SMALL_TERM);
                    if is_small && total.is_none() && whole.scalar != Scalar::Float {
                        small_terms.push(term);
                    } else {
                        let earlier = total.unwrap_or_else(|| self.circuit.total(&small_terms));
                        total = Some(self.circuit.apply(whole.addition(), earlier, term));
                    }
                }
            }
        }
        match (each.gathering, whole.scalar.shape()) {
            (Gathering::Collect, Some(Shape::List(_))) => {
                Symbolic::List(match (&source, &each.filter) {
                    (Symbolic::List(List { length, .. }), None) => List {
                        length: *length,
                        cells: yielded.into_iter().map(|it| it.key).collect(),
                    },
                    _ => self.close_up(&yielded),
                })
            }
            (Gathering::Collect, _) => self.keyed(yielded),
            (Gathering::All, _) => Symbolic::truth(is_open),
            (Gathering::Any, _) => Symbolic::truth(self.circuit.not(is_open)),
            (Gathering::Count | Gathering::Sum, _) => Symbolic::Word(
                total.unwrap_or_else(|| self.circuit.total(&small_terms)),
                whole.scalar,
            ),
        }
    }
}
