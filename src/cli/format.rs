//! `tspec fmt`

use std::path::{Path, PathBuf};

use super::console::Console;
use super::files;
use crate::api::Outcome;
use crate::api::language::{Formatted, format_file, spec_files};
use crate::diagnostic::counted;
use crate::options::Options;

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// Spec files or folders of them; `-` formats standard input to standard output
    #[arg(default_value = ".", value_name = "SPEC")]
    specs: Vec<PathBuf>,
    /// Change nothing; name the files that are not formatted, and exit with 1 if there are any
    #[arg(long)]
    check: bool,
}

pub(super) fn run(arguments: Arguments, options: Options, console: &mut Console) -> Outcome {
    let mut paths = Vec::new();
    for path in &arguments.specs {
        paths.extend(spec_files(path, &options)?);
    }
    let mut changed = Vec::new();
    for path in paths {
        let Some(Formatted { text, is_changed }) = format_file(&path, &options, console)? else {
            continue;
        };
        if arguments.check {
            if is_changed {
                console.finding();
                console.write(None, format!("{}\n", path.display()))?;
            }
        } else if path == Path::new("-") {
            console.write(None, text)?;
        } else if is_changed {
            changed.push((path, text));
        }
    }
    if !changed.is_empty() {
        files::replace_all(changed.iter().map(|(path, text)| (path.as_path(), text.as_bytes())))?;
        console.say(format!("formatted {}", counted(changed.len(), "file")));
    }
    Ok(())
}
