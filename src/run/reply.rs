//! A driver's answers to `call` and `observe`, as values of the spec's types.

use serde_json::Value as Json;

use super::protocol::Trouble;
use crate::diagnostic::listed;
use crate::model::{Action, Model, RAISED, Type, Value, json};

/// The value of each output by its index, with the one that says how the call ended. A call that
/// raised has only that one.
pub(super) fn outputs(
    model: &Model,
    action: &Action,
    reply: &Json,
) -> Result<Vec<(usize, Value)>, Trouble> {
    let ending = |value: Value| action.raises.as_ref().map(|raises| (raises.output, value));
    if let Some(exception) = exception(model, action, reply)? {
        return Ok(Vec::from_iter(ending(exception)));
    }
    let mut outputs = Vec::new();
    for (index, port) in action.results().iter().enumerate() {
        // Were a missing output taken for `none`, a driver that does nothing could pass.
        let name = &port.header.name;
        let given = reply.get(name).ok_or_else(|| {
            Trouble::Refused(format!("the driver gave no `{name}` in {:.200}", reply.to_string()))
        })?;
        outputs.push((index, value(model, name, &port.declared, given)?));
    }
    let returned = action.raises.iter().map(|it| action.outputs[it.output].declared.first());
    outputs.extend(returned.filter_map(ending));
    Ok(outputs)
}

fn exception(model: &Model, action: &Action, reply: &Json) -> Result<Option<Value>, Trouble> {
    let given = &reply[RAISED];
    let is_named = if action.raises.is_some() { !given.is_null() } else { given.is_string() };
    if !is_named || action.results().iter().any(|port| port.header.name == RAISED) {
        return Ok(None);
    }
    let declared = action.exceptions();
    if let Some(found) = declared.iter().find(|exception| *given == exception.cell(model)) {
        return Ok(Some(found.clone()));
    }
    let allowed = match &declared[..] {
        [] => "no exception".to_owned(),
        all => format!("only {}", listed(all.iter().map(|it| it.cell(model)), "and")),
    };
    Err(Trouble::Refused(format!(
        "the call raised {:.200}, and `{}` declares {allowed}",
        given.to_string(),
        action.header.name
    )))
}

/// What the driver gave for the output or the observation of this name.
pub(super) fn value(
    model: &Model,
    name: &str,
    declared: &Type,
    given: &Json,
) -> Result<Value, Trouble> {
    let value = json::read(model, declared.scalar, given).map_err(|misfit| {
        let json::Misfit { path, given, problem } = misfit;
        Trouble::Refused(format!("the driver gave {given} for `{name}{path}`, which {problem}"))
    })?;
    match stray_byte(declared, &value) {
        None => Ok(value),
        Some(number) => Err(Trouble::Refused(format!(
            "the driver gave {} among the bytes of `{name}`, which is no byte",
            number.spell(model)
        ))),
    }
}

/// No check asks whether bytes are bytes, since only in JSON can they be anything else.
fn stray_byte(declared: &Type, value: &Value) -> Option<Value> {
    let (structure, data) = declared.structure().zip(value.data())?;
    let mut parts = data.contents().into_iter().zip(structure.parts.iter().cycle());
    parts.find_map(|(part, declared)| match structure.is_bytes {
        true => (!declared.contains(&part)).then_some(part),
        false => stray_byte(declared, &part),
    })
}
