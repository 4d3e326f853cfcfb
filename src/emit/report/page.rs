//! The report as a page. All of it is in the HTML, so it reads and prints without scripts; the
//! one script only filters rows. The template escapes every value but the diagrams.

use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use minijinja::{Environment, UndefinedBehavior};
use serde::Serialize;
use serde_json::{Value, json};

use super::diagram::{Diagram, diagrams};
use super::timeline::Timeline;
use super::{accepted, basis, following, gap, notices, stray, tallies};
use crate::diagnostic::counted;
use crate::emit::document::case::{Line, Listed};
use crate::emit::document::english::English;
use crate::emit::document::page::Grid;
use crate::emit::document::{decision, overview, shown};
use crate::host::FileDigest;
use crate::model::{Job, Model, RequirementId};
use crate::options::Word;
use crate::results::{Explored, TestResult, Trace};
use crate::suite::{Ending, Miss, Missed, Outcome, Passage, Score, Suite, Test};

const TEMPLATES: [(&str, &str); 7] = [
    ("page.html", include_str!("../../../stdlib/templates/report/page.html")),
    ("parts.html", include_str!("../../../stdlib/templates/report/parts.html")),
    ("timeline.html", include_str!("../../../stdlib/templates/report/timeline.html")),
    ("following.html", include_str!("../../../stdlib/templates/report/following.html")),
    ("basis.html", include_str!("../../../stdlib/templates/report/basis.html")),
    ("style.css", include_str!("../../../stdlib/templates/report/style.css")),
    ("filter.js", include_str!("../../../stdlib/templates/report/filter.js")),
];

/// Links in one cell; the rest are counted.
const LINKS_SHOWN: usize = 12;
/// Steps or repeats of one test, up to and just past the one at which it stopped.
const STEPS_SHOWN: usize = 100;
const GOALS_SHOWN: usize = 100;
const FAULTS_SHOWN: usize = 200;
const ACCEPTED_SHOWN: usize = 1000;
const LARGEST_DECISION_TABLE: usize = 20_000;

pub(crate) fn html(job: Job, trace: &Trace, specs: &[FileDigest]) -> String {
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
    let mut contents = Page { model: job.model, trace }.contents(job);
    basis::fields(job, trace, specs).into_iter().for_each(|(name, value)| contents[name] = value);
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

/// The spec faults that a suite misses, with those first that another test could catch.
fn faults(job: Job, suite: &Suite, score: &Score) -> Value {
    let mut missed: Vec<_> = score.missed.iter().collect();
    missed.sort_by_key(|it| (it.verdict != Miss::Catchable, it.verdict == Miss::Undecided));
    let rows = missed.iter().take(FAULTS_SHOWN).map(|Missed { change, verdict }| {
        let source = job.sources.get(change.span.source);
        let (line, column) = source.position(change.span.start as usize);
        json!({
            "kind": verdict.word(), "place": format!("{}:{line}:{column}", source.name),
            "change": change.spell(job.sources), "reason": verdict.to_string(),
        })
    });
    let more = score.total() - score.caught - score.harmless - rows.len();
    json!({"suite": suite.header.name, "score": score.to_string(), "rows": rows.collect::<Value>(), "more": more})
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
            "troubles": notices::troubles(self.model, trace),
            "tallies": tallies.collect::<Value>(),
            "open": (open > 0).then(|| counted(open, "open goal")),
            "requirements": ranked(0..trace.links.len(), |index| trace.standings[index]).map(|index| self.requirement(index)).collect::<Value>(),
            "rules": ranked(0..trace.rules.len(), |index| trace.rules[index].ending.outcome).map(|index| self.rule(index)).collect::<Value>(),
            "tests": ranked(0..trace.tests.len(), |index| trace.tests[index].ending.outcome).map(|index| self.test(index)).collect::<Value>(),
            "explorations": (0..trace.explorations.len()).map(|index| self.exploration(index)).collect::<Value>(),
            "suites": suites.collect::<Value>(),
            "faults": trace.suites.iter().filter_map(|suite| Some(faults(job, suite, suite.score.as_ref()?))).collect::<Value>(),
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

    /// A test as it bears on one requirement: a failure elsewhere is no failure of that.
    fn evidence_link(&self, index: usize, id: RequirementId) -> Link {
        let (result, link) = (&self.trace.tests[index], self.test_link(index));
        match result.ending.outcome.is_failure() && !result.blamed.contains(&id) {
            true if result.unreached.contains(&id) => Link { status: "not-reached", ..link },
            true => Link { status: "stopped-elsewhere", ..link },
            false => link,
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

    fn exploration_link(&self, index: usize) -> Link {
        let Explored { name, outcome, .. } = self.trace.explorations[index].explored;
        Link {
            anchor: format!("e{index}"),
            text: format!("exploring {name}"),
            status: outcome.word(),
        }
    }

    /// All of them, so that a search for a requirement finds each of its tests.
    fn covers(&self, ids: &[RequirementId]) -> Vec<Link> {
        ids.iter().map(|id| self.requirement_link(id.0)).collect()
    }

    fn requirement(&self, index: usize) -> Value {
        let (own, links, trace) =
            (&self.model.requirements[index], &self.trace.links[index], self.trace);
        let id = RequirementId(index);
        let tests = ranked(links.tests.iter().copied(), |test| {
            (!trace.tests[test].blamed.contains(&id), trace.tests[test].ending.outcome)
        });
        let blaming = links.blaming_rules.iter().filter(|rule| !links.rules.contains(rule));
        let explorations = links.explorations.iter().map(|&at| {
            let (result, link) = (&trace.explorations[at], self.exploration_link(at));
            let is_elsewhere = result.explored.outcome.is_failure() && !result.blamed.contains(&id);
            if is_elsewhere { Link { status: "stopped-elsewhere", ..link } } else { link }
        });
        let rules = ranked(links.rules.iter().chain(blaming).copied(), |rule| {
            trace.rules[rule].ending.outcome
        });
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
            "is_reworded": links.is_reworded,
            "unreached": (!links.unreached_in.is_empty()).then(|| counted(links.unreached_in.len(), "test")),
            "text": own.text,
            "formal": English(self.model).requirement(own),
            "parents": parents.collect::<Vec<_>>(),
            "evidence": [
                first_links(children.map(|child| self.requirement_link(child))),
                first_links(rules.map(|rule| self.rule_link(rule))),
                first_links(tests.map(|test| self.evidence_link(test, id))),
                first_links(explorations),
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
            "exercised": result.exercised.as_ref().zip(own.follow.as_ref()).map(|(it, follow)| following::exercise(self.trace, follow, it)),
            "blames": self.covers(&self.trace.rules[index].blamed),
            "timelines": result.breaches.iter().chain(&result.waiting).map(|it| Timeline::of(self.model, own, it)).collect::<Vec<_>>(),
            "more": result.failed.saturating_sub(result.breaches.len() as u64),
        })
    }

    fn exploration(&self, index: usize) -> Value {
        let result = &self.trace.explorations[index];
        json!({
            "own": self.exploration_link(index),
            "found": following::exploration(result),
            "extent": result.explored.extent(),
            "covers": self.covers(&result.covers),
            "blames": self.covers(&result.blamed),
        })
    }

    fn test(&self, index: usize) -> Value {
        let TestResult { test, ending, shrunk, origins, blamed, .. } = &self.trace.tests[index];
        let (steps, more) = self.steps(test, ending);
        let row =
            test.row.iter().map(|(name, value)| format!("{name} = {}", shown(self.model, value)));
        json!({
            "own": self.test_link(index),
            "id": test.id,
            "covers": self.covers(&test.covers),
            "message": ending.message,
            "mishap": ending.blame.mishap.map(Word::word),
            "blames": self.covers(&Vec::from_iter(blamed.iter().copied())),
            "row": if test.steps.is_empty() { row.collect::<Vec<_>>().join(", ") } else { String::new() },
            "steps": steps,
            "more": more,
            "shrunk": shrunk,
            "origins": origins.iter().map(|(file, ending)| (file, ending.outcome.word())).collect::<Vec<_>>(),
        })
    }

    /// The steps up to and just past the one at which a test stopped, and how many others there are.
    fn steps(&self, test: &Test, ending: &Ending) -> (Vec<Value>, usize) {
        let (passages, stopped) = (test.passages(), ending.blame.step);
        let taken = test.steps_taken(&ending.blame).filter(|_| ending.outcome != Outcome::Passed);
        let has_stop = |passage: &Passage| stopped.is_some_and(|it| passage.steps().contains(&it));
        let end = passages.iter().position(has_stop).map_or(0, |at| at + 5);
        let end = end.max(STEPS_SHOWN).min(passages.len());
        let shown = &passages[end.saturating_sub(STEPS_SHOWN)..end];
        let item = |line: Line, is_last| {
            let is_reached = taken.is_none_or(|taken| line.number <= taken);
            json!({"number": line.number, "text": line.sentence(), "is_last": is_last, "is_reached": is_reached})
        };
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
            // A wider table would not fit on paper.
            let parts = decision::parts(results.len(), decision::TESTS_ACROSS).map(|part| {
                let tests = part.clone().map(|test| (test + 1, self.test_link(first + test)));
                json!({"tests": tests.collect::<Vec<_>>(), "lines": lines(decision::grid(self.model, table, part))})
            });
            json!({
                "parts": parts.collect::<Value>(),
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
