//! What `tspec strength` prints: each suite's score, and the faults that it misses.

use std::fmt::Write;

use serde_json::json;

use super::json::{FORMAT, pretty, strength};
use crate::diagnostic::{Sources, counted};
use crate::suite::{Miss, Missed, Score};
use crate::text::is_invisible;

fn advice(verdict: &Miss) -> String {
    match verdict {
        Miss::Catchable => format!("The suite is weak ({verdict}):"),
        Miss::Unobserved(_) => format!("The spec checks too little ({verdict}):"),
        Miss::Undecided => format!("Undecided ({verdict}):"),
    }
}

pub(crate) fn text(sources: &Sources, scores: &[(String, Score)]) -> String {
    let mut text = String::new();
    let mut line = |line: String| _ = writeln!(text, "{}", line.replace(is_invisible, " "));
    for (name, score) in scores {
        line(format!("{name}: {score}"));
        let mut groups = indexmap::IndexMap::<_, Vec<_>>::new();
        let mut missed: Vec<_> = score.missed.iter().collect();
        missed.sort_by_key(|it| (it.verdict != Miss::Catchable, it.verdict == Miss::Undecided));
        for Missed { change, verdict } in missed {
            groups.entry(advice(verdict)).or_default().push(change);
        }
        for (heading, changes) in groups {
            line(format!("  {heading}"));
            for change in changes {
                let source = sources.get(change.span.source);
                let (row, column) = source.position(change.span.start as usize);
                line(format!("    {}:{row}:{column}: {}", source.name, change.spell(sources)));
            }
        }
        if let more @ 1.. = score.more_catchable + score.more_unobserved {
            line(format!("  Not listed: {} more.", counted(more, "fault")));
        }
        if score.untried > 0 {
            line(format!(
                "  Not tried: {} past the budget; `--effort deep` tries more.",
                counted(score.untried, "fault")
            ));
        }
    }
    text
}

pub(crate) fn json(sources: &Sources, scores: &[(String, Score)]) -> String {
    let suites = scores
        .iter()
        .map(|(name, score)| json!({"name": name, "strength": strength::score(sources, score)}));
    pretty(&json!({"format": FORMAT, "suites": suites.collect::<Vec<_>>()}))
}
