//! Integers as circuits, in two's complement.
//!
//! Each carries bounds and is only as wide as they need, so `0..=255` costs 8 bits and not 64. A
//! result is exact, however wide; [`Gates::narrow`] then says whether it fits a word.

use super::gates::{Gates, Literal};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Bits {
    /// From the least significant to the sign.
    digits: Vec<Literal>,
    pub low: i128,
    pub high: i128,
}

fn width(low: i128, high: i128) -> usize {
    let needed = |end: i128| 129 - (if end < 0 { !end } else { end }).leading_zeros() as usize;
    needed(low).max(needed(high))
}

fn extremes(candidates: [i128; 4]) -> (i128, i128) {
    candidates.into_iter().fold((i128::MAX, i128::MIN), |(low, high), x| (low.min(x), high.max(x)))
}

impl Bits {
    /// The number with these digits, which the caller knows to lie within the bounds.
    pub fn new(low: i128, high: i128, mut digit: impl FnMut(usize) -> Literal) -> Self {
        let sign = width(low, high) - 1;
        let digits = (0..=sign).map(|index| match index {
            _ if low == high => Literal::constant(low >> index & 1 == 1),
            _ if index == sign && (low >= 0 || high < 0) => Literal::constant(high < 0),
            _ => digit(index),
        });
        Self { digits: digits.collect(), low, high }
    }

    pub fn constant(value: impl Into<i128>) -> Self {
        let value = value.into();
        Self::new(value, value, |_| Literal::FALSE)
    }

    /// The same number, known to lie within other bounds wherever it is used.
    pub fn within(&self, low: i128, high: i128) -> Self {
        Self::new(low, high, |index| self.digit(index))
    }

    pub fn digit(&self, index: usize) -> Literal {
        self.digits[index.min(self.digits.len() - 1)]
    }

    pub fn digits(&self) -> &[Literal] {
        &self.digits
    }

    pub fn sign(&self) -> Literal {
        self.digit(usize::MAX)
    }

    fn magnitude(&self) -> i128 {
        self.low.abs().max(self.high.abs())
    }

    /// The widest bounds that the digits allow.
    fn capacity(width: usize, is_signed: bool) -> (i128, i128) {
        let high = (1 << (width - 1)) - 1;
        (if is_signed { !high } else { 0 }, high)
    }
}

impl Gates {
    /// A new number that may take any value within the bounds.
    pub fn number(&mut self, low: i128, high: i128, preferred: i128) -> Bits {
        let (least, most) = Bits::capacity(width(low, high), low < 0);
        let free = Bits::new(least, most, |index| self.fresh(Some(preferred >> index & 1 == 1)));
        let below = self.less(&free, &Bits::constant(low));
        let above = self.less(&Bits::constant(high), &free);
        self.require([!below]);
        self.require([!above]);
        free.within(low, high)
    }

    pub fn value(&self, number: &Bits) -> i64 {
        (0..64).fold(0, |word, index| word | i64::from(self.is_true(number.digit(index))) << index)
    }

    pub fn equal(&mut self, left: &Bits, right: &Bits) -> Literal {
        if left.high < right.low || right.high < left.low {
            return Literal::FALSE;
        }
        let width = left.digits.len().max(right.digits.len());
        let same: Vec<_> =
            (0..width).map(|index| !self.xor(left.digit(index), right.digit(index))).collect();
        self.all(same)
    }

    pub fn less(&mut self, left: &Bits, right: &Bits) -> Literal {
        if left.high < right.low || left.low >= right.high {
            return Literal::constant(left.high < right.low);
        }
        let sign = left.digits.len().max(right.digits.len()) - 1;
        (0..=sign).fold(Literal::FALSE, |lower_digits, index| {
            let [x, y] = [left, right].map(|side| side.digit(index).is(index != sign));
            self.majority(!x, y, lower_digits)
        })
    }

    fn majority(&mut self, first: Literal, second: Literal, third: Literal) -> Literal {
        let mut inputs = [first, second, third];
        inputs.sort_unstable();
        match inputs {
            [Literal::TRUE, x, y] => self.any([x, y]),
            [Literal::FALSE, x, y] => self.all([x, y]),
            _ => {
                let differ = self.xor(first, second);
                self.select(differ, third, first)
            }
        }
    }

    pub fn choose(&mut self, condition: Literal, then: &Bits, otherwise: &Bits) -> Bits {
        match condition {
            Literal::TRUE => then.clone(),
            Literal::FALSE => otherwise.clone(),
            _ => Bits::new(then.low.min(otherwise.low), then.high.max(otherwise.high), |index| {
                self.select(condition, then.digit(index), otherwise.digit(index))
            }),
        }
    }

    /// A ripple-carry adder, to be asked for each digit in turn.
    fn add_digit(&mut self, x: Literal, y: Literal, carry: &mut Literal) -> Literal {
        let differ = self.xor(x, y);
        let digit = self.xor(differ, *carry);
        *carry = self.majority(x, y, *carry);
        digit
    }

    pub fn add(&mut self, left: &Bits, right: &Bits) -> Bits {
        let mut carry = Literal::FALSE;
        Bits::new(left.low + right.low, left.high + right.high, |index| {
            self.add_digit(left.digit(index), right.digit(index), &mut carry)
        })
    }

    pub fn subtract(&mut self, left: &Bits, right: &Bits) -> Bits {
        let mut carry = Literal::TRUE;
        Bits::new(left.low - right.high, left.high - right.low, |index| {
            self.add_digit(left.digit(index), !right.digit(index), &mut carry)
        })
    }

    fn negate_if(&mut self, condition: Literal, number: &Bits) -> Bits {
        if condition == Literal::FALSE {
            return number.clone();
        }
        let negated = self.subtract(&Bits::constant(0), number);
        self.choose(condition, &negated, number)
    }

    pub fn absolute(&mut self, number: &Bits) -> Bits {
        self.negate_if(number.sign(), number).within(number.low.max(0), number.magnitude())
    }

    /// Shifts and adds; the multiplier's sign digit weighs negatively.
    pub fn multiply(&mut self, left: &Bits, right: &Bits) -> Bits {
        if (left.high - left.low, &left.digits) < (right.high - right.low, &right.digits) {
            return self.multiply(right, left);
        }
        let (low, high) = extremes([
            left.low * right.low,
            left.low * right.high,
            left.high * right.low,
            left.high * right.high,
        ]);
        let mut product = vec![Literal::FALSE; width(low, high)];
        for (shift, &multiplier) in right.digits.iter().enumerate() {
            let is_sign = shift + 1 == right.digits.len();
            let mut carry = Literal::constant(is_sign);
            for (index, digit) in product.iter_mut().skip(shift).enumerate() {
                let addend = self.all([multiplier, left.digit(index)]).is(!is_sign);
                *digit = self.add_digit(*digit, addend, &mut carry);
            }
        }
        Bits::new(low, high, |index| product[index])
    }

    /// The quotient and remainder, toward zero, by long division. Both mean nothing for a zero divisor.
    pub fn divide(&mut self, left: &Bits, right: &Bits) -> (Bits, Bits) {
        let (dividend, divisor) = (self.absolute(left), self.absolute(right));
        let most_left_over = (divisor.high - 1).max(0);
        let mut remainder = Bits::constant(0);
        let mut quotient = vec![Literal::FALSE; dividend.digits.len()];
        for place in (0..quotient.len() - 1).rev() {
            let brought_down = Bits::new(0, 2 * remainder.high + 1, |index| match index {
                0 => dividend.digit(place),
                _ => remainder.digit(index - 1),
            });
            quotient[place] = !self.less(&brought_down, &divisor);
            let reduced = self.subtract(&brought_down, &divisor);
            remainder = self
                .choose(quotient[place], &reduced, &brought_down)
                .within(0, brought_down.high.min(most_left_over));
        }
        let quotient = Bits::new(0, dividend.high / divisor.low.max(1), |index| quotient[index]);
        let signs_differ = self.xor(left.sign(), right.sign());
        (self.negate_if(signs_differ, &quotient), self.negate_if(left.sign(), &remainder))
    }

    /// `combine` must give 0 for two zeros.
    pub fn bitwise(
        &mut self,
        left: &Bits,
        right: &Bits,
        combine: fn(&mut Self, Literal, Literal) -> Literal,
    ) -> Bits {
        let width = left.digits.len().max(right.digits.len());
        let mut digits: Vec<_> =
            (0..width).map(|index| combine(self, left.digit(index), right.digit(index))).collect();
        while digits.len() > 1 && digits[digits.len() - 1] == digits[digits.len() - 2] {
            digits.pop();
        }
        let (low, high) = Bits::capacity(digits.len(), digits.last() != Some(&Literal::FALSE));
        Bits::new(low, high, |index| digits[index])
    }

    /// A barrel shifter, which reads the low six digits of the distance.
    pub fn shift(&mut self, number: &Bits, distance: &Bits, leftward: bool) -> Bits {
        (0..6).fold(number.clone(), |number, stage| {
            let by = 1_usize << stage;
            let shifted = if leftward {
                Bits::new(number.low << by, number.high << by, |index| {
                    index.checked_sub(by).map_or(Literal::FALSE, |index| number.digit(index))
                })
            } else {
                Bits::new(number.low >> by, number.high >> by, |index| number.digit(index + by))
            };
            self.choose(distance.digit(stage), &shifted, &number)
        })
    }

    /// The number as one between the bounds, and whether it lies outside them.
    pub fn narrow(&mut self, number: &Bits, low: i64, high: i64) -> (Bits, Literal) {
        let below = self.less(number, &Bits::constant(low));
        let above = self.less(&Bits::constant(high), number);
        let clamp = |end: i128| end.clamp(low.into(), high.into());
        (number.within(clamp(number.low), clamp(number.high)), self.any([below, above]))
    }

    /// An integer that is ordered as the float with these bits is.
    pub fn float_order(&mut self, float: &Bits) -> Bits {
        Bits::new(i64::MIN.into(), i64::MAX.into(), |index| match index {
            63 => float.sign(),
            _ => self.xor(float.digit(index), float.sign()),
        })
    }
}
