//! When one condition decides a `when` on its own: the Boolean difference, on which MC/DC rests
//! (Chilenski, "An investigation of three forms of the MCDC criterion", 2001).

use super::behaviour::Behaviour;
use super::query::{Found, Query};
use super::signals::{Row, Signal};

/// The calls in which turning a cause over would change the result.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Influence {
    /// Those in which the cause is true, and those in which it is false.
    pub halves: [Signal; 2],
    /// Whether the `when` holds.
    pub result: Signal,
}

impl Influence {
    pub fn of(behaviour: &mut Behaviour, decision: usize, cause: usize) -> Self {
        let formula = &behaviour.subject.graph.decisions[decision].formula;
        let (result, turned) =
            (behaviour.result(decision), behaviour.formula(formula, Some(cause)));
        let (applies, truth) = (behaviour.applies(decision), behaviour.cause(cause));
        let signals = &mut behaviour.signals;
        let ways = [[result.holds, !turned.holds], [result.fails, !turned.fails]];
        let ways = ways.map(|way| signals.all(way));
        let decides = signals.any(ways);
        let halves = [truth.holds, truth.fails].map(|half| signals.all([applies, decides, half]));
        Self { halves, result: result.holds }
    }

    /// A call from each half, with opposite results: a pair for masking MC/DC.
    pub fn pair(&self, behaviour: &Behaviour, query: &mut Query) -> Found<[Row; 2]> {
        let mut with_first_result = |result: bool| {
            let mut find = |half: usize| {
                let result = self.result.is(result == (half == 0));
                query.find(&behaviour.signals, &[behaviour.is_legal, self.halves[half], result])
            };
            match find(0) {
                Found::None => Found::None,
                first => match (first, find(1)) {
                    (_, Found::None) => Found::None,
                    (Found::Some(first), second) => second.map(|second| [first, second]),
                    _ => Found::Unknown,
                },
            }
        };
        with_first_result(true).or_else(|| with_first_result(false))
    }
}
