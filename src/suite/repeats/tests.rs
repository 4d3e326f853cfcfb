//! A repeat, run as a loop would run it, gives back the steps that it stands for.

use fastrand::Rng;

use super::*;
use crate::diagnostic::Span;
use crate::model::{ActionId, Comparison, Expression, Held, Term};
use crate::suite::{Check, StepKind};

fn constant(value: Value) -> Expression {
    Expression::constant(value, Span::default())
}

fn read(place: Place, scalar: Scalar) -> Expression {
    Expression::read(place, "x", scalar, Span::default())
}

fn call(action: usize, argument: Value, expected: Vec<Expression>) -> Step {
    let kind = StepKind::Call { action: ActionId(action), arguments: vec![constant(argument)] };
    let check = |value: Expression| {
        let output = read(Place::Output(0), value.scalar);
        Check::new(Expression::compare(Comparison::Equal, output, value), Vec::new())
    };
    Step { expect: expected.into_iter().map(check).collect(), ..Step::new(kind, Span::default()) }
}

/// A number for each round: steady, even, wrapping, far-reaching or without rule.
fn numbers(random: &mut Rng, rounds: usize) -> Vec<Value> {
    let scalar = [Scalar::Int, Scalar::Decimal(2), Scalar::Duration, Scalar::Float];
    let (scalar, kind) = (scalar[random.usize(..4)], random.u8(..8));
    let (first, stride) = (random.i64(-9..9), random.i64(-3..3));
    let value = |round: i64| {
        let word = match kind {
            0..=2 => first,
            3 | 4 => first + stride * round,
            5 => round % 20,
            6 => i64::MAX.wrapping_add(round << 50),
            _ => random.i64(..),
        };
        match scalar {
            Scalar::Float => Value::float(word as f64 / 3.0),
            _ => Value::from_word(scalar, word),
        }
    };
    (0..rounds as i64).map(value).collect()
}

fn random_test(random: &mut Rng) -> Test {
    let mut steps = vec![call(0, Value::Int(0), Vec::new())];
    for _ in 0..random.usize(1..5) {
        let (period, rounds) = (random.usize(1..4), random.usize(1..50));
        let columns: Vec<_> = (0..2 * period).map(|_| numbers(random, rounds)).collect();
        let habits: Vec<_> = (0..period).map(|_| (random.u8(..6), random.usize(1..5))).collect();
        let fixed = random.usize(..steps.len());
        for (round, offset) in (0..rounds).flat_map(|it| (0..period).map(move |at| (it, at))) {
            let (habit, distance) = habits[offset];
            let output = |step| Place::StepOutput { step, action: ActionId(0), output: 0 };
            let source = match habit {
                0 => Some(output(fixed)),
                1 => Some(output(steps.len().saturating_sub(distance))),
                2 => Some(Place::Held { step: steps.len().saturating_sub(distance - 1), index: 0 }),
                _ => None,
            };
            let mut expected = vec![constant(columns[2 * offset][round].clone())];
            expected.extend(source.map(|place| read(place, Scalar::Int)));
            let mut step = call(offset % 2, columns[2 * offset + 1][round].clone(), expected);
            step.held.push(Held { name: "x".to_owned(), value: constant(Value::Int(1)) });
            steps.push(step);
        }
    }
    Test { steps, ..Test::default() }
}

/// Checks on the way that a round reads nothing that a loop would have forgotten.
fn expanded(repeat: &Repeat, round: usize, offset: usize) -> Step {
    let mut step = repeat.body[offset].clone();
    let index = repeat.first + round * repeat.period() + offset;
    for expression in step.expressions_mut() {
        *expression = expression.substitute(&mut |mut place| {
            let distance = repeat.distance(offset, place);
            match &mut place {
                Place::Column(column) => {
                    return Some(constant(repeat.series[*column].value(round)));
                }
                Place::StepOutput { step, .. } | Place::Held { step, .. } => {
                    assert!(distance? <= offset + repeat.period());
                    *step = index - distance?;
                }
                _ => return None,
            }
            Some(read(place, Scalar::Int))
        });
    }
    step
}

#[test]
fn expanding_the_passages_gives_back_the_steps() {
    let (mut listed, mut even, mut carrying, mut cycles) = (0, 0, 0, 0);
    for seed in 0..400 {
        let test = random_test(&mut Rng::with_seed(seed));
        let mut steps = Vec::new();
        for passage in test.passages() {
            assert_eq!(passage.steps().start, steps.len(), "seed {seed}");
            let Passage::Repeat(repeat) = passage else {
                steps.push(test.steps[steps.len()].clone());
                continue;
            };
            assert!(repeat.rounds >= 4, "seed {seed}");
            for round in 0..repeat.rounds {
                steps.extend((0..repeat.period()).map(|offset| expanded(&repeat, round, offset)));
            }
            let later = test.steps[steps.len()..].iter().flat_map(Step::expressions);
            for (step, memory) in later.flat_map(Expression::places).filter_map(Memory::of) {
                let offset = step.checked_sub(repeat.index(0));
                let is_carried = offset.is_some_and(|it| repeat.carried().contains(&(memory, it)));
                assert!(is_carried || !repeat.steps().contains(&step), "seed {seed}");
            }
            listed += repeat.series.iter().filter(|series| series.is_listed()).count();
            even += repeat.series.iter().filter(|series| !series.is_listed()).count();
            carrying += repeat.carried().len();
            cycles += usize::from(repeat.period() > 1);
        }
        assert_eq!(steps.len(), test.steps.len(), "seed {seed}");
        for (own, given) in steps.iter().zip(&test.steps) {
            assert_eq!(own.action(), given.action(), "seed {seed}");
            assert!(own.expressions().eq(given.expressions()), "seed {seed}");
        }
    }
    assert!([listed, even, carrying, cycles].iter().all(|&count| count > 50));
}

/// The rounds of each passage, where 1 is a step on its own.
fn rounds(expected: impl Iterator<Item = Value>) -> Vec<usize> {
    let steps = expected.map(|value| call(0, Value::Int(0), vec![constant(value)])).collect();
    let passages = Test { steps, ..Test::default() }.passages();
    passages.iter().map(|it| if let Passage::Repeat(it) = it { it.rounds } else { 1 }).collect()
}

#[test]
fn a_short_run_stays_as_it_is() {
    assert_eq!(rounds((0..3).map(Value::Int)), [1, 1, 1]);
    assert_eq!(rounds([3, 1, 4, 1, 5, 9, 2].into_iter().map(Value::Int)), [1; 7]);
}

#[test]
fn a_counter_that_wraps_needs_no_table() {
    assert_eq!(rounds((1..=1000).map(|count| Value::Int(count % 1000))), [999, 1]);
}

#[test]
fn a_table_ends_where_its_filter_settles() {
    let levels = || std::iter::successors(Some(0.0), |level| Some(level + 0.1 * (150.0 - level)));
    let [short, long] = [500, 5000].map(|count| rounds(levels().take(count).map(Value::float)));
    assert!(short.len() == 2 && short[0] == long[0], "{short:?} and {long:?}");
}

#[test]
fn only_the_numbers_that_change_become_columns() {
    let step = |count| call(0, Value::Int(7), vec![constant(Value::Int(count))]);
    let test = Test { steps: (0..9).map(step).collect(), ..Test::default() };
    let [Passage::Repeat(repeat)] = &test.passages()[..] else { panic!("it is one repeat") };
    let columns = repeat.body[0].expressions().flat_map(Expression::walk);
    assert_eq!(columns.filter(|it| matches!(it.term, Term::Read(Place::Column(0), _))).count(), 1);
    assert_eq!(repeat.series.len(), 1);
}
