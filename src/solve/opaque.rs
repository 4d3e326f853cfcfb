//! Operations that have no circuit: arithmetic on floats, and reading strings that are not listed.
//!
//! The result is a free word, tied to the operands only at sample points and by intervals. That allows
//! more than can really happen, so "none" is still a proof, while a witness has to be checked and may be refuted.

use super::bits::Bits;
use super::intervals::Interval;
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
    function: Function,
    operands: [Bits; 2],
    result: Word,
    faults: Literal,
    /// An operand faults, so that the rest means nothing.
    is_void: Literal,
}

/// What an operation really gives for the operands of a witness that got it wrong.
struct Lesson {
    opaque: Opaque,
    operands: [i64; 2],
    claimed: Option<i64>,
    real: Option<i64>,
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
        let (bits, faults) = match function {
            Function::Arithmetic(operation) => {
                self.float_result(operation, [left, right], &operands, is_void)
            }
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
        self.opaque.push(Opaque { function, operands, result: result.clone(), faults, is_void });
        (result, faults)
    }

    /// A float within the bounds that the operands' own allow, and whether there is none.
    fn float_result(
        &mut self,
        operation: Operation,
        words: [&Word; 2],
        operands: &[Bits; 2],
        is_void: Literal,
    ) -> (Bits, Literal) {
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
                self.gates.has_word(words[1], 0)
            }
            Operation::Sqrt if left.low < 0.0 => operands[0].sign(),
            _ => Literal::FALSE,
        };
        let overflows = if image == image.finite() { Literal::FALSE } else { self.fresh() };
        self.require([!overflows, !self.no_float_overflow]);
        let result = self.float(image.finite(), 0);
        if operation == Operation::Float(Arithmetic::Subtract) {
            // No difference rounds to zero, so it has the sign of its operands' order.
            let is_zero = self.gates.equal(&result, &Bits::constant(0));
            let are_equal = self.gates.equal(&operands[0], &operands[1]);
            let [left, right] = words.map(|word| self.gates.in_float_order(word));
            let is_less = self.gates.compare(Comparison::Less, &left, &right);
            for disagree in [self.xor(is_zero, are_equal), self.xor(result.sign(), is_less)] {
                self.require([is_void, overflows, !disagree]);
            }
        }
        (result, self.any([is_undefined, overflows]))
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
        for opaque in self.opaque.iter().filter(|opaque| !self.is_true(opaque.is_void)) {
            let operands = opaque.operands.each_ref().map(|side| self.gates.value(side));
            let real = opaque.function.apply(operands[0], operands[1], &self.texts);
            let claimed =
                (!self.is_true(opaque.faults)).then(|| self.gates.word_value(&opaque.result));
            if real != claimed {
                lessons.push(Lesson { opaque: opaque.clone(), operands, claimed, real });
            }
        }
        for lesson @ Lesson { opaque, operands, real, .. } in &lessons {
            let [left, right] = [0, 1].map(|side| {
                self.gates.equal(&opaque.operands[side], &Bits::constant(operands[side]))
            });
            self.require([opaque.is_void, !left, !right, opaque.faults.is(real.is_none())]);
            if let Some(word) = *real {
                let is_right = self.gates.has_word(&opaque.result, word);
                self.require([opaque.is_void, !left, !right, is_right]);
            }
            self.learn_bounds(lesson);
        }
        !lessons.is_empty()
    }

    /// Bounds the result on whole sides of a lesson's operands, where that refutes the claim too.
    fn learn_bounds(&mut self, Lesson { opaque, operands, claimed, .. }: &Lesson) {
        let (Function::Arithmetic(operation), Some(claimed)) = (&opaque.function, claimed) else {
            return;
        };
        if *operation == Operation::ToFloat {
            return;
        }
        let float = |word: i64| f64::from_bits(word as u64);
        let words = opaque.operands.clone().map(Word::wide);
        let [lefts, rights] = [0, 1].map(|side| {
            let (bits, number) = (&opaque.operands[side], float(operands[side]));
            let is_constant = bits.low == bits.high;
            let whole =
                if is_constant { Interval::around([number]) } else { self.interval(&words[side]) };
            let mut parts = whole.parts(number).to_vec();
            parts.dedup();
            parts
        });
        for (left, right) in lefts.iter().flat_map(|&x| rights.iter().map(move |&y| (x, y))) {
            let image = Interval::image(*operation, left, right).finite();
            if !image.contains(float(*claimed)) {
                let is_inside = [self.lies_in(&words[0], left), self.lies_in(&words[1], right)];
                let is_bounded = self.lies_in(&opaque.result, image);
                self.require([opaque.is_void, !is_inside[0], !is_inside[1], is_bounded]);
            }
        }
    }
}
