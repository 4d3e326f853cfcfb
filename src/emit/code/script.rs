//! A suite as templates see it: every name and expression is already code in the language.
//! Users' templates read these fields, so they may be added to but not renamed.

use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use super::language::Role;
use super::table::{self, Table};
use super::vocabulary::{Member, Scope, Vocabulary, kind};
use crate::model::{ActionId, Comparison, Expression, Place, Printed, Scalar, Term};
use crate::suite::{self, Locator, StepKind, spell_ids, with_ids};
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
    /// It checks nothing, so it must not be reported as passed.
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
    /// For a failure's message, where it tells the report which step failed.
    pub locator: String,
    /// Observations to put in variables before the step.
    pub before: Vec<Reading>,
    /// Held values and observations to put in variables after it.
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
    /// Whether a later step may read the variable.
    pub is_read_later: bool,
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
    pub locator: String,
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
    let columns = table.columns.iter().zip(&table.rows[0].values);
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
        results: FxHashMap::default(),
        held: FxHashMap::default(),
        observed: FxHashMap::default(),
        index: None,
        action: None,
    };

    let mut steps =
        Vec::from_iter((!pattern.start.is_empty()).then(|| writer.start(&pattern.start)));
    steps.extend(pattern.steps.iter().enumerate().map(|(index, step)| writer.step(index, step)));
    let mut size = 0;
    for step in &mut steps {
        step.part = size / PART_SIZE;
        size += step.size();
    }
    let name = functions.fresh(&format!("test {}", pattern.name), Role::Member);
    let row = |table::Row { test, values }: &table::Row| Row {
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
        is_manual: pattern.steps.iter().any(|step| matches!(step.kind, StepKind::Confirm(_))),
        is_idle: pattern.checks_nothing(),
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
    results: FxHashMap<usize, String>,
    /// The variables of the held values so far.
    held: FxHashMap<Place, String>,
    /// The variables that hold observations for the step at hand.
    observed: FxHashMap<Place, String>,
    /// Of the step at hand, unless it is the start.
    index: Option<usize>,
    action: Option<ActionId>,
}

impl Writer<'_> {
    fn start(&mut self, checks: &[suite::Check]) -> Step {
        let mut start = Step { kind: "start", ..self.blank("at the start".to_owned()) };
        self.add_checks(&mut start, checks);
        start
    }

    fn blank(&self, title: String) -> Step {
        Step { title, locator: Locator::Step { step: self.index }.to_string(), ..Step::default() }
    }

    fn step(&mut self, index: usize, written: &suite::Step) -> Step {
        let model = self.vocabulary.model;
        (self.index, self.action) = (Some(index), written.action());
        self.observed.clear();
        let mut step = self.blank(written.title(index, model));
        match &written.kind {
            StepKind::Call { action, arguments } => {
                let declared = &self.vocabulary.actions[action.0];
                let argument = |(input, value): (&Member, _)| Argument {
                    name: input.name.clone(),
                    code: self.code(value),
                };
                let arguments = declared.inputs.iter().zip(arguments).map(argument).collect();
                let mut reads = written.expressions().flat_map(Expression::places);
                let is_read_later = self.read_later.contains(&index);
                let is_read = is_read_later || reads.any(|place| matches!(place, Place::Output(_)));
                let variable = is_read.then(|| self.scope.fresh(&declared.written, Role::Member));
                self.results.extend(variable.clone().map(|variable| (index, variable)));
                let (name, result) = (declared.name.clone(), declared.result.clone());
                step.kind = "call";
                step.call = Some(Call { name, variable, is_read_later, result, arguments });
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
        for (position, suite::Held { name, value }) in written.held.iter().enumerate() {
            let variable = self.vocabulary.member(name, value.scalar, false, &mut self.scope);
            self.held.insert(Place::Held { step: index, index: position }, variable.name.clone());
            step.after.push(Reading { variable, code: self.code(value), is_read_later: true });
        }
        self.add_checks(&mut step, &written.expect);
        step
    }

    fn add_checks(&mut self, step: &mut Step, checks: &[suite::Check]) {
        let model = self.vocabulary.model;
        self.add_observations(step, checks);
        for (check, suite::Check { condition, covers, .. }) in checks.iter().enumerate() {
            let spelt = rename_reads(condition, &mut |place, name| match place {
                Place::Column(index) => self.parameters[index].name.clone(),
                _ => name.to_owned(),
            });
            let equality = match &condition.term {
                Term::Compare(Comparison::Equal, actual, expected) => Some(Equality {
                    actual: self.code(actual),
                    expected: self.code(expected),
                    kind: kind(actual.scalar),
                }),
                _ => None,
            };
            let covers = spell_ids(covers, model);
            step.checks.push(Check {
                code: self.code(condition),
                text: with_ids(spelt.spell(model), &covers),
                covers,
                locator: Locator::Check { step: self.index, check }.to_string(),
                equality,
            });
        }
    }

    /// A step reads an observation once, since a sensor may give another value when asked again.
    fn add_observations(&mut self, step: &mut Step, checks: &[suite::Check]) {
        let (vocabulary, model) = (self.vocabulary, self.vocabulary.model);
        let mut uses = IndexMap::<Place, usize>::new();
        for condition in checks.iter().map(|check| &check.condition) {
            // The code for `in` repeats its subject.
            let is_membership =
                |part: &Expression| matches!(part.term, Term::InList { .. } | Term::InRange { .. });
            let repeats = if condition.walk().any(is_membership) { 2 } else { 1 };
            condition.places().for_each(|place| *uses.entry(place).or_default() += repeats);
        }
        let is_borrowed =
            |scalar| scalar == Scalar::String && vocabulary.language.borrow_string.is_some();
        for (place, count) in uses {
            let (id, prefix, readings) = match place {
                Place::OldObservation(id) => (id, "old ", &mut step.before),
                Place::Observation(id) if count > 1 || is_borrowed(model[id].declared.scalar) => {
                    (id, "", &mut step.after)
                }
                _ => continue,
            };
            let name = format!("{prefix}{}", model[id].header.name);
            let variable =
                vocabulary.member(&name, model[id].declared.scalar, true, &mut self.scope);
            self.observed.insert(place, variable.name.clone());
            let code = vocabulary.observe(id).text;
            readings.push(Reading { variable, code, is_read_later: false });
        }
    }

    fn code(&self, expression: &Expression) -> String {
        self.vocabulary.code(expression, &mut |place, scalar| self.read(place, scalar))
    }

    fn read(&self, place: Place, scalar: Scalar) -> Printed {
        let vocabulary = self.vocabulary;
        let output = |step, action: ActionId, output: usize| {
            let name = &vocabulary.actions[action.0].outputs[output].name;
            vocabulary.field(&self.results[&step], name)
        };
        let returned = match (place, self.index.zip(self.action)) {
            (Place::Column(index), _) => return Printed::atom(&self.parameters[index].name),
            (Place::Held { .. }, _) => return Printed::atom(&self.held[&place]),
            _ if let Some(variable) = self.observed.get(&place) => Printed::atom(variable),
            (Place::Observation(id), _) => vocabulary.observe(id),
            (Place::Output(index), Some((step, action))) => output(step, action, index),
            (Place::StepOutput { step, action, output: index }, _) => output(step, action, index),
            _ => unreachable!("a finished suite does not read {place:?}"),
        };
        vocabulary.borrow(returned, scalar)
    }
}

/// The expression with other words for what it reads.
pub(super) fn rename_reads(
    expression: &Expression,
    rename: &mut dyn FnMut(Place, &str) -> String,
) -> Expression {
    fn visit(expression: &mut Expression, rename: &mut dyn FnMut(Place, &str) -> String) {
        match &mut expression.term {
            Term::Read(place, name) => *name = rename(*place, name).into(),
            _ => expression.operands_mut().into_iter().for_each(|operand| visit(operand, rename)),
        }
    }
    let mut copy = expression.clone();
    visit(&mut copy, rename);
    copy
}
