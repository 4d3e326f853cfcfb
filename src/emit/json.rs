//! Suites as JSON: the contract of `docs/schemas/suites.json`. Fields may be added, never renamed or dropped.

use serde_json::{Map, Value as Json, json};

use crate::diagnostic::Span;
pub(crate) use crate::model::json::value;
use crate::model::{Expression, Job, Model, Place, RequirementId, Term};
use crate::options::Word;
use crate::suite::{Check, Coverage, Step, StepKind, Suite, Test, Uncovered};
use crate::syntax::{Operator, spell_duration};

pub(crate) const FORMAT: u32 = 1;

/// Indented, with a final line end.
pub(crate) fn pretty(json: &Json) -> String {
    format!("{json:#}\n")
}

pub(crate) fn suites(job: Job, suites: &[Suite]) -> Json {
    json!({"format": FORMAT, "suites": suites.iter().map(|each| suite(job, each)).collect::<Json>()})
}

pub(crate) fn suite(job: Job, suite: &Suite) -> Json {
    let mut object = Map::new();
    object.insert("name".into(), suite.header.name.as_str().into());
    object.insert("kind".into(), suite.kind.word().into());
    optional(&mut object, "doc", suite.header.doc.as_deref());
    object.insert("coverage".into(), coverage(&suite.coverage));
    object.insert("notes".into(), suite.notes.as_slice().into());
    object.extend(suite.details.clone());
    object.insert("tests".into(), suite.tests.iter().map(|each| test(job, each)).collect());
    object.into()
}

fn optional(object: &mut Map<String, Json>, key: &str, value: Option<impl Into<Json>>) {
    object.extend(value.map(|value| (key.to_owned(), value.into())));
}

fn coverage(coverage: &Coverage) -> Json {
    let uncovered = |goals: &[Uncovered]| -> Json {
        goals
            .iter()
            .map(|each| json!({"goal": each.goal, "reason": each.reason, "count": each.count}))
            .collect()
    };
    json!({
        "criterion": coverage.criterion,
        "goals": coverage.goals,
        "covered": coverage.covered,
        "impossible": uncovered(&coverage.impossible),
        "open": uncovered(&coverage.open),
        "size": coverage.size,
        "lower_bound": coverage.lower_bound,
    })
}

fn test(job: Job, test: &Test) -> Json {
    let model = job.model;
    let mut object = Map::new();
    object.insert("id".into(), test.id.as_str().into());
    object.insert("name".into(), test.name.as_str().into());
    optional(&mut object, "doc", test.doc.as_deref());
    object.insert("covers".into(), ids(model, &test.covers));
    let row = test.row.iter().map(|(factor, level)| (factor.clone(), value(model, level)));
    optional(&mut object, "row", (!test.row.is_empty()).then(|| row.collect::<Map<_, _>>()));
    optional(&mut object, "start", (!test.start.is_empty()).then(|| checks(model, &test.start)));
    object.insert("steps".into(), test.steps.iter().map(|each| step(job, each)).collect());
    object.into()
}

fn step(job: Job, step: &Step) -> Json {
    let model = job.model;
    let Json::Object(mut object) = (match &step.kind {
        StepKind::Call { action, arguments } => {
            let inputs = model[*action].inputs.iter().zip(arguments);
            let inputs =
                inputs.map(|(input, given)| (input.header.name.clone(), argument(model, given)));
            json!({"kind": "call", "action": model[*action].header.name, "inputs": inputs.collect::<Map<_, _>>()})
        }
        StepKind::Edge => json!({"kind": "edge"}),
        StepKind::Wait(nanoseconds) => {
            json!({"kind": "wait", "duration": spell_duration(*nanoseconds), "nanoseconds": nanoseconds})
        }
        StepKind::Confirm(question) => json!({"kind": "confirm", "text": question}),
        StepKind::Check(rules) => {
            json!({"kind": "check", "rules": rules.iter().map(|&rule| model[rule].header.name.as_str()).collect::<Json>()})
        }
    }) else {
        unreachable!("each arm is an object")
    };
    optional(&mut object, "from", step.movement.as_ref().map(|movement| movement.from.as_str()));
    optional(&mut object, "to", step.movement.as_ref().map(|movement| movement.to.as_str()));
    optional(&mut object, "label", step.label.as_deref());
    optional(&mut object, "strategy", step.strategy.map(|strategy| model[strategy].name.as_str()));
    object.insert("phase".into(), step.phase.word().into());
    optional(
        &mut object,
        "line",
        (step.span != Span::default()).then(|| job.sources.line(step.span)),
    );
    object.insert("covers".into(), ids(model, &step.covers));
    object.insert("expect".into(), checks(model, &step.expect));
    object.into()
}

pub(crate) fn ids(model: &Model, requirements: &[RequirementId]) -> Json {
    requirements.iter().map(|&id| model[id].header.name.as_str()).collect()
}

fn checks(model: &Model, checks: &[Check]) -> Json {
    let check = |Check { condition, covers }: &Check| json!({"text": condition.spell(model), "expr": expression(model, condition), "covers": ids(model, covers)});
    checks.iter().map(check).collect()
}

fn argument(model: &Model, given: &Expression) -> Json {
    match (given.value(), given.place()) {
        (Some(constant), _) => value(model, constant),
        (_, Some(place)) => Json::Object(read(model, place, "")),
        _ => json!({"expr": expression(model, given)}),
    }
}

fn read(model: &Model, place: Place, name: &str) -> Map<String, Json> {
    let (key, json) = match place {
        Place::StepOutput { step, action, output } => {
            ("ref", json!({"step": step, "output": model[action].outputs[output].header.name}))
        }
        Place::Observation(id) => ("observation", model[id].header.name.as_str().into()),
        Place::OldObservation(id) => ("old", model[id].header.name.as_str().into()),
        _ => ("output", name.trim_matches('`').into()),
    };
    Map::from_iter([(key.to_owned(), json)])
}

/// A tree whose every node has a `type`, and is a `value`, something read, or an `op` with `args`.
fn expression(model: &Model, written: &Expression) -> Json {
    let mut operands: Vec<_> =
        written.operands().into_iter().map(|operand| expression(model, operand)).collect();
    let membership = |negated, plain, opposite| if negated { opposite } else { plain };
    let mut node = Map::new();
    let operator = match &written.term {
        Term::Constant(constant) => {
            node.insert("value".into(), value(model, constant));
            None
        }
        Term::Read(place, name) => {
            node = read(model, *place, name);
            None
        }
        Term::Logic(logic, ..) => Some(Operator::Logic(*logic).symbol()),
        Term::Compare(comparison, ..) => Some(Operator::Compare(*comparison).symbol()),
        Term::Arithmetic(arithmetic, ..) => Some(Operator::Arithmetic(*arithmetic).symbol()),
        Term::Not(_) => Some("not"),
        Term::Negate(_) => Some("negate"),
        Term::Convert(_) => Some("convert"),
        Term::If(..) => Some("if"),
        Term::InList { negated, .. } => Some(membership(*negated, "in", "not in")),
        Term::InRange { negated, .. } => Some(membership(*negated, "between", "not between")),
        Term::Matches(_, pattern) => {
            operands.push(json!({"value": pattern.0.as_str(), "type": "String"}));
            Some("matches")
        }
        Term::Builtin(builtin, _) => Some(builtin.word()),
        Term::Valid(..) | Term::Has(_) | Term::Error => {
            unreachable!("a suite's expressions are folded")
        }
    };
    if let Some(operator) = operator {
        node.insert("op".into(), operator.into());
        node.insert("args".into(), operands.into());
    }
    node.insert("type".into(), written.scalar.name(model).into());
    node.into()
}
