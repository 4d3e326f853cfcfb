//! Printing another tool's file as a spec.

use std::path::{Path, PathBuf};

use super::spec::Compiled;
use super::{Audience, Outcome, Spec};
use crate::diagnostic::{Code, Diagnostic, Severity, Sources, has_errors};
use crate::draw::Picture;
use crate::emit::prose;
pub(crate) use crate::emit::prose::View;
use crate::import;
pub(crate) use crate::import::Format;
use crate::load::{Buffers, load_as};
use crate::options::{Effort, Limit, Options, Word, words};
use crate::syntax::format::print;
use crate::text::Input;
use crate::verify;

const USAGE: Code = Code::failure("E0800");

/// How many configurations of an imported machine are listed before runs are searched for instead.
const GLANCE: u64 = 3000;

words! {
    /// All but `Text` are for prose.
    pub(crate) enum Emit {
        Text = "text",
        Json = "json",
        Xmi = "xmi",
        Svg = "svg",
        Dot = "dot",
        Mermaid = "mermaid",
    }
}

pub(crate) struct Request<'a> {
    /// At least one.
    pub paths: &'a [PathBuf],
    /// `None` to go by the file's extension.
    pub from: Option<Format>,
    pub emit: Emit,
    pub view: Option<View>,
}

pub(crate) struct Imported {
    pub text: String,
    /// For prose, how much of it was understood.
    pub summary: Option<String>,
}

pub(crate) fn import(
    Request { paths, from, emit, view }: Request,
    options: &Options,
    audience: &mut impl Audience,
) -> Outcome<Imported> {
    let format_of = |path: &PathBuf| {
        from.or(Format::of(path)).ok_or_else(|| {
            let problem = USAGE.message(format!("the format of `{}` is not known", path.display()));
            problem.hint(format!("pass `--from` with {}", Format::choices()))
        })
    };
    let (path, format) =
        (&paths[0], paths.iter().map(format_of).collect::<Result<Vec<_>, _>>()?[0]);
    if format != Format::Prose && emit != Emit::Text {
        let problem = USAGE.message(format!("`--emit {}` is for prose", emit.word()));
        return Err(problem.hint("leave out `--emit`, or pass `--from prose`").into());
    }
    import::combinatorial::unused_seeds(options, [Some(format)].into_iter()).map_or(Ok(()), Err)?;
    if format != Format::Prose || paths.len() > 1 {
        return Ok(Imported { text: spec(paths, from, options, audience)?, summary: None });
    }
    let mut sources = Sources::default();
    let reading = read_input(path, options, &mut sources, audience, import::prose::read)?;
    let draw = |picture| prose::drawing(&reading, view.unwrap_or(View::Graph)).render(picture);
    let text = match emit {
        Emit::Svg => draw(Picture::Svg)?,
        Emit::Dot => draw(Picture::Dot)?,
        Emit::Mermaid => draw(Picture::Mermaid)?,
        Emit::Text => print(&reading.module, None),
        Emit::Json => format!("{:#}\n", prose::json(&reading, &sources)),
        Emit::Xmi => prose::xmi(&reading, &sources, view),
    };
    Ok(Imported { text, summary: Some(reading.summary()) })
}

/// Only a spec in which `check` finds no error is printed. What no test can reach is named.
fn spec(
    paths: &[PathBuf],
    from: Option<Format>,
    options: &Options,
    audience: &mut impl Audience,
) -> Outcome<String> {
    if let Some(folder) = paths.iter().find(|path| options.world.is_folder(path)) {
        let problem = USAGE.message(format!("`{}` is a folder", folder.display()));
        return Err(problem.hint("name the file to import").into());
    }
    let mut diagnostics = Vec::new();
    let loaded = load_as(paths, from, &Buffers::new(), options, &mut diagnostics);
    audience.report(&diagnostics, &loaded.sources)?;
    let [module] = &loaded.modules[..] else {
        let problem = USAGE.message("these files do not make one spec");
        return Err(problem
            .hint("import each alone; only GraphWalker's files are joined, at their shared states")
            .into());
    };
    let text = print(&module.tree, None);
    let spec = Compiled::checked(loaded, Vec::new(), options).spec;
    // A glance keeps a large import quick. An error that it shows may be due to its own limits.
    let mut glance = Options { effort: Effort::Quick, ..options.clone() };
    glance.limits.insert(Limit::Configurations, options.limit(Limit::Configurations).min(GLANCE));
    let mut found = findings(&spec, &glance);
    if has_errors(&found) {
        found = findings(&spec, options);
    }
    audience.report(&found, &spec.sources)?;
    Ok(text)
}

/// The errors of a spec, and the warnings that say why some part of it has no test.
fn findings(spec: &Spec, options: &Options) -> Vec<Diagnostic> {
    let mut found = spec.diagnostics.clone();
    if !has_errors(&found) {
        verify::verify(spec.job(options), &mut found);
    }
    found.retain(|it| {
        it.code.severity == Severity::Error || verify::machine::UNTESTED.contains(&it.code)
    });
    found
}

fn read_input<T>(
    path: &Path,
    options: &Options,
    sources: &mut Sources,
    audience: &mut impl Audience,
    reader: impl FnOnce(&mut Input) -> T,
) -> Outcome<T> {
    let mut diagnostics = Vec::new();
    let read = Input::read(path, options, sources, &mut diagnostics, reader);
    audience.report(&diagnostics, sources)?;
    audience.located(read, sources)
}
