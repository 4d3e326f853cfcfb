//! Suites as JSON: the contract of `docs/schemas/suites.json`. Fields may be added, never renamed or dropped.
//!
//! They are written straight from the suites, since a tree of JSON values takes ten times its text's room.

use serde::ser::{Serialize, SerializeMap, Serializer};
use serde_json::{Value as Json, json};

use super::{FORMAT, value};
use crate::diagnostic::Span;
use crate::model::{
    DataOperation, Expression, Job, Place, Raised, RequirementId, Shape, Term, Value,
};
use crate::options::Word;
use crate::suite::{
    Check, CheckOrigin, Coverage, DecisionRow, DecisionTable, Evidence, Held, Step, StepKind,
    Suite, SuiteKind, Test, Uncovered,
};
use crate::syntax::{Operator, spell_duration};

pub(crate) fn suites<'a>(job: Job<'a>, suites: &'a [Suite]) -> impl Serialize {
    Object(job, suites)
}

/// Something that is written as an object.
trait Fields {
    fn write<M: SerializeMap>(&self, job: Job, object: &mut M) -> Result<(), M::Error>;
}

struct Object<'a, T>(Job<'a>, T);

impl<T: Fields> Serialize for Object<'_, T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut object = serializer.serialize_map(None)?;
        self.1.write(self.0, &mut object)?;
        object.end()
    }
}

struct List<I>(I);

impl<I: Iterator<Item: Serialize> + Clone> Serialize for List<I> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.clone())
    }
}

fn objects<T: Fields>(job: Job, items: impl Iterator<Item = T> + Clone) -> impl Serialize {
    List(items.map(move |item| Object(job, item)))
}

fn ids(job: Job, requirements: &[RequirementId]) -> impl Serialize {
    List(requirements.iter().map(move |&id| &job.model[id].header.name))
}

fn optional<M: SerializeMap>(
    object: &mut M,
    key: &str,
    field: Option<impl Serialize>,
) -> Result<(), M::Error> {
    field.map_or(Ok(()), |field| object.serialize_entry(key, &field))
}

impl Fields for &[Suite] {
    fn write<M: SerializeMap>(&self, job: Job, object: &mut M) -> Result<(), M::Error> {
        object.serialize_entry("format", &FORMAT)?;
        object.serialize_entry("suites", &objects(job, self.iter()))
    }
}

impl Fields for &Suite {
    fn write<M: SerializeMap>(&self, job: Job, object: &mut M) -> Result<(), M::Error> {
        object.serialize_entry("name", &self.header.name)?;
        object.serialize_entry("kind", self.kind.word())?;
        optional(object, "doc", self.header.doc.as_ref())?;
        object.serialize_entry("coverage", &Object(job, &self.coverage))?;
        let score = self.score.as_ref().map(|score| super::strength::score(job.sources, score));
        optional(object, "strength", score)?;
        object.serialize_entry("notes", &self.notes)?;
        if self.kind == SuiteKind::Requirements {
            for (key, of_pairs) in [("mcdc", true), ("values", false)] {
                let own = self.evidence.iter().filter(|each| each.masking.is_some() == of_pairs);
                object.serialize_entry(key, &objects(job, own.map(|each| (each, *self))))?;
            }
            let table = self.decisions.as_ref().map(|table| Object(job, table));
            object.serialize_entry("decision_table", &table)?;
        }
        self.details.iter().try_for_each(|(key, detail)| object.serialize_entry(key, detail))?;
        object.serialize_entry("tests", &objects(job, self.tests.iter()))
    }
}

impl Fields for &Coverage {
    fn write<M: SerializeMap>(&self, job: Job, object: &mut M) -> Result<(), M::Error> {
        object.serialize_entry("criterion", &self.criterion)?;
        object.serialize_entry("goals", &self.goals)?;
        object.serialize_entry("covered", &self.covered)?;
        object.serialize_entry("impossible", &objects(job, self.impossible.iter()))?;
        object.serialize_entry("open", &objects(job, self.open.iter()))?;
        object.serialize_entry("size", &self.size)?;
        object.serialize_entry("lower_bound", &self.lower_bound)
    }
}

impl Fields for &Uncovered {
    fn write<M: SerializeMap>(&self, _: Job, object: &mut M) -> Result<(), M::Error> {
        object.serialize_entry("goal", &self.goal)?;
        object.serialize_entry("reason", &self.reason)?;
        self.waiver.iter().try_for_each(|waiver| object.serialize_entry("waiver", waiver))?;
        object.serialize_entry("count", &self.count)
    }
}

impl Fields for (&Evidence, &Suite) {
    fn write<M: SerializeMap>(&self, job: Job, object: &mut M) -> Result<(), M::Error> {
        let (Evidence { requirement, goal, masking, tests }, suite) = self;
        let tests = tests.map(|test| &suite.tests[test].id);
        object.serialize_entry("requirement", &requirement.map(|id| &job.model[id].header.name))?;
        let Some(masking) = masking else {
            object.serialize_entry("goal", goal)?;
            return object.serialize_entry("test", tests[0]);
        };
        object.serialize_entry("condition", goal)?;
        object.serialize_entry("form", if *masking { "masking" } else { "unique-cause" })?;
        object.serialize_entry("tests", &tests)
    }
}

impl Fields for &DecisionTable {
    fn write<M: SerializeMap>(&self, job: Job, object: &mut M) -> Result<(), M::Error> {
        object.serialize_entry("causes", &objects(job, self.causes.iter()))?;
        object.serialize_entry("effects", &objects(job, self.effects.iter()))
    }
}

impl Fields for &DecisionRow {
    fn write<M: SerializeMap>(&self, job: Job, object: &mut M) -> Result<(), M::Error> {
        let cell = |cell: &Option<bool>| cell.map_or('-', |holds| if holds { 'T' } else { 'F' });
        object.serialize_entry("condition", &self.condition.spell(job.model))?;
        object.serialize_entry("requirements", &ids(job, &self.requirements))?;
        object.serialize_entry("intermediate", &self.intermediate)?;
        object.serialize_entry("cells", &self.cells.iter().map(cell).collect::<String>())
    }
}

impl Fields for &Test {
    fn write<M: SerializeMap>(&self, job: Job, object: &mut M) -> Result<(), M::Error> {
        let Test {
            id,
            fingerprint,
            name,
            doc,
            covers,
            row,
            start,
            steps,
            invalid: _,
            stem: _,
            wording: _,
        } = self;
        object.serialize_entry("id", id)?;
        object.serialize_entry("fingerprint", fingerprint)?;
        object.serialize_entry("name", name)?;
        optional(object, "doc", doc.as_ref())?;
        object.serialize_entry("covers", &ids(job, covers))?;
        optional(object, "row", (!row.is_empty()).then_some(Object(job, &row[..])))?;
        optional(object, "start", (!start.is_empty()).then(|| objects(job, start.iter())))?;
        object.serialize_entry("steps", &objects(job, steps.iter()))
    }
}

impl Fields for &[(String, Value)] {
    fn write<M: SerializeMap>(&self, job: Job, object: &mut M) -> Result<(), M::Error> {
        self.iter().try_for_each(|(of, level)| object.serialize_entry(of, &value(job.model, level)))
    }
}

impl Fields for &Step {
    fn write<M: SerializeMap>(&self, job: Job, object: &mut M) -> Result<(), M::Error> {
        let model = job.model;
        match &self.kind {
            StepKind::Call { action, arguments } => {
                object.serialize_entry("kind", "call")?;
                object.serialize_entry("action", &model[*action].header.name)?;
                let inputs = Inputs(&model[*action].inputs, arguments);
                object.serialize_entry("inputs", &Object(job, inputs))?;
            }
            StepKind::Edge => object.serialize_entry("kind", "edge")?,
            StepKind::Wait(nanoseconds) => {
                object.serialize_entry("kind", "wait")?;
                object.serialize_entry("duration", &spell_duration(*nanoseconds))?;
                object.serialize_entry("nanoseconds", nanoseconds)?;
            }
            StepKind::Confirm(question) => {
                object.serialize_entry("kind", "confirm")?;
                object.serialize_entry("text", question)?;
            }
            StepKind::Check(rules) => {
                object.serialize_entry("kind", "check")?;
                let names = rules.iter().map(|&rule| &model[rule].header.name);
                object.serialize_entry("rules", &List(names))?;
            }
        }
        optional(object, "from", self.movement.as_ref().map(|movement| &movement.from))?;
        optional(object, "to", self.movement.as_ref().map(|movement| &movement.to))?;
        optional(object, "label", self.label.as_ref())?;
        optional(object, "strategy", self.strategy.map(|strategy| &model[strategy].name))?;
        object.serialize_entry("phase", self.phase.word())?;
        let line = (self.span != Span::default()).then(|| job.sources.line(self.span));
        optional(object, "line", line)?;
        object.serialize_entry("covers", &ids(job, &self.covers))?;
        optional(object, "held", (!self.held.is_empty()).then(|| objects(job, self.held.iter())))?;
        object.serialize_entry("expect", &objects(job, self.expect.iter()))
    }
}

struct Inputs<'a>(&'a [crate::model::Port], &'a [Expression]);

impl Fields for Inputs<'_> {
    fn write<M: SerializeMap>(&self, job: Job, object: &mut M) -> Result<(), M::Error> {
        self.0.iter().zip(self.1).try_for_each(|(input, given)| {
            // A record with one of these fields would be taken for something computed.
            let is_plain = |json: &Json| ["ref", "expr"].iter().all(|key| json.get(key).is_none());
            match given.value().map(|constant| value(job.model, constant)).filter(is_plain) {
                Some(constant) => object.serialize_entry(&input.header.name, &constant),
                None => object.serialize_entry(&input.header.name, &Object(job, Computed(given))),
            }
        })
    }
}

/// An argument that only the running test knows.
struct Computed<'a>(&'a Expression);

impl Fields for Computed<'_> {
    fn write<M: SerializeMap>(&self, job: Job, object: &mut M) -> Result<(), M::Error> {
        match self.0.place() {
            Some(place @ Place::StepOutput { .. }) => read(job, place, "", object),
            _ => object.serialize_entry("expr", &Object(job, self.0)),
        }
    }
}

impl Fields for &Check {
    fn write<M: SerializeMap>(&self, job: Job, object: &mut M) -> Result<(), M::Error> {
        object.serialize_entry("text", &self.condition.spell(job.model))?;
        object.serialize_entry("expr", &Object(job, &self.condition))?;
        optional(object, "is_choice", (self.origin == CheckOrigin::Choice).then_some(true))?;
        object.serialize_entry("covers", &ids(job, &self.covers))
    }
}

impl Fields for &Held {
    fn write<M: SerializeMap>(&self, job: Job, object: &mut M) -> Result<(), M::Error> {
        object.serialize_entry("name", &self.name)?;
        object.serialize_entry("text", &self.value.spell(job.model))?;
        object.serialize_entry("expr", &Object(job, &self.value))
    }
}

fn read<M: SerializeMap>(job: Job, place: Place, name: &str, to: &mut M) -> Result<(), M::Error> {
    let model = job.model;
    match place {
        Place::StepOutput { step, action, output } => {
            let output = &model[action].outputs[output].header.name;
            to.serialize_entry("ref", &json!({"step": step, "output": output}))
        }
        Place::Held { step, index } => {
            to.serialize_entry("held", &json!({"step": step, "index": index}))
        }
        Place::Observation(id) => to.serialize_entry("observation", &model[id].header.name),
        Place::OldObservation(id) => to.serialize_entry("old", &model[id].header.name),
        _ => to.serialize_entry("output", name.trim_matches('`')),
    }
}

/// A tree whose every node has a `type`, and is a `value`, something read, or an `op` with `args`.
impl Fields for &Expression {
    fn write<M: SerializeMap>(&self, job: Job, object: &mut M) -> Result<(), M::Error> {
        match &self.term {
            Term::Constant(constant) => {
                object.serialize_entry("value", &value(job.model, constant))?;
            }
            _ if let Some(Raised { exception, holds }) = self.raised(job.model) => {
                let name =
                    exception.map(|it| json!({"value": it.cell(job.model), "type": "String"}));
                let name = Vec::from_iter(name);
                let (op, args) = match holds {
                    true => ("raised", name),
                    false => ("not", vec![json!({"op": "raised", "args": name, "type": "Bool"})]),
                };
                object.serialize_entry("op", op)?;
                object.serialize_entry("args", &args)?;
            }
            Term::Read(place, name) => read(job, *place, name, object)?,
            Term::Member(name) => object.serialize_entry("member", &**name)?,
            Term::Each(each) => {
                object.serialize_entry("op", each.gathering.function().unwrap_or("collect"))?;
                object.serialize_entry("for", &*each.name)?;
                object.serialize_entry("in", &Object(job, &each.source))?;
                optional(object, "where", each.filter.as_ref().map(|it| Object(job, it)).as_ref())?;
                object.serialize_entry("args", &objects(job, each.yields.iter()))?;
            }
            term => {
                let pattern = match term {
                    Term::Matches(_, pattern) => Some(Value::String(pattern.0.as_str().into())),
                    Term::Data(DataOperation::Field(field), record) => Some(Value::String(
                        record[0].field(*field, job.model).header.name.as_str().into(),
                    )),
                    _ => None,
                };
                let pattern = pattern.map(|text| Expression::constant(text, self.span));
                let operands = self.operands();
                object.serialize_entry("op", operator(term))?;
                if let (Term::Data(DataOperation::Build, _), Some(Shape::Record(id))) =
                    (term, self.scalar.shape())
                {
                    let names = job.model[id].fields.iter().map(|field| &field.header.name);
                    object.serialize_entry("fields", &List(names))?;
                }
                object.serialize_entry(
                    "args",
                    &objects(job, operands.iter().copied().chain(&pattern)),
                )?;
            }
        }
        object.serialize_entry("type", &self.scalar.name(job.model))
    }
}

fn operator(term: &Term) -> &'static str {
    match term {
        Term::Logic(logic, ..) => Operator::Logic(*logic).symbol(),
        Term::Compare(comparison, ..) => Operator::Compare(*comparison).symbol(),
        Term::Arithmetic(arithmetic, ..) => Operator::Arithmetic(*arithmetic).symbol(),
        Term::Not(_) => "not",
        Term::Negate(_) => "negate",
        Term::Convert(_) => "convert",
        Term::If(..) => "if",
        Term::InList { negated: false, .. } => "in",
        Term::InList { negated: true, .. } => "not in",
        Term::InRange { negated: false, .. } => "between",
        Term::InRange { negated: true, .. } => "not between",
        Term::Matches(..) => "matches",
        Term::Builtin(builtin, _) => builtin.word(),
        Term::Data(operation, _) => operation.word(),
        Term::Each(_)
        | Term::Member(_)
        | Term::Constant(_)
        | Term::Read(..)
        | Term::Valid(..)
        | Term::Has(_)
        | Term::Error => {
            unreachable!("a suite's expressions are folded, and a leaf has no operator")
        }
    }
}
