//! Arrays of one number of levels, each given by a formula for its cells.
//!
//! The constructions are those of Hedayat, Sloane and Stufken, *Orthogonal Arrays* (1999).

use super::field::{Field, prime_of};

/// A table of symbols, row by row.
pub(crate) type Table = Vec<Vec<usize>>;

pub(crate) fn tabulate(rows: usize, columns: usize, cell: impl Fn(usize, usize) -> usize) -> Table {
    (0..rows).map(|row| (0..columns).map(|column| cell(row, column)).collect()).collect()
}

/// How many columns [`bush`] has.
pub(crate) fn bush_columns(order: usize, strength: usize) -> usize {
    match strength {
        _ if strength > order => 0,
        3 if order.is_multiple_of(2) => order + 2,
        _ => order + 1,
    }
}

/// Bush's array: a row for each polynomial of degree below `strength`, with its leading coefficient
/// and its values. Any `strength` columns hold each tuple once.
pub(crate) fn bush(field: &Field, strength: usize, columns: usize) -> Table {
    let order = field.order;
    tabulate(order.pow(strength as u32), columns, |row, column| {
        let coefficient = |degree: usize| row / order.pow(degree as u32) % order;
        match column {
            0 => coefficient(strength - 1),
            // In a field of even order, a conic has a nucleus.
            _ if column > order => coefficient(1),
            _ => (0..strength).rev().fold(0, |value, degree| {
                field.add(field.multiply(value, column - 1), coefficient(degree))
            }),
        }
    })
}

/// Every combination of columns of these sizes, and one more column: their sum modulo `modulus`.
pub(crate) fn checksummed(sizes: &[usize], modulus: usize) -> Table {
    let row = |mut rank: usize| {
        let mut row = vec![0; sizes.len()];
        for (cell, size) in row.iter_mut().zip(sizes).rev() {
            (*cell, rank) = (rank % size, rank / size);
        }
        row.push(row.iter().sum::<usize>() % modulus);
        row
    };
    (0..sizes.iter().product()).map(row).collect()
}

/// The fewest rows that hold all pairs of `columns` two-level factors (Kleitman and Spencer, and
/// Katona, 1973).
pub(crate) fn binary_rows(columns: usize) -> usize {
    let binomial = |n: usize, k: usize| (0..k).fold(1, |product, at| product * (n - at) / (at + 1));
    (4..).find(|&rows: &usize| binomial(rows - 1, rows.div_ceil(2)) >= columns).unwrap_or(4)
}

/// An array of that size: under a row of zeros, the columns are distinct sets of half the rows.
pub(crate) fn binary_pairs(columns: usize) -> Table {
    let rows = binary_rows(columns);
    let is_half = |set: &u64| set.count_ones() as usize == rows.div_ceil(2);
    let sets: Vec<_> = (0..).step_by(2).filter(is_half).take(columns).collect();
    tabulate(rows, columns, |row, column| (sets[column] >> row & 1) as usize)
}

/// Whether [`hadamard`] can make a matrix of this order.
pub(crate) fn has_hadamard(order: usize) -> bool {
    let is_field = |order| prime_of(order).is_some();
    order == 2
        || order > 0
            && order.is_multiple_of(4)
            && (is_field(order - 1) || is_field(order / 2 - 1) || has_hadamard(order / 2))
}

/// The first columns of a Hadamard matrix, by Sylvester's doubling and Paley's two constructions.
/// It has 0 for +1 and 1 for −1, and its first row and column are zero.
pub(crate) fn hadamard(order: usize, columns: usize) -> Table {
    let cell = hadamard_cell(order);
    tabulate(order, columns, |row, column| {
        usize::from(cell(row, column) ^ cell(row, 0) ^ cell(0, column) ^ cell(0, 0))
    })
}

/// How many rows [`folded`] has.
pub(crate) fn folded_rows(columns: usize) -> usize {
    2 * (columns..).find(|&order| has_hadamard(order)).unwrap_or_default()
}

/// A Hadamard matrix above its negative: two levels, balanced at strength 3.
pub(crate) fn folded(columns: usize) -> Table {
    let order = folded_rows(columns) / 2;
    let half = hadamard(order, columns);
    tabulate(2 * order, columns, |row, column| half[row % order][column] ^ (row / order))
}

/// Whether the entry at a row and a column is −1.
fn hadamard_cell(order: usize) -> Box<dyn Fn(usize, usize) -> bool> {
    if order == 2 {
        return Box::new(|row, column| row & column == 1);
    }
    if has_hadamard(order / 2) {
        let half = hadamard_cell(order / 2);
        return Box::new(move |row, column| half(row / 2, column / 2) ^ (row & column & 1 == 1));
    }
    // Off its diagonal, the conference matrix of a field: the quadratic character, with a border.
    let conference = |field: &Field, row: usize, column: usize| match (row, column) {
        (0, _) => false,
        (_, 0) => field.order % 4 == 3,
        _ => !field.is_square(field.subtract(row - 1, column - 1)),
    };
    if let Some(field) = Field::new(order - 1) {
        return Box::new(move |row, column| row != column && conference(&field, row, column));
    }
    let field = Field::new(order / 2 - 1).expect("`has_hadamard` accepts no other order");
    Box::new(move |row, column| match row / 2 == column / 2 {
        true => (row | column) & 1 == 1,
        false => conference(&field, row / 2, column / 2) ^ (row & column & 1 == 1),
    })
}
