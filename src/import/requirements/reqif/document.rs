//! What ReqIF files say, with the references to types and definitions resolved.

use indexmap::IndexMap;
use roxmltree::Node;
use rustc_hash::FxHashMap;

use super::super::{MALFORMED, xhtml};
use crate::diagnostic::{Diagnostic, SourceId, Span};
use crate::syntax::Text;
use crate::text::Input;
use crate::text::table::fold;
use crate::text::xml::{self, child};

/// One file, or all those of an archive, since links may lead from one to another.
#[derive(Default)]
pub(super) struct Export {
    pub title: Option<String>,
    /// By identifier.
    pub objects: IndexMap<String, Object>,
    /// The specifications' outlines, each entry before those under it.
    pub outline: Vec<Placement>,
    pub relations: Vec<Relation>,
    /// What the specifications say of themselves, a line each.
    pub remarks: Vec<String>,
    /// The objects that differ from an earlier one with their identifier.
    pub namesakes: Vec<Span>,
}

pub(super) struct Object {
    /// The name of its type.
    pub kind: String,
    pub values: Vec<Attribute>,
    /// The values' names, folded.
    keys: Vec<String>,
    pub span: Span,
}

#[derive(Clone)]
pub(super) struct Attribute {
    /// Empty if the file does not define it.
    pub name: String,
    /// Never blank.
    pub value: Text,
    /// A string or rich text, as against a date, a number or a choice.
    pub is_prose: bool,
}

pub(super) struct Placement {
    pub object: String,
    /// 0 at the top of a specification.
    pub depth: usize,
    /// Which specification it is in.
    pub specification: Span,
    /// What the specification puts before each id.
    pub prefix: String,
    pub span: Span,
}

pub(super) struct Relation {
    pub kind: String,
    pub source: String,
    pub target: String,
    /// Its own attributes, and the name of each group that it is in.
    pub values: Vec<Attribute>,
    pub span: Span,
}

impl Attribute {
    /// Whether it says who changed an object and when, or how a tool draws it.
    pub fn is_bookkeeping(&self) -> bool {
        self.name.starts_with("ReqIF.Foreign") || self.name == "ReqIF.Prefix"
    }

    /// As a line of a comment.
    pub fn remark(&self) -> Option<String> {
        let colon = if self.name.is_empty() { "" } else { ": " };
        (!self.is_bookkeeping()).then(|| format!("{}{colon}{}", self.name, self.value.text))
    }
}

impl Object {
    fn remarks(&self) -> impl Iterator<Item = String> {
        self.values.iter().filter_map(Attribute::remark)
    }

    /// An exchange keeps a deleted object, so that the other side can delete it too.
    pub fn is_deleted(&self) -> bool {
        self.values.iter().any(|Attribute { name, value, .. }| {
            name == "ReqIF.ForeignDeleted" && matches!(&*value.text.to_lowercase(), "true" | "1")
        })
    }

    /// The index of the value with the first of `names` that it has.
    pub fn find(&self, names: &[String]) -> Option<usize> {
        names.iter().find_map(|name| self.keys.iter().position(|key| key == name))
    }
}

impl Export {
    pub fn add(&mut self, input: &mut Input) -> Result<(), Diagnostic> {
        let (source, _) = input.text();
        let document = xml::parse(input.sources, source, MALFORMED)?;
        let root = document.root_element();
        if !root.has_tag_name("REQ-IF") {
            let name = root.tag_name().name();
            return Err(MALFORMED
                .at(xml::tag_span(source, root), "this is not a ReqIF file")
                .here(format!("expected `REQ-IF`, found `{name}`"))
                .hint("export the requirements as ReqIF 1.x"));
        }
        let named = root
            .descendants()
            .filter_map(|node| Some((node.attribute("IDENTIFIER")?, node.attribute("LONG-NAME")?)));
        let mut reader = Reader { source, names: named.collect(), defaults: FxHashMap::default() };
        // What a tool keeps for itself may have any names.
        let parts = root.children().filter(|part| !part.has_tag_name("TOOL-EXTENSIONS"));
        let nodes = parts.flat_map(|part| part.descendants());
        let is_kind = |node: &Node| {
            matches!(node.tag_name().name(), "SPEC-OBJECT-TYPE" | "SPECIFICATION-TYPE")
        };
        for kind in nodes.clone().filter(is_kind) {
            let defaults = inside(kind, "SPEC-ATTRIBUTES").filter_map(|definition| {
                let value = reader.attribute(inside(definition, "DEFAULT-VALUE").next()?);
                let name = reader.name_of(definition.attribute("IDENTIFIER")?).to_owned();
                Some(Attribute { name, ..value })
            });
            let defaults = defaults.collect();
            reader.defaults.insert(kind.attribute("IDENTIFIER").unwrap_or_default(), defaults);
        }
        let mut groups: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for group in nodes.clone().filter(|node| node.has_tag_name("RELATION-GROUP")) {
            let Some(name) = group.attribute("LONG-NAME") else { continue };
            let value = Text::new(name, xml::tag_span(source, group));
            let attribute = Attribute { name: "Group".to_owned(), value, is_prose: false };
            for member in inside(group, "SPEC-RELATIONS").filter_map(|member| member.text()) {
                groups.entry(member.trim()).or_default().push(attribute.clone());
            }
        }
        for node in nodes {
            match node.tag_name().name() {
                "TITLE" => {
                    self.title = self
                        .title
                        .take()
                        .or(node.text().map(str::to_owned))
                        .filter(|title| !title.trim().is_empty())
                }
                "SPEC-OBJECT" => {
                    let identifier = node.attribute("IDENTIFIER").ok_or_else(|| {
                        MALFORMED
                            .at(xml::tag_span(source, node), "this object has no `IDENTIFIER`")
                            .hint("export the file again")
                    })?;
                    let object = reader.object(node);
                    match self.objects.get(identifier) {
                        None => _ = self.objects.insert(identifier.to_owned(), object),
                        Some(first) if first.remarks().eq(object.remarks()) => {}
                        Some(_) => self.namesakes.push(object.span),
                    }
                }
                "SPEC-RELATION" => {
                    let Object { kind, mut values, span, .. } = reader.object(node);
                    values.extend(
                        node.attribute("IDENTIFIER")
                            .and_then(|it| groups.remove(it))
                            .into_iter()
                            .flatten(),
                    );
                    let [source, target] =
                        ["SOURCE", "TARGET"].map(|end| reference(node, end).to_owned());
                    self.relations.push(Relation { kind, source, target, values, span });
                }
                "SPECIFICATION" => {
                    let specification = reader.object(node);
                    let remarks: Vec<_> = specification.remarks().collect();
                    if !remarks.is_empty() {
                        self.remarks.push(format!("Specification. {}", remarks.join("; ")));
                    }
                    self.outline.extend(reader.outline(node, specification));
                }
                _ => {}
            }
        }
        Ok(())
    }
}

/// The elements inside the child called `name`.
fn inside<'a, 'text>(
    node: Node<'a, 'text>,
    name: &str,
) -> impl DoubleEndedIterator<Item = Node<'a, 'text>> + use<'a, 'text> {
    child(node, name).into_iter().flat_map(|list| list.children().filter(Node::is_element))
}

/// The identifier in `<ROLE><…-REF>identifier</…-REF></ROLE>`.
fn reference<'a>(node: Node<'a, '_>, role: &str) -> &'a str {
    inside(node, role).find_map(|reference| reference.text()).unwrap_or_default().trim()
}

struct Reader<'a> {
    source: SourceId,
    /// The long name of each identifier that has one.
    names: FxHashMap<&'a str, &'a str>,
    /// For each type of object, the values of an object that gives none of its own.
    defaults: FxHashMap<&'a str, Vec<Attribute>>,
}

impl<'a> Reader<'a> {
    fn name_of(&self, identifier: &'a str) -> &'a str {
        self.names.get(identifier).copied().unwrap_or(identifier)
    }

    fn object(&self, node: Node<'a, '_>) -> Object {
        let span = xml::tag_span(self.source, node);
        let mut values: Vec<_> =
            inside(node, "VALUES").map(|value| self.attribute(value)).collect();
        for default in self.defaults.get(reference(node, "TYPE")).into_iter().flatten() {
            if values.iter().all(|value| value.name != default.name) {
                values.push(default.clone());
            }
        }
        for (field, name) in [("LONG-NAME", "Name"), ("DESC", "Description")] {
            let value = Text::new(node.attribute(field).unwrap_or_default().trim(), span);
            values.push(Attribute { name: name.to_owned(), value, is_prose: true });
        }
        values.retain(|attribute| !attribute.value.text.is_empty());
        let keys = values.iter().map(|value| fold(&value.name)).collect();
        Object { keys, kind: self.name_of(reference(node, "TYPE")).to_owned(), values, span }
    }

    fn attribute(&self, node: Node<'a, '_>) -> Attribute {
        // A tool that cannot show some formatting, such as struck-out words, keeps the original too.
        let is_simplified = matches!(node.attribute("IS-SIMPLIFIED"), Some("true" | "1"));
        let original = child(node, "THE-ORIGINAL-VALUE").filter(|_| is_simplified);
        let rich = original.or_else(|| child(node, "THE-VALUE"));
        let (text, range) = match (node.attribute_node("THE-VALUE"), rich) {
            (Some(plain), _) => (plain.value().trim().replace("\r\n", "\n"), plain.range_value()),
            (None, Some(rich)) => (xhtml::plain_text(rich), rich.range()),
            (None, None) => {
                let choices = inside(node, "VALUES").filter_map(|choice| choice.text());
                let choices: Vec<_> = choices.map(|choice| self.name_of(choice.trim())).collect();
                (choices.join(", "), node.range())
            }
        };
        // An identifier serves as a name, unless it is one that a tool made up.
        let definition = reference(node, "DEFINITION");
        let is_made_up = definition.bytes().filter(u8::is_ascii_digit).count() > 8;
        let name =
            self.names.get(definition).copied().unwrap_or(if is_made_up { "" } else { definition });
        Attribute {
            name: name.to_owned(),
            value: Text::new(text, Span::new(self.source, range)),
            is_prose: matches!(
                node.tag_name().name(),
                "ATTRIBUTE-VALUE-STRING" | "ATTRIBUTE-VALUE-XHTML"
            ),
        }
    }

    fn outline(&self, node: Node<'a, '_>, specification: Object) -> Vec<Placement> {
        let Object { values, span: specification, .. } = specification;
        let prefix = values.into_iter().find(|value| value.name == "ReqIF.Prefix");
        let prefix = prefix.map(|prefix| prefix.value.text).unwrap_or_default();
        let under = |node, depth| inside(node, "CHILDREN").rev().map(move |entry| (entry, depth));
        let (mut outline, mut pending): (_, Vec<_>) = (Vec::new(), under(node, 0).collect());
        while let Some((entry, depth)) = pending.pop() {
            let (object, span) =
                (reference(entry, "OBJECT").to_owned(), xml::tag_span(self.source, entry));
            outline.push(Placement { object, depth, specification, prefix: prefix.clone(), span });
            pending.extend(under(entry, depth + 1));
        }
        outline
    }
}
