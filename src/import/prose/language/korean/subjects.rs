//! Gives each Korean clause the subject that it shares with an earlier one.

use super::super::Amount;
use super::super::words::Word;
use super::morphemes::{Particle, Predicate, Role};
use super::segments::Segment;

/// Where the subject phrase that starts `words` ends, and its particle.
pub(super) fn subject(words: &[Word]) -> Option<(usize, Particle)> {
    let marked = |at: usize| {
        Some((
            at + 1,
            Particle::of(&words[at])
                .filter(|found| matches!(found, Particle::Subject | Particle::Topic))?,
        ))
    };
    let mut found = (0..words.len()).filter_map(marked);
    let first = found.next()?;
    // In 사용자가 선택한 파일이 the first is the subject of 선택한.
    let qualifies = |&(end, _): &(usize, Particle)| {
        first.1 == Particle::Subject
            && (first.0..end - 1).any(|at| {
                Predicate::at(words, at).is_some_and(|found| found.role == Role::Adnominal)
            })
    };
    Some(found.next().filter(qualifies).unwrap_or(first))
}

/// A subject in 이/가 reaches to the end of its side, and a topic in 은/는 to every later result.
pub(super) fn share(segments: &mut [Segment], topic: &mut Vec<Word>) {
    let last_condition = segments.iter().rposition(Segment::is_condition);
    let first_condition = segments.iter().position(Segment::is_condition);
    let mut nearest = Vec::new();
    for (index, segment) in segments.iter_mut().enumerate() {
        let is_condition = segment.is_condition()
            || first_condition.is_some_and(|first| index < first) && !segment.is_demand();
        let has_object =
            segment.words.iter().any(|word| Particle::of(word) == Some(Particle::Object));
        match subject(&segment.words) {
            Some((end, Particle::Topic)) => {
                *topic = segment.words[..end].to_vec();
                nearest = topic.clone();
                // 시스템은 문이 열리면 …: the topic belongs to the result alone.
                let inner = subject(&segment.words[end..]);
                if is_condition
                    && (inner.is_some() || segment.cue == "시" && segment.words.len() > end)
                {
                    segment.words.drain(..end);
                    nearest = segment.words[..inner.map_or(0, |(end, _)| end)].to_vec();
                }
            }
            Some((end, _)) => nearest = segment.words[..end].to_vec(),
            None => {
                let first = segment.words.first().or(segment.verb.as_ref());
                let is_predicate_only = segment.words.is_empty()
                    || first.is_some_and(|first| Amount::parse(&first.text).is_some())
                    || Predicate::at(&segment.words, 0)
                        .is_some_and(|found| found.role != Role::Adnominal);
                let is_result = !is_condition && last_condition.is_none_or(|last| index > last)
                    || segment.is_demand();
                let shared = match () {
                    _ if !is_condition && !topic.is_empty() && (is_result || has_object) => {
                        &topic[..]
                    }
                    _ if has_object || is_predicate_only => &nearest,
                    _ => &[],
                };
                segment.words.splice(0..0, shared.iter().cloned());
            }
        }
        if segment.is_condition() {
            nearest.clear();
        }
    }
}
