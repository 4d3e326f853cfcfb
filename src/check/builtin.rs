//! Calls in expressions: the built-in functions, and the inlining of a spec's own.

use super::Checker;
use super::comprehension::make_way;
use super::definition::{Function, MISPLACED, Meaning};
use super::environment::Environment;
use super::expression::{DEEPEST, TOO_LARGE, boxed, build, error, too_deep};
use super::literal::operate;
use super::scope::{Namespace, Symbol};
use super::temporal::Temporal;
use crate::diagnostic::{Code, Span, counted};
use crate::model::{
    Arithmetic, Builtin, Comparison, DataOperation, Expression, Gathering, Place, Scalar, Shape,
    Term, Value,
};
use crate::options::{Limit, Word};
use crate::syntax::{self, ExpressionKind, Name};

const ARGUMENT_COUNT: Code = Code::error("E0212");

/// Each built-in function, with how it is called.
pub(crate) const SIGNATURES: [(&str, &[&str]); 35] = [
    ("abs", &["x"]),
    ("min", &["a", "b"]),
    ("max", &["a", "b"]),
    ("sqrt", &["x"]),
    ("len", &["text or collection"]),
    ("contains", &["text", "part"]),
    ("starts_with", &["text", "part"]),
    ("ends_with", &["text", "part"]),
    ("near", &["a", "b", "tolerance"]),
    ("valid", &["input"]),
    ("old", &["value"]),
    ("has", &["optional"]),
    ("last", &["Event"]),
    ("byte", &["n"]),
    ("hex", &["field"]),
    ("text", &["n"]),
    ("take", &["list", "n"]),
    ("drop", &["list", "n"]),
    ("keys", &["map"]),
    ("all", &["condition for x in collection"]),
    ("any", &["condition for x in collection"]),
    ("count", &["condition for x in collection"]),
    ("sum", &["number for x in collection"]),
    ("raised", &["Exception"]),
    ("active", &["State"]),
    ("rose", &["condition"]),
    ("fell", &["condition"]),
    ("lasted", &["condition", "duration or calls"]),
    ("occurred", &["condition", "duration"]),
    ("since", &["condition", "trigger"]),
    ("mean", &["x", "duration"]),
    ("total", &["x", "duration"]),
    ("lowest", &["x", "duration"]),
    ("highest", &["x", "duration"]),
    ("deviation", &["x", "duration"]),
];

impl Checker<'_> {
    pub(super) fn call(
        &mut self,
        name: &Name,
        arguments: &[syntax::Expression],
        hint: Option<Scalar>,
        span: Span,
        environment: &mut Environment,
    ) -> Expression {
        if let Some(Symbol::Definition(index)) = self.find(Namespace::Function, name) {
            let Meaning::Function(function) = self.meaning(index, name.span) else {
                return error(span);
            };
            return self.inline(name, (index, &function), arguments, span, environment);
        }
        if self.scope().get(Namespace::Type, &name.text).is_some() && arguments.is_empty() {
            return self.record_literal(name, &[], span, environment);
        }
        let Some((_, parameters)) = SIGNATURES.iter().find(|(known, _)| *known == name.text) else {
            if self.scope().get(Namespace::Type, &name.text).is_some() {
                let problem = MISPLACED.at(name.span, format!("`{}` is a type", name.text));
                self.report(
                    problem.hint("a record's fields are given by name, as in `Entry(key: 1)`"),
                );
                return error(span);
            }
            self.report_unknown_in(Namespace::Function, name, &SIGNATURES.map(|(known, _)| known));
            return error(span);
        };
        let takes_more =
            matches!(name.text.as_str(), "min" | "max") && (2..100).contains(&arguments.len());
        if name.text == "raised" && arguments.len() <= 1 {
            return self.raised(arguments.first(), span, environment);
        } else if Gathering::CALLED.iter().any(|(known, _)| *known == name.text) {
            let problem = MISPLACED.at(span, format!("`{}` takes a `for`", name.text));
            self.report(problem.hint(format!("call it as `{}({})`", name.text, parameters[0])));
            return error(span);
        } else if let Some(function) = Temporal::from_word(&name.text)
            && function.takes(arguments.len())
        {
            return self.temporal(function, arguments, hint, span, environment);
        } else if arguments.len() != parameters.len() && !takes_more {
            let problem = wrong_count(name, parameters.len(), arguments.len(), span);
            self.report(problem.hint(format!(
                "call it as `{}({})`",
                name.text,
                parameters.join(", ")
            )));
            return error(span);
        }
        let written: Vec<_> = arguments.iter().collect();
        match (name.text.as_str(), Builtin::from_word(&name.text)) {
            (_, Some(builtin)) => self.builtin(builtin, &written, hint, span, environment),
            ("near", _) => {
                let typed = self.together(
                    &written,
                    environment.record.as_ref().map(|_| Scalar::Float),
                    environment,
                );
                let [first, second, tolerance] =
                    boxed(typed.into_iter().map(|it| self.unwrapped(it)).collect());
                let difference = self.arithmetic(Arithmetic::Subtract, *first, *second, span);
                let scalar = difference.scalar;
                let distance = build(Term::Builtin(Builtin::Abs, vec![difference]), scalar, span);
                let [distance, tolerance] = boxed(self.widen(vec![distance, *tolerance]));
                build(
                    Term::Compare(Comparison::LessOrEqual, distance, tolerance),
                    Scalar::Bool,
                    span,
                )
            }
            ("take", _) => self.cut(DataOperation::Take, &written, hint, span, environment),
            ("drop", _) => self.cut(DataOperation::Drop, &written, hint, span, environment),
            ("keys", _) => self.keys_of(written[0], span, environment),
            ("valid", _) => self.valid(written[0], span, environment),
            ("active", _) => self.active(written[0], span, environment),
            ("has", _) => self.has(written[0], span, environment),
            ("hex", _) => self.hexadecimal(written[0], span, environment),
            ("byte", _) => self.byte(written[0], span, environment),
            _ => {
                let problem = MISPLACED.at(span, "`last(…)` is an event, not a value");
                self.report(problem.hint(
                    "in a rule, read a field, `last(Brake).force`, or ask `has(last(Brake))`",
                ));
                error(span)
            }
        }
    }

    fn builtin(
        &mut self,
        builtin: Builtin,
        written: &[&syntax::Expression],
        hint: Option<Scalar>,
        span: Span,
        environment: &mut Environment,
    ) -> Expression {
        let (parameter, result) = match builtin {
            Builtin::Abs | Builtin::Min | Builtin::Max => {
                let fallback = environment.record.as_ref().map(|_| Scalar::Float);
                let mut typed =
                    self.alike_values(written, hint.or(fallback), environment).into_iter();
                let Some(first) = typed.next() else { return error(span) };
                let first = self.require_quantity(first, &format!("`{}`", builtin.word()));
                let scalar = first.scalar;
                return match builtin {
                    Builtin::Abs => build(Term::Builtin(builtin, vec![first]), scalar, span),
                    _ => typed.fold(first, |left, right| {
                        build(Term::Builtin(builtin, vec![left, right]), scalar, span)
                    }),
                };
            }
            Builtin::Sqrt => (Scalar::Float, Scalar::Float),
            Builtin::Len => {
                let hint = self.needs_hint(written[0], environment) && environment.record.is_some();
                let measured = self.infer(written[0], hint.then_some(Scalar::String), environment);
                let measured = self.unwrapped(measured);
                return match self.model.member_of(measured.scalar) {
                    Some(_) => operate(DataOperation::Length, vec![measured], Scalar::Int, span),
                    None => build(
                        Term::Builtin(builtin, vec![self.coerce(measured, Scalar::String)]),
                        Scalar::Int,
                        span,
                    ),
                };
            }
            Builtin::Text => (Scalar::Int, Scalar::String),
            Builtin::Join => (Scalar::String, Scalar::String),
            Builtin::Contains | Builtin::StartsWith | Builtin::EndsWith => {
                (Scalar::String, Scalar::Bool)
            }
        };
        let arguments =
            written.iter().map(|argument| self.operand(argument, parameter, environment)).collect();
        build(Term::Builtin(builtin, arguments), result, span)
    }

    fn valid(
        &mut self,
        written: &syntax::Expression,
        span: Span,
        environment: &mut Environment,
    ) -> Expression {
        let input = self.infer(written, None, environment);
        match (input.place(), environment.local(&input).map(|local| &local.declared)) {
            (Some(Place::Input(_)), Some(declared)) => {
                build(Term::Valid(Box::new(input), declared.clone()), Scalar::Bool, span)
            }
            _ if input.scalar == Scalar::Error => error(span),
            _ => {
                self.report(
                    MISPLACED
                        .at(written.span, "`valid` takes an input")
                        .hint("to test any other value, use `in`"),
                );
                error(span)
            }
        }
    }

    fn has(
        &mut self,
        written: &syntax::Expression,
        span: Span,
        environment: &mut Environment,
    ) -> Expression {
        let field = match &written.kind {
            ExpressionKind::Call(function, _) if function.text == "last" => {
                let time = Name::new("time", function.span);
                let found = self.event_field(written, &time, environment);
                found.unwrap_or_else(|| self.infer(written, None, environment))
            }
            _ => self.infer(written, None, environment),
        };
        // `has(map[key])` would tell only that the map is there.
        let is_indexed = matches!(field.term, Term::Data(DataOperation::Index, _));
        match (field.presence().filter(|_| !is_indexed), field.place()) {
            _ if field.scalar == Scalar::Error => error(span),
            _ if matches!(field.scalar, Scalar::Data(Shape::Optional(_))) => {
                operate(DataOperation::IsPresent, vec![field], Scalar::Bool, span)
            }
            (Some(presence), _) => Expression { span, ..presence },
            (None, Some(Place::Bound { .. } | Place::Lookback { .. })) => {
                Expression::constant(Value::Bool(true), span)
            }
            (None, _) => {
                self.report(
                    MISPLACED
                        .at(
                            written.span,
                            "`has` takes an optional, or a field of an event or of a log's record",
                        )
                        .hint("nothing else can be absent; a map is asked `key in map`"),
                );
                error(span)
            }
        }
    }

    fn inline(
        &mut self,
        name: &Name,
        (definition, function): (usize, &Function),
        written: &[syntax::Expression],
        span: Span,
        environment: &mut Environment,
    ) -> Expression {
        if written.len() != function.parameters.len() {
            let problem = wrong_count(name, function.parameters.len(), written.len(), span);
            self.report(
                problem.label(function.name, "declared here").hint("pass one for each parameter"),
            );
            return error(span);
        }
        let mut arguments = Vec::new();
        for (argument, declared) in written.iter().zip(&function.parameters) {
            let typed = self.operand(argument, declared.scalar, environment);
            let is_member = typed.value().is_none_or(|value| {
                self.require_member(value, declared, argument.ungrouped().span)
            });
            arguments.push(if is_member { typed } else { error(span) });
        }
        if arguments.iter().chain([&function.body]).any(|part| part.scalar == Scalar::Error) {
            return error(span);
        }
        let sizes: Vec<_> = arguments.iter().map(|argument| measure(argument, &[])).collect();
        let (size, depth) = measure(&function.body, &sizes);
        if depth > DEEPEST {
            self.report(too_deep(span));
            return error(span);
        }
        if !self.may_expand(size, span, "each call is replaced by the function's body") {
            return error(span);
        }
        if function.looks_back {
            match &mut environment.looks_back {
                Some(looks_back) => *looks_back = true,
                None => return self.look_back(definition, arguments, span, environment),
            }
        }
        let mut body = function.body.clone();
        make_way(&mut body, &arguments);
        let body = body.substitute(&mut |place| match place {
            Place::Parameter(index) => Some(arguments[index].clone()),
            _ => None,
        });
        let is_constant =
            !function.looks_back && arguments.iter().all(|argument| argument.value().is_some());
        let folded = is_constant.then(|| body.fold().ok()).flatten();
        match folded {
            Some(folded) => Expression::new(folded.term, folded.scalar, span),
            None => Expression { span, ..body },
        }
    }

    /// All shorthand takes from one allowance, or many uses just under the limit would add up.
    pub(super) fn may_expand(&mut self, size: u64, span: Span, cause: &str) -> bool {
        let limit = self.options.limit(Limit::Expansion);
        let was_within = self.inlined <= limit;
        self.inlined = self.inlined.saturating_add(size.saturating_sub(SMALL));
        if was_within && self.inlined > limit {
            let most = counted(limit as usize, "operation");
            let problem = TOO_LARGE.at(span, format!("the spec expands to over {most}"));
            self.report(problem.note(cause).hint(Limit::Expansion.hint()));
        }
        self.inlined <= limit
    }
}

/// Calls up to this size grow a spec only in proportion to its text, and are not counted.
const SMALL: u64 = 100;

/// The size and depth of an expression whose parameters stand for expressions of these measures.
fn measure(expression: &Expression, parameters: &[(u64, u32)]) -> (u64, u32) {
    if let Some(Place::Parameter(index)) = expression.place()
        && let Some(&measured) = parameters.get(index)
    {
        return measured;
    }
    let operands = expression.operands().into_iter().map(|operand| measure(operand, parameters));
    operands.fold((1, 1), |(size, depth), operand| {
        (size.saturating_add(operand.0), depth.max(operand.1 + 1))
    })
}

fn wrong_count(
    name: &Name,
    expected: usize,
    found: usize,
    span: Span,
) -> crate::diagnostic::Diagnostic {
    ARGUMENT_COUNT
        .at(span, format!("`{}` takes {}, not {found}", name.text, counted(expected, "argument")))
}
