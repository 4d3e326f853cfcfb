//! Rows as tests. With an action, each row is a call with its expected result.

use super::{Completion, spellings};
use crate::diagnostic::{Code, Diagnostic, counted, listed};
use crate::generate::builder::{Expect, TestBuilder};
use crate::model::{Call, Expression, Factor, Factors, Job};
use crate::space::factors::{Goals, Level, Ranges, Values};
use crate::suite::{Suite, SuiteKind, Test};

const NOTHING_EXPECTED: Code = Code::warning("W0503");

/// `None` after an error in an expected result.
pub(crate) fn suite(
    job: Job,
    block: &Factors,
    Completion { rows, filled, mut coverage, .. }: Completion,
    diagnostics: &mut Vec<Diagnostic>,
) -> Option<Suite> {
    let note = ranges_note(job, block, filled.len());
    let invalid: Vec<_> = (rows.iter().map(|row| invalid(block, row)))
        .chain(filled.iter().map(|row| row.invalid.map(|(factor, _)| &block.factors[factor])))
        .collect();
    let mut spelt = spellings::spell(job.model, block, &rows, diagnostics);
    spelt.extend(filled.into_iter().map(|row| row.values));
    let test = |(index, values): (usize, Values)| {
        let mut builder = TestBuilder::new(job.model);
        if let Some(action) = block.action {
            let constants = block.arguments_in(&values).into_iter().zip(&block.arguments);
            let constants =
                constants.map(|(value, like)| Some(Expression::constant(value?, like.span)));
            let call = Call { action, arguments: constants.collect() };
            builder.call(&call, Expect::Requirements(None), block.header.span)?;
        }
        let cells = block.factors.iter().zip(values);
        builder.test.row =
            cells.filter_map(|(of, value)| Some((of.header.name.clone(), value?))).collect();
        builder.test.invalid = Vec::from_iter(invalid[index].map(|it| it.header.name.clone()));
        Ok(builder.finish(format!("row {}", index + 1)))
    };
    let tests: Result<Vec<_>, Diagnostic> = spelt.into_iter().enumerate().map(test).collect();
    let tests = tests.map_err(|problem| diagnostics.push(problem)).ok()?;
    diagnostics.extend(unchecked_invalid_rows(job, block, &invalid, &tests));
    coverage.size = tests.len() as u64;
    let mut suite = Suite::new(block.header.clone(), SuiteKind::Factors, coverage, tests);
    suite.notes.extend(note);
    Some(suite)
}

/// Says where it shows in the rows that levels only stand for a range.
fn ranges_note(job: Job, block: &Factors, filled: usize) -> Option<String> {
    let cut = Ranges::new(job, block).map(|ranges| ranges.cut);
    let names =
        |cut: Vec<usize>| listed(cut.iter().map(|&it| &block.factors[it].header.name), "and");
    if Goals::of(job, block).is_exhaustive {
        let cut = Vec::from_iter((0..block.factors.len()).filter(|&it| block.factors[it].is_cut()));
        (!cut.is_empty()).then(|| format!("only some values of {} are levels", names(cut)))
    } else {
        let rows = counted(filled, "row");
        let cut = cut.filter(|_| filled > 0)?;
        Some(format!(
            "only some values of {} are levels; the constraints need others in {rows}",
            names(cut)
        ))
    }
}

/// Requirements are silent on a bad input unless they ask for it, so a system that takes it would pass.
fn unchecked_invalid_rows(
    job: Job,
    block: &Factors,
    invalid: &[Option<&Factor>],
    tests: &[Test],
) -> Option<Diagnostic> {
    block.action.filter(|&action| !job.model[action].requirements.is_empty())?;
    let is_unchecked = |test: &Test| test.steps.last().is_some_and(|step| step.expect.is_empty());
    let unchecked = invalid.iter().zip(tests).filter(|(_, test)| is_unchecked(test));
    let mut factors = unchecked.filter_map(|(&factor, _)| factor);
    let (header, count) = (&factors.next()?.header, 1 + factors.count());
    let message = format!("nothing is expected of {} with an invalid level", counted(count, "row"));
    let hint = format!("add a requirement with `when not valid({})`", header.name);
    Some(NOTHING_EXPECTED.at(header.span, message).hint(hint))
}

/// The factor that has an invalid level in the row.
fn invalid<'a>(block: &'a Factors, row: &[Level]) -> Option<&'a Factor> {
    block.factors.iter().zip(row).find_map(|(factor, &level)| {
        factor.levels.get(level as usize)?.is_invalid.then_some(factor)
    })
}
