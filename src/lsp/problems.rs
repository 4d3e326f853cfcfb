//! Diagnostics and their quick fixes.

use std::ops::RangeInclusive;

use serde_json::{Value, json};

use super::analysis::Analysis;
use super::workspace::{Checks, Workspace};
use crate::diagnostic::{Diagnostic, Span};

/// Each diagnostic that concerns the file, with the place in it at which to show it.
fn placed<'a>(
    analysis: &'a Analysis,
    checks: Option<&'a Checks>,
) -> impl Iterator<Item = (&'a Diagnostic, Span)> {
    let later = checks.into_iter().flat_map(|checks| &checks.diagnostics);
    analysis.spec.diagnostics.iter().chain(later).filter_map(|found| {
        let mut spans = found.labels.iter().map(|label| label.span);
        if let Some(span) = spans.find(|span| span.source == analysis.root) {
            return Some((found, span));
        }
        // An error in another file stops this one too, so it shows where that file is named.
        let path = found.span().map(|span| analysis.path(span.source));
        if path.is_some() && found.is_warning() {
            return None;
        }
        let link = analysis.links.iter().find(|(_, linked)| Some(linked) == path.as_ref());
        Some((found, link.or(analysis.links.first()).map_or(Span::default(), |link| link.0)))
    })
}

fn render(workspace: &Workspace, analysis: &Analysis, found: &Diagnostic, span: Span) -> Value {
    let mut lines = vec![found.message.clone()];
    let mut related = Vec::new();
    for label in &found.labels {
        if label.span != span {
            let message = if label.message.is_empty() { &found.message } else { &label.message };
            related.push(
                json!({"location": workspace.location(analysis, label.span), "message": message}),
            );
        } else if !label.message.is_empty() {
            lines.push(label.message.clone());
        }
    }
    lines.extend(found.notes.iter().map(|note| format!("note: {note}")));
    lines.extend(found.hints.iter().map(|hint| format!("help: {}", hint.message)));
    json!({
        "range": analysis.range(span),
        "severity": if found.is_warning() { 2 } else { 1 },
        "code": found.code.name,
        "source": "tspec",
        "message": lines.join("\n"),
        "relatedInformation": related,
    })
}

pub(super) fn published(
    workspace: &Workspace,
    analysis: &Analysis,
    checks: Option<&Checks>,
) -> Value {
    placed(analysis, checks).map(|(found, span)| render(workspace, analysis, found, span)).collect()
}

pub(super) fn quick_fixes(
    workspace: &Workspace,
    analysis: &Analysis,
    checks: Option<&Checks>,
    selected: RangeInclusive<u32>,
) -> Value {
    let is_selected = |span: &Span| span.start <= *selected.end() && *selected.start() <= span.end;
    let uri = workspace.uri(&analysis.path(analysis.root));
    let mut fixes = Vec::new();
    for (found, span) in placed(analysis, checks).filter(|(_, span)| is_selected(span)) {
        for hint in &found.hints {
            let edit = hint.edit.as_ref().filter(|(edited, _)| edited.source == analysis.root);
            let Some((edited, text)) = edit else { continue };
            fixes.push(json!({
                "title": hint.message,
                "kind": "quickfix",
                "diagnostics": [render(workspace, analysis, found, span)],
                "edit": {"changes": {&uri: [{"range": analysis.range(*edited), "newText": text}]}},
            }));
        }
    }
    fixes.into()
}
