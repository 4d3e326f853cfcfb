//! A suite as templates see it: every name and expression is already code in the language.
//! Users' templates read these fields, so they may be added to but not renamed.

use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use super::expression::{Code, Locals, Read, Variable};
use super::language::Role;
use super::layout::Layout;
use super::repeat::Loop;
use super::table::{self, Table};
use super::vocabulary::{Member, Scope, Vocabulary};
use crate::model::{ActionId, Comparison, Expression, Place, Printed, Scalar, Term};
use crate::suite::{self, Locator, Passage, StepKind, spell_ids, with_ids};
use crate::syntax::spell_decimal;

#[derive(Serialize)]
pub(super) struct Test {
    pub name: String,
    pub title: String,
    pub doc: Option<String>,
    pub covers: Vec<String>,
    /// For the name under which a runner reports it: what those requirements say today.
    pub wording: Option<String>,
    /// Empty unless the test is a table.
    pub parameters: Vec<Member>,
    /// One, unless the test is a table.
    pub rows: Vec<Row>,
    /// How many rows a Java method holds.
    pub rows_per_part: usize,
    pub steps: Vec<Step>,
    /// It asks the operator something.
    pub is_manual: bool,
    /// It is inconclusive unless the system chooses as planned.
    pub depends_on_choice: bool,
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
    /// `start`, `call`, `edge`, `wait`, `confirm`, `check` or `repeat`.
    pub kind: &'static str,
    pub repeat: Option<Loop>,
    /// In a loop, code for its number in this round. Its texts then have that of the last round.
    pub number: Option<String>,
    /// Code for a string of its title and its locator.
    pub heading: String,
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
    fn size(&self, has_data: bool) -> usize {
        if let Some(repeat) = &self.repeat {
            // Each message in a loop is put together.
            let size = |step: &Self| step.size(has_data) + STATEMENT * (1 + step.checks.len());
            return repeat.overhead() + repeat.steps.iter().map(size).sum::<usize>();
        }
        let arguments = self.call.iter().flat_map(|call| &call.arguments).map(|it| &it.code);
        let readings = self.before.iter().chain(&self.after).map(|reading| &reading.code);
        let code = arguments.chain(readings).chain(self.checks.iter().map(|check| &check.code));
        2 * STATEMENT + code.chain(&self.rules).map(|code| size(code, has_data)).sum::<usize>()
    }
}

const STATEMENT: usize = 20;

/// More than the bytes that a piece of code compiles to. Each member of a literal takes several.
fn size(code: &str, has_data: bool) -> usize {
    const MEMBER: usize = 8;
    STATEMENT + code.len() + if has_data { MEMBER * code.matches(',').count() } else { 0 }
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
    /// The variable's type.
    pub result: Option<String>,
    /// Whether the action declares exceptions, so that the variable tells how the call ended.
    pub may_raise: bool,
    pub has_outputs: bool,
    pub arguments: Vec<Argument>,
}

#[derive(Serialize)]
pub(super) struct Argument {
    pub name: String,
    pub code: String,
}

#[derive(Serialize)]
pub(super) struct Check {
    /// Among its step's, counted from 0.
    pub index: usize,
    pub code: String,
    /// As the spec would say it, with its requirements.
    pub text: String,
    /// Its requirements as `#A, #B`, or empty.
    pub covers: String,
    pub locator: String,
    /// If it is of what the system chose, why the test is inconclusive where it does not hold.
    pub inconclusive: Option<String>,
    /// For `actual == expected`, which most frameworks report better.
    pub equality: Option<Equality>,
    /// In its place for two structures, which no framework compares as the spec does.
    pub comparison: Option<Structures>,
}

#[derive(Serialize)]
pub(super) struct Structures {
    pub actual: String,
    pub expected: String,
    pub r#type: String,
    /// What the spec calls `actual`.
    pub subject: String,
    /// The check's requirements and its locator.
    pub blame: String,
}

#[derive(Serialize)]
pub(super) struct Equality {
    pub actual: String,
    pub expected: String,
    pub kind: &'static str,
}

/// `functions` names the tests of one file.
pub(super) fn test(
    vocabulary: &Vocabulary,
    table: &Table,
    passages: &[Passage],
    functions: &mut Scope,
) -> Test {
    let (model, pattern) = (vocabulary.model, &table.pattern);
    let is_bare = pattern.is_bare_row();
    let mut locals = vocabulary.locals();
    if passages.len() < pattern.steps.len() {
        // Python's loops call it.
        locals.scope.reserve("range");
    }
    let scope = if is_bare { &mut vocabulary.scope() } else { &mut locals.scope };
    let columns = table.columns.iter().zip(column_layouts(vocabulary, table));
    let parameters: Vec<_> =
        columns.map(|(column, layout)| vocabulary.member(column, layout, false, scope)).collect();
    let reads = pattern.expressions().flat_map(Expression::places);
    let read_later = reads.filter_map(|place| {
        if let Place::StepOutput { step, .. } = place { Some(step) } else { None }
    });
    let mut writer = Writer {
        vocabulary,
        locals,
        read_later: read_later.collect(),
        counter: None,
        places: Places { columns: parameters.clone(), ..Places::default() },
    };

    let mut steps =
        Vec::from_iter((!pattern.start.is_empty()).then(|| writer.start(&pattern.start)));
    steps.extend(passages.iter().map(|passage| match passage {
        Passage::Step(index) => writer.step(*index, &pattern.steps[*index], None),
        Passage::Repeat(repeat) => writer.repeat(repeat),
    }));
    let mut so_far = 0;
    for step in &mut steps {
        step.part = so_far / PART_SIZE;
        so_far += step.size(vocabulary.has_data);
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
        values: (values.iter().zip(&parameters))
            .map(|(value, Member { layout, .. })| match is_bare {
                true => vocabulary.initializer(value, layout).text,
                false => vocabulary.constant(value, layout).text,
            })
            .collect(),
    };
    let rows: Vec<_> = table.rows.iter().map(row).collect();
    let cells = |row: &Row| row.values.iter().map(|cell| size(cell, true)).sum::<usize>();
    let largest = rows.iter().map(cells).max().filter(|_| vocabulary.has_data).unwrap_or(0);
    Test {
        rows,
        rows_per_part: 1 + (2000 / (parameters.len() + 2)).min(PART_SIZE / largest.max(1) / 2),
        name,
        title: pattern.name.clone(),
        doc: pattern.doc.clone(),
        covers: pattern.covers.iter().map(|&id| model[id].header.name.clone()).collect(),
        wording: pattern.wording.clone(),
        is_manual: pattern.steps.iter().any(|step| matches!(step.kind, StepKind::Confirm(_))),
        depends_on_choice: pattern.depends_on_choice(),
        is_idle: pattern.checks_nothing(),
        parameters,
        steps,
    }
}

/// A column that is a whole argument, or a factor with no action, is as its type declares it.
fn column_layouts(vocabulary: &Vocabulary, table: &Table) -> Vec<Layout> {
    let values = table.rows[0].values.iter();
    let mut layouts: Vec<_> = values.map(|value| vocabulary.natural(value.scalar())).collect();
    for (layout, factor) in layouts.iter_mut().zip(table.factors) {
        *layout = vocabulary.declared(&factor.declared);
    }
    for step in &table.pattern.steps {
        let StepKind::Call { action, arguments } = &step.kind else { continue };
        for (input, argument) in vocabulary.actions[action.0].inputs.iter().zip(arguments) {
            if let Some(Place::Column(index)) = argument.place() {
                layouts[index] = input.layout.clone();
            }
        }
    }
    layouts
}

pub(super) struct Writer<'a, 'v> {
    pub vocabulary: &'a Vocabulary<'v>,
    pub locals: Locals<'v>,
    /// The steps whose outputs a later one reads.
    pub read_later: FxHashSet<usize>,
    /// The variable that the test's loops count with.
    pub counter: Option<String>,
    pub places: Places,
}

/// What the step at hand can read.
#[derive(Default)]
pub(super) struct Places {
    /// A table's parameters, or the numbers that change in a loop.
    pub columns: Vec<Member>,
    /// The variable that holds a step's outputs.
    pub results: FxHashMap<usize, Variable>,
    /// The variables of the held values so far.
    pub held: FxHashMap<Place, Member>,
    /// The variables that hold observations for the step at hand.
    observed: FxHashMap<Place, Member>,
    /// Of the step at hand, unless it is the start.
    index: Option<usize>,
    action: Option<ActionId>,
}

impl<'v> Writer<'_, 'v> {
    fn start(&mut self, checks: &[suite::Check]) -> Step {
        let mut start = Step { kind: "start", ..self.blank("at the start".to_owned()) };
        self.add_checks(&mut start, checks);
        start
    }

    fn blank(&self, title: String) -> Step {
        let locator = Locator::Step { step: self.places.index }.to_string();
        let heading = self.vocabulary.language.string(&format!("{title} {locator}"));
        Step { title, locator, heading, ..Step::default() }
    }

    /// In a loop, `number` is code for the step's number.
    pub fn step(&mut self, index: usize, written: &suite::Step, number: Option<String>) -> Step {
        let (vocabulary, model) = (self.vocabulary, self.vocabulary.model);
        (self.places.index, self.places.action) = (Some(index), written.action());
        self.places.observed.clear();
        let mut step = self.blank(written.title(index, model));
        if let Some(number) = number {
            let (language, [open, close]) = (vocabulary.language, Locator::around_step(None));
            let texts = ["step ", &format!(": {} {open}", written.summary(model)), &close];
            step.heading = (language.loops.numbered)(language, &texts, &number);
            step.number = Some(number);
        }
        match &written.kind {
            StepKind::Call { action, arguments } => {
                let declared = &vocabulary.actions[action.0];
                let argument = |(input, value): (&Member, _)| Argument {
                    name: input.name.clone(),
                    code: self.code(|code| code.owned(value, &input.layout)).text,
                };
                let arguments = declared.inputs.iter().zip(arguments).map(argument).collect();
                let mut reads = written.expressions().flat_map(Expression::places);
                let is_read_later = self.read_later.contains(&index);
                let is_read = is_read_later || reads.any(|place| matches!(place, Place::Output(_)));
                let variable =
                    is_read.then(|| self.locals.scope.fresh(&declared.written, Role::Member));
                let result = declared.attempt.clone().or(declared.result.clone());
                let holder = variable.clone().zip(result.clone());
                self.places
                    .results
                    .extend(holder.map(|(name, r#type)| (index, Variable { name, r#type })));
                step.kind = "call";
                step.call = Some(Call {
                    name: declared.name.clone(),
                    may_raise: declared.attempt.is_some(),
                    has_outputs: declared.result.is_some(),
                    variable,
                    is_read_later,
                    result,
                    arguments,
                });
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
            let variable = vocabulary.member(
                name,
                vocabulary.natural(value.scalar),
                false,
                &mut self.locals.scope,
            );
            self.places.held.insert(Place::Held { step: index, index: position }, variable.clone());
            let code = self.code(|code| code.owned(value, &variable.layout)).text;
            step.after.push(Reading { variable, code, is_read_later: true });
        }
        self.add_checks(&mut step, &written.expect);
        step
    }

    fn add_checks(&mut self, step: &mut Step, checks: &[suite::Check]) {
        let model = self.vocabulary.model;
        self.add_observations(step, checks);
        for (check, suite::Check { condition, covers, origin }) in checks.iter().enumerate() {
            let spelt = rename_reads(condition, &mut |place, name| match place {
                Place::Column(index) => self.places.columns[index].name.clone(),
                _ => name.to_owned(),
            });
            let covers = spell_ids(covers, model);
            let locator = Locator::Check { step: self.places.index, check }.to_string();
            let comparison = compared(condition).zip(compared(&spelt)).map(|(sides, spelt)| {
                let (layout, [actual, expected]) = self.code(|code| code.alike(sides[0], sides[1]));
                Structures {
                    actual: actual.text,
                    expected: expected.text,
                    r#type: self.vocabulary.type_name(&layout, false),
                    subject: spelt[0].spell(model),
                    blame: format!("{} {locator}", with_ids(String::new(), &covers))
                        .trim()
                        .to_owned(),
                }
            });
            let equality = match &condition.term {
                Term::Compare(Comparison::Equal, actual, expected) if comparison.is_none() => {
                    Some(Equality {
                        actual: self.code(|code| code.print(actual)).text,
                        expected: self.code(|code| code.print(expected)).text,
                        kind: self.vocabulary.natural(actual.scalar).kind.word(),
                    })
                }
                _ => None,
            };
            let inconclusive = (*origin == suite::CheckOrigin::Choice).then(|| {
                let spelt = spelt.spell(model);
                format!("inconclusive: the system chose another allowed reply than {spelt} [tspec inconclusive]")
            });
            step.checks.push(Check {
                inconclusive,
                index: check,
                code: self.code(|code| code.print(condition)).text,
                text: with_ids(spelt.spell(model), &covers),
                covers,
                locator,
                equality,
                comparison,
            });
        }
    }

    /// A step reads an observation once, since a sensor may give another value when asked again.
    fn add_observations(&mut self, step: &mut Step, checks: &[suite::Check]) {
        let (vocabulary, model) = (self.vocabulary, self.vocabulary.model);
        let mut uses = IndexMap::<Place, usize>::new();
        for condition in checks.iter().map(|check| &check.condition) {
            // The code for `in` repeats its subject, as that for a structure may repeat any part.
            let may_repeat = |part: &Expression| {
                matches!(part.term, Term::InList { .. } | Term::InRange { .. })
                    || part.scalar.shape().is_some()
            };
            let repeats = if condition.walk().any(may_repeat) { 2 } else { 1 };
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
            let variable = vocabulary.member(
                &name,
                vocabulary.observations[id.0].layout.clone(),
                true,
                &mut self.locals.scope,
            );
            self.places.observed.insert(place, variable.clone());
            let code = vocabulary.observe(id).text;
            readings.push(Reading { variable, code, is_read_later: false });
        }
    }

    fn code<T>(&mut self, write: impl FnOnce(&mut Code<'_, 'v>) -> T) -> T {
        let read = |place, _| self.places.read(self.vocabulary, place);
        write(&mut Code::new(self.vocabulary, &mut self.locals, &read))
    }
}

impl Places {
    fn read(&self, vocabulary: &Vocabulary, place: Place) -> Read {
        let variable = |member: &Member| Read {
            printed: Printed::atom(&member.name),
            layout: member.layout.clone(),
            variable: Some(Variable {
                name: member.name.clone(),
                r#type: member.described.r#type.clone(),
            }),
        };
        let borrowed =
            |read: Read| Read { printed: vocabulary.borrow(read.printed, &read.layout), ..read };
        let output = |step, action: ActionId, output: usize| {
            let holder: &Variable = &self.results[&step];
            let (printed, layout) =
                vocabulary.output(&holder.name, &vocabulary.actions[action.0], output);
            Read { printed, layout, variable: Some(holder.clone()) }
        };
        match (place, self.index.zip(self.action)) {
            (Place::Column(index), _) => variable(&self.columns[index]),
            (Place::Held { .. }, _) => variable(&self.held[&place]),
            _ if let Some(observed) = self.observed.get(&place) => borrowed(variable(observed)),
            (Place::Observation(id), _) => {
                let layout = vocabulary.observations[id.0].layout.clone();
                borrowed(Read { printed: vocabulary.observe(id), layout, variable: None })
            }
            (Place::Output(index), Some((step, action))) => output(step, action, index),
            (Place::StepOutput { step, action, output: index }, _) => output(step, action, index),
            _ => unreachable!("a finished suite does not read {place:?}"),
        }
    }
}

/// The two structures that a condition holds to be equal, with the one that the system gave first.
pub(super) fn compared(condition: &Expression) -> Option<[&Expression; 2]> {
    let Term::Compare(Comparison::Equal, left, right) = &condition.term else { return None };
    let is_found = |place| matches!(place, Place::Output(_) | Place::Observation(_));
    let is_turned = !left.places().any(is_found) && right.places().any(is_found);
    left.scalar.shape().map(|_| if is_turned { [&**right, left] } else { [&**left, right] })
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
