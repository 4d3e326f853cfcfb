//! A block's rows, case by case: the valid ones, then those for each invalid level.

use super::covering::{Array, Layout, Row, Task, Watch, for_each_uncovered, goal_count};
use super::exhaustive;
use super::fillers::FilledRow;
use super::gaps::Gaps;
use crate::diagnostic::Diagnostic;
use crate::model::{Factors, Job};
use crate::options::Limit;
use crate::space::factors::{
    Choice, Goals, Legality, Level, Space, Verdict, choices_of, invalid_levels, spell_choices,
    too_large,
};
use crate::suite::Coverage;

/// What some existing rows cover, and the rows that complete them.
#[derive(Default)]
pub(crate) struct Completion {
    /// The new rows. Within a case, the most useful come first.
    pub rows: Vec<Vec<Level>>,
    /// Further new rows, for the tuples that need a value of a range which is no level.
    pub filled: Vec<FilledRow>,
    /// The goals that the given rows hold. An unknown cell covers nothing.
    pub already_covered: usize,
    /// The given rows that count for nothing: they are illegal, or hold two invalid levels.
    pub illegal: Vec<usize>,
    /// Of the given and the new rows together; its size counts only the new.
    pub coverage: Coverage,
}

pub(super) struct Cases<'a> {
    job: Job<'a>,
    block: &'a Factors,
    goals: &'a Goals,
    gaps: Gaps<'a>,
    completion: Completion,
    lower_bound: usize,
    tuples: u64,
}

impl<'a> Cases<'a> {
    pub fn new(job: Job<'a>, block: &'a Factors, goals: &'a Goals) -> Self {
        let (gaps, completion) = (Gaps::new(job, block), Completion::default());
        Self { job, block, goals, gaps, completion, lower_bound: 0, tuples: 0 }
    }

    /// `valid_rows`, if there are any, are taken for the valid case as they are.
    pub fn complete(
        mut self,
        legality: &mut Legality,
        given: &[Vec<Option<Level>>],
        mut valid_rows: Option<Array>,
    ) -> Result<Completion, Diagnostic> {
        let cases: Vec<_> =
            [None].into_iter().chain(invalid_levels(self.block).map(Some)).collect();
        let sizes = legality.constraints.sizes.clone();
        let counts = cases.iter().map(|&invalid| self.goals.count(invalid, &sizes));
        self.tuples = counts.fold(0, u64::saturating_add);
        let limit = self.job.options.limit(Limit::Tuples);
        if self.tuples > limit && !self.goals.is_exhaustive {
            return Err(too_large(self.block, limit, "tuples"));
        }
        let mut legal = Vec::new();
        for (index, known) in given.iter().enumerate() {
            match legality.complete(known) {
                Verdict::Possible(levels) => legal.push(Row::given(known, levels)),
                _ if self.gaps.fillers.as_mut().is_some_and(|it| it.adopt(known, &sizes)) => {}
                _ => self.completion.illegal.push(index),
            }
        }
        for invalid in cases {
            let is_in_case = |row: &&Row| match invalid {
                Some((factor, level)) => row.levels[factor] == level,
                None => {
                    row.levels.iter().zip(&sizes).all(|(&level, &size)| (level as usize) < size)
                }
            };
            let given: Vec<_> = legal.iter().filter(is_in_case).cloned().collect();
            let layout = Layout::new(&sizes, &self.goals.beside(invalid));
            let array = match Space::new(&mut legality.constraints, invalid) {
                Verdict::Possible(mut space) if self.goals.is_exhaustive => {
                    self.list(&mut space, &given)
                }
                Verdict::Possible(mut space) => {
                    self.cover(&layout, &mut space, given, valid_rows.take())
                }
                Verdict::Impossible if self.goals.is_exhaustive => {
                    let factors = &self.goals.beside(invalid)[0].factors;
                    self.completion.coverage.goals +=
                        self.gaps.add_parts_of_rows(invalid, None, factors, &sizes);
                    continue;
                }
                Verdict::Impossible if self.gaps.may_fill(invalid) => {
                    self.completion.coverage.goals += goal_count(&layout);
                    for_each_uncovered(&layout, &[], |tuple| self.gaps.add(invalid, None, tuple));
                    continue;
                }
                verdict => {
                    let tuples = if self.goals.is_exhaustive { 1 } else { goal_count(&layout) };
                    self.completion.coverage.goals += tuples;
                    self.gaps.add_case(invalid, matches!(verdict, Verdict::Impossible), tuples);
                    continue;
                }
            };
            let array =
                array.ok_or_else(|| too_large(self.block, self.goals.most_rows as u64, "rows"))?;
            self.lower_bound += array.lower_bound;
            self.completion.rows.extend(array.rows);
        }
        let coverage = &mut self.completion.coverage;
        (coverage.criterion, coverage.goal_noun) = match self.goals.is_exhaustive {
            true => ("strength all".to_owned(), "row"),
            false => (format!("strength {}", self.goals.families[0].strength), "tuple"),
        };
        self.completion.already_covered +=
            self.gaps.fillers.as_ref().map_or(0, |fillers| fillers.already_covered);
        self.completion.filled = self.gaps.settle(&mut legality.constraints, coverage);
        if self.goals.is_exhaustive {
            coverage.goals += self.completion.filled.len();
            coverage.covered += self.completion.filled.len();
        }
        coverage.size = (self.completion.rows.len() + self.completion.filled.len()) as u64;
        // A suite that may lack rows is not called optimal.
        coverage.lower_bound = coverage.open.is_empty().then_some(self.lower_bound as u64);
        Ok(self.completion)
    }

    fn room(&self) -> usize {
        self.goals.most_rows.saturating_sub(self.completion.rows.len())
    }

    fn list(&mut self, space: &mut Space, given: &[Row]) -> Option<Array> {
        let families = self.goals.beside(space.invalid);
        let factors = &families[0].factors;
        let exhaustive::Listing { mut rows, undecided } =
            exhaustive::list(space, factors, self.room())?;
        self.completion.coverage.goals += rows.len() + undecided.len();
        let sizes = space.constraints.sizes.clone();
        self.completion.coverage.goals +=
            self.gaps.add_parts_of_rows(space.invalid, Some(space), factors, &sizes);
        for start in undecided {
            let start = spell_choices(self.job.model, self.block, &start);
            self.gaps.leave_open(format!("rows with {start}"), 1);
        }
        let whole = given.iter().filter(|row| factors.iter().all(|&of| row.cells[of].is_set()));
        let present: rustc_hash::FxHashSet<_> = whole.map(|row| &row.levels).collect();
        self.completion.already_covered += present.len();
        rows.retain(|row| !present.contains(row));
        Some(Array { lower_bound: rows.len(), rows })
    }

    fn cover(
        &mut self,
        layout: &Layout,
        space: &mut Space,
        mut given: Vec<Row>,
        ready: Option<Array>,
    ) -> Option<Array> {
        let options = self.job.options;
        let goals = goal_count(layout);
        self.completion.coverage.goals += goals;
        if !given.is_empty() {
            self.completion.already_covered += goals;
            for_each_uncovered(layout, &given, |_| self.completion.already_covered -= 1);
        }
        let label = format!("rows of {}", self.block.header.name);
        let goes_on = |rows: usize| {
            options.report_progress(&label, rows as u64, None);
            !options.is_cancelled()
        };
        let task = Task {
            layout,
            given: &given,
            includes: &self.includes(space),
            effort: options.effort,
            tuples: (goals as u64, self.tuples),
            seed: options.seed,
            watch: &Watch { most_rows: self.room() + given.len(), goes_on: &goes_on },
        };
        let array = ready.or_else(|| task.cover(space))?;
        given.extend(array.rows.iter().cloned().map(Row::whole));
        for_each_uncovered(layout, &given, |tuple| {
            self.gaps.add(space.invalid, Some(&mut *space), tuple)
        });
        Some(array)
    }

    /// The valid levels of each `include` that belongs to this case.
    fn includes(&self, space: &Space) -> Vec<Vec<Choice>> {
        let all = self.block.includes.iter().map(|of| space.constraints.split(&choices_of(of)));
        let own = all.filter(|(invalid, _)| invalid.first() == space.invalid.as_ref());
        let mut includes: Vec<_> = own.map(|(_, valid)| valid).collect();
        // Short ones may then share the rows of long ones.
        includes.sort_by_key(|include| std::cmp::Reverse(include.len()));
        includes
    }
}
