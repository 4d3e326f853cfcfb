//! Expressions over records, optionals and collections as code, each value in the layout that its
//! place asks for.

use super::expression::{Code, PREFIX, fill, filled};
use super::language::Operation;
use super::layout::{Kind, Layout, Position, as_bytes};
use super::notations::Piece;
use super::vocabulary::Vocabulary;
use crate::model::{
    Comparison, DataOperation, Each, Expression, Gathering, Printed, Scalar, Shape, Term, Value,
};

impl Vocabulary<'_> {
    pub fn piece(&self, piece: Piece, layout: &Layout, operands: &[Printed]) -> Printed {
        let form = |piece| (self.language.notation.form)(piece, layout.kind);
        let pattern = match piece {
            Piece::UnpackTemporary => form(piece).or(form(Piece::Unpack)),
            _ => form(piece),
        };
        let Some(pattern) = pattern.map(|pattern| self.with_types(pattern, layout)) else {
            let affirmed = match piece {
                Piece::Unequal => Piece::Equal,
                Piece::Excludes => Piece::Includes,
                _ => return operands[0].clone(),
            };
            let affirmed = self.piece(affirmed, layout, operands);
            return self.apply(Operation::Not, Scalar::Bool, &[affirmed]);
        };
        match piece {
            Piece::Entry | Piece::PackedLiteral => Printed::atom(fill(&pattern, operands)),
            Piece::Unpack | Piece::UnpackTemporary => filled(&pattern, operands, PREFIX),
            _ => filled(&pattern, operands, 0),
        }
    }

    fn packed(&self, unpacked: Printed, layout: &Layout) -> Printed {
        if layout.is_packed { self.piece(Piece::Pack, layout, &[unpacked]) } else { unpacked }
    }

    pub fn constant(&self, value: &Value, layout: &Layout) -> Printed {
        let inner = self.initializer(value, layout);
        let is_converted = layout.kind == Kind::Bytes && !self.fits(value, layout);
        match layout.is_structure() && !is_converted {
            true => self.piece(Piece::Standalone, layout, &[inner]),
            false => inner,
        }
    }

    /// A constant as it is written inside another.
    pub fn initializer(&self, value: &Value, layout: &Layout) -> Printed {
        let Some(data) = value.data() else { return self.packed(self.literal(value), layout) };
        if let Some(bytes) = as_bytes(data).filter(|_| layout.kind == Kind::Bytes) {
            return Printed::atom((self.language.notation.bytes)(&bytes));
        }
        if layout.is_packed && !self.has_literal(layout) {
            return self.packed(self.constant(value, &layout.unpacked()), layout);
        }
        let contents = data.contents();
        let contents = contents.iter().zip(self.contents(layout));
        self.assemble(layout, contents.map(|(part, its)| self.initializer(part, its)).collect())
    }

    fn has_literal(&self, packed: &Layout) -> bool {
        packed.is_packed
            && (self.language.notation.form)(Piece::PackedLiteral, packed.kind).is_some()
    }

    /// A literal, from what [`Value::build`] takes.
    fn assemble(&self, layout: &Layout, contents: Vec<Printed>) -> Printed {
        let entry = |pair: &[Printed]| self.piece(Piece::Entry, layout, pair);
        let entries: Vec<_> = match layout.kind {
            _ if layout.is_packed => {
                // A tuple of one needs its comma.
                let items = Printed::list(&contents) + if contents.len() == 1 { "," } else { "" };
                return self.piece(Piece::PackedLiteral, layout, &[Printed::atom(items)]);
            }
            _ if contents.is_empty() => {
                return self.piece(Piece::Empty, layout, &[Printed::atom("")]);
            }
            Kind::Optional => return self.piece(Piece::Literal, layout, &contents),
            Kind::Record(id) => (self.records[id.0].fields.iter().zip(&contents))
                .map(|(field, value)| entry(&[Printed::atom(&field.name), value.clone()]))
                .collect(),
            Kind::Map => contents.chunks(2).map(entry).collect(),
            _ => contents.clone(),
        };
        let column = |first| Vec::from_iter(contents.iter().skip(first).step_by(2).cloned());
        let [all, keys, values] = [&entries, &column(0), &column(1)].map(|it| Printed::list(it));
        let operands = [all, entries.len().to_string(), keys, values].map(Printed::atom);
        self.piece(Piece::Literal, layout, &operands)
    }
}

/// Whether a variable holds it.
fn is_held(expression: &Expression) -> bool {
    match &expression.term {
        Term::Data(DataOperation::Field(_), record) => is_held(&record[0]),
        term => matches!(term, Term::Read(..) | Term::Member(_)),
    }
}

impl Code<'_, '_> {
    /// The layout that an expression has if nothing converts it.
    pub fn layout(&self, expression: &Expression) -> Layout {
        let vocabulary = self.vocabulary;
        match &expression.term {
            Term::Read(place, _) => (self.read)(*place, expression.scalar).layout,
            Term::Member(name) => self.member(name).layout.clone(),
            Term::Data(DataOperation::Field(field), record) => {
                vocabulary.inside(&vocabulary.natural(record[0].scalar))[*field].clone()
            }
            Term::Data(operation @ (DataOperation::Index | DataOperation::Unwrap), operands) => {
                self.subject(operation, operands).parts.pop().expect("a collection has parts")
            }
            Term::Data(operation @ DataOperation::Without, operands) => {
                self.subject(operation, operands)
            }
            _ => vocabulary.natural(expression.scalar),
        }
    }

    /// The layout in which an operation takes the structure that it works on.
    fn subject(&self, operation: &DataOperation, operands: &[Expression]) -> Layout {
        use DataOperation::*;
        let [subject, other] = match operation {
            In => [&operands[1], &operands[0]],
            _ => [&operands[0], &operands[operands.len() - 1]],
        };
        let (own, natural) = (self.layout(subject), self.vocabulary.natural(subject.scalar));
        match operation {
            Length if own.kind == Kind::Bytes => own,
            Length | Unwrap | IsPresent => own.unpacked(),
            Index if natural.kind == Kind::List => own.unpacked(),
            Index | In if self.fits(other, &own.parts[0]) => own.unpacked(),
            // Its items must be comparable with the members of the set.
            Without if natural.kind == Kind::List => {
                Layout::of(Kind::List, self.vocabulary.natural(other.scalar).parts)
            }
            _ => natural,
        }
    }

    /// Whether it can be put in a layout without fail.
    fn fits(&self, expression: &Expression, layout: &Layout) -> bool {
        match expression.value() {
            Some(value) => self.vocabulary.fits(value, layout),
            None => !layout.has_bytes() || self.layout(expression) == *layout,
        }
    }

    pub fn laid(&mut self, expression: &Expression, layout: &Layout) -> Printed {
        let vocabulary = self.vocabulary;
        vocabulary.declare(layout);
        let open = layout.unpacked();
        let unpacked = match &expression.term {
            Term::Constant(value) => return vocabulary.constant(value, layout),
            Term::If(condition, then, otherwise) if layout.is_structure() => {
                let operands = [
                    self.print(condition),
                    self.owned(then, layout),
                    self.owned(otherwise, layout),
                ];
                return vocabulary.apply(Operation::If, expression.scalar, &operands);
            }
            Term::Data(DataOperation::Build, contents) if vocabulary.has_literal(layout) => {
                return self.build(contents, layout);
            }
            Term::Data(DataOperation::Build, contents) => self.build(contents, &open),
            Term::Each(each) if each.gathering == Gathering::Collect => self.each(each, &open),
            _ => match self.layout(expression) {
                own if own == *layout => return self.as_it_is(expression),
                own if own.parts != layout.parts => self.laid(&self.rebuilt(expression), &open),
                own if own.is_packed => {
                    let piece =
                        if is_held(expression) { Piece::Unpack } else { Piece::UnpackTemporary };
                    vocabulary.piece(piece, &own, &[self.as_it_is(expression)])
                }
                _ => self.as_it_is(expression),
            },
        };
        vocabulary.packed(unpacked, layout)
    }

    /// The same, for something that takes the value over.
    pub fn owned(&mut self, expression: &Expression, layout: &Layout) -> Printed {
        let laid = self.laid(expression, layout);
        let has_owner =
            layout.is_structure() || layout.is_packed && layout.kind == Kind::Plain(Scalar::String);
        match has_owner && is_held(expression) && self.layout(expression) == *layout {
            true => self.vocabulary.piece(Piece::Own, layout, &[laid]),
            false => laid,
        }
    }

    /// An optional or a collection made again from its parts, so that each can change its layout.
    fn rebuilt(&self, whole: &Expression) -> Expression {
        use DataOperation::{Build, Index, IsPresent, Unwrap};
        let (model, data) = (self.vocabulary.model, Expression::data);
        let new = |term, scalar| Expression::new(term, scalar, whole.span);
        let Some(member) = model.member_of(whole.scalar) else {
            let has = data(IsPresent, vec![whole.clone()], Scalar::Bool);
            let inner = data(Unwrap, vec![whole.clone()], model.unwrapped(whole.scalar));
            let [some, none] = [vec![inner], vec![]].map(|it| data(Build, it, whole.scalar).into());
            return new(Term::If(has.into(), some, none), whole.scalar);
        };
        let name = Expression::fresh_name("x", &[whole]);
        let mut yields = vec![new(Term::Member(name.clone()), member)];
        if let Some(Shape::Map { value, .. }) = whole.scalar.shape() {
            yields.push(data(Index, vec![whole.clone(), yields[0].clone()], model[value]));
        }
        let (gathering, source) = (Gathering::Collect, whole.clone());
        new(Term::Each(Each { gathering, name, source, filter: None, yields }.into()), whole.scalar)
    }

    fn build(&mut self, contents: &[Expression], layout: &Layout) -> Printed {
        let vocabulary = self.vocabulary;
        let contents = contents.iter().zip(vocabulary.contents(layout));
        let contents = contents.map(|(part, its)| self.owned(part, its)).collect();
        let literal = vocabulary.assemble(layout, contents);
        let literal = vocabulary.piece(Piece::Standalone, layout, &[literal]);
        match layout.kind {
            Kind::Set | Kind::Map => vocabulary.piece(Piece::Sorted, layout, &[literal]),
            _ => literal,
        }
    }

    /// Two structures in one layout, which is that of either if the other fits it.
    pub fn alike(&mut self, left: &Expression, right: &Expression) -> (Layout, [Printed; 2]) {
        let own = [left, right].into_iter().filter(|side| side.value().is_none());
        let layout = (own.map(|side| self.layout(side)))
            .find(|layout| self.fits(left, layout) && self.fits(right, layout))
            .unwrap_or_else(|| self.vocabulary.natural(left.scalar));
        let sides = [left, right].map(|side| self.laid(side, &layout));
        (layout, sides)
    }

    pub fn equality(
        &mut self,
        asked: Comparison,
        left: &Expression,
        right: &Expression,
    ) -> Printed {
        let (layout, sides) = self.alike(left, right);
        let piece = if asked == Comparison::Equal { Piece::Equal } else { Piece::Unequal };
        self.vocabulary.piece(piece, &layout, &sides)
    }

    /// `in`, or `not in`.
    pub fn membership(&mut self, piece: Piece, operands: &[Expression]) -> Printed {
        let layout = self.subject(&DataOperation::In, operands);
        let printed = [self.laid(&operands[1], &layout), self.laid(&operands[0], &layout.parts[0])];
        self.vocabulary.piece(piece, &layout, &printed)
    }

    /// An operation other than a literal, in its own layout.
    pub fn operate(
        &mut self,
        expression: &Expression,
        operation: &DataOperation,
        operands: &[Expression],
    ) -> Printed {
        use DataOperation::*;
        let vocabulary = self.vocabulary;
        let layout = match operation {
            Range => vocabulary.natural(expression.scalar),
            _ => self.subject(operation, operands),
        };
        let piece = match operation {
            Field(field) => {
                let Kind::Record(id) = layout.kind else { unreachable!("a record has the field") };
                let name = &vocabulary.records[id.0].fields[*field].name;
                return vocabulary.field(&self.print(&operands[0]).at(Printed::ATOM), name);
            }
            Index => Piece::Index,
            Unwrap => Piece::Unwrap,
            IsPresent => Piece::IsPresent,
            Length => Piece::Length,
            In => return self.membership(Piece::Includes, operands),
            Join => Piece::Join,
            Without => Piece::Without,
            Common => Piece::Common,
            Take => Piece::Take,
            Drop => Piece::Drop,
            Keys => Piece::Keys,
            Replace => Piece::Replace,
            Range => Piece::Range,
            Build | Assemble(..) | Leaf(..) => unreachable!("this is no operation of a test"),
        };
        let printed = match (operation, operands) {
            (Range, _) => operands.iter().map(|end| self.print(end)).collect(),
            (Index, [subject, key]) if layout.kind == Kind::Map => {
                vec![self.laid(subject, &layout), self.laid(key, &layout.parts[0])]
            }
            (Replace, [list, index, item]) => {
                vec![
                    self.laid(list, &layout),
                    self.print(index),
                    self.owned(item, &layout.parts[0]),
                ]
            }
            (Without, [subject, set]) => {
                let set_type = vocabulary.type_name(&vocabulary.natural(set.scalar), false);
                vec![self.laid(subject, &layout), self.print(set), Printed::atom(set_type)]
            }
            _ => std::iter::once(self.laid(&operands[0], &layout))
                .chain(operands[1..].iter().map(|operand| self.print(operand)))
                .collect(),
        };
        vocabulary.piece(piece, &layout, &printed)
    }

    /// How a list holds a value of a scalar.
    pub fn listed(&self, scalar: Scalar) -> Layout {
        Layout::of(Kind::List, vec![self.vocabulary.layout(scalar, None, Position::Member)])
    }
}
