//! PICT and ACTS models, each of which becomes one `factors` block.

mod acts;
mod acts_constraint;
mod acts_xml;
mod parameter;
mod pict;
mod pict_constraint;
mod pict_term;
mod seeds;
mod tokens;

pub(crate) use seeds::unused_seeds;

use super::{Format, build};
use crate::diagnostic::{Code, Diagnostic, SourceId, Span};
use crate::syntax::{FactorsMember, Item, Module, Name, Node};
use crate::text::Input;
use parameter::Parameters;

const MALFORMED: Code = Code::error("E1101");
/// Something that has no meaning here, or not quite the same.
const CHANGED: Code = Code::warning("W1101");

/// What has been read of a model.
#[derive(Default)]
struct Draft {
    name: Option<Name>,
    parameters: Parameters,
    /// All but the factors.
    members: Vec<Node<FactorsMember>>,
}

pub(crate) fn import(format: Format, input: &mut Input) -> Module {
    let (source, text) = input.text();
    let file = Piece { text: &text, start: 0, source, encoded_at: None };
    let before = input.diagnostics.len();
    let mut draft = match format {
        Format::Acts if text.trim_start().starts_with('<') => acts_xml::read(source, input),
        Format::Acts => acts::read(file, input.diagnostics),
        _ => pict::read(file, input.diagnostics),
    };
    let top = file.lines().find(|line| !line.is_empty()).unwrap_or(file).span();
    if draft.parameters.all.is_empty() {
        if input.diagnostics[before..].iter().all(Diagnostic::is_warning) {
            let example = if format == Format::Acts { acts::EXAMPLE } else { pict::EXAMPLE };
            input.diagnostics.push(MALFORMED.at(top, "this model has no parameters").hint(example));
        }
        return Module::default();
    }
    seeds::read_file(&mut draft, input);
    let name = draft.name.unwrap_or_else(|| Name::new(input.stem(), top));
    let name = Name::new(crate::syntax::identifier(&name.text, "Model"), name.span);
    let factors = draft.parameters.all.iter().map(parameter::Parameter::factor);
    let block =
        Item::Factors { name, action: None, members: factors.chain(draft.members).collect() };
    Module { items: vec![Node::new(block, file.span())], ..Module::default() }
}

impl Draft {
    /// The strength of some parameters or, if there are none, of all. It is cut down to their number.
    fn add_strength(&mut self, strength: usize, mut parameters: Vec<usize>, span: Span) {
        parameters.sort_unstable();
        parameters.dedup();
        let all = &self.parameters.all;
        let most = if parameters.is_empty() { all.len() } else { parameters.len() };
        let value = build::integer(strength.min(most) as i64, span);
        let factors = parameters.iter().map(|&index| all[index].name_at(span)).collect();
        self.members.push(Node::new(FactorsMember::Strength { value, factors }, span));
    }
}

/// A stretch of a file that knows where it lies.
#[derive(Clone, Copy)]
struct Piece<'a> {
    text: &'a str,
    start: usize,
    source: SourceId,
    /// Where the file spells the text otherwise, as XML does, each part has the place of the whole.
    encoded_at: Option<Span>,
}

impl<'a> Piece<'a> {
    fn span(self) -> Span {
        self.encoded_at.unwrap_or(Span::new(self.source, self.start..self.start + self.text.len()))
    }

    fn name(self) -> Name {
        Name::new(self.text, self.span())
    }

    fn is_empty(self) -> bool {
        self.text.is_empty()
    }

    /// The piece for `part`, which is a slice of this one's text, without spaces around it.
    fn narrow(self, part: &'a str) -> Self {
        let text = part.trim();
        let start = self.start + (text.as_ptr().addr() - self.text.as_ptr().addr());
        Self { text, start, ..self }
    }

    fn split(self, separator: char) -> impl Iterator<Item = Self> {
        self.text.split(separator).map(move |part| self.narrow(part))
    }

    fn lines(self) -> impl Iterator<Item = Self> {
        self.text.split(['\n', '\r']).map(move |line| self.narrow(line))
    }

    fn split_once(self, separator: char) -> Option<(Self, Self)> {
        let (before, after) = self.text.split_once(separator)?;
        Some((self.narrow(before), self.narrow(after)))
    }

    fn rsplit_once(self, separator: char) -> Option<(Self, Self)> {
        let (before, after) = self.text.rsplit_once(separator)?;
        Some((self.narrow(before), self.narrow(after)))
    }

    fn strip_prefix(self, prefix: char) -> Option<Self> {
        self.text.strip_prefix(prefix).map(|rest| self.narrow(rest))
    }

    fn strip_suffix(self, suffix: char) -> Option<Self> {
        self.text.strip_suffix(suffix).map(|rest| self.narrow(rest))
    }

    fn between(self, open: char, close: char) -> Option<Self> {
        self.strip_prefix(open)?.strip_suffix(close)
    }

    /// The whole number above zero that it spells.
    fn count(self) -> Option<usize> {
        self.text.parse().ok().filter(|&count| count > 0)
    }
}
