//! The circuits against the interpreter, on seeded random programs.

use fastrand::Rng;

use super::*;
use crate::diagnostic::Span;
use crate::ir::TextOperation;
use crate::model::{Arithmetic, Comparison, Operation, Scalar, Site};

const EDGES: [i64; 12] = [0, 1, -1, 2, 7, -8, 63, 64, 1 << 32, i64::MAX - 1, i64::MAX, i64::MIN];

fn apply(operation: Operation, left: Node, right: Node) -> Node {
    let site = Site { span: Span::default(), left: Scalar::Int, right: Scalar::Int };
    Node::Apply(operation, Box::new(left), Box::new(right), site)
}

fn edge(random: &mut Rng) -> i64 {
    EDGES[random.u32(..12) as usize]
}

fn number(random: &mut Rng, depth: u32) -> Node {
    use Arithmetic::*;
    let operators =
        [BitOr, BitXor, BitAnd, ShiftLeft, ShiftRight, Add, Subtract, Multiply, Divide, Remainder];
    let operation = match if depth == 0 { random.u32(14..18) } else { random.u32(..18) } {
        index @ 0..10 => Operation::Integer(operators[index as usize]),
        10 => Operation::Abs,
        11 => Operation::Min,
        12 => Operation::Max,
        13 => {
            let [then, otherwise] = [(); 2].map(|()| Box::new(number(random, depth - 1)));
            return Node::If(Box::new(condition(random, depth - 1)), then, otherwise);
        }
        14 => return Node::Constant(edge(random)),
        _ => return Node::Slot(random.u32(..2) as usize),
    };
    apply(operation, number(random, depth - 1), number(random, depth - 1))
}

fn condition(random: &mut Rng, depth: u32) -> Node {
    use Comparison::*;
    let comparisons = [Equal, NotEqual, Less, LessOrEqual, Greater, GreaterOrEqual];
    match random.u32(..if depth == 0 { 7 } else { 10 }) as usize {
        index @ 0..6 => {
            Node::compare(comparisons[index], number(random, depth), number(random, depth))
        }
        6 => Node::Member(Box::new(number(random, depth)), vec![-1, 0, 7]),
        7 => Node::Not(Box::new(condition(random, depth - 1))),
        index => {
            let [left, right] = [(); 2].map(|()| Box::new(condition(random, depth - 1)));
            if index == 8 { Node::And(left, right) } else { Node::Or(left, right) }
        }
    }
}

/// A type, and some of its words.
fn variable(random: &mut Rng) -> (Values, Vec<i64>) {
    let (low, step) = (random.i64(-12..6), random.i64(1..4));
    let some: Vec<_> = (0..4).map(|_| edge(random)).collect();
    match random.u32(..5) {
        0 => (Values::Listed(some.clone()), some),
        1 => (Values::Range { low: i64::MIN, high: i64::MAX, step: 1 }, some),
        _ => {
            let count = random.i64(0..6);
            let words = (0..=count).map(|index| low + index * step).collect();
            (Values::Range { low, high: low + count * step, step }, words)
        }
    }
}

#[test]
fn circuits_agree_with_the_interpreter() {
    let mut random = Rng::with_seed(1);
    for _ in 0..200 {
        let (value, test) = (number(&mut random, 2), condition(&mut random, 1));
        let mut solver = Solver::new(Texts::default(), Effort::Normal);
        let [xs, ys] = [(); 2].map(|()| {
            let (values, words) = variable(&mut random);
            solver.declare(&values, None);
            words
        });
        solver.define(&value);
        let (holds, faults) = (solver.holds(&test), solver.faults(&value));
        for (&x, &y) in xs.iter().flat_map(|x| ys.iter().map(move |y| (x, y))) {
            let real = interpret(&value, &[x, y], &solver.texts);
            let is_true = interpret(&test, &[x, y], &solver.texts) == Ok(1);
            let mut asked = vec![solver.equals(0, x), solver.equals(1, y)];
            let expected = Answer::Witness(vec![x, y, real.unwrap_or(0)]);
            assert_eq!(solver.solve(&asked), expected, "{value:?}");
            asked.push(solver.any([holds.is(!is_true), faults.is(real.is_ok())]));
            assert!(matches!(solver.solve(&asked), Answer::None(_)), "{test:?} at {x}, {y}");
        }
    }
}

#[test]
fn a_minimal_core_names_only_the_culprits() {
    let mut solver = Solver::new(Texts::default(), Effort::Normal);
    let x = Node::Slot(solver.declare(&Values::Range { low: 0, high: 1 << 32, step: 1 }, None));
    let bounds = [(Comparison::NotEqual, 3), (Comparison::Greater, 9), (Comparison::Less, 5)];
    let asked = bounds.map(|(comparison, bound)| {
        solver.holds(&Node::compare(comparison, x.clone(), Node::Constant(bound)))
    });
    assert_eq!(solver.minimal_core(&asked), [1, 2]);
}

#[test]
fn what_samples_do_not_settle_is_unknown() {
    let mut solver = Solver::new(Texts::default(), Effort::Normal);
    let samples = vec![solver.texts.intern(""), solver.texts.intern("abc")];
    let text = Box::new(Node::Slot(solver.declare(&Values::Strings { samples }, None)));
    let length = Node::Text(TextOperation::Length, text, Box::new(Node::Constant(0)));
    let [three, four] = [3, 4].map(|wanted| {
        solver.holds(&Node::compare(Comparison::Equal, length.clone(), Node::Constant(wanted)))
    });
    assert_eq!(solver.solve(&[three]), Answer::Witness(vec![1]));
    assert_eq!(solver.solve(&[four]), Answer::Unknown);
    assert_eq!(solver.solve(&[three, four]), Answer::None(vec![0, 1]));
}
