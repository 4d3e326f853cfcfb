//! Results to effects of factors, failing combinations and coverage.

mod best;
mod effects;
mod failures;
mod least_squares;
mod results;
mod separate;

pub(crate) use best::Extreme;
pub(crate) use effects::{Effect, Effects, Regressor};
pub(crate) use failures::{Combination, Failures};
pub(crate) use results::{File, Run, headings};

use crate::diagnostic::{Code, Diagnostic, Tally, has_errors};
use crate::generate::factors::{Completion, complete};
use crate::model::{Factors, Job, Value};
use crate::options::{Limit, Strength, Undecided};
use crate::space::factors::{Legality, Level, Verdict};
use crate::suite::Suite;
use effects::Measurement;
use failures::Trial;
use results::{Data, Results};

const TOO_LARGE: Code = Code::failure("E0923");

/// A level for each factor, where it is known.
pub(crate) type Partial = Vec<Option<Level>>;

/// Gives a legal row that holds the levels, if it finds one.
type Completer<'a> = dyn FnMut(&Partial) -> Option<Vec<Level>> + 'a;

pub(crate) struct Analysis<'a> {
    pub block: &'a Factors,
    pub runs: Vec<Run>,
    pub completion: Completion,
    pub findings: Vec<Finding>,
    /// The headings of columns that hold neither factors nor results.
    pub ignored: Vec<String>,
    /// The runs that were skipped or inconclusive, or whose result was left empty.
    pub without_result: usize,
}

/// What one column of results shows.
pub(crate) struct Finding {
    pub name: String,
    /// The runs with no result or, among numbers, with an unknown or invalid level.
    pub left_out: usize,
    pub kind: FindingKind,
}

pub(crate) enum FindingKind {
    Effects(Effects),
    Failures(Failures),
}

impl Analysis<'_> {
    pub fn undecided(&self) -> Tally {
        let Completion { coverage, already_covered, .. } = &self.completion;
        let open: usize = coverage.open.iter().map(|goal| goal.count).sum();
        let missed = coverage.covered.saturating_sub(*already_covered);
        let mut tally = Tally::default();
        tally.add_as(Undecided::Manual, "undecided run", self.without_result);
        // Measurements alone claim no pass, so they need not cover anything.
        if self.failures().next().is_some() || self.findings.is_empty() {
            tally.add_as(Undecided::Open, "uncovered tuple", missed + open);
        }
        tally
    }

    pub fn failures(&self) -> impl Iterator<Item = &Failures> {
        self.findings.iter().filter_map(|finding| match &finding.kind {
            FindingKind::Failures(failures) => Some(failures),
            FindingKind::Effects(_) => None,
        })
    }

    pub fn effects(&self) -> impl Iterator<Item = (&str, &Effects)> {
        self.findings.iter().filter_map(|finding| match &finding.kind {
            FindingKind::Effects(effects) => Some((finding.name.as_str(), effects)),
            FindingKind::Failures(_) => None,
        })
    }
}

/// An analysis for each block that `file` has runs of; `None` only after an error.
/// `wanted` names the columns of results, or is empty for all.
pub(crate) fn analyze<'a>(
    job: Job<'a>,
    file: &File,
    wanted: &[String],
    diagnostics: &mut Vec<Diagnostic>,
) -> Option<Vec<Analysis<'a>>> {
    let all =
        file.results(job, wanted, diagnostics).map_err(|problem| diagnostics.push(problem)).ok()?;
    let analyses: Option<_> =
        all.into_iter().map(|results| analyze_block(job, results, diagnostics)).collect();
    analyses.filter(|_| !has_errors(diagnostics))
}

fn analyze_block<'a>(
    job: Job,
    results: Results<'a>,
    diagnostics: &mut Vec<Diagnostic>,
) -> Option<Analysis<'a>> {
    let Results { block, runs, responses, mut ignored, without_result } = results;
    let given: Vec<_> = runs.iter().map(|run| run.levels.clone()).collect();
    let completion = complete(job, block, &given, diagnostics)?;
    let mut legality = Legality::new(job, block, diagnostics)?;
    let mut completer = |partial: &Partial| match legality.complete(partial) {
        Verdict::Possible(row) => Some(row),
        Verdict::Impossible | Verdict::Unknown => None,
    };
    let mut findings = Vec::new();
    for response in responses {
        let (used, kind) = match response.data {
            Data::Verdicts(verdicts) => {
                let failures = explain(job, block, &runs, &verdicts, &mut completer);
                (failures.passed + failures.failed, FindingKind::Failures(failures))
            }
            Data::Numbers(numbers) => {
                let measured = measurements(block, &runs, &numbers);
                if measured.is_empty() {
                    ignored.push(response.name);
                    continue;
                }
                check_size(job, block, measured.len())
                    .map_err(|problem| diagnostics.push(problem))
                    .ok()?;
                (
                    measured.len(),
                    FindingKind::Effects(effects::effects(block, &measured, &mut completer)),
                )
            }
        };
        findings.push(Finding { name: response.name, left_out: runs.len() - used, kind });
    }
    Some(Analysis { block, runs, completion, findings, ignored, without_result })
}

fn invalid_factor(block: &Factors, levels: &Partial) -> Option<usize> {
    let mut each = block.factors.iter().zip(levels);
    each.position(|(factor, level)| {
        level.is_some_and(|level| factor.levels[level as usize].is_invalid)
    })
}

fn explain(
    job: Job,
    block: &Factors,
    runs: &[Run],
    verdicts: &[Option<bool>],
    completer: &mut Completer,
) -> Failures {
    let trials =
        runs.iter().zip(verdicts).enumerate().filter_map(|(run, (Run { levels, .. }, verdict))| {
            Some(Trial {
                run,
                levels,
                invalid: invalid_factor(block, levels),
                has_passed: (*verdict)?,
            })
        });
    let valid = block
        .factors
        .iter()
        .map(|factor| factor.levels.iter().filter(|level| !level.is_invalid).count() as Level);
    let strength = match job.options.strength.unwrap_or(block.strength) {
        Strength::Of(strength) => {
            block.groups.iter().map(|group| group.strength).fold(strength, usize::max)
        }
        Strength::All => block.factors.len(),
    };
    failures::explain(&trials.collect::<Vec<_>>(), &valid.collect::<Vec<_>>(), strength, completer)
}

fn measurements(block: &Factors, runs: &[Run], numbers: &[Option<f64>]) -> Vec<Measurement> {
    let valid =
        runs.iter().zip(numbers).filter(|(run, _)| invalid_factor(block, &run.levels).is_none());
    let each = valid.filter_map(|(run, number)| {
        let levels = block
            .factors
            .iter()
            .zip(&run.levels)
            .map(|(factor, level)| level.or(factor.levels.is_empty().then_some(0)));
        Some(Measurement { levels: levels.collect::<Option<_>>()?, value: (*number)? })
    });
    each.collect()
}

/// A fit takes time as runs × levels × the lesser of the two.
fn check_size(job: Job, block: &Factors, runs: usize) -> Result<(), Diagnostic> {
    let levels: usize = block.factors.iter().map(|factor| factor.levels.len().min(runs)).sum();
    let work = runs.saturating_mul(levels).saturating_mul(runs.min(levels)) as u64;
    if work / 10 <= job.options.limit(Limit::Tuples) {
        return Ok(());
    }
    Err(TOO_LARGE
        .at(block.header.span, format!("{runs} runs of {levels} levels are too many to fit"))
        .hint(Limit::Tuples.hint()))
}

fn regenerate(job: Job, block: &Factors, diagnostics: &mut Vec<Diagnostic>) -> Option<Suite> {
    let mut suite = crate::generate::factors::generate(job, block, diagnostics)?;
    suite.finish(job, &crate::suite::Fingerprints::new(job.model));
    Some(suite)
}

/// The size of a number, or of a duration in seconds.
fn magnitude(value: &Value) -> Option<f64> {
    match *value {
        Value::Int(number) => Some(number as f64),
        Value::Decimal { units, scale } => Some(units as f64 / 10_i64.pow(scale.into()) as f64),
        Value::Float(bits) => Some(f64::from_bits(bits)),
        Value::Duration(nanoseconds) => Some(nanoseconds as f64 / 1e9),
        Value::Bool(_) | Value::String(_) | Value::Variant(..) | Value::Data(_) => None,
    }
}
