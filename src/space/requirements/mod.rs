//! What an action's requirements say of any one call, in a form that the solver can search.

mod behaviour;
mod claim;
mod exposure;
mod graph;
mod influence;
mod lanes;
mod plain;
mod query;
mod samples;
mod signals;
mod subject;
mod variable;
mod visibility;

pub(crate) use behaviour::{Behaviour, Hazard, Truth};
pub(crate) use claim::Claim;
pub(crate) use exposure::{Exposer, Exposure};
pub(crate) use graph::{Formula, Graph, outputs};
pub(crate) use influence::Influence;
pub(crate) use lanes::{Column, LANES, Lanes, each_lane};
pub(crate) use query::{Found, Query};
pub(crate) use signals::{Instance, Row, Signal};
pub(crate) use subject::{Subject, inputs, reads_only_inputs};
pub(crate) use variable::{MODEST, Variable};
