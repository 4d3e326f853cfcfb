//! The forms that a Korean stem takes before its endings, and the way back from a form to its stem.
//!
//! Forms are made by the rules of contraction and the irregular classes, letter by letter, so 눌러,
//! 어두우면 and 껐으면 lead back to 누르, 어둡 and 끄.

use std::collections::HashMap;
use std::sync::LazyLock;

use super::super::words::is_among;
use super::jamo::{Syllable, last_consonant, with_last};
use super::lexicon::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Form {
    /// 받-고
    Plain,
    /// 받으-면
    Linking,
    /// 받아-야
    Infinitive,
    /// 받은
    Adnominal,
    /// 받는
    Continuous,
    /// 받을
    Prospective,
    /// 받는-다, 간-다
    Present,
    /// 받음
    Nominal,
    /// 받습-니다
    Polite,
}

fn forms(stem: &str) -> Vec<(Form, String)> {
    let last = last_consonant(stem);
    let open = with_last(stem, None);
    let linking = match last {
        None | Some('ㄹ') => stem.to_owned(),
        _ if is_among(stem, IRREGULAR_B) => format!("{open}우"),
        _ if is_among(stem, IRREGULAR_D) => format!("{}으", with_last(stem, Some('ㄹ'))),
        _ if is_among(stem, IRREGULAR_S) => format!("{open}으"),
        _ if is_among(stem, IRREGULAR_H) => open.clone(),
        _ => format!("{stem}으"),
    };
    let is_open = matches!(last, None | Some('ㄹ'));
    let closed = |letter| with_last(&linking, Some(letter));
    let continuous = format!("{}는", if is_open { &open } else { stem });
    let mut forms = vec![
        (Form::Plain, stem.to_owned()),
        (Form::Adnominal, closed('ㄴ')),
        (Form::Prospective, closed('ㄹ')),
        (Form::Nominal, closed(if last == Some('ㄹ') { 'ㄻ' } else { 'ㅁ' })),
        (Form::Present, if is_open { closed('ㄴ') } else { continuous.clone() }),
        (Form::Polite, if is_open { closed('ㅂ') } else { format!("{stem}습") }),
        (Form::Continuous, continuous),
    ];
    forms.extend(infinitives(stem, &linking).into_iter().map(|form| (Form::Infinitive, form)));
    forms.push((Form::Linking, linking));
    forms
}

fn infinitives(stem: &str, linking: &str) -> Vec<String> {
    let Some((head, syllable)) = Syllable::ending(stem) else { return Vec::new() };
    let harmony = |vowel| if matches!(vowel, 'ㅏ' | 'ㅗ' | 'ㅑ') { 'ㅏ' } else { 'ㅓ' };
    let with_vowel = |vowel, head: &str| Syllable { vowel, last: None, ..syllable }.after(head);
    let added = |stem: &str| {
        Syllable { initial: 'ㅇ', vowel: harmony(syllable.vowel), last: None }.after(stem)
    };
    let before = Syllable::ending(head).map_or('ㅓ', |(_, before)| harmony(before.vowel));
    match (syllable.vowel, syllable.last) {
        _ if stem.ends_with('하') => vec![format!("{head}해"), format!("{stem}여")],
        _ if is_among(stem, IRREGULAR_REU) => {
            vec![with_vowel(before, &with_last(head, Some('ㄹ')))]
        }
        _ if is_among(stem, IRREGULAR_H) => vec![with_vowel('ㅐ', head)],
        _ if is_among(stem, IRREGULAR_B) => {
            vec![format!("{}{}", with_last(stem, None), if stem == "돕" { '와' } else { '워' })]
        }
        (_, Some(_)) => vec![added(linking.strip_suffix('으').unwrap_or(linking))],
        ('ㅡ', _) => vec![with_vowel(before, head)],
        ('ㅏ' | 'ㅓ', _) => vec![stem.to_owned()],
        ('ㅐ' | 'ㅔ' | 'ㅕ', _) => vec![stem.to_owned(), added(stem)],
        ('ㅗ', _) => vec![with_vowel('ㅘ', head), added(stem)],
        ('ㅜ', _) => vec![with_vowel('ㅝ', head), added(stem)],
        ('ㅚ', _) => vec![with_vowel('ㅙ', head), added(stem)],
        ('ㅣ', _) => vec![with_vowel('ㅕ', head), added(stem)],
        _ => vec![added(stem)],
    }
}

/// The stem that `text` is this form of, if it is listed or built on one that is.
fn listed(text: &str, form: Form) -> Option<String> {
    const LONGEST_FORM: usize = 6;
    static STEMS: LazyLock<HashMap<Form, HashMap<String, &str>>> = LazyLock::new(|| {
        let lists =
            [SUFFIXES, REGULAR, IRREGULAR_B, IRREGULAR_D, IRREGULAR_S, IRREGULAR_H, IRREGULAR_REU];
        let mut stems = HashMap::<_, HashMap<_, _>>::new();
        for stem in lists.into_iter().flat_map(str::split_whitespace) {
            for (form, text) in forms(stem) {
                stems.entry(form).or_default().entry(text).or_insert(stem);
            }
        }
        stems
    });
    let skipped = text.chars().count().saturating_sub(LONGEST_FORM);
    text.char_indices().skip(skipped).find_map(|(start, _)| {
        let (head, stem) = (&text[..start], *STEMS[&form].get(&text[start..])?);
        // 덮어-쓰다 and 높아-지다 are verbs; 참-고 has only a verb's sound.
        let is_compound = || {
            stem.chars().count() > 1
                || head.chars().count() < LONGEST_FORM && listed(head, Form::Infinitive).is_some()
        };
        (head.is_empty() || is_among(stem, SUFFIXES) || is_compound())
            .then(|| format!("{head}{stem}"))
    })
}

/// The stem, and whether 었 or 겠 followed it.
pub(super) fn stem_of(text: &str, form: Form) -> Option<(String, bool)> {
    if let Some(stem) = listed(text, form) {
        return Some((stem, false));
    }
    let link = match form {
        Form::Plain => "",
        Form::Linking => "으",
        Form::Infinitive => "어",
        Form::Adnominal => "은",
        Form::Continuous | Form::Present => "는",
        Form::Prospective => "을",
        Form::Nominal => "음",
        Form::Polite => "습",
    };
    let closed = text.strip_suffix(link)?;
    match (closed.strip_suffix('겠'), last_consonant(closed)?) {
        (Some(plain), _) => Some((stem_of(plain, Form::Plain)?.0, true)),
        (_, 'ㅆ') => {
            let infinitive = with_last(closed, None);
            let unlisted =
                || infinitive.strip_suffix(['아', '어']).unwrap_or(&infinitive).to_owned();
            Some((listed(&infinitive, Form::Infinitive).unwrap_or_else(unlisted), true))
        }
        // No noun ends in 으, so the stem need not be listed.
        _ => matches!(form, Form::Linking | Form::Polite).then(|| (closed.to_owned(), false)),
    }
}
