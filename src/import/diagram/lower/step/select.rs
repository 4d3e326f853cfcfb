//! Which edges a trigger takes, and which states those leave.

use super::{Question, Run};
use crate::import::diagram::chart::{Edge, ROOT, Rivals, Trigger};
use crate::import::diagram::lower::regions::MAIN;
use crate::import::diagram::term::Term;

impl Run<'_> {
    /// Whether an eventless edge is as closed as it was when the chart came to rest before this step.
    fn is_still_closed(&self, edge: &Edge, guard: &Term) -> bool {
        let is_unchanged = |part: &Term| match part {
            Term::Variable(name) => {
                self.context.variables.0[name].is_tracked && !self.values.contains_key(name)
            }
            part => !matches!(part, Term::In(_)),
        };
        let has_stayed =
            self.stop != ROOT && !self.outcome.moves.contains_key(&self.regions.track[edge.source]);
        self.chart.settles_at_once
            && edge.trigger == Trigger::Auto
            && has_stayed
            && guard.parts().all(is_unchanged)
    }

    pub(super) fn first_open(&mut self, edges: &[usize]) -> Option<usize> {
        let asked_before = self.answers.len();
        let mut is_tracked = true;
        for &index in edges {
            let edge = &self.chart.edges[index];
            let Some(guard) = &edge.guard else { return Some(index) };
            is_tracked &= !self.context.variables.are_needed_by(edge);
            let refused = asked_before..self.answers.len();
            if !self.is_still_closed(edge, &guard.term) && self.holds(&guard.term) {
                if is_tracked
                    && self.context.exclusive.contains(&index)
                    && self.answers.len() > refused.end
                {
                    let refused = self.answers[refused]
                        .keys()
                        .filter(|found| matches!(found, Question::Holds(_)));
                    self.implied.extend(refused.cloned());
                }
                return Some(index);
            }
        }
        None
    }

    pub(super) fn branch(&mut self, choice: usize) -> Option<usize> {
        self.first_open(self.context.candidates.get(&(choice, &Trigger::Plain))?)
    }

    /// The edges that `trigger` takes. Of two that conflict, the inner wins, or else the earlier.
    pub(super) fn select(&mut self, trigger: &Trigger) -> Vec<usize> {
        let mut selected: Vec<usize> = Vec::new();
        for edge in self.offers(ROOT, trigger).into_iter().flatten() {
            let source = |edge: usize| self.chart.edges[edge].source;
            let leaves = |first: usize, second: usize| {
                // In SCXML, an edge that leaves no state conflicts with none.
                let is_exempt =
                    self.chart.rivals == Rivals::InOrder && self.chart.domain(second).is_none();
                !is_exempt
                    && self
                        .chart
                        .domain(first)
                        .is_some_and(|domain| self.chart.holds(domain, source(second)))
            };
            let conflicts = |other: &usize| leaves(edge, *other) || leaves(*other, edge);
            let yields = |other: &usize| self.chart.holds(source(*other), source(edge));
            if !selected.contains(&edge) && selected.iter().filter(|it| conflicts(it)).all(yields) {
                selected.retain(|other| !conflicts(other));
                selected.push(edge);
            }
        }
        selected
    }

    /// Whether a region is sure to have no eventless edge to take, since this step has not touched it.
    fn is_at_rest(&self, region: usize, trigger: &Trigger) -> bool {
        let Some(read) =
            self.context.quiet.get(&region).filter(|_| self.is_local && *trigger == Trigger::Auto)
        else {
            return false;
        };
        let tracks = self.outcome.moves.range(..self.regions.track_count);
        let mut moved =
            tracks.map(|(&track, _)| self.regions.slots[track].owner).chain([self.stop]);
        !moved.any(|state| self.chart.holds(region, state))
            && !read.iter().any(|&name| self.values.contains_key(name))
    }

    /// The states inside which an edge leaves everything. A minimal one may have none, or one in each region.
    pub(super) fn domains(&mut self, edge: usize) -> Vec<usize> {
        let Some(domain) = self.chart.domain(edge) else { return Vec::new() };
        if !self.chart.edges[edge].is_minimal {
            return vec![domain];
        }
        let (chart, targets) = (self.chart, self.targets(edge));
        let (mut domains, mut waiting) = (Vec::new(), vec![domain]);
        while let Some(state) = waiting.pop() {
            let toward = targets.iter().find_map(|&target| chart.child_toward(state, target));
            if toward.is_none() && !targets.iter().any(|&target| chart.holds(target, state)) {
                continue;
            }
            let active = self.active_children(state);
            match toward.or(self.regions.first_child(chart, state)) {
                Some(wanted) if !active.contains(&wanted) => domains.push(state),
                _ => waiting.extend(active.into_iter().rev()),
            }
        }
        domains
    }

    /// For the active leaves in `state`, the first open edge on the way up from each, if any.
    fn offers(&mut self, state: usize, trigger: &Trigger) -> Vec<Option<usize>> {
        let mut offers = Vec::new();
        for child in self.active_children(state) {
            if self.context.listening.contains(&(child, trigger))
                && !self.is_at_rest(child, trigger)
            {
                offers.extend(self.offers(child, trigger));
            } else {
                offers.push(None);
            }
        }
        if offers.is_empty() {
            offers.push(None);
        }
        // In UML an edge in any region hides those of the states around; in SCXML, only from itself.
        let is_hidden = match self.chart.rivals {
            Rivals::InOrder if !self.chart.is_xstate || *trigger == Trigger::Auto => {
                offers.iter().all(Option::is_some)
            }
            _ => offers.iter().any(Option::is_some),
        };
        if !is_hidden
            && let Some(edges) = self.context.candidates.get(&(state, trigger))
            && (state != ROOT || self.chart.is_running_in(self.current(MAIN)))
        {
            let own = self.first_open(edges);
            offers.iter_mut().for_each(|offer| *offer = offer.or(own));
        }
        offers
    }
}
