//! Orthogonal arrays of any strength from linear codes.
//!
//! Take a row for each vector over a field, and for each column the dot product with a vector of
//! its own. The array has strength t if any t of those vectors are independent. They are chosen
//! greedily, as in the Gilbert-Varshamov bound.

use super::arrays::{Table, tabulate};
use super::field::Field;

/// Vectors are numbered by their digits.
pub(crate) struct LinearCode {
    field: Field,
    dimension: u32,
    columns: Vec<usize>,
}

impl LinearCode {
    /// The first code with enough columns, unless its array would have more than `most_rows` rows.
    pub fn find(field: Field, strength: usize, columns: usize, most_rows: usize) -> Option<Self> {
        let mut code = Self { field, dimension: 0, columns: Vec::new() };
        // For each vector, the fewest columns that combine to it, counted no further than `strength`.
        let mut weights = vec![0];
        while code.columns.len() < columns {
            let column =
                weights.iter().position(|&weight| weight >= strength).unwrap_or(weights.len());
            if column == weights.len() {
                code.dimension += 1;
                weights.resize(Some(code.rows()).filter(|&rows| rows <= most_rows)?, strength);
            }
            for (vector, weight) in weights.clone().into_iter().enumerate() {
                for times in (1..code.field.order).take_while(|_| weight + 1 < strength) {
                    let sum = &mut weights[code.combine(vector, times, column)];
                    *sum = (weight + 1).min(*sum);
                }
            }
            code.columns.push(column);
        }
        Some(code)
    }

    pub fn rows(&self) -> usize {
        self.field.order.pow(self.dimension)
    }

    pub fn array(&self) -> Table {
        tabulate(self.rows(), self.columns.len(), |row, column| {
            let pairs = self.digits(row).zip(self.digits(self.columns[column]));
            pairs
                .fold(0, |sum, (left, right)| self.field.add(sum, self.field.multiply(left, right)))
        })
    }

    /// The highest first.
    fn digits(&self, vector: usize) -> impl Iterator<Item = usize> {
        let order = self.field.order;
        (0..self.dimension).rev().map(move |place| vector / order.pow(place) % order)
    }

    /// `left + times * right`
    fn combine(&self, left: usize, times: usize, right: usize) -> usize {
        self.digits(left).zip(self.digits(right)).fold(0, |vector, (left, right)| {
            vector * self.field.order + self.field.add(left, self.field.multiply(times, right))
        })
    }
}
