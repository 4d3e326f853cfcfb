//! Galois fields, for every prime power.
//!
//! An element is a polynomial over the integers modulo the prime, numbered by its coefficients as
//! digits. Products go through the logarithms to a primitive element.

pub(crate) struct Field {
    pub order: usize,
    pub prime: usize,
    powers: Vec<usize>,
    logarithms: Vec<usize>,
}

/// The prime of which `number` is a power, if there is one.
pub(crate) fn prime_of(number: usize) -> Option<usize> {
    let small = (2..=number.isqrt()).find(|&divisor| number.is_multiple_of(divisor));
    let prime = small.or((number > 1).then_some(number))?;
    (prime.pow(number.ilog(prime)) == number).then_some(prime)
}

/// The prime powers from `least` on.
pub(crate) fn prime_powers(least: usize) -> impl Iterator<Item = usize> {
    (least..).filter(|&number| prime_of(number).is_some())
}

impl Field {
    pub fn new(order: usize) -> Option<Self> {
        let prime = prime_of(order)?;
        let mut field = Self { order, prime, powers: Vec::new(), logarithms: vec![0; order] };
        // Try each rule `x^degree = rest` until the powers of x run through all nonzero elements.
        field.powers = (1..order).find_map(|rest| {
            let times_x = |element: usize| {
                let (overflow, shifted) = (element * prime / order, element * prime % order);
                field.combine(shifted, rest, overflow)
            };
            let next = |&power: &usize| Some(times_x(power)).filter(|&power| power != 1);
            let powers: Vec<_> = std::iter::successors(Some(1), next).take(order).collect();
            (powers.len() == order - 1).then_some(powers)
        })?;
        for (exponent, &power) in field.powers.iter().enumerate() {
            field.logarithms[power] = exponent;
        }
        Some(field)
    }

    /// `left + times * right`, for a whole number `times`.
    fn combine(&self, mut left: usize, mut right: usize, times: usize) -> usize {
        let (mut sum, mut place) = (0, 1);
        while left > 0 || right > 0 {
            sum += (left + times * (right % self.prime)) % self.prime * place;
            (left, right, place) = (left / self.prime, right / self.prime, place * self.prime);
        }
        sum
    }

    pub fn add(&self, left: usize, right: usize) -> usize {
        self.combine(left, right, 1)
    }

    pub fn subtract(&self, left: usize, right: usize) -> usize {
        self.combine(left, right, self.prime - 1)
    }

    pub fn multiply(&self, left: usize, right: usize) -> usize {
        if left == 0 || right == 0 {
            return 0;
        }
        self.powers[(self.logarithms[left] + self.logarithms[right]) % (self.order - 1)]
    }

    /// `right` is not zero.
    pub fn divide(&self, left: usize, right: usize) -> usize {
        let inverse = (self.order - 1 - self.logarithms[right]) % (self.order - 1);
        self.multiply(left, self.powers[inverse])
    }

    /// In a field of odd order.
    pub fn is_square(&self, element: usize) -> bool {
        self.logarithms[element].is_multiple_of(2)
    }

    /// An element whose powers are all the nonzero ones. In a field of odd order it is no square.
    pub fn primitive(&self) -> usize {
        self.powers[1 % self.powers.len()]
    }
}
