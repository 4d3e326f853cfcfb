//! `raises` on an action, and `raised(…)` in a check.

use super::Checker;
use super::definition::MISPLACED;
use super::environment::{Environment, UNREADABLE_HERE};
use super::expression::error;
use crate::diagnostic::Span;
use crate::model::{
    ActionId, Comparison, Domain, Enum, EnumId, Expression, Header, Place, Port, RAISED, RETURNS,
    Raises, Scalar, Type, Value, Variant,
};
use crate::syntax::{self, ExpressionKind, Name};

/// No name that a spec gives has brackets in it, unless it is in backticks.
const OUTPUT: &str = "raised()";

fn named(name: &str, span: Span) -> Header {
    Header { name: name.to_owned(), span, doc: None }
}

impl Checker<'_> {
    /// Adds the output that says how a call ended.
    pub(super) fn declare_exceptions(&mut self, action: ActionId, names: &[Name]) {
        let Some(first) = names.first() else { return };
        self.require_distinct("the exception", names);
        if let Some(output) = self.model[action].outputs.iter().find(|it| it.header.name == RAISED)
        {
            let message = format!("an action that raises cannot have an output named `{RAISED}`");
            let problem = MISPLACED.at(output.header.span, message);
            self.report(problem.hint("rename it: under that name a driver reports the exception"));
        }
        let id = *self.model.exceptions.get_or_insert_with(|| {
            let variants = vec![Variant { header: named("none", first.span), code: RETURNS }];
            self.model.enums.push(Enum { header: named("exception", first.span), variants });
            EnumId(self.model.enums.len() - 1)
        });
        let returns = Expression::constant(Value::Variant(id, RETURNS), first.span);
        let mut values = indexmap::IndexSet::from([Value::Variant(id, RETURNS)]);
        for name in names {
            let variants = &mut self.model[id].variants;
            let known = variants.iter().position(|variant| variant.header.name == name.text);
            let code = known.unwrap_or(variants.len()) as i64;
            variants.extend(
                known.is_none().then(|| Variant { header: named(&name.text, name.span), code }),
            );
            let declared = variants[code as usize].header.span;
            self.mention(name.span, declared);
            if code == RETURNS {
                self.report(MISPLACED.at(name.span, "`none` is no exception").hint("remove it"));
            }
            values.insert(Value::Variant(id, code));
        }
        let declared =
            Type { scalar: Scalar::Enum(id), domain: Domain::List(values.into_iter().collect()) };
        let action = &mut self.model[action];
        let output = action.outputs.len();
        let read = Expression::read(Place::Output(output), OUTPUT, declared.scalar, first.span);
        let default = Some(returns.clone());
        action.outputs.push(Port { header: named(OUTPUT, first.span), declared, default });
        action.raises =
            Some(Raises { output, returns: Expression::compare(Comparison::Equal, read, returns) });
    }

    /// `raised(Exception)`, or `raised()` for any.
    pub(super) fn raised(
        &mut self,
        written: Option<&syntax::Expression>,
        span: Span,
        environment: &Environment,
    ) -> Expression {
        let Some(ending) = &environment.ending else {
            let problem = MISPLACED.at(span, "there is no call here that may raise");
            self.report(
                problem.hint("`raised` asks about a call whose action declares `raises NAME`"),
            );
            return error(span);
        };
        if !ending.is_readable {
            let problem =
                UNREADABLE_HERE.at(span, format!("{} cannot ask `raised`", environment.what));
            self.report(
                problem.hint(
                    "it is known only while a test runs; check it in an `expect` or a `then`",
                ),
            );
            return error(span);
        }
        let Scalar::Enum(id) = ending.declared.scalar else { return error(span) };
        let read = Expression::read(ending.place, OUTPUT, ending.declared.scalar, span);
        let is = |comparison, code| {
            Expression::compare(
                comparison,
                read.clone(),
                Expression::constant(Value::Variant(id, code), span),
            )
        };
        let name = match written.map(|argument| &argument.kind) {
            None => return is(Comparison::NotEqual, RETURNS),
            Some(ExpressionKind::Name(name)) => name,
            Some(_) => {
                let problem = MISPLACED.at(span, "`raised` takes the name of an exception");
                self.report(problem.hint("write it as the action's `raises` does, with no quotes"));
                return error(span);
            }
        };
        let mut declared = self.model[id].variants.clone();
        declared.retain(|it| {
            it.code != RETURNS && ending.declared.contains(&Value::Variant(id, it.code))
        });
        let Some(found) = declared.iter().find(|variant| variant.header.name == name.text) else {
            self.report_unknown(
                "exception",
                name,
                declared.iter().map(|it| it.header.name.as_str()),
            );
            return error(span);
        };
        self.mention(name.span, found.header.span);
        is(Comparison::Equal, found.code)
    }
}
