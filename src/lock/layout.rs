//! The lock file's text: JSON with a line for each file, requirement, row and step, so that it diffs well.

use std::fmt;

use serde_json::Value as Json;

use super::Lock;

impl fmt::Display for Lock {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write(&serde_json::to_value(self).map_err(|_| fmt::Error)?, Some(0), formatter)?;
        writeln!(formatter)
    }
}

/// With no `depth`, all is on one line.
fn write(json: &Json, depth: Option<usize>, formatter: &mut fmt::Formatter) -> fmt::Result {
    let (open, close, members): (_, _, Vec<_>) = match json {
        Json::Array(items) => ('[', ']', items.iter().map(|item| (None, item)).collect()),
        Json::Object(fields) => {
            ('{', '}', fields.iter().map(|(key, value)| (Some(key), value)).collect())
        }
        _ => return write!(formatter, "{json}"),
    };
    let (may_spread, depth) = (depth.is_some(), depth.unwrap_or_default());
    let is_record = ["accepted", "id"].iter().any(|key| json.get(key).is_some_and(Json::is_string))
        || depth > 2;
    let is_spread = may_spread
        && !members.is_empty()
        && if json.is_array() { json[0].is_object() } else { !is_record };
    write!(formatter, "{open}")?;
    for (index, (key, value)) in members.into_iter().enumerate() {
        formatter.write_str(if index == 0 {
            ""
        } else if is_spread {
            ","
        } else {
            ", "
        })?;
        if is_spread {
            write!(formatter, "\n{:1$}", "", 2 * depth + 2)?;
        }
        if let Some(key) = key {
            write!(formatter, "{}: ", Json::from(key.as_str()))?;
        }
        // Of all that a test holds, only its steps take lines: a value never does.
        let has_lines = is_spread || may_spread && key.is_some_and(|key| key == "steps");
        write(value, has_lines.then_some(depth + usize::from(is_spread)), formatter)?;
    }
    if is_spread {
        write!(formatter, "\n{:1$}", "", 2 * depth)?;
    }
    write!(formatter, "{close}")
}
