//! A suite's score, as the suites, the report and `tspec strength` have it in JSON.

use serde_json::{Value, json};

use crate::diagnostic::Sources;
use crate::suite::{Missed, Score};

pub(crate) fn counts(score: &Score) -> Value {
    json!({
        "faults": score.total(), "caught": score.caught, "harmless": score.harmless,
        "catchable": score.catchable(), "unobserved": score.unobserved(), "undecided": score.undecided(),
    })
}

/// The counts, and each fault that is missed.
pub(crate) fn score(sources: &Sources, score: &Score) -> Value {
    let missed = score.missed.iter().map(|Missed { change, verdict }| {
        let source = sources.get(change.span.source);
        let (line, column) = source.position(change.span.start as usize);
        json!({
            "file": source.name, "line": line, "column": column,
            "text": source.text[change.span.range()], "replacement": change.replacement,
            "verdict": verdict.word(), "observe": verdict.to_observe(),
        })
    });
    let mut whole = counts(score);
    whole["missed"] = missed.collect();
    whole
}
