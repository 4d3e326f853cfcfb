//! Work on whatever threads the world has. No result depends on how many there are.

use std::sync::{Mutex, PoisonError};

use crate::diagnostic::{Code, Diagnostic};
use crate::options::Options;

const NO_THREADS: Code = Code::failure("E0003");

impl Options {
    /// Runs `work` on `jobs` threads whose stacks hold the deepest expression that the parser accepts.
    pub(crate) fn install<T: Send>(
        &self,
        work: impl FnOnce() -> T + Send,
    ) -> Result<T, Diagnostic> {
        let (mut work, mut result) = (Some(work), None);
        let installed =
            self.world.install(self.jobs, &mut || result = work.take().map(|work| work()));
        installed.map(|()| result.expect("the world has run the work")).map_err(|error| {
            NO_THREADS
                .message(format!("cannot start the threads: {error}"))
                .hint("ask for fewer with `--jobs`")
        })
    }

    /// Works on the items side by side. The results keep their order.
    pub(crate) fn in_parallel<T: Send, U: Send>(
        &self,
        items: impl IntoIterator<Item = T>,
        work: impl Fn(T) -> U + Sync,
    ) -> Vec<U> {
        struct Slot<T, U> {
            item: Option<T>,
            result: Option<U>,
        }
        let slot = |item| Mutex::new(Slot { item: Some(item), result: None });
        let slots: Vec<_> = items.into_iter().map(slot).collect();
        self.world.for_each(slots.len(), &|index| {
            let mut slot = slots[index].lock().unwrap_or_else(PoisonError::into_inner);
            slot.result = slot.item.take().map(&work);
        });
        let result = |slot: Mutex<Slot<T, U>>| slot.into_inner().ok().and_then(|it| it.result);
        slots.into_iter().map(|slot| result(slot).expect("the world has run the work")).collect()
    }

    /// Runs `lead` beside up to `wanted` threads that run `help`, and tells it how many started.
    /// The helpers must end once `lead` has.
    pub(crate) fn with_helpers<T>(
        &self,
        wanted: usize,
        help: impl Fn() + Sync,
        lead: impl FnOnce(usize) -> T,
    ) -> T {
        let (mut lead, mut result) = (Some(lead), None);
        self.world.with_helpers(wanted, &help, &mut |helpers| {
            result = lead.take().map(|lead| lead(helpers));
        });
        result.expect("the world has run the work")
    }

    pub(crate) fn threads(&self) -> usize {
        if self.jobs == 0 { self.world.cores() } else { self.jobs }
    }
}
