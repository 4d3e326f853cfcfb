//! The English words that start a condition.

use super::super::Force;
use super::super::words::{Word, any_phrase};
use super::boundary::has_obligation;
use super::classes::{CONJUNCTIONS, OBLIGATIONS, SUBJECT_PRONOUNS, main_verb};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Sense {
    If,
    OnlyIf,
    Unless,
    EvenIf,
    Because,
    /// "After", "upon": the order in time is not kept.
    After,
    /// Its sense depends on its clauses, so `implied` reads it.
    Before,
    Until,
}

impl Sense {
    pub fn force(self) -> Force {
        match self {
            Self::OnlyIf => Force::Necessary,
            Self::EvenIf => Force::Concessive,
            _ => Force::Sufficient,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Cue {
    pub start: usize,
    pub end: usize,
    pub sense: Sense,
}

const ANYWHERE: [(Sense, &str); 5] = [
    (
        Sense::If,
        "if | when | whenever | while | whilst | as soon as | as long as | so long as | in case
        | in case of | in case that | in the case | in the case of | in the case that | in the case where
        | in cases where | in the event | in the event of | in the event that | in event of
        | provided that | providing that | given that | assuming that | supposing | supposing that
        | on condition that | on the condition that | under the condition that | each time | every time
        | if and when | for the case that | each time that | every time that | any time | anytime | any time that
        | the first time | the first time that | the next time | the next time that",
    ),
    (
        Sense::OnlyIf,
        "only if | only when | only while | only after | only in case of | if and only if | iff
        | if , and only if , | when and only when | only as long as | only the first time
        | only the first time that",
    ),
    (Sense::Unless, "unless | except if | except when | except while | except where | except in case of"),
    (Sense::EvenIf, "even if | even when | even while | even though | although | though | despite | in spite of"),
    (
        Sense::Because,
        "because | because of | due to | owing to | as a result of | as a consequence of | thanks to
        | on account of | due to the fact that",
    ),
];

/// Elsewhere they are prepositions, relatives or participles more often than cues.
const LEADING: [(Sense, &str); 5] = [
    (Sense::If, "where | wherever | provided | providing | assuming | suppose | given | during"),
    (
        Sense::After,
        "once | after | upon | on receipt of | on detection of | on receiving | on detecting",
    ),
    (Sense::Before, "before"),
    (Sense::Until, "until"),
    (Sense::Because, "since"),
];

/// After these, "if" means "whether".
const ASKING: &str =
    "ask check determine decide see test verify know indicate tell detect evaluate query";

pub(super) fn cue_at(words: &[Word], start: usize, is_leading: bool) -> Option<Cue> {
    let rest = &words[start..];
    let before = words[..start].last();
    let leading = LEADING.iter().filter(|&&(sense, _)| is_leading || trails(rest, before, sense));
    let found = ANYWHERE
        .iter()
        .chain(leading)
        .filter_map(|&(sense, cues)| Some((any_phrase(rest, cues)?, sense)));
    let (length, sense) = found.max_by_key(|&(length, _)| length)?;
    let is_governed = before.is_some_and(|before| {
        let asks = before.verb().is_some_and(|verb| {
            let is_noun_or_passive =
                start > 1 && words[start - 2].is_determiner() || verb.is_participle;
            super::super::words::is_among(verb.base, ASKING) && !is_noun_or_passive
        });
        before.is("as than a the of about") && !before.is_capitalised()
            || asks && rest[0].is("if when")
    });
    let is_frequency = rest[..length].iter().any(|word| word.is("time anytime"))
        && (before.is_some_and(|word| word.is("at for is"))
            || main_verb(&rest[length..]).is_none_or(|(verb, _)| verb == 0));
    // "Upon receipt of X" keeps its noun: X alone is no event.
    let length = if rest[0].is("on") && sense == Sense::After { 1 } else { length };
    let has_other_sense = is_governed || is_frequency || is_idiom(words, start, length);
    (!has_other_sense).then_some(Cue { start, end: start + length, sense })
}

/// "While" as "whereas", "due to be", "since 2005", "the items in the case".
fn is_idiom(words: &[Word], start: usize, length: usize) -> bool {
    const SIDE_DUTIES: &str = "maintaining keeping allowing providing ensuring preserving retaining
        meeting minimizing minimising limiting also";
    let rest = &words[start + length..];
    let Some(next) = rest.first() else { return false };
    match words[start + length - 1].lower.as_str() {
        "while" | "whilst" => {
            let clause = rest.split(Word::is_comma).next().unwrap_or_default();
            let verb = main_verb(clause).map(|(at, _)| &clause[at]);
            let is_state = clause.iter().any(Word::is_gerund)
                || clause.last().is_some_and(|last| last.is_adjective() || last.is_participle());
            let is_set_off = start > 0 && words[start - 1].is_comma() && clause.len() == rest.len();
            start > 0
                && (next.is(SIDE_DUTIES)
                    || any_phrase(rest, "at the same time | in addition").is_some())
                || next.is("some many most others")
                || is_set_off && verb.is_some() && !has_obligation(&words[..start]) && !is_state
        }
        "to" => next.is("be"),
        "since" => next.is_number(),
        "case" if length == 3 => !next.is_determiner() && !next.is(SUBJECT_PRONOUNS),
        _ => false,
    }
}

/// Whether a cue that mostly leads is one here, after its result.
fn trails(rest: &[Word], before: Option<&Word>, sense: Sense) -> bool {
    let has_clause = || {
        let clause = rest[1..]
            .split(|word| word.is_comma() || word.is(CONJUNCTIONS))
            .next()
            .unwrap_or_default();
        main_verb(clause).is_some_and(|(at, found)| {
            at > 0 && found == super::classes::Evidence::Strong && !clause[at].is(OBLIGATIONS)
        })
    };
    let next = rest.get(1);
    match sense {
        Sense::If if rest[0].is("where wherever") => next.is_some_and(|next| {
            next.is("applicable possible necessary appropriate required needed")
        }),
        Sense::If => {
            rest[0].is("provided providing assuming")
                && next.is_some_and(Word::is_determiner)
                && has_clause()
        }
        Sense::After if rest[0].is("upon on") => !before
            .is_some_and(|word| word.is("based depend depends depending dependent agreed act acted called rely relies relied build builds building built put imposed expanded mainly")),
        // After "5 seconds" it starts a clock, and after "at least" it counts.
        Sense::After | Sense::Because => {
            rest[0].is("once after since")
                && has_clause()
                && !before.is_some_and(|word| word.is("least most") || is_time(word))
        }
        _ => false,
    }
}

pub(super) fn is_time(word: &Word) -> bool {
    let amount = |text: &str| super::super::quantity::Amount::parse(text)?.nanoseconds();
    amount(&word.text).or(amount(&format!("1 {}", word.text))).is_some()
}

/// The first cue after the first word.
pub(super) fn next_cue(words: &[Word]) -> Option<Cue> {
    (1..words.len()).find_map(|start| cue_at(words, start, false))
}
