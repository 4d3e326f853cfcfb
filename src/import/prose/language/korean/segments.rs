//! A Korean sentence cut into clauses, each with the ending or the bound noun that links it to the next.

use std::ops::Range;

use super::super::precedence::Level;
use super::super::words::{Word, any_phrase, is_among, span_of, trimmed};
use super::super::{Amount, Force, Junction};
use super::conjugation::Form;
use super::lexicon::{ACTIONS, POSTPOSITIONS, STATES};
use super::morphemes::{Particle, Predicate, Role};

#[derive(Clone, Debug)]
pub(super) struct Segment {
    /// Those before the predicate.
    pub words: Vec<Word>,
    /// The predicate's stem, in its word's place. A note-like clause has none.
    pub verb: Option<Word>,
    pub role: Role,
    /// The ending or the bound noun.
    pub cue: String,
    /// The words that hold it.
    pub cue_span: Range<usize>,
    pub level: Level,
    /// As written, with its cue.
    pub span: Range<usize>,
}

impl Segment {
    pub fn is_condition(&self) -> bool {
        matches!(self.role, Role::Condition(_) | Role::NegativeCondition)
    }

    /// It says "shall" or "may", as only a result does.
    pub fn is_demand(&self) -> bool {
        let is_auxiliary = self.verb.as_ref().is_some_and(|verb| verb.is("하 되"));
        is_auxiliary
            && self.words.last().is_some_and(|last| last.text.ends_with('야') || last.is("안"))
    }
}

/// Puts in the spaces that are often left out: 할때, 감지시, 해야한다.
pub(super) fn spaced(words: &[Word]) -> Vec<Word> {
    let space = |word: &Word| {
        let text = word.text.as_str();
        let role = |head: &str| Predicate::at(&[word.respelt(head)], 0).map(|found| found.role);
        let is_cut = |&(at, _): &(usize, char)| {
            let (head, tail) = text.split_at(at);
            match bound_noun(tail) {
                Some(("시", _)) => ACTIONS
                    .split_whitespace()
                    .chain(STATES.split_whitespace())
                    .any(|noun| head.ends_with(noun)),
                Some(("경우" | "때" | "동안", _)) => role(head) == Some(Role::Adnominal),
                _ if head.ends_with('야') => {
                    tail.starts_with(['하', '한', '함', '합', '할']) && role(head).is_some()
                }
                _ => {
                    head.ends_with('지') && tail.starts_with(['않', '못'])
                        || head == "안" && tail.starts_with(['된', '되', '됩', '됨'])
                }
            }
        };
        match text.char_indices().rev().take(6).filter(|&(at, _)| at > 0).find(is_cut) {
            Some((at, _)) => vec![word.respelt(&text[..at]), word.respelt(&text[at..])],
            None => vec![word.clone()],
        }
    };
    // A remark may follow the last ending directly: 한다(지연 허용).
    let part = |word: &Word| match word.text.find("다(").filter(|_| word.text.ends_with(')')) {
        Some(at) => vec![
            word.respelt(&word.text[..at + '다'.len_utf8()]),
            word.respelt(&word.text[at + '다'.len_utf8()..]),
        ],
        None => vec![word.clone()],
    };
    words.iter().flat_map(part).flat_map(|word| space(&word)).collect()
}

/// A noun that closes a clause, and its particles.
fn bound_noun(text: &str) -> Option<(&'static str, &str)> {
    ["경우", "때", "시", "동안", "중", "상태", "후", "뒤", "다음", "한", "즉시", "때문"]
        .into_iter()
        .find_map(|noun| {
            let particles = text.strip_prefix(noun)?;
            (particles.is_empty()
                || is_among(
                    particles,
                    "에 에는 엔 는 은 만 에만 도 에도 마다 라면 에서 에서는 에서만 에서도 를",
                ))
            .then_some((noun, particles))
        })
}

/// How a clause ends: its verb, what that does, and how many further words say so.
struct Link {
    stem: String,
    role: Role,
    cue: String,
    length: usize,
}

/// 열린 경우, 주행 중일 때, 감지 시
fn noun_link(words: &[Word], index: usize, is_first: bool) -> Option<Link> {
    let (word, (noun, particles)) = (&words[index], bound_noun(&words.get(index + 1)?.text)?);
    let after = &words[index + 2..];
    let adnominal = Predicate::at(words, index).filter(|found| found.role == Role::Adnominal);
    let is_plain_noun = !word.is_punctuation()
        && Amount::parse(&word.text).is_none()
        && !word.is("그 이 저 해당")
        && Particle::of(word).is_none();
    let is_action = ACTIONS.split_whitespace().any(|action| word.text.ends_with(action));
    let made_verb = || format!("{}{}", word.text, if is_action { "하" } else { "이" });
    let stem = match (noun, adnominal) {
        ("시", Some(found)) if found.form == Form::Prospective && !found.stem.ends_with('이') => {
            found.stem
        }
        ("시", _)
            if is_plain_noun || word.text.ends_with("초과") || word.text.ends_with("경과") =>
        {
            made_verb()
        }
        ("경우" | "때" | "동안", Some(found)) => found.stem,
        ("상태", Some(found)) if particles.starts_with("에서") => found.stem,
        ("후" | "뒤" | "다음" | "한" | "즉시", Some(found))
            if !found.stem.ends_with('이') && found.form != Form::Prospective =>
        {
            found.stem
        }
        ("때문", _) => {
            Predicate::at(&[word.respelt(&format!("{}고", word.text.strip_suffix('기')?))], 0)?.stem
        }
        ("경우", None)
            if word.text.ends_with('의')
                && ACTIONS
                    .split_whitespace()
                    .chain(STATES.split_whitespace())
                    .any(|noun| word.text.ends_with(&format!("{noun}의"))) =>
        {
            format!("{}이", word.text.strip_suffix('의')?)
        }
        ("동안" | "때", None) if is_plain_noun && is_action => made_verb(),
        ("중", _)
            if is_action
                && (particles.len() > '에'.len_utf8()
                    || particles == "엔"
                    || is_first && after.first().is_some_and(Word::is_comma)) =>
        {
            format!("{} 중이", word.text)
        }
        ("상태", None) if particles.len() > "에서".len() && is_plain_noun => {
            format!("{} 상태이", word.text)
        }
        _ => return None,
    };
    let except = any_phrase(after, "제외하고 | 제외하고는 | 제외하면 | 외에는 | 이외에는");
    let only = any_phrase(after, "한하여 | 한해 | 한해서 | 한해서만");
    let anyway = any_phrase(after, "불구하고");
    let role = match noun {
        _ if except.is_some() => Role::NegativeCondition,
        _ if particles == "를" || after.is_empty() => return None,
        _ if only.is_some() || particles.ends_with('만') => Role::Condition(Force::Necessary),
        _ if particles.ends_with('도') => Role::Condition(Force::Concessive),
        "후" | "뒤" | "다음" | "때문" => Role::Conjunction(Junction::And),
        _ => Role::Condition(Force::Sufficient),
    };
    Some(Link {
        stem,
        role,
        cue: noun.to_owned(),
        length: 1 + except.or(only).or(anyway).unwrap_or(0),
    })
}

fn ending_link(words: &[Word], index: usize, is_alone: bool) -> Option<Link> {
    let found = Predicate::at(words, index).filter(|_| !words[index].is(POSTPOSITIONS))?;
    let next = Predicate::at(words, index + 1);
    let next_is = |stems| next.as_ref().is_some_and(|next| next.is(stems));
    let is_forbidding = words.get(index + 1).is_some_and(|next| next.is("안 아니"));
    let is_last_pair = trimmed(&words[index + 1..]).len() <= 2;
    let is_phrase = match found.role {
        Role::Condition(Force::Sufficient) => {
            let joins_nouns = found.is("아니")
                && !words[..index]
                    .last()
                    .is_some_and(|before| Particle::of(before) == Some(Particle::Subject));
            is_last_pair && (next_is("되") || is_forbidding)
                || is_forbidding
                    && Predicate::at(words, index + 2).is_some_and(|next| next.is("되"))
                || joins_nouns
                || index > 0 && words[index - 1].is("예를")
        }
        Role::Condition(_) => next_is("하 되 좋 무방하") || is_forbidding,
        // 크거나 같다 is one comparison, and in 등록되고 승인된 사용자 both verbs qualify the noun.
        Role::Conjunction(_) => {
            next_is("있 싶 말 계시 같")
                || is_alone
                    && next.as_ref().is_some_and(|next| next.role == Role::Adnominal)
                    && noun_link(words, index + 1, false).is_none()
        }
        Role::Either(_) | Role::Contrast | Role::NegativeCondition => false,
        _ => true,
    };
    (!is_phrase).then(|| Link {
        stem: found.stem,
        role: found.role,
        cue: found.ending.to_owned(),
        length: 0,
    })
}

pub(super) fn segments(words: &[Word]) -> Vec<Segment> {
    let (mut segments, mut start, mut index) = (Vec::new(), 0, 0);
    let is_filler = |word: &Word| {
        word.is_punctuation() || word.is("만약 만일 그러면 그리고 또한 단 다만 그러나 하지만 및")
    };
    while index < words.len() {
        if index == start && is_filler(&words[index]) && !words[index].is("만약 만일") {
            (start, index) = (index + 1, index + 1);
            continue;
        }
        let link = noun_link(words, index, segments.is_empty())
            .or_else(|| ending_link(words, index, index == start));
        let Some(Link { stem, mut role, cue, length }) = link else {
            index += 1;
            continue;
        };
        let mut end = index + 1 + length;
        let cue_span = span_of(&words[index..end]);
        end += words[end..].iter().take_while(|word| word.is_aside()).count();
        let span = span_of(&words[start..end]);
        let has_comma = words.get(end).is_some_and(Word::is_comma);
        end += usize::from(has_comma);
        let mut level = if has_comma { Level::Comma } else { Level::Clause };
        if let Some(word) = words.get(end).filter(|word| {
            word.is("또는 혹은 그리고 및")
                || word.is("아니면") && role == Role::Conjunction(Junction::Or)
        }) {
            if matches!(role, Role::Condition(_)) {
                level = Level::Cue;
            }
            role = Role::Conjunction(if word.is("그리고 및") {
                Junction::And
            } else {
                Junction::Or
            });
            end += 1;
        }
        let body =
            words[start..index].iter().filter(|word| !word.is("만약 만일")).cloned().collect();
        segments.push(Segment {
            words: body,
            verb: Some(words[index].respelt(&stem)),
            role,
            cue,
            cue_span,
            level,
            span,
        });
        (start, index) = (end, end);
    }
    segments.extend(last_segment(&words[start.min(words.len())..]));
    segments
}

fn last_segment(words: &[Word]) -> Option<Segment> {
    let last = words.iter().rposition(|word| !word.is_aside() && !word.is_punctuation())?;
    let stem = Predicate::at(words, last)
        .filter(|found| found.role == Role::Final)
        .map(|found| found.stem);
    let stem = stem.or_else(|| words[last].text.strip_suffix('다').map(str::to_owned));
    let (body, verb) = match stem {
        Some(stem) => (words[..last].to_vec(), Some(words[last].respelt(&stem))),
        None => (words[..=last].to_vec(), None),
    };
    Some(Segment {
        words: body,
        verb,
        role: Role::Final,
        cue: String::new(),
        cue_span: words[last].span.clone(),
        level: Level::Clause,
        span: span_of(words),
    })
}
