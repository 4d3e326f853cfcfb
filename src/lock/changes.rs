//! How one lock's tests differ from another's.

use rustc_hash::FxHashMap;

use super::{Lock, Test};

impl Lock {
    /// A line for each test that `next` adds, removes or expects something else of.
    pub fn changes(&self, next: &Self) -> Vec<String> {
        fn tests(lock: &Lock) -> impl Iterator<Item = &Test> {
            lock.suites.values().flatten()
        }
        let [before, after] = [self, next]
            .map(|lock| tests(lock).map(|test| (&test.id, test)).collect::<FxHashMap<_, _>>());
        let line = |change: &str, test: &Test| format!("{change} test {} ({})", test.id, test.name);
        let removed = tests(self)
            .filter(|test| !after.contains_key(&test.id))
            .map(|test| line("removed", test));
        let others = tests(next).filter_map(|test| match before.get(&test.id) {
            None => Some(line("added", test)),
            Some(old)
                if old.checks != *test.earlier_checks.as_ref().unwrap_or(&test.checks)
                    || old.name != test.name =>
            {
                Some(line("changed", test))
            }
            Some(_) => None,
        });
        removed.chain(others).collect()
    }
}
