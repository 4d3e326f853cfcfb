//! `tspec graph`

use std::path::PathBuf;

use super::arguments::{Generation, word};
use super::console::{Console, Outcome};
use crate::diagnostic::{Code, listed};
use crate::draw::Picture;
use crate::emit::graph::{causes, machine};
use crate::import::Format;
use crate::model::ActionId;
use crate::options::Options;
use crate::{generate, verify};

const NO_SUBJECT: Code = Code::failure("E0805");

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// Spec files, folders of them, or files that `import` reads
    #[arg(required = true, value_name = "SPEC")]
    specs: Vec<PathBuf>,
    /// The default follows the extension of `--output`, and is otherwise svg
    #[arg(long, value_name = "FORMAT", value_parser = word::<Picture>())]
    emit: Option<Picture>,
    /// Write to this file
    #[arg(long, short, value_name = "PATH")]
    output: Option<PathBuf>,
    #[command(flatten)]
    generation: Generation,
}

pub(super) fn run(arguments: Arguments, options: Options, console: &mut Console) -> Outcome {
    let options = arguments.generation.apply(options);
    let output = arguments.output.as_deref();
    let spec = console.load(&arguments.specs, &options)?;
    let (job, model) = (spec.job(&options), &spec.model);
    let actions = model.actions.iter().enumerate();
    let actions = actions.filter(|(_, action)| !action.requirements.is_empty());
    let (ids, actions): (Vec<_>, Vec<_>) = actions.map(|(id, found)| (id, &found.header)).unzip();
    let headers = model.machines.iter().map(|block| &block.header).chain(actions);
    let names: Vec<_> = headers.map(|header| header.name.as_str()).collect();
    let selected: Vec<_> = (0..names.len()).filter(|&at| options.selects(names[at])).collect();
    let [index] = selected[..] else {
        let problem = match (selected.len(), names.len()) {
            (_, 0) => NO_SUBJECT
                .message("the spec has nothing to draw")
                .hint("a picture is of a machine, or of an action that has requirements"),
            _ => NO_SUBJECT
                .message("a picture is of exactly one machine or action")
                .hint(format!("pass `--only` with {}", listed(&names, "or"))),
        };
        return Err(problem.into());
    };

    let drawing = match model.machines.get(index) {
        None => causes::draw(model, ActionId(ids[index - model.machines.len()])),
        Some(block) => {
            let mut diagnostics = Vec::new();
            let reach = verify::machine::reach(job, block, &mut diagnostics);
            // A machine with a mistake is still drawn, with no marks: the picture helps to find it.
            _ = console.report(&diagnostics, job.sources);
            let only = Options { only: vec![block.header.name.clone()], ..options.clone() };
            let generate = |_| generate::generate(spec.job(&only), &mut Vec::new());
            let suites = reach.as_ref().map(generate).unwrap_or_default();
            machine::draw(job, block, reach.as_ref(), suites.first())
        }
    };
    let by_extension = match output.and_then(Format::of) {
        Some(Format::Dot) => Picture::Dot,
        Some(Format::Mermaid) => Picture::Mermaid,
        _ => Picture::Svg,
    };
    console.write(output, drawing.render(arguments.emit.unwrap_or(by_extension))?)
}
