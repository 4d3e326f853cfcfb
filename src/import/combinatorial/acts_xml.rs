//! The XML in which the ACTS tool saves a system, with the tests that it last built.

use roxmltree::Node as Element;

use super::parameter::{Kind, Level};
use super::{CHANGED, Draft, MALFORMED, Piece, acts, acts_constraint, seeds};
use crate::diagnostic::{Diagnostic, SourceId, Span};
use crate::syntax::{FactorsMember, Node, Text};
use crate::text::{Input, xml};

const HINT: &str = "open the system in ACTS, and save it again";

struct Reader<'a> {
    source: SourceId,
    draft: Draft,
    diagnostics: &'a mut Vec<Diagnostic>,
}

pub(super) fn read(source: SourceId, input: &mut Input) -> Draft {
    let mut reader = Reader { source, draft: Draft::default(), diagnostics: input.diagnostics };
    let document = xml::parse(input.sources, source, MALFORMED);
    let outcome = document.and_then(|document| reader.system(document.root_element()));
    reader.diagnostics.extend(outcome.err());
    reader.draft
}

/// The elements in the children of `parent` that are called `list`.
fn items<'a>(parent: Element<'a, 'a>, list: &'a str) -> impl Iterator<Item = Element<'a, 'a>> {
    let lists = parent.children().filter(move |child| child.has_tag_name(list));
    lists.flat_map(|list| list.children()).filter(Element::is_element)
}

impl Reader<'_> {
    fn span(&self, element: Element) -> Span {
        xml::tag_span(self.source, element)
    }

    fn text(&self, element: Element) -> Text {
        let text = element.text().unwrap_or_default().trim();
        Text::new(text, Span::new(self.source, element.range()))
    }

    fn attribute(&self, element: Element, name: &str) -> Result<Text, Diagnostic> {
        let missing =
            || MALFORMED.at(self.span(element), format!("this has no `{name}`")).hint(HINT);
        let found = element.attribute_node(name).ok_or_else(missing)?;
        Ok(Text::new(found.value().trim(), Span::new(self.source, found.range())))
    }

    fn system(&mut self, root: Element) -> Result<(), Diagnostic> {
        if !root.has_tag_name("System") {
            return Err(MALFORMED
                .at(self.span(root), "this is not an ACTS system")
                .here("expected `System`")
                .hint("import other XML with `--from scxml` or `--from reqif`"));
        }
        self.draft.name = self.attribute(root, "name").ok();
        items(root, "Parameters").try_for_each(|parameter| self.parameter(parameter))?;
        if let Some(output) = items(root, "OutputParameters").next() {
            let problem = CHANGED.at(self.span(output), "output parameters are dropped");
            self.diagnostics.push(problem.hint("state expected results as requirements"));
        }
        self.strengths(root)?;
        for constraint in items(root, "Constraints") {
            let Text { text, span } = self.attribute(constraint, "text")?;
            let text = Piece { text: &text, start: 0, source: self.source, encoded_at: Some(span) };
            match acts_constraint::read(text, &self.draft.parameters, self.diagnostics) {
                Ok(found) => {
                    self.draft.members.push(Node::new(FactorsMember::Require(found), span))
                }
                Err(problem) => self.diagnostics.push(problem),
            }
        }
        self.test_set(root);
        Ok(())
    }

    fn parameter(&mut self, element: Element) -> Result<(), Diagnostic> {
        let (name, span) = (self.attribute(element, "name")?, self.span(element));
        let kind = match self.attribute(element, "type")?.text.as_str() {
            "0" => Kind::Number,
            "1" => Kind::Text,
            "2" => Kind::Bool,
            _ => return Err(MALFORMED.at(span, "a parameter's type is 0, 1 or 2").hint(HINT)),
        };
        let values = |list| items(element, list).map(|value| self.text(value));
        let invalid: Vec<_> = values("invalidValues").filter(|of| !of.text.is_empty()).collect();
        let valid = values("values").filter(|of| invalid.iter().all(|bad| bad.text != of.text));
        let level = |is_invalid| move |value| Level { spellings: vec![value], is_invalid };
        let mut levels: Vec<_> = valid.map(level(false)).collect();
        levels.extend(invalid.into_iter().map(level(true)));
        if levels.is_empty() {
            return Err(MALFORMED.at(span, "this parameter has no values").hint(HINT));
        }
        if let Some(choice) = values("basechoices").find(|choice| !choice.text.is_empty()) {
            let problem = CHANGED.at(choice.span, "base choices are dropped");
            self.diagnostics.push(problem.hint("state wanted rows with `include`"));
        }
        acts::add_parameter(&mut self.draft, name, (levels, kind), span, self.diagnostics);
        Ok(())
    }

    /// The strength of all is the default relation's, or else that of the saved tests.
    fn strengths(&mut self, root: Element) -> Result<(), Diagnostic> {
        let count = |text: &Text| text.text.parse().ok().filter(|&count: &usize| count > 0);
        let tests = xml::child(root, "Testset");
        let mut overall = tests.and_then(|tests| self.attribute(tests, "doi").ok());
        for relation in items(root, "Relations") {
            let written = self.attribute(relation, "Strength")?;
            let odd = || MALFORMED.at(written.span, "a strength is at least 1").hint(HINT);
            let strength = count(&written).ok_or_else(odd)?;
            if relation.attribute("Default") == Some("true") {
                overall = Some(written);
                continue;
            }
            let members = relation
                .children()
                .filter(Element::is_element)
                .map(|member| self.draft.parameters.resolve(&self.attribute(member, "name")?));
            self.draft.add_strength(strength, members.collect::<Result<_, _>>()?, written.span);
        }
        if let Some((strength, span)) = overall.and_then(|text| Some((count(&text)?, text.span))) {
            self.draft.add_strength(strength, Vec::new(), span);
        }
        Ok(())
    }

    /// A row may start with its number.
    fn test_set(&mut self, root: Element) {
        let mut header: Vec<_> = items(root, "Header").map(|name| self.text(name)).collect();
        header.retain(|name| !name.text.is_empty());
        if header.is_empty() {
            header.extend(self.draft.parameters.all.iter().map(|each| each.written.clone()));
        }
        let rows = items(root, "Testset").map(|row| {
            let cells = row.children().filter(Element::is_element);
            let numbers = usize::from(cells.clone().count() > header.len());
            (cells.skip(numbers).map(|cell| self.text(cell)).collect(), self.span(row))
        });
        let rows: Vec<_> = rows.collect();
        seeds::include(&mut self.draft, &header, rows.into_iter(), self.diagnostics);
    }
}
