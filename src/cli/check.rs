//! `tspec check`

use std::path::PathBuf;

use serde_json::{Map, Value, json};

use super::arguments::word;
use super::console::{Console, Outcome};
use crate::api::Spec;
use crate::diagnostic::{Diagnostic, counted, has_errors, render_json, tidy};
use crate::emit;
use crate::load::Buffers;
use crate::options::{Effort, Options, Word, words};
use crate::verify::{Finding, verify};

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
    let spec = Spec::compile(&arguments.specs, &Buffers::new(), &options);
    let mut diagnostics = spec.diagnostics.clone();
    let mut findings = Vec::new();
    if !has_errors(&diagnostics) {
        diagnostics.extend(spec.unknown_selection(&options));
        findings = verify(spec.job(&options), &mut diagnostics);
    }
    tidy(&mut diagnostics);

    if arguments.emit != Format::Text {
        console.weigh(&diagnostics);
        let described = render_json(&diagnostics, &spec.sources);
        let blocks: Value = findings.iter().map(as_json).collect();
        let document = match arguments.emit {
            Format::Sarif => {
                let mut sarif = emit::annotations::Sarif::default();
                diagnostics.iter().for_each(|it| sarif.add(it, &spec.sources, console.subject()));
                sarif.document()
            }
            _ => json!({"format": emit::json::FORMAT, "diagnostics": described, "blocks": blocks}),
        };
        return console.write(None, emit::json::pretty(&document));
    }
    let outcome = console.report(&diagnostics, &spec.sources);
    findings.iter().for_each(|finding| console.say(as_text(finding)));
    console.say(tally(&diagnostics));
    outcome
}

fn as_text(finding: &Finding) -> String {
    let counts: Vec<_> = finding.counts.iter().map(|&(noun, count)| counted(count, noun)).collect();
    let notes: String = finding.notes.iter().map(|note| format!("\n  {note}")).collect();
    format!("{}: {}{notes}", finding.name, counts.join(", "))
}

fn as_json(finding: &Finding) -> Value {
    let counts = finding
        .counts
        .iter()
        .map(|&(noun, count)| (format!("{}s", noun.replace(' ', "_")), count.into()));
    json!({"name": finding.name, "kind": finding.kind.word(), "counts": counts.collect::<Map<_, _>>(), "notes": finding.notes})
}

fn tally(diagnostics: &[Diagnostic]) -> String {
    let warnings = diagnostics.iter().filter(|diagnostic| diagnostic.is_warning()).count();
    match (diagnostics.len() - warnings, warnings) {
        (0, 0) => "no problems found".to_owned(),
        (0, _) => counted(warnings, "warning"),
        (errors, 0) => counted(errors, "error"),
        (errors, _) => format!("{} and {}", counted(errors, "error"), counted(warnings, "warning")),
    }
}
