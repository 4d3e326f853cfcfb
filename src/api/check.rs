//! Finding the mistakes in specs.

use std::path::PathBuf;

use super::{Sarif, Spec};
use crate::diagnostic::{Diagnostic, Sources, has_errors, tidy};
use crate::emit::findings;
use crate::load::Buffers;
use crate::options::Options;
use crate::verify::Finding;

/// All that is wrong with a spec, and what was measured on the way.
pub(crate) struct Examination {
    pub sources: Sources,
    pub diagnostics: Vec<Diagnostic>,
    findings: Vec<Finding>,
}

impl Examination {
    pub fn of(paths: &[PathBuf], options: &Options) -> Self {
        let spec = Spec::compile(paths, &Buffers::new(), options);
        let mut diagnostics = spec.diagnostics.clone();
        let findings = match has_errors(&diagnostics) {
            true => Vec::new(),
            false => spec.findings(options, &mut diagnostics),
        };
        tidy(&mut diagnostics);
        Self { sources: spec.sources, diagnostics, findings }
    }

    /// A line for each block, and one that counts the problems.
    pub fn summary(&self) -> String {
        findings::text(&self.findings, &self.diagnostics)
    }

    pub fn json(&self) -> String {
        findings::json(&self.findings, &self.diagnostics, &self.sources)
    }

    /// `subject` is the file in which a diagnostic with no place is shown.
    pub fn sarif(&self, subject: &str) -> String {
        let mut sarif = Sarif::default();
        self.diagnostics.iter().for_each(|found| sarif.add(found, &self.sources, subject));
        sarif.document()
    }
}
