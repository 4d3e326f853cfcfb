//! `tspec fmt`

use std::io::Read;
use std::path::{Path, PathBuf};

use super::console::{Console, Outcome};
use super::files;
use crate::diagnostic::{Code, Diagnostic, Sources, counted};
use crate::host::{read_file, unreadable};
use crate::import::Format;
use crate::load::spec_files;
use crate::options::{Limit, Options};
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
        paths.extend(spec_files(path)?);
    }
    let mut changed = Vec::new();
    for path in paths {
        let text = read(&path, &options)?;
        let (mut sources, mut diagnostics) = (Sources::default(), Vec::new());
        let source = sources.add(path.display().to_string(), text.clone());
        let module = parse(&text, source, &mut diagnostics);
        if console.report(&diagnostics, &sources).is_err() {
            continue;
        }
        let formatted = format::print(&module, Some(&text));
        if arguments.check {
            if formatted != text {
                console.finding();
                console.write(None, format!("{}\n", path.display()))?;
            }
        } else if path == Path::new("-") {
            console.write(None, formatted)?;
        } else if formatted != text {
            changed.push((path, formatted));
        }
    }
    if !changed.is_empty() {
        files::replace_all(changed.iter().map(|(path, text)| (path.as_path(), text.as_bytes())))?;
        console.say(format!("formatted {}", counted(changed.len(), "file")));
    }
    Ok(())
}

fn read(path: &Path, options: &Options) -> Result<String, Diagnostic> {
    let refuse = |why: &str| NOT_A_SPEC.message(format!("`{}` {why}", path.display()));
    if Format::of(path).is_some() {
        return Err(refuse("is another tool's file").hint("`tspec import` prints it as a spec"));
    }
    let mut bytes = Vec::new();
    if path == Path::new("-") {
        let limit = options.limit(Limit::FileSize).min(1 << 30);
        let mut input = std::io::stdin().take(limit + 1);
        input.read_to_end(&mut bytes).map_err(|error| unreadable(path, &error))?;
        if bytes.len() as u64 > limit {
            return Err(refuse("is too large").hint(Limit::FileSize.hint()));
        }
    } else {
        bytes = read_file(path, options)?;
    }
    String::from_utf8(bytes).map_err(|_| refuse("is not UTF-8").hint("save it as UTF-8"))
}
