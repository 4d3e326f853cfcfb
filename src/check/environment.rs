//! What the names in an expression can stand for, and what the expression may read.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Checker;
use super::bound::Bound;
use super::definition::Meaning;
use super::expression::{MISMATCH, error};
use super::log::Record;
use super::scope::{AMBIGUOUS, Namespace, Symbol, UNKNOWN_NAME};
use super::strategy::Subject;
use crate::diagnostic::{Code, Span, nearest};
use crate::model::{Action, EnumId, Expression, Header, Place, Scalar, Term, Type, Value};
use crate::syntax::{self, ExpressionKind, Name};

pub(super) const UNREADABLE_HERE: Code = Code::error("E0209");

/// A name that the enclosing block gives.
#[derive(Clone)]
pub(super) struct Local {
    noun: &'static str,
    name: String,
    span: Span,
    pub place: Place,
    pub declared: Type,
    /// The values that it makes sense to compare it with: as a rule, those declared.
    pub compared: Type,
    /// Known, so that the message can say why it is refused here.
    pub is_readable: bool,
    /// For a held variable, the assignment that made it so.
    pub held_by: Option<Span>,
}

impl Local {
    pub fn new(noun: &'static str, header: &Header, place: Place, declared: &Type) -> Self {
        Self {
            noun,
            name: header.name.clone(),
            span: header.span,
            place,
            declared: declared.clone(),
            compared: declared.clone(),
            is_readable: true,
            held_by: None,
        }
    }
}

/// The name that a `for` gives.
pub(super) struct Member {
    pub name: Name,
    pub scalar: Scalar,
}

#[derive(Default)]
pub(super) struct Environment<'e> {
    /// "a guard": what the expression is, for messages.
    pub what: &'static str,
    locals: FxHashMap<String, SmallVec<[Local; 1]>>,
    /// The innermost last. Each hides every other name.
    pub members: Vec<Member>,
    /// Names for whole expressions: records whose fields are locals, as in a `factors` block, and the
    /// arguments of a function that looks back.
    pub records: FxHashMap<String, Expression>,
    /// The output that says how the call at hand ended.
    pub ending: Option<Local>,
    /// Whether it is checked on the running system, and so may read observations and `old`.
    pub sees_system: bool,
    /// Whether it may read `action.output`.
    pub sees_earlier_calls: bool,
    /// The action in whose calls it is worked out, and so whose signals and earlier calls it may read.
    pub action: Option<crate::model::ActionId>,
    /// Whether an output that it may not read stands for the value that the requirements give it.
    pub reads_fixed_outputs: bool,
    /// In a machine, its states and where they are declared.
    pub states: Option<std::rc::Rc<FxHashMap<String, (crate::model::StateId, Span)>>>,
    /// In a machine, the indices of its held variables.
    pub held: Vec<usize>,
    /// In a function's body, whether that has looked back at earlier calls.
    pub looks_back: Option<bool>,
    pub record: Option<Record<'e>>,
    pub bound: Option<Bound>,
    /// What a strategy's `when` lines have matched.
    pub subjects: Vec<(&'e str, Subject)>,
}

impl Environment<'_> {
    pub fn new(what: &'static str) -> Self {
        Self { what, ..Self::default() }
    }

    /// For a check on the running system.
    pub fn of_system(what: &'static str) -> Self {
        Self { what, sees_system: true, sees_earlier_calls: true, ..Self::default() }
    }

    /// For the body of a function that is called here, and sees none of the names.
    pub fn of_callee(&self) -> Self {
        let Self { what, sees_system, action, .. } = *self;
        let (held, bound) = (self.held.clone(), self.bound.as_ref().map(Bound::without_names));
        Self { what, sees_system, action, held, bound, ..Self::default() }
    }

    pub fn sampling(self, action: crate::model::ActionId) -> Self {
        Self { action: Some(action), ..self }
    }

    pub fn add(&mut self, local: Local) {
        self.locals.entry(local.name.clone()).or_default().push(local);
    }

    pub fn add_ports(&mut self, action: &Action, reads_outputs: bool) {
        for (index, input) in action.passed().iter().enumerate() {
            self.add(Local::new("input", &input.header, Place::Input(index), &input.declared));
        }
        for (index, output) in action.outputs.iter().enumerate() {
            let reply = action.replies.input_of(index).filter(|_| !reads_outputs);
            let place = reply.map_or(Place::Output(index), Place::Input);
            let local = Local::new("output", &output.header, place, &output.declared);
            let local = Local { is_readable: reads_outputs || reply.is_some(), ..local };
            if index < action.results().len() { self.add(local) } else { self.ending = Some(local) }
        }
    }

    fn member(&self, name: &str) -> Option<&Member> {
        self.members.iter().rfind(|member| member.name.text == name)
    }

    /// The local that an expression reads.
    pub fn local(&self, read: &Expression) -> Option<&Local> {
        let Term::Read(place, name) = &read.term else { return None };
        self.locals.get(name.trim_matches('`'))?.iter().find(|local| local.place == *place)
    }
}

impl Checker<'_> {
    /// Whether only the context can tell an expression's type: a bare variant, a field of a log's
    /// record, `none`, or an empty collection.
    pub(super) fn needs_hint(
        &self,
        written: &syntax::Expression,
        environment: &Environment,
    ) -> bool {
        match &written.kind {
            ExpressionKind::Name(name) => {
                let is_typed = environment.locals.contains_key(&name.text)
                    || environment.member(&name.text).is_some()
                    || environment.records.contains_key(&name.text)
                    || environment
                        .record
                        .as_ref()
                        .is_some_and(|record| record.declares(&name.text))
                    || environment
                        .bound
                        .as_ref()
                        .is_some_and(|bound| bound.own_field(&self.model, &name.text).is_some());
                !is_typed && self.scope().get(Namespace::Value, &name.text).is_none()
            }
            ExpressionKind::Field(..) => {
                environment.record.is_some()
                    && self.record_path(written).is_some()
                    && !self.names_structure(written, environment)
            }
            ExpressionKind::List(members) | ExpressionKind::Set(members) => {
                members.iter().all(|member| self.needs_hint(member, environment))
            }
            ExpressionKind::Map(entries) => {
                entries.iter().all(|entry| self.needs_hint(&entry.key, environment))
                    || entries.iter().all(|entry| self.needs_hint(&entry.value, environment))
            }
            ExpressionKind::Comprehension(each) => !matches!(each.gather, syntax::Gather::Call(_)),
            ExpressionKind::If(_, then, otherwise) => {
                [then, otherwise].iter().all(|side| self.needs_hint(side, environment))
            }
            ExpressionKind::Group(inner) | ExpressionKind::Negate(inner) => {
                self.needs_hint(inner, environment)
            }
            ExpressionKind::Binary(syntax::Operator::Arithmetic(_), left, right) => {
                self.needs_hint(right, environment) && self.needs_hint(left, environment)
            }
            _ => false,
        }
    }

    /// Whether `a.b.c` starts with a member, or with the name of a structure.
    pub(super) fn names_structure(
        &self,
        written: &syntax::Expression,
        environment: &Environment,
    ) -> bool {
        let name = match &written.kind {
            ExpressionKind::Field(owner, _) => return self.names_structure(owner, environment),
            ExpressionKind::Name(name) => &name.text,
            _ => return false,
        };
        let mut locals = environment.locals.get(name).into_iter().flatten();
        environment.member(name).is_some()
            || environment.records.contains_key(name)
            || environment.record.as_ref().is_some_and(|it| it.declares_structure(name))
            || environment.bound.as_ref().is_some_and(|it| it.is_own_structure(&self.model, name))
            || locals.any(|local| local.declared.scalar.shape().is_some())
            || match self.scope().get(Namespace::Value, name).map(|entry| entry.symbol) {
                Some(Symbol::Observation(id)) => {
                    environment.record.is_none() && self.model[id].declared.scalar.shape().is_some()
                }
                Some(Symbol::Definition(index)) => self.definitions[index].is_structure(),
                _ => false,
            }
    }

    pub(super) fn name(
        &mut self,
        name: &Name,
        hint: Option<Scalar>,
        environment: &mut Environment,
    ) -> Expression {
        if let Some(Member { name: declared, scalar }) = environment.member(&name.text) {
            self.mention(name.span, declared.span);
            return Expression::new(Term::Member(name.text.as_str().into()), *scalar, name.span);
        } else if let Some(record) = environment.records.get(&name.text) {
            self.mention(name.span, record.span);
            return Expression { span: name.span, ..record.clone() };
        }
        let mut candidates: SmallVec<[Local; 2]> =
            environment.locals.get(&name.text).into_iter().flatten().cloned().collect();
        let global = self.scope().get(Namespace::Value, &name.text).map(|entry| entry.symbol);
        if let Some(Symbol::Observation(id)) = global
            && environment.record.is_none()
        {
            let observation = &self.model[id];
            let local = Local::new(
                "observation",
                &observation.header,
                Place::Observation(id),
                &observation.declared,
            );
            candidates.push(Local { is_readable: environment.sees_system, ..local });
        }
        if let Some(Symbol::Signal(id)) = global
            && environment.record.is_none()
        {
            let signal = &self.model[id];
            if candidates.is_empty() {
                self.find(Namespace::Value, name);
                return self.named_signal(id, name, environment);
            } else if environment.action == Some(signal.action) {
                let place = Place::Signal(id);
                candidates.push(Local::new("signal", &signal.header, place, &signal.declared));
            }
        }
        if candidates.iter().any(|local| local.is_readable) {
            candidates.retain(|local| local.is_readable);
            return self.read_local(name, &candidates);
        }
        if let Some(found) =
            self.own_field(name, environment).or_else(|| self.subject_name(name, environment))
        {
            return found;
        }
        if let Some(Scalar::Enum(id)) = hint
            && let Some(variant) = self.variant(id, name)
        {
            return variant;
        }
        if let ([local], Some(action)) = (&candidates[..], environment.action)
            && environment.reads_fixed_outputs
            && matches!(local.place, Place::Output(_))
            && self.is_given_a_value(action, local.place)
        {
            let read = self.read_local(name, &candidates);
            return self.with_fixed_outputs(action, &read);
        }
        if let Some(local) = candidates.first() {
            let problem = UNREADABLE_HERE.at(
                name.span,
                format!("{} cannot read the {} `{}`", environment.what, local.noun, name.text),
            );
            let hint = match local.place {
                Place::Input(_) => "inputs are in scope only where their call is",
                Place::Variable(_)
                    if local.held_by.is_some() && environment.reads_fixed_outputs =>
                {
                    "to let the system choose that value, say in a `when` of its call which it may give"
                }
                _ => "it is known only while a test runs; check it in an `expect` or a `then`",
            };
            let mut problem = problem.label(local.span, "declared here");
            if let Some(assignment) = local.held_by {
                problem =
                    problem.label(assignment, "held, because this value comes from the system");
            }
            self.report(problem.hint(hint));
            return error(name.span);
        }
        if let Some(Symbol::Definition(index)) = global {
            self.find(Namespace::Value, name);
            return match self.meaning(index, name.span) {
                Meaning::Constant(value) => Expression::constant(value, name.span),
                _ => error(name.span),
            };
        }
        let variants = match hint {
            Some(Scalar::Enum(id)) => {
                self.model[id].variants.iter().map(|variant| variant.header.name.clone()).collect()
            }
            _ => Vec::new(),
        };
        if let Some(record) = &environment.record
            && (name.text != "none" || record.declares("none"))
            && nearest(&name.text, variants.iter().map(String::as_str)).is_none()
        {
            return self.record_field(std::slice::from_ref(name), hint, environment);
        }
        if let Some(event) = environment.bound.as_ref().and_then(Bound::own_event) {
            self.provide_bus(event, name);
            if let Some(found) = self.own_field(name, environment) {
                return found;
            }
        }
        if name.text == "none" {
            return self.none(hint, name.span);
        }
        self.report_unknown_value(name, hint, variants, environment);
        error(name.span)
    }

    /// Guessing between two readings could turn a check into `x == x`, which always passes.
    fn read_local(&mut self, name: &Name, candidates: &[Local]) -> Expression {
        if let [first, second, ..] = candidates
            && first.noun != second.noun
        {
            let problem = AMBIGUOUS.at(
                name.span,
                format!("`{}` could be the {} or the {}", name.text, first.noun, second.noun),
            );
            let problem = problem
                .label(first.span, format!("the {}", first.noun))
                .label(second.span, format!("the {}", second.noun));
            self.report(problem.hint("rename one"));
            return error(name.span);
        }
        let local = &candidates[0];
        match local.place {
            Place::Observation(_) => _ = self.find(Namespace::Value, name),
            _ => self.mention(name.span, local.span),
        }
        Expression::read(
            local.place,
            syntax::spell_name(&name.text, syntax::NameRole::Other),
            local.declared.scalar,
            name.span,
        )
    }

    fn variant(&mut self, id: EnumId, name: &Name) -> Option<Expression> {
        let variant =
            self.model[id].variants.iter().find(|variant| variant.header.name == name.text)?;
        let (code, definition) = (variant.code, variant.header.span);
        self.mention(name.span, definition);
        Some(Expression::constant(Value::Variant(id, code), name.span))
    }

    fn report_unknown_value(
        &mut self,
        name: &Name,
        hint: Option<Scalar>,
        mut known: Vec<String>,
        environment: &Environment,
    ) {
        if hint == Some(Scalar::Error) && name.text.starts_with(char::is_uppercase) {
            return;
        }
        let visible: Vec<_> = self.scope().symbols(Namespace::Type).collect();
        let mut owners = Vec::new();
        for symbol in visible {
            let Symbol::Definition(index) = symbol else { continue };
            let Some(id) = self.definitions[index].enum_id else { continue };
            let written = self.definitions[index].variant_names();
            if written.into_iter().any(|variant| variant == name.text) {
                owners.push(self.model[id].header.name.clone());
            }
        }
        match (owners.into_iter().min(), hint) {
            (Some(_), Some(Scalar::Error)) => {}
            (Some(owner), Some(expected)) => {
                let problem = MISMATCH.at(
                    name.span,
                    format!(
                        "expected `{}`, found a variant of `{owner}`",
                        expected.name(&self.model)
                    ),
                );
                self.report(
                    problem.hint(format!("write a value of `{}`", expected.name(&self.model))),
                );
            }
            (Some(owner), None) => {
                let qualified = format!("{owner}.{}", name.text);
                let problem = UNKNOWN_NAME
                    .at(name.span, format!("the type of `{}` is not known here", name.text));
                self.report(problem.fix(format!("write `{qualified}`"), name.span, &qualified));
            }
            (None, _)
                if let Some(literal) = ["true", "false", "none"]
                    .into_iter()
                    .find(|word| word.eq_ignore_ascii_case(&name.text)) =>
            {
                self.report_unknown("name", name, [literal].into_iter());
            }
            (None, _) => {
                known.extend(environment.locals.keys().chain(environment.records.keys()).cloned());
                known.extend(environment.members.iter().map(|member| member.name.text.clone()));
                known.extend(environment.subjects.iter().map(|(subject, _)| subject.to_string()));
                known.extend(environment.bound.iter().flat_map(|bound| bound.names(&self.model)));
                let declared = self.affordable(self.scope().names(Namespace::Value));
                known.extend(declared.into_iter().map(String::from));
                let is_near = nearest(&name.text, known.iter().map(String::as_str)).is_some();
                if hint == Some(Scalar::String) && !is_near && !self.may_be_lost(&name.text) {
                    let problem =
                        UNKNOWN_NAME.at(name.span, format!("unknown name `{}`", name.text));
                    self.report(problem.fix(
                        "if it is text, put it in quotes",
                        name.span,
                        syntax::spell_string(&name.text),
                    ));
                } else {
                    self.report_unknown("name", name, known.iter().map(String::as_str));
                }
            }
        }
    }

    /// `subject.field`
    pub(super) fn field(
        &mut self,
        written: &syntax::Expression,
        subject: &syntax::Expression,
        field: &Name,
        hint: Option<Scalar>,
        environment: &mut Environment,
    ) -> Expression {
        let span = written.span;
        if self.names_structure(subject, environment) {
            let subject = self.infer(subject, None, environment);
            return self.field_of(subject, field, span);
        }
        if let Some(found) = self
            .event_field(subject, field, environment)
            .or_else(|| self.subject_field(subject, field, environment))
        {
            return Expression { span, ..found };
        }
        if environment.record.is_some()
            && let Some(path) = self.record_path(written)
        {
            return self.record_field(&path, hint, environment);
        }
        if let ExpressionKind::Name(owner) = &subject.kind {
            if let Some(Symbol::Definition(index)) = self.find(Namespace::Type, owner) {
                return Expression { span, ..self.qualified_variant(index, owner, field) };
            }
            if let Some(Symbol::Action(action)) = self.find(Namespace::Action, owner) {
                return Expression {
                    span,
                    ..self.earlier_output(action, field, span, environment)
                };
            }
            let is_value = environment.locals.contains_key(&owner.text)
                || self.scope().get(Namespace::Value, &owner.text).is_some();
            if !is_value {
                let mut known: Vec<_> =
                    environment.bound.iter().flat_map(|bound| bound.names(&self.model)).collect();
                known.extend(environment.subjects.iter().map(|(subject, _)| subject.to_string()));
                if known.is_empty() {
                    known.extend(
                        self.scope()
                            .names(Namespace::Type)
                            .chain(self.scope().names(Namespace::Action))
                            .map(String::from),
                    );
                }
                self.report_unknown("name", owner, known.iter().map(String::as_str));
                return error(span);
            }
        }
        let subject = self.infer(subject, None, environment);
        self.field_of(subject, field, span)
    }

    fn qualified_variant(&mut self, definition: usize, owner: &Name, name: &Name) -> Expression {
        match self.meaning(definition, owner.span) {
            Meaning::Type(Type { scalar: Scalar::Enum(id), .. }) => {
                self.variant(id, name).unwrap_or_else(|| {
                    let variants = self.model[id].variants.clone();
                    self.report_unknown(
                        "variant",
                        name,
                        variants.iter().map(|variant| variant.header.name.as_str()),
                    );
                    error(name.span)
                })
            }
            Meaning::Type(Type { scalar, .. }) if scalar != Scalar::Error => {
                self.report(
                    MISMATCH
                        .at(owner.span, format!("`{}` is not an enum", owner.text))
                        .hint("write the value itself"),
                );
                error(name.span)
            }
            _ => error(name.span),
        }
    }

    fn earlier_output(
        &mut self,
        action: crate::model::ActionId,
        name: &Name,
        span: Span,
        environment: &Environment,
    ) -> Expression {
        let outputs = self.model[action].results().to_vec();
        let Some(output) = outputs.iter().position(|output| output.header.name == name.text) else {
            self.report_unknown(
                "output",
                name,
                outputs.iter().map(|output| output.header.name.as_str()),
            );
            return error(span);
        };
        self.mention(name.span, outputs[output].header.span);
        if !environment.sees_earlier_calls {
            let problem = UNREADABLE_HERE
                .at(span, format!("{} cannot read an earlier call's output", environment.what));
            self.report(
                problem
                    .hint("it is known only while a test runs; use it in an argument or a check"),
            );
            return error(span);
        }
        let written = format!("{}.{}", self.model[action].header.name, name.text);
        Expression::read(
            Place::Latest { action, output },
            written,
            outputs[output].declared.scalar,
            span,
        )
    }
}
