//! A `suite` block's tests, as they are written.

use super::builder::TestBuilder;
use crate::diagnostic::Diagnostic;
use crate::model::{Model, WrittenSuite};
use crate::suite::{Coverage, Suite, SuiteKind, Test};

pub(super) fn generate(model: &Model, written: &WrittenSuite) -> Result<Suite, Diagnostic> {
    let mut tests = Vec::new();
    for test in &written.tests {
        let mut builder = TestBuilder::new(model);
        for step in &test.steps {
            builder.step(step)?.covers.extend(&test.covers);
        }
        tests.push(Test { doc: test.header.doc.clone(), ..builder.finish(&test.header.name) });
    }
    let (criterion, count) = ("written".to_owned(), tests.len());
    let coverage = Coverage {
        criterion,
        goal_noun: "test",
        goals: count,
        covered: count,
        size: count as u64,
        ..Coverage::default()
    };
    Ok(Suite::new(written.header.clone(), SuiteKind::Written, coverage, tests))
}
