//! A rule's expressions as routines that rules of one shape share.
//!
//! Each constant and each place where arithmetic can fault is moved out of the routine into a table
//! of the rule's own. Fifty thousand rules that differ only in those then need one piece of code.

use std::hash::{Hash, Hasher};

use rustc_hash::{FxHashMap, FxHasher};

use super::keyed::Lasts;
use crate::diagnostic::Span;
use crate::engine::rules::{Area, Statement, visit_nodes};
use crate::ir::{Frame, Leaves, Node, TextOperation, Texts, lower};
use crate::log::Layout;
use crate::model::{Comparison, EventField, EventId, Expression, Model, Place, Rule, Site};

/// A list of no more constants than this is compared one by one, so that they can be moved out.
const LONGEST_MOVED_LIST: usize = 8;

/// Where a rule's expressions find what they read.
#[derive(Clone, Copy)]
pub(super) struct Scope<'a> {
    pub model: &'a Model,
    pub layouts: &'a [Layout],
    pub lasts: &'a Lasts,
    /// For each of the rule's lookbacks, its word in its event's row.
    pub lookbacks: &'a [usize],
    pub rule: &'a Rule,
    /// The binding that is being tested, if any.
    pub candidate: Option<usize>,
}

impl Scope<'_> {
    /// Where a binding's row lies among an obligation's bound words. A rule that another opens
    /// starts with that one's bindings, and so finds them in the same place.
    pub fn offset(&self, binding: usize) -> usize {
        let stored = self.rule.bindings[..binding].iter().filter(|it| it.is_stored());
        stored.map(|binding| self.layouts[binding.event.0].width).sum()
    }

    /// Where the value of the rule's `per` field lies among an obligation's bound words.
    pub fn key_word(&self) -> Option<usize> {
        let per = self.rule.per.as_ref()?;
        let event = self.rule.bindings[per.binding].event;
        Some(self.offset(per.binding) + self.layouts[event.0].words[per.field_of(event)?]?)
    }

    pub fn testing(self, binding: usize) -> Self {
        Self { candidate: Some(binding), ..self }
    }

    pub fn lower(mut self, expression: &Expression, texts: &mut Texts) -> Node {
        lower(expression, &mut self, texts)
    }

    /// The event and the field that a place reads.
    fn field(&self, place: Place) -> (EventId, usize) {
        match place {
            Place::Bound { binding, field, .. } => (self.rule.bindings[binding].event, field),
            Place::Last { event, field } => (event, field),
            _ => unreachable!("a rule reads only events"),
        }
    }

    /// The area of a place, and the index of its first word.
    fn locate(&self, place: Place) -> (Area, usize) {
        let (area, start) = match place.binding() {
            Some(binding) if self.candidate == Some(binding) => (Area::Subject, 0),
            Some(binding) => (Area::Bound, self.offset(binding)),
            None => (Area::Last, self.lasts.start(self.rule, self.field(place).0) + 1),
        };
        if let Place::Lookback { index, .. } = place {
            return (area, start + self.lookbacks[index]);
        }
        let (event, field) = self.field(place);
        (area, start + self.layouts[event.0].words[field].expect("a layout has what rules read"))
    }

    pub fn declaration(&self, place: Place) -> &EventField {
        let (event, field) = self.field(place);
        &self.model[event].fields[field]
    }
}

impl Frame for Scope<'_> {
    fn read(&mut self, place: Place) -> Node {
        let (area, index) = self.locate(place);
        area.slot(index)
    }

    fn has(&mut self, place: Place) -> Node {
        match place {
            Place::Last { event, field } if !self.model[event].fields[field].optional => {
                Area::Last.slot(self.lasts.start(self.rule, event))
            }
            Place::Lookback { optional: true, .. } => {
                let (area, index) = self.locate(place);
                area.slot(index + 1)
            }
            _ if place.may_be_absent() => {
                let ((area, index), (event, field)) = (self.locate(place), self.field(place));
                area.slot(index + self.layouts[event.0].width_of(field))
            }
            _ => Node::Constant(1),
        }
    }

    fn leaves(&mut self, place: Place) -> Leaves {
        let ((area, first), (event, field)) = (self.locate(place), self.field(place));
        let form = self.layouts[event.0].forms[field].clone().expect("the field is a structure");
        let words = (first..first + form.width()).map(|index| area.slot(index)).collect();
        Leaves { form, words, is_tidy: true }
    }
}

/// What was moved out of one rule's routines.
#[derive(Default)]
pub(super) struct Particulars {
    pub constants: Vec<i64>,
    /// A routine's site has its index here as the start of its span.
    pub sites: Vec<Site>,
}

impl Particulars {
    pub fn generalise(&mut self, mut node: Node) -> Node {
        rewrite(&mut node, &mut |node| match node {
            Node::Constant(word) => {
                self.constants.push(*word);
                *node = Area::Constants.slot(self.constants.len() - 1);
            }
            Node::Apply(.., site) => {
                self.sites.push(*site);
                site.span = Span { start: self.sites.len() as u32 - 1, ..Span::default() };
            }
            Node::Member(value, words)
                if (1..=LONGEST_MOVED_LIST).contains(&words.len())
                    && matches!(**value, Node::Slot(_)) =>
            {
                let is =
                    |&word| Node::compare(Comparison::Equal, *value.clone(), Node::Constant(word));
                let either = |left, right| Node::Or(Box::new(left), Box::new(right));
                *node = words.iter().map(is).reduce(either).unwrap_or(Node::Constant(0));
            }
            _ => {}
        });
        node
    }
}

/// A node that cannot fault, made equal to its like in other rules.
pub(super) fn without_sites(mut node: Node) -> Node {
    rewrite(&mut node, &mut |node| {
        if let Node::Apply(.., site) = node {
            site.span = Span::default();
        }
    });
    node
}

/// Changes each node, and then what is inside it.
fn rewrite(node: &mut Node, change: &mut impl FnMut(&mut Node)) {
    change(node);
    node.operands_mut().into_iter().for_each(|operand| rewrite(operand, change));
}

/// Routines without repeats.
#[derive(Default)]
pub(super) struct Library {
    pub bodies: Vec<Vec<Statement>>,
    by_hash: FxHashMap<u64, Vec<u32>>,
}

impl Library {
    pub fn add(&mut self, body: Vec<Statement>) -> u32 {
        let mut hasher = FxHasher::default();
        visit_nodes(&body, &mut |node| {
            std::mem::discriminant(node).hash(&mut hasher);
            match node {
                Node::Constant(word) => word.hash(&mut hasher),
                Node::Slot(slot) => slot.hash(&mut hasher),
                Node::Member(_, words) => words.hash(&mut hasher),
                Node::Apply(operation, ..) => operation.hash(&mut hasher),
                Node::Compare(comparison, ..) => comparison.hash(&mut hasher),
                Node::Text(TextOperation::Matches(regex), ..) => regex.0.as_str().hash(&mut hasher),
                _ => {}
            }
        });
        let alike = self.by_hash.entry(hasher.finish()).or_default();
        alike.iter().copied().find(|&it| self.bodies[it as usize] == body).unwrap_or_else(|| {
            alike.push(self.bodies.len() as u32);
            self.bodies.push(body);
            self.bodies.len() as u32 - 1
        })
    }
}
