//! The Test Anything Protocol, as the generated C tests print it.

use super::evidence::Case;
use super::message::Said;
use crate::suite::{Ending, Outcome};

const BAIL_OUT: &str = "Bail out!";

/// A line that reports a test.
struct Point<'a> {
    title: &'a str,
    outcome: Outcome,
    /// Why it was skipped, or the comments and the YAML after its failure.
    remarks: Vec<&'a str>,
}

pub(super) fn is_tap(text: &str) -> bool {
    text.lines().any(|line| line.starts_with("TAP version "))
}

/// When the run began, if a comment says so.
pub(super) fn started(text: &str) -> Option<String> {
    text.lines().find_map(|line| line.strip_prefix("# started ")).map(|time| time.trim().to_owned())
}

/// Other lines are the system's own output. A run that ends early gets a case with an error for that.
pub(super) fn read(text: &str) -> Vec<Case> {
    let (mut points, mut planned, mut bailed_out) = (Vec::new(), None, None);
    for line in text.lines().map(str::trim_end) {
        if let Some(point) = point(line) {
            points.push(point);
        } else if line.get(..BAIL_OUT.len()).is_some_and(|it| it.eq_ignore_ascii_case(BAIL_OUT)) {
            bailed_out = Some(line.to_owned());
        } else if let Some(count) = line.strip_prefix("1..").and_then(|count| count.parse().ok()) {
            planned = Some(planned.unwrap_or(0_usize).saturating_add(count));
        } else if let Some(comment) = line.strip_prefix("# ").or_else(|| yaml(line))
            && let Some(Point { outcome: Outcome::Failed, remarks, .. }) = points.last_mut()
        {
            remarks.push(comment);
        }
    }
    let shortfall = (planned != Some(points.len())).then(|| {
        let planned = planned.map_or("none".to_owned(), |count| count.to_string());
        format!("tests planned: {planned}; reported: {}", points.len())
    });
    let unfinished = bailed_out
        .or(shortfall)
        .map(|message| Case::new("the run did not end", Ending::new(Outcome::Error, message)));
    points.into_iter().map(case).chain(unfinished).collect()
}

/// A line of the indented block in which other runners tell of a failure.
fn yaml(line: &str) -> Option<&str> {
    Some(line.strip_prefix("  ")?.trim_start()).filter(|line| !matches!(*line, "---" | "..."))
}

fn point(line: &str) -> Option<Point<'_>> {
    let title = |verdict| {
        let (number, title) = line.strip_prefix(verdict)?.split_once(" - ")?;
        number.parse::<usize>().is_ok().then_some(title)
    };
    if let Some(title) = title("not ok ") {
        return Some(Point { title, outcome: Outcome::Failed, remarks: Vec::new() });
    }
    let title: &str = title("ok ")?;
    let folded = title.to_ascii_lowercase();
    Some(match folded.find(" # skip").or_else(|| folded.find(" # todo")) {
        Some(at) => {
            let remarks = vec![&title[at + " # skip".len()..]];
            Point { title: &title[..at], outcome: Outcome::Skipped, remarks }
        }
        None => Point { title, outcome: Outcome::Passed, remarks: Vec::new() },
    })
}

fn case(Point { title, outcome, remarks }: Point) -> Case {
    let whole = remarks.join("\n");
    let accounts = (remarks.len() > 1).then_some(whole.as_str()).into_iter().chain(remarks);
    let said = Said { accounts: accounts.collect(), ..Said::default() };
    Case::new(title.replace("\\#", "#").replace("\\\\", "\\"), said.ending(outcome))
}
