//! J1939 messages, which are matched by their parameter group whatever their priority and addresses.

use can_dbc::{AttributeDefinition, AttributeValue, AttributeValueType, Dbc, Message, MessageId};
use rustc_hash::FxHashMap;

use super::string;
use crate::diagnostic::Span;
use crate::import::build;
use crate::syntax::Expression;
use crate::text::j1939::{NULL_ADDRESS, destination, group, source};

const FRAME_FORMAT: &str = "VFrameFormat";
const J1939_FORMAT: &str = "J1939PG";

/// Its place among the frame formats in Vector's templates.
const USUAL_INDEX: usize = 3;

type Address = fn(u32) -> u32;

/// The fields of a frame that every J1939 message has, with their descriptions.
pub(super) const ADDRESSES: [(&str, Address, &str); 2] = [
    ("source", source, "The address of the node that sent it."),
    ("destination", destination, "The address that it is for, or 255 if it is for all."),
];

/// The ids of a file's J1939 messages, by their parameter group.
pub(super) struct Groups(FxHashMap<u32, Vec<u32>>);

impl Groups {
    pub fn of(dbc: &Dbc) -> Self {
        let mut groups = FxHashMap::<_, Vec<_>>::default();
        for message in dbc.messages.iter().filter(|message| is_j1939(dbc, message)) {
            if let MessageId::Extended(id) = message.id {
                groups.entry(group(id)).or_default().push(id);
            }
        }
        Self(groups)
    }

    /// `None` for a message that is not of J1939. An address counts only where it is all that tells
    /// the message from another, as with the `EEC1` of an engine and that of a retarder.
    pub fn condition(&self, message: &Message, span: Span) -> Option<Expression> {
        let MessageId::Extended(id) = message.id else { return None };
        let others = self.0.get(&group(id)).filter(|ids| ids.contains(&id))?;
        let is = |name, value: u32| {
            build::equals(build::name(name, span), build::integer(value.into(), span))
        };
        let telling = ADDRESSES.into_iter().filter(|(_, address, _)| {
            address(id) != NULL_ADDRESS && others.iter().any(|&other| address(other) != address(id))
        });
        let addresses = telling.map(|(name, address, _)| is(name, address(id)));
        build::all(std::iter::once(is("pgn", group(id))).chain(addresses))
    }
}

/// A message's own frame format decides, and without one the file's default format or its protocol.
fn is_j1939(dbc: &Dbc, message: &Message) -> bool {
    if let Some(format) = dbc.message_attribute(message.id, FRAME_FORMAT) {
        return is_j1939_format(dbc, format);
    }
    let protocol = dbc.attribute_values_database.iter().find(|it| it.name == "ProtocolType");
    let protocol = protocol.map(|it| &it.value).or(dbc.attribute_default("ProtocolType"));
    string(protocol).is_some_and(|it| it.eq_ignore_ascii_case("J1939"))
        || dbc.attribute_default(FRAME_FORMAT).is_some_and(|format| is_j1939_format(dbc, format))
}

fn is_j1939_format(dbc: &Dbc, format: &AttributeValue) -> bool {
    let index = match *format {
        AttributeValue::String(ref name) => return name == J1939_FORMAT,
        AttributeValue::Uint(index) => index as usize,
        AttributeValue::Int(index) => index as usize,
        AttributeValue::Double(index) => index as usize,
    };
    let names = dbc.attribute_definitions.iter().find_map(|definition| match definition {
        AttributeDefinition::Message(name, AttributeValueType::Enum(names)) => {
            (name == FRAME_FORMAT).then_some(names)
        }
        _ => None,
    });
    names
        .map_or(index == USUAL_INDEX, |names| names.get(index).is_some_and(|it| it == J1939_FORMAT))
}
