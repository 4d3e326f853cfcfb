//! `[e for x in c where C]`, and its like in braces and in `all`, `any`, `count` and `sum`.

use super::Checker;
use super::definition::{BAD_TYPE, MISPLACED, Meaning};
use super::environment::{Environment, Member};
use super::expression::error;
use super::literal::operate;
use super::scope::{Namespace, Symbol};
use crate::diagnostic::{Span, counted};
use crate::model::{DataOperation, Each, Expression, Gathering, Scalar, Shape, Term, Type, Value};
use crate::syntax::{self, Comprehension, ExpressionKind, Gather, Operator};

/// The most values of a type that `for` goes through.
const MOST_VALUES: usize = 1 << 16;

impl Checker<'_> {
    pub(super) fn comprehension(
        &mut self,
        written: &Comprehension,
        hint: Option<Scalar>,
        span: Span,
        environment: &mut Environment,
    ) -> Expression {
        let gathering = match &written.gather {
            Gather::Call(name) => {
                match Gathering::CALLED.iter().find(|it| it.0 == name.text) {
                    Some(&(_, gathering)) => gathering,
                    None => {
                        let problem = MISPLACED
                            .at(name.span, format!("`{}` does not take a `for`", name.text));
                        self.report(problem.hint("`all`, `any`, `count` and `sum` do; a list is made by `[e for x in c]`"));
                        return error(span);
                    }
                }
            }
            _ => Gathering::Collect,
        };
        let (source, name) =
            (self.source(&written.generator.source, environment), &written.generator.name);
        let scalar = self.model.member_of(source.scalar).unwrap_or(Scalar::Error);
        environment.members.push(Member { name: name.clone(), scalar });
        let filter = written.generator.filter.as_ref();
        let filter = filter.map(|filter| self.operand(filter, Scalar::Bool, environment));
        let (yields, scalar) = self.yields(written, gathering, hint, environment);
        environment.members.pop();

        let each = Each { gathering, name: name.text.as_str().into(), source, filter, yields };
        let whole = Expression::new(Term::Each(Box::new(each)), scalar, span);
        if whole.operands().iter().any(|operand| operand.scalar == Scalar::Error) {
            return error(span);
        }
        if whole.places().next().is_some() || !whole.is_closed() {
            return whole;
        }
        whole.fold().map_or(whole, |folded| Expression { span, ..folded })
    }

    /// What each member yields, and the scalar of the whole.
    fn yields(
        &mut self,
        written: &Comprehension,
        gathering: Gathering,
        hint: Option<Scalar>,
        environment: &mut Environment,
    ) -> (Vec<Expression>, Scalar) {
        let [member, value] = self.hints_inside(hint);
        if let Gather::Map(key) = &written.gather {
            let (key, value) = (
                self.infer(key, member, environment),
                self.infer(&written.yields, value, environment),
            );
            let scalar = self.map_of(key.scalar, value.scalar);
            return (vec![key, value], scalar);
        }
        let only = match gathering {
            Gathering::Collect => self.infer(&written.yields, member, environment),
            Gathering::Sum => {
                let fallback = environment.record.as_ref().map(|_| Scalar::Float);
                let term = self.infer(&written.yields, hint.or(fallback), environment);
                self.require_quantity(term, "`sum`")
            }
            _ => self.operand(&written.yields, Scalar::Bool, environment),
        };
        let scalar = match (gathering, &written.gather) {
            (_, Gather::List) => self.shaped(Shape::List, only.scalar),
            (Gathering::Collect, _) => self.shaped(Shape::Set, only.scalar),
            (Gathering::Count, _) => Scalar::Int,
            _ => only.scalar,
        };
        (vec![only], scalar)
    }

    /// What follows `in`, as a collection.
    pub(super) fn source(
        &mut self,
        written: &syntax::Expression,
        environment: &mut Environment,
    ) -> Expression {
        let span = written.span;
        match &written.ungrouped().kind {
            ExpressionKind::Binary(Operator::Range, low, high) => {
                let ends = [low, high].map(|end| self.operand(end, Scalar::Int, environment));
                return operate(
                    DataOperation::Range,
                    ends.into(),
                    self.shaped(Shape::List, Scalar::Int),
                    span,
                );
            }
            ExpressionKind::Name(name) if self.needs_hint(written, environment) => {
                match self.find(Namespace::Type, name) {
                    Some(Symbol::Definition(index)) => {
                        let Meaning::Type(declared) = self.meaning(index, name.span) else {
                            return error(span);
                        };
                        return self.every_value(&declared, span);
                    }
                    _ if name.text == "Bool" => {
                        return self.every_value(&Type::whole(Scalar::Bool), span);
                    }
                    _ => {}
                }
            }
            _ => {}
        }
        let source = self.infer(written, None, environment);
        let source = self.unwrapped(source);
        if self.model.member_of(source.scalar).is_some() {
            return source;
        }
        let hint =
            "write a list, a set, a map, a range such as `0..=3`, or the name of a small type";
        self.refuse(&source, "`for` goes through a collection", hint)
    }

    fn every_value(&mut self, declared: &Type, span: Span) -> Expression {
        let Scalar::Data(shape) = self.shaped(Shape::List, declared.scalar) else {
            return error(span);
        };
        let Some(values) = declared.values(MOST_VALUES) else {
            let message = format!("`for` cannot go through over {}", counted(MOST_VALUES, "value"));
            self.report(
                BAD_TYPE.at(span, message).hint("go through a collection, or a smaller type"),
            );
            return error(span);
        };
        Expression::constant(Value::build(shape, values), span)
    }
}

/// Renames the members in a function's body that would hide a name in one of its arguments.
pub(super) fn make_way(body: &mut Expression, arguments: &[Expression]) {
    if let Term::Each(each) = &body.term
        && arguments.iter().any(|argument| argument.uses(&each.name))
    {
        let taken: Vec<_> = arguments.iter().chain([&*body]).collect();
        let new = Expression::fresh_name(&each.name, &taken);
        let Term::Each(each) = &mut body.term else { return };
        let member = Expression::new(Term::Member(new.clone()), Scalar::Error, body.span);
        let old = std::mem::replace(&mut each.name, new);
        for part in each.filter.iter_mut().chain(&mut each.yields) {
            *part = part.with_member(&old, &member);
        }
    }
    body.operands_mut().into_iter().for_each(|operand| make_way(operand, arguments));
}
