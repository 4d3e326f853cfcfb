//! The checked spec: typed ids, typed expressions, and the one oracle for expected results.
//!
//! A model that came with no errors is well typed throughout, and only such a model may go on to
//! the later stages. Everything stands in the order in which it was written.

mod action;
mod arithmetic;
mod change;
mod choice;
mod criteria;
mod data;
mod ending;
mod expression;
mod factors;
mod flat;
mod fold;
mod followed;
mod form;
mod job;
pub(crate) mod json;
mod lookback;
mod machine;
mod operation;
pub(crate) mod oracle;
mod originals;
mod print;
mod rule;
mod signal;
mod structure;
mod track;
mod value;

pub(crate) use action::*;
pub(crate) use arithmetic::*;
pub(crate) use change::*;
pub(crate) use choice::*;
pub(crate) use data::*;
pub(crate) use expression::*;
pub(crate) use factors::*;
pub(crate) use flat::*;
pub(crate) use followed::*;
pub(crate) use form::*;
pub(crate) use job::*;
pub(crate) use lookback::*;
pub(crate) use machine::*;
pub(crate) use operation::*;
pub(crate) use originals::*;
pub(crate) use print::*;
pub(crate) use rule::*;
pub(crate) use signal::*;
pub(crate) use structure::*;
pub(crate) use track::*;
pub(crate) use value::*;

use rustc_hash::FxHashMap;

use crate::diagnostic::{SourceId, Span};
use crate::options::Criterion;

/// The name of something declared, where it is declared, and its `///` comment.
#[derive(Clone, Debug, Default)]
pub(crate) struct Header {
    pub name: String,
    pub span: Span,
    pub doc: Option<String>,
}

/// Declares the model's tables, each with a typed id that indexes the model: `model[action]`.
macro_rules! tables {
    ($($table:ident: $item:ident by $id:ident,)+) => {
        #[derive(Clone, Debug, Default)]
        pub(crate) struct Model {
            $(pub $table: Vec<$item>,)+
            pub machines: Vec<Machine>,
            pub factors: Vec<Factors>,
            pub suites: Vec<WrittenSuite>,
            /// The variants of this enum are `none` and every exception that an action `raises`. It
            /// is no type of the system's, so drivers never see it.
            pub exceptions: Option<EnumId>,
            /// Each file's own `cover` line.
            pub covers: FxHashMap<SourceId, Vec<Criterion>>,
            /// Where each function's body is written. It sees no name of its callers.
            pub functions: Vec<Span>,
            /// The type that the constant written at a span must lie in.
            pub demands: FxHashMap<Span, Type>,
            /// Only in a flat model.
            pub observation_spread: Spread,
            /// The scalars inside shapes.
            parts: indexmap::IndexSet<Scalar, rustc_hash::FxBuildHasher>,
            flat: std::sync::OnceLock<Box<Model>>,
        }

        $(
            #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
            pub(crate) struct $id(pub usize);

            impl std::ops::Index<$id> for Model {
                type Output = $item;

                fn index(&self, id: $id) -> &$item {
                    &self.$table[id.0]
                }
            }

            impl std::ops::IndexMut<$id> for Model {
                fn index_mut(&mut self, id: $id) -> &mut $item {
                    &mut self.$table[id.0]
                }
            }
        )+
    };
}

tables! {
    enums: Enum by EnumId,
    records: Record by RecordId,
    tags: Tag by TagId,
    actions: Action by ActionId,
    observations: Observation by ObservationId,
    requirements: Requirement by RequirementId,
    signals: Signal by SignalId,
    strategies: Header by StrategyId,
    logs: Log by LogId,
    events: Event by EventId,
    rules: Rule by RuleId,
}
