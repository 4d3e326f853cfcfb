//! CAN frames, as ASAM's standard for bus logging keeps them: in channels such as `CAN_DataFrame.ID`.

use super::channel::{Channel, Gauge, Record};
use super::lanes::{Lanes, Store};
use super::{Group, Measurement};
use crate::log::frame::{Frame, FrameKind, ID_MASK, MOST_BYTES, flexible_length};
use crate::log::recording::{Entries, Entry, Flaw};

const KINDS: [(&str, FrameKind); 3] = [
    ("CAN_DataFrame", FrameKind::Data),
    ("CAN_RemoteFrame", FrameKind::Remote),
    ("CAN_ErrorFrame", FrameKind::Error),
];

fn kind_of(channel: &Channel) -> Option<FrameKind> {
    let is_named = |name: &str| channel.name.split('.').any(|part| part == name);
    KINDS.into_iter().find(|(name, _)| is_named(name)).map(|(_, kind)| kind)
}

/// Of the frames that a group holds, if it holds any.
pub(super) fn kind(group: &Group) -> Option<FrameKind> {
    group.channels.iter().find_map(kind_of)
}

/// A member is named in full or, inside its frame, by its last part alone.
fn member(group: &Group, name: &str) -> Option<usize> {
    group.channels.iter().position(|channel| {
        let parent = channel.parent.map(|parent| &group.channels[parent]);
        channel.name.rsplit('.').next() == Some(name)
            && kind_of(channel).or_else(|| kind_of(parent?)).is_some()
    })
}

/// The channels of one group.
struct Members {
    kind: FrameKind,
    bus: Option<Gauge>,
    id: Option<Gauge>,
    is_extended: Option<Gauge>,
    is_flexible: Option<Gauge>,
    length_code: Option<Gauge>,
    length: Option<Gauge>,
    data: Option<Gauge>,
    store: Option<Store>,
}

pub(in crate::log::recording) struct Frames {
    lanes: Lanes,
    /// Of each lane.
    members: Vec<Members>,
}

impl Frames {
    pub fn new(measurement: Measurement) -> Result<Self, Flaw> {
        let (mut lanes, mut members) = (Lanes::new(measurement), Vec::new());
        for index in 0..lanes.measurement.groups.len() {
            let group = &lanes.measurement.groups[index];
            let Some(kind) = kind(group) else { continue };
            let [bus, id, is_extended, is_flexible, length_code, length, data] =
                ["BusChannel", "ID", "IDE", "EDL", "DLC", "DataLength", "DataBytes"]
                    .map(|name| member(group, name));
            let data = data.filter(|_| kind == FrameKind::Data);
            if kind != FrameKind::Error && id.is_none() {
                return Err(Flaw::Unsupported("a group of CAN frames has no `ID`".to_owned()));
            }
            lanes.add(index)?;
            let store = data.map(|data| lanes.store(index, data)).transpose()?.flatten();
            let mut gauge =
                |channel: Option<usize>| channel.map(|it| lanes.gauge(index, it)).transpose();
            members.push(Members {
                kind,
                bus: gauge(bus)?,
                id: gauge(id)?,
                is_extended: gauge(is_extended)?,
                is_flexible: gauge(is_flexible)?,
                length_code: gauge(length_code)?,
                length: gauge(length)?,
                data: gauge(data)?,
                store,
            });
        }
        Ok(Self { lanes, members })
    }
}

fn read(gauge: &Option<Gauge>, record: Record) -> Option<u64> {
    gauge.as_ref()?.whole(record)
}

impl Entries for Frames {
    fn next(&mut self) -> Result<Option<Entry<'_>>, Flaw> {
        let Some((time, lane)) = self.lanes.next()? else { return Ok(None) };
        let Some(time) = time else { return Ok(Some(Entry::Malformed("it has no time"))) };
        let ((record, file), members) = (self.lanes.record(lane), &mut self.members[lane]);
        let (kind, bus) = (members.kind, read(&members.bus, record).unwrap_or(1) as u32);
        if kind == FrameKind::Error {
            return Ok(Some(Entry::Can { time, bus, frame: Some(Frame::ERROR) }));
        }
        let Some(id) = read(&members.id, record) else {
            return Ok(Some(Entry::Malformed("it has no id")));
        };
        // The flag has a channel of its own, or is the id's top bit.
        let is_extended =
            read(&members.is_extended, record).is_some_and(|it| it != 0) || id > 0x7FF;
        let written = match (&members.data, &mut members.store) {
            (None, _) => Some(&[][..]),
            (Some(data), _) if !data.is_valid(record) => Some(&[][..]),
            (Some(data), None) => Some(data.bytes(record)),
            (Some(data), Some(store)) => store.get(file, data.bits(record))?,
        };
        let coded =
            || match (read(&members.length_code, record)?, read(&members.is_flexible, record)) {
                (code, Some(0)) => Some(code.min(8) as usize),
                (code, _) => flexible_length(code as usize),
            };
        let length = match kind {
            FrameKind::Data => read(&members.length, record).map(|it| it as usize).or_else(coded),
            _ => Some(0),
        };
        let data = written.and_then(|written| written.get(..length.unwrap_or(written.len())));
        Ok(Some(match data.filter(|data| data.len() <= MOST_BYTES) {
            Some(data) => {
                let frame = Frame { kind, id: id as u32 & ID_MASK, is_extended, data };
                Entry::Can { time, bus, frame: Some(frame) }
            }
            None => Entry::Malformed("its data is not as long as it says"),
        }))
    }
}
