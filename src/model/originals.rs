//! The way back from the flat model: documents show a condition as it was written.

use rustc_hash::FxHashMap;

use super::{ActionId, DataOperation, Expression, Model, Place, Term};

/// What each leaf, or run of leaves, in an action's flat requirements was written as.
pub(crate) struct Originals<'a>(FxHashMap<Leaves, &'a Expression>);

#[derive(Clone, PartialEq, Eq, Hash)]
enum Leaves {
    One(Place),
    /// A record of one field has the same leaves as that field, so the name tells them apart.
    Assembled(Option<Place>, std::sync::Arc<str>),
}

fn leaves(flat: &Expression) -> Option<Leaves> {
    match &flat.term {
        Term::Read(place, _) => Some(Leaves::One(*place)),
        Term::Data(DataOperation::Assemble(_, name), _) => {
            Some(Leaves::Assembled(flat.places().next(), name.clone()))
        }
        _ => None,
    }
}

impl<'a> Originals<'a> {
    pub fn of(model: &'a Model, action: ActionId) -> Self {
        let (flat, mut found) = (model.flat(), FxHashMap::default());
        let ids = model[action].requirements.iter().filter(|_| !std::ptr::eq(flat, model));
        let mut pending: Vec<_> =
            ids.flat_map(|&id| flat[id].conditions().zip(model[id].conditions())).collect();
        while let Some((flat, written)) = pending.pop() {
            match (leaves(flat), &written.term) {
                // It became one condition for each leaf, and those have no other spelling.
                (_, Term::Valid(read, _)) if read.scalar.shape().is_some() => {}
                (Some(leaves), _) => _ = found.insert(leaves, written),
                (None, _) => pending.extend(flat.operands().into_iter().zip(written.operands())),
            }
        }
        Self(found)
    }

    pub fn restore(&self, flat: &Expression) -> Expression {
        let mut copy = flat.clone();
        self.restore_in(&mut copy);
        copy
    }

    fn restore_in(&self, expression: &mut Expression) {
        match leaves(expression).and_then(|leaves| self.0.get(&leaves)) {
            Some(written) => expression.term = written.term.clone(),
            None => expression.operands_mut().into_iter().for_each(|it| self.restore_in(it)),
        }
    }
}
