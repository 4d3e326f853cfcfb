//! SCXML's executable content, as statements.

use super::Reader;
use super::element::Element;
use crate::diagnostic::Diagnostic;
use crate::import::diagram::chart::{Effect, Statement, Touched};
use crate::import::diagram::read::{DEEPEST, too_deep};
use crate::import::diagram::script::Script;
use crate::import::diagram::term::Term;

/// Whether a `<send>` is to the chart itself.
pub(super) fn is_to_self(send: &Element) -> bool {
    !send.has("targetexpr")
        && !send.has("typeexpr")
        && send.attribute("target").is_none_or(|target| target == "#_internal")
        && send
            .attribute("type")
            .is_none_or(|it| it == "scxml" || it.ends_with("#SCXMLEventProcessor"))
}

/// An element that is not followed.
fn opaque(element: &Element) -> Statement {
    let mut touched = Touched::default();
    for inner in element.descendants() {
        let places = ["location", "idlocation", "item", "index"]
            .iter()
            .filter_map(|key| inner.attribute(key));
        touched
            .assigned
            .extend(places.map(|place| place.split('[').next().unwrap_or(place).to_owned()));
        if inner.name == "script"
            && let Effect::Opaque(own) = Script::default().opaque(&inner.text, inner.span).effect
        {
            touched.assigned.extend(own.assigned);
            touched.named.extend(own.named);
        }
        // A script in another file, or a tool's own element, may do anything.
        touched.named.extend((inner.is_foreign || inner.has("src")).then(|| inner.name.clone()));
    }
    Statement { effect: Effect::Opaque(touched), text: element.written.clone(), span: element.span }
}

impl<'a> Reader<'a> {
    pub(super) fn with_script<T>(&self, read: impl FnOnce(Script) -> T) -> T {
        let states = |id: &str| self.ids.get(id).copied();
        read(Script { scope: None, states: Some(&states), is_python: self.is_python })
    }

    pub(super) fn content(
        &mut self,
        parts: impl IntoIterator<Item = &'a Element>,
    ) -> Result<Vec<Statement>, Diagnostic> {
        self.statements(&Vec::from_iter(parts), 0)
    }

    fn statements(
        &mut self,
        parts: &[&'a Element],
        depth: usize,
    ) -> Result<Vec<Statement>, Diagnostic> {
        let mut statements = Vec::new();
        for &part in parts {
            let span = part.span;
            let code = |code: &str| self.with_script(|script| script.statements(code, span));
            let location = ["location", "name", "id"].iter().find_map(|key| part.attribute(key));
            let value = part.attribute("expr").unwrap_or(&part.text).trim();
            let is_immediate = is_to_self(part) && !part.has("delay") && !part.has("delayexpr");
            match (&*part.name, location, part.constant("event")) {
                ("data", ..)
                    if part.attributes.len() == 1
                        && value.is_empty()
                        && part.children.is_empty() => {}
                ("assign" | "data" | "var", Some(location), _) => {
                    statements.extend(code(&format!("{location} = {value}")))
                }
                ("script", ..) if !part.has("src") => statements.extend(code(&part.text)),
                ("raise" | "send", _, Some(event)) if is_immediate => {
                    self.raised.insert(event);
                    self.leave_out_payload(part);
                    let is_queued = part.name == "send" && !part.has("target");
                    let effect = if is_queued { Effect::Send } else { Effect::Raise };
                    statements.push(Statement {
                        effect: effect(event.to_owned()),
                        text: part.written.clone(),
                        span,
                    });
                }
                ("if", ..) => statements.extend(self.conditional(
                    part,
                    &Vec::from_iter(&part.children),
                    depth + 1,
                )?),
                _ => statements.push(opaque(part)),
            }
        }
        Ok(statements)
    }

    pub(super) fn leave_out_payload(&mut self, send: &Element) {
        if send.has("namelist") || send.has("idlocation") || !send.children.is_empty() {
            let hint = "a guard that reads `_event.data` gets it as an input; keep the value in a variable instead";
            self.chart.leave_out(send.span, "the data of this event is left out", hint);
        }
    }

    /// `head` is an `<if>`, `<elseif>` or `<else>`, and `parts` are the elements after it.
    fn conditional(
        &mut self,
        head: &Element,
        parts: &[&'a Element],
        depth: usize,
    ) -> Result<Vec<Statement>, Diagnostic> {
        let span = head.span;
        if depth > DEEPEST {
            return Err(too_deep(span));
        }
        let next = parts.iter().position(|part| matches!(&*part.name, "elseif" | "else"));
        let then = self.statements(&parts[..next.unwrap_or(parts.len())], depth)?;
        let Some(guard) = self.with_script(|script| script.guard(head.attribute("cond")?, span))
        else {
            return Ok(then);
        };
        // In JEXL, this is how a variable is given its first value.
        if let ([Statement { effect: Effect::Assign(name, value), .. }], None) = (&then[..], next)
            && value.is_constant()
            && guard.term == Term::Variable(format!("empty({name})"))
        {
            self.chart.setup.splice(..0, then);
            return Ok(Vec::new());
        }
        let otherwise = match next {
            Some(next) => self.conditional(parts[next], &parts[next + 1..], depth + 1)?,
            None => Vec::new(),
        };
        Ok(vec![Statement {
            effect: Effect::If(guard.term, then, otherwise),
            text: guard.text,
            span,
        }])
    }
}
