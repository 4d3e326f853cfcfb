//! How the values of a structured type lie in a row of scalar *leaves*.
//!
//! Any leaves within their types stand for a value, so a search may choose them freely. A value is
//! always scattered to the same leaves, so equal collections are one configuration.

use std::sync::Arc;

use super::{Domain, Model, Scalar, Shape, Structure, Type, Value};

/// A set or a map with at most so many possible keys has a leaf for each, and needs no bound.
pub(crate) const MOST_KEYS: usize = 1024;
/// A result with at most so many leaves is laid out whole.
const WHOLE_RESULT: u64 = 256;

#[derive(Debug, PartialEq)]
pub(crate) enum Form {
    Scalar(Type),
    /// One leaf: a position among listed structures.
    Choice(Arc<[Value]>),
    Record {
        shape: Shape,
        fields: Vec<Arc<Form>>,
    },
    /// The length, and then `room` cells, each of which holds these parts. The cells of a set or a
    /// map may come in any order and repeat, but are scattered in ascending order.
    Cells {
        shape: Shape,
        room: usize,
        most: Option<usize>,
        parts: Vec<Arc<Form>>,
    },
    /// For each possible key in ascending order, whether it is there, and in a map its value.
    Slots {
        shape: Shape,
        keys: Vec<Value>,
        value: Option<Arc<Form>>,
    },
}

/// How many cells a collection gets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Room {
    /// As many as its bound.
    Exact,
    /// One more in a list that is in no other, so that an input can be tried overfull.
    Spare,
    /// A result needs no bound, so a search takes it to have at most this many.
    AtMost(usize),
}

#[derive(Clone, Debug)]
pub(crate) struct Leaf {
    /// As a spec would read it: `order.items[0].quantity`.
    pub name: String,
    pub declared: Type,
    /// What must hold for it to be part of the value.
    pub needs: Vec<Need>,
    /// Whether it lies in the first member of every collection around it.
    pub is_first: bool,
    pub kind: LeafKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum LeafKind {
    Scalar,
    /// A list's length that may be one more than its bound, which is this many.
    SpareLength(usize),
    /// A length that stops short of what its type allows.
    ShortLength,
    /// Any other length, a presence or a position: no value of it is outside the type.
    Count,
}

/// An earlier leaf's word must be at least this.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Need {
    pub leaf: usize,
    pub least: i64,
}

impl Structure {
    fn has_slots(&self) -> bool {
        let keys = self.parts[0].count().filter(|&count| count <= MOST_KEYS as u128);
        self.shape.is_keyed()
            && keys.is_some_and(|count| self.most.is_none_or(|most| most as u128 >= count))
    }
}

impl Type {
    /// How many leaves it has, or else the collection in it that needs a bound.
    pub fn leaf_count(&self) -> Result<u64, &Self> {
        let Some(structure) = self.structure() else { return Ok(1) };
        let sum = |parts: std::ops::RangeFrom<usize>| {
            let mut each = structure.parts[parts].iter();
            each.try_fold(0, |all, part| Ok(part.leaf_count()?.saturating_add(all)))
        };
        let capacity = structure.capacity().unwrap_or_default() as u64;
        Ok(match structure.shape {
            Shape::Record(_) => sum(0..)?,
            _ if structure.has_slots() => sum(1..)?.saturating_add(1).saturating_mul(capacity),
            _ if structure.most.is_none() => return Err(self),
            _ => sum(0..)?.saturating_mul(capacity).saturating_add(1),
        })
    }
}

impl Form {
    pub fn of(declared: &Type, room: Room) -> Arc<Self> {
        let Some(structure) = declared.structure() else {
            return Arc::new(match (&declared.domain, declared.scalar) {
                (Domain::List(values), Scalar::Data(_)) => Self::Choice(values.clone()),
                _ => Self::Scalar(declared.clone()),
            });
        };
        let is_small = declared.leaf_count().is_ok_and(|count| count <= WHOLE_RESULT);
        let room = if is_small && matches!(room, Room::AtMost(_)) { Room::Exact } else { room };
        let (shape, most) = (structure.shape, structure.capacity());
        let each = |room| structure.parts.iter().map(|part| Self::of(part, room)).collect();
        // Collections inside one another would otherwise multiply their cells without end.
        let inner = if let Room::AtMost(cells) = room { Room::AtMost(cells.isqrt()) } else { room };
        Arc::new(match (shape, room) {
            (Shape::Record(_), _) => Self::Record { shape, fields: each(room) },
            (Shape::Optional(_), _) => Self::Cells { shape, room: 1, most, parts: each(room) },
            (_, Room::AtMost(cells)) => {
                let room = most.map_or(cells, |most| most.min(cells));
                Self::Cells { shape, room, most, parts: each(inner) }
            }
            _ if structure.has_slots() => {
                let mut keys = structure.parts[0].values(MOST_KEYS).unwrap_or_default();
                keys.sort_by(Value::compare);
                let value = structure.parts.get(1).map(|value| Self::of(value, room));
                Self::Slots { shape, keys, value }
            }
            _ => {
                let spare = usize::from(room == Room::Spare && !shape.is_keyed());
                Self::Cells {
                    shape,
                    room: most.unwrap_or(0) + spare,
                    most,
                    parts: each(Room::Exact),
                }
            }
        })
    }

    /// How many leaves it has.
    pub fn width(&self) -> usize {
        let sum = |forms: &[Arc<Self>]| forms.iter().map(|form| form.width()).sum::<usize>();
        match self {
            Self::Scalar(_) | Self::Choice(_) => 1,
            Self::Record { fields, .. } => sum(fields),
            Self::Cells { room, parts, .. } => 1 + room * sum(parts),
            Self::Slots { keys, value, .. } => keys.len() * (1 + sum(value.as_slice())),
        }
    }

    pub fn leaves(&self, model: &Model, name: &str) -> Vec<Leaf> {
        let (declared, needs, kind) = (Type::ERROR, Vec::new(), LeafKind::Count);
        let whole = Leaf { name: name.to_owned(), declared, needs, is_first: true, kind };
        let mut leaves = Vec::new();
        self.add_leaves(model, whole, &mut leaves);
        leaves
    }

    fn add_leaves(&self, model: &Model, own: Leaf, leaves: &mut Vec<Leaf>) {
        let up_to = |high: usize| Type {
            scalar: Scalar::Int,
            domain: Domain::Range { low: 0, high: high as i64, step: 1 },
        };
        let name = &own.name;
        let inside = |name: String, need: Need, position: usize| Leaf {
            name,
            needs: [&own.needs[..], &[need]].concat(),
            is_first: own.is_first && position == 0,
            ..own.clone()
        };
        match self {
            Self::Scalar(declared) => {
                leaves.push(Leaf { declared: declared.clone(), kind: LeafKind::Scalar, ..own })
            }
            Self::Choice(values) => leaves.push(Leaf { declared: up_to(values.len() - 1), ..own }),
            Self::Record { shape, fields } => {
                let Shape::Record(id) = *shape else { return };
                for (form, field) in fields.iter().zip(&model[id].fields) {
                    let name = format!("{name}.{}", field.header.name);
                    form.add_leaves(model, Leaf { name, ..own.clone() }, leaves);
                }
            }
            Self::Cells { shape: Shape::Optional(_), parts, .. } => {
                let need = Need { leaf: leaves.len(), least: 1 };
                let declared = Type::whole(Scalar::Bool);
                leaves.push(Leaf { name: format!("has({name})"), declared, ..own.clone() });
                parts[0].add_leaves(model, inside(name.clone(), need, 0), leaves);
            }
            Self::Cells { shape, room, most, parts } => {
                let (length, declared) = (leaves.len(), up_to(most.unwrap_or(*room).min(*room)));
                let (spelt, room) = (format!("len({name})"), *room);
                let kind = match *most {
                    Some(most) if most == room => LeafKind::Count,
                    Some(most) if most < room => LeafKind::SpareLength(most),
                    _ => LeafKind::ShortLength,
                };
                leaves.push(Leaf { name: spelt, declared, kind, ..own.clone() });
                for cell in 0..room {
                    let need = Need { leaf: length, least: cell as i64 + 1 };
                    for (part, form) in parts.iter().enumerate() {
                        let name = match (shape, part) {
                            (Shape::List(_), _) => format!("{name}[{cell}]"),
                            (_, 0) => format!("member {} of {name}", cell + 1),
                            _ => format!("value {} of {name}", cell + 1),
                        };
                        form.add_leaves(model, inside(name, need, cell), leaves);
                    }
                }
            }
            Self::Slots { keys, value, .. } => {
                for (position, key) in keys.iter().map(|key| key.spell(model)).enumerate() {
                    let need = Need { leaf: leaves.len(), least: 1 };
                    let (declared, is_first) = (Type::whole(Scalar::Bool), false);
                    let spelt = format!("{key} in {name}");
                    leaves.push(Leaf { name: spelt, declared, is_first, ..own.clone() });
                    if let Some(form) = value {
                        form.add_leaves(
                            model,
                            inside(format!("{name}[{key}]"), need, position),
                            leaves,
                        );
                    }
                }
            }
        }
    }

    /// What does not fit is left out.
    pub fn scatter(&self, value: &Value) -> Vec<Value> {
        let mut leaves = Vec::new();
        self.add_values(Some(value), &mut leaves);
        leaves
    }

    /// An unused cell holds the first value of each leaf's type.
    fn add_values(&self, value: Option<&Value>, leaves: &mut Vec<Value>) {
        let data = value.and_then(Value::data);
        match self {
            Self::Scalar(declared) => {
                leaves.push(value.cloned().unwrap_or_else(|| declared.first()))
            }
            Self::Choice(values) => {
                let position = values.iter().position(|listed| Some(listed) == value);
                leaves.push(Value::Int(position.unwrap_or(0) as i64));
            }
            Self::Record { fields, .. } => {
                for (index, form) in fields.iter().enumerate() {
                    form.add_values(data.map(|record| &record.items[index]), leaves);
                }
            }
            Self::Cells { shape, room, parts, .. } => {
                let length = data.map_or(0, |data| data.members().len().min(*room));
                leaves.push(match shape {
                    Shape::Optional(_) => Value::Bool(length > 0),
                    _ => Value::Int(length as i64),
                });
                let contents = data.map(|data| data.contents()).unwrap_or_default();
                for (index, form) in parts.iter().cycle().take(room * parts.len()).enumerate() {
                    form.add_values(contents.get(index), leaves);
                }
            }
            Self::Slots { keys, value, .. } => {
                for key in keys {
                    let found = data.and_then(|data| Some((data, data.find(key)?)));
                    leaves.push(Value::Bool(found.is_some()));
                    if let Some(form) = value {
                        form.add_values(found.map(|(map, at)| &map.items[at]), leaves);
                    }
                }
            }
        }
    }

    /// The value that the next leaves stand for.
    pub fn gather(&self, leaves: &mut dyn Iterator<Item = Value>) -> Value {
        let next = |leaves: &mut dyn Iterator<Item = Value>| {
            leaves.next().expect("there is a value for each leaf")
        };
        let number = |leaves: &mut dyn Iterator<Item = Value>| {
            usize::try_from(next(leaves).word().unwrap_or_default()).unwrap_or(0)
        };
        match self {
            Self::Scalar(_) => next(leaves),
            Self::Choice(values) => values.get(number(leaves)).unwrap_or(&values[0]).clone(),
            Self::Record { shape, fields } => {
                Value::build(*shape, fields.iter().map(|form| form.gather(leaves)).collect())
            }
            Self::Cells { shape, room, parts, .. } => {
                let length = number(leaves).min(*room);
                let cells = parts.iter().cycle().take(room * parts.len());
                let mut contents: Vec<_> = cells.map(|form| form.gather(leaves)).collect();
                contents.truncate(length * parts.len());
                Value::build(*shape, contents)
            }
            Self::Slots { shape, keys, value } => {
                let mut contents = Vec::new();
                for key in keys {
                    let is_there = number(leaves) != 0;
                    let value = value.as_ref().map(|form| form.gather(leaves));
                    contents.extend([key.clone()].into_iter().chain(value).filter(|_| is_there));
                }
                Value::build(*shape, contents)
            }
        }
    }
}
