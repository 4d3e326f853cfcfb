//! Generation that keeps a lock's tests where they are still valid, and adds only what new goals need.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Lock, Step, Test};
use crate::diagnostic::{Diagnostic, has_errors};
use crate::generate::{self, factors, finish, machine, requirements};
use crate::import::names::Names;
use crate::model::{ActionId, Block, Factors, Job, Model, RequirementId, json};
use crate::options::Design;
use crate::suite::{Kept, KeptKind, KeptStep, Suite, SuiteKind};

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
    // The fresh suites report the spec's mistakes, and give the lower bounds.
    let fresh = generate::generate(job, diagnostics);
    if has_errors(diagnostics) {
        return fresh;
    }
    let model = job.model;
    let by_name: FxHashMap<_, _> =
        fresh.iter().map(|suite| (suite.header.name.as_str(), suite)).collect();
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
    let mut kept: Vec<_> = job.each_block(&job.blocks(), diagnostics, |block, diagnostics| {
        let name = block.header(model).name.as_str();
        let (fresh, stored) =
            (*by_name.get(name)?, lock.suites.get(name).filter(|_| !is_fresh(name))?);
        let mut found = Vec::new();
        let suite =
            match fresh.tests.iter().map(|test| &test.id).eq(stored.iter().map(|test| &test.id)) {
                true => Some(fresh.clone()),
                false => extend(job, block, stored, &known, &mut found),
            };
        diagnostics.extend(found.into_iter().filter(|problem| !problem.is_warning()));
        let mut suite = suite?;
        suite.coverage.lower_bound =
            fresh.coverage.lower_bound.filter(|&bound| bound <= suite.coverage.size);
        finish(model, &mut suite);
        restore_names(&mut suite, stored);
        Some(suite)
    });
    kept.reverse();
    fresh
        .into_iter()
        .map(|suite| kept.pop_if(|kept| kept.header.name == suite.header.name).unwrap_or(suite))
        .collect()
}

/// `None` if the block's suite is always the fresh one.
fn extend(
    job: Job,
    block: Block,
    stored: &[Test],
    known: &Known,
    diagnostics: &mut Vec<Diagnostic>,
) -> Option<Suite> {
    let model = job.model;
    let kept = |test: &Test| {
        let steps = test.steps.iter().map(|step| kept_step(model, step, &known.actions));
        let covers =
            test.covers.iter().filter_map(|id| known.requirements.get(id.as_str()).copied());
        Some(Kept { covers: covers.collect(), steps: steps.collect::<Option<_>>()? })
    };
    let replayed =
        || stored.iter().filter(|test| test.row.is_empty()).filter_map(kept).collect::<Vec<_>>();
    match block {
        Block::Machine(block) => machine::extend(job, block, &replayed(), diagnostics),
        Block::Requirements(action) => requirements::extend(job, action, &replayed(), diagnostics),
        // An orthogonal array is balanced only as a whole.
        Block::Factors(block) if job.options.design.unwrap_or(block.design) == Design::Covering => {
            extend_rows(job, block, stored, diagnostics)
        }
        Block::Factors(_) | Block::Written(_) => None,
    }
}

fn kept_step(model: &Model, step: &Step, actions: &FxHashMap<&str, ActionId>) -> Option<KeptStep> {
    let kind = match (&step.call, step.wait) {
        (Some(name), _) => {
            let action = *actions.get(name.as_str())?;
            let argument = |input: &crate::model::Port| match step.inputs.get(&input.header.name) {
                Some(stored) => json::parse(model, input.declared.scalar, stored).map(Some),
                None => Some(None),
            };
            KeptKind::Call {
                action,
                arguments: model[action].inputs.iter().map(argument).collect::<Option<_>>()?,
            }
        }
        (None, Some(nanoseconds)) => KeptKind::Wait(nanoseconds),
        (None, None) => KeptKind::Edge,
    };
    Some(KeptStep { kind, to: step.to.clone() })
}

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
            let value =
                json::parse(job.model, factor.declared.scalar, test.row.get(&factor.header.name)?)?;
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
    if rows.is_empty() {
        return None;
    }
    let given: Vec<_> = rows.iter().map(|row| row.iter().copied().map(Some).collect()).collect();
    let completion = factors::complete(job, block, &given, diagnostics)?;
    let illegal: FxHashSet<_> = completion.illegal.into_iter().collect();
    let legal = rows.into_iter().enumerate().filter(|(index, _)| !illegal.contains(index));
    let rows: Vec<_> = legal.map(|(_, row)| row).chain(completion.rows).collect();
    let coverage = crate::suite::Coverage { size: rows.len() as u64, ..completion.coverage };
    Some(Suite::new(
        block.header.clone(),
        SuiteKind::Factors,
        coverage,
        factors::tests(job, block, &rows, diagnostics)?,
    ))
}

/// A test that stays keeps its name, and no new test takes one of those.
fn restore_names(suite: &mut Suite, stored: &[Test]) {
    if suite.kind == SuiteKind::Written {
        return;
    }
    let stored: FxHashMap<_, _> = stored.iter().map(|test| (&test.id, &test.name)).collect();
    let mut names = Names::default();
    let (old, new): (Vec<_>, Vec<_>) =
        suite.tests.iter_mut().partition(|test| stored.contains_key(&test.id));
    old.into_iter().for_each(|test| test.name = names.fresh(stored[&test.id]));
    new.into_iter().for_each(|test| test.name = names.fresh(&test.name));
}
