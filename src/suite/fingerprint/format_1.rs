//! The migration of results of format 1, whose fingerprints were hashes of printed text.
//!
//! What is hashed here must stay as it is, to the byte. That text left some things out, so two specs
//! could share a fingerprint. This file also tells where one of today's has such a twin.

use indexmap::IndexSet;
use sha2::{Digest, Sha256};

use super::rules::linked_rules;
use super::spell;
use crate::model::{
    ConsequenceKind, CountBound, Event, Expression, Model, Opener, Place, Rule, RuleId, Scalar,
    TimeFormat, Window,
};
use crate::suite::{Check, Step, StepKind, SuiteKind, Test};

pub(super) struct Format1<'a> {
    model: &'a Model,
    rules: Vec<Earlier>,
}

/// A fingerprint as format 1 had it.
#[derive(Clone, Copy)]
pub(super) struct Earlier {
    pub hash: u64,
    /// Whether a test or a rule that asks something else would have had the same.
    pub has_twin: bool,
}

impl<'a> Format1<'a> {
    pub fn new(model: &'a Model) -> Self {
        let events: Vec<_> = model.events.iter().map(|event| hash_event(model, event)).collect();
        let own: Vec<_> = model.rules.iter().map(|rule| hash_rule(model, rule, &events)).collect();
        let sets = linked_rules(model);
        let mut of_sets = vec![Earlier { hash: 0, has_twin: false }; own.len()];
        let mut ranks = rustc_hash::FxHashSet::default();
        for ((rule, &set), &own) in model.rules.iter().zip(&sets).zip(&own) {
            // The order in which rules are written settles a tie in their group, and was left out.
            let is_tied = rule.group.as_ref().is_some_and(|group| {
                let opening =
                    if let Opener::Event(it) = &rule.opener { Some(it.event) } else { None };
                !ranks.insert((group, rule.priority, opening))
            });
            of_sets[set].hash = of_sets[set].hash.wrapping_add(own);
            of_sets[set].has_twin |= is_tied || has_movable_part(model, rule);
        }
        let rule = |(&set, own): (&usize, u64)| Earlier {
            hash: hash(&[own, of_sets[set].hash].map(spell)),
            has_twin: of_sets[set].has_twin,
        };
        Self { model, rules: sets.iter().zip(own).map(rule).collect() }
    }

    pub fn rule(&self, rule: RuleId) -> Earlier {
        self.rules[rule.0]
    }

    pub fn test(&self, kind: SuiteKind, test: &Test) -> Earlier {
        let test = &*test.written_out(self.model);
        let spelt = |check: &Check| check.condition.spell(self.model);
        let mut parts = vec![test.id.clone()];
        parts.extend(test.start.iter().map(spelt));
        for step in &test.steps {
            parts.push(String::new());
            parts.extend(step.expect.iter().map(spelt));
            parts.extend(step.rules().iter().map(|&rule| spell(self.rule(rule).hash)));
        }
        // All the arguments came before any check.
        let arguments = test.steps.iter().flat_map(|step| match &step.kind {
            StepKind::Call { arguments, .. } => &arguments[..],
            _ => &[],
        });
        parts.extend(codes(self.model, arguments.chain(test.checks().map(|it| &it.condition))));
        let mut rules = test.steps.iter().flat_map(Step::rules);
        let has_twin = rules.any(|&rule| self.rule(rule).has_twin)
            || (kind == SuiteKind::Machine && reads_one_of_several_calls(test));
        Earlier { hash: hash(&parts), has_twin }
    }
}

/// The text `put.id` did not say which call of `put` was meant, and a machine can hold any of them.
fn reads_one_of_several_calls(test: &Test) -> bool {
    let mut calls = rustc_hash::FxHashMap::<_, usize>::default();
    test.steps.iter().any(|step| {
        let is_unclear = |place| match place {
            Place::StepOutput { action, .. } => calls.get(&action).is_some_and(|&count| count > 1),
            _ => false,
        };
        let found = step.expect.iter().flat_map(|check| check.condition.places()).any(is_unclear);
        if let StepKind::Call { action, .. } = step.kind {
            *calls.entry(action).or_default() += 1;
        }
        found
    })
}

/// The `within` of an `earlier` line and the optional fields of an `emit` were hashed without their
/// places. Where some are given and some are not, another choice of places gave the same text.
fn has_movable_part(model: &Model, rule: &Rule) -> bool {
    let mut are_given = Vec::new();
    for line in &rule.consequences {
        match &line.kind {
            ConsequenceKind::Expect { window: Window::Earlier { within }, .. }
            | ConsequenceKind::Forbid { window: Window::Earlier { within }, .. } => {
                are_given.push(within.is_some());
            }
            ConsequenceKind::Emit { event, fields } => {
                let fields = model[*event].fields.iter().zip(fields);
                let optional = fields.filter(|(declared, _)| declared.optional);
                are_given.extend(optional.map(|(_, given)| given.is_some()));
            }
            _ => {}
        }
    }
    are_given.contains(&true) && are_given.contains(&false)
}

fn hash(parts: &[String]) -> u64 {
    let mut hasher = Sha256::new();
    parts.iter().flat_map(|part| [part, "\n"]).for_each(|text| hasher.update(text));
    hasher.finalize()[..6].iter().fold(0, |number, &byte| number << 8 | u64::from(byte))
}

fn spell_if_any(model: &Model, expression: Option<&Expression>) -> String {
    expression.map(|expression| expression.spell(model)).unwrap_or_default()
}

/// The variants of each enum that the expressions use.
fn codes<'a>(model: &Model, expressions: impl Iterator<Item = &'a Expression>) -> Vec<String> {
    let enums = expressions.flat_map(Expression::walk).filter_map(|part| match part.scalar {
        Scalar::Enum(id) => Some(id),
        _ => None,
    });
    let variants = IndexSet::<_>::from_iter(enums).into_iter().flat_map(|id| &model[id].variants);
    variants.map(|variant| format!("{} = {}", variant.header.name, variant.code)).collect()
}

fn hash_event(model: &Model, event: &Event) -> u64 {
    let mut parts = vec![event.header.name.clone(), spell_if_any(model, event.condition.as_ref())];
    // A DBC message had no field for its bus, which is its only text.
    let fields = event
        .fields
        .iter()
        .filter(|it| !(event.is_message && it.declared.scalar == Scalar::String));
    for field in fields.clone() {
        parts.extend([field.header.name.clone(), spell_if_any(model, field.value.as_ref())]);
        parts.push(format!("{} {}", field.declared.spell(model), field.optional));
    }
    let values = fields.filter_map(|field| field.value.as_ref());
    parts.extend(codes(model, values.chain(&event.condition)));
    if let Some(log) = event.log.map(|log| &model[log]) {
        parts.extend(log.time.iter().map(|time| {
            let format = match &time.format {
                TimeFormat::Rfc3339 => "Rfc3339".to_owned(),
                TimeFormat::Unit(nanoseconds) => format!("Unit({nanoseconds})"),
                TimeFormat::Strftime(format) => format!("Strftime({format:?})"),
            };
            format!("{} {format}", time.path.join("."))
        }));
        parts.extend(log.line.iter().map(|pattern| line_pattern(pattern.0.as_str())));
        parts.extend(log.columns.iter().cloned());
        // No spec could say these then, so no result of format 1 is of a log that is read so.
        let has_hexadecimal = log.fields.iter().any(|field| field.is_hexadecimal);
        if log.restarts || log.encoding.is_some() || has_hexadecimal {
            parts.push("later than format 1".to_owned());
        }
    }
    hash(&parts)
}

/// A spec that says `line SYSLOG` is the same spec, though `std.logs` now reads more kinds of program.
fn line_pattern(pattern: &str) -> String {
    const STANDARD: &str = include_str!("../../../stdlib/logs.tspec");
    const FIRST_ENDING: &str =
        r"(?<host>\S+) +(?:(?<program>[^\s:\[]+)(?:\[(?<pid>\d+)\])?: ?)?(?<message>.*)$";
    let is_syslog = ["SYSLOG", "SYSLOG_ISO"]
        .iter()
        .any(|name| STANDARD.contains(&format!("const {name} = r\"{pattern}\"")));
    match pattern.split_once("(?<host>") {
        Some((start, _)) if is_syslog => format!("{start}{FIRST_ENDING}"),
        _ => pattern.to_owned(),
    }
}

fn hash_rule(model: &Model, rule: &Rule, events: &[u64]) -> u64 {
    let window = |window: &Window| match window {
        Window::Later => "later",
        Window::Within(_) => "within",
        Window::Between(..) => "between",
        Window::Until(_) => "until",
        Window::After { .. } => "after",
        Window::Earlier { .. } => "earlier",
    };
    let opener = match rule.opener {
        Opener::Start => "start",
        Opener::Event(_) => "event",
        Opener::Rule(opener) => &model[opener].header.name,
    };
    let mut parts = vec![rule.header.name.clone(), format!("{opener} {}", rule.priority)];
    parts.extend(rule.consequences.iter().map(|line| match &line.kind {
        ConsequenceKind::Expect { window: span, .. } => format!("expect {}", window(span)),
        ConsequenceKind::Forbid { window: span, .. } => format!("forbid {}", window(span)),
        ConsequenceKind::Count { bound: CountBound::AtLeast, .. } => "at least".to_owned(),
        ConsequenceKind::Count { bound: CountBound::AtMost, .. } => "at most".to_owned(),
        ConsequenceKind::Count { bound: CountBound::Exactly, .. } => "exactly".to_owned(),
        ConsequenceKind::Periodic { .. } => "every".to_owned(),
        ConsequenceKind::Check(_) => "check".to_owned(),
        ConsequenceKind::Emit { event, .. } => format!("emit {}", spell(events[event.0])),
    }));
    // Format 1 had no `per`, so no result of it is of such a rule.
    parts.extend(rule.per.as_ref().map(|_| "per".to_owned()));
    parts.extend(rule.events_read().iter().map(|event| spell(events[event.0])));
    parts.extend(rule.patterns().map(|pattern| pattern.condition.is_some().to_string()));
    parts.extend(rule.expressions().iter().map(|expression| expression.spell(model)));
    hash(&parts)
}
