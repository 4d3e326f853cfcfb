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

fn float(number: f64) -> Node {
    Node::Constant(number.to_bits() as i64)
}

fn calculate(operator: Arithmetic, left: Node, right: Node) -> Node {
    apply(Operation::Float(operator), left, right)
}

fn compare_floats(comparison: Comparison, left: Node, right: Node) -> Node {
    Node::CompareFloats(comparison, Box::new(left), Box::new(right))
}

fn floats(low: f64, high: f64) -> Values {
    Values::Floats { low, high, samples: vec![low.to_bits() as i64] }
}

#[test]
fn a_filter_step_stays_within_its_interval() {
    use Arithmetic::{Add, Multiply, Subtract};
    use Comparison::{Greater, Less};
    for (low, high, gain) in [(0.0, 100.0, 0.1), (-40.0, 125.0, 0.01), (2.5, 4.25, 0.75)] {
        let mut solver = Solver::new(Texts::default(), Effort::Normal);
        let [s, x] = [(); 2].map(|()| Node::Slot(solver.declare(&floats(low, high), None)));
        let next =
            calculate(Add, s.clone(), calculate(Multiply, float(gain), calculate(Subtract, x, s)));
        for (side, end, inward) in [(Greater, high, -1e-6), (Less, low, 1e-6)] {
            let [leaves, nears] = [end, end + inward]
                .map(|bound| solver.holds(&compare_floats(side, next.clone(), float(bound))));
            assert_eq!(solver.solve(&[leaves]), Answer::None(vec![0]), "{end}, {gain}");
            assert!(matches!(solver.solve(&[nears]), Answer::Witness(_)), "{end}, {gain}");
        }
    }
}

/// Over a float in slot 0 and an integer in slot 1.
fn real_number(random: &mut Rng, depth: u32) -> Node {
    use Arithmetic::{Add, Divide, Multiply, Remainder, Subtract};
    let operation = match if depth == 0 { random.u32(9..13) } else { random.u32(..13) } {
        index @ 0..4 => Operation::Float([Add, Subtract, Multiply, Divide][index as usize]),
        4 => Operation::FloatMin,
        5 => Operation::FloatMax,
        index @ (6 | 7) => {
            let operation = if index == 6 { Operation::FloatAbs } else { Operation::Sqrt };
            return apply(operation, real_number(random, depth - 1), Node::Constant(0));
        }
        8 => {
            let [then, otherwise] = [(); 2].map(|()| Box::new(real_number(random, depth - 1)));
            return Node::If(Box::new(real_condition(random, depth - 1)), then, otherwise);
        }
        9 => return float([0.0, 0.1, -2.5, 3.0, 1e300][random.usize(..5)]),
        10 => {
            let operator =
                Operation::Integer([Add, Multiply, Divide, Remainder][random.usize(..4)]);
            let integer = apply(operator, Node::Slot(1), Node::Constant(random.i64(1..5)));
            return apply(Operation::ToFloat, integer, Node::Constant(10));
        }
        _ => return Node::Slot(0),
    };
    apply(operation, real_number(random, depth - 1), real_number(random, depth - 1))
}

fn real_condition(random: &mut Rng, depth: u32) -> Node {
    use Comparison::*;
    let comparison =
        [Equal, NotEqual, Less, LessOrEqual, Greater, GreaterOrEqual][random.usize(..6)];
    compare_floats(comparison, real_number(random, depth), real_number(random, depth))
}

/// Each question is made true of a known point, so that "none" is always wrong.
#[test]
fn float_arithmetic_is_never_refuted_wrongly_and_nearly_always_solved() {
    let (mut random, mut unknown) = (Rng::with_seed(2), 0);
    for _ in 0..300 {
        let mut solver = Solver::new(Texts::default(), Effort::Quick);
        solver.declare(&floats(-50.0, 50.0), None);
        solver.declare(&Values::Range { low: -90, high: 900, step: 3 }, None);
        let x = [0.0, 3.0, -2.5, random.f64() * 100.0 - 50.0][random.usize(..4)];
        let point = [x.to_bits() as i64, random.i64(-30..=300) * 3];
        let conditions = [(); 3].map(|()| real_condition(&mut random, 2));
        let asked = conditions.each_ref().map(|it| match interpret(it, &point, &solver.texts) {
            Ok(holds) => solver.holds(it).is(holds == 1),
            Err(_) => solver.faults(it),
        });
        let answer = solver.solve(&asked);
        assert!(!matches!(answer, Answer::None(_)), "{conditions:?} at {x}, {}", point[1]);
        unknown += usize::from(answer == Answer::Unknown);
    }
    assert!(unknown <= 6, "{unknown} are unknown");
}
