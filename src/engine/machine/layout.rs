//! Where a configuration keeps its state and its variables.

use smallvec::{SmallVec, smallvec};

use crate::ir::{Blank, Texts};
use crate::model::{Domain, Leaf, LeafKind, Machine, StateId, Type};

/// A configuration.
pub(crate) type Packed = SmallVec<[u64; 2]>;

/// Bits within one word that hold `(value - low) / step`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Field {
    pub word: usize,
    pub shift: u32,
    pub bits: u32,
    pub low: i64,
    pub step: u64,
    #[cfg_attr(not(feature = "jit"), expect(dead_code))]
    pub high: i64,
    /// For a leaf in a cell of a collection.
    #[cfg_attr(not(feature = "jit"), expect(dead_code))]
    pub blank: Option<Blank>,
}

impl Field {
    /// Before the shift.
    pub fn mask(self) -> u64 {
        u64::MAX.checked_shr(64 - self.bits).unwrap_or(0)
    }

    #[inline]
    pub fn read(self, configuration: &[u64]) -> i64 {
        let index = configuration[self.word] >> self.shift & self.mask();
        self.low.wrapping_add(index.wrapping_mul(self.step) as i64)
    }

    /// The value must lie in the field's type.
    pub fn write(self, configuration: &mut [u64], value: i64) {
        let index = value.wrapping_sub(self.low) as u64 / self.step;
        let word = &mut configuration[self.word];
        *word = *word & !(self.mask() << self.shift) | index << self.shift;
    }
}

pub(crate) struct Layout {
    /// In the lowest bits of the first word.
    pub state: Field,
    /// `None` for a variable that is held or carried.
    pub variables: Vec<Option<Field>>,
    /// How many words a configuration takes.
    pub width: usize,
    /// How many bits all the fields take.
    pub bits: u32,
}

impl Layout {
    pub fn new(machine: &Machine, texts: &mut Texts) -> Self {
        let (mut word, mut used, mut total) = (0, 0, 0);
        let mut place = |(low, high, step): (i64, i64, u64), blank| {
            let bits = u64::BITS - (high.abs_diff(low) / step).leading_zeros();
            if used + bits > u64::BITS {
                (word, used) = (word + 1, 0);
            }
            let field = Field { word, shift: used % u64::BITS, bits, low, step, high, blank };
            used += bits;
            total += bits;
            field
        };
        let state = place((0, machine.states.len() as i64 - 1, 1), None);
        let variables = machine.variables.iter().enumerate().map(|(index, variable)| {
            variable.role.is_in_configuration().then(|| {
                let grid = grid(&variable.declared, texts);
                place(grid, machine.spread.leaf(index).and_then(|leaf| blank(leaf, texts)))
            })
        });
        let variables = variables.collect();
        Self { state, variables, width: word + 1, bits: total }
    }

    #[inline]
    pub fn state_of(&self, configuration: &[u64]) -> StateId {
        StateId((configuration[0] & self.state.mask()) as usize)
    }

    /// The variables that a configuration holds, each with its index.
    pub fn fields(&self) -> impl Iterator<Item = (usize, Field)> {
        self.variables.iter().enumerate().filter_map(|(index, field)| Some((index, (*field)?)))
    }

    pub fn pack(&self, state: StateId, slots: &[i64]) -> Packed {
        let mut configuration = smallvec![0; self.width];
        self.state.write(&mut configuration, state.0 as i64);
        self.fields().for_each(|(slot, field)| field.write(&mut configuration, slots[slot]));
        configuration
    }

    /// A word for each variable, with zero for one that it does not hold.
    pub fn unpack(&self, configuration: &[u64]) -> impl Iterator<Item = i64> {
        self.variables.iter().map(|field| field.map_or(0, |field| field.read(configuration)))
    }
}

/// As `Form::scatter` leaves a cell that is unused.
fn blank(leaf: &Leaf, texts: &mut Texts) -> Option<Blank> {
    let need = *leaf.needs.last()?;
    let word = if leaf.kind == LeafKind::Scalar { texts.word(&leaf.declared.first()) } else { 0 };
    Some(Blank { need, word })
}

/// The ends and the step of the coarsest range that holds every word of a countable type.
fn grid(declared: &Type, texts: &mut Texts) -> (i64, i64, u64) {
    match &declared.domain {
        Domain::Range { low, high, step } => (*low, *high, *step as u64),
        Domain::List(values) => {
            let mut words: Vec<_> = values.iter().map(|value| texts.word(value)).collect();
            words.sort_unstable();
            let step = words.iter().map(|word| word.abs_diff(words[0])).fold(0, common_divisor);
            (words[0], words[words.len() - 1], step.max(1))
        }
        Domain::Data(_) => unreachable!("a configuration holds a structure as its leaves"),
        Domain::All | Domain::Interval { .. } => (i64::MIN, i64::MAX, 1),
    }
}

pub(crate) fn common_divisor(left: u64, right: u64) -> u64 {
    if right == 0 { left } else { common_divisor(right, left % right) }
}
