//! `tspec fmt`

use std::path::{Path, PathBuf};

use super::console::{Console, Outcome};
use super::files;
use crate::diagnostic::{Code, Diagnostic, Sources, counted};
use crate::host::{read_file, read_standard_input, text_of};
use crate::import::Format;
use crate::load::spec_files;
use crate::options::Options;
use crate::syntax::{format, parse};

const NOT_A_SPEC: Code = Code::failure("E0804");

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
        let bytes = read(&path, &options)?;
        let (mut sources, mut diagnostics) = (Sources::default(), Vec::new());
        let decoded = text_of(&path, &bytes, &mut sources);
        let Ok(source) = console.located(decoded, &sources) else { continue };
        let text = &sources.get(source).text;
        let module = parse(text, source, &mut diagnostics);
        if console.report(&diagnostics, &sources).is_err() {
            continue;
        }
        let formatted = format::print(&module, Some(text));
        if arguments.check {
            if formatted.as_bytes() != bytes {
                console.finding();
                console.write(None, format!("{}\n", path.display()))?;
            }
        } else if path == Path::new("-") {
            console.write(None, formatted)?;
        } else if formatted.as_bytes() != bytes {
            changed.push((path, formatted));
        }
    }
    if !changed.is_empty() {
        files::replace_all(changed.iter().map(|(path, text)| (path.as_path(), text.as_bytes())))?;
        console.say(format!("formatted {}", counted(changed.len(), "file")));
    }
    Ok(())
}

fn read(path: &Path, options: &Options) -> Result<Vec<u8>, Diagnostic> {
    let refuse = |why: &str| NOT_A_SPEC.message(format!("`{}` {why}", path.display()));
    if Format::of(path).is_some() {
        return Err(refuse("is another tool's file").hint("`tspec import` prints it as a spec"));
    }
    if path == Path::new("-") { read_standard_input(options) } else { read_file(path, options) }
}
