//! Accounts for each tuple that no row of levels holds: it gets a row with other values, it is proved
//! impossible, with the constraints to blame, or it is open.

use rustc_hash::FxHashMap;

use super::fillers::{FilledRow, Fillers};
use super::remnants::{Case, Remnant, Remnants};
use crate::diagnostic::Span;
use crate::model::{Factors, Job};
use crate::space::factors::{Choice, Constraints, Ranges, Space, Verdict, spell_choices};
use crate::suite::{Coverage, Uncovered};

/// Beyond this many tuples, those with one cause share an entry; beyond this many causes, the rest do.
const MOST_LISTED: usize = 500;
const UNDECIDED: &str = "the solver could not decide whether a legal row holds it";

pub(super) struct Gaps<'a> {
    job: Job<'a>,
    block: &'a Factors,
    /// If levels stand for ranges that the constraints read.
    pub fillers: Option<Fillers<'a>>,
    remnants: Remnants,
    causes: Vec<Cause>,
    /// The causes by their case and first level.
    index: FxHashMap<(Option<Choice>, Option<Choice>), Vec<usize>>,
    latest: usize,
    /// The first impossible tuples, each with its cause.
    examples: Vec<(Vec<Choice>, usize)>,
    open: Vec<Uncovered>,
    unlisted_open: usize,
}

/// Levels that never stand together, none of which can be left out.
struct Cause {
    invalid: Option<Choice>,
    levels: Vec<Choice>,
    tuples: usize,
}

enum Outcome {
    Filled,
    Impossible { cause: usize },
    Open,
}

impl<'a> Gaps<'a> {
    pub fn new(job: Job<'a>, block: &'a Factors) -> Self {
        let (remnants, causes, index, latest, examples, open, unlisted_open) = Default::default();
        let fillers = Ranges::new(job, block).map(Fillers::new);
        Self { job, block, fillers, remnants, causes, index, latest, examples, open, unlisted_open }
    }

    /// `space` is that of the case of this invalid level, unless no row of levels has it.
    pub fn add(
        &mut self,
        invalid: Option<Choice>,
        mut space: Option<&mut Space>,
        tuple: &[Choice],
    ) {
        let whole = [tuple, invalid.as_slice()].concat();
        let cause = match self.known(invalid, tuple) {
            Some(cause) => cause,
            None => match self.find(invalid, space.as_deref_mut(), tuple) {
                Outcome::Filled => return,
                Outcome::Impossible { cause } => cause,
                Outcome::Open if self.open.len() < MOST_LISTED => {
                    return self.leave_open(self.spell(&whole), 1);
                }
                Outcome::Open => {
                    self.unlisted_open += 1;
                    return;
                }
            },
        };
        if let Some(Fillers { ranges, .. }) = &mut self.fillers {
            let case = &mut Case { invalid, ranges, space };
            self.remnants.add_parts(case, tuple, &self.causes[cause].levels);
        }
        self.latest = cause;
        self.causes[cause].tuples += 1;
        if self.examples.len() < MOST_LISTED {
            self.examples.push((whole, cause));
        }
    }

    /// For `strength all`, the levels of these factors that stand together only beside other values.
    /// Returns how many goals that adds.
    pub fn add_parts_of_rows(
        &mut self,
        invalid: Option<Choice>,
        space: Option<&mut Space>,
        factors: &[usize],
        sizes: &[usize],
    ) -> usize {
        let Some(Fillers { ranges, .. }) = &mut self.fillers else { return 0 };
        if self.remnants.add_parts_of_rows(&mut Case { invalid, ranges, space }, factors, sizes) {
            return 0;
        }
        let goal = "further rows with values that are no level".to_owned();
        let reason = "there are too many to look through; list the levels, or lower the strength";
        self.open.push(Uncovered::new(goal, reason.to_owned(), 1));
        1
    }

    /// Whether values that are no level may complete a row with this invalid level.
    pub fn may_fill(&mut self, invalid: Option<Choice>) -> bool {
        self.fillers
            .as_mut()
            .is_some_and(|it| it.ranges.admits(invalid, &[]) != Verdict::Impossible)
    }

    /// Accounts for all the tuples of a case in which no row was found.
    pub fn add_case(&mut self, invalid: Option<Choice>, is_impossible: bool, tuples: usize) {
        if is_impossible {
            self.causes.push(Cause { invalid, levels: Vec::new(), tuples });
        } else {
            self.leave_open(self.every_tuple_with(invalid.as_slice()), tuples);
        }
    }

    pub fn leave_open(&mut self, goal: String, count: usize) {
        self.open.push(Uncovered::new(goal, UNDECIDED.to_owned(), count));
    }

    fn known(&self, invalid: Option<Choice>, tuple: &[Choice]) -> Option<usize> {
        let lists = tuple.iter().filter_map(|&first| self.index.get(&(invalid, Some(first))));
        std::iter::once(&self.latest).chain(lists.flatten()).copied().find(|&cause| {
            self.causes.get(cause).is_some_and(|cause| {
                cause.invalid == invalid && cause.levels.iter().all(|of| tuple.contains(of))
            })
        })
    }

    fn find(
        &mut self,
        invalid: Option<Choice>,
        mut space: Option<&mut Space>,
        tuple: &[Choice],
    ) -> Outcome {
        let mut has_no_row = |levels: &[Choice]| {
            space.as_mut().is_none_or(|space| space.admits(levels) == Verdict::Impossible)
        };
        if !has_no_row(tuple) {
            return Outcome::Open;
        }
        match self.fillers.as_mut().map(|fillers| fillers.place(invalid, tuple)) {
            Some(Verdict::Possible(())) => return Outcome::Filled,
            Some(Verdict::Unknown) => return Outcome::Open,
            Some(Verdict::Impossible) | None => {}
        }
        let mut levels = tuple.to_vec();
        for at in (0..levels.len()).rev() {
            let spared = levels.remove(at);
            let refuses =
                |it: &mut Fillers| it.ranges.admits(invalid, &levels) == Verdict::Impossible;
            if !(has_no_row(&levels) && self.fillers.as_mut().is_none_or(refuses)) {
                levels.insert(at, spared);
            }
        }
        let cause = self.causes.len();
        self.index.entry((invalid, levels.first().copied())).or_default().push(cause);
        self.causes.push(Cause { invalid, levels, tuples: 0 });
        Outcome::Impossible { cause }
    }

    fn spell(&self, choices: &[Choice]) -> String {
        spell_choices(self.job.model, self.block, choices)
    }

    fn every_tuple_with(&self, choices: &[Choice]) -> String {
        match choices {
            [] => "every tuple".to_owned(),
            _ => format!("tuples with {}", self.spell(choices)),
        }
    }

    fn reason(&self, blamed: &[Span]) -> String {
        let lines: Vec<_> =
            blamed.iter().map(|&at| self.job.sources.line(at).to_string()).collect();
        match &lines[..] {
            [] => "ruled out by the constraints".to_owned(),
            [line] => format!("ruled out by the constraint on line {line}"),
            _ => format!("ruled out by the constraints on lines {}", lines.join(", ")),
        }
    }

    /// Fills in all of `coverage` that follows from its `goals`, and returns the rows that it added.
    pub fn settle(
        mut self,
        constraints: &mut Constraints,
        coverage: &mut Coverage,
    ) -> Vec<FilledRow> {
        let (mut fillers, remnants) = (self.fillers.take(), std::mem::take(&mut self.remnants));
        let undecided = fillers.as_mut().map(|fillers| remnants.place(fillers)).unwrap_or_default();
        coverage.goals += undecided.len();
        for Remnant { invalid, levels } in undecided {
            match self.open.len() < MOST_LISTED {
                true => self.leave_open(self.spell(&[&levels, invalid.as_slice()].concat()), 1),
                false => self.unlisted_open += 1,
            }
        }
        let (listed, rest) = self.causes.split_at(self.causes.len().min(MOST_LISTED));
        let mut blame = |Cause { invalid, levels, .. }: &Cause| match &mut fillers {
            Some(fillers) => self.reason(&fillers.ranges.blame(*invalid, levels)),
            None => self.reason(&constraints.blame(*invalid, levels)),
        };
        let reasons: Vec<_> = listed.iter().map(&mut blame).collect();
        let total = |causes: &[Cause]| causes.iter().map(|cause| cause.tuples).sum::<usize>();
        let impossible = total(&self.causes);
        let entry = |goal, cause: usize, count| Uncovered::new(goal, reasons[cause].clone(), count);
        coverage.impossible = if impossible == self.examples.len() && rest.is_empty() {
            self.examples.iter().map(|(tuple, cause)| entry(self.spell(tuple), *cause, 1)).collect()
        } else {
            let goal =
                |of: &Cause| self.every_tuple_with(&[&of.levels, of.invalid.as_slice()].concat());
            listed
                .iter()
                .enumerate()
                .map(|(at, cause)| entry(goal(cause), at, cause.tuples))
                .collect()
        };
        if !rest.is_empty() {
            let (goal, reason) = ("further tuples".to_owned(), self.reason(&[]));
            coverage.impossible.push(Uncovered::new(goal, reason, total(rest)));
        }
        if self.unlisted_open > 0 {
            self.leave_open("further tuples".to_owned(), self.unlisted_open);
        }
        let open: usize = self.open.iter().map(|entry| entry.count).sum();
        coverage.covered = coverage.goals - impossible - open;
        coverage.open = self.open;
        fillers.map(Fillers::into_rows).unwrap_or_default()
    }
}
