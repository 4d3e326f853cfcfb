//! Every English word that may state a condition. Those that no reader took are reported.

use std::ops::Range;

use super::super::words::{Word, any_phrase, is_among, span_of};
use super::classes::is_content;
use super::cues::cue_at;
use super::implied::{is_actor, is_denial};

const POSSIBLE: &str =
    "after | before | prior to | until | till | upon | during | once | since | where
    | while | whilst | in the case
    | first time | next time | in response to | in the absence of | in the presence of | without
    | only | except | restricted to | reserved for | regardless of | irrespective of | subject to
    | depending on | depending upon | depends on | depend on | depends upon | depend upon
    | dependent on | dependent upon | conditional on | contingent on | based on
    | in this case | in that case | is required for | are required for
    | therefore | thus | hence | consequently | as a result
    | cause | causes | causing | caused by | trigger | triggers | triggering | triggered by
    | lead to | leads to | leading to | result in | results in | resulting in | results from";

pub(crate) fn cues(words: &[Word]) -> Vec<Range<usize>> {
    let (mut found, mut at) = (Vec::new(), 0);
    while at < words.len() {
        let is_leading = at == 0 || words[at - 1].is_punctuation();
        let conjunction = cue_at(words, at, is_leading).map(|cue| cue.end - at);
        let length = conjunction.or_else(|| possible_at(words, at));
        found.extend(in_brackets(&words[at]));
        found.extend(length.map(|length| span_of(&words[at..at + length])));
        at += length.unwrap_or(1);
    }
    found
}

/// "(if known)": no reader looks into a remark.
fn in_brackets(word: &Word) -> Option<Range<usize>> {
    let first = word.lower.strip_prefix('(')?.split(' ').next()?;
    is_among(first, "if when unless only until after before except once while")
        .then(|| word.span.clone())
}

fn possible_at(words: &[Word], at: usize) -> Option<usize> {
    let (word, before, next) = (&words[at], words[..at].last(), words.get(at + 1));
    if word.is("by") {
        return next.filter(|next| next.is_gerund()).map(|_| 2);
    }
    let length = any_phrase(&words[at..], POSSIBLE)?;
    let has_other_sense = match word.lower.as_str() {
        "only" => {
            before.is_some_and(|word| word.is("not the read"))
                || next.is_some_and(|next| next.is_number() || next.is("one once"))
        }
        "once" => {
            next.is_none_or(|next| next.is("per a every more again") && words.len() < at + 5)
                || before.is_some_and(|word| word.is("least most than at"))
        }
        "without" => at > 0 && !is_denial(words) && !words[at..].iter().any(Word::is_auxiliary),
        // "The controller shall trigger the alarm" is a result, and "the cause" a noun.
        "cause" | "causes" | "trigger" | "triggers" => {
            let subject =
                words[..at].iter().rfind(|word| !word.is_auxiliary() && !word.is_adverb());
            subject.is_none_or(|word| is_actor(word) || !is_content(word))
                || next.is_none_or(|next| next.is("of") || next.is_auxiliary())
        }
        _ => false,
    };
    (!has_other_sense).then_some(length)
}
