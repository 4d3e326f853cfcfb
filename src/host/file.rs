//! Whole files as bytes.

use std::io::Read;
use std::path::Path;

use crate::diagnostic::{Code, Diagnostic};
use crate::options::{Limit, Options};

pub(crate) const UNREADABLE: Code = Code::failure("E0001");
const TOO_LARGE: Code = Code::failure("E0002");

pub(crate) fn unreadable(path: &Path, error: &std::io::Error) -> Diagnostic {
    let problem = UNREADABLE.message(format!(
        "cannot read `{}`: {}",
        path.display(),
        crate::diagnostic::reason(error)
    ));
    let folder =
        path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let siblings = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let siblings: Vec<_> =
        siblings.map(|entry| entry.file_name().to_string_lossy().into_owned()).collect();
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    match crate::diagnostic::nearest(&name, siblings.iter().map(String::as_str)) {
        Some(meant) if !path.exists() => {
            problem.hint(format!("did you mean `{}`?", path.with_file_name(meant).display()))
        }
        _ => problem.hint("check the path and its permissions"),
    }
}

/// A whole file, within the limit on size.
pub(crate) fn read_file(path: &Path, options: &Options) -> Result<Vec<u8>, Diagnostic> {
    // Spans have 32 bits, and decoding can treble a file's length.
    let limit = options.limit(Limit::FileSize).min(1 << 30);
    let mut bytes = Vec::new();
    let read =
        std::fs::File::open(path).and_then(|file| file.take(limit + 1).read_to_end(&mut bytes));
    if read.map_err(|error| unreadable(path, &error))? as u64 > limit {
        let problem =
            TOO_LARGE.message(format!("`{}` is larger than {limit} bytes", path.display()));
        return Err(problem.hint(Limit::FileSize.hint()));
    }
    Ok(bytes)
}
