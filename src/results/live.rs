//! What `run` and `validate` have just found, as evidence.

use super::evidence::{
    Breach, Case, Evidence, Judgement, Obligations, PassedStep, Record, RuleCase, Window,
};
use super::provenance::logs_of_test;
use super::{Exercised, Explored, Provenance};
use crate::model::Job;
use crate::monitor::{self, Failure, FailureKind, Interval, RuleVerdict, Verdicts, Witness};
use crate::options::Word;
use crate::run::{Exploration, Settings, TestResult};
use crate::suite::{Ending, Fingerprints};

impl Evidence {
    pub fn of_run(
        job: Job,
        results: &[TestResult],
        settings: &Settings,
        started: Option<String>,
    ) -> Self {
        let fingerprints = Fingerprints::new(job.model);
        let case = |TestResult { test, execution, shrunk, suite: _ }: &TestResult| Case {
            id: Some(test.id.clone()),
            fingerprint: Some(test.fingerprint.clone()),
            wording: None,
            logs: execution.logs.iter().map(|log| judgement(job, log, &fingerprints)).collect(),
            shrunk: shrunk.iter().flat_map(|shrunk| shrunk.steps(job.model)).collect(),
            ..Case::new(&test.name, execution.ending.clone())
        };
        let logs = results.iter().flat_map(|result| {
            logs_of_test(&result.test.id, result.execution.logs.iter().flat_map(|log| &log.files))
        });
        Self {
            configuration: settings.configuration.clone(),
            provenance: Provenance::current(job.options, started, logs.collect()),
            ..Self::new("tspec run", results.iter().map(case).collect(), Vec::new())
        }
    }

    pub fn of_explorations(
        job: Job,
        found: &[Exploration],
        settings: &Settings,
        started: Option<String>,
    ) -> Self {
        let fingerprints = Fingerprints::new(job.model);
        let files = found.iter().flat_map(|it| {
            logs_of_test(&it.name, it.execution.logs.iter().flat_map(|log| &log.files))
        });
        let logs = found.iter().flat_map(|it| &it.execution.logs);
        let logs = logs.map(|log| judgement(job, log, &fingerprints)).collect();
        Self {
            configuration: settings.configuration.clone(),
            provenance: Provenance::current(job.options, started, files.collect()),
            explorations: found.iter().map(|it| Explored::of(job, it, &fingerprints)).collect(),
            ..Self::new("tspec run", Vec::new(), logs)
        }
    }

    pub fn of_verdicts(job: Job, verdicts: &Verdicts) -> Self {
        let log = judgement(job, verdicts, &Fingerprints::new(job.model));
        let provenance = Provenance::current(job.options, None, verdicts.files.clone());
        Self { provenance, ..Self::new("tspec validate", Vec::new(), vec![log]) }
    }
}

fn judgement(job: Job, verdicts: &Verdicts, fingerprints: &Fingerprints) -> Judgement {
    let each = |failures: &[Failure]| failures.iter().map(|it| Breach::of(job, it)).collect();
    let rule = |verdict: &RuleVerdict| RuleCase {
        name: job.model[verdict.rule].header.name.clone(),
        fingerprint: Some(fingerprints.rule(verdict.rule)),
        wording: None,
        ending: Ending::new(verdict.verdict().into(), None),
        obligations: Obligations {
            passed: verdict.passed,
            failed: verdict.failed,
            pending: verdict.pending,
            breaches: each(&verdict.failures),
            waiting: each(&verdict.waiting),
            exercised: Exercised::of(job.model, verdict),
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

impl Breach {
    pub fn of(job: Job, failure: &Failure) -> Self {
        let step = |step: &monitor::PassedStep| PassedStep {
            clause: job.sources.on_one_line(step.clause),
            window: step.window.as_ref().map(window),
            matched: step.matched.as_ref().map(witness),
            ended: step.ended.text.clone(),
            ended_ns: step.ended.nanoseconds,
        };
        Self {
            kind: failure.kind.word().to_owned(),
            message: failure.message.clone(),
            opened: record(&failure.opened, None),
            clause: Some(job.sources.on_one_line(failure.clause)),
            steps: failure.steps.iter().map(step).collect(),
            window: failure.window.as_ref().map(window),
            deadline: failure.deadline.as_ref().map(|time| time.text.clone()),
            deadline_ns: failure.deadline.as_ref().map(|time| time.nanoseconds),
            witness: failure.witness.as_ref().map(witness),
            windows: failure.windows.clone(),
        }
    }

    pub fn is_pending(&self) -> bool {
        self.kind == FailureKind::Pending.word()
    }

    /// The witness, unless it is only the latest step's match again, as it is for a false `check`.
    pub fn culprit(&self) -> Option<&Record> {
        let is_repeat = self.window.is_none() && !self.steps.is_empty();
        self.witness.as_ref().filter(|_| !is_repeat)
    }
}

fn window(Interval { from, to }: &Interval) -> Window {
    let [(from, from_ns), (to, to_ns)] =
        [from, to].map(|end| end.as_ref().map(|it| (it.text.clone(), it.nanoseconds)).unzip());
    Window { from, from_ns, to, to_ns }
}

fn witness(witness: &Witness) -> Record {
    record(&witness.record, Some(witness.note.clone()))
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
