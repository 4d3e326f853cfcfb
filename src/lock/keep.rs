//! Generation that keeps a lock's tests where they are still valid, and adds only what new goals need.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Lock, Test};
use crate::diagnostic::{Diagnostic, has_errors};
use crate::generate::{self, factors};
use crate::model::{ActionId, Factors, Job, Model, RequirementId, json};
use crate::options::Design;
use crate::suite::{Fingerprints, Kept, Suite, SuiteKind};
use crate::text::names::Names;

/// Today's names.
struct Known<'a> {
    actions: FxHashMap<&'a str, ActionId>,
    requirements: FxHashMap<&'a str, RequirementId>,
}

/// `is_fresh` says which suites are to be minimised again.
pub(crate) fn generate(
    job: Job,
    lock: &Lock,
    is_fresh: &(dyn Fn(&str) -> bool + Sync),
    diagnostics: &mut Vec<Diagnostic>,
) -> Vec<Suite> {
    let model = job.model;
    let known = Known {
        actions: model
            .actions
            .iter()
            .map(|action| action.header.name.as_str())
            .zip((0..).map(ActionId))
            .collect(),
        requirements: model
            .requirements
            .iter()
            .map(|each| each.header.name.as_str())
            .zip((0..).map(RequirementId))
            .collect(),
    };
    let stored = |suite: &Suite| {
        lock.suites.get(&suite.header.name).filter(|_| !is_fresh(&suite.header.name))
    };
    let differing = |fresh: &Suite| {
        let ids = || fresh.tests.iter().map(|test| &test.id);
        stored(fresh).filter(|tests| ids().ne(tests.iter().map(|test| &test.id)))
    };
    let keeper = |fresh: &Suite| {
        let replayed = differing(fresh)?.iter().filter(|test| test.row.is_empty());
        Some(replayed.filter_map(|test| kept(model, test, &known)).collect())
    };
    let mut suites = generate::generate_keeping(job, &keeper, diagnostics);
    if has_errors(diagnostics) {
        return suites;
    }
    let blocks: FxHashMap<_, _> = model.factors.iter().map(|it| (&it.header.name, it)).collect();
    let fingerprints = Fingerprints::new(model);
    let problems = job.options.in_parallel(&mut suites, |suite| {
        let mut found = Vec::new();
        if let (SuiteKind::Factors, Some(tests)) = (suite.kind, differing(suite)) {
            let Some(kept) = extend_rows(job, blocks[&suite.header.name], tests, &mut found) else {
                return errors(found);
            };
            let bound = std::mem::replace(suite, kept).coverage.lower_bound;
            suite.coverage.lower_bound = bound.filter(|&bound| bound <= suite.coverage.size);
            suite.finish(job, &fingerprints);
        }
        stored(suite).into_iter().for_each(|tests| restore_names(suite, tests));
        errors(found)
    });
    diagnostics.extend(problems.into_iter().flatten());
    suites
}

/// The warnings were given for the fresh suite.
fn errors(found: Vec<Diagnostic>) -> impl Iterator<Item = Diagnostic> {
    found.into_iter().filter(|problem| !problem.is_warning())
}

fn kept(model: &Model, test: &Test, known: &Known) -> Option<Kept> {
    let steps = test.steps.iter().flat_map(|step| step.kept(model, &known.actions));
    let covers = test.covers.iter().filter_map(|id| known.requirements.get(id.as_str()).copied());
    Some(Kept { covers: covers.collect(), steps: steps.collect::<Option<_>>()? })
}

/// `None` if the fresh suite is to stand.
fn extend_rows(
    job: Job,
    block: &Factors,
    stored: &[Test],
    diagnostics: &mut Vec<Diagnostic>,
) -> Option<Suite> {
    let row = |test: &Test| {
        let level = |factor: &crate::model::Factor| {
            if factor.levels.is_empty() {
                return Some(0);
            }
            let value = json::recall(
                job.model,
                factor.declared.scalar,
                test.row.get(&factor.header.name)?,
            )?;
            factor
                .levels
                .iter()
                .position(|level| level.spellings.contains(&value))
                .map(|level| level as u32)
        };
        block.factors.iter().map(level).collect::<Option<Vec<_>>>()
    };
    let mut seen = FxHashSet::default();
    let rows: Vec<_> =
        stored.iter().filter_map(row).filter(|row| seen.insert(row.clone())).collect();
    // An orthogonal array is balanced only as a whole.
    if rows.is_empty() || job.options.design.unwrap_or(block.design) != Design::Covering {
        return None;
    }
    let given: Vec<_> = rows.iter().map(|row| row.iter().copied().map(Some).collect()).collect();
    let mut completion = factors::complete(job, block, &given, diagnostics)?;
    let illegal: FxHashSet<_> = completion.illegal.iter().collect();
    let legal = rows.into_iter().enumerate().filter(|(index, _)| !illegal.contains(index));
    completion.rows.splice(..0, legal.map(|(_, row)| row));
    factors::suite(job, block, completion, diagnostics)
}

/// A test that stays keeps its name, and no new test takes one of those.
fn restore_names(suite: &mut Suite, stored: &[Test]) {
    if suite.kind == SuiteKind::Written {
        return;
    }
    let stored: FxHashMap<_, _> =
        stored.iter().map(|test| (&test.id, test.stem.as_ref().unwrap_or(&test.name))).collect();
    let mut names = Names::default();
    let (old, new): (Vec<_>, Vec<_>) =
        suite.tests.iter_mut().partition(|test| stored.contains_key(&test.id));
    for test in old {
        test.take_name(stored[&test.id], &mut names);
    }
    for test in new {
        let stem = test.stem.take().unwrap_or_else(|| test.name.clone());
        test.take_name(&stem, &mut names);
    }
}
