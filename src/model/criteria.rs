//! Which criteria hold for a block: those of the command line, else its own, else its file's.

use super::{ActionId, Job, Machine};
use crate::diagnostic::Span;
use crate::options::{Criterion, Search};

impl Job<'_> {
    fn given_criteria(self) -> Vec<Criterion> {
        self.options.cover.iter().chain(&self.options.also_cover).copied().collect()
    }

    fn file_criteria(self, place: Span) -> Vec<Criterion> {
        self.model.covers.get(&place.source).cloned().unwrap_or_default()
    }

    /// Never empty, without repeats, and in the enum's order. `mcdc` is `transitions` here.
    pub fn machine_criteria(self, machine: &Machine) -> Vec<Criterion> {
        let levels = [
            self.given_criteria(),
            machine.criteria.clone(),
            self.file_criteria(machine.header.span),
        ];
        let nearest = levels.into_iter().find(|level| !level.is_empty());
        let for_machines = |own| if own == Criterion::Mcdc { Criterion::Transitions } else { own };
        // The other searches make tours, so naming one asks for a tour.
        let is_tour = self.options.search != Search::default();
        let default = if is_tour { Criterion::Transitions } else { Criterion::Faults };
        let mut criteria: Vec<_> =
            nearest.unwrap_or(vec![default]).into_iter().map(for_machines).collect();
        criteria.sort_unstable();
        criteria.dedup();
        criteria
    }

    /// The one criterion that a machine's tour meets.
    pub fn tour_criterion(self, machine: &Machine) -> Criterion {
        let mut criteria = self.machine_criteria(machine).into_iter();
        criteria.rfind(|&it| it != Criterion::Faults).unwrap_or(Criterion::Transitions)
    }

    /// `Faults` or `Mcdc`, which `transitions` means here. The others speak only of machines. The
    /// files that count are those of the requirements, and then that of the action.
    pub fn requirement_criterion(self, action: ActionId) -> Criterion {
        let action = &self.model[action];
        let places = action.requirements.iter().map(|&id| self.model[id].header.span);
        let files = places.chain([action.header.span]).map(|place| self.file_criteria(place));
        let of_level = |level: Vec<Criterion>| {
            let is_minimal =
                level.contains(&Criterion::Mcdc) || level.contains(&Criterion::Transitions);
            let faults = level.contains(&Criterion::Faults).then_some(Criterion::Faults);
            faults.or(is_minimal.then_some(Criterion::Mcdc))
        };
        [self.given_criteria()]
            .into_iter()
            .chain(files)
            .find_map(of_level)
            .unwrap_or(Criterion::Faults)
    }

    /// How many steps a machine's random walk has, if it has one.
    pub fn walk(self, machine: &Machine) -> Option<u64> {
        self.options.walk.or(machine.walk).filter(|&steps| steps > 0)
    }
}
