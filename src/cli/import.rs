//! `tspec import`

use std::path::PathBuf;

use super::arguments::word;
use super::console::{Console, Outcome};
use crate::diagnostic::{Code, Sources};
use crate::draw::Picture;
use crate::emit::prose::{self, View};
use crate::import::{self, Format};
use crate::options::{Options, Word, words};
use crate::syntax::format::print;
use crate::text::Input;

const USAGE: Code = Code::failure("E0800");

words! {
    enum Emit {
        Text = "text",
        Json = "json",
        Xmi = "xmi",
        Svg = "svg",
        Dot = "dot",
        Mermaid = "mermaid",
    }
}

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// Another tool's file
    file: PathBuf,
    /// Its format; the default follows its extension
    #[arg(long, value_parser = word::<Format>())]
    from: Option<Format>,
    /// The spec as text or, for prose, what was understood
    #[arg(long, default_value = "text", value_parser = word::<Emit>())]
    emit: Emit,
    /// For prose: the sentences' trees, or the cause-effect graph
    #[arg(long, value_parser = word::<View>())]
    view: Option<View>,
    /// For a PICT or ACTS model: a table of rows that must appear
    #[arg(long, value_name = "FILE")]
    seed_rows: Option<PathBuf>,
    /// Write to this file
    #[arg(long, short)]
    output: Option<PathBuf>,
}

pub(super) fn run(arguments: Arguments, options: Options, console: &mut Console) -> Outcome {
    let path = &arguments.file;
    let format = arguments.from.or(Format::of(path)).ok_or_else(|| {
        let problem = USAGE.message(format!("the format of `{}` is not known", path.display()));
        problem.hint(format!("pass `--from` with {}", Format::choices()))
    })?;
    if format != Format::Prose && arguments.emit != Emit::Text {
        let problem = USAGE.message(format!("`--emit {}` is for prose", arguments.emit.word()));
        return Err(problem.hint("leave out `--emit`, or pass `--from prose`").into());
    }
    let options = Options { seed_rows: arguments.seed_rows, ..options };
    import::combinatorial::unused_seeds(&options, [Some(format)].into_iter())
        .map_or(Ok(()), Err)?;
    super::files::spare_inputs(
        arguments.output.as_deref(),
        options.seed_rows.iter().chain([path]),
    )?;
    let (mut sources, mut diagnostics) = (Sources::default(), Vec::new());
    if format != Format::Prose {
        let import = |input: &mut Input| import::import(format, input);
        let read = Input::read(path, &options, &mut sources, &mut diagnostics, import);
        let module = console.located(read, &sources)?;
        console.report(&diagnostics, &sources)?;
        return console.write(arguments.output.as_deref(), print(&module, None));
    }
    let read = Input::read(path, &options, &mut sources, &mut diagnostics, import::prose::read);
    let reading = console.located(read, &sources)?;
    console.report(&diagnostics, &sources)?;
    let draw =
        |picture| prose::drawing(&reading, arguments.view.unwrap_or(View::Graph)).render(picture);
    let text = match arguments.emit {
        Emit::Svg => draw(Picture::Svg)?,
        Emit::Dot => draw(Picture::Dot)?,
        Emit::Mermaid => draw(Picture::Mermaid)?,
        Emit::Text => print(&reading.module, None),
        Emit::Json => format!("{:#}\n", prose::json(&reading, &sources)),
        Emit::Xmi => prose::xmi(&reading, &sources, arguments.view),
    };
    console.write(arguments.output.as_deref(), text)?;
    console.say(reading.summary());
    Ok(())
}
