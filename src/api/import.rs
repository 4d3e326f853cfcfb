//! Printing another tool's file as a spec.

use std::path::Path;

use super::{Audience, Outcome};
use crate::diagnostic::{Code, Sources};
use crate::draw::Picture;
use crate::emit::prose;
pub(crate) use crate::emit::prose::View;
use crate::import;
pub(crate) use crate::import::Format;
use crate::options::{Options, Word, words};
use crate::syntax::format::print;
use crate::text::Input;

const USAGE: Code = Code::failure("E0800");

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
    pub path: &'a Path,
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
    Request { path, from, emit, view }: Request,
    options: &Options,
    audience: &mut impl Audience,
) -> Outcome<Imported> {
    let format = from.or(Format::of(path)).ok_or_else(|| {
        let problem = USAGE.message(format!("the format of `{}` is not known", path.display()));
        problem.hint(format!("pass `--from` with {}", Format::choices()))
    })?;
    if format != Format::Prose && emit != Emit::Text {
        let problem = USAGE.message(format!("`--emit {}` is for prose", emit.word()));
        return Err(problem.hint("leave out `--emit`, or pass `--from prose`").into());
    }
    import::combinatorial::unused_seeds(options, [Some(format)].into_iter()).map_or(Ok(()), Err)?;
    let mut sources = Sources::default();
    if format != Format::Prose {
        let read = |input: &mut Input| import::import(format, input);
        let module = read_input(path, options, &mut sources, audience, read)?;
        return Ok(Imported { text: print(&module, None), summary: None });
    }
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
