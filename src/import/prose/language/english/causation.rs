//! Causes that have no conjunction of their own: "A, and therefore B", "A leads to B", "a frame that
//! fails the check is dropped", "clicking the link opens the editor".

use super::super::words::{Word, any_phrase, span_of, trimmed};
use super::super::{Analysis, Conditional, Force, Parsed, Side, Tree};
use super::boundary::has_obligation;
use super::classes::*;
use super::coordination::side;
use super::verbs::past_forms;

const THEREFORE: &str = "therefore | thus | hence | consequently | as a result | as a consequence
    | for this reason | for that reason | that is why | which is why | so that | in order that | so";
const LEADS_TO: &str =
    "causes | leads to | lead to | results in | result in | gives rise to | brings about";
const COMES_FROM: &str =
    "is caused by | are caused by | results from | result from | is the result of
    | has to do with | has something to do with | has a lot to do with | has much to do with
    | have something to do with | have a lot to do with";

/// A cause and its effect, each made a whole clause where it can be.
type Halves = (Vec<Word>, Vec<Word>);

pub(super) fn unmarked(words: &[Word], analysis: &mut Analysis) -> Option<Parsed> {
    let (halves, what) = match restricted_subject(words) {
        Some(halves) => (halves, "the clause that narrows the subject is read as a condition"),
        // In "shall log it so that it can be traced", what follows is a purpose.
        None if has_obligation(words) => return None,
        None => (
            connected(words).or_else(|| gerund_subject(words))?,
            "a statement of cause is read as a condition",
        ),
    };
    let (condition, result) = (span_of(&halves.0), span_of(&halves.1));
    analysis.guess(condition.clone(), what);
    Some(side(&halves.0, Side::Condition, analysis).and_then(|cause| {
        let effect = side(&halves.1, Side::Result, analysis)?;
        let (otherwise, is_negative, force) = (None, false, Force::Sufficient);
        Ok(Tree::Conditional(Box::new(Conditional {
            cause,
            effect,
            otherwise,
            is_negative,
            force,
            condition,
            result,
        })))
    }))
}

fn connected(words: &[Word]) -> Option<Halves> {
    (1..words.len()).find_map(|at| {
        let left = trimmed(&words[..at]);
        let left = trimmed(
            left.split_last().filter(|(last, _)| last.is("and")).map_or(left, |(_, rest)| rest),
        );
        let right = |phrases| {
            any_phrase(&words[at..], phrases).map(|length| trimmed(&words[at + length..]))
        };
        let has_clause = |words| main_verb(words).is_some_and(|(verb, _)| verb > 0);
        let is_noun_phrase = main_verb(left).is_none_or(|(_, found)| found < Evidence::Strong)
            && !words[at - 1].needs_more();
        let follows_break =
            left.len() < at || words.get(at + 1).is_some_and(|next| next.is("that order"));
        let (cause, effect) = match (right(THEREFORE), right(LEADS_TO), right(COMES_FROM)) {
            (Some(right), ..) if follows_break && has_clause(left) && has_clause(right) => {
                (left, right)
            }
            (_, Some(right), _) if is_noun_phrase && !right.first()?.is("of") => (left, right),
            (.., Some(right)) if is_noun_phrase => (right, left),
            _ => return None,
        };
        (!cause.is_empty() && !effect.is_empty()).then(|| (cause.to_vec(), effect.to_vec()))
    })
}

fn restricted_subject(words: &[Word]) -> Option<Halves> {
    let (verb, found) = main_verb(words)?;
    let relative = words[..verb].iter().position(|word| word.is("that which who"))?;
    let (subject, clause) = (&words[..relative], trimmed(&words[relative + 1..verb]));
    let first = clause.first()?;
    let has_own_verb =
        first.is_auxiliary() || first.verb().is_some_and(|verb| verb.is_third || verb.is_base);
    let is_plain = !subject.is_empty()
        && !subject.iter().any(|word| word.is_punctuation() || word.is_preposition());
    (found == Evidence::Strong && has_own_verb && is_plain)
        .then(|| ([subject, clause].concat(), [subject, &words[verb..]].concat()))
}

fn gerund_subject(words: &[Word]) -> Option<Halves> {
    let gerund = words[0].verb().filter(|verb| verb.is_gerund)?;
    let (at, Evidence::Strong) = main_verb(words)? else { return None };
    let verb = words[at].verb().filter(|verb| verb.is_third)?;
    let passive = |object: &[Word], place: &Word, base: &str| {
        let end = object.iter().position(Word::is_preposition).unwrap_or(object.len());
        let be = if object[..end].last()?.is_plural() { "are" } else { "is" };
        let verbs = [place.respelt(be), place.respelt(&past_forms(base).1)];
        let is_simple =
            object[0].is_determiner() && !object.iter().any(|word| word.is(CONJUNCTIONS));
        is_simple.then(|| [&object[..end], &verbs, &object[end..]].concat())
    };
    let object = trimmed(&words[1..at]);
    let object = &object[usize::from(object.first()?.is("on"))..];
    let effect =
        passive(&words[at + 1..], &words[at], verb.base).unwrap_or_else(|| words[at..].to_vec());
    Some((passive(object, &words[0], gerund.base)?, effect))
}
