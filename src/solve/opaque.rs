//! Operations that have no circuit: arithmetic on floats, and reading strings that are not listed.
//!
//! The result is a free word. That allows more than can really happen, so "none" is still a proof, while
//! a witness has to be checked. A string's result is known at samples, and learnt where it was wrong.
//! A float's lies within its operands' intervals, and `floats` sees to the rest.

use super::bits::Bits;
use super::intervals::Interval;
use super::terms::Relation;
use super::word::{TABLE, Word};
use super::{Literal, Solver};
use crate::ir::{TextOperation, Texts};
use crate::model::{Arithmetic, Comparison, Operation};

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
    pub function: Function,
    pub operands: [Bits; 2],
    pub result: Word,
    faults: Literal,
    pub overflows: Literal,
    /// An operand faults, so that the rest means nothing.
    pub is_void: Literal,
    /// Its operands are made of earlier variables, and its result of later ones.
    pub first_variable: usize,
}

impl Solver {
    pub(super) fn opaque(
        &mut self,
        function: Function,
        left: &Word,
        right: &Word,
        is_void: Literal,
    ) -> (Word, Literal) {
        let operands = [left, right].map(|side| self.gates.bits(side));
        let is_same = |known: &&Opaque| {
            known.function == function && known.operands == operands && known.is_void == is_void
        };
        if let Some(known) = self.opaque.iter().find(is_same) {
            return (known.result.clone(), known.faults);
        }
        let first_variable = self.gates.size();
        let (result, [faults, overflows]) = match &function {
            Function::Arithmetic(operation) => {
                self.has_floats = true;
                self.float_result(*operation, [left, right], &operands, is_void)
            }
            Function::Text(operation) => {
                (self.text_result(operation, left, right), [Literal::FALSE; 2])
            }
        };
        let own = Opaque { function, operands, result, faults, overflows, is_void, first_variable };
        (self.opaque.push_mut(own).result.clone(), faults)
    }

    /// A word that is right wherever the operands are at their samples.
    fn text_result(&mut self, operation: &TextOperation, left: &Word, right: &Word) -> Word {
        let most = match operation {
            TextOperation::Length => i64::MAX.into(),
            TextOperation::Join | TextOperation::Digits => u32::MAX.into(),
            _ => 1,
        };
        let bits = self.gates.number(0, most, 0);
        let right = self.samples(right, TABLE / left.cases.len().clamp(1, 64));
        let left = self.samples(left, TABLE / right.cases.len().max(1));
        let (result, _) =
            self.gates.table(&left, &right, |x, y| Some(operation.apply(x, y, &self.texts)));
        for &(word, chosen) in &result.cases {
            for index in 0..64 {
                self.gates.require([!chosen, bits.digit(index).is(word >> index & 1 == 1)]);
            }
        }
        self.gates.require(result.cases.iter().map(|case| case.1).chain([!self.at_samples]));
        Word { bits: Some(bits), ..result }
    }

    /// A float within the bounds that the operands' own allow, whether there is none, and whether that is
    /// for an overflow.
    fn float_result(
        &mut self,
        operation: Operation,
        words: [&Word; 2],
        operands: &[Bits; 2],
        is_void: Literal,
    ) -> (Word, [Literal; 2]) {
        let [left, right] = match operation {
            Operation::ToFloat => {
                operands.each_ref().map(|it| Interval { low: it.low as f64, high: it.high as f64 })
            }
            _ => words.map(|word| self.interval(word)),
        };
        let mut image = Interval::image(operation, left, right);
        if operation == Operation::Float(Arithmetic::Multiply) && operands[0] == operands[1] {
            image.low = image.low.max(0.0);
        }
        let is_undefined = match operation {
            Operation::Float(Arithmetic::Divide) if right.contains(0.0) => {
                self.has_word(words[1], 0)
            }
            Operation::Sqrt if left.low < 0.0 => {
                let is_negative = Relation::Compare(Comparison::Less);
                self.atom(operands[0].sign(), is_negative, [words[0], &Word::constant(0)])
            }
            _ => Literal::FALSE,
        };
        let overflows = if image == image.finite() { Literal::FALSE } else { self.fresh() };
        self.atom(overflows, Relation::Overflows(operation), words);
        self.gates.require([!overflows, !self.no_float_overflow]);
        let result = self.float(image.finite(), 0);
        if operation == Operation::Float(Arithmetic::Subtract) {
            // No difference rounds to zero, so it has the sign of its operands' order.
            let is_zero = self.gates.equal(&result, &Bits::constant(0));
            let are_equal = self.gates.equal(&operands[0], &operands[1]);
            let [left, right] = words.map(|word| self.gates.in_float_order(word));
            let is_less = self.gates.compare(Comparison::Less, &left, &right);
            for disagree in [self.xor(is_zero, are_equal), self.xor(result.sign(), is_less)] {
                self.gates.require([is_void, overflows, !disagree]);
            }
        }
        (Word::wide(result), [self.any([is_undefined, overflows]), overflows])
    }

    /// At most `most` of a word's cases. An integer that has none gets its ends and small values.
    fn samples(&mut self, word: &Word, most: usize) -> Word {
        let Some(bits) = word.bits.as_ref().filter(|_| word.cases.is_empty()) else {
            let stride = word.cases.len().div_ceil(most).max(1);
            return Word {
                cases: word.cases.iter().copied().step_by(stride).collect(),
                ..Word::default()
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

    /// Teaches the solver each result on strings that its model got wrong, and says whether there was one.
    pub(super) fn refine(&mut self) -> bool {
        let mut lessons = Vec::new();
        for opaque in self.opaque.iter().filter(|opaque| !self.is_true(opaque.is_void)) {
            let Function::Text(operation) = &opaque.function else { continue };
            let operands = opaque.operands.each_ref().map(|side| self.gates.value(side));
            let real = operation.apply(operands[0], operands[1], &self.texts);
            if real != self.gates.word_value(&opaque.result) {
                lessons.push((opaque.clone(), operands, real));
            }
        }
        for (opaque, operands, real) in &lessons {
            let [left, right] = [0, 1].map(|side| {
                self.gates.equal(&opaque.operands[side], &Bits::constant(operands[side]))
            });
            let is_right = self.gates.has_word(&opaque.result, *real);
            self.gates.require([opaque.is_void, !left, !right, is_right]);
        }
        !lessons.is_empty()
    }
}
