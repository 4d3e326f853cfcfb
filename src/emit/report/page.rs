//! The report as a page. All of it is in the HTML, so it reads and prints without scripts; the
//! one script only filters rows. The template escapes every value but the diagrams.

use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use minijinja::{Environment, UndefinedBehavior};
use serde::Serialize;
use serde_json::{Value, json};

use super::diagram::{Diagram, diagrams};
use super::timeline::Timeline;
use super::{accepted, gap, stray, tallies};
use crate::diagnostic::counted;
use crate::emit::document::case::{Line, Listed};
use crate::emit::document::english::English;
use crate::emit::document::page::Grid;
use crate::emit::document::{decision, overview, shown};
use crate::model::{Job, Model, RequirementId};
use crate::options::Word;
use crate::results::{TestResult, Trace};
use crate::suite::{Passage, Suite, Test};

const TEMPLATES: [(&str, &str); 3] = [
    ("page.html", include_str!("../../../stdlib/templates/report/page.html")),
    ("style.css", include_str!("../../../stdlib/templates/report/style.css")),
    ("filter.js", include_str!("../../../stdlib/templates/report/filter.js")),
];

/// Links in one cell; the rest are counted.
const LINKS_SHOWN: usize = 12;
/// Steps or repeats of one test, up to and just past the one at which it stopped.
const STEPS_SHOWN: usize = 100;
const GOALS_SHOWN: usize = 100;
const ACCEPTED_SHOWN: usize = 1000;
const LARGEST_DECISION_TABLE: usize = 20_000;

pub(crate) fn html(job: Job, trace: &Trace) -> String {
    const BUILT_IN: &str = "the report's templates are built in and tested";
    let mut environment = Environment::new();
    environment.set_syntax(
        SyntaxConfig::builder()
            .trim_blocks(true)
            .lstrip_blocks(true)
            .keep_trailing_newline(true)
            .build()
            .expect(BUILT_IN),
    );
    environment.set_undefined_behavior(UndefinedBehavior::Strict);
    for (name, text) in TEMPLATES {
        environment.add_template(name, text).expect(BUILT_IN);
    }
    let contents = Page { model: job.model, trace }.contents(job);
    environment
        .get_template(TEMPLATES[0].0)
        .and_then(|page| page.render(Serde(contents)))
        .expect(BUILT_IN)
}

/// A row elsewhere in the page, with its status.
#[derive(Serialize)]
struct Link {
    /// Empty for a requirement of another document.
    anchor: String,
    text: String,
    status: &'static str,
}

/// The first links, and how many more there are.
fn first_links(links: impl ExactSizeIterator<Item = Link>) -> Value {
    let more = links.len().saturating_sub(LINKS_SHOWN);
    json!({"links": links.take(LINKS_SHOWN).collect::<Vec<_>>(), "more": more})
}

/// The indices in the order of their keys, and within one key as they were.
fn ranked<K: Ord>(
    indices: impl IntoIterator<Item = usize>,
    key: impl Fn(usize) -> K,
) -> std::vec::IntoIter<usize> {
    let mut indices: Vec<_> = indices.into_iter().collect();
    indices.sort_by_key(|&index| key(index));
    indices.into_iter()
}

struct Page<'a> {
    model: &'a Model,
    trace: &'a Trace<'a>,
}

impl Page<'_> {
    fn contents(&self, job: Job) -> Value {
        let trace = self.trace;
        let ranges = trace
            .suites
            .iter()
            .scan(0, |end, suite| Some(std::mem::replace(end, *end + suite.tests.len())..*end));
        let ranges: Vec<_> = ranges.collect();
        let results: Vec<_> = ranges.iter().map(|range| &trace.tests[range.clone()]).collect();
        let suites = trace.suites.iter().zip(ranges).zip(diagrams(job, trace, &results));
        let suites =
            suites.map(|((suite, tests), diagram)| self.suite(suite, tests.start, diagram));
        let accepted = accepted(trace);
        let tallies = tallies(trace).into_iter().filter(|(_, counts)| !counts.is_empty()).map(|(noun, counts)| {
            json!({"title": counted(counts.iter().map(|(_, count)| count).sum(), noun), "counts": counts})
        });
        let open =
            trace.suites.iter().flat_map(|suite| &suite.coverage.open).map(|goal| goal.count).sum();
        json!({
            "files": trace.files,
            "tallies": tallies.collect::<Value>(),
            "open": (open > 0).then(|| counted(open, "open goal")),
            "requirements": ranked(0..trace.links.len(), |index| trace.standings[index]).map(|index| self.requirement(index)).collect::<Value>(),
            "rules": ranked(0..trace.rules.len(), |index| trace.rules[index].ending.outcome).map(|index| self.rule(index)).collect::<Value>(),
            "tests": ranked(0..trace.tests.len(), |index| trace.tests[index].ending.outcome).map(|index| self.test(index)).collect::<Value>(),
            "suites": suites.collect::<Value>(),
            "strays": trace.strays.iter().map(stray).collect::<Value>(),
            "accepted": accepted.iter().copied().take(ACCEPTED_SHOWN).map(gap).collect::<Value>(),
            "more_accepted": accepted.len().saturating_sub(ACCEPTED_SHOWN),
        })
    }

    fn requirement_link(&self, index: usize) -> Link {
        let text = format!("#{}", self.model.requirements[index].header.name);
        Link { anchor: format!("r{index}"), text, status: self.trace.standings[index].word() }
    }

    fn test_link(&self, index: usize) -> Link {
        let TestResult { suite, test, ending, .. } = &self.trace.tests[index];
        Link {
            anchor: format!("t{index}"),
            text: format!("{}: {}", suite.header.name, test.name),
            status: ending.outcome.word(),
        }
    }

    fn rule_link(&self, index: usize) -> Link {
        let text = format!("rule {}", self.model.rules[index].header.name);
        Link {
            anchor: format!("u{index}"),
            text,
            status: self.trace.rules[index].ending.outcome.word(),
        }
    }

    /// All of them, so that a search for a requirement finds each of its tests.
    fn covers(&self, ids: &[RequirementId]) -> Vec<Link> {
        ids.iter().map(|id| self.requirement_link(id.0)).collect()
    }

    fn requirement(&self, index: usize) -> Value {
        let (own, links, trace) =
            (&self.model.requirements[index], &self.trace.links[index], self.trace);
        let tests = ranked(links.tests.iter().copied(), |test| trace.tests[test].ending.outcome);
        let rules = ranked(links.rules.iter().copied(), |rule| trace.rules[rule].ending.outcome);
        let children = ranked(links.children.iter().copied(), |child| trace.standings[child]);
        let parents = own.refines.iter().map(|id| {
            let known = links
                .parents
                .iter()
                .find(|&&parent| self.model.requirements[parent].header.name == *id);
            let foreign = || Link { anchor: String::new(), text: format!("#{id}"), status: "" };
            known.map_or_else(foreign, |&parent| self.requirement_link(parent))
        });
        json!({
            "own": self.requirement_link(index),
            "is_suspect": links.is_suspect,
            "text": own.text,
            "formal": English(self.model).requirement(own),
            "parents": parents.collect::<Vec<_>>(),
            "evidence": [
                first_links(children.map(|child| self.requirement_link(child))),
                first_links(rules.map(|rule| self.rule_link(rule))),
                first_links(tests.map(|test| self.test_link(test))),
            ],
        })
    }

    fn rule(&self, index: usize) -> Value {
        let (own, result) = (&self.model.rules[index], &self.trace.rules[index].obligations);
        let counts =
            [("failed", result.failed), ("pending", result.pending), ("passed", result.passed)];
        json!({
            "own": self.rule_link(index),
            "name": own.header.name,
            "doc": own.header.doc,
            "covers": self.covers(&own.covers),
            "counts": counts.into_iter().filter(|&(_, count)| count > 0).collect::<Vec<_>>(),
            "message": self.trace.rules[index].ending.message,
            "timelines": result.breaches.iter().map(Timeline::of).collect::<Vec<_>>(),
            "more": result.failed.saturating_sub(result.breaches.len() as u64),
        })
    }

    fn test(&self, index: usize) -> Value {
        let TestResult { test, ending, shrunk, origins, .. } = &self.trace.tests[index];
        let (steps, more) = self.steps(test, ending.blame.step);
        let row =
            test.row.iter().map(|(name, value)| format!("{name} = {}", shown(self.model, value)));
        json!({
            "own": self.test_link(index),
            "id": test.id,
            "covers": self.covers(&test.covers),
            "message": ending.message,
            "row": if test.steps.is_empty() { row.collect::<Vec<_>>().join(", ") } else { String::new() },
            "steps": steps,
            "more": more,
            "shrunk": shrunk,
            "origins": origins.iter().map(|(file, status)| (file, status.word())).collect::<Vec<_>>(),
        })
    }

    /// The steps up to and just past the one at which a test stopped, and how many others there are.
    fn steps(&self, test: &Test, stopped: Option<usize>) -> (Vec<Value>, usize) {
        let passages = test.passages();
        let has_stop = |passage: &Passage| stopped.is_some_and(|it| passage.steps().contains(&it));
        let end = passages.iter().position(has_stop).map_or(0, |at| at + 5);
        let end = end.max(STEPS_SHOWN).min(passages.len());
        let shown = &passages[end.saturating_sub(STEPS_SHOWN)..end];
        let item = |line: Line, is_last| json!({"number": line.number, "text": line.sentence(), "is_last": is_last});
        let mut items = Vec::new();
        for passage in shown {
            let stop = stopped.filter(|_| has_stop(passage));
            // A repeat is followed by its step that failed, with that round's values.
            if stop.is_none() || matches!(passage, Passage::Repeat(_)) {
                let lines = Line::all_of(self.model, test, passage, Listed::Abridged);
                items.extend(lines.into_iter().map(|line| item(line, false)));
            }
            items.extend(stop.map(|index| item(Line::of(self.model, test, index), true)));
        }
        (items, test.steps.len() - shown.iter().map(|passage| passage.steps().len()).sum::<usize>())
    }

    /// `first` is the index of its first test among all.
    fn suite(&self, suite: &Suite, first: usize, diagram: Diagram) -> Value {
        let results = &self.trace.tests[first..first + suite.tests.len()];
        let coverage = &suite.coverage;
        let goals = [("open", &coverage.open), ("impossible", &coverage.impossible)];
        let goals = goals.iter().flat_map(|&(state, goals)| {
            goals.iter().map(move |goal| [state, &goal.goal, &goal.reason])
        });
        let table = suite.decisions.as_ref().filter(|table| !table.causes.is_empty());
        let fits = table.filter(|table| {
            (table.causes.len() + table.effects.len()) * results.len() <= LARGEST_DECISION_TABLE
        });
        let lines = |grid: Grid| grid.lines().map(Value::from_iter).collect::<Value>();
        let decisions = fits.map(|table| {
            json!({
                "lines": lines(decision::grid(self.model, table, 0..results.len())),
                "tests": (first..first + results.len()).map(|test| self.test_link(test)).collect::<Vec<_>>(),
                "pairs": decision::pairs(self.model, table).map(lines),
            })
        });
        json!({
            "name": suite.header.name,
            "status": results.iter().map(|result| result.ending.outcome).min().map_or("untested", Word::word),
            "overview": overview(suite),
            "omits_diagram": matches!(diagram, Diagram::TooLarge),
            "diagram": if let Diagram::Svg(svg) = diagram { Some(svg) } else { None },
            "decisions": decisions,
            "omits_decisions": table.is_some() && fits.is_none(),
            "goals": goals.take(GOALS_SHOWN).collect::<Vec<_>>(),
            "more": (coverage.open.len() + coverage.impossible.len()).saturating_sub(GOALS_SHOWN),
        })
    }
}
