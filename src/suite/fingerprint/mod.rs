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
mod format_1;
mod machine;
mod rules;

use std::sync::OnceLock;

pub(crate) use digest::{Digest, Scope};

use super::{Check, CheckOrigin, Held, Movement, Step, StepKind, SuiteKind, Test, Wordings};
use crate::model::{Model, RuleId};
use format_1::{Earlier, Format1};

/// In a result's name, it stands between the test's id and its fingerprint.
pub(crate) const STAMP_SEPARATOR: char = '@';
pub(crate) const FINGERPRINT_PROPERTY: &str = "tspec_fingerprint";

/// How well a result's fingerprint shows that it is of a test or a rule as the spec has it today.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Vouch {
    Sure,
    /// It is of format 1, and a spec that asks something else would have given the same.
    Ambiguous,
    /// The result has no fingerprint.
    Absent,
}

pub(crate) struct Fingerprints<'a> {
    model: &'a Model,
    enums: Vec<u64>,
    /// Most tests check no rule, and there may be tens of thousands.
    rules: OnceLock<Vec<u64>>,
    format_1: OnceLock<Format1<'a>>,
    wordings: OnceLock<Wordings>,
}

impl<'a> Fingerprints<'a> {
    pub fn new(model: &'a Model) -> Self {
        Self {
            model,
            enums: digest::enums(model),
            rules: OnceLock::new(),
            format_1: OnceLock::new(),
            wordings: OnceLock::new(),
        }
    }

    pub fn digest(&self) -> Digest<'_> {
        Digest::new(self.model, &self.enums)
    }

    /// No fingerprint takes these in, since a rewording does not change what a test asks.
    pub fn wordings(&self) -> &Wordings {
        self.wordings.get_or_init(|| Wordings::new(self.model))
    }

    pub fn rule(&self, rule: RuleId) -> String {
        spell(self.rule_hash(rule))
    }

    /// `None` if a result that states this fingerprint is stale.
    pub fn vouch_for_rule(&self, rule: RuleId, stated: Option<&str>) -> Option<Vouch> {
        vouch(stated, &self.rule(rule), || self.format_1().rule(rule))
    }

    /// The same for a test, in a suite of this kind.
    pub fn vouch_for_test(
        &self,
        kind: SuiteKind,
        test: &Test,
        stated: Option<&str>,
    ) -> Option<Vouch> {
        vouch(stated, &test.fingerprint, || self.format_1().test(kind, test))
    }

    /// The fingerprint that format 1 gave the test.
    pub fn of_format_1(&self, kind: SuiteKind, test: &Test) -> String {
        spell(self.format_1().test(kind, test).hash)
    }

    fn format_1(&self) -> &Format1<'a> {
        self.format_1.get_or_init(|| Format1::new(self.model))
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
            wording: _,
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
        let Step {
            kind,
            movement,
            held,
            expect,
            replies: _,
            phase: _,
            label: _,
            covers: _,
            strategy: _,
            span: _,
        } = step;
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
                let Movement { from, to, .. } = movement;
                digest.text(from).text(to);
            }),
            StepKind::Wait(nanoseconds) => _ = digest.text("wait").number(*nanoseconds),
            StepKind::Confirm(question) => _ = digest.text("confirm").text(question),
            StepKind::Check(rules) => digest.text("check").each(rules, |digest, &rule| {
                digest.hash(self.rule_hash(rule));
            }),
        }
        for Held { value, name: _ } in held {
            digest.text("hold").expression(value, scope);
        }
        checks(digest, expect, scope);
    }
}

fn vouch(stated: Option<&str>, current: &str, earlier: impl FnOnce() -> Earlier) -> Option<Vouch> {
    let Some(stated) = stated else { return Some(Vouch::Absent) };
    if stated == current {
        return Some(Vouch::Sure);
    }
    let Earlier { hash, has_twin } = earlier();
    (stated == spell(hash)).then_some(if has_twin { Vouch::Ambiguous } else { Vouch::Sure })
}

fn checks(digest: &mut Digest, checks: &[Check], scope: Scope) {
    digest.each(checks, |digest, Check { condition, covers: _, origin }| {
        if *origin == CheckOrigin::Choice {
            digest.text("choice");
        }
        digest.expression(condition, scope);
    });
}

/// Twelve hexadecimal digits.
fn spell(hash: u64) -> String {
    format!("{hash:012x}")
}
