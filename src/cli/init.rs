//! `tspec init`

use std::path::PathBuf;

use super::console::Console;
use super::files;
use crate::api::Outcome;

const STARTER: &str = include_str!("../../stdlib/templates/starter.tspec");

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// The folder to start in, or the name of the spec file
    #[arg(default_value = "spec.tspec")]
    path: PathBuf,
}

pub(super) fn run(Arguments { mut path }: Arguments, console: &mut Console) -> Outcome {
    if path.extension().is_none_or(|extension| extension != "tspec") {
        path.push("spec.tspec");
    }
    if !files::create(&path, STARTER.as_bytes())? {
        return Err(files::not_ours(&path).into());
    }
    let (spec, tests) = (path.display(), path.with_file_name("tests"));
    console.say(format!("wrote {spec}; next:\n  tspec check {spec}\n  tspec gen {spec}\n  tspec gen {spec} --emit pytest -o {}/", tests.display()));
    Ok(())
}
