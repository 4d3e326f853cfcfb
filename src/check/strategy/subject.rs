//! What a strategy matches, and how its conditions and steps read a match.

use crate::check::Checker;
use crate::check::definition::MISPLACED;
use crate::check::environment::Environment;
use crate::check::expression::{MISMATCH, error};
use crate::check::scope::{Namespace, Symbol};
use crate::diagnostic::Span;
use crate::model::{ActionId, Expression, Port, RequirementId, Value};
use crate::syntax::{self, ExpressionKind, Name};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::check) enum Kind {
    Requirement,
    Action,
    Input,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::check) enum Subject {
    Requirement(RequirementId),
    Action(ActionId),
    Input(ActionId, usize),
    /// Stands for any, so that a strategy with no match is still checked; also for one that is absent.
    Any(Kind),
}

impl Kind {
    pub(super) const ALL: [(&str, Self); 3] =
        [("Requirement", Self::Requirement), ("Action", Self::Action), ("Input", Self::Input)];

    fn fields(self) -> &'static [&'static str] {
        match self {
            Self::Requirement => &["id", "text", "action"],
            Self::Action => &["name"],
            Self::Input => &["name", "action", "type", "min", "max", "below", "above", "far"],
        }
    }
}

impl Subject {
    pub(super) fn kind(self) -> Kind {
        match self {
            Self::Requirement(_) => Kind::Requirement,
            Self::Action(_) => Kind::Action,
            Self::Input(..) => Kind::Input,
            Self::Any(kind) => kind,
        }
    }
}

impl Checker<'_> {
    pub(super) fn action_of(&self, subject: Subject) -> Option<ActionId> {
        match subject {
            Subject::Requirement(id) => self.model[id].action,
            Subject::Action(id) | Subject::Input(id, _) => Some(id),
            Subject::Any(_) => None,
        }
    }

    /// What `r`, `r.action` or an action's own name stands for.
    pub(super) fn subject(
        &self,
        written: &syntax::Expression,
        subjects: &[(&str, Subject)],
    ) -> Option<Subject> {
        match &written.ungrouped().kind {
            ExpressionKind::Name(name) => matched(subjects, name),
            ExpressionKind::Field(owner, field) if field.text == "action" => {
                let owner =
                    self.subject(owner, subjects).filter(|owner| owner.kind() != Kind::Action)?;
                Some(self.action_of(owner).map_or(Subject::Any(Kind::Action), Subject::Action))
            }
            _ => None,
        }
    }

    /// A subject as a value is its name, so that two can be compared.
    fn identity(&self, subject: Subject, span: Span) -> Expression {
        let name = match subject {
            Subject::Requirement(id) => self.model[id].header.name.clone(),
            Subject::Action(id) => self.model[id].header.name.clone(),
            Subject::Input(id, input) => format!(
                "{}.{}",
                self.model[id].header.name, self.model[id].inputs[input].header.name
            ),
            Subject::Any(_) => return error(span),
        };
        Expression::constant(Value::String(name.into()), span)
    }

    pub(in crate::check) fn subject_name(
        &mut self,
        name: &Name,
        environment: &Environment,
    ) -> Option<Expression> {
        let subject = match matched(&environment.subjects, name) {
            Some(subject) => subject,
            None if environment.subjects.is_empty() || environment.sees_system => return None,
            None => {
                let Symbol::Action(action) = self.find(Namespace::Action, name)? else {
                    return None;
                };
                Subject::Action(action)
            }
        };
        Some(self.identity(subject, name.span))
    }

    pub(in crate::check) fn subject_field(
        &mut self,
        owner: &syntax::Expression,
        field: &Name,
        environment: &Environment,
    ) -> Option<Expression> {
        let (subject, span) = (self.subject(owner, &environment.subjects)?, field.span);
        let fields = subject.kind().fields();
        if !fields.contains(&field.text.as_str()) {
            self.report_unknown("field", field, fields.iter().copied());
            return Some(error(span));
        }
        let text = |text: &str| Some(Value::String(text.into()));
        let value = match (subject, field.text.as_str()) {
            (_, "action") => {
                self.action_of(subject).and_then(|action| text(&self.model[action].header.name))
            }
            (Subject::Requirement(id), "text") => {
                text(self.model[id].text.as_deref().unwrap_or_default())
            }
            (Subject::Input(action, input), field) => {
                self.input_field(&self.model[action].inputs[input], field)
            }
            _ => return Some(self.identity(subject, span)),
        };
        Some(value.map_or(error(span), |value| Expression::constant(value, span)))
    }

    fn input_field(&self, input: &Port, field: &str) -> Option<Value> {
        let [below, above, far] = input.declared.outside();
        match field {
            "name" => Some(Value::String(input.header.name.as_str().into())),
            "type" => Some(Value::String(input.declared.spell(&self.model).into())),
            "below" => below,
            "above" => above,
            "far" => far,
            _ => {
                let (least, greatest) = input.declared.ends()?;
                match if field == "min" { least } else { greatest } {
                    Value::Variant(_, code) => Some(Value::Int(code)),
                    Value::Bool(_) | Value::String(_) => None,
                    number => Some(number),
                }
            }
        }
    }

    /// The action of `call a` or `call r.action`.
    pub(in crate::check) fn subject_action(
        &mut self,
        subject: Subject,
        target: &Name,
        field: Option<&Name>,
    ) -> Option<ActionId> {
        let wanted = (subject.kind() != Kind::Action).then_some("action");
        if field.map(|field| field.text.as_str()) != wanted {
            let span = field.map_or(target.span, |field| target.span.to(field.span));
            let meant =
                wanted.map_or(target.text.clone(), |field| format!("{}.{field}", target.text));
            self.report(MISMATCH.at(span, "this is not an action").fix(
                format!("write `{meant}`"),
                span,
                &meant,
            ));
            return None;
        }
        self.action_of(subject)
    }

    /// `subject is tag`
    pub(in crate::check) fn has_tag(
        &mut self,
        [owner, tag]: [&syntax::Expression; 2],
        span: Span,
        environment: &Environment,
    ) -> Expression {
        let subject = self
            .subject(owner, &environment.subjects)
            .filter(|subject| subject.kind() != Kind::Input);
        let (Some(subject), ExpressionKind::Name(tag)) = (subject, &tag.kind) else {
            let problem = MISPLACED.at(
                span,
                "`is` asks whether a requirement or an action that a strategy matched has a tag",
            );
            self.report(problem.hint("to compare values, write `==` or `!=`"));
            return error(span);
        };
        let Some(tag) = self.resolve_tag(tag) else { return error(span) };
        let tags = match subject {
            Subject::Requirement(id) => &self.model[id].tags[..],
            Subject::Action(id) => &self.model[id].tags,
            _ => &[],
        };
        Expression::constant(Value::Bool(self.is_kind_of(tags, tag)), span)
    }
}

pub(super) fn matched(subjects: &[(&str, Subject)], name: &Name) -> Option<Subject> {
    subjects.iter().find(|(known, _)| *known == name.text).map(|(_, subject)| *subject)
}
