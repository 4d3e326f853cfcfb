//! Rows for the tuples that no row of levels can hold, but one with other values of a range can.

use crate::space::factors::{Choice, Level, Ranges, Values, Verdict};

/// How many of the rows so far a tuple is tried in before it gets one of its own.
const TRIED: usize = 16;

/// A row in which some values are no level.
pub(crate) struct FilledRow {
    pub values: Values,
    pub invalid: Option<Choice>,
}

pub(super) struct Fillers<'a> {
    pub ranges: Ranges<'a>,
    drafts: Vec<Draft>,
    /// The tuples that rows which exist already hold.
    pub already_covered: usize,
}

/// The levels that a row must have.
struct Draft {
    invalid: Option<Choice>,
    levels: Vec<Choice>,
    /// `None` for a row that exists already.
    values: Option<Values>,
}

impl<'a> Fillers<'a> {
    pub fn new(ranges: Ranges<'a>) -> Self {
        Self { ranges, drafts: Vec::new(), already_covered: 0 }
    }

    /// Takes in a row that exists already, if it is legal with other values in its unknown cells.
    pub fn adopt(&mut self, known: &[Option<Level>], sizes: &[usize]) -> bool {
        let cells = known.iter().enumerate().filter_map(|(factor, &level)| Some((factor, level?)));
        let (invalid, levels): (Vec<_>, Vec<_>) =
            cells.partition(|&(factor, level)| level as usize >= sizes[factor]);
        let is_legal = invalid.len() <= 1
            && self.ranges.admits(invalid.first().copied(), &levels) == Verdict::Possible(());
        self.drafts.extend(is_legal.then(|| Draft {
            invalid: invalid.first().copied(),
            levels,
            values: None,
        }));
        is_legal
    }

    /// Puts a tuple into a row, if there can be one.
    pub fn place(&mut self, invalid: Option<Choice>, tuple: &[Choice]) -> Verdict<()> {
        let holds = |draft: &&Draft| {
            draft.invalid == invalid && tuple.iter().all(|choice| draft.levels.contains(choice))
        };
        if let Some(draft) = self.drafts.iter().find(holds) {
            self.already_covered += usize::from(draft.values.is_none());
            return Verdict::Possible(());
        }
        let verdict = self.ranges.admits(invalid, tuple);
        if verdict != Verdict::Possible(()) {
            return verdict;
        }
        let has_room = |draft: &&mut Draft| {
            let differs = |&(factor, level): &Choice| {
                draft.levels.iter().any(|&(own, other)| own == factor && other != level)
            };
            draft.values.is_some() && draft.invalid == invalid && !tuple.iter().any(differs)
        };
        for draft in self.drafts.iter_mut().filter(has_room).take(TRIED) {
            let levels = [&draft.levels[..], tuple].concat();
            if self.ranges.admits(invalid, &levels) == Verdict::Possible(())
                && let values @ Some(_) = self.ranges.row(invalid, &levels)
            {
                *draft = Draft { invalid, levels, values };
                return verdict;
            }
        }
        let values @ Some(_) = self.ranges.row(invalid, tuple) else { return Verdict::Unknown };
        self.drafts.push(Draft { invalid, levels: tuple.to_vec(), values });
        verdict
    }

    pub fn into_rows(self) -> Vec<FilledRow> {
        let row = |Draft { invalid, values, .. }| Some(FilledRow { values: values?, invalid });
        self.drafts.into_iter().filter_map(row).collect()
    }
}
