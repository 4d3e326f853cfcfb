//! A document's blocks as requirements: lines joined, lists read into their lead-ins, and ids found.

use std::sync::LazyLock;

use regex::Regex;

use super::language::Language;
use super::layout::Block;
use super::passage::{Passage, opening};
use crate::text::table::fold;

/// The text of one requirement if it has an id, and else of one for each of its sentences.
pub(super) struct Paragraph {
    pub id: Option<Passage>,
    /// The heading that it stands under.
    pub section: Option<String>,
    pub passage: Passage,
    /// Its depth in a list, or 0.
    depth: usize,
}

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is valid")
}

pub(super) fn paragraphs(blocks: Vec<Block>) -> Vec<Paragraph> {
    let mut found: Vec<Paragraph> = Vec::new();
    let (mut section, mut waiting_id, mut header) = (None, None, Vec::new());
    let mut last_line: Option<String> = None;
    for block in blocks {
        let previous = last_line.take();
        let (line, depth, is_row) = match block {
            Block::Gap => continue,
            Block::Heading(title) => {
                let (id, rest) = leading_id(&title, true);
                let is_sentence =
                    rest.text.ends_with('.') || rest.text.to_lowercase().contains(" shall ");
                if !is_sentence {
                    (section, waiting_id) = (Some(rest.text).filter(|text| !text.is_empty()), id);
                    continue;
                }
                (title, 0, true)
            }
            Block::Row { cells, is_header: true } => {
                header = cells.iter().map(|cell| fold(&cell.text)).collect();
                continue;
            }
            Block::Row { cells, .. } => {
                let (id, passage) = row(&header, &cells);
                waiting_id = id.or(waiting_id);
                (passage, 0, true)
            }
            Block::Line(line) => (line, 0, false),
            Block::Item(line, depth) => (line, depth, false),
        };
        let (id, passage) = leading_id(&line, false);
        let is_bare = id.is_none() && waiting_id.is_none() && !is_row;
        let is_wrapped = |previous: &String| {
            depth == 0
                && !previous.ends_with(['.', '!', '?'])
                && Language::is_wrapped(
                    previous,
                    &passage.text[..passage.text.floor_char_boundary(400)],
                )
        };
        let goes_on = is_bare
            && (previous.as_ref().is_some_and(is_wrapped)
                || Language::starts_alternative(opening(&passage.text)));
        if !is_row {
            last_line = Some(
                passage.text
                    [passage.text.ceil_char_boundary(passage.text.len().saturating_sub(400))..]
                    .to_owned(),
            );
        }
        match found.last_mut() {
            _ if passage.text.is_empty() => waiting_id = id.filter(|_| !is_row),
            Some(last) if goes_on => {
                last.passage.push_implied(
                    if previous.as_ref().is_some_and(is_wrapped)
                        || last.passage.text.ends_with(['.', ';', ','])
                    {
                        " "
                    } else {
                        "; "
                    },
                );
                last.passage.append(&passage);
            }
            _ => found.push(Paragraph {
                id: id.or(waiting_id.take()),
                section: section.clone(),
                passage,
                depth,
            }),
        }
    }
    with_lists_read_in(found)
}

/// "REQ-12: …", "[R1] …", "3.1.2 The …". A heading or a cell may be an id and no more.
fn leading_id(line: &Passage, is_title: bool) -> (Option<Passage>, Passage) {
    static ID: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"^([\[(#]?)([A-Za-z][A-Za-z0-9_.-]*[0-9][a-z]?|[0-9]+(?:\.[0-9]+)+)([\])]?(?: ?\([A-Za-z -]+\))?(?: ?[:.)]| [-–—])?)(?: |$)",
        )
    });
    let Some(found) = ID.captures(&line.text) else { return (None, line.clone()) };
    let (Some(whole), Some(id)) = (found.get(0), found.get(2)) else { return (None, line.clone()) };
    let rest = line.after(whole.end());
    let is_marked = !found[1].is_empty()
        || !found[3].is_empty() && !found[3].starts_with(" (")
        || found[3].ends_with(':');
    let is_number = id.as_str().starts_with(|first: char| first.is_ascii_digit());
    // "RS-232 links shall …" starts with a name, and "2.5 V is …" with a number.
    let is_usual = ["REQ", "SRS", "SYS", "FR", "NFR", "SW", "R-"]
        .iter()
        .any(|prefix| id.as_str().starts_with(prefix))
        || id.as_str().matches(['.', '-']).count() > 1;
    let first_word = rest.text.split(' ').next().unwrap_or_default();
    let starts_sentence = first_word.starts_with(char::is_uppercase)
        && (first_word.len() > 1 || first_word == "A" && !is_number);
    let is_id = is_marked
        || rest.text.is_empty()
        || starts_sentence
        || is_title
        || is_usual && !first_word.starts_with(char::is_lowercase);
    match is_id {
        // A section's number is no requirement's id.
        true => (Some(line.slice(id.range())).filter(|_| !(is_title && is_number)), rest),
        false => (None, line.clone()),
    }
}

fn row(header: &[String], cells: &[Passage]) -> (Option<Passage>, Passage) {
    let cell = |names: &[&str]| {
        cells
            .get(header.iter().position(|name| names.contains(&name.as_str()))?)
            .filter(|cell| !cell.text.is_empty())
    };
    let bare_id = || {
        cells.iter().find_map(|cell| {
            Some(leading_id(cell, false)).filter(|(_, rest)| rest.text.is_empty())?.0
        })
    };
    let id = cell(&["id", "key", "reqid", "requirementid", "식별자", "요구사항id"])
        .cloned()
        .or_else(bare_id);
    let halves = cell(&["condition", "if", "when", "trigger", "조건"])
        .zip(cell(&["result", "then", "response", "action", "결과", "동작"]));
    let passage = halves.map(|(condition, result)| {
        let is_english = Language::of(opening(&condition.text)) == Language::English;
        let has_cue = ["if ", "when ", "while ", "unless "]
            .iter()
            .any(|cue| condition.text.to_lowercase().starts_with(cue));
        let has_ending =
            ["면", "경우", "때", " 시", "동안"].iter().any(|cue| condition.text.ends_with(cue));
        let mut passage = Passage::default();
        let start = condition.origin(0..1).start;
        passage.push(if is_english && !has_cue { "If " } else { "" }, start..start);
        passage.append(&condition.slice(0..condition.text.trim_end_matches('.').len()));
        passage.push_implied(if is_english {
            ", then "
        } else if has_ending {
            " "
        } else if passage.text.ends_with('다') {
            "면 "
        } else {
            " 시 "
        });
        passage.append(result);
        passage
    });
    let longest = || {
        cells
            .iter()
            .filter(|cell| id.as_ref().is_none_or(|id| id.text != cell.text))
            .max_by_key(|cell| cell.text.len())
    };
    let text = || {
        cell(&["requirement", "text", "description", "요구사항", "내용", "설명"])
            .or_else(longest)
            .cloned()
    };
    let passage = passage.or_else(text).unwrap_or_default();
    (id, passage)
}

/// "… if any of the following holds:" and "the system shall:" are finished by the items below them.
fn with_lists_read_in(paragraphs: Vec<Paragraph>) -> Vec<Paragraph> {
    static LEAD_IN: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?i)^(.* )?(shall|shall not|must|should|will|if|when|while|unless|then)( (?:do |perform )?(all|any|both|each|either|one|at least one|one or more)?(?: ?of )?the following(?: [a-z]+){0,4})? ?:$",
        )
    });
    static ITEM_END: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)[,;.]?(?: (and|or))?[,;]?$"));
    let mut read = Vec::new();
    let mut paragraphs = paragraphs.into_iter().peekable();
    while let Some(mut lead) = paragraphs.next() {
        let found = Some(&lead.passage.text)
            .filter(|text| text.ends_with(':'))
            .and_then(|text| LEAD_IN.captures(text));
        let found = found.and_then(|found| {
            Some((found.get(2)?.end(), found.get(4).map(|word| word.as_str().to_lowercase())))
        });
        if let Some((end, quantifier)) = found {
            let items: Vec<_> = std::iter::from_fn(|| {
                paragraphs.next_if(|item| item.depth > lead.depth && item.id.is_none())
            })
            .collect();
            let is_choice = quantifier
                .is_some_and(|word| !["all", "both", "each"].contains(&word.as_str()))
                || items.iter().any(|item| item.passage.text.to_lowercase().ends_with(" or"));
            for (index, item) in items.iter().enumerate() {
                if index == 0 {
                    lead.passage = lead.passage.slice(0..end);
                }
                lead.passage.push_implied(if index == 0 {
                    " "
                } else if is_choice {
                    ", or "
                } else {
                    ", and "
                });
                let text = &item.passage.text;
                let mut item = item
                    .passage
                    .slice(0..ITEM_END.find(text).map_or(text.len(), |end| end.start()));
                // Its capital marked the item's start, and no name.
                if item.text.chars().nth(1).is_some_and(char::is_lowercase)
                    && let Some(first) = item.text.get_mut(..1)
                {
                    first.make_ascii_lowercase();
                }
                lead.passage.append(&item);
            }
        }
        read.push(lead);
    }
    read
}
