//! The open documents, what is known of each, and the checks that run in the background.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::sync::mpsc::Sender;

use serde_json::{Value, json};

use super::analysis::Analysis;
use super::{Event, Fallible, position, problems};
use crate::api::Suite;
use crate::api::language::{Buffers, LIBRARY_PREFIX, spec_files};
use crate::diagnostic::{Diagnostic, SourceId, Span, has_errors, tidy};
use crate::options::Options;

/// What the expensive stages found.
#[derive(Default)]
pub(super) struct Checks {
    pub diagnostics: Vec<Diagnostic>,
    pub suites: Vec<Suite>,
}

pub(super) struct Verified {
    path: PathBuf,
    /// The run's own, which say whether it was cancelled.
    options: Options,
    checks: Checks,
}

#[derive(Default)]
struct Document {
    uri: String,
    version: i32,
    analysis: Option<Arc<Analysis>>,
    /// The options of the run that was started on this analysis.
    run: Option<Options>,
    checks: Option<Arc<Checks>>,
    is_published: bool,
}

impl Document {
    fn cancel(&mut self) {
        if let Some(run) = self.run.take() {
            run.cancelled.store(true, Ordering::Relaxed);
        }
    }

    fn forget(&mut self) {
        self.cancel();
        (self.analysis, self.checks, self.is_published) = (None, None, false);
    }
}

pub(super) struct Workspace {
    pub options: Options,
    pub buffers: Buffers,
    folders: Vec<PathBuf>,
    documents: BTreeMap<PathBuf, Document>,
    closed: Vec<String>,
    /// Editors can only open files, so a `std` module is written here when one is pointed at.
    library: std::cell::OnceCell<Option<tempfile::TempDir>>,
    post: Sender<Event>,
}

impl Workspace {
    pub fn new(client: &Value, options: Options, post: Sender<Event>) -> Fallible<Self> {
        let folders = client["workspaceFolders"].as_array().into_iter().flatten();
        let uris = folders.map(|folder| &folder["uri"]).chain([&client["rootUri"]]);
        Ok(Self {
            options,
            buffers: Buffers::new(),
            folders: uris.filter_map(Value::as_str).map(position::path).collect(),
            documents: BTreeMap::new(),
            closed: Vec::new(),
            library: Default::default(),
            post,
        })
    }

    pub fn edit(&mut self, uri: &str, version: i32, text: String) {
        let path = position::path(uri);
        self.buffers.insert(path.clone(), text);
        let document = self.documents.entry(path).or_default();
        (document.uri, document.version) = (uri.to_owned(), version);
        document.forget();
        self.forget_dependents();
    }

    pub fn close(&mut self, uri: &str) {
        let path = position::path(uri);
        self.buffers.remove(&path);
        if let Some(mut document) = self.documents.remove(&path) {
            document.cancel();
            self.closed.push(document.uri);
        }
        self.forget_dependents();
    }

    /// Drops what is known of each document that reads another file.
    pub fn forget_dependents(&mut self) {
        for document in self.documents.values_mut() {
            if document.analysis.as_ref().is_some_and(|analysis| !analysis.links.is_empty()) {
                document.forget();
            }
        }
    }

    fn analyse(&mut self) {
        for (path, document) in &mut self.documents {
            if document.analysis.is_none() {
                document.analysis = Analysis::of(path, &self.buffers, &self.options).map(Arc::new);
            }
        }
    }

    pub fn analysis(&mut self, uri: &str) -> Fallible<(Arc<Analysis>, Option<Arc<Checks>>)> {
        self.analyse();
        let document =
            self.documents.get(&position::path(uri)).ok_or("the document is not open")?;
        Ok((document.analysis.clone().ok_or("the document is no spec")?, document.checks.clone()))
    }

    /// Every spec that is open or in the workspace's folders. Unrelated ones may share names, so each is analysed alone.
    pub fn specs(&self) -> impl Iterator<Item = Arc<Analysis>> {
        let files = self
            .folders
            .iter()
            .flat_map(|folder| spec_files(folder, &self.options).unwrap_or_default());
        let mut paths: Vec<_> = files
            .map(|file| position::canonical(&file))
            .chain(self.documents.keys().cloned())
            .collect();
        paths.sort();
        paths.dedup();
        paths.into_iter().filter_map(|path| {
            let known = self.documents.get(&path).and_then(|document| document.analysis.clone());
            known.or_else(|| Analysis::of(&path, &self.buffers, &self.options).map(Arc::new))
        })
    }

    /// The diagnostics that the editor has not been told of.
    pub fn news(&mut self) -> Vec<Value> {
        self.analyse();
        let mut news: Vec<_> =
            self.closed.drain(..).map(|uri| json!({"uri": uri, "diagnostics": []})).collect();
        for document in self.documents.values().filter(|document| !document.is_published) {
            let Some(analysis) = &document.analysis else { continue };
            let diagnostics = problems::published(self, analysis, document.checks.as_deref());
            news.push(json!({"uri": document.uri, "version": document.version, "diagnostics": diagnostics}));
        }
        self.documents.values_mut().for_each(|document| document.is_published = true);
        news
    }

    /// Verifies and generates from each well-typed document that has changed.
    pub fn start_checks(&mut self) {
        self.analyse();
        for (path, document) in &mut self.documents {
            let Some(analysis) = document.analysis.clone() else { continue };
            if document.run.is_some()
                || document.checks.is_some()
                || has_errors(&analysis.spec.diagnostics)
            {
                continue;
            }
            let options = Options { cancelled: Arc::default(), ..self.options.clone() };
            document.run = Some(options.clone());
            let (path, post) = (path.clone(), self.post.clone());
            std::thread::spawn(move || {
                let checks = run_checks(&analysis, &options);
                _ = post.send(Event::Verified(Verified { path, options, checks }));
            });
        }
    }

    pub fn cancel_checks(&mut self) {
        self.documents.values_mut().for_each(Document::cancel);
    }

    /// Keeps a run's result, unless it was cancelled.
    pub fn accept(&mut self, Verified { path, options, checks }: Verified) -> bool {
        let document = self.documents.get_mut(&path).filter(|_| !options.is_cancelled());
        let Some(document) = document else { return false };
        (document.checks, document.is_published) = (Some(Arc::new(checks)), false);
        true
    }

    /// An open document goes by the URI that the editor gave it.
    pub fn uri(&self, path: &Path) -> String {
        self.documents.get(path).map_or_else(|| position::uri(path), |open| open.uri.clone())
    }

    pub fn location(&self, analysis: &Analysis, span: Span) -> Value {
        let path = match library_file(analysis, span.source) {
            Some(name) => {
                // Made only now, since editors often kill a server before it can tidy up.
                let make = || tempfile::Builder::new().prefix("tspec-std-").tempdir().ok();
                let Some(folder) = self.library.get_or_init(make) else { return Value::Null };
                let copy = folder.path().join(name);
                // If this fails, the editor says so on opening the copy.
                _ = std::fs::write(&copy, &analysis.spec.sources.get(span.source).text);
                copy
            }
            None => analysis.path(span.source),
        };
        json!({"uri": self.uri(&path), "range": analysis.range(span)})
    }
}

/// The file name of a source that is a `std` module.
pub(super) fn library_file(analysis: &Analysis, source: SourceId) -> Option<&str> {
    analysis.spec.sources.get(source).name.strip_prefix(LIBRARY_PREFIX)
}

fn run_checks(analysis: &Analysis, options: &Options) -> Checks {
    let mut checks = Checks::default();
    if analysis.spec.has_blocks() {
        match options
            .install(|| analysis.spec.suites_despite_errors(options, &mut checks.diagnostics))
        {
            Ok(suites) => checks.suites = suites,
            Err(problem) => checks.diagnostics.push(problem),
        }
    }
    tidy(&mut checks.diagnostics);
    checks
}
