//! Operations that have no circuit: arithmetic on floats, and reading strings that are not listed.
//!
//! The result is a free word, tied to the operands only at sample points. That allows more than can
//! really happen, so "none" is still a proof, while a witness has to be checked and may be refuted.

use super::bits::Bits;
use super::word::{TABLE, Word};
use super::{Literal, Solver};
use crate::ir::{TextOperation, Texts};
use crate::model::Operation;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Function {
    Arithmetic(Operation),
    Text(TextOperation),
}

impl Function {
    pub fn apply(&self, left: i64, right: i64, texts: &Texts) -> Option<i64> {
        match self {
            Self::Arithmetic(operation) => operation.apply(left, right),
            Self::Text(operation) => Some(operation.apply(left, right, texts)),
        }
    }
}

#[derive(Clone)]
pub(super) struct Opaque {
    function: Function,
    operands: [Bits; 2],
    result: Word,
    faults: Literal,
}

impl Solver {
    pub(super) fn opaque(
        &mut self,
        function: Function,
        left: &Word,
        right: &Word,
    ) -> (Word, Literal) {
        let operands = [left, right].map(|side| self.gates.bits(side));
        let is_same = |known: &&Opaque| known.function == function && known.operands == operands;
        if let Some(known) = self.opaque.iter().find(is_same) {
            return (known.result.clone(), known.faults);
        }
        let (bits, faults) = match function {
            Function::Arithmetic(
                Operation::ToFloat
                | Operation::FloatAbs
                | Operation::FloatMin
                | Operation::FloatMax,
            ) => (self.float(f64::MIN, f64::MAX, 0), Literal::FALSE),
            Function::Arithmetic(_) => (self.float(f64::MIN, f64::MAX, 0), self.fresh()),
            Function::Text(TextOperation::Length) => {
                (self.gates.number(0, i64::MAX.into(), 0), Literal::FALSE)
            }
            Function::Text(TextOperation::Join | TextOperation::Digits) => {
                (self.gates.number(0, u32::MAX.into(), 0), Literal::FALSE)
            }
            Function::Text(_) => (self.gates.number(0, 1, 0), Literal::FALSE),
        };
        let right = self.samples(right, TABLE / left.cases.len().clamp(1, 64));
        let left = self.samples(left, TABLE / right.cases.len().max(1));
        let (mut result, known_fault) =
            self.gates.table(&left, &right, |x, y| function.apply(x, y, &self.texts));
        self.require([!known_fault, faults]);
        for &(word, chosen) in &result.cases {
            self.require([!chosen, !faults]);
            for index in 0..64 {
                self.require([!chosen, bits.digit(index).is(word >> index & 1 == 1)]);
            }
        }
        let on_table = result.cases.iter().map(|case| case.1).chain([known_fault]);
        self.gates.require(on_table.chain([!self.at_samples]));
        result.bits = Some(bits);
        self.opaque.push(Opaque { function, operands, result: result.clone(), faults });
        (result, faults)
    }

    /// At most `most` of a word's cases. An integer that has none gets its ends and small values.
    fn samples(&mut self, word: &Word, most: usize) -> Word {
        let Some(bits) = word.bits.as_ref().filter(|_| word.cases.is_empty()) else {
            let stride = word.cases.len().div_ceil(most).max(1);
            return Word {
                cases: word.cases.iter().copied().step_by(stride).collect(),
                bits: None,
            };
        };
        let third = (most as i128 / 3).clamp(1, 128);
        let small = (-third / 2..third / 2).map(|offset| 0.clamp(bits.low, bits.high) + offset);
        let spread = (0..=third).map(|part| bits.low + (bits.high - bits.low) * part / third);
        let powers = (0..19).flat_map(|exponent| [1, -1].map(|sign| sign * 10_i128.pow(exponent)));
        let cases: Vec<_> = (small.chain(spread).chain(powers.take(third as usize)))
            .filter(|sample| (bits.low..=bits.high).contains(sample))
            .map(|sample| (sample as i64, self.gates.has_word(word, sample as i64)))
            .collect();
        self.gates.gather(cases)
    }

    /// Teaches the solver each result that its model got wrong, and says whether there was one.
    pub(super) fn refine(&mut self) -> bool {
        let mut lessons = Vec::new();
        for opaque in &self.opaque {
            let [x, y] = [0, 1].map(|side| self.gates.value(&opaque.operands[side]));
            let real = opaque.function.apply(x, y, &self.texts);
            let claimed =
                (!self.is_true(opaque.faults)).then(|| self.gates.word_value(&opaque.result));
            if real != claimed {
                lessons.push((opaque.clone(), [x, y], real));
            }
        }
        for (opaque, words, real) in &lessons {
            let [left, right] = [0, 1]
                .map(|side| self.gates.equal(&opaque.operands[side], &Bits::constant(words[side])));
            self.require([!left, !right, opaque.faults.is(real.is_none())]);
            if let Some(word) = *real {
                let is_right = self.gates.has_word(&opaque.result, word);
                self.require([!left, !right, is_right]);
            }
        }
        !lessons.is_empty()
    }
}
