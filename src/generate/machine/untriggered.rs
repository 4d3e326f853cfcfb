//! Transitions that say they cover a requirement, though no test can show it there.

use rustc_hash::FxHashSet;

use super::Replay;
use crate::engine::machine::Label;
use crate::model::{Expression, Transition};
use crate::options::Criterion;
use crate::space::machine::Reach;
use crate::suite::{Coverage, Suite, Untriggered};

/// Those that no test can take. One that the criterion does not ask for is not among them.
pub(super) fn untaken<'r>(
    reach: &Reach,
    criterion: Criterion,
    replays: impl Iterator<Item = &'r Replay<'r>>,
    coverage: &Coverage,
) -> Vec<Untriggered> {
    let moves = &reach.automaton.moves;
    let chains = replays.flat_map(|replay| &replay.chains);
    let mut is_taken = vec![false; reach.machine.transitions.len() + reach.machine.idles.len()];
    for &label in chains.chain([&reach.start.chain]).flatten() {
        is_taken[moves[label as usize].transition] = true;
    }
    let open: FxHashSet<_> = coverage.open.iter().flat_map(|goal| &goal.covers).collect();
    let (may_end, mut found) = (reach.may_end(), Vec::new());
    let is_dead = |label: Label| !reach.may_fire(label) || !may_end[moves[label as usize].to.0];
    let is_asked_for = !matches!(criterion, Criterion::States | Criterion::Paths);
    for (index, transition) in reach.machine.transitions.iter().enumerate() {
        if !is_taken[index] {
            let is_dead = reach.labels_of(index).all(is_dead);
            let each = of(reach, transition, "no test takes the transition");
            found.extend(
                each.filter(|it| is_dead || is_asked_for && !open.contains(&it.requirement)),
            );
        }
    }
    found
}

/// Those with an `expect` that the variables and inputs settle wherever a test takes them.
pub(super) fn unchecked<'a>(
    reach: &Reach<'a>,
    suite: &Suite,
) -> Vec<(&'a Transition, &'a Expression)> {
    let steps = || suite.tests.iter().flat_map(|test| &test.steps);
    let claiming = || steps().filter(|step| !step.covers.is_empty());
    let mut unchecked: FxHashSet<_> = claiming().map(|step| step.span).collect();
    for step in claiming().filter(|step| step.expect.iter().any(|it| !it.covers.is_empty())) {
        unchecked.remove(&step.span);
    }
    let claims = reach.machine.transitions.iter().filter(|it| !it.covers.is_empty());
    let claims = claims.filter(|transition| unchecked.contains(&transition.span));
    let checks = claims.filter_map(|transition| Some((transition, transition.expect.as_ref()?)));
    checks.filter(|(_, check)| check.named().next().is_some()).collect()
}

/// One for each requirement that the transition covers.
pub(super) fn of(
    reach: &Reach,
    transition: &Transition,
    shortfall: &str,
) -> impl Iterator<Item = Untriggered> {
    transition.covers.iter().map(move |&requirement| Untriggered {
        requirement,
        reason: format!("{shortfall} on line {}", reach.job.sources.line(transition.span)),
        is_whole: false,
        waiver: transition.waiver.clone().or(reach.job.model[requirement].waiver.clone()),
    })
}
