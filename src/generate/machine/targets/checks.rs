//! Numbers each distinct set of checks, and finds the pairs of sets that no system could both meet.

use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxBuildHasher;

use super::table::{Promise, Promises};
use crate::model::{ActionId, Expression, Job, Place, Value};
use crate::solve::Answer;
use crate::space::Inquiry;

/// How often the solver is asked, where checks are more than `x == constant`.
const MOST_QUESTIONS: usize = 2000;

/// What a set of checks says.
#[derive(Default, PartialEq, Eq, Hash)]
struct Meaning {
    /// That whose outputs they read, if they read any.
    action: Option<ActionId>,
    constants: Vec<(Place, Value)>,
    /// The others as they are spelt.
    others: Vec<String>,
}

pub(super) struct Checks<'a> {
    job: Job<'a>,
    sets: IndexMap<Meaning, Vec<Expression>, FxBuildHasher>,
    /// Whether the promises will know of every clash.
    is_exact: bool,
}

impl<'a> Checks<'a> {
    pub fn new(job: Job<'a>) -> Self {
        Self { job, sets: IndexMap::from_iter([Default::default()]), is_exact: true }
    }

    /// `action` is that of the step that they are checked after.
    pub fn promise<'e>(
        &mut self,
        action: Option<ActionId>,
        conditions: impl IntoIterator<Item = &'e Expression>,
    ) -> Promise {
        let (mut meaning, mut kept) = (Meaning::default(), Vec::new());
        for check in conditions.into_iter().flat_map(Expression::conjuncts) {
            // The solver knows a structure only up to some size, and nothing of earlier steps.
            let is_opaque = |part: &Expression| {
                part.scalar.shape().is_some()
                    || part
                        .place()
                        .is_some_and(|it| !matches!(it, Place::Output(_) | Place::Observation(_)))
            };
            match check.fixed() {
                _ if check.truth().is_some() => continue,
                Some(constant) => meaning.constants.push(constant),
                None => meaning.others.push(check.spell(self.job.model)),
            }
            if check.named().any(|place| matches!(place, Place::Output(_))) {
                meaning.action = action;
            }
            if check.walk().any(is_opaque) {
                self.is_exact &= check.fixed().is_some();
            } else {
                kept.push(check);
            }
        }
        meaning.constants.sort_by_key(|&(place, _)| place);
        meaning.others.sort_unstable();
        let entry = self.sets.entry(meaning);
        let index = entry.index();
        entry.or_insert_with(|| kept.into_iter().cloned().collect());
        index as Promise
    }

    /// Also says whether it knows of every clash.
    pub fn finish(mut self) -> (Promises, bool) {
        let (mut places, mut values) = (IndexSet::new(), IndexSet::new());
        let mut promises = Promises::default();
        for meaning in self.sets.keys() {
            let each = meaning.constants.iter().map(|(place, value)| {
                (places.insert_full(place).0 as u32, values.insert_full(value).0 as u32)
            });
            promises.constants.push(each.collect());
        }
        let sets = || (0..).zip(&self.sets).skip(1);
        let mut questions = 0;
        'asking: for (one, (meaning, own)) in sets().filter(|(_, (it, _))| !it.others.is_empty()) {
            for (other, (theirs, checks)) in sets() {
                let is_of_another_call =
                    meaning.action.zip(theirs.action).is_some_and(|(a, b)| a != b);
                let is_asked = other <= one && !theirs.others.is_empty();
                let read = || own.iter().flat_map(Expression::named);
                let shares =
                    checks.iter().flat_map(Expression::named).any(|it| read().any(|own| own == it));
                if is_of_another_call || is_asked || !shares || promises.clash(one, other) {
                    continue;
                }
                questions += 1;
                if questions > MOST_QUESTIONS {
                    self.is_exact = false;
                    break 'asking;
                }
                match ask(
                    self.job,
                    meaning.action.or(theirs.action),
                    own.iter().chain(checks).collect(),
                ) {
                    Answer::None(_) => {
                        _ = promises.refuted.insert((one.min(other), one.max(other)))
                    }
                    Answer::Witness(_) => {}
                    Answer::Unknown => self.is_exact = false,
                }
            }
        }
        (promises, self.is_exact)
    }
}

/// Whether some reply within the declared types meets all the checks.
fn ask(job: Job, action: Option<ActionId>, checks: Vec<&Expression>) -> Answer {
    let mut inquiry = Inquiry::new(job, &checks, |place| job.model.type_in_call(action, place));
    inquiry.solver.budget /= 100;
    let wanted: Vec<_> = checks.iter().map(|check| inquiry.holds(check)).collect();
    inquiry.solver.solve(&wanted)
}
