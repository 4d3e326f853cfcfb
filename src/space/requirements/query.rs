//! Questions of the form "is there a call for which all this holds?".

use super::signals::{Instance, Row, Signal, Signals};
use crate::options::Effort;
use crate::solve::{Answer, Literal, Solver};

/// How many earlier witnesses are tried before the solver is.
const REMEMBERED: usize = 48;

#[derive(Clone, Debug)]
pub(crate) enum Found<T = Row> {
    Some(T),
    None,
    Unknown,
}

impl<T> Found<T> {
    pub fn is_none(&self) -> bool {
        matches!(self, Self::None)
    }

    pub fn some(self) -> Option<T> {
        match self {
            Self::Some(found) => Some(found),
            _ => None,
        }
    }

    pub fn map<U>(self, change: impl FnOnce(T) -> U) -> Found<U> {
        match self {
            Self::Some(found) => Found::Some(change(found)),
            Self::None => Found::None,
            Self::Unknown => Found::Unknown,
        }
    }

    /// None only if both are none.
    pub fn or_else(self, other: impl FnOnce() -> Self) -> Self {
        match self {
            Self::Some(_) => self,
            Self::None => other(),
            Self::Unknown => other().some().map_or(Self::Unknown, Self::Some),
        }
    }
}

pub(crate) struct Query {
    pub solver: Solver,
    pub call: Instance,
    witnesses: Vec<Row>,
}

impl Query {
    pub fn new(signals: &Signals, effort: Effort) -> Self {
        let solver = Solver::new(signals.texts.clone(), effort);
        Self { solver, call: Instance::default(), witnesses: vec![signals.row(|_| None)] }
    }

    pub fn literal(&mut self, signals: &Signals, signal: Signal) -> Literal {
        self.call.literal(signals, &mut self.solver, signal)
    }

    pub fn all(&mut self, signals: &Signals, wanted: impl IntoIterator<Item = Signal>) -> Literal {
        let each: smallvec::SmallVec<[_; 8]> =
            wanted.into_iter().map(|signal| self.literal(signals, signal)).collect();
        self.solver.all(each)
    }

    pub fn find(&mut self, signals: &Signals, wanted: &[Signal]) -> Found {
        if wanted.contains(&Signal::FALSE) {
            return Found::None;
        }
        for witness in self.witnesses.iter_mut().rev().take(REMEMBERED) {
            signals.complete(witness);
            if wanted.iter().all(|&signal| witness.has(signal)) {
                return Found::Some(witness.clone());
            }
        }
        let literals: Vec<_> = wanted.iter().map(|&signal| self.literal(signals, signal)).collect();
        let found = self.solve(signals, &literals);
        self.witnesses.extend(found.clone().some());
        found
    }

    pub fn solve(&mut self, signals: &Signals, assumptions: &[Literal]) -> Found {
        match self.solver.solve(assumptions) {
            Answer::Witness(words) => Found::Some(self.call.row(signals, &words)),
            Answer::None(_) => Found::None,
            Answer::Unknown => Found::Unknown,
        }
    }

    /// Which of the suspects are needed to make `fixed` impossible.
    pub fn blame(
        &mut self,
        signals: &Signals,
        fixed: &[Signal],
        suspects: &[Signal],
    ) -> Vec<usize> {
        let all = suspects.iter().chain(fixed).map(|&signal| self.literal(signals, signal));
        let all: Vec<_> = all.collect();
        self.solver.minimal_core(&all).into_iter().filter(|&at| at < suspects.len()).collect()
    }
}
