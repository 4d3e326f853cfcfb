//! Running text taken out of a file, which remembers where each of its bytes came from.

use std::ops::Range;

use super::language::{Language, group_end};

#[derive(Clone, Debug, Default)]
pub(crate) struct Passage {
    /// With single spaces, and none at its start.
    pub text: String,
    origins: Vec<Range<u32>>,
}

const ABBREVIATIONS: [&str; 22] = [
    "e.g", "i.e", "cf", "vs", "fig", "figs", "no", "approx", "resp", "incl", "ref", "eq", "sec",
    "max", "min", "mr", "ms", "dr", "para", "rev", "vol", "u.s",
];

impl Passage {
    /// Adds `text`, which stands for `origin`: letter by letter if the lengths agree, or else as a whole.
    pub fn push(&mut self, text: &str, origin: Range<usize>) {
        for (offset, character) in text.char_indices() {
            let start = origin.start + offset;
            let own = if text.len() == origin.len() {
                start..start + character.len_utf8()
            } else {
                origin.clone()
            };
            let is_space = character.is_whitespace() || character.is_control();
            if !crate::text::is_invisible(character) && !is_space
                || is_space && !self.text.is_empty() && !self.text.ends_with(' ')
            {
                self.text.push(if is_space { ' ' } else { character });
                self.origins.resize(self.text.len(), own.start as u32..own.end as u32);
            }
        }
    }

    /// Adds words that the file only implies.
    pub fn push_implied(&mut self, text: &str) {
        let end = self.origins.last().map_or(0, |last| last.end as usize);
        self.push(text, end..end);
    }

    pub fn append(&mut self, other: &Self) {
        self.text.push_str(&other.text);
        self.origins.extend_from_slice(&other.origins);
    }

    /// Without spaces at either end.
    pub fn slice(&self, range: Range<usize>) -> Self {
        let part = &self.text[range.clone()];
        let start = range.end - part.trim_start().len();
        let range = start..start + part.trim().len();
        Self { text: self.text[range.clone()].to_owned(), origins: self.origins[range].to_vec() }
    }

    pub fn after(&self, start: usize) -> Self {
        self.slice(start..self.text.len())
    }

    pub fn placed_at(mut self, origin: Range<usize>) -> Self {
        self.origins.fill(origin.start as u32..origin.end as u32);
        self
    }

    /// Where a part of the text stands in the file. An empty part stands for the whole.
    pub fn origin(&self, range: Range<usize>) -> Range<usize> {
        let origins =
            self.origins.get(range).filter(|part| !part.is_empty()).unwrap_or(&self.origins);
        let start = origins.iter().map(|origin| origin.start).min().unwrap_or(0);
        start as usize..origins.iter().map(|origin| origin.end).max().unwrap_or(0) as usize
    }

    /// One that starts with "otherwise" stays with the sentence before it.
    pub fn sentences(&self) -> Vec<Self> {
        let text = self.text.as_str();
        let (mut sentences, mut start, mut position) = (Vec::new(), 0, 0);
        while let Some(character) = text[position..].chars().next() {
            let end = group_end(text, position).unwrap_or(position + character.len_utf8());
            if ".!?。".contains(character) && ends_sentence(&text[start..position], &text[end..]) {
                sentences.push(self.slice(start..end));
                start = end;
            }
            position = end;
        }
        sentences.push(self.after(start));
        sentences.retain(|sentence| sentence.text.contains(char::is_alphabetic));
        sentences
    }
}

pub(super) fn opening(text: &str) -> &str {
    &text[..text.floor_char_boundary(60)]
}

fn ends_sentence(before: &str, after: &str) -> bool {
    let Some(next) = after.strip_prefix(' ') else { return false };
    let word = before.rsplit([' ', '(']).next().unwrap_or_default();
    let follows_number = before
        .strip_suffix(word)
        .is_some_and(|rest| rest.trim_end().ends_with(|last: char| last.is_ascii_digit()));
    let is_abbreviation =
        !follows_number && ABBREVIATIONS.iter().any(|short| short.eq_ignore_ascii_case(word));
    let goes_on =
        word.ends_with(|last: char| last.is_ascii()) && next.starts_with(char::is_lowercase);
    !(is_abbreviation
        || goes_on
        || next.starts_with('(')
        || Language::starts_alternative(opening(next)))
}
