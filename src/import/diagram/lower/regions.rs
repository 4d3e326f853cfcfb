//! What says where a chart is: the active state of each region, and the memory of each history.
//!
//! As in a machine, the top level is a *track*, and so is each region. A track that is active rests
//! at one *stop*: a leaf or a parallel state.

use rustc_hash::FxHashSet;

use crate::import::diagram::chart::{Chart, Kind, ROOT};
use crate::import::diagram::term::Term;

pub(super) const MAIN: usize = 0;

/// What holds one state: the stop of a track, or a history's memory of one track.
pub(super) struct Slot {
    /// The region that starts the track, or the history state.
    pub owner: usize,
    pub track: usize,
    /// The root stands for "not active" and for "nothing remembered".
    pub values: Vec<usize>,
    /// Its value before the chart starts.
    pub resting: usize,
}

pub(super) struct Regions {
    /// The real states in each state.
    pub children: Vec<Vec<usize>>,
    pub outgoing: Vec<Vec<usize>>,
    /// Each state's start marker.
    pub initial: Vec<Option<usize>>,
    pub track: Vec<usize>,
    /// The tracks, and after them the memories.
    pub slots: Vec<Slot>,
    pub track_count: usize,
    /// The memories that are written when each state is left.
    pub memories: Vec<Vec<usize>>,
    /// Whether anything happens on leaving a state or one inside it.
    pub has_exit_work: Vec<bool>,
    /// The leaves in which no step ends.
    pub passed: FxHashSet<usize>,
}

impl Regions {
    pub fn of(chart: &Chart) -> Self {
        let count = chart.states.len();
        let mut regions = Self {
            children: chart.children(),
            outgoing: chart.outgoing(),
            initial: vec![None; count],
            track: vec![MAIN; count],
            slots: vec![Slot { owner: ROOT, track: MAIN, values: Vec::new(), resting: ROOT }],
            track_count: 0,
            memories: vec![Vec::new(); count],
            has_exit_work: vec![false; count],
            passed: FxHashSet::default(),
        };
        regions.assign_tracks(chart, ROOT);
        regions.track_count = regions.slots.len();
        for (index, state) in chart.states.iter().enumerate() {
            if let Kind::History { is_deep } = state.kind {
                regions.add_memories(chart, index, is_deep);
            }
        }
        for (index, state) in chart.states.iter().enumerate() {
            if !state.exit.is_empty() || !regions.memories[index].is_empty() {
                chart.lineage(index).for_each(|outer| regions.has_exit_work[outer] = true);
            }
        }
        regions
    }

    fn assign_tracks(&mut self, chart: &Chart, state: usize) {
        let track = self.track[state];
        let mut real = Vec::new();
        for child in std::mem::take(&mut self.children[state]) {
            self.track[child] = track;
            let kind = chart.states[child].kind;
            if kind == Kind::Initial && !self.outgoing[child].is_empty() {
                self.initial[state] = Some(child);
            }
            if !kind.is_real() {
                continue;
            }
            if chart.states[state].kind == Kind::Parallel {
                let track = self.slots.len();
                self.track[child] = track;
                self.slots.push(Slot { owner: child, track, values: Vec::new(), resting: ROOT });
            }
            real.push(child);
            self.assign_tracks(chart, child);
        }
        if real.is_empty() || chart.states[state].kind == Kind::Parallel {
            self.slots[track].values.push(state);
        }
        self.children[state] = real;
    }

    pub fn pass_through(&mut self, leaves: Vec<usize>) {
        self.passed.extend(leaves);
        for track in &mut self.slots[..self.track_count] {
            track.values.retain(|stop| !self.passed.contains(stop));
        }
    }

    pub fn is_stop(&self, state: usize) -> bool {
        self.children[state].first().is_none_or(|&child| self.track[child] != self.track[state])
    }

    /// The condition that a state, or each of its regions, is in a final state.
    pub fn has_ended(&self, chart: &Chart, state: usize) -> Term {
        let children = self.children[state].iter().copied();
        match chart.states[state].kind {
            Kind::Final => Term::Bool(true),
            Kind::Parallel => Term::all(children.map(|region| self.has_ended(chart, region))),
            _ => Term::any(
                children.filter(|&child| chart.states[child].kind == Kind::Final).map(Term::In),
            ),
        }
    }

    /// The track of the parallel state that a track is a region of.
    pub fn outer_track(&self, chart: &Chart, track: usize) -> Option<usize> {
        (track != MAIN).then(|| self.track[chart.states[self.slots[track].owner].parent])
    }

    /// The stop of the top level that is a stop or a region, or holds it.
    pub fn outermost(&self, chart: &Chart, state: usize) -> usize {
        chart.lineage(state).find(|&outer| self.track[outer] == MAIN).unwrap_or(ROOT)
    }

    /// A state, and each around it in its own track.
    pub fn lineage(&self, chart: &Chart, state: usize) -> impl Iterator<Item = usize> {
        chart.lineage(state).take_while(move |&outer| self.track[outer] == self.track[state])
    }

    /// The child that is entered with `state`, or the first if that depends on anything.
    pub fn first_child(&self, chart: &Chart, state: usize) -> Option<usize> {
        let inner = if self.is_stop(state) { &[] } else { &self.children[state][..] };
        let target = self.initial[state].and_then(|marker| self.sole_target(chart, marker));
        let marked = target.and_then(|target| chart.child_toward(state, target));
        marked.filter(|child| inner.contains(child)).or(inner.first().copied())
    }

    /// Where a marker leads, if it has one arrow, which does nothing else.
    fn sole_target(&self, chart: &Chart, marker: usize) -> Option<usize> {
        let [edge] = self.outgoing[marker][..] else { return None };
        let edge = &chart.edges[edge];
        let [target] = edge.targets[..] else { return None };
        edge.guard.is_none().then_some(target)
    }

    fn add_memories(&mut self, chart: &Chart, history: usize, is_deep: bool) {
        let parent = chart.states[history].parent;
        let own = self.track[parent];
        let inside = |&track: &usize| match track == own {
            true => !self.is_stop(parent) || self.children[parent].is_empty(),
            false => chart.holds(parent, self.slots[track].owner),
        };
        let tracks: Vec<_> = match chart.states[parent].kind {
            _ if is_deep => (0..self.track_count).filter(inside).collect(),
            Kind::Parallel => Vec::new(),
            _ => vec![own],
        };
        for &track in &tracks {
            let mut values =
                if is_deep { &self.slots[track].values } else { &self.children[parent] }.clone();
            values.retain(|&state| chart.holds(parent, state));
            // A memory that starts at the default needs no value for "nothing yet".
            let default = self.default_of(chart, history, &values).filter(|_| tracks.len() == 1);
            if default.is_none() {
                values.insert(0, ROOT);
            }
            self.memories[parent].push(self.slots.len());
            self.slots.push(Slot {
                owner: history,
                track,
                values,
                resting: default.unwrap_or(ROOT),
            });
        }
    }

    /// The one of `values` that an empty history leads to, if nothing happens on the way.
    fn default_of(&self, chart: &Chart, history: usize, values: &[usize]) -> Option<usize> {
        let has_arrow = !self.outgoing[history].is_empty();
        let mut marker =
            if has_arrow { history } else { self.initial[chart.states[history].parent]? };
        loop {
            let target = self.sole_target(chart, marker)?;
            let is_idle = chart.edges[self.outgoing[marker][0]].effects.is_empty();
            let leads_in = target != chart.states[marker].parent
                && chart.holds(chart.states[marker].parent, target);
            if !is_idle || !leads_in || values.contains(&target) {
                return (is_idle && leads_in).then_some(target);
            }
            marker = self.initial[target]?;
        }
    }
}
