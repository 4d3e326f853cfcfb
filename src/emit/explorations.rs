//! What explorations came to, as text for people, JSON for programs, and JUnit XML for CI servers.

use serde_json::{Value as Json, json};

use super::junit::{self, Case};
use super::results::element;
use super::written::suite_block;
use super::{json, verdicts};
use crate::diagnostic::counted;
use crate::model::Job;
use crate::options::Word;
use crate::results::{FORMAT, Provenance};
use crate::run::{Exploration, Settings};
use crate::suite::{Fingerprints, Outcome};
use crate::text::is_invisible;

/// Enough to show the kind of thing that is open; the JSON has them all.
const SHOWN: usize = 5;

fn block(job: Job, exploration: &Exploration) -> Option<String> {
    suite_block(job.model, &exploration.name, &exploration.run.as_ref()?.test)
}

pub(crate) fn text(job: Job, exploration: &Exploration) -> String {
    let (ending, mut lines) = (&exploration.execution.ending, Vec::new());
    lines.extend(ending.message.iter().flat_map(|message| message.lines()).map(str::to_owned));
    let open = exploration.progress.open.iter().filter(|_| !ending.outcome.is_failure());
    lines.extend(open.clone().take(SHOWN).map(|it| format!("open: {}", it.goal)));
    lines.extend(
        (open.clone().count() > SHOWN).then(|| format!("open: {} more", open.count() - SHOWN)),
    );
    let block = block(job, exploration);
    if let Some(run) = exploration.run.as_ref().filter(|_| block.is_some()) {
        let steps = counted(run.test.steps.len(), "step");
        if ending.outcome == Outcome::Failed {
            lines.extend(
                (Some(&run.message) != ending.message.as_ref())
                    .then(|| format!("shrunk to {steps}: {}", run.message)),
            );
            lines.push("to keep it as a test, paste this into the spec:".to_owned());
        } else {
            lines.push(format!("the run so far has {steps}:"));
        }
    }
    let title =
        format!("{:<7} {}: {}", ending.outcome.word(), exploration.name, exploration.extent());
    let lines = [title].into_iter().chain(lines.into_iter().map(|line| format!("        {line}")));
    // What a driver says must not drive the terminal.
    let said: String = lines.map(|line| line.replace(is_invisible, " ") + "\n").collect();
    said + &block.map_or(String::new(), |block| format!("\n{block}\n"))
}

pub(crate) fn document(
    job: Job,
    explorations: &[Exploration],
    settings: &Settings,
    provenance: &Provenance,
) -> Json {
    let fingerprints = Fingerprints::new(job.model);
    let each = explorations.iter().map(|exploration| {
        let Exploration { name, fingerprint, steps, runs, progress, execution, blamed, run } = exploration;
        let run = run.as_ref().map(|run| {
            json!({"steps": run.steps(job.model), "message": run.message, "is_shortest": run.is_shortest, "suite": block(job, exploration)})
        });
        let open = progress.open.iter().map(|it| json!({"goal": it.goal, "waiver": it.waiver}));
        let logs = execution.logs.iter().map(|log| verdicts::Document(job, log, &fingerprints));
        json!({
            "name": name,
            "fingerprint": fingerprint,
            "outcome": execution.ending.outcome.word(),
            "message": execution.ending.message,
            "blames": json::ids(job.model, blamed),
            "seed": job.options.seed,
            "steps": steps,
            "runs": runs,
            "goals": progress.goals,
            "open": open.collect::<Json>(),
            "faults_caught": progress.caught,
            "run": run,
            "logs": logs.collect::<Vec<_>>(),
        })
    });
    json!({
        "format": FORMAT,
        "tspec": provenance.tspec,
        "started": provenance.started,
        "configuration": settings.configuration,
        "shard": null,
        "tests": [],
        "explorations": each.collect::<Json>(),
    })
}

pub(crate) fn junit(job: Job, explorations: &[Exploration], provenance: &Provenance) -> String {
    let suites = explorations.iter().map(|exploration| {
        let ending = &exploration.execution.ending;
        let message =
            format!("{}: {}", ending.outcome.word(), ending.message.as_deref().unwrap_or_default());
        let trouble = element(ending.outcome).map(|element| (element, message));
        let case = Case {
            name: "exploration",
            properties: Vec::new(),
            trouble,
            output: text(job, exploration),
        };
        (exploration.name.as_str(), vec![case])
    });
    junit::document("tspec run", &suites.collect::<Vec<_>>(), provenance)
}
