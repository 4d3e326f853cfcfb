//! Small writers of BLF and MF4, for what python-can and asammdf do not write.

use std::io::Write;

#[derive(Clone)]
pub struct Frame {
    pub micros: u64,
    pub id: u32,
    pub data: Vec<u8>,
}

pub fn deflate(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

/// Numbers, each with its size in bytes.
pub fn packed(numbers: &[(u64, usize)]) -> Vec<u8> {
    let bytes =
        |&(number, size): &(u64, usize)| number.to_le_bytes().into_iter().chain([0; 64]).take(size);
    numbers.iter().flat_map(bytes).collect()
}

fn with_base(kind: u64, header: u64, rest: &[u8]) -> Vec<u8> {
    let size = 16 + rest.len();
    let base = packed(&[(header, 2), (1, 2), (size as u64, 4), (kind, 4)]);
    [b"LOBJ", &base[..], rest, &vec![0; size % 4]].concat()
}

pub fn object(kind: u64, micros: u64, body: &[u8]) -> Vec<u8> {
    with_base(kind, 32, &[&packed(&[(2, 8), (micros * 1000, 8)]), body].concat())
}

/// As Vector's tools write frames: a long one in its newest kind of object.
pub fn objects(frames: &[Frame]) -> Vec<u8> {
    let of_frame = |Frame { micros, id, data }: &Frame| {
        let (id, length) = (u64::from(*id) | u64::from(*id > 0x7FF) << 31, data.len() as u64);
        let (kind, head, padding) = match data.len() {
            ..=8 => (86, packed(&[(1, 3), (length, 1), (id, 4)]), 16 - data.len()),
            _ => (101, packed(&[(1, 2), (length, 2), (id, 8), (0x1000, 28)]), 0),
        };
        object(kind, *micros, &[head, data.clone(), vec![0; padding]].concat())
    };
    frames.iter().flat_map(of_frame).collect()
}

pub fn container(contents: &[u8], is_deflated: bool) -> Vec<u8> {
    let header = packed(&[(2 * u64::from(is_deflated), 8), (contents.len() as u64, 8)]);
    with_base(
        10,
        16,
        &[header, if is_deflated { deflate(contents) } else { contents.to_vec() }].concat(),
    )
}

/// It starts so many seconds past nine.
pub fn blf_of(containers: &[u8], second: u64) -> Vec<u8> {
    let sizes = packed(&[(144, 12), (144 + containers.len() as u64, 24)]);
    let start = packed(&[2025, 1, 1, 6, 9, 0, second, 0].map(|part| (part, 2)));
    [b"LOGG", &sizes[..], &start, &[0; 88], containers].concat()
}

pub fn blf(objects: &[u8], container_size: usize, is_deflated: bool) -> Vec<u8> {
    let containers = objects.chunks(container_size).flat_map(|it| container(it, is_deflated));
    blf_of(&containers.collect::<Vec<_>>(), 0)
}

pub fn block(kind: &str, links: &[u64], data: &[u8]) -> Vec<u8> {
    let header =
        packed(&[(0, 4), ((24 + 8 * links.len() + data.len()) as u64, 8), (links.len() as u64, 8)]);
    let links = links.iter().flat_map(|link| link.to_le_bytes());
    format!("##{kind}").bytes().chain(header).chain(links).chain(data.iter().copied()).collect()
}

#[derive(Clone, Copy, Default)]
pub struct Channel {
    pub name: &'static str,
    pub kind: u64,
    pub data_type: u64,
    pub first_bit: u64,
    pub bits: u64,
    /// Links.
    pub members: u64,
    pub conversion: u64,
    pub store: u64,
}

pub fn channel(name: &'static str, first_bit: u64, bits: u64) -> Channel {
    Channel { name, first_bit, bits, ..Channel::default() }
}

/// Blocks are added before those that link to them.
pub struct Mf4(pub Vec<u8>);

impl Mf4 {
    pub fn new(is_closed: bool) -> Self {
        let name = if is_closed { "MDF     4.11    tests   " } else { "UnFinMF 4.11    tests   " };
        let rest = packed(&[(0, 4), (411, 32), (if is_closed { 0 } else { 0x25 }, 4)]);
        let header = block("HD", &[0; 6], &packed(&[(1_736_154_000_000_000_000, 32)]));
        Self([name.as_bytes(), &rest, &header].concat())
    }

    pub fn add(&mut self, kind: &str, links: &[u64], data: &[u8]) -> u64 {
        self.0.resize(self.0.len().next_multiple_of(8), 0);
        let offset = self.0.len() as u64;
        self.0.extend(block(kind, links, data));
        offset
    }

    pub fn text(&mut self, text: &str) -> u64 {
        self.add("TX", &[], format!("{text}\0").as_bytes())
    }

    pub fn conversion(&mut self, kind: u64, references: &[u64], values: &[f64]) -> u64 {
        let mut data =
            packed(&[(kind, 4), (references.len() as u64, 2), (values.len() as u64, 18)]);
        data.extend(values.iter().flat_map(|value| value.to_le_bytes()));
        self.add("CC", &[&[0; 4], references].concat(), &data)
    }

    /// Microseconds, in a record's first four bytes.
    pub fn master(&mut self) -> Channel {
        Channel {
            kind: 2 | 1 << 8,
            conversion: self.conversion(1, &[], &[0.0, 1e-6]),
            ..channel("Timestamp", 0, 32)
        }
    }

    pub fn channels(&mut self, channels: &[Channel]) -> u64 {
        channels.iter().rfold(0, |next, it| {
            let links = [next, it.members, self.text(it.name), 0, it.conversion, it.store, 0, 0];
            let place = [(it.first_bit % 8, 1), (it.first_bit / 8, 4), (it.bits, 64)];
            self.add(
                "CN",
                &links,
                &[packed(&[(it.kind, 2), (it.data_type, 1)]), packed(&place)].concat(),
            )
        })
    }

    /// With no channels, it holds values of varying length.
    pub fn group(&mut self, next: u64, [id, count, size]: [u64; 3], channels: &[Channel]) -> u64 {
        let links = [next, self.channels(channels), 0, 0, 0, 0];
        self.add(
            "CG",
            &links,
            &packed(&[(id, 8), (count, 8), (channels.is_empty().into(), 8), (size, 8)]),
        )
    }

    /// Ends the file with its only data group, and then that one's block of data.
    pub fn finish(mut self, groups: u64, id_size: u64, data: &[u8]) -> Vec<u8> {
        let offset = self.0.len().next_multiple_of(8) as u64;
        self.add("DG", &[0, groups, offset + 64, 0], &packed(&[(id_size, 8)]));
        self.0[88..96].copy_from_slice(&offset.to_le_bytes());
        [&self.0, data].concat()
    }
}

/// As a CANedge writes: unsorted, with each frame's bytes in a record of their own. If it is not
/// closed, its counts and the length of its data are not filled in.
pub fn unsorted_mf4(frames: &[Frame], is_closed: bool) -> Vec<u8> {
    let (mut file, mut records, mut offset) = (Mf4::new(is_closed), Vec::new(), 0);
    for Frame { micros, id, data } in frames {
        let (id, length) =
            (u64::from(*id) << 3 | 1 << 1 | u64::from(*id > 0x7FF), data.len() as u64);
        records.extend(packed(&[
            (1, 1),
            (*micros, 4),
            (id, 4),
            (length << 1, 1),
            (offset, 8),
            (2, 1),
            (length, 4),
        ]));
        records.extend(data);
        offset += 4 + length;
    }
    let (count, master) = (if is_closed { frames.len() as u64 } else { 0 }, file.master());
    let errors = file.group(0, [3, 0, 5], &[master, channel("CAN_ErrorFrame.BusChannel", 32, 8)]);
    let store = file.group(errors, [2, count, 0], &[]);
    let members = file.channels(&[
        channel("CAN_DataFrame.IDE", 32, 1),
        channel("CAN_DataFrame.BusChannel", 33, 2),
        channel("CAN_DataFrame.ID", 35, 29),
        channel("CAN_DataFrame.DataLength", 65, 7),
        Channel { kind: 1, data_type: 10, store, ..channel("CAN_DataFrame.DataBytes", 72, 64) },
    ]);
    let whole = Channel { data_type: 10, members, ..channel("CAN_DataFrame", 32, 104) };
    let groups = file.group(store, [1, count, 17], &[master, whole]);
    let data = if is_closed {
        block("DT", &[], &records)
    } else {
        [block("DT", &[], &[]), records].concat()
    };
    file.finish(groups, 1, &data)
}

pub fn trc(frames: &[Frame]) -> Vec<u8> {
    let lines = frames.iter().enumerate().map(|(index, Frame { micros, id, data })| {
        let (digits, time) = (if *id > 0x7FF { 8 } else { 4 }, *micros as f64 / 1e3);
        let bytes: String = data.iter().map(|byte| format!(" {byte:02X}")).collect();
        format!("{index:7} {time:13.3} FD {id:0digits$X} Rx {}{bytes}\r\n", data.len())
    });
    format!(";$FILEVERSION=2.0\r\n;$COLUMNS=N,O,T,I,d,l,D\r\n{}", lines.collect::<String>()).into()
}
