//! Comprehensions as code. Where a language has no loop inside an expression, each becomes a function.

use std::sync::Arc;

use indexmap::IndexSet;
use serde::Serialize;

use super::expression::{Code, Variable};
use super::language::{Operation, Role};
use super::layout::{Kind, Layout};
use super::notations::Piece;
use crate::model::{Each, Expression, Gathering, Printed, Scalar};

/// The member at hand in a comprehension.
pub(super) struct Bound {
    pub written: Arc<str>,
    pub variable: Variable,
    pub layout: Layout,
}

/// A comprehension as a function of the collection that it goes through, and of its `parameters`.
#[derive(Clone, PartialEq, Eq, Hash, Serialize)]
pub(super) struct Loop {
    /// `all`, `any`, `count`, `sum`, or the kind of collection that it makes.
    gathering: &'static str,
    result: String,
    source: String,
    is_over_map: bool,
    /// `None` if nothing reads it.
    member: Option<Variable>,
    parameters: Vec<Variable>,
    filter: Option<String>,
    yields: Vec<Yielded>,
}

#[derive(Clone, PartialEq, Eq, Hash, Serialize)]
struct Yielded {
    code: String,
    r#type: String,
    kind: &'static str,
    is_structure: bool,
}

/// A part of a comprehension's body.
struct Part {
    printed: Printed,
    reads: IndexSet<Variable>,
}

impl Code<'_, '_> {
    pub fn member(&self, written: &str) -> &Bound {
        let mut outwards = self.members.iter().rev();
        outwards.find(|bound| *bound.written == *written).expect("a comprehension names it")
    }

    /// `result` is not packed.
    pub fn each(&mut self, each: &Each, result: &Layout) -> Printed {
        let vocabulary = self.vocabulary;
        let source_layout = self.layout(&each.source).unpacked();
        let source = self.laid(&each.source, &source_layout);
        let member = self.bind(&each.name, &source_layout.parts[0]);

        let (filter, yields) = merged(each);
        let made = match each.gathering {
            Gathering::Collect => result.clone(),
            Gathering::Sum => self.listed(yields[0].scalar),
            _ => Layout::of(Kind::List, vec![vocabulary.natural(Scalar::Bool)]),
        };
        let filter = filter.map(|filter| self.part(filter, &vocabulary.natural(Scalar::Bool)));
        let yields: Vec<_> =
            yields.iter().zip(&made.parts).map(|(part, its)| self.part(part, its)).collect();
        self.members.pop();
        self.reads.retain(|variable| *variable != member);

        let gathered = if vocabulary.language.notation.lacks_generics {
            let parts = filter.iter().chain(&yields);
            let mut reads: IndexSet<_> = parts.flat_map(|it| it.reads.iter().cloned()).collect();
            let yielded = |(part, layout): (Part, &Layout)| Yielded {
                code: part.printed.text,
                r#type: vocabulary.part_name(layout),
                kind: layout.kind.word(),
                is_structure: layout.is_structure(),
            };
            let function = Loop {
                gathering: each.gathering.function().unwrap_or(result.kind.word()),
                result: vocabulary.type_name(result, false),
                source: vocabulary.type_name(&source_layout, false),
                is_over_map: source_layout.kind == Kind::Map,
                member: reads.shift_take(&member),
                parameters: reads.into_iter().collect(),
                filter: filter.map(|filter| filter.printed.text),
                yields: yields.into_iter().zip(&made.parts).map(yielded).collect(),
            };
            self.call(function, source)
        } else {
            let parameter = |parts: &[Part]| match parts.iter().any(|it| it.reads.contains(&member))
            {
                true => Printed::atom(&member.name),
                false => Printed::atom(format!("_{}", member.name)),
            };
            let body = match &yields[..] {
                [only] => bracketed(&only.printed),
                pair => {
                    let pair: Vec<_> = pair.iter().map(|part| bracketed(&part.printed)).collect();
                    vocabulary.piece(Piece::Entry, &made, &pair)
                }
            };
            let members = vocabulary.piece(Piece::Members, &source_layout, &[source]);
            let operands = [
                Printed::atom(&member.name),
                Printed::atom(members.at(Printed::ATOM)),
                body,
                filter.as_ref().map_or(Printed::atom(""), |filter| bracketed(&filter.printed)),
                Printed::atom(&member.r#type),
                parameter(&yields),
                parameter(filter.as_slice()),
            ];
            let each_one = if filter.is_some() { Piece::YieldsWhere } else { Piece::Yields };
            let through = |piece| vocabulary.piece(piece, &made, &operands);
            match each.gathering {
                Gathering::All => through(Piece::All),
                Gathering::Any => through(Piece::Any),
                Gathering::Count => through(Piece::Count),
                Gathering::Collect => {
                    vocabulary.piece(Piece::Collect, result, &[through(each_one)])
                }
                Gathering::Sum => vocabulary.piece(Piece::Sum, result, &[through(each_one)]),
            }
        };
        let Kind::Plain(Scalar::Decimal(digits)) = result.kind else { return gathered };
        let digits = Printed::atom(digits.to_string());
        vocabulary.apply(Operation::Rounded, Scalar::Float, &[gathered, digits])
    }

    /// Java lets no member hide a variable, or the member of a comprehension around its own.
    fn bind(&mut self, written: &Arc<str>, layout: &Layout) -> Variable {
        let depth = self.members.iter().filter(|outer| outer.written == *written).count();
        let scope = &mut self.locals.scope;
        let name = (self.locals.members.entry((written.clone(), depth)))
            .or_insert_with(|| scope.fresh(written, Role::Member));
        let variable = Variable { name: name.clone(), r#type: self.vocabulary.part_name(layout) };
        let (written, layout) = (written.clone(), layout.clone());
        self.members.push(Bound { written, variable: variable.clone(), layout });
        variable
    }

    fn part(&mut self, expression: &Expression, layout: &Layout) -> Part {
        let start = self.reads.len();
        let printed = self.owned(expression, layout);
        Part { printed, reads: self.reads[start..].iter().cloned().collect() }
    }

    /// The functions of one file are numbered from 1, and equal ones are one.
    fn call(&self, function: Loop, source: Printed) -> Printed {
        let mut arguments = vec![source];
        arguments.extend(function.parameters.iter().map(|it| Printed::atom(&it.name)));
        let gathering = function.gathering;
        let number = self.vocabulary.loops.borrow_mut().insert_full(function).0 + 1;
        Printed::call(&format!("tspec_{gathering}_{number}"), &arguments)
    }
}

/// The filter and what is yielded. `all`, `any` and `count` take the filter into their condition.
fn merged(each: &Each) -> (Option<&Expression>, Vec<Expression>) {
    match each.condition() {
        Some(condition) => (None, vec![condition]),
        None => (each.filter.as_ref(), each.yields.clone()),
    }
}

/// A conditional or an object's literal would be misread as the body of a comprehension.
fn bracketed(part: &Printed) -> Printed {
    if part.binding == 0 { Printed::atom(part.at(1)) } else { part.clone() }
}
