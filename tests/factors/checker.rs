//! Judges a suite's rows by the definitions alone, sharing nothing with the generator.

use std::collections::HashSet;

use serde_json::Value;

/// For each factor, the index of a level.
pub type Row = Vec<usize>;
/// Factors in ascending order, each with a level.
pub type Tuple = Vec<(usize, usize)>;

/// A block whose factors `f0`, `f1`… have the levels 0, 1… and which ends with `more`.
pub fn block(sizes: &[usize], more: &str) -> String {
    let factor = |(index, &size)| format!("factor f{index}: {:?}\n", Vec::from_iter(0..size));
    format!("factors F {{\n{}{more}\n}}", sizes.iter().enumerate().map(factor).collect::<String>())
}

/// Each row's cells as text.
pub fn cells(suite: &Value) -> Vec<Vec<String>> {
    let text = |cell: &Value| cell.as_str().map_or_else(|| cell.to_string(), str::to_owned);
    let row = |test: &Value| test["row"].as_object().unwrap().values().map(text).collect();
    suite["tests"].as_array().unwrap().iter().map(row).collect()
}

/// The rows of a suite whose levels are their own indices.
pub fn rows(suite: &Value) -> Vec<Row> {
    let row = |cells: Vec<String>| cells.iter().map(|cell| cell.parse().unwrap()).collect();
    cells(suite).into_iter().map(row).collect()
}

pub fn subsets(items: &[usize], size: usize) -> Vec<Vec<usize>> {
    if size == 0 {
        return vec![Vec::new()];
    }
    let starting_at = |at: usize| {
        let rests = subsets(&items[at + 1..], size - 1).into_iter();
        rests.map(move |rest| [vec![items[at]], rest].concat())
    };
    (0..items.len()).flat_map(starting_at).collect()
}

pub fn all_sets(factors: usize, strength: usize) -> Vec<Vec<usize>> {
    subsets(&Vec::from_iter(0..factors), strength)
}

pub fn product(sizes: &[usize]) -> Vec<Row> {
    sizes.iter().fold(vec![Vec::new()], |rows, &size| {
        let longer =
            |row: &Row| Vec::from_iter((0..size).map(|level| [row, &[level][..]].concat()));
        rows.iter().flat_map(longer).collect()
    })
}

pub fn tuples(rows: &[Row], sets: &[Vec<usize>]) -> HashSet<Tuple> {
    let of =
        |row: &Row, set: &Vec<usize>| set.iter().map(|&factor| (factor, row[factor])).collect();
    rows.iter().flat_map(|row| sets.iter().map(move |set| of(row, set))).collect()
}

/// How many goals the entries under `impossible` or `open` stand for.
pub fn listed(suite: &Value, key: &str) -> usize {
    let entries = suite["coverage"][key].as_array().unwrap().iter();
    entries.map(|entry| entry["count"].as_u64().unwrap_or(1) as usize).sum()
}

/// Asserts that the suite's account of its goals is the true one.
#[track_caller]
pub fn assert_account(suite: &Value, goals: usize, covered: usize, context: &str) {
    let coverage = &suite["coverage"];
    let figure = |key: &str| coverage[key].as_u64().unwrap() as usize;
    let found =
        (figure("goals"), figure("covered"), listed(suite, "impossible"), listed(suite, "open"));
    assert_eq!(found, (goals, covered, goals - covered, 0), "{context}");
    assert_eq!(figure("size"), suite["tests"].as_array().unwrap().len(), "{context}");
    assert!(figure("lower_bound") <= figure("size"), "{context}");
}
