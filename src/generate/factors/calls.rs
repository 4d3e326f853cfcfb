//! Rows as tests: each level gets a spelling, and with an action each row is a call with its expected result.

use rustc_hash::FxHashMap;

use crate::diagnostic::Diagnostic;
use crate::generate::builder::{Expect, TestBuilder};
use crate::model::{Call, Expression, Factors, Job};
use crate::suite::Test;
use crate::verify::factors::Level;

/// `None` after an error in an expected result.
pub(crate) fn tests(
    job: Job,
    block: &Factors,
    rows: &[Vec<Level>],
    diagnostics: &mut Vec<Diagnostic>,
) -> Option<Vec<Test>> {
    let mut turns = FxHashMap::<_, usize>::default();
    let test = |(number, row): (usize, &Vec<Level>)| {
        let (mut name, mut values) = (format!("row {number}"), Vec::with_capacity(row.len()));
        for (index, (factor, &at)) in block.factors.iter().zip(row).enumerate() {
            let level = factor.levels.get(at as usize);
            if level.is_some_and(|level| level.is_invalid) {
                name += &format!(" with invalid {}", factor.header.name);
            }
            values.push(level.map(|level| match &level.spellings[..] {
                [only] => only.clone(),
                spellings => {
                    let turn = turns.entry((index, at)).or_default();
                    spellings[std::mem::replace(turn, *turn + 1) % spellings.len()].clone()
                }
            }));
        }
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
        Ok(builder.finish(name))
    };
    let tests: Result<_, Diagnostic> = (1..).zip(rows).map(test).collect();
    tests.map_err(|problem| diagnostics.push(problem)).ok()
}
