//! A Korean word as a stem with its ending, or a noun with its particle.

use std::ops::Range;

use super::super::words::{Word, is_among};
use super::super::{Force, Junction};
use super::conjugation::{Form, stem_of};
use super::jamo::{ends_in_consonant, is_syllable, last_consonant};
use super::lexicon::*;

/// With a tag of the Sejong corpus, as in the paper's Table 1.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Morpheme {
    pub form: String,
    pub tag: &'static str,
    /// That of its word.
    pub span: Range<usize>,
}

/// What an ending does, after the paper's Tables 2 to 5.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    Condition(Force),
    NegativeCondition,
    Conjunction(Junction),
    /// A conjunction inside a condition, and a condition where there is no other.
    Either(Junction),
    Contrast,
    /// -지, before 않다.
    Negating,
    /// -게 and -도록, before 하다.
    Causing,
    /// It ties a verb to the next within one clause.
    Linking,
    Adnominal,
    Final,
}

const IF: Role = Role::Condition(Force::Sufficient);

/// Longer endings are tried first.
const ENDINGS: [(Role, Form, &str); 31] = [
    (IF, Form::Linking, "면 려면 면은"),
    (IF, Form::Plain, "다면 라면 거든 거드면 거들랑 자마자 대서야 더라면"),
    (IF, Form::Present, "다면 대서야"),
    (Role::Condition(Force::Necessary), Form::Infinitive, "야 야만"),
    (Role::Condition(Force::Necessary), Form::Plain, "고야 고서야"),
    (Role::Condition(Force::Concessive), Form::Infinitive, "도"),
    (Role::Condition(Force::Concessive), Form::Plain, "더라도"),
    (Role::Condition(Force::Concessive), Form::Adnominal, "들"),
    (Role::Condition(Force::Concessive), Form::Prospective, "지라도"),
    (Role::NegativeCondition, Form::Plain, "던들"),
    (Role::Conjunction(Junction::And), Form::Plain, "고 고서 느라고"),
    (Role::Conjunction(Junction::And), Form::Linking, "며 면서 므로 니까"),
    (Role::Conjunction(Junction::And), Form::Infinitive, "서"),
    (Role::Conjunction(Junction::And), Form::Continuous, "데"),
    (Role::Conjunction(Junction::And), Form::Adnominal, "데"),
    (Role::Conjunction(Junction::Or), Form::Plain, "거나"),
    (Role::Either(Junction::Or), Form::Plain, "든지 든가"),
    (Role::Either(Junction::And), Form::Plain, "다가"),
    (Role::Contrast, Form::Plain, "지만"),
    (Role::Contrast, Form::Linking, "나"),
    (Role::Negating, Form::Plain, "지 지는 지도"),
    (Role::Causing, Form::Plain, "게 도록"),
    (Role::Linking, Form::Infinitive, "서는 _"),
    (Role::Adnominal, Form::Plain, "던"),
    (Role::Adnominal, Form::Continuous, "_"),
    (Role::Adnominal, Form::Adnominal, "_"),
    (Role::Adnominal, Form::Prospective, "_"),
    (Role::Final, Form::Present, "다"),
    (Role::Final, Form::Plain, "다"),
    (Role::Final, Form::Polite, "니다"),
    (Role::Final, Form::Nominal, "_"),
];

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Predicate {
    /// Its dictionary form without 다.
    pub stem: String,
    pub is_tensed: bool,
    pub ending: &'static str,
    pub form: Form,
    pub role: Role,
}

impl Predicate {
    /// The word before it tells a noun from a verb that is spelt the same.
    pub fn at(words: &[Word], index: usize) -> Option<Self> {
        let text = words.get(index)?.text.as_str();
        let before = words[..index].last();
        let follows_case = before.is_some_and(|word| {
            Particle::of(word).is_some()
                || word.text.ends_with(['에', '로'])
                || !word.text.ends_with(is_syllable) && text.starts_with(['이', '라'])
        });
        let is_noun = NOUNS.split_whitespace().any(|noun| text.ends_with(noun))
            || !follows_case && is_among(text, HOMOGRAPHS);
        if is_noun || !text.ends_with(is_syllable) || is_among(text, UNMARKED) {
            return None;
        }
        let mut endings: Vec<_> = ENDINGS
            .iter()
            .flat_map(|&(role, form, endings)| {
                endings.split(' ').map(move |ending| (ending.trim_matches('_'), form, role))
            })
            .filter(|(ending, ..)| text.ends_with(ending))
            .collect();
        endings.sort_by_key(|(ending, ..)| std::cmp::Reverse(ending.len()));
        type FindStem<'a> = &'a dyn Fn(&str, &str, Form) -> Option<(String, bool)>;
        let analyse = |find: FindStem| {
            endings.iter().find_map(|&(ending, form, role)| {
                let (stem, is_tensed) = find(&text[..text.len() - ending.len()], ending, form)?;
                Some(Self { stem, is_tensed, ending, form, role })
            })
        };
        let known = analyse(&|base, ending, form| {
            let found = stem_of(base, form)?;
            let is_copula = found.0.ends_with('이') && !is_among(&found.0, REGULAR);
            // 이나 joins nouns, 라면 follows only the copula, and 한들 is as often a plural.
            let fits = match ending {
                "나" => {
                    !is_copula
                        && (base.ends_with('으')
                            || base.ends_with(['하', '되']) && base.chars().count() > 1)
                }
                "라면" => is_copula || found.0 == "아니",
                "려면" => !is_among(&format!("{base}리"), REGULAR),
                "들" | "데" | "도" | "서" | "지" | "게" => {
                    base.chars().count() > 1 || follows_case
                }
                _ => true,
            };
            fits.then_some(found)
        });
        let is_sure = known.as_ref().is_some_and(|known| !known.ending.is_empty());
        let unlisted = || {
            analyse(&|base, ending, _| {
                Some((unlisted_stem(base, ending, before.filter(|_| follows_case))?, false))
            })
        };
        if is_sure { known } else { unlisted().or(known) }
    }

    pub fn is(&self, stems: &str) -> bool {
        is_among(&self.stem, stems)
    }
}

/// The stem before an ending that no noun has, or that the case of the word before calls for.
fn unlisted_stem(base: &str, ending: &str, marked: Option<&Word>) -> Option<String> {
    let is_open = matches!(last_consonant(base), None | Some('ㄹ'));
    let has_object = marked.and_then(Particle::of) == Some(Particle::Object);
    // After a vowel the copula 이 is silent: 상태면, 상태라면.
    let is_noun = !base.ends_with(is_syllable)
        || ["상태", "모드", "이하", "초과", "이내"].iter().any(|noun| base.ends_with(noun));
    let stem = if is_noun || ending == "라면" { format!("{base}이") } else { base.to_owned() };
    let fits = match ending {
        "라면" | "다면" | "거나" | "지만" | "더라도" | "면서" | "자마자" => true,
        "면" | "며" => is_open && (marked.is_some() || is_noun),
        "고" => has_object && base.chars().count() > 1 || is_noun && base.ends_with(is_syllable),
        _ => false,
    };
    (fits && !base.is_empty()).then_some(stem)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Particle {
    Subject,
    Topic,
    Object,
    And,
    Or,
}

/// Each with its form after a consonant and after a vowel.
const PARTICLES: [(Particle, &str, &str, &str); 5] = [
    (Particle::Or, "이나", "나", "JC"),
    (Particle::Subject, "이", "가", "JKS"),
    (Particle::Topic, "은", "는", "JX"),
    (Particle::Object, "을", "를", "JKO"),
    (Particle::And, "과", "와", "JC"),
];

impl Particle {
    pub fn of(word: &Word) -> Option<Self> {
        Self::split(&word.text).map(|(_, particle)| particle)
    }

    /// The noun and its particle, whose form must fit the noun's last letter.
    pub fn split(text: &str) -> Option<(&str, Self)> {
        if UNMARKED
            .split_whitespace()
            .any(|noun| text.ends_with(noun) && (text == noun || !noun.starts_with(['하', '전'])))
        {
            return None;
        }
        PARTICLES.iter().find_map(|&(particle, after_consonant, after_vowel, _)| {
            let fits = |form, needs_consonant| {
                let noun = text.strip_suffix(form).filter(|noun: &&str| !noun.is_empty())?;
                (!noun.ends_with(is_syllable) || ends_in_consonant(noun) == needs_consonant)
                    .then_some(noun)
            };
            let noun = fits(after_consonant, true).or(fits(after_vowel, false))?;
            // 받는 is a verb, and 에는 marks no subject.
            let is_verb = || {
                [Form::Continuous, Form::Adnominal].iter().any(|&form| {
                    stem_of(text, form).is_some_and(|(stem, _)| {
                        !stem.ends_with('이') && !is_among(&stem, "차 비 주 입 적")
                    })
                })
            };
            let is_other = particle == Self::Topic
                && (noun.ends_with(['에', '께'])
                    || ["에서", "으로", "에게", "부터", "까지", "보다"]
                        .iter()
                        .any(|end| noun.ends_with(end))
                    || is_verb());
            (!is_other).then_some((noun, particle))
        })
    }

    pub fn after(self, noun: &str) -> String {
        let forms = PARTICLES.iter().find(|(particle, ..)| *particle == self);
        let form =
            forms.map_or(
                "",
                |&(_, after_consonant, after_vowel, _)| {
                    if ends_in_consonant(noun) { after_consonant } else { after_vowel }
                },
            );
        format!("{noun}{form}")
    }
}

/// The word without its particle.
pub(super) fn noun(word: &Word) -> &str {
    Particle::split(&word.text).map_or(&word.text, |(noun, _)| noun)
}

pub(super) fn morphemes(words: &[Word]) -> Vec<Morpheme> {
    let mut morphemes = Vec::new();
    for (index, word) in words.iter().enumerate() {
        let mut push = |form: &str, tag| {
            morphemes.push(Morpheme { form: form.to_owned(), tag, span: word.span.clone() })
        };
        let noun_tag = |noun: &str| if noun.contains(is_syllable) { "NNG" } else { "SL" };
        let particle = Particle::split(&word.text);
        // Without its ending a stem is too short to tell from a noun.
        let is_clear = |found: &Predicate| {
            !found.ending.is_empty()
                || particle.is_none()
                    && !found.stem.ends_with('이')
                    && (word.text.chars().count() > 1 || found.is("하 되"))
        };
        if let Some(predicate) = Predicate::at(words, index).filter(is_clear) {
            let suffix = ["하", "되", "시키", "이"].into_iter().find(|suffix| {
                predicate.stem.ends_with(suffix)
                    && !predicate.is(REGULAR)
                    && !predicate.is(SUFFIXES)
            });
            match suffix {
                Some(suffix) => {
                    let root = &predicate.stem[..predicate.stem.len() - suffix.len()];
                    push(root, noun_tag(root));
                    push(suffix, if suffix == "이" { "VCP" } else { "XSV" });
                }
                None => push(&predicate.stem, if predicate.is("않 못하 말") { "VX" } else { "VV" }),
            }
            if predicate.is_tensed {
                push(if word.text.contains('겠') { "겠" } else { "었" }, "EP");
            }
            let start = match predicate.form {
                Form::Plain | Form::Linking => "",
                Form::Infinitive => "어",
                Form::Adnominal | Form::Present => "ㄴ",
                Form::Continuous => "는",
                Form::Prospective => "ㄹ",
                Form::Nominal => "ㅁ",
                Form::Polite => "ㅂ",
            };
            let tag = match predicate.role {
                Role::Adnominal => "ETM",
                Role::Final => "EF",
                _ => "EC",
            };
            push(&format!("{start}{}", predicate.ending), tag);
        } else if let Some((noun, particle)) = particle {
            push(noun, noun_tag(noun));
            push(
                &word.text[noun.len()..],
                PARTICLES.iter().find(|found| found.0 == particle).map_or("JX", |found| found.3),
            );
        } else {
            push(&word.text, if word.is_punctuation() { "SP" } else { noun_tag(&word.text) });
        }
    }
    morphemes
}
