//! XState's guards, actions and context.
//!
//! JSON holds no functions. A guard that has only a name is an input, and such an action a comment.
//! Expressions are followed where they are written as Stately's tools write them: `{{ context.n + 1 }}`.

use std::sync::LazyLock;

use regex::Regex;

use super::Reader;
use crate::diagnostic::Diagnostic;
use crate::import::diagram::chart::{Edge, Effect, Guard, Statement, Touched};
use crate::import::diagram::label::is_word;
use crate::import::diagram::read::json::{Json, Value};
use crate::import::diagram::script::{SCOPE_END, Script, are_independent};
use crate::import::diagram::term::Term;
use crate::syntax::Operator;

/// The expression that a string holds, with the context's members under their own names.
fn expression(value: &Json) -> Option<String> {
    static CODE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?s)^\{\{\s*(?:(?:\([^()]*\)|\w+)\s*=>)?(.*)\}\}$").unwrap());
    static CONTEXT: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\b(?:context|ctx)\.").unwrap());
    let Value::Text(text) = &value.value else { return None };
    Some(CONTEXT.replace_all(CODE.captures(text.trim())?[1].trim(), "").into_owned())
}

/// What an action, a guard or an event is called.
pub(super) fn type_of<'a>(value: &'a Json) -> &'a str {
    value.get("type").unwrap_or(value).text()
}

/// A member of an action or a guard, or of its `params`.
fn parameter<'a>(value: &'a Json<'a>, keys: &[&str]) -> Option<&'a Json<'a>> {
    value.first(keys).or_else(|| value.get("params")?.first(keys))
}

/// The name with its parameters, if it has any.
fn as_call(name: &str, value: &Json) -> String {
    let parameters = Vec::from_iter(value.text_of("params").split_whitespace()).join(" ");
    format!("{name}({})", if parameters == "{}" { "" } else { &parameters })
}

/// An input. People give guards such names as `!ready` and `left && ready`, which then share theirs.
fn named(name: &str, guard: &Json) -> Term {
    let is_logic = |part: &Term| match part {
        Term::Variable(word) => is_word(word),
        part => matches!(part, Term::Not(_) | Term::Binary(Operator::Logic(_), ..)),
    };
    let read = Script::default().guard(name, guard.span).map(|read| read.term);
    match read.filter(|term| name.contains(['!', '&', '|']) && term.parts().all(is_logic)) {
        Some(term) => term.replaced(&mut |leaf| match leaf {
            Term::Variable(word) => Some(Term::Variable(as_call(word, guard))),
            _ => None,
        }),
        None => Term::Variable(as_call(name, guard)),
    }
}

impl<'a> Reader<'a> {
    pub(super) fn set_context(&mut self, context: &Json) {
        self.context = context.members().map(|(key, _)| key.clone()).collect();
        self.chart.setup = self.assign(context, context);
    }

    /// Gives each member of the context that `values` has its value, all at once.
    fn assign(&self, action: &Json, values: &Json) -> Vec<Statement> {
        let unknown = |text: String, assigned: Vec<String>, span| Statement {
            effect: Effect::Opaque(Touched { assigned, named: Vec::new() }),
            text,
            span,
        };
        if !values.is_object() {
            return vec![unknown(type_of(action).to_owned(), self.context.clone(), action.span)];
        }
        let mut statements = Vec::new();
        for (key, value) in values.members() {
            let code = format!("{key} = {}", expression(value).as_deref().unwrap_or(value.written));
            match code[key.len()..].contains("{{") {
                true => statements.push(unknown(code, vec![key.clone()], value.span)),
                false => statements.extend(Script::default().statements(&code, value.span)),
            }
        }
        if !are_independent(statements.iter().map(|statement| &statement.effect)) {
            for statement in &mut statements {
                if let Effect::Assign(name, _) = &statement.effect {
                    statement.effect = Effect::unknown_value(name.clone());
                }
            }
        }
        statements
    }

    pub(super) fn actions(
        &mut self,
        actions: impl IntoIterator<Item = &'a Json<'a>>,
    ) -> Vec<Statement> {
        let mut statements = Vec::new();
        for action in actions {
            let (name, span) = (type_of(action), action.span);
            let event = parameter(action, &["event"]).map(type_of);
            let is_immediate = parameter(action, &["delay", "to"]).is_none();
            let effect = match (name, event) {
                // A saved machine spells out each `after` and `invoke`.
                _ if ["id", "sendId"]
                    .iter()
                    .any(|key| action.text_of(key).starts_with("xstate.after")) =>
                {
                    continue;
                }
                ("xstate.invoke", _) => continue,
                ("xstate.assign" | "assign", _) if action.is_object() => {
                    let values = parameter(action, &["assignment"]).or(action.get("params"));
                    statements.extend(
                        self.assign(action, values.or(action.get("type")).unwrap_or(action)),
                    );
                    continue;
                }
                ("xstate.raise" | "raise", Some(event)) if is_immediate => {
                    Effect::Raise(self.events.raise(event))
                }
                ("xstate.send", Some(event)) if is_immediate => {
                    Effect::Send(self.events.raise(event))
                }
                // An action of the program's own may be an `assign`.
                _ => Effect::Opaque(Touched {
                    assigned: Vec::new(),
                    named: Vec::from_iter(
                        (!name.starts_with("xstate.")).then(|| format!("{name}()")),
                    ),
                }),
            };
            let text = as_call(name, action);
            statements.push(Statement {
                effect,
                text: text.strip_suffix("()").unwrap_or(&text).to_owned(),
                span,
            });
        }
        statements
    }

    pub(super) fn guard(
        &self,
        transition: &Json,
        source: usize,
    ) -> Result<Option<Guard>, Diagnostic> {
        let (condition, state) = (transition.first(&["guard", "cond"]), transition.get("in"));
        let Some(written) = condition.or(state) else { return Ok(None) };
        // In version 4, a path starts two levels above the source.
        let outer = self
            .chart
            .lineage(source)
            .nth(2)
            .filter(|&it| self.chart.holds(self.top, it))
            .unwrap_or(self.top);
        let terms =
            [state.map(|state| self.is_in(state, outer)), condition.map(|it| self.condition(it))];
        let term = Term::all(terms.into_iter().flatten().collect::<Result<Vec<_>, _>>()?);
        let text = expression(written).unwrap_or_else(|| type_of(written).to_owned());
        Ok(Some(Guard { term, text, span: written.span }))
    }

    /// An input of its own, which is named after where the edge leads.
    pub(super) fn nameless_guard(&self, edge: &Edge) -> Guard {
        let target = edge.targets.first().map(|&target| &self.chart.states[target].name);
        let text = target.map_or("stays".to_owned(), |name| format!("to {name}"));
        let term = Term::Variable(format!("{}{SCOPE_END}{text}", edge.span.start));
        Guard { term, text, span: edge.span }
    }

    fn condition(&self, guard: &Json) -> Result<Term, Diagnostic> {
        let code = parameter(guard, &["expr", "expression"]).unwrap_or(guard);
        if let Some(read) =
            expression(code).and_then(|code| Script::default().guard(&code, guard.span))
        {
            return Ok(read.term);
        }
        let inner = parameter(guard, &["guards", "guard", "children"]).map(Json::items);
        let inner = || {
            inner
                .unwrap_or_default()
                .iter()
                .map(|it| self.condition(it))
                .collect::<Result<Vec<_>, _>>()
        };
        let (inner, state) = (inner()?, parameter(guard, &["stateValue", "state"]));
        Ok(match (type_of(guard).trim_start_matches("xstate."), state) {
            ("and", _) if !inner.is_empty() => Term::all(inner),
            ("or", _) if !inner.is_empty() => Term::any(inner),
            ("not", _) if !inner.is_empty() => Term::all(inner).negated(),
            ("stateIn", Some(state)) => self.is_in(state, self.top)?,
            ("guard", _) => named(guard.text_of("name"), guard),
            (name, _) => named(name, guard),
        })
    }

    /// For `"#id"`, `"a.b"` or `{"a": "b"}`.
    fn is_in(&self, value: &Json, outer: usize) -> Result<Term, Diagnostic> {
        if !value.is_object() {
            return self.target(value, outer, outer).map(Term::In);
        }
        let inside = |(key, inner): (&String, &Json)| match self.below(outer, key) {
            Some(child) => Ok(Term::all([Term::In(child), self.is_in(inner, child)?])),
            None => Ok(Term::Bool(false)),
        };
        Ok(Term::all(value.members().map(inside).collect::<Result<Vec<_>, Diagnostic>>()?))
    }
}
