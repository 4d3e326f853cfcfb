//! The format that `docs/schemas/report.json` describes.

use serde_json::{Value, json};

use super::{accepted, basis, following, gap, stray};
use crate::emit::json::{FORMAT, ids, strength};
use crate::host::FileDigest;
use crate::model::{Job, Model};
use crate::options::Word;
use crate::results::{Obligations, TestResult, Trace};
use crate::suite::{Suite, Uncovered};

pub(crate) fn json(job: Job, trace: &Trace, specs: &[FileDigest]) -> Value {
    let model = job.model;
    let tests =
        |tests: &[usize]| tests.iter().map(|&test| &*trace.tests[test].test.id).collect::<Value>();
    let requirements = model.requirements.iter().zip(&trace.links).zip(&trace.standings).map(|((own, links), standing)| {
        json!({
            "id": own.header.name,
            "text": own.text,
            "status": standing.word(),
            "suspect": links.is_suspect,
            "refines": own.refines,
            "refined_by": links.children.iter().map(|&child| &*model.requirements[child].header.name).collect::<Value>(),
            "tests": tests(&links.tests),
            "not_reached_in": tests(&links.unreached_in),
            "rules": links.rules.iter().map(|&rule| &*model.rules[rule].header.name).collect::<Value>(),
        })
    });
    let rules = model.rules.iter().zip(&trace.rules).map(|(own, result)| {
        let Obligations { passed, failed, pending, breaches, waiting, exercised } = &result.obligations;
        let mut rule = json!({
            "name": own.header.name, "covers": ids(model, &own.covers), "status": result.ending.outcome.word(),
            "message": result.ending.message,
            "passed": passed, "failed": failed, "pending": pending, "failures": breaches, "waiting": waiting,
        });
        if let Some((exercised, follow)) = exercised.as_ref().zip(own.follow.as_ref()) {
            rule["exercised"] = following::exercise(trace, follow, exercised);
        }
        rule
    });
    let undecided = trace.gaps.iter().filter(|gap| gap.acceptance.is_none());
    let mut report = json!({
        "format": FORMAT,
        "files": trace.evidence.iter().map(|file| &*file.name).collect::<Value>(),
        "requirements": requirements.collect::<Value>(),
        "suites": trace.suites.iter().map(|it| suite(job, it)).collect::<Value>(),
        "tests": trace.tests.iter().map(|result| test(model, result)).collect::<Value>(),
        "explorations": trace.explorations.iter().map(following::exploration).collect::<Value>(),
        "rules": rules.collect::<Value>(),
        "unmatched": trace.strays.iter().map(stray).collect::<Value>(),
        "undecided": undecided.map(gap).collect::<Value>(),
        "accepted": accepted(trace).into_iter().map(gap).collect::<Value>(),
    });
    basis::fields(job, trace, specs).into_iter().for_each(|(name, value)| report[name] = value);
    report
}

fn suite(job: Job, suite: &Suite) -> Value {
    let count = |goals: &[Uncovered]| goals.iter().map(|goal| goal.count).sum::<usize>();
    let coverage = &suite.coverage;
    json!({
        "name": suite.header.name, "kind": suite.kind.word(), "criterion": coverage.criterion, "goals": coverage.goals,
        "covered": coverage.covered, "impossible": count(&coverage.impossible), "open": count(&coverage.open),
        "strength": suite.score.as_ref().map(|score| strength::score(job.sources, score)),
    })
}

fn test(model: &Model, result: &TestResult) -> Value {
    let origins = result
        .origins
        .iter()
        .map(|(file, ending)| json!({"file": file, "status": ending.outcome.word()}));
    json!({
        "id": result.test.id,
        "suite": result.suite.header.name,
        "name": result.test.name,
        "covers": ids(model, &result.test.covers),
        "status": result.ending.outcome.word(),
        "message": result.ending.message,
        "step": result.ending.blame.step,
        "check": result.ending.blame.check,
        "mishap": result.ending.blame.mishap.map(Word::word),
        "blames": ids(model, &Vec::from_iter(result.blamed.iter().copied())),
        "results": origins.collect::<Value>(),
    })
}
