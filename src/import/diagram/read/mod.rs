//! Each format's reader.

mod dot;
mod dot_syntax;
mod graphwalker;
mod json;
mod matrix;
mod scxml;
mod uml;
mod xstate;

use std::ops::Range;
use std::path::{Path, PathBuf};

pub(crate) use graphwalker::joined;

use super::MALFORMED;
use super::chart::Chart;
use crate::diagnostic::{Diagnostic, SourceId, Span};
use crate::host::read_file;
use crate::import::Format;
use crate::syntax::TOO_DEEP;
use crate::text::Input;

/// How deeply states and subgraphs may nest.
pub(super) const DEEPEST: usize = 64;
/// How many files one diagram may include.
const MOST_INCLUDES: usize = 100;

pub(super) fn read(
    format: Format,
    input: &mut Input,
    others: &[&Path],
) -> Result<Chart, Diagnostic> {
    if format == Format::Matrix {
        return matrix::read(input);
    }
    let document = Document::of(input);
    let file = document.file();
    match format {
        Format::Dot => dot::read(file),
        Format::Scxml => scxml::read(file, &mut Includes { input, count: 0 }),
        Format::PlantUml => uml::plantuml::read(file, &mut Includes { input, count: 0 }),
        Format::Mermaid => uml::mermaid::read(file),
        Format::XState => xstate::read(file, &json::parse(file)?),
        _ => match json::parse(file) {
            // The two share the extension `.json`.
            Ok(machine) if machine.get("states").is_some() => xstate::read(file, &machine),
            _ => {
                let others = others.iter().map(|path| Document::at(path, input));
                graphwalker::read(file, &others.collect::<Result<Vec<_>, _>>()?)
            }
        },
    }
}

/// A file that has been read.
struct Document {
    source: SourceId,
    text: String,
    path: PathBuf,
    stem: String,
}

impl Document {
    fn of(input: &mut Input) -> Self {
        let (source, text) = input.text();
        Self { source, text, path: input.path.to_owned(), stem: input.stem() }
    }

    /// Another file than the input's own.
    fn at(path: &Path, input: &mut Input) -> Result<Self, Diagnostic> {
        let Input { options, sources, diagnostics, .. } = input;
        let bytes = &read_file(path, options)?;
        Ok(Self::of(&mut Input { path, bytes, options, sources, diagnostics }))
    }

    fn file(&self) -> File<'_> {
        File { source: self.source, text: &self.text, path: &self.path, stem: &self.stem }
    }
}

/// Reads the files that a diagram names.
struct Includes<'a, 'b> {
    input: &'a mut Input<'b>,
    count: usize,
}

impl Includes<'_, '_> {
    /// `None` if `name` leads to no file from the folder of `file`.
    fn read(&mut self, file: File, name: &str, span: Span) -> Result<Option<Document>, Diagnostic> {
        let path = file.path.with_file_name(name);
        if !Path::new(name).is_relative() || !self.input.options.world.is_file(&path) {
            return Ok(None);
        }
        self.count += 1;
        if self.count > MOST_INCLUDES {
            let problem =
                MALFORMED.at(span, format!("the diagram includes over {MOST_INCLUDES} files"));
            return Err(problem.hint("look for files that include each other"));
        }
        Document::at(&path, self.input).map(Some)
    }
}

#[derive(Clone, Copy)]
struct File<'a> {
    source: SourceId,
    text: &'a str,
    path: &'a Path,
    stem: &'a str,
}

impl<'a> File<'a> {
    fn xml(self) -> Result<roxmltree::Document<'a>, Diagnostic> {
        let options = roxmltree::ParsingOptions { allow_dtd: true, ..Default::default() };
        let markup = self.text.trim_start();
        roxmltree::Document::parse_with_options(markup, options).map_err(|error| {
            let blank_lines = self.text[..self.text.len() - markup.len()].matches('\n');
            let span = self.line(blank_lines.count() + error.pos().row as usize);
            MALFORMED.at(span, format!("this is not XML: {error}")).hint("mend the markup here")
        })
    }

    /// An element as far as its first line goes.
    fn first_line(self, element: roxmltree::Node) -> &'a str {
        let written = &self.text.trim_start()[element.range()];
        written.lines().next().unwrap_or(written).trim_end()
    }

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
