//! Types, enums, constants and functions. Each is checked when first needed, so their order is free.

use std::rc::Rc;

use super::environment::{Environment, Local};
use super::order::CYCLE;
use super::scope::{DUPLICATE, Namespace, Symbol, UNKNOWN_NAME};
use super::structure::COLLECTIONS;
use super::{Checker, header};
use crate::diagnostic::{Code, Span};
use crate::model::{Domain, EnumId, Expression, Place, Scalar, Type, Value, Variant};
use crate::syntax::{self, Item, Name, Node};

pub(super) const BAD_TYPE: Code = Code::error("E0206");
pub(super) const OUTSIDE_TYPE: Code = Code::error("E0207");
pub(super) const MISPLACED: Code = Code::error("E0208");

const BUILT_IN: [(&str, Scalar); 5] = [
    ("Bool", Scalar::Bool),
    ("Int", Scalar::Int),
    ("Float", Scalar::Float),
    ("String", Scalar::String),
    ("Duration", Scalar::Duration),
];

/// What other languages call the built-in types.
const FOREIGN: [(&str, &str); 4] = [
    ("boolean", "Bool"),
    ("integer long number", "Int"),
    ("double real decimal", "Float"),
    ("str text", "String"),
];

pub(super) struct Definition<'a> {
    module: usize,
    item: &'a Node<Item>,
    pub enum_id: Option<EnumId>,
    progress: Progress,
}

enum Progress {
    Waiting,
    Checking,
    Checked(Meaning),
}

#[derive(Clone)]
pub(super) enum Meaning {
    Type(Type),
    Constant(Value),
    Function(Rc<Function>),
    /// Already reported.
    Error,
}

pub(super) struct Function {
    pub name: Span,
    pub parameters: Vec<Type>,
    /// Reads `Place::Parameter`.
    pub body: Expression,
    /// It uses `old`, `lasted` or their kin, so `body` has only the right type and size.
    pub looks_back: bool,
}

impl<'a> Definition<'a> {
    pub fn new(module: usize, item: &'a Node<Item>, enum_id: Option<EnumId>) -> Self {
        Self { module, item, enum_id, progress: Progress::Waiting }
    }

    /// Whether it is known by now to be a constant that is a structure.
    pub fn is_structure(&self) -> bool {
        matches!(self.progress, Progress::Checked(Meaning::Constant(Value::Data(_))))
    }

    /// An enum's variants as written, whether or not it has been checked yet.
    pub fn variant_names(&self) -> Vec<&'a str> {
        let Item::Enum { variants, .. } = &self.item.kind else { return Vec::new() };
        variants.iter().map(|variant| variant.kind.name.text.as_str()).collect()
    }
}

impl Checker<'_> {
    pub(super) fn check_definitions(&mut self) {
        for index in 0..self.definitions.len() {
            self.meaning(index, Span::default());
        }
    }

    pub(super) fn meaning(&mut self, index: usize, used_at: Span) -> Meaning {
        let Definition { module, item, enum_id, ref progress } = self.definitions[index];
        match progress {
            Progress::Checked(meaning) => return meaning.clone(),
            Progress::Checking => {
                let problem = CYCLE.at(used_at, "this is defined in terms of itself");
                self.report(
                    problem.hint(
                        "types, constants and functions cannot be recursive: break the cycle",
                    ),
                );
                return Meaning::Error;
            }
            Progress::Waiting => {}
        }
        if !self.descend(used_at) {
            return Meaning::Error;
        }
        self.definitions[index].progress = Progress::Checking;
        let outer = std::mem::replace(&mut self.module, module);
        let meaning = match (&item.kind, enum_id) {
            (Item::Type { name, definition }, _) => {
                self.refuse_built_in(name);
                Meaning::Type(self.resolve_type(definition))
            }
            (Item::Enum { name, variants }, Some(id)) => {
                self.refuse_built_in(name);
                Meaning::Type(self.check_enum(id, variants))
            }
            (Item::Record { name, fields }, _) => {
                self.refuse_built_in(name);
                self.check_record(header(name, item), fields).map_or(Meaning::Error, Meaning::Type)
            }
            (Item::Constant { declared, value, .. }, _) => match declared {
                Some(declared) => {
                    let declared = self.resolve_type(declared);
                    self.member_of(value, &declared)
                }
                None => self.any_constant(value, None),
            }
            .map_or(Meaning::Error, Meaning::Constant),
            (Item::Function(function), _) => {
                Meaning::Function(Rc::new(self.check_function(function)))
            }
            _ => Meaning::Error,
        };
        self.module = outer;
        self.depth -= 1;
        self.definitions[index].progress = Progress::Checked(meaning.clone());
        meaning
    }

    fn refuse_built_in(&mut self, name: &Name) {
        if BUILT_IN.iter().any(|(built_in, _)| *built_in == name.text) {
            self.report(
                DUPLICATE
                    .at(name.span, format!("`{}` is built in", name.text))
                    .hint("choose another name"),
            );
        }
    }

    fn check_enum(&mut self, id: EnumId, variants: &[Node<syntax::Variant>]) -> Type {
        self.require_distinct("the variant", variants.iter().map(|variant| &variant.kind.name));
        let mut next = Some(0);
        let mut codes = rustc_hash::FxHashMap::default();
        for variant in variants {
            let syntax::Variant { name, code } = &variant.kind;
            let code = code
                .as_ref()
                .and_then(|code| self.constant(code, Scalar::Int)?.word())
                .or(next)
                .unwrap_or(i64::MAX);
            if let Some(first) = codes.insert(code, name.span) {
                let problem = DUPLICATE.at(name.span, format!("two variants have the code {code}"));
                self.report(problem.label(first, "this has it too").hint("give each its own code"));
            }
            next = code.checked_add(1);
            self.model[id].variants.push(Variant { header: header(name, variant), code });
        }
        if variants.is_empty() {
            self.report(
                BAD_TYPE
                    .at(self.model[id].header.span, "this enum has no variants")
                    .hint("list at least one"),
            );
            return Type::ERROR;
        }
        let values = self.model[id].variants.iter().map(|variant| Value::Variant(id, variant.code));
        Type { scalar: Scalar::Enum(id), domain: Domain::List(values.collect()) }
    }

    fn check_function(&mut self, function: &syntax::Function) -> Function {
        let mut environment = Environment::new("a function");
        environment.looks_back = Some(false);
        let mut parameters = Vec::new();
        self.require_distinct(
            "the parameter",
            function.parameters.iter().map(|parameter| &parameter.kind.name),
        );
        for (index, parameter) in function.parameters.iter().enumerate() {
            let field = &parameter.kind;
            if let Some(value) = &field.value {
                self.report(
                    MISPLACED.at(value.span, "a parameter has no default").hint("remove it"),
                );
            }
            let declared = self.resolve_type(&field.declared);
            environment.add(Local::new(
                "parameter",
                &header(&field.name, parameter),
                Place::Parameter(index),
                &declared,
            ));
            parameters.push(declared);
        }
        let result = self.resolve_type(&function.result).scalar;
        let body = self.expression(&function.body, result, &mut environment);
        self.model.functions.push(function.body.span);
        Function {
            name: function.name.span,
            parameters,
            body,
            looks_back: environment.looks_back == Some(true),
        }
    }

    /// Each call of a function that looks back has signals of its own, so its body is checked again.
    pub(super) fn look_back(
        &mut self,
        definition: usize,
        arguments: Vec<Expression>,
        span: Span,
        caller: &Environment,
    ) -> Expression {
        let Definition { module, item, .. } = self.definitions[definition];
        let Item::Function(function) = &item.kind else {
            unreachable!("only a function is called")
        };
        let mut environment = caller.of_callee();
        let names = function.parameters.iter().map(|parameter| parameter.kind.name.text.clone());
        environment.records.extend(names.zip(arguments));
        let (outer, mentioned) = (std::mem::replace(&mut self.module, module), self.mentions.len());
        let result = self.resolve_type(&function.result).scalar;
        let body = self.operand(&function.body, result, &mut environment);
        self.mentions.truncate(mentioned);
        self.module = outer;
        Expression { span, ..body }
    }

    pub(super) fn resolve_type(&mut self, written: &syntax::Type) -> Type {
        let resolved = match written {
            syntax::Type::Named(name) => self.named_type(name),
            syntax::Type::Range { low, high, step } => {
                self.range_type(low, high, step.as_deref(), written.span())
            }
            syntax::Type::List { values, span } => {
                self.list_type(&values.iter().collect::<Vec<_>>(), None, *span)
            }
            syntax::Type::Applied { name, arguments, span } => {
                self.applied_type(name, arguments, *span)
            }
            syntax::Type::Optional { inner, span } => self.optional_type(inner, *span),
            syntax::Type::Error(_) => None,
        };
        resolved.unwrap_or(Type::ERROR)
    }

    fn named_type(&mut self, name: &Name) -> Option<Type> {
        if let Some((_, scalar)) = BUILT_IN.iter().find(|(built_in, _)| *built_in == name.text) {
            return Some(Type::whole(*scalar));
        }
        let Some(Symbol::Definition(index)) = self.find(Namespace::Type, name) else {
            if COLLECTIONS.iter().any(|collection| collection.name == name.text) {
                return self.applied_type(name, &[], name.span);
            }
            let habit = FOREIGN.iter().find(|(words, _)| {
                words.split(' ').any(|word| word.eq_ignore_ascii_case(&name.text))
            });
            if let Some((_, meant)) = habit.filter(|_| !self.may_be_lost(&name.text)) {
                let problem = UNKNOWN_NAME.at(name.span, format!("unknown type `{}`", name.text));
                self.report(problem.fix(format!("did you mean `{meant}`?"), name.span, *meant));
                return None;
            }
            self.report_unknown_in(Namespace::Type, name, &BUILT_IN.map(|(built_in, _)| built_in));
            return None;
        };
        let Meaning::Type(found) = self.meaning(index, name.span) else { return None };
        Some(found)
    }

    fn range_type(
        &mut self,
        low: &syntax::Expression,
        high: &syntax::Expression,
        step: Option<&syntax::Expression>,
        span: Span,
    ) -> Option<Type> {
        let parts: Vec<_> = [low, high].into_iter().chain(step).collect();
        let values = self.alike_constants(&parts, None)?;
        let mut refuse = |message: &str, hint: &str| {
            self.diagnostics.push(BAD_TYPE.at(span, message).hint(hint));
            None
        };
        let scalar = values[0].scalar();
        if !scalar.is_number() && scalar != Scalar::Duration {
            return refuse(
                "a range holds numbers or durations",
                "list the values instead: `[a, b, c]`",
            );
        }
        if values[0].compare(&values[1]).is_gt() {
            return refuse("this range is empty", "write the smaller bound first");
        }
        let [low, high, step] =
            [0, 1, 2].map(|index| values.get(index).and_then(Value::word).unwrap_or(1));
        match (scalar, values.len()) {
            (Scalar::Float, 3) => refuse(
                "a stepped range must be exact",
                "use numbers of at most 18 digits, and no `/`",
            ),
            (Scalar::Float | Scalar::Decimal(_), 2) => {
                let [low, high] = [low, high].map(|word| match scalar {
                    Scalar::Decimal(scale) => word as f64 / 10_i64.pow(scale.into()) as f64,
                    _ => f64::from_bits(word as u64),
                });
                Some(Type { scalar: Scalar::Float, domain: Domain::Interval { low, high } })
            }
            _ if step <= 0 => refuse("a step must be positive", "write a step above zero"),
            _ if !high.abs_diff(low).is_multiple_of(step as u64) => {
                let last =
                    Value::from_word(scalar, high - (high.abs_diff(low) % step as u64) as i64);
                refuse(
                    "the steps miss the upper bound",
                    &format!("end the range at {}", last.spell(&self.model)),
                )
            }
            _ => Some(Type { scalar, domain: Domain::Range { low, high, step } }),
        }
    }

    pub(super) fn list_type(
        &mut self,
        written: &[&syntax::Expression],
        scalar: Option<Scalar>,
        span: Span,
    ) -> Option<Type> {
        if written.is_empty() {
            self.report(BAD_TYPE.at(span, "this list has no values").hint("list at least one"));
            return None;
        }
        let values = self.alike_constants(written, scalar)?;
        let mut seen = rustc_hash::FxHashMap::default();
        for (value, expression) in values.iter().zip(written) {
            if let Some(first) = seen.insert(value, expression.span) {
                let problem = DUPLICATE
                    .at(expression.span, format!("{} is listed twice", value.spell(&self.model)));
                self.report(
                    problem.here("again here").label(first, "first here").hint("remove one"),
                );
            }
        }
        Some(Type { scalar: values[0].scalar(), domain: Domain::List(values.into()) })
    }

    /// Constants widened to one scalar: the one given, or else the widest among them.
    fn alike_constants(
        &mut self,
        written: &[&syntax::Expression],
        scalar: Option<Scalar>,
    ) -> Option<Vec<Value>> {
        let mut environment = Environment::new("a type");
        let typed = match scalar {
            Some(scalar) => written
                .iter()
                .map(|value| self.expression(value, scalar, &mut environment))
                .collect(),
            None => self.alike(written, None, &mut environment),
        };
        let values: Vec<_> = typed.iter().map(|value| self.evaluate(value)).collect();
        values.into_iter().collect()
    }

    /// The value of an expression that reads nothing, or `None` after a mistake.
    pub(super) fn evaluate(&mut self, expression: &Expression) -> Option<Value> {
        match expression.fold() {
            Ok(folded) => folded.value().cloned(),
            Err(fault) => {
                self.report(fault.diagnostic(&self.model));
                None
            }
        }
    }

    pub(super) fn any_constant(
        &mut self,
        written: &syntax::Expression,
        hint: Option<Scalar>,
    ) -> Option<Value> {
        let typed = self.infer(written, hint, &mut Environment::new("a constant"));
        self.evaluate(&typed)
    }

    pub(super) fn constant(
        &mut self,
        written: &syntax::Expression,
        scalar: Scalar,
    ) -> Option<Value> {
        let typed = self.expression(written, scalar, &mut Environment::new("a constant"));
        self.evaluate(&typed)
    }

    /// A constant `Int` or `Duration` that is at least `least`.
    pub(super) fn at_least(
        &mut self,
        least: i64,
        written: &syntax::Expression,
        scalar: Scalar,
    ) -> Option<i64> {
        let value = self.constant(written, scalar)?.word()?;
        Some(self.no_less_than(least, value, scalar, written.span))
    }

    pub(super) fn no_less_than(
        &mut self,
        least: i64,
        value: i64,
        scalar: Scalar,
        span: Span,
    ) -> i64 {
        if value < least {
            let least = Value::from_word(scalar, least).spell(&self.model);
            let problem = OUTSIDE_TYPE.at(span, "this is too small");
            self.report(problem.hint(format!("write at least {least}")));
        }
        value.max(least)
    }

    pub(super) fn member_of(
        &mut self,
        written: &syntax::Expression,
        declared: &Type,
    ) -> Option<Value> {
        let value = self.constant(written, declared.scalar)?;
        self.require_member(&value, declared, written.span).then_some(value)
    }

    pub(super) fn require_member(&mut self, value: &Value, declared: &Type, span: Span) -> bool {
        let is_member = declared.contains(value);
        self.model.demands.insert(span, declared.clone());
        if !is_member {
            self.report(self.outside(OUTSIDE_TYPE, value, declared, span));
        }
        is_member
    }

    pub(super) fn outside(
        &self,
        code: Code,
        value: &Value,
        declared: &Type,
        span: Span,
    ) -> crate::diagnostic::Diagnostic {
        let spelt = value.spell(&self.model);
        let problem =
            code.at(span, format!("{spelt} is not in the type `{}`", declared.spell(&self.model)));
        if let Some(breach) = declared.breach(value, &self.model) {
            let message = format!("this is not in the type `{}`", declared.spell(&self.model));
            let complaint = match breach.path.is_empty() {
                true => format!("it {}", breach.complaint),
                false => breach.of(""),
            };
            return code
                .at(span, message)
                .note(complaint)
                .hint("use a value of the type, or widen the type");
        }
        let strings =
            declared.values(1000).filter(|_| declared.scalar == Scalar::String).unwrap_or_default();
        let strings: Vec<_> = strings.iter().map(|value| value.spell(&self.model)).collect();
        problem.suggest(
            span,
            &spelt,
            strings.iter().map(String::as_str),
            "use a value of the type, or widen the type",
        )
    }
}
