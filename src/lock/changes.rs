//! What has changed since a lock was written.

use std::fmt;

use rustc_hash::{FxHashMap, FxHashSet};

use super::suspects::Edit;
use super::{Lock, Test};
use crate::model::{Job, Model};
use crate::options::{Word, words};
use crate::suite::Suite;

words! {
    pub(crate) enum Amendment {
        Added = "added",
        Removed = "removed",
        /// A test expects or covers something else, or a requirement has other fields or links.
        Changed = "changed",
        Reworded = "reworded",
    }
}

pub(crate) struct Difference {
    pub kind: Amendment,
    /// "test" or "requirement".
    pub noun: &'static str,
    pub subject: String,
}

impl fmt::Display for Difference {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{} {} {}", self.kind.word(), self.noun, self.subject)
    }
}

impl Lock {
    /// Each test that `next` adds, removes or expects something else of.
    pub fn changes(&self, next: &Self) -> Vec<Difference> {
        fn tests(lock: &Lock) -> impl Iterator<Item = &Test> {
            lock.suites.values().flatten()
        }
        let [before, after] = [self, next]
            .map(|lock| tests(lock).map(|test| (&test.id, test)).collect::<FxHashMap<_, _>>());
        let change = |kind, test: &Test| Difference {
            kind,
            noun: "test",
            subject: format!("{} ({})", test.id, test.name),
        };
        let removed = tests(self)
            .filter(|test| !after.contains_key(&test.id))
            .map(|test| change(Amendment::Removed, test));
        let others = tests(next).filter_map(|test| match before.get(&test.id) {
            None => Some(change(Amendment::Added, test)),
            Some(old)
                if old.checks != *test.earlier_checks.as_ref().unwrap_or(&test.checks)
                    || old.name != test.name =>
            {
                Some(change(Amendment::Changed, test))
            }
            Some(_) => None,
        });
        removed.chain(others).collect()
    }

    /// How today's requirements, and then the job's suites, differ from those that it holds.
    pub fn changes_since(&self, job: Job, suites: &[Suite]) -> Vec<Difference> {
        let mut selected = self.clone();
        selected.suites.retain(|name, _| job.options.selects(name));
        let mut changes = self.changed_requirements(job.model);
        changes.extend(selected.changes(&self.updated(job.model, suites)));
        changes
    }

    fn changed_requirements(&self, model: &Model) -> Vec<Difference> {
        let change =
            |kind, id: &str| Difference { kind, noun: "requirement", subject: format!("#{id}") };
        let present: FxHashSet<_> = model.requirements.iter().map(|it| &it.header.name).collect();
        let removed = self.requirements.keys().filter(|id| !present.contains(id));
        let others = model.requirements.iter().filter_map(|requirement| {
            let kind = match self.edit(model, requirement) {
                _ if !self.knows(requirement) => Amendment::Added,
                Some(Edit::Text) => Amendment::Reworded,
                Some(Edit::Fields) => Amendment::Changed,
                None => return None,
            };
            Some(change(kind, &requirement.header.name))
        });
        removed.map(|id| change(Amendment::Removed, id)).chain(others).collect()
    }
}
