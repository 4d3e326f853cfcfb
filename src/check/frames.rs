//! What a rule can say of a CAN event without declaring it: its `bus`, and a DBC file's names for values.

use std::sync::Arc;

use super::Checker;
use super::environment::Environment;
use super::expression::error;
use super::scope::AMBIGUOUS;
use crate::model::{
    EventField, EventId, Expression, Header, Origin, Place, RecordField, Scalar, Type,
};
use crate::syntax::{self, ExpressionKind, Literal, Name, NameRole, NamedValue, spell_name};
use crate::text::names::join_words;

const BUS: &str = "bus";

/// As a name, the description `Not available` is `Not_available`.
fn as_name(description: &str) -> String {
    join_words(description, |it| it.is_alphanumeric() || it == '_', "_")
}

impl Checker<'_> {
    /// Gives an event the field `bus`, if that is what `name` asks for. Only the file will tell whether
    /// a log is of a CAN bus, so no event has the field until a rule reads it.
    pub(super) fn provide_bus(&mut self, event: EventId, name: &Name) {
        let is_declared = self.model[event].fields.iter().any(|field| field.header.name == BUS);
        let Some(log) = self.model[event].log.filter(|_| name.text == BUS && !is_declared) else {
            return;
        };
        let (log, span) = (&mut self.model[log], name.span);
        if !log.reads_bytes()
            && (log.time.is_some() || log.line.is_some() || !log.columns.is_empty())
        {
            return;
        }
        let (origin, scalar) = (Origin::Named(vec![BUS.to_owned()]), Scalar::String);
        let known = log.fields.iter().position(|it| (&it.origin, it.scalar) == (&origin, scalar));
        let index = known.unwrap_or_else(|| {
            log.fields.push(RecordField {
                origin,
                scalar,
                structure: None,
                is_hexadecimal: false,
                is_dispensable: false,
                span,
            });
            log.fields.len() - 1
        });
        let event = &mut self.model[event];
        event.fields.push(EventField {
            header: Header { name: BUS.to_owned(), span: event.header.span, doc: None },
            declared: Type::whole(scalar),
            optional: false,
            value: Some(Expression::read(Place::Record(index), BUS, scalar, span)),
        });
    }

    /// The names for the values of the signal that an expression reads.
    fn value_table(
        &self,
        read: &Expression,
        environment: &Environment,
    ) -> Option<Arc<[NamedValue]>> {
        let bound = environment.bound.as_ref()?;
        let signal = match read.place()? {
            Place::Bound { binding, field, .. } => (bound.bindings[binding].event, field),
            Place::Last { event, field } => (event, field),
            Place::Lookback { index, .. } => {
                return self.value_table(
                    &self.model[bound.rule?].lookbacks[index].operands[0],
                    environment,
                );
            }
            _ => return None,
        };
        self.value_tables.get(&signal).cloned()
    }

    /// What a text, or a name that nothing declares, stands for beside a signal with a value table.
    pub(super) fn named_value(
        &mut self,
        written: &syntax::Expression,
        beside: &[Option<Expression>],
        environment: &mut Environment,
    ) -> Option<Expression> {
        if self.value_tables.is_empty() {
            return None;
        }
        let (text, is_quoted) = match &written.ungrouped().kind {
            ExpressionKind::Literal(Literal::String(text)) => (text, true),
            ExpressionKind::Name(name) if self.needs_hint(written, environment) => {
                (&name.text, false)
            }
            _ => return None,
        };
        let table = self.value_table(beside.iter().flatten().next()?, environment)?;
        let mut found: Vec<_> = table.iter().filter(|it| it.name == *text).collect();
        if found.is_empty() {
            found.extend(table.iter().filter(|it| as_name(&it.name) == *text));
        }
        let span = written.span;
        let mut values: Vec<_> =
            found.iter().map(|it| syntax::Expression::literal(it.value.clone(), span)).collect();
        values.dedup();
        match &values[..] {
            [only] => return Some(self.infer(only, None, environment)),
            [] if !is_quoted && text == syntax::NO_VALUE => return None,
            [] => {
                let spelt = table.iter().map(|it| match is_quoted {
                    true => syntax::spell_string(&it.name),
                    false => spell_name(&as_name(&it.name), NameRole::Other).into_owned(),
                });
                let names: Vec<_> = spelt.collect();
                let text = if is_quoted { &syntax::spell_string(text) } else { text };
                self.report_unknown(
                    "value",
                    &Name::new(text, span),
                    names.iter().map(String::as_str),
                );
            }
            several => {
                let typed: Vec<_> =
                    several.iter().map(|it| self.infer(it, None, environment)).collect();
                let numbers: Vec<_> = typed.iter().map(|it| it.spell(&self.model)).collect();
                let problem =
                    AMBIGUOUS.at(span, format!("the DBC file calls several values `{text}`"));
                self.report(
                    problem.hint(format!("to take them all, write `in [{}]`", numbers.join(", "))),
                );
            }
        }
        Some(error(span))
    }
}
