//! Orthogonal arrays: the smallest that can be constructed with a column for each factor.
//!
//! The method is that of Wu, *Application of Orthogonal Experimental Design for the Automatic
//! Software Testing* (2013). A factor with fewer levels than its column repeats some.

mod plan;

use std::collections::BTreeMap;

use super::algebra::arrays::{
    Table, bush, bush_columns, checksummed, folded, folded_rows, tabulate,
};
use super::algebra::field::{Field, prime_powers};
use super::algebra::linear::LinearCode;
use super::covering::Array;
use crate::diagnostic::{Code, Diagnostic};
use crate::model::Factors;
use crate::space::factors::{Goals, Level};
use plan::Planner;

const NO_ARRAY: Code = Code::failure("E0505");

/// The search for an array of strength 2 tries each number of rows up to this.
const MOST_PLANNED: usize = 4096;

pub(super) struct Label {
    /// `L18(2^1 3^7)`
    pub name: String,
    pub balance: &'static str,
}

/// An array, of which only the columns in use are kept.
struct Construction {
    /// A column for each factor.
    table: Table,
    /// The levels of those columns, then of any others.
    levels: Vec<usize>,
}

pub(super) fn design(
    block: &Factors,
    goals: &Goals,
    all_sizes: &[usize],
) -> Result<(Array, Label), Diagnostic> {
    let factors: Vec<_> = (0..all_sizes.len()).filter(|&factor| all_sizes[factor] > 1).collect();
    let sizes: Vec<_> = factors.iter().map(|&factor| all_sizes[factor]).collect();
    let strength = goals.families[0].strength.min(sizes.len());
    let Construction { table, levels } =
        construct(&sizes, strength, goals.most_rows).ok_or_else(|| {
            let name = &block.header.name;
            NO_ARRAY
                .at(
                    block.header.span,
                    format!("no orthogonal array of strength {strength} fits `{name}`"),
                )
                .note(format!("none that tspec can construct has at most {} rows", goals.most_rows))
                .hint("use `design covering`, which needs far fewer rows, or lower the strength")
        })?;
    let row = |symbols: &Vec<usize>| {
        let mut row = vec![0; all_sizes.len()];
        for ((&factor, size), symbol) in factors.iter().zip(&sizes).zip(symbols) {
            row[factor] = (symbol % size) as Level;
        }
        row
    };
    let rows: Vec<_> = table.iter().map(row).collect();
    let is_balanced = levels.iter().zip(&sizes).all(|(column, &size)| column.is_multiple_of(size));
    let balance = if is_balanced { "balanced" } else { "proportional" };
    let label = Label { name: name(rows.len(), &levels), balance };
    Ok((Array { rows, lower_bound: lower_bound(&sizes, strength) }, label))
}

fn name(rows: usize, levels: &[usize]) -> String {
    let mut counts = BTreeMap::<_, usize>::new();
    levels.iter().for_each(|&levels| *counts.entry(levels).or_default() += 1);
    let powers: Vec<_> = counts.iter().map(|(levels, count)| format!("{levels}^{count}")).collect();
    format!("L{rows}({})", powers.join(" "))
}

/// The combinations of the largest factors, or the degrees of freedom of the main effects (Rao's bound).
fn lower_bound(sizes: &[usize], strength: usize) -> usize {
    let mut sorted = sizes.to_vec();
    sorted.sort_unstable();
    let product =
        sorted.iter().rev().take(strength).fold(1usize, |all, &of| all.saturating_mul(of));
    let freedom = 1 + sizes.iter().map(|size| size - 1).sum::<usize>();
    if strength >= 2 { product.max(freedom) } else { product }
}

fn construct(sizes: &[usize], strength: usize, most_rows: usize) -> Option<Construction> {
    let fewest = lower_bound(sizes, strength);
    if strength < 2 {
        let table = tabulate(fewest, sizes.len(), |row, _| row);
        return Some(Construction { table, levels: vec![fewest; sizes.len().max(1)] });
    }
    let mut formulas = formulas(sizes, strength, most_rows);
    formulas.retain(|(rows, _)| *rows <= most_rows);
    let formula = formulas.into_iter().min_by_key(|(rows, _)| *rows);
    let most = formula.as_ref().map_or(most_rows, |(rows, _)| *rows).min(MOST_PLANNED);
    let mut planners = [true, false].map(|is_balanced| Planner::new(sizes, is_balanced));
    let plan = |rows| planners.iter_mut().find_map(|planner| planner.plan(rows));
    match (fewest..=most).filter(|_| strength == 2).find_map(plan) {
        Some(plan) => Some(assign(sizes, &plan.levels(), &plan.columns())),
        None => formula.map(|(_, build)| build()),
    }
}

type Formula<'a> = (usize, Box<dyn Fn() -> Construction + 'a>);

/// The constructions that work at any strength, each with its number of rows.
fn formulas(sizes: &[usize], strength: usize, most_rows: usize) -> Vec<Formula<'_>> {
    let (count, largest) = (sizes.len(), sizes.iter().copied().max().unwrap_or(1));
    let power = |base: usize| base.saturating_pow(strength as u32);
    let uniform =
        move |table, levels, columns| Construction { table, levels: vec![levels; columns] };
    let full = move || Construction { table: checksummed(sizes, 1), levels: sizes.to_vec() };
    let mut all: Vec<Formula> =
        vec![(sizes.iter().fold(1, |all, &of| of.saturating_mul(all)), Box::new(full))];
    if count > strength {
        let table = move || checksummed(&vec![largest; count - 1], largest);
        let rows = largest.saturating_pow(count as u32 - 1);
        all.push((rows, Box::new(move || uniform(table(), largest, count))));
    }
    if largest == 2 && strength == 3 {
        let rows = folded_rows(count);
        all.push((rows, Box::new(move || uniform(folded(count), 2, rows / 2))));
    }
    let order = prime_powers(largest).find(|&order| bush_columns(order, strength) >= count);
    if let Some(field) = order.and_then(Field::new) {
        let (order, columns) = (field.order, bush_columns(field.order, strength));
        let build = move || uniform(bush(&field, strength, count), order, columns);
        all.push((power(order), Box::new(build)));
    }
    let fewest = all.iter().map(|(rows, _)| rows - 1).fold(most_rows, usize::min);
    let field = prime_powers(largest).next().and_then(Field::new);
    let order = field.as_ref().map_or(largest, |field| field.order);
    if let Some(code) = field.and_then(|field| LinearCode::find(field, strength, count, fewest)) {
        all.push((code.rows(), Box::new(move || uniform(code.array(), order, count))));
    }
    all
}

/// Gives each factor a column: if it can be done, one whose levels its own divide.
fn assign(sizes: &[usize], levels: &[usize], columns: &[Vec<usize>]) -> Construction {
    let balanced = matching(sizes, levels, |column, size| column.is_multiple_of(size));
    let mut chosen = balanced
        .or_else(|| matching(sizes, levels, |column, size| column >= size))
        .expect("the plan has a column for each factor");
    // Factors take columns of one kind in the order of the array, as in a printed table.
    let mut kinds = BTreeMap::<_, Vec<_>>::new();
    (0..levels.len())
        .rev()
        .for_each(|column| kinds.entry(levels[column]).or_default().push(column));
    for column in &mut chosen {
        *column = kinds.get_mut(&levels[*column]).and_then(Vec::pop).unwrap_or(*column);
    }
    let table = tabulate(columns[0].len(), sizes.len(), |row, at| columns[chosen[at]][row]);
    let all = chosen.iter().chain(kinds.values().flatten());
    Construction { table, levels: all.map(|&column| levels[column]).collect() }
}

/// A distinct column that `serves` each factor, by augmenting paths; narrow columns are tried first.
fn matching(
    sizes: &[usize],
    levels: &[usize],
    serves: fn(usize, usize) -> bool,
) -> Option<Vec<usize>> {
    fn seat(
        factor: usize,
        options: &dyn Fn(usize) -> Vec<usize>,
        seated: &mut [Option<usize>],
        is_tried: &mut [bool],
    ) -> bool {
        let columns = options(factor);
        let free = columns.iter().copied().find(|&column| seated[column].is_none());
        let found = free.or_else(|| {
            columns.into_iter().find(|&column| {
                !std::mem::replace(&mut is_tried[column], true)
                    && seated[column].is_some_and(|other| seat(other, options, seated, is_tried))
            })
        });
        found.inspect(|&column| seated[column] = Some(factor)).is_some()
    }
    let mut narrow_first: Vec<_> = (0..levels.len()).collect();
    narrow_first.sort_by_key(|&column| levels[column]);
    let options = |factor: usize| {
        narrow_first.iter().copied().filter(|&of| serves(levels[of], sizes[factor])).collect()
    };
    let (mut seated, mut chosen) = (vec![None; levels.len()], vec![0; sizes.len()]);
    for factor in 0..sizes.len() {
        seat(factor, &options, &mut seated, &mut vec![false; levels.len()]).then_some(())?;
    }
    for (column, factor) in seated.into_iter().enumerate() {
        factor.into_iter().for_each(|factor| chosen[factor] = column);
    }
    Some(chosen)
}
