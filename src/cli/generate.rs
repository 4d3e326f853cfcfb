//! `tspec gen`

use std::path::{Path, PathBuf};

use super::arguments::{Generation, word};
use super::console::{Console, Outcome};
use super::files;
use crate::diagnostic::{Code, listed};
use crate::emit::output::{self, File, Format};
use crate::generate::generate;
use crate::options::{Options, Word};

const NEEDS_FOLDER: Code = Code::failure("E0008");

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
    #[command(flatten)]
    generation: Generation,
}

pub(super) fn run(arguments: Arguments, options: Options, console: &mut Console) -> Outcome {
    let Arguments { specs, emit: format, output, generation } = arguments;
    let options = generation.apply(options);
    let spec = console.load(&specs, &options)?;
    spec.unknown_selection(&options).map_or(Ok(()), Err)?;
    let job = spec.job(&options);
    let suites = console.stage(job, generate)?;

    if let Some(folder) = output.as_deref().filter(|path| is_folder(path)) {
        for File { name, contents } in output::folder(format, job, &suites)? {
            files::write_result(&folder.join(name), &contents)?;
        }
    } else {
        let Some(contents) = output::single(format, job, &suites)? else {
            let names = listed(suites.iter().map(|suite| &suite.header.name), "or");
            let problem =
                NEEDS_FOLDER.message(format!("`{}` holds one suite to a file", format.word()));
            return Err(problem
                .hint(format!("name a folder, as in `-o tests/`, or choose {names} with `--only`"))
                .into());
        };
        console.write(output.as_deref(), contents)?;
    }
    console.summarise(&suites);
    Ok(())
}

fn is_folder(path: &Path) -> bool {
    path.is_dir() || path.as_os_str().to_string_lossy().ends_with(std::path::is_separator)
}
