//! The protocol's names for places: URIs, and lines with columns in UTF-16 units.

use std::path::{Path, PathBuf};

use lsp_types::{Position, Range};

use crate::diagnostic::{Sources, Span};

pub(super) fn range(sources: &Sources, span: Span) -> Range {
    let source = sources.get(span.source);
    let position = |offset: u32| {
        let offset = source.text.floor_char_boundary(offset as usize);
        let line = sources.line(Span::new(span.source, offset..offset)) - 1;
        let before = source.text[..offset].rsplit('\n').next().unwrap_or_default();
        Position::new(line as u32, before.encode_utf16().count() as u32)
    };
    Range::new(position(span.start), position(span.end))
}

/// A position past the end of its line, or of the text, means that end.
pub(super) fn offset(text: &str, position: Position) -> u32 {
    let start: usize = text.split_inclusive('\n').take(position.line as usize).map(str::len).sum();
    let mut units = 0;
    let before = text[start..].lines().next().unwrap_or_default().chars().take_while(|character| {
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
    canonical(Path::new(if cfg!(windows) { path.trim_start_matches('/') } else { &path }))
}

pub(super) fn uri(path: &Path) -> String {
    let path = path.to_string_lossy();
    let path = path.trim_start_matches(r"\\?\").replace(std::path::MAIN_SEPARATOR, "/");
    let encoded = path.trim_start_matches('/').bytes().map(|byte| {
        if byte.is_ascii_alphanumeric() || b"/-._~:".contains(&byte) {
            char::from(byte).to_string()
        } else {
            format!("%{byte:02X}")
        }
    });
    format!("file:///{}", encoded.collect::<String>())
}
