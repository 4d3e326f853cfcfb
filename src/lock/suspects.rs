//! Requirements whose text has changed since someone last accepted it. What covers them may no longer do so.

use std::collections::BTreeMap;

use indexmap::IndexMap;

use super::{Lock, Wording, fingerprint};
use crate::diagnostic::{Code, Diagnostic, listed, nearest};
use crate::model::{Model, Requirement, RequirementId};
use crate::suite::Suite;

const SUSPECT: Code = Code::warning("W0302");
const NOT_SUSPECT: Code = Code::failure("E0309");

/// Wrapping a text anew is no rewording.
fn wording(requirement: &Requirement) -> String {
    fingerprint(
        requirement
            .text
            .as_deref()
            .unwrap_or_default()
            .split_whitespace()
            .collect::<Vec<_>>()
            .join(" "),
    )
}

impl Lock {
    pub(super) fn wordings(&self, model: &Model) -> BTreeMap<String, Wording> {
        let entry = |requirement: &Requirement| {
            let (id, today) = (&requirement.header.name, wording(requirement));
            let accepted =
                self.requirements.get(id).map_or(today.clone(), |known| known.accepted.clone());
            (id.clone(), Wording { suspect: accepted != today, accepted })
        };
        model.requirements.iter().map(entry).collect()
    }

    pub fn suspects(&self, model: &Model) -> Vec<RequirementId> {
        let is_reworded = |id: &RequirementId| {
            self.requirements
                .get(&model[*id].header.name)
                .is_some_and(|known| known.accepted != wording(&model[*id]))
        };
        (0..model.requirements.len()).map(RequirementId).filter(is_reworded).collect()
    }

    /// Accepts today's text of these requirements, or with `all`, of every one.
    pub fn accept(&mut self, ids: &[String], model: &Model) -> Result<(), Diagnostic> {
        let known =
            || model.requirements.iter().map(|requirement| requirement.header.name.as_str());
        for id in ids.iter().map(|id| id.trim_start_matches('#')) {
            if known().any(|known| known == id) {
                self.requirements.remove(id);
            } else if id == "all" {
                self.requirements.clear();
            } else {
                let problem =
                    NOT_SUSPECT.message(format!("there is no requirement `#{id}` to accept"));
                let otherwise = || "name a requirement's id, or `all`".to_owned();
                return Err(problem.hint(
                    nearest(id, known())
                        .map_or_else(otherwise, |meant| format!("did you mean `{meant}`?")),
                ));
            }
        }
        Ok(())
    }

    pub fn warnings(&self, model: &Model, suites: &[Suite]) -> Vec<Diagnostic> {
        let mut covering: IndexMap<_, Vec<&str>> =
            self.suspects(model).into_iter().map(|id| (id, Vec::new())).collect();
        let tests =
            suites.iter().flat_map(|suite| &suite.tests).map(|test| (&test.id, &test.covers));
        for (name, covers) in
            tests.chain(model.rules.iter().map(|rule| (&rule.header.name, &rule.covers)))
        {
            covers
                .iter()
                .for_each(|id| covering.get_mut(id).into_iter().for_each(|names| names.push(name)));
        }
        let warning = |(id, names): (RequirementId, Vec<&str>)| {
            let header = &model[id].header;
            let problem = SUSPECT.at(
                header.span,
                format!("#{} was reworded, so what covers it is suspect", header.name),
            );
            let problem = problem.note(format!("covered by: {}", listed(names, "and")));
            problem
                .hint(format!("see that they still test it, then pass `--accept {}`", header.name))
        };
        covering.into_iter().map(warning).collect()
    }
}
