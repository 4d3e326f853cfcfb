//! Which character stands between the cells of a table.

use std::cmp::Reverse;
use std::collections::BTreeMap;

/// Of two that fit equally well, the earlier is less likely to be part of a cell's text.
const SEPARATORS: [u8; 4] = *b"\t;,|";

/// The separator that a first line such as `sep=;` names, as Excel reads it.
pub(crate) fn declared(text: &str) -> Option<u8> {
    match text.as_bytes() {
        [b's', b'e', b'p', b'=', separator, b'\r' | b'\n', ..] => Some(*separator),
        _ => None,
    }
}

/// The separators that a table may have, the likeliest first. There is at least one.
pub(crate) fn ranked(text: &str) -> Vec<u8> {
    let mut separators = declared(text).map_or(SEPARATORS.to_vec(), |only| vec![only]);
    separators.sort_by_cached_key(|&separator| Reverse(Fit::of(text, separator)));
    separators
}

/// How many cells most of the first rows have. Of two counts that are as common, it is the lesser.
pub(crate) fn usual_width(text: &str, separator: u8) -> usize {
    let commonest = widths(text, separator).into_iter().rev().max_by_key(|&(_, rows)| rows);
    commonest.map_or(0, |(width, _)| width)
}

/// For each number of cells, how many of the first rows have it.
fn widths(text: &str, separator: u8) -> BTreeMap<usize, usize> {
    let mut counts = BTreeMap::new();
    for record in reader(text, separator).into_byte_records().take(200).flatten() {
        *counts.entry(record.len()).or_default() += 1;
    }
    counts
}

pub(super) fn reader(text: &str, separator: u8) -> csv::Reader<&[u8]> {
    let mut builder = csv::ReaderBuilder::new();
    builder.has_headers(false).flexible(true).delimiter(separator).from_reader(text.as_bytes())
}

/// How well a separator splits the first rows.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Fit {
    /// In thousandths: the share of rows that it splits, plus the share that it splits evenly.
    share: usize,
    width: usize,
}

impl Fit {
    fn of(text: &str, separator: u8) -> Self {
        let mut counts = widths(text, separator);
        let rows: usize = counts.values().sum();
        counts.remove(&1);
        let split: usize = counts.values().sum();
        let (usual, even) = counts.into_iter().max_by_key(|&(_, count)| count).unwrap_or_default();
        // Where nothing splits, the table has one column; a comma in it is then quoted.
        let width = if split == 0 { usize::from(separator == b',') } else { usual };
        Self { share: (split + even) * 1000 / rows.max(1), width }
    }
}
