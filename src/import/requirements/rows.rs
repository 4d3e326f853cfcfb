//! Requirements in a CSV or xlsx table, a row each.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use super::{Contents, Entry, GUESSED, LEFT_OUT, first_of, no_requirements, squeeze};
use crate::diagnostic::{Diagnostic, listed};
use crate::syntax::{Item, Name, Node, identifier};
use crate::text::Input;
use crate::text::table::{self, DELETED, Numbers, Row, Sheet, Table};

// In each list, an earlier heading is preferred.
pub(super) const ID: &[&str] = &[
    "ReqIF.ForeignID",
    "requirement id",
    "req id",
    "issue key",
    "id",
    "uid",
    "identifier",
    "object identifier",
    "object id",
    "key",
    "requirement number",
    "requirement no",
    "req no",
    "reference",
    "ref",
    "absolute number",
    "kennung",
    "identifiant",
    "요구사항 id",
    "요구사항 번호",
    "식별자",
    "number",
    "no",
    "nr",
    "번호",
    "#",
];
pub(super) const TEXT: &[&str] = &[
    "ReqIF.Text",
    "requirement text",
    "object text",
    "primary text",
    "text",
    "requirement description",
    "requirement statement",
    "statement",
    "description",
    "ReqIF.Description",
    "content",
    "anforderung",
    "beschreibung",
    "exigence",
    "texte",
    "요구사항 내용",
    "상세 설명",
    "내용",
    "설명",
    "요구사항",
    "requirement",
    "requirements",
];
pub(super) const TITLE: &[&str] = &[
    "ReqIF.Name",
    "title",
    "name",
    "requirement name",
    "summary",
    "object heading",
    "titel",
    "titre",
    "요구사항명",
    "제목",
];
const PARENTS: &[&str] = &[
    "refines",
    "parent key",
    "parent",
    "parents",
    "parent id",
    "parent ids",
    "parent requirement",
    "parent requirements",
    "derived from",
    "derives from",
    "satisfies",
    "traces to",
    "상위 요구사항",
    "상위 id",
];
const TAGS: &[&str] = &["tags", "tag", "labels"];

struct Layout<'a> {
    table: Table<'a>,
    id: Option<usize>,
    text: usize,
    /// What was taken for granted to arrive at it.
    guess: Option<Diagnostic>,
}

pub(super) fn read(input: &mut Input) -> Result<Contents, Diagnostic> {
    let sheets = table::read(input, Numbers::AsShown)?;
    // Guesses are made only where no sheet has both headings.
    let mut layouts: Vec<_> = sheets.iter().map(Layout::named).collect();
    if layouts.iter().all(Option::is_none) {
        layouts = sheets.iter().map(Layout::guessed).collect();
    }
    let (mut contents, mut warnings) = (Contents::default(), Vec::new());
    for (sheet, layout) in sheets.iter().zip(layouts) {
        match layout {
            Some(layout) => {
                layout.table.check_widths()?;
                contents.entries.extend(layout.entries(&mut warnings));
                warnings.extend(layout.guess);
            }
            None => warnings.push(
                LEFT_OUT
                    .at(sheet.rows[0].span, format!("the sheet `{}` is left out", sheet.name))
                    .hint("if it holds requirements, give it the headings `id` and `text`"),
            ),
        }
    }
    if contents.entries.is_empty() {
        let header = sheets[0].widest_table().header;
        let headings = listed(header.filled().map(|(_, cell)| squeeze(cell.text())), "and");
        return Err(no_requirements(input)
            .label(header.span, format!("the headings are {headings}"))
            .hint("a table of requirements has the headings `id` and `text`, and a row to each")
            .hint("for a table of states and transitions, pass `--from matrix`"));
    }
    input.diagnostics.extend(warnings);
    let tags = contents.entries.iter().rev().flat_map(|entry| &entry.tags);
    let tags: BTreeMap<_, _> = tags.map(|tag| (&tag.text, tag)).collect();
    let declare =
        |tag: &Name| Node::new(Item::Tag { name: tag.clone(), parents: Vec::new() }, tag.span);
    contents.declarations = tags.into_values().map(declare).collect();
    Ok(contents)
}

impl<'a> Layout<'a> {
    fn named(sheet: &'a Sheet) -> Option<Self> {
        let table = sheet.table(|row| row.column(ID).is_some() && row.column(TEXT).is_some())?;
        // Of `Requirement` and `Description`, either may hold the other's title or reason.
        let headed = TEXT.iter().rev().filter_map(|&heading| table.column(&[heading]));
        let demands =
            |&column: &usize| table.rows.iter().filter(|row| is_demand(row.text(column))).count();
        Some(Self { id: table.column(ID), text: headed.max_by_key(demands)?, table, guess: None })
    }

    /// With one heading known, the other column is told by what it holds.
    fn guessed(sheet: &'a Sheet) -> Option<Self> {
        let is_known = |row: &Row| row.column(TEXT).or(row.column(ID)).is_some();
        let table = sheet
            .table(|row| row.filled().count() > 1 && is_known(row))
            .or_else(|| sheet.table(is_known))?;
        let columns = || 0..table.header.cells.len();
        let cells = |column| {
            table.rows.iter().map(move |row| row.text(column)).filter(|text| !text.is_empty())
        };
        let spaces =
            |&column: &usize| cells(column).map(|text| text.matches(' ').count()).sum::<usize>();
        let holds_ids = |&column: &usize| {
            let is_id = |text: &str| {
                !text.contains(' ') && text.contains(|digit: char| digit.is_ascii_digit())
            };
            let distinct: FxHashSet<_> = cells(column).filter(|text| is_id(text)).collect();
            distinct.len() == cells(column).count() && distinct.len() * 2 > table.rows.len()
        };
        let named_text = table.column(TEXT).filter(|column| !holds_ids(column));
        let wordiest =
            || columns().max_by_key(spaces).filter(|column| spaces(column) >= 2 * table.rows.len());
        let text = named_text.or_else(wordiest)?;
        let id = table.column(ID).or_else(|| columns().find(holds_ids)).filter(|&id| id != text);
        let taken = |column, what| {
            let heading = squeeze(table.header.text(column));
            GUESSED.at(
                table.header.span_of(column),
                format!("the column `{heading}` is taken for the {what}"),
            )
        };
        let guess = match id {
            _ if named_text.is_none() => Some(taken(text, "texts")),
            Some(id) => Some(taken(id, "ids")),
            None => None,
        };
        let guess =
            guess.map(|guess| guess.hint("to choose the columns, head them `id` and `text`"));
        Some(Self { table, id, text, guess })
    }

    /// The filled cells of the other columns, each after its heading.
    fn remarks(&self, row: &Row, is_known: impl Fn(usize) -> bool) -> impl Iterator<Item = String> {
        let others = row.filled().filter(move |&(column, _)| !is_known(column));
        others.map(|(column, cell)| match self.table.header.text(column) {
            "" => cell.text().to_owned(),
            heading => format!("{heading}: {}", cell.text()),
        })
    }

    /// Rows under one merged id are one requirement.
    fn continue_entry(&self, entry: &mut Entry, row: &Row, wording: Option<Name>) {
        if let Some(more) = wording.filter(|_| !row.is_copy(self.text)) {
            match &mut entry.text {
                Some(text) => text.text += &format!("\n{}", more.text),
                none => *none = Some(more),
            }
        }
        entry
            .remarks
            .extend(self.remarks(row, |column| column == self.text || row.is_copy(column)));
    }

    fn entries(&self, warnings: &mut Vec<Diagnostic>) -> Vec<Entry> {
        let Self { table, text, .. } = self;
        let [title, parents, tags] =
            [TITLE, PARENTS, TAGS].map(|names| table.column(names).filter(|column| column != text));
        let ids: FxHashSet<_> =
            table.rows.iter().filter_map(|row| Some(row.text(self.id?))).collect();
        let (mut entries, mut unnamed, mut section) = (Vec::<Entry>::new(), Vec::new(), None);
        let mut struck = Vec::new();
        for row in &table.rows {
            let cell = |column: Option<usize>| {
                let name = Name::new(row.text(column?).replace("\r\n", "\n"), row.span_of(column?));
                Some(name).filter(|name| !name.text.is_empty())
            };
            let (id, mut wording) = (cell(self.id), cell(Some(*text)));
            if wording.iter().chain(&id).any(|cell| is_struck_out(&cell.text)) {
                let warning = LEFT_OUT.at(row.span, "this row is struck out").here("left out");
                struck.push(warning.hint("to import it, remove the line through it"));
                continue;
            }
            if row.is_copy(self.id.filter(|_| id.is_some()).unwrap_or(*text))
                && let Some(entry) = entries.last_mut()
            {
                self.continue_entry(entry, row, wording);
                continue;
            }
            if wording.is_none() && id.is_none() {
                wording =
                    cell(row.filled().find(|(_, cell)| is_demand(cell.text())).map(|it| it.0));
            }
            let is_caption = |id: &Name| id.text.contains(' ') && row.filled().count() == 1;
            if wording.is_none() && id.as_ref().is_none_or(is_caption) {
                section =
                    Some(row.filled().map(|(_, cell)| cell.text()).collect::<Vec<_>>().join(" "));
                continue;
            }
            let id =
                id.unwrap_or_else(|| {
                    let id = format!("ROW-{}", entries.len() + 1);
                    let warning = GUESSED
                        .at(row.span, format!("this row has no id, and is imported as #{id}"));
                    unnamed.push(warning.hint(
                        "give it one in a column `id`: a made-up id changes as rows are added",
                    ));
                    Name::new(id, row.span)
                });
            let mut entry = Entry::new(id, row.span);
            entry.text = wording;
            entry.title = cell(title).map(|title| title.text);
            entry.parents = cell(parents).map_or_else(Vec::new, |list| parent_ids(&list, &ids));
            entry.tags = cell(tags).map_or_else(Vec::new, |list| tag_names(&list));
            entry.remarks.extend(section.iter().map(|section| format!("Section: {section}")));
            let known = [self.id, Some(*text), title, parents, tags];
            entry.remarks.extend(self.remarks(row, |column| known.contains(&Some(column))));
            entries.push(entry);
        }
        let bare = entries.iter().filter(|entry| entry.text.is_none()).map(|entry| {
            GUESSED
                .at(entry.span, "this row has no text, and is imported with its id alone")
                .hint("fill in its text or, if it is a heading, empty its id")
        });
        warnings.extend(
            [struck, unnamed, bare.collect()]
                .into_iter()
                .filter_map(|found| first_of(found, "row")),
        );
        entries
    }
}

/// Whether a text reads as a requirement, and not as a heading or a remark.
fn is_demand(text: &str) -> bool {
    const VERBS: [&str; 5] = ["shall", "must", "muss", "doit", "한다"];
    let mut words = text.split(|character: char| !character.is_alphabetic());
    words.any(|word| VERBS.iter().any(|verb| verb.eq_ignore_ascii_case(word)))
}

fn is_struck_out(text: &str) -> bool {
    let mut stretches = text.split(DELETED[0]);
    stretches.next() == Some("") && stretches.all(|it| it.trim_end().ends_with(DELETED[1]))
}

fn items(list: &str) -> impl Iterator<Item = &str> {
    let items = list.split([',', ';', '|', '\n']).map(str::trim);
    items.filter(|item| !Table::is_missing(item))
}

/// Spaces part ids too, unless they lie inside one such as `SYS 7`.
fn parent_ids(list: &Name, ids: &FxHashSet<&str>) -> Vec<Name> {
    let has_digit =
        |word: &str| ids.contains(word) || word.contains(|digit: char| digit.is_ascii_digit());
    let parents = items(&list.text).flat_map(|item| {
        let is_list = !ids.contains(item) && item.split_whitespace().all(has_digit);
        if is_list { item.split_whitespace().collect() } else { vec![item] }
    });
    parents.map(|parent| Name::new(parent, list.span)).collect()
}

fn tag_names(list: &Name) -> Vec<Name> {
    let names: indexmap::IndexSet<_> =
        items(&list.text).map(|tag| identifier(tag, "tag")).collect();
    names.into_iter().map(|name| Name::new(name, list.span)).collect()
}
