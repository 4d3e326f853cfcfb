//! The protocol's names for places: URIs, and lines with columns in UTF-16 units.

use std::path::{Path, PathBuf};

use lsp_types::{Position, Range};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use crate::diagnostic::{SourceId, Sources, Span};

pub(super) fn range(sources: &Sources, span: Span) -> Range {
    let source = sources.get(span.source);
    let position = |offset: u32| {
        let offset = source.text.floor_char_boundary(offset as usize);
        let line = sources.line(Span::new(span.source, offset..offset)) - 1;
        let before = &source.text[source.line_range(line + 1).start..offset];
        Position::new(line as u32, before.encode_utf16().count() as u32)
    };
    Range::new(position(span.start), position(span.end))
}

/// A position past the end of its line, or of the text, means that end.
pub(super) fn offset(sources: &Sources, source: SourceId, position: Position) -> u32 {
    let source = sources.get(source);
    let line = source.line_range(position.line as usize + 1);
    let (start, mut units) = (line.start, 0);
    let before = source.text[line].chars().take_while(|character| {
        units += character.len_utf16();
        units <= position.character as usize
    });
    (start + before.map(char::len_utf8).sum::<usize>()) as u32
}

/// The one path by which a file is known, however it was reached.
pub(super) fn canonical(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

/// A document that is no file, such as `untitled:1`, goes by its URI.
pub(super) fn path(uri: &str) -> PathBuf {
    let parsed = uri.parse::<lsp_types::Uri>().ok().filter(|_| uri.starts_with("file:"));
    let Some(parsed) = parsed else { return uri.into() };
    let path = parsed.path().as_estr().decode().into_string_lossy();
    let host = parsed.authority().map_or("", |authority| authority.as_str());
    if !matches!(host, "" | "localhost") {
        return canonical(Path::new(&format!("//{host}{path}")));
    }
    canonical(Path::new(if cfg!(windows) { path.trim_start_matches('/') } else { &path }))
}

pub(super) fn uri(path: &Path) -> String {
    let path = path.to_string_lossy();
    let path = path.replacen(r"\\?\UNC\", r"\\", 1);
    let path = path.trim_start_matches(r"\\?\").replace(std::path::MAIN_SEPARATOR, "/");
    const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC
        .remove(b'/')
        .remove(b'-')
        .remove(b'.')
        .remove(b'_')
        .remove(b'~')
        .remove(b':');
    let encoded = utf8_percent_encode(path.trim_start_matches('/'), ESCAPED);
    // A path on another host starts with that host.
    let root = if path.starts_with("//") { "" } else { "/" };
    format!("file://{root}{encoded}")
}
