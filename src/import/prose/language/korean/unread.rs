//! Every Korean ending, particle or noun that may state a condition. Those that no reader took are reported.

use std::ops::Range;

use super::super::Amount;
use super::super::words::{Word, is_among, span_of};
use super::segments::{segments, spaced};

/// Endings and bound nouns of order and reason, which are a cause only inside a condition.
const JOINING: &str = "후 뒤 다음 때문 므로 니까 고서";
const NOUNS: &str = "전 이전 직전 후 이후 직후 뒤 경우 때 때문 동안 도중";
const PARTICLES: &str = "에 에는 에만 에도 는 만 까지 까지는 까지만 부터 부터는 마다";
const WORDS: &str = "오직 처음 처음으로 최초 최초로 없이는 한하여 한해 제외하고 제외하고는";
/// After 에 or 로.
const POSTPOSITIONS: &str = "따라 따라서 따른 인해 인하여 인한 의존한다 달려";
const CAUSING: [&str; 4] = ["유발", "초래", "야기", "일으"];
/// They end like the particle 만, "only".
const NOT_ONLY: [&str; 7] = ["미만", "지만", "불만", "다만", "그만", "뿐만", "천만"];

pub(crate) fn cues(words: &[Word]) -> Vec<Range<usize>> {
    let words = spaced(words);
    let linking = segments(&words)
        .into_iter()
        .filter(|segment| segment.is_condition() || is_among(&segment.cue, JOINING));
    let mut found: Vec<_> = linking.map(|segment| segment.cue_span).collect();
    for (at, word) in words.iter().enumerate() {
        let before = words[..at].last();
        let span = match word.is(POSTPOSITIONS) {
            true if before.is_some_and(|before| before.text.ends_with(['에', '로'])) => {
                span_of(&words[at - 1..=at])
            }
            false if is_cue(word, before) => word.span.clone(),
            _ => continue,
        };
        if !found.iter().any(|known| known.contains(&span.start)) {
            found.push(span);
        }
    }
    found.sort_by_key(|span| span.start);
    found
}

fn is_cue(word: &Word, before: Option<&Word>) -> bool {
    let text = word.text.as_str();
    let is_noun = |noun| {
        text.strip_prefix(noun)
            .is_some_and(|rest: &str| rest.is_empty() || is_among(rest, PARTICLES))
    };
    // 3초 동안 is a length of time.
    let is_length =
        text.starts_with("동안") && before.is_some_and(|word| Amount::parse(&word.text).is_some());
    let only = text.strip_suffix('만').or(text.strip_suffix("만이")).or(text.strip_suffix("만을"));
    let is_only = only.is_some_and(|noun| {
        !noun.is_empty() && !noun.ends_with(|last: char| last.is_ascii_digit())
    }) && !NOT_ONLY.iter().any(|other| text.contains(other));
    before.is_some() && NOUNS.split(' ').any(is_noun) && !is_length
        || word.is(WORDS)
        || is_only
        || text.ends_with("으로써")
        || CAUSING.iter().any(|stem| text.starts_with(stem))
}
