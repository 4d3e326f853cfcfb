//! An ontology's assertions, gathered by the entity that they are about.

use std::cell::Cell;

use indexmap::{IndexMap, IndexSet};

use super::syntax::{Kind, Term};
use crate::diagnostic::Span;
use crate::syntax::Text;
use crate::text::table::fold;

/// An index into [`Facts::entities`].
pub(super) type EntityId = usize;

pub(super) struct Entity {
    /// The last part of its IRI.
    pub name: String,
    /// Where it is first mentioned.
    pub span: Span,
    pub classes: Vec<EntityId>,
    pub superclasses: Vec<EntityId>,
    pub properties: Vec<Property>,
}

pub(super) struct Property {
    pub name: String,
    key: String,
    pub value: Object,
    pub span: Span,
    /// Set when it is looked up, so that what the import made no use of can be reported.
    pub is_used: Cell<bool>,
}

pub(super) enum Object {
    Entity(EntityId),
    /// Whether it has a datatype other than a string.
    Literal(Text, bool),
}

#[derive(Default)]
pub(super) struct Facts {
    /// By IRI, in the order of first mention.
    pub entities: IndexMap<String, Entity>,
    /// Axioms that could bear on requirements, and that only a reasoner could follow.
    pub unread: Vec<(String, Span)>,
}

impl Facts {
    pub fn of(axioms: &[Term]) -> Self {
        let mut facts = Self::default();
        for axiom in axioms {
            let Kind::Construct(name, operands) = &axiom.kind else { continue };
            let is_annotation = |term: &&Term| matches!(&term.kind, Kind::Construct(name, _) if name == "Annotation");
            let operands: Vec<_> = operands.iter().skip_while(is_annotation).collect();
            let is_read = match (name.as_str(), operands.as_slice()) {
                ("SubClassOf", [class, parent]) => {
                    facts.link(class, parent, |entity| &mut entity.superclasses)
                }
                ("ClassAssertion", [class, individual]) => {
                    facts.link(individual, class, |entity| &mut entity.classes)
                }
                (
                    "ObjectPropertyAssertion" | "DataPropertyAssertion" | "AnnotationAssertion",
                    [property, subject, value],
                ) => facts.assert(property, subject, value, axiom.span),
                (
                    "Import"
                    | "EquivalentClasses"
                    | "SameIndividual"
                    | "SubObjectPropertyOf"
                    | "InverseObjectProperties"
                    | "DLSafeRule",
                    _,
                ) => None,
                _ => Some(()),
            };
            if is_read.is_none() {
                facts.unread.push((name.clone(), axiom.span));
            }
        }
        facts
    }

    fn entity(&mut self, term: &Term) -> Option<EntityId> {
        let Kind::Iri(iri) = &term.kind else { return None };
        let entry = self.entities.entry(iri.clone());
        let index = entry.index();
        entry.or_insert_with(|| Entity {
            name: local_name(iri).to_owned(),
            span: term.span,
            classes: Vec::new(),
            superclasses: Vec::new(),
            properties: Vec::new(),
        });
        Some(index)
    }

    fn link(
        &mut self,
        from: &Term,
        to: &Term,
        list: fn(&mut Entity) -> &mut Vec<EntityId>,
    ) -> Option<()> {
        let (from, to) = (self.entity(from)?, self.entity(to)?);
        list(&mut self.entities[from]).push(to);
        Some(())
    }

    fn assert(&mut self, property: &Term, subject: &Term, value: &Term, span: Span) -> Option<()> {
        let Kind::Iri(property) = &property.kind else { return None };
        let subject = self.entity(subject)?;
        let value = match &value.kind {
            Kind::Literal(text, is_typed) => {
                Object::Literal(Text::new(text, value.span), *is_typed)
            }
            _ => Object::Entity(self.entity(value)?),
        };
        let name = local_name(property).to_owned();
        let property = Property { key: key(&name), name, value, span, is_used: Cell::new(false) };
        self.entities[subject].properties.push(property);
        Some(())
    }

    /// The values of the properties with these keys, those of an earlier key first.
    pub fn values<'a>(
        &'a self,
        subject: EntityId,
        keys: &'a [&str],
    ) -> impl Iterator<Item = &'a Property> {
        let properties = &self.entities[subject].properties;
        let found = keys
            .iter()
            .flat_map(move |key| properties.iter().filter(move |property| property.key == *key));
        found.inspect(|property| property.is_used.set(true))
    }

    pub fn objects<'a>(
        &'a self,
        subject: EntityId,
        keys: &'a [&str],
    ) -> impl Iterator<Item = EntityId> {
        self.values(subject, keys).filter_map(|property| match property.value {
            Object::Entity(entity) => Some(entity),
            Object::Literal(..) => None,
        })
    }

    pub fn text(&self, subject: EntityId, keys: &[&str]) -> Option<Text> {
        self.values(subject, keys).find_map(|property| match &property.value {
            Object::Literal(text, _) => Some(Text::new(text.text.trim(), text.span)),
            Object::Entity(_) => None,
        })
    }

    /// These classes and all above them.
    pub fn ancestry(&self, classes: &[EntityId]) -> IndexSet<EntityId> {
        let mut found: IndexSet<_> = classes.iter().copied().collect();
        let mut next = 0;
        while let Some(&class) = found.get_index(next) {
            found.extend(&self.entities[class].superclasses);
            next += 1;
        }
        found
    }

    /// For each entity, whether it belongs to a class whose name ends in one of `nouns`.
    pub fn members(&self, nouns: &[&str]) -> Vec<bool> {
        let is_named = |class: &Entity| {
            let name = fold(&class.name);
            nouns.iter().any(|noun| name.trim_end_matches('s').ends_with(noun))
        };
        let mut subclasses = vec![Vec::new(); self.entities.len()];
        for (class, entity) in self.entities.values().enumerate() {
            entity.superclasses.iter().for_each(|&parent| subclasses[parent].push(class));
        }
        let mut is_kind = vec![false; self.entities.len()];
        let mut pending: Vec<_> =
            (0..is_kind.len()).filter(|&class| is_named(&self.entities[class])).collect();
        while let Some(class) = pending.pop() {
            if !std::mem::replace(&mut is_kind[class], true) {
                pending.extend(&subclasses[class]);
            }
        }
        self.entities
            .values()
            .map(|entity| entity.classes.iter().any(|&class| is_kind[class]))
            .collect()
    }
}

fn local_name(iri: &str) -> &str {
    iri.rsplit(['#', '/', ':']).find(|part| !part.is_empty()).unwrap_or("unnamed")
}

/// What a property is known by: `hasRequirementID`, `has_id` and `ID` are all `id`.
fn key(name: &str) -> String {
    let folded = fold(name);
    let bare = folded.strip_prefix("has").or(folded.strip_prefix("is")).unwrap_or(&folded);
    bare.strip_prefix("requirement").filter(|rest| !rest.is_empty()).unwrap_or(bare).to_owned()
}
