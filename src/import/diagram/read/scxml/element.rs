//! The elements of an SCXML document, with those of the files that it includes in their places.

use roxmltree::Node;

use crate::diagnostic::{Diagnostic, Span};
use crate::import::diagram::chart::Chart;
use crate::import::diagram::read::{DEEPEST, File, Includes, too_deep};

const XINCLUDE: &str = "http://www.w3.org/2001/XInclude";
const SCXML: &str = "http://www.w3.org/2005/07/scxml";

/// Words in the names of the elements in which editors keep their layout.
const LAYOUT: [&str; 5] = ["editorinfo", "layout", "geometry", "position", "metadata"];

pub(super) struct Element {
    pub name: String,
    /// Whether it is of another namespace than SCXML's.
    pub is_foreign: bool,
    /// Those that have no namespace.
    pub attributes: Vec<Attribute>,
    pub children: Vec<Element>,
    pub text: String,
    /// As far as it is written on its first line.
    pub written: String,
    pub span: Span,
}

pub(super) struct Attribute {
    pub name: String,
    pub value: String,
    pub span: Span,
}

impl Element {
    /// The outermost element of a file, which lies so deep in the whole document.
    pub fn read(
        file: File,
        depth: usize,
        includes: &mut Includes,
        chart: &mut Chart,
    ) -> Result<Self, Diagnostic> {
        Self::of(file.xml()?.root_element(), file, depth, includes, chart)
    }

    fn of(
        node: Node,
        file: File,
        depth: usize,
        includes: &mut Includes,
        chart: &mut Chart,
    ) -> Result<Self, Diagnostic> {
        let written = file.first_line(node);
        let span = file.span_of(written);
        if depth >= 2 * DEEPEST {
            return Err(too_deep(span));
        }
        let attribute = |found: roxmltree::Attribute| Attribute {
            name: found.name().to_owned(),
            value: found.value().to_owned(),
            span: file.span_of(&node.document().input_text()[found.range()]),
        };
        let namespace = node.tag_name().namespace();
        let mut element = Self {
            name: node.tag_name().name().to_owned(),
            is_foreign: namespace.is_some_and(|own| own != SCXML)
                && namespace != node.document().root_element().tag_name().namespace(),
            attributes: node
                .attributes()
                .filter(|it| it.namespace().is_none())
                .map(attribute)
                .collect(),
            children: Vec::new(),
            text: node.children().filter(Node::is_text).filter_map(|part| part.text()).collect(),
            written: written.to_owned(),
            span,
        };
        for child in node.children().filter(Node::is_element) {
            let inner = Self::of(child, file, depth + 1, includes, chart)?;
            match child.has_tag_name((XINCLUDE, "include")) {
                true => element.include(inner, file, depth + 1, includes, chart)?,
                false => element.children.push(inner),
            }
        }
        Ok(element)
    }

    fn include(
        &mut self,
        order: Self,
        file: File,
        depth: usize,
        includes: &mut Includes,
        chart: &mut Chart,
    ) -> Result<(), Diagnostic> {
        let name = order.attribute("href").unwrap_or_default();
        if order.has("xpointer") {
            chart.leave_out(
                order.span,
                "`xpointer` is not followed, so this `<xi:include>` is left out",
                "give that part a file of its own",
            );
        } else if let Some(document) = includes.read(file, name, order.span)? {
            match order.attribute("parse") {
                Some("text") => self.text += &document.text,
                _ => self.children.push(Self::read(document.file(), depth, includes, chart)?),
            }
        } else if let Some(fallback) =
            order.children.iter().position(|child| child.name == "fallback")
        {
            self.children.append(&mut { order.children }.swap_remove(fallback).children);
        } else {
            let message = format!(
                "there is no file `{name}` beside this one, so this `<xi:include>` is left out"
            );
            chart.leave_out(order.span, message, "put it there, or paste its content here");
        }
        Ok(())
    }

    pub fn attribute(&self, name: &str) -> Option<&str> {
        self.attributes.iter().find(|attribute| attribute.name == name).map(|it| it.value.as_str())
    }

    pub fn is_layout(&self) -> bool {
        self.is_foreign && LAYOUT.iter().any(|word| self.name.to_lowercase().contains(word))
    }

    pub fn has(&self, name: &str) -> bool {
        self.attribute(name).is_some()
    }

    /// An attribute, or else its twin such as `delayexpr`, if that is only a string in quotes.
    pub fn constant(&self, name: &str) -> Option<&str> {
        let quoted = || {
            let code = self.attribute(&format!("{name}expr"))?.trim();
            code.strip_prefix(['\'', '"'])?
                .strip_suffix(['\'', '"'])
                .filter(|it| !it.contains(['\'', '"']))
        };
        self.attribute(name).or_else(quoted)
    }

    /// Itself and all that it holds.
    pub fn descendants(&self) -> impl Iterator<Item = &Self> {
        let mut waiting = vec![self];
        std::iter::from_fn(move || {
            waiting.pop().inspect(|element| waiting.extend(&element.children))
        })
    }
}
