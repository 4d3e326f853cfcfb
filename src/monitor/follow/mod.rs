//! Judges a log's calls by a machine, for each key apart.
//!
//! A key is a row of words: the machine's variables and a clock for each length of wait. Each call is
//! one step of a simulation on that row, so memory grows with the keys alone.

mod explain;
mod plan;
mod waits;

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::sync::Arc;

use rustc_hash::FxHashMap;

pub(super) use plan::{Compiled, Plan};

use super::explain::Finding;
use super::judge::{Judge, Moment, TOO_MANY};
use super::{Exercise, Failure, FailureKind, RuleVerdict, Settings, Unseen};
use crate::diagnostic::counted;
use crate::ir::Texts;
use crate::log::{Position, Sink, Stop};
use crate::model::{Place, RETURNS, RequirementId};
use crate::options::Limit;
use crate::space::machine::simulation::{Call, Outcome, Simulator};
use crate::syntax::spell_string;
use explain::Account;
use plan::CallPlan;
use waits::STOPPED;

/// Strings are swept once they take this many bytes, or twice what they did after the last sweep.
const LEAST_SWEPT: usize = 4 << 20;

/// The rules that have obligations, and those that follow a machine.
pub(super) struct Panel<'a> {
    pub judge: Judge<'a>,
    pub followers: Vec<Follower<'a>>,
}

impl Sink for Panel<'_> {
    fn foresee<'r>(&mut self, events: impl Iterator<Item = (usize, &'r [i64])>, texts: &Texts) {
        self.judge.foresee(events, texts);
    }

    #[inline(always)]
    fn event(
        &mut self,
        kind: usize,
        row: &[i64],
        position: Position,
        texts: &Texts,
    ) -> Result<(), Stop> {
        for follower in &mut self.followers {
            if let Some(call) = &follower.plan.calls[kind] {
                follower.take(call, row, position, texts);
                if follower.rows.len() > follower.most_words {
                    return Err(follower.too_many_keys(position));
                }
            }
        }
        self.judge.event(kind, row, position, texts)
    }

    fn restart(&mut self) -> Result<(), Stop> {
        self.followers.iter_mut().for_each(Follower::forget_keys);
        self.judge.restart()
    }
}

pub(super) struct Follower<'a> {
    plan: &'a Plan<'a>,
    simulator: Simulator<'a>,
    sweep_size: usize,
    /// A key's symbol is its number. One that is no string goes by its digits.
    keys: Texts,
    /// For each key: its variables, its clocks, and last whether it is still judged.
    rows: Vec<i64>,
    fresh: Vec<i64>,
    /// What `rows` has at the limit of keys.
    most_words: usize,
    /// For each key that has stopped with a finding that is kept, the index of that.
    stopped: FxHashMap<usize, usize>,
    call: Option<Call>,
    own_row: Vec<i64>,
    tally: Tally,
    /// Each with how many later calls of its key there were.
    findings: Vec<(Finding, u64)>,
    most_kept: u64,
    news: Option<Vec<Finding>>,
}

#[derive(Default)]
struct Tally {
    passed: u64,
    failed: u64,
    pending: u64,
    unjudged: u64,
    keys: u64,
    /// By move.
    taken: Vec<u64>,
    /// By spot, the positions of the requirements that have not applied there yet.
    untriggered: Vec<Vec<usize>>,
    triggered: BTreeSet<RequirementId>,
    blamed: BTreeSet<RequirementId>,
    /// For each observation, whether some record has it.
    observed: Vec<bool>,
    /// The first record that was taken to have raised because it has no outputs, and whether another
    /// names its exception.
    first_unnamed: Option<Moment>,
    has_named: bool,
}

impl<'a> Follower<'a> {
    pub fn new(plan: &'a Plan<'a>, constants: &Arc<Texts>, settings: &Settings) -> Self {
        let mut simulator = Simulator::new(&plan.simulation);
        simulator.texts = Cow::Owned(Texts::over(constants.clone()));
        // A machine that goes wrong before its first step has no row, and judges nothing.
        let mut fresh = simulator.start(None, &mut |_, _| {}).map_or(Vec::new(), |it| it.to_vec());
        let is_judged = !fresh.is_empty();
        fresh.resize(plan.simulation.width(), 0);
        fresh.extend(std::iter::repeat_n(STOPPED, plan.waits.count()).chain([is_judged.into()]));
        let tally = Tally {
            taken: vec![0; plan.simulation.automaton.moves.len()],
            untriggered: plan
                .triggers
                .iter()
                .map(|(all, _)| Vec::from_iter(0..all.len()))
                .collect(),
            observed: vec![false; plan.observations.len()],
            ..Tally::default()
        };
        let (keys, rows, stopped, call, own_row, findings) = Default::default();
        let (most_kept, news) = (settings.max_failures as u64, settings.follow.map(|_| Vec::new()));
        let most_keys = plan.job.options.limit(Limit::Keys).max(1) as usize;
        Self {
            plan,
            simulator,
            most_words: most_keys.saturating_mul(fresh.len()),
            sweep_size: LEAST_SWEPT,
            keys,
            rows,
            fresh,
            stopped,
            call,
            own_row,
            tally,
            findings,
            most_kept,
            news,
        }
    }

    #[cold]
    fn too_many_keys(&self, position: Position) -> Stop {
        let (limit, line) = (self.plan.job.options.limit(Limit::Keys), position.line());
        let message = format!("the log has had more than {limit} keys by line {line}");
        let problem = TOO_MANY.at(self.plan.follow.span, message);
        problem.here("each has a machine of its own").hint(Limit::Keys.hint()).into()
    }

    fn forget_keys(&mut self) {
        self.keys.clear();
        self.rows.clear();
        self.stopped.clear();
    }

    /// The number of a record's key. A new one gets its row.
    #[inline]
    fn key(&mut self, call: &CallPlan, row: &[i64], texts: &Texts) -> usize {
        let key = match call.key {
            Some((word, true)) => self.keys.intern(texts.get(row[word])),
            Some((word, false)) => self.keys.intern(itoa::Buffer::new().format(row[word])),
            None => 0,
        } as usize;
        if self.rows.len() == key * self.fresh.len() {
            self.rows.extend_from_slice(&self.fresh);
            self.tally.keys += 1;
            let (variables, rest) =
                self.rows[key * self.fresh.len()..].split_at_mut(self.plan.simulation.width());
            if rest.last() != Some(&0) {
                self.plan.waits.wind(&mut self.simulator, variables, rest, &[], row[0]);
            }
        }
        key
    }

    #[inline(never)]
    fn take(&mut self, call: &CallPlan, row: &[i64], position: Position, texts: &Texts) {
        let (key, width) = (self.key(call, row, texts), self.fresh.len());
        if self.rows[(key + 1) * width - 1] == 0 {
            self.tally.unjudged += 1;
            self.stopped.get(&key).inspect(|&&finding| self.findings[finding].1 += 1);
            return;
        }
        let at = Moment { time: row[0], position };
        let is_blank =
            |(word, is_string): (usize, bool)| is_string && texts.get(row[word]).is_empty();
        let judged = if call.key.is_some_and(is_blank) {
            Err(Account::of_blank_key(self.plan))
        } else if call.strings.is_empty() {
            self.step(call, key, row, at)
        } else {
            let mut own = std::mem::take(&mut self.own_row);
            own.clear();
            own.extend_from_slice(row);
            self.sweep_if_due();
            let adopted = self.simulator.texts.to_mut();
            call.strings.iter().for_each(|&word| own[word] = adopted.adopt(own[word], texts));
            let judged = self.step(call, key, &own, at);
            self.own_row = own;
            judged
        };
        if let Err(account) = judged {
            self.stop(call, key, at, *account);
        }
    }

    fn sweep_if_due(&mut self) {
        let texts = self.simulator.texts.to_mut();
        if texts.size() > self.sweep_size {
            texts.sweep(self.rows.iter().copied());
            self.sweep_size = LEAST_SWEPT.max(2 * texts.size() + size_of_val(&self.rows[..]));
        }
    }

    #[inline]
    fn step(
        &mut self,
        call: &CallPlan,
        key: usize,
        row: &[i64],
        at: Moment,
    ) -> Result<(), Box<Account>> {
        let Self { plan, simulator, tally, .. } = self;
        let width = self.fresh.len();
        let (variables, clocks) =
            self.rows[key * width..(key + 1) * width - 1].split_at_mut(plan.simulation.width());
        if plan.waits.is_due(clocks, at.time) {
            // What was observed before time passed says nothing of afterwards.
            plan.observations
                .iter()
                .filter_map(|(.., old)| old.last())
                .for_each(|&is_known| variables[is_known] = 0);
            let passed = plan.waits.pass(simulator, variables, clocks, at.time, &mut tally.taken);
            passed.map_err(|trouble| Account::of_wait(plan, simulator, variables, trouble))?;
        }
        call.observed.iter().for_each(|transfer| transfer.apply(row, variables));
        if let Some(cue) = call.cue {
            let made = self.call.get_or_insert_with(|| Call {
                cue,
                inputs: Default::default(),
                has_given: false,
            });
            made.cue = cue;
            made.inputs.clear();
            made.inputs.extend_from_slice(&call.blank_inputs);
            call.inputs.iter().for_each(|transfer| transfer.apply(row, &mut made.inputs));
            if let Some(ending) = &call.ending {
                tally.has_named |= made.inputs[ending.input] != RETURNS;
                if let Some(only) = ending.unnamed.filter(|_| !tally.has_named)
                    && ending.flags.iter().all(|&flag| made.inputs[flag] == 0)
                {
                    made.inputs[ending.input] = only;
                    tally.first_unnamed.get_or_insert(at);
                }
                if made.inputs[ending.input] != RETURNS {
                    ending.flags.iter().for_each(|&flag| made.inputs[flag] = 0);
                }
            }
            match simulator.step(variables, made, None, &mut |_, _| {}) {
                Outcome::Taken => tally.count(plan, simulator),
                other => {
                    return Err(Account::of_call(plan, simulator, variables, (call, made), other));
                }
            }
            plan.follow.followed.flags.iter().for_each(|&flag| variables[flag] = 0);
        }
        call.recalled.iter().for_each(|transfer| transfer.apply(row, variables));
        for ((_, now, old), is_observed) in plan.observations.iter().zip(&mut tally.observed) {
            old.iter().zip(now).for_each(|(&old, &now)| variables[old] = variables[now]);
            *is_observed |= std::mem::take(&mut variables[now[now.len() - 1]]) != 0;
        }
        if !clocks.is_empty() && call.cue.is_some() {
            let chain = simulator.chain.clone();
            plan.waits.wind(simulator, variables, clocks, &chain, at.time);
        }
        Ok(())
    }

    #[cold]
    fn stop(&mut self, call: &CallPlan, key: usize, at: Moment, account: Account) {
        let (plan, tally) = (self.plan, &mut self.tally);
        self.rows[(key + 1) * self.fresh.len() - 1] = 0;
        let count = if account.kind == FailureKind::Pending {
            &mut tally.pending
        } else {
            &mut tally.failed
        };
        *count += 1;
        let is_kept = *count <= self.most_kept;
        tally.blamed.extend(&account.blamed);
        let whose = plan.follow.per.as_ref().zip(call.key).map(|(name, (_, is_string))| {
            let text = self.keys.get(key as i64);
            format!("for {name} {}, ", if is_string { spell_string(text) } else { text.to_owned() })
        });
        let finding = Finding::plain(
            plan.rule,
            account.kind,
            whose.unwrap_or_default() + &account.message,
            account.clause,
            at,
        );
        self.news
            .iter_mut()
            .filter(|_| finding.kind != FailureKind::Pending)
            .for_each(|news| news.push(with_sequel(plan, finding.clone(), None)));
        if is_kept {
            self.stopped.insert(key, self.findings.len());
            self.findings.push((finding, 0));
        }
    }

    pub fn take_news(&mut self) -> Vec<Finding> {
        self.news.as_mut().map(std::mem::take).unwrap_or_default()
    }

    /// Fills in the rule's verdict. `is_cut` says that the log lacks its end.
    pub fn conclude(
        self,
        verdict: &mut RuleVerdict,
        is_cut: bool,
        place: impl Fn(Finding) -> Failure,
    ) {
        let Self { plan, tally, findings, .. } = self;
        let mut findings: Vec<_> =
            findings.into_iter().map(|(it, later)| with_sequel(plan, it, Some(later))).collect();
        (verdict.passed, verdict.failed, verdict.pending) =
            (tally.passed, tally.failed, tally.pending + u64::from(is_cut));
        if let Some(at) = tally.first_unnamed.filter(|_| tally.has_named) {
            let message = "this record has no outputs and names no exception, though others do; list `raised` in its `call` line";
            findings.push(Finding::plain(
                plan.rule,
                FailureKind::Pending,
                message.to_owned(),
                plan.follow.span,
                at,
            ));
            verdict.pending += 1;
        }
        for finding in findings {
            let list = if finding.kind == FailureKind::Pending {
                &mut verdict.waiting
            } else {
                &mut verdict.failures
            };
            list.push(place(finding));
        }
        let exercise = tally.into_exercise(plan);
        // It cannot vouch for a requirement of its machine that the log never came to.
        let is_unseen = |id: &&RequirementId| exercise.requirements.contains(&(**id, false));
        let unseen =
            plan.job.model[plan.rule].covers.iter().find(is_unseen).filter(|_| verdict.failed == 0);
        unseen.inspect(|&&id| verdict.set_aside(Unseen::Requirement(id)));
        verdict.exercise = Some(exercise);
    }
}

/// Says what became of the key, which has had so many later calls if that is known.
fn with_sequel(plan: &Plan, mut finding: Finding, later: Option<u64>) -> Finding {
    let whose =
        plan.follow.per.as_ref().map_or("the log".to_owned(), |name| format!("this {name}"));
    finding.message += &match later {
        Some(later @ 1..) => {
            format!("; {} of {whose} went unjudged", counted(later as usize, "later call"))
        }
        _ => format!("; {whose} is not judged further"),
    };
    finding
}

impl Tally {
    /// Takes in a call that has passed.
    #[inline]
    fn count(&mut self, plan: &Plan, simulator: &Simulator) {
        self.passed += 1;
        simulator.chain.iter().for_each(|&label| self.taken[label as usize] += 1);
        let (requirements, program) = &plan.triggers[simulator.spot];
        self.untriggered[simulator.spot].retain(|&index| {
            let applies =
                program.evaluate(index, &simulator.slots, &simulator.texts).is_ok_and(|it| it != 0);
            self.triggered.extend(applies.then_some(requirements[index]));
            !applies
        });
    }

    fn into_exercise(self, plan: &Plan) -> Exercise {
        let (written, moves) = (&plan.follow.written, &plan.simulation.automaton.moves);
        let mut transitions = vec![0; written.transitions.len()];
        for (taken, count) in moves.iter().zip(self.taken) {
            transitions.get_mut(taken.transition).into_iter().for_each(|all| *all += count);
        }
        let mut triggered = self.triggered;
        let taken = written.transitions.iter().zip(&transitions).filter(|(_, count)| **count > 0);
        triggered.extend(taken.flat_map(|(transition, _)| &transition.covers));
        let covered = written.transitions.iter().flat_map(|transition| &transition.covers);
        let all: BTreeSet<_> = plan.follow.followed.grounds.values().chain(covered).collect();
        let lacking =
            plan.observations.iter().zip(self.observed).filter(|(_, is_observed)| !is_observed);
        let lacking =
            lacking.filter_map(
                |((place, ..), _)| {
                    if let Place::Observation(id) = place { Some(*id) } else { None }
                },
            );
        Exercise {
            keys: self.keys,
            unjudged: self.unjudged,
            transitions,
            requirements: all.into_iter().map(|id| (*id, triggered.contains(id))).collect(),
            blamed: Vec::from_iter(self.blamed),
            unobserved: lacking.collect(),
        }
    }
}
