//! Where a test may end.
//!
//! A machine with final states ends every test in one, and a diagram promises no such thing. So a
//! dead end is final too, and if there may still be a state with no way to an end, none is final.

use rustc_hash::{FxHashMap, FxHashSet};

use super::regions::MAIN;
use super::route::Router;
use super::rules::Rule;
use super::step::Question;
use super::variables::Variables;
use crate::import::diagram::term::Term;

pub(super) fn finals(router: &Router, variables: &Variables, rules: &[Rule]) -> FxHashSet<usize> {
    let Router { chart, regions, start } = *router;
    let mut finals: FxHashSet<_> = (0..chart.states.len()).filter(|&it| chart.is_end(it)).collect();
    if finals.is_empty() {
        return finals;
    }
    let is_chosen = |question: &Question| match question {
        Question::Slot(slot) => *slot >= regions.track_count,
        Question::Holds(term) => {
            term.parts().all(|part| !matches!(part, Term::In(_)))
                && variables.inputs(term).count() == term.variables().count()
        }
    };
    let mut reached: FxHashSet<_> = start.get(&MAIN).copied().into_iter().collect();
    let (mut left, mut sure_sources) =
        (FxHashSet::default(), FxHashMap::<_, Vec<usize>>::default());
    for rule in rules {
        let Some(target) = rule.route.target.map(|stop| regions.outermost(chart, stop)) else {
            continue;
        };
        reached.insert(target);
        left.extend(
            rule.stops
                .iter()
                .map(|&stop| regions.outermost(chart, stop))
                .filter(|&it| it != target),
        );
        if rule.conditions.iter().all(|(question, _)| is_chosen(question)) {
            sure_sources.entry(target).or_default().extend(&rule.stops);
        }
    }
    finals.extend(
        reached.iter().filter(|&stop| !left.contains(stop) && regions.children[*stop].is_empty()),
    );
    let mut waiting: Vec<_> = finals.iter().copied().collect();
    while let Some(stop) = waiting.pop() {
        reached.remove(&stop);
        waiting.extend(sure_sources.remove(&stop).into_iter().flatten());
    }
    if reached.is_empty() { finals } else { FxHashSet::default() }
}
