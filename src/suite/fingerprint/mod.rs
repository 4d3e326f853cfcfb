//! Hashes of all that a test or a rule asks. A result carries one, so that a report can tell when
//! the spec has since asked for something else.
//!
//! They are made from structure, and never from printed text, spans or ids: layout, comments and
//! unrelated declarations change nothing. Every struct is taken apart without `..` and every match
//! names each variant, so whoever adds a field or a variant has to say whether it counts.
//!
//! Users store fingerprints. So a tag never changes, and a new field is written only where it
//! differs from its default.

mod digest;
mod rules;

use std::sync::OnceLock;

pub(crate) use digest::{Digest, Scope};

use super::{Check, Movement, Step, StepKind, Test};
use crate::model::{Model, RuleId};

/// In a result's name, it stands between the test's id and its fingerprint.
pub(crate) const STAMP_SEPARATOR: char = '@';
pub(crate) const FINGERPRINT_PROPERTY: &str = "tspec_fingerprint";

pub(crate) struct Fingerprints<'a> {
    model: &'a Model,
    enums: Vec<u64>,
    /// Most tests check no rule, and there may be tens of thousands.
    rules: OnceLock<Vec<u64>>,
}

impl<'a> Fingerprints<'a> {
    pub fn new(model: &'a Model) -> Self {
        Self { model, enums: digest::enums(model), rules: OnceLock::new() }
    }

    pub fn digest(&self) -> Digest<'_> {
        Digest::new(self.model, &self.enums)
    }

    pub fn rule(&self, rule: RuleId) -> String {
        spell(self.rule_hash(rule))
    }

    fn rule_hash(&self, rule: RuleId) -> u64 {
        self.rules.get_or_init(|| rules::hashes(self))[rule.0]
    }

    /// What a test covers is left out: a result says what the system did, and which requirements
    /// that bears on is for today's spec to say.
    pub(super) fn test(&self, test: &Test) -> String {
        let Test {
            id,
            row,
            start,
            steps,
            fingerprint: _,
            name: _,
            stem: _,
            invalid: _,
            doc: _,
            covers: _,
        } = test;
        let mut digest = self.digest();
        // Rust's runners report only the fingerprint, so it must tell any two tests apart.
        digest.text(id);
        digest.each(row, |digest, (factor, value)| digest.text(factor).value(value));
        checks(&mut digest, start, Scope::None);
        digest.each(steps, |digest, step| self.step(digest, step));
        spell(digest.finish())
    }

    fn step(&self, digest: &mut Digest, step: &Step) {
        let Step { kind, movement, expect, phase: _, label: _, covers: _, strategy: _, span: _ } =
            step;
        let mut scope = Scope::None;
        match kind {
            StepKind::Call { action, arguments } => {
                scope = Scope::Call(*action);
                let action = &self.model[*action];
                digest.text("call").text(&action.header.name);
                digest.each(action.inputs.iter().zip(arguments), |digest, (input, argument)| {
                    digest.text(&input.header.name).expression(argument, Scope::None);
                });
            }
            // A state's name means something to the system only where there is no call.
            StepKind::Edge => digest.text("edge").each(movement, |digest, movement| {
                let Movement { from, to } = movement;
                digest.text(from).text(to);
            }),
            StepKind::Wait(nanoseconds) => _ = digest.text("wait").number(*nanoseconds),
            StepKind::Confirm(question) => _ = digest.text("confirm").text(question),
            StepKind::Check(rules) => digest.text("check").each(rules, |digest, &rule| {
                digest.hash(self.rule_hash(rule));
            }),
        }
        checks(digest, expect, scope);
    }
}

fn checks(digest: &mut Digest, checks: &[Check], scope: Scope) {
    digest.each(checks, |digest, Check { condition, covers: _, origin: _ }| {
        digest.expression(condition, scope);
    });
}

/// Twelve hexadecimal digits.
pub(crate) fn spell(hash: u64) -> String {
    format!("{hash:012x}")
}
