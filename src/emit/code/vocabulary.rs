//! The spec's enums, actions and observations under names that are valid and distinct in a language.

use serde::Serialize;
use unicode_normalization::UnicodeNormalization;

use super::language::{Language, Role};
use crate::model::{Expression, Model, Port, Scalar, Value};
use crate::suite::Suite;
use crate::syntax::identifier;
use crate::text::names::Names;

/// Hands out the names of one scope.
#[derive(Clone)]
pub(super) struct Scope<'a> {
    language: &'a Language,
    names: Names,
}

impl<'a> Scope<'a> {
    pub fn new(language: &'a Language) -> Self {
        Self { language, names: Names::default() }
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
        let is_reserved = self.language.reserved.split(' ').any(|word| word == name);
        self.names.fresh(if is_reserved && !name.ends_with('_') { name + "_" } else { name })
    }
}

#[derive(Serialize)]
pub(super) struct Vocabulary<'a> {
    #[serde(skip)]
    pub language: &'a Language,
    #[serde(skip)]
    pub model: &'a Model,
    pub enums: Vec<Enum>,
    pub actions: Vec<Action>,
    pub observations: Vec<Member>,
}

#[derive(Serialize)]
pub(super) struct Enum {
    pub name: String,
    pub doc: Option<String>,
    pub variants: Vec<Variant>,
    /// Whether a test passes a code that is no variant's.
    pub is_open: bool,
}

#[derive(Serialize)]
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
}

/// An input, an output, an observation or a parameter.
#[derive(Clone, Serialize)]
pub(super) struct Member {
    pub name: String,
    pub written: String,
    pub doc: Option<String>,
    pub r#type: String,
    /// `bool`, `int`, `float`, `string`, `duration` or `enum`.
    pub kind: &'static str,
    /// For a decimal, the digits after its point.
    pub digits: Option<u8>,
    /// Whether it may be given a code that is no variant's.
    pub is_open: bool,
}

/// Every value in the suites.
pub(super) fn values(suites: &[Suite]) -> impl Iterator<Item = &Value> {
    suites.iter().flat_map(|suite| &suite.tests).flat_map(|test| {
        let constants = test.expressions().flat_map(Expression::walk).filter_map(Expression::value);
        constants.chain(test.row.iter().map(|(_, value)| value))
    })
}

pub(super) fn kind(scalar: Scalar) -> &'static str {
    match scalar {
        Scalar::Data(_) => todo!(),
        Scalar::Bool => "bool",
        Scalar::Int | Scalar::Error => "int",
        Scalar::Decimal(_) | Scalar::Float => "float",
        Scalar::String => "string",
        Scalar::Duration => "duration",
        Scalar::Enum(_) => "enum",
    }
}

impl<'a> Vocabulary<'a> {
    pub fn new(language: &'a Language, model: &'a Model, suites: &[Suite]) -> Self {
        let mut vocabulary = Self {
            language,
            model,
            enums: Vec::new(),
            actions: Vec::new(),
            observations: Vec::new(),
        };
        let (mut types, mut methods) = (Scope::new(language), Scope::new(language));
        for declared in &model.enums {
            let mut scope = Scope::new(language);
            let variants = declared.variants.iter().map(|variant| Variant {
                name: scope.fresh(&variant.header.name, Role::Variant),
                written: variant.header.name.clone(),
                code: variant.code,
            });
            let name = types.fresh(&declared.header.name, Role::Type);
            vocabulary.enums.push(Enum {
                name,
                doc: declared.header.doc.clone(),
                variants: variants.collect(),
                is_open: false,
            });
        }
        for value in values(suites) {
            if let Value::Variant(id, code) = *value {
                vocabulary.enums[id.0].is_open |= model[id].variant(code).is_none();
            }
        }
        for action in &model.actions {
            let members = |ports: &[Port], is_returned| {
                let mut scope = vocabulary.scope();
                let member = |port: &Port| Member {
                    doc: port.header.doc.clone(),
                    ..vocabulary.member(
                        &port.header.name,
                        port.declared.scalar,
                        is_returned,
                        &mut scope,
                    )
                };
                ports.iter().map(member).collect()
            };
            let written = action.header.name.clone();
            let action = Action {
                name: methods.fresh(&written, Role::Member),
                doc: action.header.doc.clone(),
                inputs: members(&action.inputs, false),
                outputs: members(&action.outputs, true),
                result: (!action.outputs.is_empty())
                    .then(|| types.fresh(&format!("{written} outputs"), Role::Type)),
                written,
            };
            vocabulary.actions.push(action);
        }
        for observation in &model.observations {
            let member = vocabulary.member(
                &observation.header.name,
                observation.declared.scalar,
                true,
                &mut methods,
            );
            vocabulary.observations.push(Member { doc: observation.header.doc.clone(), ..member });
        }
        vocabulary
    }

    /// A scope in which no name hides an enum's, as one in a script without letter case could.
    pub fn scope(&self) -> Scope<'a> {
        let mut scope = Scope::new(self.language);
        self.enums.iter().for_each(|declared| scope.reserve(&declared.name));
        scope
    }

    pub fn type_name(&self, scalar: Scalar, is_returned: bool) -> &str {
        let types = &self.language.types;
        match scalar {
            Scalar::Data(_) => todo!(),
            Scalar::Bool => types.truth,
            Scalar::Int | Scalar::Duration | Scalar::Error => types.integer,
            Scalar::Decimal(_) | Scalar::Float => types.float,
            Scalar::String if is_returned => types.returned_string,
            Scalar::String => types.given_string,
            Scalar::Enum(id) => &self.enums[id.0].name,
        }
    }

    pub fn member(
        &self,
        written: &str,
        scalar: Scalar,
        is_returned: bool,
        scope: &mut Scope,
    ) -> Member {
        Member {
            name: scope.fresh(written, Role::Member),
            written: written.to_owned(),
            doc: None,
            r#type: self.type_name(scalar, is_returned).to_owned(),
            kind: kind(scalar),
            digits: if let Scalar::Decimal(digits) = scalar { Some(digits) } else { None },
            is_open: !is_returned && matches!(scalar, Scalar::Enum(id) if self.enums[id.0].is_open),
        }
    }
}
