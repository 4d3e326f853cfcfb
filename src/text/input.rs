//! A file that is being read, and where its text and its problems go.

use std::path::Path;

use super::characters::as_meant;
use crate::diagnostic::{Code, Diagnostic, SourceId, Sources, Span};
use crate::options::Options;

const BAD_BYTES: Code = Code::warning("W0101");

pub(crate) struct Input<'a> {
    pub path: &'a Path,
    pub bytes: &'a [u8],
    pub options: &'a Options,
    pub sources: &'a mut Sources,
    pub diagnostics: &'a mut Vec<Diagnostic>,
}

impl Input<'_> {
    /// The file as text, which becomes a source for spans to point into.
    pub fn text(&mut self) -> (SourceId, String) {
        self.text_after(str::to_owned)
    }

    pub fn text_after(&mut self, clean: impl Fn(&str) -> String) -> (SourceId, String) {
        let (text, _, is_damaged) = encoding_rs::UTF_8.decode(self.bytes);
        let text = as_meant(clean(&text));
        let source = self.sources.add(self.path.display().to_string(), text.clone());
        if is_damaged
            && let Some((start, found)) = text.match_indices(char::REPLACEMENT_CHARACTER).next()
        {
            let span = Span::new(source, start..start + found.len());
            let problem = BAD_BYTES
                .at(span, "this file is not UTF-8")
                .here("the first byte that could not be read");
            self.diagnostics.push(problem.hint("save the file as UTF-8"));
        }
        (source, text)
    }

    /// The file's name without its extension, for naming what it holds.
    pub fn stem(&self) -> String {
        self.path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
    }
}
