//! The plain meaning of the IR. It is kept simple, because the JIT is tested against it.

use crate::ir::{Node, Texts};
use crate::model::Fault;

pub(crate) fn interpret(node: &Node, slots: &[i64], texts: &Texts) -> Result<i64, Fault> {
    evaluate(node, slots, &[], texts)
}

/// The word of each step of a sequence.
pub(super) fn take_steps(steps: &[Node], slots: &[i64], texts: &Texts) -> Result<Vec<i64>, Fault> {
    let mut locals = Vec::with_capacity(steps.len());
    for step in steps {
        locals.push(evaluate(step, slots, &locals, texts)?);
    }
    Ok(locals)
}

fn evaluate(node: &Node, slots: &[i64], locals: &[i64], texts: &Texts) -> Result<i64, Fault> {
    let word = |node: &Node| evaluate(node, slots, locals, texts);
    let holds = |node: &Node| word(node).map(|word| word != 0);
    let float = |node: &Node| word(node).map(|word| f64::from_bits(word as u64));
    Ok(match node {
        Node::Constant(word) => *word,
        Node::Slot(slot) => slots[*slot],
        Node::Not(operand) => (!holds(operand)?).into(),
        Node::And(left, right) => (holds(left)? && holds(right)?).into(),
        Node::Or(left, right) => (holds(left)? || holds(right)?).into(),
        Node::If(condition, then, otherwise) => {
            word(if holds(condition)? { then } else { otherwise })?
        }
        Node::Compare(comparison, left, right) => {
            comparison.holds(word(left)?.cmp(&word(right)?)).into()
        }
        Node::CompareFloats(comparison, left, right) => {
            comparison.holds(float(left)?.total_cmp(&float(right)?)).into()
        }
        Node::Apply(operation, left, right, site) => {
            let (left, right) = (word(left)?, word(right)?);
            operation.apply(left, right).ok_or(Fault {
                operation: *operation,
                site: *site,
                left,
                right,
            })?
        }
        Node::Member(value, words) => words.binary_search(&word(value)?).is_ok().into(),
        Node::Text(operation, left, right) => operation.apply(word(left)?, word(right)?, texts),
        Node::Sequence(steps) => take_steps(steps, slots, texts)?.pop().unwrap_or_default(),
        Node::Local(step) => locals[*step],
    })
}
