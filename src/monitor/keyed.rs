//! What `per` keeps apart besides lookbacks: `last`, and the obligations of a rule with no `when`.
//!
//! Routines read `last` from shelves at fixed places. A keyed shelf is filled from a table just before
//! a routine needs it, with the event that has the obligation's key.

use rustc_hash::FxHashMap;

use super::judge::{Judge, TOO_MANY, copy};
use crate::log::{Layout, Stop};
use crate::model::{EventId, Expression, Model, Opener, Place, Rule, RuleId};
use crate::options::Limit;

/// Where `last` keeps whether there has been an event of a kind, and then the event's row.
pub(super) struct Shelf {
    pub event: EventId,
    pub start: usize,
    pub width: usize,
    /// The word of the row by which it is keyed, if it is.
    pub key: Option<usize>,
    /// The first rule that reads it.
    rule: RuleId,
}

#[derive(Default)]
pub(super) struct Lasts {
    pub shelves: Vec<Shelf>,
    /// Each by its event, and the field that keys it.
    indices: FxHashMap<(EventId, Option<usize>), usize>,
    pub words: usize,
}

impl Lasts {
    pub fn new(model: &Model, rules: &[RuleId], layouts: &[Layout]) -> Self {
        let mut lasts = Self::default();
        for &rule in rules {
            for event in model[rule].last_events() {
                let (field, layout) = (model[rule].key_of(event), &layouts[event.0]);
                lasts.indices.entry((event, field)).or_insert_with(|| {
                    let (start, width) = (lasts.words, layout.width);
                    let key = field.and_then(|field| layout.words[field]);
                    lasts.words += 1 + width;
                    lasts.shelves.push(Shelf { event, start, width, key, rule });
                    lasts.shelves.len() - 1
                });
            }
        }
        lasts
    }

    fn index(&self, rule: &Rule, event: EventId) -> usize {
        self.indices[&(event, rule.key_of(event))]
    }

    pub fn start(&self, rule: &Rule, event: EventId) -> usize {
        self.shelves[self.index(rule, event)].start
    }

    /// The keyed shelves that these places of a rule are on, with repeats.
    pub fn keyed_shelves(&self, rule: &Rule, places: impl Iterator<Item = Place>) -> Vec<usize> {
        let shelf = |place| match place {
            Place::Last { event, .. } => rule.key_of(event).map(|_| self.index(rule, event)),
            _ => None,
        };
        places.filter_map(shelf).collect()
    }
}

/// The keyed shelves that a rule reads.
pub(super) struct Recall {
    /// Where its key is among an obligation's bound words, and so also in its opening event.
    pub key: usize,
    pub shelves: Vec<usize>,
}

impl Recall {
    pub fn of(rule: &Rule, key: Option<usize>, lasts: &Lasts) -> Option<Self> {
        let key = key?;
        let places = rule.expressions().into_iter().flat_map(Expression::places);
        let mut shelves = lasts.keyed_shelves(rule, places);
        shelves.sort_unstable();
        shelves.dedup();
        (!shelves.is_empty()).then_some(Self { key, shelves })
    }
}

/// Rules with `per` and no `when` that learn of their values from the same fields.
pub(super) struct Census {
    /// Each event, and the word of its row that has the value.
    pub sources: Vec<(EventId, usize)>,
    /// Each rule, and where its key goes among an obligation's bound words.
    rules: Vec<(RuleId, usize)>,
}

impl Census {
    /// `rules` are those that have a `per`, each with the place of its key.
    pub fn all(model: &Model, layouts: &[Layout], rules: Vec<(RuleId, usize)>) -> Vec<Self> {
        let (mut all, mut by_fields) = (Vec::new(), FxHashMap::default());
        for (rule, key) in rules {
            let (Opener::Start, Some(per)) = (&model[rule].opener, &model[rule].per) else {
                continue;
            };
            let index = *by_fields.entry(&per.fields).or_insert_with(|| {
                let source = |&(event, field): &(EventId, usize)| {
                    Some((event, layouts[event.0].words[field]?))
                };
                all.push(Self {
                    sources: per.fields.iter().filter_map(source).collect(),
                    rules: Vec::new(),
                });
                all.len() - 1
            });
            all[index].rules.push((rule, key));
        }
        all
    }
}

impl Judge<'_> {
    /// Opens a census's rules for a value, if this is its first event.
    pub(super) fn count_key(&mut self, census: usize, key: i64) -> Result<(), Stop> {
        if !self.counted[census].insert(key) {
            return Ok(());
        }
        let plan = self.plan;
        for &(rule, word) in &plan.censuses[census].rules {
            self.require_room_for_key(self.counted[census].len() - 1, rule)?;
            let id = self.open(rule.0 as u32)?;
            self.store(id, word as u32, &[key]);
            self.proceed(id)?;
        }
        Ok(())
    }

    /// Makes the event at hand the last of its kind, or the last with its key.
    #[inline(always)]
    pub(super) fn shelve(&mut self, index: usize, row: &[i64]) -> Result<(), Stop> {
        let shelf = &self.plan.lasts.shelves[index];
        let row = &row[..shelf.width];
        let Some(key) = shelf.key.map(|word| row[word]) else {
            self.last[shelf.start] = 1;
            copy(&mut self.last[shelf.start + 1..], row);
            return Ok(());
        };
        if let Some(kept) = self.keyed_lasts[index].get_mut(&key) {
            kept.copy_from_slice(row);
        } else {
            self.require_room_for_key(self.keyed_lasts[index].len(), shelf.rule)?;
            self.keyed_lasts[index].insert(key, row.into());
        }
        Ok(())
    }

    /// Fills keyed shelves with the last events that have this key.
    #[inline(always)]
    pub(super) fn fetch_lasts(&mut self, shelves: &[usize], key: i64) {
        for &index in shelves {
            let shelf = &self.plan.lasts.shelves[index];
            let words = &mut self.last[shelf.start..][..1 + shelf.width];
            match self.keyed_lasts[index].get(&key) {
                Some(row) => {
                    words[0] = 1;
                    words[1..].copy_from_slice(row);
                }
                None => words.fill(0),
            }
        }
    }

    /// Fills those that a rule reads: for an obligation, or with none, for the event that may open one.
    #[inline(never)]
    pub(super) fn recall(&mut self, rule: u32, id: Option<u32>, row: &[i64]) {
        let plan = self.plan;
        let Some(Recall { key, shelves }) = plan.recalls.get(&rule) else { return };
        let bound = id.map_or(row, |id| &self.bound[id as usize * plan.bound_words..]);
        self.fetch_lasts(shelves, bound[*key]);
    }

    /// `count` values of the rule's `per` field are held already.
    pub(super) fn require_room_for_key(&self, count: usize, rule: RuleId) -> Result<(), Stop> {
        let limit = self.job.options.limit(Limit::Keys);
        let Some(per) = self.job.model[rule].per.as_ref().filter(|_| count as u64 >= limit) else {
            return Ok(());
        };
        let message =
            format!("`{}` has had more than {limit} values by {}", per.name.text, self.place());
        let problem = TOO_MANY.at(per.name.span, message).here("the rule remembers each of them");
        Err(problem.hint(Limit::Keys.hint()).into())
    }
}
