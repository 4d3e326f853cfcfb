//! The strings that `+` and `text` make while code runs, when it can only read the table of symbols.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use rustc_hash::FxHashMap;

/// Their symbols start here: past every other, and within the 32 bits that the solver gives a string.
const FIRST: usize = 1 << 31;

#[derive(Debug, Default)]
pub(super) struct Made {
    strings: boxcar::Vec<OnceLock<Arc<str>>>,
    index: Mutex<Index>,
    /// About how many bytes they take.
    size: AtomicUsize,
}

#[derive(Debug, Default)]
struct Index {
    positions: FxHashMap<Arc<str>, usize>,
    /// The positions of strings that were swept.
    free: Vec<usize>,
}

fn size_of_entry(text: &str) -> usize {
    text.len() + size_of::<[usize; 8]>()
}

impl Made {
    fn index(&self) -> MutexGuard<'_, Index> {
        self.index.lock().unwrap_or_else(PoisonError::into_inner)
    }

    #[inline]
    pub fn size(&self) -> usize {
        self.size.load(Ordering::Acquire)
    }

    #[inline]
    pub fn find(&self, text: &str) -> Option<i64> {
        let position =
            if self.size() == 0 { None } else { self.index().positions.get(text).copied() };
        position.map(|position| (FIRST + position) as i64)
    }

    pub fn get(&self, symbol: i64) -> Option<&str> {
        Some(self.strings.get((symbol as usize).checked_sub(FIRST)?)?.get()?)
    }

    pub fn add(&self, text: &str) -> i64 {
        let mut index = self.index();
        let position = index.positions.get(text).copied().unwrap_or_else(|| {
            let position = index.free.pop().unwrap_or_else(|| self.strings.push(OnceLock::new()));
            let stored = self.strings[position].get_or_init(|| text.into());
            index.positions.insert(stored.clone(), position);
            self.size.fetch_add(size_of_entry(text), Ordering::Release);
            position
        });
        (FIRST + position) as i64
    }

    pub fn retain(&mut self, is_kept: impl Fn(i64) -> bool) {
        let Index { positions, free } =
            self.index.get_mut().unwrap_or_else(PoisonError::into_inner);
        for (text, position) in positions.extract_if(|_, at| !is_kept((FIRST + *at) as i64)) {
            self.strings.get_mut(position).map(OnceLock::take);
            *self.size.get_mut() -= size_of_entry(&text);
            free.push(position);
        }
    }
}
