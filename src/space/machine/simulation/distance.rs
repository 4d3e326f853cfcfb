//! How far a step was from meeting a condition, and inputs that bring it nearer.
//!
//! The measure is the branch distance of Tracey, Clark, Mander and McDermid, "An automated framework
//! for structural test-data generation" (1998). The inputs are moved one at a time, in growing strides
//! (Korel, "Automated software test data generation", 1990).

use super::{Call, Menu, Simulator, Spot, Variables};
use crate::engine::interpret;
use crate::engine::machine::Routine;
use crate::ir::{Node, Texts};
use crate::model::{Comparison, Domain, Scalar, Type, Value};

/// The distance of a condition that says nothing of how near it was.
const FAR: f64 = 64.0;
/// Parts of one condition that are looked at. Past those, a part is just true or false.
const MOST_PARTS: u32 = 200;
/// Steps that one descent may try.
const MOST_TRIALS: u32 = 600;

struct Gauge<'g> {
    routine: &'g Routine,
    slots: &'g [i64],
    texts: &'g Texts,
    parts: u32,
}

/// Zero just if the condition holds in the slots of a routine that has run.
pub(super) fn distance(routine: &Routine, condition: &Node, slots: &[i64], texts: &Texts) -> f64 {
    Gauge { routine, slots, texts, parts: MOST_PARTS }.measure(condition, true)
}

impl Gauge<'_> {
    fn word(&self, node: &Node) -> Option<i64> {
        interpret(node, self.slots, self.texts).ok()
    }

    fn measure(&mut self, node: &Node, wanted: bool) -> f64 {
        match self.word(node) {
            Some(word) if (word != 0) == wanted => return 0.0,
            _ if self.parts == 0 => return FAR,
            _ => self.parts -= 1,
        }
        let measured = match node {
            Node::Slot(slot) if let Some(definition) = self.routine.definition(*slot) => {
                self.measure(definition, wanted)
            }
            Node::Not(operand) => self.measure(operand, !wanted),
            Node::And(left, right) | Node::Or(left, right) => {
                let [left, right] = [left, right].map(|side| self.measure(side, wanted));
                if wanted == matches!(node, Node::And(..)) { left + right } else { left.min(right) }
            }
            Node::If(test, then, otherwise) => {
                let each = [(true, then), (false, otherwise)].map(|(truth, side)| match **side {
                    Node::Constant(word) if (word != 0) != wanted => f64::MAX,
                    _ => self.measure(test, truth) + self.measure(side, wanted),
                });
                each[0].min(each[1])
            }
            Node::Compare(comparison, left, right)
            | Node::CompareFloats(comparison, left, right) => {
                let is_float = matches!(node, Node::CompareFloats(..));
                let number =
                    |word| if is_float { f64::from_bits(word as u64) } else { word as f64 };
                let is_apart =
                    *comparison == if wanted { Comparison::NotEqual } else { Comparison::Equal };
                match self.word(left).zip(self.word(right)) {
                    Some(_) if is_apart => 1.0,
                    // On a scale of orders of magnitude, no one comparison drowns the others.
                    Some((left, right)) => (number(left) - number(right)).abs().ln_1p() + 0.001,
                    None => FAR,
                }
            }
            _ => FAR,
        };
        measured.clamp(0.001, 1e6)
    }
}

/// A word so many strides from another, within a type. A stride is one step of a range, or a
/// millionth of a float's.
fn moved(declared: &Type, word: i64, strides: i64) -> Option<i64> {
    match declared.domain {
        Domain::Range { low, high, step } => {
            Some(word.saturating_add(strides.saturating_mul(step)).clamp(low, high))
        }
        Domain::Interval { low, high } => {
            let stride = 10_f64.powf((high - low).log10().floor() - 6.0);
            let number = ((f64::from_bits(word as u64) / stride).round() + strides as f64)
                / stride.recip().round().max(stride.recip());
            number.is_finite().then(|| Value::float(number.clamp(low, high)).word())?
        }
        Domain::All if declared.scalar == Scalar::Float => {
            let number = ((f64::from_bits(word as u64) * 1e4).round() + strides as f64) / 1e4;
            number.is_finite().then(|| Value::float(number).word())?
        }
        Domain::All if declared.scalar != Scalar::String => word.checked_add(strides),
        _ => None,
    }
}

/// The call of an offer that comes nearest to a condition in these variables, with its distance.
pub(super) fn descend(
    simulator: &mut Simulator,
    menu: &Menu,
    (spot, condition): (Spot, &Node),
    variables: &[i64],
    previous: Option<&Call>,
) -> Option<(Call, f64)> {
    let simulation = simulator.simulation;
    let (routine, width) = (simulation.routine(spot), simulation.width());
    let mut slots = menu.opening(spot, variables)?;
    menu.resume(spot, &mut slots, previous);
    let trials = std::cell::Cell::new(0);
    let mut measure = |slots: &[i64]| {
        let (mut state, mut least) = (Variables::from_slice(variables), f64::MAX);
        trials.set(trials.get() + 1);
        simulator.step(&mut state, &menu.call(spot, slots), None, &mut |own, slots| {
            if own == spot {
                least = distance(routine, condition, slots, &simulation.automaton.texts);
            }
        });
        least
    };
    let (mut best, mut before) = (measure(&slots), f64::INFINITY);
    let inputs = routine.inputs_behind(condition);
    while best > 0.0 && best < std::mem::replace(&mut before, best) {
        for (input, _) in
            simulation.offers[spot].chosen().filter(|(input, _)| inputs.contains(input))
        {
            let mut attempt = |slots: &mut [i64], word: i64| {
                let kept = std::mem::replace(&mut slots[width + input], word);
                let is_tried = best > 0.0 && word != kept && trials.get() < MOST_TRIALS;
                let own = if is_tried { measure(slots) } else { best };
                slots[width + input] = if own < best { word } else { kept };
                let least = own.min(best);
                own < std::mem::replace(&mut best, least)
            };
            for word in menu.candidates(spot, input, &mut slots).into_iter().take(16) {
                attempt(&mut slots, word);
            }
            // A step of one may change nothing that shows, so longer ones are tried too.
            let (declared, mut has_moved) = (&menu.ports(spot)[input].declared, true);
            while std::mem::take(&mut has_moved) {
                for mut strides in [1, -1, 1024, -1024] {
                    while moved(declared, slots[width + input], strides)
                        .is_some_and(|it| attempt(&mut slots, it))
                    {
                        (strides, has_moved) = (strides.saturating_mul(2), true);
                    }
                }
            }
        }
    }
    Some((menu.call(spot, &slots), best))
}
