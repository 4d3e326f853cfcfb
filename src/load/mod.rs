//! Paths to syntax trees: folders, `use`, the standard library, imported formats and an editor's buffers.

pub(crate) mod library;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::diagnostic::{Code, Diagnostic, SourceId, Sources, Span, listed};
use crate::host::{UNREADABLE, read_file, unreadable};
use crate::import::{self, Format};
use crate::options::Options;
use crate::syntax::{self, Item, LogMember, Module, Name, Use};
use crate::text::Input;

const NO_SUCH_MODULE: Code = Code::error("E0110");
const CYCLIC_USE: Code = Code::error("E0111");
const NOT_UTF8: Code = Code::error("E0112");

/// Files are loaded by recursion, and each sees the names of all below it.
const DEEPEST_USE: usize = 200;

/// Texts that stand in for the files at these paths.
pub(crate) type Buffers = BTreeMap<PathBuf, String>;

#[derive(Default)]
pub(crate) struct Loaded {
    pub sources: Sources,
    /// Each after the modules that it uses.
    pub modules: Vec<LoadedModule>,
}

pub(crate) struct LoadedModule {
    pub tree: Module,
    pub imports: Vec<Import>,
    /// Something that it names could not be loaded, so an unknown name may be no mistake.
    pub is_incomplete: bool,
}

pub(crate) struct Import {
    pub module: usize,
    /// The one name brought in, if not all.
    pub only: Option<Name>,
}

pub(crate) fn load(
    paths: &[PathBuf],
    buffers: &Buffers,
    options: &Options,
    diagnostics: &mut Vec<Diagnostic>,
) -> Loaded {
    let mut loader = Loader {
        buffers,
        options,
        diagnostics,
        loaded: Loaded::default(),
        known: BTreeMap::new(),
        depth: 0,
    };
    for path in paths {
        match spec_files(path) {
            Ok(files) => files.iter().for_each(|file| _ = loader.file(file, None)),
            Err(problem) => loader.diagnostics.push(problem),
        }
    }
    let formats = paths.iter().map(|path| Format::of(path));
    loader.diagnostics.extend(import::combinatorial::unused_seeds(options, formats));
    loader.loaded
}

/// The path itself, or for a folder every `.tspec` file below it that is not hidden.
pub(crate) fn spec_files(path: &Path) -> Result<Vec<PathBuf>, Diagnostic> {
    if !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let is_shown = |entry: &walkdir::DirEntry| {
        entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".")
    };
    let mut files = Vec::new();
    for entry in walkdir::WalkDir::new(path).sort_by_file_name().into_iter().filter_entry(is_shown)
    {
        let file = entry.map_err(|error| unreadable(path, &error.into()))?.into_path();
        if file.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("tspec"))
            && !file.is_dir()
        {
            files.push(file);
        }
    }
    if files.is_empty() {
        let problem =
            UNREADABLE.message(format!("there is no `.tspec` file in `{}`", path.display()));
        return Err(problem.hint("name a spec, or start one with `tspec init`"));
    }
    Ok(files)
}

/// Makes the bytes of a spec a source. Text that is not UTF-8 or UTF-16 is an error.
pub(crate) fn decode(
    path: &Path,
    bytes: &[u8],
    sources: &mut Sources,
) -> Result<SourceId, Diagnostic> {
    let (text, _, is_damaged) = encoding_rs::UTF_8.decode(bytes);
    let first_damage =
        text.find(char::REPLACEMENT_CHARACTER).filter(|_| is_damaged).or_else(|| text.find('\0'));
    let source = sources.add(path.display().to_string(), text.into_owned());
    let Some(start) = first_damage else { return Ok(source) };
    let problem = NOT_UTF8.at(Span::new(source, start..start), "this file is not UTF-8");
    Err(problem.here("the first byte that could not be read").hint("save the file as UTF-8"))
}

#[derive(Clone, Copy)]
enum Progress {
    Loading,
    Loaded(usize),
    Failed,
}

struct Loader<'a> {
    buffers: &'a Buffers,
    options: &'a Options,
    diagnostics: &'a mut Vec<Diagnostic>,
    loaded: Loaded,
    known: BTreeMap<PathBuf, Progress>,
    /// How many modules are being loaded.
    depth: usize,
}

impl Loader<'_> {
    /// Loads a module once. `used_at` is the `use` that asks for it.
    fn once(
        &mut self,
        key: PathBuf,
        used_at: Option<Span>,
        read: impl FnOnce(&mut Self) -> Option<usize>,
    ) -> Option<usize> {
        match self.known.get(&key) {
            Some(Progress::Loaded(index)) => return Some(*index),
            Some(Progress::Failed) => return None,
            Some(Progress::Loading) => {
                let problem = CYCLIC_USE
                    .at(used_at?, "these files use each other")
                    .here("this leads back here");
                self.diagnostics.push(problem.hint("move what they share into a third file"));
                return None;
            }
            None if self.depth > DEEPEST_USE => {
                let message = format!("`use` leads through over {DEEPEST_USE} files to here");
                let problem = CYCLIC_USE.at(used_at?, message);
                self.diagnostics.push(problem.hint("let one file use the others directly"));
                return None;
            }
            None => {}
        }
        self.known.insert(key.clone(), Progress::Loading);
        self.depth += 1;
        let index = read(self);
        self.depth -= 1;
        self.known.insert(key, index.map_or(Progress::Failed, Progress::Loaded));
        index
    }

    fn file(&mut self, path: &Path, used_at: Option<Span>) -> Option<usize> {
        let key = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let buffer = self.buffers.get(path).or_else(|| self.buffers.get(&key));
        self.once(key, used_at, |loader| {
            let tree = match (buffer, Format::of(path)) {
                (Some(text), None) => {
                    let source =
                        loader.loaded.sources.add(path.display().to_string(), text.clone());
                    loader.parse(source)
                }
                (_, Some(format)) => {
                    loader.with_input(path, used_at, |input| import::import(format, input))?
                }
                (None, None) => {
                    let bytes = loader.read(path, used_at)?;
                    let decoded = decode(path, &bytes, &mut loader.loaded.sources);
                    let source =
                        decoded.map_err(|problem| loader.diagnostics.push(problem)).ok()?;
                    loader.parse(source)
                }
            };
            Some(loader.module(tree, path.parent().unwrap_or(Path::new(""))))
        })
    }

    fn read(&mut self, path: &Path, used_at: Option<Span>) -> Option<Vec<u8>> {
        let located = |problem: Diagnostic| match used_at {
            Some(span) if problem.code == UNREADABLE => {
                Diagnostic { code: NO_SUCH_MODULE, ..problem.label(span, "named here") }
            }
            _ => problem,
        };
        read_file(path, self.options)
            .map_err(|problem| self.diagnostics.push(located(problem)))
            .ok()
    }

    fn with_input<T>(
        &mut self,
        path: &Path,
        used_at: Option<Span>,
        import: impl FnOnce(&mut Input) -> T,
    ) -> Option<T> {
        let bytes = &self.read(path, used_at)?;
        let (sources, diagnostics) = (&mut self.loaded.sources, &mut *self.diagnostics);
        Some(import(&mut Input { path, bytes, options: self.options, sources, diagnostics }))
    }

    fn parse(&mut self, source: SourceId) -> Module {
        syntax::parse(&self.loaded.sources.get(source).text, source, self.diagnostics)
    }

    /// Loads what a tree names, relative to `folder`, and then adds it.
    fn module(&mut self, mut tree: Module, folder: &Path) -> usize {
        let (mut imports, mut is_incomplete) = (Vec::new(), false);
        for item in &mut tree.items {
            match &mut item.kind {
                Item::Use(used) => {
                    let import = match used {
                        Use::File(path) => {
                            let module = self.file(&folder.join(&path.text), Some(path.span));
                            module.map(|module| Import { module, only: None })
                        }
                        Use::Path(path) => self.library_module(path),
                    };
                    is_incomplete |= import.is_none();
                    imports.extend(import);
                }
                Item::Log { members, .. } => {
                    for member in members {
                        let LogMember::Dbc { path, events } = &mut member.kind else { continue };
                        let found = self.with_input(
                            &folder.join(&path.text),
                            Some(path.span),
                            import::dbc::events,
                        );
                        is_incomplete |= found.is_none();
                        *events = found.unwrap_or_default();
                    }
                }
                _ => {}
            }
        }
        self.loaded.modules.push(LoadedModule { tree, imports, is_incomplete });
        self.loaded.modules.len() - 1
    }

    fn library_module(&mut self, path: &[Name]) -> Option<Import> {
        let whole = path[0].span.to(path[path.len() - 1].span);
        let names = || library::MODULES.iter().map(|(name, _)| *name);
        let (name, only) = match path {
            [root, name, rest @ ..] if root.text == "std" && rest.len() <= 1 => {
                (name, rest.first().cloned())
            }
            _ => {
                let problem = NO_SUCH_MODULE
                    .at(whole, "expected `std.MODULE`, `std.MODULE.NAME` or a file in quotes");
                let file = format!("\"{}.tspec\"", path[0].text);
                self.diagnostics.push(problem.fix(
                    format!("for a file of your own, write `use {file}`"),
                    whole,
                    file,
                ));
                return None;
            }
        };
        let Some((_, text)) = library::MODULES.iter().find(|(known, _)| *known == name.text) else {
            let problem =
                NO_SUCH_MODULE.at(name.span, format!("`std` has no module `{}`", name.text));
            let known = format!("its modules are {}", listed(names(), "and"));
            self.diagnostics.push(problem.suggest(name.span, &name.text, names(), known));
            return None;
        };
        let label = format!("{}{}.tspec", library::PREFIX, name.text);
        let module = self.once(label.clone().into(), Some(whole), |loader| {
            let source = loader.loaded.sources.add(label, text.to_string());
            let tree = loader.parse(source);
            Some(loader.module(tree, Path::new("")))
        })?;
        Some(Import { module, only })
    }
}
