//! From a channel's raw value to what it stands for: a physical value or a name.

use super::blocks::File;
use super::formula::Formula;
use crate::log::recording::Flaw;
use crate::log::recording::stored::number;
use crate::text::number::in_whole_units;

/// How deep the conversions in a table may nest.
const DEEPEST: usize = 8;

#[derive(Clone, Copy)]
pub(super) enum Number {
    Whole(i128),
    Real(f64),
}

impl Number {
    pub fn real(self) -> f64 {
        match self {
            Self::Whole(whole) => whole as f64,
            Self::Real(real) => real,
        }
    }
}

pub(super) enum Physical<'a> {
    Number(Number),
    Name(&'a str),
}

pub(super) enum Conversion {
    Identity,
    /// In whole units and with one division, 3 × 0.1 is the very 0.3 that a rule compares it with.
    Linear {
        factor: f64,
        offset: f64,
        divisor: f64,
    },
    /// One quadratic over another.
    Rational([f64; 6]),
    Algebraic(Formula),
    /// Raw and physical values, sorted by the raw.
    Points {
        points: Vec<[f64; 2]>,
        interpolates: bool,
    },
    /// The lowest and highest raw value of each case, and what each gives. One more is for the rest.
    Cases {
        ranges: Vec<[f64; 2]>,
        results: Vec<Conversion>,
    },
    Constant(f64),
    Name(String),
    /// A case that the table leaves open.
    Unnamed,
}

impl Conversion {
    pub fn read(file: &mut File, link: u64) -> Result<Self, Flaw> {
        if link == 0 { Ok(Self::Identity) } else { Self::nested(file, link, 0) }
    }

    fn nested(file: &mut File, link: u64, depth: usize) -> Result<Self, Flaw> {
        let block = file.block(link, b"CC")?;
        let words = block.data.get(24..).unwrap_or_default().as_chunks::<8>().0.iter();
        let words = words.take(number::<2>(&block.data, 6) as usize);
        let values: Vec<_> = words.map(|&word| f64::from_le_bytes(word)).collect();
        let references = block.links.get(4..).unwrap_or_default();
        Ok(match (number::<1>(&block.data, 0), &values[..]) {
            _ if depth > DEEPEST => return Err(Flaw::damaged_at(link)),
            // A field of named bits is read as its number.
            (0 | 11, _) | (1, [0.0, 1.0]) => Self::Identity,
            (1, &[offset, factor]) => {
                let (factor, offset, divisor) =
                    in_whole_units(factor, offset).unwrap_or((factor, offset, 1.0));
                Self::Linear { factor, offset, divisor }
            }
            (2, &[a, b, c, d, e, f]) => Self::Rational([a, b, c, d, e, f]),
            (3, _) => {
                let text = file.text(block.link(4))?;
                let unsupported = || Flaw::Unsupported(format!("has the formula `{text}`"));
                Self::Algebraic(Formula::parse(&text).ok_or_else(unsupported)?)
            }
            (kind @ (4 | 5), [_, _, ..]) => {
                let mut points = values.as_chunks().0.to_vec();
                points.sort_by(|left: &[f64; 2], right| left[0].total_cmp(&right[0]));
                Self::Points { points, interpolates: kind == 4 }
            }
            (6, [cases @ .., rest]) => {
                let cases = cases.as_chunks::<3>().0.iter();
                let results = cases.clone().map(|case| case[2]).chain([*rest]).map(Self::Constant);
                Self::Cases {
                    ranges: cases.map(|case| [case[0], case[1]]).collect(),
                    results: results.collect(),
                }
            }
            (kind @ (7 | 8), _) => {
                let ranges = match kind {
                    7 => values.iter().map(|&value| [value, value]).collect(),
                    _ => values.as_chunks().0.to_vec(),
                };
                if references.len() <= ranges.len() {
                    return Err(Flaw::damaged_at(link));
                }
                let results =
                    references[..=ranges.len()].iter().map(|&it| Self::result(file, it, depth));
                Self::Cases { results: results.collect::<Result<_, _>>()?, ranges }
            }
            (9 | 10, _) => return Err(Flaw::Unsupported("has a conversion of texts".to_owned())),
            _ => return Err(Flaw::damaged_at(link)),
        })
    }

    /// What one case of a table gives.
    fn result(file: &mut File, link: u64, depth: usize) -> Result<Self, Flaw> {
        if link != 0 && file.header(link)?.kind == *b"CC" {
            return Self::nested(file, link, depth + 1);
        }
        let name = file.text(link)?;
        Ok(if name.is_empty() { Self::Unnamed } else { Self::Name(name) })
    }

    pub fn is_identity(&self) -> bool {
        matches!(self, Self::Identity)
    }

    pub fn has_names(&self) -> bool {
        match self {
            Self::Cases { results, .. } => results.iter().any(Self::has_names),
            _ => matches!(self, Self::Name(_)),
        }
    }

    /// Whether some raw value is given another number.
    fn scales(&self) -> bool {
        match self {
            Self::Cases { results, .. } => results.iter().any(Self::scales),
            _ => !matches!(self, Self::Name(_) | Self::Unnamed | Self::Identity),
        }
    }

    /// Where a number is wanted, a named value is its raw one. But in a scaled channel a name, such
    /// as "not available", stands for no number.
    pub fn apply(&self, raw: Number, wants_name: bool) -> Option<Physical<'_>> {
        match self.convert(raw) {
            Some(Physical::Name(name)) if wants_name => Some(Physical::Name(name)),
            Some(Physical::Number(number)) => Some(Physical::Number(number)),
            _ => (!self.scales()).then_some(Physical::Number(raw)),
        }
    }

    fn convert(&self, raw: Number) -> Option<Physical<'_>> {
        let x = raw.real();
        Some(Physical::Number(Number::Real(match self {
            Self::Identity => return Some(Physical::Number(raw)),
            Self::Linear { factor, offset, divisor } => (x * factor + offset) / divisor,
            Self::Rational([a, b, c, d, e, f]) => (a * x * x + b * x + c) / (d * x * x + e * x + f),
            Self::Algebraic(formula) => formula.at(x),
            Self::Points { .. } | Self::Cases { .. } if x.is_nan() => x,
            Self::Points { points, interpolates } => look_up(points, x, *interpolates),
            Self::Cases { ranges, results } => {
                // A range of floats leaves out its upper end.
                let is_whole = matches!(raw, Number::Whole(_));
                let holds = |&[low, high]: &[f64; 2]| {
                    x == low || low < x && (x < high || x == high && is_whole)
                };
                return results[ranges.iter().position(holds).unwrap_or(ranges.len())].convert(raw);
            }
            Self::Constant(value) => *value,
            Self::Name(name) => return Some(Physical::Name(name)),
            Self::Unnamed => return None,
        })))
    }
}

/// Between two points, it is on their line or else the nearer one's value. The ends go on level.
fn look_up(points: &[[f64; 2]], x: f64, interpolates: bool) -> f64 {
    let above = points.partition_point(|point| point[0] <= x);
    let ([low, below], [high, beyond]) =
        (points[above.saturating_sub(1)], points[above.min(points.len() - 1)]);
    match interpolates {
        _ if low == high => below,
        true => below + (beyond - below) * (x - low) / (high - low),
        false if x - low <= high - x => below,
        false => beyond,
    }
}
