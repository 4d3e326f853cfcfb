//! Chooses line breaks in linear time, after Oppen, "Prettyprinting" (1980).

use std::borrow::Cow;

use unicode_width::UnicodeWidthStr;

pub(super) const WIDTH: usize = 100;
const INDENT: usize = 4;

#[derive(Debug)]
pub(super) enum Piece<'a> {
    Text(Cow<'a, str>),
    /// A comment at the end of a line, which has no say in where that line breaks.
    Remark(&'a str),
    Space,
    Break(Break),
    /// Starts a group, whose breaks indent from the line that it starts on.
    Open,
    /// Starts a group that indents any group which starts on its first line.
    OpenHanging,
    Close,
    /// A comma, if its group is broken.
    TrailingComma,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Break {
    pub when: When,
    pub is_indented: bool,
    /// Whether it is a space where it is not taken.
    pub is_space: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum When {
    Always,
    /// Always, and with a blank line.
    Paragraph,
    /// If its group does not fit on the line.
    Together,
    /// If what follows, up to the next break, does not fit.
    Needed,
    /// The same, but only if it would fit on the next line.
    Helpful,
}

impl Break {
    pub const fn indented(when: When) -> Self {
        Self { when, is_indented: true, is_space: true }
    }

    pub const fn level(when: When) -> Self {
        Self { when, is_indented: false, is_space: true }
    }

    pub const fn tight(self) -> Self {
        Self { is_space: false, ..self }
    }

    fn is_forced(self) -> bool {
        matches!(self.when, When::Always | When::Paragraph)
    }
}

impl Piece<'_> {
    /// Its width on one line; more than a line holds if it cannot stand on one.
    fn flat_width(&self) -> usize {
        match self {
            Self::Text(text) if text.contains('\n') => WIDTH + 1,
            Self::Text(text) => text.width(),
            Self::Break(found) if found.is_forced() => WIDTH + 1,
            Self::Break(found) => usize::from(found.is_space),
            Self::Space => 1,
            _ => 0,
        }
    }
}

/// For each group and break, the width from it to the next place where the line could end instead.
fn reaches(pieces: &[Piece]) -> Vec<usize> {
    let mut reaches = vec![0; pieces.len()];
    // Positions are counted from the end.
    let (mut position, mut next_break, mut next_own_break) = (0, 0, 0);
    let mut enclosing = Vec::new();
    for (index, piece) in pieces.iter().enumerate().rev() {
        position += piece.flat_width();
        match piece {
            Piece::Close => {
                enclosing.push((next_break, next_own_break));
                next_own_break = next_break;
            }
            Piece::Open | Piece::OpenHanging => {
                let (after_group, outer_break) = enclosing.pop().unwrap_or_default();
                reaches[index] = position - after_group;
                next_own_break = outer_break;
            }
            Piece::Break(_) => {
                reaches[index] = position - next_own_break;
                (next_break, next_own_break) = (position, position);
            }
            _ => {}
        }
    }
    reaches
}

#[derive(Clone, Copy, Default)]
struct Group {
    indent: usize,
    is_broken: bool,
    /// The least indentation of the groups inside it.
    floor: usize,
}

pub(super) fn lay_out(pieces: &[Piece], line_end: &str) -> String {
    let mut output = String::new();
    let (mut column, mut line_indent) = (0, 0);
    let mut group = Group::default();
    let mut enclosing = Vec::new();
    for (piece, reach) in pieces.iter().zip(reaches(pieces)) {
        let fits = column + reach <= WIDTH;
        let text = match piece {
            Piece::Text(text) => text,
            Piece::Remark(text) => {
                output.push(' ');
                *text
            }
            Piece::Space => " ",
            Piece::TrailingComma if group.is_broken => ",",
            Piece::TrailingComma => "",
            Piece::Open | Piece::OpenHanging => {
                let indent = line_indent.max(group.floor);
                let hangs = !fits && matches!(piece, Piece::OpenHanging);
                let floor = if hangs { indent + INDENT } else { indent };
                enclosing.push(group);
                group = Group { indent, is_broken: !fits, floor };
                ""
            }
            Piece::Close => {
                group = enclosing.pop().unwrap_or_default();
                ""
            }
            Piece::Break(found) => {
                let indent = group.indent + if found.is_indented { INDENT } else { 0 };
                let is_taken = match found.when {
                    When::Always | When::Paragraph => true,
                    When::Together => group.is_broken,
                    When::Needed => !fits,
                    When::Helpful => !fits && indent + reach <= WIDTH + 1,
                };
                if is_taken {
                    let count = if found.when == When::Paragraph { 2 } else { 1 };
                    output.extend(std::iter::repeat_n(line_end, count));
                    output.extend(std::iter::repeat_n(' ', indent));
                    (column, line_indent) = (indent, indent);
                }
                if found.is_space && !is_taken { " " } else { "" }
            }
        };
        output.push_str(text);
        column = match text.rsplit_once('\n') {
            Some((_, last_line)) => last_line.width(),
            None => column + text.width(),
        };
    }
    if !output.is_empty() {
        output.push_str(line_end);
    }
    output
}
