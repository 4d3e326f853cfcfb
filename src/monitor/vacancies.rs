//! Rules that passed only because a field which they compare never had a value.

use super::Unseen;
use super::frames::{event_field, lineage, may_lack};
use crate::log::Feed;
use crate::model::{ConsequenceKind, Expression, Model, RuleId};

/// Only a `forbid`, a count or a `check` can pass on a comparison that is false.
pub(super) fn unseen(model: &Model, id: RuleId, feeds: &[Feed]) -> Option<Unseen> {
    let (rule, decoders) = (&model[id], || feeds.iter().map(|feed| feed.decoder));
    let of_event = |condition: &Expression| {
        let mut read =
            rule.places_behind(condition).into_iter().filter_map(|place| event_field(rule, place));
        let (event, field) = read.find(|&(event, field)| {
            decoders().any(|decoder| decoder.always_lacked(event, field))
                && !lineage(model, id).any(|rule| may_lack(rule, (event, field)))
        })?;
        Some(Unseen::EventField { event, field })
    };
    rule.consequences.iter().find_map(|line| match &line.kind {
        ConsequenceKind::Check(condition) => of_event(condition),
        ConsequenceKind::Forbid { pattern, .. } | ConsequenceKind::Count { pattern, .. } => {
            pattern.condition.as_ref().and_then(of_event).or_else(|| {
                let (event, log) = (pattern.event, model[pattern.event].log?);
                let decoder = decoders().find(|decoder| decoder.reads(event))?;
                Some(Unseen::RecordField { log, field: decoder.vacancy_in_condition(event)? })
            })
        }
        _ => None,
    })
}
