//! Paths to syntax trees: folders, `use`, the standard library, imported formats and an editor's buffers.

pub(crate) mod library;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::diagnostic::{Code, Diagnostic, Origin, SourceId, Sources, Span, listed};
use crate::host::{UNREADABLE, read_text, unreadable};
use crate::import::{self, Format};
use crate::options::Options;
use crate::syntax::{self, Item, LogMember, Module, Name, Use};
use crate::text::Input;

const NO_SUCH_MODULE: Code = Code::error("E0110");
const CYCLIC_USE: Code = Code::error("E0111");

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
    load_as(paths, None, buffers, options, diagnostics)
}

/// `from` is the format of every file, if their extensions are not to tell.
pub(crate) fn load_as(
    paths: &[PathBuf],
    from: Option<Format>,
    buffers: &Buffers,
    options: &Options,
    diagnostics: &mut Vec<Diagnostic>,
) -> Loaded {
    let mut loader = Loader {
        from,
        buffers,
        options,
        diagnostics,
        loaded: Loaded::default(),
        known: BTreeMap::new(),
        depth: 0,
    };
    loader.join_models(paths);
    for path in paths {
        match spec_files(path, options) {
            Ok(files) => files.iter().for_each(|file| _ = loader.file(file, None)),
            Err(problem) => loader.diagnostics.push(problem),
        }
    }
    let formats = paths.iter().map(|path| from.or(Format::of(path)));
    loader.diagnostics.extend(import::combinatorial::unused_seeds(options, formats));
    loader.loaded
}

/// The path itself, or for a folder every `.tspec` file below it that is not hidden.
pub(crate) fn spec_files(path: &Path, options: &Options) -> Result<Vec<PathBuf>, Diagnostic> {
    let world = &options.world;
    if !world.is_folder(path) {
        return Ok(vec![path.to_owned()]);
    }
    let is_shown = |entry: &PathBuf| {
        entry.file_name().is_some_and(|name| !name.as_encoded_bytes().starts_with(b"."))
    };
    let (mut files, mut folders) = (Vec::new(), vec![path.to_owned()]);
    while let Some(folder) = folders.pop() {
        let entries = world.list(&folder).map_err(|error| unreadable(&folder, &error, options))?;
        for entry in entries.into_iter().filter(is_shown) {
            if world.is_folder(&entry) {
                // A link may lead back to a folder above it.
                folders.extend((!world.is_link(&entry)).then_some(entry));
            } else if entry.extension().is_some_and(|it| it.eq_ignore_ascii_case("tspec")) {
                files.push(entry);
            }
        }
    }
    files.sort();
    if files.is_empty() {
        let problem =
            UNREADABLE.message(format!("there is no `.tspec` file in `{}`", path.display()));
        return Err(problem.hint("name a spec, or start one with `tspec init`"));
    }
    Ok(files)
}

/// A problem with a whole file is shown at the line that names the file.
fn placed(problem: Diagnostic, used_at: Option<Span>) -> Diagnostic {
    match used_at {
        Some(span) if problem.labels.is_empty() => problem.label(span, "named here"),
        _ => problem,
    }
}

#[derive(Clone, Copy)]
enum Progress {
    Loading,
    Loaded(usize),
    Failed,
}

struct Loader<'a> {
    from: Option<Format>,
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
        let key = self.options.world.canonical(path);
        let buffer = self.buffers.get(path).or_else(|| self.buffers.get(&key));
        self.once(key, used_at, |loader| {
            let tree = match (buffer, loader.from.or(Format::of(path))) {
                (Some(text), None) => {
                    let source =
                        loader.loaded.sources.add(path.display().to_string(), text.clone());
                    loader.parse(source)
                }
                (_, Some(format)) => {
                    loader.with_input(path, used_at, |input| import::import(format, input))?
                }
                (None, None) => {
                    let read = read_text(path, loader.options, &mut loader.loaded.sources);
                    let source = loader.or_report(read, used_at)?;
                    loader.parse(source)
                }
            };
            Some(loader.module(tree, path.parent().unwrap_or(Path::new(""))))
        })
    }

    /// GraphWalker's files that share states are one module, under each of their paths.
    fn join_models(&mut self, paths: &[PathBuf]) {
        let world = &self.options.world;
        let mut models = indexmap::IndexMap::new();
        for path in paths {
            let format = self.from.or(Format::of(path));
            let key = world.canonical(path);
            if matches!(format, Some(Format::GraphWalker | Format::GraphMl))
                && !self.known.contains_key(&key)
            {
                models.entry(key).or_insert(path.as_path());
            }
        }
        for group in import::diagram::joined(&Vec::from_iter(models.into_values()), self.options) {
            let import = |input: &mut Input| {
                import::diagram::import(Format::GraphWalker, input, &group[1..])
            };
            let tree = self.with_input(group[0], None, import);
            let progress = tree
                .map_or(Progress::Failed, |it| Progress::Loaded(self.module(it, Path::new(""))));
            self.known.extend(group.iter().map(|path| (world.canonical(path), progress)));
        }
    }

    fn or_report<T>(&mut self, read: Result<T, Diagnostic>, used_at: Option<Span>) -> Option<T> {
        let located = |problem: Diagnostic| match problem.code {
            UNREADABLE if used_at.is_some() => {
                placed(Diagnostic { code: NO_SUCH_MODULE, ..problem }, used_at)
            }
            _ => placed(problem, used_at),
        };
        read.map_err(|problem| self.diagnostics.push(located(problem))).ok()
    }

    fn with_input<T>(
        &mut self,
        path: &Path,
        used_at: Option<Span>,
        import: impl FnOnce(&mut Input) -> T,
    ) -> Option<T> {
        let mut found = Vec::new();
        let read = Input::read(path, self.options, &mut self.loaded.sources, &mut found, import);
        self.diagnostics.extend(found.into_iter().map(|problem| placed(problem, used_at)));
        self.or_report(read, used_at)
    }

    fn parse(&mut self, source: SourceId) -> Module {
        syntax::parse(&self.loaded.sources.get(source).text, source, self.diagnostics)
    }

    /// Loads what a tree names, relative to `folder`, and then adds it.
    fn module(&mut self, mut tree: Module, folder: &Path) -> usize {
        let (mut imports, mut is_incomplete) = (Vec::new(), false);
        let used = tree.items.iter().filter_map(|item| match &item.kind {
            Item::Use(Use::File(path)) => Some(folder.join(&path.text)),
            _ => None,
        });
        self.join_models(&Vec::from_iter(used));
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
            loader.loaded.sources.set_origin(source, Origin::Library { used_at: whole });
            let tree = loader.parse(source);
            Some(loader.module(tree, Path::new("")))
        })?;
        Some(Import { module, only })
    }
}
