//! What a document is made of, and its setting as plain text.

use std::borrow::Cow;

use unicode_width::UnicodeWidthStr;

use crate::text::is_invisible;

/// Paragraphs are wrapped to this many columns. Tables are as wide as they need be.
const LINE_WIDTH: usize = 100;
/// A longer cell pushes its own row out, and not its whole column.
const WIDEST_COLUMN: usize = 72;

pub(crate) enum Block {
    /// Level 1 is the highest.
    Heading(usize, String),
    Paragraph(String),
    /// Labels, each with its lines.
    Fields(Vec<(String, Vec<String>)>),
    Table(Grid),
}

impl Block {
    /// The fields that have any lines.
    pub fn fields<'a>(fields: impl IntoIterator<Item = (&'a str, Vec<String>)>) -> Self {
        let filled = fields.into_iter().filter(|(_, lines)| !lines.is_empty());
        Self::Fields(filled.map(|(label, lines)| (label.to_owned(), lines)).collect())
    }
}

#[derive(Clone, Default)]
pub(crate) struct Grid {
    pub columns: Vec<Column>,
}

#[derive(Clone)]
pub(crate) struct Column {
    pub heading: String,
    /// Every column of a grid has as many.
    pub cells: Vec<String>,
    pub is_numeric: bool,
}

impl Grid {
    pub fn text(&mut self, heading: &str, cells: impl IntoIterator<Item = String>) -> &mut Self {
        let cells = cells.into_iter().collect();
        self.columns.push(Column { heading: heading.to_owned(), cells, is_numeric: false });
        self
    }

    pub fn numbers(
        &mut self,
        heading: &str,
        cells: impl IntoIterator<Item = impl ToString>,
    ) -> &mut Self {
        let cells = cells.into_iter().map(|cell| cell.to_string()).collect();
        self.columns.push(Column { heading: heading.to_owned(), cells, is_numeric: true });
        self
    }

    /// Adds a column of text, unless all its cells are empty.
    pub fn optional(
        &mut self,
        heading: &str,
        cells: impl IntoIterator<Item = String>,
    ) -> &mut Self {
        self.text(heading, cells)
            .columns
            .pop_if(|column| column.cells.iter().all(String::is_empty));
        self
    }

    /// The rows under the headings.
    pub fn height(&self) -> usize {
        self.columns.first().map_or(0, |column| column.cells.len())
    }

    /// The headings, then each row.
    pub fn lines(&self) -> impl Iterator<Item = impl Iterator<Item = &str>> {
        (0..=self.height()).map(|line| {
            self.columns.iter().map(move |column| match line {
                0 => column.heading.as_str(),
                _ => column.cells[line - 1].as_str(),
            })
        })
    }
}

impl Column {
    pub fn width(&self) -> usize {
        let cells = self.cells.iter().chain([&self.heading]);
        cells.map(|cell| one_line(cell).width()).max().unwrap_or_default().min(WIDEST_COLUMN)
    }
}

/// The text on one line, with anything that would steer a terminal spelt out.
pub(crate) fn one_line(text: &str) -> Cow<'_, str> {
    if !text.contains(is_invisible) {
        return text.into();
    }
    let mut line = String::new();
    for character in text.chars() {
        match character {
            '\n' | '\t' => line.push(' '),
            '\r' => {}
            _ if is_invisible(character) => line.extend(character.escape_unicode()),
            _ => line.push(character),
        }
    }
    line.into()
}

pub(super) fn pad(text: &str, width: usize, is_numeric: bool) -> String {
    let spaces = " ".repeat(width.saturating_sub(text.width()));
    if is_numeric { spaces + text } else { format!("{text}{spaces}") }
}

pub(crate) fn plain(blocks: &[Block]) -> String {
    let mut page = String::new();
    for block in blocks {
        let lines = match block {
            Block::Heading(level, text) => {
                let text = one_line(text).into_owned();
                let rule =
                    ["=", "-"].get(level - 1).map(|rule| rule.repeat(text.width().min(LINE_WIDTH)));
                [text].into_iter().chain(rule).collect()
            }
            Block::Paragraph(text) => text.lines().flat_map(|line| wrap("", line)).collect(),
            Block::Fields(fields) => plain_fields(fields),
            Block::Table(grid) => plain_table(grid),
        };
        if !page.is_empty() && !lines.is_empty() {
            page.push('\n');
        }
        for line in lines {
            page.push_str(line.trim_end());
            page.push('\n');
        }
    }
    page
}

fn plain_fields(fields: &[(String, Vec<String>)]) -> Vec<String> {
    const WIDEST_LABEL: usize = 32;
    let widths = fields.iter().map(|(label, _)| one_line(label).width());
    let width = widths.max().unwrap_or_default().min(WIDEST_LABEL);
    let mut lines = Vec::new();
    for (label, texts) in fields {
        for (index, text) in texts.iter().flat_map(|text| text.lines()).enumerate() {
            let label = if index == 0 { one_line(label) } else { "".into() };
            lines.extend(wrap(&format!("  {}  ", pad(&label, width, false)), text));
        }
    }
    lines
}

fn plain_table(grid: &Grid) -> Vec<String> {
    let widths: Vec<_> = grid.columns.iter().map(Column::width).collect();
    let set = |cells: &mut dyn Iterator<Item = &str>| -> String {
        let cells = cells.zip(&grid.columns).zip(&widths);
        let padded =
            cells.map(|((cell, column), &width)| pad(&one_line(cell), width, column.is_numeric));
        padded.flat_map(|cell| ["  ".to_owned(), cell]).collect()
    };
    let mut lines: Vec<_> = grid.lines().map(|mut cells| set(&mut cells)).collect();
    lines
        .insert(1, widths.iter().flat_map(|&width| ["  ".to_owned(), "-".repeat(width)]).collect());
    lines
}

/// Breaks at spaces, but not around `=`, nor inside quotes, where a space is part of a value.
fn wrap(lead: &str, text: &str) -> Vec<String> {
    let text = one_line(text);
    let number = text.split_once(". ").map(|(number, _)| number);
    let hang = number
        .filter(|number| number.parse::<usize>().is_ok())
        .map_or(0, |number| number.len() + 2);
    let (mut is_quoted, mut is_escaped) = (false, false);
    let (mut words, mut start) = (Vec::new(), 0);
    for (at, character) in text.char_indices() {
        is_quoted ^= character == '"' && !is_escaped;
        is_escaped = character == '\\' && !is_escaped;
        if character == ' '
            && !is_quoted
            && !text[..at].ends_with('=')
            && !text[at..].starts_with(" =")
        {
            words.push(&text[std::mem::replace(&mut start, at + 1)..at]);
        }
    }
    words.push(&text[start..]);
    let (mut lines, mut line, mut width) = (Vec::new(), lead.to_owned(), lead.width());
    for (index, word) in words.into_iter().enumerate() {
        if index > 0 && width + word.width() > LINE_WIDTH {
            width = lead.width() + hang;
            lines.push(std::mem::replace(&mut line, " ".repeat(width)));
        }
        line.extend([word, " "]);
        width += word.width() + 1;
    }
    lines.push(line);
    lines
}
