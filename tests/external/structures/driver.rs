use crate::interface::*;

pub struct Driver {
    stored: BTreeMap<String, i64>,
}

impl System for Driver {
    fn new() -> Self {
        Self { stored: BTreeMap::new() }
    }

    fn echo(&mut self, given: Sample) -> EchoOutputs {
        EchoOutputs { s: given }
    }

    fn quote(&mut self, mut order: Order, mut seal: Vec<u8>) -> Result<QuoteOutputs, Exception> {
        if order.items.is_empty() {
            return Err(Exception::EmptyOrder);
        }
        let pieces = order.items.iter().map(|item| item.quantity).sum();
        if let (Ok(_), Some(item)) = (std::env::var("DEPOT_FAULT"), order.items.get_mut(1)) {
            item.quantity += 1;
        }
        seal.reverse();
        Ok(QuoteOutputs { copy: order, pieces, receipt: seal })
    }

    fn set(&mut self, key: &str, value: i64) {
        self.stored.insert(key.to_owned(), value);
    }

    fn get(&mut self, key: &str) -> Result<GetOutputs, Exception> {
        self.stored.get(key).map(|&value| GetOutputs { value }).ok_or(Exception::LookupError)
    }

    fn delete(&mut self, key: &str) -> Result<(), Exception> {
        self.stored.remove(key).map(drop).ok_or(Exception::LookupError)
    }

    fn misraise(&mut self) -> Result<(), Exception> {
        Err(Exception::EmptyOrder)
    }

    fn measure(&mut self) -> MeasureOutputs {
        MeasureOutputs { readings: vec![1.0, f64::NAN] }
    }

    fn stock(&self) -> BTreeMap<String, i64> {
        self.stored.clone()
    }

    fn size(&self) -> i64 {
        self.stored.len() as i64
    }
}
