//! The obligations' deadlines, soonest first.
//!
//! Time only goes forward, so deadlines of one length fall due in the order in which they were set.
//! Each length has a lane, which is a linked list, and only the lanes are in a heap. Setting and
//! cancelling a deadline then take constant time.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;

use rustc_hash::FxHashMap;

use super::chains::NONE;

#[derive(Clone, Copy)]
struct Timer {
    deadline: i64,
    serial: u64,
    /// `NONE` while it is not set.
    lane: u32,
    previous: u32,
    next: u32,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct LaneKey {
    pub length: i64,
    /// Whether its deadlines come after others of the same instant.
    pub gives_way: bool,
}

struct Lane {
    key: LaneKey,
    head: u32,
    tail: u32,
}

#[derive(Default)]
pub(super) struct Deadlines {
    timers: Vec<Timer>,
    lanes: Vec<Lane>,
    free_lanes: Vec<u32>,
    by_key: FxHashMap<LaneKey, u32>,
    latest_used: Option<(LaneKey, u32)>,
    /// Each lane in use, under a deadline and a serial that are no later than its first timer's.
    heap: BinaryHeap<Reverse<(i64, bool, u64, u32)>>,
}

impl Deadlines {
    /// Lets obligations be numbered up to `count`.
    pub fn reserve(&mut self, count: usize) {
        let unset = Timer { deadline: 0, serial: 0, lane: NONE, previous: NONE, next: NONE };
        self.timers.resize(count, unset);
    }

    /// No deadline is earlier than this.
    #[inline(always)]
    pub fn earliest(&self) -> i64 {
        self.heap.peek().map_or(i64::MAX, |entry| entry.0.0)
    }

    /// Neither `now` nor `serial` may be less than in an earlier call.
    #[inline(always)]
    pub fn set(&mut self, obligation: u32, now: i64, key: LaneKey, serial: u64) {
        let deadline = now.saturating_add(key.length);
        let lane = match self.latest_used {
            Some((latest, lane)) if latest == key => lane,
            _ => self.lane(key, deadline, serial),
        };
        let (timers, Lane { head, tail, .. }) =
            (&mut self.timers[..], &mut self.lanes[lane as usize]);
        let previous = std::mem::replace(tail, obligation);
        match timers.get_mut(previous as usize) {
            Some(previous) => previous.next = obligation,
            None => *head = obligation,
        }
        timers[obligation as usize] = Timer { deadline, serial, lane, previous, next: NONE };
    }

    #[inline(never)]
    fn lane(&mut self, key: LaneKey, deadline: i64, serial: u64) -> u32 {
        let lane = *self.by_key.entry(key).or_insert_with(|| {
            let lane = self.free_lanes.pop().unwrap_or_else(|| {
                self.lanes.push(Lane { key, head: NONE, tail: NONE });
                self.lanes.len() as u32 - 1
            });
            self.lanes[lane as usize].key = key;
            self.heap.push(Reverse((deadline, key.gives_way, serial, lane)));
            lane
        });
        self.latest_used = Some((key, lane));
        lane
    }

    /// Does nothing if the obligation has no deadline.
    #[inline(always)]
    pub fn cancel(&mut self, obligation: u32) {
        let timers = &mut self.timers[..];
        let timer = &mut timers[obligation as usize];
        let (lane, previous, next) =
            (std::mem::replace(&mut timer.lane, NONE), timer.previous, timer.next);
        let Some(lane) = self.lanes.get_mut(lane as usize) else { return };
        *timers.get_mut(previous as usize).map_or(&mut lane.head, |it| &mut it.next) = next;
        *timers.get_mut(next as usize).map_or(&mut lane.tail, |it| &mut it.previous) = previous;
    }

    /// Takes the soonest deadline that is no later than `last`, and gives its obligation.
    pub fn take_due(&mut self, last: i64) -> Option<(u32, i64)> {
        loop {
            let mut entry = self.heap.peek_mut().filter(|entry| entry.0.0 <= last)?;
            let Reverse((deadline, gives_way, serial, index)) = *entry;
            let lane = &self.lanes[index as usize];
            match self.timers.get(lane.head as usize) {
                None => {
                    PeekMut::pop(entry);
                    self.by_key.remove(&lane.key);
                    self.free_lanes.push(index);
                    self.latest_used = None;
                }
                Some(first) if first.serial != serial => {
                    *entry = Reverse((first.deadline, gives_way, first.serial, index));
                }
                Some(_) => {
                    let obligation = lane.head;
                    drop(entry);
                    self.cancel(obligation);
                    return Some((obligation, deadline));
                }
            }
        }
    }
}
