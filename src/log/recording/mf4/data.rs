//! The data of a group or a channel as one row of bytes, however it is split and packed in the file.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::blocks::{File, HEADER, LAST_BLOCK_IS_OPEN, LAST_LIST_IS_OPEN};
use crate::log::loss::Loss;
use crate::log::recording::stored::{Inflated, number, without_last_zeros};
use crate::log::recording::{BREAKS_OFF, Flaw};
use crate::options::Limit;

/// How much of a plain block is read at a time.
const STRIDE: u64 = 1 << 16;

/// Fewer zeros than this at the end of a file may be values, or padding.
const FEWEST_UNWRITTEN: u64 = 256;

/// One block's share of the data.
struct Piece {
    block: u64,
    /// Where it starts in the data, and how long it is there.
    start: u64,
    length: u64,
    packing: Option<Packing>,
}

#[derive(Clone, Copy)]
struct Packing {
    packed_length: u64,
    /// The size of a record, if the first bytes of all records come first, then the second, and so on.
    columns: Option<u64>,
}

pub(super) struct Pieces {
    all: Vec<Piece>,
    /// Why there are no more, if there should be.
    cut: Option<String>,
    /// Where the file ends, without the zeros that were never written.
    file_end: u64,
}

impl Pieces {
    /// Sound data cannot end in more than `most_zeros`, since each record has a time or an id.
    pub fn of(file: &mut File, link: u64, most_zeros: u64) -> Result<Arc<Self>, Flaw> {
        let is_unwritten = file.last_zeros > most_zeros.max(FEWEST_UNWRITTEN);
        let file_end = file.stored.length - if is_unwritten { file.last_zeros } else { 0 };
        let mut pieces = Self { all: Vec::new(), cut: None, file_end };
        match pieces.gather(file, link) {
            Ok(()) => {}
            Err(Flaw::Lost(Loss::Cut(reason))) => pieces.cut = Some(reason),
            Err(flaw) => return Err(flaw),
        }
        Ok(pieces.into())
    }

    fn length(&self) -> u64 {
        self.all.last().map_or(0, |last| last.start + last.length)
    }

    fn gather(&mut self, file: &mut File, link: u64) -> Result<(), Flaw> {
        if link == 0 {
            return Ok(());
        }
        let mut next = match &file.header(link)?.kind {
            b"HL" => file.block(link, b"HL")?.link(0),
            b"DL" => link,
            b"LD" => return Err(Flaw::Unsupported("it stores its values by column".to_owned())),
            _ => return self.add(file, link, true),
        };
        let mut seen = FxHashSet::default();
        while next != 0 {
            let (offset, list) = (next, file.block(next, b"DL")?);
            next = list.link(0);
            let mut blocks = list.links.iter().skip(1).take_while(|&&it| it != 0).peekable();
            if !seen.insert(offset) || !blocks.clone().all(|&block| seen.insert(block)) {
                return Err(Flaw::damaged_at(offset));
            }
            while let Some(&block) = blocks.next() {
                self.add(file, block, next == 0 && blocks.peek().is_none())?;
            }
        }
        match file.is_unfinished(LAST_LIST_IS_OPEN) {
            true => Err(Flaw::cut("its last list of blocks was never finished")),
            false => Ok(()),
        }
    }

    fn add(&mut self, file: &mut File, block: u64, is_last: bool) -> Result<(), Flaw> {
        let (header, start) = (file.header(block)?, self.length());
        let (length, packing) = match &header.kind {
            b"DT" | b"SD" if is_last && file.is_unfinished(LAST_BLOCK_IS_OPEN) => {
                let next = file.starts.range(block + HEADER..).next();
                let end = next.map_or(self.file_end, |&next| next.min(self.file_end));
                (end.saturating_sub(block + HEADER), None)
            }
            b"DT" | b"SD" | b"DV" if header.length >= HEADER => (header.length - HEADER, None),
            b"DZ" => {
                let data = file.read(block, HEADER, HEADER)?;
                let columns = match data[2] {
                    0 => None,
                    1 => Some(number::<4>(&data, 4)).filter(|&columns| columns > 1),
                    _ => {
                        return Err(Flaw::Unsupported(
                            "it is packed by another method than deflate".to_owned(),
                        ));
                    }
                };
                let length = number::<8>(&data, 8);
                file.require_room(length)?;
                (length, Some(Packing { packed_length: number::<8>(&data, 16), columns }))
            }
            _ => return Err(Flaw::damaged_at(block)),
        };
        let room = self.file_end.saturating_sub(block + HEADER);
        let kept = if packing.is_some() { length } else { length.min(room) };
        start.checked_add(kept).ok_or_else(|| Flaw::damaged_at(block))?;
        self.all.push(Piece { block, start, length: kept, packing });
        if kept < length { Err(Flaw::cut(BREAKS_OFF)) } else { Ok(()) }
    }
}

/// A view of the data that moves to what is asked for.
pub(super) struct Window {
    pieces: Arc<Pieces>,
    start: u64,
    bytes: Vec<u8>,
    /// Its share of [`File::held`].
    held: u64,
    /// Where the data ends, if a packed block has turned out to be torn.
    torn_at: Option<u64>,
}

impl Window {
    pub fn new(pieces: Arc<Pieces>) -> Self {
        Self { pieces, start: 0, bytes: Vec::new(), held: 0, torn_at: None }
    }

    /// Whether the data ends here, as it should.
    pub fn ends_at(&self, offset: u64) -> bool {
        offset == self.pieces.length() && self.pieces.cut.is_none()
    }

    /// Bytes that the latest call of [`Self::get`] gave.
    pub fn again(&self, offset: u64, count: usize) -> &[u8] {
        &self.bytes[(offset - self.start) as usize..][..count]
    }

    #[inline]
    pub fn get(&mut self, file: &mut File, offset: u64, count: u64) -> Result<&[u8], Flaw> {
        if offset < self.start || offset.saturating_add(count) > self.end() {
            self.move_to(file, offset, count)?;
        }
        Ok(self.again(offset, count as usize))
    }

    pub fn release(&mut self, file: &mut File) {
        file.held -= std::mem::take(&mut self.held);
        self.bytes = Vec::new();
    }

    fn end(&self) -> u64 {
        self.start + self.bytes.len() as u64
    }

    #[cold]
    fn move_to(&mut self, file: &mut File, offset: u64, count: u64) -> Result<(), Flaw> {
        let pieces = self.pieces.clone();
        let end = offset.saturating_add(count);
        if end > self.torn_at.unwrap_or(pieces.length()) {
            return Err(Flaw::cut(pieces.cut.as_deref().unwrap_or(BREAKS_OFF)));
        } else if count > file.longest_record {
            return Err(Flaw::TooLarge(Limit::LineLength, file.longest_record));
        }
        let piece_at = |offset| {
            pieces.all.get(pieces.all.partition_point(|it| it.start + it.length <= offset))
        };
        if (self.start..=self.end()).contains(&offset) {
            self.bytes.drain(..(offset - self.start) as usize);
            self.start = offset;
        } else {
            self.bytes.clear();
            // A packed block can be read only from its start.
            self.start =
                piece_at(offset).filter(|it| it.packing.is_some()).map_or(offset, |it| it.start);
        }
        while self.end() < end {
            let from = self.end();
            let piece = piece_at(from).filter(|_| self.torn_at != Some(from));
            let piece = piece.ok_or_else(|| Flaw::cut(BREAKS_OFF))?;
            let skipped = from - piece.start;
            file.held -= std::mem::take(&mut self.held);
            match piece.packing {
                None => {
                    let count = (end - from).max(STRIDE).min(piece.length - skipped);
                    file.require_room(count)?;
                    file.stored.append(piece.block + HEADER + skipped, count, &mut self.bytes)?;
                }
                Some(packing) => self.unpack(file, piece, packing)?,
            }
            self.held = self.bytes.len() as u64;
            file.held += self.held;
        }
        Ok(())
    }

    fn unpack(&mut self, file: &mut File, piece: &Piece, packing: Packing) -> Result<(), Flaw> {
        // There must be room for the packed bytes, and for a transposed block twice over.
        let offset = piece.block + 2 * HEADER;
        let packed_length = packing.packed_length.min(file.stored.length - offset);
        let copies = 1 + u64::from(packing.columns.is_some());
        file.require_room(piece.length.saturating_mul(copies).saturating_add(packed_length))?;
        let packed = file.stored.read(offset, packed_length)?;
        let is_torn = packed_length < packing.packed_length;
        let packed = if is_torn { without_last_zeros(&packed) } else { &packed };
        let (length, before, mut transposed) =
            (piece.length as usize, self.bytes.len(), Vec::new());
        let (target, kept) = match packing.columns {
            Some(_) => (&mut transposed, 0),
            None => (&mut self.bytes, before),
        };
        match file.stored.inflate(packed, length, target) {
            Inflated::Whole if target.len() - kept == length => {}
            Inflated::Partly if is_torn && packing.columns.is_none() => {
                self.torn_at = Some(self.end())
            }
            _ => {
                self.bytes.truncate(before);
                return Err(if is_torn {
                    Flaw::cut(BREAKS_OFF)
                } else {
                    Flaw::damaged_at(piece.block)
                });
            }
        }
        if let Some(columns) = packing.columns {
            let rows = length / columns as usize;
            let (matrix, rest) = transposed.split_at(rows * columns as usize);
            self.bytes.reserve_exact(length);
            for row in 0..rows {
                self.bytes.extend(matrix[row..].iter().step_by(rows));
            }
            self.bytes.extend(rest);
        }
        Ok(())
    }
}
