//! Finds values that differ from one of the spec's texts only in how they are spelt.
//!
//! Texts are compared exactly, so a rule that forbids `"FATAL"` would pass on a log that says `Fatal`.
//! Besides letter case, the difference may be spaces, quotes or punctuation around the value, a terminal's
//! colours, characters that do not show, or another Unicode form.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use regex::{Regex, RegexBuilder};
use rustc_hash::FxHashMap;
use unicode_normalization::UnicodeNormalization;

use super::cells::excerpt;
use super::origins::{Origins, Search, Target, Trail};
use super::{Feed, Reading};
use crate::diagnostic::{Code, Diagnostic, Span, Undecided};
use crate::ir::Texts;
use crate::model::{EventId, Expression, LogId, Model, RuleId, Value};
use crate::text::{is_invisible, uncoloured};

const ONLY_ALIKE: Code = Code::error("E0732");
const ALSO_ALIKE: Code = Code::undecided("W0732", Undecided::Guessed);

/// The texts and patterns that the spec looks for in one field of a log's records.
#[derive(Default)]
pub(super) struct Sought {
    constants: Vec<Constant>,
    by_symbol: FxHashMap<i64, usize>,
    by_essence: FxHashMap<String, Vec<usize>>,
    /// A bit for the length of each essence, which spares most values the look-up.
    lengths: u64,
    patterns: Vec<Pattern>,
    /// In a structure, what is sought in each part of its type.
    pub parts: BTreeMap<usize, Sought>,
}

struct Constant {
    text: Arc<str>,
    span: Span,
    /// Its other spellings that stand beside it wherever it is written, as in `in ["on", "ON"]`.
    companions: Vec<Arc<str>>,
    /// Whether another of the field's constants is a spelling of it.
    has_sibling: bool,
    is_seen: Flag,
}

struct Pattern {
    exact: Regex,
    /// `None` if the pattern sets the flag `i`, either way, and so has said what it means.
    in_any_case: Option<Regex>,
    span: Span,
    is_seen: Flag,
}

/// It only rises, so the order of the threads does not matter.
#[derive(Default)]
pub(super) struct Flag(AtomicBool);

impl Flag {
    pub fn is_set(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }

    pub fn set(&self) {
        // A store on every record would make the cores fight over the flag.
        if !self.is_set() {
            self.0.store(true, Ordering::Relaxed);
        }
    }
}

/// What a value nearly is, among its field's [`Sought`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Likeness {
    Constant {
        index: usize,
        /// Whether the spec, somewhere else, names the value as it is spelt.
        is_named: bool,
    },
    Pattern(usize),
    /// The value's first line is the constant, or matches the pattern, and the whole does not.
    FirstLineIs(usize),
    FirstLineMatches(usize),
}

#[derive(Debug)]
pub(super) struct Lookalike {
    pub line: u64,
    pub text: String,
}

/// The first value of each likeness, by where it lies.
pub(super) type Lookalikes = BTreeMap<(Trail, Likeness), Lookalike>;

/// A text without what may differ between two spellings of it.
fn essence(text: &str) -> String {
    let is_hidden = |it: char| is_invisible(it) || matches!(it, '\u{ad}' | '\u{200b}'..='\u{200f}');
    let folded: String = match is_plain(text) {
        true => text.to_ascii_lowercase(),
        false => uncoloured(text)
            .nfkc()
            .filter(|&it| !is_hidden(it))
            .flat_map(char::to_lowercase)
            .collect(),
    };
    unwrapped(&folded).to_owned()
}

fn unwrapped(text: &str) -> &str {
    text.trim_matches([' ', '"', '\'', ',', ';', '[', ']', '(', ')']).trim_end_matches(['.', ':'])
}

/// Whether the text is all printable ASCII. It has no early exit, so that it is vectorised.
pub(super) fn is_plain(text: &str) -> bool {
    text.bytes().fold(true, |all, byte| all & matches!(byte, b' '..=b'~'))
}

fn length_bit(text: &str) -> u64 {
    1 << (text.len() % 64)
}

impl Sought {
    /// One for each of the log's fields: what the rules, and the events that they read, look for in it.
    pub fn gather(
        model: &Model,
        log: LogId,
        rules: &[RuleId],
        events: &[EventId],
        texts: &mut Texts,
    ) -> Vec<Self> {
        let mut all: Vec<_> = model[log].fields.iter().map(|_| Self::default()).collect();
        let mut add = |expression: &Expression, rule| {
            let mut spellings = FxHashMap::<String, Vec<Arc<str>>>::default();
            for value in expression.walk().filter_map(Expression::value).flat_map(Value::scalars) {
                if let Value::String(text) = value {
                    spellings.entry(essence(text)).or_default().push(text.clone());
                }
            }
            for Search { trail, target, span } in
                (Origins { model, log, rule }).searches(expression)
            {
                let whole = &mut all[trail.field];
                let sought =
                    trail.parts.iter().fold(whole, |it, &part| it.parts.entry(part).or_default());
                match target {
                    Target::Pattern(pattern) => sought.add_pattern(&pattern, span),
                    Target::Text(text) => {
                        let companions =
                            spellings.get(&essence(&text)).map_or(&[][..], Vec::as_slice);
                        sought.add_constant(texts.intern(&text), &text, span, companions);
                    }
                }
            }
        };
        for event in events.iter().map(|&event| &model[event]) {
            let values = event.fields.iter().filter_map(|field| field.value.as_ref());
            values.chain(&event.condition).for_each(|expression| add(expression, None));
        }
        for rule in rules.iter().map(|&rule| &model[rule]) {
            rule.expressions().into_iter().for_each(|expression| add(expression, Some(rule)));
        }
        all
    }

    fn add_constant(&mut self, symbol: i64, text: &Arc<str>, span: Span, companions: &[Arc<str>]) {
        if let Some(&index) = self.by_symbol.get(&symbol) {
            let known = &mut self.constants[index];
            if known.companions.iter().any(|it| !companions.contains(it)) {
                known.companions.retain(|it| companions.contains(it));
                known.span = span;
            }
            return;
        }
        let essence = essence(text);
        if essence.is_empty() {
            return;
        }
        self.lengths |= length_bit(&essence);
        let siblings = self.by_essence.entry(essence).or_default();
        siblings.iter().for_each(|&sibling| self.constants[sibling].has_sibling = true);
        let has_sibling = !siblings.is_empty();
        siblings.push(self.constants.len());
        self.by_symbol.insert(symbol, self.constants.len());
        let (text, companions) = (text.clone(), companions.to_vec());
        self.constants.push(Constant {
            text,
            span,
            companions,
            has_sibling,
            is_seen: Flag::default(),
        });
    }

    fn add_pattern(&mut self, written: &str, span: Span) {
        let says_so = written.starts_with("(?i)") || written.starts_with("(?-i)");
        if self.patterns.iter().any(|known| known.exact.as_str() == written) {
            return;
        }
        let build = |in_any_case| RegexBuilder::new(written).case_insensitive(in_any_case).build();
        if let (Ok(exact), Ok(in_any_case)) = (build(false), build(true)) {
            let in_any_case = (!says_so).then_some(in_any_case);
            self.patterns.push(Pattern { exact, in_any_case, span, is_seen: Flag::default() });
        }
    }

    /// Whether a text is the start of a constant, and is no constant itself.
    pub fn is_begun_by(&self, text: &str) -> bool {
        let constants = || self.constants.iter().map(|constant| &*constant.text);
        constants().any(|it| it.starts_with(text)) && constants().all(|it| it != text)
    }

    /// Looks at a value that later lines, such as those of a stack trace, may have been added to.
    pub fn look_at_first_line(&self, text: &str, mut found: impl FnMut(Likeness)) {
        let Some((first, _)) = text.split_once('\n') else { return };
        if let Some(index) = self.constants.iter().position(|it| *it.text == *first) {
            found(Likeness::FirstLineIs(index));
        }
        for (index, Pattern { exact, .. }) in self.patterns.iter().enumerate() {
            // `\z` says that the end of the whole text is meant.
            if exact.is_match(first) && !exact.is_match(text) && !exact.as_str().contains(r"\z") {
                found(Likeness::FirstLineMatches(index));
            }
        }
    }

    /// Looks at one value of the field, and tells `found` of each likeness that it has.
    pub fn look_at(
        &self,
        text: &str,
        symbol: i64,
        is_plain: bool,
        mut found: impl FnMut(Likeness),
    ) {
        for (index, pattern) in self.patterns.iter().enumerate() {
            let Some(in_any_case) = &pattern.in_any_case else { continue };
            if pattern.is_seen.is_set() || is_plain && !in_any_case.is_match(text) {
                continue;
            }
            if pattern.exact.is_match(text) {
                pattern.is_seen.set();
            } else if in_any_case.is_match(&uncoloured(text).nfc().collect::<String>()) {
                found(Likeness::Pattern(index));
            }
        }
        let own = self.by_symbol.get(&symbol).map(|&index| &self.constants[index]);
        own.inspect(|own| own.is_seen.set());
        let may_be_alike = match own {
            Some(own) => own.has_sibling,
            None if is_plain => self.lengths & length_bit(unwrapped(text)) != 0,
            None => self.lengths != 0,
        };
        if !may_be_alike {
            return;
        }
        for &index in self.by_essence.get(&essence(text)).into_iter().flatten() {
            let constant = &self.constants[index];
            if *constant.text != *text && !constant.companions.iter().any(|it| **it == *text) {
                found(Likeness::Constant { index, is_named: own.is_some() });
            }
        }
    }
}

/// What is to be said of a file's lookalikes, once all the files have been read.
pub(super) fn review(feed: &Feed, reading: &Reading) -> Result<Vec<Diagnostic>, Diagnostic> {
    let (decoder, mut warnings) = (feed.decoder, Vec::new());
    for (&(ref trail, likeness), Lookalike { line, text }) in &reading.lookalikes {
        let sought =
            trail.parts.iter().fold(&decoder.sought[trail.field], |it, part| &it.parts[part]);
        let subject = trail.describe(decoder);
        let (place, value) = (format!("{}:{line}", feed.source.name), excerpt(text));
        let continued = |span| {
            ALSO_ALIKE
                .at(span, format!("{place}: {subject} {value}, with the lines that continue it"))
                .here("only its first line matches this")
        };
        match likeness {
            Likeness::FirstLineIs(index) => {
                let Constant { text, span, .. } = &sought.constants[index];
                let pattern = regex::escape(text);
                warnings.push(
                    continued(*span)
                        .hint(format!(
                            "to take such records, write `matches r\"(?m)\\A{pattern}$\"`"
                        ))
                        .hint(format!("to leave them out, write `matches r\"^{pattern}\\z\"`")),
                );
            }
            Likeness::FirstLineMatches(index) => warnings.push(
                continued(sought.patterns[index].span)
                    .hint("to take such records, use a pattern that starts with `(?m)`")
                    .hint("to leave them out, end the pattern with `\\z` in place of `$`"),
            ),
            Likeness::Pattern(index) if sought.patterns[index].is_seen.is_set() => {}
            Likeness::Pattern(index) => {
                let message = format!("{place}: {subject} {value}, which nearly matches");
                warnings.push(
                    ALSO_ALIKE
                        .at(sought.patterns[index].span, message)
                        .here("no record matches this as it is spelt")
                        .hint("to match in any letter case, use a pattern that starts with `(?i)`")
                        .hint("if only this spelling is meant, start the pattern with `(?-i)`"),
                );
            }
            Likeness::Constant { index, is_named } => {
                let Constant { text: constant, span, is_seen, .. } = &sought.constants[index];
                let constant = excerpt(constant);
                let (code, label) = match (is_seen.is_set(), is_named) {
                    (true, true) => continue,
                    (true, false) => (ALSO_ALIKE, "other records have this spelling"),
                    (false, true) => (ALSO_ALIKE, "no record has this spelling"),
                    (false, false) => (ONLY_ALIKE, "no record has this spelling"),
                };
                let problem = code
                    .at(*span, format!("{place}: {subject} {value}, and the spec says {constant}"))
                    .here(label)
                    .hint(format!("if they mean the same, write `in [{constant}, {value}]`"))
                    .hint("if they do not, use `matches` with a pattern that starts with `(?-i)^`");
                if !problem.is_warning() {
                    return Err(problem);
                }
                warnings.push(problem);
            }
        }
    }
    Ok(warnings)
}
