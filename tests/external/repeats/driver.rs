//! The call whose number is in PUMP_FAULT gives a wrong result.

use crate::interface::*;

#[derive(Default)]
pub struct Driver {
    count: i64,
    top: i64,
    level: f64,
}

impl Driver {
    fn error(&mut self) -> i64 {
        self.count += 1;
        i64::from(std::env::var("PUMP_FAULT") == Ok(self.count.to_string()))
    }
}

impl System for Driver {
    fn new() -> Self {
        Self::default()
    }

    fn push(&mut self, size: i64) -> Result<PushOutputs, Exception> {
        self.top = size;
        Ok(PushOutputs { id_: size + self.error() })
    }

    fn pop(&mut self) -> PopOutputs {
        PopOutputs { id_: self.top + self.error(), name: "top".to_owned() }
    }

    fn dose(&mut self, rate: f64, pause: i64) -> DoseOutputs {
        self.level += 0.01 * (100.0 - self.level);
        DoseOutputs { echo: rate, waited: pause, level: self.level + self.error() as f64 }
    }

    fn calls(&self) -> i64 {
        self.count
    }
}
