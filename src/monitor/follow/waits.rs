//! The log's time drives a machine's `wait` transitions.
//!
//! Each length of wait has a clock, which runs from when a transition of that length became enabled,
//! as in a time Petri net (Merlin and Farber 1976). The first to run out fires.

use smallvec::SmallVec;

use crate::engine::machine::{Label, Move};
use crate::model::{Machine, Trigger};
use crate::space::machine::simulation::{Call, Outcome, Simulation, Simulator};

/// The clock of a wait that is not enabled.
pub(super) const STOPPED: i64 = i64::MIN;

/// So many waits may fire between two calls of one key.
pub(super) const MOST_WAITS: u64 = 100_000_000;

pub(super) struct Waits(Vec<Wait>);

struct Wait {
    length: i64,
    call: Call,
    /// For each move, whether it enters anew a state that this wait leaves.
    is_restarted_by: Vec<bool>,
}

/// Why time could not pass.
pub(super) enum Trouble {
    Step(Outcome),
    TooMany,
}

fn restarts(machine: &Machine, taken: Move, length: i64) -> bool {
    let transition = machine.transition(taken.transition);
    let Some(target) = transition.target else { return false };
    let depth = transition.sources.iter().find(|it| it.leaf == taken.from).map_or(0, |it| it.depth);
    let waits = machine
        .transitions
        .iter()
        .filter(|it| matches!(it.trigger, Trigger::Wait(own) if own == length));
    let entered: Vec<_> =
        machine.arrivals(taken.from, target).into_iter().filter_map(|(_, stop)| stop).collect();
    waits.flat_map(|it| &it.sources).filter(|it| entered.contains(&it.leaf)).any(|source| {
        let stays_inside =
            |state| depth > source.depth && machine.lineage(taken.from).any(|it| it == state);
        source.written.is_some_and(|state| !stays_inside(state))
    })
}

impl Waits {
    pub fn new(simulation: &Simulation) -> Self {
        let (machine, mut waits) = (simulation.stage.machine, Vec::<Wait>::new());
        for &offer in &simulation.offers {
            if let Trigger::Wait(length) = machine.transition(offer.transition).trigger
                && waits.iter().all(|wait| wait.length != length)
            {
                let moves = simulation.automaton.moves.iter();
                let is_restarted_by =
                    moves.map(|&taken| restarts(machine, taken, length)).collect();
                waits.extend(Call::new(offer, &[]).map(|call| Wait {
                    length,
                    call,
                    is_restarted_by,
                }));
            }
        }
        // Of two that run out together, the longer describes more of the time.
        waits.sort_by_key(|wait| -wait.length);
        Self(waits)
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    /// Starts and stops the clocks after a step that took these moves at this time.
    pub fn wind(
        &self,
        simulator: &mut Simulator,
        variables: &[i64],
        clocks: &mut [i64],
        chain: &[Label],
        now: i64,
    ) {
        for (wait, clock) in self.0.iter().zip(clocks) {
            let mut trial = SmallVec::<[i64; 64]>::from_slice(variables);
            if simulator.step(&mut trial, &wait.call, None, &mut |_, _| {}) == Outcome::Refused {
                *clock = STOPPED;
            } else if *clock == STOPPED
                || chain.iter().any(|&label| wait.is_restarted_by[label as usize])
            {
                *clock = now;
            }
        }
    }

    #[inline]
    pub fn is_due(&self, clocks: &[i64], now: i64) -> bool {
        self.0
            .iter()
            .zip(clocks)
            .any(|(wait, &clock)| clock != STOPPED && now.saturating_sub(clock) >= wait.length)
    }

    /// Fires all that run out by `now`, and counts their moves.
    pub fn pass(
        &self,
        simulator: &mut Simulator,
        variables: &mut [i64],
        clocks: &mut [i64],
        now: i64,
        counts: &mut [u64],
    ) -> Result<(), Trouble> {
        // A wait that has changed nothing will change nothing until another does.
        let mut is_idle = SmallVec::<[bool; 8]>::from_elem(false, self.0.len());
        let catch_up =
            |clock: &mut i64, wait: &Wait, time: i64| *clock = time - (time - *clock) % wait.length;
        for _ in 0..MOST_WAITS {
            let running =
                self.0.iter().enumerate().filter(|&(at, _)| clocks[at] != STOPPED && !is_idle[at]);
            let due = running.map(|(at, wait)| (clocks[at].saturating_add(wait.length), at)).min();
            let Some((time, fired)) = due.filter(|&(time, _)| time <= now) else {
                let idle = self.0.iter().zip(clocks).zip(is_idle).filter(|(_, is_idle)| *is_idle);
                idle.for_each(|((wait, clock), _)| catch_up(clock, wait, now));
                return Ok(());
            };
            let before = SmallVec::<[i64; 64]>::from_slice(variables);
            match simulator.step(variables, &self.0[fired].call, None, &mut |_, _| {}) {
                Outcome::Taken => clocks[fired] = time,
                other => return Err(Trouble::Step(other)),
            }
            let chain = simulator.chain.clone();
            chain.iter().for_each(|&label| counts[label as usize] += 1);
            is_idle[fired] = *before == *variables;
            if !is_idle[fired] {
                // Waits of one track are other accounts of the same time, so this one has used theirs up.
                let is_alone = !simulator.simulation.stage.machine.has_regions();
                for ((wait, clock), is_idle) in self.0.iter().zip(&mut *clocks).zip(&mut is_idle) {
                    if is_alone {
                        *clock = STOPPED;
                    } else if *is_idle {
                        catch_up(clock, wait, time);
                    }
                    *is_idle = false;
                }
                self.wind(simulator, variables, clocks, &chain, time);
            }
        }
        Err(Trouble::TooMany)
    }
}
