//! Model to suites. Each generator first reports all that `verify` would of its block.

pub(crate) mod builder;
pub(crate) mod factors;
mod identity;
pub(crate) mod machine;
pub(crate) mod requirements;
mod written;

pub(crate) use identity::{finish, short_hash};

use crate::diagnostic::{Code, Diagnostic};
use crate::model::{Block, Header, Job};
use crate::suite::Suite;

const SAME_NAME: Code = Code::error("E0305");
const NO_SUITES: Code = Code::warning("W0301");

pub(crate) fn generate(job: Job, diagnostics: &mut Vec<Diagnostic>) -> Vec<Suite> {
    let model = job.model;
    let blocks = job.blocks();
    if blocks.is_empty() {
        let problem = NO_SUITES.message("there is nothing to generate tests from");
        diagnostics.push(problem.hint(
            "add a `machine`, `factors` or `suite` block, or a requirement with `for` and `then`",
        ));
    }
    // Files that do not use each other may repeat a name, but their tests share one driver and one folder.
    require_distinct(blocks.iter().map(|block| block.header(model)), "suites", diagnostics);
    require_distinct(model.actions.iter().map(|action| &action.header), "actions", diagnostics);
    require_distinct(
        model.observations.iter().map(|observation| &observation.header),
        "observations",
        diagnostics,
    );

    let mut suites: Vec<_> =
        job.each_block(&blocks, diagnostics, |block, diagnostics| match block {
            Block::Machine(block) => machine::generate(job, block, diagnostics),
            Block::Factors(block) => factors::generate(job, block, diagnostics),
            Block::Requirements(action) => requirements::generate(job, action, diagnostics),
            Block::Written(block) => {
                written::generate(model, block).map_err(|problem| diagnostics.push(problem)).ok()
            }
        });
    suites.iter_mut().for_each(|suite| finish(model, suite));
    suites
}

fn require_distinct<'a>(
    headers: impl Iterator<Item = &'a Header>,
    noun: &str,
    diagnostics: &mut Vec<Diagnostic>,
) {
    let mut seen = rustc_hash::FxHashMap::default();
    for header in headers {
        if let Some(first) = seen.insert(&header.name, header.span) {
            let problem =
                SAME_NAME.at(header.span, format!("two {noun} are named `{}`", header.name));
            diagnostics.push(
                problem
                    .label(first, "the other")
                    .hint("rename one, or generate from each file on its own"),
            );
        }
    }
}
