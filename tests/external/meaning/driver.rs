//! The system of probe.tspec.

use std::cell::Cell;
use std::path::PathBuf;

use crate::interface::*;

pub struct Driver {
    ticks: Cell<i64>,
    left: i64,
    log: PathBuf,
}

impl System for Driver {
    fn new() -> Self {
        Self { ticks: Cell::new(0), left: 100, log: format!("{}.csv", std::process::id()).into() }
    }

    fn echo(&mut self, text: &str) -> EchoOutputs {
        EchoOutputs { out: text.to_owned() }
    }

    fn pair(&mut self, x: i64, y: i64) -> PairOutputs {
        PairOutputs { x, y }
    }

    fn real(&mut self, r: f64) -> RealOutputs {
        RealOutputs { r }
    }

    fn tenths(&mut self, d: f64) -> TenthsOutputs {
        TenthsOutputs { d }
    }

    fn not_a_number(&mut self) -> NotANumberOutputs {
        NotANumberOutputs { r: f64::NAN }
    }

    fn crash(&mut self) {
        panic!("broken");
    }

    fn idle(&mut self) {}

    fn write_log(&mut self, text: &str) {
        std::fs::write(&self.log, text).unwrap();
    }

    fn split(&mut self, n: i64) -> SplitOutputs {
        SplitOutputs { same_n: n, next: n }
    }

    fn pop(&mut self) -> PopOutputs {
        self.left -= 1;
        PopOutputs { popped: 1 }
    }

    fn take(&mut self, handle: i64) -> TakeOutputs {
        TakeOutputs { is_valid: handle % 2 == 1 }
    }

    fn ticks(&self) -> i64 {
        self.ticks.set(self.ticks.get() + 1);
        self.ticks.get()
    }

    fn left(&self) -> i64 {
        self.left
    }

    fn logs(&mut self) -> Vec<PathBuf> {
        vec![self.log.clone()]
    }
}
