//! Whole files as bytes.

use std::io::{self, Read};
use std::path::Path;

use crate::diagnostic::{Code, Diagnostic, nearest, reason};
use crate::options::{Limit, Options};

pub(crate) const UNREADABLE: Code = Code::failure("E0001");
const TOO_LARGE: Code = Code::failure("E0002");

pub(crate) fn unreadable(path: &Path, error: &io::Error, options: &Options) -> Diagnostic {
    let problem =
        UNREADABLE.message(format!("cannot read `{}`: {}", path.display(), reason(error)));
    let folder =
        path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let siblings = options.world.list(folder).unwrap_or_default();
    let siblings = siblings.iter().filter_map(|sibling| sibling.file_name()?.to_str());
    match nearest(&path.file_name().unwrap_or_default().to_string_lossy(), siblings) {
        Some(meant) if options.world.kind(path).is_err() => {
            problem.hint(format!("did you mean `{}`?", path.with_file_name(meant).display()))
        }
        _ => problem.hint("check the path and its permissions"),
    }
}

/// A whole file, within the limit on size.
pub(crate) fn read_file(path: &Path, options: &Options) -> Result<Vec<u8>, Diagnostic> {
    read_whole(path, options.world.open(path), options)
}

pub(crate) fn read_standard_input(options: &Options) -> Result<Vec<u8>, Diagnostic> {
    read_whole(Path::new("-"), options.world.standard_input(), options)
}

fn read_whole(
    path: &Path,
    opened: io::Result<impl Read>,
    options: &Options,
) -> Result<Vec<u8>, Diagnostic> {
    // Spans have 32 bits, and decoding can treble a file's length.
    let limit = options.limit(Limit::FileSize).min(1 << 30);
    let mut bytes = Vec::new();
    let read = opened.and_then(|file| file.take(limit + 1).read_to_end(&mut bytes));
    if read.map_err(|error| unreadable(path, &error, options))? as u64 > limit {
        let problem =
            TOO_LARGE.message(format!("`{}` is larger than {limit} bytes", path.display()));
        return Err(problem.hint(Limit::FileSize.hint()));
    }
    Ok(bytes)
}
