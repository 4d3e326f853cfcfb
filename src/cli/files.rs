//! Writes files whole or not at all, and never over what a user wrote.

use std::io::{self, Write};
use std::path::Path;

use crate::diagnostic::{Code, Diagnostic};

const UNWRITABLE: Code = Code::failure("E0006");
const NOT_OURS: Code = Code::failure("E0007");

/// A reader that has gone, as in `tspec gen … | head`, is no failure.
pub(super) fn write_standard_output(contents: &[u8]) -> Result<(), Diagnostic> {
    let mut output = io::stdout().lock();
    match output.write_all(contents).and_then(|()| output.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(unwritable(Path::new("standard output"), &error))
        }
        _ => Ok(()),
    }
}

pub(super) fn unwritable(path: &Path, error: &io::Error) -> Diagnostic {
    let problem = UNWRITABLE.message(format!(
        "cannot write `{}`: {}",
        path.display(),
        crate::diagnostic::reason(error)
    ));
    problem.hint("check the path, its permissions and the free space")
}

pub(super) fn not_ours(path: &Path) -> Diagnostic {
    let problem =
        NOT_OURS.message(format!("`{}` exists, and tspec will not write over it", path.display()));
    problem.hint("choose another path, or move the file away")
}

/// Refuses an output that is one of the inputs.
pub(super) fn spare_inputs(
    output: Option<&Path>,
    inputs: impl IntoIterator<Item = impl AsRef<Path>>,
) -> Result<(), Diagnostic> {
    let Some((path, target)) = output.and_then(|path| Some((path, path.canonicalize().ok()?)))
    else {
        return Ok(());
    };
    let is_input = inputs
        .into_iter()
        .any(|input| input.as_ref().canonicalize().is_ok_and(|input| input == target));
    if is_input { Err(not_ours(path)) } else { Ok(()) }
}

/// Replaces a file that is not a spec.
pub(super) fn write_result(path: &Path, contents: &[u8]) -> Result<(), Diagnostic> {
    if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("tspec"))
        && path.exists()
    {
        return Err(not_ours(path));
    }
    replace(path, contents)
}

pub(super) fn replace(path: &Path, contents: &[u8]) -> Result<(), Diagnostic> {
    replace_all([(path, contents)])
}

/// Writes each beside its file and only then renames them, so that a full disk leaves the old ones.
pub(super) fn replace_all<'a>(
    files: impl IntoIterator<Item = (&'a Path, &'a [u8])>,
) -> Result<(), Diagnostic> {
    let mut renames = Vec::new();
    for (path, contents) in files {
        let prepare = || match std::fs::metadata(path) {
            // A device or a pipe is written to, not replaced.
            Ok(found) if !found.is_file() => std::fs::write(path, contents).map(|()| None),
            Ok(_) if std::fs::read(path).is_ok_and(|present| present == contents) => Ok(None),
            Ok(found) => {
                let target = path.canonicalize()?;
                let staged = stage(&target, contents)?;
                staged.as_file().set_permissions(found.permissions())?;
                Ok(Some((staged.into_temp_path(), target)))
            }
            Err(_) => Ok(Some((stage(path, contents)?.into_temp_path(), path.to_owned()))),
        };
        renames.extend(prepare().map_err(|error| unwritable(path, &error))?);
    }
    renames.into_iter().try_for_each(|(staged, target)| {
        staged.persist(&target).map_err(|failure| unwritable(&target, &failure.error))
    })
}

/// Writes a file unless it exists, and says whether it did.
pub(super) fn create(path: &Path, contents: &[u8]) -> Result<bool, Diagnostic> {
    let written = stage(path, contents)
        .and_then(|staged| staged.persist_noclobber(path).map_err(|failure| failure.error));
    match written {
        Ok(_) => Ok(true),
        Err(_) if path.symlink_metadata().is_ok() => Ok(false),
        Err(error) => Err(unwritable(path, &error)),
    }
}

fn stage(path: &Path, contents: &[u8]) -> io::Result<tempfile::NamedTempFile> {
    let folder =
        path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    std::fs::create_dir_all(folder)?;
    // Created as any file is, since a temporary one would be private to its owner.
    let mut staged = tempfile::Builder::new()
        .prefix(".tspec-")
        .make_in(folder, |path| std::fs::File::create_new(path))?;
    staged.write_all(contents)?;
    Ok(staged)
}
