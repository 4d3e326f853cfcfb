//! `tspec report`

use std::path::PathBuf;

use super::arguments::{Generation, format_of, word};
use super::console::{Console, Outcome};
use super::folder::{locked_suites, read_lock};
use super::validate::WRONG_PLACE;
use crate::diagnostic::{Code, counted};
use crate::emit::{json, report};
use crate::options::{Options, words};
use crate::results::{Evidence, Extent, Trace};
use crate::text::Input;

const NO_RESULTS: Code = Code::error("E0931");
const STALE_RESULTS: Code = Code::warning("W0931");

words! {
    enum Format {
        Html = "html",
        Json = "json",
    }
}

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// Spec files, folders of them, or files that `import` reads
    #[arg(required = true, value_name = "SPEC")]
    specs: Vec<PathBuf>,
    /// JUnit XML, TAP, or the JSON of `run` or `validate`; shards are merged
    #[arg(long, value_name = "FILE", num_args = 1..)]
    results: Vec<PathBuf>,
    /// What to write; the default follows the extension of `--output`, and is otherwise html
    #[arg(long, value_name = "FORMAT", value_parser = word::<Format>())]
    emit: Option<Format>,
    /// A file to write, in place of standard output
    #[arg(long, short, value_name = "PATH")]
    output: Option<PathBuf>,
    /// Report on the tests that this folder's lock file keeps
    #[arg(long, value_name = "FOLDER")]
    lock: Option<PathBuf>,
    #[command(flatten)]
    generation: Generation,
}

pub(super) fn run(arguments: Arguments, options: Options, console: &mut Console) -> Outcome {
    let Arguments { specs, results, emit, output, lock, generation } = arguments;
    if let Some(path) =
        specs.iter().find(|path| path.extension().is_some_and(|it| it == "xml" || it == "tap"))
    {
        let problem = WRONG_PLACE.message(format!("`{}` is not a spec", path.display()));
        return Err(problem.hint("results go after `--results`").into());
    }
    super::files::spare_inputs(output.as_deref(), specs.iter().chain(&results))?;
    let options = generation.apply(options);
    let mut spec = console.load(&specs, &options)?;
    spec.unknown_selection(&options).map_or(Ok(()), Err)?;

    let (mut evidence, mut diagnostics) = (Vec::new(), Vec::new());
    for path in results.iter().collect::<indexmap::IndexSet<_>>() {
        let read = Input::read(path, &options, &mut spec.sources, &mut diagnostics, Evidence::read);
        evidence.extend(read.flatten().map_err(|problem| diagnostics.push(problem)).ok());
    }
    let job = spec.job(&options);
    console.report(&diagnostics, job.sources)?;
    // A spec of rules or of texts alone has no suite, and that is nothing to warn of here.
    let (suites, lock) = match job.blocks().is_empty() {
        true => (
            Vec::new(),
            read_lock(
                lock.as_deref().unwrap_or(specs[0].parent().unwrap_or(&specs[0])),
                &options,
                console,
            )?,
        ),
        false => locked_suites(lock.as_deref(), &specs, job, console)?,
    };
    let extent = if results.is_empty() { Extent::Coverage } else { Extent::Spec };
    let trace = Trace::of(job, &suites, &lock.suspects(job.model), &evidence, extent);

    let contents = match format_of(emit, output.as_deref()).unwrap_or(Format::Html) {
        Format::Html => report::html(job, &trace),
        Format::Json => json::pretty(&report::json(job.model, &trace)),
    };
    console.write(output.as_deref(), contents)?;
    report::summary(&trace).into_iter().for_each(|line| console.say(line));
    console.tally().merge(&trace.tally());
    if trace.has_failure() {
        console.finding();
    } else if results.is_empty() {
        console.doubt();
    }
    let stale = trace.strays.iter().filter(|stray| stray.is_stale).count();
    let outdated = (stale > 0).then(|| {
        let results = counted(stale, "result");
        STALE_RESULTS
            .message(format!("left out {results} from before the spec changed"))
            .hint("generate and run the tests again, and judge the logs again")
    });
    let useless = (!results.is_empty() && !trace.has_results()).then(|| {
        NO_RESULTS.message("no result belongs to a test or a rule of this spec").hint(
            "give the results of today's tests, with the `--lock` folder and the flags that `gen` had",
        )
    });
    console.report(&Vec::from_iter(outdated.into_iter().chain(useless)), job.sources)
}
