//! Diagnostics as text for people and as JSON for programs. Only this module knows ariadne.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::ops::Range;

use ariadne::{Color, Config, IndexType, Report, ReportKind};
use serde_json::{Value, json};

use super::{Diagnostic, SourceId, Sources, Span};

/// Splits each source into lines once, however many diagnostics point into it.
struct Excerpts<'a> {
    sources: &'a Sources,
    split: BTreeMap<SourceId, ariadne::Source<&'a str>>,
}

impl<'a> ariadne::Cache<SourceId> for Excerpts<'a> {
    type Storage = &'a str;

    fn fetch(&mut self, id: &SourceId) -> Result<&ariadne::Source<&'a str>, impl std::fmt::Debug> {
        let text = self.sources.get(*id).text.as_str();
        Ok::<_, ()>(&*self.split.entry(*id).or_insert_with(|| text.into()))
    }

    fn display<'b>(&self, id: &'b SourceId) -> Option<impl Display + 'b> {
        Some(self.sources.get(*id).name.clone())
    }
}

pub(crate) fn render_text(diagnostics: &[Diagnostic], sources: &Sources, colour: bool) -> String {
    let mut excerpts = Excerpts { sources, split: BTreeMap::new() };
    let mut text = String::new();
    for diagnostic in diagnostics {
        let rendered = with_excerpt(diagnostic, &mut excerpts, colour)
            .unwrap_or_else(|| without_excerpt(diagnostic, sources));
        for line in rendered.lines() {
            text.push_str(line.trim_end());
            text.push('\n');
        }
    }
    text
}

fn with_excerpt(diagnostic: &Diagnostic, excerpts: &mut Excerpts, colour: bool) -> Option<String> {
    let sources = excerpts.sources;
    if diagnostic.labels.iter().any(|label| is_on_a_huge_line(label.span, sources)) {
        return None;
    }
    let place = |span: Span| -> (SourceId, Range<usize>) { (span.source, span.range()) };
    let tint = if diagnostic.is_warning() { Color::Yellow } else { Color::Red };
    let heading = format!("{}[{}]", diagnostic.severity_name(), diagnostic.code.name);
    let mut report = Report::build(ReportKind::Custom(&heading, tint), place(diagnostic.span()?))
        .with_config(Config::new().with_color(colour).with_index_type(IndexType::Byte))
        .with_message(&diagnostic.message);
    // ariadne starts a new excerpt for each label that lies above the one before it.
    let mut labels: Vec<_> = diagnostic.labels.iter().enumerate().collect();
    let primary = diagnostic.span()?.source;
    labels.sort_by_key(|(_, label)| (label.span.source != primary, label.span));
    for (index, label) in labels {
        // Without a message ariadne draws no underline, and plain text has no colour to stand in.
        let message = if label.message.is_empty() { "here" } else { &label.message };
        let tint = if index == 0 { tint } else { Color::Blue };
        report.add_label(
            ariadne::Label::new(place(label.span)).with_message(message).with_color(tint),
        );
    }
    diagnostic.notes.iter().for_each(|note| report.add_note(note));
    diagnostic.hints.iter().for_each(|hint| report.add_help(&hint.message));
    let mut bytes = Vec::new();
    report.finish().write(excerpts, &mut bytes).ok()?;
    let text = String::from_utf8(bytes).ok()?;
    // ariadne tints a custom heading even when colour is off.
    let message_start = text.find(&heading)? + heading.len();
    let rest = &text[message_start..];
    Some(if colour { text.clone() } else { format!("{heading}:{}", &rest[rest.find(' ')?..]) })
}

/// A minified or generated line would fill the terminal, so it is named and not shown.
fn is_on_a_huge_line(span: Span, sources: &Sources) -> bool {
    const REACH: usize = 400;
    let text = sources.get(span.source).text.as_bytes();
    let (before, after) = text.split_at((span.start as usize).min(text.len()));
    let left = before.iter().rev().take(REACH).take_while(|&&byte| byte != b'\n').count();
    let right = after.iter().take(REACH).take_while(|&&byte| byte != b'\n').count();
    text.is_empty() || left + right >= REACH
}

fn without_excerpt(diagnostic: &Diagnostic, sources: &Sources) -> String {
    let (severity, code) = (diagnostic.severity_name(), diagnostic.code.name);
    let mut lines = vec![format!("{severity}[{code}]: {}", diagnostic.message)];
    for label in &diagnostic.labels {
        let source = sources.get(label.span.source);
        let (line, column) = source.position(label.span.start as usize);
        lines.push(format!("  at {}:{line}:{column} {}", source.name, label.message));
    }
    let indented = |text: &str| text.replace('\n', "\n        ");
    lines.extend(diagnostic.notes.iter().map(|note| format!("  Note: {}", indented(note))));
    lines
        .extend(diagnostic.hints.iter().map(|hint| format!("  Help: {}", indented(&hint.message))));
    lines.join("\n")
}

/// A diagnostic as `docs/schemas/diagnostics.json` describes it.
pub(crate) fn describe(diagnostic: &Diagnostic, sources: &Sources) -> Value {
    let place = |span: Span| {
        let source = sources.get(span.source);
        let (line, column) = source.position(span.start as usize);
        let (end_line, end_column) = source.position(span.end as usize);
        json!({"file": source.name, "line": line, "column": column,
               "end_line": end_line, "end_column": end_column})
    };
    let labels = diagnostic.labels.iter();
    let labels = labels.map(|label| json!({"span": place(label.span), "message": label.message}));
    let hints = diagnostic.hints.iter().map(|hint| {
        let edit =
            hint.edit.as_ref().map(|(span, text)| json!({"span": place(*span), "text": text}));
        json!({"message": hint.message, "edit": edit})
    });
    json!({
        "code": diagnostic.code.name,
        "severity": diagnostic.severity_name(),
        "message": diagnostic.message,
        "span": diagnostic.span().map(place),
        "labels": labels.collect::<Value>(),
        "notes": diagnostic.notes,
        "hints": hints.collect::<Value>(),
    })
}

pub(crate) fn render_json(diagnostics: &[Diagnostic], sources: &Sources) -> Value {
    diagnostics.iter().map(|diagnostic| describe(diagnostic, sources)).collect()
}
