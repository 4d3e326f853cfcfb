//! How a language holds a value.
//!
//! One scalar may have several layouts. A list of integers is bytes where a declared type says so,
//! and in Python it is a tuple where it is a key. Such a layout is *packed*. Operations work on
//! unpacked values, so a value is unpacked where it is used and packed where it is stored.

use super::vocabulary::Vocabulary;
use crate::model::{Data, RecordId, Scalar, Shape, Type, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Kind {
    /// Never a structure.
    Plain(Scalar),
    Record(RecordId),
    Optional,
    List,
    Set,
    Map,
    /// Always packed.
    Bytes,
}

/// Where a value stands.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Position {
    Alone,
    Field,
    /// In an optional or a list, or as a map's value.
    Member,
    /// In a set or a map's key, at any depth short of a record.
    Key,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Layout {
    pub kind: Kind,
    /// Of the members, or of a map's keys and values. A record's fields are in the vocabulary.
    pub parts: Vec<Layout>,
    pub is_packed: bool,
}

impl Kind {
    /// What templates call it.
    pub fn word(self) -> &'static str {
        match self {
            Self::Plain(Scalar::Bool) => "bool",
            Self::Plain(Scalar::Decimal(_) | Scalar::Float) => "float",
            Self::Plain(Scalar::String) => "string",
            Self::Plain(Scalar::Duration) => "duration",
            Self::Plain(Scalar::Enum(_)) => "enum",
            Self::Plain(_) => "int",
            Self::Record(_) => "record",
            Self::Optional => "optional",
            Self::List => "list",
            Self::Set => "set",
            Self::Map => "map",
            Self::Bytes => "bytes",
        }
    }
}

impl Layout {
    pub fn of(kind: Kind, parts: Vec<Self>) -> Self {
        Self { kind, parts, is_packed: false }
    }

    pub fn unpacked(&self) -> Self {
        Self::of(if self.kind == Kind::Bytes { Kind::List } else { self.kind }, self.parts.clone())
    }

    pub fn is_structure(&self) -> bool {
        !matches!(self.kind, Kind::Plain(_))
    }

    /// Whether a value of its scalar might not fit it.
    pub fn has_bytes(&self) -> bool {
        self.kind == Kind::Bytes || self.parts.iter().any(Self::has_bytes)
    }
}

/// The members of a list, if each is a byte.
pub(super) fn as_bytes(list: &Data) -> Option<Vec<u8>> {
    list.items.iter().map(|item| item.word()?.try_into().ok()).collect()
}

impl Vocabulary<'_> {
    /// How a test holds a value that it works out.
    pub fn natural(&self, scalar: Scalar) -> Layout {
        self.layout(scalar, None, Position::Alone)
    }

    /// How a driver takes or gives a value.
    pub fn declared(&self, declared: &Type) -> Layout {
        self.layout(declared.scalar, Some(declared), Position::Alone)
    }

    pub fn layout(&self, scalar: Scalar, declared: Option<&Type>, position: Position) -> Layout {
        let structure = declared.and_then(Type::structure);
        let (kind, parts) = match scalar.shape() {
            // Tests know an exception by its name.
            None if scalar.is_exception(self.model) => (Kind::Plain(Scalar::String), vec![]),
            None => (Kind::Plain(scalar), vec![]),
            Some(Shape::Record(id)) => (Kind::Record(id), vec![]),
            Some(Shape::Optional(inner)) => (Kind::Optional, vec![inner]),
            Some(Shape::List(byte)) if structure.is_some_and(|it| it.is_bytes) => {
                (Kind::Bytes, vec![byte])
            }
            Some(Shape::List(item)) => (Kind::List, vec![item]),
            Some(Shape::Set(member)) => (Kind::Set, vec![member]),
            Some(Shape::Map { key, value }) => (Kind::Map, vec![key, value]),
        };
        let parts = parts.into_iter().enumerate().map(|(index, part)| {
            let is_key =
                position == Position::Key || index == 0 && matches!(kind, Kind::Set | Kind::Map);
            let inside = if is_key { Position::Key } else { Position::Member };
            self.layout(self.model[part], structure.map(|it| &it.parts[index]), inside)
        });
        let is_packed = kind == Kind::Bytes || (self.language.notation.packs)(kind, position);
        Layout { kind, parts: parts.collect(), is_packed }
    }

    /// The layouts of what [`Data::contents`] gives, in turn.
    pub fn contents<'l>(&'l self, layout: &'l Layout) -> impl Iterator<Item = &'l Layout> {
        self.inside(layout).iter().cycle()
    }

    /// A record's fields, or any other's parts.
    pub fn inside<'l>(&'l self, layout: &'l Layout) -> &'l [Layout] {
        match layout.kind {
            Kind::Record(id) => &self.records[id.0].layouts,
            _ => &layout.parts,
        }
    }

    /// Whether it holds, at any depth, something of a kind that is sought.
    pub fn holds(&self, layout: &Layout, is_sought: fn(Kind) -> bool) -> bool {
        is_sought(layout.kind) || self.inside(layout).iter().any(|it| self.holds(it, is_sought))
    }

    /// Whether all that must be a byte is one.
    pub fn fits(&self, value: &Value, layout: &Layout) -> bool {
        let Some(data) = value.data() else { return true };
        if layout.kind == Kind::Bytes {
            return as_bytes(data).is_some();
        }
        data.contents().iter().zip(self.contents(layout)).all(|(part, its)| self.fits(part, its))
    }
}
