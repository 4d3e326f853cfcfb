//! A channel: which bits of a record it has, and what they stand for.

use rustc_hash::FxHashSet;

use super::blocks::{File, until_zero};
use super::conversion::{Conversion, Number, Physical};
use crate::log::recording::Flaw;
use crate::log::recording::stored::number;

/// The kinds of channel.
const VARYING_LENGTH: u8 = 1;
const MASTER: u8 = 2;
const VIRTUAL_MASTER: u8 = 3;
const MAXIMUM_LENGTH: u8 = 5;
const VIRTUAL: u8 = 6;

const ALL_INVALID: u64 = 1;
const HAS_INVALIDATION_BIT: u64 = 2;

#[derive(Clone, Copy)]
pub(super) struct Record<'a> {
    pub bytes: &'a [u8],
    /// Among its group's records. It is the raw value of a virtual channel.
    pub index: u64,
}

pub(super) struct Channel {
    pub name: String,
    /// Among the group's channels, the one that it is a member of.
    pub parent: Option<usize>,
    is_array: bool,
    conversion: u64,
    store: u64,
    data: Vec<u8>,
}

impl Channel {
    /// A group's channels, with their members.
    pub fn all(file: &mut File, first: u64, seen: &mut FxHashSet<u64>) -> Result<Vec<Self>, Flaw> {
        let (mut channels, mut lists) = (Vec::new(), vec![(first, None)]);
        while let Some((first, parent)) = lists.pop() {
            for (offset, block) in file.chain(first, b"CN", seen)? {
                let members = block.link(1);
                let is_array = members != 0 && file.header(members)?.kind != *b"CN";
                if block.data.len() < 20 {
                    return Err(Flaw::damaged_at(offset));
                } else if !is_array {
                    lists.push((members, Some(channels.len())));
                }
                let (name, conversion, store) =
                    (file.text(block.link(2))?, block.link(4), block.link(5));
                channels.push(Self { name, parent, is_array, conversion, store, data: block.data });
            }
        }
        Ok(channels)
    }

    fn kind(&self) -> u8 {
        self.data[0]
    }

    /// A group may be sampled by angle or by distance instead.
    pub fn is_time(&self) -> bool {
        matches!(self.kind(), MASTER | VIRTUAL_MASTER) && self.data[1] <= 1
    }

    pub fn is_virtual_time(&self) -> bool {
        self.kind() == VIRTUAL_MASTER
    }

    /// The link to its values, if they lie outside its records.
    pub fn store(&self) -> Option<u64> {
        (self.kind() == VARYING_LENGTH).then_some(self.store)
    }

    /// Whether another channel tells how many of its bytes count.
    pub fn is_partly_filled(&self) -> bool {
        self.kind() == MAXIMUM_LENGTH
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Coding {
    Index,
    Unsigned,
    Signed,
    Float,
    Text(&'static encoding_rs::Encoding),
    Bytes,
}

/// A channel made ready to read.
pub(super) struct Gauge {
    coding: Coding,
    is_big_endian: bool,
    bytes: std::ops::Range<usize>,
    bit_offset: u32,
    bit_count: u32,
    is_never_valid: bool,
    invalidation_bit: Option<u64>,
    conversion: Conversion,
}

impl Gauge {
    /// `value_size` is that of the channel's group.
    pub fn new(file: &mut File, channel: &Channel, value_size: u64) -> Result<Self, Flaw> {
        let Channel { name, data, .. } = channel;
        let unsupported = |what: &str| Flaw::Unsupported(format!("the channel `{name}` {what}"));
        let (data_type, bit_offset, bit_count) =
            (data[2], u64::from(data[3]), number::<4>(data, 8));
        let is_stored = channel.store().is_some();
        let coding = match (data_type, bit_count) {
            _ if channel.is_array => return Err(unsupported("is an array")),
            _ if matches!(channel.kind(), VIRTUAL | VIRTUAL_MASTER) => Coding::Index,
            _ if channel.kind() > VIRTUAL => return Err(unsupported("is of an unknown kind")),
            (0 | 1, 1..=64) if !is_stored => Coding::Unsigned,
            (2 | 3, 1..=64) if !is_stored => Coding::Signed,
            (4 | 5, 16 | 32 | 64) if !is_stored => Coding::Float,
            (6, _) => Coding::Text(encoding_rs::WINDOWS_1252),
            (7, _) => Coding::Text(encoding_rs::UTF_8),
            (8, _) => Coding::Text(encoding_rs::UTF_16LE),
            (9, _) => Coding::Text(encoding_rs::UTF_16BE),
            (0 | 1 | 10, _) => Coding::Bytes,
            _ => return Err(unsupported("is no number, text or row of bytes")),
        };
        let start = number::<4>(data, 4);
        let end = start + (bit_offset + bit_count).div_ceil(8);
        if coding != Coding::Index && (end > value_size || bit_offset > 7) {
            return Err(Flaw::cut(format!("the channel `{name}` lies outside its records")));
        }
        let conversion = Conversion::read(file, channel.conversion).map_err(|flaw| match flaw {
            Flaw::Unsupported(what) => unsupported(&what),
            flaw => flaw,
        })?;
        if matches!(coding, Coding::Text(_)) && !conversion.is_identity() {
            return Err(unsupported("has a conversion of texts"));
        }
        let flags = number::<4>(data, 12);
        Ok(Self {
            coding,
            is_big_endian: data_type % 2 == 1 && !is_stored,
            bytes: start as usize..end as usize,
            bit_offset: bit_offset as u32,
            bit_count: bit_count as u32,
            is_never_valid: flags & ALL_INVALID != 0,
            invalidation_bit: (flags & HAS_INVALIDATION_BIT != 0)
                .then(|| 8 * value_size + number::<4>(data, 16)),
            conversion,
        })
    }

    pub fn has_names(&self) -> bool {
        self.conversion.has_names()
    }

    pub fn is_number(&self) -> bool {
        !matches!(self.coding, Coding::Text(_) | Coding::Bytes)
    }

    pub fn is_valid(&self, record: Record) -> bool {
        let is_set = |bit: u64| number::<1>(record.bytes, (bit / 8) as usize) >> (bit % 8) & 1 != 0;
        !self.is_never_valid && !self.invalidation_bit.is_some_and(is_set)
    }

    pub fn bytes<'a>(&self, record: Record<'a>) -> &'a [u8] {
        record.bytes.get(self.bytes.clone()).unwrap_or_default()
    }

    /// Its bits as a number. For a value of varying length, that is its offset.
    pub fn bits(&self, record: Record) -> u64 {
        let (bytes, join) =
            (self.bytes(record).iter(), |high: u128, &byte: &u8| high << 8 | u128::from(byte));
        let word = if self.is_big_endian { bytes.fold(0, join) } else { bytes.rfold(0, join) };
        ((word >> self.bit_offset) & ((1 << self.bit_count.min(64)) - 1)) as u64
    }

    fn raw(&self, record: Record) -> Option<Number> {
        if self.coding == Coding::Index {
            return Some(Number::Whole(record.index.into()));
        }
        let bits = self.bits(record);
        Some(match (self.coding, self.bit_count) {
            (Coding::Unsigned, _) => Number::Whole(bits.into()),
            (Coding::Signed, count) => {
                Number::Whole(((bits << (64 - count)) as i64 >> (64 - count)).into())
            }
            (Coding::Float, 16) => Number::Real(half_float(bits)),
            // By way of its digits, the float that a logger has for 0.1 is the 0.1 of a rule.
            (Coding::Float, 32) => {
                Number::Real(f32::from_bits(bits as u32).to_string().parse().ok()?)
            }
            (Coding::Float, _) => Number::Real(f64::from_bits(bits)),
            _ => return None,
        })
    }

    /// `None` if it is marked invalid, or is no number.
    pub fn physical(&self, record: Record, wants_name: bool) -> Option<Physical<'_>> {
        self.conversion.apply(self.raw(record).filter(|_| self.is_valid(record))?, wants_name)
    }

    pub fn whole(&self, record: Record) -> Option<u64> {
        match self.physical(record, false)? {
            Physical::Number(Number::Whole(whole)) => whole.try_into().ok(),
            Physical::Number(Number::Real(real)) => {
                (real >= 0.0 && real.fract() == 0.0).then_some(real as u64)
            }
            Physical::Name(_) => None,
        }
    }

    /// In nanoseconds, of a channel that counts seconds.
    pub fn time(&self, record: Record) -> Option<i64> {
        let Physical::Number(seconds) = self.physical(record, false)? else { return None };
        // Scaling the whole seconds apart loses none of the fraction's digits.
        let seconds = Some(seconds.real()).filter(|seconds| seconds.abs() < 9e9)?;
        Some(seconds as i64 * 1_000_000_000 + (seconds.fract() * 1e9).round() as i64)
    }

    /// The text of a value that is no number. A row of bytes is written as in JSON.
    pub fn spell(&self, bytes: &[u8]) -> String {
        let Coding::Text(encoding) = self.coding else { return format!("{bytes:?}") };
        let bytes = if encoding.is_ascii_compatible() { until_zero(bytes) } else { bytes };
        let text = encoding.decode_without_bom_handling(bytes).0;
        text.split('\0').next().unwrap_or_default().to_owned()
    }
}

/// IEEE 754's binary16.
fn half_float(bits: u64) -> f64 {
    let (exponent, fraction) = ((bits >> 10 & 0x1F) as i32, (bits & 0x3FF) as f64);
    let size = match exponent {
        0 => libm::ldexp(fraction, -24),
        31 if fraction == 0.0 => f64::INFINITY,
        31 => f64::NAN,
        _ => libm::ldexp(1024.0 + fraction, exponent - 25),
    };
    if bits >> 15 == 0 { size } else { -size }
}
