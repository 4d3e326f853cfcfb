//! Rows as tests. With an action, each row is a call with its expected result.

use super::spellings;
use crate::diagnostic::{Code, Diagnostic, counted};
use crate::generate::builder::{Expect, TestBuilder};
use crate::model::{Call, Expression, Factor, Factors, Job, Value};
use crate::space::factors::Level;
use crate::suite::Test;

const NOTHING_EXPECTED: Code = Code::warning("W0503");

/// `None` after an error in an expected result.
pub(crate) fn tests(
    job: Job,
    block: &Factors,
    rows: &[Vec<Level>],
    diagnostics: &mut Vec<Diagnostic>,
) -> Option<Vec<Test>> {
    let spelt = spellings::spell(job.model, block, rows, diagnostics);
    let test = |((number, row), values): ((usize, &Vec<Level>), Vec<Option<Value>>)| {
        let mut builder = TestBuilder::new(job.model);
        if let Some(action) = block.action {
            let constants = values.iter().zip(&block.factors).map(|(value, factor)| {
                value.clone().map(|value| Expression::constant(value, factor.header.span))
            });
            let call = Call { action, arguments: constants.collect() };
            builder.call(&call, Expect::Requirements(None), block.header.span)?;
        }
        let cells = block.factors.iter().zip(values);
        builder.test.row =
            cells.filter_map(|(of, value)| Some((of.header.name.clone(), value?))).collect();
        builder.test.invalid =
            invalid(block, row).map(|factor| factor.header.name.clone()).collect();
        Ok(builder.finish(format!("row {number}")))
    };
    let tests: Result<Vec<_>, Diagnostic> = (1..).zip(rows).zip(spelt).map(test).collect();
    let tests = tests.map_err(|problem| diagnostics.push(problem)).ok()?;
    diagnostics.extend(unchecked_invalid_rows(job, block, rows, &tests));
    Some(tests)
}

/// Requirements are silent on a bad input unless they ask for it, so a system that takes it would pass.
fn unchecked_invalid_rows(
    job: Job,
    block: &Factors,
    rows: &[Vec<Level>],
    tests: &[Test],
) -> Option<Diagnostic> {
    block.action.filter(|&action| !job.model[action].requirements.is_empty())?;
    let is_unchecked = |test: &Test| test.steps.last().is_some_and(|step| step.expect.is_empty());
    let unchecked = rows.iter().zip(tests).filter(|(_, test)| is_unchecked(test));
    let mut factors = unchecked.filter_map(|(row, _)| invalid(block, row).next());
    let (header, count) = (&factors.next()?.header, 1 + factors.count());
    let message = format!("nothing is expected of {} with an invalid level", counted(count, "row"));
    let hint = format!("add a requirement with `when not valid({})`", header.name);
    Some(NOTHING_EXPECTED.at(header.span, message).hint(hint))
}

/// The factors that have an invalid level in the row.
fn invalid<'a>(block: &'a Factors, row: &[Level]) -> impl Iterator<Item = &'a Factor> {
    let is_invalid =
        |factor: &Factor, at: Level| factor.levels.get(at as usize).is_some_and(|it| it.is_invalid);
    block
        .factors
        .iter()
        .zip(row)
        .filter(move |&(factor, &at)| is_invalid(factor, at))
        .map(|it| it.0)
}
