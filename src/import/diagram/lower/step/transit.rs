//! Taking edges: the states that are left and entered, and what their histories remember.

use super::Run;
use crate::import::diagram::chart::{Kind, ROOT, Trigger};
use crate::import::diagram::lower::interplay::{Phase, Place};

impl Run<'_> {
    pub(super) fn active_children(&mut self, state: usize) -> Vec<usize> {
        let children = &self.regions.children[state];
        if children.is_empty() || self.chart.states[state].kind == Kind::Parallel {
            return children.clone();
        }
        Vec::from_iter(self.chart.child_toward(state, self.current(self.regions.track[state])))
    }

    /// All exits, then all effects, then all entries.
    pub(super) fn take(&mut self, edges: &[usize]) {
        let mut domains: Vec<(usize, usize)> = Vec::new();
        for &edge in edges {
            domains.extend(self.domains(edge).into_iter().map(|domain| (edge, domain)));
        }
        self.begin(Phase::Exits);
        for &(edge, domain) in domains.iter().rev() {
            self.leave_below(domain);
            if self.chart.edges[edge].reenters {
                self.execute(&self.chart.states[domain].exit);
            }
        }
        let mut as_written = edges.to_vec();
        as_written.sort_by_key(|&edge| self.chart.edges[edge].span);
        self.begin(Phase::Effects);
        as_written.into_iter().for_each(|edge| self.perform(edge));
        self.begin(Phase::Entries);
        for (edge, domain) in domains {
            if self.chart.edges[edge].reenters {
                self.execute(&self.chart.states[domain].entry);
            }
            let targets = self.targets(edge);
            self.enter_below(domain, &targets);
        }
        // What is left are those of a history whose state was not entered anew.
        std::mem::take(&mut self.defaults).into_iter().for_each(|edge| self.perform(edge));
    }

    fn perform(&mut self, edge: usize) {
        self.outcome.edges.push(edge);
        self.execute(&self.chart.edges[edge].effects);
    }

    fn perform_defaults(&mut self, state: usize) {
        let chart = self.chart;
        let is_due = |edge: &mut usize| chart.states[chart.edges[*edge].source].parent == state;
        let due: Vec<_> = self.defaults.extract_if(.., is_due).collect();
        due.into_iter().for_each(|edge| self.perform(edge));
    }

    /// An edge's targets, with each history looked up.
    pub(super) fn targets(&mut self, index: usize) -> Vec<usize> {
        let edge = &self.chart.edges[index];
        let mut targets = Vec::new();
        for &target in &edge.targets {
            let state = &self.chart.states[target];
            if !matches!(state.kind, Kind::History { .. }) {
                targets.push(target);
                continue;
            }
            let memories = self.regions.memories[state.parent].iter();
            let own = memories.filter(|&&slot| self.regions.slots[slot].owner == target);
            let own: Vec<_> = own.copied().collect();
            let remembered: Vec<_> = own
                .into_iter()
                .map(|slot| self.current(slot))
                .filter(|&found| found != ROOT)
                .collect();
            if !remembered.is_empty() {
                targets.extend(remembered);
            } else if let Some(default) =
                self.branch(target).filter(|edge| !self.defaults.contains(edge))
            {
                self.defaults.push(default);
                targets.extend(self.targets(default));
            } else {
                targets.push(state.parent);
            }
        }
        targets
    }

    fn leave_below(&mut self, state: usize) {
        for child in self.active_children(state).into_iter().rev() {
            for &memory in &self.regions.memories[child] {
                self.remember(child, memory);
            }
            let track = self.regions.track[child];
            let is_region = self.regions.slots[track].owner == child;
            if self.regions.has_exit_work[child] || !is_region {
                self.leave_below(child);
                self.execute(&self.chart.states[child].exit);
            }
            self.absent.push(child);
            self.footprint.writes.insert((self.phase, Place::Track(track)));
            let tracks = self.regions.slots[..self.regions.track_count].iter();
            for inner in tracks.filter(|inner| is_region && self.chart.holds(child, inner.owner)) {
                self.move_track(inner.track, ROOT);
            }
        }
    }

    fn remember(&mut self, state: usize, memory: usize) {
        let slot = &self.regions.slots[memory];
        let mut value = ROOT;
        if self.is_active(self.regions.slots[slot.track].owner) {
            let mut around = self.chart.lineage(self.current(slot.track));
            value = around
                .find(|outer| *outer != state && slot.values.contains(outer))
                .unwrap_or(slot.resting);
        }
        self.outcome.moves.insert(memory, value);
    }

    fn enter(&mut self, index: usize, targets: &[usize]) {
        let state = &self.chart.states[index];
        self.move_track(self.regions.track[index], index);
        self.absent.retain(|&other| other != index);
        if state.kind == Kind::Parallel {
            self.absent.extend(&self.regions.children[index]);
        }
        self.execute(&state.entry);
        if !state.kind.is_real() {
            self.passing.push_back(index);
        }
        self.enter_below(index, targets);
        if state.kind == Kind::Final && state.parent != ROOT {
            self.announce_end(state.parent);
        }
    }

    pub(super) fn enter_below(&mut self, state: usize, targets: &[usize]) {
        self.perform_defaults(state);
        let toward = |targets: &[usize]| {
            targets.iter().find_map(|&target| self.chart.child_toward(state, target))
        };
        if self.chart.states[state].kind == Kind::Parallel {
            self.regions.children[state].iter().for_each(|&region| self.enter(region, targets));
        } else if let Some(child) = toward(targets) {
            self.enter(child, targets);
        } else if let Some(marker) = self.regions.initial[state] {
            let [edge] = self.regions.outgoing[marker][..] else { return self.enter(marker, &[]) };
            if self.chart.edges[edge].guard.is_some() || self.chart.domain(edge) != Some(state) {
                return self.enter(marker, &[]);
            }
            self.perform(edge);
            let targets = self.targets(edge);
            self.perform_defaults(state);
            let child = targets.iter().find_map(|&target| self.chart.child_toward(state, target));
            if let Some(child) = child.or(self.regions.children[state].first().copied()) {
                self.enter(child, &targets);
            }
        }
    }

    /// Raises the `done.state` events of a final state's parent, and of the parallel states that end with it.
    fn announce_end(&mut self, parent: usize) {
        let chart = self.chart;
        let is_parallel = |state: &usize| chart.states[*state].kind == Kind::Parallel;
        if !is_parallel(&parent) {
            self.raise(Trigger::Raised(chart.done_event(parent)));
        }
        let around =
            chart.lineage(parent).skip(usize::from(!is_parallel(&parent))).take_while(is_parallel);
        for outer in around.take(if chart.is_xstate { usize::MAX } else { 1 }) {
            let done = Trigger::Raised(chart.done_event(outer));
            if self.context.listening.contains(&(ROOT, &done))
                && self.holds(&self.regions.has_ended(chart, outer))
            {
                self.raise(done);
            }
        }
    }
}
