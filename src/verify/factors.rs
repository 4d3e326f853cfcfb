//! What is wrong with a `factors` block: no legal row, levels ruled out, an `include` that cannot be met.

use indexmap::IndexMap;

use super::Finding;
use crate::diagnostic::{Code, Diagnostic, Span, Undecided, has_errors, listed};
use crate::model::{Factors, Include, Job, SuiteKind};
use crate::options::Design;
use crate::space::factors::{
    Choice, Legality, Level, Ranges, Space, Verdict, choices_of, invalid_levels, spell_values,
};

const NO_ROW: Code = Code::error("E0501");
const BAD_INCLUDE: Code = Code::error("E0502");
const NOT_ORTHOGONAL: Code = Code::error("E0503");
const DEAD_LEVEL: Code = Code::warning("W0501");
const UNDECIDED: Code = Code::undecided("W0502", Undecided::Open);

pub(crate) fn check(
    job: Job,
    block: &Factors,
    diagnostics: &mut Vec<Diagnostic>,
) -> Option<Finding> {
    examine(job, block, diagnostics)?;
    let levels = block.factors.iter().map(|factor| factor.levels.len()).sum();
    let counts = vec![("factor", block.factors.len()), ("level", levels)];
    let name = block.header.name.clone();
    Some(Finding { name, kind: SuiteKind::Factors, counts, notes: Vec::new() })
}

/// Reports all that is wrong with a block. `None` after an error.
pub(crate) fn examine(
    job: Job,
    block: &Factors,
    diagnostics: &mut Vec<Diagnostic>,
) -> Option<Legality> {
    let before = diagnostics.len();
    if job.options.design.unwrap_or(block.design) == Design::Orthogonal {
        diagnostics.extend(orthogonal_obstacles(block));
    }
    let mut legality = Legality::new(job, block, diagnostics)?;
    let mut rows = Rows { job, block, legality: &mut legality, ranges: Ranges::new(job, block) };
    diagnostics.extend(rows.fault());
    diagnostics.extend(rows.dead_levels());
    if !has_errors(&diagnostics[before..]) {
        diagnostics.extend(block.includes.iter().filter_map(|include| rows.fault_of(include)));
    }
    (!has_errors(&diagnostics[before..])).then_some(legality)
}

/// A block's rows of levels and, where those stand for ranges, its rows of any values.
struct Rows<'a> {
    job: Job<'a>,
    block: &'a Factors,
    legality: &'a mut Legality,
    ranges: Option<Ranges<'a>>,
}

impl Rows<'_> {
    /// One for levels has been ruled out already.
    fn fault(&mut self) -> Option<Diagnostic> {
        match self.ranges.as_mut()?.fault() {
            Verdict::Possible(fault) => Some(fault),
            Verdict::Impossible => None,
            Verdict::Unknown => Some(undecided(
                self.block.header.span,
                "a constraint can overflow or divide by zero",
            )),
        }
    }

    /// For levels that no row of levels holds: the constraints that keep them out of every row, if so.
    fn blame(&mut self, choices: &[Choice]) -> Option<Vec<Span>> {
        let (invalid, valid) = self.legality.constraints.split(choices);
        let invalid = invalid.first().copied();
        let Some(ranges) = &mut self.ranges else {
            return Some(self.legality.constraints.blame(invalid, &valid));
        };
        (ranges.admits(invalid, &valid) == Verdict::Impossible)
            .then(|| ranges.blame(invalid, &valid))
    }

    /// Proposes the values that would complete such levels, though they are no levels themselves.
    fn needing_other_values(&mut self, mut problem: Diagnostic, choices: &[Choice]) -> Diagnostic {
        let (invalid, valid) = self.legality.constraints.split(choices);
        let Some(ranges) = &mut self.ranges else { return problem };
        problem
            .notes
            .extend(ranges.cut.iter().map(|&factor| levels_note(self.job, self.block, factor)));
        let Some(row) = ranges.row(invalid.first().copied(), &valid) else {
            return problem.hint("name values that meet the constraints in an `include`");
        };
        let others =
            row.into_iter().enumerate().filter_map(|(factor, value)| Some((factor, value?)));
        let others = others.filter(|(factor, value)| {
            !self.block.factors[*factor].levels.iter().any(|level| level.spellings.contains(value))
        });
        let others = spell_values(self.job.model, self.block, others);
        problem.hint(format!("`include {others}` adds levels that do"))
    }

    fn fault_of(&mut self, include: &Include) -> Option<Diagnostic> {
        let choices = choices_of(include);
        let (invalid, _) = self.legality.constraints.split(&choices);
        if invalid.len() > 1 {
            let names = invalid.iter().map(|&(factor, _)| &self.block.factors[factor].header.name);
            return Some(
                BAD_INCLUDE
                    .at(include.span, "a row may hold only one invalid value")
                    .here(format!("this gives invalid values to {}", listed(names, "and")))
                    .hint("give each its own `include`: one bad value would hide the other"),
            );
        }
        Some(match self.legality.row_with(&choices) {
            Verdict::Possible(_) => return None,
            Verdict::Impossible if let Some(blamed) = self.blame(&choices) => {
                let problem = BAD_INCLUDE.at(include.span, "no legal row holds these values");
                blaming(problem, &blamed).hint("change a value, or loosen the constraint")
            }
            Verdict::Impossible => {
                let problem = BAD_INCLUDE
                    .at(include.span, "the other factors' levels do not suit these values");
                self.needing_other_values(problem, &choices)
            }
            Verdict::Unknown => undecided(include.span, "a row holds these values"),
        })
    }

    fn no_row(&mut self) -> Diagnostic {
        let header = &self.block.header;
        let Some(blamed) = self.blame(&[]) else {
            let message = format!("the levels of `{}` do not meet its constraints", header.name);
            return self.needing_other_values(NO_ROW.at(header.span, message), &[]);
        };
        let message = format!("no row of `{}` meets all the constraints", header.name);
        blaming(NO_ROW.at(header.span, message), &blamed)
            .hint("remove or loosen one of these constraints")
    }

    fn dead_levels(&mut self) -> Vec<Diagnostic> {
        let (job, block, mut dead) = (self.job, self.block, Vec::new());
        let constraints = &mut self.legality.constraints;
        match Space::new(constraints, None) {
            Verdict::Possible(mut space) => {
                for factor in 0..block.factors.len() {
                    let choices =
                        (0..space.constraints.sizes[factor] as Level).map(|at| (factor, at));
                    dead.extend(choices.filter(|&of| space.admits(&[of]) == Verdict::Impossible));
                }
            }
            Verdict::Impossible => return vec![self.no_row()],
            Verdict::Unknown => {
                let question = format!("`{}` has a legal row", block.header.name);
                return vec![undecided(block.header.span, &question)];
            }
        }
        let is_dead =
            |&of: &Choice| matches!(Space::new(constraints, Some(of)), Verdict::Impossible);
        dead.extend(invalid_levels(block).filter(is_dead));
        let mut causes = IndexMap::<_, Vec<_>>::new();
        for (factor, level) in dead {
            let Some(blamed) = self.blame(&[(factor, level)]) else { continue };
            let value = &block.factors[factor].levels[level as usize].spellings[0];
            causes.entry(Cause { factor, blamed }).or_default().push(value.spell(job.model));
        }
        let warn = |(Cause { factor, blamed }, values): (Cause, Vec<String>)| {
            let header = &block.factors[factor].header;
            let message = format!("`{}` can never be {}", header.name, listed(values, "or"));
            let warning = blaming(DEAD_LEVEL.at(header.span, message), &blamed);
            match block.factors[factor].is_cut() {
                true => warning
                    .note(levels_note(job, block, factor))
                    .hint("list the values to test, or add some with `include`"),
                false => warning.hint("remove the level, or loosen the constraint"),
            }
        };
        causes.into_iter().map(warn).collect()
    }
}

/// The constraints that rule out some levels of a factor.
#[derive(PartialEq, Eq, Hash)]
struct Cause {
    factor: usize,
    blamed: Vec<Span>,
}

fn levels_note(job: Job, block: &Factors, factor: usize) -> String {
    let factor = &block.factors[factor];
    let levels = listed(factor.valid_values().map(|value| value.spell(job.model)), "and");
    format!("of all that `{}` may be, its levels are only {levels}", factor.header.name)
}

fn blaming(problem: Diagnostic, constraints: &[Span]) -> Diagnostic {
    const SHOWN: usize = 8;
    let words =
        if constraints.len() == 1 { "ruled out by this" } else { "ruled out in part by this" };
    let shown = constraints.iter().take(SHOWN);
    let problem = shown.fold(problem, |problem, &span| problem.label(span, words));
    match constraints.len().saturating_sub(SHOWN) {
        0 => problem,
        rest => problem.note(format!("{rest} further constraints take part")),
    }
}

fn undecided(span: Span, question: &str) -> Diagnostic {
    UNDECIDED
        .at(span, format!("the solver cannot tell whether {question}"))
        .hint("pass `--effort deep`, or simplify the arithmetic in the constraints")
}

/// An orthogonal array has no row to spare or to change.
fn orthogonal_obstacles(block: &Factors) -> impl Iterator<Item = Diagnostic> {
    let obstacles = [
        ("`require`", block.requires.first().map(|require| require.span)),
        ("`include`", block.includes.first().map(|include| include.span)),
        ("mixed strengths", block.groups.first().map(|group| group.span)),
    ];
    obstacles.into_iter().filter_map(|(what, span)| {
        let problem = NOT_ORTHOGONAL
            .at(span?, format!("an orthogonal design cannot be joined with {what}"))
            .here("this would upset the array's balance");
        Some(problem.hint("use `design covering`"))
    })
}
