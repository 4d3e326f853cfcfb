//! Difference schemes: tables over a group in which the difference of any two columns takes each
//! value equally often. Adding each element to each row gives an orthogonal array of strength 2.
//!
//! See chapter 6 of Hedayat, Sloane and Stufken, *Orthogonal Arrays* (1999).

use super::arrays::{Table, hadamard, has_hadamard, tabulate};
use super::field::{Field, prime_of};

/// A square scheme over the sums of a field, or the one column that any group has.
#[derive(Clone, Debug)]
pub(crate) enum Scheme {
    Column,
    Hadamard(usize),
    /// The multiplication table of a field of this order, cut down to a smaller one's digits.
    Products(usize),
    /// Of twice the order of an odd field, after Addelman and Kempthorne.
    Quadratic,
    /// Twelve rows over three symbols.
    Twelve,
    /// The Kronecker sum of two.
    Sum(Box<Scheme>, Box<Scheme>),
}

impl Scheme {
    /// The widest scheme over `symbols` whose number of rows divides `rows`, with that width.
    pub fn widest(rows: usize, symbols: usize) -> (Self, usize) {
        let Some(prime) = prime_of(symbols) else { return (Self::Column, 1) };
        let mut divisors = (symbols..=rows).rev().filter(|&size| rows.is_multiple_of(size));
        let found = divisors.find_map(|size| Some((Self::square(size, symbols, prime)?, size)));
        found.unwrap_or((Self::Column, 1))
    }

    fn square(size: usize, symbols: usize, prime: usize) -> Option<Self> {
        let simple = |size: usize| match size {
            _ if !size.is_multiple_of(symbols) => None,
            _ if prime_of(size) == Some(prime) => Some(Self::Products(size)),
            _ if symbols == 2 && has_hadamard(size) => Some(Self::Hadamard(size)),
            _ if size == 2 * symbols => Some(Self::Quadratic),
            12 if symbols == 3 => Some(Self::Twelve),
            _ => None,
        };
        simple(size).or_else(|| {
            (symbols..=size / symbols).filter(|&part| size.is_multiple_of(part)).find_map(|part| {
                let (left, right) = (simple(part)?, Self::square(size / part, symbols, prime)?);
                Some(Self::Sum(Box::new(left), Box::new(right)))
            })
        })
    }

    /// The table, and the sum in its group.
    pub fn build(&self, symbols: usize) -> (Table, impl Fn(usize, usize) -> usize + use<>) {
        let field = Field::new(symbols);
        let table = field.as_ref().map_or_else(|| vec![vec![0]], |field| self.table(field));
        let add = move |left, right| match &field {
            Some(field) => field.add(left, right),
            None => (left + right) % symbols,
        };
        (table, add)
    }

    fn table(&self, field: &Field) -> Table {
        match self {
            Self::Column => vec![vec![0]],
            Self::Hadamard(order) => hadamard(*order, *order),
            Self::Products(order) => {
                let large = Field::new(*order).expect("`square` chose a prime power");
                tabulate(*order, *order, |row, column| large.multiply(row, column) % field.order)
            }
            Self::Quadratic => quadratic(field),
            Self::Twelve => twelve(),
            Self::Sum(left, right) => {
                let (left, right) = (left.table(field), right.table(field));
                let (size, inner) = (left.len() * right.len(), right.len());
                tabulate(size, size, |row, column| {
                    field.add(left[row / inner][column / inner], right[row % inner][column % inner])
                })
            }
        }
    }
}

/// Columns of one half differ by a linear function of the row. Columns of different halves differ
/// by a quadratic, which takes the values on one side of its vertex twice each; the lower rows,
/// scaled by a non-square, have the same vertex and take the other side.
fn quadratic(field: &Field) -> Table {
    let (order, scale) = (field.order, field.primitive());
    let product = |factors: &[usize]| factors.iter().fold(1, |all, &of| field.multiply(all, of));
    let two = field.add(1, 1);
    let shift = field.divide(field.subtract(scale, 1), product(&[two, two]));
    tabulate(2 * order, 2 * order, |row, column| {
        let (x, y) = (row % order, column % order);
        let parabola = field.add(product(&[x, x]), product(&[x, y]));
        match (row < order, column < order) {
            (true, true) => product(&[x, y]),
            (true, false) => parabola,
            (false, true) => {
                field.add(product(&[x, y]), field.divide(product(&[shift, y, y]), scale))
            }
            (false, false) => field.add(product(&[scale, parabola]), product(&[shift, y, y])),
        }
    })
}

/// No formula gives this one, but backtracking over the balanced columns soon does.
fn twelve() -> Table {
    const SIZE: usize = 12;
    /// The rows that hold each symbol, as bits.
    type Column = [u16; 3];
    fn differ_evenly(left: &Column, right: &Column) -> bool {
        let rows = |by: usize| (0..3).fold(0, |rows, at| rows | left[at] & right[(at + by) % 3]);
        rows(0).count_ones() == 4 && rows(1).count_ones() == 4
    }
    fn extend(chosen: &mut Vec<Column>, candidates: &[Column]) -> bool {
        let spare = (chosen.len() + candidates.len() + 1).saturating_sub(SIZE);
        chosen.len() == SIZE
            || (0..spare).any(|at| {
                let rest = candidates[at + 1..].iter().copied();
                let rest: Vec<_> = rest.filter(|of| differ_evenly(&candidates[at], of)).collect();
                chosen.push(candidates[at]);
                extend(chosen, &rest) || chosen.pop().is_none()
            })
    }
    const ALL: u16 = (1 << SIZE) - 1;
    let thirds: Vec<_> = (0..ALL).filter(|rows| rows & 1 == 0 && rows.count_ones() == 4).collect();
    let pairs = thirds.iter().flat_map(|&ones| thirds.iter().map(move |&twos| (ones, twos)));
    let disjoint = pairs.filter(|(ones, twos)| ones & twos == 0);
    let candidates: Vec<_> = disjoint.map(|(ones, twos)| [ALL ^ ones ^ twos, ones, twos]).collect();
    let mut columns = vec![[ALL, 0, 0]];
    extend(&mut columns, &candidates);
    let symbol = |row, column: &Column| column.iter().position(|rows| rows >> row & 1 == 1);
    tabulate(SIZE, SIZE, |row, column| symbol(row, &columns[column]).unwrap_or_default())
}
