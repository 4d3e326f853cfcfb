//! Diagnostics for CI servers: GitHub's workflow commands, and SARIF 2.1.0.
//!
//! A server can show only what lies in the user's own files, so each diagnostic is put in one.

use std::collections::BTreeSet;
use std::path::Path;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value as Json, json};

use crate::diagnostic::{Diagnostic, Origin, Sources, Span};

/// All but the slash and what RFC 3986 calls unreserved.
const ESCAPED_IN_A_PATH: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'_').remove(b'.').remove(b'~');

/// A place in one of the user's files. Lines and columns count from 1.
struct Location<'a> {
    file: &'a str,
    line: usize,
    column: usize,
    end_line: usize,
    end_column: usize,
}

impl<'a> Location<'a> {
    fn start_of(file: &'a str) -> Self {
        Self { file, line: 1, column: 1, end_line: 1, end_column: 1 }
    }

    /// `None` unless the span's source is a file as it stands on disk.
    fn exact(span: Span, sources: &'a Sources) -> Option<Self> {
        let source = sources.get(span.source);
        let (line, column) = source.position(span.start as usize);
        let (end_line, end_column) = source.position(span.end as usize);
        let location = Self { file: &source.name, line, column, end_line, end_column };
        (source.origin == Origin::File).then_some(location)
    }

    /// The span itself, the workbook or archive that holds it, or the `use` that brought it in.
    fn nearest(span: Span, sources: &'a Sources) -> Option<Self> {
        match &sources.get(span.source).origin {
            Origin::File => Self::exact(span, sources),
            Origin::PartOf(file) => Some(Self::start_of(file)),
            Origin::Library { used_at } => Self::nearest(*used_at, sources),
        }
    }

    /// The first label that is not in the standard library, or else what is nearest to the first.
    fn of(diagnostic: &Diagnostic, sources: &'a Sources) -> Option<Self> {
        let is_users =
            |span: &Span| !matches!(sources.get(span.source).origin, Origin::Library { .. });
        let mut spans = diagnostic.labels.iter().map(|label| label.span);
        Self::nearest(spans.find(is_users).or(diagnostic.span())?, sources)
    }

    fn artifact(&self) -> Json {
        let path = self.file.replace(std::path::MAIN_SEPARATOR, "/");
        let encoded = utf8_percent_encode(path.trim_start_matches("./"), ESCAPED_IN_A_PATH);
        let uri = match Path::new(self.file).is_absolute() {
            true => format!("file:///{}", encoded.to_string().trim_start_matches('/')),
            false => encoded.to_string(),
        };
        json!({"uri": uri})
    }

    fn region(&self) -> Json {
        json!({"startLine": self.line, "startColumn": self.column, "endLine": self.end_line, "endColumn": self.end_column})
    }

    fn physical(&self) -> Json {
        json!({"artifactLocation": self.artifact(), "region": self.region()})
    }
}

/// The message with its primary label, notes and hints, a line each. If its own place cannot be
/// pointed at, that is named too.
fn full_message(diagnostic: &Diagnostic, sources: &Sources) -> String {
    let elsewhere = diagnostic.span().filter(|&span| Location::exact(span, sources).is_none());
    let elsewhere = elsewhere
        .map(|span| format!("at {}:{}", sources.get(span.source).name, sources.line(span)));
    let lines = std::iter::once(&diagnostic.message)
        .chain(&elsewhere)
        .chain(diagnostic.labels.first().map(|label| &label.message))
        .chain(&diagnostic.notes)
        .chain(diagnostic.hints.iter().map(|hint| &hint.message));
    lines.map(String::as_str).filter(|line| !line.is_empty()).collect::<Vec<_>>().join("\n")
}

pub(crate) fn github(diagnostic: &Diagnostic, sources: &Sources) -> String {
    // The runner undoes these escapes and no others, so this is not percent-encoding.
    let data = |text: &str| text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A");
    let mut properties = String::new();
    if let Some(Location { file, line, column, end_line, end_column }) =
        Location::of(diagnostic, sources)
    {
        let file = data(file).replace(':', "%3A").replace(',', "%2C");
        properties = format!("file={file},line={line},endLine={end_line},");
        // GitHub takes columns only within one line.
        if line == end_line {
            properties += &format!("col={column},endColumn={end_column},");
        }
    }
    let (severity, code) = (diagnostic.severity_name(), diagnostic.code.name);
    let message = data(&full_message(diagnostic, sources));
    format!("::{severity} {properties}title=tspec {code}::{message}")
}

/// A SARIF log in the making.
#[derive(Default)]
pub(crate) struct Sarif {
    codes: BTreeSet<&'static str>,
    results: Vec<Json>,
}

impl Sarif {
    /// GitHub rejects a result with no place, so one that has none is put at the start of `subject`.
    pub fn add(&mut self, diagnostic: &Diagnostic, sources: &Sources, subject: &str) {
        let primary = Location::of(diagnostic, sources).unwrap_or(Location::start_of(subject));
        let related = diagnostic.labels.iter().enumerate().skip(1).filter_map(|(id, label)| {
            let place = Location::nearest(label.span, sources)?.physical();
            Some(json!({"id": id, "physicalLocation": place, "message": message(&label.message)}))
        });
        let fixes = diagnostic.hints.iter().filter_map(|hint| {
            let (span, new) = hint.edit.as_ref()?;
            let place = Location::exact(*span, sources)?;
            let replacement =
                json!({"deletedRegion": place.region(), "insertedContent": {"text": new}});
            let change =
                json!({"artifactLocation": place.artifact(), "replacements": [replacement]});
            Some(json!({"description": message(&hint.message), "artifactChanges": [change]}))
        });
        self.codes.insert(diagnostic.code.name);
        self.results.push(json!({
            "ruleId": diagnostic.code.name,
            "level": diagnostic.severity_name(),
            "message": message(&full_message(diagnostic, sources)),
            "locations": [{"physicalLocation": primary.physical()}],
            "relatedLocations": related.collect::<Json>(),
            "fixes": fixes.collect::<Json>(),
        }));
    }

    pub fn document(&self) -> String {
        let rule =
            |code| json!({"id": code, "help": {"text": format!("Run `tspec explain {code}`.")}});
        let rules: Json = self.codes.iter().map(rule).collect();
        super::json::pretty(&json!({
            "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
            "version": "2.1.0",
            "runs": [{
                "tool": {"driver": {"name": "tspec", "version": env!("CARGO_PKG_VERSION"), "rules": rules}},
                "columnKind": "unicodeCodePoints",
                "newlineSequences": ["\r\n", "\n", "\r"],
                "results": self.results,
            }],
        }))
    }
}

/// In a SARIF message, braces are placeholders and `[text](target)` is a link.
fn message(text: &str) -> Json {
    json!({"text": text.replace('{', "{{").replace('}', "}}").replace("](", "] (")})
}
