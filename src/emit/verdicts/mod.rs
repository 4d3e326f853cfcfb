//! A log's verdicts as text for people, JSON for programs, and JUnit XML for CI servers.

mod json;
mod junit;
mod text;

pub(crate) use json::{Document, json};
pub(crate) use junit::junit;
pub(crate) use text::{headline, summary, text};

use crate::model::{Job, RequirementId};

fn ids<'a>(job: Job<'a>, covers: &[RequirementId]) -> Vec<&'a str> {
    covers.iter().map(|&requirement| job.model[requirement].header.name.as_str()).collect()
}
