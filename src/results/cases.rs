//! Which test a runner's case is a run of, and whether it ran the test as it is today.

use rustc_hash::FxHashMap;

use crate::results::junit::{Case, ID_PROPERTY, Index};
use crate::suite::{FINGERPRINT_PROPERTY, STAMP_SEPARATOR, Test};

pub(crate) enum Found {
    /// The test's position.
    Current(usize),
    /// The test has the same id, and has since come to expect something else.
    Stale,
    Unknown,
}

pub(crate) struct Finder<'a> {
    index: Index<'a>,
    by_id: FxHashMap<&'a str, usize>,
    ids: Vec<&'a str>,
    by_fingerprint: FxHashMap<String, usize>,
}

impl<'a> Finder<'a> {
    pub fn new(tests: impl Iterator<Item = &'a Test> + Clone) -> Self {
        let ids: Vec<_> = tests.clone().map(|test| test.id.as_str()).collect();
        Self {
            index: Index::new(ids.iter().copied()),
            by_id: ids.iter().copied().zip(0..).collect(),
            by_fingerprint: tests.map(|test| test.fingerprint.clone()).zip(0..).collect(),
            ids,
        }
    }

    pub fn by_id(&self, id: &str, fingerprint: Option<&str>) -> Found {
        self.by_id.get(id).map_or(Found::Unknown, |&position| self.compare(position, fingerprint))
    }

    pub fn case(&self, case: &Case) -> Found {
        let Some(position) = self.index.find(case) else {
            // Rust's runners give only a function's name, which ends in the fingerprint.
            let ending =
                case.name.rsplit('_').next().filter(|_| case.property(ID_PROPERTY).is_none());
            let position = ending.and_then(|ending| self.by_fingerprint.get(ending));
            return position.map_or(Found::Unknown, |&position| Found::Current(position));
        };
        let stamped = case.name.split_once(&format!("{}{STAMP_SEPARATOR}", self.ids[position]));
        let in_name =
            stamped.and_then(|(_, rest)| rest.split(|next: char| !next.is_ascii_hexdigit()).next());
        self.compare(position, case.property(FINGERPRINT_PROPERTY).or(in_name))
    }

    /// A test written by hand has no fingerprint, and its own expectations.
    fn compare(&self, position: usize, fingerprint: Option<&str>) -> Found {
        match fingerprint {
            Some(stated) if self.by_fingerprint.get(stated) != Some(&position) => Found::Stale,
            _ => Found::Current(position),
        }
    }
}
