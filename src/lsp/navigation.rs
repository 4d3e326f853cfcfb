//! Definitions, references, renaming and symbols.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde_json::{Map, Value, json};

use super::Fallible;
use super::analysis::Analysis;
use super::outline::{Declaration, Kind};
use super::workspace::{Workspace, library_file};
use crate::api::language::{Token, is_imported, sole_token, spell_name};
use crate::diagnostic::Span;

pub(super) fn definition(workspace: &Workspace, analysis: &Analysis, cursor: u32) -> Option<Value> {
    match analysis.links.iter().find(|(span, _)| span.range().contains(&(cursor as usize))) {
        Some((_, path)) => {
            Some(json!({"uri": workspace.uri(path), "range": lsp_types::Range::default()}))
        }
        None => Some(workspace.location(analysis, analysis.name_at(cursor)?.1)),
    }
}

/// For each spec that sees `definition`, the places in that file which name it.
fn occurrences(
    workspace: &Workspace,
    analysis: &Analysis,
    definition: Span,
) -> Vec<(Arc<Analysis>, BTreeSet<Span>)> {
    let origin = analysis.origin(definition);
    let home = analysis.path(origin.source);
    let mut specs: Vec<_> = workspace.specs().collect();
    // The declaration may lie outside the workspace's folders.
    if !is_imported(&home) && !specs.iter().any(|spec| spec.path(spec.root) == home) {
        specs.extend(Analysis::of(&home, &workspace.buffers, &workspace.options).map(Arc::new));
    }
    let found = specs.into_iter().filter_map(|spec| {
        let is_origin =
            |span: &&Span| span.range() == origin.range() && spec.path(span.source) == home;
        let origin = *spec.definitions.values().find(is_origin)?;
        let names = names_of(&spec, origin);
        Some((spec, names))
    });
    found.collect()
}

fn names_of(spec: &Analysis, origin: Span) -> BTreeSet<Span> {
    let all = spec.definitions.iter();
    let names =
        all.filter(|&(name, &named)| name.source == spec.root && spec.origin(named) == origin);
    names.map(|(&name, _)| name).collect()
}

pub(super) fn references(
    workspace: &Workspace,
    analysis: &Analysis,
    cursor: u32,
    with_declaration: bool,
) -> Value {
    let Some((_, definition)) = analysis.name_at(cursor) else { return Value::Null };
    let mut locations = Vec::new();
    for (spec, names) in occurrences(workspace, analysis, definition) {
        let wanted =
            names.into_iter().filter(|name| with_declaration || spec.definitions[name] != *name);
        locations.extend(wanted.map(|name| workspace.location(&spec, name)));
    }
    locations.into()
}

/// The name at the cursor and its definition, if that may be edited.
fn renamable(analysis: &Analysis, cursor: u32) -> Fallible<(Span, Span)> {
    let (name, definition) = analysis.name_at(cursor).ok_or("there is no name here")?;
    let source = analysis.origin(definition).source;
    let path = analysis.path(source);
    let is_spec = source == analysis.root
        || path.extension().is_some_and(|found| found.eq_ignore_ascii_case("tspec"));
    if library_file(analysis, source).is_some() || !is_spec {
        return Err(
            format!("this is declared in `{}`, and cannot be renamed", path.display()).into()
        );
    }
    if analysis.written(name).starts_with(['"']) {
        return Err("nothing refers to this title: edit it in place".into());
    }
    Ok((name, definition))
}

pub(super) fn prepare_rename(analysis: &Analysis, cursor: u32) -> Fallible<lsp_types::Range> {
    Ok(analysis.range(renamable(analysis, cursor)?.0))
}

pub(super) fn rename(
    workspace: &Workspace,
    analysis: &Analysis,
    cursor: u32,
    wanted: &str,
) -> Fallible {
    let (name, definition) = renamable(analysis, cursor)?;
    let kind = analysis.declaration(definition).map_or(Kind::Variable, |found| found.kind);
    let is_id = analysis.written(name).starts_with('#');
    let bare = wanted.trim().trim_matches('`');
    let spelling = if is_id {
        format!("#{}", bare.trim_start_matches('#'))
    } else {
        spell_name(bare, kind.role()).into_owned()
    };
    let fits = sole_token(&spelling).is_some_and(|token| (token == Token::Id) == is_id);
    if bare.is_empty() || !fits {
        return Err(format!("`{wanted}` cannot stand here as a name").into());
    }

    let found = occurrences(workspace, analysis, definition);
    let (mut changes, mut buffers) = (Map::new(), workspace.buffers.clone());
    for (spec, names) in found.iter().filter(|(_, names)| !names.is_empty()) {
        let (path, mut text) = (spec.path(spec.root), spec.text().to_owned());
        names.iter().rev().for_each(|name| text.replace_range(name.range(), &spelling));
        let edits =
            names.iter().map(|&name| json!({"range": spec.range(name), "newText": spelling}));
        changes.insert(workspace.uri(&path), edits.collect());
        buffers.insert(path, text);
    }
    // A clash, or a use that was missed, shows as a new error.
    let errors = |spec: &Analysis| {
        spec.spec
            .diagnostics
            .iter()
            .filter(|found| !found.is_warning())
            .map(|found| found.message.clone())
            .collect::<Vec<_>>()
    };
    for (spec, names) in &found {
        let renamed = Analysis::of(&spec.path(spec.root), &buffers, &workspace.options);
        let (before, after) = (errors(spec), renamed.as_ref().map(errors).unwrap_or_default());
        if after.len() > before.len() {
            let new = after.iter().find(|message| !before.contains(message)).unwrap_or(&after[0]);
            return Err(format!("renaming would break the spec: {new}").into());
        }
        // A `for` may hide another name with no error. The first name starts where it did.
        let namesakes = |renamed: &Analysis, first: &Span| {
            let origin = renamed.origin(renamed.name_at(first.start)?.1);
            Some(names_of(renamed, origin).len())
        };
        let count = renamed.zip(names.first()).and_then(|(it, first)| namesakes(&it, first));
        if count.is_some_and(|count| count != names.len()) {
            return Err(format!("`{bare}` would hide another name, or be hidden by one").into());
        }
    }
    Ok(json!({"changes": changes}))
}

/// Editors refuse a symbol whose name is blank.
fn label<'a>(analysis: &'a Analysis, declaration: &'a Declaration) -> &'a str {
    let name = &declaration.name;
    if declaration.kind == Kind::Requirement || name.text.trim().is_empty() {
        analysis.written(name.span)
    } else {
        &name.text
    }
}

pub(super) fn document_symbols(analysis: &Analysis) -> Value {
    analysis
        .own()
        .filter(|(_, each)| each.parent.is_none())
        .map(|(index, _)| symbol(analysis, index))
        .collect()
}

fn symbol(analysis: &Analysis, index: usize) -> Value {
    let declaration = &analysis.outline.0[index];
    let children = analysis
        .outline
        .inside(index)
        .filter(|(_, each)| each.parent == Some(index) && each.name.span.source == analysis.root);
    json!({
        "name": label(analysis, declaration),
        // VS Code takes a symbol whose detail is null for one of another shape.
        "detail": declaration.prose.last().and_then(|prose| prose.lines().next()).unwrap_or_default(),
        "kind": declaration.kind.looks().0,
        "range": analysis.range(declaration.extent),
        "selectionRange": analysis.range(declaration.name.span),
        "children": children.map(|(child, _)| symbol(analysis, child)).collect::<Value>(),
    })
}

/// The declarations whose names hold the query's letters in order.
pub(super) fn workspace_symbols(workspace: &Workspace, query: &str) -> Value {
    let (query, mut symbols) = (query.to_lowercase(), Vec::new());
    for spec in workspace.specs() {
        for (_, each) in spec.own().filter(|(_, each)| each.kind != Kind::Binding) {
            let name = label(&spec, each);
            let mut letters = name.chars().flat_map(char::to_lowercase);
            if query.chars().all(|wanted| letters.any(|letter| letter == wanted)) {
                let location = workspace.location(&spec, each.name.span);
                let mut symbol =
                    json!({"name": name, "kind": each.kind.looks().0, "location": location});
                if let Some(parent) = each.parent {
                    symbol["containerName"] = json!(spec.outline.0[parent].name.text);
                }
                symbols.push(symbol);
            }
        }
    }
    symbols.into()
}
