//! A structure whose words are wires, and the operations that all structures share: to choose
//! between two, to compare them, and to put them together from leaves or take them apart.

use std::rc::Rc;

use super::Builder;
use super::circuit::{NO, Wire, YES};
use crate::ir::TextOperation;
use crate::ir::bounds::{Bounds, TRUTH};
use crate::model::{
    Arithmetic, Comparison, Domain, Form, Operation, Scalar, Shape, Site, Type, Value,
};

#[derive(Clone, Debug)]
pub(super) enum Symbolic {
    /// What stands where nothing is ever looked at, such as a member of an empty list.
    Nothing,
    Word(Wire, Scalar),
    Record(Rc<[Symbolic]>),
    /// An optional is a list of at most one.
    List(List),
    Keyed(Keyed),
}

/// The first `length` of the cells. The others may hold anything.
#[derive(Clone, Debug)]
pub(super) struct List {
    pub length: Wire,
    pub cells: Rc<[Symbolic]>,
}

/// A set or a map: the entries that are there. Of two with equal keys, the later wins.
#[derive(Clone, Debug, Default)]
pub(super) struct Keyed {
    pub entries: Rc<[Entry]>,
    /// Whether those that are there have distinct keys, in ascending order.
    pub is_tidy: bool,
}

#[derive(Clone, Debug)]
pub(super) struct Entry {
    pub is_there: Wire,
    pub key: Symbolic,
    /// Nothing, in a set.
    pub value: Symbolic,
}

impl Symbolic {
    pub fn wire(&self) -> Wire {
        if let Self::Word(wire, _) = self { *wire } else { NO }
    }

    pub fn truth(wire: Wire) -> Self {
        Self::Word(wire, Scalar::Bool)
    }

    pub fn field(&self, field: usize) -> Self {
        if let Self::Record(fields) = self { fields[field].clone() } else { Self::Nothing }
    }

    pub fn list(&self) -> List {
        if let Self::List(list) = self { list.clone() } else { List::of(Vec::new()) }
    }

    pub fn keyed(&self) -> Keyed {
        if let Self::Keyed(keyed) = self { keyed.clone() } else { Keyed::default() }
    }

    /// Whether it is sure to be one value.
    pub fn is_constant(&self) -> bool {
        match self {
            Self::Nothing => false,
            Self::Word(wire, _) => matches!(wire, Wire::Constant(_)),
            Self::Record(fields) => fields.iter().all(Self::is_constant),
            Self::List(List { length, cells }) => {
                *length == Wire::count(cells.len()) && cells.iter().all(Self::is_constant)
            }
            Self::Keyed(Keyed { entries, .. }) => entries.iter().all(|entry| {
                let has_value = matches!(entry.value, Self::Nothing) || entry.value.is_constant();
                entry.is_there == YES && entry.key.is_constant() && has_value
            }),
        }
    }
}

impl List {
    pub fn of(cells: Vec<Symbolic>) -> Self {
        Self { length: Wire::count(cells.len()), cells: cells.into() }
    }

    pub fn cell(&self, position: usize) -> Symbolic {
        self.cells.get(position).cloned().unwrap_or(Symbolic::Nothing)
    }
}

impl Builder<'_> {
    pub(super) fn constant(&mut self, value: &Value) -> Symbolic {
        let Some(data) = value.data() else {
            return Symbolic::Word(Wire::Constant(self.texts.word(value)), value.scalar());
        };
        let contents = data.contents().iter().map(|part| self.constant(part)).collect();
        self.build(data.shape, contents)
    }

    /// From the contents that `Value::build` takes.
    pub(super) fn build(&mut self, shape: Shape, contents: Vec<Symbolic>) -> Symbolic {
        match shape {
            Shape::Record(_) => Symbolic::Record(contents.into()),
            Shape::Optional(_) | Shape::List(_) => Symbolic::List(List::of(contents)),
            Shape::Set(_) | Shape::Map { .. } => {
                let stride = if matches!(shape, Shape::Set(_)) { 1 } else { 2 };
                let entries = contents.chunks(stride).map(|parts| Entry::of(YES, parts));
                self.keyed(entries.collect())
            }
        }
    }

    pub(super) fn select(
        &mut self,
        condition: Wire,
        then: &Symbolic,
        otherwise: &Symbolic,
    ) -> Symbolic {
        use Symbolic::{Keyed, Nothing, Record, Word};
        match (then, otherwise) {
            (only, Nothing) | (Nothing, only) => only.clone(),
            _ if condition == NO || self.circuit.is_too_large() => otherwise.clone(),
            _ if condition == YES => then.clone(),
            (Word(then, scalar), _) => {
                Word(self.circuit.select(condition, *then, otherwise.wire()), *scalar)
            }
            (Record(fields), _) => {
                let each = fields.iter().enumerate();
                Record(
                    each.map(|(at, it)| self.select(condition, it, &otherwise.field(at))).collect(),
                )
            }
            (Symbolic::List(then), _) => {
                let otherwise = otherwise.list();
                let each = 0..then.cells.len().max(otherwise.cells.len());
                let cells =
                    each.map(|at| self.select(condition, &then.cell(at), &otherwise.cell(at)));
                let cells = cells.collect();
                Symbolic::List(List {
                    length: self.circuit.select(condition, then.length, otherwise.length),
                    cells,
                })
            }
            (Keyed(then), _) => {
                let mut entries = Vec::new();
                for (side, is_taken) in
                    [(then, condition), (&otherwise.keyed(), self.circuit.not(condition))]
                {
                    for entry in side.entries.iter() {
                        let is_there = self.circuit.and(is_taken, entry.is_there);
                        entries.push(Entry { is_there, ..entry.clone() });
                    }
                }
                self.keyed(entries)
            }
        }
    }

    /// Of two words of one scalar.
    pub(super) fn compare(
        &mut self,
        comparison: Comparison,
        left: Wire,
        right: Wire,
        scalar: Scalar,
    ) -> Wire {
        match scalar {
            Scalar::Float if !comparison.is_equality() => {
                self.circuit.compare_floats(comparison, left, right)
            }
            Scalar::String if !comparison.is_equality() => {
                self.text(TextOperation::Compare(comparison), left, right)
            }
            _ => self.circuit.compare(comparison, left, right),
        }
    }

    pub(super) fn text(&mut self, operation: TextOperation, left: Wire, right: Wire) -> Wire {
        match (left, right) {
            (Wire::Constant(x), Wire::Constant(y)) => {
                Wire::Constant(operation.fold(x, y, self.texts))
            }
            _ => self.circuit.text(operation, left, right),
        }
    }

    /// Whether a list has a cell at this position.
    pub(super) fn reaches(&mut self, length: Wire, position: usize) -> Wire {
        self.circuit.compare(Comparison::Greater, length, Wire::count(position))
    }

    pub(super) fn equal(&mut self, left: &Symbolic, right: &Symbolic) -> Wire {
        match (left, right) {
            (Symbolic::Nothing, _) | (_, Symbolic::Nothing) => YES,
            _ if self.circuit.is_too_large() => YES,
            (Symbolic::Word(left, _), _) => {
                self.circuit.compare(Comparison::Equal, *left, right.wire())
            }
            (Symbolic::Record(fields), _) => {
                fields.iter().enumerate().fold(YES, |all, (at, field)| {
                    let is_equal = self.equal(field, &right.field(at));
                    self.circuit.and(all, is_equal)
                })
            }
            (Symbolic::List(left), _) => {
                let right = right.list();
                let mut all = self.circuit.compare(Comparison::Equal, left.length, right.length);
                for (position, (one, other)) in
                    left.cells.iter().zip(right.cells.iter()).enumerate()
                {
                    let (is_used, is_equal) =
                        (self.reaches(left.length, position), self.equal(one, other));
                    let agrees = self.circuit.implies(is_used, is_equal);
                    all = self.circuit.and(all, agrees);
                }
                all
            }
            (Symbolic::Keyed(left), _) => {
                let right = right.keyed();
                let (one, other) = (self.is_within(left, &right), self.is_within(&right, left));
                self.circuit.and(one, other)
            }
        }
    }

    /// In the order of `Value::compare`.
    pub(super) fn less(&mut self, left: &Symbolic, right: &Symbolic) -> Wire {
        match (left, right) {
            (Symbolic::Nothing, _) | (_, Symbolic::Nothing) => NO,
            _ if self.circuit.is_too_large() => NO,
            (Symbolic::Word(left, scalar), _) => {
                self.compare(Comparison::Less, *left, right.wire(), *scalar)
            }
            (Symbolic::Record(fields), _) => (fields.iter().enumerate())
                .rfold(NO, |later, (at, it)| self.less_or(it, &right.field(at), later)),
            (Symbolic::List(left), _) => {
                let right = right.list();
                let is_shorter = self.circuit.compare(Comparison::Less, left.length, right.length);
                let shared = self.circuit.reckon(Operation::Min, left.length, right.length);
                let pairs = left.cells.iter().zip(right.cells.iter()).enumerate();
                pairs.rfold(is_shorter, |later, (position, (one, other))| {
                    let (is_used, is_less) =
                        (self.reaches(shared, position), self.less_or(one, other, later));
                    self.circuit.select(is_used, is_less, is_shorter)
                })
            }
            (Symbolic::Keyed(left), _) => {
                let [left, right] =
                    [left, &right.keyed()].map(|side| Symbolic::List(self.pairs(side)));
                self.less(&left, &right)
            }
        }
    }

    /// Whether the left is less, or if they are equal, `tie`.
    fn less_or(&mut self, left: &Symbolic, right: &Symbolic, tie: Wire) -> Wire {
        let (is_equal, is_less) = (self.equal(left, right), self.less(left, right));
        self.circuit.select(is_equal, tie, is_less)
    }

    /// Whether a value lies in a type.
    pub(super) fn fits(&mut self, value: &Symbolic, declared: &Type) -> Wire {
        let structure = match (&declared.domain, value) {
            (_, Symbolic::Nothing) | (Domain::All, _) => return YES,
            // An enum's codes mostly lie in a row, and then the bounds of a word can settle this.
            (Domain::List(values), &Symbolic::Word(word, _))
                if let Some([low, high]) = row(values) =>
            {
                let above =
                    self.circuit.compare(Comparison::GreaterOrEqual, word, Wire::Constant(low));
                let below =
                    self.circuit.compare(Comparison::LessOrEqual, word, Wire::Constant(high));
                return self.circuit.and(above, below);
            }
            (Domain::List(values), _) => {
                return values.iter().fold(NO, |any, listed| {
                    let listed = self.constant(listed);
                    let is_equal = self.equal(value, &listed);
                    self.circuit.or(any, is_equal)
                });
            }
            (Domain::Range { .. } | Domain::Interval { .. }, _) => {
                return self.lies_within(value.wire(), declared);
            }
            (Domain::Data(structure), _) => structure,
        };
        let (mut all, mut parts) = (YES, Vec::new());
        if let Symbolic::Record(fields) = value {
            parts.extend(
                fields.iter().zip(&structure.parts).map(|(field, part)| (YES, field.clone(), part)),
            );
        } else {
            if let Some(most) = structure.most {
                let length = self.length(value);
                all = self.circuit.compare(Comparison::LessOrEqual, length, Wire::count(most));
            }
            for Entry { is_there, key, value } in self.unordered(value) {
                let own = [key, value].into_iter().zip(&structure.parts);
                parts.extend(own.map(|(value, part)| (is_there, value, part)));
            }
        }
        for (is_there, value, part) in parts {
            let fits = self.fits(&value, part);
            let is_fine = self.circuit.implies(is_there, fits);
            all = self.circuit.and(all, is_fine);
        }
        all
    }

    fn lies_within(&mut self, word: Wire, declared: &Type) -> Wire {
        let Some((low, high)) = declared.ends() else { return YES };
        let [above, below] = [(Comparison::GreaterOrEqual, low), (Comparison::LessOrEqual, high)]
            .map(|(side, end)| {
                let end = self.constant(&end).wire();
                self.compare(side, word, end, declared.scalar)
            });
        let within = self.circuit.and(above, below);
        let Domain::Range { low, step: step @ 2.., .. } = declared.domain else { return within };
        // The remainder takes the value's sign, and subtracting `low` first could overflow.
        let modulo = (Operation::Integer(Arithmetic::Remainder), Site::nowhere());
        let remainder = self.circuit.apply(modulo, word, Wire::Constant(step));
        let [positive, negative] = [0, step].map(|less| {
            self.circuit.compare(
                Comparison::Equal,
                remainder,
                Wire::Constant(low.rem_euclid(step) - less),
            )
        });
        let is_on_step = self.circuit.or(positive, negative);
        self.circuit.and(within, is_on_step)
    }

    /// As `Form::gather`. `is_tidy` says that the leaves were scattered, and not chosen freely.
    pub(super) fn gather(
        &mut self,
        form: &Form,
        leaves: &mut dyn Iterator<Item = Wire>,
        is_tidy: bool,
    ) -> Symbolic {
        let next = |leaves: &mut dyn Iterator<Item = Wire>| leaves.next().unwrap_or(NO);
        match form {
            Form::Scalar(declared) => self.word(next(leaves), declared.scalar),
            Form::Choice(values) => {
                let cells = values.iter().map(|value| self.constant(value)).collect();
                self.pick(&List::of(cells), next(leaves))
            }
            Form::Record { fields, .. } => Symbolic::Record(
                fields.iter().map(|form| self.gather(form, leaves, is_tidy)).collect(),
            ),
            Form::Cells { shape, room, parts, .. } => {
                let length = self.circuit.assume(next(leaves), [0, *room as i64]);
                let cells = parts.iter().cycle().take(room * parts.len());
                let cells: Vec<_> = cells.map(|form| self.gather(form, leaves, is_tidy)).collect();
                if !shape.is_keyed() {
                    return Symbolic::List(List { length, cells: cells.into() });
                }
                let each = cells.chunks(parts.len()).enumerate();
                let entries =
                    each.map(|(position, parts)| Entry::of(self.reaches(length, position), parts));
                Symbolic::Keyed(Keyed { entries: entries.collect(), is_tidy })
            }
            Form::Slots { keys, value, .. } => {
                let entries = keys.iter().map(|key| Entry {
                    is_there: self.circuit.assume(next(leaves), TRUTH),
                    key: self.constant(key),
                    value: value
                        .as_ref()
                        .map_or(Symbolic::Nothing, |it| self.gather(it, leaves, is_tidy)),
                });
                Symbolic::Keyed(Keyed { entries: entries.collect(), is_tidy: true })
            }
        }
    }

    pub(super) fn word(&mut self, wire: Wire, scalar: Scalar) -> Symbolic {
        Symbolic::Word(
            if scalar == Scalar::Bool { self.circuit.assume(wire, TRUTH) } else { wire },
            scalar,
        )
    }

    /// As `Form::scatter`, for a value that is there only if `is_used`.
    pub(super) fn scatter(
        &mut self,
        form: &Form,
        value: &Symbolic,
        is_used: Wire,
        leaves: &mut Vec<Wire>,
    ) {
        match form {
            Form::Scalar(declared) => {
                let unused = self.constant(&declared.first());
                leaves.push(self.select(is_used, value, &unused).wire());
            }
            Form::Choice(values) => {
                let position = values.iter().enumerate().fold(NO, |found, (position, listed)| {
                    let listed = self.constant(listed);
                    let is_equal = self.equal(value, &listed);
                    self.circuit.select(is_equal, Wire::count(position), found)
                });
                leaves.push(self.circuit.select(is_used, position, NO));
            }
            Form::Record { fields, .. } => {
                for (index, form) in fields.iter().enumerate() {
                    self.scatter(form, &value.field(index), is_used, leaves);
                }
            }
            Form::Cells { shape, room, parts, .. } => {
                let list = if shape.is_keyed() { self.pairs(&value.keyed()) } else { value.list() };
                let length = self.circuit.reckon(Operation::Min, list.length, Wire::count(*room));
                let length = self.circuit.select(is_used, length, NO);
                leaves.push(length);
                for position in 0..*room {
                    let (is_used, cell) = (self.reaches(length, position), list.cell(position));
                    for (index, form) in parts.iter().enumerate() {
                        let part = if shape.is_keyed() { cell.field(index) } else { cell.clone() };
                        self.scatter(form, &part, is_used, leaves);
                    }
                }
            }
            Form::Slots { keys, value: inner, .. } => {
                let keyed = value.keyed();
                for key in keys {
                    let key = self.constant(key);
                    let found = self.look_up(&keyed, &key);
                    let is_there = self.circuit.and(is_used, found.is_there);
                    leaves.push(is_there);
                    inner
                        .iter()
                        .for_each(|form| self.scatter(form, &found.value, is_there, leaves));
                }
            }
        }
    }
}

/// The ends of listed values whose words leave no gap.
fn row(values: &[Value]) -> Option<Bounds> {
    let word = |value: &Value| value.word().filter(|_| value.scalar() != Scalar::Float);
    let mut words = values.iter().map(word).collect::<Option<Vec<_>>>()?;
    words.sort_unstable();
    words.dedup();
    let [low, high] = [*words.first()?, *words.last()?];
    (high.abs_diff(low) < words.len() as u64).then_some([low, high])
}

impl Entry {
    /// `parts` is a key, and in a map its value.
    pub fn of(is_there: Wire, parts: &[Symbolic]) -> Self {
        let value = parts.get(1).cloned().unwrap_or(Symbolic::Nothing);
        Self { is_there, key: parts[0].clone(), value }
    }
}
