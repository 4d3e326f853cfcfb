//! What each operation on records, optionals and collections means, on whole values.
//!
//! Folding calls this. The engines and the solver work on flattened words, and must agree with it.

use std::sync::Arc;

use super::{
    Arithmetic, Expression, Fault, Form, Lack, Logic, Operation, Scalar, Site, Term, Value,
};

/// The most values that one constant holds, and the most rounds of nested comprehensions.
const LARGEST: usize = 1 << 22;
/// `all` and `any` over so few known members are spelt out, which reads better in a test.
const SPELT_OUT: usize = 32;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum DataOperation {
    /// A literal of the expression's shape, from the contents that [`Value::build`] takes.
    Build,
    Field(usize),
    /// Of a list or a map. It faults if there is no such index or key.
    Index,
    /// What an optional holds. It faults on `none`.
    Unwrap,
    IsPresent,
    Length,
    /// The member, then the collection.
    In,
    /// Two lists in a row, the union of two sets, or a map with the second laid over it.
    Join,
    /// A collection without the members of a set.
    Without,
    /// The intersection of two sets.
    Common,
    /// A count below zero is zero, and one past the end is the length.
    Take,
    Drop,
    Keys,
    /// A list, an index and the item to stand there. It faults as `Index` does.
    Replace,
    /// The integers from one to the other, as a list.
    Range,
    /// Only in a flat model: the value that these leaves stand for, and its name.
    Assemble(Arc<Form>, Arc<str>),
    /// Only in a flat model: one leaf of a value.
    Leaf(Arc<Form>, usize),
}

impl DataOperation {
    /// What JSON and fingerprints call it.
    pub fn word(&self) -> &'static str {
        match self {
            Self::Build => "build",
            Self::Field(_) => "field",
            Self::Index => "index",
            Self::Unwrap => "unwrap",
            Self::IsPresent => "has",
            Self::Length => "len",
            Self::In => "member",
            Self::Join => "+",
            Self::Without => "-",
            Self::Common => "&",
            Self::Take => "take",
            Self::Drop => "drop",
            Self::Keys => "keys",
            Self::Replace => "replace",
            Self::Range => "range",
            Self::Assemble(..) | Self::Leaf(..) => {
                unreachable!("no test is made from the flat model")
            }
        }
    }
}

/// `yields for name in source where filter`
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Each {
    pub gathering: Gathering,
    /// What [`Term::Member`] calls the member at hand in all but `source`.
    pub name: Arc<str>,
    /// A list, a set or a map.
    pub source: Expression,
    pub filter: Option<Expression>,
    /// A key and a value for a map, and else one expression.
    pub yields: Vec<Expression>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Gathering {
    /// Into a collection of the expression's shape.
    Collect,
    /// This and `Any` stop at the first member that settles them.
    All,
    Any,
    Count,
    Sum,
}

impl Gathering {
    pub const CALLED: [(&str, Self); 4] =
        [("all", Self::All), ("any", Self::Any), ("count", Self::Count), ("sum", Self::Sum)];

    /// The name that it is called by, unless it is written in brackets.
    pub fn function(self) -> Option<&'static str> {
        Self::CALLED.iter().find(|(_, gathering)| *gathering == self).map(|(name, _)| *name)
    }
}

impl Each {
    /// The parts in which `name` stands for a member.
    pub fn body(&self) -> impl Iterator<Item = &Expression> {
        self.filter.iter().chain(&self.yields)
    }

    /// What `all`, `any` or `count` asks of each member, with the filter taken in.
    pub fn condition(&self) -> Option<Expression> {
        let logic = match self.gathering {
            Gathering::All => Logic::Implies,
            Gathering::Any | Gathering::Count => Logic::And,
            Gathering::Collect | Gathering::Sum => return None,
        };
        self.body().cloned().reduce(|filter, asked| Expression::logic(logic, filter, asked))
    }
}

impl Expression {
    pub fn data(operation: DataOperation, operands: Vec<Self>, scalar: Scalar) -> Self {
        let span = operands.iter().map(|operand| operand.span).next().unwrap_or_default();
        Self::new(Term::Data(operation, operands), scalar, span)
    }

    /// The fault of an index, a key or a value that is not there, or of too many members.
    pub fn lacks(&self, lack: Lack) -> (Operation, Site) {
        let left = match (&self.term, lack) {
            (_, Lack::Index) => Scalar::Int,
            (Term::Data(_, operands), Lack::Key) => operands[1].scalar,
            _ => Scalar::Error,
        };
        let left =
            if matches!(left, Scalar::String | Scalar::Data(_)) { Scalar::Error } else { left };
        (Operation::Require(lack), Site { span: self.span, left, right: Scalar::Int })
    }

    /// The addition that a `sum` makes.
    pub fn addition(&self) -> (Operation, Site) {
        let kind = if self.scalar == Scalar::Float { Operation::Float } else { Operation::Integer };
        (kind(Arithmetic::Add), Site { span: self.span, left: self.scalar, right: self.scalar })
    }

    fn fault(&self, lack: Lack, left: i64, right: usize) -> Fault {
        let (operation, site) = self.lacks(lack);
        Fault { operation, site, left, right: right as i64 }
    }

    fn built(&self, contents: Vec<Value>) -> Result<Value, Fault> {
        let value = Value::build(self.scalar.shape().expect("it yields a structure"), contents);
        match value.data() {
            Some(data) if data.weight > LARGEST => Err(self.fault(Lack::Room, 0, 0)),
            _ => Ok(value),
        }
    }

    /// The value of this expression, which is the operation on these values.
    pub(super) fn operate(
        &self,
        operation: &DataOperation,
        values: &[&Value],
    ) -> Result<Value, Fault> {
        let data = |at: usize| values[at].data().expect("the checker saw a structure here");
        let word = |at: usize| values[at].word().unwrap_or_default();
        let position = || {
            let length = data(0).items.len();
            let index = usize::try_from(word(1)).ok().filter(|&index| index < length);
            index.ok_or(self.fault(Lack::Index, word(1), length))
        };
        let cut = || word(1).clamp(0, data(0).items.len() as i64) as usize;
        let keeping = |is_wanted: bool| {
            let stride = data(0).shape.stride();
            let contents = data(0).contents();
            let kept = contents.chunks(stride).filter(|it| data(1).contains(&it[0]) == is_wanted);
            self.built(kept.flatten().cloned().collect())
        };
        match operation {
            DataOperation::Build => self.built(values.iter().copied().cloned().collect()),
            DataOperation::Field(field) => Ok(data(0).items[*field].clone()),
            DataOperation::Index if data(0).shape.is_keyed() => match data(0).find(values[1]) {
                Some(at) => Ok(data(0).items[at].clone()),
                None => Err(self.fault(Lack::Key, word(1), 0)),
            },
            DataOperation::Index => Ok(data(0).items[position()?].clone()),
            DataOperation::Unwrap => {
                data(0).items.first().cloned().ok_or(self.fault(Lack::Value, 0, 0))
            }
            DataOperation::IsPresent => Ok(Value::Bool(!data(0).items.is_empty())),
            DataOperation::Length => Ok(Value::Int(data(0).members().len() as i64)),
            DataOperation::In => Ok(Value::Bool(data(1).contains(values[0]))),
            DataOperation::Join => self.built([data(0).contents(), data(1).contents()].concat()),
            DataOperation::Without => keeping(false),
            DataOperation::Common => keeping(true),
            DataOperation::Take => self.built(data(0).items[..cut()].to_vec()),
            DataOperation::Drop => self.built(data(0).items[cut()..].to_vec()),
            DataOperation::Keys => self.built(data(0).keys.clone()),
            DataOperation::Replace => {
                let mut items = data(0).items.clone();
                items[position()?] = values[2].clone();
                self.built(items)
            }
            DataOperation::Range => {
                self.built((word(0)..=word(1)).take(LARGEST).map(Value::Int).collect())
            }
            DataOperation::Assemble(form, _) => {
                Ok(form.gather(&mut values.iter().copied().cloned()))
            }
            DataOperation::Leaf(form, leaf) => Ok(form.scatter(values[0]).swap_remove(*leaf)),
        }
    }

    /// The contents of a literal or a constant that is a record, an optional or a list.
    fn items(&self) -> Option<Vec<Self>> {
        match &self.term {
            _ if self.scalar.shape()?.is_keyed() => None,
            Term::Data(DataOperation::Build, items) => Some(items.clone()),
            Term::Constant(Value::Data(data)) => {
                Some(data.items.iter().map(|it| Self::constant(it.clone(), self.span)).collect())
            }
            _ => None,
        }
    }

    /// Looks into literals whose members are not known: `[a, b][1]` is `b`. So a list of earlier
    /// outputs stays a plain list, however many steps have changed it.
    pub(super) fn looked_into(&self, operation: &DataOperation, operands: &[Self]) -> Option<Self> {
        let at_hand = |found: Self| Self { span: self.span, ..found };
        let constant = |value| Self::constant(value, self.span);
        let literal = |items| at_hand(Self::data(DataOperation::Build, items, self.scalar));
        if let (DataOperation::In, Some(data)) = (operation, operands.last()?.value()) {
            let list = data.data()?.members().iter().cloned().map(constant).collect();
            let term = Term::InList { value: Box::new(operands[0].clone()), list, negated: false };
            return Some(Self::new(term, Scalar::Bool, self.span));
        }
        let mut items = operands[0].items().filter(|_| !operands[0].may_fault())?;
        let number = || operands[1].value()?.word();
        let position = usize::try_from(operands.get(1).and_then(|_| number()).unwrap_or(-1)).ok();
        let position = position.filter(|&index| index < items.len());
        let cut = |length: usize| Some(number()?.clamp(0, length as i64) as usize);
        let found = match operation {
            DataOperation::Field(field) => items.swap_remove(*field),
            DataOperation::Index => items.swap_remove(position?),
            DataOperation::Unwrap => items.pop()?,
            DataOperation::IsPresent => constant(Value::Bool(!items.is_empty())),
            DataOperation::Length => constant(Value::Int(items.len() as i64)),
            DataOperation::Join => literal([items, operands[1].items()?].concat()),
            DataOperation::Take => literal(items[..cut(items.len())?].to_vec()),
            DataOperation::Drop => literal(items[cut(items.len())?..].to_vec()),
            DataOperation::Replace => {
                items[position?] = operands[2].clone();
                literal(items)
            }
            _ => return None,
        };
        found.fold().ok().map(at_hand)
    }

    pub(super) fn fold_each(&self, each: &Each) -> Result<Self, Fault> {
        let source = each.source.fold()?;
        if let Some(data) = source.value().and_then(Value::data) {
            if rounds(each, data.members().len()) > LARGEST {
                return Err(self.fault(Lack::Room, 0, 0));
            }
            if let Some(value) = self.gathered(each, data.members())? {
                return Ok(Self::constant(value, self.span));
            }
            if let Some(spelt_out) = self.spelt_out(each, data.members()) {
                return spelt_out.fold();
            }
        }
        let filter = each.filter.as_ref().map(Self::fold_or_keep);
        let yields = each.yields.iter().map(Self::fold_or_keep).collect();
        let each =
            Each { gathering: each.gathering, name: each.name.clone(), source, filter, yields };
        Ok(Self::new(Term::Each(Box::new(each)), self.scalar, self.span))
    }

    /// The value over these members, unless it turns on something that is not known.
    fn gathered(&self, each: &Each, members: &[Value]) -> Result<Option<Value>, Fault> {
        let mut yielded = Vec::new();
        let (mut total, (operation, site)) = (0, self.addition());
        for member in members {
            let member = Self::constant(member.clone(), self.span);
            let evaluate = |part: &Self| part.with_member(&each.name, &member).fold();
            match each.filter.as_ref().map(evaluate).transpose()?.map(|filter| filter.truth()) {
                Some(None) => return Ok(None),
                Some(Some(false)) => continue,
                _ => {}
            }
            for part in &each.yields {
                let Term::Constant(value) = evaluate(part)?.term else { return Ok(None) };
                match (each.gathering, value.word().unwrap_or_default()) {
                    (Gathering::Collect, _) => yielded.push(value),
                    (Gathering::All, 0) | (Gathering::Any, 1) => return Ok(Some(value)),
                    (Gathering::All | Gathering::Any, _) => {}
                    (Gathering::Count | Gathering::Sum, right) => {
                        let fault = Fault { operation, site, left: total, right };
                        total = operation.apply(total, right).ok_or(fault)?;
                    }
                }
            }
        }
        Ok(Some(match each.gathering {
            Gathering::Collect => self.built(yielded)?,
            Gathering::All | Gathering::Any => Value::Bool(each.gathering == Gathering::All),
            Gathering::Count | Gathering::Sum => Value::from_word(self.scalar, total),
        }))
    }

    /// `all` as a chain of `and`, or `any` as one of `or`.
    fn spelt_out(&self, each: &Each, members: &[Value]) -> Option<Self> {
        let joins = match each.gathering {
            Gathering::All if members.len() <= SPELT_OUT => Logic::And,
            Gathering::Any if members.len() <= SPELT_OUT => Logic::Or,
            _ => return None,
        };
        let body = each.condition()?;
        let constant = |member: &Value| Self::constant(member.clone(), self.span);
        let parts = members.iter().map(|member| body.with_member(&each.name, &constant(member)));
        let chain = parts.reduce(|left, right| Self::logic(joins, left, right))?;
        Some(Self { span: self.span, ..chain })
    }

    /// A copy in which `member` stands for the name. It must read no member that this one names.
    pub fn with_member(&self, name: &str, member: &Self) -> Self {
        fn replace(expression: &mut Expression, name: &str, member: &Expression) {
            match &mut expression.term {
                Term::Member(own) if **own == *name => expression.term = member.term.clone(),
                Term::Each(each) if *each.name == *name => replace(&mut each.source, name, member),
                _ => expression.operands_mut().into_iter().for_each(|it| replace(it, name, member)),
            }
        }
        let mut copy = self.clone();
        replace(&mut copy, name, member);
        copy
    }

    /// Whether it reads or binds something of this name.
    pub fn uses(&self, name: &str) -> bool {
        self.walk().any(|part| match &part.term {
            Term::Member(own) | Term::Read(_, own) => **own == *name,
            Term::Each(each) => *each.name == *name,
            _ => false,
        })
    }

    /// `stem`, with a number after it if one of the expressions uses that name.
    pub fn fresh_name(stem: &str, expressions: &[&Self]) -> Arc<str> {
        let numbered = (2..).map(|number| format!("{stem}{number}"));
        let mut names = [stem.to_owned()].into_iter().chain(numbered);
        names.find(|name| !expressions.iter().any(|it| it.uses(name))).unwrap_or_default().into()
    }

    /// Whether it can be worked out alone: it reads no member of a comprehension around it.
    pub fn is_closed(&self) -> bool {
        fn is_closed<'e>(expression: &'e Expression, names: &mut Vec<&'e str>) -> bool {
            match &expression.term {
                Term::Member(name) => names.contains(&&**name),
                Term::Each(each) => {
                    let has_source = is_closed(&each.source, names);
                    names.push(&each.name);
                    let has_body = each.body().all(|part| is_closed(part, names));
                    names.pop();
                    has_source && has_body
                }
                _ => expression.operands().into_iter().all(|operand| is_closed(operand, names)),
            }
        }
        is_closed(self, &mut Vec::new())
    }
}

/// How often the innermost part of a comprehension over so many members is worked out, at least.
fn rounds(each: &Each, members: usize) -> usize {
    fn inside(expression: &Expression) -> usize {
        match &expression.term {
            Term::Each(each) => {
                let known = each.source.value().and_then(Value::data);
                rounds(each, known.map_or(1, |data| data.members().len()))
            }
            _ => expression.operands().into_iter().map(inside).max().unwrap_or(1),
        }
    }
    members.saturating_mul(each.body().map(inside).max().unwrap_or(1))
}
