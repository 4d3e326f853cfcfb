//! Compiles rules to tables and routines.
//!
//! Patterns on one kind of event that key on the same fields share a hash table, whatever their
//! rules and constants. Each kind has one matcher, which computes an event's key for each of its
//! tables. So an event costs a look-up for each table, and then only the rules that it concerns.

use rustc_hash::FxHashMap;

use super::chains::{Chains, NONE};
use super::deadlines::LaneKey;
use super::entry::{Bounds, Copies, ENTRY_WORDS};
use super::history::Retention;
use super::keyed::{Census, Lasts, Recall};
use super::lookback::Stage;
use super::pattern::makes_string;
use super::planner::{Planner, Role, Split};
use super::routines::{Library, Scope};
use super::select::Selection;
use super::short_cut::ShortCut;
use crate::diagnostic::Diagnostic;
use crate::engine::rules::{Routines, most_pushed};
use crate::ir::Texts;
use crate::log::Layout;
use crate::model::{EventId, Job, Model, Opener, RuleId, Site};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Step {
    pub kind: StepKind,
    /// The routine that it starts with. For a search, that pushes an `Entry`. It rejects with 0 for a
    /// bound that is absent, and an `emit` with the index of the field at fault.
    pub entry: u32,
    pub copies: Option<Copies>,
    /// Its pattern's, and its `until`'s.
    pub watches: [Option<Watch>; 2],
    /// Where the matching event goes among the bound words, if it is needed later.
    pub store: Option<u32>,
    pub has_deadline: bool,
    /// Whether something may follow from its deadline's passing.
    pub leads_on: bool,
    pub is_last: bool,
}

impl Step {
    /// Where its deadline waits. A periodic step sets its own deadlines.
    #[inline(always)]
    pub fn lane(&self, bounds: Bounds) -> Option<LaneKey> {
        (self.has_deadline && self.kind != StepKind::Periodic)
            .then_some(LaneKey { length: bounds.end(), gives_way: !self.leads_on })
    }

    /// How far back an `earlier` looks.
    #[inline(always)]
    pub fn reach(&self, bounds: Bounds) -> Reach {
        Reach(self.has_deadline.then_some(bounds.end()))
    }

    /// Whether its passing only adds to the rule's count.
    #[inline(always)]
    pub fn ends_all(&self, rule: RulePlan) -> bool {
        self.is_last && !rule.has_followers
    }
}

#[derive(Clone, Copy)]
pub(super) struct Reach(Option<i64>);

impl Reach {
    /// The time of the oldest event that counts.
    #[inline(always)]
    pub fn oldest(self, now: i64) -> i64 {
        self.0.map_or(i64::MIN, |span| now.saturating_sub(span))
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum StepKind {
    Expect,
    Forbid,
    AtLeast,
    AtMost,
    Exactly,
    Periodic,
    ExpectEarlier,
    ForbidEarlier,
    Check,
    Emit(EventId),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Watch {
    pub table: u32,
    /// The routine for what the key leaves untested.
    pub test: Option<u32>,
}

/// What is read of a rule each time it opens. It is small, so that many fit the cache.
#[derive(Clone, Copy, Default)]
pub(super) struct RulePlan {
    pub first_step: u32,
    pub constants: u32,
    /// Its index among the plan's, or `NONE`.
    pub short_cut: u32,
    /// What its `when` leaves untested.
    pub test: Option<u32>,
    pub stores_opener: bool,
    pub has_group: bool,
    pub has_followers: bool,
    /// Whether it reads a `last` that is kept for each key.
    pub recalls: bool,
}

/// A table, and how an event's key for it is found.
#[derive(Clone, Copy)]
pub(super) struct Probe {
    pub table: usize,
    /// With a mask, the word of the event's row that is its key; a table with no key masks it all.
    /// Without, where the matcher puts whether the event belongs in the table, and then its key.
    pub word: usize,
    pub mask: Option<i64>,
}

impl Probe {
    #[inline(always)]
    pub fn key(&self, row: &[i64], matched: &[i64]) -> Option<i64> {
        match self.mask {
            Some(mask) => Some(row[self.word] & mask),
            None => (matched[self.word] != 0).then(|| matched[self.word + 1]),
        }
    }
}

#[derive(Clone, Default)]
pub(super) struct KindPlan {
    pub matcher: Option<usize>,
    pub opens: Vec<Probe>,
    /// Instead of `opens`, if no rule that this kind opens has a `where`.
    pub always_opens: Vec<u32>,
    pub waits: Vec<Probe>,
    pub remembers: Vec<Probe>,
    /// Whether recent ones are kept, to look for near misses.
    pub is_recalled: bool,
    pub is_ignored: bool,
    /// Whether `waits`, `always_opens` and `remembers` are all that it needs.
    pub is_plain: bool,
    /// Whether it brings strings, or rules may make some. They must then be swept from time to time.
    pub has_strings: bool,
    /// Those on which `last` keeps it.
    pub shelves: Vec<usize>,
    /// Those that it is a sample of.
    pub tracks: Vec<usize>,
    /// Each that it gives a value to, and the word of its row that has the value.
    pub censuses: Vec<(usize, usize)>,
    /// How wide its row is before the tracks add to it.
    pub given_width: usize,
}

impl KindPlan {
    /// Whether there is work to do before it is offered to the obligations.
    #[inline(always)]
    pub fn is_staged(&self) -> bool {
        !(self.tracks.is_empty() && self.censuses.is_empty())
    }
}

pub(super) struct Plan {
    /// With the words that the stage fills.
    pub layouts: Vec<Layout>,
    pub stage: Stage,
    pub lasts: Lasts,
    pub recalls: FxHashMap<u32, Recall>,
    pub censuses: Vec<Census>,
    pub bound_words: usize,
    pub output_words: usize,
    pub kinds: Vec<KindPlan>,
    pub routines: Routines,
    /// Rules of one shape share their steps.
    pub steps: Vec<Step>,
    pub short_cuts: Vec<ShortCut>,
    /// Each of these has an entry for each of the model's rules.
    pub rules: Vec<RulePlan>,
    pub sites: Vec<Vec<Site>>,
    pub followers: Vec<Vec<u32>>,
    /// A rule's group, and its rank there: the lowest opens.
    pub ranks: Vec<(usize, std::cmp::Reverse<i64>)>,
    pub constants: Vec<i64>,
    pub starters: Vec<u32>,
    pub openers: Chains,
    /// The rule of each entry of `openers`.
    pub opened: Vec<u32>,
    pub wait_tables: usize,
    pub histories: Vec<Retention>,
}

impl Plan {
    pub fn new(
        job: Job,
        selection: &Selection,
        given: &[Layout],
        texts: &mut Texts,
    ) -> Result<Self, Diagnostic> {
        let (model, count) = (job.model, job.model.rules.len());
        let lasts = Lasts::new(model, &selection.needed, given);
        let (mut layouts, mut library) = (given.to_vec(), Library::default());
        let stage = Stage::new(model, &selection.needed, &mut layouts, &lasts, texts, &mut library);
        let (mut followers, mut is_followed) = (vec![Vec::new(); count], vec![false; count]);
        for (id, rule) in model.rules.iter().enumerate() {
            if let Opener::Rule(RuleId(parent)) = rule.opener {
                is_followed[parent] = true;
                let is_needed = selection.needed.binary_search(&RuleId(id)).is_ok();
                followers[parent].extend(is_needed.then_some(id as u32));
            }
        }
        let mut planner = Planner::new(texts, library, layouts.len());
        let (mut rules, mut sites) = (vec![RulePlan::default(); count], vec![Vec::new(); count]);
        let mut by_kind = vec![Vec::new(); layouts.len()];
        let mut ranks = vec![Default::default(); count];
        let (mut steps, mut short_cuts, mut constants) = (Vec::new(), Vec::new(), Vec::new());
        let (mut starters, mut entries) = (Vec::new(), Vec::new());
        let (mut shapes, mut groups) = (FxHashMap::default(), FxHashMap::default());
        let (mut keyed, mut recalls) = (Vec::new(), FxHashMap::default());
        for &RuleId(id) in selection.needed.iter().filter(|&&id| model[id].follow.is_none()) {
            let (rule, plan) = (&model.rules[id], &mut rules[id]);
            let (layouts, lasts, lookbacks) = (&layouts, &lasts, stage.words(id));
            let scope = Scope { model, layouts, lasts, lookbacks, rule, candidate: None };
            keyed.extend(scope.key_word().map(|word| (RuleId(id), word)));
            let recall = Recall::of(rule, scope.key_word(), lasts);
            plan.recalls = recall.is_some();
            recalls.extend(recall.map(|recall| (id as u32, recall)));
            match &rule.opener {
                Opener::Start if let Some(per) = &rule.per => _ = planner.store(scope, per.binding),
                Opener::Start => starters.push(id as u32),
                Opener::Rule(_) => {}
                Opener::Event(pattern) => {
                    let Split { watch, known } = planner.split(scope, pattern, Role::Opens);
                    plan.test = watch.test;
                    by_kind[pattern.event.0].push((id as u32, pattern.condition.is_none()));
                    plan.stores_opener = planner.store(scope, pattern.binding).is_some();
                    let keys = planner.constant_keys(&known).into_iter();
                    entries.extend(keys.map(|key| (watch.table, key, id as u32)));
                }
            }
            let step = |index| planner.step(scope, index, is_followed[id]);
            let shape: Vec<_> = (0..rule.consequences.len()).map(step).collect();
            plan.first_step = *shapes.entry(shape).or_insert_with_key(|shape: &Vec<Step>| {
                steps.extend(shape);
                (steps.len() - shape.len()) as u32
            });
            plan.constants = constants.len() as u32;
            plan.has_followers = !followers[id].is_empty();
            let first = steps.get(plan.first_step as usize);
            let cut = first.and_then(|it| ShortCut::new(*plan, it, &planner.particulars.constants));
            plan.short_cut = cut.map_or(NONE, |_| short_cuts.len() as u32);
            short_cuts.extend(cut);
            constants.append(&mut planner.particulars.constants);
            sites[id] = std::mem::take(&mut planner.particulars.sites);
            if let Some(group) = &rule.group {
                let next = groups.len();
                ranks[id] =
                    (*groups.entry(group).or_insert(next), std::cmp::Reverse(rule.priority));
                plan.has_group = true;
            }
        }
        let mut openers = Chains::new(planner.counts[Role::Opens as usize]);
        openers.reserve(entries.len());
        for (entry, &(table, key, _)) in entries.iter().enumerate() {
            openers.insert(table, entry as u32, key);
        }
        let kinds = (0..given.len()).map(|kind| planner.kind(kind, &given[kind])).collect();
        let bodies = planner.library.bodies;
        let mut plan = Self {
            censuses: Census::all(model, &layouts, keyed),
            layouts,
            stage,
            lasts,
            recalls,
            bound_words: planner.bound_words,
            output_words: bodies.iter().map(|body| most_pushed(body)).fold(ENTRY_WORDS, usize::max),
            kinds,
            routines: Routines::compile(bodies, job.options.engine)?,
            steps,
            short_cuts,
            rules,
            sites,
            followers,
            ranks,
            constants,
            starters,
            openers,
            opened: entries.into_iter().map(|(.., rule)| rule).collect(),
            wait_tables: planner.counts[Role::Waits as usize],
            histories: planner.histories,
        };
        for (kind, rules) in by_kind.into_iter().enumerate() {
            if rules.iter().all(|&(_, is_plain)| is_plain) {
                let mut rules = rules.into_iter().map(|(rule, _)| rule).collect();
                plan.keep_group_leaders(&mut rules);
                (plan.kinds[kind].always_opens, plan.kinds[kind].opens) = (rules, Vec::new());
            }
        }
        let mut expressions = selection.needed.iter().flat_map(|&rule| model[rule].expressions());
        plan.finish_kinds(expressions.any(makes_string));
        let mut followers = std::mem::take(&mut plan.followers);
        followers.iter_mut().for_each(|rules| plan.keep_group_leaders(rules));
        Ok(Self { followers, ..plan })
    }

    /// Tells each kind of event what remembers it, and so how short a way it can take.
    fn finish_kinds(&mut self, makes_strings: bool) {
        for (index, shelf) in self.lasts.shelves.iter().enumerate() {
            self.kinds[shelf.event.0].shelves.push(index);
        }
        for (index, track) in self.stage.tracks.iter().enumerate() {
            self.kinds[track.event.0].tracks.push(index);
        }
        for (index, census) in self.censuses.iter().enumerate() {
            census
                .sources
                .iter()
                .for_each(|&(event, word)| self.kinds[event.0].censuses.push((index, word)));
        }
        for kind in &mut self.kinds {
            let is_remembered = kind.is_staged() || !kind.shelves.is_empty();
            kind.is_ignored &= !is_remembered;
            kind.has_strings |= makes_strings;
            let has_extras =
                is_remembered || kind.is_ignored || kind.is_recalled || kind.has_strings;
            kind.is_plain = !has_extras && kind.opens.is_empty() && kind.matcher.is_none();
        }
    }

    pub fn scope<'a>(&'a self, model: &'a Model, rule: usize) -> Scope<'a> {
        let (layouts, lasts, lookbacks) = (&self.layouts, &self.lasts, self.stage.words(rule));
        Scope { model, layouts, lasts, lookbacks, rule: &model.rules[rule], candidate: None }
    }

    /// Sorts rules that one cause would open, and keeps of each group only the first in rank.
    pub fn keep_group_leaders(&self, rules: &mut Vec<u32>) {
        let rank =
            |rule: u32| self.rules[rule as usize].has_group.then(|| self.ranks[rule as usize]);
        if rules.iter().any(|&rule| rank(rule).is_some()) {
            rules.sort_unstable_by_key(|&rule| (rank(rule), rule));
            rules.dedup_by(|later, first| {
                rank(*later).zip(rank(*first)).is_some_and(|(a, b)| a.0 == b.0)
            });
        }
        rules.sort_unstable();
    }
}
