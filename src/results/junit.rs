//! Test results as JUnit XML, as pytest, Surefire, Vitest and most other runners write it.

use roxmltree::Node;
use rustc_hash::FxHashMap;

use crate::diagnostic::{Code, Diagnostic, Span};
use crate::text::{Input, xml};

const NOT_JUNIT: Code = Code::failure("E0920");

pub(crate) const ID_PROPERTY: &str = "tspec_id";

/// The hexadecimal digits of the hash in a test's id.
const HASH_LENGTH: usize = 12;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Outcome {
    Passed,
    /// A check failed, or the test raised an error.
    Failed,
    Skipped,
}

#[derive(Clone, Debug)]
pub(crate) struct Case {
    pub name: String,
    pub class: String,
    pub outcome: Outcome,
    /// Why it failed or was skipped.
    pub message: Option<String>,
    /// Its own properties, then its duration in seconds as `time`.
    pub properties: Vec<(String, String)>,
    pub span: Span,
}

impl Case {
    /// Whether it bears the id of some test of this suite, which the suite may no longer have.
    pub fn claims(&self, suite: &str) -> bool {
        let text = self.property(ID_PROPERTY).unwrap_or(&self.name);
        hashes(text).any(|hash| text.contains(&format!("{suite}-{hash}")))
    }

    pub fn property(&self, name: &str) -> Option<&str> {
        self.properties.iter().find(|(key, _)| key == name).map(|(_, value)| value.as_str())
    }
}

/// Whether the file starts as XML does, which no table's header does.
pub(crate) fn is_xml(bytes: &[u8]) -> bool {
    let (start, ..) = encoding_rs::UTF_8.decode(&bytes[..bytes.len().min(256)]);
    let first =
        start.lines().map(str::trim).find(|line| !line.is_empty() && !line.starts_with("```"));
    ["<?xml", "<testsuite", "<!"]
        .iter()
        .any(|opening| first.is_some_and(|line| line.starts_with(opening)))
}

pub(crate) fn read(input: &mut Input) -> Result<Vec<Case>, Diagnostic> {
    let (source, _) = input.text();
    let document = xml::parse(input.sources, source, NOT_JUNIT)?;
    let root = document.root_element();
    if !matches!(root.tag_name().name(), "testsuites" | "testsuite") {
        return Err(NOT_JUNIT
            .at(xml::tag_span(source, root), "this is not JUnit XML")
            .here("expected `testsuites` or `testsuite`")
            .hint("have the test runner write it, as `pytest --junitxml results.xml` does"));
    }
    let read = |node| case(node, xml::tag_span(source, node));
    let named = |name| root.descendants().filter(move |node| node.has_tag_name(name));
    let mut cases: Vec<_> = named("testcase").map(read).collect();
    // A suite may fail outside its cases, as in its set-up, or count failures that it does not list.
    let has_failure = cases.iter().any(|case| case.outcome == Outcome::Failed);
    for suite in named("testsuites").chain(named("testsuite")) {
        let own =
            suite.children().find(|it| it.has_tag_name("error") || it.has_tag_name("failure"));
        let counts = ["failures", "errors"].into_iter().filter_map(|name| suite.attribute(name));
        let is_counted =
            counts.filter_map(|count| count.parse::<u64>().ok()).any(|count| count > 0);
        if own.is_some() || (is_counted && !has_failure) {
            let message = own.and_then(|own| own.attribute("message").or(own.text()));
            cases.push(Case {
                name: "the suite as a whole".to_owned(),
                class: String::new(),
                outcome: Outcome::Failed,
                message: Some(
                    message.unwrap_or("it counts failures that no case shows").to_owned(),
                ),
                properties: Vec::new(),
                span: xml::tag_span(source, suite),
            });
        }
    }
    Ok(cases)
}

fn case(node: Node, span: Span) -> Case {
    let child = |names: &[&str]| {
        let is_named = |name: &str| names.iter().any(|known| known.eq_ignore_ascii_case(name));
        node.children().find(|child| is_named(child.tag_name().name()))
    };
    // Surefire reports a test that failed and then passed as flaky: it has failed all the same.
    let failure =
        child(&["failure", "error", "flakyFailure", "flakyError", "rerunFailure", "rerunError"]);
    let skip = child(&["skipped"]);
    // GoogleTest, CTest and Behave also say it in a word. One that is not known is no pass.
    let words = ["status", "result"].into_iter().filter_map(|name| node.attribute(name));
    let passes = ["", "run", "completed", "pass", "passed", "success", "successful", "ok"];
    let word = words.map(str::to_lowercase).find(|word| !passes.contains(&word.trim()));
    let is_failure = |word: &String| word.contains("fail") || word.contains("error");
    let outcome = if failure.is_some() || word.as_ref().is_some_and(is_failure) {
        Outcome::Failed
    } else if skip.is_some() || word.is_some() || node.attribute("ignored") == Some("true") {
        Outcome::Skipped
    } else {
        Outcome::Passed
    };
    let message = failure.or(skip).and_then(|why| why.attribute("message").or(why.text()));
    let message = message.or(word.as_deref());
    let lists = node.children().filter(|child| child.has_tag_name("properties"));
    let properties = lists.flat_map(|list| list.children()).filter_map(|property| {
        Some((property.attribute("name")?, property.attribute("value").or(property.text())?))
    });
    let properties = properties.chain(node.attribute("time").map(|time| ("time", time)));
    // JUnit's own launcher names a case by its method, and has the name for people in its output.
    let output = child(&["system-out"]).and_then(|output| output.text()).unwrap_or_default();
    let shown = output.lines().take(3).find_map(|line| line.strip_prefix("display-name: "));
    Case {
        name: shown.or(node.attribute("name")).unwrap_or_default().to_owned(),
        class: node.attribute("classname").unwrap_or_default().to_owned(),
        outcome,
        message: message.map(|message| message.trim().to_owned()),
        properties: properties.map(|(name, value)| (name.to_owned(), value.to_owned())).collect(),
        span,
    }
}

/// Finds which of some tests a case is a run of.
pub(crate) struct Index<'a> {
    by_hash: FxHashMap<&'a str, Vec<(&'a str, usize)>>,
}

fn hashes(text: &str) -> impl Iterator<Item = &str> {
    text.split(|character: char| !character.is_ascii_hexdigit())
        .filter(|word| word.len() == HASH_LENGTH)
}

impl<'a> Index<'a> {
    pub fn new(ids: impl IntoIterator<Item = &'a str>) -> Self {
        let mut by_hash = FxHashMap::<_, Vec<_>>::default();
        for (position, id) in ids.into_iter().enumerate() {
            by_hash.entry(hashes(id).last().unwrap_or(id)).or_default().push((id, position));
        }
        Self { by_hash }
    }

    /// The position of the id in the case's `tspec_id` property or, without one, in its name.
    pub fn find(&self, case: &Case) -> Option<usize> {
        let stated = case.property(ID_PROPERTY);
        let text = stated.unwrap_or(&case.name);
        let candidates = hashes(text).filter_map(|hash| self.by_hash.get(hash)).flatten();
        let fitting =
            candidates.filter(|(id, _)| stated.map_or(text.contains(id), |stated| stated == *id));
        fitting.max_by_key(|(id, _)| id.len()).map(|&(_, position)| position)
    }
}
