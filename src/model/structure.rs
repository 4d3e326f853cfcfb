//! The declared type of a record, an optional or a collection: which values it allows.

use std::sync::Arc;

use super::{
    Comparison, Data, DataOperation, Difference, Domain, Each, Expression, Gathering, Logic, Model,
    Scalar, Shape, Term, Type, Value,
};

#[derive(Debug, PartialEq)]
pub(crate) struct Structure {
    pub shape: Shape,
    /// A record's fields, the members of an optional, a list or a set, or a map's keys and values.
    pub parts: Vec<Type>,
    /// The most members, if that was written. An optional has at most one.
    pub most: Option<usize>,
    /// Whether a list reaches drivers as bytes.
    pub is_bytes: bool,
    /// A record of its fields' defaults, or else empty.
    pub first: Value,
    /// How many values there are, or `None` if they have no end. It stops at `u128::MAX`.
    pub count: Option<u128>,
    /// How many scalars a value holds when each collection has one member. It stops at `u64::MAX`.
    pub breadth: u64,
}

impl Type {
    /// `values` holds the default, or else the first value, of each field.
    pub fn record(shape: Shape, parts: Vec<Self>, values: Vec<Value>) -> Self {
        let count = parts.iter().try_fold(1, |all, part| Some(part.count()?.saturating_mul(all)));
        let (first, breadth) = (Value::build(shape, values), breadth(&parts));
        Structure { shape, parts, most: None, is_bytes: false, first, count, breadth }.into()
    }

    /// An optional, a list, a set or a map.
    pub fn collection(shape: Shape, parts: Vec<Self>, most: Option<usize>, is_bytes: bool) -> Self {
        let (first, breadth) = (Value::build(shape, Vec::new()), breadth(&parts).saturating_add(1));
        let mut structure = Structure { shape, parts, most, is_bytes, first, count: None, breadth };
        structure.count = structure.count_collections();
        structure.into()
    }

    /// The first part of a structure that is not in this type, as in "`.quantity` is 0, and its
    /// type is 1..=99". `None` if it is all in the type, or is no structure.
    pub fn breach(&self, value: &Value, model: &Model) -> Option<Difference> {
        let (structure, data) = self.structure().zip(value.data())?;
        if let Some(most) = structure.most.filter(|&most| data.members().len() > most) {
            let complaint = format!("has {} members, and at most {most} fit", data.members().len());
            return Some(Difference { path: String::new(), complaint });
        }
        let mut contents =
            data.contents().into_iter().zip(structure.parts.iter().cycle()).enumerate();
        let (at, (part, declared)) =
            contents.find(|(_, (part, declared))| !declared.contains(part))?;
        let outside = |verb| {
            format!("{verb} {}, which is not in `{}`", part.spell(model), declared.spell(model))
        };
        let step = match data.shape {
            Shape::Record(id) => format!(".{}", model[id].fields[at].header.name),
            Shape::Optional(_) => String::new(),
            Shape::List(_) => format!("[{at}]"),
            Shape::Map { .. } if at % 2 == 1 => format!("[{}]", data.keys[at / 2].spell(model)),
            Shape::Set(_) | Shape::Map { .. } => {
                return Some(Difference { path: String::new(), complaint: outside("has") });
            }
        };
        let plain = || Difference { path: String::new(), complaint: outside("is") };
        let inner = declared.breach(&part, model).unwrap_or_else(plain);
        Some(Difference { path: step + &inner.path, ..inner })
    }

    pub fn structure(&self) -> Option<&Structure> {
        if let Domain::Data(structure) = &self.domain { Some(structure) } else { None }
    }
}

fn breadth(parts: &[Type]) -> u64 {
    let each = parts.iter().map(|part| part.structure().map_or(1, |inner| inner.breadth));
    each.fold(0, u64::saturating_add)
}

impl From<Structure> for Type {
    fn from(structure: Structure) -> Self {
        Self { scalar: Scalar::Data(structure.shape), domain: Domain::Data(Arc::new(structure)) }
    }
}

impl Structure {
    /// The most members that a collection can have, if there is a most.
    pub fn capacity(&self) -> Option<usize> {
        let keys = self.parts[0].count().filter(|_| self.shape.is_keyed());
        let keys = keys.and_then(|count| usize::try_from(count).ok());
        self.most.into_iter().chain(keys).min()
    }

    fn count_collections(&self) -> Option<u128> {
        let members = self.parts[0].count()?;
        let values = self.parts.get(1).map_or(Some(1), Type::count)?;
        let capacity = self.capacity().or(self.shape.is_keyed().then_some(usize::MAX))? as u128;
        if members == 1 && !self.shape.is_keyed() {
            return Some(capacity + 1);
        }
        let (mut all, mut of_size) = (1_u128, 1_u128);
        for size in 1..=capacity {
            let (choices, orders) =
                if self.shape.is_keyed() { (members - (size - 1), size) } else { (members, 1) };
            let next = of_size.checked_mul(choices).and_then(|it| it.checked_mul(values));
            let Some(next) = next else { return Some(u128::MAX) };
            of_size = next / orders;
            all = all.saturating_add(of_size);
        }
        Some(all)
    }

    /// Every value, in ascending order. The caller has seen that `count` is small.
    pub(super) fn values(&self) -> Option<Vec<Value>> {
        let parts = self.parts.iter().map(|part| part.values(usize::MAX));
        let parts = parts.collect::<Option<Vec<_>>>()?;
        let extended = |prefixes: &[Vec<Value>], choices: &[Value]| -> Vec<Vec<Value>> {
            let longer = |prefix: &Vec<Value>| -> Vec<_> {
                choices.iter().map(|last| [prefix, std::slice::from_ref(last)].concat()).collect()
            };
            prefixes.iter().flat_map(longer).collect()
        };
        let mut layer = vec![Vec::new()];
        let all = if let Shape::Record(_) = self.shape {
            parts.iter().fold(layer, |prefixes, field| extended(&prefixes, field))
        } else {
            let (mut all, stride) = (layer.clone(), parts.len());
            for size in 0..self.capacity()? {
                layer = extended(&layer, &parts[0]);
                if self.shape.is_keyed() && size > 0 {
                    layer.retain(|it| it[(size - 1) * stride].compare(&it[size * stride]).is_lt());
                }
                layer = parts[1..].iter().fold(layer, |keyed, values| extended(&keyed, values));
                all.extend(layer.iter().cloned());
            }
            all
        };
        let mut values: Vec<_> = all.into_iter().map(|it| Value::build(self.shape, it)).collect();
        values.sort_by(Value::compare);
        Some(values)
    }

    pub(super) fn contains(&self, data: &Data) -> bool {
        let mut contents = data.contents().into_iter().zip(self.parts.iter().cycle());
        self.most.is_none_or(|most| data.members().len() <= most)
            && contents.all(|(value, declared)| declared.contains(&value))
    }

    /// That a value has no more members than the bound, and that each part lies in its type. `None`
    /// if that is so of every value that a driver can give.
    pub(super) fn membership(&self, read: &Expression) -> Option<Expression> {
        let of = |operation, scalar| Expression::data(operation, vec![read.clone()], scalar);
        let both = |left, right| Expression::logic(Logic::And, left, right);
        let parts = &self.parts;
        let lies_in = |value: &Expression, declared: &Type| {
            let is_any_truth = declared.scalar == Scalar::Bool && declared.count() == Some(2);
            Some(declared.membership(value)).filter(|it| it.truth().is_none() && !is_any_truth)
        };
        match self.shape {
            Shape::Record(_) => {
                let fields = parts.iter().enumerate();
                fields
                    .filter_map(|(at, part)| {
                        lies_in(&of(DataOperation::Field(at), part.scalar), part)
                    })
                    .reduce(both)
            }
            Shape::Optional(_) => {
                let inner = lies_in(&of(DataOperation::Unwrap, parts[0].scalar), &parts[0])?;
                Some(Expression::logic(
                    Logic::Implies,
                    of(DataOperation::IsPresent, Scalar::Bool),
                    inner,
                ))
            }
            Shape::List(_) | Shape::Set(_) | Shape::Map { .. } => {
                let is_short = self.most.map(|most| {
                    let most = Expression::constant(Value::Int(most as i64), read.span);
                    Expression::compare(
                        Comparison::LessOrEqual,
                        of(DataOperation::Length, Scalar::Int),
                        most,
                    )
                });
                let name = Expression::fresh_name("x", &[read]);
                let member =
                    Expression::new(Term::Member(name.clone()), parts[0].scalar, read.span);
                let value = parts.get(1).map(|part| {
                    Expression::data(
                        DataOperation::Index,
                        vec![read.clone(), member.clone()],
                        part.scalar,
                    )
                });
                let each = [member].into_iter().chain(value).zip(parts).filter(|_| !self.is_bytes);
                let are_valid =
                    each.filter_map(|(it, part)| lies_in(&it, part)).reduce(both).map(|body| {
                        let (gathering, source) = (Gathering::All, read.clone());
                        let each =
                            Each { gathering, name, source, filter: None, yields: vec![body] };
                        Expression::new(Term::Each(each.into()), Scalar::Bool, read.span)
                    });
                is_short.into_iter().chain(are_valid).reduce(both)
            }
        }
    }

    pub(super) fn spell(&self, model: &Model) -> String {
        let parts = || self.parts.iter().map(|part| part.spell(model));
        let most = self.most.map(|most| most.to_string());
        let applied = |name: &str, arguments: Vec<String>| match arguments.join(", ") {
            none if none.is_empty() => name.to_owned(),
            arguments => format!("{name}<{arguments}>"),
        };
        match self.shape {
            Shape::Record(_) => self.shape.name(model),
            Shape::Optional(_) => format!("{}?", self.parts[0].spell(model)),
            Shape::List(_) if self.is_bytes => applied("Bytes", Vec::from_iter(most)),
            Shape::List(_) => applied("List", parts().chain(most).collect()),
            Shape::Set(_) => applied("Set", parts().chain(most).collect()),
            Shape::Map { .. } => applied("Map", parts().chain(most).collect()),
        }
    }
}
