//! Makes a pilot's tests a suite: it keeps those of an earlier one, replays each in the interpreter,
//! and counts the goals and the faults from what the tests really do.

use heck::ToSnakeCase;

use super::conditions::{Condition, Kind};
use super::faults::FaultKind;
use super::history::Chronicle;
use super::hunt::{Fate, Sight};
use super::{Pilot, Task};
use crate::diagnostic::{Code, Diagnostic, counted, listed};
use crate::engine::machine::{Owner, Subject};
use crate::generate::machine::replay::Replay;
use crate::generate::machine::shortfall::{Shortfall, Shortfalls};
use crate::generate::machine::{names, untriggered};
use crate::generate::test_name;
use crate::model::{Expression, RequirementId, Term};
use crate::options::{Criterion, Limit, Word};
use crate::space::machine::simulation::{Plan, Standing};
use crate::suite::{
    Coverage, Evidence, Kept, Miss, Missed, Score, Suite, SuiteKind, Test, Uncovered, Untriggered,
};

const ENGINES_DISAGREE: Code = Code::failure("E0412");

/// A fresh walk is added to a kept suite only if this share of its traits is new.
const NEW_ENOUGH: f64 = 0.2;
/// How many goals, and how many faults, a test's description names.
const MOST_DESCRIBED: usize = 3;

/// A test, and what no test before it does.
struct Entry<'a> {
    replay: Replay<'a>,
    is_walk: bool,
    goals: Vec<usize>,
    faults: Vec<usize>,
}

/// What the tests so far have left to do.
struct Ledger {
    is_wanted: Vec<bool>,
    faults: Vec<usize>,
}

impl<'a> Pilot<'a> {
    /// The kept tests that are still valid, and then those of the fresh suite that add to them.
    pub fn suite(&mut self, kept: &[Kept]) -> Result<Suite, Diagnostic> {
        let (mut ledger, mut entries) = (self.ledger(), Vec::new());
        let mut chronicle = Chronicle::new(self.explorer.simulation);
        for replay in self.replay_kept(kept)? {
            chronicle.record(&chronicle.traits(&mut self.explorer, &replay.plan));
            let (goals, faults) = self.enter(&replay.plan, &mut ledger, &|_, _, _| true);
            // It is described as it was when it was new.
            let is_walk = self.drafts.iter().any(|draft| {
                draft.is_walk
                    && draft.body.calls().chain(draft.ending.calls()).eq(replay.plan.calls())
            });
            entries.push(Entry { replay, is_walk, goals, faults });
        }
        let is_fresh = entries.is_empty();
        // A goal or a fault that only a kept test meets is no reason for another test.
        for draft in self.drafts.clone() {
            let plan = draft.body.then(&draft.ending);
            let traits = if draft.is_walk {
                chronicle.traits(&mut self.explorer, &plan)
            } else {
                Vec::new()
            };
            let (goals, faults) = self.enter(&plan, &mut ledger, &|_, _, _| true);
            if is_fresh
                || !goals.is_empty()
                || !faults.is_empty()
                || chronicle.novelty(&traits) >= NEW_ENOUGH
            {
                if !is_fresh {
                    chronicle.record(&chronicle.traits(&mut self.explorer, &plan));
                }
                entries.push(Entry {
                    replay: self.replay(&plan)?,
                    is_walk: draft.is_walk,
                    goals,
                    faults,
                });
            }
        }
        let (machine, mut coverage) = (self.reach.machine, self.coverage(&ledger));
        coverage.size = entries.iter().map(|entry| entry.replay.cost()).sum();
        let kind =
            if machine.stands_for.is_some() { SuiteKind::Requirements } else { SuiteKind::Machine };
        let mut suite = Suite::new(machine.header.clone(), kind, coverage, Vec::new());
        if let Task::Cover(criterion) = self.task {
            let replays = entries.iter().map(|entry| &entry.replay);
            suite.untriggered =
                untriggered::untaken(self.reach, criterion, replays, &suite.coverage);
        }
        self.note_conditions(&ledger, &entries, &mut suite);
        suite.score =
            (self.task == Task::Cover(Criterion::Faults)).then(|| self.tell_score(&ledger));
        suite.tests = self.name(entries);
        Ok(suite)
    }

    /// How many spec faults some tests catch by their own checks, as far as the machine can follow them.
    pub fn score(&mut self, tests: &[Test]) -> Result<Score, Diagnostic> {
        let (mut ledger, stage) = (self.ledger(), self.explorer.simulation.stage);
        let (mut uses, texts) =
            (vec![0; self.reach.automaton.moves.len()], &self.reach.automaton.texts);
        for test in tests {
            let (mut replay, kept) = (Replay::new(self.reach)?, Kept::of(test));
            _ = kept.steps.iter().all(|step| replay.apply_stored(step, &mut uses) == Ok(true));
            let steps: Vec<_> = test.steps.iter().filter(|step| Kept::has(step)).collect();
            let sees = |index: usize, subject: Subject, word: Option<i64>| {
                let subject = stage.registers.subject(subject);
                let value = word
                    .filter(|_| subject.scalar.shape().is_none())
                    .map(|it| texts.value(subject.scalar, it));
                steps[index]
                    .expect
                    .iter()
                    .any(|check| fails(&check.condition, &subject, value.clone()))
            };
            self.enter(&replay.plan, &mut ledger, &sees);
        }
        Ok(self.tell_score(&ledger))
    }

    fn ledger(&self) -> Ledger {
        let may_be_caught = |&fault: &usize| self.quarries[fault].fate != Fate::Harmless;
        let is_wanted = vec![!matches!(self.task, Task::Walk(_)); self.is_wanted.len()];
        Ledger { is_wanted, faults: (0..self.quarries.len()).filter(may_be_caught).collect() }
    }

    /// Strikes off the goals and the faults of a test, and returns them.
    fn enter(
        &mut self,
        plan: &Plan,
        ledger: &mut Ledger,
        sight: &Sight,
    ) -> (Vec<usize>, Vec<usize>) {
        let (goals, _) =
            self.tally.trace(&mut self.explorer, plan, &ledger.is_wanted).unwrap_or_default();
        goals.iter().for_each(|&goal| ledger.is_wanted[goal] = false);
        let faults = self.sweep(plan, &ledger.faults, sight).caught;
        ledger.faults.retain(|fault| !faults.contains(fault));
        (goals, faults)
    }

    pub(super) fn replay(&self, plan: &Plan) -> Result<Replay<'a>, Diagnostic> {
        let mut replay = Replay::new(self.reach)?;
        for call in plan.calls() {
            if !replay.follow(call)? {
                let problem = ENGINES_DISAGREE
                    .at(self.reach.machine.header.span, "a run that was found cannot be replayed");
                return Err(problem
                    .hint("this is a fault in tspec; pass `--engine interpreter`, and report it"));
            }
        }
        Ok(replay)
    }

    fn tell_score(&self, ledger: &Ledger) -> Score {
        let mut score = Score { untried: self.untried, ..Score::default() };
        for (fault, quarry) in self.quarries.iter().enumerate() {
            let FaultKind::OfSpec(change) = &quarry.kind else { continue };
            let verdict = match &quarry.fate {
                Fate::Harmless => {
                    score.harmless += 1;
                    continue;
                }
                _ if ledger.faults.binary_search(&fault).is_err() => {
                    score.caught += 1;
                    continue;
                }
                Fate::Unreal => continue,
                Fate::Caught => Miss::Catchable,
                Fate::Missed(verdict) => verdict.clone(),
                Fate::Live => Miss::Undecided,
            };
            score.missed.push(Missed { change: change.clone(), verdict });
        }
        score.missed.sort_by_key(|missed| missed.change.span);
        score
    }

    /// The requirements that a condition belongs to, and why it may stay open.
    pub(super) fn belonging(&self, condition: &Condition) -> (Vec<RequirementId>, Option<String>) {
        let (model, machine) = (self.reach.job.model, self.reach.machine);
        let reads = |read: &mut dyn Iterator<Item = &Expression>, signal| {
            model.signals_behind(read.flat_map(Expression::places)).contains(&signal)
        };
        match condition.owner {
            Owner::Guard(at) | Owner::Assignment(at, _) | Owner::Expect(at) => (
                machine.transitions[at].covers.clone(),
                self.reach.waiver(&machine.transitions[at]),
            ),
            Owner::When(id) | Owner::Effect(id, _) => (vec![id], model[id].waiver.clone()),
            Owner::Standing(_) => (Vec::new(), None),
            Owner::Signal(signal) => {
                let required =
                    machine.stands_for.into_iter().flat_map(|action| &model[action].requirements);
                let covers: Vec<_> = required
                    .copied()
                    .filter(|&id| reads(&mut model[id].conditions(), signal))
                    .collect();
                let mut reading =
                    machine.transitions.iter().filter(|it| reads(&mut it.expressions(), signal));
                let waiver = covers.iter().find_map(|&id| model[id].waiver.clone());
                (covers, waiver.or_else(|| reading.find_map(|it| self.reach.waiver(it))))
            }
        }
    }

    /// "`temp` is 39 on line 12"
    pub(super) fn spell(&self, condition: &Condition) -> String {
        match condition.owner {
            Owner::When(id) | Owner::Effect(id, _) => {
                format!("#{}: {}", self.reach.job.model[id].header.name, condition.text)
            }
            _ => format!(
                "{} on line {}",
                condition.text,
                self.reach.job.sources.line(condition.span)
            ),
        }
    }

    fn coverage(&self, ledger: &Ledger) -> Coverage {
        let (goals, reach) = (self.tally.goals, self.reach);
        let criterion =
            if let Task::Cover(criterion) = self.task { criterion } else { Criterion::Mcdc };
        let mut coverage = Coverage {
            criterion: criterion.word().to_owned(),
            goal_noun: criterion.goal_noun(),
            ..Coverage::default()
        };
        if matches!(self.task, Task::Walk(_)) {
            return coverage;
        }
        let mut shortfalls = Shortfalls::new(reach);
        coverage.goals = goals.len() + goals.unlisted.as_ref().map_or(0, |rest| rest.count);
        coverage.covered =
            ledger.is_wanted[..goals.len()].iter().filter(|is_wanted| !**is_wanted).count();
        for goal in (0..goals.len()).filter(|&goal| ledger.is_wanted[goal]) {
            let (name, steps) = (goals.name(goal), goals.steps(goal));
            let verdict = |list: &[Uncovered]| list.iter().find(|it| it.goal == name).cloned();
            let shortfall = match &self.toured {
                Some(toured) if let Some(known) = verdict(&toured.impossible) => {
                    coverage.impossible.push(known);
                    continue;
                }
                _ if steps.iter().flatten().any(|&label| reach.is_too_far(label)) => {
                    Shortfall::TooFar
                }
                _ if !goals.is_hopeful(goal) => Shortfall::Unreached(goals.origin(goal)),
                _ if self.is_full() => Shortfall::TooManySteps,
                _ => Shortfall::Unfound,
            };
            shortfalls.report(shortfall, name, &steps, &mut coverage);
        }
        coverage.open.extend(goals.unlisted.clone());
        // Where every run that meets a condition is a dead end, the transitions have said so.
        let may_end = reach.may_end();
        for (goal, (condition, standing)) in (goals.len()..).zip(&self.conditions) {
            let is_trapped = |&(spot, _): &(usize, _)| {
                !may_end[self.explorer.simulation.routine(spot).recipe.state.0]
            };
            let is_lost = match condition.owner {
                Owner::Guard(at) | Owner::Assignment(at, _) | Owner::Expect(at) => {
                    let is_untaken = |label| ledger.is_wanted.get(label as usize) != Some(&false);
                    reach.labels_of(at).all(is_untaken)
                        || condition.aim.events.iter().all(is_trapped)
                }
                _ => condition.aim.events.iter().all(is_trapped),
            };
            let is_probed = matches!(condition.owner, Owner::When(id) | Owner::Effect(id, _) if reach.job.model[id].validated().next().is_some());
            let is_refusal =
                matches!(condition.owner, Owner::Guard(_)) && reach.machine.idles.is_empty();
            let (list, reason) = match standing {
                _ if condition.kind == Kind::Wish => continue,
                _ if !ledger.is_wanted[goal] => {
                    (coverage.goals, coverage.covered) = (coverage.goals + 1, coverage.covered + 1);
                    continue;
                }
                _ if is_lost => continue,
                // A guard that no other transition complements cannot be seen to be false.
                Standing::Impossible if condition.kind == Kind::Boundary || is_refusal => continue,
                // It may need a bad value, and single calls see to those.
                Standing::Impossible if is_probed => continue,
                Standing::Impossible => (
                    &mut coverage.impossible,
                    "no run has it where it decides the result".to_owned(),
                ),
                Standing::TooFar => (&mut coverage.impossible, self.too_far()),
                Standing::Met(_) if self.has_no_end[goal] && self.explorer.is_exhausted => continue,
                Standing::Met(_) if self.has_no_end[goal] => (
                    &mut coverage.open,
                    format!("no test that was found for it can {}", reach.ending()),
                ),
                Standing::Met(_) => (
                    &mut coverage.open,
                    format!("past the limit on a suite's steps; {}", Limit::Goals.hint()),
                ),
                Standing::Unknown => (
                    &mut coverage.open,
                    "no run was found for it, and none was ruled out".to_owned(),
                ),
            };
            let (covers, waiver) = self.belonging(condition);
            let waiver =
                waiver.filter(|_| !matches!(standing, Standing::Impossible | Standing::TooFar));
            list.push(Uncovered {
                covers,
                waiver,
                ..Uncovered::new(self.spell(condition), reason, 1)
            });
            coverage.goals += 1;
        }
        coverage
    }

    fn too_far(&self) -> String {
        let steps = counted(self.explorer.simulation.longest_test() as usize, "step");
        match self.reach.machine.limit {
            Some(_) => format!("it takes more than the limit of {steps}"),
            None => format!(
                "it takes more than {steps}; add an action that sets the variable, or {}",
                Limit::Steps.hint()
            ),
        }
    }

    /// The evidence for requirements, those that no call triggers, and what no test is long enough for.
    fn note_conditions(&self, ledger: &Ledger, entries: &[Entry], suite: &mut Suite) {
        let first = self.tally.goals.len();
        for (test, entry) in
            entries.iter().enumerate().filter(|_| suite.kind == SuiteKind::Requirements)
        {
            for (condition, _) in entry.goals.iter().map(|&goal| &self.conditions[goal - first]) {
                let (requirement, goal) =
                    (self.belonging(condition).0.first().copied(), condition.text.clone());
                suite.evidence.extend((condition.kind != Kind::Wish).then_some(Evidence {
                    requirement,
                    goal,
                    masking: None,
                    tests: [test; 2],
                }));
            }
        }
        let missing = (first..)
            .zip(&self.conditions)
            .filter(|&(goal, _)| ledger.is_wanted[goal])
            .map(|(_, it)| it);
        let mut far = Vec::new();
        for (condition, standing) in missing {
            far.extend((*standing == Standing::TooFar).then_some(condition));
            if let (
                Owner::When(requirement),
                Kind::Outcome,
                Standing::Impossible | Standing::TooFar,
            ) = (condition.owner, condition.kind, standing)
                && self.reach.job.model[requirement].validated().next().is_none()
            {
                let (reason, waiver) = (
                    format!("there is no test in which {}", condition.text),
                    self.belonging(condition).1,
                );
                suite.untriggered.push(Untriggered {
                    requirement,
                    reason,
                    is_whole: false,
                    waiver,
                });
            }
        }
        if let [condition, others @ ..] = &far[..] {
            let more = if others.is_empty() {
                String::new()
            } else {
                format!(", and {} more", others.len())
            };
            suite.notes.push(format!(
                "not tried: {}{more}: {}",
                self.spell(condition),
                self.too_far()
            ));
        }
    }

    /// Each test is named for the last thing that it adds, and says what else it is there for.
    fn name(&self, entries: Vec<Entry>) -> Vec<Test> {
        let (goals, sources) = (self.tally.goals, self.reach.job.sources);
        let own_moves = |entry: &Entry| {
            let sequences = entry.goals.iter().filter(|&&goal| goal < goals.len());
            Vec::from_iter(sequences.filter_map(|&goal| goals.steps(goal).last()?.first().copied()))
        };
        let by_moves = names::names(self.reach, &Vec::from_iter(entries.iter().map(own_moves)));
        let some = |all: Vec<String>| {
            let more = all.len().saturating_sub(MOST_DESCRIBED);
            let named = all
                .into_iter()
                .take(MOST_DESCRIBED)
                .chain((more > 0).then(|| format!("{more} more")));
            Vec::from_iter(named).join("; ")
        };
        let named = entries.into_iter().zip(by_moves).map(|(entry, by_moves)| {
            let conditions = entry
                .goals
                .iter()
                .filter_map(|goal| Some(&self.conditions[goal.checked_sub(goals.len())?].0));
            let tried: Vec<_> = conditions.clone().map(|condition| self.spell(condition)).collect();
            let caught = entry.faults.iter().rev().map(|&fault| match &self.quarries[fault].kind {
                FaultKind::OfSpec(change) => {
                    format!("{} on line {}", change.spell(sources), sources.line(change.span))
                }
                FaultKind::OfCode(words) => words.clone(),
            });
            let caught: Vec<_> = caught.collect();
            let actions: indexmap::IndexSet<_> =
                entry.replay.chains.iter().map(|it| names::word(self.reach, it[0])).collect();
            let name =
                match (conditions.clone().rfind(|it| it.kind != Kind::Outcome), caught.first()) {
                    _ if matches!(self.task, Task::Walk(_)) => "walk".to_owned(),
                    _ if entry.is_walk => format!(
                        "histories of {}",
                        Vec::from_iter(actions.iter().take(2).cloned()).join(" and ")
                    )
                    .to_snake_case(),
                    _ if entry.goals.iter().any(|&goal| goal < goals.len()) => by_moves,
                    (Some(condition), _) => test_name(&condition.text),
                    (None, Some(fault)) => test_name(&format!("catches {fault}")),
                    (None, None) => by_moves,
                };
            let mut sentences = Vec::new();
            if entry.is_walk {
                let calls = listed(actions.iter().map(|word| word.trim()).take(8), "and");
                sentences.push(format!(
                    "Takes {calls} after varied histories, for state that the spec does not have."
                ));
            }
            sentences.extend((!tried.is_empty()).then(|| format!("Tries {}.", some(tried))));
            sentences.extend(
                (!caught.is_empty()).then(|| format!("Catches faults such as: {}.", some(caught))),
            );
            let required =
                conditions.filter(|it| matches!(it.owner, Owner::When(_) | Owner::Effect(..)));
            let covers: Vec<_> =
                required.flat_map(|condition| self.belonging(condition).0).collect();
            let mut test = entry.replay.finish(name);
            test.covers.extend(covers);
            test.doc = (!sentences.is_empty()).then(|| sentences.join(" "));
            test
        });
        named.collect()
    }
}

/// Whether a check fails if its subject has a value that the spec does not allow, which is this one if
/// it is known.
fn fails(check: &Expression, subject: &Expression, value: Option<crate::model::Value>) -> bool {
    fn replace(part: &mut Expression, subject: &Expression, term: &Term) {
        if part == subject {
            part.term = term.clone();
        }
        part.operands_mut().into_iter().for_each(|operand| replace(operand, subject, term));
    }
    let mut filled = check.clone();
    value.inspect(|value| replace(&mut filled, subject, &Term::Constant(value.clone())));
    match filled.fold().ok().and_then(|folded| folded.truth()) {
        Some(holds) => !holds,
        // A check that pins it down can agree with the spec only by ruling out the rest.
        None => {
            let is_tight = match &check.term {
                Term::Compare(crate::model::Comparison::Equal, ..)
                | Term::InRange { negated: false, .. } => true,
                Term::Compare(_, left, _) => {
                    matches!(left.term, Term::Builtin(crate::model::Builtin::Abs, _))
                }
                _ => false,
            };
            is_tight && subject.places().all(|place| check.places().any(|own| own == place))
        }
    }
}
