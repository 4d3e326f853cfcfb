//! The names of types in a language, and types as templates see them.

use indexmap::IndexMap;
use serde::Serialize;

use super::language::Role;
use super::layout::{Kind, Layout};
use super::notations::Piece;
use super::vocabulary::{Scope, Vocabulary};
use crate::model::Scalar;

#[derive(Clone, Serialize)]
pub(super) struct Described {
    pub r#type: String,
    /// A word of [`Kind::word`].
    pub kind: &'static str,
    /// For a decimal, the digits after its point.
    pub digits: Option<u8>,
    /// For an enum or a record, its name.
    pub declared: Option<String>,
    pub is_structure: bool,
    pub is_packed: bool,
    /// These two look into records too.
    pub has_float: bool,
    pub has_bytes: bool,
    pub parts: Vec<Described>,
}

/// A structure's type in a language that must declare each one.
#[derive(Serialize)]
pub(super) struct Declaration {
    #[serde(flatten)]
    described: Described,
    /// Whether the driver's interface needs it, and not only the tests.
    is_public: bool,
    /// For bytes, the list that they unpack to.
    unpacked: String,
}

/// The types' scope, and the structures that have been named in it, each after its parts.
pub(super) struct Names<'a> {
    pub scope: Scope<'a>,
    pub structures: IndexMap<Layout, String>,
    /// How many of them the driver's interface needs.
    pub public: usize,
}

impl Vocabulary<'_> {
    /// A returned string may have another type than one that is given.
    pub fn type_name(&self, layout: &Layout, is_returned: bool) -> String {
        let (types, notation) = (&self.language.types, self.language.notation);
        let piece = match layout.kind {
            _ if notation.lacks_generics && layout.is_structure() => return self.named(layout),
            _ if layout.is_packed => Piece::PackedTypeName,
            Kind::Record(id) => return self.records[id.0].name.clone(),
            Kind::Plain(Scalar::Enum(id)) => return self.enums[id.0].name.clone(),
            Kind::Plain(Scalar::Bool) => return types.truth.to_owned(),
            Kind::Plain(Scalar::Decimal(_) | Scalar::Float) => return types.float.to_owned(),
            Kind::Plain(Scalar::String) if is_returned => return types.returned_string.to_owned(),
            Kind::Plain(Scalar::String) => return types.given_string.to_owned(),
            Kind::Plain(_) => return types.integer.to_owned(),
            _ => Piece::TypeName,
        };
        let pattern = (notation.form)(piece, layout.kind).expect("each language has every type");
        let is_hidden = pattern.split('[').next().is_some_and(|word| self.members.contains(word));
        let qualifier = if is_hidden { notation.qualifier } else { "" };
        format!("{qualifier}{}", self.with_types(pattern, layout))
    }

    /// The type of something inside a structure.
    pub fn part_name(&self, layout: &Layout) -> String {
        let name = self.type_name(layout, false);
        match layout.kind {
            Kind::Plain(Scalar::Enum(id)) if self.enums[id.0].is_open => {
                self.language.open_enum.replace("$0", &name)
            }
            _ => name,
        }
    }

    /// Puts a layout's types into a pattern of the notation.
    pub fn with_types(&self, pattern: &str, layout: &Layout) -> String {
        let mut sections = pattern.split('%');
        let mut text = sections.next().unwrap_or_default().to_owned();
        for (letter, rest) in sections.map(|section| section.split_at(1)) {
            let name = match letter {
                "T" => self.type_name(layout, false),
                "B" => self.part_name(&layout.parts[1]),
                _ => self.part_name(&layout.parts[0]),
            };
            let is_union = letter == "a" && layout.parts[0].kind == Kind::Optional;
            text += &if is_union { format!("({name}){rest}") } else { name + rest };
        }
        text
    }

    /// The name of a structure in a language that lacks generics, which it is given on first use.
    fn named(&self, layout: &Layout) -> String {
        if let Some(name) = self.names.borrow().structures.get(layout) {
            return name.clone();
        }
        let word = |part: &Layout| match part.kind {
            Kind::Plain(Scalar::Enum(id)) => self.enums[id.0].name.clone(),
            Kind::Plain(Scalar::Decimal(digits)) => format!("Decimal{digits}"),
            Kind::Plain(scalar) => scalar.name(self.model),
            _ => self.named(part),
        };
        let inside = self.inside(layout).iter().map(word).collect::<Vec<_>>().join(" ");
        let fresh = |wanted: &str| self.names.borrow_mut().scope.fresh(wanted, Role::Type);
        let name = match layout.kind {
            Kind::Record(id) => self.records[id.0].name.clone(),
            Kind::Optional => fresh(&format!("optional {inside}")),
            Kind::Bytes => {
                self.named(&layout.unpacked());
                fresh("bytes")
            }
            kind => fresh(&format!("{inside} {}", kind.word())),
        };
        self.names.borrow_mut().structures.insert(layout.clone(), name.clone());
        name
    }

    /// Has a language that lacks generics declare the type, though no code may name it.
    pub fn declare(&self, layout: &Layout) {
        if self.language.notation.lacks_generics && layout.is_structure() {
            self.named(layout);
        }
    }

    pub fn describe(&self, layout: &Layout, r#type: String) -> Described {
        let is_float = |kind| matches!(kind, Kind::Plain(Scalar::Decimal(_) | Scalar::Float));
        Described {
            r#type,
            kind: layout.kind.word(),
            digits: match layout.kind {
                Kind::Plain(Scalar::Decimal(digits)) => Some(digits),
                _ => None,
            },
            declared: match layout.kind {
                Kind::Plain(Scalar::Enum(id)) => Some(self.enums[id.0].name.clone()),
                Kind::Record(id) => Some(self.records[id.0].name.clone()),
                _ => None,
            },
            is_structure: layout.is_structure(),
            is_packed: layout.is_packed,
            has_float: self.holds(layout, is_float),
            has_bytes: self.holds(layout, |kind| kind == Kind::Bytes),
            parts: layout.parts.iter().map(|it| self.describe(it, self.part_name(it))).collect(),
        }
    }

    /// Every structure that has been named so far.
    pub fn declarations(&self) -> Vec<Declaration> {
        let names = self.names.borrow();
        let each = names.structures.iter().enumerate().map(|(index, (layout, name))| Declaration {
            described: self.describe(layout, name.clone()),
            is_public: index < names.public,
            unpacked: names.structures[&layout.unpacked()].clone(),
        });
        each.collect()
    }
}
