//! Drawing a machine, or an action's cause-effect graph.

use std::path::Path;

use super::{Audience, Outcome, Spec};
use crate::diagnostic::{Code, listed};
pub(crate) use crate::draw::Picture;
use crate::emit::graph::{causes, machine};
use crate::import::Format;
use crate::model::ActionId;
use crate::options::Options;
use crate::verify;

const NO_SUBJECT: Code = Code::failure("E0805");

/// The kind of picture that a file's extension asks for.
pub(crate) fn picture_for(output: Option<&Path>) -> Picture {
    match output.and_then(Format::of) {
        Some(Format::Dot) => Picture::Dot,
        Some(Format::Mermaid) => Picture::Mermaid,
        _ => Picture::Svg,
    }
}

/// Draws the one machine or action that the options select.
pub(crate) fn draw(
    spec: &Spec,
    picture: Picture,
    options: &Options,
    audience: &mut impl Audience,
) -> Outcome<String> {
    let (job, model) = (spec.job(options), &spec.model);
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
            audience.show(&diagnostics, job.sources);
            let only = Options { only: vec![block.header.name.clone()], ..options.clone() };
            let generate = |_| spec.suites_despite_errors(&only, &mut Vec::new());
            let suites = reach.as_ref().map(generate).unwrap_or_default();
            machine::draw(job, block, reach.as_ref(), suites.first())
        }
    };
    Ok(drawing.render(picture)?)
}
