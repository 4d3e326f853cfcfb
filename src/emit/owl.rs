//! Suites as a test-case ontology.

use crate::model::Job;
use crate::suite::Suite;

pub(crate) fn ontology(_job: Job, _suites: &[Suite]) -> String {
    todo!()
}
