//! A test case for each rule and for each test of a suite. What is pending or was not triggered is
//! skipped, since it is no pass, and a problem of the log is a case with an error.

use super::text::{details, heading};
use crate::diagnostic::{has_errors, render_text};
use crate::emit::junit::{Case, document};
use crate::model::Job;
use crate::monitor::{RuleVerdict, Verdict, Verdicts};
use crate::options::Word;
use crate::results::junit::MALFORMED_PROPERTY;
use crate::results::{EXERCISE_PROPERTY, Exercised, Provenance};
use crate::suite::{FINGERPRINT_PROPERTY, Fingerprints, Outcome, WORDING_PROPERTY};

pub(crate) fn junit(job: Job, verdicts: &Verdicts) -> String {
    let report = |rule: &RuleVerdict| heading(job, rule) + &details(job, rule);
    let case = |name, verdict: Verdict, rules: &[&RuleVerdict]| {
        let first = rules.iter().find_map(|rule| rule.failures.first());
        let message = first.map_or(verdict.word().to_owned(), |first| {
            format!("{}:{}: {}", first.opened.file, first.opened.line, first.message)
        });
        let trouble = match verdict {
            Verdict::Passed => None,
            Verdict::Failed => Some(("failure", message)),
            Verdict::Pending | Verdict::NotTriggered => Some(("skipped", message)),
        };
        Case {
            name,
            properties: Vec::new(),
            trouble,
            output: rules.iter().map(|rule| report(rule)).collect(),
        }
    };
    let fingerprints = Fingerprints::new(job.model);
    let identities = verdicts.rules.iter().map(|verdict @ &RuleVerdict { rule, .. }| {
        let exercised =
            Exercised::of(job.model, verdict).map(|it| serde_json::json!(it).to_string());
        (fingerprints.rule(rule), fingerprints.wordings().of(&job.model[rule].covers), exercised)
    });
    let identities: Vec<_> = identities.collect();
    let rules =
        verdicts.rules.iter().zip(&identities).map(|(rule, (fingerprint, wording, exercised))| {
            Case {
                properties: std::iter::once((FINGERPRINT_PROPERTY, fingerprint.as_str()))
                    .chain(wording.as_deref().map(|wording| (WORDING_PROPERTY, wording)))
                    .chain(exercised.as_deref().map(|exercised| (EXERCISE_PROPERTY, exercised)))
                    .collect(),
                ..case(&job.model[rule.rule].header.name[..], rule.verdict(), &[rule])
            }
        });
    let mut suites = vec![("rules", rules.collect::<Vec<_>>())];
    for verdict in &verdicts.suites {
        let suite = &job.model.suites[verdict.suite];
        let cases = verdict.tests.iter().map(|test| {
            let rules: Vec<_> = test.checks.iter().map(|&rule| &verdicts.rules[rule]).collect();
            case(&suite.tests[test.test].header.name, test.verdict, &rules)
        });
        suites.push((&suite.header.name, cases.collect()));
    }
    let errors = verdicts.diagnostics.iter().filter(|it| !it.is_warning()).map(|error| Case {
        name: &error.message,
        properties: Vec::new(),
        trouble: Some(("error", error.message.clone())),
        output: render_text(std::slice::from_ref(error), job.sources, false),
    });
    let guess = verdicts.rests_on_guess.then(|| Case {
        name: "how the log is read",
        properties: Vec::new(),
        trouble: Some(("skipped", format!("{}: see the warnings", Outcome::Guessed.word()))),
        output: render_text(&verdicts.diagnostics, job.sources, false),
    });
    let malformed = verdicts.malformed.to_string();
    let skipped = (verdicts.malformed > 0 && !has_errors(&verdicts.diagnostics)).then(|| Case {
        name: "malformed records were skipped",
        properties: vec![(MALFORMED_PROPERTY, &malformed)],
        trouble: None,
        output: render_text(&verdicts.diagnostics, job.sources, false),
    });
    suites.push(("logs", errors.chain(guess).chain(skipped).collect()));
    document(
        "tspec validate",
        &suites,
        &Provenance::current(job.options, None, verdicts.files.clone()),
    )
}
