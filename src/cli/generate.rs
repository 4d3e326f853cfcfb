//! `tspec gen`

use std::path::{Path, PathBuf};

use super::arguments::{Generation, word};
use super::console::{Console, Outcome};
use super::files;
use crate::diagnostic::{Code, Diagnostic, Sources, listed};
use crate::emit::code::{Destination, Override};
use crate::emit::output::{self, File, Format, Ownership};
use crate::generate::generate;
use crate::load::{decode, read_file, unreadable};
use crate::options::{Options, Word};

const MISUSE: Code = Code::failure("E0008");

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// Spec files, folders of them, or files that `import` reads
    #[arg(required = true, value_name = "SPEC")]
    specs: Vec<PathBuf>,
    /// What to write
    #[arg(long, value_name = "FORMAT", default_value = "text", value_parser = word::<Format>())]
    emit: Format,
    /// A file; or a folder (it exists, or ends in /), in which each suite gets a file
    #[arg(long, short, value_name = "PATH")]
    output: Option<PathBuf>,
    /// A Jinja template for each suite's file, or a folder of templates to use in place of the built-in ones
    #[arg(long, value_name = "PATH")]
    template: Option<PathBuf>,
    #[command(flatten)]
    generation: Generation,
}

pub(super) fn run(arguments: Arguments, options: Options, console: &mut Console) -> Outcome {
    let Arguments { specs, emit: format, output, template, generation } = arguments;
    let options = generation.apply(options);
    let mut sources = Sources::default();
    let overrides = match template {
        Some(_) if !format.is_code() => {
            let problem = MISUSE.message(format!("`{}` has no templates", format.word()));
            return Err(problem
                .hint("with `--template`, `--emit` names the language, as in `--emit pytest`")
                .into());
        }
        Some(path) => templates(&path, &options, &mut sources)?,
        None => Vec::new(),
    };
    let spec = console.load(&specs, &options)?;
    spec.unknown_selection(&options).map_or(Ok(()), Err)?;
    let job = spec.job(&options);
    let suites = console.stage(job, generate)?;

    let folder = output
        .as_deref()
        .filter(|path| is_folder(path) || format.is_code() && path.extension().is_none());
    let beside = output.as_deref().and_then(Path::parent).unwrap_or(Path::new("."));
    let destination =
        Destination { folder: folder.unwrap_or(beside), overrides: &overrides, sources: &sources };
    if let Some(folder) = folder {
        for File { name, contents, ownership } in
            console.located(output::folder(format, job, &suites, &destination), &sources)?
        {
            if ownership == Ownership::Skeleton {
                files::create(&folder.join(name), &contents)?;
            } else {
                files::write_result(&folder.join(name), &contents)?;
            }
        }
    } else {
        let Some(contents) =
            console.located(output::single(format, job, &suites, &destination), &sources)?
        else {
            let names = listed(suites.iter().map(|suite| &suite.header.name), "or");
            let problem = MISUSE.message(format!("`{}` holds one suite to a file", format.word()));
            return Err(problem
                .hint(format!("name a folder, as in `-o tests/`, or choose {names} with `--only`"))
                .into());
        };
        console.write(output.as_deref(), contents)?;
    }
    console.summarise(&suites);
    Ok(())
}

fn templates(
    path: &Path,
    options: &Options,
    sources: &mut Sources,
) -> Result<Vec<Override>, Diagnostic> {
    let mut named = vec![("suite".to_owned(), path.to_owned())];
    if path.is_dir() {
        let entries = path.read_dir().map_err(|error| unreadable(path, &error))?.flatten();
        named = entries
            .filter_map(|entry| {
                Some((entry.file_name().to_str()?.strip_suffix(".jinja")?.to_owned(), entry.path()))
            })
            .collect();
        named.sort();
    }
    if named.is_empty() {
        return Err(MISUSE
            .message(format!("there is no `.jinja` file in `{}`", path.display()))
            .hint("name a template, or a folder of them"));
    }
    let read = |(name, path): (String, PathBuf)| {
        Ok(Override { name, source: decode(&path, &read_file(&path, options)?, sources)? })
    };
    named.into_iter().map(read).collect()
}

fn is_folder(path: &Path) -> bool {
    path.is_dir() || path.as_os_str().to_string_lossy().ends_with(std::path::is_separator)
}
