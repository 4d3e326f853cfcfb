//! IR nodes as circuits: each yields a value, and a literal that says whether it faults.

use std::rc::Rc;

use super::opaque::Function;
use super::terms::{Relation, Term};
use super::word::{TABLE, Word};
use super::{Literal, Solver};
use crate::ir::Node;
use crate::model::{Arithmetic, Operation};

impl Solver {
    /// The truth means nothing where the node faults.
    pub(super) fn condition(&mut self, node: &Node) -> (Literal, Literal) {
        match node {
            Node::Not(operand) => {
                let (holds, faults) = self.condition(operand);
                (!holds, faults)
            }
            Node::And(left, right) | Node::Or(left, right) => {
                let goes_on = matches!(node, Node::And(..));
                let (left, left_faults) = self.condition(left);
                let (right, right_faults) = self.condition(right);
                let late_fault = self.all([left.is(goes_on), right_faults]);
                let holds = self.all([left.is(goes_on), right.is(goes_on)]).is(goes_on);
                (holds, self.any([left_faults, late_fault]))
            }
            Node::Compare(comparison, left, right) => {
                let (left, right, faults) = self.operands(left, right);
                let holds = self.gates.compare(*comparison, &left, &right);
                (self.atom(holds, Relation::Compare(*comparison), [&left, &right]), faults)
            }
            Node::CompareFloats(comparison, left, right) => {
                let (left, right, faults) = self.operands(left, right);
                let [first, second] = [&left, &right].map(|side| {
                    let term = self.term_of(side);
                    self.terms.mark_float(term);
                    self.gates.in_float_order(side)
                });
                let holds = self.gates.compare(*comparison, &first, &second);
                (self.atom(holds, Relation::Compare(*comparison), [&left, &right]), faults)
            }
            Node::Member(operand, words) => {
                let (operand, faults) = self.word(operand);
                let each: Vec<_> =
                    words.iter().map(|&word| self.has_word(&operand, word)).collect();
                (self.any(each), faults)
            }
            _ => {
                let (word, faults) = self.word(node);
                let holds = match word.cases[..] {
                    [(0, _), (_, holds)] if word.is_listed() => holds,
                    _ => !self.has_word(&word, 0),
                };
                (holds, faults)
            }
        }
    }

    pub(super) fn word(&mut self, node: &Node) -> (Rc<Word>, Literal) {
        let (word, faults) = match node {
            Node::Slot(slot) => return (self.slots[*slot].clone(), Literal::FALSE),
            Node::Local(step) => return (self.locals[*step].clone(), Literal::FALSE),
            Node::Sequence(steps) => {
                let mut faults = Vec::new();
                for step in steps {
                    let (word, own_fault) = self.word(step);
                    self.locals.push(word);
                    faults.push(own_fault);
                }
                let last = std::mem::take(&mut self.locals).pop().expect("no sequence is empty");
                return (last, self.any(faults));
            }
            Node::Constant(word) => (Word::constant(*word), Literal::FALSE),
            Node::If(condition, then, otherwise) => {
                let (condition, early_fault) = self.condition(condition);
                let (then, then_faults) = self.word(then);
                let (otherwise, otherwise_faults) = self.word(otherwise);
                let late_fault = self.gates.select(condition, then_faults, otherwise_faults);
                let word = self.choose(condition, &then, &otherwise);
                (word, self.any([early_fault, late_fault]))
            }
            Node::Apply(operation, left, right, _) => {
                self.is_outgrown |= node.is_outgrown();
                self.apply(Function::Arithmetic(*operation), left, right)
            }
            Node::Text(operation, left, right) => {
                self.apply(Function::Text(operation.clone()), left, right)
            }
            _ => {
                let (holds, faults) = self.condition(node);
                (Word::truth(holds), faults)
            }
        };
        (Rc::new(word), faults)
    }

    fn operands(&mut self, left: &Node, right: &Node) -> (Rc<Word>, Rc<Word>, Literal) {
        let (left, left_faults) = self.word(left);
        let (right, right_faults) = self.word(right);
        (left, right, self.any([left_faults, right_faults]))
    }

    fn apply(&mut self, function: Function, left: &Node, right: &Node) -> (Word, Literal) {
        let (left, right, early_fault) = self.operands(left, right);
        let is_small = left.cases.len() * right.cases.len() <= TABLE;
        let exact = match function {
            _ if is_small && left.is_listed() && right.is_listed() => {
                Some(self.gates.table(&left, &right, |x, y| function.apply(x, y, &self.texts)))
            }
            Function::Arithmetic(operation) => {
                use Arithmetic::{Divide, Multiply, Remainder};
                self.has_products |=
                    matches!(operation, Operation::Integer(Multiply | Divide | Remainder));
                self.gates.calculate(operation, &left, &right)
            }
            Function::Text(_) => None,
        };
        let operation = if let Function::Arithmetic(it) = function { Some(it) } else { None };
        let result = exact.unwrap_or_else(|| self.opaque(function, &left, &right, early_fault));
        let (word, faults) = match (operation, result) {
            (Some(operation), (mut word, faults)) => {
                let operands = [&left, &right].map(|side| self.term_of(side));
                // An opaque result means nothing where an operand faults, so that counts as its own fault.
                let is_void = if word.is_listed() || !operation.yields_float() {
                    faults
                } else {
                    self.any([early_fault, faults])
                };
                word.term = Some(self.term(Term::Apply(operation, operands, is_void)));
                self.sift(operation, [&left, &right], (word, faults))
            }
            (None, result) => result,
        };
        (word, self.any([early_fault, faults]))
    }
}
