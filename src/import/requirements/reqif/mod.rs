//! ReqIF and `.reqifz`.
//!
//! The standard leaves attributes to each tool. Most follow the ProSTEP names (`ReqIF.Text`,
//! `ReqIF.ForeignID`, `ReqIF.ChapterName`); for the others, the headings of tables are tried.

mod document;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Contents, Entry, GUESSED, LEFT_OUT, first_of, no_requirements, rows, squeeze};
use crate::diagnostic::{Diagnostic, Origin, Span};
use crate::syntax::Name;
use crate::text::Input;
use crate::text::table::{archive, fold};
use document::{Attribute, Export, Object};

const HEADING_TYPES: [&str; 5] = ["heading", "section", "chapter", "folder", "überschrift"];
/// Words in the type of a relation that leads from a parent to its child.
const DOWNWARD: [&str; 8] = [
    "child",
    "contains",
    "decomposes",
    "parentof",
    "refinedby",
    "satisfiedby",
    "implementedby",
    "derivedby",
];
/// Words in the type of a relation that is not between parent and child. Any other leads upward.
const SIDEWAYS: [&str; 15] = [
    "supersed",
    "replace",
    "exclu",
    "contradict",
    "similar",
    "verif",
    "test",
    "related",
    "relates",
    "conflict",
    "depend",
    "duplicate",
    "reference",
    "copy",
    "block",
];

pub(super) fn read(input: &mut Input) -> Result<Contents, Diagnostic> {
    let export = load(input)?;
    if export.objects.is_empty() {
        return Err(no_requirements(input)
            .hint("export a module with its objects (`SPEC-OBJECT`) as ReqIF"));
    }
    let mut items = interpret(&export, input.diagnostics);
    let mut dangling = Vec::new();
    let order = follow_outline(&export, &mut items, &mut dangling);
    follow_relations(&export, &mut items, &mut dangling);
    input.diagnostics.extend(first_of(dangling, "reference"));
    let namesakes = export.namesakes.iter().map(|&span| {
        let problem = LEFT_OUT.at(span, "an earlier object has this identifier, and other values");
        problem.here("left out").hint("export one version of each object")
    });
    input.diagnostics.extend(first_of(namesakes.collect(), "object"));
    let mut remarks = export.remarks.clone();
    let unplaced =
        order.iter().map(|&index| &items[index]).filter(|it| it.is_heading && !it.is_used);
    for Item { entry, .. } in unplaced {
        let parts: Vec<_> = entry
            .title
            .iter()
            .chain(entry.text.as_ref().map(|it| &it.text))
            .map(String::as_str)
            .collect();
        remarks.extend((!parts.is_empty()).then(|| format!("Heading: {}", parts.join(". "))));
    }
    let entries = order.into_iter().filter(|&index| !items[index].is_heading);
    let (deleted, entries): (Vec<_>, _) =
        entries.partition(|&index| export.objects[index].is_deleted());
    let deleted = deleted.into_iter().map(|index| {
        let problem = LEFT_OUT.at(items[index].entry.span, "this object is marked as deleted");
        problem.here("left out").hint("to import it, restore it and export again")
    });
    input.diagnostics.extend(first_of(deleted.collect(), "object"));
    let entries = entries.into_iter().map(|index| items[index].entry.clone()).collect();
    Ok(Contents { title: export.title, remarks, entries, ..Contents::default() })
}

fn load(input: &mut Input) -> Result<Export, Diagnostic> {
    let mut export = Export::default();
    if !archive::is_archive(input.bytes) {
        return export.add(input).map(|()| export);
    }
    let mut members = Vec::new();
    let is_reqif =
        |name: &str| name.to_lowercase().ends_with(".reqif") && !name.starts_with("__MACOSX/");
    archive::unpack(input, is_reqif, |name, member| {
        let mut bytes = Vec::new();
        member.read_to_end(&mut bytes)?;
        members.push((format!("{}[{}]", input.path.display(), squeeze(name)), bytes));
        Ok(())
    })?;
    for (name, bytes) in &members {
        let Input { path, options, sources, diagnostics, .. } = input;
        let first = sources.next_id();
        let added =
            export.add(&mut Input { path: name.as_ref(), bytes, options, sources, diagnostics });
        sources.set_origin(first, Origin::PartOf(path.display().to_string()));
        added?;
    }
    Ok(export)
}

/// An object, as a requirement or as a heading over requirements.
struct Item {
    entry: Entry,
    is_heading: bool,
    /// Whether its id is a number within its specification, which then gives it a prefix.
    is_numbered: bool,
    /// Whether it is the heading in some requirement's comment.
    is_used: bool,
}

fn interpret(export: &Export, diagnostics: &mut Vec<Diagnostic>) -> Vec<Item> {
    let folded = |names: &[&str]| names.iter().map(|name| fold(name)).collect::<Vec<_>>();
    let [ids, texts, titles, chapters, prefixes] = [
        rows::ID,
        rows::TEXT,
        rows::TITLE,
        &["ReqIF.ChapterName", "Object Heading"],
        &["ReqIF.Prefix"],
    ]
    .map(folded);
    let with_text = export.objects.values().filter(|object| object.find(&texts).is_some());
    let types_with_text: FxHashSet<_> = with_text.map(|object| &object.kind).collect();
    // Where headings have a type of their own, a chapter name with no text is a requirement's title.
    let is_typed_heading = |object: &Object| HEADING_TYPES.contains(&fold(&object.kind).as_str());
    let has_heading_type = export.objects.values().any(is_typed_heading);
    let mut guesses = Vec::new();
    let item = |(identifier, object): (&String, &Object)| {
        let [id, mut text, title, chapter] =
            [&ids, &texts, &titles, &chapters].map(|names| object.find(names));
        if chapter.is_none() && !types_with_text.contains(&object.kind) {
            text = likeliest_text(object, &[id, title]);
            guesses.extend(text.map(|index| guessed_text(object, index)));
        }
        let value = |index: Option<usize>| index.map(|index| object.values[index].value.clone());
        let mut entry =
            Entry::new(value(id).unwrap_or(Name::new(identifier, object.span)), object.span);
        let mut is_numbered =
            id.is_some() && entry.id.text.bytes().all(|digit| digit.is_ascii_digit());
        if is_numbered && let Some(prefix) = value(object.find(&prefixes)) {
            entry.id.text.insert_str(0, &prefix.text);
            is_numbered = false;
        }
        let is_heading = if has_heading_type {
            is_typed_heading(object)
        } else {
            chapter.is_some() && text.is_none()
        };
        entry.text = value(text.or(title).or(chapter));
        entry.title = value(chapter.or(title)).map(|title| title.text);
        entry.title.take_if(|title| entry.text.as_ref().is_some_and(|text| text.text == *title));
        for (index, attribute) in object.values.iter().enumerate() {
            if ![id, text, chapter.or(title)].contains(&Some(index)) {
                entry.remarks.extend(attribute.remark());
            }
        }
        Item { entry, is_heading, is_numbered, is_used: false }
    };
    let mut items: Vec<_> = export.objects.iter().map(item).collect();
    diagnostics.extend(first_of(guesses, "object"));
    if items.iter().all(|item| item.is_heading) {
        items.iter_mut().for_each(|item| item.is_heading = false);
        diagnostics.push(
            GUESSED
                .at(
                    items[0].entry.span,
                    "this file has only headings, which are taken for its requirements",
                )
                .hint("if the objects have texts, export that attribute too"),
        );
    }
    let empty =
        items.iter().filter(|item| !item.is_heading && item.entry.text.is_none()).map(|item| {
            GUESSED
                .at(item.entry.span, "this object has no text, and is imported with its id alone")
                .hint("export the text as the attribute `ReqIF.Text`")
        });
    diagnostics.extend(first_of(empty.collect(), "object"));
    items
}

/// The first of the string or rich-text values that have the most words.
fn likeliest_text(object: &Object, taken: &[Option<usize>]) -> Option<usize> {
    let values = object.values.iter().enumerate().rev();
    let prose = values.filter(|(index, value)| {
        value.is_prose && !taken.contains(&Some(*index)) && !value.is_bookkeeping()
    });
    prose
        .max_by_key(|(_, value)| value.value.text.split_whitespace().count())
        .map(|(index, _)| index)
}

fn guessed_text(object: &Object, index: usize) -> Diagnostic {
    let attribute = &object.values[index];
    let which = match squeeze(&attribute.name).as_str() {
        "" => "the longest value".to_owned(),
        name => format!("`{name}`"),
    };
    GUESSED
        .at(attribute.value.span, format!("{which} is taken for this requirement's text"))
        .hint("to choose, export the text as the attribute `ReqIF.Text`")
}

fn missing(span: Span, identifier: &str) -> Diagnostic {
    LEFT_OUT
        .at(span, format!("this refers to `{}`, which is not in the file", squeeze(identifier)))
        .here("left out")
        .hint("export the linked modules together, as one .reqifz")
}

/// Gives each item its prefix, section and parent, and returns the items in the order of reading.
fn follow_outline(
    export: &Export,
    items: &mut [Item],
    dangling: &mut Vec<Diagnostic>,
) -> Vec<usize> {
    /// What an entry of the outline passes on to those under it.
    #[derive(Clone, Copy, Default)]
    struct Scope {
        parent: Option<usize>,
        section: Option<usize>,
    }
    let mut order = indexmap::IndexSet::new();
    let mut scopes: Vec<Scope> = Vec::new();
    // Some tools put a heading before its requirements and not above them.
    let mut last_heading = FxHashMap::default();
    for placement in &export.outline {
        scopes.truncate(placement.depth);
        let mut scope = scopes.last().copied().unwrap_or_default();
        let Some(index) = export.objects.get_index_of(&placement.object) else {
            dangling.push(missing(placement.span, &placement.object));
            scopes.push(scope);
            continue;
        };
        let is_new = order.insert(index);
        if is_new && items[index].is_numbered {
            items[index].entry.id.text.insert_str(0, &placement.prefix);
        }
        if items[index].is_heading {
            scope.section = Some(index);
            last_heading.insert(placement.specification, (index, placement.depth));
        } else {
            let before = last_heading
                .get(&placement.specification)
                .filter(|(_, depth)| *depth == placement.depth);
            scope.section = before.map(|&(heading, _)| heading).or(scope.section);
            if let Some(heading) = scope.section {
                items[heading].is_used = true;
            }
            // A heading's own text goes with the first requirement under it.
            let titled = scope.section.filter(|&heading| items[heading].entry.title.is_some());
            let preamble = titled.and_then(|heading| items[heading].entry.text.take());
            items[index]
                .entry
                .remarks
                .splice(..0, preamble.map(|text| format!("About the section: {}", text.text)));
            let section = scope.section.map(|heading| &items[heading].entry);
            let section = section
                .and_then(|heading| heading.title.clone().or(Some(heading.text.clone()?.text)));
            let parent = scope
                .parent
                .replace(index)
                .map(|parent| Name::new(&items[parent].entry.id.text, placement.span));
            let entry = &mut items[index].entry;
            entry.remarks.splice(
                ..0,
                section.filter(|_| is_new).map(|section| format!("Section: {section}")),
            );
            entry.parents.extend(parent);
        }
        scopes.push(scope);
    }
    order.extend(0..items.len());
    order.into_iter().collect()
}

fn follow_relations(export: &Export, items: &mut [Item], dangling: &mut Vec<Diagnostic>) {
    for relation in &export.relations {
        let mut ends = [&relation.source, &relation.target];
        let kind = fold(&relation.kind);
        let has_any = |words: &[&str]| words.iter().any(|word| kind.contains(word));
        if has_any(&DOWNWARD) && !kind.contains("childof") {
            ends.reverse();
        }
        match ends.map(|end| export.objects.get_index_of(end).ok_or(end)) {
            [Ok(from), Ok(_)] if items[from].is_heading => {
                let problem = LEFT_OUT.at(relation.span, "this link starts at a heading");
                dangling.push(problem.here("left out").hint("link the requirements under it"));
            }
            [Ok(from), Ok(to)] => {
                let other = Name::new(&items[to].entry.id.text, relation.span);
                let is_parent = !has_any(&SIDEWAYS) && !items[to].is_heading;
                let details: Vec<_> =
                    relation.values.iter().filter_map(Attribute::remark).collect();
                let (entry, link) =
                    (&mut items[from].entry, format!("{}: {}", relation.kind, other.text));
                if !details.is_empty() {
                    entry.remarks.push(format!("{link} ({})", details.join("; ")));
                } else if !is_parent {
                    entry.remarks.push(link);
                }
                entry.parents.extend(is_parent.then_some(other));
            }
            [Err(end), _] | [_, Err(end)] => dangling.push(missing(relation.span, end)),
        }
    }
}
