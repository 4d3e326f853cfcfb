//! The system of tank.tspec.

use crate::interface::*;

fn fault(place: &str) -> i64 {
    std::env::var("FAULT").is_ok_and(|fault| fault == place).into()
}

fn break_at(place: &str) {
    assert!(fault(place) == 0, "broken");
}

pub struct Driver;

impl System for Driver {
    fn new() -> Self {
        break_at("set-up");
        Self
    }

    fn fill(&mut self) -> FillOutputs {
        FillOutputs { level: 5 }
    }

    fn peek(&mut self) -> PeekOutputs {
        PeekOutputs { level: 5 + fault("peek") }
    }

    fn drain(&mut self) -> DrainOutputs {
        break_at("crash");
        DrainOutputs { level: fault("drain") }
    }

    fn seal(&mut self) -> SealOutputs {
        SealOutputs { level: 0 }
    }
}

impl Drop for Driver {
    fn drop(&mut self) {
        break_at("tear-down");
    }
}
