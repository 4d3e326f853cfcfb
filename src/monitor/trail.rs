//! The way that an obligation came: where each step's window lay, and the event that met it.
//!
//! A step is recorded only if another follows it, so a rule of one step costs nothing here.

use super::entry::Bounds;
use super::judge::{Judge, Moment, Obligation};
use super::plan::{Step, StepKind};

/// The times at which a step's event counts, both ends included. An end that is `None` is open.
#[derive(Clone, Copy)]
pub(super) struct Extent {
    pub from: Option<i64>,
    pub to: Option<i64>,
}

/// A step that passed.
#[derive(Clone, Copy)]
pub(super) struct Stride {
    /// A `check` and an `emit` have none.
    pub window: Option<Extent>,
    /// The event that ended it, unless time did.
    pub matched: Option<Moment>,
    pub ended: i64,
}

#[derive(Default)]
pub(super) struct Trails {
    /// For each obligation. Past its step at hand, the strides are those of one that has ended.
    strides: Vec<Vec<Stride>>,
    /// The event that is about to end a step, where that is not the step's own later match.
    closing: Option<Moment>,
}

impl Trails {
    #[inline(always)]
    pub fn close_with(&mut self, step: &Step, event: Option<Moment>) {
        if !step.is_last {
            self.closing = event;
        }
    }
}

impl Judge<'_> {
    /// Among its rule's steps, the one that an obligation is at.
    pub(super) fn step_index(&self, id: u32) -> usize {
        let Obligation { rule, step, .. } = self.obligations[id as usize];
        (step - self.plan.rules[rule as usize].first_step) as usize
    }

    /// The steps that an obligation has passed.
    pub(super) fn strides(&self, id: u32) -> &[Stride] {
        self.trails.strides.get(id as usize).map_or(&[], |all| &all[..self.step_index(id)])
    }

    /// Records the step that an obligation has just passed, and moves it on to the next.
    #[inline(never)]
    pub(super) fn advance(&mut self, id: u32) {
        let Obligation { step, bounds, .. } = self.obligations[id as usize];
        let closing = self.trails.closing.take();
        let (matched, until) = match self.plan.steps[step as usize].kind {
            StepKind::Expect => (Some(self.now), None),
            StepKind::AtLeast => ((bounds.count() > 0).then_some(self.now), None),
            StepKind::Forbid => (closing, closing.map(|event| event.time)),
            _ => (closing, None),
        };
        let stride = Stride { window: self.window(id, until), matched, ended: self.now.time };
        let index = self.step_index(id);
        if self.trails.strides.len() <= id as usize {
            self.trails.strides.resize_with(id as usize + 1, Vec::new);
        }
        let strides = &mut self.trails.strides[id as usize];
        strides.truncate(index);
        // Millions of obligations may wait at their second step.
        strides.reserve_exact(1);
        strides.push(stride);
        self.obligations[id as usize].step += 1;
    }

    /// That of the step at hand, whose clock has started. `until` is when its `until` came.
    pub(super) fn window(&self, id: u32, until: Option<i64>) -> Option<Extent> {
        let Obligation { step, since, bounds, seen, .. } = self.obligations[id as usize];
        let step = &self.plan.steps[step as usize];
        let after = |length: i64| Some(since.saturating_add(length));
        let deadline = |bounds: Bounds| after(bounds.end()).filter(|_| step.has_deadline);
        let (from, to) = match step.kind {
            StepKind::Check | StepKind::Emit(_) => return None,
            StepKind::Expect | StepKind::Forbid => {
                (after(bounds.start()), until.or(deadline(bounds)))
            }
            StepKind::AtLeast | StepKind::AtMost | StepKind::Exactly => {
                (Some(since), deadline(bounds))
            }
            // The first event cannot come too soon.
            StepKind::Periodic if seen == 0 => (Some(since), after(bounds.longest_gap())),
            StepKind::Periodic => {
                (after(bounds.shortest_gap().max(0)), after(bounds.longest_gap()))
            }
            StepKind::ExpectEarlier | StepKind::ForbidEarlier => {
                (step.has_deadline.then(|| since.saturating_sub(bounds.end())), Some(since))
            }
        };
        Some(Extent { from, to })
    }
}
