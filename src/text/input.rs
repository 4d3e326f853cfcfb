//! A file that is being read, and where its text and its problems go.

use std::path::Path;

use super::characters::as_meant;
use crate::diagnostic::{Diagnostic, Origin, SourceId, Sources};
use crate::host::{NOT_TEXT, decode, read_file};
use crate::options::Options;

pub(crate) struct Input<'a> {
    pub path: &'a Path,
    pub bytes: &'a [u8],
    pub options: &'a Options,
    pub sources: &'a mut Sources,
    pub diagnostics: &'a mut Vec<Diagnostic>,
}

impl Input<'_> {
    /// Gives the file at `path` to `reader`. If it is not text, whatever else the reader found is noise.
    pub fn read<T>(
        path: &Path,
        options: &Options,
        sources: &mut Sources,
        diagnostics: &mut Vec<Diagnostic>,
        reader: impl FnOnce(&mut Input) -> T,
    ) -> Result<T, Diagnostic> {
        let (bytes, mut found) = (&read_file(path, options)?, Vec::new());
        let result = reader(&mut Input { path, bytes, options, sources, diagnostics: &mut found });
        if let Some(index) = found.iter().position(|problem| problem.code == NOT_TEXT) {
            return Err(found.swap_remove(index));
        }
        diagnostics.append(&mut found);
        Ok(result)
    }

    /// The file as text, which becomes a source for spans to point into.
    pub fn text(&mut self) -> (SourceId, String) {
        self.text_after(str::to_owned)
    }

    pub fn text_after(&mut self, clean: impl Fn(&str) -> String) -> (SourceId, String) {
        let (text, decoding) = decode(self.path, self.bytes, self.options);
        let text = as_meant(clean(&text));
        let source = self.sources.add(self.path.display().to_string(), text.clone());
        self.diagnostics.extend(decoding.problem(source, self.sources));
        (source, text)
    }

    /// Makes a source of a text inside this file, such as a workbook's sheet.
    pub fn add_part(&mut self, name: &str, text: String) -> SourceId {
        let file = self.path.display().to_string();
        let source = self.sources.add(format!("{file}[{name}]"), text);
        self.sources.set_origin(source, Origin::PartOf(file));
        source
    }

    /// The file's name without its extension, for naming what it holds.
    pub fn stem(&self) -> String {
        self.path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
    }
}
