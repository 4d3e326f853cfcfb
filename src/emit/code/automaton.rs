//! The suites' patterns as one automaton, in tables of numbers that a short loop in each language runs.
//!
//! No two languages' regular expressions agree on `.`, `$`, `\w` or letter case, and C has none. So
//! each pattern is compiled from its parsed form, in which all that is already decided. The
//! construction and the loop are Thompson's ("Regular expression search algorithm", 1968).

use std::ops::Range;

use indexmap::IndexMap;
use regex_syntax::hir::{Class, Hir, HirKind, Look, Repetition};
use rustc_hash::FxHashMap;
use serde::Serialize;

use crate::model::{Expression, Regex, Term};
use crate::suite::Suite;

/// Stands for the character before a text, and for the one after it.
const EDGE: i32 = -1;
const LINE_FEED: i32 = 0x0A;
const CARRIAGE_RETURN: i32 = 0x0D;
/// The state in which a pattern has been found.
const FOUND: usize = 0;

/// The numbers are those that the `_patterns` templates know.
#[derive(Clone, Copy)]
enum Kind {
    /// Goes on to two states.
    Fork = 0,
    /// Goes on after the next character, if that is in the set.
    Take = 1,
    /// Goes on at once, if the next character is in the set.
    Ahead = 2,
    /// Goes on at once, if the previous character is in the set.
    Behind = 3,
}

/// Ascending code points, at each of which membership changes. It starts out false.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Set(Vec<i32>);

#[derive(Serialize)]
pub(super) struct Automaton {
    patterns: Vec<Entry>,
    /// Four numbers for each state: its kind, its next state, and then for a fork its other state
    /// and zero, or else where its set starts and ends in `bounds`.
    states: Vec<usize>,
    bounds: Vec<i32>,
    #[serde(skip)]
    sets: FxHashMap<Set, Range<usize>>,
}

#[derive(Serialize)]
struct Entry {
    text: String,
    start: usize,
}

/// The text by which a test names a pattern. A C string cannot hold a null character.
pub(super) fn key(pattern: &Regex) -> String {
    pattern.0.as_str().replace('\0', r"\x00")
}

impl Automaton {
    pub fn of(suites: &[Suite]) -> Self {
        let tests = suites.iter().flat_map(|suite| &suite.tests);
        let parts = tests.flat_map(|test| test.expressions()).flat_map(Expression::walk);
        let patterns: IndexMap<_, _> = parts
            .filter_map(|part| match &part.term {
                Term::Matches(_, pattern) => Some((pattern.0.as_str(), pattern)),
                _ => None,
            })
            .collect();
        Self::new(patterns.into_values())
    }

    fn new<'a>(patterns: impl IntoIterator<Item = &'a Regex>) -> Self {
        let (entries, states, bounds, sets) = Default::default();
        let mut automaton = Self { patterns: entries, states, bounds, sets };
        automaton.fork(FOUND, FOUND);
        for pattern in patterns {
            let parsed = regex_syntax::parse(pattern.0.as_str()).expect("it was parsed before");
            let start = automaton.compile(&parsed, FOUND);
            automaton.patterns.push(Entry { text: key(pattern), start });
        }
        automaton
    }

    pub fn is_empty(&self) -> bool {
        self.patterns.is_empty()
    }

    /// The state from which `pattern` leads to `next`.
    fn compile(&mut self, pattern: &Hir, next: usize) -> usize {
        match pattern.kind() {
            HirKind::Empty => next,
            HirKind::Literal(literal) => {
                let text = str::from_utf8(&literal.0).expect("the parser allows only UTF-8");
                let sets = text.chars().rev().map(|character| Set::of(&[character as i32]));
                sets.fold(next, |next, set| self.test(Kind::Take, set, next))
            }
            HirKind::Class(class) => self.test(Kind::Take, Set::of_class(class), next),
            HirKind::Look(look) => {
                let ways = surroundings(*look).into_iter().map(|Surrounding { behind, ahead }| {
                    let next = self.test(Kind::Ahead, ahead, next);
                    self.test(Kind::Behind, behind, next)
                });
                let ways = ways.collect();
                self.any_of(ways)
            }
            HirKind::Repetition(repetition) => self.repeat(repetition, next),
            HirKind::Capture(group) => self.compile(&group.sub, next),
            HirKind::Concat(parts) => {
                parts.iter().rev().fold(next, |next, part| self.compile(part, next))
            }
            HirKind::Alternation(choices) => {
                let ways = choices.iter().map(|choice| self.compile(choice, next)).collect();
                self.any_of(ways)
            }
        }
    }

    /// Greed decides only which match is found, and not whether there is one.
    fn repeat(&mut self, Repetition { min, max, sub, .. }: &Repetition, next: usize) -> usize {
        let rest = match max {
            Some(max) => (*min..*max).fold(next, |rest, _| {
                let once_more = self.compile(sub, rest);
                self.fork(once_more, next)
            }),
            None => {
                let again = self.fork(next, next);
                let body = self.compile(sub, again);
                self.states[4 * again + 1] = body;
                if *min == 0 { again } else { body }
            }
        };
        let required = if max.is_some() { *min } else { min.saturating_sub(1) };
        (0..required).fold(rest, |rest, _| self.compile(sub, rest))
    }

    fn any_of(&mut self, ways: Vec<usize>) -> usize {
        ways.into_iter().reduce(|one, other| self.fork(one, other)).expect("there is a way")
    }

    fn fork(&mut self, one: usize, other: usize) -> usize {
        self.add(Kind::Fork, one, other, 0)
    }

    fn test(&mut self, kind: Kind, set: Set, next: usize) -> usize {
        let bounds = &mut self.bounds;
        let Range { start, end } = *self.sets.entry(set).or_insert_with_key(|set| {
            bounds.extend(&set.0);
            bounds.len() - set.0.len()..bounds.len()
        });
        self.add(kind, next, start, end)
    }

    fn add(&mut self, kind: Kind, next: usize, first: usize, last: usize) -> usize {
        self.states.extend([kind as usize, next, first, last]);
        self.states.len() / 4 - 1
    }
}

impl Set {
    /// `members` ascend.
    fn of(members: &[i32]) -> Self {
        Self(members.iter().flat_map(|&member| [member, member + 1]).collect())
    }

    fn of_class(class: &Class) -> Self {
        Self(match class {
            Class::Unicode(class) => {
                class.iter().flat_map(|it| [it.start() as i32, it.end() as i32 + 1]).collect()
            }
            // The parser allows only ASCII here.
            Class::Bytes(class) => {
                class.iter().flat_map(|it| [it.start().into(), i32::from(it.end()) + 1]).collect()
            }
        })
    }

    fn named(class: &str) -> Self {
        match regex_syntax::parse(class).map(Hir::into_kind) {
            Ok(HirKind::Class(class)) => Self::of_class(&class),
            _ => unreachable!("`{class}` is a class"),
        }
    }

    /// With the edge of the text, which this must lack.
    fn complement(&self) -> Self {
        Self([&[EDGE], &self.0[..]].concat())
    }
}

/// The characters on the two sides of a position.
struct Surrounding {
    behind: Set,
    ahead: Set,
}

/// An assertion holds in any one of these.
fn surroundings(look: Look) -> Vec<Surrounding> {
    use Look::*;
    let between = |behind, ahead| Surrounding { behind, ahead };
    let anything = || Set(vec![EDGE]);
    let is_unicode = regex_syntax::hir::LookSet::singleton(look).contains_word_unicode();
    let word = Set::named(if is_unicode { r"\w" } else { r"(?-u)\w" });
    let other = word.complement();
    match look {
        Start => vec![between(Set::of(&[EDGE]), anything())],
        End => vec![between(anything(), Set::of(&[EDGE]))],
        StartLF => vec![between(Set::of(&[EDGE, LINE_FEED]), anything())],
        EndLF => vec![between(anything(), Set::of(&[EDGE, LINE_FEED]))],
        StartCRLF => vec![
            between(Set::of(&[EDGE, LINE_FEED]), anything()),
            between(Set::of(&[CARRIAGE_RETURN]), Set::of(&[LINE_FEED]).complement()),
        ],
        EndCRLF => vec![
            between(anything(), Set::of(&[EDGE, CARRIAGE_RETURN])),
            between(Set::of(&[CARRIAGE_RETURN]).complement(), Set::of(&[LINE_FEED])),
        ],
        WordAscii | WordUnicode => vec![between(word.clone(), other.clone()), between(other, word)],
        WordAsciiNegate | WordUnicodeNegate => {
            vec![between(word.clone(), word), between(other.clone(), other)]
        }
        WordStartAscii | WordStartUnicode => vec![between(other, word)],
        WordEndAscii | WordEndUnicode => vec![between(word, other)],
        WordStartHalfAscii | WordStartHalfUnicode => vec![between(other, anything())],
        WordEndHalfAscii | WordEndHalfUnicode => vec![between(anything(), other)],
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The loop of the `_patterns` templates.
    fn finds(automaton: &Automaton, text: &str) -> bool {
        let inner = text.chars().map(|character| character as i32);
        let points: Vec<_> = [EDGE].into_iter().chain(inner).chain([EDGE]).collect();
        let mut taken = Vec::new();
        for pair in points.windows(2) {
            let mut pending = std::mem::take(&mut taken);
            pending.push(automaton.patterns[0].start);
            let mut seen = vec![false; automaton.states.len()];
            while let Some(state) = pending.pop() {
                let [kind, next, first, last] = automaton.states.as_chunks().0[state];
                let holds = |point| {
                    automaton.bounds[first..last].partition_point(|&it| it <= point) % 2 == 1
                };
                match kind {
                    _ if state == FOUND => return true,
                    _ if std::mem::replace(&mut seen[state], true) => {}
                    0 => pending.extend([next, first]),
                    1 => taken.extend(holds(pair[1]).then_some(next)),
                    _ => pending.extend(holds(pair[3 - kind]).then_some(next)),
                }
            }
        }
        false
    }

    fn random_pattern(random: &mut fastrand::Rng, depth: u32) -> String {
        const LEAVES: &str = r"a b é k \n \r . \w \W \d \s [^a] [a-é&&[^b]] [a&&b] () ^ $ \A \z \b \B \< \>
            \b{start-half} \b{end-half} (?-u:\w) (?-u:\b) (?-u:\<) (?-u:\>)";
        const REPEATS: [&str; 8] = ["*", "+", "?", "*?", "{2}", "{0,2}", "{2,}", "{1,3}"];
        let mut inner = || random_pattern(&mut random.fork(), depth.saturating_sub(1));
        if depth == 0 {
            let leaves: Vec<_> = LEAVES.split_whitespace().collect();
            return random.choice(leaves).unwrap().to_owned();
        }
        let (one, other) = (inner(), inner());
        match random.u8(..5) {
            0 | 1 => one + &other,
            2 => format!("({one}|{other})"),
            3 => format!("({one}){}", random.choice(REPEATS).unwrap()),
            _ => format!("(?{}:{one}{other})", random.choice(["i", "m", "s", "mR"]).unwrap()),
        }
    }

    #[test]
    fn it_finds_what_the_regex_crate_finds() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut found = 0;
        for round in 0..600 {
            let text = random_pattern(&mut random, 1 + round % 3);
            let pattern = Regex(regex::Regex::new(&text).unwrap().into());
            let automaton = Automaton::new([&pattern]);
            for _ in 0..30 {
                let alphabet = ['a', 'a', 'b', 'A', 'é', '\u{212a}', '\n', '\r', ' ', '7', '😀'];
                let length = random.usize(..6);
                let subject: String =
                    (0..length).map(|_| random.choice(alphabet).unwrap()).collect();
                let expected = pattern.0.is_match(&subject);
                assert_eq!(finds(&automaton, &subject), expected, "{text} in {subject:?}");
                found += usize::from(expected);
            }
        }
        assert!((3000..15000).contains(&found), "{found} of 18000 match");
    }
}
