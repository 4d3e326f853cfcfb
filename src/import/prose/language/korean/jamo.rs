//! Hangul syllables taken apart into their letters, by the arithmetic of the Unicode Standard, 3.12.

const FIRST: u32 = 0xAC00;
const INITIALS: &str = "ㄱㄲㄴㄷㄸㄹㅁㅂㅃㅅㅆㅇㅈㅉㅊㅋㅌㅍㅎ";
const VOWELS: &str = "ㅏㅐㅑㅒㅓㅔㅕㅖㅗㅘㅙㅚㅛㅜㅝㅞㅟㅠㅡㅢㅣ";
const FINALS: &str = "_ㄱㄲㄳㄴㄵㄶㄷㄹㄺㄻㄼㄽㄾㄿㅀㅁㅂㅄㅅㅆㅇㅈㅊㅋㅌㅍㅎ";

pub(crate) fn is_syllable(character: char) -> bool {
    ('가'..='힣').contains(&character)
}

/// The letters of one syllable.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Syllable {
    pub initial: char,
    pub vowel: char,
    pub last: Option<char>,
}

impl Syllable {
    /// What comes before the last syllable of `text`, and that syllable.
    pub fn ending(text: &str) -> Option<(&str, Self)> {
        let (start, character) =
            text.char_indices().next_back().filter(|&(_, last)| is_syllable(last))?;
        let index = (u32::from(character) - FIRST) as usize;
        let syllable = Self {
            initial: INITIALS.chars().nth(index / 588)?,
            vowel: VOWELS.chars().nth(index % 588 / 28)?,
            last: FINALS.chars().nth(index % 28).filter(|&last| last != '_'),
        };
        Some((&text[..start], syllable))
    }

    pub fn after(self, head: &str) -> String {
        let place = |letters: &str, letter| {
            letters.chars().position(|found| found == letter).unwrap_or(0) as u32
        };
        let index = place(INITIALS, self.initial) * 588
            + place(VOWELS, self.vowel) * 28
            + place(FINALS, self.last.unwrap_or('_'));
        head.chars().chain(char::from_u32(FIRST + index)).collect()
    }
}

pub(super) fn last_consonant(text: &str) -> Option<char> {
    Syllable::ending(text)?.1.last
}

/// `text` with another last consonant, or none.
pub(super) fn with_last(text: &str, last: Option<char>) -> String {
    Syllable::ending(text).map_or_else(
        || text.to_owned(),
        |(head, syllable)| Syllable { last, ..syllable }.after(head),
    )
}

/// Whether it is spoken with a last consonant. Of a foreign word, that is a guess.
pub(super) fn ends_in_consonant(text: &str) -> bool {
    let text = text.trim_end_matches(|last: char| !last.is_alphanumeric());
    last_consonant(text).is_some() || text.ends_with(|last| "013678LMNRlmn".contains(last))
}
