//! Finds an array of strength 2 with a given number of rows that has a column for each factor.
//!
//! One recursion yields the Galois-field arrays, Taguchi's mixed ones and their relatives. A
//! difference scheme of r rows over s symbols gives columns of s levels in r·s rows, and leaves room
//! for any array of r rows. A column of s levels may in turn be replaced by any array of s rows.

use std::cmp::Reverse;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::generate::factors::algebra::arrays::{hadamard, has_hadamard};
use crate::generate::factors::algebra::scheme::Scheme;

pub(super) enum Plan {
    /// One column with a level for each row.
    Column(usize),
    Hadamard(usize),
    Scheme {
        scheme: Scheme,
        symbols: usize,
        /// The array on the scheme's rows.
        rest: Rc<Plan>,
        /// What stands in for each of the scheme's columns.
        columns: Vec<Rc<Plan>>,
    },
}

impl Plan {
    /// The number of levels of each column.
    pub fn levels(&self) -> Vec<usize> {
        match self {
            Self::Column(rows) => vec![*rows],
            Self::Hadamard(rows) => vec![2; rows - 1],
            Self::Scheme { rest, columns, .. } => {
                [rest].into_iter().chain(columns).flat_map(|plan| plan.levels()).collect()
            }
        }
    }

    /// The array, column by column.
    pub fn columns(&self) -> Vec<Vec<usize>> {
        match self {
            Self::Column(rows) => vec![(0..*rows).collect()],
            Self::Hadamard(rows) => {
                let table = hadamard(*rows, *rows);
                (1..*rows).map(|column| table.iter().map(|row| row[column]).collect()).collect()
            }
            Self::Scheme { scheme, symbols, rest, columns } => {
                let (table, add) = scheme.build(*symbols);
                let rest = rest.columns();
                let rows = 0..rest[0].len() * symbols;
                let spread =
                    |column: &Vec<usize>| rows.clone().map(|row| column[row / symbols]).collect();
                let mut all: Vec<Vec<_>> = rest.iter().map(spread).collect();
                for (index, plan) in columns.iter().enumerate() {
                    let symbol =
                        |row: usize| add(table[row / symbols % table.len()][index], row % symbols);
                    let replace =
                        |column: &Vec<usize>| rows.clone().map(|row| column[symbol(row)]).collect();
                    all.extend(plan.columns().iter().map(replace));
                }
                all
            }
        }
    }
}

/// How many factors of each size still lack a column.
type Needs = Vec<usize>;

#[derive(Clone)]
struct Packing {
    plan: Rc<Plan>,
    needs: Needs,
    /// Levels of the columns in use that their factors lack.
    waste: usize,
    columns: usize,
}

pub(super) struct Planner {
    /// The distinct numbers of levels, descending.
    sizes: Vec<usize>,
    needs: Needs,
    /// Whether a column serves only factors whose levels divide its own.
    is_balanced: bool,
    known: FxHashMap<(usize, Needs), Packing>,
}

impl Planner {
    pub fn new(factor_sizes: &[usize], is_balanced: bool) -> Self {
        let mut all = factor_sizes.to_vec();
        all.sort_unstable_by_key(|&size| Reverse(size));
        let (sizes, needs) = all.chunk_by(|a, b| a == b).map(|same| (same[0], same.len())).unzip();
        Self { sizes, needs, is_balanced, known: FxHashMap::default() }
    }

    pub fn plan(&mut self, rows: usize) -> Option<Rc<Plan>> {
        let packing = self.pack(rows, self.needs.clone());
        packing.needs.iter().all(|&left| left == 0).then_some(packing.plan)
    }

    /// The array of `rows` rows that serves most of the largest factors, and fits them most closely.
    fn pack(&mut self, rows: usize, needs: Needs) -> Packing {
        let key = (rows, needs);
        if let Some(known) = self.known.get(&key) {
            return known.clone();
        }
        let needs = &key.1;
        let mut options = vec![self.fill(Plan::Column(rows), rows, 1, needs)];
        let smallest = self.sizes.iter().zip(needs).rfind(|(_, left)| **left > 0);
        if let Some((&smallest, _)) = smallest.filter(|(size, _)| **size < rows) {
            if rows > 2 && has_hadamard(rows) && !rows.is_power_of_two() {
                options.push(self.fill(Plan::Hadamard(rows), 2, rows - 1, needs));
            }
            let divisors = (2..=rows.isqrt()).filter(|&part| rows.is_multiple_of(part));
            for symbols in divisors.flat_map(|part| [part, rows / part]) {
                if symbols >= smallest {
                    let orders = [true, false].into_iter();
                    options.extend(orders.map(|first| self.expand(rows, symbols, first, needs)));
                }
            }
        }
        let rank = |of: &Packing| (of.needs.clone(), of.waste, Reverse(of.columns));
        let best = options.into_iter().min_by_key(rank).expect("one column is always an option");
        self.known.insert(key, best.clone());
        best
    }

    /// Gives `columns` columns of `levels` levels to the largest factors that they can serve.
    fn fill(&self, plan: Plan, levels: usize, columns: usize, needs: &Needs) -> Packing {
        let (mut needs, mut free, mut waste) = (needs.clone(), columns, 0);
        for (&size, left) in self.sizes.iter().zip(&mut needs) {
            if size <= levels && (!self.is_balanced || levels.is_multiple_of(size)) {
                let served = free.min(*left);
                (*left, free, waste) =
                    (*left - served, free - served, waste + served * (levels - size));
            }
        }
        Packing { plan: Rc::new(plan), needs, waste, columns }
    }

    fn expand(
        &mut self,
        rows: usize,
        symbols: usize,
        is_rest_first: bool,
        needs: &Needs,
    ) -> Packing {
        let (scheme, width) = Scheme::widest(rows / symbols, symbols);
        let (mut needs, mut waste, mut count) = (needs.clone(), 0, 0);
        let mut serve = |rows| {
            let packing = self.pack(rows, std::mem::take(&mut needs));
            (needs, waste, count) = (packing.needs, waste + packing.waste, count + packing.columns);
            packing.plan
        };
        let early = is_rest_first.then(|| serve(rows / symbols));
        let columns = (0..width).map(|_| serve(symbols)).collect();
        let rest = early.unwrap_or_else(|| serve(rows / symbols));
        let plan = Rc::new(Plan::Scheme { scheme, symbols, rest, columns });
        Packing { plan, needs, waste, columns: count }
    }
}
