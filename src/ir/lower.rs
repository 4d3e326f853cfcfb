//! Typed expressions to the core: sugar gone, and enums, decimals and strings as words.

use std::sync::Arc;

use super::{Node, TextOperation, Texts, data};
use crate::model::{
    Arithmetic, Comparison, Domain, Expression, Form, Logic, Operand, Operation, Place, Scalar,
    Site, Term, Type, Value,
};

/// Where the places of an expression live.
pub(crate) trait Frame {
    /// Usually a slot; any node will do.
    fn read(&mut self, place: Place) -> Node;

    /// Whether a place that may be absent has a value.
    fn has(&mut self, _place: Place) -> Node {
        Node::Constant(1)
    }

    /// Every string that a place can hold, if they are known. Text operations on it become tables.
    fn strings(&mut self, _place: Place) -> Option<Vec<Value>> {
        None
    }

    /// The least and the greatest word that a place can hold, if they are sure.
    fn bounds(&mut self, _place: Place) -> Option<[i64; 2]> {
        None
    }

    /// The words of a place that is a structure.
    fn leaves(&mut self, _place: Place) -> Leaves {
        unreachable!("here a structure is read through the flat model")
    }
}

pub(crate) struct Leaves {
    pub form: Arc<Form>,
    pub words: Vec<Node>,
    /// Whether they are as `Form::scatter` lays them out, and were not chosen freely.
    pub is_tidy: bool,
}

/// A condition that compares something absent is false. Any other expression must be guarded by
/// its [`Expression::presence`].
pub(crate) fn lower(expression: &Expression, frame: &mut dyn Frame, texts: &mut Texts) -> Node {
    Lowering { frame, texts }.node(expression)
}

struct Lowering<'a> {
    frame: &'a mut dyn Frame,
    texts: &'a mut Texts,
}

impl Lowering<'_> {
    fn node(&mut self, expression: &Expression) -> Node {
        if data::is_structured(expression) {
            return data::lower(expression, self.frame, self.texts);
        }
        match expression.presence_guard() {
            Some(guard) => Node::and(self.node(&guard), self.unguarded(expression)),
            None => self.unguarded(expression),
        }
    }

    fn boxed(&mut self, expression: &Expression) -> Box<Node> {
        Box::new(self.node(expression))
    }

    fn unguarded(&mut self, expression: &Expression) -> Node {
        if let Some(application) = expression.application() {
            let [left, right] = application.operands.map(|operand| match operand {
                Operand::Written(written) => self.boxed(written),
                Operand::Word(word) => Box::new(Node::Constant(word)),
            });
            return match (&*left, &*right) {
                (&Node::Constant(x), &Node::Constant(y))
                    if let Some(word) = application.operation.apply(x, y) =>
                {
                    Node::Constant(word)
                }
                _ => Node::Apply(application.operation, left, right, application.site),
            };
        }
        let negated_if =
            |negated: bool, node| if negated { Node::Not(Box::new(node)) } else { node };
        match &expression.term {
            Term::Constant(value) => Node::Constant(self.texts.word(value)),
            Term::Read(place, _) => self.frame.read(*place),
            Term::Has(read) => {
                read.place().map_or(Node::Constant(1), |place| self.frame.has(place))
            }
            Term::Valid(value, declared) => self.valid(value, declared),
            Term::Not(operand) => Node::Not(self.boxed(operand)),
            Term::Logic(Logic::And, left, right) => Node::And(self.boxed(left), self.boxed(right)),
            Term::Logic(Logic::Or, left, right) => Node::Or(self.boxed(left), self.boxed(right)),
            Term::Logic(Logic::Implies, left, right) => {
                Node::Or(Box::new(Node::Not(self.boxed(left))), self.boxed(right))
            }
            Term::Compare(comparison, left, right) => self.compare(*comparison, left, right),
            Term::If(condition, then, otherwise) => {
                Node::If(self.boxed(condition), self.boxed(then), self.boxed(otherwise))
            }
            Term::InList { value, list, negated } => {
                negated_if(*negated, self.in_list(value, list))
            }
            Term::InRange { value, low, high, negated } => {
                negated_if(*negated, self.in_range(value, low, high))
            }
            Term::Matches(..) | Term::Builtin(..) => {
                let operands = expression.operands();
                self.text(TextOperation::of(expression), operands[0], operands.get(1).copied())
            }
            Term::Data(..) | Term::Each(_) | Term::Member(_) => {
                unreachable!("structures are lowered as circuits")
            }
            Term::Convert(_) | Term::Negate(_) | Term::Arithmetic(..) | Term::Error => {
                unreachable!(
                    "arithmetic is an application, and a model with errors goes no further"
                )
            }
        }
    }

    fn compare(&mut self, comparison: Comparison, left: &Expression, right: &Expression) -> Node {
        match left.scalar {
            Scalar::Float if !comparison.is_equality() => {
                Node::CompareFloats(comparison, self.boxed(left), self.boxed(right))
            }
            Scalar::String if !comparison.is_equality() => {
                self.text(TextOperation::Compare(comparison), left, Some(right))
            }
            _ => Node::Compare(comparison, self.boxed(left), self.boxed(right)),
        }
    }

    fn in_list(&mut self, value: &Expression, list: &[Expression]) -> Node {
        if let Some(values) = list.iter().map(Expression::value).collect::<Option<Vec<_>>>() {
            return self.member(value, values);
        }
        let each = list.iter().map(|item| self.compare(Comparison::Equal, value, item));
        Node::any(each)
    }

    fn member<'v>(
        &mut self,
        value: &Expression,
        values: impl IntoIterator<Item = &'v Value>,
    ) -> Node {
        let node = self.boxed(value);
        let mut words: Vec<_> = values.into_iter().map(|value| self.texts.word(value)).collect();
        words.sort_unstable();
        words.dedup();
        Node::Member(node, words)
    }

    fn in_range(&mut self, value: &Expression, low: &Expression, high: &Expression) -> Node {
        Node::and(
            self.compare(Comparison::GreaterOrEqual, value, low),
            self.compare(Comparison::LessOrEqual, value, high),
        )
    }

    fn valid(&mut self, value: &Expression, declared: &Type) -> Node {
        if let Domain::List(values) = &declared.domain {
            return self.member(value, values.iter());
        }
        let Some((low, high)) = declared.ends() else { return Node::Constant(1) };
        let [low, high] = [low, high].map(|end| Expression::constant(end, value.span));
        let within = self.in_range(value, &low, &high);
        let Domain::Range { low, step: step @ 2.., .. } = declared.domain else { return within };
        // The remainder takes the value's sign, and subtracting `low` first could overflow.
        let site = Site { span: value.span, left: value.scalar, right: value.scalar };
        let modulo = Operation::Integer(Arithmetic::Remainder);
        let remainder =
            Node::Apply(modulo, self.boxed(value), Box::new(Node::Constant(step)), site);
        let offset = low.rem_euclid(step);
        Node::and(within, Node::Member(Box::new(remainder), vec![offset - step, offset]))
    }

    fn text(
        &mut self,
        operation: TextOperation,
        left: &Expression,
        right: Option<&Expression>,
    ) -> Node {
        let empty = Expression::constant(Value::String("".into()), left.span);
        let right = right.unwrap_or(&empty);
        let (first, second) = (self.node(left), self.node(right));
        let makes_string = matches!(operation, TextOperation::Join | TextOperation::Digits);
        let known = if makes_string { None } else { self.symbols(left).zip(self.symbols(right)) };
        let Some((lefts, rights)) = known else {
            return Node::Text(operation, Box::new(first), Box::new(second));
        };
        let result = table(&first, &lefts, |x| {
            table(&second, &rights, |y| Node::Constant(operation.apply(x, y, self.texts)))
        });
        if !left.may_fault() && !right.may_fault() {
            return result;
        }
        // A table may not need its keys, but a fault in one must still show.
        let keys = Node::compare(Comparison::Equal, first, second);
        Node::If(Box::new(keys), Box::new(result.clone()), Box::new(result))
    }

    /// The symbols that a string expression can yield, if they are known.
    fn symbols(&mut self, expression: &Expression) -> Option<Vec<i64>> {
        let mut symbols = match &expression.term {
            Term::Constant(value) => vec![self.texts.word(value)],
            Term::Read(place, _) => {
                self.frame.strings(*place)?.iter().map(|value| self.texts.word(value)).collect()
            }
            Term::If(_, then, otherwise) => {
                [self.symbols(then)?, self.symbols(otherwise)?].concat()
            }
            _ => return None,
        };
        symbols.sort_unstable();
        symbols.dedup();
        (!symbols.is_empty()).then_some(symbols)
    }
}

/// `result(key)` for a key that is one of `words`, by binary search.
fn table(key: &Node, words: &[i64], result: impl Fn(i64) -> Node + Copy) -> Node {
    let (below, rest) = words.split_at(words.len() / 2);
    if below.is_empty() {
        return result(rest[0]);
    }
    let (then, otherwise) = (table(key, below, result), table(key, rest, result));
    if then == otherwise {
        return then;
    }
    let is_below = Node::compare(Comparison::Less, key.clone(), Node::Constant(rest[0]));
    Node::If(Box::new(is_below), Box::new(then), Box::new(otherwise))
}
