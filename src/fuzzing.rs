//! What the targets of `fuzz/` call. Each function takes any bytes, and panics only on a fault.
//!
//! They run in a folder of their own, in which they write the files that tspec reads by name.

use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::api::Spec;
use crate::diagnostic::{Diagnostic, Sources, has_errors, render_text};
use crate::emit::code::Destination;
use crate::emit::{self, output};
use crate::import::{self, Format};
use crate::load::Buffers;
use crate::lock::{self, Lock};
use crate::model::Job;
use crate::options::{Effort, Engine, Limit, Options, Word};
use crate::results::{Evidence, Extent, Trace};
use crate::suite::Suite;
use crate::syntax::{self, Item, LogMember, Module, Use};
use crate::text::Input;
use crate::{generate, log, monitor, run, stats};

/// Keeps the work on the calling thread, whose stack must hold the deepest expression.
pub fn start() {
    rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global().unwrap();
}

/// Limits so small that any slow or large job is a fault.
fn options(engine: Engine) -> Options {
    let limits = [
        (Limit::Expansion, 2_000),
        (Limit::Configurations, 300),
        (Limit::Goals, 300),
        (Limit::Tuples, 2_000),
        (Limit::Obligations, 1_000),
        (Limit::LineLength, 1 << 16),
        (Limit::Unpacked, 1 << 20),
    ];
    Options { engine, effort: Effort::Quick, jobs: 1, limits: limits.into(), ..Options::default() }
}

/// Renders diagnostics, every place of which must be a stretch of its source.
fn shown(diagnostics: &[Diagnostic], sources: &Sources) -> String {
    for problem in diagnostics {
        let edits = problem.hints.iter().filter_map(|hint| Some(hint.edit.as_ref()?.0));
        for span in problem.labels.iter().map(|label| label.span).chain(edits) {
            assert!(sources.get(span.source).text.get(span.range()).is_some(), "{problem:?}");
        }
    }
    render_text(&diagnostics[..diagnostics.len().min(8)], sources, false)
}

/// The tree, or its syntax errors.
fn parse(text: &str) -> Result<Module, String> {
    let (mut sources, mut diagnostics) = (Sources::default(), Vec::new());
    let module = syntax::parse(text, sources.add("spec.tspec", text.to_owned()), &mut diagnostics);
    if has_errors(&diagnostics) { Err(shown(&diagnostics, &sources)) } else { Ok(module) }
}

/// Whether a spec names a file outside the working folder. Such a spec is not loaded.
fn reaches_out(text: &str) -> bool {
    let is_outside = |path: &str| path.contains(['/', '\\']) || path.starts_with('.');
    syntax::parse(text, Default::default(), &mut Vec::new()).items.iter().any(|item| {
        match &item.kind {
            Item::Use(Use::File(path)) => is_outside(&path.text),
            Item::Log { members, .. } => members.iter().any(
                |member| matches!(&member.kind, LogMember::Dbc { path, .. } if is_outside(&path.text)),
            ),
            _ => false,
        }
    })
}

/// The spec, or its errors.
fn load(path: &Path, buffers: &Buffers, options: &Options) -> Result<Spec, String> {
    let spec = Spec::compile(&[path.to_owned()], buffers, options);
    let problems = shown(&spec.diagnostics, &spec.sources);
    if has_errors(&spec.diagnostics) { Err(problems) } else { Ok(spec) }
}

fn compile(text: &str) -> Result<Spec, String> {
    if (text.contains("use") || text.contains("dbc")) && reaches_out(text) {
        return Err(String::new());
    }
    let path = Path::new("spec.tspec");
    load(path, &Buffers::from([(path.to_owned(), text.to_owned())]), &options(Engine::Interpreter))
}

/// A tree and its comments, less where they stand.
fn shape(module: &Module, text: &str) -> String {
    let tree = format!("{:?} {:?}", module.doc, module.items);
    let pieces = tree.split("Span { source: SourceId(0), start: ");
    let pieces = pieces.map(|piece| piece.split_once('}').map_or(piece, |(_, rest)| rest));
    let comments = module.comments.iter().flat_map(|span| text[span.range()].split_whitespace());
    pieces.chain(comments).collect()
}

/// Parses and checks a spec. Formatting must keep its tree and comments, and settle at once.
pub fn language(bytes: &[u8]) {
    let text = &*String::from_utf8_lossy(bytes);
    _ = compile(text);
    let Ok(module) = parse(text) else { return };
    let once = syntax::format::print(&module, Some(text));
    let again = parse(&once).unwrap_or_else(|errors| panic!("formatting broke it:\n{errors}"));
    assert!(shape(&module, text) == shape(&again, &once), "formatting changed the tree:\n{once}");
    assert_eq!(once, syntax::format::print(&again, Some(&once)), "formatting did not settle");
}

fn suites(job: Job) -> (Option<Vec<Suite>>, String) {
    let mut diagnostics = Vec::new();
    let suites = generate::generate(job, &mut diagnostics);
    ((!has_errors(&diagnostics)).then_some(suites), shown(&diagnostics, job.sources))
}

/// Verifies a spec, generates its suites and writes them in one format. The engines must agree.
pub fn engines(bytes: &[u8]) {
    let Ok(spec) = compile(&String::from_utf8_lossy(bytes)) else { return };
    let [native, interpreted] = [Engine::Jit, Engine::Interpreter].map(|engine| {
        let options = options(engine);
        let job = spec.job(&options);
        let (suites, problems) = suites(job);
        if let (Some(suites), Engine::Jit) = (&suites, engine) {
            let format = output::Format::ALL[bytes.len() % output::Format::ALL.len()];
            let place =
                Destination { folder: Path::new("."), overrides: &[], sources: job.sources };
            _ = output::folder(format, job, suites, &place);
        }
        (suites.map(|suites| emit::json::pretty(&emit::json::suites(job, &suites))), problems)
    });
    // The engines explore in batches of different sizes, so one may yet see a mistake past that limit.
    let is_refused = |problems: &str| problems.contains(&Limit::Configurations.hint());
    if is_refused(&native.1) == is_refused(&interpreted.1) {
        assert_eq!(native, interpreted, "the engines disagree");
    }
}

/// Gives `read` the bytes as the file `name`, and shows what it reports.
fn with_input<T>(
    name: &str,
    bytes: &[u8],
    options: &Options,
    sources: &mut Sources,
    read: impl FnOnce(&mut Input) -> Result<T, Diagnostic>,
) -> Option<T> {
    let (path, mut diagnostics) = (Path::new(name), Vec::new());
    let found = read(&mut Input { path, bytes, options, sources, diagnostics: &mut diagnostics });
    let found = found.map_err(|problem| diagnostics.push(problem)).ok();
    shown(&diagnostics, sources);
    found.filter(|_| !has_errors(&diagnostics))
}

/// Imports a file whose format follows from its name. What is printed must parse and check.
pub fn import(name: &str, bytes: &[u8], seed_rows: Option<&[u8]>) {
    let format = Format::of(Path::new(name)).unwrap();
    let seed_rows = seed_rows.map(|rows| written("rows.txt", rows));
    let options = Options { seed_rows, ..options(Engine::Interpreter) };
    let read = |input: &mut Input| {
        if format != Format::Prose {
            return Ok(import::import(format, input));
        }
        let reading = import::prose::read(input);
        emit::prose::json(&reading, input.sources);
        emit::prose::xmi(&reading, input.sources, None);
        Ok(reading.module)
    };
    let Some(module) = with_input(name, bytes, &options, &mut Sources::default(), read) else {
        return;
    };
    let text = syntax::format::print(&module, None);
    if let Err(errors) = compile(&text) {
        parse(&text).unwrap_or_else(|errors| panic!("the import does not parse:\n{errors}"));
        let direct = load(&written(name, bytes), &Buffers::new(), &options);
        assert!(direct.is_err(), "only the printed import has errors:\n{errors}");
    }
}

fn written(name: &str, bytes: &[u8]) -> PathBuf {
    std::fs::write(name, bytes).unwrap();
    name.into()
}

fn verdicts(spec: &Spec, log: &[u8], engine: Engine) -> String {
    let options = options(engine);
    let (job, logs) = (spec.job(&options), [log::Source::bytes("run.log", log.to_vec())]);
    match monitor::validate(job, &logs, &monitor::Settings::default()) {
        Ok(found) => {
            shown(&found.diagnostics, job.sources);
            emit::verdicts::text(job, &found) + &emit::verdicts::json(job, &found)
        }
        Err(problem) => shown(&[problem], job.sources),
    }
}

/// Judges a log by a spec, which may name `dbc` as `bus.dbc`. The engines must agree.
pub fn rules(spec: &[u8], dbc: Option<&[u8]>, log: &[u8]) {
    dbc.map(|dbc| written("bus.dbc", dbc));
    let Ok(spec) = compile(&String::from_utf8_lossy(spec)) else { return };
    let native = verdicts(&spec, log, Engine::Jit);
    assert_eq!(native, verdicts(&spec, log, Engine::Interpreter), "the engines disagree");
}

/// A sound spec and its suites, for the readers that need one.
pub struct Fixture {
    spec: Spec,
    suites: Vec<Suite>,
    options: Options,
}

impl Fixture {
    /// Panics if the spec has errors.
    pub fn new(text: &str) -> Self {
        let spec = compile(text).unwrap_or_else(|errors| panic!("{errors}"));
        let options = options(Engine::Interpreter);
        let (suites, errors) = suites(spec.job(&options));
        Self { suites: suites.expect(&errors), spec, options }
    }

    /// Judges a log.
    pub fn log(&self, bytes: &[u8]) {
        verdicts(&self.spec, bytes, Engine::Interpreter);
    }

    /// Generates again from a lock file. The next lock must read back as it was written.
    pub fn lock(&self, bytes: &[u8]) {
        let read = |text: String| {
            let mut sources = Sources::default();
            Lock::parse(sources.add(lock::FILE_NAME, text), &sources)
                .map_err(|problem| shown(&[problem], &sources))
        };
        let Ok(lock) = read(String::from_utf8_lossy(bytes).into_owned()) else { return };
        let (job, mut diagnostics) = (self.spec.job(&self.options), Vec::new());
        let suites = lock::generate(job, &lock, &|_| false, &mut diagnostics);
        diagnostics.extend(lock.warnings(job.model, &suites));
        shown(&diagnostics, job.sources);
        let next = lock.updated(job.model, &suites);
        lock.changes(&next);
        assert_eq!(read(next.to_string()), Ok(next));
    }

    /// Analyses a table of results, or JUnit XML.
    pub fn analyze(&self, bytes: &[u8]) {
        let (model, options, sources) =
            (&self.spec.model, &self.options, &mut self.spec.sources.clone());
        let Some(file) = with_input("runs.csv", bytes, options, sources, stats::File::read) else {
            return;
        };
        let mut diagnostics = Vec::new();
        let found = stats::analyze(Job { model, sources, options }, &file, &[], &mut diagnostics);
        shown(&diagnostics, sources);
        let found = found.unwrap_or_default();
        emit::analysis::text(model, &found);
        emit::analysis::json(model, &found);
        emit::analysis::plot(model, &found);
    }

    /// Reports on JUnit XML, or on the JSON of `run` or `validate`.
    pub fn report(&self, bytes: &[u8]) {
        let (job, sources) = (self.spec.job(&self.options), &mut Sources::default());
        let Some(evidence) = with_input("results", bytes, job.options, sources, Evidence::read)
        else {
            return;
        };
        let evidence = [evidence];
        let lock = Lock::default();
        let trace = Trace::of(job, &self.suites, &lock, &evidence, Extent::Spec);
        emit::report::json(job, &trace, &[]);
        emit::report::html(job, &trace, &[]);
    }

    /// Runs the tests against a driver that says these bytes, and then echoes what it is sent.
    pub fn driver(&self, bytes: &[u8]) {
        written("answers", bytes);
        let settings = run::Settings {
            budget: 16,
            endpoint: run::Endpoint::Command(["cat", "answers", "-"].map(String::from).into()),
            timeout: Duration::from_secs(1),
            configuration: None,
            shard: None,
            shrink_runs: 2,
        };
        let job = self.spec.job(&self.options);
        let Ok(results) = run::run(job, &self.suites, &settings, &mut Obliging) else { return };
        let provenance = Evidence::of_run(job, &results, &settings, None).provenance;
        emit::results::junit(job, &results, &provenance);
        let json = emit::results::document(job, &results, &settings, &provenance).to_string();
        let sources = &mut Sources::default();
        let read = with_input("results", json.as_bytes(), job.options, sources, Evidence::read);
        assert!(read.is_some(), "`report` refuses {json}");
    }
}

struct Obliging;

impl run::Operator for Obliging {
    fn confirm(&mut self, _: &str) -> Option<bool> {
        Some(true)
    }

    fn consent(&mut self, _: &str) -> Option<bool> {
        Some(true)
    }

    fn progress(&mut self, _: &str) {}

    fn finished(&mut self, _: &run::TestResult) {}
}
