//! Records, optionals and collections: their shapes, their declared types and their values.
//!
//! Each value has one spelling, so two are equal exactly when they are alike in memory.

use std::cmp::Ordering;
use std::sync::Arc;

use super::{Header, Model, Port, RecordId, Scalar, Value};
use crate::syntax::{NameRole, spell_name};

/// The scalar of a shape's members, as an index into the model's `parts`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Part(u32);

/// What kind of structure an expression yields. Bounds and ranges belong to the declared type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Shape {
    Record(RecordId),
    /// Never of another optional.
    Optional(Part),
    /// Bytes are a list of integers.
    List(Part),
    Set(Part),
    Map {
        key: Part,
        value: Part,
    },
}

#[derive(Clone, Debug)]
pub(crate) struct Record {
    pub header: Header,
    /// At least one. A default is a constant.
    pub fields: Vec<Port>,
}

impl Model {
    pub fn part(&mut self, scalar: Scalar) -> Part {
        Part(self.parts.insert_full(scalar).0 as u32)
    }

    /// The scalar of a list of what some collection has as its members.
    pub fn list_of(&self, member: Scalar) -> Scalar {
        let part = self.parts.get_index_of(&member).expect("a collection's members are a part");
        Scalar::Data(Shape::List(Part(part as u32)))
    }

    /// What `for` and `in` range over: the items of a list or a set, or the keys of a map.
    pub fn member_of(&self, collection: Scalar) -> Option<Scalar> {
        match collection.shape()? {
            Shape::List(part) | Shape::Set(part) | Shape::Map { key: part, .. } => Some(self[part]),
            Shape::Record(_) | Shape::Optional(_) => None,
        }
    }

    /// What an optional holds, or any other scalar itself.
    pub fn unwrapped(&self, scalar: Scalar) -> Scalar {
        match scalar {
            Scalar::Data(Shape::Optional(inner)) => self[inner],
            _ => scalar,
        }
    }
}

impl std::ops::Index<Part> for Model {
    type Output = Scalar;

    fn index(&self, part: Part) -> &Scalar {
        &self.parts[part.0 as usize]
    }
}

impl Shape {
    /// Whether its members stand in a value's `keys`.
    pub fn is_keyed(self) -> bool {
        matches!(self, Self::Set(_) | Self::Map { .. })
    }

    /// How many of a value's contents make one member: a map has a key and a value for each.
    pub fn stride(self) -> usize {
        if matches!(self, Self::Map { .. }) { 2 } else { 1 }
    }

    pub fn name(self, model: &Model) -> String {
        let name = |part: Part| model[part].name(model);
        match self {
            Self::Record(id) => model[id].header.name.clone(),
            Self::Optional(inner) => format!("{}?", name(inner)),
            Self::List(item) => format!("List<{}>", name(item)),
            Self::Set(member) => format!("Set<{}>", name(member)),
            Self::Map { key, value } => format!("Map<{}, {}>", name(key), name(value)),
        }
    }
}

#[derive(Debug, PartialEq, Eq, Hash)]
pub(crate) struct Data {
    pub shape: Shape,
    /// A set's members or a map's keys, distinct and ascending.
    pub keys: Vec<Value>,
    /// A record's fields, what an optional or a list holds, or a map's values.
    pub items: Vec<Value>,
    /// How many values it holds at every depth, itself too.
    pub weight: usize,
}

impl Data {
    pub fn members(&self) -> &[Value] {
        if self.shape.is_keyed() { &self.keys } else { &self.items }
    }

    /// Where a key stands in a set or a map.
    pub fn find(&self, key: &Value) -> Option<usize> {
        self.keys.binary_search_by(|other| other.compare(key)).ok()
    }

    pub fn contains(&self, member: &Value) -> bool {
        if self.shape.is_keyed() {
            self.find(member).is_some()
        } else {
            self.items.contains(member)
        }
    }

    /// A map's keys and values in turn, or any other's members: what [`Value::build`] takes.
    pub fn contents(&self) -> Vec<Value> {
        match self.shape {
            Shape::Map { .. } => (self.keys.iter().zip(&self.items))
                .flat_map(|(key, value)| [key.clone(), value.clone()])
                .collect(),
            _ => self.members().to_vec(),
        }
    }

    /// As words in a dictionary: by the first member that differs, and a prefix comes first.
    pub(super) fn compare(&self, other: &Self) -> Ordering {
        let (left, right) = (self.contents(), other.contents());
        let mut each = left.iter().zip(&right).map(|(left, right)| left.compare(right));
        each.find(|order| order.is_ne()).unwrap_or(left.len().cmp(&right.len()))
    }

    pub(super) fn spell(&self, model: &Model) -> String {
        let contents: Vec<_> = self.contents().iter().map(|value| value.spell(model)).collect();
        spell_literal(model, self.shape, &contents)
    }
}

/// A literal of a shape, given its contents as already spelt.
pub(crate) fn spell_literal(model: &Model, shape: Shape, contents: &[String]) -> String {
    let name = |header: &Header| spell_name(&header.name, NameRole::Other).into_owned();
    match shape {
        Shape::Record(id) => {
            let fields = model[id].fields.iter().zip(contents);
            let fields: Vec<_> =
                fields.map(|(field, value)| format!("{}: {value}", name(&field.header))).collect();
            format!("{}({})", name(&model[id].header), fields.join(", "))
        }
        Shape::Optional(_) => contents.first().map_or("none", String::as_str).to_owned(),
        Shape::List(_) => format!("[{}]", contents.join(", ")),
        Shape::Set(_) => format!("{{{}}}", contents.join(", ")),
        Shape::Map { .. } => {
            let entries: Vec<_> = contents.chunks(2).map(|entry| entry.join(": ")).collect();
            format!("{{{}}}", entries.join(", "))
        }
    }
}

impl Value {
    /// A map's contents are its keys and values in turn; of two equal keys, the later wins.
    pub fn build(shape: Shape, contents: Vec<Self>) -> Self {
        let (keys, items): (Vec<_>, Vec<_>) = if shape.is_keyed() {
            let mut entries: Vec<_> = contents.chunks_exact(shape.stride()).rev().collect();
            entries.sort_by(|left, right| left[0].compare(&right[0]));
            entries.dedup_by(|later, earlier| later[0] == earlier[0]);
            let column = |at| entries.iter().filter_map(|entry| entry.get(at)).cloned().collect();
            (column(0), column(1))
        } else {
            (Vec::new(), contents)
        };
        let weights = keys.iter().chain(&items).map(|it| it.data().map_or(1, |data| data.weight));
        let weight = weights.fold(1, usize::saturating_add);
        Self::Data(Arc::new(Data { shape, keys, items, weight }))
    }

    /// The scalars in it at every depth, or itself.
    pub fn scalars(&self) -> Vec<&Self> {
        match self {
            Self::Data(data) => {
                data.keys.iter().chain(&data.items).flat_map(Self::scalars).collect()
            }
            _ => vec![self],
        }
    }

    pub fn data(&self) -> Option<&Data> {
        if let Self::Data(data) = self { Some(data) } else { None }
    }

    /// The first place where this value is not the one expected, as in
    /// "`.items[1].quantity` is 3, not 2". `None` if they are equal or are not structures.
    pub fn difference(&self, expected: &Self, model: &Model) -> Option<Difference> {
        let (found, wanted) = self.data().zip(expected.data()).filter(|_| self != expected)?;
        let inside = |step: String, left: &Self, right: &Self| {
            let plain = || Difference {
                path: String::new(),
                complaint: format!("is {}, not {}", left.spell(model), right.spell(model)),
            };
            let inner = left.difference(right, model).unwrap_or_else(plain);
            Difference { path: step + &inner.path, ..inner }
        };
        let whole = |complaint: String| Difference { path: String::new(), complaint };
        let lacking = |from: &Data, of: &Data| {
            of.keys.iter().find(|key| from.find(key).is_none()).map(|key| key.spell(model))
        };
        if let Some(key) = lacking(found, wanted) {
            return Some(whole(format!("lacks {key}")));
        } else if let Some(key) = lacking(wanted, found) {
            return Some(whole(format!("has {key}, which is not expected")));
        }
        let differing = found.items.iter().zip(&wanted.items).position(|(one, other)| one != other);
        let Some(at) = differing else {
            let [found, wanted] = [found, wanted].map(|data| data.items.len());
            return Some(whole(match self.scalar() {
                Scalar::Data(Shape::List(_)) => format!("has length {found}, not {wanted}"),
                _ => format!("is {}, not {}", self.spell(model), expected.spell(model)),
            }));
        };
        let step = match found.shape {
            Shape::Record(id) => format!(".{}", model[id].fields[at].header.name),
            Shape::Optional(_) => String::new(),
            Shape::List(_) | Shape::Set(_) => format!("[{at}]"),
            Shape::Map { .. } => format!("[{}]", found.keys[at].spell(model)),
        };
        Some(inside(step, &found.items[at], &wanted.items[at]))
    }
}

/// Where two values differ.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Difference {
    /// From the whole value: `.items[1].quantity`, or nothing.
    pub path: String,
    /// "is 3, not 2"
    pub complaint: String,
}

impl Difference {
    /// As a sentence about the value of this name.
    pub fn of(&self, name: &str) -> String {
        format!("`{name}{}` {}", self.path, self.complaint)
    }
}
