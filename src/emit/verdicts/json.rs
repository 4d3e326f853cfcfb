//! The format that `docs/schemas/verdicts.json` describes.

use serde::Serialize;
use serde::ser::{SerializeMap, Serializer};
use serde_json::{Value, json};

use super::ids;
use crate::diagnostic::render_json;
use crate::model::Job;
use crate::monitor::{Failure, RuleVerdict, SuiteVerdict, TestVerdict, Verdicts};
use crate::options::Word;
use crate::results::{Breach, Exercised, FORMAT, Invocation};
use crate::suite::Fingerprints;

pub(crate) fn json(job: Job, verdicts: &Verdicts) -> String {
    let document = Document(job, verdicts, &Fingerprints::new(job.model));
    serde_json::to_string_pretty(&document).expect("every key is a string") + "\n"
}

/// Turns one rule at a time into a value, since there may be tens of thousands.
pub(crate) struct Document<'a, 'm>(pub Job<'a>, pub &'a Verdicts, pub &'a Fingerprints<'m>);

struct Each<I>(I);

impl<I: Iterator<Item = Value> + Clone> Serialize for Each<I> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.clone())
    }
}

impl Serialize for Document<'_, '_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self(job, verdicts, fingerprints) = *self;
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("format", &FORMAT)?;
        map.serialize_entry("tspec", &Invocation::current(job.options))?;
        map.serialize_entry("files", &verdicts.files)?;
        map.serialize_entry("verdict", verdicts.verdict().word())?;
        if verdicts.rests_on_guess {
            map.serialize_entry("rests_on_guess", &true)?;
        }
        map.serialize_entry("records", &verdicts.records)?;
        map.serialize_entry("skipped", &verdicts.skipped)?;
        map.serialize_entry("malformed", &verdicts.malformed)?;
        map.serialize_entry(
            "rules",
            &Each(verdicts.rules.iter().map(|it| rule(job, it, fingerprints))),
        )?;
        let suites = verdicts.suites.iter().map(|it| suite(job, it, &verdicts.rules));
        map.serialize_entry("suites", &Each(suites))?;
        map.serialize_entry("notes", &verdicts.notes)?;
        map.serialize_entry("diagnostics", &render_json(&verdicts.diagnostics, job.sources))?;
        map.end()
    }
}

fn rule(job: Job, verdict: &RuleVerdict, fingerprints: &Fingerprints) -> Value {
    let rule = &job.model[verdict.rule];
    let each = |failures: &[Failure]| failures.iter().map(|it| failure(job, it)).collect::<Value>();
    let mut value = json!({
        "name": rule.header.name,
        "fingerprint": fingerprints.rule(verdict.rule),
        "covers": ids(job, &rule.covers),
        "verdict": verdict.verdict().word(),
        "passed": verdict.passed,
        "failed": verdict.failed,
        "pending": verdict.pending,
    });
    if let Some(wording) = fingerprints.wordings().of(&rule.covers) {
        value["wording"] = wording.into();
    }
    if verdict.is_optional {
        value["optional"] = true.into();
    }
    if let Some(gaps) = verdict.gaps {
        value["gaps"] = json!({
            "count": gaps.count, "least_ns": gaps.least, "mean_ns": gaps.mean(), "greatest_ns": gaps.greatest,
        });
    }
    if let Some(exercised) = Exercised::of(job.model, verdict) {
        value["exercised"] = json!(exercised);
    }
    value["failures"] = each(&verdict.failures);
    value["waiting"] = each(&verdict.waiting);
    value
}

fn failure(job: Job, failure: &Failure) -> Value {
    let Value::Object(mut fields) = json!(Breach::of(job, failure)) else {
        unreachable!("a struct is an object");
    };
    fields.retain(|name, value| !value.is_null() || name == "text");
    fields.into()
}

fn suite(job: Job, verdict: &SuiteVerdict, rules: &[RuleVerdict]) -> Value {
    let suite = &job.model.suites[verdict.suite];
    let check = |&rule: &usize| {
        let rule = &rules[rule];
        json!({"rule": job.model[rule.rule].header.name, "verdict": rule.verdict().word()})
    };
    let test = |verdict: &TestVerdict| {
        let test = &suite.tests[verdict.test];
        json!({
            "name": test.header.name,
            "covers": ids(job, &test.covers),
            "verdict": verdict.verdict.word(),
            "checks": verdict.checks.iter().map(check).collect::<Value>(),
        })
    };
    let tests: Value = verdict.tests.iter().map(test).collect();
    json!({"name": suite.header.name, "verdict": verdict.verdict.word(), "tests": tests})
}
