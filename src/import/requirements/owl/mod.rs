//! A requirements ontology shaped like that of Tarasov, Tan and Adlemo 2019: classes become tags,
//! and individuals become requirements and actions. `docs/requirement-import.md` has the vocabulary.

mod behaviour;
mod facts;
mod syntax;

use std::collections::BTreeMap;

use indexmap::IndexMap;

use super::{Contents, Entry, LEFT_OUT, first_of, no_requirements};
use crate::diagnostic::{Diagnostic, counted};
use crate::syntax::{Item, Name, Node, identifier};
use crate::text::Input;
use crate::text::names::Names;
use crate::text::table::fold;
use behaviour::Service;
use facts::{EntityId, Facts};

const ID: &[&str] = &["id", "identifier"];
const TEXT: &[&str] = &["text", "description", "statement", "comment"];
const TITLE: &[&str] = &["title", "label"];
const PARENTS: &[&str] = &["refines", "derivedfrom", "parent", "parentrequirement"];
const SERVICE: &[&str] = &["forservice", "service"];
const DEEDS: &[&str] = &["requiresaction", "action"];
/// Classes that say only what kind of thing an individual is.
const PLAIN_CLASSES: [&str; 5] = ["thing", "namedindividual", "requirement", "service", "action"];

pub(super) fn read(input: &mut Input) -> Result<Contents, Diagnostic> {
    let (source, text) = input.text();
    let facts = Facts::of(&syntax::parse(source, &text)?);
    let all = || 0..facts.entities.len();
    let [is_requirement, is_service] =
        [["requirement"], ["service"]].map(|noun| facts.members(&noun));
    let is_requirement = |&entity: &EntityId| {
        is_requirement[entity] || facts.objects(entity, &SERVICE[..1]).next().is_some()
    };
    let requirements: Vec<_> = all().filter(is_requirement).collect();
    if requirements.is_empty() {
        let individuals =
            facts.entities.values().filter(|entity| !entity.classes.is_empty()).count();
        return Err(no_requirements(input)
            .note(format!(
                "it has {}, and none is of a class named `…Requirement`",
                counted(individuals, "individual")
            ))
            .hint("assert each requirement with `ClassAssertion(:Requirement :SRS-1)`"));
    }
    let mut reader = Reader {
        facts: &facts,
        tags: IndexMap::new(),
        services: BTreeMap::new(),
        names: Names::default(),
        warnings: Vec::new(),
    };
    for service in all().filter(|&entity| is_service[entity]) {
        reader.service(service);
    }
    let mut entries: Vec<_> = requirements.iter().map(|&entity| reader.entry(entity)).collect();
    // An action's inputs are known only once all its requirements have been read.
    let actions = reader.actions(&requirements, &mut entries);
    let declarations = reader.tag_declarations().into_iter().chain(actions).collect();
    input.diagnostics.append(&mut reader.warnings);
    input.diagnostics.extend(left_out(&facts));
    Ok(Contents { declarations, entries, ..Contents::default() })
}

struct Reader<'a> {
    facts: &'a Facts,
    /// The classes and required deeds that have become tags.
    tags: IndexMap<EntityId, Name>,
    services: BTreeMap<EntityId, Service>,
    names: Names,
    warnings: Vec<Diagnostic>,
}

/// A name of its own, although IRIs may end alike.
fn name(names: &mut Names, entity: &facts::Entity) -> Name {
    Name::new(names.fresh(identifier(&entity.name, "n")), entity.span)
}

impl Reader<'_> {
    fn id(&self, entity: EntityId) -> Name {
        let own = &self.facts.entities[entity];
        self.facts.text(entity, ID).unwrap_or_else(|| Name::new(&own.name, own.span))
    }

    fn entry(&mut self, entity: EntityId) -> Entry {
        let facts = self.facts;
        let mut entry = Entry::new(self.id(entity), facts.entities[entity].span);
        entry.text = facts.text(entity, TEXT);
        entry.title = facts.text(entity, TITLE).map(|title| title.text);
        for parent in facts.values(entity, PARENTS) {
            entry.parents.push(match &parent.value {
                facts::Object::Entity(parent) => self.id(*parent),
                facts::Object::Literal(id, _) => id.clone(),
            });
        }
        let classes = facts.entities[entity].classes.iter().copied();
        entry.tags = self.tags_for(classes.chain(facts.objects(entity, DEEDS)));
        entry.action =
            facts.objects(entity, SERVICE).next().map(|service| self.service(service).name.clone());
        entry
    }

    fn service(&mut self, entity: EntityId) -> &mut Service {
        let Self { services, names, facts, .. } = self;
        services.entry(entity).or_insert_with(|| Service::new(name(names, &facts.entities[entity])))
    }

    fn tags_for(&mut self, entities: impl IntoIterator<Item = EntityId>) -> Vec<Name> {
        let Self { facts, tags, names, .. } = self;
        let distinct: indexmap::IndexSet<_> = entities.into_iter().collect();
        let telling = distinct.into_iter().filter(|&entity| {
            !PLAIN_CLASSES.contains(&fold(&facts.entities[entity].name).as_str())
        });
        telling
            .map(|entity| {
                tags.entry(entity).or_insert_with(|| name(names, &facts.entities[entity])).clone()
            })
            .collect()
    }

    /// A class's parents are its superclasses, and a required deed's are its classes.
    fn tag_declarations(&mut self) -> Vec<Node<Item>> {
        let mut declarations = Vec::new();
        while let Some((&entity, name)) = self.tags.get_index(declarations.len()) {
            let (name, own) = (name.clone(), &self.facts.entities[entity]);
            let above = own.superclasses.iter().chain(&own.classes).copied();
            let parents = self.tags_for(above.filter(|&parent| parent != entity));
            let doc = self.facts.text(entity, TEXT).map(|text| super::squeeze(&text.text));
            declarations.push(Node { doc, span: name.span, kind: Item::Tag { name, parents } });
        }
        declarations
    }
}

/// A warning for each property and each kind of axiom that the import made no use of.
fn left_out(facts: &Facts) -> Vec<Diagnostic> {
    let mut groups = BTreeMap::<&str, Vec<Diagnostic>>::new();
    let properties = facts.entities.values().flat_map(|entity| &entity.properties);
    for property in properties.filter(|property| {
        !property.is_used.get() && !["label", "comment"].contains(&property.name.as_str())
    }) {
        let warning = LEFT_OUT
            .at(property.span, format!("this assertion of `{}` is left out", property.name));
        groups.entry(&property.name).or_default().push(
            warning.hint("see the manual's page on importing requirements for the vocabulary"),
        );
    }
    for (name, span) in &facts.unread {
        let warning = LEFT_OUT.at(*span, format!("this `{name}` is not followed"));
        groups
            .entry(name)
            .or_default()
            .push(warning.hint("merge the imports and export the inferred assertions first"));
    }
    groups.into_values().filter_map(|warnings| first_of(warnings, "axiom")).collect()
}
