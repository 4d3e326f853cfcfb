//! The spec's types, actions and observations under names that are valid and distinct in a language.

use std::cell::RefCell;

use indexmap::IndexSet;
use rustc_hash::FxHashSet;
use serde::{Serialize, Serializer};
use unicode_normalization::UnicodeNormalization;

use super::comprehension::Loop;
use super::expression::Locals;
use super::language::{Language, Role};
use super::layout::{Kind, Layout, Position};
use super::notations::Piece;
use super::types::{self, Described};
use crate::model::{
    self, Builtin, Expression, Model, Port, Printed, RecordId, Scalar, Term, Value,
};
use crate::suite::Suite;
use crate::syntax::identifier;
use crate::text::names::Names;

/// Hands out the names of one scope.
#[derive(Clone)]
pub(super) struct Scope<'a> {
    language: &'a Language,
    names: Names,
    /// Words that are reserved here besides the language's.
    reserved: &'static str,
}

impl<'a> Scope<'a> {
    pub fn new(language: &'a Language) -> Self {
        Self { language, names: Names::default(), reserved: "" }
    }

    pub fn reserve(&mut self, name: &str) {
        self.names.reserve(name);
    }

    pub fn fresh(&mut self, wanted: &str, role: Role) -> String {
        const LONGEST: usize = 100;
        // Python compares names in this form.
        let wanted: String = wanted.nfkc().take(LONGEST).collect();
        let name = identifier(&(self.language.case)(&identifier(&wanted, "x"), role), "x");
        let name = if name.starts_with('_') { format!("x{name}") } else { name };
        let is_reserved = [self.language.reserved, self.reserved]
            .iter()
            .flat_map(|it| it.split(' '))
            .any(|word| word == name);
        self.names.fresh(if is_reserved && !name.ends_with('_') { name + "_" } else { name })
    }
}

#[derive(Serialize)]
pub(super) struct Vocabulary<'a> {
    #[serde(skip)]
    pub language: &'static Language,
    #[serde(skip)]
    pub model: &'a Model,
    /// Whether drivers or tests have structures, exceptions, or strings to put together. Without
    /// them, none of the names that those need is reserved.
    #[serde(skip)]
    pub has_data: bool,
    #[serde(serialize_with = "without_exceptions")]
    pub enums: Vec<Enum>,
    pub records: Vec<Record>,
    /// Every exception that an action raises, after the variant that stands for none.
    pub exceptions: Vec<Variant>,
    pub actions: Vec<Action>,
    pub observations: Vec<Member>,
    /// The names of the methods and fields, which might hide a built-in type.
    #[serde(skip)]
    pub members: FxHashSet<String>,
    #[serde(skip)]
    pub names: RefCell<types::Names<'a>>,
    /// Those of the file at hand.
    #[serde(skip)]
    pub loops: RefCell<IndexSet<Loop>>,
}

fn without_exceptions<S: Serializer>(enums: &[Enum], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(enums.iter().filter(|declared| !declared.is_exception))
}

#[derive(Serialize)]
pub(super) struct Record {
    pub name: String,
    pub written: String,
    pub doc: Option<String>,
    pub fields: Vec<Member>,
    #[serde(skip)]
    pub layouts: Vec<Layout>,
}

#[derive(Serialize)]
pub(super) struct Enum {
    pub name: String,
    pub doc: Option<String>,
    pub variants: Vec<Variant>,
    /// Whether a test passes a code that is no variant's.
    pub is_open: bool,
    #[serde(skip)]
    is_exception: bool,
}

#[derive(Clone, Serialize)]
pub(super) struct Variant {
    pub name: String,
    /// As in the spec.
    pub written: String,
    pub code: i64,
}

#[derive(Serialize)]
pub(super) struct Action {
    pub name: String,
    pub written: String,
    pub doc: Option<String>,
    pub inputs: Vec<Member>,
    pub outputs: Vec<Member>,
    /// The type that holds the outputs, if there are any.
    pub result: Option<String>,
    /// The exceptions that it declares.
    pub raises: Vec<Variant>,
    /// If there are any, the type that tells a test how a call ended.
    pub attempt: Option<String>,
}

/// An input, an output, an observation, a field or a variable.
#[derive(Clone, Serialize)]
pub(super) struct Member {
    pub name: String,
    pub written: String,
    pub doc: Option<String>,
    #[serde(flatten)]
    pub described: Described,
    /// Whether it may be given a code that is no variant's.
    pub is_open: bool,
    #[serde(skip)]
    pub layout: Layout,
}

/// Every value in the suites, and every one inside those.
pub(super) fn values(suites: &[Suite]) -> impl Iterator<Item = &Value> {
    let mut whole = suites.iter().flat_map(|suite| &suite.tests).flat_map(|test| {
        let constants = test.expressions().flat_map(Expression::walk).filter_map(Expression::value);
        constants.chain(test.row.iter().map(|(_, value)| value))
    });
    let mut inside = Vec::new();
    std::iter::from_fn(move || {
        let next: &Value = inside.pop().or_else(|| whole.next())?;
        inside.extend(next.data().into_iter().flat_map(|it| it.keys.iter().chain(&it.items)));
        Some(next)
    })
}

/// The types of all that a driver takes and gives.
pub(super) fn interface(model: &Model) -> impl Iterator<Item = &model::Type> {
    let ports = model.actions.iter().flat_map(|it| it.inputs.iter().chain(it.results()));
    ports.map(|port| &port.declared).chain(model.observations.iter().map(|it| &it.declared))
}

fn has_data(model: &Model, suites: &[Suite]) -> bool {
    let is_data = |part: &Expression| {
        part.scalar.shape().is_some()
            || matches!(part.term, Term::Builtin(Builtin::Join | Builtin::Text, _))
    };
    let mut tests = suites.iter().flat_map(|suite| &suite.tests);
    model.exceptions.is_some()
        || interface(model).any(|declared| declared.scalar.shape().is_some())
        || values(suites).any(|value| value.data().is_some())
        || tests.any(|test| test.expressions().flat_map(Expression::walk).any(is_data))
}

impl<'a> Vocabulary<'a> {
    pub fn new(language: &'static Language, model: &'a Model, suites: &[Suite]) -> Self {
        let has_data = has_data(model, suites);
        let reserved = if has_data { language.notation.reserved_types } else { "" };
        let scope = Scope { reserved, ..Scope::new(language) };
        let ports = model.actions.iter().flat_map(model::Action::results);
        let ports = ports.chain(model.records.iter().flat_map(|record| &record.fields));
        let headers = (ports.map(|port| &port.header))
            .chain(model.actions.iter().map(|action| &action.header))
            .chain(model.observations.iter().map(|observation| &observation.header));
        let mut vocabulary = Self {
            language,
            model,
            has_data,
            enums: Vec::new(),
            records: Vec::new(),
            exceptions: Vec::new(),
            actions: Vec::new(),
            observations: Vec::new(),
            members: headers.map(|it| Scope::new(language).fresh(&it.name, Role::Member)).collect(),
            names: types::Names { scope, structures: Default::default(), public: 0 }.into(),
            loops: Default::default(),
        };
        vocabulary.add_enums(suites);
        if has_data {
            vocabulary.add_records();
        }
        let mut methods = Scope::new(language);
        for action in &model.actions {
            vocabulary.actions.push(vocabulary.action(action, &mut methods));
        }
        for observation in &model.observations {
            let layout = vocabulary.declared(&observation.declared);
            let member = vocabulary.member(&observation.header.name, layout, true, &mut methods);
            vocabulary.observations.push(Member { doc: observation.header.doc.clone(), ..member });
        }
        vocabulary.publish();
        vocabulary
    }

    /// Has the driver's interface declare every structure that has been named so far.
    pub fn publish(&self) {
        let mut names = self.names.borrow_mut();
        names.public = names.structures.len();
    }

    fn fresh_type(&self, wanted: &str) -> String {
        self.names.borrow_mut().scope.fresh(wanted, Role::Type)
    }

    fn add_enums(&mut self, suites: &[Suite]) {
        let model = self.model;
        for (index, declared) in model.enums.iter().enumerate() {
            let mut scope = Scope::new(self.language);
            let variants = declared.variants.iter().map(|variant| Variant {
                name: scope.fresh(&variant.header.name, Role::Variant),
                written: variant.header.name.clone(),
                code: variant.code,
            });
            let is_exception = model.exceptions.is_some_and(|id| id.0 == index);
            let name =
                if is_exception { String::new() } else { self.fresh_type(&declared.header.name) };
            let (doc, variants) = (declared.header.doc.clone(), variants.collect());
            self.enums.push(Enum { name, doc, variants, is_open: false, is_exception });
        }
        self.exceptions
            .extend(model.exceptions.iter().flat_map(|id| &self.enums[id.0].variants).cloned());
        for value in values(suites) {
            if let Value::Variant(id, code) = *value {
                self.enums[id.0].is_open |= model[id].variant(code).is_none();
            }
        }
    }

    fn add_records(&mut self) {
        for record in &self.model.records {
            let layout =
                |it: &Port| self.layout(it.declared.scalar, Some(&it.declared), Position::Field);
            self.records.push(Record {
                name: self.fresh_type(&record.header.name),
                written: record.header.name.clone(),
                doc: record.header.doc.clone(),
                fields: Vec::new(),
                layouts: record.fields.iter().map(layout).collect(),
            });
        }
        for (index, record) in self.model.records.iter().enumerate() {
            let mut scope = self.scope();
            let fields = record.fields.iter().zip(&self.records[index].layouts);
            let fields = fields.map(|(field, layout)| Member {
                doc: field.header.doc.clone(),
                described: self.describe(layout, self.part_name(layout)),
                ..self.member(&field.header.name, layout.clone(), false, &mut scope)
            });
            self.records[index].fields = fields.collect();
            self.declare(&Layout::of(Kind::Record(RecordId(index)), Vec::new()));
        }
    }

    fn action(&self, action: &model::Action, methods: &mut Scope) -> Action {
        let members = |ports: &[Port], is_returned| {
            let mut scope = self.scope();
            let member = |port: &Port| Member {
                doc: port.header.doc.clone(),
                ..self.member(
                    &port.header.name,
                    self.declared(&port.declared),
                    is_returned,
                    &mut scope,
                )
            };
            ports.iter().map(member).collect()
        };
        let written = action.header.name.clone();
        let result =
            (!action.results().is_empty()).then(|| self.fresh_type(&format!("{written} outputs")));
        let attempt = action.raises.as_ref().map(|_| {
            let outputs = result.as_deref().unwrap_or(self.language.types.nothing);
            let operands =
                [outputs, &self.fresh_type(&format!("{written} attempt"))].map(Printed::atom);
            self.piece(Piece::AttemptType, &self.natural(Scalar::Bool), &operands).text
        });
        let declared = action.exceptions();
        let is_declared = |it: &&Variant| declared.iter().any(|own| own.word() == Some(it.code));
        Action {
            name: methods.fresh(&written, Role::Member),
            doc: action.header.doc.clone(),
            inputs: members(&action.inputs, false),
            outputs: members(action.results(), true),
            raises: self.exceptions.iter().filter(is_declared).cloned().collect(),
            result,
            attempt,
            written,
        }
    }

    /// A scope in which no name hides a type's, as one in a script without letter case could.
    pub fn scope(&self) -> Scope<'a> {
        let mut scope = Scope::new(self.language);
        self.enums.iter().for_each(|declared| scope.reserve(&declared.name));
        self.records.iter().for_each(|declared| scope.reserve(&declared.name));
        scope
    }

    /// For the variables of one test.
    pub fn locals(&self) -> Locals<'a> {
        let reserved = if self.has_data { self.language.notation.reserved_locals } else { "" };
        Locals { scope: Scope { reserved, ..self.scope() }, members: Default::default() }
    }

    pub fn member(
        &self,
        written: &str,
        layout: Layout,
        is_returned: bool,
        scope: &mut Scope,
    ) -> Member {
        Member {
            name: scope.fresh(written, Role::Member),
            written: written.to_owned(),
            doc: None,
            described: self.describe(&layout, self.type_name(&layout, is_returned)),
            is_open: !is_returned
                && matches!(layout.kind, Kind::Plain(Scalar::Enum(id)) if self.enums[id.0].is_open),
            layout,
        }
    }

    /// One of an action's outputs, or how it ended, from the variable that holds what it gave.
    pub fn output(&self, holder: &str, action: &Action, output: usize) -> (Printed, Layout) {
        let Some(member) = action.outputs.get(output) else {
            return (self.field(holder, "raised"), self.natural(Scalar::String));
        };
        let holder = match action.attempt {
            Some(_) => self.piece(Piece::Outputs, &member.layout, &[Printed::atom(holder)]).text,
            None => holder.to_owned(),
        };
        (self.borrow(self.field(&holder, &member.name), &member.layout), member.layout.clone())
    }
}
