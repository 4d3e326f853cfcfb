//! Suites as Gherkin scenarios, with a step definition for each shape of sentence.
//!
//! A sentence's values are captured and parsed when it runs, so a reviewer can trust what it says.

use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use super::expression::{Code, Read};
use super::language::Role;
use super::layout::Layout;
use super::rounds::Site;
use super::script::{compared, rename_reads};
use super::table::{Row, Table, column, constants};
use super::vocabulary::Vocabulary;
use super::wording::{Parser, quoted};
use crate::emit::document::english::English;
use crate::model::{ActionId, Expression, ObservationId, Place, Printed, RecordId, Scalar, Term};
use crate::suite::{Check, CheckOrigin, Held, Passage, Phase, Step, StepKind, spell_ids};
use crate::syntax::{identifier, spell_duration};
use crate::text::is_invisible;
use crate::text::names::Names;

/// Stands for a value in a sentence. No name holds it, since names go through `identifier`.
const HOLE: &str = "\u{fffc}";

#[derive(Serialize)]
pub(super) struct Scenario {
    title: String,
    doc: Option<String>,
    /// Of the requirements, and of the test unless it has examples.
    tags: Vec<String>,
    lines: Vec<Line>,
    /// The header, then a row for each test.
    examples: Vec<Vec<String>>,
}

#[derive(Serialize)]
pub(super) struct Line {
    pub comment: Option<String>,
    pub keyword: &'static str,
    pub text: String,
    /// The lines of a repeat's doc string.
    pub repeat: Vec<String>,
}

impl Line {
    pub fn new(keyword: &'static str, text: String) -> Self {
        Self { comment: None, keyword, text, repeat: Vec::new() }
    }
}

/// Has a line go on with "And" where it would repeat a keyword.
pub(super) fn join(lines: &mut [Line]) {
    for index in (1..lines.len()).rev() {
        if lines[index].keyword == lines[index - 1].keyword {
            lines[index].keyword = "And";
        }
    }
}

#[derive(Serialize)]
pub(super) struct Definition {
    keyword: &'static str,
    pattern: String,
    /// The code that parses each captured value.
    values: Vec<String>,
    /// `call`, `note`, `choice` or `check`.
    kind: &'static str,
    #[serde(flatten)]
    work: Work,
    /// A call's action, or the name under which a value is noted.
    name: String,
    /// For a value that is noted, the code that goes after `this.noted`.
    member: String,
}

#[derive(Default, Serialize)]
struct Work {
    code: String,
    /// Statements that put in variables the observations that a comprehension reads.
    readings: Vec<String>,
    /// For a check that two structures are equal, the code that says where they differ.
    difference: Option<String>,
}

impl From<String> for Work {
    fn from(code: String) -> Self {
        Self { code, ..Self::default() }
    }
}

pub(super) struct Glossary<'a> {
    pub vocabulary: &'a Vocabulary<'a>,
    /// By sentence, with holes.
    pub definitions: IndexMap<String, Definition>,
    /// Each after those of its fields.
    pub parsers: IndexMap<RecordId, Parser>,
    pub has_repeats: bool,
}

impl<'a> Glossary<'a> {
    pub fn new(vocabulary: &'a Vocabulary<'a>) -> Self {
        Self {
            vocabulary,
            definitions: IndexMap::new(),
            parsers: IndexMap::new(),
            has_repeats: false,
        }
    }

    pub fn scenario(&mut self, table: &Table, passages: &[Passage], spec: &str) -> Scenario {
        let (model, test) = (self.vocabulary.model, &table.pattern);
        let mut names = Names::default();
        names.reserve("id");
        let columns: Vec<_> =
            table.columns.iter().map(|column| names.fresh(identifier(column, "x"))).collect();
        let mut lines = Vec::new();
        if test.is_bare_row() {
            let values: Vec<_> =
                columns.iter().map(|column| format!("{column} <{column}>")).collect();
            let line = Line::new("Then", format!("it works with {}", values.join(", ")));
            lines.push(Line { comment: Some("Define this step yourself.".to_owned()), ..line });
        } else if test.is_idle() {
            lines.push(Line::new("Given", "the path makes no call and no check".to_owned()));
        }
        for check in &test.start {
            let site = Site { columns: &columns, ..Site::default() };
            lines.push(Line::new("Then", self.check(check, site)));
        }
        for passage in passages {
            match passage {
                Passage::Step(index) => {
                    let site = Site { columns: &columns, ..Site::default() };
                    lines.extend(self.step(*index, &test.steps[*index], site, spec));
                }
                Passage::Repeat(repeat) => lines.push(self.repeat(repeat, spec)),
            }
        }
        if test.checks_nothing() && !test.is_idle() {
            lines.push(Line::new("Then", "the test has checked nothing".to_owned()));
        }
        join(&mut lines);

        let mut tags: Vec<_> =
            test.covers.iter().map(|&id| model[id].header.name.clone()).collect();
        let mut examples = Vec::new();
        if columns.is_empty() {
            tags.extend(test.id.rsplit('-').next().map(|hash| format!("id-{hash}")));
        } else {
            examples.push([&["id".to_owned()], &columns[..]].concat());
            for Row { test: row, values } in &table.rows {
                let cells = std::iter::once(row.stamp().replace(is_invisible, " "))
                    .chain(values.iter().map(|value| self.value(value)));
                examples.push(
                    cells.map(|cell| cell.replace('\\', r"\\").replace('|', r"\|")).collect(),
                );
            }
            align(&mut examples);
        }
        let wording = test.wording.as_ref().map(|it| format!(" {it}")).unwrap_or_default();
        let title = if columns.is_empty() {
            format!("{} [{}]{wording}", test.name, table.rows[0].test.stamp())
        } else {
            format!("{} [<id>]{wording}", test.name.replace('<', " "))
        };
        Scenario { title, doc: test.doc.clone(), tags, lines, examples }
    }

    pub fn step(&mut self, index: usize, step: &Step, site: Site, spec: &str) -> Vec<Line> {
        let model = self.vocabulary.model;
        let mut lines = Vec::new();
        let mut noted: Vec<_> =
            step.expect.iter().flat_map(|check| check.condition.places()).collect();
        noted.sort_unstable();
        noted.dedup();
        for place in noted {
            if let Place::OldObservation(id) = place {
                let observation = &self.vocabulary.observations[id.0];
                let sentence = format!("I note {}", identifier(&observation.written, "x"));
                let (code, name) =
                    (format!("await system.{}()", observation.name), observation.name.clone());
                lines.push(Line::new(
                    "Given",
                    self.define(sentence, "note", code.into(), name, &[]),
                ));
            }
        }
        let keyword = if step.phase == Phase::Prerequisite { "Given" } else { "When" };
        lines.push(match &step.kind {
            StepKind::Call { action, arguments } => {
                Line::new(keyword, self.call(*action, arguments, site))
            }
            StepKind::Edge => {
                let to = step.movement.as_ref().map_or("", |movement| &movement.to);
                Line::new(keyword, format!("the state becomes {}", quoted(to)))
            }
            StepKind::Wait(nanoseconds) => {
                Line::new(keyword, format!("I wait {}", spell_duration(*nanoseconds)))
            }
            StepKind::Confirm(question) => {
                Line::new("Then", format!("the operator confirms {}", quoted(question)))
            }
            StepKind::Check(rules) => {
                let rules: Vec<_> =
                    rules.iter().map(|&rule| quoted(&model[rule].header.name)).collect();
                Line::new(
                    "Then",
                    format!("the log breaks none of {} in {}", rules.join(", "), quoted(spec)),
                )
            }
        });
        let site = Site { own: step.action(), is_taken: true, ..site };
        for (position, held) in step.held.iter().enumerate() {
            lines.push(Line::new(keyword, self.hold(held, index, position, site)));
        }
        for check in &step.expect {
            let covers = [&check.covers[..], &step.covers].concat();
            lines.push(Line::new("Then", self.check(&Check { covers, ..check.clone() }, site)));
        }
        lines[0].comment = Some(step.title(index, model));
        lines
    }

    fn call(&mut self, action: ActionId, arguments: &[Expression], site: Site) -> String {
        let declared = &self.vocabulary.actions[action.0];
        let mut holes = Vec::new();
        let (mut words, mut codes) = (Vec::new(), Vec::new());
        for (input, argument) in declared.inputs.iter().zip(arguments) {
            let (said, work) = self.abstracted(argument, &input.layout, site, &mut holes);
            words.push(format!(
                "{} {}",
                identifier(&input.written, "x"),
                English(self.vocabulary.model).value(&said)
            ));
            codes.push(work.code);
        }
        let with =
            if words.is_empty() { String::new() } else { format!(" with {}", words.join(", ")) };
        let sentence = format!("I call {}{with}", identifier(&declared.written, "x"));
        let call = format!("system.{}({})", declared.name, codes.join(", "));
        let call = if declared.attempt.is_some() { format!("attempt({call})") } else { call };
        self.define(sentence, "call", format!("await {call}").into(), declared.name.clone(), &holes)
    }

    fn hold(&mut self, held: &Held, step: usize, index: usize, site: Site) -> String {
        let mut holes = Vec::new();
        let layout = self.vocabulary.natural(held.value.scalar);
        let (said, work) = self.abstracted(&held.value, &layout, site, &mut holes);
        let value = English(self.vocabulary.model).value(&said);
        let name = self.words(Place::Held { step, index }, &held.name, site);
        let key = held_key(step, index, site);
        self.define(format!("I take {name} to be {value}"), "note", work, key, &holes)
    }

    fn check(&mut self, check: &Check, site: Site) -> String {
        let model = self.vocabulary.model;
        let mut holes = Vec::new();
        let layout = self.vocabulary.natural(Scalar::Bool);
        let (said, work) = self.abstracted(&check.condition, &layout, site, &mut holes);
        let words = English(model).condition(&said);
        if check.origin == CheckOrigin::Choice {
            let sentence = format!("the test goes on only if {words}");
            return self.define(sentence, "choice", work, String::new(), &holes);
        }
        let sentence = self.define(words, "check", work, String::new(), &holes);
        let mut covers = check.covers.clone();
        covers.sort_unstable();
        covers.dedup();
        crate::suite::with_ids(sentence, &spell_ids(&covers, model))
    }

    /// The expression in words with a hole for each value, and as code that reads those values.
    fn abstracted(
        &self,
        expression: &Expression,
        layout: &Layout,
        site: Site,
        holes: &mut Vec<(Scalar, String)>,
    ) -> (Expression, Work) {
        let vocabulary = self.vocabulary;
        let mut texts = site.columns.iter().map(|column| format!("<{column}>")).collect::<Vec<_>>();
        let mut general = expression.clone();
        constants(vocabulary.model, &mut general, &mut |constant| {
            texts.extend(constant.value().map(|value| self.value(value)));
            *constant = column(texts.len() - 1, constant);
        });
        // Holes are numbered, because English may put them in another order.
        let mut hole_of = FxHashMap::default();
        for part in general.walk() {
            if let Some(Place::Column(index)) = part.place() {
                hole_of.entry(index).or_insert_with(|| {
                    holes.push((part.scalar, texts[index].clone()));
                    holes.len() - 1
                });
            }
        }
        let said = rename_reads(&general, &mut |place, name| match place {
            Place::Column(index) => format!("{HOLE}{}{HOLE}", hole_of[&index]),
            _ => self.words(place, name, site),
        });
        let values = hole_of
            .iter()
            .map(|(&index, hole)| (Place::Column(index), format!("value{}", hole + 1)));
        (as_plain_reads(said), self.work(&general, layout, site, values.collect()))
    }

    /// `variables` hold the values of the sentence.
    fn work(
        &self,
        expression: &Expression,
        layout: &Layout,
        site: Site,
        mut variables: FxHashMap<Place, String>,
    ) -> Work {
        let vocabulary = self.vocabulary;
        let (mut locals, mut readings) = (vocabulary.locals(), Vec::new());
        variables.values().for_each(|name| locals.scope.reserve(name));
        // A comprehension's function cannot wait for the driver.
        if expression.walk().any(|part| part.scalar.shape().is_some()) {
            for place in expression.places() {
                if let (Place::Observation(id), false) = (place, variables.contains_key(&place)) {
                    let observation = &vocabulary.observations[id.0];
                    let name = locals.scope.fresh(&observation.written, Role::Member);
                    readings.push(format!("const {name} = {};", vocabulary.observe(id).text));
                    variables.insert(place, name);
                }
            }
        }
        let read = |place, scalar| match (variables.get(&place), place) {
            (Some(name), Place::Column(_)) => Read {
                printed: Printed::atom(name),
                layout: vocabulary.natural(scalar),
                variable: None,
            },
            (Some(name), _) => {
                Read { printed: Printed::atom(name), ..self.read(place, scalar, site) }
            }
            (None, _) => self.read(place, scalar, site),
        };
        let mut code = Code::new(vocabulary, &mut locals, &read);
        let difference = compared(expression).map(|[actual, expected]| {
            let subject = rename_reads(actual, &mut |place, name| match place {
                Place::Column(_) => "…".to_owned(),
                _ => name.to_owned(),
            });
            let subject = vocabulary.language.string(&subject.spell(vocabulary.model));
            format!("difference({subject}, {})", Printed::list(&code.alike(actual, expected).1))
        });
        Work { code: code.laid(expression, layout).text, readings, difference }
    }

    /// What a sentence calls a place.
    fn words(&self, place: Place, name: &str, site: Site) -> String {
        let Vocabulary { actions, observations, .. } = self.vocabulary;
        let output = |action: ActionId, output: usize| {
            let action = &actions[action.0];
            let output = action.outputs.get(output);
            let output =
                output.map_or("the exception".to_owned(), |it| identifier(&it.written, "x"));
            format!("{output} from {}", identifier(&action.written, "x"))
        };
        match (place, site.own) {
            (Place::Output(index), Some(action)) => output(action, index),
            (Place::StepOutput { step, action, output: index }, _) => {
                format!("{} in {}", output(action, index), site.step_words(place, step))
            }
            (Place::Held { step, .. }, _) => {
                format!("{} of {}", identifier(name, "x"), site.step_words(place, step))
            }
            (Place::Observation(id), _) => identifier(&observations[id.0].written, "x"),
            (Place::OldObservation(id), _) => {
                format!("the noted {}", identifier(&observations[id.0].written, "x"))
            }
            _ => unreachable!("a finished suite does not read {place:?}"),
        }
    }

    /// The code by which a step's definition reads a place.
    fn read(&self, place: Place, scalar: Scalar, site: Site) -> Read {
        let vocabulary = self.vocabulary;
        let output = |holder: &str, action: ActionId, output: usize| {
            let action = &vocabulary.actions[action.0];
            let result = action.attempt.as_ref().or(action.result.as_ref());
            let holder = format!("({holder} as {})", result.expect("the call gives something"));
            vocabulary.output(&holder, action, output)
        };
        let noted = |key: &str, layout: Layout| {
            let type_name = vocabulary.type_name(&layout, true);
            (Printed::atom(format!("(this.noted{} as {type_name})", member(key))), layout)
        };
        let observed = |id: ObservationId| &vocabulary.observations[id.0];
        let (printed, layout) = match (place, site.own) {
            (Place::Output(index), Some(action)) => output("this.outputs.at(-1)", action, index),
            (Place::StepOutput { step, action, output: index }, _) => {
                output(&format!("this.outputs[{}]", site.step_code(place, step)), action, index)
            }
            (Place::Held { step, index }, _) => {
                noted(&held_key(step, index, site), vocabulary.natural(scalar))
            }
            (Place::Observation(id), _) => (vocabulary.observe(id), observed(id).layout.clone()),
            (Place::OldObservation(id), _) => {
                noted(&observed(id).name, observed(id).layout.clone())
            }
            _ => unreachable!("a finished suite does not read {place:?}"),
        };
        Read { printed, layout, variable: None }
    }

    /// Registers a sentence, and returns it with its values. Two meanings never share one.
    fn define(
        &mut self,
        sentence: String,
        kind: &'static str,
        work: Work,
        name: String,
        holes: &[(Scalar, String)],
    ) -> String {
        let sentence = sentence.replace(is_invisible, " ");
        let parts: Vec<_> = sentence.split(HOLE).collect();
        let hole = |part: &str| {
            part.parse().ok().and_then(|index: usize| Some((index, holes.get(index)?)))
        };
        let (mut pattern, mut text, mut values) = (String::new(), String::new(), Vec::new());
        let mut seen = FxHashSet::default();
        for (position, part) in parts.iter().enumerate() {
            match hole(part).filter(|_| position % 2 == 1) {
                Some((index, (scalar, value))) => {
                    let (capture, parser) = self.capture(*scalar);
                    pattern += &capture;
                    text += value;
                    let parsed = parser.replace('$', &format!("text{}", values.len() + 1));
                    values.push(match seen.insert(index) {
                        true => format!("const value{} = {parsed};", index + 1),
                        false => format!("assert.deepEqual({parsed}, value{});", index + 1),
                    });
                }
                None => {
                    pattern.extend(
                        part.chars()
                            .flat_map(|sign| {
                                [r"\^$.|?*+()[]{}/".contains(sign).then_some('\\'), Some(sign)]
                            })
                            .flatten(),
                    );
                    text += part;
                }
            }
        }
        let is_taken = |suffix: &String| {
            self.definitions.get(&format!("{pattern}{suffix}")).is_some_and(|other| {
                (&other.work.code, &other.values, &other.name) != (&work.code, &values, &name)
            })
        };
        let suffixes =
            std::iter::once(String::new()).chain((2..).map(|number| format!(", form {number}")));
        let suffix = suffixes.into_iter().find(|suffix| !is_taken(suffix)).unwrap_or_default();
        let pattern = pattern + &suffix;
        let keyword = if kind == "check" { "Then" } else { "When" };
        self.definitions.entry(pattern.clone()).or_insert(Definition {
            keyword,
            pattern,
            values,
            kind,
            work,
            member: member(&name),
            name,
        });
        text + &suffix
    }
}

/// No observation has a `$` in its name. In a repeat, the key is a template string.
fn held_key(step: usize, index: usize, site: Site) -> String {
    let place = Place::Held { step, index };
    match site.distance(place) {
        Some(_) => format!("`held$${{{}}}_{index}`", site.step_code(place, step)),
        None => format!("held${step}_{index}"),
    }
}

fn member(key: &str) -> String {
    if key.starts_with('`') { format!("[{key}]") } else { format!(".{key}") }
}

/// English words some places in its own way; these are to be said exactly as named.
fn as_plain_reads(mut expression: Expression) -> Expression {
    fn visit(expression: &mut Expression) {
        match &mut expression.term {
            Term::Read(place, _) => *place = Place::Column(0),
            _ => expression.operands_mut().into_iter().for_each(visit),
        }
    }
    visit(&mut expression);
    expression
}

fn align(rows: &mut [Vec<String>]) {
    use unicode_width::UnicodeWidthStr;
    for column in 0..rows[0].len() {
        let width = rows.iter().map(|row| row[column].width()).max().unwrap_or(0);
        for cell in rows.iter_mut().map(|row| &mut row[column]) {
            *cell += &" ".repeat(width - cell.width());
        }
    }
}
