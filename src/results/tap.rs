//! The Test Anything Protocol, as the generated C tests print it.

use crate::diagnostic::Span;
use crate::results::junit::{Case, Outcome};

const BAIL_OUT: &str = "Bail out!";

pub(super) fn is_tap(text: &str) -> bool {
    text.lines().any(|line| line.starts_with("TAP version "))
}

/// Other lines are the system's own output. A run that ends early gets a failed case for that.
pub(super) fn read(text: &str, span: Span) -> Vec<Case> {
    let case = |name: &str, outcome, message| Case {
        name: name.replace("\\#", "#").replace("\\\\", "\\"),
        class: String::new(),
        outcome,
        message,
        properties: Vec::new(),
        span,
    };
    let (mut cases, mut planned, mut bailed_out) = (Vec::new(), None, None);
    for line in text.lines() {
        let title = |verdict| {
            let (number, title) = line.strip_prefix(verdict)?.split_once(" - ")?;
            number.parse::<usize>().is_ok().then_some(title)
        };
        if let Some(title) = title("not ok ") {
            cases.push(case(title, Outcome::Failed, None));
        } else if let Some(title) = title("ok ") {
            let folded = title.to_ascii_lowercase();
            cases.push(match folded.find(" # skip").or_else(|| folded.find(" # todo")) {
                Some(at) => {
                    let why = title[at + " # skip".len()..].trim().to_owned();
                    case(&title[..at], Outcome::Skipped, Some(why))
                }
                None => case(title, Outcome::Passed, None),
            });
        } else if line.get(..BAIL_OUT.len()).is_some_and(|it| it.eq_ignore_ascii_case(BAIL_OUT)) {
            bailed_out = Some(line);
        } else if let Some(count) = line.strip_prefix("1..").and_then(|count| count.parse().ok()) {
            planned = Some(planned.unwrap_or(0_usize).saturating_add(count));
        } else if let Some(comment) = line.strip_prefix("# ")
            && let Some(Case { outcome: Outcome::Failed, message: message @ None, .. }) =
                cases.last_mut()
        {
            *message = Some(comment.to_owned());
        }
    }
    if let Some(line) = bailed_out {
        cases.push(case("the run did not end", Outcome::Failed, Some(line.to_owned())));
    } else if planned != Some(cases.len()) {
        let planned = planned.map_or("none".to_owned(), |count| count.to_string());
        let message = format!("tests planned: {planned}; reported: {}", cases.len());
        cases.push(case("the run did not end", Outcome::Failed, Some(message)));
    }
    cases
}
