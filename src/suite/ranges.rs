//! Checks that what a test reads lies in its type, since `charge <= 20` is also true of -32768.

use indexmap::IndexMap;
use rustc_hash::FxHashSet;

use super::fingerprint::Scope;
use super::{Check, CheckOrigin, Fingerprints};
use crate::model::{ActionId, Domain, Expression, Logic, Model, Place, Scalar, Term, Type, Value};

/// A longer list is held only to its least and greatest value, which keeps the code small.
const LONGEST_LIST: usize = 8;

/// `action` is that of the step that has the checks.
pub(super) fn add(
    checks: &mut Vec<Check>,
    action: Option<ActionId>,
    model: &Model,
    fingerprints: &Fingerprints,
) {
    let confined: FxHashSet<_> = checks.iter().flat_map(|it| confined(&it.condition)).collect();
    let hash = |guard: &Expression| {
        let mut digest = fingerprints.digest();
        digest.expression(guard, action.map_or(Scope::None, Scope::Call));
        digest.finish()
    };
    let mut added = IndexMap::new();
    for check in checks.iter() {
        // A result may mean nothing where the check does not turn on it, as after an error.
        let (guard, body) = match &check.condition.term {
            Term::Logic(Logic::Implies, guard, body) => (Some(&**guard), &**body),
            _ => (None, &check.condition),
        };
        if body.walk().any(|part| {
            matches!(part.term, Term::Logic(Logic::Or | Logic::Implies, ..) | Term::If(..))
        }) {
            continue;
        }
        for read in body.walk() {
            let (place, declared) = match (read.place(), action) {
                (Some(place @ Place::Observation(id)), _) => (place, &model[id].declared),
                (Some(place @ Place::Output(output)), Some(action)) => {
                    (place, &model[action].outputs[output].declared)
                }
                _ => continue,
            };
            if read.scalar.is_exception(model)
                || read.scalar.shape().is_some() && added.contains_key(&(place, None, 0))
                || confined.contains(&place)
                || body.value_given_to(place).is_some()
            {
                continue;
            }
            let Some(whole) = lies_in(read, declared) else { continue };
            // Each field of a record has a check of its own.
            for (index, part) in whole.conjuncts().into_iter().enumerate() {
                let mut condition = part.clone();
                if let Some(guard) = guard {
                    condition = Expression::logic(Logic::Implies, guard.clone(), condition);
                }
                let (covers, origin) = (check.covers.clone(), CheckOrigin::Range);
                let check = Check { condition, covers, origin };
                added.entry((place, guard.map(hash), index)).or_insert(check);
            }
        }
    }
    // After `mode != Off`, a type checker would refuse to have `mode` compared with `Off`.
    checks.reserve_exact(added.len());
    checks.splice(..0, added.into_values());
}

/// The places whose values a condition gives, or lists or bounds on both sides.
fn confined(condition: &Expression) -> Vec<Place> {
    match &condition.term {
        Term::InList { value, negated: false, .. }
        | Term::InRange { value, negated: false, .. } => value.place().into_iter().collect(),
        _ => condition.named().filter(|&place| condition.value_given_to(place).is_some()).collect(),
    }
}

fn lies_in(read: &Expression, declared: &Type) -> Option<Expression> {
    let (value, constant) =
        (Box::new(read.clone()), |it: Value| Expression::constant(it, read.span));
    let term = match &declared.domain {
        _ if declared.scalar == Scalar::Bool => return None,
        _ if declared.scalar.shape().is_some() => {
            return Some(declared.membership(read)).filter(|it| it.truth().is_none());
        }
        Domain::List(values) if values.len() <= LONGEST_LIST => {
            let list = values.iter().cloned().map(constant).collect();
            Term::InList { value, list, negated: false }
        }
        _ => {
            let (low, high) = declared.ends()?;
            let [low, high] = [low, high].map(|end| Box::new(constant(end)));
            Term::InRange { value, low, high, negated: false }
        }
    };
    Some(Expression::new(term, Scalar::Bool, read.span))
}
