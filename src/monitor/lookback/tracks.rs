//! Plans the stage: the tracks, the words of each row that they fill, and their routines.
//!
//! Rules that call a function on the same samples in the same way share its operator.

use rustc_hash::FxHashMap;

use super::backlog::{ABSENT, BacklogPlan, Source};
use super::exhibits::{self, Exhibit, Shown};
use super::memory::push_operands;
use crate::diagnostic::Span;
use crate::engine::rules::{Area, Statement};
use crate::ir::{Node, Texts};
use crate::log::Layout;
use crate::model::{EventId, Expression, LookbackFunction, Model, Place, Rule, RuleId, Scalar};
use crate::monitor::keyed::Lasts;
use crate::monitor::routines::{Library, Scope, without_sites};

#[derive(Default)]
pub(in crate::monitor) struct Stage {
    pub tracks: Vec<Track>,
    /// For each rule that has lookbacks.
    rules: FxHashMap<usize, RuleStage>,
}

#[derive(Default)]
struct RuleStage {
    /// For each lookback, its word in its event's row.
    words: Vec<usize>,
    exhibits: Vec<Exhibit>,
}

pub(in crate::monitor) struct Track {
    pub event: EventId,
    /// The word of the row that tells the slice, if there are several.
    pub key: Option<usize>,
    /// The first rule that needs it.
    pub rule: RuleId,
    /// Those of `last` that its operands read by its key.
    pub shelves: Vec<usize>,
    pub(super) levels: Vec<Level>,
    pub(super) backlog: BacklogPlan,
    /// The word of the row that says which sample of its slice the event is.
    pub ordinal: usize,
}

/// The operators whose operands need only the results of earlier levels.
#[derive(Default)]
pub(super) struct Level {
    pub routine: usize,
    pub operators: Vec<Operator>,
}

pub(super) struct Operator {
    pub function: LookbackFunction,
    pub scalar: Scalar,
    /// Where its result goes. If it is optional, whether it has one follows.
    pub word: usize,
    pub is_optional: bool,
    pub span: Span,
}

impl Stage {
    /// Widens `layouts` by the words that it fills.
    pub fn new(
        model: &Model,
        rules: &[RuleId],
        layouts: &mut [Layout],
        lasts: &Lasts,
        texts: &mut Texts,
        library: &mut Library,
    ) -> Self {
        let mut builder = Builder {
            model,
            layouts,
            lasts,
            texts,
            tracks: Vec::new(),
            by_samples: FxHashMap::default(),
            operands: Library::default(),
            operators: FxHashMap::default(),
            columns: FxHashMap::default(),
        };
        let sampling = rules.iter().filter(|&&rule| !model[rule].lookbacks.is_empty());
        let rules = sampling.map(|&rule| (rule.0, builder.rule(rule))).collect();
        let compile = |Unfinished { mut track, levels, columns }| {
            for (level, body) in track.levels.iter_mut().zip(levels) {
                level.routine = library.add(body) as usize;
            }
            track.backlog.columns = columns.len();
            let words = columns.iter().map(|column| Area::Subject.index_of(column)).collect();
            let pushes = || columns.iter().cloned().map(Statement::Push).collect();
            track.backlog.source = match words {
                Some(words) => Source::Words(words),
                None => Source::Routine(library.add(pushes()) as usize),
            };
            track.shelves.sort_unstable();
            track.shelves.dedup();
            track
        };
        Self { tracks: builder.tracks.into_iter().map(compile).collect(), rules }
    }

    /// The most values that a sample leaves in a backlog.
    pub fn most_columns(&self) -> usize {
        self.tracks.iter().map(|track| track.backlog.columns).max().unwrap_or(0)
    }

    pub fn words(&self, rule: usize) -> &[usize] {
        self.rules.get(&rule).map_or(&[], |rule| &rule.words)
    }

    pub(super) fn exhibits(&self, rule: usize) -> &[Exhibit] {
        self.rules.get(&rule).map_or(&[], |rule| &rule.exhibits)
    }
}

/// A track, with the bodies of its routines.
struct Unfinished {
    track: Track,
    levels: Vec<Vec<Statement>>,
    columns: Vec<Node>,
}

/// Where an operator stands.
#[derive(Clone, Copy)]
struct Position {
    track: usize,
    level: usize,
    word: usize,
}

struct Builder<'a> {
    model: &'a Model,
    layouts: &'a mut [Layout],
    lasts: &'a Lasts,
    texts: &'a mut Texts,
    tracks: Vec<Unfinished>,
    by_samples: FxHashMap<(EventId, Option<usize>), usize>,
    /// Gives equal operands equal numbers.
    operands: Library,
    /// Each by its track, and the number of what it reads.
    operators: FxHashMap<(usize, u32, LookbackFunction), Position>,
    columns: FxHashMap<(usize, u32), usize>,
}

impl Builder<'_> {
    fn rule(&mut self, id: RuleId) -> RuleStage {
        let rule = &self.model[id];
        let (mut positions, mut words) = (Vec::new(), Vec::new());
        for index in 0..rule.lookbacks.len() {
            let position = self.operator(id, index, &positions, &words);
            words.push(position.word);
            positions.push(position);
        }
        let waits = longest_wait(rule);
        let exhibit = |shown: Shown| {
            let lookback = &rule.lookbacks[shown.lookback];
            let track = positions[shown.lookback].track;
            self.tracks[track].track.backlog.cover(lookback.function, waits);
            let model = self.model;
            shown.exhibit(model, rule, track, |value| {
                let sampled = self.lower(rule, lookback.binding, &words, value);
                self.column(track, sampled)
            })
        };
        let exhibits = exhibits::of(rule).into_iter().map(exhibit).collect();
        RuleStage { words, exhibits }
    }

    fn widen(&mut self, event: EventId, words: usize) -> usize {
        self.layouts[event.0].width += words;
        self.layouts[event.0].width - words
    }

    fn track(&mut self, rule: RuleId, event: EventId) -> usize {
        let field = self.model[rule].key_of(event);
        if let Some(&known) = self.by_samples.get(&(event, field)) {
            return known;
        }
        let track = Track {
            event,
            key: field.and_then(|field| self.layouts[event.0].words[field]),
            rule,
            shelves: Vec::new(),
            levels: Vec::new(),
            backlog: BacklogPlan::default(),
            ordinal: self.widen(event, 1),
        };
        self.tracks.push(Unfinished { track, levels: Vec::new(), columns: Vec::new() });
        self.by_samples.insert((event, field), self.tracks.len() - 1);
        self.tracks.len() - 1
    }

    /// A value of each sample, and the condition under which the sample has it.
    fn lower(
        &mut self,
        rule: &Rule,
        binding: usize,
        words: &[usize],
        value: &Expression,
    ) -> (Node, Option<Node>) {
        let (model, layouts, lasts) = (self.model, &*self.layouts, self.lasts);
        let scope =
            Scope { model, layouts, lasts, lookbacks: words, rule, candidate: Some(binding) };
        let (value, presence) = value.sampled();
        (scope.lower(&value, self.texts), presence.map(|it| scope.lower(&it, self.texts)))
    }

    fn number(&mut self, operands: &[(Node, Option<Node>)]) -> u32 {
        let bare = |(value, presence): (Node, Option<Node>)| {
            (without_sites(value), presence.map(without_sites))
        };
        self.operands.add(push_operands(operands.iter().cloned().map(bare).collect()))
    }

    /// `positions` and `words` are those of the rule's earlier lookbacks.
    fn operator(
        &mut self,
        id: RuleId,
        index: usize,
        positions: &[Position],
        words: &[usize],
    ) -> Position {
        let rule = &self.model[id];
        let lookback = &rule.lookbacks[index];
        let (event, function) = (rule.bindings[lookback.binding].event, lookback.function);
        let track = self.track(id, event);
        let lower = |operand| self.lower(rule, lookback.binding, words, operand);
        let operands: Vec<_> = lookback.operands.iter().map(lower).collect();
        let identity = (track, self.number(&operands), function);
        if let Some(&known) = self.operators.get(&identity) {
            return known;
        }
        let places = || lookback.operands.iter().flat_map(Expression::places);
        let nested = places().filter_map(|place| match place {
            Place::Lookback { index, .. } => Some(positions[index].level + 1),
            _ => None,
        });
        let (level, is_optional) = (nested.max().unwrap_or(0), lookback.is_optional());
        let word = self.widen(event, 1 + usize::from(is_optional));
        let Unfinished { track: plan, levels, .. } = &mut self.tracks[track];
        if level == levels.len() {
            levels.push(Vec::new());
            plan.levels.push(Level::default());
        }
        levels[level].extend(push_operands(operands));
        let (scalar, span) = (lookback.operands[0].scalar, lookback.span);
        plan.levels[level].operators.push(Operator { function, scalar, word, is_optional, span });
        plan.shelves.extend(self.lasts.keyed_shelves(rule, places()));
        *self.operators.entry(identity).or_insert(Position { track, level, word })
    }

    /// Makes a track's backlog keep a value.
    fn column(&mut self, track: usize, sampled: (Node, Option<Node>)) -> usize {
        let number = self.number(std::slice::from_ref(&sampled));
        let columns = &mut self.tracks[track].columns;
        *self.columns.entry((track, number)).or_insert_with(|| {
            columns.push(match sampled {
                (value, None) => value,
                (value, Some(presence)) => {
                    Node::If(presence.into(), value.into(), Node::Constant(ABSENT).into())
                }
            });
            columns.len() - 1
        })
    }
}

/// How long after one of its events an obligation may fail, as far as constant bounds tell.
fn longest_wait(rule: &Rule) -> i64 {
    let ends = rule.consequences.iter().filter_map(|line| line.kind.bounds()[1]?.value()?.word());
    ends.fold(0, i64::saturating_add)
}
