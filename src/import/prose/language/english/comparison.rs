//! English comparisons with a number, and deadlines.

use super::super::tree::Deadline;
use super::super::words::{Word, any_phrase, is_among, join, trimmed};
use super::super::{Amount, Comparison, Relation};
use super::classes::{ARTICLES, BE, is_content};

const BEFORE_NUMBER: [(Relation, &str); 5] = [
    (
        Relation::AtLeast,
        "at least | at or above | greater than or equal to | more than or equal to | higher than or equal to
        | equal to or greater than | equal to or more than | equal to or higher than | equal to or above
        | above or equal to | greater or equal to | reaches or exceeds | equals or exceeds | meets or exceeds
        | a minimum of | >= | ≥",
    ),
    (
        Relation::AtMost,
        "at most | at or below | up to | less than or equal to | lower than or equal to | fewer than or equal to
        | equal to or less than | equal to or lower than | equal to or below | below or equal to
        | less or equal to | a maximum of | <= | ≤",
    ),
    (
        Relation::Greater,
        "exceeds | exceed | exceeded | exceeding | surpasses | above | over | beyond | in excess of | more than
        | greater than | higher than | larger than | bigger than | longer than | older than | faster than
        | heavier than | hotter than | warmer than | >",
    ),
    (
        Relation::Less,
        "below | under | less than | fewer than | lower than | smaller than | shorter than | younger than
        | slower than | lighter than | colder than | <",
    ),
    (Relation::Equal, "equals | equal | equal to | exactly | = | =="),
];
const OR_MORE: &str = "more greater higher above over longer older faster larger";
const OR_LESS: &str = "less fewer lower below under shorter younger slower smaller";
/// Verbs that only link a quantity to its value.
const LINKS: &str = "become get go rise fall drop climb stay remain increase decrease grow";

fn relation_at(words: &[Word]) -> Option<(usize, Relation)> {
    let found = BEFORE_NUMBER
        .iter()
        .filter_map(|&(relation, phrases)| Some((any_phrase(words, phrases)?, relation)));
    found.max_by_key(|&(length, _)| length)
}

pub(super) fn starts_comparison(words: &[Word]) -> bool {
    relation_at(words).is_some_and(|(length, _)| words.get(length).is_some_and(Word::is_number))
}

/// Whether the conjunction at `index` is that of "5 or more", "at or above" or "or not".
pub(super) fn continues_comparison(words: &[Word], index: usize) -> bool {
    let is_inside = |start: usize| {
        relation_at(&words[start..]).is_some_and(|(length, _)| start + length > index + 1)
    };
    let (next, after) = (words.get(index + 1), words.get(index + 2));
    let follows_number = words[index.saturating_sub(4)..index].iter().any(Word::is_number);
    let is_open_end = next
        .is_some_and(|next| next.is(OR_MORE) || next.is(OR_LESS) || next.is("later earlier so"))
        && !after.is_some_and(|after| after.is("than") || after.is_number());
    (index.saturating_sub(2)..index).any(is_inside)
        || follows_number && is_open_end
        || words[index].is("or")
            && next.is_some_and(|next| next.is("not"))
            && after.is_none_or(Word::is_punctuation)
}

/// A number and its unit, with nothing else.
fn amount(words: &[Word]) -> Option<Amount> {
    let words: Vec<_> = words.iter().filter(|word| !word.is_aside()).cloned().collect();
    let is_unit = |word: &Word| is_content(word) && !word.is_participle() || word.is("per");
    Amount::parse(&join(&words)).filter(|_| words.len() <= 4 && words.iter().skip(1).all(is_unit))
}

/// The comparison that `words` are, from end to end.
fn bounds(words: &[Word]) -> Option<Vec<(Relation, Amount)>> {
    if let Some((length, relation)) = relation_at(words) {
        return Some(vec![(relation, amount(&words[length..])?)]);
    }
    let joint = words.iter().position(|word| word.is("and or to"))?;
    let (left, right) = (&words[..joint], &words[joint + 1..]);
    if let Some(length) =
        any_phrase(left, "between | from | in the range | in the range of | within the range of")
    {
        return Some(vec![
            (Relation::AtLeast, amount(&left[length..])?),
            (Relation::AtMost, amount(right)?),
        ]);
    }
    let (direction, unit) = right.split_first()?;
    let relation = [(OR_MORE, Relation::AtLeast), (OR_LESS, Relation::AtMost)]
        .into_iter()
        .find(|(list, _)| direction.is(list))?
        .1;
    Some(vec![(relation, amount(&[left, unit].concat())?)])
}

/// `words` are a positive clause.
pub(super) fn comparison(words: &[Word]) -> Option<Comparison> {
    let is_link = |word: &Word| {
        word.is(BE)
            || word.is_auxiliary()
            || word.verb().is_some_and(|verb| is_among(verb.base, LINKS))
    };
    let name = |words: &[Word]| {
        let kept = words
            .iter()
            .filter(|word| !(word.is_aside() || word.is_determiner() && word.is(ARTICLES)));
        kept.map(|word| word.lower.as_str()).collect::<Vec<_>>().join(" ")
    };
    let compared = (1..words.len()).find_map(|at| {
        let is_value = words[at - 1].is("is are becomes");
        let bounds = bounds(&words[at..]).or_else(|| {
            Some(vec![(
                Relation::Equal,
                amount(&words[at..])
                    .filter(|_| is_value && !words[0].is("there") && words.len() - at <= 2)?,
            )])
        })?;
        let before = &words[..at];
        let before = before
            .split_last()
            .filter(|(last, rest)| last.is("to") && rest.last().is_some_and(is_link))
            .map_or(before, |(_, rest)| rest);
        let links = before.iter().rev().take_while(|word| is_link(word)).count();
        let is_whole = links > 0 && !words[0].is("there") && !words[at - 1].is("has have")
            || words[at].verb().is_some()
            || Relation::of_symbol(&words[at].text).is_some();
        // In "holds more than 5 items" the unit is what is counted.
        let counted = if is_whole || bounds[0].1.nanoseconds().is_some() {
            ""
        } else {
            bounds[0].1.unit.as_str()
        };
        let quantity = format!(
            "{} {counted}",
            name(&before[..before.len() - if is_whole { links } else { 0 }])
        );
        Comparison::new(quantity.trim().to_owned(), bounds.clone())
    });
    let symbols = || {
        Comparison::of_symbols(&join(words))
            .map(|found| Comparison { quantity: found.quantity.to_lowercase(), ..found })
    };
    compared.or_else(symbols).filter(|found| {
        !found.quantity.split(' ').any(|word| is_among(word, "it they this and or not no"))
    })
}

/// The deadline in a clause, and the clause without it.
pub(super) fn deadline(words: &[Word]) -> Option<(Deadline, Vec<Word>)> {
    const CUES: &str =
        "within | within at most | within a maximum of | in less than | in under | in at most
        | in no more than | no later than | not later than";
    (0..words.len()).find_map(|at| {
        let number = at + any_phrase(&words[at..], CUES)?;
        let (end, nanoseconds) = (number + 1..=words.len().min(number + 2))
            .find_map(|end| Some((end, amount(&words[number..end])?.nanoseconds()?)))?;
        let is_strict = words[number - 1].is("under") || number > 1 && words[number - 2].is("less");
        let (start, tail) = match words[end..].split_first() {
            Some((first, start)) if first.is("of after from following") => {
                (Some(join(start)), &[][..])
            }
            _ => (None, &words[end..]),
        };
        let untimed = [trimmed(&words[..at]), trimmed(tail)].concat();
        // "Shall respond to a request": the request starts the clock.
        let answered = untimed.windows(2).position(|pair| {
            pair[0].verb().is_some_and(|verb| is_among(verb.base, "respond reply react"))
                && pair[1].is("to")
        });
        let start =
            start.or(answered.map(|at| join(&untimed[at + 2..]))).filter(|start| !start.is_empty());
        let deadline = Deadline {
            nanoseconds: nanoseconds - i64::from(is_strict),
            event: join(&untimed),
            start,
        };
        (!untimed.is_empty()).then_some((deadline, untimed))
    })
}
