//! The paper's corpus normalisation: passive and causative clauses turned active, by moving their
//! case particles. Clauses that then differ only in particles are equal.

use super::super::Meaning;
use super::super::words::Word;
use super::conjugation::{Form, stem_of};
use super::lexicon::{CAUSATIVES, PASSIVES};
use super::morphemes::{Particle, Predicate, Role, noun};
use super::simple::Simple;
use super::subjects::subject;

fn paired(stem: &str, pairs: &'static str) -> Option<String> {
    let mut stems = pairs.split_whitespace();
    std::iter::from_fn(|| stems.next().zip(stems.next()))
        .find(|&(derived, _)| derived == stem)
        .map(|(_, plain)| plain.to_owned())
}

fn active_stem(stem: &str) -> Option<String> {
    let root = ["되어지", "되", "당하", "받"]
        .into_iter()
        .find_map(|suffix| stem.strip_suffix(suffix))
        .filter(|root| !root.is_empty());
    let periphrastic = || Some(stem_of(stem.strip_suffix('지')?, Form::Infinitive)?.0);
    paired(stem, PASSIVES).or(root.map(|root| format!("{root}하"))).or_else(periphrastic)
}

fn with_case(word: &Word, particle: Particle) -> Word {
    word.respelt(&particle.after(noun(word)))
}

/// Where the phrase that ends at `last` starts.
pub(super) fn phrase_start(words: &[Word], last: usize) -> usize {
    let ends_phrase = |word: &Word| {
        matches!(Particle::of(word), Some(Particle::Subject | Particle::Topic | Particle::Object))
            || ["에", "에서", "에게", "부터", "으로", "의해", "에는"]
                .iter()
                .any(|end| word.text.ends_with(end))
    };
    words[..last].iter().rposition(ends_phrase).map_or(0, |at| at + 1)
}

/// 그들에 의해 협상이 깨어지다 is 그들이 협상을 깨다. Without an agent a passive stays as it is.
pub(super) fn without_passive(clause: &Simple) -> Option<Simple> {
    let verb = clause.verb.as_ref()?;
    let by = clause.words.iter().position(|word| word.is("의해 의해서 의하여"))?;
    let agent = clause.words[..by].last()?;
    let start = phrase_start(&clause.words, by - 1);
    // In 사용자에 의해 선택된 파일 the agent is that of 선택된.
    if (by + 1..clause.words.len()).any(|at| {
        Predicate::at(&clause.words, at)
            .is_some_and(|found| found.role == Role::Adnominal && found.stem.ends_with('되'))
    }) {
        return None;
    }
    let mut rest = [&clause.words[..start], &clause.words[by + 1..]].concat();
    if let Some((end, _)) = subject(&rest) {
        rest[end - 1] = with_case(&rest[end - 1], Particle::Object);
    }
    let agent = agent.respelt(&Particle::Subject.after(agent.text.strip_suffix('에')?));
    let words = [&clause.words[start..by - 1], &[agent], &rest].concat();
    Some(Simple { words, verb: Some(verb.respelt(&active_stem(&verb.text)?)), ..*clause })
}

/// Who is made to act, where the clause marks one as such.
pub(super) fn causee(words: &[Word]) -> Option<usize> {
    let by_order = words.iter().position(|word| word.is("하여금")).and_then(|at| at.checked_sub(1));
    let has_topic = subject(words).filter(|&(_, particle)| particle == Particle::Topic);
    by_order.or_else(|| has_topic.and_then(|(end, _)| Some(end + subject(&words[end..])?.0 - 1)))
}

/// 제어기가 모터를 멈추게 하다 is 모터가 멈추다.
pub(super) fn without_causative(clause: &Simple) -> Option<Simple> {
    let verb = clause.verb.as_ref()?;
    let mut words = clause.words.clone();
    let inner = words.len().checked_sub(1).and_then(|last| Predicate::at(&words, last));
    let stem = match inner.filter(|inner| inner.role == Role::Causing && verb.is("하 만들")) {
        Some(inner) => words.pop().map(|_| inner.stem)?,
        None => verb
            .text
            .strip_suffix("시키")
            .map(|root| format!("{root}하"))
            .or(paired(&verb.text, CAUSATIVES))?,
    };
    let dative = words.iter().position(|word| word.text.ends_with("에게"));
    let object = words.iter().position(|word| Particle::of(word) == Some(Particle::Object));
    let own = words.iter().rposition(|word| Particle::of(word) == Some(Particle::Subject));
    let at = causee(&words).or(dative).or(object).or(own)?;
    let name = ["에게", "으로", "로"]
        .into_iter()
        .find_map(|particle| words[at].text.strip_suffix(particle))
        .unwrap_or(noun(&words[at]));
    words[at] = words[at].respelt(&Particle::Subject.after(name));
    let causer = subject(&words[..at]).map_or(0, |(end, _)| end);
    let words = words.into_iter().skip(causer).filter(|word| !word.is("하여금")).collect();
    Some(Simple { words, verb: Some(verb.respelt(&stem)), ..*clause })
}

pub(super) fn meaning(clause: &Simple) -> Meaning {
    let key = |words: &[Word]| {
        words
            .iter()
            .filter(|word| !word.is_punctuation() && !word.is("즉시 반드시 항상 자동으로"))
            .map(noun)
            .collect::<String>()
            .to_lowercase()
    };
    let has_object = clause.words.iter().any(|word| Particle::of(word) == Some(Particle::Object));
    let caused = without_causative(clause);
    let agent = subject(&clause.words).map_or(0, |(end, _)| end);
    let agent = if has_object || causee(&clause.words).is_some() { agent } else { 0 };
    let (words, verb) = caused
        .as_ref()
        .map_or((&clause.words[agent..], &clause.verb), |caused| (&caused.words, &caused.verb));
    let stem = verb.as_ref().map_or(String::new(), |verb| {
        active_stem(&verb.text)
            .filter(|_| !verb.text.ends_with('지') || paired(&verb.text, PASSIVES).is_some())
            .unwrap_or(verb.text.clone())
    });
    let core =
        key(words) + &stem.strip_suffix('하').unwrap_or(&stem).replace(' ', "").to_lowercase();
    let is_local = clause.words.is_empty()
        || clause.words.iter().any(|word| word.is("이를 그 이 해당 그것을 이것을 이는"));
    Meaning { agent: key(&clause.words[..agent]), core, is_local }
}
