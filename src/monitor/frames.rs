//! What a CAN log must show before a rule's verdict can be trusted.
//!
//! An id means something only on its own bus, and a DBC file may not be that of the log at all.

use rustc_hash::FxHashMap;

use super::Unseen;
use crate::diagnostic::{Code, Diagnostic};
use crate::log::{Feed, Reading};
use crate::model::{
    EventId, Expression, Model, Opener, Origin, Pattern, Place, Rule, RuleId, Scalar, Term, Value,
};
use crate::syntax::spell_string;

const TWO_BUSES: Code = Code::error("E0733");

/// The rule, the one whose passing opens it, and so on.
pub(super) fn lineage(model: &Model, rule: RuleId) -> impl Iterator<Item = &Rule> {
    std::iter::successors(Some(&model[rule]), |rule| match rule.opener {
        Opener::Rule(parent) => Some(&model[parent]),
        _ => None,
    })
}

/// The event and the field that a rule's place reads.
pub(super) fn event_field(rule: &Rule, place: Place) -> Option<(EventId, usize)> {
    match place {
        Place::Bound { binding, field, .. } => Some((rule.bindings[binding].event, field)),
        Place::Last { event, field } => Some((event, field)),
        _ => None,
    }
}

/// Whether one of an event's expressions reads the frame's `bus`.
fn reads_bus(model: &Model, event: EventId, expression: Option<&Expression>) -> bool {
    let Some((log, expression)) = model[event].log.zip(expression) else { return false };
    expression.places().any(|place| match place {
        Place::Record(field) if let Origin::Named(path) = &model[log].fields[field].origin => {
            matches!(&path[..], [name] if name.eq_ignore_ascii_case("bus"))
        }
        _ => false,
    })
}

/// The events that a rule takes from whichever bus they come on.
fn events_of_any_bus(model: &Model, id: RuleId) -> Vec<EventId> {
    let rule = &model[id];
    let is_bus = |&place: &Place| {
        event_field(rule, place).is_some_and(|(event, field)| {
            reads_bus(model, event, model[event].fields[field].value.as_ref())
        })
    };
    let expressions = lineage(model, id).flat_map(Rule::expressions);
    let asked: Vec<_> = expressions.flat_map(Expression::places).filter(is_bus).collect();
    let bound = rule.bindings.iter().enumerate().filter(|(index, _)| {
        !asked.iter().any(|place| matches!(place, Place::Bound { binding, .. } if binding == index))
    });
    let last = rule.last_events().filter(|last| {
        !asked.iter().any(|place| matches!(place, Place::Last { event, .. } if event == last))
    });
    // A window takes in every event of its kind, whatever the pattern around it asks.
    let sampled = rule
        .lookbacks
        .iter()
        .filter(|lookback| !rule.places_behind(&lookback.operands[0]).iter().any(is_bus));
    let sampled = sampled.map(|lookback| rule.bindings[lookback.binding].event);
    let is_told_apart = |event: EventId| {
        let key = rule.key_of(event).and_then(|field| model[event].fields[field].value.as_ref());
        reads_bus(model, event, key) || reads_bus(model, event, model[event].condition.as_ref())
    };
    let events = bound.map(|(_, binding)| binding.event).chain(last).chain(sampled);
    events.filter(|&event| !is_told_apart(event)).collect()
}

/// Refuses a rule that, without saying so, has been given frames of two buses.
pub(super) fn check_buses(
    model: &Model,
    rules: &[RuleId],
    feeds: &[Feed],
    readings: &[Reading],
) -> Result<(), Diagnostic> {
    if readings.iter().all(|reading| reading.traffic.is_empty()) {
        return Ok(());
    }
    for &rule in rules {
        // A spec that gives two files a `log` each has told them apart.
        let mut first_of_log = FxHashMap::default();
        for event in events_of_any_bus(model, rule) {
            for (feed, reading) in feeds.iter().zip(readings) {
                for (bus, line) in reading.traffic.buses(event) {
                    let (file, name) = (&feed.source.name, &model[event].header.name);
                    let sighting = || format!("{file}:{line}: `{name}` is on `{bus}`");
                    let (first_bus, first) =
                        first_of_log.entry(model[event].log).or_insert_with(|| (bus, sighting()));
                    if *first_bus == bus {
                        continue;
                    }
                    let (header, [one, other]) =
                        (&model[rule].header, [*first_bus, bus].map(spell_string));
                    return Err(TWO_BUSES
                        .at(header.span, format!("`{}` would mix frames of two buses", header.name))
                        .note(first.clone())
                        .note(sighting())
                        .hint(match model[rule].lookbacks.is_empty() {
                            true => format!("add `bus == {one}` to each pattern, or to the event's `when`"),
                            false => "write `per bus` after the rule's name, to give each bus its own windows".to_owned(),
                        })
                        .hint(format!("to take both as one, write `bus in [{one}, {other}]`")));
                }
            }
        }
    }
    Ok(())
}

/// Whether a pattern's conditions on nothing but its own `bus` let this one through.
fn admits_bus(model: &Model, pattern: &Pattern, bus: &str) -> bool {
    let fields = &model[pattern.event].fields;
    pattern.conjuncts().into_iter().all(|conjunct| {
        let given = conjunct.substitute(&mut |place| match place {
            Place::Bound { binding, field, .. }
                if binding == pattern.binding
                    && fields[field].declared.scalar == Scalar::String
                    && reads_bus(model, pattern.event, fields[field].value.as_ref()) =>
            {
                Some(Expression::constant(Value::String(bus.into()), conjunct.span))
            }
            _ => None,
        });
        !given.fold().is_ok_and(|folded| folded.value() == Some(&Value::Bool(false)))
    })
}

/// A DBC message, or a multiplexed signal, that the rule is about and that no frame has shown.
pub(super) fn unseen(model: &Model, id: RuleId, readings: &[Reading]) -> Option<Unseen> {
    lineage(model, id).find_map(|rule| {
        unseen_message(model, rule, readings).or_else(|| unseen_signal(model, rule, readings))
    })
}

fn unseen_message(model: &Model, rule: &Rule, readings: &[Reading]) -> Option<Unseen> {
    let buses = |event| readings.iter().flat_map(move |reading| reading.traffic.buses(event));
    // An `until` that never comes only makes a rule watch for longer.
    let sought = || rule.consequences.iter().filter_map(|line| line.kind.patterns()[0]);
    let mut events = sought().map(|pattern| pattern.event).chain(rule.last_events());
    let never = events.find(|&event| model[event].is_message && buses(event).next().is_none());
    never.map(Unseen::Message).or_else(|| {
        let mut of_messages = sought().filter(|pattern| model[pattern.event].is_message);
        let elsewhere =
            of_messages.find(|it| !buses(it.event).any(|(bus, _)| admits_bus(model, it, bus)));
        elsewhere.map(|pattern| Unseen::OnItsBus(pattern.event))
    })
}

/// A rule that asks `has` of an event's field has allowed for its absence.
pub(super) fn may_lack(rule: &Rule, read: (EventId, usize)) -> bool {
    let parts = rule.expressions().into_iter().flat_map(Expression::walk);
    let asked = parts.filter(|part| matches!(part.term, Term::Has(_)));
    asked.flat_map(Expression::places).any(|place| event_field(rule, place) == Some(read))
}

fn unseen_signal(model: &Model, rule: &Rule, readings: &[Reading]) -> Option<Unseen> {
    let expressions = rule.expressions();
    let parts = || expressions.iter().flat_map(|expression| expression.walk());
    let is_unseen = |&(event, field): &(EventId, usize)| {
        model[event].is_message
            && model[event].fields[field].optional
            && !readings.iter().any(|reading| reading.traffic.has_field(event, field))
            && !may_lack(rule, (event, field))
    };
    let (message, field) =
        parts().filter_map(|part| event_field(rule, part.place()?)).find(is_unseen)?;
    Some(Unseen::Signal { message, field })
}
