//! What is wrong with a `factors` block: no legal row, levels ruled out, an `include` that cannot be met.

use indexmap::IndexMap;

use super::Finding;
use crate::diagnostic::{Code, Diagnostic, Span, has_errors, listed};
use crate::model::{Factors, Include, Job, Model, SuiteKind};
use crate::options::Design;
use crate::space::factors::{
    Choice, Constraints, Legality, Level, Space, Verdict, choices_of, invalid_levels,
};

const NO_ROW: Code = Code::error("E0501");
const BAD_INCLUDE: Code = Code::error("E0502");
const NOT_ORTHOGONAL: Code = Code::error("E0503");
const DEAD_LEVEL: Code = Code::warning("W0501");
const UNDECIDED: Code = Code::warning("W0502");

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
    diagnostics.extend(dead_levels(job.model, block, &mut legality.constraints));
    if !has_errors(&diagnostics[before..]) {
        diagnostics
            .extend(block.includes.iter().filter_map(|of| fault_of(&mut legality, block, of)));
    }
    (!has_errors(&diagnostics[before..])).then_some(legality)
}

fn fault_of(legality: &mut Legality, block: &Factors, include: &Include) -> Option<Diagnostic> {
    let choices = choices_of(include);
    let (invalid, valid) = legality.constraints.split(&choices);
    if invalid.len() > 1 {
        let names = invalid.iter().map(|&(factor, _)| &block.factors[factor].header.name);
        return Some(
            BAD_INCLUDE
                .at(include.span, "a row may hold only one invalid value")
                .here(format!("this gives invalid values to {}", listed(names, "and")))
                .hint("give each its own `include`: one bad value would hide the other"),
        );
    }
    match legality.row_with(&choices) {
        Verdict::Possible(_) => None,
        Verdict::Impossible => {
            let problem = BAD_INCLUDE.at(include.span, "no legal row holds these values");
            let blamed = legality.constraints.blame(invalid.first().copied(), &valid);
            Some(blaming(problem, &blamed).hint("change a value, or loosen the constraint"))
        }
        Verdict::Unknown => Some(undecided(include.span, "a row holds these values")),
    }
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

fn dead_levels(model: &Model, block: &Factors, constraints: &mut Constraints) -> Vec<Diagnostic> {
    let (name, span) = (&block.header.name, block.header.span);
    let mut dead = Vec::new();
    match Space::new(constraints, None) {
        Verdict::Possible(mut space) => {
            for factor in 0..block.factors.len() {
                let choices = (0..space.constraints.sizes[factor] as Level).map(|at| (factor, at));
                dead.extend(choices.filter(|&of| space.admits(&[of]) == Verdict::Impossible));
            }
        }
        Verdict::Impossible => {
            let problem = NO_ROW.at(span, format!("no row of `{name}` meets all the constraints"));
            let problem = blaming(problem, &constraints.blame(None, &[]));
            return vec![problem.hint("remove or loosen one of these constraints")];
        }
        Verdict::Unknown => return vec![undecided(span, &format!("`{name}` has a legal row"))],
    }
    let is_dead = |&of: &Choice| matches!(Space::new(constraints, Some(of)), Verdict::Impossible);
    dead.extend(invalid_levels(block).filter(is_dead));
    let mut causes = IndexMap::<_, Vec<_>>::new();
    for (factor, level) in dead {
        let (invalid, valid) = constraints.split(&[(factor, level)]);
        let blamed = constraints.blame(invalid.first().copied(), &valid);
        let value = &block.factors[factor].levels[level as usize].spellings[0];
        causes.entry((factor, blamed)).or_default().push(value.spell(model));
    }
    let warn = |((factor, blamed), values): ((usize, Vec<Span>), Vec<String>)| {
        let header = &block.factors[factor].header;
        let message = format!("`{}` can never be {}", header.name, listed(values, "or"));
        blaming(DEAD_LEVEL.at(header.span, message), &blamed)
            .hint("remove the level, or loosen the constraint")
    };
    causes.into_iter().map(warn).collect()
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
