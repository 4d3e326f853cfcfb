//! The parts of a 29-bit CAN id, as SAE J1939-21 lays them out.

/// The address of no node. A DBC file gives it to a message that any node may send.
pub(crate) const NULL_ADDRESS: u32 = 0xFE;

/// The destination of a message that is for every node.
const GLOBAL_ADDRESS: u32 = 0xFF;

/// Whether the id's second byte is an address, and so no part of its group.
fn is_addressed(id: u32) -> bool {
    (id >> 16) & 0xFF < 0xF0
}

/// The parameter group number, or PGN.
pub(crate) fn group(id: u32) -> u32 {
    (id >> 8) & if is_addressed(id) { 0x3_FF00 } else { 0x3_FFFF }
}

pub(crate) fn source(id: u32) -> u32 {
    id & 0xFF
}

pub(crate) fn destination(id: u32) -> u32 {
    if is_addressed(id) { (id >> 8) & 0xFF } else { GLOBAL_ADDRESS }
}

/// The group of a message of over eight bytes, if this frame says that one is about to come in parts.
pub(crate) fn announced(id: u32, data: &[u8]) -> Option<u32> {
    match (group(id), data) {
        // A request to send or a broadcast, and a request to send in the extended protocol.
        (0xEC00, &[16 | 32, _, _, _, _, low, middle, high])
        | (0xC800, &[20, _, _, _, _, low, middle, high]) => {
            Some(u32::from_le_bytes([low, middle, high, 0]))
        }
        _ => None,
    }
}
