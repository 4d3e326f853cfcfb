//! `tspec explain`

use crate::api::Outcome;
use crate::cli::console::Console;
use crate::diagnostic::Code;

const NO_SUCH_CODE: Code = Code::failure("E1201");

/// The pages of `docs/diagnostics`, end to end.
const PAGES: &str = include_str!(concat!(env!("OUT_DIR"), "/explanations.md"));

#[derive(clap::Args)]
pub(in crate::cli) struct Arguments {
    /// A code such as E0201; without one, all are listed
    code: Option<String>,
}

pub(super) fn run(arguments: Arguments, console: &mut Console) -> Outcome {
    let sections = PAGES.split("\n## ").skip(1).filter_map(|section| section.split("\n# ").next());
    let Some(code) = arguments.code else {
        let mut titles: Vec<_> = sections.filter_map(|section| section.lines().next()).collect();
        titles.sort_by_key(|title| title.get(1..));
        return console.write(None, titles.join("\n") + "\n");
    };
    let heading = format!("{}:", code.trim().to_uppercase());
    let section = sections.into_iter().find(|section| section.starts_with(&heading));
    let section = section.ok_or_else(|| {
        let problem = NO_SUCH_CODE.message(format!("no diagnostic has the code `{code}`"));
        problem.hint("`tspec explain` lists them all")
    })?;
    console.write(None, format!("{}\n", section.trim_end()))
}
