//! An ontology's services, parameters, conditions and results as actions and formal requirements.

use indexmap::IndexMap;

use super::super::{Entry, LEFT_OUT, first_of, squeeze};
use super::facts::{EntityId, Facts, Object};
use super::{Reader, SERVICE, TEXT, name};
use crate::diagnostic::{Diagnostic, Span};
use crate::import::build;
use crate::syntax::{
    Action, Clause, Comparison, Expression, Field, Item, Literal, Name, Node, Operator, Type,
    Variant,
};
use crate::text::names::Names;
use crate::text::table::fold;

const PARAMETERS: &[&str] = &["parameter", "inputparameter", "input"];
const CONDITIONS: &[&str] = &["condition"];
const RESULTS: &[&str] = &["result"];
const NEEDS: &[&str] = &["requiresservice", "prerequisite"];
const MINIMUM: &[&str] = &["minvalue", "minimum"];
const MAXIMUM: &[&str] = &["maxvalue", "maximum"];
const CHOICES: &[&str] = &["validvalue", "allowedvalue"];
const DEFAULT: &[&str] = &["defaultvalue"];
const VALUE: &[&str] = &["value"];

#[derive(Clone, Copy)]
enum Test {
    Valid(bool),
    Compare(Comparison),
}

/// The classes of conditions, without the word "condition".
const TESTS: [(&str, Test); 8] = [
    ("inrange", Test::Valid(true)),
    ("outofrange", Test::Valid(false)),
    ("equalto", Test::Compare(Comparison::Equal)),
    ("notequalto", Test::Compare(Comparison::NotEqual)),
    ("lessthan", Test::Compare(Comparison::Less)),
    ("atmost", Test::Compare(Comparison::LessOrEqual)),
    ("greaterthan", Test::Compare(Comparison::Greater)),
    ("atleast", Test::Compare(Comparison::GreaterOrEqual)),
];

pub(super) struct Service {
    pub name: Name,
    inputs: IndexMap<EntityId, Name>,
    input_names: Names,
    has_result: bool,
}

impl Service {
    pub fn new(name: Name) -> Self {
        let mut input_names = Names::default();
        input_names.reserve("result");
        Self { name, inputs: IndexMap::new(), input_names, has_result: false }
    }

    fn input(&mut self, facts: &Facts, parameter: EntityId) -> Expression {
        let name = self
            .inputs
            .entry(parameter)
            .or_insert_with(|| name(&mut self.input_names, &facts.entities[parameter]));
        Expression::name(name.clone())
    }

    /// What a condition says of each of its parameters, or of the requirement's if it names none.
    fn condition(
        &mut self,
        facts: &Facts,
        condition: EntityId,
        requirement: EntityId,
    ) -> Option<Vec<Expression>> {
        let own = &facts.entities[condition];
        let kinds = [condition].into_iter().chain(facts.ancestry(&own.classes));
        let (_, test) = kinds.map(|kind| fold(&facts.entities[kind].name)).find_map(|kind| {
            TESTS.into_iter().find(|(name, _)| kind.trim_end_matches("condition") == *name)
        })?;
        let mut parameters: Vec<_> = facts.objects(condition, PARAMETERS).collect();
        if parameters.is_empty() {
            parameters.extend(facts.objects(requirement, PARAMETERS));
        }
        // Of several parameters, "in range" plainly means all; any other condition might mean any.
        if parameters.is_empty() || (parameters.len() > 1 && !matches!(test, Test::Valid(true))) {
            return None;
        }
        let each = parameters.into_iter().map(|parameter| {
            let input = self.input(facts, parameter);
            Some(match test {
                Test::Compare(comparison) => Expression::binary(
                    Operator::Compare(comparison),
                    input,
                    values(facts, condition, VALUE).next()?,
                ),
                Test::Valid(holds) => {
                    domain(facts, parameter)?;
                    let valid = build::call("valid", vec![input], own.span);
                    if holds { valid } else { build::not(valid, own.span) }
                }
            })
        });
        each.collect()
    }
}

impl Reader<'_> {
    /// Gives the entries their formal parts, and returns the actions and the enum of their results.
    pub(super) fn actions(
        &mut self,
        requirements: &[EntityId],
        entries: &mut [Entry],
    ) -> Vec<Node<Item>> {
        let facts = self.facts;
        let mut pending: Vec<_> = self.services.keys().copied().collect();
        while let Some(entity) = pending.pop() {
            for parameter in facts.objects(entity, PARAMETERS) {
                self.service(entity).input(facts, parameter);
            }
            for needed in facts.objects(entity, NEEDS) {
                pending.extend(Some(needed).filter(|needed| !self.services.contains_key(needed)));
                self.service(needed);
            }
        }
        let (mut results, mut informal) = (IndexMap::new(), Vec::new());
        for (&requirement, entry) in requirements.iter().zip(entries) {
            match self.formal_part(requirement, &mut results) {
                Ok(clauses) => entry.clauses = clauses,
                Err(warning) => informal.push(warning),
            }
        }
        self.warnings.extend(first_of(informal, "requirement"));
        let mut items = Vec::new();
        let outcome = results
            .first()
            .map(|(_, first): (_, &Name)| Name::new(self.names.fresh("Result"), first.span));
        if let Some(name) = outcome.clone() {
            let variant = |name: Name| Node {
                doc: None,
                span: name.span,
                kind: Variant { name, code: None },
            };
            let (span, variants) = (name.span, results.into_values().map(variant).collect());
            items.push(Node::new(Item::Enum { name, variants }, span));
        }
        for entity in self.services.keys().copied().collect::<Vec<_>>() {
            items.push(self.action(entity, outcome.as_ref()));
        }
        items
    }

    /// All of it or none: a `then` without part of its `when` would demand too much.
    fn formal_part(
        &mut self,
        requirement: EntityId,
        results: &mut IndexMap<EntityId, Name>,
    ) -> Result<Vec<Node<Clause>>, Diagnostic> {
        let facts = self.facts;
        let Some(service) = facts.objects(requirement, SERVICE).next() else {
            return Ok(Vec::new());
        };
        let informal = |span: Span, problem: String| {
            LEFT_OUT.at(span, problem).note(format!(
                "`{}` is imported with no formal part",
                facts.entities[requirement].name
            ))
        };
        for parameter in facts.objects(requirement, PARAMETERS) {
            self.service(service).input(facts, parameter);
        }
        let mut conditions = Vec::new();
        for property in facts.values(requirement, CONDITIONS) {
            let understood = match property.value {
                Object::Entity(condition) => {
                    self.service(service).condition(facts, condition, requirement)
                }
                Object::Literal(..) => None,
            };
            conditions.extend(understood.ok_or_else(|| {
                informal(property.span, "this condition is not understood".to_owned())
                    .hint("give it a class such as `OutOfRange`, and one parameter with `hasMinValue` and `hasMaxValue`")
            })?);
        }
        let span = facts.entities[requirement].span;
        let result = match facts.objects(requirement, RESULTS).collect::<Vec<_>>()[..] {
            [] if conditions.is_empty() => return Ok(Vec::new()),
            [result] if conditions.len() < Expression::DEEPEST as usize / 2 => result,
            _ => {
                let problem = "this requirement does not have exactly one result".to_owned();
                return Err(informal(span, problem)
                    .hint("name the value that its service returns with `hasResult`"));
            }
        };
        self.service(service).has_result = true;
        let variant =
            results.entry(result).or_insert_with(|| name(&mut self.names, &facts.entities[result]));
        let then = build::equals(build::name("result", span), Expression::name(variant.clone()));
        let when = build::all(conditions);
        Ok(when
            .map(Clause::When)
            .into_iter()
            .chain([Clause::Then(then)])
            .map(|clause| Node::new(clause, span))
            .collect())
    }

    fn action(&mut self, entity: EntityId, outcome: Option<&Name>) -> Node<Item> {
        let facts = self.facts;
        let tags = self.tags_for(facts.entities[entity].classes.iter().copied());
        let service = &self.services[&entity];
        let field = |name: &Name, declared, value| {
            Node::new(Field { name: name.clone(), declared, value }, name.span)
        };
        let inputs = service.inputs.iter().map(|(&parameter, name)| {
            let declared =
                domain(facts, parameter).unwrap_or(Type::Named(Name::new("Int", name.span)));
            field(name, declared, values(facts, parameter, DEFAULT).next())
        });
        let outputs = outcome.filter(|_| service.has_result).map(|outcome| {
            field(&Name::new("result", outcome.span), Type::Named(outcome.clone()), None)
        });
        let action = Action {
            raises: Vec::new(),
            period: None,
            name: service.name.clone(),
            inputs: inputs.collect(),
            outputs: outputs.into_iter().collect(),
            tags,
            needs: facts
                .objects(entity, NEEDS)
                .map(|needed| self.services[&needed].name.clone())
                .collect(),
            requires: Vec::new(),
        };
        let doc = facts.text(entity, TEXT).map(|text| squeeze(&text.text));
        Node { doc, span: service.name.span, kind: Item::Action(action) }
    }
}

/// The values that a parameter may take, if the ontology says.
fn domain(facts: &Facts, parameter: EntityId) -> Option<Type> {
    let end = |keys| values(facts, parameter, keys).next().map(Box::new);
    let values: Vec<_> = values(facts, parameter, CHOICES).collect();
    match values.first() {
        Some(first) => Some(Type::List { span: first.span, values }),
        None => Some(Type::Range { low: end(MINIMUM)?, high: end(MAXIMUM)?, step: None }),
    }
}

/// An individual stands for its name, and a literal for its number or truth if it can.
fn values<'a>(
    facts: &'a Facts,
    subject: EntityId,
    keys: &'a [&str],
) -> impl Iterator<Item = Expression> {
    facts.values(subject, keys).map(|property| {
        let literal = match &property.value {
            Object::Entity(entity) => Literal::String(facts.entities[*entity].name.clone()),
            Object::Literal(text, is_typed) => {
                let word = text.text.trim();
                let truth = word.parse().ok().filter(|_| *is_typed).map(Literal::Bool);
                let real =
                    word.parse().ok().filter(|number: &f64| number.is_finite()).map(Literal::Float);
                word.parse()
                    .ok()
                    .map(Literal::Int)
                    .or(real)
                    .or(truth)
                    .unwrap_or_else(|| Literal::String(text.text.clone()))
            }
        };
        Expression::literal(literal, property.span)
    })
}
