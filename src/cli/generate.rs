//! `tspec gen`

use std::path::{Path, PathBuf};

use super::arguments::{Generation, format_of, word};
use super::console::{Console, Outcome};
use super::files::{self, is_marked};
use super::folder::{Plan, read_lock};
use crate::diagnostic::{Code, Diagnostic, Sources, listed};
use crate::emit::code::{Destination, Override};
use crate::emit::output::{self, Format};
use crate::generate::generate;
use crate::host::{read_text, unreadable};
use crate::import;
use crate::lock::{self, fingerprint};
use crate::model::Job;
use crate::options::{Options, Word};
use crate::suite::{StepKind, Suite};
use crate::text::Input;

const MISUSE: Code = Code::failure("E0008");
const NO_TESTS: Code = Code::error("E1304");

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// Spec files, folders of them, or files that `import` reads
    #[arg(required = true, value_name = "SPEC")]
    specs: Vec<PathBuf>,
    /// What to write; the default follows the extension of `--output`, and is otherwise text
    #[arg(long, value_name = "FORMAT", value_parser = word::<Format>())]
    emit: Option<Format>,
    /// A file; or a folder (it exists, or ends in /), in which each suite gets a file
    #[arg(long, short, value_name = "PATH")]
    output: Option<PathBuf>,
    /// A Jinja template for each suite's file, or a folder of templates to use in place of the built-in ones
    #[arg(long, value_name = "PATH")]
    template: Option<PathBuf>,
    /// Write nothing; list how the output differs from what is there, and exit with 1 if it does
    #[arg(long, requires = "output", conflicts_with = "accept")]
    check: bool,
    /// Minimise again, instead of keeping the tests in the folder's lock file
    #[arg(long, requires = "output")]
    fresh: bool,
    /// Accept the new wording of this requirement, or of all; may be repeated
    #[arg(long, value_name = "ID", requires = "output", value_delimiter = ',')]
    accept: Vec<String>,
    #[command(flatten)]
    generation: Generation,
}

impl Arguments {
    fn format(&self) -> Format {
        format_of(self.emit, self.output.as_deref()).unwrap_or(Format::Text)
    }
}

pub(super) fn run(mut arguments: Arguments, options: Options, console: &mut Console) -> Outcome {
    let options = arguments.generation.clone().apply(options);
    let format = arguments.format();
    let mut sources = Sources::default();
    let overrides = match &arguments.template {
        Some(_) if !format.is_code() => {
            let problem = MISUSE.message(format!("`{}` has no templates", format.word()));
            return Err(problem
                .hint("with `--template`, `--emit` names the language, as in `--emit pytest`")
                .into());
        }
        Some(path) => console.located(templates(path, &options, &mut sources), &sources)?,
        None => Vec::new(),
    };
    let spec = console.load(&arguments.specs, &options)?;
    spec.unknown_selection(&options).map_or(Ok(()), Err)?;

    arguments.output.take_if(|path| path == Path::new("-"));
    let output = arguments.output.as_deref();
    let folder = output.filter(|path| {
        is_folder(path) || format.is_code() && path.extension().is_none() && !path.exists()
    });
    files::spare_inputs(output, sources.files())?;
    let beside = output.and_then(Path::parent).unwrap_or(Path::new("."));
    let destination =
        Destination { folder: folder.unwrap_or(beside), overrides: &overrides, sources: &sources };
    let suites = match folder {
        Some(_) => into_folder(&arguments, spec.job(&options), &destination, console)?,
        None => into_file(&arguments, spec.job(&options), &destination, console)?,
    };
    console.summarise(&suites);
    let mut steps = suites.iter().flat_map(|suite| &suite.tests).flat_map(|test| &test.steps);
    let has_rules = !spec.job(&options).model.rules.is_empty();
    if format.is_code() && has_rules && !steps.any(|step| matches!(step.kind, StepKind::Check(_))) {
        console
            .say("note: no test has a `check` step, so only `run` and `validate` judge the rules");
    }
    Ok(())
}

/// Most runners pass a folder with no test in it.
fn require_tests(format: Format, suites: &[Suite]) -> Result<(), Diagnostic> {
    if format.is_code() && suites.iter().all(|suite| suite.tests.is_empty()) {
        let problem = NO_TESTS.message("there is no test to write as code");
        return Err(problem.hint("nothing was written or removed; check which specs are named"));
    }
    Ok(())
}

fn into_folder(
    arguments: &Arguments,
    selected: Job,
    destination: &Destination,
    console: &mut Console,
) -> Outcome<Vec<Suite>> {
    let mut lock = read_lock(destination.folder, selected.options, console)?;
    lock.accept(&arguments.accept, selected.model)?;
    // The files that a folder's suites share speak of them all, so `--only` leaves none of them out.
    let mut options = selected.options.clone();
    if !options.only.is_empty() {
        options.only.extend(lock.suite_names().map(String::from));
    }
    let job = Job { options: &options, ..selected };
    let is_fresh = |name: &str| arguments.fresh && selected.options.selects(name);
    let suites = console
        .stage(job, |job, diagnostics| lock::generate(job, &lock, &is_fresh, diagnostics))?;
    require_tests(arguments.format(), &suites)?;
    console.report(&lock.warnings(job.model, &suites), job.sources)?;

    let files = console.located(
        output::folder(arguments.format(), job, &suites, destination),
        destination.sources,
    )?;
    let next = lock.updated(job.model, &suites);
    let changes = lock.changes(&next);
    let plan = Plan::new(destination.folder, arguments.format().word(), files, next);
    if arguments.check {
        list_differences(&[changes, plan.differences()].concat(), console)?;
    } else {
        plan.apply(console)?;
    }
    Ok(suites)
}

fn into_file(
    arguments: &Arguments,
    job: Job,
    destination: &Destination,
    console: &mut Console,
) -> Outcome<Vec<Suite>> {
    let (format, path) = (arguments.format(), arguments.output.as_deref());
    if !arguments.accept.is_empty() {
        return Err(MISUSE
            .message("only a folder has a lock file")
            .hint("name one, as in `-o tests/`")
            .into());
    }
    let suites = console.stage(job, generate)?;
    require_tests(format, &suites)?;
    let Some(contents) =
        console.located(output::single(format, job, &suites, destination), destination.sources)?
    else {
        let names = listed(suites.iter().map(|suite| &suite.header.name), "or");
        let problem = MISUSE.message(format!("`{}` holds one suite to a file", format.word()));
        return Err(problem
            .hint(format!("name a folder, as in `-o tests/`, or choose {names} with `--only`"))
            .into());
    };
    let present = path.filter(|path| path.is_file()).and_then(|path| std::fs::read(path).ok());
    let is_current =
        present.as_ref().is_some_and(|present| fingerprint(present) == fingerprint(&contents));
    match (path, present) {
        (Some(path), _) if arguments.check => {
            list_differences(
                (!is_current).then(|| format!("stale file {}", path.display())).as_slice(),
                console,
            )?;
        }
        (Some(path), Some(present)) if !is_current && is_users(path, &present, format, job) => {
            return Err(files::not_ours(path).into());
        }
        _ => console.write(path, contents)?,
    }
    Ok(suites)
}

/// Whether a file in the way is source code, or a table with results filled in.
fn is_users(path: &Path, present: &[u8], format: Format, job: Job) -> bool {
    if format.is_code() {
        return !present.is_empty() && !is_marked(present);
    }
    holds_results(path, present, job.options)
}

fn holds_results(path: &Path, bytes: &[u8], options: &Options) -> bool {
    if import::Format::of(path) != Some(import::Format::Table) {
        return false;
    }
    let (sources, diagnostics) = (&mut Sources::default(), &mut Vec::new());
    let sheets = crate::text::table::read(
        &mut Input { path, bytes, options, sources, diagnostics },
        crate::text::table::Numbers::AsStored,
    )
    .unwrap_or_default();
    sheets.iter().map(|sheet| sheet.widest_table()).any(|table| {
        table
            .column(&["result"])
            .is_some_and(|column| table.rows.iter().any(|row| !row.text(column).is_empty()))
    })
}

fn list_differences(lines: &[String], console: &mut Console) -> Outcome {
    if !lines.is_empty() {
        console.finding();
        console.write(None, lines.join("\n") + "\n")?;
        console.say("the output is out of date: run this again without `--check`");
    }
    Ok(())
}

fn templates(
    path: &Path,
    options: &Options,
    sources: &mut Sources,
) -> Result<Vec<Override>, Diagnostic> {
    let mut named = vec![("suite".to_owned(), path.to_owned())];
    if path.is_dir() {
        let entries = path.read_dir().map_err(|error| unreadable(path, &error, options))?.flatten();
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
        Ok(Override { name, source: read_text(&path, options, sources)? })
    };
    named.into_iter().map(read).collect()
}

fn is_folder(path: &Path) -> bool {
    path.is_dir() || path.as_os_str().to_string_lossy().ends_with(std::path::is_separator)
}
