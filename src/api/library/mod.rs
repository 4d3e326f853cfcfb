//! The library's public face.

mod monitor;
mod problems;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

pub use crate::monitor::Verdict;
pub use monitor::{Failure, Monitor, RuleVerdict, Verdicts};
pub use problems::{Problem, Problems};

use super::{Outcome, Spec, Stop};
use crate::diagnostic::{Diagnostic, Sources, has_errors, tidy};
use crate::emit::json;
use crate::load::Buffers;
use crate::options::Options;

impl Spec {
    /// Loads specs: `.tspec` files, folders of them, or files of other tools that tspec imports.
    pub fn load(paths: &[impl AsRef<Path>], options: &Options) -> Result<Self, Problems> {
        let paths: Vec<_> = paths.iter().map(|path| path.as_ref().to_owned()).collect();
        Self::accepted(&paths, &Buffers::new(), options)
    }

    /// Loads a spec from text. `path` names it in problems, and is where its `use` lines start from.
    pub fn parse(
        path: impl Into<PathBuf>,
        text: impl Into<String>,
        options: &Options,
    ) -> Result<Self, Problems> {
        let path = path.into();
        Self::accepted(
            std::slice::from_ref(&path),
            &Buffers::from([(path.clone(), text.into())]),
            options,
        )
    }

    /// What was worth a warning while loading.
    pub fn warnings(&self) -> Problems {
        Problems::new(&self.diagnostics, &self.sources)
    }

    /// Finds what is wrong with the model: broken invariants, contradictions, unreachable parts.
    /// Warnings alone are `Ok`, even those that say that something is [undecided](Problem::undecided).
    pub fn verify(&self, options: &Options) -> Result<Problems, Problems> {
        let work = |found: &mut Vec<Diagnostic>| Ok(self.findings(options, found));
        self.collecting(options, work).map(|(_, warnings)| warnings)
    }

    /// Verifies the model and generates its suites.
    pub fn generate(&self, options: &Options) -> Result<Suites, Problems> {
        let work = |found: &mut Vec<Diagnostic>| {
            let suites = self.suites(options, found)?;
            Ok(Suites {
                summaries: suites.iter().map(ToString::to_string).collect(),
                json: json::pretty(&json::suites(self.job(options), &suites)),
                is_complete: suites.iter().all(|suite| suite.coverage.open.is_empty()),
                warnings: Problems::default(),
            })
        };
        self.collecting(options, work).map(|(suites, warnings)| Suites { warnings, ..suites })
    }

    fn accepted(paths: &[PathBuf], buffers: &Buffers, options: &Options) -> Result<Self, Problems> {
        let compiled = options.install(|| Self::compile(paths, buffers, options));
        let spec = compiled.map_err(|problem| Problems::new(&[problem], &Sources::default()))?;
        if has_errors(&spec.diagnostics) { Err(spec.warnings()) } else { Ok(spec) }
    }

    /// Runs a job on the options' threads. `Ok` holds its result and its warnings.
    fn collecting<T: Send>(
        &self,
        options: &Options,
        work: impl FnOnce(&mut Vec<Diagnostic>) -> Outcome<T> + Send,
    ) -> Result<(T, Problems), Problems> {
        let mut diagnostics = Vec::new();
        let installed = options.install(|| work(&mut diagnostics));
        let result = installed.unwrap_or_else(|problem| Err(problem.into()));
        if let Err(Stop::Problem(problem)) = &result {
            diagnostics.push(problem.clone());
        }
        tidy(&mut diagnostics);
        let problems = Problems::new(&diagnostics, &self.sources);
        match result {
            Ok(result) if !has_errors(&diagnostics) => Ok((result, problems)),
            _ => Err(problems),
        }
    }
}

/// The suites generated from a spec.
#[derive(Clone, Debug)]
pub struct Suites {
    summaries: Vec<String>,
    json: String,
    is_complete: bool,
    warnings: Problems,
}

impl Suites {
    /// For each suite, its name, its size and what it covers, in words.
    pub fn summaries(&self) -> &[String] {
        &self.summaries
    }

    /// Every test, in the format of `tspec gen --emit json`.
    pub fn json(&self) -> &str {
        &self.json
    }

    /// Whether every goal is covered or proved impossible. If not, some are open.
    pub fn is_complete(&self) -> bool {
        self.is_complete
    }

    /// What was worth a warning while generating.
    pub fn warnings(&self) -> &Problems {
        &self.warnings
    }
}
