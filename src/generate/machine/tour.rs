//! Suites that tour a machine until its states, transitions, pairs or prime paths are covered.

use super::goals::{GoalList, Goals};
use super::inputs::Checked;
use super::network::{Network, Walk, cost, cost_of};
use super::optimal::{self, Relaxation};
use super::replay::Replay;
use super::router::{Draft, Router};
use super::shortfall::{Shortfall, Shortfalls};
use super::{Allowance, Outcome, moth_flame, swarm};
use crate::diagnostic::Diagnostic;
use crate::engine::machine::Label;
use crate::model::Trigger;
use crate::options::{Criterion, Search};
use crate::space::machine::{Reach, Unfolding};
use crate::suite::Kept;

/// A criterion's goals, laid over as many configurations as they need.
pub(super) struct Tour<'a> {
    reach: &'a Reach<'a>,
    goals: Goals<'a>,
    unfolding: Unfolding<'a>,
    network: Network,
}

impl<'a> Tour<'a> {
    pub fn new(reach: &'a Reach, criterion: Criterion) -> Result<Self, Diagnostic> {
        let goals = Goals::new(reach, criterion);
        let (unfolding, network) = unfold(reach, &goals, Allowance::new(reach.job.options));
        if !network.has_tests() && network.horizon.is_none() {
            return Err(reach.no_test_fits());
        }
        Ok(Self { reach, goals, unfolding, network })
    }

    /// Whether the configurations that were unfolded hold a test for each goal that has one.
    pub fn is_enough(&self) -> bool {
        let is_settled = |goal| self.network.is_coverable[goal] || !self.goals.is_hopeful(goal);
        self.network.horizon.is_none()
            || self.network.has_tests() && (0..self.goals.len()).all(is_settled)
    }

    /// The kept tests that are still whole runs of the machine, and then tests for the goals that they
    /// leave. What they cover is struck from the network for good.
    pub fn extend(&mut self, kept: &[Kept]) -> Result<Outcome<'a>, Diagnostic> {
        let &mut Self { reach, ref goals, ref unfolding, ref mut network } = self;
        let allowance = Allowance::new(reach.job.options);
        let (mut outcome, mut is_covered) = (Outcome::default(), vec![false; goals.len()]);
        let mut uses = vec![0; reach.automaton.moves.len()];
        let mut checked = Checked::default();
        for test in kept {
            let mut replay = Replay::new(reach)?;
            let (mut steps, mut with_it) = (test.steps.iter(), checked.clone());
            if steps.all(|step| replay.keep(step, &mut uses, &mut with_it) == Ok(true))
                && replay.is_whole()
            {
                checked = with_it;
                let purpose = tally(reach, goals, &replay, &mut is_covered);
                outcome.add(replay, purpose);
            }
        }
        let (walks, lower_bound) = if outcome.replays.is_empty() {
            let (walks, lower_bound) = search(reach, goals, network, allowance);
            (walks, Some(lower_bound))
        } else {
            network.restrict(|goal| !is_covered[goal as usize]);
            let found =
                (!network.wanted.is_empty()).then(|| search(reach, goals, network, allowance));
            (found.unwrap_or_default().0, None)
        };

        let (mut steps, mut budget) = (0, allowance.work / 32);
        for walk in walks {
            if steps > allowance.most_steps {
                break;
            }
            steps += walk.len();
            let mut replay = Replay::new(reach)?;
            for arc in network.with_first_inputs(walk, goals.have_memory(), &mut budget) {
                let arc = unfolding.graph.arcs[network.arcs[arc as usize].origin as usize];
                let (from, step) =
                    (unfolding.tree.configuration(arc.from), unfolding.tree.step(arc));
                let inputs = reach.automaton.interpreter().inputs_of(from, &step);
                replay.take_checking(step, &inputs, &mut checked)?;
            }
            let purpose = tally(reach, goals, &replay, &mut is_covered);
            outcome.add(replay, purpose);
        }

        let coverage = &mut outcome.coverage;
        coverage.goals = goals.len() + goals.unlisted.as_ref().map_or(0, |rest| rest.count);
        coverage.covered = is_covered.iter().filter(|&&is_covered| is_covered).count();
        let (mut is_cut_short, mut shortfalls) = (goals.unlisted.is_some(), Shortfalls::new(reach));
        for goal in (0..goals.len()).filter(|&goal| !is_covered[goal]) {
            let shortfall = match () {
                () if !goals.is_hopeful(goal) => Shortfall::Unreached(goals.origin(goal)),
                () if network.is_coverable[goal] => Shortfall::TooManySteps,
                () if network.horizon.is_some() => Shortfall::TooManyConfigurations,
                () if network.is_met[goal] || network.is_cut_by_limit => Shortfall::NoEnd,
                () => Shortfall::Unreached(goals.origin(goal)),
            };
            is_cut_short |=
                matches!(shortfall, Shortfall::TooManySteps | Shortfall::TooManyConfigurations);
            shortfalls.report(shortfall, goals.name(goal), &goals.steps(goal), coverage);
        }
        // A bound on covering some of the goals would pass for one on covering all.
        is_cut_short |= !reach.is_exhaustive() && !coverage.open.is_empty();
        coverage.lower_bound = lower_bound.filter(|_| !is_cut_short);
        coverage.open.extend(goals.unlisted.clone());
        Ok(outcome)
    }
}

/// Unfolds the configurations nearest to the start until they hold a whole test for each goal.
fn unfold<'a>(reach: &'a Reach, goals: &Goals, allowance: Allowance) -> (Unfolding<'a>, Network) {
    let mut unfolding = reach.unfolding();
    unfolding.grow((allowance.work / 64) as usize);
    loop {
        let network = Network::of_configurations(reach, &unfolding.graph, goals);
        let is_settled = |goal| network.is_coverable[goal] || !goals.is_hopeful(goal);
        let is_enough = network.has_tests() && (0..goals.len()).all(is_settled);
        if is_enough || network.horizon.is_none() || network.is_full || !unfolding.grow(0) {
            return (unfolding, network);
        }
    }
}

/// The walks, and the least that any suite for the same goals can cost.
fn search(
    reach: &Reach,
    goals: &Goals,
    network: &Network,
    allowance: Allowance,
) -> (Vec<Walk>, u64) {
    // A criterion that has exploded gets no bound, and flows through so many goals would take minutes.
    if goals.unlisted.is_some() && reach.job.options.search == Search::Optimal {
        let mut router = Router::new(network, 4 * allowance.work, allowance.most_steps);
        return (router.complete(Draft::new(network), &mut |arcs| arcs[0]), 0);
    }
    // With regions, one step takes several transitions, so no walk through the states is a bound.
    let states = (!reach.machine.has_regions()).then(|| Network::of_states(reach, goals));
    let relaxation = Relaxation::new(network, states);
    let least = cost_of(relaxation.bound);
    let (walks, within) = match reach.job.options.search {
        Search::Optimal => optimal::search(network, &relaxation, allowance),
        Search::Firefly => (swarm::firefly(network, allowance), 0),
        Search::AntColony => (swarm::ant_colony(network, allowance), 0),
        Search::MothFlame => {
            let walks = moth_flame::search(network, reach.machine, allowance.most_steps);
            (Router::new(network, allowance.work, allowance.most_steps).split(walks), 0)
        }
    };
    // What holds within the network holds for the machine only if no cheaper test lies outside it.
    let labels = 0..reach.automaton.moves.len() as Label;
    let steps = labels.filter(|&label| !matches!(reach.transition(label).trigger, Trigger::Auto));
    let cheapest_step = steps.map(|label| cost(reach, &[label])).min().unwrap_or(0);
    let outside = match network.horizon {
        _ if !reach.is_exhaustive() => 0,
        Some(depth) => network.opening_cost + (u64::from(depth) + 1) * cheapest_step,
        None => u64::MAX,
    };
    (walks, least.max(cost_of(within).min(outside)))
}

/// Marks the goals that a test covers, and returns the transitions of the steps that add any.
fn tally(reach: &Reach, goals: &Goals, replay: &Replay, is_covered: &mut [bool]) -> Vec<Label> {
    let mut adds = |met: &mut GoalList| {
        met.drain(..)
            .filter(|&goal| !std::mem::replace(&mut is_covered[goal as usize], true))
            .count()
            > 0
    };
    let (mut met, mut purpose) = (GoalList::new(), Vec::new());
    let mut memory = goals.open(&reach.start.chain, &mut met);
    adds(&mut met);
    for chain in &replay.chains {
        memory = goals.follow(memory, chain, &mut met);
        purpose.extend(adds(&mut met).then_some(chain[0]));
    }
    purpose
}
