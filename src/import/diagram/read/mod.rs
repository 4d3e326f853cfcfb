//! Each format's reader.

mod dot;
mod dot_syntax;
mod graphwalker;
mod matrix;
mod scxml;
mod uml;
mod uml_lines;

use std::ops::Range;

use super::chart::Chart;
use crate::diagnostic::{Diagnostic, SourceId, Span};
use crate::import::Format;
use crate::syntax::TOO_DEEP;
use crate::text::Input;

/// How deeply states and subgraphs may nest.
pub(super) const DEEPEST: usize = 64;

pub(super) fn read(format: Format, input: &mut Input) -> Result<Chart, Diagnostic> {
    if format == Format::Matrix {
        return matrix::read(input);
    }
    let (source, text) = input.text();
    let file = File { source, text: &text, stem: &input.stem() };
    match format {
        Format::Dot => dot::read(file),
        Format::GraphWalker => graphwalker::read(file),
        Format::Scxml => scxml::read(file),
        _ => uml::read(file, format),
    }
}

#[derive(Clone, Copy)]
struct File<'a> {
    source: SourceId,
    text: &'a str,
    stem: &'a str,
}

impl File<'_> {
    fn span(self, range: Range<usize>) -> Span {
        Span::new(self.source, range)
    }

    /// Where a slice of the text lies.
    fn span_of(self, part: &str) -> Span {
        let start = part.as_ptr().addr() - self.text.as_ptr().addr();
        self.span(start..start + part.len())
    }

    /// The line with this number, counted from 1, without its indentation.
    fn line(self, number: usize) -> Span {
        let line = self.text.lines().take(number.max(1)).last();
        self.span_of(line.unwrap_or(self.text).trim())
    }
}

pub(super) fn too_deep(span: Span) -> Diagnostic {
    let problem = TOO_DEEP.at(span, format!("this lies over {DEEPEST} levels deep"));
    problem.hint("close the blocks before it, or split the diagram")
}
