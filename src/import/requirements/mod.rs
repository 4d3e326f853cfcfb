//! Requirements from where they live: ReqIF, tables and OWL.
//!
//! Each reader yields [`Entry`]s with the ids as the file has them. They are then made valid and
//! unique in one place, and the parent links follow.

mod owl;
mod reqif;
mod rows;
mod xhtml;

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::Format;
use super::names::requirement_id;
use crate::diagnostic::{Code, Diagnostic, Span, counted};
use crate::syntax::{Clause, Item, Module, Name, Node, Requirement, Text};
use crate::text::Input;
use crate::text::names::Names;

const NO_REQUIREMENTS: Code = Code::error("E0910");
const MALFORMED: Code = Code::error("E0911");
const CHANGED_ID: Code = Code::warning("W0910");
const LEFT_OUT: Code = Code::warning("W0911");
const GUESSED: Code = Code::warning("W0912");

/// One requirement of another tool's file.
#[derive(Clone, Debug)]
pub(crate) struct Entry {
    pub id: Name,
    /// Its span is that of the whole cell or value.
    pub text: Option<Text>,
    pub title: Option<String>,
    /// What else the file says of it, a line each: "Status: Draft".
    pub remarks: Vec<String>,
    pub parents: Vec<Name>,
    pub tags: Vec<Name>,
    pub action: Option<Name>,
    /// The formal part, which only an ontology has.
    clauses: Vec<Node<Clause>>,
    pub span: Span,
}

impl Entry {
    fn new(id: Name, span: Span) -> Self {
        Self {
            id,
            text: None,
            title: None,
            remarks: Vec::new(),
            parents: Vec::new(),
            tags: Vec::new(),
            action: None,
            clauses: Vec::new(),
            span,
        }
    }

    /// The title and the remarks, as a `///` comment.
    pub fn doc(&self) -> Option<String> {
        let lines: Vec<_> =
            self.title.iter().chain(&self.remarks).map(|line| squeeze(line)).collect();
        (!lines.is_empty()).then(|| lines.join("\n"))
    }

    fn into_item(self) -> Node<Item> {
        let doc = self.doc();
        let text =
            self.text.map(|text| Node { span: text.span, kind: Clause::Text(text), doc: None });
        let requirement = Requirement {
            id: self.id,
            action: self.action,
            tags: self.tags,
            refines: self.parents,
            clauses: text.into_iter().chain(self.clauses).collect(),
        };
        Node { doc, kind: Item::Requirement(requirement), span: self.span }
    }
}

/// What a reader found.
#[derive(Default)]
struct Contents {
    title: Option<String>,
    /// What else the file says of itself, a line each.
    remarks: Vec<String>,
    /// The tags, types and actions that the entries name.
    declarations: Vec<Node<Item>>,
    entries: Vec<Entry>,
}

pub(crate) fn import(format: Format, input: &mut Input) -> Module {
    let Contents { title, remarks, mut declarations, entries } = read(format, input);
    declarations.extend(entries.into_iter().map(Entry::into_item));
    let lines: Vec<_> = title.iter().chain(&remarks).map(|line| squeeze(line)).collect();
    Module {
        doc: (!lines.is_empty()).then(|| lines.join("\n")),
        items: declarations,
        ..Module::default()
    }
}

fn read(format: Format, input: &mut Input) -> Contents {
    let read = match format {
        Format::Reqif => reqif::read(input),
        Format::Owl => owl::read(input),
        _ => rows::read(input),
    };
    match read {
        Ok(mut contents) => {
            settle_ids(&mut contents.entries, input.diagnostics);
            break_circles(&mut contents.entries, input.diagnostics);
            contents
        }
        Err(problem) => {
            input.diagnostics.push(problem);
            Contents::default()
        }
    }
}

pub(super) fn no_requirements(input: &Input) -> Diagnostic {
    NO_REQUIREMENTS.message(format!("`{}` holds no requirements", input.path.display()))
}

/// The first of several like warnings, with a count of the rest, so that a large file stays readable.
fn first_of(mut warnings: Vec<Diagnostic>, noun: &str) -> Option<Diagnostic> {
    let rest = warnings.len().checked_sub(1)?;
    let first = warnings.swap_remove(0);
    Some(match rest {
        0 => first,
        _ => first.note(format!("the same goes for {}", counted(rest, &format!("more {noun}")))),
    })
}

/// The text on one line, with single spaces.
fn squeeze(text: &str) -> String {
    let words = text
        .split(|character: char| character.is_whitespace() || crate::text::is_invisible(character));
    words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
}

fn settle_ids(entries: &mut [Entry], diagnostics: &mut Vec<Diagnostic>) {
    let bare = |id: &Name| id.text.trim().trim_start_matches('#').to_owned();
    // An id that is valid as written keeps its spelling, whatever others are turned into.
    let written = entries.iter().map(|entry| bare(&entry.id));
    let mut names = Names::default();
    written.filter(|id| requirement_id(id) == *id).for_each(|id| names.reserve(&id));
    let mut settled = FxHashMap::<String, Name>::default();
    let (mut respelt, mut repeated) = (Vec::new(), Vec::new());
    for entry in entries.iter_mut() {
        let (written, span) = (bare(&entry.id), entry.id.span);
        let mut id = requirement_id(&written);
        if id != written || settled.contains_key(&written) {
            id = names.fresh(id);
            match settled.get(&written) {
                Some(first) => repeated.push(
                    CHANGED_ID
                        .at(span, format!("a second requirement has the id `{written}`"))
                        .here(format!("imported as #{id}"))
                        .label(first.span, "the first, to which links lead")
                        .hint("give each requirement an id of its own"),
                ),
                None => respelt.push(
                    CHANGED_ID
                        .at(span, format!("the id `{}` is imported as #{id}", squeeze(&written)))
                        .hint("an id is letters, digits, `_`, `-` and `.`, and ends in neither of the last two"),
                ),
            }
        }
        entry.id.text = id;
        settled.entry(written).or_insert_with(|| entry.id.clone());
    }
    diagnostics.extend([respelt, repeated].into_iter().filter_map(|found| first_of(found, "id")));
    for entry in entries {
        let mut seen = BTreeSet::new();
        entry.parents.retain_mut(|parent| {
            let written = bare(parent);
            parent.text = settled
                .get(&written)
                .map_or_else(|| requirement_id(&written), |id| id.text.clone());
            seen.insert(parent.text.clone())
        });
    }
}

/// Leaves out each link that closes a circle, since no requirement can refine itself.
fn break_circles(entries: &mut [Entry], diagnostics: &mut Vec<Diagnostic>) {
    let places: FxHashMap<_, _> =
        entries.iter().enumerate().map(|(index, entry)| (entry.id.text.clone(), index)).collect();
    let [mut is_seen, mut is_on_path] = [0, 1].map(|_| vec![false; entries.len()]);
    let mut circles = Vec::new();
    // A child mostly stands below its parent, so from the end it is a link downward that is cut.
    for start in (0..entries.len()).rev() {
        let mut path = Vec::from_iter((!is_seen[start]).then_some((start, 0)));
        while let Some((entry, link)) = path.pop() {
            (is_seen[entry], is_on_path[entry]) = (true, link < entries[entry].parents.len());
            let Some(parent) = entries[entry].parents.get(link) else { continue };
            match places.get(&parent.text) {
                Some(&parent) if is_on_path[parent] => {
                    let Name { text, span } = entries[entry].parents.remove(link);
                    let own = &entries[entry].id.text;
                    let message = format!("by this link to #{text}, #{own} would refine itself");
                    let hint = "remove one link of the circle, or turn it round";
                    circles.push(LEFT_OUT.at(span, message).here("left out").hint(hint));
                    path.push((entry, link));
                }
                Some(&parent) if !is_seen[parent] => path.extend([(entry, link + 1), (parent, 0)]),
                _ => path.push((entry, link + 1)),
            }
        }
    }
    diagnostics.extend(first_of(circles, "link"));
}
