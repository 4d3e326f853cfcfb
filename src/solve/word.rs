//! A word in the solver: one of a few listed cases, or else a circuit of bits.
//!
//! Operations on short lists are tables, on which unit propagation is complete.

use std::collections::BTreeMap;

use super::bits::Bits;
use super::gates::{Gates, Literal};
use super::terms::TermId;
use crate::model::{Arithmetic, Comparison, Lack, Operation};

/// The most entries in one operation's table.
pub(super) const TABLE: usize = 4096;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Word {
    /// Words in ascending order, each with a literal that implies it. Without `bits`, exactly one
    /// holds wherever there was no fault; with them, these are only samples.
    pub cases: Vec<(i64, Literal)>,
    pub bits: Option<Bits>,
    pub term: Option<TermId>,
}

impl Word {
    pub fn constant(word: i64) -> Self {
        Self { cases: vec![(word, Literal::TRUE)], bits: None, term: None }
    }

    pub fn truth(holds: Literal) -> Self {
        let cases = [(0, !holds), (1, holds)].into_iter();
        Self {
            cases: cases.filter(|case| case.1 != Literal::FALSE).collect(),
            bits: None,
            term: None,
        }
    }

    pub fn wide(bits: Bits) -> Self {
        Self { cases: Vec::new(), bits: Some(bits), term: None }
    }

    pub fn is_listed(&self) -> bool {
        self.bits.is_none()
    }

    fn case(&self, word: i64) -> Literal {
        let found = self.cases.binary_search_by_key(&word, |case| case.0);
        found.map_or(Literal::FALSE, |index| self.cases[index].1)
    }
}

impl Gates {
    /// Joins the cases that have one word.
    pub fn gather(&mut self, cases: impl IntoIterator<Item = (i64, Literal)>) -> Word {
        let mut ways = BTreeMap::<i64, Vec<Literal>>::new();
        for (word, literal) in cases.into_iter().filter(|case| case.1 != Literal::FALSE) {
            ways.entry(word).or_default().push(literal);
        }
        let cases = ways.into_iter().map(|(word, literals)| (word, self.any(literals))).collect();
        Word { cases, bits: None, term: None }
    }

    pub fn bits(&mut self, word: &Word) -> Bits {
        if let Some(bits) = &word.bits {
            return bits.clone();
        }
        let [low, high] =
            [word.cases.first(), word.cases.last()].map(|end| end.map_or(0, |case| case.0.into()));
        Bits::new(low, high, |index| {
            self.any(word.cases.iter().filter(|case| case.0 >> index & 1 == 1).map(|case| case.1))
        })
    }

    /// The word in the model found last.
    pub fn word_value(&self, word: &Word) -> i64 {
        match &word.bits {
            Some(bits) => self.value(bits),
            None => word.cases.iter().find(|case| self.is_true(case.1)).map_or(0, |case| case.0),
        }
    }

    pub fn has_word(&mut self, word: &Word, wanted: i64) -> Literal {
        match &word.bits {
            Some(bits) => self.equal(bits, &Bits::constant(wanted)),
            None => word.case(wanted),
        }
    }

    pub fn compare(&mut self, comparison: Comparison, left: &Word, right: &Word) -> Literal {
        match comparison {
            Comparison::Equal => self.same_words(left, right),
            Comparison::NotEqual => !self.same_words(left, right),
            Comparison::Less => self.lesser_word(left, right),
            Comparison::GreaterOrEqual => !self.lesser_word(left, right),
            Comparison::Greater => self.lesser_word(right, left),
            Comparison::LessOrEqual => !self.lesser_word(right, left),
        }
    }

    fn same_words(&mut self, left: &Word, right: &Word) -> Literal {
        if !(left.is_listed() && right.is_listed()) {
            let [left, right] = [left, right].map(|side| self.bits(side));
            return self.equal(&left, &right);
        }
        let [few, many] =
            if left.cases.len() < right.cases.len() { [left, right] } else { [right, left] };
        let ways: Vec<_> =
            few.cases.iter().map(|&(word, chosen)| self.all([chosen, many.case(word)])).collect();
        self.any(ways)
    }

    fn lesser_word(&mut self, left: &Word, right: &Word) -> Literal {
        if !(left.is_listed() && right.is_listed()) {
            let [left, right] = [left, right].map(|side| self.bits(side));
            return self.less(&left, &right);
        }
        let mut lefts = left.cases.iter().peekable();
        let (mut is_below, mut ways) = (Literal::FALSE, Vec::new());
        for &(word, chosen) in &right.cases {
            let passed = std::iter::from_fn(|| lefts.next_if(|case| case.0 < word));
            is_below = self.any(passed.map(|case| case.1).chain([is_below]));
            ways.push(self.all([chosen, is_below]));
        }
        self.any(ways)
    }

    /// A word whose order as an integer is this one's as a float.
    pub fn in_float_order(&mut self, float: &Word) -> Word {
        match &float.bits {
            Some(bits) => Word::wide(self.float_order(bits)),
            None => self.gather(
                float.cases.iter().map(|&(word, chosen)| (word ^ (word >> 63 & i64::MAX), chosen)),
            ),
        }
    }

    pub fn choose_word(&mut self, condition: Literal, then: &Word, otherwise: &Word) -> Word {
        // A long chain of choices would copy its cases at every link.
        let is_short = then.cases.len() + otherwise.cases.len() <= 128;
        let mut cases = Vec::new();
        for (taken, side) in [(condition, then), (!condition, otherwise)] {
            for &(word, chosen) in side.cases.iter().filter(|_| is_short) {
                cases.push((word, self.all([taken, chosen])));
            }
        }
        let mut word = self.gather(cases);
        if !(is_short && then.is_listed() && otherwise.is_listed()) {
            let [then, otherwise] = [then, otherwise].map(|side| self.bits(side));
            word.bits = Some(self.choose(condition, &then, &otherwise));
        }
        word
    }

    /// The results for each two cases, and whether the pair at hand has none.
    pub fn table(
        &mut self,
        left: &Word,
        right: &Word,
        apply: impl Fn(i64, i64) -> Option<i64>,
    ) -> (Word, Literal) {
        let (mut results, mut faults) = (Vec::new(), Vec::new());
        for &(x, first) in &left.cases {
            for &(y, second) in &right.cases {
                let both = self.all([first, second]);
                match apply(x, y) {
                    Some(result) => results.push((result, both)),
                    None => faults.push(both),
                }
            }
        }
        (self.gather(results), self.any(faults))
    }

    /// The result and whether it faults, for an operation on integers.
    pub fn calculate(
        &mut self,
        operation: Operation,
        left: &Word,
        right: &Word,
    ) -> Option<(Word, Literal)> {
        let [x, y] = [left, right].map(|side| self.bits(side));
        let mut undefined = Literal::FALSE;
        let exact = match operation {
            Operation::Integer(operator) => match operator {
                Arithmetic::BitOr => self.bitwise(&x, &y, |gates, x, y| gates.any([x, y])),
                Arithmetic::BitXor => self.bitwise(&x, &y, Self::xor),
                Arithmetic::BitAnd => self.bitwise(&x, &y, |gates, x, y| gates.all([x, y])),
                Arithmetic::ShiftLeft | Arithmetic::ShiftRight => {
                    let distance;
                    (distance, undefined) = self.narrow(&y, 0, 63);
                    self.shift(&x, &distance, operator == Arithmetic::ShiftLeft)
                }
                Arithmetic::Add => self.add(&x, &y),
                Arithmetic::Subtract => self.subtract(&x, &y),
                Arithmetic::Multiply => self.multiply(&x, &y),
                Arithmetic::Divide | Arithmetic::Remainder => {
                    undefined = self.has_word(right, 0);
                    let (quotient, remainder) = self.divide(&x, &y);
                    if operator == Arithmetic::Divide { quotient } else { remainder }
                }
            },
            Operation::Require(Lack::Index) => {
                let is_negative = self.less(&x, &Bits::constant(0));
                let is_past = !self.less(&x, &y);
                return Some((Word::constant(0), self.any([is_negative, is_past])));
            }
            Operation::Require(_) => return Some((Word::constant(0), self.has_word(right, 0))),
            Operation::Abs => self.absolute(&x),
            Operation::Min | Operation::Max => {
                let takes_left = self.less(&x, &y).is(operation == Operation::Min);
                self.choose(takes_left, &x, &y)
            }
            _ => return None,
        };
        let (result, overflows) = self.narrow(&exact, i64::MIN, i64::MAX);
        Some((Word::wide(result), self.any([undefined, overflows])))
    }
}
