//! Collects the pieces of the output while a cursor follows the same tokens through the source, so
//! that each comment comes out between the two tokens that it stood between.

use std::borrow::Cow;

use super::layout::{Break, Piece, When};
use crate::diagnostic::Span;
use crate::syntax::{Name, NameRole, spell_name};
use crate::text::is_invisible;

pub(super) struct Writer<'a> {
    pieces: Vec<Piece<'a>>,
    /// What goes before the next token, held back because a comment may have to go first.
    separator: Option<Piece<'a>>,
    opening: Vec<Piece<'a>>,
    source: Option<&'a str>,
    /// The comments that are still to be written.
    comments: &'a [Span],
    /// The end of the last token or comment written.
    written: usize,
    /// The end of the last token written or left out.
    cursor: usize,
    /// Whether a blank line before the next token is kept.
    keeps_blank: bool,
    /// Whether the last thing written opened a block or a list.
    is_at_start: bool,
}

impl<'a> Writer<'a> {
    pub fn new(source: Option<&'a str>, comments: &'a [Span]) -> Self {
        Self {
            pieces: Vec::new(),
            separator: None,
            opening: Vec::new(),
            source,
            comments: if source.is_some() { comments } else { &[] },
            written: 0,
            cursor: 0,
            keeps_blank: false,
            is_at_start: false,
        }
    }

    pub fn finish(mut self) -> Vec<Piece<'a>> {
        self.comments_ending_lines(self.text().len(), Break::level(When::Always), true);
        self.pieces
    }

    pub fn is_imported(&self) -> bool {
        self.source.is_none()
    }

    pub fn space(&mut self) -> &mut Self {
        self.separator = Some(Piece::Space);
        self
    }

    pub fn split(&mut self, at: Break) -> &mut Self {
        self.pieces.append(&mut self.opening);
        self.separator = Some(Piece::Break(at));
        self
    }

    /// The break before an item or a member, where the author's blank line is kept.
    pub fn split_members(&mut self, at: Break) {
        self.keeps_blank = true;
        self.split(at);
    }

    pub fn group(&mut self, content: impl FnOnce(&mut Self)) {
        self.enclose(Piece::Open, content);
    }

    pub fn hanging_group(&mut self, content: impl FnOnce(&mut Self)) {
        self.enclose(Piece::OpenHanging, content);
    }

    fn enclose(&mut self, open: Piece<'a>, content: impl FnOnce(&mut Self)) {
        self.opening.push(open);
        content(self);
        if self.opening.pop().is_none() {
            self.pieces.push(Piece::Close);
        }
    }

    /// Keywords or symbols, with spaces between them.
    pub fn words(&mut self, words: &'static str) -> &mut Self {
        for (index, word) in words.split(' ').enumerate() {
            if index > 0 {
                self.space();
            }
            let found = self.find(self.cursor, word);
            if let Some(start) = found {
                self.comments_before(start, word == ",");
                self.advance(start + word.len());
            }
            self.push(word.into());
        }
        self
    }

    /// A name or a literal: as the source spells it, or else as `spell` does.
    pub fn leaf(&mut self, span: Span, spell: impl FnOnce() -> Cow<'a, str>) -> &mut Self {
        let Some(source) = self.source else {
            self.push(spell());
            return self;
        };
        // A rule's options are put in order, so the cursor may have passed this one.
        if span.start as usize >= self.cursor {
            self.comments_before(span.start as usize, false);
            self.advance(span.end as usize);
        }
        self.push(source[span.range()].into());
        self
    }

    /// A name such as `order.gift` may have comments among its parts.
    pub fn name_as(&mut self, name: &'a Name, role: NameRole) -> &mut Self {
        let Some(source) = self.source.filter(|_| name.text.contains('.')) else {
            return self.leaf(name.span, || spell_name(&name.text, role));
        };
        for (index, part) in name.parts(source).into_iter().enumerate() {
            if index > 0 {
                self.words(".");
            }
            self.leaf(part.span, Cow::default);
        }
        self
    }

    /// The `///` lines of an imported node. A parsed one has them among its comments.
    pub fn doc(&mut self, doc: Option<&str>, after: Break) {
        let Some(doc) = doc.filter(|doc| self.is_imported() && !doc.trim().is_empty()) else {
            return;
        };
        for line in doc.trim().lines() {
            let line = format!("/// {}", line.replace(is_invisible, " "));
            self.push(line.trim_end().to_owned().into());
            self.split(Break { when: When::Always, ..after });
        }
        self.split(after);
    }

    pub fn open_bracket(&mut self, bracket: &'static str) {
        self.words(bracket);
        self.is_at_start = true;
    }

    pub fn trailing_comma(&mut self) {
        self.pieces.push(Piece::TrailingComma);
        if let Some(start) = self.find(self.cursor, ",") {
            self.cursor = start + 1;
        }
    }

    /// The comments before a closing bracket belong inside it.
    pub fn close_bracket(&mut self, bracket: &'static str, before: Option<Break>) {
        self.separator = before.map(Piece::Break);
        if let Some(start) = self.find(self.cursor, bracket) {
            if self.comments_ending_lines(start, Break::indented(When::Always), true) {
                self.split(Break::level(When::Always));
            }
            self.advance(start + bracket.len());
        }
        self.push(bracket.into());
    }

    /// Leaves out these tokens, such as empty brackets, if the source has them. With a comment
    /// among them they have to be written, and the result is false.
    pub fn leave_out(&mut self, tokens: &[&str]) -> bool {
        let step = |at, token: &&str| Some(self.find(at, token)? + token.len());
        match tokens.iter().try_fold(self.cursor, step) {
            Some(end) if self.next_comment(end).is_some() => return false,
            Some(end) => self.advance(end),
            None => {}
        }
        true
    }

    fn text(&self) -> &'a str {
        self.source.unwrap_or_default()
    }

    fn advance(&mut self, end: usize) {
        (self.written, self.cursor) = (end, end);
    }

    fn push(&mut self, text: Cow<'a, str>) {
        let separator = self.separator.take();
        if !self.pieces.is_empty() {
            self.pieces.extend(separator);
        }
        self.pieces.append(&mut self.opening);
        self.pieces.push(Piece::Text(text));
        (self.keeps_blank, self.is_at_start) = (false, false);
    }

    /// Where the first token after `from` starts, if it is `token`.
    fn find(&self, mut from: usize, token: &str) -> Option<usize> {
        let source = self.source?;
        let is_blank = |found: char| found.is_whitespace() || "\u{feff}\u{200b}".contains(found);
        let mut comments = self.comments.iter();
        loop {
            let rest = source[from..].trim_start_matches(is_blank);
            let start = source.len() - rest.len();
            match comments.find(|comment| comment.start as usize >= start) {
                Some(comment) if comment.start as usize == start => from = comment.end as usize,
                _ => return rest.starts_with(token).then_some(start),
            }
        }
    }

    fn next_comment(&self, before: usize) -> Option<Span> {
        self.comments.first().copied().filter(|comment| (comment.start as usize) < before)
    }

    fn take_comment(&mut self, comment: Span) -> &'a str {
        self.comments = &self.comments[1..];
        self.written = comment.end as usize;
        self.cursor = self.cursor.max(self.written);
        self.text()[comment.range()].trim_end()
    }

    /// The line ends between the last thing written and `end`, apart from those that lead up to a
    /// token which was left out.
    fn line_ends(&self, end: usize) -> usize {
        let gap = &self.text()[self.written..end];
        gap.split(|found: char| found.is_ascii_graphic())
            .map(|blank| blank.matches('\n').count().max(usize::from(blank.contains('\r'))))
            .max()
            .unwrap_or(0)
    }

    /// Writes the comments before the token at `start`, and settles what separates it from them.
    fn comments_before(&mut self, start: usize, is_closing: bool) {
        let line = match self.separator {
            Some(Piece::Break(pending)) => Break { when: When::Always, ..pending },
            _ => Break::indented(When::Always),
        };
        let ends_line = self.comments_ending_lines(start, line, is_closing);
        let next = self.next_comment(start).map_or(start, |comment| comment.start as usize);
        if (ends_line || self.keeps_blank) && !self.is_at_start && self.line_ends(next) > 1 {
            self.separator = Some(Piece::Break(Break { when: When::Paragraph, ..line }));
        } else if ends_line {
            self.separator = Some(Piece::Break(line));
        }
        while let Some(comment) = self.next_comment(start) {
            let text = self.take_comment(comment);
            self.push(text.into());
            self.space();
        }
    }

    /// Writes the comments before `start`, but for those that lead up to it on its own line,
    /// unless it `is_closing`. The result says whether the line must end after them.
    fn comments_ending_lines(&mut self, start: usize, line: Break, is_closing: bool) -> bool {
        let count = self.comments.iter().take_while(|next| (next.start as usize) < start).count();
        let gap_after = |index: usize| {
            let next =
                if index + 1 < count { self.comments[index + 1].start as usize } else { start };
            &self.text()[self.comments[index].end as usize..next]
        };
        let last_on_a_line = (0..count).rfind(|&index| gap_after(index).contains(['\n', '\r']));
        let count = if is_closing { count } else { last_on_a_line.map_or(0, |last| last + 1) };
        let mut ends_line = false;
        for _ in 0..count {
            let comment = self.comments[0];
            let line_ends = self.line_ends(comment.start as usize);
            let text = self.take_comment(comment);
            if self.pieces.is_empty() {
                self.pieces.push(Piece::Text(text.into()));
                ends_line = true;
            } else if line_ends > 0 {
                let is_paragraph = line_ends > 1 && !self.is_at_start;
                let when = if is_paragraph { When::Paragraph } else { When::Always };
                self.pieces
                    .extend([Piece::Break(Break { when, ..line }), Piece::Text(text.into())]);
                (ends_line, self.is_at_start) = (true, false);
            } else {
                self.pieces.push(Piece::Remark(text));
                ends_line |= !is_closing || text.starts_with("//");
            }
        }
        ends_line
    }
}
