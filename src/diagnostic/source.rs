//! The texts that spans point into.

use std::ops::Range;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct SourceId(u32);

/// A range of bytes in one source. The default is an empty span, for nodes that nobody wrote.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Span {
    pub source: SourceId,
    pub start: u32,
    pub end: u32,
}

impl Span {
    /// The limit on a file's size keeps offsets within 32 bits.
    pub fn new(source: SourceId, range: Range<usize>) -> Self {
        Self { source, start: range.start as u32, end: range.end as u32 }
    }

    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    /// The smallest span that holds both, or `self` if they lie in different sources.
    pub fn to(self, other: Self) -> Self {
        if self.source != other.source {
            return self;
        }
        Self { start: self.start.min(other.start), end: self.end.max(other.end), ..self }
    }
}

/// Where a source's text is kept.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Origin {
    /// In the file that the source is named after.
    File,
    /// Inside this workbook or archive.
    PartOf(String),
    /// In the standard library.
    Library { used_at: Span },
}

#[derive(Clone, Debug)]
pub(crate) struct Source {
    /// The path as the user gave it.
    pub name: String,
    pub text: String,
    pub origin: Origin,
    line_starts: Vec<usize>,
}

impl Source {
    /// Where the line with this number lies, without its end. Past the last line it is empty.
    pub fn line_range(&self, number: usize) -> Range<usize> {
        let start = |index| self.line_starts.get(index).copied().unwrap_or(self.text.len());
        let first = start(number.saturating_sub(1));
        first..first + self.text[first..start(number)].trim_end_matches(['\r', '\n']).len()
    }

    /// The line and the column in characters of a byte offset, both counted from 1.
    pub fn position(&self, offset: usize) -> (usize, usize) {
        let line = self.line_starts.partition_point(|&start| start <= offset);
        let before = self.text.get(self.line_starts[line - 1]..offset).unwrap_or_default();
        (line, before.chars().count() + 1)
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Sources(Vec<Source>);

impl Sources {
    pub fn add(&mut self, name: impl Into<String>, text: String) -> SourceId {
        let ends = memchr::memchr2_iter(b'\n', b'\r', text.as_bytes());
        let ends = ends.filter(|&end| !text[end..].starts_with("\r\n")).map(|end| end + 1);
        let line_starts = std::iter::once(0).chain(ends).collect();
        self.0.push(Source { name: name.into(), text, origin: Origin::File, line_starts });
        SourceId(self.0.len() as u32 - 1)
    }

    pub fn get(&self, id: SourceId) -> &Source {
        &self.0[id.0 as usize]
    }

    /// The id that the next source will get.
    pub fn next_id(&self) -> SourceId {
        SourceId(self.0.len() as u32)
    }

    pub fn set_origin(&mut self, id: SourceId, origin: Origin) {
        self.0[id.0 as usize].origin = origin;
    }

    /// The files that the sources were read from.
    pub fn files(&self) -> impl Iterator<Item = &str> {
        self.0.iter().filter_map(|source| match &source.origin {
            Origin::File => Some(source.name.as_str()),
            Origin::PartOf(file) => Some(file.as_str()),
            Origin::Library { .. } => None,
        })
    }

    /// A span's text, with its lines joined.
    pub fn on_one_line(&self, span: Span) -> String {
        let written = self.get(span.source).text.get(span.range()).unwrap_or_default();
        written.lines().map(str::trim).collect::<Vec<_>>().join(" ")
    }

    pub fn line(&self, span: Span) -> usize {
        let starts = &self.get(span.source).line_starts;
        starts.partition_point(|&start| start <= span.start as usize)
    }
}
