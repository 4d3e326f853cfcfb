//! The slots whose words the solver chooses.

use std::rc::Rc;

use super::bits::Bits;
use super::gates::Truths;
use super::intervals::Interval;
use super::terms::Term;
use super::word::Word;
use super::{Literal, Solver};

/// The words that a slot may hold. No list is empty.
#[derive(Clone, Debug)]
pub(crate) enum Values {
    /// One-hot, which suits a few dozen values or fewer.
    Listed(Vec<i64>),
    /// `low`, `low + step`, … `high`, as bits.
    Range { low: i64, high: i64, step: i64 },
    /// Comparisons are exact. The samples are tried first.
    Floats { low: f64, high: f64, samples: Vec<i64> },
    /// Any string. A witness is one of the samples, which must include those that it is compared with.
    Strings { samples: Vec<i64> },
}

/// A slot that was declared, and not defined.
pub(super) struct Declared {
    pub slot: usize,
    pub values: Values,
    /// The free literals that spell it: its cases, or else its bits, which for a stepped range count steps.
    spelling: Word,
}

impl Declared {
    pub fn leaves(&self) -> Vec<Literal> {
        match &self.spelling.bits {
            Some(bits) => bits.digits().to_vec(),
            None => self.spelling.cases.iter().map(|case| case.1).collect(),
        }
    }

    pub fn set(&self, word: i64, truths: &mut Truths) {
        match (&self.spelling.bits, &self.values) {
            (Some(steps), &Values::Range { low, step: step @ 2.., .. }) => {
                truths.set_value(steps, (word.abs_diff(low) / step as u64) as i64);
            }
            (Some(bits), _) => truths.set_value(bits, word),
            (None, _) => {
                self.spelling.cases.iter().for_each(|case| truths.set(case.1, case.0 == word))
            }
        }
    }
}

impl Solver {
    /// Adds the next slot. Where nothing else matters, witnesses lean toward the `preferred` word.
    pub fn declare(&mut self, values: &Values, preferred: Option<i64>) -> usize {
        let mut steps = None;
        let mut word = match *values {
            Values::Listed(ref words) => self.one_of(words, preferred),
            Values::Range { low, high, step } => {
                let preferred = preferred.unwrap_or(0).clamp(low, high);
                let (bits, count) = self.range([low, high, step, preferred].map(i128::from));
                steps = Some(Word::wide(count));
                self.distant.push((bits.clone(), preferred, step));
                Word::wide(bits)
            }
            Values::Floats { low, high, ref samples } => {
                let bits = self.float(Interval { low, high }, preferred.unwrap_or(0));
                self.sampled(bits, samples, self.at_samples)
            }
            Values::Strings { ref samples } => {
                let bits = self.gates.number(0, u32::MAX.into(), preferred.unwrap_or(0).into());
                self.sampled(bits, samples, self.at_strings)
            }
        };
        let term = self.term(Term::Variable(self.declared.len()));
        let spelling = steps.unwrap_or_else(|| word.clone());
        self.declared.push(Declared { slot: self.slots.len(), values: values.clone(), spelling });
        if matches!(values, Values::Floats { .. }) {
            self.terms.mark_float(term);
        }
        word.term = Some(term);
        self.slots.push(Rc::new(word));
        self.slots.len() - 1
    }

    /// Ties the ranges declared since the last time to the switches that keep them nearby.
    pub(super) fn keep_nearby(&mut self) {
        for (bits, preferred, step) in std::mem::take(&mut self.distant) {
            for (switch, steps) in self.nearby.into_iter().zip([1_000, 1_000_000]) {
                let reach = step.saturating_mul(steps);
                let [low, high] = [-reach, reach].map(|offset| preferred.saturating_add(offset));
                let (_, is_outside) = self.gates.narrow(&bits, low, high);
                self.gates.require([!switch, !is_outside]);
            }
        }
    }

    fn one_of(&mut self, words: &[i64], preferred: Option<i64>) -> Word {
        let mut words = words.to_vec();
        words.sort_unstable();
        words.dedup();
        let mut choose = |word| self.gates.fresh(preferred.map(|preferred| preferred == word));
        let literals = match words[..] {
            [_] => vec![Literal::TRUE],
            [_, second] => {
                let is_second = choose(second);
                vec![!is_second, is_second]
            }
            _ => words.iter().copied().map(choose).collect(),
        };
        self.gates.require_exactly_one(&literals);
        Word { cases: words.into_iter().zip(literals).collect(), ..Word::default() }
    }

    /// The number, and the free bits that it is made from.
    fn range(&mut self, [low, high, step, preferred]: [i128; 4]) -> (Bits, Bits) {
        if step == 1 {
            let bits = self.gates.number(low, high, preferred);
            return (bits.clone(), bits);
        }
        let steps = self.gates.number(0, (high - low) / step, (preferred - low) / step);
        let offset = self.gates.multiply(&steps, &Bits::constant(step));
        (self.gates.add(&offset, &Bits::constant(low)), steps)
    }

    /// A new float within the bounds, which is not negative zero.
    pub(super) fn float(&mut self, interval: Interval, preferred: i64) -> Bits {
        let bits = self.gates.number(i64::MIN.into(), i64::MAX.into(), preferred.into());
        let is_negative_zero = self.gates.equal(&bits, &Bits::constant(i64::MIN));
        self.gates.require([!is_negative_zero]);
        let is_inside = self.lies_in(&Word::wide(bits.clone()), interval);
        self.gates.require([is_inside]);
        self.intervals.insert(bits.clone(), interval);
        bits
    }

    /// The word is one of the samples wherever `switch` is assumed.
    fn sampled(&mut self, bits: Bits, samples: &[i64], switch: Literal) -> Word {
        let cases: Vec<_> = (samples.iter())
            .map(|&sample| (sample, self.gates.equal(&bits, &Bits::constant(sample))))
            .collect();
        self.gates.require(cases.iter().map(|case| case.1).chain([!switch]));
        Word { bits: Some(bits), ..self.gates.gather(cases) }
    }
}
