//! A table's cell as a factor's level, after a spreadsheet or a person has had a go at it.

use rustc_hash::FxHashMap;

use crate::model::{Factor, Model, Shape, Value};
use crate::stats::{Level, magnitude};
use crate::text::number::readings;
use crate::text::table::unguard;
use crate::text::words::truth;

/// The ways to write each level. A loose way that fits two levels maps to `None`.
#[derive(Default)]
pub(super) struct Spellings {
    exact: FxHashMap<String, Level>,
    loose: FxHashMap<String, Option<Level>>,
    structures: FxHashMap<String, Option<Level>>,
    numbers: FxHashMap<u64, Option<Level>>,
    truths: FxHashMap<bool, Level>,
}

fn loosen(text: &str) -> String {
    use unicode_normalization::UnicodeNormalization;
    let words: Vec<_> = text.split_whitespace().collect();
    words.join(" ").to_lowercase().nfc().collect()
}

/// Between the parts of a structure, spaces come and go.
fn squeeze(text: &str) -> String {
    loosen(text).replace(' ', "")
}

fn number_key(number: f64) -> u64 {
    (number + 0.0).to_bits()
}

impl Spellings {
    pub fn of(model: &Model, factor: &Factor) -> Self {
        let mut all = Self::default();
        for (level, spellings) in (0..).zip(&factor.levels) {
            let claim = |owner: &mut Option<Level>| *owner = owner.filter(|&owner| owner == level);
            for value in &spellings.spellings {
                all.exact.entry(value.cell(model)).or_insert(level);
                // People write what an optional holds as they would write it alone.
                let held = value.data().filter(|data| matches!(data.shape, Shape::Optional(_)));
                let value = held.and_then(|data| data.items.first()).unwrap_or(value);
                let cell = value.cell(model);
                if value.data().is_some() {
                    claim(all.structures.entry(squeeze(&cell)).or_insert(Some(level)));
                }
                for text in [loosen(&cell), loosen(&value.spell(model))] {
                    claim(all.loose.entry(text).or_insert(Some(level)));
                }
                if let Value::Bool(holds) = *value {
                    all.truths.insert(holds, level);
                }
                // A spreadsheet turns the text "007" into the number 7.
                if let Some(number) =
                    cell.parse().ok().or(magnitude(value).filter(|_| value.scalar().is_number()))
                {
                    claim(all.numbers.entry(number_key(number)).or_insert(Some(level)));
                }
            }
        }
        all
    }

    pub fn level(&self, cell: &str) -> Option<Level> {
        let bare = unguard(cell.trim());
        let by_number = || {
            let numbers = readings(bare).into_iter();
            let levels: Vec<_> =
                numbers.filter_map(|number| self.numbers.get(&number_key(number))).collect();
            if let [only] = levels[..] { *only } else { None }
        };
        let exact = [cell, bare].into_iter().find_map(|text| self.exact.get(text).copied());
        let by_truth = || self.truths.get(&truth(bare)?).copied();
        let loose =
            || *self.loose.get(&loosen(bare)).or_else(|| self.structures.get(&squeeze(bare)))?;
        exact.or_else(loose).or_else(by_truth).or_else(by_number)
    }
}
