//! A till. TILL_FAULT=total or TILL_FAULT=log breaks it.

use crate::interface::*;

pub struct Driver {
    total: i64,
    label: String,
}

fn has_fault(name: &str) -> bool {
    std::env::var("TILL_FAULT").is_ok_and(|fault| fault == name)
}

impl System for Driver {
    fn new() -> Self {
        Self { total: 0, label: String::new() }
    }

    fn open(&mut self, mode: Mode) -> OpenOutputs {
        let type_ = if matches!(mode, Mode::Other(_)) { Mode::None } else { mode };
        OpenOutputs { type_, session: 77 }
    }

    fn add(&mut self, session: i64, amount: i64) -> AddOutputs {
        self.total += amount + i64::from(has_fault("total"));
        AddOutputs { ok: session == 77, half: self.total / 2 }
    }

    fn echo(&mut self, 글자: &str, _: bool) -> EchoOutputs {
        self.label = 글자.to_owned();
        EchoOutputs { 글자_back: 글자.to_owned(), is_long: 글자.chars().count() > 3 }
    }

    fn tax(&mut self, price: f64) -> TaxOutputs {
        let due = (price * 30.0).round() / 10.0;
        TaxOutputs { due, share: due.sqrt() / 2.0 }
    }

    fn total(&self) -> i64 {
        self.total
    }

    fn label(&self) -> String {
        self.label.clone()
    }

    fn logs(&mut self) -> Vec<std::path::PathBuf> {
        let stored = if has_fault("log") { 2000 } else { 5 };
        std::fs::write("it's $(a) log.csv", format!("ms,what,n\n0,sale,1\n{stored},stored,1\n")).unwrap();
        vec!["it's $(a) log.csv".into()]
    }
}
