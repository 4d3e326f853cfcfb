//! The parameters of a foreign model, whose values are texts until a type is found for them.

use rustc_hash::{FxHashMap, FxHashSet};
use unicode_normalization::UnicodeNormalization;

use super::CHANGED;
use crate::diagnostic::{Code, Diagnostic, Span, listed, nearest};
use crate::import::build;
use crate::import::names;
use crate::syntax::{
    Comparison, Expression, ExpressionKind, FactorsMember, LARGEST_SCALE, Literal, Name, Node,
    Operator, Text,
};
use crate::text::names::Names;
use crate::text::number;

const UNKNOWN: Code = Code::error("E1102");
const DUPLICATE: Code = Code::error("E1103");
const NO_SUCH_VALUE: Code = Code::warning("W1102");

#[derive(Clone)]
pub(super) struct Level {
    /// At least one.
    pub spellings: Vec<Text>,
    pub is_invalid: bool,
}

/// The type that a parameter's values get.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Text,
    Number,
    Bool,
}

pub(super) struct Parameter {
    pub written: Name,
    /// As a factor.
    name: String,
    pub levels: Vec<Level>,
    pub kind: Kind,
    doc: Option<String>,
    span: Span,
}

#[derive(Default)]
pub(super) struct Parameters {
    pub all: Vec<Parameter>,
    by_folded_name: FxHashMap<String, Vec<usize>>,
    names: Names,
}

/// What names and values are compared by: neither letter case nor how an accent is encoded counts.
pub(super) fn fold(text: &str) -> String {
    text.nfc().flat_map(char::to_uppercase).collect()
}

/// The integer or decimal that `text` spells.
pub(super) fn number(text: &str) -> Option<Literal> {
    let Some((whole, fraction)) = text.split_once('.') else {
        return text.parse().ok().map(Literal::Int);
    };
    let scale =
        u8::try_from(fraction.len()).ok().filter(|scale| (1..=LARGEST_SCALE).contains(scale))?;
    let is_digits = fraction.bytes().all(|byte| byte.is_ascii_digit());
    let units = format!("{whole}{fraction}").parse().ok().filter(|_| is_digits)?;
    Some(Literal::Decimal { units, scale })
}

/// Numbers, if they would all be written back exactly as they are; `007` and `1.10, 1.2` stay texts.
pub(super) fn plain_kind(levels: &[Level]) -> Kind {
    let scale = |spelling: &Text| match number(&spelling.text) {
        Some(number) if number.to_string() != spelling.text => None,
        Some(Literal::Decimal { scale, .. }) => Some(scale),
        number => number.map(|_| 0),
    };
    let mut scales = levels.iter().flat_map(|level| &level.spellings).map(scale);
    let first = scales.next().flatten();
    if first.is_some() && scales.all(|scale| scale == first) { Kind::Number } else { Kind::Text }
}

impl Parameters {
    pub fn add(
        &mut self,
        written: Name,
        (mut levels, kind): (Vec<Level>, Kind),
        doc: Option<String>,
        span: Span,
        diagnostics: &mut Vec<Diagnostic>,
    ) {
        let namesakes = self.by_folded_name.entry(fold(&written.text)).or_default();
        let mut earlier = namesakes.iter().map(|&index| &self.all[index].written);
        if let Some(first) = earlier.find(|name| name.text == written.text) {
            let problem = DUPLICATE.at(written.span, format!("`{}` is defined twice", first.text));
            let problem = problem.label(first.span, "first here");
            return diagnostics.push(problem.hint("rename one, or merge their values"));
        }
        diagnostics.extend(drop_repeats(&mut levels));
        if levels.iter().all(|level| level.is_invalid) {
            let problem =
                super::MALFORMED.at(span, format!("`{}` has no valid value", written.text));
            diagnostics.push(problem.hint("give it at least one value that is not marked invalid"));
            levels.iter_mut().for_each(|level| level.is_invalid = false);
        }
        namesakes.push(self.all.len());
        let name = self.names.fresh(names::quotable(&written.text));
        self.all.push(Parameter { written, name, levels, kind, doc, span });
    }

    /// Letter case matters only where two names differ in nothing else.
    pub fn find(&self, name: &str) -> Option<usize> {
        match &self.by_folded_name.get(&fold(name))?[..] {
            [only] => Some(*only),
            several => several.iter().copied().find(|&index| self.all[index].written.text == name),
        }
    }

    pub fn resolve(&self, name: &Name) -> Result<usize, Diagnostic> {
        self.find(&name.text).ok_or_else(|| {
            let names = self.all.iter().map(|parameter| parameter.written.text.as_str());
            let known = format!("the parameters are {}", listed(names.clone(), "and"));
            let problem = UNKNOWN.at(name.span, format!("there is no parameter `{}`", name.text));
            problem.suggest(name.span, &name.text, names, known)
        })
    }

    /// Whether two names differ only in letter case, as they may under PICT's `/c`.
    pub fn needs_case(&self) -> bool {
        self.by_folded_name.len() < self.all.len()
    }
}

/// A level's first spelling is the one that constraints see, so those are kept before any alias.
fn drop_repeats(levels: &mut Vec<Level>) -> Option<Diagnostic> {
    let (mut seen, mut repeats) = (FxHashSet::default(), Vec::new());
    let mut is_new = |spelling: &Text| {
        let is_new = seen.insert(spelling.text.clone());
        repeats.extend((!is_new).then(|| spelling.clone()));
        is_new
    };
    levels.retain(|level| is_new(&level.spellings[0]));
    for level in levels {
        let mut aliases = level.spellings.split_off(1);
        aliases.retain(&mut is_new);
        level.spellings.append(&mut aliases);
    }
    let Text { text, span } = repeats.first()?;
    let problem = CHANGED.at(*span, format!("the value `{text}` is listed again, and counts once"));
    let problem =
        repeats.iter().skip(1).take(5).fold(problem, |of, also| of.label(also.span, "so is this"));
    Some(problem.hint("remove the repeat"))
}

impl Parameter {
    pub fn name_at(&self, span: Span) -> Name {
        Name::new(&self.name, span)
    }

    pub fn read(&self, span: Span) -> Expression {
        Expression::name(self.name_at(span))
    }

    /// One of this parameter's spellings as a value of its type.
    pub fn value(&self, text: &str, span: Span) -> Expression {
        match (self.kind, number(text)) {
            (Kind::Bool, _) => build::boolean(text.eq_ignore_ascii_case("true"), span),
            (Kind::Number, Some(number)) => Expression::literal(number, span),
            _ => build::string(text, span),
        }
    }

    /// The spellings that constraints see.
    pub fn texts(&self) -> impl Iterator<Item = &str> + Clone {
        self.levels.iter().map(|level| level.spellings[0].text.as_str())
    }

    /// The spelling that `text` names: itself, or else one in other letter case or of the same number.
    pub fn spelling(&self, text: &str) -> Option<&str> {
        let all =
            || self.levels.iter().flat_map(|level| &level.spellings).map(|of| of.text.as_str());
        let (folded, amounts) = (fold(text), number::readings(text));
        let is_same = |other: &&str| fold(other) == folded;
        // `1,500` may be read in two ways, and names a value only if just one of them is there.
        let mut numbers = all().filter(|other| other.parse().is_ok_and(|of| amounts.contains(&of)));
        let by_number = || numbers.next().filter(|_| numbers.next().is_none());
        all().find(|&other| other == text).or_else(|| all().find(is_same)).or_else(by_number)
    }

    /// The condition that the parameter is, or if `negated` is not, one of `texts`.
    pub fn among(&self, texts: &[&str], negated: bool, span: Span) -> Expression {
        let (operator, values) = match texts {
            [] => return build::boolean(negated, span),
            [only] => {
                let comparison = if negated { Comparison::NotEqual } else { Comparison::Equal };
                (Operator::Compare(comparison), self.value(only, span))
            }
            _ => {
                let values = texts.iter().map(|text| self.value(text, span)).collect();
                let operator = if negated { Operator::NotIn } else { Operator::In };
                (operator, Expression::new(ExpressionKind::List(values), span))
            }
        };
        Expression::binary(operator, self.read(span), values)
    }

    pub fn lacks(&self, value: &Text, consequence: &str) -> Diagnostic {
        let message = format!("`{}` has no value `{}`", self.written.text, value.text);
        let aliased = self.levels.iter().find(|level| {
            level.spellings[1..].iter().any(|alias| alias.text.eq_ignore_ascii_case(&value.text))
        });
        let hint = match (aliased, nearest(&value.text, self.texts())) {
            (Some(level), _) => {
                format!("constraints see only its first name, `{}`", level.spellings[0].text)
            }
            (None, Some(near)) => format!("did you mean `{near}`?"),
            (None, None) => format!("its values are {}", listed(self.texts(), "and")),
        };
        NO_SUCH_VALUE.at(value.span, message).here(consequence).hint(hint)
    }

    pub fn factor(&self) -> Node<FactorsMember> {
        let levels = |are_invalid: bool| {
            let level = |level: &Level| {
                build::any(level.spellings.iter().map(|of| self.value(&of.text, of.span)))
            };
            self.levels.iter().filter(|of| of.is_invalid == are_invalid).filter_map(level).collect()
        };
        let (name, declared) =
            (self.name_at(self.written.span), build::list_type(levels(false), self.span));
        let factor = FactorsMember::Factor { name, declared, invalid: levels(true) };
        build::documented(factor, self.doc.clone(), self.span)
    }
}
