//! `tspec check`

use std::path::PathBuf;

use super::arguments::word;
use super::console::Console;
use crate::api::check::Examination;
use crate::api::{Audience, Outcome};
use crate::options::{Effort, Options, words};

words! {
    enum Format {
        Text = "text",
        Json = "json",
        Sarif = "sarif",
    }
}

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// Spec files, folders of them, or files that `import` reads
    #[arg(required = true, value_name = "SPEC")]
    specs: Vec<PathBuf>,
    /// With json or sarif, the diagnostics are a document on standard output
    #[arg(long, value_name = "FORMAT", default_value = "text", value_parser = word::<Format>())]
    emit: Format,
    /// Verify only the block of this name; may be repeated
    #[arg(long, value_name = "NAME")]
    only: Vec<String>,
    /// How hard the solver tries
    #[arg(long, default_value = "normal", value_parser = word::<Effort>())]
    effort: Effort,
}

pub(super) fn run(arguments: Arguments, options: Options, console: &mut Console) -> Outcome {
    let options = Options { only: arguments.only, effort: arguments.effort, ..options };
    let found = Examination::of(&arguments.specs, &options);
    let document = match arguments.emit {
        Format::Json => found.json(),
        Format::Sarif => found.sarif(console.subject()),
        Format::Text => {
            let outcome = console.report(&found.diagnostics, &found.sources);
            console.say(found.summary());
            return outcome;
        }
    };
    console.weigh(&found.diagnostics);
    console.write(None, document)
}
