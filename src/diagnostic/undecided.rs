//! What is neither a pass nor a failure, and how much of it a job has met.

use indexmap::IndexMap;

use super::{Diagnostic, counted};

/// A way in which a job can end with nothing failed, and yet without a pass.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Undecided {
    /// A rule with an obligation that the log ended too soon to decide.
    Pending,
    /// A rule that nothing in the log triggered.
    Untriggered,
    /// A goal that is neither covered nor proved impossible, or a claim neither proved nor broken.
    Open,
    /// A test that is manual, skipped or inconclusive.
    Manual,
    /// A requirement that no check has shown to hold.
    Untested,
    /// A verdict that rests on a guess about how a log is to be read.
    Guessed,
}

impl Undecided {
    /// What is most often counted under this kind.
    fn noun(self) -> &'static str {
        match self {
            Self::Pending => "pending rule",
            Self::Untriggered => "untriggered rule",
            Self::Open => "open goal",
            Self::Manual => "manual test",
            Self::Untested => "untested requirement",
            Self::Guessed => "guess about a log",
        }
    }
}

/// How much is undecided, by kind.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Tally(IndexMap<(Undecided, Counted), usize>);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Counted {
    Noun(&'static str),
    /// Warnings with this code, each of which has said what it is about.
    Warning(&'static str),
}

impl Tally {
    /// Counts the kind's usual thing: rules, goals, manual tests or requirements.
    pub fn add(&mut self, kind: Undecided, count: usize) {
        self.add_as(kind, kind.noun(), count);
    }

    /// Counts something else of a kind. `noun` is singular, as in "skipped test".
    pub fn add_as(&mut self, kind: Undecided, noun: &'static str, count: usize) {
        self.count(kind, Counted::Noun(noun), count);
    }

    /// Counts a diagnostic if its code is an undecided one.
    pub fn add_diagnostic(&mut self, diagnostic: &Diagnostic) {
        if let Some(kind) = diagnostic.code.undecided {
            self.count(kind, Counted::Warning(diagnostic.code.name), 1);
        }
    }

    pub fn merge(&mut self, other: &Self) {
        for (&(kind, counted), &count) in &other.0 {
            self.count(kind, counted, count);
        }
    }

    fn count(&mut self, kind: Undecided, counted: Counted, count: usize) {
        if count > 0 {
            *self.0.entry((kind, counted)).or_default() += count;
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The part whose kinds are wanted.
    pub fn only(&self, is_wanted: impl Fn(Undecided) -> bool) -> Self {
        let mut part = self.clone();
        part.0.retain(|&(kind, _), _| is_wanted(kind));
        part
    }

    /// The total of each kind that is present.
    pub fn by_kind(&self) -> std::collections::BTreeMap<Undecided, usize> {
        let mut totals = std::collections::BTreeMap::new();
        for (&(kind, _), count) in &self.0 {
            *totals.entry(kind).or_default() += count;
        }
        totals
    }

    /// Whether the kind's usual thing is among what is counted.
    pub fn has_usual(&self, kind: Undecided) -> bool {
        self.0.contains_key(&(kind, Counted::Noun(kind.noun())))
    }

    /// "2 open goals", "1 warning (W0512)"
    pub fn phrases(&self) -> impl Iterator<Item = String> {
        self.0.iter().map(|(&(_, what), &count)| match what {
            Counted::Noun(noun) => counted(count, noun),
            Counted::Warning(code) => format!("{} ({code})", counted(count, "warning")),
        })
    }
}
