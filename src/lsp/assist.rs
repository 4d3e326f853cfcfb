//! Formatting and code lenses.

use rustc_hash::FxHashMap;
use serde_json::{Value, json};

use super::analysis::Analysis;
use super::outline::Kind;
use super::workspace::Checks;
use crate::api::{Suite, SuiteKind, language};
use crate::diagnostic::{Span, counted, has_errors};

/// `None` for a file with syntax errors.
pub(super) fn format(analysis: &Analysis) -> Option<Vec<Value>> {
    let text = analysis.text();
    let formatted =
        language::formatted(analysis.root, &analysis.spec.sources, &mut Vec::new()).ok()?;
    let whole = analysis.range(Span::new(analysis.root, 0..text.len()));
    Some(
        (formatted != text)
            .then(|| json!({"range": whole, "newText": formatted}))
            .into_iter()
            .collect(),
    )
}

/// Over each block what it yields, and over each requirement what covers it.
pub(super) fn lenses(analysis: &Analysis, checks: Option<&Checks>) -> Value {
    let suites = checks.map_or(&[][..], |checks| &checks.suites);
    let mut titles: Vec<_> =
        suites.iter().map(|suite| (suite.header.span, yielded(suite))).collect();

    let mut covering = FxHashMap::<&str, Vec<String>>::default();
    for suite in suites {
        let mut counts = FxHashMap::<&str, usize>::default();
        for &id in suite.tests.iter().flat_map(|test| &test.covers) {
            *counts.entry(&analysis.spec.model[id].header.name).or_default() += 1;
        }
        for (id, count) in counts {
            covering.entry(id).or_default().push(format!(
                "{} of {}",
                counted(count, "test"),
                suite.header.name
            ));
        }
    }
    for rule in analysis.outline.0.iter().filter(|each| each.kind == Kind::Rule) {
        for id in &rule.covers {
            covering.entry(id).or_default().push(format!("rule {}", rule.name.text));
        }
    }
    // Until the tests are generated, nothing true can be said of what covers a requirement.
    if checks.is_some_and(|checks| !has_errors(&checks.diagnostics)) {
        for (_, requirement) in analysis.own().filter(|(_, each)| each.kind == Kind::Requirement) {
            let title = match covering.get(requirement.name.text.as_str()) {
                Some(by) => format!("covered by {}", by.join(", ")),
                None => "nothing here covers it".to_owned(),
            };
            titles.push((requirement.name.span, title));
        }
    }
    titles.retain(|(span, _)| span.source == analysis.root);
    titles.sort();
    let lens = |(span, title)| json!({"range": analysis.range(span), "command": {"title": title, "command": ""}});
    titles.into_iter().map(lens).collect()
}

fn yielded(suite: &Suite) -> String {
    let tests = counted(suite.tests.len(), "test");
    match suite.coverage.open.iter().map(|goals| goals.count).sum() {
        0 if suite.kind != SuiteKind::Written && suite.coverage.is_optimal() => {
            format!("{tests}, optimal")
        }
        0 => tests,
        open => format!("{tests}, {} open", counted(open, "goal")),
    }
}
