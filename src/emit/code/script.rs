//! A suite as templates see it: every name and expression is already code in the language.
//! Users' templates read these fields, so they may be added to but not renamed.

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use super::expression::fill;
use super::language::Role;
use super::table::Table;
use super::vocabulary::{Member, Scope, Vocabulary, kind};
use crate::model::{ActionId, Comparison, Expression, ObservationId, Place, Printed, Scalar, Term};
use crate::suite::{self, StepKind, spell_ids, with_ids};
use crate::syntax::spell_decimal;

#[derive(Serialize)]
pub(super) struct Test {
    pub name: String,
    pub title: String,
    pub doc: Option<String>,
    pub covers: Vec<String>,
    /// Empty unless the test is a table.
    pub parameters: Vec<Member>,
    /// One, unless the test is a table.
    pub rows: Vec<Row>,
    pub steps: Vec<Step>,
    /// It asks the operator something.
    pub is_manual: bool,
    /// It only walks a graph, so running it would prove nothing.
    pub is_idle: bool,
}

#[derive(Serialize)]
pub(super) struct Row {
    pub id: String,
    /// A hash of the id and of all that the test expects.
    pub fingerprint: String,
    /// Both, for the name under which a runner reports the test.
    pub stamp: String,
    pub name: String,
    pub title: String,
    pub values: Vec<String>,
}

#[derive(Default, Serialize)]
pub(super) struct Step {
    /// `start`, `call`, `edge`, `wait`, `confirm` or `check`.
    pub kind: &'static str,
    /// Names the step, its transition and its requirements.
    pub title: String,
    /// Observations to hold in variables before the step, and after it.
    pub before: Vec<Reading>,
    pub after: Vec<Reading>,
    pub call: Option<Call>,
    pub nanoseconds: i64,
    pub seconds: String,
    pub question: String,
    pub rules: Vec<String>,
    pub checks: Vec<Check>,
    /// Counted from 0. Each part of a long test is small enough for a Java method.
    pub part: usize,
}

impl Step {
    /// More than the bytes that it compiles to.
    fn size(&self) -> usize {
        const STATEMENT: usize = 20;
        let arguments = self.call.iter().flat_map(|call| &call.arguments).map(|it| &it.code);
        let readings = self.before.iter().chain(&self.after).map(|reading| &reading.code);
        let code = arguments.chain(readings).chain(self.checks.iter().map(|check| &check.code));
        2 * STATEMENT + code.chain(&self.rules).map(|code| code.len() + STATEMENT).sum::<usize>()
    }
}

/// Half of what the JVM allows a method.
const PART_SIZE: usize = 32 * 1024;

#[derive(Serialize)]
pub(super) struct Reading {
    pub variable: Member,
    pub code: String,
}

#[derive(Serialize)]
pub(super) struct Call {
    pub name: String,
    /// Holds the outputs, if anything reads them.
    pub variable: Option<String>,
    /// Whether a later step reads the variable.
    pub is_read_later: bool,
    pub result: Option<String>,
    pub arguments: Vec<Argument>,
}

#[derive(Serialize)]
pub(super) struct Argument {
    pub name: String,
    pub code: String,
}

#[derive(Serialize)]
pub(super) struct Check {
    pub code: String,
    /// As the spec would say it, with its requirements.
    pub text: String,
    /// Its requirements as `#A, #B`, or empty.
    pub covers: String,
    /// For `actual == expected`, which most frameworks report better.
    pub equality: Option<Equality>,
}

#[derive(Serialize)]
pub(super) struct Equality {
    pub actual: String,
    pub expected: String,
    pub kind: &'static str,
}

/// `functions` names the tests of one file.
pub(super) fn test(vocabulary: &Vocabulary, table: &Table, functions: &mut Scope) -> Test {
    let (model, pattern) = (vocabulary.model, &table.pattern);
    let mut scope = vocabulary.scope();
    let columns = table.columns.iter().zip(&table.rows[0].1);
    let parameters: Vec<_> = columns
        .map(|(column, value)| vocabulary.member(column, value.scalar(), false, &mut scope))
        .collect();
    let reads = pattern.expressions().flat_map(Expression::places);
    let read_later = reads.filter_map(|place| {
        if let Place::StepOutput { step, .. } = place { Some(step) } else { None }
    });
    let mut writer = Writer {
        vocabulary,
        scope,
        parameters: &parameters,
        read_later: read_later.collect(),
        variables: FxHashMap::default(),
    };

    let mut steps = Vec::new();
    if !pattern.start.is_empty() {
        let mut start = Step { kind: "start", title: "at the start".to_owned(), ..Step::default() };
        writer.add_checks(&mut start, &pattern.start, None);
        steps.push(start);
    }
    steps.extend(pattern.steps.iter().enumerate().map(|(index, step)| writer.step(index, step)));
    let mut size = 0;
    for step in &mut steps {
        step.part = size / PART_SIZE;
        size += step.size();
    }
    let name = functions.fresh(&format!("test {}", pattern.name), Role::Member);
    let row = |(test, values): &(&suite::Test, Vec<_>)| Row {
        id: test.id.clone(),
        fingerprint: test.fingerprint.clone(),
        stamp: test.stamp(),
        name: if values.is_empty() {
            name.clone()
        } else {
            functions.fresh(&format!("test {}", test.name), Role::Member)
        },
        title: test.name.clone(),
        values: values.iter().map(|value| vocabulary.literal(value).text).collect(),
    };
    Test {
        rows: table.rows.iter().map(row).collect(),
        name,
        title: pattern.name.clone(),
        doc: pattern.doc.clone(),
        covers: pattern.covers.iter().map(|&id| model[id].header.name.clone()).collect(),
        is_manual: steps.iter().any(|step| step.kind == "confirm"),
        is_idle: pattern.is_idle(),
        parameters,
        steps,
    }
}

struct Writer<'a> {
    vocabulary: &'a Vocabulary<'a>,
    scope: Scope<'a>,
    parameters: &'a [Member],
    /// The steps whose outputs a later one reads.
    read_later: FxHashSet<usize>,
    /// The variable that holds a step's outputs.
    variables: FxHashMap<usize, String>,
}

impl Writer<'_> {
    fn step(&mut self, index: usize, written: &suite::Step) -> Step {
        let model = self.vocabulary.model;
        let mut step = Step { title: written.title(index, model), ..Step::default() };
        let mut own = None;
        match &written.kind {
            StepKind::Call { action, arguments } => {
                let declared = &self.vocabulary.actions[action.0];
                let argument = |(input, value): (&Member, _)| Argument {
                    name: input.name.clone(),
                    code: self.vocabulary.code(&self.with_reads(value, None, &[])),
                };
                let arguments = declared.inputs.iter().zip(arguments).map(argument).collect();
                let mut reads = written.expect.iter().flat_map(|check| check.condition.places());
                let is_read = self.read_later.contains(&index)
                    || reads.any(|place| matches!(place, Place::Output(_)));
                let variable = is_read.then(|| self.scope.fresh(&declared.written, Role::Member));
                self.variables.extend(variable.clone().map(|variable| (index, variable)));
                step.call = Some(Call {
                    name: declared.name.clone(),
                    variable,
                    is_read_later: self.read_later.contains(&index),
                    result: declared.result.clone(),
                    arguments,
                });
                (step.kind, own) = ("call", Some((index, *action)));
            }
            StepKind::Edge => step.kind = "edge",
            StepKind::Wait(nanoseconds) => {
                let seconds = spell_decimal(*nanoseconds, 9);
                let seconds = seconds.trim_end_matches('0').trim_end_matches('.').to_owned();
                (step.kind, step.nanoseconds, step.seconds) = ("wait", *nanoseconds, seconds);
            }
            StepKind::Confirm(question) => {
                (step.kind, step.question) = ("confirm", question.clone())
            }
            StepKind::Check(rules) => {
                (step.kind, step.rules) =
                    ("check", rules.iter().map(|&rule| model[rule].header.name.clone()).collect());
            }
        }
        self.add_checks(&mut step, &written.expect, own);
        step
    }

    fn add_checks(
        &mut self,
        step: &mut Step,
        checks: &[suite::Check],
        own: Option<(usize, ActionId)>,
    ) {
        let (vocabulary, model) = (self.vocabulary, self.vocabulary.model);
        let mut held: Vec<(Place, String)> = Vec::new();
        for condition in checks.iter().map(|check| &check.condition) {
            let is_repeated = |place| {
                let is_membership = |part: &Expression| {
                    matches!(part.term, Term::InList { .. } | Term::InRange { .. })
                };
                condition.places().filter(|other| *other == place).count() > 1
                    || condition.walk().any(is_membership)
            };
            let must_hold = |id: ObservationId| {
                model[id].declared.scalar == Scalar::String
                    && vocabulary.language.borrow_string != "$0"
            };
            for place in condition.places() {
                let (id, prefix, readings) = match place {
                    _ if held.iter().any(|(known, _)| *known == place) => continue,
                    Place::OldObservation(id) => (id, "old ", &mut step.before),
                    Place::Observation(id) if must_hold(id) || is_repeated(place) => {
                        (id, "", &mut step.after)
                    }
                    _ => continue,
                };
                let name = format!("{prefix}{}", model[id].header.name);
                let variable =
                    vocabulary.member(&name, model[id].declared.scalar, true, &mut self.scope);
                held.push((place, variable.name.clone()));
                let read =
                    Expression::read(place, observe(vocabulary, id), Scalar::Bool, condition.span);
                readings.push(Reading { variable, code: vocabulary.code(&read) });
            }
        }
        for suite::Check { condition, covers, .. } in checks {
            let spelt = rename_reads(condition, &mut |place, name, _| match place {
                Place::Parameter(index) => self.parameters[index].name.clone(),
                _ => name.to_owned(),
            });
            let (condition, covers) =
                (self.with_reads(condition, own, &held), spell_ids(covers, model));
            let equality = match &condition.term {
                Term::Compare(Comparison::Equal, actual, expected) => Some(Equality {
                    actual: vocabulary.code(actual),
                    expected: vocabulary.code(expected),
                    kind: kind(actual.scalar),
                }),
                _ => None,
            };
            step.checks.push(Check {
                code: vocabulary.code(&condition),
                text: with_ids(spelt.spell(model), &covers),
                covers,
                equality,
            });
        }
    }

    /// The expression with each read named by the code that makes it.
    fn with_reads(
        &self,
        expression: &Expression,
        own: Option<(usize, ActionId)>,
        held: &[(Place, String)],
    ) -> Expression {
        let vocabulary = self.vocabulary;
        let output = |(step, action): (usize, ActionId), output: usize| {
            fill(
                vocabulary.language.field,
                &[&self.variables[&step], &vocabulary.actions[action.0].outputs[output].name]
                    .map(Printed::atom),
            )
        };
        rename_reads(expression, &mut |place, name, scalar| {
            let code = match (place, own, held.iter().find(|(known, _)| *known == place)) {
                (_, _, Some((_, variable))) => variable.clone(),
                (Place::Parameter(index), ..) => return self.parameters[index].name.clone(),
                (Place::Observation(id), ..) => observe(vocabulary, id),
                (Place::Output(index), Some(own), _) => output(own, index),
                (Place::StepOutput { step, action, output: index }, ..) => {
                    output((step, action), index)
                }
                _ => unreachable!("a suite does not read `{name}`"),
            };
            if scalar == Scalar::String {
                fill(vocabulary.language.borrow_string, &[Printed::atom(code)])
            } else {
                code
            }
        })
    }
}

fn observe(vocabulary: &Vocabulary, id: ObservationId) -> String {
    fill(vocabulary.language.observe, &[Printed::atom(&vocabulary.observations[id.0].name)])
}

pub(super) fn rename_reads(
    expression: &Expression,
    rename: &mut dyn FnMut(Place, &str, Scalar) -> String,
) -> Expression {
    fn visit(expression: &mut Expression, rename: &mut dyn FnMut(Place, &str, Scalar) -> String) {
        match &mut expression.term {
            Term::Read(place, name) => *name = rename(*place, name, expression.scalar).into(),
            _ => expression.operands_mut().into_iter().for_each(|operand| visit(operand, rename)),
        }
    }
    let mut copy = expression.clone();
    visit(&mut copy, rename);
    copy
}
