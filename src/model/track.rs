//! Which states of a machine are active together, and how a transition changes that.
//!
//! The machine's top level is a *track*, and so is each region. A track that is active rests at one
//! *stop*: a leaf, or a parallel state, whose regions are then active too. The rules for leaving and
//! entering are those of Harel's statecharts, as W3C's SCXML states them.

use smallvec::SmallVec;

use super::{Machine, StateId};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Track {
    /// The parallel state that it is a region of, unless it is the top level.
    pub owner: Option<StateId>,
    pub initial: StateId,
}

/// For each track, its stop if it is active.
pub(crate) type Stops = SmallVec<[Option<StateId>; 2]>;

/// Tracks with their new stops, or with none if they are left.
pub(crate) type Arrivals = SmallVec<[(usize, Option<StateId>); 1]>;

impl Machine {
    pub fn has_regions(&self) -> bool {
        self.tracks.len() > 1
    }

    pub fn is_stop(&self, state: StateId) -> bool {
        self[state].children.is_empty() || self[state].is_parallel
    }

    /// The stops of a state's own track that lie in it.
    pub fn stops_in(&self, state: StateId) -> Vec<StateId> {
        match self.is_stop(state) {
            true => vec![state],
            false => self[state].children.iter().flat_map(|&child| self.stops_in(child)).collect(),
        }
    }

    pub fn stops_of(&self, track: usize) -> impl Iterator<Item = StateId> {
        let states = (0..self.states.len()).map(StateId);
        states.filter(move |&state| self[state].track == track && self.is_stop(state))
    }

    /// The stop at which entering a state comes to rest.
    pub fn entered(&self, state: StateId) -> StateId {
        std::iter::successors(Some(state), |&state| self[state].initial).last().unwrap_or(state)
    }

    /// The tracks of a stop's regions.
    pub fn regions(&self, stop: StateId) -> impl Iterator<Item = usize> {
        self[stop].children.iter().map(|&region| self[region].track)
    }

    /// A stop, and then each parallel state around it.
    fn stops_around(&self, stop: StateId) -> impl Iterator<Item = StateId> {
        std::iter::successors(Some(stop), |&inner| self.tracks[self[inner].track].owner)
    }

    /// The stop of the top level that a stop lies in.
    pub fn outermost(&self, stop: StateId) -> StateId {
        self.stops_around(stop).last().unwrap_or(stop)
    }

    /// What changes on the way from one stop to another. A track that is left and entered again is
    /// listed twice, and the later entry counts.
    pub fn arrivals(&self, from: StateId, target: StateId) -> Arrivals {
        let way: SmallVec<[_; 2]> = self.stops_around(target).collect();
        let beside = |left: StateId| way.iter().find(|&&it| self[it].track == self[left].track);
        let shared = self.stops_around(from).find_map(|left| Some((left, *beside(left)?)));
        let (left, entered) = shared.expect("every stop lies in the top level");
        let mut arrivals = Arrivals::new();
        self.leave(left, &mut arrivals);
        self.enter(entered, &way, &mut arrivals);
        arrivals
    }

    fn leave(&self, stop: StateId, arrivals: &mut Arrivals) {
        for track in self.regions(stop) {
            arrivals.push((track, None));
            self.stops_of(track).for_each(|inner| self.leave(inner, arrivals));
        }
    }

    /// A region is entered at its initial state, unless the way to the target leads through it.
    fn enter(&self, stop: StateId, way: &[StateId], arrivals: &mut Arrivals) {
        arrivals.push((self[stop].track, Some(stop)));
        for track in self.regions(stop) {
            let on_way = way.iter().copied().find(|&it| self[it].track == track);
            self.enter(on_way.unwrap_or(self.tracks[track].initial), way, arrivals);
        }
    }

    pub fn initial_stops(&self) -> Stops {
        let (mut stops, mut arrivals) =
            (smallvec::smallvec![None; self.tracks.len()], Arrivals::new());
        self.enter(self.initial, &[], &mut arrivals);
        arrivals
            .into_iter()
            .for_each(|(track, stop)| Stops::as_mut_slice(&mut stops)[track] = stop);
        stops
    }

    pub fn is_active(&self, state: StateId, stops: &[Option<StateId>]) -> bool {
        stops[self[state].track].is_some_and(|stop| self.lineage(stop).any(|it| it == state))
    }

    pub fn has_finals(&self) -> bool {
        self.states.iter().any(|state| state.is_final)
    }

    /// Whether an active stop is final. A parallel state is, once each of its regions that has a
    /// final state is in one.
    pub fn is_done(&self, stop: StateId, stops: &[Option<StateId>]) -> bool {
        let mut ending = self.regions(stop).filter(|&track| self.can_finish(track)).peekable();
        let is_done = |track: usize| stops[track].is_some_and(|inner| self.is_done(inner, stops));
        self[stop].is_final || ending.peek().is_some() && ending.all(is_done)
    }

    fn can_finish(&self, track: usize) -> bool {
        let can_finish = |stop| self.regions(stop).any(|inner| self.can_finish(inner));
        self.stops_of(track).any(|stop| self[stop].is_final || can_finish(stop))
    }

    /// "Idle", or with regions "Closed, Counting".
    pub fn spell_stops(&self, stops: &[Option<StateId>]) -> String {
        let leaves = stops.iter().flatten().filter(|&&stop| self[stop].children.is_empty());
        leaves.map(|&leaf| self[leaf].header.name.as_str()).collect::<Vec<_>>().join(", ")
    }
}
