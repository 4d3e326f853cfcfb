//! `tspec gen`

use std::path::{Path, PathBuf};

use super::arguments::{Generation, format_of, word};
use super::console::Console;
use super::files;
use crate::api::folder::Plan;
use crate::api::generate::{Format, Product, Request, Templates, generate};
use crate::api::{Audience, Outcome};
use crate::diagnostic::{Diagnostic, Sources, Undecided};
use crate::options::Options;

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// Spec files, folders of them, or files that `import` reads
    #[arg(required = true, value_name = "SPEC")]
    specs: Vec<PathBuf>,
    /// What to write; the default follows the extension of `--output`, and is otherwise text
    #[arg(long, value_name = "FORMAT", value_parser = word::<Format>())]
    emit: Option<Format>,
    /// A file; or a folder (it exists, or ends in /), in which each suite gets a file
    #[arg(long, short, value_name = "PATH")]
    output: Option<PathBuf>,
    /// A Jinja template for each suite's file, or a folder of templates to use in place of the built-in ones
    #[arg(long, value_name = "PATH")]
    template: Option<PathBuf>,
    /// Write nothing; list how the output differs from what is there, and exit with 1 if it does
    #[arg(long, requires = "output", conflicts_with = "accept")]
    check: bool,
    /// Minimise again, instead of keeping the tests in the folder's lock file
    #[arg(long, requires = "output")]
    fresh: bool,
    /// Accept the new wording of this requirement, or of all; may be repeated
    #[arg(long, value_name = "ID", requires = "output", value_delimiter = ',')]
    accept: Vec<String>,
    #[command(flatten)]
    generation: Generation,
}

pub(super) fn run(arguments: Arguments, options: Options, console: &mut Console) -> Outcome {
    let Arguments { specs, emit, output, template, check, fresh, accept, generation } = arguments;
    let options = generation.apply(options);
    let format = format_of(emit, output.as_deref()).unwrap_or(Format::Text);
    let output = output.as_deref().filter(|path| *path != Path::new("-"));
    let templates = Templates::read(template.as_deref(), format, &options, console)?;
    let spec = console.load(&specs, &options)?;
    files::spare_inputs(output, templates.files())?;

    let request = Request { format, output, templates, is_fresh: fresh, accepted: &accept };
    let generated = generate(&spec, &request, &options, console)?;
    match generated.product {
        Product::Folder(plan) => {
            console.show(&plan.warnings(), &Sources::default());
            match check {
                true => list_differences(&plan.differences(), plan.has_work(), console)?,
                false => apply(&plan, &options, console)?,
            }
        }
        Product::File { contents, is_current, is_users } => match output {
            Some(path) if check => {
                let stale = (!is_current).then(|| format!("stale file {}", path.display()));
                list_differences(stale.as_slice(), true, console)?;
            }
            Some(path) if is_users => return Err(files::not_ours(path).into()),
            _ => console.write(output, contents)?,
        },
    }
    generated.suites.iter().for_each(|suite| console.say(suite));
    generated.note.into_iter().for_each(|note| console.say(format!("note: {note}")));
    console.tally().merge(&generated.undecided);
    if check {
        console.tally().add_as(Undecided::Untested, "suspect requirement", generated.suspects);
    }
    Ok(())
}

fn list_differences(lines: &[String], can_mend: bool, console: &mut Console) -> Outcome {
    if !lines.is_empty() {
        console.finding();
        console.write(None, lines.join("\n") + "\n")?;
        console.say(match can_mend {
            true => "the output is out of date: run this again without `--check`",
            false => "the folder holds generated files that its lock file does not list",
        });
    }
    Ok(())
}

/// Nothing changes unless every file can be written, and no other run has got there first.
fn apply(plan: &Plan, options: &Options, console: &Console) -> Result<(), Diagnostic> {
    if !plan.has_work() && plan.skeletons.is_empty() {
        return Ok(());
    }
    files::exclusively(&plan.folder, || {
        if plan.is_overtaken(options) {
            return Err(files::overtaken(&plan.folder));
        }
        if let Some(path) = plan.obstacles.first() {
            let problem = files::not_ours(path);
            return Err(problem.note("tspec did not write it, or it has been edited since"));
        }
        let all = plan.skeletons.iter().chain(&plan.writes);
        files::replace_all(all.map(|file| (file.path.as_path(), file.contents.as_slice())))?;
        for file in &plan.skeletons {
            console.say(format!("wrote {}: fill it in, it is yours", file.path.display()));
        }
        for path in &plan.orphans {
            std::fs::remove_file(path).map_err(|error| files::unwritable(path, &error))?;
            console.say(format!("removed {}", path.display()));
        }
        Ok(())
    })
}
