//! What `run` and `validate` have just found, as evidence.

use super::evidence::{Breach, Case, Evidence, Judgement, Obligations, Record, RuleCase};
use crate::model::Model;
use crate::monitor::{self, Failure, RuleVerdict, Verdicts};
use crate::options::Word;
use crate::run::TestResult;
use crate::suite::{Ending, Fingerprints};

impl Evidence {
    pub fn of_run(model: &Model, results: &[TestResult], configuration: Option<&str>) -> Self {
        let fingerprints = Fingerprints::new(model);
        let case = |TestResult { test, execution, shrunk, suite: _ }: &TestResult| Case {
            id: Some(test.id.clone()),
            fingerprint: Some(test.fingerprint.clone()),
            logs: execution.logs.iter().map(|log| judgement(model, log, &fingerprints)).collect(),
            shrunk: shrunk.iter().flat_map(|shrunk| shrunk.steps(model)).collect(),
            ..Case::new(&test.name, execution.ending.clone())
        };
        Self {
            configuration: configuration.map(str::to_owned),
            ..Self::new("tspec run", results.iter().map(case).collect(), Vec::new())
        }
    }

    pub fn of_verdicts(model: &Model, verdicts: &Verdicts) -> Self {
        let log = judgement(model, verdicts, &Fingerprints::new(model));
        Self::new("tspec validate", Vec::new(), vec![log])
    }
}

fn judgement(model: &Model, verdicts: &Verdicts, fingerprints: &Fingerprints) -> Judgement {
    let rule = |verdict: &RuleVerdict| RuleCase {
        name: model[verdict.rule].header.name.clone(),
        fingerprint: Some(fingerprints.rule(verdict.rule)),
        ending: Ending::new(verdict.verdict().into(), None),
        obligations: Obligations {
            passed: verdict.passed,
            failed: verdict.failed,
            pending: verdict.pending,
            breaches: verdict.failures.iter().map(breach).collect(),
        },
    };
    let problem = verdicts.diagnostics.iter().find(|problem| !problem.is_warning());
    Judgement {
        rules: verdicts.rules.iter().map(rule).collect(),
        problem: problem.map(|problem| problem.message.clone()),
        rests_on_guess: verdicts.rests_on_guess,
        malformed: verdicts.malformed as usize,
    }
}

fn breach(failure: &Failure) -> Breach {
    Breach {
        kind: failure.kind.word().to_owned(),
        message: failure.message.clone(),
        opened: record(&failure.opened, None),
        deadline: failure.deadline.as_ref().map(|time| time.text.clone()),
        deadline_ns: failure.deadline.as_ref().map(|time| time.nanoseconds),
        witness: failure.witness.as_ref().map(|it| record(&it.record, Some(it.note.clone()))),
        windows: failure.windows.clone(),
    }
}

fn record(record: &monitor::Record, note: Option<String>) -> Record {
    Record {
        file: record.file.clone(),
        line: record.line,
        time: Some(record.time.text.clone()),
        time_ns: Some(record.time.nanoseconds),
        text: record.text().map(str::to_owned),
        note,
    }
}
