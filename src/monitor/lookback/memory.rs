//! What one function that looks back remembers of the samples so far, and its value at each new one.

use std::collections::VecDeque;

use super::sliding::{ExactSum, FloatSum, Least, Sliding, Spread};
use crate::engine::rules::Statement;
use crate::ir::Node;
use crate::model::{Ages, LookbackFunction, Scalar, Statistic};

/// Two operands, each as its word and whether it has one.
pub(super) const OPERAND_WORDS: usize = 4;

/// Pushes what [`Memory::take`] reads, given each operand and the condition under which it has a value.
pub(super) fn push_operands(operands: Vec<(Node, Option<Node>)>) -> Vec<Statement> {
    let push = |word| Statement::Push(Node::Constant(word));
    let mut body = vec![];
    let unused = OPERAND_WORDS - 2 * operands.len();
    for (value, presence) in operands {
        let present = vec![Statement::Push(value), push(1)];
        match presence {
            Some(presence) => body.push(Statement::If(presence, present, vec![push(0); 2])),
            None => body.extend(present),
        }
    }
    body.extend(vec![push(0); unused]);
    body
}

pub(super) struct Overflow;

pub(super) enum Memory {
    Old(Option<i64>),
    Edge {
        rises: bool,
        held: bool,
    },
    /// `start` is the time of the first sample of the run at hand.
    LastedFor {
        length: i64,
        start: Option<i64>,
    },
    LastedSamples {
        count: i64,
        run: i64,
    },
    Occurred(Box<Triggers>),
    Since(Box<Triggers>),
    Mean(Box<Sliding<FloatSum>>),
    FloatTotal(Box<Sliding<FloatSum>>),
    ExactTotal(Box<Sliding<ExactSum>>),
    Extreme(Order, Box<Sliding<Least>>),
    Deviation(Box<Sliding<Spread>>),
}

impl Memory {
    /// `scalar` is that of the first operand.
    pub fn new(function: LookbackFunction, scalar: Scalar) -> Self {
        let is_float = scalar == Scalar::Float;
        let triggers = |ages| Box::new(Triggers { ages, too_young: VecDeque::new(), latest: None });
        match function {
            LookbackFunction::Old => Self::Old(None),
            LookbackFunction::Rose => Self::Edge { rises: true, held: false },
            LookbackFunction::Fell => Self::Edge { rises: false, held: false },
            LookbackFunction::LastedFor(length) => Self::LastedFor { length, start: None },
            LookbackFunction::LastedSamples(count) => Self::LastedSamples { count, run: 0 },
            LookbackFunction::Occurred(ages) => Self::Occurred(triggers(ages)),
            LookbackFunction::Since(ages) => Self::Since(triggers(ages)),
            LookbackFunction::Window(statistic, length) => match statistic {
                Statistic::Mean => Self::Mean(Sliding::new(length)),
                Statistic::Total if is_float => Self::FloatTotal(Sliding::new(length)),
                Statistic::Total => Self::ExactTotal(Sliding::new(length)),
                Statistic::Deviation => Self::Deviation(Sliding::new(length)),
                Statistic::Lowest | Statistic::Highest => {
                    let order = Order { is_float, is_reversed: statistic == Statistic::Highest };
                    Self::Extreme(order, Sliding::new(length))
                }
            },
        }
    }

    /// Takes in an event, and gives the function's value there if it has one.
    #[inline(always)]
    pub fn take(
        &mut self,
        now: i64,
        operands: &[i64; OPERAND_WORDS],
    ) -> Result<Option<i64>, Overflow> {
        let [first, has_first, second, has_second] = *operands;
        let (sample, second) =
            ((has_first != 0).then_some(first), (has_second != 0).then_some(second));
        let holds = sample.map(|word| word != 0);
        let truth = match self {
            Self::Old(previous) => {
                let result = previous.or(second);
                *previous = sample.or(*previous);
                return Ok(result);
            }
            Self::Edge { rises, held } => {
                holds.map(|holds| std::mem::replace(held, holds) != holds && holds == *rises)
            }
            Self::LastedFor { length, start } => holds.map(|holds| {
                *start = holds.then(|| start.unwrap_or(now));
                start.is_some_and(|start| now.saturating_sub(start) >= *length)
            }),
            Self::LastedSamples { count, run } => holds.map(|holds| {
                *run = if holds { *run + 1 } else { 0 };
                *run >= *count
            }),
            Self::Occurred(triggers) => Some(triggers.advance(now, holds == Some(true))),
            Self::Since(triggers) => {
                if holds == Some(false) {
                    triggers.too_young.clear();
                    triggers.latest = None;
                }
                let result = triggers.advance(now, second.is_some_and(|word| word != 0));
                holds.map(|_| result)
            }
            Self::Mean(window) => {
                return finite(window.advance(now, sample).map(|(sum, count)| sum.mean(count)));
            }
            Self::FloatTotal(window) => {
                return finite(window.advance(now, sample).map(|(sum, _)| sum.total()));
            }
            Self::Deviation(window) => {
                return finite(window.advance(now, sample).map(|(spread, _)| spread.deviation()));
            }
            Self::ExactTotal(window) => {
                let total = window.advance(now, sample).map(|(sum, _)| i64::try_from(sum.0));
                return total.transpose().map_err(|_| Overflow);
            }
            Self::Extreme(order, window) => {
                let least = window.advance(now, sample.map(|word| order.rank(word)));
                return Ok(least.map(|(least, _)| order.word(least.0)));
            }
        };
        Ok(truth.map(i64::from))
    }

    /// The word that it holds, if that may be a string's symbol.
    pub fn word(&self) -> Option<i64> {
        if let Self::Old(previous) = self { *previous } else { None }
    }

    pub fn tidy(&mut self, now: i64) {
        match self {
            Self::Old(_)
            | Self::Edge { .. }
            | Self::LastedFor { .. }
            | Self::LastedSamples { .. } => {}
            Self::Occurred(triggers) | Self::Since(triggers) => {
                triggers.advance(now, false);
                triggers.too_young.shrink_to_fit();
            }
            Self::Mean(window) | Self::FloatTotal(window) => window.tidy(now),
            Self::ExactTotal(window) => window.tidy(now),
            Self::Extreme(_, window) => window.tidy(now),
            Self::Deviation(window) => window.tidy(now),
        }
    }
}

#[inline(always)]
fn finite(number: Option<f64>) -> Result<Option<i64>, Overflow> {
    match number {
        Some(number) if !number.is_finite() => Err(Overflow),
        // As in `Value::float`, there is no negative zero.
        _ => Ok(number.map(|number| (number + 0.0).to_bits() as i64)),
    }
}

/// The times at which a condition held. Of those that are old enough, only the latest matters.
pub(super) struct Triggers {
    ages: Ages,
    too_young: VecDeque<i64>,
    latest: Option<i64>,
}

impl Triggers {
    /// Whether one has a fitting age.
    #[inline(always)]
    fn advance(&mut self, now: i64, holds: bool) -> bool {
        let age = |time: i64| now.saturating_sub(time);
        if holds && self.ages.least == 0 {
            self.latest = Some(now);
        } else if holds {
            self.too_young.push_back(now);
        }
        while self.too_young.front().is_some_and(|&time| age(time) >= self.ages.least) {
            self.latest = self.too_young.pop_front();
        }
        self.latest.is_some_and(|time| self.ages.most.is_none_or(|most| age(time) <= most))
    }
}

/// Ranks words so that the one sought, the lowest or the highest, has the least rank.
#[derive(Clone, Copy)]
pub(super) struct Order {
    is_float: bool,
    is_reversed: bool,
}

impl Order {
    fn rank(self, word: i64) -> i64 {
        self.reversed(self.sortable(word))
    }

    fn word(self, rank: i64) -> i64 {
        self.sortable(self.reversed(rank))
    }

    /// As in `f64::total_cmp`. It undoes itself.
    fn sortable(self, word: i64) -> i64 {
        if self.is_float && word < 0 { word ^ i64::MAX } else { word }
    }

    fn reversed(self, word: i64) -> i64 {
        if self.is_reversed { !word } else { word }
    }
}
