//! Korean comparisons with a number, and deadlines.

use super::super::tree::Deadline;
use super::super::words::{Word, is_among, join};
use super::super::{Amount, Comparison, Relation};
use super::jamo::is_syllable;
use super::morphemes::{Particle, noun};
use super::simple::Simple;
use super::subjects::subject;

const BOUNDS: [(&str, Relation); 5] = [
    ("이상", Relation::AtLeast),
    ("이하", Relation::AtMost),
    ("이내", Relation::AtMost),
    ("초과", Relation::Greater),
    ("미만", Relation::Less),
];
const MORE: &str = "크 높 많 길 빠르 무겁 커지 높아지 많아지 길어지 빨라지";
const LESS: &str = "작 낮 적 짧 느리 가볍 작아지 낮아지 적어지 짧아지 느려지";
/// Verbs that only link a quantity to its value.
const LINKS: &str = "되 떨어지 내려가 올라가 오르 상승하 하강하 증가하 감소하 높아지 낮아지 유지되";

/// A number and a unit of one word.
fn amount(text: &str) -> Option<Amount> {
    Amount::parse(text).filter(|amount| {
        !amount.unit.contains(' ')
            && amount.unit.chars().filter(|&letter| is_syllable(letter)).count() <= 4
    })
}

/// 10 이상 20 미만, 50~80%
fn range(text: &str) -> Option<Vec<(Relation, Amount)>> {
    let text = text.trim();
    if let Some((low, high)) = text.split_once('~') {
        return Some(vec![
            (Relation::AtLeast, amount(low)?),
            (Relation::AtMost, amount(high.trim_end_matches("사이"))?),
        ]);
    }
    let found = BOUNDS
        .iter()
        .filter_map(|&(word, relation)| Some((text.find(word)?, word.len(), relation)));
    let (at, length, relation) = found.min_by_key(|&(at, ..)| at)?;
    let mut bounds = vec![(relation, amount(&text[..at])?)];
    let rest = text[at + length..].trim_start_matches([',', ' ']);
    if !rest.is_empty() {
        bounds.extend(range(rest)?);
    }
    Some(bounds)
}

pub(super) fn comparison(clause: &Simple) -> Option<Comparison> {
    let verb = clause.verb.as_ref()?.text.as_str();
    let words: Vec<_> =
        clause.words.iter().filter(|word| !word.is_aside() && !word.is("더")).cloned().collect();
    let number =
        words.iter().position(|word| word.text.starts_with(|first: char| first.is_ascii_digit()));
    let Some(end) = subject(&words).map(|(end, _)| end).or(number).filter(|&end| end > 0) else {
        return Comparison::of_symbols(&format!("{} {}", join(&words), verb.strip_suffix('이')?));
    };
    let quantity =
        join(&[&words[..end - 1], &[words[end - 1].respelt(noun(&words[end - 1]))]].concat());
    let value = join(&words[end..]);
    let bare = Particle::split(&value).map_or(&*value, |(noun, _)| noun);
    let one = |relation, text: &str| Some(vec![(relation, amount(text)?)]);
    let bounds = match value.split_once("보다") {
        Some((number, rest)) => {
            let or_equal = rest.trim().strip_suffix("거나").filter(|_| verb == "같");
            let (stem, is_inclusive) = match or_equal {
                None if rest.trim() == "같거나" => (verb, true),
                None if !rest.is_empty() => return None,
                _ => (or_equal.unwrap_or(verb), or_equal.is_some()),
            };
            let relations = [
                (MORE, [Relation::Greater, Relation::AtLeast]),
                (LESS, [Relation::Less, Relation::AtMost]),
            ];
            one(
                relations.iter().find(|(stems, _)| is_among(stem, stems))?.1
                    [usize::from(is_inclusive)],
                number,
            )
        }
        None if is_among(verb, "초과하 초과되 넘 넘어서 넘어가 넘기 상회하") => {
            one(Relation::Greater, bare)
        }
        None if is_among(verb, "밑돌 하회하") => one(Relation::Less, bare),
        None if verb == "같" => one(Relation::Equal, bare),
        None if is_among(verb, LINKS) => {
            let target = bare.trim_end_matches('로').trim_end_matches('으').replace("아래", "미만");
            range(&target).or_else(|| one(Relation::Equal, bare).filter(|_| verb == "되"))
        }
        None => {
            let text = format!(
                "{value} {}",
                verb.strip_suffix('이')
                    .filter(|_| verb != "이")
                    .or((verb == "이하").then_some(verb))
                    .or((verb == "이").then_some(""))?
            );
            range(&text)
                .or_else(|| one(Relation::Equal, &text).filter(|_| subject(&words).is_some()))
        }
    };
    let symbols =
        || Comparison::of_symbols(&format!("{} {}", join(&words), verb.strip_suffix('이')?));
    symbols().or_else(|| Comparison::new(quantity, bounds?))
}

/// The deadline in a clause, and the clause without it: 10ms 이내에, 3초 안에.
pub(super) fn deadline(clause: &Simple) -> Option<(Deadline, Simple)> {
    let words = &clause.words;
    let find = |start: usize, end: usize| {
        let text = join(words.get(start..end)?);
        let text = text.strip_suffix(['에', '로']).unwrap_or(&text);
        let text = text.split_once('(').map_or(text, |(before, _)| before);
        let time = ["이내", "내", "안"].into_iter().find_map(|cue| text.strip_suffix(cue))?;
        Some((start, end, amount(time)?.nanoseconds()?))
    };
    let (start, end, nanoseconds) = (0..words.len())
        .find_map(|start| (1..=3).find_map(|length| find(start, start + length)))?;
    let start = start - usize::from(start > 0 && words[start - 1].is("최대"));
    // 요청 수신 후 10ms 이내에: the request starts the clock.
    let has_origin = words[..start].last().is_some_and(|before| before.is("후 이후 뒤"));
    let origin =
        if has_origin { subject(&words[..start]).map_or(0, |(end, _)| end) } else { start };
    let from = has_origin.then(|| join(&words[origin..start - 1])).filter(|from| !from.is_empty());
    let rest: Vec<Word> = [&words[..origin], &words[end..]].concat();
    let untimed = Simple { words: rest, ..clause.clone() };
    (!untimed.text().is_empty())
        .then(|| (Deadline { nanoseconds, event: untimed.text(), start: from }, untimed))
}
