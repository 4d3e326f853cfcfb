//! What a suite must show, apart from any search for it: a goal says whether given calls meet it.

use std::rc::Rc;

use smallvec::SmallVec;

use crate::model::StrategyId;
use crate::space::requirements::{Influence, Row, Signal, Truth};

pub(super) struct Goal {
    pub purpose: Purpose,
    pub demand: Demand,
    /// Calls that meet it.
    pub witnesses: Vec<Row>,
}

/// A goal as the reports name it.
#[derive(Clone, Debug)]
pub(super) struct Purpose {
    pub decision: Option<usize>,
    pub kind: Kind,
    /// "`x > 5` on its boundary"
    pub text: String,
    /// For a test's name: `x_at_5`.
    pub name: String,
}

/// The first kind that a test serves gives it its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Kind {
    Outside,
    Nominal,
    Trial {
        input: usize,
        strategy: StrategyId,
    },
    Boundary,
    /// Of a condition or an input in what is expected.
    Expected,
    Outcome,
    /// One call of a pair whose other needs different `given` steps: the cause's value and the result.
    Half {
        cause: usize,
        value: bool,
        result: bool,
    },
    Pair {
        cause: usize,
        masking: bool,
    },
}

impl Purpose {
    /// Whether meeting this goal leaves no need for the other.
    pub fn includes(&self, other: &Self) -> bool {
        self.decision == other.decision
            && match (self.kind, other.kind) {
                (
                    Kind::Pair { cause, .. },
                    Kind::Pair { cause: own, .. } | Kind::Half { cause: own, .. },
                ) => cause == own,
                _ => self.kind == other.kind && self.text == other.text,
            }
    }
}

pub(super) enum Demand {
    /// One call that has this signal.
    Call(Signal),
    Pair(Pair),
}

/// Two calls that show a cause deciding a `when` on its own.
#[derive(Clone)]
pub(super) struct Pair {
    pub influence: Influence,
    /// For unique-cause MC/DC, all the causes of the `when`, and where this one is among them.
    pub causes: Rc<[Truth]>,
    pub position: usize,
    /// Calls in which the `when` hangs on as many conditions as it can. From one, a formula with no
    /// repeated condition is covered by turning over one new condition at a time.
    pub is_critical: Signal,
}

impl Pair {
    /// The causes that may not be true in one call and false in the other.
    pub fn held(&self) -> impl Iterator<Item = Truth> {
        let others = self.causes.iter().enumerate().filter(|(at, _)| *at != self.position);
        others.map(|(_, truth)| *truth)
    }

    /// Whether two calls, one from each half, are partners.
    fn joins(&self, one: &Row, other: &Row) -> bool {
        let agrees =
            |truth: Truth| truth.in_row(one).is_none_or(|it| !other.has(truth.is(it).fails));
        one.has(self.influence.result) != other.has(self.influence.result)
            && self.held().all(agrees)
    }

    /// What makes a call this one's partner, if this one is in a half.
    pub fn partner(&self, row: &Row) -> Option<impl Iterator<Item = Signal>> {
        let Influence { halves, result } = self.influence;
        let half = halves.iter().position(|&half| row.has(half))?;
        let same = self.held().filter_map(|truth| Some(!truth.is(truth.in_row(row)?).fails));
        Some([halves[1 - half], result.is(!row.has(result))].into_iter().chain(same))
    }
}

impl Demand {
    /// The rows that meet it: a call's row twice, or those in which a cause is true and false.
    pub fn evidence(&self, rows: &[Row]) -> Option<[usize; 2]> {
        match self {
            Self::Call(signal) => rows.iter().position(|row| row.has(*signal)).map(|at| [at; 2]),
            Self::Pair(pair) => {
                let [first, second] = pair.influence.halves;
                let seconds: SmallVec<[_; 8]> =
                    rows.iter().enumerate().filter(|(_, row)| row.has(second)).collect();
                let mut firsts = rows.iter().enumerate().filter(|(_, row)| row.has(first));
                firsts.find_map(|(at, row)| {
                    let found = seconds.iter().find(|(_, other)| pair.joins(row, other));
                    found.map(|&(other, _)| [at, other])
                })
            }
        }
    }

    /// Whether the row meets it, alone or with one of the others.
    pub fn is_met_by(&self, row: &Row, others: &[Row]) -> bool {
        match self {
            Self::Call(signal) => row.has(*signal),
            Self::Pair(pair) => [0, 1].into_iter().any(|half| {
                let halves = pair.influence.halves;
                row.has(halves[half])
                    && others.iter().any(|it| it.has(halves[1 - half]) && pair.joins(row, it))
            }),
        }
    }
}
